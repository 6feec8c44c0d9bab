"""Plan a round of reviews or of pairs: make the design, check it against the caps, and turn it into tables."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from peerrank.assignment import notices, refusals
from peerrank.assignment.connect import splits_a_track
from peerrank.assignment.constraints import ReviewConstraints
from peerrank.assignment.design import design_reviews, find_bottleneck, min_reviews_to_connect
from peerrank.assignment.earlier import EarlierPlan, EarlierSeats, worth_of
from peerrank.assignment.keeping import keep_most
from peerrank.assignment.options import AssignOptions
from peerrank.assignment.pairs import draw_pairs
from peerrank.assignment.refit_pairs import refit_pairs
from peerrank.errors import InputError
from peerrank.io.gold_and_weights import read_weights
from peerrank.notices import Notice
from peerrank.stats.arrays import Floats, Ids, Ints
from peerrank.stats.balanced_assignment import NO_CAP, assign_pairs, assign_panels, loads
from peerrank.stats.eligibility import Eligibility
from peerrank.stats.numeric import mean_by
from peerrank.wording import quoted


@dataclass
class Plan:
    """Who reviews what, and what that adds to the result's tables of items and raters."""

    assignments: pd.DataFrame
    item_columns: dict[str, Any]
    rater_columns: dict[str, Any]
    warnings: list[Notice]
    counts: dict[str, Any] = field(default_factory=dict)
    changes: pd.DataFrame | None = None
    """The reviews that were added to an earlier plan, or removed from it."""
    withdrawn: pd.DataFrame | None = None
    """The removed reviews that had answers, if there are any."""


def plan_reviews(constraints: ReviewConstraints, eligible: Eligibility, cap: Ints, options: AssignOptions) -> Plan:
    """Give each item `options.reviews` raters."""
    if eligible.choices_by_item.min() < options.reviews:
        raise refusals.too_few_raters(constraints, eligible, options)
    weight = None
    warnings: list[Notice] = []
    if options.reliability_from is not None:
        weight, warnings = read_weights(options.reliability_from, constraints.rater_ids)

    track, _ = pd.factorize(constraints.items.get("task", np.zeros(eligible.items)))
    earlier = None if constraints.earlier is None else constraints.earlier.seats(eligible)
    design = design_reviews(
        eligible, options.reviews, weight, options.seed, cap=cap, bids=constraints.bids, earlier=earlier, track=track
    )
    if design.obstacle == "caps":
        rng = np.random.default_rng(options.seed)
        remedies = _find_remedies(
            lambda seats, cap: assign_panels(eligible, seats, rng, cap=cap), cap, constraints, options
        )
        bottleneck = find_bottleneck(design.panels, eligible, cap)
        raise refusals.over_the_caps(design.load, cap, bottleneck, remedies, constraints, options)
    # With both bids and caps, the loads follow the bids and are not meant to be even.
    if constraints.bids is None or (cap == NO_CAP).all():
        warnings += _load_warnings(design.load, cap, constraints, options)
    if design.obstacle and splits_a_track(design.part, track):
        warnings.append(_not_connected(design.part, design.obstacle, min_reviews_to_connect(eligible), options))

    seats_by_rater = np.argsort(design.panels, axis=None, kind="stable")
    rater = design.panels.flat[seats_by_rater]
    item = seats_by_rater // options.reviews
    assignments = pd.DataFrame({"rater": constraints.rater_ids[rater], "item": constraints.item_ids[item]})
    if "task" in constraints.items:
        assignments["task"] = constraints.items["task"].to_numpy()[item]
    plan = Plan(assignments, {"reviews": options.reviews, "part": design.part + 1}, {"reviews": design.load}, warnings)
    if weight is not None:
        plan.item_columns["weight"] = weight[design.panels].mean(axis=1)
        plan.rater_columns["weight"] = weight
    if constraints.bids is not None:
        _add_bid_summaries(plan, item, rater, constraints.bids)
    return plan


def plan_pairs(constraints: ReviewConstraints, eligible: Eligibility, cap: Ints, options: AssignOptions) -> Plan:
    """Put each item into `options.reviews` pairs, and give each pair a rater."""
    n_items = eligible.items
    ids = constraints.item_ids
    if n_items < 2:
        raise InputError(f"--pairs needs two items or more, and there is only {quoted(ids[0])}.")
    # No rater gets a pair twice, so an item can meet each of the others at most once for each rater.
    if options.reviews > (n_items - 1) * eligible.raters:
        raise refusals.no_judge(ids[0], ids[1])

    def deal_round(comparisons: int, cap: Ints) -> _Round:
        rng = np.random.default_rng(options.seed)
        left, right = draw_pairs(n_items, comparisons, rng)
        rater = assign_pairs(left, right, eligible, rng, cap=cap)
        if rater.min() < 0:  # A pair that nobody may judge has a negative rater.
            unjudged = rater.argmin()
            raise refusals.no_judge(ids[left[unjudged]], ids[right[unjudged]])
        by_rater = np.argsort(rater, kind="stable")
        return _Round(rater[by_rater], left[by_rater], right[by_rater])

    if constraints.earlier is None:
        rater, left, right = deal_round(options.reviews, cap)
    else:
        rater, left, right = _refit_round(constraints.earlier, eligible, cap, ids, options)
    load = loads(rater, eligible.raters)
    if (load > cap).any():
        remedies = _find_remedies(lambda count, cap: deal_round(count, cap).rater, cap, constraints, options)
        raise refusals.over_the_caps(load, cap, None, remedies, constraints, options)

    warnings = _load_warnings(load, cap, constraints, options)
    comparisons = coo_array((np.ones(len(left)), (left, right)), (n_items, n_items))
    n_parts, part = connected_components(comparisons, directed=False)
    if n_parts > 1:
        # Two comparisons for each item make a ring, which is connected.
        warnings.append(_not_connected(part, "too few reviews", 2, options))
    columns = {"rater": constraints.rater_ids[rater], "left": ids[left], "right": ids[right], "winner": ""}
    item_columns = {"reviews": np.bincount(np.append(left, right)), "part": part + 1}
    return Plan(pd.DataFrame(columns), item_columns, {"reviews": load}, warnings)


class _Round(NamedTuple):
    """The comparisons of a round, sorted by rater. Each array has shape (n_pairs,)."""

    rater: Ints
    left: Ints
    right: Ints


def _refit_round(earlier: EarlierPlan, eligible: Eligibility, cap: Ints, ids: Ids, options: AssignOptions) -> _Round:
    """Complete the pairs of an earlier round, and leave as many as possible with their raters."""
    if options.reviews >= eligible.items:
        raise refusals.repeated_pairs_kept(eligible.items)
    rng = np.random.default_rng(options.seed)
    rows = np.flatnonzero(earlier.is_allowed(eligible))
    rows = rows[np.lexsort((*earlier.items[rows].T, earlier.rater[rows]))]  # The sheet's order must not matter.
    worth = worth_of(earlier.is_done[rows])
    pairs, kept_from = refit_pairs(earlier.items[rows], worth, eligible.items, options.reviews, rng)
    left, right = pairs.T
    may_compare = eligible.of_pairs(left, right)
    if not may_compare.choices_by_item.all():
        raise refusals.no_judge(*ids[pairs[may_compare.choices_by_item.argmin()]])

    kept = np.flatnonzero(kept_from >= 0)
    kept_rows = rows[kept_from[kept]]
    seats = EarlierSeats(earlier.rater[kept_rows], kept, earlier.is_done[kept_rows])
    rater = keep_most(seats, may_compare, 1, cap, rng).ravel()
    # Comparisons stay in the order in which they were handed out, and new ones follow.
    place = np.full(len(pairs), len(earlier.rater))
    place[kept] = np.where(rater[kept] == seats.rater, kept_rows, len(earlier.rater))
    order = np.lexsort((rng.random(len(pairs)), place, rater))
    return _Round(rater[order], left[order], right[order])


def _add_bid_summaries(plan: Plan, item: Ints, rater: Ints, bids: Floats) -> None:
    """Add each item's and each rater's mean bid over the assigned reviews, and count how many were wanted."""
    _, n_raters = bids.shape
    bid = bids[item, rater]
    plan.item_columns["bid"] = mean_by(item, bid)
    plan.rater_columns["bid"] = mean_by(rater, bid, n_raters)
    kinds = {"wanted": bid > 0, "neutral": bid == 0, "unwanted": bid < 0}
    plan.counts["bids"] = {kind: int(is_of_kind.sum()) for kind, is_of_kind in kinds.items()}


def _find_remedies(
    deal_raters: Callable[[int, Ints], Ints], cap: Ints, constraints: ReviewConstraints, options: AssignOptions
) -> list[dict[str, Any]]:
    """Suggest the lowest `cap` and the highest `reviews` that would work, where any would.

    `deal_raters(reviews, cap)` makes a trial design, and returns the rater of each of its seats.
    """
    suggestions = []
    roster_caps = constraints.roster_caps
    # First deal without `--cap`. The highest load of the raters to whom it applies is then the lowest that works.
    load = loads(deal_raters(options.reviews, roster_caps), len(cap))
    if (load <= roster_caps).all():
        lowest_cap = int(load[roster_caps == NO_CAP].max(initial=1))
        suggestions.append({"options": {"cap": lowest_cap}, "counts": {"judgements": int(load.sum())}})

    # Then keep the caps, and try fewer and fewer reviews.
    reviews_within_caps = int(cap.sum()) * options.items_per_job // len(constraints.items)
    for reviews in range(min(options.reviews - 1, reviews_within_caps), 0, -1):
        load = loads(deal_raters(reviews, cap), len(cap))
        if (load <= cap).all():
            suggestions.append({"options": {"reviews": reviews}, "counts": {"judgements": int(load.sum())}})
            break
    return suggestions


def _load_warnings(load: Ints, cap: Ints, constraints: ReviewConstraints, options: AssignOptions) -> list[Notice]:
    """Warn if raters who have room for more have at least two fewer reviews than the busiest, or have none."""
    rater_noun, item_noun = options.nouns
    has_room = load < cap
    if not has_room.any():
        return []
    lowest = int(load[has_room].min())
    highest = int(load.max())
    if highest - lowest > 1:
        notice = notices.uneven_loads(
            lowest=lowest,
            highest=highest,
            least_busy=constraints.rater_ids[has_room & (load == lowest)].tolist(),
            busiest=constraints.rater_ids[load == highest].tolist(),
            rater_noun=rater_noun,
            item_noun=item_noun,
        )
        return [notice]
    if lowest == 0:
        n_idle = int((has_room & (load == 0)).sum())
        reviews_needed = math.ceil(np.count_nonzero(cap) * options.items_per_job / len(constraints.items))
        return [notices.idle_raters(count=n_idle, reviews_needed=reviews_needed, rater_noun=rater_noun)]
    return []


def _not_connected(part: Ints, obstacle: str, reviews_needed: int, options: AssignOptions) -> Notice:
    return notices.not_connected(
        parts=int(part.max()) + 1,
        obstacle=obstacle,
        reviews_needed=reviews_needed,
        pairs=options.pairs,
        item_noun=options.nouns.item,
    )
