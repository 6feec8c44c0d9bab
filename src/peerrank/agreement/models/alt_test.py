"""The alternative annotator test (Calderon, Reichart and Dror 2025, arXiv 2501.10970).

Each person is left out in turn, and they and the model are scored against the item's other people. The model may
replace a person if that person's lead over it is shown to be under epsilon, which stands for what the model saves.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr

from peerrank.agreement.coefficients.pool import Pool
from peerrank.data.ratings import sums
from peerrank.stats.arrays import Bools, Floats, Ints
from peerrank.stats.numeric import mean_by

MIN_ITEMS = 30
"""For a person to be tested."""
MIN_PEOPLE = 3
"""That the paper asks for. With two, each is scored against one other person."""
_FALSE_DISCOVERY_RATE = 0.05


@dataclass(frozen=True, eq=False)
class AltTest:
    wins: Floats
    """For each of the people's judgements, 1 if the model did at least as well, else 0; NaN if it is not tested."""
    items: Ints
    """Each person's items that the model and another person judged too."""
    replaced: Bools
    """For each person who was tested."""


def alt_test(people: Pool, model: Ints, epsilon: float) -> AltTest:
    """`model` is the model's code for each item, or -1. A squared distance ranks answers as the paper's RMSE does."""
    ratings = people.ratings
    usable = (ratings.others > 0) & (model[ratings.item] >= 0)
    items = np.bincount(ratings.rater[usable], minlength=ratings.raters)
    to_model = np.zeros(len(ratings))
    to_model[usable] = people.distance.between(model[ratings.item[usable]], ratings.code[usable])
    of_model = sums(ratings.item, to_model)[ratings.item] - to_model
    gap, rounding = of_model - people.apart, 1e-9 * (of_model + people.apart)
    model_wins, person_wins = ~(gap > rounding) * 1.0, ~(gap < -rounding) * 1.0

    tested = usable & (items >= MIN_ITEMS)[ratings.rater]
    _, person, count = np.unique(ratings.rater[tested], return_inverse=True, return_counts=True)
    lead = (person_wins - model_wins)[tested]
    mean = mean_by(person, lead)
    se = np.sqrt(sums(person, (lead - mean[person]) ** 2) / (count - 1) / count)
    with np.errstate(divide="ignore", invalid="ignore"):
        p_value = stdtr(count - 1, (mean - epsilon) / se)
    return AltTest(np.where(tested, model_wins, np.nan), items, benjamini_yekutieli(p_value, _FALSE_DISCOVERY_RATE))


def benjamini_yekutieli(p_value: Floats, rate: float) -> Bools:
    """Which hypotheses are rejected, with the false discovery rate held under any dependence."""
    rank, ordered = np.arange(1, len(p_value) + 1), np.sort(p_value)
    under = ordered * len(rank) * np.sum(1 / rank) <= rank * rate
    return p_value <= ordered[under].max(initial=-1.0)


def mean_over_people(person: Ints, item: Ints, value: Floats) -> tuple[float, float]:
    """The mean of each person's mean, without the NaNs, and its standard error with items as the sampled unit."""
    known = ~np.isnan(value)
    _, person, count = np.unique(person[known], return_inverse=True, return_counts=True)
    if count.min(initial=len(value)) < 2 or not len(count):
        return np.nan, np.nan
    mean = mean_by(person, value[known])
    influence = sums(item[known], (value[known] - mean[person]) / np.sqrt(count * (count - 1))[person]) / len(count)
    return float(mean.mean()), float(np.linalg.norm(influence))
