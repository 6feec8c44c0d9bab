"""One call to `grade`, from the input to the result. Each stage returns its result and its warnings."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from peerrank.data.judgements import Judgements, with_index
from peerrank.data.names import pick
from peerrank.data.questions import DEFAULT_TASK, Answers, Scores
from peerrank.errors import InputError
from peerrank.grading.criteria import make_criteria_add_up
from peerrank.grading.enrolment import Enrolment, read_enrolment
from peerrank.grading.findings import QuestionResult, tabulate
from peerrank.grading.fitting import Fitted, fit_question
from peerrank.grading.friends import find_friends, warn_of_friends
from peerrank.grading.gold import read_anchors
from peerrank.grading.gradebook import build_gradebook
from peerrank.grading.notices import about_fits, about_input, about_results
from peerrank.grading.options import GradeOptions
from peerrank.grading.questions import ChosenQuestions, Gradable, choose_evidence, choose_questions
from peerrank.grading.regrade import suggest_regrades
from peerrank.grading.report.feedback import Feedback, find_comment_questions
from peerrank.grading.result import GradeResult
from peerrank.grading.rubric import Rubric, read_rubric
from peerrank.grading.self_reviews import Authors, author_codes, keep_peer_reviews, likely_authors
from peerrank.io.api import Input, as_judgements
from peerrank.io.gold_and_weights import read_weights
from peerrank.io.people import People
from peerrank.io.reading_file import load_reading, with_saved_options
from peerrank.io.reliabilities import reliabilities_in
from peerrank.notices import Notice
from peerrank.options import takes
from peerrank.report.result import combine_questions, paths_among
from peerrank.stats.arrays import Floats
from peerrank.stats.threads import run_side_by_side
from peerrank.wording import listed


@takes(GradeOptions)
def grade(data: Input, options: GradeOptions) -> GradeResult:
    """Score the items from scores, rankings or pairs, and judge their raters.

    Parameters
    ----------
    data : Judgements, or anything that `read` takes
    {options}

    Examples
    --------
    >>> result = peerrank.grade("examples/class/reviews.csv", top=5)
    >>> int(result.items["p_top"].sum().round())
    5
    """
    options = with_saved_options(options)
    rubric = None if options.rubric is None else read_rubric(options.rubric)
    judgements = _read_judgements(data, options, rubric)
    comments = _choose_comments(judgements, options)

    chosen, choice_notices = choose_questions(judgements, options, rubric, {question.name for question in comments})
    enrolment, roster_notices = read_enrolment(judgements, chosen.questions, options)
    authors = judgements.authors if enrolment is None else enrolment.authors
    peer_reviews, self_review_notices = _remove_self_reviews(chosen.questions, authors, options)
    evidence, evidence_notices = _choose_all_evidence(peer_reviews, options)
    anchors, gold_notices = read_anchors(evidence, chosen.rubric_scores, judgements, options.gold)
    fits, weight_notices = _fit_questions(evidence, anchors, chosen, judgements.people, options)
    graded, fit_notices = _tabulate_fits(fits, chosen, judgements, enrolment, options)

    main_results = graded[: chosen.n_main_questions]
    friends, friend_notices = _search_for_friends(peer_reviews[: chosen.n_main_questions], authors, options)
    next_pairs, pair_notices = _choose_next_pairs(graded, authors, options.next_pairs)
    gradebook, gradebook_notices = build_gradebook(main_results, enrolment, judgements._gradebook_maxima)

    notices = [
        *judgements.warnings,
        *options.warn_of_ignored_options(),
        *choice_notices,
        *roster_notices,
        *self_review_notices,
        *evidence_notices,
        *gold_notices,
        *weight_notices,
        *fit_notices,
        *friend_notices,
        *pair_notices,
        *gradebook_notices,
    ]
    return GradeResult(
        items=with_index(combine_questions([result.items for result in graded]), judgements),
        regrade=_list_regrades(main_results, options),
        gradebook=gradebook,
        friends=friends,
        next_pairs=next_pairs,
        counts=_count_evidence(judgements, evidence, has_rubric=rubric is not None),
        warnings=list(dict.fromkeys(notices)),
        settings=_record_settings(judgements, rubric, options),
        _inputs=paths_among(
            data, options.gold, options.roster, reliabilities_in(options.reliability_from), options.rubric
        ),
        _reading=judgements._reading,
        _graded=graded,
        _feedback=_gather_feedback(judgements, comments, chosen, enrolment, options),
    )


def _read_judgements(data: Input, options: GradeOptions, rubric: Rubric | None) -> Judgements:
    """Read the input. A rubric says which columns are scores, unless it has rows for tasks that the input may lack."""
    if rubric is None or isinstance(data, Judgements) or any(criterion.task for criterion in rubric):
        return as_judgements(data, options, options.context_columns)
    criterion_names = [criterion.name for criterion in rubric]
    value_columns = tuple(dict.fromkeys([*criterion_names, *options.value]))
    try:
        judgements = as_judgements(data, replace(options, value=value_columns), options.context_columns)
    except InputError as error:
        if not options.value:
            # The reader blames --value for a name that came from the rubric.
            error.args = (re.sub(r"--value(?= '.*' matches)", "the rubric's criterion", str(error)),)
        raise
    _refuse_criteria_left_out(judgements, options)
    return judgements


def _refuse_criteria_left_out(judgements: Judgements, options: GradeOptions) -> None:
    """Stop if the rubric has brought back a column of scores that the user's reading or `--ignore` leaves out."""
    if judgements.format != "table":
        return
    columns = [use.column for use in judgements.columns]
    left_out = set()
    for wanted in options.ignore:
        with suppress(InputError):  # It may name a nested field, which is none of the file's own columns.
            left_out.add(columns[pick(columns, wanted, "column", "--ignore")])
    saved = None if options.reading is None else load_reading(options.reading)
    if saved is not None:
        left_out.update(use.column for table in saved.tables for use in table.columns if use.role != "value")
    left_out.difference_update(options.value)
    names = [question.name for question in judgements.questions if question.kind == "scores"]
    if counted_anyway := [name for name in names if name in left_out]:
        raise InputError(
            f"The reading leaves out {listed(counted_anyway)}, which the rubric counts. "
            "Read every criterion as scores, or remove its row from the rubric.",
            code="bad_rubric",
        )


def _choose_comments(judgements: Judgements, options: GradeOptions) -> list[Answers]:
    """Return the comments to hand out. A comment can give its writer away, so `--value` must ask for it by name."""
    if options.feedback and options.value:
        return find_comment_questions(judgements)
    return []


def _remove_self_reviews(
    questions: Sequence[Gradable], authors: Authors, options: GradeOptions
) -> tuple[list[Gradable], list[Notice]]:
    peer_reviews = []
    notices = []
    for question in questions:
        kept, question_notices = keep_peer_reviews(question, authors, options)
        peer_reviews.append(kept)
        notices += question_notices
    return peer_reviews, notices


def _choose_all_evidence(questions: Sequence[Gradable], options: GradeOptions) -> tuple[list[Gradable], list[Notice]]:
    """Return each question in the form that the method takes: as scores, or as an order."""
    evidence = []
    notices = []
    for question in questions:
        converted, question_notices = choose_evidence(question, options)
        evidence.append(converted)
        notices += question_notices
    return evidence, notices


def _fit_questions(
    questions: Sequence[Gradable],
    anchors: Sequence[Floats | None],
    chosen: ChosenQuestions,
    people: People,
    options: GradeOptions,
) -> tuple[list[Fitted], list[Notice]]:
    """Fit each question, and make a rubric's criteria add up to its total. The warnings are about earlier weights."""
    jobs = []
    notices = []
    for question, staff_grades, question_options in zip(questions, anchors, chosen.options_for(options), strict=True):
        weights, weight_notices = _read_earlier_weights(question, people, options)
        jobs.append(partial(fit_question, question, question_options, staff_grades, weights))
        notices += weight_notices
    # The exact search stops at a time limit, so it would find less if it had to share the processor.
    fits = [job() for job in jobs] if options.exact else run_side_by_side(jobs, size=max(map(len, questions)))
    if chosen.rubric_scores is not None:
        fits = make_criteria_add_up(fits[0], fits[1:], chosen.rubric_scores)
    return fits, notices


def _read_earlier_weights(
    question: Gradable, people: People, options: GradeOptions
) -> tuple[Floats | None, list[Notice]]:
    """Return each rater's weight from `--reliability-from`, with NaN for a new rater."""
    if options.reliability_from is None:
        return None, []
    if question.anonymous or not options.chosen_method.models_raters:
        return None, [about_input.earlier_reliabilities_unused()]
    return read_weights(
        options.reliability_from, question.raters, unknown=np.nan, question=question.name, people=people
    )


def _tabulate_fits(
    fits: Sequence[Fitted],
    chosen: ChosenQuestions,
    judgements: Judgements,
    enrolment: Enrolment | None,
    options: GradeOptions,
) -> tuple[list[QuestionResult], list[Notice]]:
    """Turn each fit into its tables, and its caveats into warnings."""
    shown_authors = judgements.authors
    if enrolment is not None:
        shown_authors = enrolment.students | dict(judgements.authors)
    jobs = [
        partial(tabulate, fitted, question_options, judgements.titles, shown_authors)
        for fitted, question_options in zip(fits, chosen.options_for(options), strict=True)
    ]
    graded = run_side_by_side(jobs, size=max(len(fitted.question) for fitted in fits))
    notices = []
    for result in graded:
        name = result.name if len(fits) > 1 else None
        notices += about_fits.word_caveats(result.fit.caveats, name)
        notices += _warn_of_camps(result, name)
    return graded, notices


def _warn_of_camps(result: QuestionResult, question: str | None) -> list[Notice]:
    camps = result.fit.camps
    if camps is None:
        return []
    raters = result.raters
    notice = about_results.camps(
        question=question,
        sizes=(int((raters["camp"] == 1).sum()), int((raters["camp"] == 2).sum())),
        correlation=camps.correlation,
        leader=camps.leader,
        staff_side=camps.staff_side,
        has_staff_grades="staff_graded" in result.items,
        has_equal_weights=bool((raters["weight"] == 1).all()),
    )
    return [notice]


def _search_for_friends(
    questions: Sequence[Gradable], authors: Authors, options: GradeOptions
) -> tuple[pd.DataFrame | None, list[Notice]]:
    """Return the pairs of raters who mark each other up, or None.

    Only the first question with scores is searched. Otherwise every question would be another chance of a false alarm.
    """
    scores = next((question for question in questions if isinstance(question, Scores)), None)
    if not options.reliability or scores is None:
        return None, []
    authors = likely_authors(scores, authors)
    if not authors:
        return None, []
    friends = find_friends(scores, authors)
    if friends.empty:
        return None, []
    return friends.assign(question=scores.name), warn_of_friends(friends)


def _choose_next_pairs(
    graded: Sequence[QuestionResult], authors: Authors, count: int | None
) -> tuple[pd.DataFrame | None, list[Notice]]:
    """Return the pairs to judge next, or None.

    They are chosen by the first question that holds pairs, since a judge answers every question about a pair at once.
    """
    fitted = next((result.fitted for result in graded if result.fitted.pairs), None)
    if count is None or fitted is None or fitted.pairs is None:
        return None, []
    question = fitted.question
    own_work = author_codes(question, likely_authors(question, authors))
    table = fitted.pairs.next_pairs(fitted.fit, fitted.group, own_work, lower_is_better=fitted.lower_is_better)
    if question.tasks.tolist() == [DEFAULT_TASK]:
        table = table.drop(columns="task")
    if question.anonymous:
        table = table.drop(columns="rater")
    if len(table) < count:
        return table, [about_results.too_few_pairs(found=len(table), wanted=count)]
    return table, []


def _list_regrades(graded: Sequence[QuestionResult], options: GradeOptions) -> pd.DataFrame | None:
    if options.regrade is None:
        return None
    tables = [suggest_regrades(result.items, result.reviews, options.regrade, options.top) for result in graded]
    return combine_questions(tables)


def _count_evidence(judgements: Judgements, evidence: Sequence[Gradable], *, has_rubric: bool) -> dict[str, Any]:
    """Count what was graded. A rubric's totals are made from its criteria, so they are no further judgements."""
    counts = replace(judgements, questions=tuple(evidence)).counts
    if has_rubric:
        counts["judgements"] -= len(evidence[0])
    return counts


def _record_settings(judgements: Judgements, rubric: Rubric | None, options: GradeOptions) -> dict[str, Any]:
    settings = options.settings()
    settings["source"] = judgements.source
    settings["format"] = judgements.format
    settings["reading"] = dict(judgements.reading)
    if rubric is not None:
        settings["rubric"] = [criterion._asdict() for criterion in rubric]
    return settings


def _gather_feedback(
    judgements: Judgements,
    comments: Sequence[Answers],
    chosen: ChosenQuestions,
    enrolment: Enrolment | None,
    options: GradeOptions,
) -> Feedback | None:
    """Return what the feedback pages show besides the results, or None if no pages were asked for."""
    if not options.feedback:
        return None
    # The sum of these criteria has already given the warnings about self-reviews.
    authors = judgements.authors if enrolment is None else enrolment.authors
    criteria, _ = _remove_self_reviews(chosen.summed_criteria, authors, options)
    return Feedback(judgements, comments, enrolment, chosen.rubric_scores, criteria)
