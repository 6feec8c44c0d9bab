"""The full JSON export: tasks, each with its annotations, drafts and predictions."""

from peerrank.io.collect import Collector
from peerrank.io.platforms.common.records import Record, first_record, records_of
from peerrank.io.platforms.label_studio.annotation import Annotation, Result, shown_of, stamp_of
from peerrank.io.source import Source


def detect(source: Source) -> bool:
    task = first_record(source)
    return isinstance(task.get("data"), dict) and ("annotations" in task or "completions" in task)


def annotations_of(source: Source, file: str, collector: Collector) -> list[Annotation]:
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
                    results=_results(record),
                    time=record.time("updated_at", "created_at"),
                    ground_truth=record.flag("ground_truth"),
                )
            )
    return annotations


def _rater(annotation: Record) -> str:
    if isinstance(annotation.get("completed_by"), dict):
        return annotation.child("completed_by").text("email", "id")
    return annotation.text("completed_by")


def _results(annotation: Record) -> list[Result]:
    entries = [(entry, entry.text("id"), entry.child("value")) for entry in annotation.children("result", "result")]
    # A choice made for one region shares the region's id, and some versions leave the region's bounds out of it.
    regions = {name: value for _, name, value in entries if name and ("start" in value or "x" in value)}
    results = []
    for entry, name, value in entries:
        if (region := regions.get(name, value)) is not value:
            bounds = {key: region.get(key) for key in ("start", "end", "x") if key in region}
            value = value.holding({**bounds, **value.fields})
        control = entry.need("type").lower()
        results.append(Result(control if control == "relation" else entry.need("from_name"), control, value))
    return results
