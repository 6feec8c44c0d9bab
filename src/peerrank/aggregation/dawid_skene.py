"""Dawid and Skene's (1979) model: each item has a true label, and each rater a confusion matrix. It is fitted by EM.

The fit starts from the vote. The M step counts how often each rater gave each label under each true label, and turns
those counts into confusion matrices. The E step gives each item's labels a probability in proportion to

    prevalence of the label x Π over the item's raters of P(given label | true label, rater)

Each row of a rater's matrix has a Dirichlet prior centred on the pool's row, so that a rater with few judgements
counts as typical. How firmly it holds is estimated from how much the raters differ. Only the cells that the data
touches are stored, so memory is linear in the judgements for any number of raters and labels.
"""

from dataclasses import dataclass

import numpy as np
from numba import uint64

from peerrank.aggregation.candidates import MAX_CANDIDATES, candidate_labels
from peerrank.aggregation.posterior import Confusion, LabelFit, Posterior
from peerrank.aggregation.votes import PRIOR_SKILL
from peerrank.data.ids import compact
from peerrank.data.ratings import Ratings, expand_ranges, group_sums, safe_divide
from peerrank.progress import report_progress
from peerrank.stats.arrays import Bools, Floats, Ints
from peerrank.stats.compiled import kernel

MAX_ITER = 100
TOL = 0.01
"""The change in a probability below which EM stops."""
_PREVALENCE_PRIOR = 3.0
"""The pseudo-count of each label, in items. With many labels it is scaled down, so that the total stays small."""
_ACCURACY_PRIOR = 4.0
"""The weight of `PRIOR_SKILL` in the pool's accuracy, in judgements."""
_POOL_ROW_PRIOR = 30.0
"""The weight of evenly spread errors in each row of the pool's matrix, in judgements."""
_MIN_EVEN_SHARE = 0.3
"""The share of each of the pool's rows that comes from evenly spread errors, however much data there is."""
_RATER_ACCURACY_PRIOR = 10.0
"""The weight of the pool's accuracy in that of one rater, in judgements."""
_FIRM_PRIOR = 40.0
"""The least weight of the pool's row in a rater's, in judgements, where the data cannot show who is wrong."""
_FEW_LABELS = 4
"""With more labels than this, most cells of a rater's matrix hold a single item."""
_OVER_RELAXATION = 1.6
"""The factor on each step of EM. Once under way EM creeps, and any factor below 2 reaches the same point sooner."""
_PLAIN_ITERATIONS = 3
"""The number of iterations before that factor applies."""


@dataclass(frozen=True, eq=False)
class _Cells:
    """The (rater, true label, given label) cells in use. An array has shape (n_cells,) unless noted.

    The true label `n_labels` stands for "some other label". A row is a (rater, true label).
    """

    n_labels: int
    rater: Ints
    true: Ints
    given: Ints
    is_diagonal: Bools
    row: Ints
    pool_cell: Ints
    """A number for the cell's (true label, given label), which all raters share."""
    row_rater: Ints
    row_true: Ints
    """These two have shape (n_rows,)."""


def dawid_skene(
    ratings: Ratings,
    *,
    gold: Ints | None = None,
    rater_weight: Floats | None = None,
    start: Posterior | None = None,
    max_iter: int = MAX_ITER,
    tol: float = TOL,
) -> LabelFit:
    """Fit the model, until no item's probability of a label moves by `tol`.

    `gold` has shape (n_items,), and holds a true code or -1. `rater_weight` has shape (n_raters,), and runs from 0
    to 1. An item that has probabilities in `start` begins from those, and any other from its vote.
    """
    n_labels = ratings.values
    proba = candidate_labels(ratings, gold, rater_weight)
    candidate_start = np.searchsorted(proba.item, np.arange(ratings.items + 1))
    pairing_cell, cells = _find_cells(ratings, proba.code, candidate_start)
    is_gold = np.zeros(ratings.items, dtype=bool) if gold is None else gold >= 0
    if start is not None and len(start.item):
        proba = _resume(proba, start, is_gold)
    # An item's two judgements cannot show which of them is wrong. Where most items have no more, and few answers are
    # known, EM left free would drift to some extreme answer.
    needs_firm_prior = np.mean(ratings.others < 2) > 0.8 and is_gold.sum() < 20
    min_strength = _FIRM_PRIOR if needs_firm_prior else 0.0

    n_cells = len(cells.rater)
    cell_totals = np.zeros((n_cells, 2))
    label_totals = np.zeros(n_labels + 1)
    log_confusion = np.zeros(n_cells)

    def run_e_step(is_fixed: Bools, prevalence: Floats) -> float:
        return _e_step(
            ratings.start,
            candidate_start,
            proba.code,
            pairing_cell,
            is_fixed,
            log_confusion,
            prevalence,
            proba.share,
            cell_totals,
            label_totals,
        )

    # With every item held where it begins, the E step only counts.
    run_e_step(np.ones(ratings.items, dtype=bool), prevalence=np.zeros(n_labels))
    confusion = np.ones(n_cells)
    n_iter = 0
    converged = n_labels == 1
    while n_iter < max_iter and not converged:
        report_progress("Fitting the consensus", n_iter)
        confusion = _m_step(cells, cell_totals[:, 0].copy(), cell_totals[:, 1], min_strength)
        target = np.log(confusion)
        if rater_weight is not None:
            target *= rater_weight[cells.rater]
        log_confusion += (target - log_confusion) * (_OVER_RELAXATION if n_iter >= _PLAIN_ITERATIONS else 1.0)
        label_counts = label_totals[:-1] + _PREVALENCE_PRIOR * min(1.0, MAX_CANDIDATES / n_labels)
        converged = run_e_step(is_gold, label_counts / label_counts.sum()) < tol
        n_iter += 1

    # "Some other label" is left out of the results.
    is_named = proba.code < n_labels
    is_learnt = cells.true < n_labels
    return LabelFit(
        proba=Posterior(proba.item[is_named], proba.code[is_named], proba.share[is_named]),
        confusion=Confusion(
            cells.rater[is_learnt], cells.true[is_learnt], cells.given[is_learnt], confusion[is_learnt]
        ),
        n_iter=n_iter,
        converged=converged,
    )


def _resume(votes: Posterior, earlier: Posterior, is_gold: Bools) -> Posterior:
    """Give the candidates their `earlier` probabilities, except on items that are new or whose label is known."""
    share = earlier.look_up(votes.item, votes.code)
    item_total = group_sums(votes.item, share)[votes.item]
    keeps_vote = (item_total == 0) | is_gold[votes.item]
    return Posterior(votes.item, votes.code, np.where(keeps_vote, votes.share, safe_divide(share, item_total)))


def _find_cells(ratings: Ratings, candidate_code: Ints, candidate_start: Ints) -> tuple[np.ndarray, _Cells]:
    """Pair each judgement with each candidate of its item, and return each pairing's cell, and the cells in use."""
    n_labels = ratings.values
    n_true = n_labels + 1
    # A use is a (rater, given label). Numbering those first keeps the keys of the cells small.
    use, use_keys = compact(ratings.rater * n_labels + ratings.code, ratings.raters * n_labels)
    judgement, candidate = expand_ranges(candidate_start[ratings.item], np.diff(candidate_start)[ratings.item])
    pairing_cell, cell_keys = compact(use[judgement] * n_true + candidate_code[candidate], len(use_keys) * n_true)
    cell_use, true = np.divmod(cell_keys, n_true)
    rater, given = np.divmod(use_keys[cell_use], n_labels)
    row, row_keys = compact(rater * n_true + true, ratings.raters * n_true)
    row_rater, row_true = np.divmod(row_keys, n_true)
    pool_cell, _ = compact(true * n_labels + given, n_true * n_labels)
    cells = _Cells(n_labels, rater, true, given, true == given, row, pool_cell, row_rater, row_true)
    return pairing_cell.astype(np.uint32), cells


def _m_step(cells: _Cells, count: Floats, squares: Floats, min_strength: float) -> Floats:
    """Return P(given label | true label, rater) for each cell.

    `count` is the sum of the probabilities of the pairings in each cell, and `squares` the sum of their squares.
    """
    n_labels = cells.n_labels
    row_total = group_sums(cells.row, count)
    row_right = group_sums(cells.row, count * cells.is_diagonal)
    true_total = group_sums(cells.row_true, row_total)
    pool_count = group_sums(cells.pool_cell, count)[cells.pool_cell]
    count_in_row = row_total[cells.row]
    if n_labels > _FEW_LABELS:
        # Most cells now hold a single item, which would vouch for itself, so one item's typical share is taken out.
        single_item = squares / (count + 1e-12)
        count = count - single_item
        pool_count = pool_count - single_item
        count_in_row = count_in_row - single_item

    # The simplest matrix has the pool's accuracy on its diagonal, and spreads the errors evenly.
    prior_accuracy = PRIOR_SKILL + (1 - PRIOR_SKILL) / n_labels
    accuracy = (row_right.sum() + _ACCURACY_PRIOR * prior_accuracy) / (true_total.sum() + _ACCURACY_PRIOR)
    even_confusion = np.where(cells.is_diagonal, accuracy, (1 - accuracy) / (n_labels - 1))

    # The pool's matrix is drawn towards that one, which keeps "true label" tied to what raters say.
    weight_per_count = (1 - _MIN_EVEN_SHARE) / (true_total + _POOL_ROW_PRIOR)
    weight_per_count[n_labels:] = 0.0  # The row of "some other label" learns nothing, and stays even.
    even_share = 1 - weight_per_count * true_total
    prior_confusion = weight_per_count[cells.true] * pool_count + even_share[cells.true] * even_confusion
    prior_recall = (weight_per_count * np.bincount(cells.row_true, row_right) + even_share * accuracy)[cells.row_true]

    # With several labels each row is seen seldom, so a rater's accuracy over all of them shifts every row's prior.
    if n_labels > 2:
        gain = _gain_in_odds(cells.row_rater, row_total, row_right, prior_recall)
        prior_confusion *= (1 + gain[cells.row] * cells.is_diagonal) / (1 + gain * prior_recall)[cells.row]
        prior_recall *= (1 + gain) / (1 + gain * prior_recall)

    strength = max(min_strength, _estimate_prior_strength(cells, row_total, row_right, prior_recall))
    confusion = (count + strength * prior_confusion) / (count_in_row + strength)
    return np.where(cells.true < n_labels, confusion, prior_confusion)


def _gain_in_odds(row_rater: Ints, row_total: Floats, row_right: Floats, prior_recall: Floats) -> Floats:
    """Return, for each row, the ratio of its rater's odds of being right to the pool's on the same items, less 1."""
    n_judged = np.bincount(row_rater, row_total)
    expected = (np.bincount(row_rater, row_total * prior_recall) + 1e-9) / (n_judged + 2e-9)
    n_right = np.bincount(row_rater, row_right)
    accuracy = (n_right + _RATER_ACCURACY_PRIOR * expected) / (n_judged + _RATER_ACCURACY_PRIOR)
    return (accuracy * (1 - expected) / (expected * (1 - accuracy)) - 1)[row_rater]


def _estimate_prior_strength(cells: _Cells, row_total: Floats, row_right: Floats, prior_recall: Floats) -> float:
    """Return the weight of the prior in each rater's row, in judgements.

    It is inversely proportional to the overdispersion: how far raters' recalls scatter beyond binomial noise, which is
    estimated by the method of moments.
    """
    is_informative = (row_total > 1) & (cells.row_true < cells.n_labels)
    weight = np.where(is_informative, 1 / (row_total + 5), 0.0)
    binomial_variance = np.maximum(row_total, 1) * prior_recall * (1 - prior_recall)
    excess = (row_right - row_total * prior_recall) ** 2 / binomial_variance - 1
    overdispersion = float(weight @ excess / (weight @ (row_total - 1) + 1))
    # This is well below the beta-binomial's 1 / overdispersion, as counts of probabilities scatter less than true ones.
    return 0.1 * min(cells.n_labels, 20) / min(max(overdispersion, 0.005), 0.5)


@kernel
def _e_step(
    judgement_start: Ints,
    candidate_start: Ints,
    candidate_code: Ints,
    pairing_cell: np.ndarray,
    is_fixed: Bools,
    log_confusion: Floats,
    prevalence: Floats,
    share: Floats,
    cell_totals: Floats,
    label_totals: Floats,
) -> float:
    """Update each candidate's probability in `share`, unless its item `is_fixed`, and return the largest change.

    `cell_totals`, of shape (n_cells, 2), gets each cell's sum of those probabilities and of their squares.
    `label_totals`, of shape (n_labels + 1,), gets each label's sum.
    """
    cell_totals[:] = 0.0
    label_totals[:] = 0.0
    n_labels = len(label_totals) - 1
    belief = np.empty(MAX_CANDIDATES + 1)
    largest_change = 0.0
    # Unsigned indices spare the check for negative ones, which is much of the work in loops this short.
    first_pairing = uint64(0)
    for item in range(len(is_fixed)):
        first_candidate = uint64(candidate_start[item])
        n_candidates = uint64(candidate_start[item + 1] - candidate_start[item])
        n_judgements = uint64(judgement_start[item + 1] - judgement_start[item])
        if not is_fixed[item]:
            best = -np.inf
            for k in range(n_candidates):
                log_likelihood = 0.0
                for judgement in range(n_judgements):
                    log_likelihood += log_confusion[pairing_cell[first_pairing + judgement * n_candidates + k]]
                belief[k] = log_likelihood
                best = max(best, log_likelihood)

            # "Some other label" comes last, and takes the prevalence that the named candidates leave.
            prevalence_left = 1.0
            total = 0.0
            for k in range(n_candidates):
                label = uint64(candidate_code[first_candidate + k])
                prior = prevalence[label] if label < n_labels else max(prevalence_left, 1e-12)
                prevalence_left -= prior
                belief[k] = prior * np.exp(belief[k] - best)
                total += belief[k]
            for k in range(n_candidates):
                updated = belief[k] / total
                largest_change = max(largest_change, abs(updated - share[first_candidate + k]))
                share[first_candidate + k] = updated

        for k in range(n_candidates):
            probability = share[first_candidate + k]
            label_totals[uint64(candidate_code[first_candidate + k])] += probability
            for judgement in range(n_judgements):
                cell = pairing_cell[first_pairing + judgement * n_candidates + k]
                cell_totals[cell, 0] += probability
                cell_totals[cell, 1] += probability * probability
        first_pairing += n_candidates * n_judgements
    return largest_change
