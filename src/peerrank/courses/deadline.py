"""Reviews' times against the deadline. A time without a zone is read on the clock of the other."""

import re
from datetime import datetime
from typing import Any

import numpy as np

from peerrank.data.context import TIME, Context
from peerrank.data.times import parse_time, parse_times
from peerrank.stats.arrays import Floats

_ZONE = re.compile(
    r"(:\d\d(?:\.\d+)?(?: ?[AP]M)?) ?(?:Z|(?![AP]M)[A-Z]{3,4}|(?:GMT|UTC)?[+-]\d\d?(?::?\d\d)?)(?: \(.*\)|( \d{4}))?$"
)
_EPOCH = re.compile(r"\d+(\.\d*)?")


def seconds_late(context: Context, deadline: datetime) -> Floats:
    """For each judgement: negative if it was early, and NaN if it has no time."""
    cells, clock, offset = context.cells(TIME), deadline.replace(tzinfo=None), deadline.utcoffset()
    clocks = list(map(_without_zone, cells.values))
    # The deadline goes in as well, since it tells 04/03 from 03/04.
    if offset is None:
        times = parse_times([*clocks, clock])[:-1]
    else:
        local = [
            bare is cell and not _EPOCH.fullmatch(str(cell)) for bare, cell in zip(clocks, cells.values, strict=True)
        ]
        times = parse_times([*cells.values, deadline])[:-1] - offset.total_seconds() * np.array(local)
    return np.asarray(cells.spread(times, np.nan)) - parse_time(deadline)


def is_utc(context: Context) -> bool:
    """Platforms write their times so, whatever the course's own clock."""
    first = next(filter(None, context.cells(TIME).values), "")
    return bool(_EPOCH.fullmatch(text := str(first).strip())) or text.endswith(("Z", "UTC", "+00:00"))


def _without_zone(cell: Any) -> Any:
    """The cell itself if it has none."""
    if isinstance(cell, datetime) and cell.tzinfo is not None:
        return cell.replace(tzinfo=None)
    if isinstance(cell, str) and (zone := _ZONE.search(text := cell.strip())):
        return text[: zone.start()] + zone[1] + (zone[2] or "")
    return cell
