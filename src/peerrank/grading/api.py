"""One call to `grade`, from the input to the result."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from peerrank.data.judgements import Judgements
from peerrank.errors import Notice
from peerrank.grading.fitting import fit_question
from peerrank.grading.options import GradeOptions
from peerrank.grading.questions import Gradable, as_evidence, gradable_questions, without_self_reviews
from peerrank.grading.report.camps import camp_warnings
from peerrank.grading.report.feedback import comment_questions, comments_of
from peerrank.grading.report.notices import notices
from peerrank.grading.result import GradeResult
from peerrank.grading.tables import QuestionResult, tabulated
from peerrank.io.api import Input, as_judgements
from peerrank.options import takes
from peerrank.report.result import paths_among, stacked
from peerrank.stats.arrays import Floats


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
    judgements = as_judgements(data, options)
    warnings: list[Notice] = [*judgements.warnings, *options.ignored()]
    # A comment can give its writer away, so only those that were asked for by name are handed out.
    remarks = comment_questions(judgements) if options.feedback and options.value else []
    comments, scale_given = {one.name for one in remarks}, options.scale is not None
    questions = gradable_questions(judgements, options, comments, warnings, scale_given=scale_given)
    enrolment = None
    if options.roster is not None:
        from peerrank.grading.gradebook import read_enrolment

        enrolment = read_enrolment(
            options.roster, options.student, options.group, questions, judgements.authors, warnings
        )
    authors = judgements.authors if enrolment is None else enrolment.authors
    questions = [as_evidence(without_self_reviews(one, authors, warnings), options, warnings) for one in questions]

    graded = []
    for question, anchors in zip(questions, _anchors(questions, judgements, options.gold, warnings), strict=True):
        weights = _weights(question, options.reliability_from, options, warnings)
        fitted = fit_question(question, options, anchors, weights)
        graded.append(tabulated(fitted, options, judgements.titles))
        warnings += notices(fitted.fit.caveats) + camp_warnings(graded[-1], named=len(questions) > 1)

    gradebook = None
    if enrolment is not None:
        from peerrank.grading.gradebook import gradebook_of

        gradebook = gradebook_of(graded, enrolment.owners, enrolment.roster, warnings)
    return GradeResult(
        items=stacked([one.items for one in graded]),
        regrade=_regrade_list(graded, options),
        gradebook=gradebook,
        counts=replace(judgements, questions=tuple(questions)).counts,
        warnings=list(dict.fromkeys(warnings)),
        settings=options.settings()
        | {"source": judgements.source, "format": judgements.format, "reading": dict(judgements.reading)},
        _inputs=paths_among(data, options.gold, options.roster, options.reliability_from),
        _graded=graded,
        _comments=comments_of(remarks) if options.feedback else None,
    )


def _anchors(
    questions: Sequence[Gradable], judgements: Judgements, gold: Any, warnings: list[Notice]
) -> list[Floats | None]:
    """For each question, its staff grades by item: those in the export, and over them those of `gold`."""
    anchors: list[Floats | None] = []
    for question in questions:
        known = {} if gold is False else dict(question.gold)
        if gold is not None and gold is not False:
            from peerrank.io.gold_and_weights import read_gold

            rivals = [one.name for one in judgements.questions]
            given, notes = read_gold(gold, question, rivals=rivals, by_name=len(questions) > 1)
            known |= given
            warnings += notes
        grades = np.array([known.get(key, np.nan) for key in question.item_keys()] if known else [], dtype=np.float64)
        anchors.append(None if np.isnan(grades).all() else grades)
    return anchors


def _weights(question: Gradable, earlier: Any, options: GradeOptions, warnings: list[Notice]) -> Floats | None:
    if earlier is None:
        return None
    if question.anonymous or options.method == "scavg":
        warnings.append(
            Notice(
                "option_ignored", "--reliability-from does not apply to the plain mean or to unnamed raters; ignored."
            )
        )
        return None
    from peerrank.io.gold_and_weights import read_weights

    weights, notes = read_weights(earlier, question.raters, unknown=np.nan, question=question.name)
    warnings += notes
    return weights


def _regrade_list(graded: Sequence[QuestionResult], options: GradeOptions) -> pd.DataFrame | None:
    if options.regrade is None:
        return None
    from peerrank.grading.regrade import regrade_list

    return stacked([regrade_list(one.items, one.reviews, options.regrade, options.top) for one in graded])
