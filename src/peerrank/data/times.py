"""Times as exports write them, in epoch seconds."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, date, datetime
from numbers import Real
from typing import Any

import numpy as np

from peerrank.stats.arrays import Floats

_DAY_AND_MONTH = re.compile(r"\s*\d{1,2}[/.-]\d{1,2}[/.-]\d{2}")
# An export keeps to one zone, so only the step between summer and winter time can change an order.
_ZONE_HOURS = {"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}
_ZONE_HOURS |= {"AST": -4, "ADT": -3, "BST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "AEST": 10, "AEDT": 11}
# A spreadsheet counts days. These are the years 1982 to 2064.
_SERIALS, _SERIAL_OF_EPOCH = (30_000, 60_000), 25_569
_NO_TIME = (ValueError, OverflowError, ArithmeticError)


def parse_time(value: Any, *, day_first: bool = False) -> float:
    """A datetime, an epoch number (seconds or milliseconds) or text. NaN if it is none of these. No zone means UTC."""
    with suppress(*_NO_TIME):
        if isinstance(value, Real):
            return float(value) / 1000 if float(value) > 1e11 else float(value)
        if isinstance(value, date | str):
            moment = value if isinstance(value, datetime) else _moment(str(value).strip(), day_first)
            if isinstance(moment, float):
                return parse_time(moment)
            return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    return math.nan


def parse_times(cells: Sequence[Any]) -> Floats:
    """A column of times. Of the two readings of dates such as 03/04/2025, the one that spans less time is taken."""
    times = np.array([parse_time(cell) for cell in cells], dtype=np.float64)
    small = times < 1e8
    if ((times[small] > _SERIALS[0]) & (times[small] < _SERIALS[1])).all():
        times[small] = np.round((times[small] - _SERIAL_OF_EPOCH) * 86400)
    dated = [place for place, cell in enumerate(cells) if isinstance(cell, str) and _DAY_AND_MONTH.match(cell)]
    if not dated or np.isnan(times).all():
        return times
    other = times.copy()
    other[dated] = [parse_time(cells[place], day_first=True) for place in dated]
    fields = np.array([re.findall(r"\d+", cells[place])[:2] for place in dated], dtype=np.int64).max(axis=0)
    if fields.max() > 12:
        return other if fields[0] > 12 else times
    return other if np.nanmax(other) - np.nanmin(other) < np.nanmax(times) - np.nanmin(times) else times


def _moment(text: str, day_first: bool) -> datetime | float:
    if re.fullmatch(r"[0-9]+(\.[0-9]*)?", text):
        return float(text)
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    if len(text) > 80 or not re.search(r"\d", text):
        return math.nan

    from dateutil import parser

    # dateutil reads GMT+2 as POSIX does, with the sign reversed.
    text = re.sub(r"(?:GMT|UTC)(?=[+-])", "", text)
    return parser.parse(text, default=datetime(2000, 1, 1), dayfirst=day_first, tzinfos=_zone_seconds)


def _zone_seconds(name: str | None, offset: int | None) -> int:
    return offset if offset is not None else 3600 * _ZONE_HOURS.get(name or "", 0)
