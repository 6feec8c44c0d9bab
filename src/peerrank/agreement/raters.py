"""The table of raters and the table of their pairs, for any kind of answer."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from peerrank.aggregation.votes import MIN_TO_FLAG, vote_weights
from peerrank.agreement.coefficients.raters import RaterAccuracy, RaterKappas, kappas_against_rest, rater_kappas
from peerrank.agreement.flags import find_constant_raters, find_near_copies, share_votes_among_copies
from peerrank.agreement.options import AgreeOptions
from peerrank.agreement.question import QuestionResult
from peerrank.coefficients.pool import RatingPool
from peerrank.data.questions import Question
from peerrank.data.ratings import count_rated_twice, weighted_median
from peerrank.stats.arrays import Bools, Floats, Ids

if TYPE_CHECKING:
    from peerrank.coefficients.pairs import Pairs

MIN_TO_JUDGE = 5
"""No rater is given an accuracy on fewer judgements that can be checked."""
TOO_FEW_TO_JUDGE = "too few shared items to judge"


def assess_raters(
    question: Question,
    options: AgreeOptions,
    *,
    kappas: RaterKappas,
    raw_pool: RatingPool,
    pairs: "Pairs",
    extra_columns: Mapping[str, Any],
    accuracy: RaterAccuracy | None = None,
) -> pd.DataFrame:
    """Return a row for each rater, with their reliability, flags and weight.

    Reliability is `accuracy` if it is given, and otherwise kappa against the rest. The distance of `raw_pool` is one
    minus raw agreement, and the search for copies and constant raters uses it.
    """
    raw_kappas = rater_kappas(raw_pool, options.interval)
    constant = find_constant_raters(raw_pool.ratings, raw_kappas)
    copy_of = find_near_copies(raw_pool, pairs)
    flags = {"one label only": constant}
    for original in np.unique(copy_of[copy_of >= 0]):
        flags[f"near-copy of {question.raters[original]}"] = copy_of == original
    kappas = replace(kappas, disagreement=raw_kappas.disagreement)
    table = _rater_table(question, kappas, accuracy, flags, extra_columns)

    # Copies vouch for each other, so together they get no more than a typical vote.
    weight_as_copy = np.minimum(table["weight"], 1.0) * share_votes_among_copies(copy_of)
    weight = np.where(copy_of >= 0, weight_as_copy, table["weight"])
    table["weight"] = np.where(constant, 0.0, weight)

    unchecked = (kappas.n_compared == 0) & (np.asarray(extra_columns.get("gold_items", 0)) == 0)
    table.loc[unchecked, ["reliability", "low", "high"]] = np.nan
    if count_rated_twice(question.item) == 1:
        table[["reliability", "low", "high", "kappa"]] = np.nan
    if not options.intervals:
        table[["low", "high"]] = np.nan
    return table


def unassessed_raters(question: Question, gold_columns: Mapping[str, Any]) -> pd.DataFrame:
    """Return the table of raters for a question on which no two of them share an item."""
    no_rows = np.empty(0)
    kappas = kappas_against_rest(no_rows.astype(np.int64), len(question.raters), no_rows, no_rows, 0.95)
    return _rater_table(question, kappas, None, {}, gold_columns)


def add_pair_table(result: QuestionResult, pairs: "Pairs", *, exact_matches: bool = True) -> None:
    """Add a row for each pair of raters. `exact_matches` is False for measurements, which hardly ever match.

    The column `kappa` is the last of `pairs.kappa`, which is the quadratic one where the values have an order.
    """
    raters = result.question.raters
    kappa = list(pairs.kappa.values())[-1]
    columns = {"rater": raters[pairs.first], "other": raters[pairs.second], "items": pairs.n_shared}
    if exact_matches:
        columns["agreement"] = 1 - pairs.disagreement
    columns |= {"kappa": kappa.value, "low": kappa.low, "high": kappa.high}
    if exact_matches and len(pairs.kappa) > 1:
        columns["kappa_plain"] = pairs.kappa["cohen_kappa"].value
        columns["kappa_linear"] = pairs.kappa["cohen_kappa_linear"].value
    columns["note"] = note_where_undefined(kappa.value, "undefined: only one category was used")
    result.tables["pairs"] = pd.DataFrame(columns).iloc[np.lexsort((pairs.second, pairs.first))]
    result.all_pairs_compared = pairs.complete


def note_where_undefined(values: Floats, note: str) -> Ids:
    """Return a column that holds the note where the value is NaN, and is blank elsewhere."""
    notes = np.full(len(values), "", dtype=object)
    notes[np.isnan(values)] = note
    return notes


def _rater_table(
    question: Question,
    kappas: RaterKappas,
    accuracy: RaterAccuracy | None,
    flags: Mapping[str, Bools],
    extra_columns: Mapping[str, Any],
) -> pd.DataFrame:
    """Build the table, and flag the raters at chance. `flags` has the text of each other flag, and who gets it."""
    n_raters = len(question.raters)
    reliability = accuracy.accuracy if accuracy else kappas.kappa
    skill = accuracy.skill if accuracy else kappas.skill
    at_chance = kappas.at_chance
    if accuracy:
        # A good rater whose items were shared with guessers has a low kappa too, but the label model sees their skill.
        unskilled = skill < weighted_median(skill, kappas.n_compared) / 2
        at_chance = (at_chance & unskilled) | kappas.guessing

    if kappas.all_guess and "gold_items" not in extra_columns:
        weight = np.ones(n_raters)
    else:
        weight = vote_weights(skill, kappas.n_compared, kappas.prior_judgements)

    flag = np.select([at_chance & kappas.below_chance, at_chance], ["below chance", "at chance"], "").astype(object)
    for text, flagged in flags.items():
        flag[flagged] = [f"{earlier}; {text}" if earlier else text for earlier in flag[flagged]]
    return pd.DataFrame(
        {
            "rater": question.raters,
            "reliability": reliability.value,
            "low": reliability.low,
            "high": reliability.high,
            "measure": "accuracy" if accuracy else "kappa",
            "weight": np.where(at_chance, 0.0, weight),
            "reviews": np.bincount(question.rater, minlength=n_raters),
            "flag": flag,
            "agreement": 1 - kappas.disagreement,
            "kappa": kappas.kappa.value,
            **extra_columns,
            "note": _rater_notes(kappas, reliability.value, is_accuracy=accuracy is not None),
        }
    )


def _rater_notes(kappas: RaterKappas, reliability: Floats, *, is_accuracy: bool) -> Ids:
    """Return, for each rater, the first reason that applies why their figures are missing or weak."""
    has_accuracy = ~np.isnan(reliability) & is_accuracy
    reasons = {
        "shares no item with another rater": kappas.n_compared == 0,
        TOO_FEW_TO_JUDGE: (kappas.n_compared < MIN_TO_JUDGE) & ~has_accuracy,
        "kappa is undefined: the answers to shared items do not vary": np.isnan(kappas.kappa.value),
        "too few shared items for a flag": kappas.n_compared < MIN_TO_FLAG,
        "too few items to judge, leaving out those where this rater gave the known answer": np.isnan(reliability),
    }
    return np.select(list(reasons.values()), list(reasons), "")
