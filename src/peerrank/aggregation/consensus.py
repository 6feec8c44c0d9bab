"""From beliefs about each item's label to a decision, and what they say about each rater."""

from dataclasses import dataclass

import numpy as np

from peerrank.agreement.intervals import Estimates, wilson_limits
from peerrank.data.ratings import Ratings, cells_of, divided, sums
from peerrank.stats.arrays import Bools, Floats, Ints
from peerrank.stats.numeric import mean_by

TIE_MARGIN = 1e-6


@dataclass(frozen=True, eq=False)
class Beliefs:
    """The probability, or share of the vote, of each item's candidate labels. Sorted by item, then label."""

    item: Ints
    code: Ints
    share: Floats


@dataclass(frozen=True, eq=False)
class Decision:
    """For each item. On a tie, `code` and `runner_up` are two of the tied labels, and neither has won."""

    code: Ints
    confidence: Floats
    runner_up: Ints
    """-1 for none."""
    tie: Bools


def judgement_weights(ratings: Ratings, weights: Floats | None) -> Floats:
    """Each judgement's vote. Where all of an item's raters have weight 0, they are all it has, and count equally."""
    if weights is None:
        return np.ones(len(ratings))
    weight = weights[ratings.rater]
    return np.where(sums(ratings.item, weight, ratings.items)[ratings.item] > 0, weight, 1.0)


def vote_shares(ratings: Ratings, weights: Floats | None = None, known: Ints | None = None) -> Beliefs:
    """The majority vote. An item whose true code is `known` (else -1) gives it the whole share."""
    item, code, weight = ratings.item, ratings.code, judgement_weights(ratings, weights)
    if known is not None:
        settled = np.flatnonzero(known >= 0)
        weight = np.append(weight * (known[item] < 0), np.ones(len(settled)))
        item, code = np.append(item, settled), np.append(code, known[settled])
    votes = cells_of(item, ratings.items, code, ratings.values, weight)
    return Beliefs(votes.group, votes.code, votes.weight / sums(votes.group, votes.weight)[votes.group])


def decide(beliefs: Beliefs) -> Decision:
    first = np.flatnonzero(np.diff(beliefs.item, prepend=-1))

    def best(share: Floats) -> tuple[Ints, Floats]:
        top = np.maximum.reduceat(share, first)
        places = np.where(share >= top[beliefs.item] - 1e-12, np.arange(len(share)), len(share))
        return np.minimum.reduceat(places, first), top

    winner, confidence = best(beliefs.share)
    rest = beliefs.share.copy()
    rest[winner] = -1.0
    second, second_share = best(rest)
    runner_up = np.where(second_share >= np.minimum(0.01, confidence / 2), beliefs.code[second], -1)
    return Decision(beliefs.code[winner], confidence, runner_up, confidence - second_share < TIE_MARGIN)


def rater_accuracy(ratings: Ratings, beliefs: Beliefs, interval: float) -> tuple[Estimates, Floats]:
    """The expected share of each rater's labels that are true, and how far that is from guessing (0) to perfect (1).

    A judgement whose truth is in doubt tells less than a whole trial, and the Wilson interval counts it as less.
    """
    keys, wanted = beliefs.item * ratings.values + beliefs.code, ratings.item * ratings.values + ratings.code
    place = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
    right = np.where(keys[place] == wanted, beliefs.share[place], 0.0)
    accuracy = np.clip(mean_by(ratings.rater, right, ratings.raters), 0.0, 1.0)
    smoothed = (accuracy * ratings.rater_reviews + 1) / (ratings.rater_reviews + 2)
    spread = smoothed * (1 - smoothed)
    doubt = sums(ratings.rater, right * (1 - right), ratings.raters)
    trials = np.maximum(ratings.rater_reviews - doubt / spread, 1e-3)
    low, high = wilson_limits(accuracy, trials, interval)

    prevalence = sums(beliefs.code, beliefs.share, ratings.values) / ratings.items
    lucky = mean_by(ratings.rater, prevalence[ratings.code], ratings.raters)
    skill = divided(accuracy - lucky, np.full(ratings.raters, 1 - prevalence @ prevalence))
    return Estimates(accuracy, low, high, np.sqrt(spread / trials)), skill
