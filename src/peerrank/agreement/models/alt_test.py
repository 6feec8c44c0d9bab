"""The alternative annotator test (Calderon, Reichart and Dror 2025, arXiv 2501.10970).

Each person is left out in turn, and they and the model are scored against the item's other people. The model may
replace a person if that person's lead over it is shown to be under epsilon, which stands for what the model saves.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr

from peerrank.coefficients.pool import RatingPool
from peerrank.data.ratings import group_sums
from peerrank.stats.arrays import Bools, Floats, Ints
from peerrank.stats.numeric import mean_by

MIN_ITEMS = 30
"""The items that a person must share with the model and another person in order to be tested."""
MIN_PEOPLE = 3
"""The number of people that the paper asks for. With two, each is scored against only one other person."""
_FALSE_DISCOVERY_RATE = 0.05
"""The paper's rate, over the people who are tested."""


@dataclass(frozen=True, eq=False)
class AltTest:
    """The test of one model."""

    model_wins: Floats
    """For each of the people's judgements, 1 if the model did at least as well and 0 if not; NaN if it is untested."""
    n_items: Ints
    """For each person, their items that the model and another person judged too."""
    can_replace: Bools
    """For each person who was tested, whether the model is shown to be able to replace them."""


def run_alt_test(people: RatingPool, model_code: Ints, epsilon: float) -> AltTest:
    """Test a model whose answers are `model_code`, of shape (n_items,), with -1 where it gave none.

    For scores, the pool's squared distance ranks answers as the paper's RMSE does.
    """
    ratings = people.ratings
    usable = (ratings.others > 0) & (model_code[ratings.item] >= 0)
    n_items = np.bincount(ratings.rater[usable], minlength=ratings.raters)
    to_model = np.zeros(len(ratings))
    to_model[usable] = people.distance.between(model_code[ratings.item[usable]], ratings.code[usable])
    model_to_others = group_sums(ratings.item, to_model)[ratings.item] - to_model

    # A tie, to within rounding error, is a win for both.
    model_behind_by = model_to_others - people.distance_to_others
    tolerance = 1e-9 * (model_to_others + people.distance_to_others)
    model_wins = np.where(model_behind_by > tolerance, 0.0, 1.0)
    person_wins = np.where(model_behind_by < -tolerance, 0.0, 1.0)

    # Each person gets a one-sided t test of their mean lead against epsilon.
    tested = usable & (n_items >= MIN_ITEMS)[ratings.rater]
    _, person, count = np.unique(ratings.rater[tested], return_inverse=True, return_counts=True)
    lead = (person_wins - model_wins)[tested]
    mean_lead = mean_by(person, lead)
    se = np.sqrt(group_sums(person, (lead - mean_lead[person]) ** 2) / (count - 1) / count)
    with np.errstate(divide="ignore", invalid="ignore"):
        p_value = stdtr(count - 1, (mean_lead - epsilon) / se)
    return AltTest(np.where(tested, model_wins, np.nan), n_items, benjamini_yekutieli(p_value, _FALSE_DISCOVERY_RATE))


def benjamini_yekutieli(p_value: Floats, rate: float) -> Bools:
    """Tell which hypotheses are rejected, with the false discovery rate held under any dependence."""
    rank = np.arange(1, len(p_value) + 1)
    ordered = np.sort(p_value)
    under_line = ordered * len(rank) * np.sum(1 / rank) <= rank * rate
    return p_value <= ordered[under_line].max(initial=-1.0)


def mean_over_people(person: Ints, item: Ints, values: Floats) -> tuple[float, float]:
    """Return the mean of each person's mean, without the NaNs, and its standard error with items taken as sampled."""
    known = ~np.isnan(values)
    _, person, count = np.unique(person[known], return_inverse=True, return_counts=True)
    if not len(count) or count.min() < 2:
        return np.nan, np.nan
    mean = mean_by(person, values[known])
    deviation = (values[known] - mean[person]) / np.sqrt(count * (count - 1))[person]
    item_influence = group_sums(item[known], deviation) / len(count)
    return float(mean.mean()), float(np.linalg.norm(item_influence))
