"""What the readers of MTurk and Toloka share.

On both platforms, a row holds the inputs that a worker was shown and the outputs that the worker gave, under names that
the requester chose. Each output is a question. With `--sides`, an output such as "left" or "B" compares two inputs.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from peerrank.data.names import folded, header_key
from peerrank.data.questions import DEFAULT_TASK, Span
from peerrank.data.reading import FILE_NAME
from peerrank.data.vocabulary import is_bookkeeping, names_an_id
from peerrank.errors import InputError
from peerrank.io.collect import Origin
from peerrank.io.platforms.common.form import Form, PendingQuestion, Side
from peerrank.io.platforms.common.records import Record, scalar_text
from peerrank.io.platforms.common.spans import keep_marked_text, make_span
from peerrank.io.platforms.common.user_options import FILE_NAME_IN_WORDS, pick_field
from peerrank.io.platforms.common.values import Unsupported, Value, as_tuple, choose_title
from peerrank.io.source import file_names
from peerrank.options import ColumnRef

_SIDE_OF_WORD: dict[str, Side] = {
    **dict.fromkeys(("left", "l", "a"), "left"),
    **dict.fromkeys(("right", "r", "b"), "right"),
    **dict.fromkeys(("tie", "equal", "same"), "tie"),
}
_ENTITY_KEYS = {"label", "startOffset", "endOffset"}
"""MTurk's widget for entities writes each span as an object with these keys."""
_BROWSER_FIELDS = ("useragent", "browser", "ip", "ipaddress")


class Submission(NamedTuple):
    """One worker's answers about one item. Inputs, answers and gold are named without their column's prefix."""

    row: Record
    inputs: Mapping[str, str]
    answers: Mapping[str, Value]
    gold: Mapping[str, Value]
    time: float


def cells_with_prefix(fields: Mapping[str, Any], prefix: str) -> dict[str, str]:
    """Return the cells of the columns that start with this prefix, in any case, under their names without it."""
    length = len(prefix)
    return {name[length:]: cell for name, cell in fields.items() if name[:length].casefold() == prefix.casefold()}


def parse_answer(row: Record, content: Any) -> Value:
    """Return the answer in a cell's text or parsed JSON: a word, several words, or spans."""
    if isinstance(content, dict):
        return Unsupported() if content else ""  # MTurk writes empty text as {}.
    if not isinstance(content, list):
        text = scalar_text(content)
        return text.lower() if text.lower() in ("true", "false") else text
    if all(map(scalar_text, content)):
        return tuple(map(scalar_text, content))
    if all(isinstance(entry, dict) and entry.keys() >= _ENTITY_KEYS for entry in content):
        return tuple(make_span(row, entry["label"], entry["startOffset"], entry["endOffset"]) for entry in content)
    return Unsupported()


def collect_submissions(
    submissions: Sequence[Submission], items: Sequence[str], rater_column: str, input_prefix: str, form: Form
) -> None:
    """Add every answer to the form, and settle it.

    `items` has an id for each submission. It and `rater_column` apply unless `--item` or `--rater` is given.
    """
    if not submissions:
        return
    collector = form.collector
    options = collector.options
    raters, collector.reading["rater"] = _read_id_column(submissions, options.rater or rater_column, "--rater")
    if options.item is not None:
        items, collector.reading["item"] = _read_id_column(submissions, options.item, "--item")
    tasks = [DEFAULT_TASK] * len(submissions)
    if options.task is not None:
        tasks, collector.reading["task"] = _read_id_column(submissions, options.task, "--task")

    left_items: list[str] = []
    right_items: list[str] = []
    comparisons: set[str] = set()
    if options.sides:
        left_column, right_column = options.sides
        left_items, _ = _read_id_column(submissions, left_column, "--sides")
        right_items, _ = _read_id_column(submissions, right_column, "--sides")
        comparisons = _find_comparisons(submissions)

    for position, (submission, item, rater, task) in enumerate(zip(submissions, items, raters, tasks, strict=True)):
        title = choose_title(submission.inputs)
        if title and title != item:
            collector.add_title(item, title, task=task)
        collector.add_fields(item, submission.inputs, task=task)
        cells = {input_prefix + name: cell for name, cell in submission.inputs.items()} | dict(submission.row.fields)
        # An answer that comes with a comparison, such as a confidence, describes that comparison.
        context = {**cells, **submission.answers} if comparisons else cells
        origin = Origin(item, rater, task, submission.time, context)
        keep_marked_text(collector, origin, submission.answers.values(), cells_with_prefix(cells, input_prefix))
        for name, value in submission.answers.items():
            if name in comparisons:
                _add_comparison(name, origin, left_items[position], right_items[position], value, form)
            else:
                form[name].add(origin, value)
                form[name].add_gold(Origin(item, "", task), submission.gold.get(name, ""))

    for question in form.values():
        _declare_spans(question)
    _set_aside_page_fields(submissions, form, has_comparisons=bool(comparisons))
    form.settle()


def _read_id_column(submissions: Sequence[Submission], wanted: ColumnRef, option: str) -> tuple[list[str], str]:
    """Return each submission's cell in the column that an option names, and that column's name.

    An input may be named with or without its prefix.
    """
    if wanted == FILE_NAME:
        files = file_names({submission.row.source.path for submission in submissions})
        return [files[submission.row.source.path] for submission in submissions], FILE_NAME_IN_WORDS
    input_names = {folded(name): name for submission in submissions for name in submission.inputs}
    without_prefix = folded(str(wanted)).removeprefix("input.").removeprefix("input:")
    if without_prefix in input_names:
        name = input_names[without_prefix]
        return [submission.row.with_fields(submission.inputs).required(name) for submission in submissions], name
    name = pick_field((submission.row.fields for submission in submissions), wanted, option)
    return [submission.row.required(name) for submission in submissions], name


def _side_chosen(value: Value) -> Side | None:
    members = as_tuple(value)
    return _SIDE_OF_WORD.get(folded(str(members[0]))) if len(members) == 1 else None


def _find_comparisons(submissions: Sequence[Submission]) -> set[str]:
    """Return the questions in which most answers name a side. Stop if there is none."""
    naming_a_side: Counter[str] = Counter()
    naming_no_side: Counter[str] = Counter()
    for submission in submissions:
        for name, value in submission.answers.items():
            if _side_chosen(value):
                naming_a_side[name] += 1
            elif value:
                naming_no_side[name] += 1
    comparisons = {name for name, count in naming_a_side.items() if count > naming_no_side[name]}
    if not comparisons:
        raise InputError(f"--sides needs an answer that is one of {', '.join(_SIDE_OF_WORD)}, and there is none.")
    return comparisons


def _add_comparison(name: str, origin: Origin, left: str, right: str, value: Value, form: Form) -> None:
    side = _side_chosen(value)
    if side:
        form.add_pair(name, origin, left, right, side)
    else:
        form.collector.dropped["no side chosen" if value else "blank"] += 1


def _declare_spans(question: PendingQuestion) -> None:
    """If any answer holds a span, make this a question of spans, and count its other answers as unsupported."""
    rows = question.rows
    if not any(isinstance(member, Span) for _, value in rows for member in as_tuple(value)):
        return
    question.kind = "spans"
    question.rows = []
    for origin, value in rows:
        holds_spans = all(isinstance(member, Span) for member in as_tuple(value))
        question.add(origin, value if holds_spans else Unsupported("no spans"))


def _set_aside_page_fields(submissions: Sequence[Submission], form: Form, *, has_comparisons: bool) -> None:
    """Make optional the outputs that the page filled in, unless no other question would be left.

    A page posts its timers, its buttons and hidden copies of the inputs along with the worker's answers.
    """
    page_fields = [name for name, question in form.items() if _is_page_field(name, question.rows, submissions)]
    if len(page_fields) < len(form) or has_comparisons:
        for name in page_fields:
            form[name].optional_because = "filled in by the page, not by the worker"


def _is_page_field(name: str, rows: Sequence[tuple[Origin, Value]], submissions: Sequence[Submission]) -> bool:
    if names_an_id(name):
        # An id is bookkeeping if it identifies the submission, the item or the worker. Any other id is an answer, such
        # as that of the picture which the worker chose.
        is_unique = len({value for _, value in rows}) == len(rows)
        by_item = [(origin.item, value) for origin, value in rows]
        by_rater = [(origin.rater, value) for origin, value in rows]
        return is_unique or _is_fixed_by_key(by_item) or _is_fixed_by_key(by_rater)
    return _copies_an_input(name, submissions) or is_bookkeeping(name) or header_key(name) in _BROWSER_FIELDS


def _is_fixed_by_key(pairs: Sequence[tuple[str, Value]]) -> bool:
    """Tell whether some keys recur, and each key always comes with the same value."""
    distinct_keys = len(dict(pairs))
    return distinct_keys == len(set(pairs)) and distinct_keys < len(pairs)


def _copies_an_input(name: str, submissions: Sequence[Submission]) -> bool:
    """Tell whether an output, wherever it is filled, repeats the input of the same name."""
    for input_name in submissions[0].inputs:
        if header_key(input_name) == header_key(name) and all(
            submission.answers.get(name, "") in ("", submission.inputs.get(input_name)) for submission in submissions
        ):
            return True
    return False
