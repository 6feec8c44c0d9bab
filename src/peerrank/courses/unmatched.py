"""What follows when a file has strangers, whose names match nobody, while some students are nowhere in it.

A stranger may be one of those students, misspelt or under another address. The students must then not get a zero for
what they seem to lack. If that could be so of many, the file and the roster do not fit, and the run stops.
"""

from collections.abc import Collection, Mapping

from peerrank.courses import notices as catalogue
from peerrank.courses.notices import NameSource
from peerrank.courses.sheet import MarkSheet
from peerrank.errors import InputError
from peerrank.notices import Notice
from peerrank.wording import listed

_FEWEST_MISFITS = 3
_LARGEST_SHARE_OF_MISFITS = 0.2


def are_many(n_misfits: int, n_all: int) -> bool:
    """Tell whether too much fails to fit to be put down to single slips, or to students who left or joined late."""
    return n_misfits >= _FEWEST_MISFITS and n_misfits > _LARGEST_SHARE_OF_MISFITS * n_all


def find_strangers(sheet: MarkSheet, rows_of_name: Mapping[str, Collection[int]]) -> list[str]:
    """Return the names that are no student's, other than those that the key `outsiders` accounts for."""
    unmatched = [name for name, rows in rows_of_name.items() if name and not rows]
    return sorted(
        name for name in unmatched if not sheet.roster.rows_named(name) and not sheet.cohort.is_outsider(name)
    )


def refuse_many_strangers(sheet: MarkSheet, source: NameSource, rows_of_name: Mapping[str, Collection[int]]) -> None:
    """Stop if many strangers in a file could be the students whom it does not name.

    Strangers alone do no harm, since a file may cover more sections than the roster does.
    """
    strangers = find_strangers(sheet, rows_of_name)
    named_rows = {row for rows in rows_of_name.values() for row in rows}
    absent = sheet.student_ids(row for row in sheet.marks.index if row not in named_rows)
    if (strangers and not named_rows) or are_many(min(len(strangers), len(absent)), len(sheet.marks)):
        raise InputError(
            f"{len(strangers):,} of the {catalogue.people_of(source)} match nobody on the roster: {listed(strangers)}. "
            f"None matches {listed(absent)}. If these are the same people, add their names from this file to the "
            "roster, in a column headed 'email' or 'username'. If they are not students, list them under the key "
            "'outsiders', above the first [[assignment]].",
            code="roster_mismatch",
        )


def doubt_missing_work(sheet: MarkSheet) -> list[Notice]:
    """Withhold the grades that the key `missing` would settle, if some work or mark belongs to nobody."""
    marks = sheet.marks
    seems_missing = marks["work"].isna() & ~marks[["in_doubt", "not_submitted", "unreviewed"]].any(axis=1)
    if sheet.assignment.missing is None or not sheet.unclaimed_work or not seems_missing.any():
        return []
    rows = list(marks.index[seems_missing])
    sheet.put_in_doubt(rows, "work that matches nobody may be theirs")
    return [catalogue.work_may_be_theirs(names=sorted(sheet.unclaimed_work), students=sheet.student_ids(rows))]
