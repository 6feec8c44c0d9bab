"""Reading Label Studio's flat exports: JSON-MIN, CSV and TSV.

Each record is one annotation. The task's data, the rater's answers and the bookkeeping are all fields side by side, so
`flat_fields` first decides which are which. An answer is a bare value, or JSON that shows the control that wrote it.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from peerrank.io.collect import Collector
from peerrank.io.platforms.common.records import Record, field_names, first_record, read_records, scalar_text
from peerrank.io.platforms.common.tables import has_columns, read_rows
from peerrank.io.platforms.common.user_options import pick_field
from peerrank.io.platforms.common.values import is_prose, parse_embedded_json
from peerrank.io.platforms.label_studio.annotations import (
    BOXES,
    CLASSIFICATIONS,
    FILE_ADDRESS,
    SPANS,
    UNSTATED,
    Annotation,
    ControlResult,
    as_shown_text,
    count_unannotated_tasks,
    fingerprint_of,
    make_result,
)
from peerrank.io.platforms.label_studio.flat_fields import (
    annotator_of,
    control_that_wrote,
    find_answer_fields,
    find_task_id_field,
    is_annotated,
)
from peerrank.io.source import Source

_REQUIRED_FIELDS = ("annotation_id", "annotator", "lead_time")
_BOOKKEEPING_FIELDS = (*_REQUIRED_FIELDS, "id", "created_at", "updated_at", "agreement")
_CONTROLS_WITHOUT_REGIONS = (UNSTATED, *CLASSIFICATIONS)
_REGION_LOST = "one for each region or image; the full JSON export says which"
"""This stands in for the control of results that cannot be put back on their regions, and so appears in a warning."""

_ResultsByQuestion = dict[str, list[ControlResult]]
"""The results of one annotation."""


def is_flat_export(source: Source) -> bool:
    """Tell whether the records or rows have the bookkeeping fields of a flat export."""
    return all(name in first_record(source) for name in _REQUIRED_FIELDS) or has_columns(source, _REQUIRED_FIELDS)


def read_flat_annotations(
    sources: Sequence[Source], file_names: Mapping[Path, str], collector: Collector
) -> list[Annotation]:
    """Return the annotations of all the flat files, which are read together so that they have the same questions."""
    records = [record for source in sources for record in _read_flat_records(source, collector)]
    if not records:
        return []
    fields = [name for name in field_names(record.fields for record in records) if name not in _BOOKKEEPING_FIELDS]
    if collector.options.item is None:
        id_field = find_task_id_field(records, fields, collector)
        item_field = id_field
    else:
        id_field = "id"  # `resolve_ids` applies `--item` later.
        item_field = pick_field([["id", *fields]], collector.options.item, "--item")
    questions = find_answer_fields(records, [name for name in fields if name != item_field], item_field, collector)

    annotated = list(filter(is_annotated, records))
    count_unannotated_tasks(len(records) - len(annotated), collector)
    all_results = [{name: list(_read_results(record, name)) for name in questions} for record in annotated]
    for name in questions:
        _restore_regions(name, all_results)
    for record, results in zip(annotated, all_results, strict=True):
        if _shows_several_images(record):
            _mark_boxes_as_lost(results)

    # The export has a task's newest annotation first. They are reversed, since without times the last one counts.
    annotations = []
    for record, results in zip(reversed(annotated), reversed(all_results), strict=True):
        context = {name: value for name, value in record.fields.items() if name not in questions}
        data = {name: value for name, value in context.items() if name not in _BOOKKEEPING_FIELDS}
        annotations.append(
            Annotation(
                record=record,
                file=file_names[record.source.path],
                rater=annotator_of(record),
                item=record.with_fields({id_field: as_shown_text(record.get(id_field))}).required(id_field),
                data=data,
                shown={name: as_shown_text(value) for name, value in data.items() if value not in ("", None)},
                fingerprint=fingerprint_of(record, "annotation_id", data),
                results=[result for name in questions for result in results[name]],
                time=record.time("updated_at", "created_at"),
                context=context,
            )
        )
    return annotations


def _read_flat_records(source: Source, collector: Collector) -> list[Record]:
    """Return a file's records. In a table, cells that hold JSON are parsed, so that the rows look like JSON-MIN."""
    if first_record(source):
        return read_records(source, "record")
    # Any column may be the text that spans point into, so all are kept verbatim.
    rows = read_rows(source, _REQUIRED_FIELDS, _BOOKKEEPING_FIELDS, collector, verbatim_prefix="")
    return [row.with_fields({name: parse_embedded_json(cell) for name, cell in row.fields.items()}) for row in rows]


def _read_results(record: Record, name: str) -> Iterator[ControlResult]:
    """Yield the results in one field, which holds a single result or a list of them."""
    cell = record.get(name)
    is_list = isinstance(cell, list)
    for value in cell if is_list else [cell]:
        if isinstance(value, dict):
            yield make_result(name, control_that_wrote(value, is_in_list=is_list), record.with_fields(value))
        elif isinstance(value, list):  # This is the path to a nested choice.
            yield ControlResult(name, "choices", record.with_fields({"choices": [value]}))
        elif scalar_text(value):
            # A bare value does not name its control, so it is offered in the shape of each.
            shapes = {"choices": [value], "text": [value], "rating": value, "number": value, "selected": value}
            yield ControlResult(name, UNSTATED, record.with_fields(shapes))


def _shows_several_images(record: Record) -> bool:
    """Tell whether a field of the record lists the addresses of several files."""
    lists = [cell for cell in record.fields.values() if isinstance(cell, list) and len(cell) > 1]
    return any(FILE_ADDRESS.match(scalar_text(entries[0])) for entries in lists)


def _mark_boxes_as_lost(results: _ResultsByQuestion) -> None:
    """Mark an annotation's boxes as unreadable, since the export has dropped which image each is on."""
    for name, entries in results.items():
        results[name] = [entry._replace(control=_REGION_LOST) if entry.control == BOXES else entry for entry in entries]


def _restore_regions(name: str, all_results: Sequence[_ResultsByQuestion]) -> None:
    """Put a question's choices back on their spans, or mark them as unreadable if that is not possible.

    Several results in a cell are one for each region or each image, and the export has dropped which. They come in the
    order of the regions, so they can be put back if every annotation has one for each of its spans.
    """
    if not any(_has_several_without_regions(results[name]) for results in all_results):
        return
    span_question = _only_question_with_regions(all_results, other_than=name)
    all_spans = [[] if span_question is None else results[span_question] for results in all_results]
    all_choices = [results[name] for results in all_results]
    choice_counts = Counter(str(result.value.get("choices")) for choices in all_choices for result in choices)
    can_restore = all(map(_has_one_choice_per_span, all_choices, all_spans)) and not is_prose(choice_counts)

    for results, spans in zip(all_results, all_spans, strict=True):
        if can_restore:
            results[name] = [_place_on_span(choice, span) for choice, span in zip(results[name], spans, strict=True)]
        else:
            results[name] = [result._replace(control=_REGION_LOST) for result in results[name]]


def _has_several_without_regions(results: Sequence[ControlResult]) -> bool:
    return sum(1 for result in results if result.control in _CONTROLS_WITHOUT_REGIONS) > 1


def _only_question_with_regions(all_results: Sequence[_ResultsByQuestion], other_than: str) -> str | None:
    """Return the question whose results draw regions, or None unless there is exactly one."""
    questions = set()
    for results_by_question in all_results:
        for question, results in results_by_question.items():
            if question != other_than and any(result.control not in _CONTROLS_WITHOUT_REGIONS for result in results):
                questions.add(question)
    return questions.pop() if len(questions) == 1 else None


def _has_one_choice_per_span(choices: Sequence[ControlResult], spans: Sequence[ControlResult]) -> bool:
    """Tell whether an annotation has exactly one choice for each of its regions, and those are all spans."""
    return (
        len(choices) == len(spans)
        and all(choice.control in (UNSTATED, "choices", SPANS) for choice in choices)
        and all(span.control == SPANS for span in spans)
    )


def _place_on_span(choice: ControlResult, span: ControlResult) -> ControlResult:
    bounds = {key: span.value.get(key) for key in ("start", "end", "text")}
    return ControlResult(choice.question, SPANS, choice.value.with_fields({**choice.value.fields, **bounds}))
