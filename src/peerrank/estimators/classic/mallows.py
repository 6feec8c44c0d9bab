"""Mallows (1957): a list's probability falls by exp(-reliability) for each pair that it has the other way round.

The fit alternates two steps. Given the reliabilities, the items are ordered by a heuristic from `orderings`, with each
list weighted by its rater's reliability. Given that order, each reliability goes to its posterior mode by Newton's
method. The two steps can cycle, so the search stops at the first order that repeats, and keeps the best one seen.

An order is held as keys, of shape (n_items,), where higher is better.
"""

import hashlib
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from peerrank.estimators.classic.comparisons import comparisons_in
from peerrank.estimators.classic.fit import Bounds, ClassicFit, ClassicSettings
from peerrank.estimators.classic.lists import Lists, break_into_pairs, merge_lists
from peerrank.estimators.classic.orderings import Margins, Tournament, borda_keys, greedy_keys, kemenise
from peerrank.estimators.classic.posterior import (
    RELIABILITY_SHAPE,
    add_reliability,
    prior_mean_reliability,
    starting_reliability,
)
from peerrank.progress import report_progress
from peerrank.stats.arrays import Floats, Ints
from peerrank.stats.numeric import normal_half_width, ranks_within, sum_by

MAX_ITER = 40
"""The most rounds of the two steps."""
TOL = 1e-9
"""The relative change in every reliability below which Newton's method stops."""
_WEIGHT_RESOLUTION = 2.0**-20
"""Weights are rounded up to multiples of this. Their sums are then exact, so items with equal evidence tie."""


def fit_mallows(lists: Lists, settings: ClassicSettings) -> ClassicFit:
    """Fit the Mallows model (MAL). An item's score is the number of its task's items that are not above it."""
    model = _Model(lists, settings)
    reliability = starting_reliability(settings, model.lists.n_raters)
    keys = model.order_items(reliability)
    converged = True
    if settings.fits_reliability:
        best, converged = _alternate(model, keys)
        keys = best.keys
        reliability = best.reliability

    if settings.exact:
        fit = _fit_exactly(model, keys, reliability)
    else:
        fit = ClassicFit(score=_places_from_bottom(keys, lists.item_task))
    fit = replace(fit, converged=converged)
    if settings.fits_reliability:
        information = reliability**2 * model.normaliser.evaluate(reliability).variance + RELIABILITY_SHAPE - 1
        fit = add_reliability(fit, reliability, information, settings.level, "dispersion")
    return fit if settings.level is None else _add_intervals(fit, lists, settings, settings.level)


class _NormaliserValues(NamedTuple):
    """Each array has shape (n_raters,)."""

    log_normaliser: Floats
    mean: Floats
    """The expected number of pairs that the rater reverses, which is minus the derivative of the log normaliser."""
    variance: Floats
    """The variance of that number, which is the second derivative."""


class _Normaliser(NamedTuple):
    """Each rater's log normaliser, as a sum of terms weight * log(1 + q + ... + q**(size - 1)).

    Here q = exp(-reliability). A list of k adds a term for each size from 2 to k. A list with ties stands for all
    orders within each tie group, which takes that group's terms off again. Each array has shape (n_terms,).
    """

    rater: Ints
    size: Ints
    weight: Floats

    @classmethod
    def from_lists(cls, lists: Lists) -> "_Normaliser":
        """Collect the terms of all lists, and merge those of the same rater and size."""
        place = np.arange(len(lists.item))
        number_in_list = place - np.repeat(lists.start[:-1], lists.lengths) + 1
        number_in_tier = place - lists.tier_start + 1
        place_rater = np.repeat(lists.rater, lists.lengths)
        place_count = np.repeat(lists.count, lists.lengths)

        n_sizes = int(number_in_list.max()) + 1
        keys = np.concatenate((place_rater * n_sizes + number_in_list, place_rater * n_sizes + number_in_tier))
        distinct_keys, term = np.unique(keys, return_inverse=True)
        weight = np.bincount(term, np.concatenate((place_count, -place_count)))
        rater, size = np.divmod(distinct_keys, n_sizes)
        matters = (weight != 0) & (size > 1)
        return cls(rater[matters], size[matters], weight[matters])

    def evaluate(self, reliability: Floats) -> _NormaliserValues:
        """Return the log normaliser and its derivatives at these reliabilities."""
        # The geometric series is (1 - q**size) / (1 - q).
        numerator = -np.expm1(-self.size * reliability[self.rater])
        denominator = -np.expm1(-reliability)[self.rater]
        mean = (1 - denominator) / denominator - self.size * (1 - numerator) / numerator
        variance = (1 - denominator) / denominator**2 - self.size**2 * (1 - numerator) / numerator**2

        def sum_by_rater(terms: Floats) -> Floats:
            return sum_by(self.rater, self.weight * terms, len(reliability))

        log_normaliser = sum_by_rater(np.log(numerator / denominator))
        return _NormaliserValues(log_normaliser, sum_by_rater(mean), sum_by_rater(variance))


class _Candidate(NamedTuple):
    """An order, with the reliabilities that suit it best."""

    keys: Floats
    reliability: Floats
    objective: float
    """The negative log posterior."""


class _Model:
    """The lists in the forms that the two steps need."""

    def __init__(self, lists: Lists, settings: ClassicSettings) -> None:
        self.settings = settings
        self.item_task = lists.item_task
        self.lists = merge_lists(lists, by_rater=settings.tells_raters_apart)
        self.pairs = break_into_pairs(self.lists).without_ties()
        self.tournament = Tournament(self.pairs, lists.n_items)
        self.normaliser = _Normaliser.from_lists(self.lists)
        self.prior_mean = prior_mean_reliability(settings, self.lists.n_raters)

    def list_weights(self, reliability: Floats) -> Floats:
        """Return each list's count times its rater's reliability."""
        rounded = np.ceil(reliability / _WEIGHT_RESOLUTION) * _WEIGHT_RESOLUTION
        return self.lists.count * rounded[self.lists.rater]

    def margins(self, list_weight: Floats) -> Margins:
        """Return each item's weighted margin over each of its rivals."""
        return self.tournament.margins(list_weight[self.pairs.source_list])

    def order_items(self, reliability: Floats) -> Floats:
        """Return the keys of the order that the chosen heuristic finds under these reliabilities."""
        weight = self.list_weights(reliability)
        margins = self.margins(weight)
        keys = borda_keys(self.lists, weight, len(self.item_task)) if self.settings.borda else greedy_keys(margins)
        if self.settings.kemen or self.settings.exact:
            return kemenise(keys, margins, self.item_task)
        return keys

    def fit_reliability(self, keys: Floats, start: Floats) -> _Candidate:
        """Find the reliabilities r that suit an order, by Newton's method from `start`.

        Each minimises (reversed pairs + prior rate) * r + log normaliser - (prior shape - 1) * log r.
        """
        pairs = self.pairs
        reversing_list = pairs.source_list[keys[pairs.first] < keys[pairs.second]]
        n_reversed = np.bincount(self.lists.rater[reversing_list], self.lists.count[reversing_list], len(start))
        rate = RELIABILITY_SHAPE / self.prior_mean + n_reversed
        shape = RELIABILITY_SHAPE - 1
        reliability = start
        for _ in range(100):
            log_normaliser, mean, variance = self.normaliser.evaluate(reliability)
            step = (rate - mean - shape / reliability) / (variance + shape / reliability**2)
            if np.abs(step / reliability).max() < (self.settings.tol or TOL):
                break
            # The gradient is rising and concave, so Newton's steps overshoot only downwards. This keeps r above zero.
            reliability = np.maximum(reliability - step, reliability / 4)
        objective = float(np.sum(rate * reliability + log_normaliser - shape * np.log(reliability)))
        return _Candidate(keys, reliability, objective)


def _alternate(model: _Model, first_keys: Floats) -> tuple[_Candidate, bool]:
    """Alternate reliabilities and orders until an order repeats. Return the best, and whether the search converged."""
    settings = model.settings
    latest = model.fit_reliability(first_keys, model.prior_mean)
    best = latest
    seen = {_hash_order(first_keys, model.item_task)}
    for iteration in range(1, settings.iterations or settings.max_iter or MAX_ITER):
        report_progress("Fitting the ranking and reliabilities", iteration)
        keys = model.order_items(latest.reliability)
        order_hash = _hash_order(keys, model.item_task)
        if order_hash in seen:
            return best, True
        seen.add(order_hash)
        latest = model.fit_reliability(keys, latest.reliability)
        if latest.objective < best.objective:
            best = latest
    # To stop after the number of rounds that the user asked for is no failure.
    return best, settings.iterations is not None


def _hash_order(keys: Floats, item_task: Ints) -> bytes:
    """Return a digest that is equal for keys that rank each task's items alike."""
    return hashlib.blake2b(ranks_within(keys, item_task).tobytes()).digest()


def _places_from_bottom(keys: Floats, item_task: Ints) -> Floats:
    """Return, for each item, how many of its task's items are not above it."""
    return np.bincount(item_task)[item_task] + 1.0 - ranks_within(keys, item_task)


def _fit_exactly(model: _Model, keys: Floats, reliability: Floats) -> ClassicFit:
    """Improve `keys` to the optimal Kemeny ranking, with a caveat if time runs out before that is proved."""
    from peerrank.estimators.classic.kemeny import find_kemeny_ranking

    time_limit = model.settings.time_limit
    result = find_kemeny_ranking(keys, model.margins(model.list_weights(reliability)), time_limit)
    facts = {"seconds": time_limit, "cost": result.cost, "bound": result.lower_bound}
    return ClassicFit(
        score=_places_from_bottom(result.keys, model.item_task),
        learnt={
            "proved_optimal": result.proved_optimal,
            "margins_reversed": result.cost,
            "lower_bound": result.lower_bound,
        },
        caveats={} if result.proved_optimal else {"not_proved_optimal": facts},
    )


def _add_intervals(fit: ClassicFit, lists: Lists, settings: ClassicSettings, level: float) -> ClassicFit:
    """Add an interval of places to each item, on a scale of quality borrowed from a Bradley-Terry fit.

    Mallows has no such scale of its own. An item stands at the Bradley-Terry score that belongs to its Mallows place.
    Its error there combines Bradley-Terry's standard error with the distance between the two methods, and the ends of
    that interval are counted back into places.
    """
    from peerrank.estimators.classic.ordinal import fit_bradley_terry

    smooth_settings = ClassicSettings(level=level, iterations=1, prior_weights=settings.prior_weights)
    smooth = fit_bradley_terry(comparisons_in(lists, smooth_settings), smooth_settings)
    assert smooth.se is not None
    # Setting the tasks far apart lets one sorted array serve them all.
    quality = smooth.score + lists.item_task * 1e4
    sorted_quality = np.sort(quality)
    task_start = np.searchsorted(lists.item_task, lists.item_task)
    quality_of_place = sorted_quality[task_start + fit.score.astype(np.int64) - 1]
    half_width = normal_half_width(level) * np.hypot(smooth.se, quality_of_place - quality)
    lowest_place = np.searchsorted(sorted_quality, quality_of_place - half_width) - task_start + 1.0
    highest_place = np.searchsorted(sorted_quality, quality_of_place + half_width, side="right") - task_start
    low = np.minimum(lowest_place, fit.score)
    high = np.maximum(highest_place, fit.score)
    return replace(
        fit, se=np.maximum(high - fit.score, fit.score - low) / normal_half_width(level), bounds=Bounds(low, high)
    )
