"""Working out who may not review whom, from a roster's columns of conflicts and from a separate table of them."""

import re
from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

from peerrank.data.ids import clean_id
from peerrank.data.names import folded
from peerrank.io.options import ReadOptions
from peerrank.io.roster.groups import group_key, members_by_group
from peerrank.io.roster.model import Roster
from peerrank.io.table import RawTable, TableInput, read_table

# These are tried in turn, since a name may hold a comma or a space.
_SEPARATORS = (r"[;|\n]", r",", r"\s")
_WORDS_FOR_NOBODY = {"", "-", "none", "n/a", "no"}


Rows = frozenset[int]
"""One student, or all the members of one group, as rows of the roster."""


class Conflicts(NamedTuple):
    barred: set[tuple[Rows, Rows]]
    """Pairs in which none of the first may review the work of any of the second. A group stays one set."""
    unknown: set[str]
    """The names that are neither a student nor a group."""


class _Party(NamedTuple):
    """One side of a conflict."""

    students: list[Rows]
    """The students who are named themselves."""
    groups: list[Rows]
    """The groups that are named."""

    @property
    def everyone(self) -> list[Rows]:
        return self.students + self.groups


class _NameResolver:
    """Finds the students and groups that a cell names, and collects the names that it cannot find."""

    def __init__(self, roster: Roster) -> None:
        self.roster = roster
        self.unknown: set[str] = set()
        self.student_in_row = [frozenset([row]) for row in range(len(roster.students))]
        self.members_of_group = {key: frozenset(rows) for key, rows in members_by_group(roster.groups).items()}

    def knows(self, name: str) -> bool:
        """Tell whether the name is that of a student or a group."""
        return bool(self._find_students(name)) or group_key(name) in self.members_of_group

    def resolve(self, cell: str) -> _Party:
        """Return everyone whom the cell names. A student's id goes before a group of the same name."""
        party = _Party([], [])
        for name in self._split(cell, _SEPARATORS):
            if self.roster.row_of(name) is None and group_key(name) in self.members_of_group:
                party.groups.append(self.members_of_group[group_key(name)])
                continue
            rows = self._find_students(name)
            party.students.extend(self.student_in_row[row] for row in rows)
            if not rows and folded(name) not in _WORDS_FOR_NOBODY:
                self.unknown.add(name)
        return party

    def _find_students(self, name: str) -> list[int]:
        """Return the rows that the name may stand for. Any id will do, as barring a review too many does no harm."""
        return self.roster.rows_named(name) or self.roster.rows_with_any_id(name)

    def _split(self, text: str, separators: tuple[str, ...]) -> list[str]:
        """Split a text into names at each separator in turn. Text that is known, or has no known part, stays whole.

        "Ruiz, Ana; ben" is split at the semicolon. If "Ruiz, Ana" is then a student, it is not split at the comma.
        """
        if self.knows(text) or not separators:
            return [text]
        names = []
        for piece in re.split(separators[0], text):
            # A list from JSON or a DataFrame arrives as its text, with brackets and quotation marks.
            names += self._split(clean_id(piece.strip(' []"')), separators[1:])
        return names if any(map(self.knows, names)) else [text]


def read_conflicts(roster: Roster, tables: Sequence[TableInput], options: ReadOptions | None = None) -> Conflicts:
    """Return the reviews that are barred by the roster's own conflicts, and by those in each of the `tables`.

    Two students, or two groups, are kept from each other's work. A student who has a conflict with a group is kept from
    its members' work, but they may still review the student's. A table with the columns `rater` and `item` bars exactly
    its rows, so an earlier `assignments.csv` will do.
    """
    resolver = _NameResolver(roster)
    barred: set[tuple[Rows, Rows]] = set()
    for row, cells in enumerate(roster.conflicts):
        for cell in cells:
            barred.update(_reviews_between(_Party([resolver.student_in_row[row]], []), resolver.resolve(cell)))
    for data in tables:
        table = read_table(data, options)
        if len(table.columns) < 2:
            raise table.error("conflicts need two columns: a student, and a student or group.")
        if table.has("rater", "item"):
            barred.update(_listed_reviews(table, resolver))
        else:
            barred.update(_reviews_in_conflict(table, resolver))
    return Conflicts(barred, resolver.unknown)


def _reviews_between(first: _Party, second: _Party) -> Iterator[tuple[Rows, Rows]]:
    """Yield the (rater, author) pairs that a conflict between the two parties bars."""
    for raters, authors in ((first, second), (second, first)):
        yield from product(raters.students, authors.everyone)
        yield from product(raters.groups, authors.groups)


def _listed_reviews(table: RawTable, resolver: _NameResolver) -> Iterator[tuple[Rows, Rows]]:
    """Yield the (rater, author) pairs of a table of reviews. Here a group's name goes before a student's id."""
    for rater, item in zip(table.texts("rater"), table.texts("item"), strict=True):
        group = resolver.members_of_group.get(group_key(item))
        authors = [group] if group else resolver.resolve(item).everyone
        yield from product(resolver.resolve(rater).everyone, authors)


def _reviews_in_conflict(table: RawTable, resolver: _NameResolver) -> Iterator[tuple[Rows, Rows]]:
    """Yield the pairs that are barred by a table whose first column is in conflict with the names beside it."""
    if any(map(resolver.knows, table.columns[:2])):  # The first line holds names, so it is not a header.
        table = table.with_header_as_row()
    for first, second, *further in zip(*map(table.texts, range(len(table.columns))), strict=True):
        # Further columns may hold more names, or a reason.
        for cell in [second, *filter(resolver.knows, further)]:
            yield from _reviews_between(resolver.resolve(first), resolver.resolve(cell))
