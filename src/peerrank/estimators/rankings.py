"""The estimators for rankings of several items."""

from collections.abc import Hashable, Iterable
from itertools import chain
from typing import Any, SupportsFloat

import numpy as np

from peerrank.errors import InputError
from peerrank.estimators.arguments import as_columns, as_list, check_positive
from peerrank.estimators.classic import mallows as mallows_model
from peerrank.estimators.classic.fit import SCORE_VARIANCE
from peerrank.estimators.classic.lists import Lists
from peerrank.estimators.classic.ordinal import fit_plackett_luce
from peerrank.estimators.classic.solver import MAX_ITER, TOL
from peerrank.estimators.ids import CodedIds, code_exactly
from peerrank.estimators.orders import OrderCall
from peerrank.estimators.results import RankingResult, earlier_codings
from peerrank.stats.arrays import Ints

_TIE_GROUPS = (set, list)
"""The types that hold tied items. Neither can be hashed, so neither can be mistaken for an id."""


def plackett_luce(
    rankings: Iterable[Iterable[Any]],
    *,
    model_ties: bool = False,
    weights: Iterable[SupportsFloat] | None = None,
    raters: Iterable[Hashable] | None = None,
    prior_variance: float = SCORE_VARIANCE,
    start: RankingResult | None = None,
    max_iter: int = MAX_ITER,
    tol: float = TOL,
) -> RankingResult:
    """Score items from rankings, by the model of Plackett (1975) and Luce (1959).

    A rater fills the places from the top, and picks each of the remaining items with a probability in proportion to
    exp(r s), where s is its score and r is the rater's reliability. The priors are those of `bradley_terry`.

    Parameters
    ----------
    rankings : lists of ids
        Each ranking lists some of the items, with the best first. An id is any hashable value. Items that tie stand
        together in a set or a list, as in `["a", {"b", "c"}, "d"]`.
    model_ties : bool, default False
        Whether a tie is evidence that its items are alike (Breslow, 1974). Otherwise it leaves their order open.
    weights : numbers, optional
        How often each ranking counts. A weight may be fractional, or 0.
    raters : ids, optional
        Who gave each ranking. If they are given, their reliabilities are fitted too. Otherwise r is 1.
    prior_variance, start, max_iter, tol
        These are as for `bradley_terry`.

    Examples
    --------
    >>> from peerrank.estimators import plackett_luce
    >>> result = plackett_luce([["a", "b", "c"], ["b", "a", "d"], ["a", {"c", "d"}]])
    >>> result.items, result.scores.round(2).tolist()
    (['a', 'b', 'c', 'd'], [1.41, 1.31, -1.37, -1.34])
    """
    columns = as_columns({"rankings": rankings}, weights=weights, raters=raters)
    check_positive("prior_variance", prior_variance)
    call, lists = _code_rankings("plackett_luce", columns, start)
    settings = call.settings(max_iter, tol, model_ties=bool(model_ties), score_variance=prior_variance)
    return call.result(fit_plackett_luce(lists, settings))


def mallows(
    rankings: Iterable[Iterable[Any]],
    *,
    borda: bool = False,
    kemen: bool = False,
    exact: bool = False,
    time_limit: float = 60.0,
    weights: Iterable[SupportsFloat] | None = None,
    raters: Iterable[Hashable] | None = None,
    start: RankingResult | None = None,
    max_iter: int = mallows_model.MAX_ITER,
    tol: float = mallows_model.TOL,
) -> RankingResult:
    """Find the order that the rankings contradict least, by the model of Mallows (1957).

    A ranking's probability is multiplied by exp(-r) for each pair that it reverses, where r is the rater's reliability.
    The best order is hard to find, so by default the greedy rule of Cohen, Schapire and Singer (1999) approximates it.
    An item's score is the number of items that are not above it, so the best of n items scores n.

    Parameters
    ----------
    rankings, weights, raters
        These are as for `plackett_luce`. A tie leaves its items' order open.
    borda : bool, default False
        Order the items by their mean rank, and not by the greedy rule.
    kemen : bool, default False
        Improve that order by local Kemenisation, which swaps neighbours until no swap helps. This breaks any ties.
    exact : bool, default False
        Find the best order (Kemeny, 1959) by integer programming. With `raters`, it is the best under the
        reliabilities that `kemen` finds.
    time_limit : float, default 60
        The seconds that `exact` may search. If they run out, the result has not `converged`.
    start : RankingResult, optional
        An earlier result of this function, whose reliabilities begin the search, so it matters only with `raters`. It
        is then used as `bradley_terry` uses one.
    max_iter : int, default 40
        With `raters`, the most rounds of ordering the items and fitting the reliabilities.
    tol : float, default 1e-9
        The relative error at which a fit of the reliabilities stops.

    Examples
    --------
    >>> from peerrank.estimators import mallows
    >>> result = mallows([["a", "b", "c"], ["b", "a", "c"], ["a", "c", "b"]])
    >>> result.items, result.scores.tolist()
    (['a', 'b', 'c'], [3.0, 2.0, 1.0])
    """
    columns = as_columns({"rankings": rankings}, weights=weights, raters=raters)
    check_positive("time_limit", time_limit)
    call, lists = _code_rankings("mallows", columns, start)
    settings = call.settings(max_iter, tol, borda=borda, kemen=kemen, exact=exact, time_limit=time_limit)
    return call.result(mallows_model.fit_mallows(lists, settings))


def _code_rankings(
    function: str, columns: dict[str, list[Any]], start: RankingResult | None
) -> tuple[OrderCall, Lists]:
    """Code the arguments of the public `function`."""
    earlier_items, _ = earlier_codings(start, function)
    items, list_start, tier = _lay_end_to_end(columns["rankings"], earlier_items)
    call = OrderCall(function, columns, items, start)
    return call, Lists(list_start, items.codes[0], tier, call.rater, call.count, call.item_task, call.n_raters)


def _lay_end_to_end(rankings: list[Any], earlier: CodedIds | None) -> tuple[CodedIds, Ints, Ints]:
    """Return the coded item of each place, the first place of each ranking, and each place's tier, as in `Lists`.

    An entry of a ranking is one item, or a group of tied items.
    """
    if not set(map(type, rankings)) <= {list, tuple}:
        rankings = [as_list(f"rankings[{number}]", ranking) for number, ranking in enumerate(rankings)]
    n_entries = np.fromiter(map(len, rankings), np.int64, len(rankings))
    if not n_entries.all():
        raise InputError(f"`rankings[{n_entries.argmin()}]` is empty. Leave it out.")
    entry_start = np.append(0, np.cumsum(n_entries))
    entry_ranking = np.repeat(np.arange(len(rankings)), n_entries)
    entry_tier = np.arange(len(entry_ranking)) - entry_start[entry_ranking]

    ids, entry_size = _open_tie_groups(list(chain.from_iterable(rankings)))
    if not entry_size.all():
        entry = entry_size.argmin()
        raise InputError(f"`rankings[{entry_ranking[entry]}][{entry_tier[entry]}]` is an empty tie. Leave it out.")
    ranking = np.repeat(entry_ranking, entry_size)
    tier = np.repeat(entry_tier, entry_size)
    items = code_exactly({"rankings": ids}, earlier, lambda name, place: f"{name}[{ranking[place]}][{tier[place]}]")
    _refuse_repeated_item(ranking, items)
    _refuse_tie_as_id(items)
    return items, np.append(0, np.cumsum(entry_size))[entry_start], tier


def _open_tie_groups(entries: list[Any]) -> tuple[list[Any], Ints]:
    """Return the ids in the entries, one after another, and how many each entry holds."""
    if not any(issubclass(kind, _TIE_GROUPS) for kind in set(map(type, entries))):
        return entries, np.ones(len(entries), dtype=np.int64)
    groups = [entry if isinstance(entry, _TIE_GROUPS) else [entry] for entry in entries]
    return list(chain.from_iterable(groups)), np.fromiter(map(len, groups), np.int64, len(groups))


def _refuse_repeated_item(ranking: Ints, items: CodedIds) -> None:
    """Stop if a ranking holds an item twice. `ranking` gives the ranking of each place."""
    n_items = len(items.ids)
    keys = np.sort(ranking * n_items + items.codes[0])
    repeated = keys[1:][keys[1:] == keys[:-1]]
    if len(repeated):
        number, item = divmod(int(repeated[0]), n_items)
        raise InputError(f"`rankings[{number}]` holds {items.ids[item]!r:.80} twice. Give each item one place.")


def _refuse_tie_as_id(items: CodedIds) -> None:
    """Stop at a tuple or frozenset of other items' ids, which was surely meant as a tie and not as a further item."""
    ids = set(items.ids)
    for name in items.ids:
        if isinstance(name, tuple | frozenset) and name and ids.issuperset(name):
            raise InputError(f"`rankings` holds {name!r:.80}, which would be one item. For a tie, use a set or a list.")
