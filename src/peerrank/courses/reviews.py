"""Reading one assignment's peer reviews, choosing what is graded in them, and laying them out with a row for each."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from peerrank.courses.course_file import errors_under_key
from peerrank.courses.deadline import seconds_late, times_are_in_utc
from peerrank.courses.notices import deadline_in_utc
from peerrank.courses.plan import Plan
from peerrank.courses.policy import Assignment
from peerrank.courses.scale import Scale
from peerrank.data.build import take, take_places
from peerrank.data.context import TIME
from peerrank.data.judgements import Judgements
from peerrank.data.names import folded
from peerrank.data.questions import ItemKey, Question, Rankings, Scores, named_raters
from peerrank.data.reading import NOT_USED
from peerrank.errors import InputError
from peerrank.grading.enrolment import name_owners
from peerrank.grading.findings import QuestionResult
from peerrank.grading.options import GradeOptions
from peerrank.grading.questions import Gradable, choose_questions
from peerrank.grading.rubric import Rubric, read_rubric
from peerrank.io.api import as_judgements
from peerrank.io.people import People
from peerrank.io.reading_file import with_saved_options
from peerrank.notices import Notice
from peerrank.stats.arrays import Floats
from peerrank.wording import listed, quoted

_REVIEW_KEY = ["task", "item", "rater"]
_LARGEST_UTC_OFFSET = 14 * 3600
"""In seconds. Whether a review this close to the deadline is late can depend on the time zone."""


class ReviewExport(NamedTuple):
    """An assignment's reviews as they were read, and the options for reading and fitting them."""

    judgements: Judgements
    options: GradeOptions

    @property
    def names(self) -> set[str]:
        """The names to look for on the roster: the raters, and each item's authors or else its own id."""
        questions = self.judgements.questions
        raters = named_raters(questions)
        keys = {key for question in questions for key in question.item_keys()}
        return raters.union(*name_owners(keys, self.judgements.authors, use_item_ids=True).values())


class MainQuestion(NamedTuple):
    """The one question that gives the mark for the work."""

    question: Gradable
    criteria: Sequence[Gradable]
    """With a rubric, the criteria of which the question is the total."""
    maxima: dict[str, float]
    """With a rubric, each criterion's maximum by its name."""
    shares: dict[str, float]
    """With a rubric, each criterion's share of the total, from 0 to 1."""


@dataclass(eq=False, kw_only=True)
class Reviews:
    """The reviews that count: those that are complete, not of the reviewer's own work, and not held back."""

    table: pd.DataFrame
    """A row for each review, with the codes of its `item` and `rater`, its `score`, seconds `late`, and `comment`.

    The score is out of 100, and is NaN for rankings and on a curve. `late` is negative for a review that was early, and
    NaN without a deadline or a time.
    """
    criteria: pd.DataFrame
    """The same rows, with each criterion from 0 to 1. Without a rubric, the score is the only criterion."""
    maxima: dict[str, float]
    """With a rubric, each criterion's maximum by its name."""
    shares: dict[str, float]
    """With a rubric, each criterion's share of the total, from 0 to 1."""
    people: People
    """The names and addresses of those who go by a platform's numbers."""
    question: Gradable
    graded: QuestionResult
    """The fit of that question, on the scale of the reviews."""
    scale: Scale
    """What turns the fit's scores into marks out of 100."""
    gradebook_maximum: float | None
    """What the platform's gradebook has this work out of, if the export says."""
    owners: list[list[int]]
    """By item's code: the students whose work it is."""
    writers: list[list[int]]
    """By rater's code: the student whom the rater is, or the members of a group that reviews as one."""
    gold: Path | pd.DataFrame | None
    """The staff's grades, under the ids that the reviews have for the work."""
    plan: Plan | None
    held_back: pd.DataFrame
    """A row for each review that was held back, with its `rater`, `item`, `score` and `reason`."""
    strangers: dict[str, set[ItemKey]]
    """The reviewers who may be students under a name that the roster lacks, with the items that each reviewed."""
    reviewer_weights: dict[int, float]
    """The weight that the fit gave to each student who reviewed alone."""
    counts: dict[str, Any]
    """The fit's counts of what was read and left out."""
    settings: dict[str, Any]
    """The fit's settings, which say how the file was read."""


def read_reviews(assignment: Assignment) -> ReviewExport:
    """Read the assignment's `reviews`, with their times and comments."""
    assert assignment.reviews is not None
    options = GradeOptions(**assignment.options, scale=assignment.scale, reading=assignment.reading)  # type: ignore[arg-type]
    with errors_under_key("reading", assignment):
        options = with_saved_options(options)
    context = [TIME, assignment.comments] if assignment.comments else [TIME]
    with errors_under_key("reviews", assignment):
        judgements = as_judgements(assignment.reviews, options, context=context)
    if criteria := _list_unread_criteria(judgements, assignment, options):
        options = replace(options, value=criteria)
        with errors_under_key("reviews", assignment):
            judgements = as_judgements(assignment.reviews, options, context=context)
    with errors_under_key("reviews", assignment):
        judgements = _select_task(judgements, assignment.name)
    total = judgements._total_question
    has_own_choice = assignment.rubric is not None or bool(options.value) or options.criteria == "sum"
    if not has_own_choice and any(question.name == total for question in judgements.questions):
        judgements = judgements.select([str(total)])
    return ReviewExport(judgements, options)


def _list_unread_criteria(judgements: Judgements, assignment: Assignment, options: GradeOptions) -> tuple[str, ...]:
    """Return the rubric's criteria if the reader passed over them all, as it does beside a total. Else return none."""
    if assignment.rubric is None or options.value or options.ignore or options.reading is not None:
        return ()
    with errors_under_key("rubric", assignment):
        rubric = _select_rubric_rows(read_rubric(assignment.rubric), assignment.name)
    unread = {folded(use.column) for use in judgements.columns if use.role == NOT_USED}
    names = tuple(dict.fromkeys(criterion.name for criterion in rubric))
    return names if unread.issuperset(map(folded, names)) else ()


def _select_task(judgements: Judgements, assignment_name: str) -> Judgements:
    """Keep the task named after the assignment, if there is one. That lets one file hold the whole term."""
    questions: list[Question] = []
    for question in judgements.questions:
        is_wanted_task = np.array([folded(task) == folded(assignment_name) for task in question.tasks])
        keep = is_wanted_task[question.item_task[question.item]]
        if not keep.any():
            continue
        if isinstance(question, Rankings):
            questions.append(take_places(question, keep))
        else:
            questions.append(take(question, keep))  # type: ignore[type-var]
    if questions:
        return replace(judgements, questions=tuple(questions))
    if folded(assignment_name) in map(folded, judgements._gradebook_maxima):
        raise InputError(f"the export lists {quoted(assignment_name)}, but has no scores for it.", code="no_judgements")
    if len(judgements._gradebook_maxima) > 1:
        raise InputError(
            f"the export holds {listed(judgements._gradebook_maxima, 20)}. Give the assignment one of those names.",
            code="several_questions",
        )
    return judgements


def choose_main_question(
    judgements: Judgements, assignment: Assignment, options: GradeOptions
) -> tuple[MainQuestion, list[Notice]]:
    """Return the rubric's total or, without a rubric, the only question that can be graded."""
    rubric = None
    if assignment.rubric is not None:
        rubric = _select_rubric_rows(read_rubric(assignment.rubric), assignment.name)
    chosen, notices = choose_questions(judgements, options, rubric, comments=set())
    if chosen.rubric_scores is not None:
        scores = chosen.rubric_scores
        maxima = scores.maximum.max().to_dict()
        return MainQuestion(scores.total, scores.criteria, maxima, scores.share.max().to_dict()), notices
    if len(chosen.questions) > 1:
        names = [question.name for question in chosen.questions]
        raise InputError(
            f"the reviews answer several questions: {listed(names, 20)}. Weigh them with the key 'rubric', or "
            f'choose one with options = {{ value = "{names[0]}" }}.',
            code="several_questions",
        )
    return MainQuestion(chosen.questions[0], criteria=(), maxima={}, shares={}), notices


def _select_rubric_rows(rubric: Rubric, assignment_name: str) -> Rubric:
    """Keep the criteria that have no task, and those of this assignment, which replace any of the same name.

    That lets one rubric serve the term. A rubric that does not name this assignment is returned whole.
    """
    assignment_rows = [criterion for criterion in rubric if folded(criterion.task) == folded(assignment_name)]
    if not assignment_rows:
        return rubric
    general_rows = [criterion for criterion in rubric if not criterion.task]
    by_name = {folded(criterion.name): criterion._replace(task="") for criterion in general_rows + assignment_rows}
    return tuple(by_name.values())


def tabulate_reviews(
    main: MainQuestion, judgements: Judgements, assignment: Assignment
) -> tuple[pd.DataFrame, pd.DataFrame, list[Notice]]:
    """Return the `table` and the `criteria` of `Reviews`, but with the scores still on their own scale."""
    question = main.question
    table = _by_review(
        question, item=question.item, rater=_per_place(question, question.rater), score=_review_scores(question)
    )
    # A rater may have placed one item in several lists, and those places make one review.
    table = table.groupby(level=_REVIEW_KEY, sort=False).agg({"item": "first", "rater": "first", "score": "mean"})
    criteria = _criteria_as_shares(table, main.criteria, main.maxima)

    # Times and comments come from the questions as they were read, since a rubric's total has neither.
    read_questions: Sequence[Question] = [
        question for question in judgements.questions if isinstance(question, Scores | Rankings)
    ] or judgements.questions
    notices = []
    table["late"] = np.nan
    deadline = assignment.deadline
    if deadline is not None:
        table["late"] = _collect_lateness(read_questions, deadline).reindex(table.index)
        zone_matters = (table["late"].abs() < _LARGEST_UTC_OFFSET).any()
        if deadline.tzinfo is None and times_are_in_utc(read_questions[0].context) and zone_matters:
            notices.append(deadline_in_utc(deadline=deadline))
    table["comment"] = ""
    if assignment.comments is not None:
        table["comment"] = _collect_comments(read_questions, assignment.comments).reindex(table.index).fillna("")
    return table.reset_index(drop=True), criteria.reset_index(drop=True), notices


def _criteria_as_shares(table: pd.DataFrame, criteria: Sequence[Gradable], maxima: Mapping[str, float]) -> pd.DataFrame:
    """Return each review's criteria from 0 to 1: as shares of their maxima or, without a rubric, of the range seen."""
    if not maxima:
        return (table[["score"]] - table["score"].min()) / (np.ptp(table["score"]) or 1)
    shares = {}
    for criterion in criteria:
        share = _by_review(criterion, score=_review_scores(criterion))["score"] / maxima[criterion.name]
        shares[criterion.name] = share.groupby(level=_REVIEW_KEY).mean().reindex(table.index)
    return pd.DataFrame(shares)


def _collect_lateness(questions: Sequence[Question], deadline: datetime) -> pd.Series:
    """Return the seconds by which each review's last answer was late."""
    tables = []
    for question in questions:
        tables.append(_by_review(question, late=_per_place(question, seconds_late(question.context, deadline))))
    return pd.concat(tables)["late"].groupby(level=_REVIEW_KEY).max()


def _collect_comments(questions: Sequence[Question], column: str) -> pd.Series:
    """Return each review's distinct comments, one on each line."""
    tables = [_by_review(question, text=_per_place(question, question.context[column])) for question in questions]
    comments = pd.concat(tables).reset_index()
    comments = comments[comments["text"] != ""].drop_duplicates()
    return (comments["text"] + "\n").groupby([comments[key] for key in _REVIEW_KEY]).sum()


def _by_review(question: Question, **columns: Any) -> pd.DataFrame:
    """Return a row for each score or place in a list, indexed by the ids of its task, item and rater."""
    tasks = question.tasks[question.item_task[question.item]]
    raters = question.raters[_per_place(question, question.rater)]
    index = pd.MultiIndex.from_arrays([tasks, question.items[question.item], raters], names=_REVIEW_KEY)
    return pd.DataFrame(columns, index)


def _per_place(question: Question, values: Any) -> Any:
    """Repeat each ranking's value, such as its rater, for each item in it. Other questions' values stay as they are."""
    return values[question.place_list] if isinstance(question, Rankings) else values


def _review_scores(question: Gradable) -> Floats:
    """Return the scores. A place in a ranking gets its wins less its losses, scaled so that they run from -1 to 1."""
    if isinstance(question, Scores):
        return question.score
    return question.net_wins / np.maximum(question.lengths - 1, 1)[question.place_list]
