"""Annotations and their results, in the shape into which all of Label Studio's exports are read."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from peerrank.data.questions import DEFAULT_TASK
from peerrank.io.collect import Collector, Origin
from peerrank.io.platforms.common.records import Record, scalar_text
from peerrank.io.platforms.common.spans import is_offset
from peerrank.io.platforms.common.visits import Visit

FILE_ADDRESS = re.compile(r"/data/|[a-z0-9]+://")
"""Matches data that is the path or URL of a file, such as an image, and not the content itself."""
_UPLOAD_PREFIX = re.compile(r"^(?:https?://[^/]+)?/data/upload/(?:\d+/)?(?:[0-9a-f]{8}-)?")

CLASSIFICATIONS = ("choices", "taxonomy", "rating", "number", "textarea", "datetime", "pairwise", "ranker", "relation")
"""The controls that answer a question. Every other control draws a region."""
SPANS = "spans"
"""Our name for the control of any label on a stretch of plain text."""
BOXES = "boxes"
"""Our name for the control of any rectangle on an image, with or without a label."""
SEGMENTS = "segments"
"""Our name for the control of any label on a stretch of a recording, a video or a time series."""
UNSTATED = ""
"""Our name for the control of a bare value in a flat export, which does not say what wrote it."""
REGION_KEYS = {"x", "points", "ranges", "sequence", "rle", "vertices", "channel", "instant", "startOffset"}
"""These keys give the bounds of a region that is not a stretch of plain text."""
BOX_KEYS = ("x", "y", "width", "height")
IMAGE_SIZE_KEYS = ("original_width", "original_height")


class ControlResult(NamedTuple):
    """What a rater entered in one control."""

    question: str
    control: str
    """Label Studio's type of control, one of our names above, or the description of a result that cannot be read."""
    value: Record
    item_index: int | None = None
    """Which of the task's several images or pages the result is about."""


@dataclass(kw_only=True)
class Annotation(Visit):
    """One rater's results on one of Label Studio's tasks."""

    results: list[ControlResult]
    time: float
    context: Mapping[str, Any]
    is_ground_truth: bool = False
    task: str = DEFAULT_TASK
    """The task in our sense, which `--task` sets."""

    @property
    def origin(self) -> Origin:
        return Origin(self.item, self.rater, self.task, self.time, self.context)


def make_result(
    question: str, control: str, value: Record, item_index: int | None = None, *, is_on_region: bool = False
) -> ControlResult:
    """Return a result, with its control renamed if it is about only a part of the task.

    Labels and choices on plain text become SPANS, rectangles BOXES, and labels on a stretch of time SEGMENTS. Any other
    result on a region gets a name that no reader knows, so that it is left out. `is_on_region` says that the result
    belongs to a region even if its keys do not show that.
    """
    has_offsets = is_offset(value.get("start")) and is_offset(value.get("end"))
    has_other_bounds = not REGION_KEYS.isdisjoint(value.fields)
    is_on_region = is_on_region or has_other_bounds or "start" in value
    if has_offsets and not has_other_bounds and control in ("labels", "choices", "taxonomy"):
        control = SPANS
    elif control in ("rectangle", "rectanglelabels") or (control == "labels" and has_box_keys(value.fields)):
        control = BOXES
    elif value.is_true("instant"):
        control = "instants, which have no length"
    elif control in ("timeserieslabels", "timelinelabels") or (control == "labels" and _is_stretch_of_time(value)):
        control = SEGMENTS
    # An export's own control named "spans" is not ours, and must not be taken for it.
    elif control in (SPANS, BOXES, SEGMENTS) or (is_on_region and control in (*CLASSIFICATIONS, "labels")):
        control = f"{control} on a region"
    return ControlResult(question, control, value, item_index)


def has_box_keys(value: Mapping[str, Any]) -> bool:
    """Tell whether a result's value has the bounds of a rectangle. A key point has no height."""
    return all(key in value for key in BOX_KEYS)


def _is_stretch_of_time(value: Record) -> bool:
    """Tell whether labels that are no spans of plain text are on a recording. Early exports name no channel."""
    if "channel" in value:
        return True
    quotes_text = "text" in value or "startOffset" in value
    return not quotes_text and any(isinstance(value.get(key), float) for key in ("start", "end"))


def as_shown_text(value: Any) -> str:
    """Return a field of a task's data as text, without the random prefix that each upload of a file is given."""
    if isinstance(value, dict | list):
        return json.dumps(value, sort_keys=True)
    return _UPLOAD_PREFIX.sub("", scalar_text(value))


def fingerprint_of(annotation: Record, id_field: str, data: Mapping[str, Any]) -> object:
    """Return what tells a second export of an annotation from one that has the same id in another installation."""
    uploads = sorted(value for value in data.values() if isinstance(value, str) and _UPLOAD_PREFIX.match(value))
    id_and_times = [annotation.text(name) for name in (id_field, "created_at", "updated_at", "lead_time")]
    return (*id_and_times, *uploads) if annotation.text(id_field) else None


def count_unannotated_tasks(count: int, collector: Collector) -> None:
    """Add to the number of tasks without annotations, which the summary of the reading shows."""
    if count:
        key = "tasks without annotations"
        collector.reading[key] = str(int(collector.reading.get(key, 0)) + count)
