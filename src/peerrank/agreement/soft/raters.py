"""Each rater against the rest of the pool, on free text."""

import numpy as np

from peerrank.agreement.coefficients.raters import RaterKappas, kappas_against_rest
from peerrank.coefficients.soft.chance import chance_agreement
from peerrank.coefficients.soft.panel import Panel, mean_miss, zero_rounding_error
from peerrank.data.ratings import safe_divide


def soft_rater_kappas(panel: Panel, interval: float) -> RaterKappas:
    """Return each rater's soft kappa against the others. Chance leaves the rater's answers out too."""
    rater = panel.ratings.rater[panel.met_another]
    if panel.is_one_pair:
        chance = panel.paired_chance
        # Each item has one meeting, so interleaving the two sides gives the judgements in their order.
        chance_score = np.column_stack([chance.of_left, chance.of_right]).ravel()
    else:
        # Each judgement's total score against its own rater's answers is taken off its total against all.
        chance = panel.pooled_chance
        code = panel.ratings.code[panel.met_another]
        same_rater = chance_agreement(panel.comparer, rater, panel.ratings.raters, code, code, panel.seed)
        load = np.bincount(rater)[rater]
        against_all = (chance.of_left + chance.of_right) * len(rater)
        against_same_rater = (same_rater.of_left + same_rater.of_right) * load
        chance_score = safe_divide((against_all - against_same_rater) / 2, len(rater) - load)
    return kappas_against_rest(
        rater,
        panel.ratings.raters,
        panel.mean_distance[panel.met_another],
        zero_rounding_error(1 - chance_score),
        interval,
        typical_miss=mean_miss(chance),
    )
