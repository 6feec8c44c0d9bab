"""Reading the plan of who was to review what, and turning it into each student's duties."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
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

    earlier_items: dict[int, set[ItemKey]]
    """By student's row: the items that only an earlier plan gave them. Such a review stands in for one that is due."""
    is_from_platform: bool
    """Whether the plan is the export's own record of who was to review what, in which every review is planned."""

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


def read_plan(
    sheet: MarkSheet, owners: Owners, allocations: Mapping[ItemKey, Sequence[str]]
) -> tuple[Plan | None, list[Work], list[Notice]]:
    """Return the assignment's plan if it has one, and the work that the key `not_submitted` names.

    Without the key `plan`, any `allocations` that the export records are the plan.
    """
    assignment = sheet.assignment
    if assignment.plan is None:
        planned = sorted({_PlannedReview(rater, key[1]) for key in owners for rater in allocations.get(key, ())})
    else:
        with errors_under_key("plan", assignment):
            planned = _read_planned_reviews(assignment.plan, assignment.name)
    finder = WorkFinder(sheet, owners)
    with errors_under_key("not_submitted", assignment):
        missing_work = _find_missing_work(finder, {review.item for review in planned})
    if assignment.plan is None and not planned:
        return None, missing_work, []
    with errors_under_key("plan", assignment):
        plan, notices = _resolve_plan(planned, finder, missing_work)
    with errors_under_key("earlier_plans", assignment):
        return plan._replace(earlier_items=_read_earlier_items(finder, plan)), missing_work, notices


def _resolve_plan(
    planned: Sequence[_PlannedReview], finder: WorkFinder, missing_work: Sequence[Work]
) -> tuple[Plan, list[Notice]]:
    """Find the students and the work that the planned reviews name. Stop if they are not those of the reviews."""
    sheet = finder.sheet
    is_from_platform = sheet.assignment.plan is None
    raters = {review.rater for review in planned}
    work_names = sorted({review.item for review in planned})
    roster = sheet.roster if is_from_platform else sheet.roster_for(raters.union(work_names))
    rows_of_rater, notices = sheet.find_reviewers(roster, raters, "plan", doubt_namesakes=False)
    if is_from_platform:
        notices = []  # The same people have been looked up as reviewers.
    else:
        refuse_many_strangers(sheet, "plan", rows_of_rater)

    # Somebody in the plan who is no longer on the roster has left, and needs no reviews of work that nobody has seen.
    leavers = {folded(rater) for rater, rows in rows_of_rater.items() if not rows}
    all_work = [finder.find(name, roster) for name in work_names]
    waived = [work.name for work in all_work if folded(work.name) in leavers and not work.items and not work.owners]
    if waived:
        notices.append(reviews_waived(items=waived))
    due_work = [work for work in all_work if work.name not in waived and not any(map(work.overlaps, missing_work))]
    if not any(work.items for work in due_work):
        raise InputError(
            f"it does not fit the reviews. It has {listed(work_names, 3)} reviewed, and they are of "
            f"{listed((item for _, item in finder.owners), 3)}.",
            code="plan_mismatch",
        )
    duties, items_of_rater = _list_duties(planned, due_work, rows_of_rater)
    return Plan(due_work, duties, items_of_rater, earlier_items={}, is_from_platform=is_from_platform), notices


def _list_duties(
    planned: Sequence[_PlannedReview], due_work: Sequence[Work], rows_of_rater: Mapping[str, list[int]]
) -> tuple[dict[int, list[Work]], dict[str, set[ItemKey]]]:
    """Return the `duties` and the `items_of_rater` of a Plan."""
    work_by_name = {work.name: work for work in due_work}
    duties: dict[int, list[Work]] = defaultdict(list)
    items_of_rater: dict[str, set[ItemKey]] = {folded(rater): set() for rater in rows_of_rater}
    for rater, name in planned:
        if name not in work_by_name:
            continue
        work = work_by_name[name]
        items_of_rater[folded(rater)] |= work.items
        for row in rows_of_rater[rater]:
            is_listed = any(work.items & duty.items or work.name == duty.name for duty in duties[row])
            if row not in work.owners and not is_listed:  # Nobody owes a review of their own work.
                duties[row].append(work)
    return dict(duties), items_of_rater


def _read_earlier_items(finder: WorkFinder, plan: Plan) -> dict[int, set[ItemKey]]:
    """Return, by student's row, the items that the `earlier_plans` gave them and the present one does not."""
    sheet = finder.sheet
    earlier_items: dict[int, set[ItemKey]] = defaultdict(set)
    for path in sheet.assignment.earlier_plans or ():
        planned = _read_planned_reviews(path, sheet.assignment.name)
        raters = {review.rater for review in planned}
        roster = sheet.roster_for(raters.union(review.item for review in planned))
        rows_of_rater, _ = sheet.find_reviewers(roster, raters, "plan", doubt_namesakes=False)
        for rater, name in planned:
            for row in rows_of_rater[rater]:
                due_items = [duty.items for duty in plan.duties.get(row, ())]
                earlier_items[row] |= finder.find(name, roster).items.difference(*due_items)
    return dict(earlier_items)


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
    _refuse_shared_work(finder, missing_work, roster)
    return missing_work


def _refuse_shared_work(finder: WorkFinder, missing_work: Sequence[Work], roster: Roster) -> None:
    """Stop if work is said to be missing by naming only some of its students. The others would lose their marks."""
    named_rows = {row for work in missing_work for row in roster.rows_named(work.name)}
    for work in missing_work:
        others = sorted(work.owners - named_rows)
        if others and roster.rows_named(work.name):
            raise InputError(
                f"the work of {quoted(work.name)} is also that of {listed(finder.sheet.student_ids(others))}. If none "
                "of them handed it in, name their group. For one member who took no part, give an override."
            )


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
