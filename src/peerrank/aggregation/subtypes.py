"""Dawid-Skene with two hidden subtypes of each class, after Li, Rubinstein and Cohn (ICML 2019).

Each rater has a confusion row for the clear items of a class, and another for its disputed items. So items that
mislead the same raters can form a subtype, where Dawid-Skene would move them to another class.
docs/methods/agreement.md gives the formulas.
"""

from dataclasses import dataclass

import numpy as np

from peerrank.aggregation.candidates import candidate_labels
from peerrank.aggregation.posterior import Logits, Posterior
from peerrank.aggregation.votes import PRIOR_SKILL, judgement_weights
from peerrank.data.ratings import Ratings, cells_of, runs, sums
from peerrank.progress import report
from peerrank.stats.arrays import Bools, Floats, Ints

ROUNDS = 10
"""Rounds of EM. More gain no accuracy on the tuning sets of bench/labels.py."""
PRIOR_STRENGTH = 8.0
"""The weight of the pool in the estimate of one rater's skill, in judgements. Chosen on the same sets."""
SUBTYPE_PRIOR = 0.5
"""The pseudo-count of each subtype, in items: Jeffreys' prior."""


@dataclass(frozen=True, eq=False)
class _Pairings:
    """Each judgement, paired with each candidate label of its item. Every array has shape (n_pairings,)."""

    candidate: Ints
    rater: Ints
    row: Ints
    """The row of the confusion matrices: a number for each (rater, candidate label)."""
    cell: Ints
    """The cell of the confusion matrices: a number for each (row, given label)."""
    matches: Bools
    """Whether the given label is the candidate."""
    is_named: Bools
    """Whether the candidate is one label, and not "some other label"."""
    guess_probability: Floats
    """The class share of the given label."""
    weight: Floats
    """How much the judgement counts as evidence about its item."""
    training_weight: Floats
    """How much it counts as evidence about its rater."""


def fit_subtypes(ratings: Ratings, gold: Ints | None, rater_weight: Floats | None) -> Logits:
    """Fit the model by EM from the vote, and return the log posterior of each item's candidate labels.

    `gold` has shape (n_items,), and holds a true code or -1. `rater_weight` has shape (n_raters,), and runs from 0
    to 1. There must be at least two labels.
    """
    votes = candidate_labels(ratings, gold, rater_weight)
    known = np.full(ratings.items, -1) if gold is None else gold
    weight = judgement_weights(ratings, rater_weight)

    class_share = _estimate_class_shares(votes, ratings.values)
    log_prior = _log_prior(votes, class_share, known)

    # Nothing can contradict a lone label, so it would make its rater look perfect.
    is_checked = (sums(ratings.item, weight > 0) > 1) | (known >= 0)
    is_training = is_checked[votes.item]
    pairings = _pair_up(ratings, votes, class_share, weight, is_training)

    # The shape is (2, n_candidates). The clear subtype starts with the items whose vote was most nearly unanimous.
    belief = np.array([votes.share**2, votes.share * (1 - votes.share)])
    for n_rounds in range(ROUNDS):
        report("Fitting the consensus", n_rounds)
        skill = _estimate_skill(pairings, belief.sum(axis=0), class_share)[pairings.rater]
        prior_confusion = skill * pairings.matches + (1 - skill) * pairings.guess_probability
        log_likelihood = np.array([_log_likelihood(pairings, subtype, prior_confusion) for subtype in belief])

        subtype_size = SUBTYPE_PRIOR + np.array([sums(votes.code, subtype * is_training) for subtype in belief])
        log_subtype_share = np.log(subtype_size / subtype_size.sum(axis=0))
        log_joint = log_prior + log_subtype_share[:, votes.code] + log_likelihood
        belief = _normalise_by_item(log_joint, votes.item)
    return Logits(votes.item, votes.code, np.logaddexp(*log_joint), ratings.values)


def _estimate_class_shares(votes: Posterior, n_labels: int) -> Floats:
    """Estimate each label's share of the items, of shape (n_labels,), from the vote alone.

    Squaring an item's vote shares discounts stray errors, which would inflate a rare class. EM never updates the
    result, since one class could then take over the others' items.
    """
    squared = votes.share**2
    n_items = 1 + sums(votes.code, squared / sums(votes.item, squared)[votes.item], n_labels)[:n_labels]
    return n_items / n_items.sum()


def _log_prior(candidates: Posterior, class_share: Floats, known: Ints) -> Floats:
    """Return each candidate's log prior probability. A known answer rules out its item's other candidates."""
    prior = np.append(class_share, 0.0)[candidates.code]
    is_other = candidates.code == len(class_share)
    prior[is_other] = np.maximum(1 - sums(candidates.item, prior), 0.0)[candidates.item[is_other]]
    answer = known[candidates.item]
    with np.errstate(divide="ignore"):
        return np.log(np.where(answer >= 0, candidates.code == answer, prior))


def _pair_up(
    ratings: Ratings, candidates: Posterior, class_share: Floats, weight: Floats, is_training: Bools
) -> _Pairings:
    """Pair each candidate with its item's judgements. `weight` is by judgement, and `is_training` by candidate."""
    candidate, judgement = runs(ratings.start[candidates.item], ratings.item_reviews[candidates.item])
    rater = ratings.rater[judgement]
    given = ratings.code[judgement]
    true = candidates.code[candidate]
    rows = cells_of(rater, ratings.raters, true, ratings.values + 1)
    cells = cells_of(rows.of_row, len(rows.group), given, ratings.values)
    return _Pairings(
        candidate=candidate,
        rater=rater,
        row=rows.of_row,
        cell=cells.of_row,
        matches=given == true,
        is_named=true < ratings.values,
        guess_probability=class_share[given],
        weight=weight[judgement],
        training_weight=weight[judgement] * is_training[candidate],
    )


def _estimate_skill(pairings: _Pairings, belief: Floats, class_share: Floats) -> Floats:
    """Estimate the share of items that each rater knows, if they guess the rest by the class shares.

    `belief` has shape (n_candidates,), and the result (n_raters,). A rater is drawn towards the pool, and the pool
    towards `PRIOR_SKILL`.
    """
    count = belief[pairings.candidate] * pairings.training_weight
    n_judged = sums(pairings.rater, count)
    n_right = sums(pairings.rater, count * pairings.matches)
    chance = class_share @ class_share
    n_known = (n_right - chance * n_judged) / (1 - chance)
    pool_skill = (n_known.sum() + PRIOR_STRENGTH * PRIOR_SKILL) / (n_judged.sum() + PRIOR_STRENGTH)
    return np.maximum((n_known + PRIOR_STRENGTH * pool_skill) / (n_judged + PRIOR_STRENGTH), 0.0)


def _log_likelihood(pairings: _Pairings, belief: Floats, prior_confusion: Floats) -> Floats:
    """Return the log probability of each item's judgements under one subtype of each of its candidates.

    `belief` in that subtype has shape (n_candidates,), as has the result. An item is left out of the counts that
    judge it, so that no label vouches for itself.
    """
    # "Some other label" is no class with habits to learn, so its rows stay at their prior.
    count = belief[pairings.candidate] * pairings.training_weight * pairings.is_named
    in_cell = sums(pairings.cell, count)[pairings.cell] - count
    in_row = sums(pairings.row, count)[pairings.row] - count

    # This beta prior gives each cell's log odds a variance of about 1. With one strength for all cells, an unseen
    # slip would seem so unlikely that a single mistyped label outvoted the item's other raters.
    strength = 1 / (prior_confusion * (1 - prior_confusion))
    confusion = (in_cell + strength * prior_confusion) / (in_row + strength)
    return sums(pairings.candidate, pairings.weight * np.log(confusion), len(belief))


def _normalise_by_item(log_joint: Floats, item: Ints) -> Floats:
    """Turn log probabilities of shape (2, n_candidates) into probabilities that add up to 1 for each item."""
    first = np.flatnonzero(np.diff(item, prepend=-1))
    largest = np.maximum.reduceat(log_joint.max(axis=0), first)
    odds = np.exp(log_joint - largest[item])
    return odds / sums(item, odds.sum(axis=0))[item]
