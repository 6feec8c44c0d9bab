"""What `course` puts on each student's page: every grade step by step, and nothing that identifies a reviewer."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from peerrank.courses.policy import Assignment
from peerrank.courses.report.steps import DECIMALS
from peerrank.courses.report.team_privacy import WHY_MERGED, hides_team_mark, steps_for_student
from peerrank.courses.reviewing import CREDIT_FOR_DOING
from peerrank.courses.reviews import Reviews
from peerrank.courses.term import GradedAssignment, Term
from peerrank.grading.redaction import Comment, Directory, Redactor
from peerrank.grading.report.explained_work import ExplainedWork
from peerrank.grading.report.explanations import explain_scores, starts_from_mean
from peerrank.grading.report.student_page import (
    Figures,
    PageBlock,
    PageSection,
    Part,
    Step,
    Tally,
    choose_file_names,
    format_figure,
    quote_comments,
    render_student_page,
    tally_parts,
    tally_steps,
)
from peerrank.report.files import Content
from peerrank.report.rounding import format_fixed, round_half_up
from peerrank.wording import counted

_HOW_REVIEWING_IS_MARKED = (
    "Half of a review's credit is for doing it. The other half is for agreement: how surely your scores follow the "
    "quality of the work, as the other reviews show it. Being harsh or lenient throughout costs nothing."
)


def student_pages(term: Term, steps: pd.DataFrame) -> dict[str, Content]:
    """Return each student's page by its file name. A page is rendered only when it is written."""
    renderer = _PageRenderer(term, steps)
    file_names = choose_file_names([("", student) for student in term.roster.students], with_task=False)
    return {name: partial(renderer.render, row) for row, name in enumerate(file_names)}


class _ReviewedWork:
    """What one assignment's reviews say of each student's work. A `student` is a row of the roster."""

    def __init__(self, graded: GradedAssignment, reviews: Reviews, directory: Directory) -> None:
        self.reviews = reviews
        self.item_of_student = graded.find_marked_items()
        self.has_steps = starts_from_mean(reviews.graded)
        # A single review has no mark out of 100 if the grades were put on a curve.
        self.work = ExplainedWork(reviews.graded, reviews.scale.to_percent if self.has_steps else np.asarray, DECIMALS)
        self.comments = self._collect_comments(directory)

    def describe_reviews(self, student: int) -> list[PageBlock]:
        """Return the scores or places that the student's work was given, and with a rubric its criteria."""
        item = self.item_of_student.get(student)
        if item is None:
            return []
        blocks: list[PageBlock] = []
        if self.work.list_reviews(item):
            blocks.append(f"The reviews gave your work {self.work.list_reviews(item)}.")
        if not self.has_steps:
            blocks.append(self._explanations[item])
        if self.reviews.maxima and self.has_steps:
            blocks.append(self._tally_criteria(item))
        return blocks

    def explain_weighing(self, student: int) -> list[PageBlock]:
        """Return the table of the corrected reviews of the student's work."""
        item = self.item_of_student.get(student)
        return [] if item is None else self.work.explain_weighing(item)

    def _tally_criteria(self, item: int) -> Tally:
        """Return the points that the mean of each criterion gives to the mean of the reviews."""
        reviews = self.reviews
        *fractions, mean = self._criterion_means[item]
        parts = []
        for (name, maximum), fraction in zip(reviews.maxima.items(), fractions, strict=True):
            if not np.isnan(fraction):
                shown = f"{format_fixed(fraction * maximum)} of {maximum:g}"
                parts.append(Part(name, shown, 100 * fraction, reviews.shares[name]))
        return tally_parts(parts, ("Criterion", "Mean"), "Mean of the reviews", mean, DECIMALS)

    @cached_property
    def _criterion_means(self) -> list[list[float]]:
        """By row of the items: the mean of each criterion from 0 to 1, and then the mean of the reviews' totals."""
        reviews = self.reviews
        fractions = reviews.criteria[list(reviews.maxima)].groupby(reviews.table["item"]).mean()
        means = round_half_up(reviews.scale.to_percent(reviews.graded.items["mean"].to_numpy()), DECIMALS)
        return list(np.column_stack([fractions.reindex(reviews.graded.order), means]).tolist())

    @cached_property
    def _explanations(self) -> list[str]:
        return explain_scores(self.reviews.graded, self.reviews.settings["method"])

    def _collect_comments(self, directory: Directory) -> dict[int, list[Comment]]:
        """Return the comments on each student's work, and enter the reviewers in the `directory`."""
        reviews = self.reviews
        question = reviews.question
        people_of_rater: list[frozenset[int] | None] = [None] * len(question.raters)
        if not question.anonymous:
            for rater, (name, rows) in enumerate(zip(question.raters, reviews.writers, strict=True)):
                people_of_rater[rater] = directory.identify(name, rows, reviews.people)
        for name in sorted(reviews.people.keys() - set(question.raters)):
            directory.identify(name, [], reviews.people)

        comments = defaultdict(list)
        commented = reviews.table[reviews.table["comment"] != ""]
        for item, rater, text in commented[["item", "rater", "comment"]].itertuples(index=False):
            for student in reviews.owners[item]:
                if student in self.item_of_student:
                    comments[student].append(Comment(text.strip(), people_of_rater[rater], {student}))
        return dict(comments)


class _PageRenderer:
    """Renders any student's page, from tables that are split up by student once for all."""

    def __init__(self, term: Term, steps: pd.DataFrame) -> None:
        self.term = term
        self.totals = list(term.totals.itertuples())
        # These two are by assignment's name. The marks are then by student's row.
        self.marks = {graded.policy.name: list(graded.marks.itertuples()) for graded in term.assignments}
        self.reviewed: dict[str, _ReviewedWork] = {}
        directory = Directory(term.roster)
        comments = []
        for graded in term.assignments:
            if graded.reviews is not None:
                reviewed = _ReviewedWork(graded, graded.reviews, directory)
                self.reviewed[graded.policy.name] = reviewed
                comments += [comment for on_work in reviewed.comments.values() for comment in on_work]
        self.redactor = Redactor(directory, comments)
        self.steps = _collect_steps(steps, self.redactor)

    def render(self, student: int) -> str:
        policies = [graded.policy for graded in self.term.assignments]
        sections = [PageSection("", self._total_blocks(policies, student))]
        sections += [PageSection(policy.name, self._assignment_blocks(policy, student)) for policy in policies]
        if any(policy.review_share for policy in policies):
            sections.append(PageSection("The mark for reviewing", [_HOW_REVIEWING_IS_MARKED]))
        name = self.term.names[student]
        student_id = self.term.roster.students[student]
        subtitle = "Every mark is out of 100." if name == student_id else f"{student_id}. Every mark is out of 100."
        return render_student_page(f"Grades of {name}", subtitle, sections)

    def _total_blocks(self, policies: Sequence[Assignment], student: int) -> list[PageBlock]:
        """Return the total or the average so far, and the points that each assignment gives to it."""
        parts = []
        for policy in policies:
            marks = self.marks[policy.name][student]
            # A missing or excused grade is left out of the average.
            weight = 0 if np.isnan(marks.grade) else policy.weight
            parts.append(Part(policy.name, _format_grade(marks), marks.grade if weight else 0, weight))
        totals = self.totals[student]
        if np.isnan(totals.so_far):
            return [Tally(("Assignment", "Grade"), [(part.name, part.shown) for part in parts])]
        is_final = not np.isnan(totals.total)
        caption = "Total" if is_final else "Average so far. There is no total until every grade is in."
        return [
            Figures({caption: format_figure(totals.so_far, DECIMALS)}),
            tally_parts(parts, ("Assignment", "Grade"), "Total" if is_final else "So far", totals.so_far, DECIMALS),
        ]

    def _assignment_blocks(self, policy: Assignment, student: int) -> list[PageBlock]:
        marks = self.marks[policy.name][student]
        reviewed = self.reviewed.get(policy.name)
        steps = steps_for_student(self.steps.get((student, policy.name), []), marks, policy)
        grade_block = tally_steps(steps, _format_grade(marks), DECIMALS) if steps else _explain_no_grade(marks)

        blocks: list[PageBlock]
        if hides_team_mark(marks, policy):
            blocks = [grade_block, WHY_MERGED] if steps else [grade_block]
        elif reviewed is None:
            blocks = [grade_block]
        else:
            blocks = [*reviewed.describe_reviews(student), grade_block, *reviewed.explain_weighing(student)]
        if policy.review_share and not np.isnan(marks.due):
            blocks.append(_describe_reviewing(marks, policy))
        if reviewed is not None and student in reviewed.comments:
            blocks += ["Your reviewers wrote:", quote_comments(reviewed.comments[student], self.redactor)]
        return blocks


def _collect_steps(steps: pd.DataFrame, redactor: Redactor) -> dict[tuple[int, str], list[tuple[str, Step]]]:
    """Return the steps and their kinds by student and assignment, with other people's names removed from reasons."""
    collected = defaultdict(list)
    columns = [steps[name].tolist() for name in ("row", "assignment", "kind", "step", "points", "total", "reason")]
    for student, assignment, kind, words, points, total, reason in zip(*columns, strict=True):
        if reason:
            words = words.removesuffix(reason) + redactor.redact(Comment(reason, None, {student}, is_from_staff=True))
        collected[student, assignment].append((kind, Step(words, points, total)))
    return collected


def _format_grade(marks: Any) -> str:
    return "excused" if marks.excused else format_figure(marks.grade, DECIMALS)


def _explain_no_grade(marks: Any) -> str:
    cause = "no marked work was found"
    if marks.in_doubt:
        cause = "it is not clear which work and reviews are yours"
    elif marks.unreviewed:
        cause = "nobody has reviewed your work"
    if marks.excused:
        return f"This assignment is left out of your total, because {cause}."
    return f"You have no grade yet, because {cause}. Please ask the staff."


def _describe_reviewing(marks: Any, policy: Assignment) -> str:
    """Say how many reviews the student did, and how their mark for reviewing follows from those."""
    text = f"You did {marks.done:g} of {counted(int(marks.due), 'review')}"
    if marks.late:
        text += f", {marks.late:g} of them late, for {100 * policy.late_credit:g}% of the credit"
    if not marks.explained:
        return f"{text}. Your mark for reviewing stays as it was released."
    if not marks.done:
        return f"{text}."
    credited = marks.done - marks.late * (1 - policy.late_credit)
    return (
        f"{text}. Your agreement with the other reviewers is {format_fixed(marks.agreement)} out of 100. So your mark "
        f"for reviewing is {credited:g}/{marks.due:g} of ({100 * CREDIT_FOR_DOING:g} + "
        f"{100 * (1 - CREDIT_FOR_DOING):g}% of {format_fixed(marks.agreement)}), which is "
        f"{format_fixed(marks.reviewing)}."
    )
