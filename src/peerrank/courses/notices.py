"""The catalogue of the warnings of `course`. Each is about one assignment, and `in_assignment` says which."""

import json
import re
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Literal, NamedTuple

from peerrank.courses.policy import OPTION_KEYS
from peerrank.notices import Notice, warning
from peerrank.report.rounding import format_fixed
from peerrank.wording import counted, listed, quoted

_MAX_NAMED = 20
"""Staff must act on each student in a warning, so a warning names more than is usual."""

_KEYS_NAMED_AS_FLAGS = ("gold", "scale", "roster", "student", "group")

NameSource = Literal["authors", "reviewers", "plan", "groups", "contributions", "marks", "frozen"]
"""Where a list of names comes from: the authors or reviewers in the reviews, or the file of this key."""


class _SourceWording(NamedTuple):
    people: str
    effect: str
    """What follows from a name that is not on the roster."""


_WORDING_OF_SOURCE: dict[NameSource, _SourceWording] = {
    "authors": _SourceWording("authors", "Nobody gets the grades for their work."),
    "reviewers": _SourceWording("reviewers", "Their reviews earn nobody a mark for reviewing."),
    "plan": _SourceWording("reviewers in the plan", "No reviews are due from them."),
    "groups": _SourceWording("group members", "They are left out."),
    "contributions": _SourceWording("team members", "Ratings by them and of them are left out."),
    "marks": _SourceWording("students with marks", "Nobody gets their marks."),
    "frozen": _SourceWording("students with released grades", "Their grades are left out."),
}


def in_assignment(assignment: str, notices: Iterable[Notice]) -> list[Notice]:
    """Return the warnings under the assignment's name, with their codes. They may come from any catalogue."""
    headed = []
    for notice in map(_with_advice_for_courses, notices):
        facts = {**notice.facts, "assignment": assignment}
        if facts.get("question"):
            # Two assignments may ask questions of the same name.
            facts["question"] = f"{assignment}: {facts['question']}"
        headed.append(Notice(notice.code, f"{assignment}: {notice}", facts))
    return headed


def _with_advice_for_courses(notice: Notice) -> Notice:
    """Make the advice in a warning of `grade`, which names flags, one that can be followed in the course file."""
    if notice.code == "moved_by_few_staff":
        return moved_by_few_staff(count=notice.facts["count"], move=notice.facts["move"])
    spellings = []
    for flag in dict.fromkeys(re.findall(r"(?<!\S)--([a-z-]+)", notice)):
        key = flag.replace("-", "_")
        if key in _KEYS_NAMED_AS_FLAGS:
            spellings.append(f"--{flag} is the key {key!r}")
        elif key in OPTION_KEYS:
            spellings.append(f"--{flag} is written options = {{ {key} = ... }}")
    if not spellings:
        return notice
    return Notice(notice.code, f"{notice} In the course file, {', and '.join(spellings)}.", notice.facts)


def people_of(source: NameSource) -> str:
    """Return what the people in this list of names are called, such as "team members"."""
    return _WORDING_OF_SOURCE[source].people


def _named(names: Iterable[str]) -> str:
    return listed(names, _MAX_NAMED)


# Finding students on the roster


@warning("not_on_roster")
def not_on_roster(*, source: NameSource, names: Sequence[str]) -> str:
    """A file of the course names people who are not on the roster. Correct their names, or add them to the roster."""
    wording = _WORDING_OF_SOURCE[source]
    return f"These {wording.people} are not on the roster: {_named(names)}. {wording.effect}"


@warning("not_on_roster")
def groups_without_members(*, groups: Sequence[str]) -> str:
    """The staff's marks name groups that have no members. Check the groups' names."""
    return f"There are marks for {counted(len(groups), 'group')} with no members: {_named(groups)}."


@warning("shared_name")
def shared_name(*, source: NameSource, names: Sequence[str]) -> str:
    """A file of the course uses a name that several students share. Write the student's id in its place."""
    people = people_of(source)
    return f"These {people} have a name that several students share: {_named(names)}. Write their ids instead."


@warning("may_be_theirs")
def work_may_be_theirs(*, names: Sequence[str], students: Sequence[str]) -> str:
    """Some work matches nobody, and may be that of students who seem to have none. So `missing` does not apply."""
    return (
        f"The work of {_named(names)} matches nobody, and may be that of {_named(students)}, so the key 'missing' does "
        "not apply to them. Correct the names, or list those that are no student's under the key 'outsiders'."
    )


@warning("may_be_theirs")
def reviews_may_be_theirs(*, names: Sequence[str], students: Sequence[str]) -> str:
    """Some reviews match nobody, and may be by students who seem to owe them. So those get no grade yet."""
    return (
        f"The reviews by {_named(names)} may be those of {_named(students)}, who would otherwise lose marks. "
        "Correct the names, or list those that are no student's under the key 'outsiders'."
    )


# The mark for the work


@warning("several_submissions")
def several_submissions(*, students: Sequence[str]) -> str:
    """A student has several submissions in one assignment, and so no grade. Keep one, or give an override."""
    return f"Several submissions belong to {_named(students)}. Keep one in the reviews, or give an override."


@warning("moved_by_few_staff")
def moved_by_few_staff(*, count: int, move: float) -> str:
    """In a course, give a penalty or a special case as an override, which moves no other grade."""
    return (
        f"Because of {counted(count, 'staff grade')}, the other work moved by {move:+.2g} on average. Grade a few "
        "more. If these are penalties or special cases, move them from the key 'gold' to the file of overrides."
    )


@warning("scale_assumed")
def review_scale_assumed(*, lowest: float, highest: float, maximum: float) -> str:
    """Nothing says what an assignment's reviews are out of, so a usual scale was assumed. Give the key `scale`."""
    return (
        f"The scores run from {lowest:g} to {highest:g}, and are taken as out of {maximum:g}. "
        f"If that is right, add scale = [0, {maximum:g}]."
    )


# The mark for reviewing


@warning("deadline_in_utc")
def deadline_in_utc(*, deadline: datetime) -> str:
    """The reviews' times are in UTC, so the deadline was taken as UTC too. Add your offset to the key `deadline`."""
    return (
        "The reviews' times are in UTC, so the key 'deadline' is taken as UTC. To use your own clock, add its offset, "
        f"as in {deadline:%Y-%m-%dT%H:%M:%S}-05:00."
    )


@warning("no_time")
def no_time(*, count: int) -> str:
    """Some reviews have no time, so they count as on time."""
    return f"There is no time for {counted(count, 'review')}. Such reviews count as on time."


@warning("mostly_late")
def mostly_late(*, share: float) -> str:
    """More than half of an assignment's reviews are late. Check the key `deadline`."""
    return f"{share:.0%} of the reviews are late. Check that the key 'deadline' is right."


@warning("reviews_waived")
def reviews_waived(*, items: Sequence[str]) -> str:
    """The plan has work by students who have left, and nobody reviewed it. Those reviews are not due."""
    return f"No reviews of {_named(items)} are due, since they are no longer on the roster."


@warning("unplanned_reviews")
def reviews_held_back(*, count: int, reason: str, raters: Sequence[str]) -> str:
    """Some reviews are outside the plan or the roster, or are of work that was not submitted. They do not count."""
    return f"Held back {counted(count, 'review')} by {_named(raters)}: {reason}. See held_back.csv."


@warning("reviews_owed")
def reviews_owed(*, count: int, students: int) -> str:
    """Some planned reviews are not done, and `owed.csv` lists them. For missing work, give the key `not_submitted`."""
    return f"owed.csv lists {counted(count, 'planned review')} still owed by {counted(students, 'student')}."


@warning("no_plan")
def no_plan(*, reviews_due: int) -> str:
    """Without the key `plan`, every student owes the median number of reviews. Give a plan if duties differed."""
    return (
        f"With no key 'plan', everyone is taken to owe {counted(reviews_due, 'review')}, which is the median number "
        "done."
    )


@warning("no_reviews_due")
def no_reviews_due(*, students: Sequence[str]) -> str:
    """Some students had no reviews to do, so their grade comes from their work alone."""
    return f"No reviews were due from {_named(students)}, so their grade comes from their work alone."


@warning("no_reviews_done")
def no_reviews_done(*, students: Sequence[str]) -> str:
    """Some students did none of their reviews, and get 0 for reviewing. Check that the export holds every review."""
    return f"No review was found from {_named(students)}, so their mark for reviewing is 0."


# Teams


@warning("other_teams")
def other_teams(*, students: Sequence[str]) -> str:
    """The ratings put some students in other teams than the roster does. The teams in the ratings were used."""
    return f"The teams are taken from the ratings, which differ from the roster for {_named(students)}."


@warning("may_be_theirs")
def ratings_may_be_theirs(*, names: Sequence[str], students: Sequence[str]) -> str:
    """A name in a team's ratings matches nobody, and may be a member's. So that team gets no grades yet."""
    return (
        f"In the ratings, {_named(names)} may be a misspelt member of the team, so the factors of {_named(students)} "
        "are not known. Correct the names, or list those that are no student's under the key 'outsiders'."
    )


@warning("rated_outside_team")
def rated_outside_team(*, students: Sequence[str]) -> str:
    """Some students rated people outside their team, and those ratings were left out. Check the teams."""
    return f"Ratings of people outside the rater's team are left out. They were given by {_named(students)}."


@warning("team_not_rated")
def team_not_rated(*, students: Sequence[str]) -> str:
    """Some students did not rate their team. They lose no marks, and the factors come from their teammates' ratings."""
    return f"No ratings came from {_named(students)}, so their teams' factors rest on the other members' ratings."


@warning("teammate_left_blank")
def teammate_left_blank(*, students: Sequence[str]) -> str:
    """Some students left a teammate unrated, which counts as an equal part of the work. For no part, write 0."""
    return (
        f"Not every teammate was rated by {_named(students)}. A blank counts as an equal part of the work. For no "
        "part, write 0."
    )


@warning("member_not_rated")
def member_not_rated(*, students: Sequence[str]) -> str:
    """Some team members have no usable rating, so their factor is 1."""
    return f"There are no usable ratings of {_named(students)}, so their factor is 1."


# Missing work and frozen grades


@warning("missing_work")
def missing_work(*, students: Sequence[str], is_peer_reviewed: bool, missing: str | None) -> str:
    """Some students have no work or no mark in an assignment. The key `missing`, or an override, says what they get."""
    lack = "no reviewed work" if is_peer_reviewed else "no mark"
    if missing == "zero":
        effect = 'The work counts as 0, since missing = "zero".'
    elif missing == "excused":
        effect = 'Their totals leave it out, since missing = "excused".'
    else:
        effect = 'They have no grade and no total. Give each an override, or set missing = "zero" or "excused".'
    return f"There is {lack} for {_named(students)}. {effect}"


@warning("unreviewed_work")
def unreviewed_work(*, students: Sequence[str], are_excused: bool) -> str:
    """Some work has no review that counts, so it has no mark, and never a zero. Have it reviewed, or grade it."""
    effect = 'Their totals leave it out, since missing = "excused".' if are_excused else "They have no grade yet."
    return (
        f"Nobody reviewed the work of {_named(students)}. {effect} Have it reviewed, or give an override. If it was "
        f"never handed in, say so: not_submitted = {json.dumps(list(students[:_MAX_NAMED]), ensure_ascii=False)}"
    )


@warning("in_doubt")
def in_doubt(*, students: Sequence[str]) -> str:
    """These students have no grade, as it is not clear which work is theirs. Correct the files, or give an override."""
    return f"There is no grade for {_named(students)}, until it is clear which work and reviews are theirs."


@warning("frozen_would_change")
def frozen_would_change(*, count: int, largest_change: float | None = None, student: str | None = None) -> str:
    """Today's files would give other grades than were released. The released ones stay, and `changes.csv` has both."""
    largest = "" if largest_change is None else f", by up to {format_fixed(largest_change)} (for {quoted(student)})"
    return f"The grades are frozen, but today's files would change {count:,} of them{largest}. See changes.csv."


@warning("not_released")
def not_released(*, students: Sequence[str]) -> str:
    """Some students have no grade in the frozen release, so theirs comes from today's files."""
    return f"No grade was released for {_named(students)}, so their grade comes from today's files."


@warning("change_out_of_100")
def change_out_of_100(*, place: str, change: float, points: float) -> str:
    """A bare `change` was taken as out of 100, though the assignment has other points. Write its maximum too."""
    return (
        f"{place}: the change of {change:g} is taken as out of 100, and not out of {points:g}. "
        f"Write it as {change:g}/100 or {change:g}/{points:g}."
    )


@warning("override_undone")
def override_undone(*, students: Sequence[str]) -> str:
    """A released grade had an override that is no longer in the file of overrides. Put it back to keep its effect."""
    return (
        f"The released grades of {_named(students)} had overrides that are no longer in the file of overrides, so "
        "those are undone."
    )


# The file to upload


@warning("upload_kept")
def upload_kept(*, students: Sequence[str]) -> str:
    """Some students have an entry in the platform and no grade here, so `upload.csv` does not change it."""
    return f"upload.csv keeps the platform's own entry for {_named(students)}, who have no grade here."


@warning("upload_kept")
def upload_yields(*, students: Sequence[str]) -> str:
    """The platform excuses some students, or has a mark for work that is missing here. Only an override replaces it."""
    return (
        f"upload.csv keeps the platform's own entry for {_named(students)}, which excuses them or marks work that is "
        "missing here. So it differs from grades.csv. An override settles both."
    )


@warning("upload_repeats_export")
def upload_repeats_export(*, students: Sequence[str], platform: str) -> str:
    """A row of `upload.csv` has a column with no grade, which repeats the export. Export again before you import."""
    return (
        f"For {_named(students)}, upload.csv repeats the export's cell, which would undo a mark entered in {platform} "
        "since. Use a fresh export."
    )


@warning("upload_replaces")
def upload_replaces(*, students: Sequence[str]) -> str:
    """The import will replace marks that the platform already has. To keep one, give it as an override."""
    return f"upload.csv replaces the platform's own mark for {_named(students)}. To keep one, give it as an override."


@warning("excuse_by_hand")
def excuse_by_hand(*, students: Sequence[str], platform: str) -> str:
    """Only Canvas lets an import excuse a student. On another platform, exclude or exempt the grade by hand."""
    return (
        f"An import cannot excuse a student in {platform}, so upload.csv leaves the entry of {_named(students)} as it "
        "is. Exclude those grades there by hand."
    )


@warning("group_grades_differ")
def group_grades_differ(*, groups: Sequence[str], platform: str) -> str:
    """A Canvas group assignment gives all members one grade, unless it is set to grade each student individually."""
    return (
        f"Grades differ within {counted(len(groups), 'group')}, but a group assignment in {platform} gives all members "
        "one grade. Before you import, tick 'Assign grades to each student individually'."
    )


@warning("new_column")
def new_column(*, column: str, closest: str | None) -> str:
    """The roster lacks the assignment's `column`, so `upload.csv` adds it. Check its spelling."""
    hint = f" Did you mean {quoted(closest)}?" if closest else ""
    return f"The roster has no column {quoted(column)}, so upload.csv adds it.{hint}"


@warning("new_column_maximum")
def new_column_maximum(*, platform: str, maximum: float, out_of: float | None) -> str:
    """Moodle makes a new column out of 100, so `upload.csv` has it out of 100, whatever `out_of` says."""
    wanted = f"To have it out of {out_of:g}" if out_of and out_of != maximum else "For another maximum"
    return (
        f"{platform} makes a new column out of {maximum:g}, so upload.csv has it out of {maximum:g}. {wanted}, make "
        f"the item in {platform} first, export the gradebook again, and name the item's column."
    )


@warning("other_points")
def other_points(*, column: str, out_of: float, platform: str) -> str:
    """The platform has a column out of 0 points, so the grades, which are out of `out_of`, count as extra credit."""
    return f"{platform} has {quoted(column)} out of 0, so its grades, which are out of {out_of:g}, are extra credit."
