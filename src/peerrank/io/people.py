"""Matching the people in an export to the rows of a roster.

Canvas and Moodle know people by internal numbers, and a roster often has the school's numbers instead. Short numbers
from two systems can coincide by chance, which would give students each other's grades. So a match on text, such as an
email address, is trusted first, and a match on short numbers only if nothing contradicts it. A name is the last
resort, since two students may share one.
"""

import re
import shlex
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from typing import NamedTuple

from peerrank.data.names import folded, header_key
from peerrank.errors import InputError
from peerrank.io.notices import platforms as notices
from peerrank.io.table import RawTable
from peerrank.notices import Notice
from peerrank.wording import listed, quoted

# A platform's internal numbers may stand under these headings. An `ID number` or `SIS User ID` is the school's.
_INTERNAL_ID_HEADING = re.compile(r"(student|rater|reviewer|grader|author|participant|user|)(id)?$|moodle|canvas")
_SCHOOL_ID_HEADING = "idnumber"
"""Moodle's heading for the school's own numbers, under which it never puts its internal ones."""
_MOODLE_ID_HEADING = re.compile(r"moodle(user)?(id|number)")
"""A teacher fills in a column of this name to tell namesakes apart."""

INTERNAL_ID = "internal"
"""The key in `People` of a person's internal number, which is there if their id is something else."""
ANONYMISED = "anonymised"
"""The key in `People` that marks a person whose details the platform has replaced."""
INCOMPLETE = "incomplete"
"""The key in `People` of the reason why the export is not enough to give a person a grade, in whole sentences."""
_IDENTIFIERS = ("email", "username", "id number", INTERNAL_ID, "name")
"""The ways to identify a person. Of two that find as many people, the earlier is used."""
_LONGEST_SHORT_NUMBER = 6
"""In digits."""
_TRUSTED_OVERLAP = 0.7
"""Short numbers are trusted if they match at least this share of the export or of the roster, whichever is smaller."""

People = Mapping[str, Mapping[str, str]]
"""What a platform with internal numbers knows of each person, by their id in the export: any of `_IDENTIFIERS`."""
Columns = dict[tuple[int, ...], list[str]]
"""Possible ids of a roster's rows, by the positions of the columns that they are made of. A name may span two."""


class RosterMatch(NamedTuple):
    """One way to find an export's people on a roster."""

    positions: tuple[int, ...]
    """The columns of the roster that were searched."""
    rows: dict[str, int]
    """The row of each person who was found, by the person's id in the export."""


class _Candidate(NamedTuple):
    """A match, and the identifier on which it rests."""

    identifier: str
    positions: tuple[int, ...]
    rows: dict[str, int]


class _RosterNames(NamedTuple):
    """The names on a roster, as keys that can be compared with an export's."""

    positions: tuple[int, ...]
    keys: list[str]
    n_found: int
    """The number of rows that have the name of someone in the export, but no more rows for a name than people."""


def internal_id(person: str, people: People) -> str:
    """Return the platform's internal number for the person who has this id in the export."""
    return people.get(person, {}).get(INTERNAL_ID, person)


def first_name_first(name: str) -> str:
    """Turn "Reyes, Ana" into "Ana Reyes". Return a name that has no comma as it is."""
    family, comma, given = name.partition(", ")
    return f"{given} {family}" if comma else name


def is_short_number(name: str) -> bool:
    """Tell whether an id is a number so short that another system may use it for someone else."""
    return name.isdecimal() and len(name) <= _LONGEST_SHORT_NUMBER


def find_people(table: RawTable, people: People, columns: Columns, student_column: int | None) -> RosterMatch:
    """Find these people on the roster. Stop if that is in doubt, or if the export is not enough to grade one.

    `student_column` is the position of the column that `--student` names, if it is given.
    """
    gaps = {person: known[INCOMPLETE] for person, known in people.items() if INCOMPLETE in known}
    if people and len(gaps) == len(people):
        # This comes first, since the students who matter most may be those whom the export does not have at all.
        raise table.error(
            f"the students cannot be given grades, since {gaps[next(iter(gaps))]}", code="incomplete_export"
        )
    match = _choose_match(table, people, columns, student_column)
    affected = [person for person in gaps if person in match.rows]
    if affected:
        raise table.error(f"{listed(affected)} cannot be given a grade. {gaps[affected[0]]}", code="incomplete_export")
    return match


def _choose_match(table: RawTable, people: People, columns: Columns, student_column: int | None) -> RosterMatch:
    """Return the match that finds most of these people. Stop if none does, or if equally good ones disagree."""
    trusted_matches, number_matches = _find_matches(table, people, columns, student_column)
    matches = list(trusted_matches)
    for match in number_matches:
        if not any(_contradicts(match.rows, trusted.rows) for trusted in trusted_matches):
            matches.append(match)

    matches = [match for match in matches if match.identifier != "name"]
    best = max(matches, key=lambda match: len(match.rows), default=None)
    names = _find_names(people, columns)
    if names is not None and (best is None or names.n_found > len(best.rows)):
        return _match_by_name(table, people, columns, names, [match for match in matches if _is_certain(table, match)])
    if best is None:
        raise _nobody_found_error(table, people)

    equally_good = [match for match in matches if len(match.rows) == len(best.rows)]
    if not trusted_matches and any(_contradicts(match.rows, best.rows) for match in equally_good):
        raise table.error(
            "its numbers fit the export's people in more than one way. Add a column of their email addresses.",
            code="roster_mismatch",
        )
    return RosterMatch(best.positions, best.rows)


def check_overlap(
    table: RawTable, chosen: tuple[int, ...], id_columns: Columns, students: list[str], export_ids: Collection[str]
) -> list[Notice]:
    """Check that an export's short numbers do not match the roster's chosen column merely by chance.

    `students` holds that column's ids, and `id_columns` all the roster's columns of ids. Stop if another of those fits
    as well but gives other students. If many ids are left over on both sides, warn, or stop if the chosen column is
    Moodle's `ID number`.
    """
    numbers = set(filter(is_short_number, export_ids))
    rows = _find_rows({number: number for number in numbers}, students)
    if not rows:
        return []
    heading = table.columns[chosen[0]]
    advice = f"If {quoted(heading)} is right, confirm it with --student {shlex.quote(heading)}."

    # A spreadsheet may have stripped the leading zeros on either side.
    without_zeros = {number: number.lstrip("0") for number in numbers}
    for positions, roster_ids in id_columns.items():
        rival_rows = _find_rows(without_zeros, [roster_id.lstrip("0") for roster_id in roster_ids])
        if len(rival_rows) >= len(rows) and _contradicts(rival_rows, rows):
            raise table.error(
                f"the export's ids fit {quoted(table.columns[positions[0]])} as well as {quoted(heading)}, "
                f"for other students. {advice}",
                code="roster_mismatch",
            )

    if len(rows) >= _TRUSTED_OVERLAP * min(len(numbers), len(students)):
        return []
    if header_key(heading) == _SCHOOL_ID_HEADING:
        raise table.error(
            f"only {len(rows):,} of the export's {len(numbers):,} ids are among the {len(students):,} in "
            f"{quoted(heading)}, so they may be another system's numbers that overlap by chance. {advice}",
            code="roster_mismatch",
        )
    return [
        notices.few_ids_on_roster(
            roster=table.name, column=heading, matched=len(rows), export_ids=len(numbers), students=len(students)
        )
    ]


def _find_matches(
    table: RawTable, people: People, columns: Columns, student_column: int | None
) -> tuple[list[_Candidate], list[_Candidate]]:
    """Try every identifier in every column. Return the matches that can be trusted, and those on short numbers.

    Short internal numbers match only in a column whose heading suggests that it holds them, or that `--student` names.
    """
    trusted_matches = []
    number_matches = []
    only_internal_ids = not _has_details(people)
    for identifier in _IDENTIFIERS:
        is_internal = identifier == INTERNAL_ID
        export_ids = {
            person: internal_id(person, people) if is_internal else known.get(identifier, "")
            for person, known in people.items()
        }
        for positions, roster_ids in columns.items():
            rows = _find_rows(export_ids, roster_ids)
            if not rows:
                continue
            heading = header_key(table.columns[positions[0]])
            is_school_column = heading == _SCHOOL_ID_HEADING
            # The school's numbers under their own heading are known to be of one system, however short they are.
            is_same_system = identifier == "id number" and is_school_column
            # The school's column should hold no internal numbers, so `--student` can vouch for it only if the
            # export knows nothing else about its people.
            user_vouches = positions == (student_column,) and (only_internal_ids or not is_school_column)
            if is_same_system or not any(is_short_number(export_ids[person]) for person in rows):
                trusted_matches.append(_Candidate(identifier, positions, rows))
            elif not is_internal or _INTERNAL_ID_HEADING.match(heading) or user_vouches:
                number_matches.append(_Candidate(identifier, positions, rows))
    return trusted_matches, number_matches


def _find_rows(export_ids: Mapping[str, str], roster_ids: list[str]) -> dict[str, int]:
    """Return the row of the roster that holds each person's id. An id of two people or two rows finds nobody."""
    roster_keys = list(map(_key, roster_ids))
    export_keys = {person: _key(export_id) for person, export_id in export_ids.items()}
    times_in_roster = Counter(roster_keys)
    times_in_export = Counter(export_keys.values())
    row_of_key = {key: row for row, key in enumerate(roster_keys)}
    return {
        person: row_of_key[key]
        for person, key in export_keys.items()
        if key and times_in_roster[key] == 1 and times_in_export[key] == 1
    }


def _contradicts(first: Mapping[str, int], second: Mapping[str, int]) -> bool:
    """Tell whether two matches put most of the people whom both find in different rows."""
    found_by_both = first.keys() & second.keys()
    in_different_rows = [person for person in found_by_both if first[person] != second[person]]
    return 2 * len(in_different_rows) > len(found_by_both)


def _key(text: str) -> str:
    return folded(first_name_first(text))


def _has_details(people: People) -> bool:
    """Tell whether the export knows anyone by more than their internal number."""
    return any(known.get(identifier) for identifier in _IDENTIFIERS for known in people.values())


def _is_certain(table: RawTable, match: _Candidate) -> bool:
    """Tell whether even one hit of this match is no chance. A username, by contrast, may be someone else's surname."""
    is_school_column = header_key(table.columns[match.positions[0]]) == _SCHOOL_ID_HEADING
    return match.identifier == "email" or (match.identifier == "id number" and is_school_column)


def _find_names(people: People, columns: Columns) -> _RosterNames | None:
    """Return the roster's names, from the columns that have most of these people's. Return None if none has any."""
    export_names = Counter(_key(known["name"]) for known in people.values() if known.get("name"))
    candidates = []
    for positions, names in columns.items():
        spellings = [names]
        if len(positions) == 2:  # A site may show the family name first, with no comma after it.
            spellings.append([" ".join(name.rsplit(", ", 1)) for name in names])
        for spelling in spellings:
            keys = list(map(_key, spelling))
            candidates.append(_RosterNames(positions, keys, (Counter(keys) & export_names).total()))
    best = max(candidates, key=lambda candidate: candidate.n_found, default=None)
    return best if best is not None and best.n_found else None


def _match_by_name(
    table: RawTable, people: People, columns: Columns, names: _RosterNames, certain_matches: list[_Candidate]
) -> RosterMatch:
    """Find people by a column `Moodle ID` or by a certain match where that can be done, and the others by their names.

    Stop if a name could be more than one person's.
    """
    stated_numbers = _stated_numbers(table, columns) or [""] * len(names.keys)
    rows = _find_rows({person: internal_id(person, people) for person in people}, stated_numbers)
    for person, row in rows.items():
        name = people[person].get("name", "")
        if names.keys[row] != _key(name) and _key(name) in names.keys:
            raise table.error(
                f"the Moodle ID {stated_numbers[row]} belongs to {quoted(name)}, but is in another row. Correct it.",
                code="roster_mismatch",
            )
    emails = [""] * len(names.keys)
    for match in certain_matches:
        taken = set(rows.values())
        rows = {person: row for person, row in match.rows.items() if row not in taken} | rows
        # If the two sides mostly have the same addresses, a different one may well be a namesake's.
        if match.identifier == "email" and 2 * len(match.rows) > names.n_found:
            emails = columns[match.positions]

    taken = set(rows.values())
    free_rows = defaultdict(list)
    for row, key in enumerate(names.keys):
        if key and row not in taken and not stated_numbers[row]:
            free_rows[key].append(row)
    people_of_name = defaultdict(list)
    for person, known in people.items():
        key = _key(known.get("name", ""))
        if person not in rows and key in free_rows:
            people_of_name[key].append(person)

    in_doubt = []
    for key, namesakes in people_of_name.items():
        person = namesakes[0]
        row = free_rows[key][0]
        has_other_address = emails[row] and people[person].get("email")
        if len(namesakes) > 1 or len(free_rows[key]) > 1 or has_other_address:
            in_doubt += namesakes
        else:
            rows[person] = row
    if in_doubt:
        raise _namesakes_error(table, people, in_doubt)
    return RosterMatch(names.positions, rows)


def _stated_numbers(table: RawTable, columns: Columns) -> list[str]:
    """Return the cells of the roster's column `Moodle ID`, or [] if it has none."""
    for positions, cells in columns.items():
        if _MOODLE_ID_HEADING.fullmatch(header_key(table.columns[positions[0]])):
            # A spreadsheet may write 22 as 22.0 in a column that has blanks.
            return [cell.removesuffix(".0") for cell in cells]
    return []


def _namesakes_error(table: RawTable, people: People, in_doubt: list[str]) -> InputError:
    names = dict.fromkeys(people[person]["name"] for person in in_doubt)
    numbers = ", ".join(sorted(internal_id(person, people) for person in in_doubt))
    return table.error(
        f"more than one person may be called {listed(names, 30)}, and nothing here says which row is whose. Add a "
        "column 'Moodle ID', and fill it in for just those rows. A student's number follows 'id=' in the address of "
        f"their profile in Moodle. The export has {numbers}.",
        code="shared_name",
    )


def _nobody_found_error(table: RawTable, people: People) -> InputError:
    if any(ANONYMISED in known for known in people.values()):
        cause = (
            "The backup was made with 'Anonymize user information', which replaces every name and address. Give the "
            "workshop's saved report page, or a backup made without that setting."
        )
    elif _has_details(people):
        cause = (
            f"It has {listed(people)}, whose names and other ids match no column. Check that the roster is of the "
            "same course, or add a column 'Moodle ID' with the number in the address of each student's profile."
        )
    else:
        cause = (
            f"The export knows people by the platform's internal numbers ({listed(people)}), which no column here is "
            "known to hold. For Moodle, give the workshop's saved report page or the whole backup (.mbz), or add the "
            "reply of core_enrol_get_enrolled_users. For Canvas, give the gradebook's export. If a column does hold "
            "them, name it with --student."
        )
    return table.error(f"nobody in the export is on this roster. {cause}", code="roster_mismatch")
