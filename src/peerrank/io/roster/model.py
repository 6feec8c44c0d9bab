"""The Roster, and finding a student in it."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property

import pandas as pd

from peerrank.data.names import folded
from peerrank.io.people import first_name_first, is_short_number
from peerrank.io.roster.platforms import Canvas, Platform
from peerrank.io.table import read_table
from peerrank.notices import Notice


@dataclass(frozen=True, eq=False)
class Roster:
    """The students of a class. A student's row is their position in `students`, which follows the order of the file."""

    students: list[str]
    """The id of each student."""
    groups: list[str]
    """The group of each student, and "" for one who has none."""
    conflicts: list[list[str]]
    """Each student's filled cells in the columns of conflicts, which `read_conflicts` makes sense of."""
    cells: pd.DataFrame
    """All the roster's columns as they were typed, with a row for each student."""
    id_columns: list[int]
    """The positions in `cells` of the columns that say who a student is, which an upload must carry."""
    student_column: str
    """The name of the column that `students` came from."""
    group_column: str | None
    other_ids: list[list[str]] = field(default_factory=list)
    """The columns of ids and names besides `students`, cleaned. Each has an entry for every student."""
    internal_ids: dict[str, list[int]] | None = None
    """For each internal number by which the export knows a person, a list of their one row, or [] if they have none.

    This is None if the export does not use a platform's internal numbers.
    """
    aliases: dict[str, list[int]] = field(default_factory=dict)
    """The rows of further folded names that a file uses, such as the addresses of students whose logins are here."""
    preamble: pd.DataFrame = field(default_factory=pd.DataFrame)
    """Canvas's rows between the header and the students, with the columns of `cells`."""
    platform: Platform = field(default_factory=Platform)
    """The platform that exported the list."""
    closing_columns: list[int] = field(default_factory=list)
    """The positions in `cells` of the columns that an upload must carry after its grades."""
    dropped: dict[str, int] = field(default_factory=dict)
    """The number of rows that were left out, by reason."""
    warnings: tuple[Notice, ...] = ()

    @property
    def is_canvas(self) -> bool:
        return isinstance(self.platform, Canvas)

    @cached_property
    def names(self) -> list[str]:
        """What to call each student: their name as the roster writes it, or else their id."""
        return [" ".join(parts).strip() or student for student, *parts in self._ids_and_name_parts]

    @cached_property
    def spoken_names(self) -> list[str]:
        """The same names as a letter would have them, so that `Lee, Ana` is `Ana Lee`."""
        rows = zip(self.names, self._ids_and_name_parts, strict=True)
        return [first_name_first(name) if len(parts) == 1 else name for name, (_, *parts) in rows]

    @cached_property
    def _ids_and_name_parts(self) -> list[tuple[str, ...]]:
        """Each student's id, and then their first and last name, or their full name, if the roster has those."""
        table = read_table(self.cells)
        columns = [
            table.find("first name", "given name", "forename"),
            table.find("last name", "surname", "family name"),
        ]
        if None in columns:
            columns = [table.find("name", "full name", "student name", "reviewer name", "student")]
        return list(zip(self.students, *(table.texts(column) for column in columns if column is not None), strict=True))

    def row_of(self, student: str) -> int | None:
        """Return the row of this id. It may be in another case or spacing, where that leaves no doubt."""
        return self._row_of_id.get(student, self._row_of_folded_id.get(folded(student)))

    def rows_named(self, name: str) -> list[int]:
        """Return the row of this id or, failing that, every row with such a name, address or other id."""
        # In an export of internal numbers, a number must not be looked up among the school's, where it is someone else.
        if self.internal_ids is not None and (name in self.internal_ids or name.isdecimal()):
            return self.internal_ids.get(name, [])
        row = self.row_of(name)
        if row is not None:
            return [row]
        if is_short_number(name) and self._has_numeric_ids:
            return []  # The id of someone who has left may well be another's number in another column.
        return self.rows_with_any_id(name) or self.aliases.get(folded(name), [])

    def rows_with_any_id(self, name: str) -> list[int]:
        """Return every row that has this text in any of its columns of ids and names, whatever its case."""
        return self._rows_of_any_id.get(folded(name), [])

    @cached_property
    def _has_numeric_ids(self) -> bool:
        return any(map(str.isdecimal, self.students))

    @cached_property
    def _row_of_id(self) -> dict[str, int]:
        return {student: row for row, student in enumerate(self.students)}

    @cached_property
    def _row_of_folded_id(self) -> dict[str, int]:
        keys = [folded(student) for student in self.students]
        uses = Counter(keys)
        return {key: row for row, key in enumerate(keys) if uses[key] == 1}

    @cached_property
    def _rows_of_any_id(self) -> dict[str, list[int]]:
        rows: dict[str, list[int]] = {}
        for row, names in enumerate(zip(self.students, *self.other_ids, strict=True)):
            for name in set(map(folded, names)) - {""}:
                rows.setdefault(name, []).append(row)
        return rows
