"""The estimators for comparisons of two items."""

from collections.abc import Callable, Hashable, Iterable
from typing import Any, SupportsFloat

import numpy as np

from peerrank.errors import InputError
from peerrank.estimators.arguments import as_columns, as_flags, check_positive
from peerrank.estimators.classic.comparisons import Comparisons
from peerrank.estimators.classic.fit import SCORE_VARIANCE, ClassicFit, ClassicSettings
from peerrank.estimators.classic.ordinal import fit_bradley_terry, fit_thurstone
from peerrank.estimators.classic.solver import MAX_ITER, TOL
from peerrank.estimators.ids import CodedIds, code_exactly
from peerrank.estimators.orders import OrderCall
from peerrank.estimators.results import RankingResult, earlier_codings


def bradley_terry(
    winners: Iterable[Hashable],
    losers: Iterable[Hashable],
    *,
    ties: Iterable[int | np.bool_] | None = None,
    weights: Iterable[SupportsFloat] | None = None,
    raters: Iterable[Hashable] | None = None,
    prior_variance: float = SCORE_VARIANCE,
    start: RankingResult | None = None,
    max_iter: int = MAX_ITER,
    tol: float = TOL,
) -> RankingResult:
    """Score items from pairs, by the model of Bradley and Terry (1952).

    Item i beats item j with probability logistic(r (s_i - s_j)), where s is a score and r is the rater's reliability.
    The result is the posterior mode under the priors of Raman and Joachims (2014), so an item that never wins still
    gets a finite score. Ties follow Rao and Kupper (1967).

    Parameters
    ----------
    winners : ids
        The item that won each pair. An id is any hashable value.
    losers : ids
        The item that lost it.
    ties : booleans, optional
        True for a pair that was a draw. Its two items may stand in either order.
    weights : numbers, optional
        How often each pair counts. A weight may be fractional, or 0.
    raters : ids, optional
        Who judged each pair. If they are given, their reliabilities are fitted too. Otherwise r is 1.
    prior_variance : float, default 9
        The variance of the scores' normal prior. A large one, such as 1e6, comes close to maximum likelihood.
    start : RankingResult, optional
        An earlier result of this function, to begin the search from. Items, raters and pairs may have changed since.
        The refit is quickest if the new pairs come last. With `raters` there can be several optima, so the search
        begins afresh whenever pairs have changed, or have grown by 1% since it last did.
    max_iter : int, default 200
        The most steps of Newton's method.
    tol : float, default 5e-9
        The search stops when the error left in each score is below this.

    Examples
    --------
    >>> from peerrank.estimators import bradley_terry
    >>> result = bradley_terry(winners=["a", "a", "b", "c"], losers=["b", "c", "c", "b"])
    >>> result.items, result.scores.round(2).tolist()
    (['a', 'b', 'c'], [1.57, -0.78, -0.78])
    """
    columns = as_columns({"winners": winners, "losers": losers}, ties=ties, weights=weights, raters=raters)
    return _fit_pairs("bradley_terry", fit_bradley_terry, columns, prior_variance, start, max_iter, tol)


def thurstone(
    winners: Iterable[Hashable],
    losers: Iterable[Hashable],
    *,
    ties: Iterable[int | np.bool_] | None = None,
    weights: Iterable[SupportsFloat] | None = None,
    raters: Iterable[Hashable] | None = None,
    prior_variance: float = SCORE_VARIANCE,
    start: RankingResult | None = None,
    max_iter: int = MAX_ITER,
    tol: float = TOL,
) -> RankingResult:
    """Score items from pairs, by case V of Thurstone's (1927) law of comparative judgement.

    Item i beats item j with probability Φ(√r (s_i - s_j)), where Φ is the normal distribution function, s is a score
    and r is the rater's reliability. Ties follow Glenn and David (1960). The priors are those of `bradley_terry`.

    Parameters
    ----------
    winners, losers, ties, weights, raters, prior_variance, start, max_iter, tol
        These are as for `bradley_terry`.

    Examples
    --------
    >>> from peerrank.estimators import thurstone
    >>> result = thurstone(["a", "a", "b"], ["b", "c", "c"], ties=[False, False, True])
    >>> result.items, result.scores.round(2).tolist()
    (['a', 'b', 'c'], [1.95, -0.98, -0.98])
    """
    columns = as_columns({"winners": winners, "losers": losers}, ties=ties, weights=weights, raters=raters)
    return _fit_pairs("thurstone", fit_thurstone, columns, prior_variance, start, max_iter, tol)


def _fit_pairs(
    function: str,
    method: Callable[[Comparisons, ClassicSettings], ClassicFit],
    columns: dict[str, list[Any]],
    prior_variance: float,
    start: RankingResult | None,
    max_iter: int,
    tol: float,
) -> RankingResult:
    """Fit a classic `method` on behalf of the public `function`, whose arguments are in `columns`."""
    check_positive("prior_variance", prior_variance)
    earlier_items, _ = earlier_codings(start, function)
    items = code_exactly({"winners": columns["winners"], "losers": columns["losers"]}, earlier_items)
    _refuse_item_against_itself(items)
    winner, loser = items.codes
    tied = as_flags("ties", columns["ties"]) if "ties" in columns else np.zeros(len(winner), dtype=np.bool_)

    call = OrderCall(function, columns, items, start)
    comparisons = Comparisons(
        first=winner,
        second=loser,
        tied=tied,
        rater=call.rater,
        count=call.count,
        item_task=call.item_task,
        n_raters=call.n_raters,
    )
    has_ties = bool(call.count[tied].any())
    settings = call.settings(max_iter, tol, model_ties=has_ties, score_variance=prior_variance)
    return call.result(method(comparisons, settings))


def _refuse_item_against_itself(items: CodedIds) -> None:
    winner, loser = items.codes
    is_same = winner == loser
    if is_same.any():
        pair = int(is_same.argmax())
        raise InputError(
            f"`winners[{pair}]` and `losers[{pair}]` are both {items.ids[winner[pair]]!r:.80}. "
            "A pair needs two different items."
        )
