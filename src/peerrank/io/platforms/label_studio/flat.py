"""Annotations from a flat export (JSON-MIN, CSV, TSV), in which nothing says which fields are answers."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from peerrank.io.collect import Collector
from peerrank.io.platforms.common.account import not_used
from peerrank.io.platforms.common.answers import embedded_json, is_named, is_prose
from peerrank.io.platforms.common.identity import ID_LIKE, comparable
from peerrank.io.platforms.common.records import (
    Record,
    field_named,
    first_record,
    has_columns,
    plain,
    records_of,
    rows_of,
)
from peerrank.io.platforms.label_studio.annotations import (
    ADDRESS,
    CLASSIFICATIONS,
    REGION_KEYS,
    SPANS,
    ControlResult,
    TaskAnnotation,
    note_untouched,
    result_of,
    shown_of,
    stamp_of,
)
from peerrank.io.source import Source
from peerrank.wording import listed, quoted

MARKS = ("annotation_id", "annotator", "lead_time")
BOOKKEEPING = (*MARKS, "id", "created_at", "updated_at", "agreement")
CONTROL_OF_KEY = {name: name for name in CLASSIFICATIONS} | {"selected": "pairwise", "text": "textarea"}
UNKNOWN = "unknown"


def is_flat(source: Source) -> bool:
    return all(name in first_record(source) for name in MARKS) or has_columns(source, MARKS)


def flat_annotations(
    sources: Sequence[Source], names: Mapping[Path, str], collector: Collector
) -> list[TaskAnnotation]:
    records = [record for source in sources for record in _records(source, collector)]
    if not records:
        return []
    fields = list(dict.fromkeys(name for record in records for name in record.fields if name not in BOOKKEEPING))
    wanted = collector.options.item
    own = "id" if wanted is not None else _task_key(records, fields, collector)
    key = own if wanted is None else field_named([["id", *fields]], wanted, "--item")
    questions = _answer_fields(records, [name for name in fields if name != key], key, collector)
    annotated = list(filter(_is_annotated, records))
    note_untouched(len(records) - len(annotated), collector)
    results = [{name: list(_results(record, name)) for name in questions} for record in annotated]
    for name in questions:
        _restore_regions(name, results)
    annotations = []
    # Within a task the newest comes first, and without times it is the last row that stands.
    for record, given in zip(reversed(annotated), reversed(results), strict=True):
        context = {name: value for name, value in record.fields.items() if name not in questions}
        data = {name: value for name, value in context.items() if name not in BOOKKEEPING}
        annotations.append(
            TaskAnnotation(
                record=record,
                file=names[record.source.path],
                rater=_annotator(record),
                item=record.holding(shown_of({own: record.get(own)})).need(own),
                data=data,
                shown=shown_of({name: value for name, value in data.items() if value not in ("", None)}),
                stamp=stamp_of(record, "annotation_id", data),
                results=[result for name in questions for result in given[name]],
                time=record.time("updated_at", "created_at"),
                context=context,
            )
        )
    return annotations


def _records(source: Source, collector: Collector) -> list[Record]:
    if first_record(source):
        return records_of(source, "record")
    return [
        row.holding({name: embedded_json(cell) for name, cell in row.fields.items()})
        for row in rows_of(source, MARKS, BOOKKEEPING, collector, verbatim="")
    ]


def _annotator(record: Record) -> str:
    """The converter spells out Python's None for a deleted user."""
    return "" if (name := record.text("annotator")) == "None" else name


def _is_annotated(record: Record) -> bool:
    return bool(_annotator(record) or record.text("annotation_id"))


def _task_key(records: Sequence[Record], fields: Sequence[str], collector: Collector) -> str:
    """In CSV a data field named `id` replaces the task's. If tasks share it, another field must tell them apart."""
    visits = [(record, (record.source.path, record.text("id"))) for record in records if _annotator(record)]
    repeats = len(visits) - len({(task, _annotator(record)) for record, task in visits})
    shared = len({task for _, task in visits}) < len(visits) - repeats
    for name in fields if repeats else ():
        cells = [(plain(record.get(name)), task, _annotator(record)) for record, task in visits]
        tasks, work = {cell[:2] for cell in cells}, set(cells)
        texts = Counter({text for text, _ in tasks})
        names_items = ID_LIKE.search(name) or is_prose(texts) or all(map(ADDRESS.match, texts))
        # What the raters of a task were shown is the same for all of them, unlike what they typed.
        if (
            names_items
            and "" not in texts
            and len(cells) - len(work) <= 0.1 * repeats
            and (len(tasks) < 0.75 * len(work) if shared else 3 * repeats >= len(cells))
        ):
            collector.reading["item"] = name
            collector.warn(
                "items_matched_by_content",
                f"Tasks share an id, so items were told apart by {quoted(name)}. To choose the field, use --item.",
            )
            return name
    return "id"


def _control(value: dict[str, Any], *, alone: bool) -> str:
    """The control that wrote this object. Only several choices or texts stand `alone`, outside a list."""
    keys = [key for key in value if key.endswith("labels")] or [
        key for key in value if key in CONTROL_OF_KEY and (key != "text" or isinstance(value[key], list))
    ]
    on_region = "start" in value or not REGION_KEYS.isdisjoint(value)
    if not keys or not (on_region or len(value) == 1) or (alone and keys[0] not in ("choices", "text")):
        return UNKNOWN
    entries = value[keys[0]]
    return (
        UNKNOWN
        if isinstance(entries, list) and any(isinstance(one, dict) for one in entries)
        else CONTROL_OF_KEY.get(keys[0], keys[0])
    )


def _results(record: Record, name: str) -> Iterator[ControlResult]:
    cell = record.get(name)
    for value in cell if isinstance(cell, list) else [cell]:
        if isinstance(value, dict):
            yield result_of(name, _control(value, alone=value is cell), record.holding(value))
        elif isinstance(value, list):
            yield ControlResult(name, "choices", record.holding({"choices": [value]}))
        elif plain(value):
            # A bare value does not name its control, so it is offered in the shape of each.
            shapes = {"choices": [value], "text": [value], "rating": value, "number": value, "selected": value}
            yield ControlResult(name, "", record.holding(shapes))


def _restore_regions(name: str, annotations: Sequence[dict[str, list[ControlResult]]]) -> None:
    """Several results in a cell are one for each region, or each image, and the export has dropped which.

    They come in the order of the regions, so they can be put back if every annotation has one for each of its spans.
    """
    if not any(sum(one.control in ("", *CLASSIFICATIONS) for one in given[name]) > 1 for given in annotations):
        return
    drawn = {
        one.question
        for given in annotations
        for results in given.values()
        for one in results
        if one.control not in ("", *CLASSIFICATIONS) and one.question != name
    }
    spans = [given[min(drawn)] if len(drawn) == 1 else [] for given in annotations]
    fits = all(
        len(given[name]) == len(own)
        and {one.control for one in given[name]} <= {"", "choices", SPANS}
        and {one.control for one in own} <= {SPANS}
        for given, own in zip(annotations, spans, strict=True)
    )
    fits = fits and not is_prose(Counter(str(one.value.get("choices")) for given in annotations for one in given[name]))
    for given, own in zip(annotations, spans, strict=True):
        for place, one in enumerate(given[name]):
            if fits:
                bounds = {key: own[place].value.get(key) for key in ("start", "end", "text")}
                given[name][place] = ControlResult(name, SPANS, one.value.holding({**one.value.fields, **bounds}))
            else:
                given[name][place] = one._replace(control="one a region or image; the full JSON export says which")


def _answer_fields(records: Sequence[Record], fields: Sequence[str], key: str, collector: Collector) -> list[str]:
    """Fields that hold a control's values, differ within a task, or are named by `--value`; else a reasoned guess."""
    options = collector.options
    tasks = _tasks(records, key)
    shared = [task for task in tasks if len(task) > 1]
    untouched = [record for record in records if not _is_annotated(record)]

    evident, shaped, likely = [], [], []
    for name in fields:
        cells = [cell for record in records if (cell := record.get(name)) not in ("", None)]
        if name.startswith("_data_") or any(record.get(name) not in ("", None) for record in untouched):
            continue
        if all(ADDRESS.match(plain(cell[0] if isinstance(cell, list) and cell else cell)) for cell in cells):
            continue
        written = (
            _control(one, alone=one is cell)
            for cell in cells
            for one in (cell if isinstance(cell, list) else [cell])
            if isinstance(one, dict)
        )
        if any(_differ(record.get(name), task[0].get(name)) for task in shared for record in task):
            evident.append(name)
        elif any(control != UNKNOWN for control in written):
            shaped.append(name)
        elif _holds_categories([task[0] for task in tasks], name):
            likely.append(name)
    if shared and (evident or shaped):
        # Where raters do differ on other fields, one on which they never do is most likely the task's metadata.
        likely = []
    if shaped and len(shared) > 2 and not options.value:
        collector.warn(
            "questions_guessed",
            f"No two raters of a task ever differ on {listed(shaped)}. If that came with the tasks' data, and is no "
            "answer, name the real questions with --value.",
        )
    if likely and not options.value:
        collector.warn(
            "questions_guessed",
            f"Nothing in a flat export marks the answers: by their values, they seem to be in {listed(likely)}. If "
            "that includes the tasks' data, name the real questions with --value.",
        )

    answers = [name for name in fields if name in (*evident, *shaped, *likely) or is_named(name, options)]
    if tasks and not answers:
        cause = f"cannot tell which of {listed(fields, 20)} are answers. Name them with --value."
        raise records[0].source.error(cause, code="ambiguous_columns")
    if data := [name for name in fields if name not in answers and not name.startswith("_data_")]:
        collector.reading["taken for task data"] = listed(data, 10)
        not_used(collector, data, "taken for the task's data; read if --value names it")
    return answers


def _differ(one: Any, other: Any) -> bool:
    return one != other and not (
        isinstance(one, str) and isinstance(other, str) and comparable(one) == comparable(other)
    )


def _tasks(records: Sequence[Record], key: str) -> list[list[Record]]:
    """The annotations of each item. Task ids hold within one file only."""
    tasks = defaultdict(list)
    for record in filter(_is_annotated, records):
        file = record.source.path if key == "id" else None
        tasks[file, shown_of({key: record.get(key)})[key]].append(record)
    return list(tasks.values())


def _holds_categories(tasks: Sequence[Record], name: str) -> bool:
    """Short values that recur among the tasks of one file."""
    in_file = Counter((task.source.path, plain(task.get(name))) for task in tasks if plain(task.get(name)))
    words = Counter(plain(task.get(name)) for task in tasks)
    return bool(in_file) and len(in_file) <= 0.8 * in_file.total() and not is_prose(words)
