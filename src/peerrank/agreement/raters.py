"""The tables of raters and of their pairs, for any kind of answer. A flag accuses, so each asks for strong evidence."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from peerrank.aggregation.votes import MIN_TO_FLAG, vote_weights
from peerrank.agreement.coefficients.distances import total_over
from peerrank.agreement.coefficients.estimates import Estimates
from peerrank.agreement.coefficients.pool import Pool
from peerrank.agreement.coefficients.raters import RaterKappas, kappas_against_rest, rater_kappas
from peerrank.agreement.options import AgreeOptions
from peerrank.agreement.question import QuestionResult
from peerrank.data.questions import Question
from peerrank.data.ratings import Ratings, cells_of, divided, median, rated_twice, sums
from peerrank.stats.arrays import Bools, Floats, Ints
from peerrank.stats.numeric import z_of

if TYPE_CHECKING:
    from peerrank.agreement.coefficients.pairs import Pairs

ONE_LABEL = "one label only"
MIN_TO_JUDGE = 5
"""No rater is given an accuracy on fewer judgements that can be checked."""
_MIN_SHARED = 20
_NEAR_CHANCE = 0.1


def judged_raters(
    question: Question,
    options: AgreeOptions,
    kappas: RaterKappas,
    plain: Pool,
    pairs: "Pairs",
    more: Mapping[str, Any],
    accuracy: tuple[Estimates, Floats] | None = None,
) -> pd.DataFrame:
    """The rater table with every flag. `plain` is the pool whose distance is one minus raw agreement."""

    raw = rater_kappas(plain, options.interval)
    constant, original = one_label_only(plain.ratings, raw), near_copies(plain, pairs)
    flags = {ONE_LABEL: constant}
    flags |= {
        f"near-copy of {question.raters[other]}": original == other for other in np.unique(original[original >= 0])
    }
    measure, reliability, skill = ("accuracy", *accuracy) if accuracy else ("kappa", None, None)
    kappas = replace(kappas, disagreement=raw.disagreement)
    table = _rater_table(question, kappas, measure=measure, reliability=reliability, skill=skill, flags=flags, **more)

    # Copies vouch for each other, so together they get no more than a typical vote.
    shared = np.where(original >= 0, np.minimum(table["weight"], 1.0) * vote_parts(original), table["weight"])
    table["weight"] = np.where(constant, 0.0, shared)
    unchecked = (kappas.compared == 0) & (np.asarray(more.get("gold_items", 0)) == 0)
    table.loc[unchecked, ["reliability", "low", "high"]] = np.nan
    if rated_twice(question.item) == 1:
        table[["reliability", "low", "high", "kappa"]] = np.nan
    if not options.intervals:
        table[["low", "high"]] = np.nan
    return table


def with_guessers(kappas: RaterKappas, pool: Pool) -> RaterKappas:
    """Where most raters guess, the typical one is no yardstick. Those who are shown to agree take that place."""
    ratings = pool.ratings
    if not kappas.typical < _NEAR_CHANCE or ratings.raters < 4:
        return kappas
    from peerrank.agreement.coefficients.pairs import compare_pairs

    def shown(kappa: Estimates, items: Ints, least: float) -> Bools:
        """By chance, kappa has a standard deviation of about one over the root of the items."""
        return (kappa.low > least) & (kappa.value * np.sqrt(items) > z_of(1 - 0.01 / max(len(items), 1)))

    pairs = compare_pairs({"kappa": pool}, 0.95)
    close = shown(pairs.kappa["kappa"], pairs.shared, 2 * _NEAR_CHANCE)
    core = np.isin(np.arange(ratings.raters), [pairs.first[close], pairs.second[close]])
    core |= shown(kappas.cautious, kappas.compared, 0.0)
    vote = core[ratings.rater].astype(np.float64)
    others = sums(ratings.item, vote)[ratings.item] - vote
    if not (met := others > 0).any():
        return kappas
    votes = cells_of(ratings.item, ratings.items, ratings.code, ratings.values, vote)
    observed = pool.distance.total(votes, votes.weight)[votes.of_row][met] / others[met]
    expected = total_over(pool.distance, sums(ratings.code, vote / vote.sum(), ratings.values))[ratings.code[met]]
    against = kappas_against_rest(
        ratings.rater[met], ratings.raters, observed, expected, 0.95, slip=pool.slip, rare=pool.slip
    )
    against = replace(against, typical=median(against.kappa.value, against.compared * core))
    return replace(kappas, guessing=against.at_chance & ~core & (against.typical > 3 * _NEAR_CHANCE))


def lone_raters(question: Question, gold: Mapping[str, Any]) -> pd.DataFrame:
    """The rater table where no two raters share an item."""
    nothing = np.empty(0)
    return _rater_table(
        question, kappas_against_rest(nothing.astype(np.int64), len(question.raters), nothing, nothing, 0.95), **gold
    )


def _rater_table(
    question: Question,
    kappas: RaterKappas,
    *,
    measure: str = "kappa",
    reliability: Estimates | None = None,
    skill: Floats | None = None,
    flags: Mapping[str, Bools] | None = None,
    **more: Any,
) -> pd.DataFrame:
    """A row a rater. Reliability is kappa against the rest unless another, with the skill behind it, is given."""
    count = len(question.raters)
    reliability = reliability or kappas.kappa
    idle = kappas.at_chance
    if skill is not None:
        # A good rater whose items were shared with guessers has a low kappa too; the model of the truth sees that.
        idle = idle & (skill < median(skill, kappas.compared) / 2) | kappas.guessing
    weight = vote_weights(kappas.skill if skill is None else skill, kappas.compared, kappas.prior)
    if kappas.all_guess and "gold_items" not in more:
        weight = np.ones(count)

    flag = np.select([idle & kappas.below_chance, idle], ["below chance", "at chance"], "").astype(object)
    for text, marked in (flags or {}).items():
        flag[marked] = [f"{earlier}; {text}" if earlier else text for earlier in flag[marked]]
    has_accuracy = ~np.isnan(reliability.value) & (measure == "accuracy")
    causes = {
        "shares no item with another rater": kappas.compared == 0,
        "too few shared items to judge": (kappas.compared < MIN_TO_JUDGE) & ~has_accuracy,
        "kappa is undefined: the answers to shared items do not vary": np.isnan(kappas.kappa.value),
        "too few shared items for a flag": kappas.compared < MIN_TO_FLAG,
        "too few items to judge, but for those whose gold is their own answer": np.isnan(reliability.value),
    }
    return pd.DataFrame(
        {
            "rater": question.raters,
            "reliability": reliability.value,
            "low": reliability.low,
            "high": reliability.high,
            "measure": measure,
            "weight": np.where(idle, 0.0, weight),
            "reviews": np.bincount(question.rater, minlength=count),
            "flag": flag,
            "agreement": 1 - kappas.disagreement,
            "kappa": kappas.kappa.value,
            **more,
            "note": np.select(list(causes.values()), list(causes), ""),
        }
    )


def add_pairs(found: QuestionResult, pairs: "Pairs", *, exact: bool = True) -> None:
    """`kappa` is the last that was computed: the quadratic one where values have an order."""
    raters = found.question.raters
    *others, main = pairs.kappa
    kappa = pairs.kappa[main]
    columns = {"rater": raters[pairs.first], "other": raters[pairs.second], "items": pairs.shared}
    columns |= {"agreement": 1 - pairs.disagreement} if exact else {}
    columns |= {"kappa": kappa.value, "low": kappa.low, "high": kappa.high}
    if others and exact:
        columns |= {
            "kappa_plain": pairs.kappa["cohen_kappa"].value,
            "kappa_linear": pairs.kappa["cohen_kappa_linear"].value,
        }
    columns["note"] = np.array(["", "undefined: only one category was used"], dtype=object)[np.isnan(kappa.value) * 1]
    found.tables["pairs"] = pd.DataFrame(columns).iloc[np.lexsort((pairs.second, pairs.first))]
    found.all_pairs = pairs.complete


def one_label_only(ratings: Ratings, exact: RaterKappas) -> Bools:
    """Always the same answer, on items of which several clearly call for another. `exact` is under exact match."""
    used = cells_of(ratings.rater, ratings.raters, ratings.code, ratings.values)
    # Only part of the others' dissent is real; the rest is their own noise.
    called_for = exact.disagreement * exact.compared * np.sqrt(max(exact.typical, 0.1))
    return (sums(used.group, None, ratings.raters) == 1) & (exact.compared >= MIN_TO_FLAG) & (called_for >= 5)


def near_copies(pool: Pool, pairs: "Pairs") -> Ints:
    """For each rater, another whose answers they all but duplicate, mistakes included; -1 for none.

    Two excellent raters agree as closely as copies do. But independent raters' kappa is about their kappa with the
    rest, squared, over the rest's own kappa, and only copies are far above that.
    """
    ratings, shared = pool.ratings, pairs.shared
    apart, met = (sums(ratings.rater, part, ratings.raters) for part in (pool.apart, ratings.others))
    both_apart, both_met = apart[pairs.first] + apart[pairs.second], met[pairs.first] + met[pairs.second]
    differing = pairs.disagreement * shared
    to_rest = np.fmin(pairs.to_rest, divided(both_apart - 2 * differing, both_met - 2 * shared))
    among_rest = divided(apart.sum() / 2 - both_apart + differing, met.sum() / 2 - both_met + shared)

    with np.errstate(divide="ignore", invalid="ignore"):
        with_rest = 1 - (to_rest - np.sqrt(to_rest * (1 - to_rest) / shared)) / pool.expected
        # A lone third rater cannot be checked, and is taken to be as good as the two; they must then be all but equal.
        rest = np.where(np.isnan(among_rest), with_rest, 1 - among_rest / pool.expected)
        alike = pairs.disagreement <= pool.expected * np.where(np.isnan(among_rest), 0.02, 0.12)
        foreseen = shared * pool.expected * (1 - np.clip(with_rest**2 / np.maximum(rest, 0.01), 0.0, 1.0))
        surprise = foreseen - differing - differing * np.log(foreseen / np.maximum(differing, 1e-9))  # Poisson.
    # Beside raters who all guess, two who agree are the only ones doing the task.
    tested = (shared >= _MIN_SHARED) & (np.isnan(among_rest) | (np.maximum(rest, with_rest) >= _NEAR_CHANCE))
    varied = next(iter(pairs.kappa.values())).value > 0.8
    copied = tested & varied & alike & (differing < foreseen / 3) & (surprise > np.log(200 * max(tested.sum(), 1)))

    original = np.full(ratings.raters, -1)
    for pair in np.flatnonzero(copied)[np.argsort(surprise[copied], kind="stable")]:
        original[pairs.first[pair]], original[pairs.second[pair]] = pairs.second[pair], pairs.first[pair]
    return original


def vote_parts(original: Ints) -> Floats:
    """Each rater's part of a vote, given `near_copies`: copies share one between them."""
    copies = 1 + np.bincount(original[original >= 0], minlength=len(original))
    return 1 / np.where(original >= 0, np.maximum(copies, copies[original]), 1)
