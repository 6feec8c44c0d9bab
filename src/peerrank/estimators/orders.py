"""The steps that the estimators for pairs and for rankings share, from coded items to a result."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from peerrank.estimators.arguments import as_weights, check_positive, check_stopping
from peerrank.estimators.classic.fit import ClassicFit, ClassicSettings, Start
from peerrank.estimators.classic.lists import Lists
from peerrank.estimators.ids import CodedIds, carry_over, code_exactly
from peerrank.estimators.results import Origin, RankingResult
from peerrank.stats.arrays import Ints


class Places(NamedTuple):
    """The items of best-first lists. `start`, `item` and `tier` are laid out as in `Lists`."""

    coded_items: CodedIds
    start: Ints
    item: Ints
    tier: Ints


def fit_places(
    function: str,
    method: Callable[[Lists, ClassicSettings], ClassicFit],
    places: Places,
    columns: dict[str, list[Any]],
    settings: ClassicSettings,
    start: RankingResult | None,
) -> RankingResult:
    """Fit a classic `method` on behalf of the public `function`. `columns` may hold its `raters` and `weights`."""
    check_stopping(settings.max_iter, settings.tol)
    check_positive("prior_variance", settings.score_variance)
    n_lists = len(places.start) - 1
    items = places.coded_items
    raters = None
    if "raters" in columns:
        raters = code_exactly({"raters": columns["raters"]}, None if start is None else start._origin.raters)
    lists = Lists(
        start=places.start,
        item=places.item,
        tier=places.tier,
        rater=np.zeros(n_lists, dtype=np.int64) if raters is None else raters.codes[0],
        count=as_weights(columns.get("weights"), n_lists),
        item_task=np.zeros(len(items.ids), dtype=np.int64),
        n_raters=1 if raters is None else len(raters.ids),
    )
    settings = replace(
        settings,
        iterations=1 if raters is None else None,  # The first round fits the scores alone.
        start=None if start is None else _align_start(start, items, raters),
    )
    fit = method(lists, settings)
    learnt = fit.learnt or {}
    return RankingResult(
        items=list(items.ids),
        scores=fit.score,
        raters=None if raters is None else list(raters.ids),
        reliabilities=fit.reliability,
        tie_margin=learnt.get("tie_margin"),
        converged=fit.converged and learnt.get("proved_optimal", True),
        _origin=Origin(function, items, raters),
    )


def _align_start(earlier: RankingResult, items: CodedIds, raters: CodedIds | None) -> Start:
    """Put an earlier result in the order of the present codes."""
    reliability = None
    if raters is not None and earlier.raters is not None and earlier.reliabilities is not None:
        reliability = carry_over(earlier.raters, earlier.reliabilities, raters.ids)
    score = carry_over(earlier.items, earlier.scores, items.ids)
    return Start(score, reliability, tie_margin=earlier.tie_margin or 0.0)
