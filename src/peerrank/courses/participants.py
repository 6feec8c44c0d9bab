"""Finding the students behind the items and the raters of an assignment's reviews, and those who are behind none."""

from typing import NamedTuple

from peerrank.courses.plan import Plan, Work
from peerrank.courses.sheet import MarkSheet
from peerrank.courses.unmatched import find_strangers, refuse_many_strangers
from peerrank.data.questions import ItemKey
from peerrank.errors import InputError
from peerrank.grading.enrolment import Owners, find_owners, name_owners
from peerrank.grading.questions import Gradable, rater_of_each_review
from peerrank.grading.self_reviews import Authors
from peerrank.io.roster import group_key, members_by_group
from peerrank.notices import Notice
from peerrank.wording import listed


class Participants(NamedTuple):
    """The students behind the items and the raters of an assignment."""

    owners: Owners
    writers: dict[str, list[int]]
    """The rows of each rater: one student, the members of a group that reviews as one, or nobody."""

    def lone_writer(self, rater: str) -> int | None:
        """Return the row of the rater if that is one student, and otherwise None."""
        rows = self.writers[rater]
        return rows[0] if len(rows) == 1 else None


def find_participants(
    sheet: MarkSheet, question: Gradable, authors: Authors
) -> tuple[Participants, list[Notice], list[Notice]]:
    """Find the owners and the writers. Also return the warnings about group work, and those about unmatched names."""
    roster = sheet.roster
    # An export may also list work that nobody has reviewed.
    keys = dict.fromkeys([*question.item_keys(), *(key for key in authors if key[0] in question.tasks)])
    owner_names = name_owners(keys, authors, use_item_ids=True)
    owners, group_notices = find_owners(owner_names, roster)
    if not any(owners.values()):
        raise InputError(
            "nothing that was reviewed belongs to anyone on the roster: "
            f"it is by {listed(names[0] for names in owner_names.values())}, "
            f"and the students are {listed(roster.students)}. Name the column of authors with "
            "options = { author = \"NAME\" }, or for group work give the key 'groups'.",
            code="roster_mismatch",
        )

    # The owners are known by now. The authors' names that are not a group's are looked up again only to warn of those
    # that match no student or several, and to put namesakes in doubt.
    groups = members_by_group(roster.groups)
    student_names = []
    for key, names in owner_names.items():
        student_names += [name for name in names if not owners[key] or group_key(name) not in groups]
    _, author_notices = sheet.find_students(roster, student_names, "authors")
    rows_of_author = {name: owners[key] for key, names in owner_names.items() for name in names}
    refuse_many_strangers(sheet, "authors", rows_of_author)
    sheet.unclaimed_work.update(find_strangers(sheet, rows_of_author))

    raters = [] if question.anonymous else question.raters.tolist()
    has_mark_for_reviewing = sheet.assignment.review_share > 0
    writers, writer_notices = sheet.find_reviewers(roster, raters, "reviewers", doubt_namesakes=has_mark_for_reviewing)
    # Otherwise no grade depends on who the reviewers are, and they may go by codes of their own.
    if has_mark_for_reviewing or sheet.assignment.plan is not None:
        refuse_many_strangers(sheet, "reviewers", writers)
    return Participants(owners, writers), group_notices, author_notices + writer_notices


def find_stray_reviewers(
    sheet: MarkSheet, question: Gradable, people: Participants, plan: Plan | None
) -> dict[str, set[ItemKey]]:
    """Return the strangers among the reviewers, with the items that each reviewed.

    A stranger who is also an author, or is in the plan, is left out, as a student who has left the class.
    """
    items_of_stranger: dict[str, set[ItemKey]] = {}
    for name in find_strangers(sheet, people.writers):
        if name not in sheet.unclaimed_work and not (plan and plan.lists_reviewer(name)):
            items_of_stranger[name] = set()
    keys = question.item_keys()
    for rater, item in zip(question.raters[rater_of_each_review(question)], question.item, strict=True):
        if rater in items_of_stranger:
            items_of_stranger[rater].add(keys[item])
    return items_of_stranger


def note_work_without_reviews(sheet: MarkSheet, owners: Owners, plan: Plan | None, missing_work: list[Work]) -> None:
    """Enter whose work was not submitted, and whose is unreviewed, once the marks for the work are on the sheet.

    Work is unreviewed if the export or the plan shows that it exists, but no review of it counts.
    """
    has_work = {row for rows in owners.values() for row in rows}
    if plan is not None:
        has_work.update(*(work.owners for work in plan.work))
        planned_for_nobody = {work.name: () for work in plan.work if not work.owners and not work.items}
        sheet.unclaimed_work.update(find_strangers(sheet, planned_for_nobody))
        sheet.unclaimed_work = {name for name in sheet.unclaimed_work if not plan.lists_reviewer(name)}
    sheet.unclaimed_work -= {work.name for work in missing_work}

    marks = sheet.marks
    marks["not_submitted"] = marks.index.isin([row for work in missing_work for row in work.owners])
    has_no_mark = marks["work"].isna() & ~marks["in_doubt"] & ~marks["not_submitted"]
    marks["unreviewed"] = marks.index.isin(has_work) & has_no_mark
