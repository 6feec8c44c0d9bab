"""The estimator for scores that raters gave on a common scale."""

from collections.abc import Hashable, Iterable
from typing import SupportsFloat

import numpy as np

from peerrank.estimators.arguments import as_columns, as_numbers, as_weights, check_stopping, refuse_any
from peerrank.estimators.classic.cardinal import Reviews, fit_bias_and_precision, fit_mean
from peerrank.estimators.classic.fit import ClassicSettings, Start
from peerrank.estimators.classic.solver import MAX_ITER, TOL
from peerrank.estimators.ids import CodedIds, carry_over, code_exactly
from peerrank.estimators.refits import follow_lineage
from peerrank.estimators.results import Origin, ScoreResult, earlier_codings


def average_scores(
    items: Iterable[Hashable],
    raters: Iterable[Hashable],
    scores: Iterable[SupportsFloat],
    *,
    correct_bias: bool = False,
    weights: Iterable[SupportsFloat] | None = None,
    start: ScoreResult | None = None,
    max_iter: int = MAX_ITER,
    tol: float = TOL,
) -> ScoreResult:
    """Score each item by the mean of its reviews, and measure how closely each rater follows the others.

    This is the score averaging of Raman and Joachims (2014). A rater's reliability is the precision of their scores
    about the other raters' mean, where 1 is typical. It does not change the items' scores.

    With `correct_bias`, the model follows PG1 of Piech and others (2013). A standardised review is normal, with the
    item's score plus the rater's bias as its mean, and the rater's reliability as its precision. A score can then lie
    outside the range of the reviews. For students' grades, prefer the default model of `grade`, which also withstands
    careless raters.

    Parameters
    ----------
    items : ids
        The item of each review. An id is any hashable value.
    raters : ids
        Who gave each review. If a rater reviewed an item twice, both reviews count.
    scores : numbers
        The score of each review.
    correct_bias : bool, default False
        Whether to allow for raters who are harsh, lenient or noisy.
    weights : positive numbers, optional
        How much each review counts towards its item's score. The plain mean's reliabilities ignore the weights. With
        `correct_bias`, a weight multiplies the review's precision, so its size matters, and 1 is an ordinary review.
    start, max_iter, tol
        These are as for `bradley_terry`, and matter only with `correct_bias`.

    Examples
    --------
    >>> from peerrank.estimators import average_scores
    >>> result = average_scores(["x", "x", "y", "y"], ["ana", "ben", "ana", "cho"], [7, 9, 4, 5])
    >>> result.items, result.scores.tolist()
    (['x', 'y'], [8.0, 4.5])
    """
    columns = as_columns({"items": items, "raters": raters, "scores": scores}, weights=weights)
    check_stopping(max_iter, tol)
    earlier_items, earlier_raters = earlier_codings(start, "average_scores")
    coded_items = code_exactly({"items": columns["items"]}, earlier_items)
    coded_raters = code_exactly({"raters": columns["raters"]}, earlier_raters)
    score = as_numbers("scores", columns["scores"])
    weight = as_weights(columns.get("weights"), len(score))
    refuse_any("weights", columns.get("weights", []), weight == 0, "must be above 0. Leave that review out")

    item_task = np.zeros(len(coded_items.ids), dtype=np.int64)
    reviews = Reviews(coded_items.codes[0], coded_raters.codes[0], score, weight, item_task)
    lineage, may_resume = follow_lineage(start._origin.lineage if start else None, columns)
    earlier = _align_start(start, coded_items, coded_raters) if may_resume else None
    settings = ClassicSettings(start=earlier, max_iter=max_iter, tol=tol)
    fit = fit_bias_and_precision(reviews, settings) if correct_bias else fit_mean(reviews, settings)
    assert fit.reliability is not None
    return ScoreResult(
        items=list(coded_items.ids),
        scores=fit.score,
        raters=list(coded_raters.ids),
        reliabilities=fit.reliability,
        biases=fit.bias,
        converged=fit.converged,
        _origin=Origin("average_scores", coded_items, coded_raters, lineage),
    )


def _align_start(earlier: ScoreResult | None, items: CodedIds, raters: CodedIds) -> Start | None:
    """Put an earlier result in the order of the present codes. A plain mean is no start for the model with biases."""
    if earlier is None or earlier.biases is None:
        return None
    return Start(
        score=carry_over(earlier.items, earlier.scores, items.ids),
        reliability=carry_over(earlier.raters, earlier.reliabilities, raters.ids),
        bias=carry_over(earlier.raters, earlier.biases, raters.ids),
    )
