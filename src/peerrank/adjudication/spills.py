"""Words that crossed a column's edge.

When a person takes words out of a field, or adds some, they often belong to, or came from, the field next to it. If
every annotator drew the edge in the same wrong place, that field looks certain, and the words would be lost or doubled.
"""

from collections.abc import Callable, Iterator

from peerrank.adjudication.ballots import Ballots
from peerrank.adjudication.text import normalised

# Less than this is usually a stray mark that was read as a letter.
_LEAST_CHARACTERS = 3


def suspects(ballots: Ballots, field: int, voted: str, text_of: Callable[[int], str]) -> Iterator[int]:
    """The neighbours of a field that a person changed from `voted`, if they may have to change as well."""
    before, after = set(normalised(voted).split()), set(normalised(text_of(field)).split())
    row = ballots.fields_of(ballots.field_row[field])
    others = {other: set(normalised(text_of(other)).split()) for other in row if other != field}
    neighbours = [other for other in (field - 1, field + 1) if other in others]
    if after < before:
        homeless = before.difference(after, *others.values())
        yield from neighbours if len("".join(homeless)) >= _LEAST_CHARACTERS else ()
    elif before < after:
        yield from (other for other in neighbours if after - before <= others[other])
