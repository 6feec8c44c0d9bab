"""Finding the column or question that a user means."""

import re
from collections.abc import Sequence

from peerrank.data.ids import clean_id
from peerrank.errors import InputError
from peerrank.wording import listed, quoted


def folded(name: str) -> str:
    """A name without the case and spacing that people vary."""
    return " ".join(name.casefold().split())


def header_key(name: str) -> str:
    """A column's name without case, spacing and punctuation, so that `Worker ID` matches `worker_id`."""
    return re.sub(r"[\s_.:*?-]+", "", name.casefold())


def pick(names: Sequence[str], wanted: str | int, noun: str, option: str) -> int:
    """The position of `wanted` in `names`, given as a name, a number from 1, or a unique part of a name."""
    key = folded(clean_id(wanted))
    matches = [place for place, name in enumerate(names) if name == wanted]
    if isinstance(wanted, str):
        matches = matches or [place for place, name in enumerate(names) if folded(name) == key]
    if not matches and key.isdecimal() and len(key) < 10 and 1 <= int(key) <= len(names):
        return int(key) - 1
    if not matches and isinstance(wanted, str):
        matches = [place for place, name in enumerate(names) if key in folded(name)]
    if len(matches) == 1:
        return matches[0]
    if matches:
        found = listed(names[place] for place in matches)
        raise InputError(f"{option} {quoted(wanted)} matches several {noun}s: {found}. Give more of it, or its number.")
    raise InputError(f"{option} {quoted(wanted)} matches no {noun}. The {noun}s are {listed(names, 30)}.")
