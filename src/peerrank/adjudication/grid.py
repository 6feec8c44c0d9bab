"""All versions of each document, lined up row by row and column by column."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from peerrank.adjudication.align import align
from peerrank.adjudication.drafts import Drafts
from peerrank.adjudication.headers import Headers, Row
from peerrank.adjudication.shifts import Profiles, repaired
from peerrank.adjudication.text import flattened
from peerrank.errors import InputError
from peerrank.progress import report
from peerrank.wording import counted, listed, quoted


class Slot(NamedTuple):
    """One row of a document as every annotator has it."""

    versions: Mapping[int, Row | None]
    """By annotator. None says that there is no such row; an annotator who is left out has no opinion."""
    item: str | None = None
    """The item's id, where rows come from an export and need no lining up."""
    title: str | None = None
    """The item's text, where the export has it."""


class Grid(NamedTuple):
    name: str
    columns: tuple[str, ...]
    slots: list[Slot]
    exact: frozenset[int] = frozenset()
    """Columns of labels or numbers, in which every character counts."""


@dataclass
class Tally:
    """What had to be left out or mended on the way."""

    dropped: Counter[str] = field(default_factory=Counter)
    repaired: int = 0
    warnings: list[str] = field(default_factory=list)


def line_up(annotators: Mapping[str, Drafts], columns: Sequence[str] | None, tally: Tally) -> Iterator[Grid]:
    """A grid for each document that anybody has rows for, in order of name."""
    headers, profiles = Headers(list(annotators.values()), columns), Profiles()
    names = sorted({name for drafts in annotators.values() for name in drafts})
    tables = {}
    for name in names:
        drafts = {number: own[name] for number, own in enumerate(annotators.values()) if name in own}
        found = headers.columns(list(drafts.values()))
        bodies = {number: headers.body(draft, found, tally.dropped) for number, draft in drafts.items()}
        for number, draft in drafts.items():
            tally.dropped.update(draft.dropped)
            profiles.learn(found, bodies[number])
        if any(bodies.values()):
            tables[name] = found, {number: rows for number, rows in bodies.items() if rows}
    if not tables:
        raise InputError(f"No annotator has a table with a row under its header: {listed(annotators)}.")
    tally.warnings += _gaps(list(annotators), names, {name: set(bodies) for name, (_, bodies) in tables.items()})
    if not columns and len(tables) > 1 and len({found for found, _ in tables.values()}) == len(tables):
        tally.warnings.append(
            "No two documents open with the same row, yet each first row was taken as a header. "
            "If the files have no header, name their columns with --columns."
        )
    for done, name in enumerate(list(tables)):
        report("Lining up the documents", done, len(names))
        found, bodies = tables.pop(name)
        yield Grid(name, found, list(_slots(found, bodies, profiles, tally)))


def _slots(
    columns: Sequence[str], bodies: Mapping[int, Sequence[Row]], profiles: Profiles, tally: Tally
) -> Iterator[Slot]:
    for places in align([[flattened(row) for row in rows] for rows in bodies.values()]):
        found = {
            who: rows[place] for (who, rows), place in zip(bodies.items(), places, strict=True) if place is not None
        }
        mended = repaired(list(found.values()), columns, profiles)
        tally.repaired += sum(new is not old for new, old in zip(mended, found.values(), strict=True))
        yield Slot(dict.fromkeys(bodies) | dict(zip(found, mended, strict=True)))


def _gaps(annotators: Sequence[str], documents: Sequence[str], voters: Mapping[str, set[int]]) -> Iterator[str]:
    if empty := [name for name in documents if name not in voters]:
        yield f"No annotator has any rows for {counted(len(empty), 'document')}, left out: {listed(empty)}."
    for number, annotator in enumerate(annotators):
        if missed := [name for name, present in voters.items() if number not in present]:
            documents_missed = f"{counted(len(missed), 'document')}: {listed(missed)}"
            yield f"{quoted(annotator)} has no table, and so no vote, for {documents_missed}."
