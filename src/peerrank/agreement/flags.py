"""Finding raters who guess, who always give one answer, or who copy another.

A flag accuses a person, so each test asks for strong evidence.
"""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from peerrank.aggregation.votes import MIN_TO_FLAG
from peerrank.agreement.coefficients.raters import NEAR_CHANCE, RaterKappas, kappas_against_rest
from peerrank.coefficients.distances import total_over
from peerrank.coefficients.estimates import Estimates
from peerrank.coefficients.pool import RatingPool
from peerrank.data.ratings import Ratings, count_cells, group_sums, safe_divide, weighted_median
from peerrank.stats.arrays import Bools, Floats, Ints
from peerrank.stats.numeric import normal_half_width

if TYPE_CHECKING:
    from peerrank.coefficients.pairs import Pairs

_MIN_CALLS_FOR_ANOTHER = 5
"""The items that must call for another answer before a rater is flagged for always giving one."""
_MIN_SHARED_BY_COPIES = 20
"""The items that two raters must share before they are tested for copying."""
_MIN_KAPPA_OF_COPIES = 0.8
"""Copies need a kappa above this, so that two raters who hardly vary their answers do not pass for copies."""
_MAX_DISAGREEMENT_OF_COPIES = 0.12
"""The most that copies may disagree, as a share of the disagreement that chance gives."""
_MAX_DISAGREEMENT_WITH_LONE_THIRD = 0.02
"""The same, where no two of the other raters share an item, as when there is only a third rater."""
_LIKELIHOOD_RATIO_OF_COPIES = 200
"""How much better copying must explain a pair than independence does. It is multiplied by the pairs tested."""


def mark_guessers(kappas: RaterKappas, pool: RatingPool) -> RaterKappas:
    """Return the kappas with `guessing` filled in, if most raters guess.

    Normally a rater is at chance only if they are clearly worse than the typical rater, which fails when that one
    guesses too. So each rater is compared instead with the core: the raters who are shown to agree with someone.
    """
    ratings = pool.ratings
    if not kappas.typical < NEAR_CHANCE or ratings.raters < 4:
        return kappas
    in_core = _find_core(kappas, pool)
    core_vote = in_core[ratings.rater].astype(np.float64)
    core_others = group_sums(ratings.item, core_vote)[ratings.item] - core_vote
    meets_core = core_others > 0
    if not meets_core.any():
        return kappas

    # This is each rater's kappa against the rest, with only the judgements of the core counting as the rest.
    votes = count_cells(ratings.item, ratings.items, ratings.code, ratings.values, core_vote)
    observed = pool.distance.total(votes, votes.weight)[votes.of_row][meets_core] / core_others[meets_core]
    core_shares = group_sums(ratings.code, core_vote / core_vote.sum(), ratings.values)
    expected = total_over(pool.distance, core_shares)[ratings.code[meets_core]]
    against_core = kappas_against_rest(
        ratings.rater[meets_core],
        ratings.raters,
        observed,
        expected,
        0.95,
        typical_miss=pool.typical_miss,
        rarest_expected=pool.typical_miss,
    )
    core_kappa = weighted_median(against_core.kappa.value, np.where(in_core, against_core.n_compared, 0))
    at_chance = replace(against_core, typical=core_kappa).at_chance
    return replace(kappas, guessing=at_chance & ~in_core & (core_kappa > 3 * NEAR_CHANCE))


def _find_core(kappas: RaterKappas, pool: RatingPool) -> Bools:
    """Tell for each rater whether they clearly agree with some other rater, or with the rest as a whole."""
    from peerrank.coefficients.pairs import compare_pairs

    pairs = compare_pairs({"kappa": pool}, 0.95)
    agreeing = _clearly_above(pairs.kappa["kappa"], pairs.n_shared, 2 * NEAR_CHANCE)
    in_agreeing_pair = np.isin(np.arange(pool.ratings.raters), [pairs.first[agreeing], pairs.second[agreeing]])
    return in_agreeing_pair | _clearly_above(kappas.flag_kappa, kappas.n_compared, 0.0)


def _clearly_above(kappa: Estimates, n_items: Ints, bar: float) -> Bools:
    """Tell which kappas have their interval above the bar, and also pass a Bonferroni test at 1% against guessing.

    For guessers, kappa has a standard deviation of about one over the root of the number of items.
    """
    critical_z = normal_half_width(1 - 0.01 / max(len(n_items), 1))
    return (kappa.low > bar) & (kappa.value * np.sqrt(n_items) > critical_z)


def find_constant_raters(ratings: Ratings, raw_kappas: RaterKappas) -> Bools:
    """Tell for each rater whether they always give one answer, although several of their items call for another."""
    answers_used = count_cells(ratings.rater, ratings.raters, ratings.code, ratings.values)
    uses_one_answer = group_sums(answers_used.group, None, ratings.raters) == 1
    # This estimates the rater's items whose true answer is another. The others also dissent by their own mistakes, so
    # the dissent is scaled by their skill, which is about the root of the typical kappa.
    calls_for_another = raw_kappas.disagreement * raw_kappas.n_compared * np.sqrt(max(raw_kappas.typical, NEAR_CHANCE))
    return uses_one_answer & (raw_kappas.n_compared >= MIN_TO_FLAG) & (calls_for_another >= _MIN_CALLS_FOR_ANOTHER)


def find_near_copies(pool: RatingPool, pairs: "Pairs") -> Ints:
    """Return, for each rater, another whose answers they all but duplicate, mistakes included, or -1.

    Two excellent raters agree as closely as copies do, but they agree with the rest as well. If the kappa of two
    independent raters is the product of their skills, a pair's kappa is about (its kappa with the rest)² / (the kappa
    among the rest). That predicts on how many items the pair differs, and copies differ on far fewer.
    """
    n_shared = pairs.n_shared
    n_differing = pairs.disagreement * n_shared
    to_rest, among_rest = _disagreement_of_rest(pool, pairs)
    lone_third = np.isnan(among_rest)

    with np.errstate(divide="ignore", invalid="ignore"):
        # The pair's distance from the rest is lowered by one standard error, which makes a flag less likely.
        kappa_with_rest = 1 - (to_rest - np.sqrt(to_rest * (1 - to_rest) / n_shared)) / pool.expected
        # A lone third rater cannot be checked, and is taken to be as good as the two.
        kappa_among_rest = np.where(lone_third, kappa_with_rest, 1 - among_rest / pool.expected)
        kappa_if_independent = np.clip(kappa_with_rest**2 / np.maximum(kappa_among_rest, 0.01), 0.0, 1.0)
        n_predicted = n_shared * pool.expected * (1 - kappa_if_independent)
        # This is the Poisson log likelihood ratio of the differences seen against those predicted.
        evidence = n_predicted - n_differing - n_differing * np.log(n_predicted / np.maximum(n_differing, 1e-9))

    # Beside raters who all guess, two who agree are no copies: they are the only ones who do the work.
    rest_is_informative = lone_third | (np.maximum(kappa_among_rest, kappa_with_rest) >= NEAR_CHANCE)
    tested = (n_shared >= _MIN_SHARED_BY_COPIES) & rest_is_informative
    max_share_of_chance = np.where(lone_third, _MAX_DISAGREEMENT_WITH_LONE_THIRD, _MAX_DISAGREEMENT_OF_COPIES)
    pair_kappa = next(iter(pairs.kappa.values())).value
    nearly_equal = (pairs.disagreement <= pool.expected * max_share_of_chance) & (pair_kappa > _MIN_KAPPA_OF_COPIES)
    min_evidence = np.log(_LIKELIHOOD_RATIO_OF_COPIES * max(tested.sum(), 1))
    copied = tested & nearly_equal & (n_differing < n_predicted / 3) & (evidence > min_evidence)

    # The strongest evidence comes last, so that it stands for a rater who is in several pairs.
    copy_of = np.full(pool.ratings.raters, -1)
    for pair in np.flatnonzero(copied)[np.argsort(evidence[copied], kind="stable")]:
        copy_of[pairs.first[pair]] = pairs.second[pair]
        copy_of[pairs.second[pair]] = pairs.first[pair]
    return copy_of


def _disagreement_of_rest(pool: RatingPool, pairs: "Pairs") -> tuple[Floats, Floats]:
    """Return, for each pair, its mean distance from the other raters, and the mean distance among those raters.

    The first is the lesser of that on the items that the pair shares and that on all of its items.
    """
    ratings = pool.ratings
    rater_distance = group_sums(ratings.rater, pool.distance_to_others, ratings.raters)
    rater_meetings = group_sums(ratings.rater, ratings.others, ratings.raters)
    pair_distance = rater_distance[pairs.first] + rater_distance[pairs.second]
    pair_meetings = rater_meetings[pairs.first] + rater_meetings[pairs.second]
    within_pair = pairs.disagreement * pairs.n_shared
    on_all_items = safe_divide(pair_distance - 2 * within_pair, pair_meetings - 2 * pairs.n_shared)
    among_rest = safe_divide(
        rater_distance.sum() / 2 - pair_distance + within_pair,
        rater_meetings.sum() / 2 - pair_meetings + pairs.n_shared,
    )
    return np.fmin(pairs.distance_to_rest, on_all_items), among_rest


def share_votes_among_copies(copy_of: Ints) -> Floats:
    """Return each rater's fraction of a vote, given `find_near_copies`. Copies share one vote between them."""
    # Where several raters point to one, that one's count is the size of their group.
    group_size = 1 + np.bincount(copy_of[copy_of >= 0], minlength=len(copy_of))
    return 1 / np.where(copy_of >= 0, np.maximum(group_size, group_size[copy_of]), 1)
