"""Amazon Mechanical Turk's batch results: a row for each assignment."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from peerrank.data.judgements import Judgements
from peerrank.data.names import header_key
from peerrank.errors import InputError, OptionError
from peerrank.io.collect import Collector
from peerrank.io.options import ReadOptions
from peerrank.io.platforms.common.answers import Value, embedded_json
from peerrank.io.platforms.common.crowd import Answered, collect_crowd, prefixed
from peerrank.io.platforms.common.identity import content_names, content_of
from peerrank.io.platforms.common.records import Record, has_columns, plain, refuse, rows_of, starting
from peerrank.io.source import Source
from peerrank.wording import listed, quoted

MARKS = ("WorkerId", starting(r"Answer\."))
KNOWN = ("HITId", "WorkerId", "AssignmentStatus", "SubmitTime")
USUAL_SLOT, BARE_SLOT = re.compile(r"[_-](\d+)$"), re.compile(r"(\d+)$")


def detect(source: Source) -> bool:
    return has_columns(source, MARKS)


def read(sources: Sequence[Source], options: ReadOptions) -> Judgements:
    refuse(options, "MTurk", "author")
    collector = Collector(options)
    rows = []
    for row in (row for source in sources for row in rows_of(source, MARKS, KNOWN, collector)):
        if row.text("AssignmentStatus").lower() == "rejected":
            collector.dropped["rejected"] += 1
        else:
            rows.append(row)
    cells = [_answer_cells(row, collector) for row in rows]
    boxes = _boxes(cells)
    work = [
        Answered(
            row,
            {name: plain(cell) for name, cell in prefixed(row, "Input.").items()},
            _answers(given, boxes, options),
            {},
            row.time("SubmitTime"),
        )
        for row, given in zip(rows, cells, strict=True)
    ]
    if pattern := _slot_pattern(work, collector):
        work = [slot for answered in work for slot in _slots(answered, pattern, collector)]
    collect_crowd(work, _items(work, collector), "WorkerId", collector)
    return collector.finish()


def _items(work: Sequence[Answered], collector: Collector) -> list[str]:
    """HITs with the same inputs are one item, since a HIT's id is new in each batch."""
    if not all(any(answered.inputs.values()) for answered in work):
        collector.reading["item"] = "HITId"
        return [answered.row.need("HITId") for answered in work]
    contents = [content_of(answered.inputs) for answered in work]
    names, fields = content_names(contents)
    collector.reading["item"] = ", ".join(f"Input.{name}" for name in fields)
    return [names[content] for content in contents]


def _answer_cells(row: Record, collector: Collector) -> dict[str, Value]:
    """The answers by dotted name, whether they came as columns or as JSON in one cell."""
    given: dict[str, Any] = prefixed(row, "Answer.")
    for name in [name for name in given if header_key(name) == "taskanswers"]:
        cell = given.pop(name)
        packed = embedded_json(cell)
        if isinstance(packed, list) and len(packed) == 1:
            packed = packed[0]
        if isinstance(packed, dict):
            given |= packed
        elif packed:
            raise row.error(f"Answer.{name} should be a JSON array of one object, but is {quoted(cell)}.")
    return dict(_flattened(given, collector))


def _flattened(given: Mapping[str, Any], collector: Collector, prefix: str = "") -> Iterator[tuple[str, Value]]:
    for name, cell in given.items():
        value = embedded_json(cell) if isinstance(cell, str) else cell
        if isinstance(value, dict) and value:
            yield from _flattened(value, collector, f"{prefix}{name}.")
        elif not isinstance(value, list):
            # Empty text is written as {}, which `plain` reads as a blank.
            yield prefix + name, plain(value)
        elif all(map(plain, value)):
            yield prefix + name, tuple(map(plain, value))
        else:
            collector.dropped["unsupported type"] += 1


def _boxes(cells: Sequence[Mapping[str, Value]]) -> dict[str, tuple[str, str]]:
    """(question, option) for each true/false column of a question that has several of them."""
    values = defaultdict(set)
    for given in cells:
        for name, value in given.items():
            values[name].add(str(value).lower())
    columns = [name for name, found in values.items() if "." in name and found <= {"true", "false", ""}]
    # An option may have dots of its own (q.0.5), so the question ends at the first.
    options = defaultdict(list)
    for name in columns:
        options[name.partition(".")[0]].append(name)
    return {
        name: (question, name.partition(".")[2])
        for question, names in options.items()
        if len(names) > 1
        for name in names
    }


def _answers(
    given: Mapping[str, Value], boxes: Mapping[str, tuple[str, str]], options: ReadOptions
) -> dict[str, Value]:
    answers: dict[str, Value] = {}
    ticked: dict[str, list[str]] = {}
    for name, value in given.items():
        if name in boxes:
            question, option = boxes[name]
            ticked.setdefault(question, []).extend([option] if str(value).lower() == "true" else [])
        elif isinstance(value, str) and value.lower() in ("true", "false"):
            answers[name] = value.lower()
        elif isinstance(value, str) and options.kind != "text" and (mark := options.split or "|") in value:
            answers[name] = tuple(part.strip() for part in value.split(mark) if part.strip())
        else:
            answers[name] = value
    return answers | {name: tuple(chosen) or (() if options.empty == "none" else "") for name, chosen in ticked.items()}


def _slot_pattern(work: Sequence[Answered], collector: Collector) -> re.Pattern[str] | None:
    """The pattern of `--slots`, or the usual one if inputs and answers are numbered alike."""
    options = collector.options
    inputs = list(dict.fromkeys(name for answered in work for name in answered.inputs))
    answers = list(dict.fromkeys(name for answered in work for name in answered.answers))
    if options.slots is not None:
        try:
            pattern = re.compile(options.slots)
        except re.error as error:
            raise OptionError(f"--slots {quoted(options.slots)} is not a regular expression: {error}.") from None
        if work and not _found(pattern, inputs) & _found(pattern, answers):
            raise InputError(
                f"--slots {quoted(options.slots)} finds no slot shared by the inputs ({listed(inputs)}) "
                f"and the answers ({listed(answers)})."
            )
        return pattern
    if str(options.item).casefold() == "hitid" or options.sides:
        return None
    for pattern in (USUAL_SLOT, BARE_SLOT):
        slots = _found(pattern, inputs)
        if len(slots) < 2 or slots != _found(pattern, answers):
            continue
        alike = f"The inputs and answers are both numbered {listed(sorted(slots, key=int))}"
        if pattern is USUAL_SLOT:
            collector.warn(
                "slots_guessed",
                f"{alike}, so each HIT was read as {len(slots)} items. Confirm that with --slots '{pattern.pattern}', "
                "or keep each HIT whole with --item HITId.",
            )
            return pattern
        collector.warn("possible_slots", f"{alike}. If each HIT holds several items, use --slots '{pattern.pattern}'.")
    return None


def _split(pattern: re.Pattern[str], name: str) -> tuple[str | None, str]:
    """A column's slot, and its name without the slot."""
    match = pattern.search(name)
    if match is None:
        return None, name
    return match[1 if pattern.groups else 0], (name[: match.start()] + name[match.end() :]).strip("_-. ") or "answer"


def _found(pattern: re.Pattern[str], names: Sequence[str]) -> set[str]:
    return {slot for name in names if (slot := _split(pattern, name)[0]) is not None}


def _slots(answered: Answered, pattern: re.Pattern[str], collector: Collector) -> Iterator[Answered]:
    """The items of one HIT. An input with no slot belongs to all of them, and an answer with no slot to none."""
    inputs: dict[str | None, dict[str, str]] = defaultdict(dict)
    answers: dict[str | None, dict[str, Value]] = defaultdict(dict)
    for name, cell in answered.inputs.items():
        slot, stem = _split(pattern, name)
        inputs[slot][stem] = cell
    for name, value in answered.answers.items():
        slot, stem = _split(pattern, name)
        answers[slot][stem] = value
    for slot, given in answers.items():
        if slot is not None and any(inputs[slot].values()):
            yield answered._replace(inputs=inputs[None] | inputs[slot], answers=given)
        else:
            collector.dropped["answer about no item"] += sum(value != "" for value in given.values())
