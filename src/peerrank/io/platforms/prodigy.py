"""Prodigy's JSON Lines: choice, binary, span and free-text tasks, and the output of its review step."""

from collections import defaultdict
from collections.abc import Container, Iterator, Sequence

from peerrank.data.judgements import Judgements
from peerrank.data.questions import Kind
from peerrank.io.collect import Collector
from peerrank.io.options import ReadOptions
from peerrank.io.platforms.common.answers import Form, Value, span_of
from peerrank.io.platforms.common.records import Choices, Record, first_record, plain, records_of, refuse
from peerrank.io.source import Source
from peerrank.wording import quoted

HASH, RATERS = "_input_hash", ("_annotator_id", "_session_id")
VERDICTS = {"accept": "yes", "reject": "no"}


def detect(source: Source) -> bool:
    line = first_record(source)
    return "_input_hash" in line and ("answer" in line or "_task_hash" in line)


def read(sources: Sequence[Source], options: ReadOptions) -> Judgements:
    refuse(options, "Prodigy", "author")
    collector = Collector(options)
    lines = [line for source in sources for line in records_of(source, "record")]
    chosen = Choices(lines, options)
    collector.reading |= chosen.described(item=HASH, rater=f"{', else '.join(RATERS)}, else the file's name")
    several_menus = _several_menus(lines)
    form = Form(collector)

    def bare(rater: str) -> str:
        return rater.removeprefix(options.rater_prefix or "") or rater

    def add(line: Record, answered: Record, raters: Sequence[str], unless: Container[tuple[str, ...]] = ()) -> None:
        task, item, time = chosen.task(line), chosen.item(line, HASH), answered.time("_timestamp")
        collector.add_title(item, line.text("text"), task=task)
        for name, part, value in _answers(answered, form, several_menus):
            for rater in map(bare, raters):
                if (name, task, item + part, rater) not in unless:
                    form[name].add(item + part, rater, value, task=task, time=time)

    for line in (line for line in lines if "versions" not in line):
        add(line, line, [chosen.rater(line, *RATERS) or chosen.files[line.source.path]])

    # A reviewed line is the adjudicated answer. Its versions stand in for the originals, unless those are here too.
    originals = {(name, row.task, row.item, row.rater) for name, replies in form.items() for row in replies.rows}
    for line in (line for line in lines if "versions" in line):
        reviewer = bare(chosen.rater(line, *RATERS))
        for name, part, value in _answers(line, form, several_menus):
            form[name].add_gold(chosen.item(line, HASH) + part, value, task=chosen.task(line), rater=reviewer)
        for version in line.children("versions", "version"):
            add(line, version, version.strings("sessions"), unless=originals)
    form.settle(numbers_are_names=True)
    return collector.finish()


def _menu(line: Record) -> tuple[str, ...]:
    options = line.entries("options")
    return tuple(sorted(plain(option.get("id") if isinstance(option, dict) else option) for option in options))


def _several_menus(lines: Sequence[Record]) -> bool:
    """Whether an input was shown with different sets of options, which are then different questions."""
    menus = defaultdict(set)
    for line in lines:
        if "options" in line:
            menus[line.text(HASH), line.text("label")].add(_menu(line))
    return any(len(found) > 1 for found in menus.values())


def _answers(line: Record, form: Form, several_menus: bool) -> Iterator[tuple[str, str, Value]]:
    """Each question that the line answers, the part of the item that it is about, and the value."""
    answer, view = line.need("answer").lower(), line.text("_view_id")
    dropped = form.collector.dropped
    if answer == "ignore":
        dropped["skipped"] += 1
        return
    if answer not in VERDICTS:
        raise line.error(f"the answer is {quoted(answer)}, not 'accept', 'reject' or 'ignore'.")

    marks = line.children("spans", "span")
    # In these views the spans are the tool's own highlights, not the rater's.
    drawn = ("spans" in line or "tokens" in line) and view not in ("choice", "classification", "ner", "pos", "text")
    if "options" not in line and "user_input" not in line and (not drawn or (line.text("label") and not view)):
        if view in ("ner", "pos") and len(marks) == 1:
            yield marks[0].need("label"), f":{marks[0].need('start')}-{marks[0].need('end')}", VERDICTS[answer]
        else:
            yield line.text("label") or "answer", "", VERDICTS[answer]
        return
    if answer == "reject":
        dropped["rejected"] += 1
        return

    def declared(name: str, kind: Kind) -> str:
        form[name].kind = kind
        return name

    if "options" in line:
        name = line.text("label") or "choice"
        name += f" ({', '.join(_menu(line))})" if several_menus else ""
        chosen, style = tuple(line.strings("accept")), line.child("config").text("choice_style")
        empty = form.collector.options.empty or ("missing" if style == "single" else "none")
        yield declared(name, "sets") if style == "multiple" else name, "", chosen or (() if empty == "none" else "")
    if drawn and any("start" not in mark for mark in marks):
        dropped["unsupported type"] += 1
    elif drawn:
        spans = tuple(span_of(mark, mark.get("label"), mark.get("start"), mark.get("end")) for mark in marks)
        yield declared("spans", "spans"), "", spans or ("" if form.collector.options.empty == "missing" else ())
    if "user_input" in line:
        yield declared("user_input", "text"), "", line.text("user_input")
