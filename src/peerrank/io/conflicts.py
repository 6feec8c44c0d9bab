"""Conflicts of interest, from a roster's own columns or from a table of pairs."""

import re
from collections import defaultdict
from itertools import product
from typing import NamedTuple

from peerrank.data.ids import clean_id
from peerrank.data.names import folded
from peerrank.io.options import ReadOptions
from peerrank.io.roster import Roster
from peerrank.io.table import TableInput, read_table

# Tried in turn, since a name may hold a comma or a space.
_SEPARATORS = (r"[;|\n]", r",", r"\s")
_NOBODY = {"", "-", "none", "n/a", "no"}


class Conflicts(NamedTuple):
    barred: set[tuple[int, int]]
    """Rows of the roster: the first student may not review the second's work."""
    unknown: set[str]
    """Names that are neither a student nor a group."""


def read_conflicts(roster: Roster, pairs: TableInput | None, options: ReadOptions | None = None) -> Conflicts:
    """Two students, or two groups, are kept from each other's work; a student and a group, just the student.

    A table with the columns `rater` and `item` bars exactly its rows, so an earlier `assignments.csv` will do.
    """
    names = _Names(roster)
    barred: set[tuple[int, int]] = set()

    def conflict(one: _Named, other: _Named) -> None:
        for a, b in ((one, other), (other, one)):
            barred.update(product(a.students, b.everyone), product(a.members, b.members))

    for row, cells in enumerate(roster.conflicts):
        for cell in cells:
            conflict(_Named([row], []), names.resolve(cell))
    if pairs is None:
        return Conflicts(barred, names.unknown)

    table = read_table(pairs, options)
    if len(table.columns) < 2:
        raise table.error("conflicts need two columns: a student, and a student or group.")
    if table.has("rater", "item"):
        for rater, item in zip(table.texts("rater"), table.texts("item"), strict=True):
            authors = names.members.get(folded(item)) or names.resolve(item).everyone
            barred.update(product(names.resolve(rater).everyone, authors))
        return Conflicts(barred, names.unknown)
    if any(map(names.knows, table.columns[:2])):
        table = table.with_header_as_row()
    for first, second, *further in zip(*map(table.texts, range(len(table.columns))), strict=True):
        # Further columns may hold more names, or a reason.
        for cell in [second, *filter(names.knows, further)]:
            conflict(names.resolve(first), names.resolve(cell))
    return Conflicts(barred, names.unknown)


class _Named(NamedTuple):
    """The students that a cell names, and the members of the groups that it names."""

    students: list[int]
    members: list[int]

    @property
    def everyone(self) -> list[int]:
        return self.students + self.members


class _Names:
    def __init__(self, roster: Roster) -> None:
        self.roster = roster
        self.unknown: set[str] = set()
        self.members: dict[str, list[int]] = defaultdict(list)
        for row, group in enumerate(roster.groups):
            if group:
                self.members[folded(group)].append(row)

    def knows(self, name: str) -> bool:
        return bool(self.roster.rows_named(name)) or folded(name) in self.members

    def resolve(self, cell: str) -> _Named:
        """A student's id goes before a group of the same name."""
        students, members = [], []
        for name in self._split(cell, _SEPARATORS):
            if self.roster.row_of(name) is None and folded(name) in self.members:
                members += self.members[folded(name)]
            elif rows := self.roster.rows_named(name):
                students += rows
            elif folded(name) not in _NOBODY:
                self.unknown.add(name)
        return _Named(students, members)

    def _split(self, text: str, separators: tuple[str, ...]) -> list[str]:
        if self.knows(text) or not separators:
            return [text]
        # A list from JSON or a DataFrame arrives as its text.
        pieces = (clean_id(piece.strip(' []"')) for piece in re.split(separators[0], text))
        names = [name for piece in pieces for name in self._split(piece, separators[1:])]
        return names if any(map(self.knows, names)) else [text]
