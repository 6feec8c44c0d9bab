"""Reading a class list: which rows are students, and which columns hold their ids and groups."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from typing import NamedTuple

import pandas as pd

from peerrank.data.names import folded, header_key
from peerrank.data.vocabulary import is_known_column_name
from peerrank.io.notices import files as notices
from peerrank.io.options import ReadOptions
from peerrank.io.people import Columns, People, check_overlap, find_people, first_name_first
from peerrank.io.roster import canvas
from peerrank.io.roster.groups import group_key
from peerrank.io.roster.model import Roster
from peerrank.io.roster.platforms import Platform, identify_platform
from peerrank.io.table import RawTable, TableInput, read_table
from peerrank.notices import Notice
from peerrank.options import ColumnRef
from peerrank.wording import listed, quoted

NO_GROUPS = "none"
"""The value of `--group` which says that the roster's groups have nothing to do with this work."""

# The names of columns of ids, from the likeliest to be what reviews are filed under to the least likely.
_ID_HEADINGS = (
    *("student id", "student number", "student no", "reviewer id", "id", "id number", "canvas user id", "user id"),
    *("sis user id", "orgdefinedid", "student", "rater", "reviewer", "grader", "judge", "pc member", "participant"),
    *("username", "user", "sis login id", "login id", "login", "netid", "email", "email address", "student email"),
    *("reviewer email", "identifier", "integration id", "student name", "reviewer name", "name", "full name"),
    *("author", "member", "pupil", "learner", "students", "names"),
)
_FIRST_NAME_HEADINGS = ("first name", "given name", "forename")
_LAST_NAME_HEADINGS = ("last name", "surname", "family name")
_GROUP_HEADINGS = (
    *("group", "team", "group name", "team name", "groups"),
    *("group id", "team id", "group number", "team number"),
)
_CONFLICT_HEADING_STARTS = ("conflict", "avoid", "exclude", "coi", "cannotreview")
# These columns hold no ids. A heading that ends in a bracket is an assignment, which Canvas writes as `Essay (1234)`.
_HEADING_OF_NO_IDS = re.compile(r"(cap|capacity|max.*|quota|load|tracks?|section|.*(score|grade|points|\)))$")
# Ids often all have a digit, names a space, and addresses or files a dot.
_MARKS_OF_AN_ID = (r"\d", " ", r"\.")
# What programs write for a student who has no group, each as its `group_key`.
_WORDS_FOR_NO_GROUP = ("", "-", "n/a", "#n/a", "none", "nogroup", "nogroups", "notinagroup")


class _StudentRows(NamedTuple):
    rows: list[int]
    """The first row of each student in the table."""
    conflicts: list[list[str]]
    """Each student's filled cells in the columns of conflicts, from all their rows."""
    dropped: Counter[str]


class _StudentIds(NamedTuple):
    columns: tuple[int, ...]
    """The column that the ids came from, or the two columns of a first and a last name."""
    ids: list[str]


def read_roster(
    data: TableInput,
    *,
    student: ColumnRef | None = None,
    group: ColumnRef | None = None,
    matching: Collection[str] = (),
    people: People | None = None,
    options: ReadOptions | None = None,
) -> Roster:
    """Read a class list. `student` and `group` name its columns of ids and groups, which are otherwise detected.

    `matching` holds the ids under which the judgements know the students. The column with most of those is taken for
    the ids or, if none has any, the one with the likeliest name. If the judgements use a platform's internal numbers,
    `people` holds what else is known of each person, and students are found by that.
    """
    table = read_table(data, options)
    warnings: list[Notice] = []
    if len(table.columns) == 1 and student is None and not has_heading(table, "a student", warnings):
        table = table.with_header_as_row()
        student = 1
    group_column = _find_group_column(table, group, warnings)
    conflict_columns = [
        column for column, name in enumerate(table.columns) if header_key(name).startswith(_CONFLICT_HEADING_STARTS)
    ]

    # From here on, `texts` holds each column with only the rows of students.
    texts = [table.texts(column) for column in range(len(table.columns))]
    rows, conflicts, dropped = _find_student_rows(table, texts, conflict_columns)
    if not rows:
        raise table.error("there are no students in it.")
    texts = [_take(column, rows) for column in texts]

    named_ids = _columns_named_as_ids(table, texts)
    possible_ids = _columns_that_may_be_ids(table, texts, but=[group_column, *conflict_columns])
    given_column = None if student is None else table.pick(student, "--student")
    internal_ids = None
    if people:
        given_ids: Columns = {} if given_column is None else {(given_column,): texts[given_column]}
        internal_ids, matching = _match_people(table, people, given_ids | named_ids | possible_ids, given_column)
    if given_column is None:
        chosen = _choose_ids(table, named_ids, possible_ids, matching)
    else:
        chosen = _StudentIds((given_column,), texts[given_column])
    _check_ids(table, chosen, rows)
    if given_column is None and not people:
        warnings += check_overlap(table, chosen.columns, named_ids, chosen.ids, matching)
    for reason, count in dropped.items():
        warnings.append(notices.roster_rows_dropped(file=table.name, count=count, reason=reason))

    cells = _cells_as_typed(table)
    platform = identify_platform(table)
    closing_column = platform.find_closing_column(table)
    return Roster(
        students=chosen.ids,
        groups=[""] * len(rows) if group_column is None else _unify_groups(texts[group_column]),
        conflicts=conflicts,
        cells=cells.iloc[rows].reset_index(drop=True),
        id_columns=_columns_for_upload(table, named_ids, chosen),
        student_column=" and ".join(table.columns[column] for column in chosen.columns),
        group_column=None if group_column is None else table.columns[group_column],
        other_ids=_other_ids(named_ids, chosen, platform),
        internal_ids=internal_ids,
        preamble=canvas.find_preamble(cells, rows[0]),
        platform=platform,
        closing_columns=[] if closing_column is None else [closing_column],
        dropped=dict(dropped + Counter(table.dropped)),
        warnings=tuple(warnings),
    )


def has_heading(table: RawTable, entry: str, warnings: list[Notice]) -> bool:
    """Tell whether the first line of a one-column list of people or items is a heading.

    A usual name for a column, such as `student`, is a heading. Any other first line is taken as an entry, with a
    warning, unless it lacks something that all the entries have, such as a digit. Then it could be either, and reading
    stops. `entry` is what messages call an entry, such as "an item".
    """
    first = table.columns[0]
    if not table.header_line or table.find(*_ID_HEADINGS) is not None or is_known_column_name(first):
        return True
    entries = list(filter(None, table.texts(0)))
    for mark in _MARKS_OF_AN_ID:
        if len(entries) > 1 and not re.search(mark, first) and all(re.search(mark, text) for text in entries):
            raise table.error(
                f"the first line, {quoted(first)}, is unlike the others, and could be a heading or {entry}. "
                f"If it is a heading, change it to 'id'. If it is {entry}, add the line 'id' above it.",
                code="ambiguous_header",
            )
    warnings.append(notices.list_without_header(file=table.name, first_line=first, entry=entry))
    return False


# Rows


def _find_student_rows(table: RawTable, texts: list[list[str]], conflict_columns: list[int]) -> _StudentRows:
    """Find each student's first row. Rows that differ only in their conflicts are one student's, and those add up."""
    test_students = canvas.find_test_students(table)
    first_rows: dict[tuple[str, ...], int] = {}
    conflicts: dict[tuple[str, ...], list[str]] = {}
    dropped: Counter[str] = Counter()
    for row, cells in enumerate(zip(*texts, strict=True)):
        if canvas.is_preamble(cells) or row in test_students:
            dropped["no student"] += 1
            continue
        student = tuple(cell for column, cell in enumerate(cells) if column not in conflict_columns)
        known = conflicts.setdefault(student, [])
        further = [cells[column] for column in conflict_columns if cells[column] and cells[column] not in known]
        known.extend(further)
        if student not in first_rows:
            first_rows[student] = row
        elif not further:
            dropped["repeated"] += 1
    return _StudentRows(list(first_rows.values()), list(conflicts.values()), dropped)


def _take(column: list[str], rows: list[int]) -> list[str]:
    return [column[row] for row in rows]


def _cells_as_typed(table: RawTable) -> pd.DataFrame:
    # The columns get their names afterwards, because two may share one.
    columns = {column: pd.Series(table.cells(column), dtype=object) for column in range(len(table.columns))}
    return pd.DataFrame(columns).set_axis(list(table.columns), axis=1)


# Ids


def _columns_named_as_ids(table: RawTable, texts: list[list[str]]) -> Columns:
    """Return the columns whose names say that they hold ids, likeliest first, and then full names in both orders."""
    named_ids: Columns = {(column,): texts[column] for column in map(table.find, _ID_HEADINGS) if column is not None}
    first = table.find(*_FIRST_NAME_HEADINGS)
    last = table.find(*_LAST_NAME_HEADINGS)
    if first is not None and last is not None:
        names = list(zip(texts[first], texts[last], strict=True))
        named_ids[first, last] = [f"{given} {family}".strip() for given, family in names]
        named_ids[last, first] = [f"{family}, {given}".strip(", ") for given, family in names]
    return named_ids


def _columns_that_may_be_ids(table: RawTable, texts: list[list[str]], but: Collection[int | None]) -> Columns:
    """Return every column, except those in `but`, whose name does not rule out that it holds ids."""
    return {
        (column,): texts[column]
        for column, name in enumerate(table.columns)
        if column not in but and not _HEADING_OF_NO_IDS.match(header_key(name))
    }


def _match_people(
    table: RawTable, people: People, candidates: Columns, given_column: int | None
) -> tuple[dict[str, list[int]], list[str]]:
    """Return the row, if any, of each internal number, and the ids in the column by which those people were found."""
    matched_columns, row_of_person = find_people(table, people, candidates, given_column)
    rows = {number: [row_of_person[number]] if number in row_of_person else [] for number in people}
    return rows, candidates[matched_columns]


def _choose_ids(table: RawTable, named_ids: Columns, possible_ids: Columns, matching: Collection[str]) -> _StudentIds:
    """Choose the column that holds most of the ids in `matching`.

    Of columns that hold equally many, one that is named as ids and has a different id for every student comes first.
    A column with no such name is considered only if it has no repeats, and holds a matching id or is the only column.
    """
    candidates = named_ids | {columns: ids for columns, ids in possible_ids.items() if _has_no_repeats(ids)}
    wanted = set(map(folded, matching))
    n_matches = {columns: len(wanted.intersection(map(folded, ids))) for columns, ids in candidates.items()}
    complete = [columns for columns, ids in named_ids.items() if all(ids) and _has_no_repeats(ids)]
    partly_filled = [columns for columns, ids in named_ids.items() if any(ids)]
    matched = [columns for columns in candidates if n_matches[columns] or len(table.columns) == 1]
    by_preference = [*complete, *partly_filled, *matched]
    if not by_preference:
        raise table.error(
            f"cannot tell which of {listed(table.columns, 30)} identifies the students. Give --student.",
            code="ambiguous_columns",
        )
    best = max(by_preference, key=n_matches.__getitem__)  # In a tie, `max` returns the first.
    if not complete:
        return _StudentIds(best, candidates[best])
    if not _has_no_repeats(candidates[best]):
        # Two students share a name. They get distinct ids, and `Roster.rows_named` gives both rows for that name.
        best = complete[0]
    # A student whose cell is empty in the best column must not vanish, so they keep their id from a complete one.
    ids = [name or fallback for name, fallback in zip(candidates[best], candidates[complete[0]], strict=True)]
    return _StudentIds(best, ids)


def _has_no_repeats(ids: Iterable[str]) -> bool:
    """Tell whether no id occurs twice. Blanks do not count."""
    filled = list(filter(None, ids))
    return len(set(filled)) == len(filled)


def _check_ids(table: RawTable, chosen: _StudentIds, rows: list[int]) -> None:
    """Refuse a roster on which a student has no id, or two students have the same."""
    first_rows: dict[str, int] = {}
    column = chosen.columns[0]
    advice = "Correct it, or choose another column with --student."
    for student, row in zip(chosen.ids, rows, strict=True):
        if not student:
            raise table.error(f"the student has no id. {advice}", row, column)
        if student in first_rows:
            earlier = f"{table.unit} {table.lines[first_rows[student]]}"
            raise table.error(f"{quoted(student)} is also on {earlier}, with other details. {advice}", row, column)
        first_rows[student] = row


def _other_ids(named_ids: Columns, chosen: _StudentIds, platform: Platform) -> list[list[str]]:
    """Return the columns of ids that were not chosen, and other spellings of any column.

    Those are `Ana Ruiz` for `Ruiz, Ana`, and an id without the prefix that the platform's export gave it.
    """
    other_ids = [ids for columns, ids in named_ids.items() if columns != chosen.columns]
    for ids in named_ids.values():
        reordered = list(map(first_name_first, ids))
        without_prefix = [name.removeprefix(platform.id_prefix) for name in ids]
        other_ids += [spelling for spelling in (reordered, without_prefix) if spelling != ids]
    return other_ids


def _columns_for_upload(table: RawTable, named_ids: Columns, chosen: _StudentIds) -> list[int]:
    """Return the columns by which a platform knows each student when grades are uploaded."""
    identifying = set(chosen.columns).union(*named_ids)
    section = table.find("section")
    if section is not None:  # Canvas refuses an upload without this column.
        identifying.add(section)
    return sorted(identifying)


# Groups


def _find_group_column(table: RawTable, group: ColumnRef | None, warnings: list[Notice]) -> int | None:
    """Return the column that `--group` names, else one named like `Team`, else the only one named like `Lab team`."""
    if group is not None:
        return None if folded(str(group)) == NO_GROUPS else table.pick(group, "--group")
    column = table.find(*_GROUP_HEADINGS)
    if column is not None:
        return column
    likely = [name for name in table.columns if header_key(name).endswith(("group", "team"))]
    if len(likely) > 1:
        raise table.error(
            f"the groups could be in any of {listed(likely)}. Give --group, or --group {NO_GROUPS}.",
            code="ambiguous_columns",
        )
    if likely:
        return table.columns.index(likely[0])
    # A name such as `Group project` is only a hint. In a Canvas gradebook it is that of an assignment.
    hinted = [name for name in table.columns if header_key(name).startswith(("group", "team"))]
    if hinted and not table.has("SIS Login ID"):
        warnings.append(notices.possible_groups(file=table.name, column=hinted[0]))
    return None


def _unify_groups(groups: list[str]) -> list[str]:
    """Give each group its commonest spelling, so that `Team A` and `teama` are one. A word for no group becomes ""."""
    uses = Counter(groups)
    key_of = {name: group_key(name) for name in uses}
    # Later names overwrite earlier ones, so the commonest wins. In a tie, one with capitals does.
    from_rarest = sorted(uses, key=lambda name: (uses[name], name.swapcase()))
    spelling_of_key = {key_of[name]: name for name in from_rarest} | dict.fromkeys(_WORDS_FOR_NO_GROUP, "")
    return [spelling_of_key[key_of[name]] for name in groups]
