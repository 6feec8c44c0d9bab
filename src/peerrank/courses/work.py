"""The mark for the work: matching one assignment's reviews to the roster, grading them, and entering the marks."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from peerrank.courses.aliases import merge_aliases
from peerrank.courses.course_file import errors_under_key
from peerrank.courses.held_back import hold_back_reviews
from peerrank.courses.notices import several_submissions
from peerrank.courses.participants import (
    Participants,
    find_participants,
    find_stray_reviewers,
    note_work_without_reviews,
)
from peerrank.courses.plan import WorkFinder, read_plan
from peerrank.courses.policy import Assignment
from peerrank.courses.reviews import ReviewExport, Reviews, choose_main_question, tabulate_reviews
from peerrank.courses.scale import Scale, assume_maximum
from peerrank.courses.sheet import MarkSheet
from peerrank.data.judgements import Judgements
from peerrank.data.questions import Scores
from peerrank.errors import InputError
from peerrank.grading.api import grade
from peerrank.grading.enrolment import add_owners_as_raters
from peerrank.grading.options import GradeOptions
from peerrank.grading.questions import Gradable, choose_evidence
from peerrank.grading.result import GradeResult
from peerrank.grading.self_reviews import remove_reviews_by_authors
from peerrank.io.gold_and_weights import rename_gold_items
from peerrank.notices import Notice
from peerrank.stats.arrays import Floats

_UNWANTED_CODE_PREFIXES = ("weights_", "friends")
"""These warnings of `grade` are dropped, since the course supplies the weights and looks for friends itself."""


def mark_work(
    sheet: MarkSheet, export: ReviewExport, earlier_weights: Mapping[int, float]
) -> tuple[Reviews, list[Notice]]:
    """Enter each student's mark for the work on the sheet, and return the reviews that counted.

    `earlier_weights` has each student's weight as a reviewer in the term so far.
    """
    assignment = sheet.assignment
    options = export.options
    with errors_under_key("reviews", assignment):
        judgements = merge_aliases(export.judgements, sheet.roster, options.duplicates)
    with errors_under_key("reviews" if assignment.rubric is None else "rubric", assignment):
        main, choice_notices = choose_main_question(judgements, assignment, options)

    with errors_under_key("reviews", assignment):
        people, group_notices, roster_notices = find_participants(sheet, main.question, judgements.authors)
        authors = add_owners_as_raters(judgements.authors, people.owners, people.writers)
        question, self_review_notices = remove_reviews_by_authors(main.question, authors)

    plan, missing_work, plan_notices = read_plan(sheet, people.owners, judgements._allocations)
    strangers = find_stray_reviewers(sheet, question, people, plan)
    (question, held_back), held_back_notices = hold_back_reviews(question, people.writers, plan, missing_work, sheet)
    with errors_under_key("reviews", assignment):
        question, evidence_notices = choose_evidence(question, options)

    # `grade` gets only the main question. The reader's warnings are taken off, since they are passed on below.
    peer_reviews = replace(judgements, questions=(question,), authors=authors, warnings=())
    with errors_under_key("gold", assignment):
        gold = _read_gold_by_any_name(sheet, question, people)
    result = _grade_reviews(peer_reviews, gold, assignment, options, people, earlier_weights)
    items = result.items.set_index(["task", "item"]).reindex(question.item_keys())
    with errors_under_key("reviews", assignment):
        scale, scale_notices = _choose_scale(question, items["score"].to_numpy(), result, assignment)
    owners = [people.owners[key] for key in question.item_keys()]
    is_curved = options.curve is not None
    entry_notices = _enter_marks(sheet, items, owners, scale, is_curved=is_curved)
    note_work_without_reviews(sheet, people.owners, plan, missing_work)

    table, criteria, time_notices = tabulate_reviews(main._replace(question=question), judgements, assignment)
    # A single review has no mark out of 100 if it is a ranking, or if the grades were put on a curve.
    is_on_scale = isinstance(question, Scores) and not is_curved
    table["score"] = scale.to_percent(table["score"].to_numpy()) if is_on_scale else np.nan
    reviews = Reviews(
        table=table,
        criteria=criteria,
        maxima=main.maxima,
        shares=main.shares,
        people=judgements.people,
        question=question,
        graded=result._graded[0],
        scale=scale,
        gradebook_maximum=judgements._gradebook_maxima.get(question.tasks[0]),
        owners=owners,
        writers=[people.writers.get(rater, []) for rater in question.raters],
        gold=gold,
        plan=plan,
        held_back=held_back,
        strangers=strangers,
        reviewer_weights=_weights_by_student(result, people),
        counts=result.counts,
        settings=result.settings,
    )
    notices = [
        *roster_notices,
        *judgements.warnings,
        *choice_notices,
        *group_notices,
        *self_review_notices,
        *plan_notices,
        *held_back_notices,
        *evidence_notices,
        *result.warnings,
        *scale_notices,
        *entry_notices,
        *time_notices,
    ]
    return reviews, [notice for notice in notices if not notice.code.startswith(_UNWANTED_CODE_PREFIXES)]


def _read_gold_by_any_name(sheet: MarkSheet, question: Gradable, people: Participants) -> Path | pd.DataFrame | None:
    """Return the assignment's `gold`, in which work that is named after its student or group gets the reviews' id."""
    if sheet.assignment.gold is None:
        return None
    finder = WorkFinder(sheet, people.owners)

    def find_ids(names: list[str]) -> list[str]:
        roster = sheet.roster_for(names)
        ids = []
        for name in names:
            items = finder.find(name, roster).items
            is_clear = len(items) == 1 and len(roster.rows_named(name)) <= 1
            ids.append(min(items)[1] if is_clear else name)
        return ids

    return rename_gold_items(sheet.assignment.gold, question, find_ids)


def _grade_reviews(
    peer_reviews: Judgements,
    gold: Path | pd.DataFrame | None,
    assignment: Assignment,
    options: GradeOptions,
    people: Participants,
    earlier_weights: Mapping[int, float],
) -> GradeResult:
    """Run `grade`, starting from the weights that the reviewers earned earlier in the term."""
    weight_of_rater = {}
    if options.chosen_method.models_raters:
        for rater in people.writers:
            row = people.lone_writer(rater)
            if row is not None and row in earlier_weights:
                weight_of_rater[rater] = earlier_weights[row]
    with errors_under_key("reviews" if assignment.gold is None else "gold", assignment):
        return grade(
            peer_reviews,
            gold=gold,
            intervals=False,
            reliability_from=weight_of_rater or None,
            method=options.method,
            use=options.use,
            curve=options.curve,
            reliability=options.reliability,
        )


def _weights_by_student(result: GradeResult, people: Participants) -> dict[int, float]:
    weights = {}
    for rater, weight in zip(result.raters["rater"], result.raters["weight"], strict=True):
        row = people.lone_writer(rater)
        if row is not None:
            weights[row] = weight
    return weights


def _choose_scale(
    question: Gradable, item_scores: Floats, result: GradeResult, assignment: Assignment
) -> tuple[Scale, list[Notice]]:
    """Return the scale of the fitted scores: 0 to 100 on a curve, else one that is stated, else an assumed one."""
    units = result.questions[0]["units"]
    if units == "relative":
        raise InputError(
            "rankings and pairs have no scale of their own. Give staff grades for some of the work as the key "
            "'gold', or a curve, such as options = { curve = [70, 10] }."
        )
    if units == "curve":
        return Scale(0, 100, question.lower_is_better and isinstance(question, Scores)), []

    declared = assignment.scale or question.scale
    if declared:
        low, high = declared
        return Scale(low, high, question.lower_is_better), []
    if isinstance(question, Scores) and question.words:
        return Scale(1, len(question.words), question.lower_is_better), []
    if isinstance(question, Scores) and question.out_of:
        return Scale(0, question.out_of, question.lower_is_better), []
    maximum, notice = assume_maximum(question.score if isinstance(question, Scores) else item_scores, assignment.out_of)
    return Scale(0, maximum, question.lower_is_better), [notice]


def _enter_marks(
    sheet: MarkSheet, items: pd.DataFrame, owners: list[list[int]], scale: Scale, *, is_curved: bool
) -> list[Notice]:
    """Give each student the mark of their item, unless they have several. `items` and `owners` are by item's code."""
    n_submissions = Counter(row for rows in owners for row in rows)
    item_of_student = {row: item for item, rows in enumerate(owners) for row in rows if n_submissions[row] == 1}
    students = list(item_of_student)
    results = items.iloc[list(item_of_student.values())]

    marks = sheet.marks
    marks.loc[students, "work"] = scale.to_percent(results["score"].to_numpy())
    marks.loc[students, "reviews"] = results["reviews"].to_numpy(dtype=np.float64)
    if "adjustment" in results and not is_curved:
        marks.loc[students, "mean"] = scale.to_percent(results["mean"].to_numpy())
    if "staff_graded" in results:
        marks.loc[students, "by_staff"] = results["staff_graded"].to_numpy()
    sheet.add_note(marks.index[(marks["reviews"] == 1) & ~marks["by_staff"]], "only one review of the work")

    with_several = sorted(row for row, count in n_submissions.items() if count > 1)
    if not with_several:
        return []
    sheet.put_in_doubt(with_several, "several submissions")
    return [several_submissions(students=sheet.student_ids(with_several))]
