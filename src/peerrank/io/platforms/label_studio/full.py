"""Reading Label Studio's full JSON export, which is a list of tasks.

A task has its `data`, and lists of `annotations`, `drafts` and `predictions`. Each entry of an annotation's `result`
names its control in `from_name`, and has a `type` and a `value`. Before version 1.0, annotations were `completions`.
"""

from peerrank.io.collect import Collector
from peerrank.io.notices import platforms as notices
from peerrank.io.platforms.common.records import Record, first_record, read_records
from peerrank.io.platforms.label_studio.annotations import (
    CLASSIFICATIONS,
    IMAGE_SIZE_KEYS,
    REGION_KEYS,
    Annotation,
    ControlResult,
    as_shown_text,
    count_unannotated_tasks,
    fingerprint_of,
    make_result,
)
from peerrank.io.source import Source


def is_full_export(source: Source) -> bool:
    """Tell whether the first record is a task with its data and its annotations."""
    task = first_record(source)
    return isinstance(task.get("data"), dict) and ("annotations" in task or "completions" in task)


def read_full_annotations(source: Source, file: str, collector: Collector) -> list[Annotation]:
    """Return a file's submitted annotations, and count its drafts, predictions and skips as left out."""
    annotations = []
    rejected = 0
    for task in read_records(source, "task"):
        collector.dropped["draft"] += len(task.entries("drafts"))
        collector.dropped["prediction"] += len(task.entries("predictions"))
        data = task.child("data").fields
        shown = {name: as_shown_text(value) for name, value in data.items()}
        if not (task.entries("annotations") or task.entries("completions")):
            count_unannotated_tasks(1, collector)
        for record in task.children("annotations" if "annotations" in task else "completions", "annotation"):
            if record.is_true("was_cancelled") or record.is_true("skipped"):
                collector.dropped["skipped"] += 1
                continue
            if _was_rejected(record):
                rejected += 1
            context = {name: value for name, value in record.fields.items() if name not in ("id", "result")}
            annotations.append(
                Annotation(
                    record=record,
                    file=file,
                    rater=_rater_of(record),
                    item=task.required("id"),
                    shown=shown,
                    fingerprint=fingerprint_of(record, "id", data),
                    data=data,
                    results=_read_results(record),
                    time=record.time("updated_at", "created_at"),
                    context={**context, **data, "meta": task.get("meta")},
                    is_ground_truth=record.is_true("ground_truth"),
                )
            )
    if rejected:
        collector.warn(notices.rejected_in_review(file=source.name, annotations=rejected))
    return annotations


def _was_rejected(annotation: Record) -> bool:
    """Tell whether the latest review of an annotation rejected it."""
    if annotation.text("last_action") == "rejected":
        return True
    reviews = annotation.entries("reviews")
    return bool(reviews) and isinstance(reviews[-1], dict) and reviews[-1].get("accepted") is False


def _rater_of(annotation: Record) -> str:
    if isinstance(annotation.get("completed_by"), dict):
        return annotation.child("completed_by").text("email", "id")
    return annotation.text("completed_by")


def _read_results(annotation: Record) -> list[ControlResult]:
    entries = annotation.children("result", "result")
    controls = [entry.required("type").lower() for entry in entries]
    # A choice made for one region shares the region's id, and some versions leave the region's bounds out of it.
    regions = {
        entry.text("id"): entry.child("value")
        for entry, control in zip(entries, controls, strict=True)
        if control not in CLASSIFICATIONS
    }
    regions.pop("", None)

    results = []
    for entry, control in zip(entries, controls, strict=True):
        value = entry.child("value")
        index = entry.number("item_index")
        region = regions.get(entry.text("id"))
        bounds = {key: entry.get(key) for key in IMAGE_SIZE_KEYS if key in entry}
        if region is not None:
            bounds |= {key: region.get(key) for key in ("start", "end", "text", *REGION_KEYS) if key in region}
        # Only a recording has a length. Its regions may start and end at whole seconds, which look like offsets.
        # Adding one of the REGION_KEYS keeps `make_result` from taking them for spans of text.
        if "original_length" in entry and (region is not None or "start" in value):
            bounds["channel"] = 0
        value = value.with_fields({**bounds, **value.fields})
        question = control if control == "relation" else entry.required("from_name")
        item_index = None if index is None else int(index)
        results.append(make_result(question, control, value, item_index, is_on_region=region is not None))
    return results
