"""Small phrases that messages and reports share."""

import re
from collections.abc import Iterable

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def counted(number: int, noun: str, plural: str | None = None) -> str:
    """'1 item', '2,400 items'."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def printable(text: str) -> str:
    """One line, in which no id from a file can move the cursor or recolour the terminal."""
    return _CONTROL.sub(" ", text)


def quoted(text: object, longest: int = 60) -> str:
    """A user's text, cut short and with control characters spelt out, so that it is safe in a one-line message."""
    shown = str(text)
    return repr(shown if len(shown) <= longest else shown[: longest - 3] + "...")


def listed(names: Iterable[object], most: int = 5) -> str:
    """The first few names in quotes, and how many more there are."""
    everything = list(names)
    shown = ", ".join(quoted(name) for name in everything[:most])
    return shown if len(everything) <= most else f"{shown} and {len(everything) - most:,} more"
