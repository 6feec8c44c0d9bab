"""One annotation, in the shape that every form of the export is brought to."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from peerrank.io.platforms.common.identity import Work
from peerrank.io.platforms.common.records import Record, plain

UPLOAD_PREFIX = re.compile(r"^(?:https?://[^/]+)?/data/upload/(?:\d+/)?(?:[0-9a-f]{8}-)?")


class Result(NamedTuple):
    question: str
    type: str
    """Label Studio's name for the control, or "" for a bare string in a flat export."""
    value: Record


@dataclass(kw_only=True)
class Annotation(Work):
    data: Mapping[str, Any]
    results: list[Result]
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
