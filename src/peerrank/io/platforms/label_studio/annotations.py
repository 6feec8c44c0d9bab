"""Annotations in one shape, from the full JSON export or from a flat one (JSON-MIN, CSV, TSV)."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from peerrank.data.names import folded
from peerrank.io.collect import Collector
from peerrank.io.platforms.common.answers import embedded_json, is_prose
from peerrank.io.platforms.common.identity import Visit
from peerrank.io.platforms.common.records import (
    Record,
    field_named,
    first_record,
    has_columns,
    plain,
    records_of,
    rows_of,
)
from peerrank.io.source import Source
from peerrank.wording import listed

UPLOAD_PREFIX = re.compile(r"^(?:https?://[^/]+)?/data/upload/(?:\d+/)?(?:[0-9a-f]{8}-)?")


class ControlResult(NamedTuple):
    question: str
    type: str
    """Label Studio's name for the control, or "" for a bare string in a flat export."""
    value: Record


@dataclass(kw_only=True)
class Annotation(Visit):
    data: Mapping[str, Any]
    results: list[ControlResult]
    time: float
    ground_truth: bool = False
    task: str = ""


def shown_of(data: Mapping[str, Any]) -> dict[str, str]:
    """A task's data as text, without the random prefix that each upload of a file is given."""
    return {
        name: json.dumps(value, sort_keys=True)
        if isinstance(value, dict | list)
        else UPLOAD_PREFIX.sub("", plain(value))
        for name, value in data.items()
    }


def stamp_of(annotation: Record, id_key: str, data: Mapping[str, Any]) -> object:
    """What tells a second export of an annotation from one with the same id in another install."""
    uploads = sorted(value for value in data.values() if isinstance(value, str) and UPLOAD_PREFIX.match(value))
    marks = [annotation.text(key) for key in (id_key, "created_at", "updated_at", "lead_time")]
    return (*marks, *uploads) if annotation.text(id_key) else None


def is_full(source: Source) -> bool:
    """The full JSON export: tasks, each with its annotations, drafts and predictions."""
    task = first_record(source)
    return isinstance(task.get("data"), dict) and ("annotations" in task or "completions" in task)


def full_annotations(source: Source, file: str, collector: Collector) -> list[Annotation]:
    annotations = []
    for task in records_of(source, "task"):
        collector.dropped["draft"] += len(task.entries("drafts"))
        collector.dropped["prediction"] += len(task.entries("predictions"))
        data = task.child("data").fields
        shown = shown_of(data)
        for record in task.children("annotations" if "annotations" in task else "completions", "annotation"):
            if record.flag("was_cancelled") or record.flag("skipped"):
                collector.dropped["skipped"] += 1
                continue
            annotations.append(
                Annotation(
                    record=record,
                    file=file,
                    rater=_rater(record),
                    item=task.need("id"),
                    shown=shown,
                    stamp=stamp_of(record, "id", data),
                    data=data,
                    results=_full_results(record),
                    time=record.time("updated_at", "created_at"),
                    ground_truth=record.flag("ground_truth"),
                )
            )
    return annotations


def _rater(annotation: Record) -> str:
    if isinstance(annotation.get("completed_by"), dict):
        return annotation.child("completed_by").text("email", "id")
    return annotation.text("completed_by")


def _full_results(annotation: Record) -> list[ControlResult]:
    entries = [(entry, entry.text("id"), entry.child("value")) for entry in annotation.children("result", "result")]
    # A choice made for one region shares the region's id, and some versions leave the region's bounds out of it.
    regions = {name: value for _, name, value in entries if name and ("start" in value or "x" in value)}
    results = []
    for entry, name, value in entries:
        if (region := regions.get(name, value)) is not value:
            bounds = {key: region.get(key) for key in ("start", "end", "x") if key in region}
            value = value.holding({**bounds, **value.fields})
        control = entry.need("type").lower()
        results.append(ControlResult(control if control == "relation" else entry.need("from_name"), control, value))
    return results


MARKS = ("annotation_id", "annotator", "lead_time")
BOOKKEEPING = (*MARKS, "id", "created_at", "updated_at", "agreement")
CONTROL_OF_KEY = {
    "choices": "choices",
    "rating": "rating",
    "number": "number",
    "selected": "pairwise",
    "ranker": "ranker",
    "taxonomy": "taxonomy",
    "datetime": "datetime",
}
ADDRESS = re.compile(r"/data/|[a-z0-9]+://")


def is_flat(source: Source) -> bool:
    return all(name in first_record(source) for name in MARKS) or has_columns(source, MARKS)


def flat_annotations(sources: Sequence[Source], names: Mapping[Path, str], collector: Collector) -> list[Annotation]:
    records = [record for source in sources for record in _records(source, collector)]
    questions = _answer_fields(records, collector) if records else []
    annotations = []
    # Within a task the newest comes first, and without times it is the last row that stands.
    for record in reversed(records):
        if not _is_annotated(record):
            continue
        data = {name: value for name, value in record.fields.items() if name not in (*BOOKKEEPING, *questions)}
        annotations.append(
            Annotation(
                record=record,
                file=names[record.source.path],
                rater=record.text("annotator"),
                item=record.need("id"),
                shown=shown_of({name: value for name, value in data.items() if value not in ("", None)}),
                stamp=stamp_of(record, "annotation_id", data),
                data=data,
                results=[result for name in questions for result in _results(record, name)],
                time=record.time("updated_at", "created_at"),
            )
        )
    return annotations


def _records(source: Source, collector: Collector) -> list[Record]:
    if first_record(source):
        return records_of(source, "record")
    return [
        row.holding({name: embedded_json(cell) for name, cell in row.fields.items()})
        for row in rows_of(source, MARKS, BOOKKEEPING, collector, verbatim=True)
    ]


def _is_annotated(record: Record) -> bool:
    return bool(record.text("annotator", "annotation_id"))


def _control(value: Any) -> str | None:
    """The control that wrote this value object, or None if it looks like none of them."""
    if not isinstance(value, dict):
        return None
    if isinstance(value.get("text"), list):
        return "textarea"
    return next(
        (CONTROL_OF_KEY.get(key, key) for key in value if key in CONTROL_OF_KEY or key.endswith("labels")), None
    )


def _results(record: Record, name: str) -> Iterator[ControlResult]:
    cell = record.get(name)
    for value in cell if isinstance(cell, list) else [cell]:
        if isinstance(value, dict):
            yield ControlResult(name, _control(value) or "unknown", record.holding(value))
        elif plain(value):
            # A bare value does not name its control, so it is offered in the shape of each.
            shapes = {"choices": [value], "text": [value], "rating": value, "number": value, "selected": value}
            yield ControlResult(name, "", record.holding(shapes))


def _answer_fields(records: Sequence[Record], collector: Collector) -> list[str]:
    """Fields that hold a control's values, differ within a task, or are named by `--value`; else a reasoned guess."""
    options = collector.options
    fields = list(dict.fromkeys(name for record in records for name in record.fields))
    key = "id" if options.item is None else field_named([dict.fromkeys(["id", *fields])], options.item, "--item")
    fields = [name for name in fields if name not in (*BOOKKEEPING, key) and not name.startswith("_data_")]
    tasks = _tasks(records, key)
    shared = [task for task in tasks if len(task) > 1]
    untouched = [record for record in records if not _is_annotated(record)]

    evident, likely = [], []
    for name in fields:
        if any(result.type not in ("", "unknown") for record in records for result in _results(record, name)):
            evident.append(name)
        elif any(record.get(name) not in ("", None) for record in untouched) or _holds_input(records, name):
            continue
        elif any(record.get(name) != task[0].get(name) for task in shared for record in task):
            evident.append(name)
        elif _holds_categories([task[0] for task in tasks], name):
            likely.append(name)
    if shared and evident:
        # Where raters do differ on other fields, one on which they never do is most likely the task's metadata.
        likely = []
    if likely and not options.value:
        collector.warn(
            "questions_guessed",
            f"Nothing in a flat export marks the answers: by their values, they seem to be in {listed(likely)}. If "
            "that includes the tasks' data, name the real questions with --value.",
        )

    named = {folded(str(wanted)) for wanted in options.value}
    answers = [name for name in fields if name in evident or name in likely or folded(name) in named]
    if tasks and not answers:
        raise records[0].source.error(
            f"cannot tell which of {listed(fields, 20)} are answers. Name them with --value.", code="ambiguous_columns"
        )
    if data := [name for name in fields if name not in answers]:
        collector.reading["taken for task data"] = listed(data, 10)
    return answers


def _tasks(records: Sequence[Record], key: str) -> list[list[Record]]:
    """The annotations of each item. Task ids hold within one file only."""
    tasks = defaultdict(list)
    for record in filter(_is_annotated, records):
        file = record.source.path if key == "id" else None
        tasks[file, shown_of({key: record.get(key)})[key]].append(record)
    return list(tasks.values())


def _holds_input(records: Sequence[Record], name: str) -> bool:
    """Addresses of files, or structures that no control writes."""
    cells = [record.get(name) for record in records if record.get(name) not in ("", None)]
    return all(
        isinstance(cell, dict) or ADDRESS.match(plain(cell)) or (isinstance(cell, list) and not all(map(plain, cell)))
        for cell in cells
    )


def _holds_categories(tasks: Sequence[Record], name: str) -> bool:
    """Short values that recur among the tasks of one file."""
    in_file = Counter((task.source.path, plain(task.get(name))) for task in tasks if plain(task.get(name)))
    words = Counter(plain(task.get(name)) for task in tasks)
    return bool(in_file) and len(in_file) <= 0.8 * in_file.total() and not is_prose(words)
