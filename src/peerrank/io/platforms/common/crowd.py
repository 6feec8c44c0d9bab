"""What crowd platforms share: the requester names the inputs and outputs, and one output may choose a side."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from peerrank.data.names import folded
from peerrank.data.questions import DEFAULT_TASK
from peerrank.errors import InputError
from peerrank.io.collect import Collector
from peerrank.io.options import FILE_NAME
from peerrank.io.platforms.common.answers import Form, Outcome, Value, add_pair, members, title_among
from peerrank.io.platforms.common.records import Record, field_named
from peerrank.io.source import file_names
from peerrank.options import Column

OUTCOMES: dict[str, Outcome] = {
    **dict.fromkeys(("left", "l", "a"), "left"),
    **dict.fromkeys(("right", "r", "b"), "right"),
    **dict.fromkeys(("tie", "equal", "same"), "tie"),
}


class Answered(NamedTuple):
    """One worker's answers on one item."""

    row: Record
    inputs: Mapping[str, str]
    answers: Mapping[str, Value]
    gold: Mapping[str, Value]
    time: float


def prefixed(row: Record, prefix: str) -> dict[str, str]:
    """The cells of the columns with this prefix, named without it."""
    size = len(prefix)
    return {name[size:]: cell for name, cell in row.fields.items() if name[:size].casefold() == prefix.casefold()}


def ids_named(work: Sequence[Answered], wanted: Column, option: str) -> tuple[list[str], str]:
    """Each answer's cell in the column that an option names, and its name. An input needs no prefix."""
    if wanted == FILE_NAME:
        files = file_names({answered.row.source.path for answered in work})
        return [files[answered.row.source.path] for answered in work], "the file's name"
    inputs = {folded(name): name for answered in work for name in answered.inputs}
    bare = folded(str(wanted)).removeprefix("input.").removeprefix("input:")
    if bare in inputs:
        cells = (answered.row.holding(answered.inputs) for answered in work)
        return [record.need(inputs[bare]) for record in cells], inputs[bare]
    name = field_named((answered.row.fields for answered in work), wanted, option)
    return [answered.row.need(name) for answered in work], name


def collect_crowd(work: Sequence[Answered], items: Sequence[str], rater: str, collector: Collector) -> None:
    """`items` and the column `rater` are the platform's defaults, which the options override."""
    options, reading = collector.options, collector.reading
    if not work:
        return
    raters, reading["rater"] = ids_named(work, options.rater or rater, "--rater")
    if options.item is not None:
        items, reading["item"] = ids_named(work, options.item, "--item")
    tasks = [DEFAULT_TASK] * len(work) if options.task is None else ids_named(work, options.task, "--task")[0]
    sides = [ids_named(work, side, "--sides")[0] for side in options.sides or ()]
    comparisons = _comparisons(work) if sides else set()

    form = Form(collector)
    for place, (answered, item, who, task) in enumerate(zip(work, items, raters, tasks, strict=True)):
        if (title := title_among(answered.inputs)) != item and title:
            collector.add_title(item, title, task=task)
        for name, value in answered.answers.items():
            if name not in comparisons:
                form[name].add(item, who, value, task=task, time=answered.time)
                form[name].add_gold(item, answered.gold.get(name, ""), task=task)
            elif outcome := _outcome(value):
                pair = (sides[0][place], sides[1][place])
                add_pair(collector, name, who, pair, outcome, unit=item, task=task, time=answered.time)
            else:
                collector.dropped["no side chosen" if value else "blank"] += 1
    form.settle()


def _outcome(value: Value) -> Outcome | None:
    return OUTCOMES.get(folded(str(members(value)[0]))) if len(members(value)) == 1 else None


def _comparisons(work: Sequence[Answered]) -> set[str]:
    """The questions whose answers mostly name a side."""
    balance: Counter[str] = Counter()
    for answered in work:
        for name, value in answered.answers.items():
            balance[name] += 1 if _outcome(value) else -bool(value)
    names = {name for name, surplus in balance.items() if surplus > 0}
    if not names:
        raise InputError(f"--sides needs an answer that is one of {', '.join(OUTCOMES)}, and there is none.")
    return names
