"""Labelled spans as the texts of fields, such as `ORG 13-30; LOC 101-111`, and a text's spans as separate fields."""

import re
from collections.abc import Iterable, Mapping, Sequence

from peerrank.data.questions import Span

_SPAN = re.compile(r"\s*(.*?)\s+(\d{1,9}-\d{1,9}(?:\+\d{1,9}-\d{1,9})*)\s*(?:;|$)")


def spelt(spans: Iterable[Span]) -> str:
    return "; ".join(
        f"{label} {'+'.join(f'{start}-{end}' for start, end in pieces)}" for label, pieces in sorted(spans)
    )


def parsed(text: str) -> list[Span] | None:
    """None if the text is anything but spans."""
    spans, at = [], 0
    while found := _SPAN.match(text, at):
        ends = [int(number) for number in re.split("[-+]", found[2])]
        spans.append(Span(found[1], tuple(zip(ends[::2], ends[1::2], strict=True))))
        at = found.end()
    return None if text[at:].strip() else spans


def extent(spans: Iterable[Span]) -> tuple[int, int]:
    ends = [end for span in spans for piece in span.pieces for end in piece]
    return min(ends, default=0), max(ends, default=0)


def worded(text: str, source: str | None) -> str:
    """The spans of a field with their words, in the order of the source: `ORG: Acme Ltd; LOC: Jordan`."""
    spans = sorted(parsed(text) or (), key=lambda span: span.pieces) if source else []
    return "; ".join(f"{label}: {' … '.join((source or '')[a:b] for a, b in pieces)}" for label, pieces in spans)


def clusters(versions: Mapping[int, Iterable[Span]]) -> list[dict[int, str]]:
    """Each annotator's spans at each place, in the order of the text.

    A span that everybody has is a place of its own. The others make one place wherever they overlap.
    """
    own = {who: set(spans) for who, spans in versions.items()}
    agreed = set.intersection(*own.values())
    places: list[set[Span]] = []
    for span in sorted(set.union(*own.values()) - agreed, key=lambda span: span.pieces):
        if not places or extent([span])[0] >= extent(places[-1])[1]:
            places.append(set())
        places[-1].add(span)
    places = sorted([*places, *({span} for span in sorted(agreed))], key=extent)
    # That a text has no span at all is an answer too.
    return [{who: spelt(spans & place) for who, spans in own.items()} for place in places or [set()]]


def shared_out(text: str, places: Sequence[Sequence[str]]) -> list[str]:
    """A further version's spans at each of the places, given by their candidates; then each span that is at none."""
    known = [{span for candidate in place for span in parsed(candidate) or ()} for place in places]
    shares: list[list[Span]] = [[] for _ in places]
    for span in parsed(text) or ():
        start, end = extent([span])
        near = [at for at, own in enumerate(known) if not own or (start < extent(own)[1] and extent(own)[0] < end)]
        if near:
            shares[max(near, key=lambda at: (span in known[at], len(places[at]) > 1))].append(span)
        else:
            shares.append([span])
    return list(map(spelt, shares))
