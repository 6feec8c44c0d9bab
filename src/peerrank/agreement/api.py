"""One call to `agree`, from the input to the result."""

from dataclasses import replace
from typing import NamedTuple

import pandas as pd

from peerrank.agreement import notices
from peerrank.agreement.checks import check_results
from peerrank.agreement.comparisons import add_comparisons
from peerrank.agreement.gate import describe_failures
from peerrank.agreement.generalizability.run import add_studies
from peerrank.agreement.kinds import analyse_question
from peerrank.agreement.options import AgreeOptions
from peerrank.agreement.question import QuestionResult, SoftRun
from peerrank.agreement.result import AgreeResult, join_tables
from peerrank.agreement.selection import read_input, select_questions
from peerrank.data.judgements import Judgements
from peerrank.data.questions import Answers, Question, Scores
from peerrank.io.api import Input
from peerrank.io.people import People
from peerrank.io.reading_file import with_saved_options
from peerrank.io.reliabilities import reliabilities_in
from peerrank.notices import Notice
from peerrank.options import takes
from peerrank.report.result import paths_among
from peerrank.stats.arrays import Floats


class _EarlierWeights(NamedTuple):
    """The raters' votes from `--reliability-from`, or None without it, and the warnings from reading them."""

    weights: Floats | None
    notices: list[Notice]


@takes(AgreeOptions)
def agree(data: Input, options: AgreeOptions) -> AgreeResult:
    """Measure agreement, decide each item, and judge the raters.

    `coefficients=[]`, `consensus=None`, `raters=False` and `intervals=False` each skip that work.

    Parameters
    ----------
    data : Judgements, or anything that `read` takes
    {options}

    Examples
    --------
    >>> result = peerrank.agree("examples/tickets/labels.csv")
    >>> result.raters.query("flag == 'at chance'")["rater"].tolist()
    ['gus']
    """
    options = with_saved_options(options)
    judgements, grouping = read_input(data, options)
    selection, selection_notices = select_questions(judgements, options)
    soft_run, soft_notices = _compare_texts(selection.people_only, options)
    results, analysis_notices = _analyse_questions(selection.people_only, soft_run, judgements.people, options)
    results, comparison_notices = add_comparisons(results, selection, grouping, judgements, soft_run.measure, options)
    results, study_notices = add_studies(results, judgements, options)
    queue = _queue_for_relabelling(results, judgements, options)

    counts = replace(judgements, questions=tuple(selection.questions)).counts
    counts["judgements"] += sum(len(result.tables.get("both_orders", ())) for result in results)
    result_notices = check_results(results, judgements.warnings, counts["items"], options)
    warnings = [
        *judgements.warnings,
        *selection_notices,
        *soft_notices,
        *analysis_notices,
        *comparison_notices,
        *study_notices,
        *result_notices,
    ]
    origin = {"source": judgements.source, "format": judgements.format, "reading": dict(judgements.reading)}
    return AgreeResult(
        **join_tables(results, judgements, queue),
        failures=describe_failures(results, judgements, options),
        counts=counts,
        warnings=list(dict.fromkeys(warnings)),
        settings=options.settings() | soft_run.settings | origin,
        _inputs=paths_among(
            data, options.gold, reliabilities_in(options.reliability_from), options.calibration, options.audited
        ),
        _reading=judgements._reading,
        _results=results,
        _judgements=judgements,
        _audit_sheet=soft_run.audit_sheet,
    )


def _compare_texts(questions: list[Scores | Answers], options: AgreeOptions) -> tuple[SoftRun, list[Notice]]:
    """Analyse the questions that --soft applies to. They go together, as they share the measures and one audit."""
    if not options.soft:
        return SoftRun(), []
    from peerrank.agreement.soft.run import run_soft_agreement

    return run_soft_agreement(questions, options)


def _analyse_questions(
    questions: list[Scores | Answers], soft_run: SoftRun, people: People, options: AgreeOptions
) -> tuple[list[QuestionResult], list[Notice]]:
    """Return a result for every question, analysing those that `soft_run` does not hold."""
    results = []
    weight_notices: list[Notice] = []
    for question in questions:
        if question.name in soft_run.results:
            results.append(soft_run.results[question.name])
        else:
            earlier = _read_earlier_weights(question, people, options)
            results.append(analyse_question(question, options, earlier.weights))
            weight_notices += earlier.notices
    return results, weight_notices


def _read_earlier_weights(question: Question, people: People, options: AgreeOptions) -> _EarlierWeights:
    if options.reliability_from is None:
        return _EarlierWeights(None, [])
    if question.anonymous:
        return _EarlierWeights(None, [notices.weights_for_unnamed_raters()])
    from peerrank.io.gold_and_weights import read_weights

    return _EarlierWeights(
        *read_weights(options.reliability_from, question.raters, question=question.name, people=people)
    )


def _queue_for_relabelling(
    results: list[QuestionResult], judgements: Judgements, options: AgreeOptions
) -> pd.DataFrame | None:
    if not options.relabel:
        return None
    from peerrank.agreement.relabel import build_queue

    return build_queue(results, options.relabel, judgements.texts)
