"""Decide whether the raters form two camps: groups that each agree within themselves, and not with each other.

1. Scores or rankings become one centred rating for each rater and item (`ratings`).
2. The two main axes of taste suggest ways to divide the raters (`spectral`).
3. From each suggestion, a mixture of two camps and careless raters is fitted (`mixture`). The best of those competes
   with a mixture that has a single taste, at predicting each rater from all the others.
4. Camps are reported only if they predict clearly better, and pass each threshold below.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from peerrank.data.build import take, take_places
from peerrank.data.questions import Rankings, Scores
from peerrank.grading.auto.camps.mixture import OPPOSITE, SAME_TASTE, UNRELATED, Mixture, fit_mixture
from peerrank.grading.auto.camps.ratings import CentredRatings, centre_ratings, sum_of_others
from peerrank.grading.auto.camps.spectral import find_taste_axes
from peerrank.stats.arrays import Bools, Floats, Ints
from peerrank.stats.threads import run_side_by_side

MIN_GAIN = 12.0
"""The log predictive density that two camps must gain over one. It was set by simulation."""
MIN_GAIN_UNRELATED = 15.0
"""The same for camps whose tastes are unrelated, not opposite, which chance mimics more easily."""
MIN_MEMBERS = 3
"""The fewest raters in a camp. A smaller group is raters who went astray, and the flags name those."""
MIN_SHARE_OF_MEMBERS = 0.25
"""The smaller camp's least share of the raters who are in a camp."""
MIN_SHARE_OF_RATERS = 0.1
"""The smaller camp's least share of all raters."""
MIN_COHESION = 0.1
"""The least correlation between two raters of one camp. A group with less is a careless crowd."""
MAX_COHESION = 1.5
"""An estimate of that correlation above this shows that nobody can be placed in a camp."""
MAX_AGREEMENT = 0.25
"""The largest correlation between the camps' tastes, net of noise."""
MIN_SEPARATION = 0.5
"""The share of what raters do consistently that their camp must explain. Less is a spread of personal tastes."""

# Camps that pass the thresholds above are so marked that a sample of the raters shows them, if the sample is this large
# in all three ways.
SAMPLE_SIZE = 50_000
"""The number of ratings."""
SAMPLE_PER_ITEM = 100
"""The number of ratings for each item."""
SAMPLE_RATERS = 1000
"""The number of raters."""


class Split(NamedTuple):
    """A division of the raters into two camps."""

    camp: Ints
    """Shape (n_raters,): 1 for the larger camp, or 2."""
    agreement: float
    """The correlation between the camps' tastes, net of noise."""


def find_camps(question: Scores | Rankings) -> Split | None:
    """Return the raters' two camps, or None if there is no clear evidence of them.

    A very large question is searched in full only if a sample of its raters shows camps.
    """
    n_ratings = len(question.item)
    n_raters = len(question.raters)
    stride = min(
        n_ratings // SAMPLE_SIZE, n_ratings // (SAMPLE_PER_ITEM * len(question.items)), n_raters // SAMPLE_RATERS
    )
    if stride > 1 and _search(select_raters(question, np.arange(n_raters) % stride == 0)) is None:
        return None
    return _search(question)


def select_raters(question: Scores | Rankings, members: Bools) -> Scores | Rankings:
    """Return the question with only the judgements of the `members`, which has shape (n_raters,)."""
    if isinstance(question, Scores):
        return take(question, members[question.rater])
    return take_places(question, members[question.place_rater])


def _search(question: Scores | Rankings) -> Split | None:
    """Fit one taste and two camps to all of the `question`, and return the camps if they pass every threshold."""
    ratings = centre_ratings(question, min_panel_size=2 * MIN_MEMBERS)
    if not len(ratings.rater):
        return None
    one_taste = fit_mixture(ratings, np.zeros(len(ratings.rater)), SAME_TASTE)
    two_camps = _fit_two_camps(ratings, one_taste)
    gain = (two_camps.log_density - one_taste.log_density).sum()
    if gain < MIN_GAIN or not _are_both_sizeable(two_camps.responsibilities):
        return None

    covariance = _covariance_between_raters(ratings, two_camps.cavity)
    cohesion = covariance.diagonal()
    if cohesion.min() < MIN_COHESION or cohesion.max() > MAX_COHESION:
        return None
    agreement = float(covariance[0, 1] / np.sqrt(cohesion.prod()))
    seems_unrelated = agreement > OPPOSITE / 2  # It lies nearer to 0 than to -1.
    if agreement > MAX_AGREEMENT or (seems_unrelated and gain < MIN_GAIN_UNRELATED):
        return None
    # The camps explain only what two raters of one camp share beyond two raters of different camps.
    if cohesion.mean() - covariance[0, 1] < MIN_SEPARATION * ratings.repeatability:
        return None
    return Split(_assign_camps(two_camps.responsibilities, ratings.panel), max(agreement, -1))


def _fit_two_camps(ratings: CentredRatings, one_taste: Mixture) -> Mixture:
    """Fit two camps from each starting division, and return the mixture that predicts best."""
    first_axis, second_axis = find_taste_axes(ratings)
    starts = [(first_axis, OPPOSITE), (second_axis, UNRELATED)]
    if ratings.mean_score.any():
        # Raters who read a scale backwards also stand out by their mean score.
        starts.append((ratings.mean_score[ratings.rater], OPPOSITE))
    jobs = [partial(fit_mixture, ratings, loading, correlation, baseline=one_taste) for loading, correlation in starts]
    mixtures = run_side_by_side(jobs, size=len(ratings.rater))
    return max(mixtures, key=lambda mixture: mixture.log_density.sum())


def _are_both_sizeable(responsibilities: Floats) -> bool:
    """Tell whether the smaller camp is large enough to count. `responsibilities` has shape (2, n_raters)."""
    expected_size = responsibilities.sum(axis=1)
    n_likely_members = (responsibilities > 0.5).sum(axis=1)
    n_needed = max(MIN_MEMBERS, MIN_SHARE_OF_RATERS * responsibilities.shape[1])
    has_its_share = expected_size.min() >= MIN_SHARE_OF_MEMBERS * responsibilities.sum()
    return bool(has_its_share and n_likely_members.min() >= n_needed)


def _covariance_between_raters(ratings: CentredRatings, cavity: Floats) -> Floats:
    """Return the covariance of two raters' ratings of one item, for each pair of camps, with shape (2, 2).

    Camps are uncertain, so the product of two ratings is regressed on the four products of their raters'
    probabilities. `cavity` holds those probabilities, with shape (2, n_ratings).
    """

    def sum_over_pairs(rows: Floats) -> Floats:
        """Return, at [a, b], the sum of rows[a, i] x rows[b, j] over all pairs i, j of ratings of one item."""
        return rows @ np.array([sum_of_others(ratings.item, row) for row in rows]).T

    camp_products = (cavity[:, None] * cavity).reshape(4, -1)
    # The axes are regrouped from one pair of camps for each rater to one pair of camps for each regressor.
    normal_matrix = sum_over_pairs(camp_products).reshape(2, 2, 2, 2).swapaxes(1, 2).reshape(4, 4)
    rating_products = sum_over_pairs(cavity * ratings.value).ravel()
    return np.linalg.lstsq(normal_matrix, rating_products, rcond=None)[0].reshape(2, 2).astype(np.float64)


def _assign_camps(responsibilities: Floats, panel: Ints) -> Ints:
    """Put each rater in the likelier camp, numbered 1 or 2.

    Nothing links the camps of panels that share no item, so each panel's larger side is counted as camp 1.
    """
    side = np.sign(responsibilities[1] - responsibilities[0])
    larger_side = np.where(np.bincount(panel, side) > 0, 1, -1)[panel]
    return np.where(side == -larger_side, 2, 1)
