"""What was read and what was left out, as every command tells it.

`settings` holds a result's `source`, `format` and `reading`; `counts` is as in its summary.
"""

from collections.abc import Mapping
from typing import Any

from peerrank.wording import counted


def reading_summary(counts: Mapping[str, Any], settings: Mapping[str, Any]) -> str:
    """A line or two for the terminal."""
    choices = "; ".join(f"{name}: {value}" for name, value in settings["reading"].items())
    read = f"Read {settings['source']} as {settings['format']}" + (f" ({choices})." if choices else ".")
    return f"{read}\nLeft out: {left_out(counts['dropped'])}." if counts["dropped"] else read


def reading_facts(counts: Mapping[str, Any], settings: Mapping[str, Any]) -> dict[str, str]:
    sizes = (counted(counts[noun + "s"], noun) for noun in ("judgement", "item", "rater"))
    return {
        "Input": f"{settings['source']}, read as {settings['format']}",
        **{name[:1].upper() + name[1:]: value for name, value in settings["reading"].items()},
        "Used": ", ".join(sizes),
        "Left out": left_out(counts["dropped"]),
    }


def left_out(dropped: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} ({reason})" for reason, count in dropped.items()) or "nothing"
