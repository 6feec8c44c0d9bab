"""Matching the items and raters of an export to the students on a roster. A student is a row of the roster.

An item's authors are ids, as the export gives them. Its owners are the roster's rows that get its grade: the students
whom those ids name, or all the members of their group.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from peerrank.data.ids import code_cells, factorize_column
from peerrank.data.judgements import Judgements
from peerrank.data.questions import ItemKey, Question, Rankings, Scores, named_raters
from peerrank.data.vocabulary import ITEM, meaning
from peerrank.errors import InputError
from peerrank.grading.notices import about_input
from peerrank.grading.options import GradeOptions
from peerrank.grading.self_reviews import Authors, likely_authors
from peerrank.io.roster import Roster, group_key, members_by_group, read_roster, with_logins
from peerrank.notices import Notice
from peerrank.wording import listed

Owners = dict[ItemKey, list[int]]
"""The roster's rows of each item's authors."""


class Enrolment(NamedTuple):
    """A roster, and which of its students each item belongs to."""

    roster: Roster
    owners: Owners
    writers: dict[str, list[int]]
    """The rows of each rater: one student, the members of a group that reviews as one, or nobody."""
    authors: Authors
    """The export's authors, together with the owners under the ids that they have as raters."""

    @property
    def students(self) -> dict[ItemKey, frozenset[str]]:
        """The owners under their ids on the roster."""
        return {key: frozenset(self.roster.students[row] for row in rows) for key, rows in self.owners.items()}


def read_enrolment(
    judgements: Judgements, questions: Sequence[Question], options: GradeOptions
) -> tuple[Enrolment | None, list[Notice]]:
    """Read `--roster`, and find the owners of the items in these `questions`. Without a roster, return None."""
    roster_file = options.roster
    if roster_file is None:
        return None, []

    def read_roster_matching(names: set[str]) -> Roster:
        roster = read_roster(
            roster_file, student=options.student, group=options.group, matching=names, people=judgements.people
        )
        return with_logins(roster, names)

    keys = sorted({key for question in questions for key in question.item_keys()})
    raters = named_raters(questions)
    authors = judgements.authors
    # A platform that lists its people goes by its own numbers, and there an item's number says nothing of its author.
    owner_names = name_owners(keys, authors, use_item_ids=not judgements.people)
    roster = read_roster_matching(raters.union(*owner_names.values()))

    rows_of_submission = _find_submissions(roster, {item for _, item in keys})
    if rows_of_submission:
        # The items' ids are then no clue to which column names the students, so the roster is read again without them.
        roster = read_roster_matching(raters.union(*authors.values()))
        authors = _add_authors_from_roster(keys, authors, roster, rows_of_submission)
        owner_names = name_owners(keys, authors, use_item_ids=False)

    owners, owner_notices = find_owners(owner_names, roster)
    if not any(owners.values()):
        raise InputError(
            f"No item belongs to anyone on the roster: the items are {listed(item for _, item in keys)} and the "
            f"students are {listed(roster.students)}. Name the export's column of authors with --author, or the "
            "roster's column of matching ids with --student or --group.",
            code="roster_unmatched",
        )
    if not judgements.authors and not options.self_reviews:
        # A roster must not bring back a self-review that the ids alone would show, such as a leaver's.
        authors = {**authors, **_guess_authors_of_unowned(questions, owners)}
    writers = _match_names(raters, roster, groups_win_ties=False)
    enrolment = Enrolment(roster, owners, writers, add_owners_as_raters(authors, owners, writers))
    return enrolment, [*roster.warnings, *owner_notices]


def name_owners(keys: Iterable[ItemKey], authors: Authors, *, use_item_ids: bool) -> dict[ItemKey, list[str]]:
    """Return the names to look up for each item: its authors or, if it has none and `use_item_ids`, its own id."""
    names = {}
    for key in keys:
        _, item = key
        names[key] = sorted(authors.get(key, ()))
        if not names[key] and use_item_ids:
            names[key] = [item]
    return names


def find_owners(names: Mapping[ItemKey, Sequence[str]], roster: Roster) -> tuple[Owners, list[Notice]]:
    """Return the students behind each item's `names`, any of which may be a student's or a group's."""
    distinct_names = {name for item_names in names.values() for name in item_names}
    rows_of_name = _match_names(distinct_names, roster, groups_win_ties=True)
    owners = {
        key: sorted({row for name in item_names for row in rows_of_name[name]}) for key, item_names in names.items()
    }
    return _extend_to_whole_groups(owners, roster)


def add_owners_as_raters(authors: Authors, owners: Owners, rows_of_rater: Mapping[str, Sequence[int]]) -> Authors:
    """Return each item's `authors` together with the raters who are its owners, so that their reviews are left out."""
    raters_of_row = defaultdict(list)
    for rater, rows in rows_of_rater.items():
        for row in rows:
            raters_of_row[row].append(rater)
    extended = {}
    for key, rows in owners.items():
        owning_raters = [rater for row in rows for rater in raters_of_row[row]]
        extended[key] = frozenset(authors.get(key, ())).union(owning_raters)
    return extended


def find_student(roster: Roster, name: str) -> list[int]:
    """Return the one row with this id, address or name, or no rows. A name that two students share is nobody's."""
    rows = roster.rows_named(name)
    return rows if len(rows) == 1 else []


def _match_names(names: Collection[str], roster: Roster, *, groups_win_ties: bool) -> dict[str, list[int]]:
    """Return the rows behind each name: one student, the members of a group, or nobody.

    Groups and students may both be numbered 1, 2, 3, so the meaning that explains more of the names is preferred. The
    other meaning is tried only for names that are not numbers.
    """
    members = members_by_group(roster.groups)
    as_groups = {name: members.get(group_key(name), []) for name in names}
    as_students = {name: find_student(roster, name) for name in names}
    lead_of_groups = _count_matched(as_groups) - _count_matched(as_students)
    prefers_groups = lead_of_groups > 0 or (lead_of_groups == 0 and groups_win_ties)
    preferred = as_groups if prefers_groups else as_students
    fallback = as_students if prefers_groups else as_groups
    return {name: preferred[name] if preferred[name] or name.isdecimal() else fallback[name] for name in names}


def _guess_authors_of_unowned(questions: Sequence[Question], owners: Owners) -> Authors:
    """Return the raters after whom items are named, for the items that belong to nobody on the roster."""
    guessed: dict[ItemKey, frozenset[str]] = {}
    for question in questions:
        if isinstance(question, Scores | Rankings) and not question.anonymous:
            guessed |= {key: names for key, names in likely_authors(question, {}).items() if not owners[key]}
    return guessed


def _count_matched(rows_of_name: Mapping[str, list[int]]) -> int:
    return sum(1 for rows in rows_of_name.values() if rows)


def _find_submissions(roster: Roster, items: set[str]) -> dict[str, list[int]]:
    """Return the rows of each submission, if the roster has a column that says who handed in which of the `items`."""
    rows_of_submission: dict[str, list[int]] = defaultdict(list)
    for heading, cells in roster.cells.items():
        if meaning(str(heading))[0] not in ITEM:
            continue
        ids = code_cells(factorize_column(cells)).row_ids()
        if items.intersection(ids):
            for row, item in enumerate(ids):
                rows_of_submission[item].append(row)
            break
    return rows_of_submission


def _add_authors_from_roster(
    keys: Iterable[ItemKey], authors: Authors, roster: Roster, rows_of_submission: Mapping[str, list[int]]
) -> Authors:
    """Give each item that has no author in the export the students who handed it in, according to the roster."""
    completed = {}
    for key in keys:
        _, item = key
        completed[key] = authors.get(key) or frozenset(roster.students[row] for row in rows_of_submission.get(item, ()))
    return completed


def _extend_to_whole_groups(owners: Owners, roster: Roster) -> tuple[Owners, list[Notice]]:
    """Give each item to its owners' whole groups, if no group has two submissions in a task.

    In that case one member seems to have handed in the work for all.
    """
    members = members_by_group(roster.groups)
    n_submissions: Counter[tuple[str, str]] = Counter()
    extended = {}
    for key, rows in owners.items():
        task, _ = key
        all_rows = set(rows)
        for group in {group_key(roster.groups[row]) for row in rows if roster.groups[row]}:
            n_submissions[task, group] += 1
            all_rows.update(members[group])
        extended[key] = sorted(all_rows)
    if len(n_submissions) < 2 or max(n_submissions.values()) > 1 or extended == owners:
        return owners, []
    return extended, [about_input.group_submissions()]
