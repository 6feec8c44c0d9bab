"""The round's only clock, and how its times are written. A time is in seconds since 1970."""

import time
from datetime import datetime


def now() -> float:
    """Return the present time."""
    return time.time()


def format_time(seconds: float) -> str:
    """Return a time in ISO 8601, with this computer's zone."""
    return datetime.fromtimestamp(seconds).astimezone().isoformat(timespec="seconds")
