"""The stage of `agree` that compares two raters, models with people, groups, and raters with their earlier answers."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from peerrank.agreement import notices
from peerrank.agreement.coding import code_question, code_with_usual_distance
from peerrank.agreement.coefficients.names import ORDERED_LEVELS
from peerrank.agreement.kinds import analyse_question
from peerrank.agreement.options import AgreeOptions
from peerrank.agreement.order_in_doubt import choose_unordered_lead
from peerrank.agreement.question import QuestionResult
from peerrank.agreement.selection import Grouping, Selection
from peerrank.coefficients.pool import RatingPool
from peerrank.data.build import take
from peerrank.data.judgements import Judgements
from peerrank.data.numbers import parse_numbers
from peerrank.data.questions import Answers, Scores
from peerrank.notices import Notice
from peerrank.progress import report_progress

if TYPE_CHECKING:
    from peerrank.similarity.measure import Measure

_SINGLE_ANSWER_LEVELS = ("nominal", *ORDERED_LEVELS)


def add_comparisons(
    results: list[QuestionResult],
    selection: Selection,
    grouping: Grouping | None,
    judgements: Judgements,
    measure: "Measure | None",
    options: AgreeOptions,
) -> tuple[list[QuestionResult], list[Notice]]:
    """Add to each result, in place, the comparisons that its design or the options call for.

    A result's own question holds only the people's judgements, while the one in `selection` has the models' too.
    `measure` is the first measure of --soft.
    """
    warnings: list[Notice] = []
    for result, question in zip(results, selection.questions, strict=True):
        result.unordered_lead = choose_unordered_lead(result, judgements, options)
        if question.name in judgements._both_orders:
            result.tables["both_orders"] = judgements._both_orders[question.name]
        if selection.models:
            question, dropped_notices = _drop_worded_answers(question, result.level)
            warnings += dropped_notices
        _compare_two_raters(result, question, selection.pair, options)
        is_regions = result.level == "regions"
        if selection.models and not is_regions:
            _compare_models(result, question, selection.models, judgements, measure, options)
        if grouping:
            _compare_groups(result, grouping, measure, options)
        if options.raters and options.wants_details and result.question.earlier is not None and not is_regions:
            _compare_repeats(result, options)
    return results, warnings


def _drop_worded_answers(question: Scores | Answers, level: str) -> tuple[Scores | Answers, list[Notice]]:
    """Where the people's labels are taken as numbers, leave out the models' refusals and remarks."""
    if not (isinstance(question, Answers) and level in ORDERED_LEVELS):
        return question, []
    worded = np.isnan(parse_numbers(question.values).values)[question.code]
    warnings = []
    if worded.any():
        example = question.values[question.code[worded][0]]
        warnings.append(notices.model_answer_left_out(question=question.name, count=int(worded.sum()), example=example))
    return take(question, ~worded), warnings


def _compare_two_raters(
    result: QuestionResult, question: Scores | Answers, pair: list[str], options: AgreeOptions
) -> None:
    """Set the raters of --pair side by side or, without it, the only two people."""
    if not pair and options.wants_details and len(result.question.raters) == 2 and not question.anonymous:
        pair = result.question.raters.tolist()
    if len(pair) == 2 and set(pair) <= set(question.raters) and result.level in _SINGLE_ANSWER_LEVELS:
        from peerrank.agreement.two_raters import add_side_by_side

        raters = question.raters.tolist()
        coding = code_question(question, result.level)
        add_side_by_side(
            result, coding, question.raters, raters.index(pair[0]), raters.index(pair[1]), options.interval
        )


def _compare_models(
    result: QuestionResult,
    question: Scores | Answers,
    models: list[str],
    judgements: Judgements,
    measure: "Measure | None",
    options: AgreeOptions,
) -> None:
    """Test the models that answered this question against the people."""
    from peerrank.agreement.models.assess import assess_models, find_sample_differences
    from peerrank.agreement.models.comparison import Comparison

    model_codes = np.flatnonzero(np.isin(question.raters, models))
    if not len(model_codes):
        return
    report_progress("Testing the models")
    coding, pool = code_with_usual_distance(question, result.level)
    distance = pool.distance
    if measure and isinstance(question, Answers) and result.level == "text":
        from peerrank.agreement.kinds.free_text import make_comparer

        distance = make_comparer(question, measure, options)
    people = RatingPool(coding.ratings.where(~np.isin(question.rater, model_codes)), distance)

    # The models are scored against the people's consensus, even if the user asked to see none.
    consensus = result.consensus
    if not options.consensus:
        consensus = analyse_question(result.question, options.only(consensus="auto")).consensus
    comparison = Comparison(question, result.level, coding, people, model_codes.tolist(), consensus, options)
    result.tables |= assess_models(comparison, judgements.texts)
    result.sample_differences = find_sample_differences(comparison)


def _compare_groups(
    result: QuestionResult, grouping: Grouping, measure: "Measure | None", options: AgreeOptions
) -> None:
    """Compute the question's coefficients again in each group of --by, at the same level and with the same lead."""
    from peerrank.agreement.groups import add_groups, assign_groups

    names = [name for name in result.coefficients if name not in ("soft_kappa_corrected", "soft_kappa_audited")]
    level = result.level if result.level in _SINGLE_ANSWER_LEVELS and not options.soft else None
    group_options = options.only(coefficients=names, level=level)

    def analyse_group(question: Scores | Answers) -> QuestionResult:
        if measure and isinstance(question, Answers) and result.level == "text":
            from peerrank.agreement.kinds.free_text import FreeTextAnalysis

            group_result = FreeTextAnalysis(question, group_options, measure).run()
        else:
            group_result = analyse_question(question, group_options)
        return replace(group_result, lead=result.lead)

    groups = assign_groups(result.question, grouping.column, grouping.period)
    add_groups(result, groups, analyse_group, options.interval)


def _compare_repeats(result: QuestionResult, options: AgreeOptions) -> None:
    from peerrank.agreement.repeats import retest_table

    retest = retest_table(result.question, result.level, options.coverage)
    if len(retest):
        result.tables["retest"] = retest
