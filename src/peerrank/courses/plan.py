"""Reading the plan of who was to review what, and turning it into each student's duties."""

from collections import defaultdict
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from peerrank.courses.course_file import errors_under_key
from peerrank.courses.notices import reviews_waived
from peerrank.courses.policy import suggest_spelling
from peerrank.courses.sheet import MarkSheet, refuse_shared_name
from peerrank.courses.unmatched import refuse_many_strangers
from peerrank.data import vocabulary
from peerrank.data.names import folded
from peerrank.data.questions import ItemKey
from peerrank.errors import InputError
from peerrank.grading.enrolment import Owners
from peerrank.io.roster import Roster
from peerrank.io.table import RawTable, read_table
from peerrank.notices import Notice
from peerrank.wording import listed, quoted


class Work(NamedTuple):
    """A piece of work that the course file or the plan names, by its id or by its author."""

    name: str
    items: frozenset[ItemKey]
    """Its items in the reviews. There are none if nobody reviewed it, and several if it was handed in twice."""
    owners: frozenset[int]
    """The rows of the students whose work it is, as far as is known."""

    def overlaps(self, other: "Work") -> bool:
        """Tell whether the two are the same work, because they share their name, an item or an owner."""
        return folded(self.name) == folded(other.name) or bool(self.items & other.items or self.owners & other.owners)


class Plan(NamedTuple):
    """The planned reviews, other than those of work that is known to be missing."""

    work: list[Work]
    duties: dict[int, list[Work]]
    """By student's row: the work that they were to review."""
    items_of_rater: dict[str, set[ItemKey]]
    """By each reviewer's folded name in the plan: the items that they were to review. It includes non-students."""

    def lists_reviewer(self, name: str) -> bool:
        """Tell whether the plan has a reviewer of this name. If the roster has not, they have left the class."""
        return folded(name) in self.items_of_rater


class _PlannedReview(NamedTuple):
    rater: str
    item: str


class WorkFinder:
    """Finds a piece of work by its id in the reviews, or by the name of its student or group."""

    def __init__(self, sheet: MarkSheet, owners: Owners) -> None:
        self.sheet = sheet
        self.owners = owners
        self.items_by_id = defaultdict(list)
        self.items_by_owner = defaultdict(list)
        for key, rows in owners.items():
            _, item = key
            self.items_by_id[folded(item)].append(key)
            for row in rows:
                self.items_by_owner[row].append(key)

    def find(self, name: str, roster: Roster) -> Work:
        """Return the work of this name. It has no items and no owners if neither the reviews nor the roster know it."""
        items = self.items_by_id.get(folded(name))
        rows = []
        if not items:
            rows = self.sheet.rows_of_student_or_group(roster, name)
            items = [key for row in rows for key in self.items_by_owner.get(row, ())]
        return Work(name, frozenset(items), frozenset(rows).union(*(self.owners[key] for key in items)))


def read_plan(sheet: MarkSheet, owners: Owners) -> tuple[Plan | None, list[Work], list[Notice]]:
    """Return the assignment's plan if it has one, and the work that the key `not_submitted` names."""
    assignment = sheet.assignment
    with errors_under_key("plan", assignment):
        planned = [] if assignment.plan is None else _read_planned_reviews(assignment.plan, assignment.name)
    raters = {review.rater for review in planned}
    work_names = sorted({review.item for review in planned})
    finder = WorkFinder(sheet, owners)
    with errors_under_key("not_submitted", assignment):
        missing_work = _find_missing_work(finder, work_names)
    if assignment.plan is None:
        return None, missing_work, []

    roster = sheet.roster_for(raters.union(work_names))
    with errors_under_key("plan", assignment):
        rows_of_rater, notices = sheet.find_reviewers(roster, raters, "plan", doubt_namesakes=False)
        refuse_many_strangers(sheet, "plan", rows_of_rater)
    # Somebody in the plan who is no longer on the roster has left, and needs no reviews of work that nobody has seen.
    leavers = {folded(rater) for rater, rows in rows_of_rater.items() if not rows}
    work_by_name = {}
    waived = []
    for name in work_names:
        work = finder.find(name, roster)
        if folded(name) in leavers and not work.items and not work.owners:
            waived.append(name)
        elif not any(work.overlaps(missing) for missing in missing_work):
            work_by_name[name] = work
    if not any(work.items for work in work_by_name.values()):
        with errors_under_key("plan", assignment):
            raise InputError(
                f"it does not fit the reviews. It has {listed(work_names, 3)} reviewed, and they are of "
                f"{listed((item for _, item in owners), 3)}.",
                code="plan_mismatch",
            )
    if waived:
        notices.append(reviews_waived(items=waived))

    duties: dict[int, list[Work]] = defaultdict(list)
    items_of_rater: dict[str, set[ItemKey]] = {folded(rater): set() for rater in raters}
    for rater, name in planned:
        if name not in work_by_name:
            continue
        work = work_by_name[name]
        items_of_rater[folded(rater)] |= work.items
        for row in rows_of_rater[rater]:
            is_listed = any(work.items & duty.items or work.name == duty.name for duty in duties[row])
            if row not in work.owners and not is_listed:  # Nobody owes a review of their own work.
                duties[row].append(work)
    return Plan(list(work_by_name.values()), dict(duties), items_of_rater), missing_work, notices


def _find_missing_work(finder: WorkFinder, planned_names: Collection[str]) -> list[Work]:
    """Return the work that was not handed in. Stop at a name that is nobody's, since it was meant to have an effect."""
    names = finder.sheet.assignment.not_submitted
    if not names:
        return []
    roster = finder.sheet.roster_for(names)
    in_plan = set(map(folded, planned_names))
    missing_work = []
    for name in names:
        refuse_shared_name(roster, name)
        work = finder.find(name, roster)
        if not work.items and not work.owners and folded(name) not in in_plan:
            hint = suggest_spelling(name, [*roster.students, *planned_names])
            raise InputError(f"{quoted(name)} is no student, group or work in the plan.{hint}", code="not_on_roster")
        missing_work.append(work)
    return missing_work


def _read_planned_reviews(path: Path, assignment_name: str) -> list[_PlannedReview]:
    """Return the plan's distinct reviews, sorted. A pair to compare is a review of each side.

    If the plan has a task named after the assignment, only that task's rows are read.
    """
    plan = read_table(path)
    rater_column = _find_column(plan, *vocabulary.RATER, *vocabulary.PERSON)
    if plan.has("left", "right"):
        item_columns = [plan.require("left"), plan.require("right")]
    else:
        item_words = (*vocabulary.ITEM, *vocabulary.AUTHOR, *vocabulary.MAYBE_ITEM, *vocabulary.PERSON)
        item_column = _find_column(plan, *item_words, other_than=rater_column)
        item_columns = [] if item_column is None else [item_column]
    if rater_column is None or not item_columns:
        raise plan.error(f"it needs the columns 'rater' and 'item', and has {listed(plan.columns, 30)}.")

    task_column = _find_column(plan, *vocabulary.TASK)
    tasks = [] if task_column is None else plan.texts(task_column)
    is_wanted = [folded(task) == folded(assignment_name) for task in tasks]
    if not any(is_wanted):
        is_wanted = [True] * len(plan)

    planned = set()
    for column in item_columns:
        for rater, item, wanted in zip(plan.texts(rater_column), plan.texts(column), is_wanted, strict=True):
            if rater and item and wanted:
                planned.add(_PlannedReview(rater, item))
    return sorted(planned)


def _find_column(table: RawTable, *words: str, other_than: int | None = None) -> int | None:
    """Return the column whose heading means the earliest of these `words`."""
    meanings = [vocabulary.meaning(heading)[0] for heading in table.columns]
    for word in words:
        if word in meanings and meanings.index(word) != other_than:
            return meanings.index(word)
    return None
