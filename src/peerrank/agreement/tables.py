"""The tables of raters, pairs and labels that several kinds of question share."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from peerrank.agreement.by_label import label_alphas
from peerrank.agreement.findings import Findings, rater_table
from peerrank.agreement.intervals import Estimates
from peerrank.agreement.plan import Plan
from peerrank.agreement.pool import Pool, pool_standing
from peerrank.agreement.raters import Standing, standing
from peerrank.data.questions import Question
from peerrank.data.ratings import Cells, Ratings, rated_twice, sums
from peerrank.stats.arrays import Floats, Ids, Ints
from peerrank.stats.numeric import mean_by
from peerrank.wording import counted, quoted

if TYPE_CHECKING:
    from peerrank.agreement.pairs import Pairs

ONE_LABEL = "one label only"


def judged_raters(
    question: Question,
    plan: Plan,
    place: Standing,
    plain: Pool,
    pairs: "Pairs",
    more: Mapping[str, Any],
    accuracy: tuple[Estimates, Floats] | None = None,
) -> pd.DataFrame:
    """The rater table with every flag. `plain` is the pool whose distance is one minus raw agreement."""
    from peerrank.agreement.flags import near_copies, one_label_only, vote_parts

    raw = pool_standing(plain, plan.interval)
    constant, original = one_label_only(plain.ratings, raw), near_copies(plain, pairs)
    flags = {ONE_LABEL: constant}
    flags |= {
        f"near-copy of {question.raters[other]}": original == other for other in np.unique(original[original >= 0])
    }
    measure, reliability, skill = ("accuracy", *accuracy) if accuracy else ("kappa", None, None)
    place = replace(place, disagreement=raw.disagreement)
    table = rater_table(question, place, measure=measure, reliability=reliability, skill=skill, flags=flags, **more)

    # Copies vouch for each other, so together they get no more than a typical vote.
    shared = np.where(original >= 0, np.minimum(table["weight"], 1.0) * vote_parts(original), table["weight"])
    table["weight"] = np.where(constant, 0.0, shared)
    unchecked = (place.compared == 0) & (np.asarray(more.get("gold_items", 0)) == 0)
    table.loc[unchecked, ["reliability", "low", "high"]] = np.nan
    if rated_twice(question.item) == 1:
        table[["reliability", "low", "high", "kappa"]] = np.nan
    if not plan.intervals:
        table[["low", "high"]] = np.nan
    return table


def lone_raters(question: Question, gold: Mapping[str, Any]) -> pd.DataFrame:
    """The rater table where no two raters share an item."""
    nothing = np.empty(0)
    return rater_table(
        question, standing(nothing.astype(np.int64), len(question.raters), nothing, nothing, 0.95), **gold
    )


def gold_columns(
    ratings: Ratings, known: Ints | None, position: Floats | None = None, *, exact: bool = True
) -> dict[str, Any]:
    """Each rater against the known answers: the share that match exactly and, given positions, the mean error."""
    if known is None:
        return {}
    tested = ratings.where(known[ratings.item] >= 0)
    truth = known[tested.item]
    columns: dict[str, Any] = {"gold_items": tested.rater_reviews}
    if exact:
        columns["gold_accuracy"] = mean_by(tested.rater, (tested.code == truth) * 1.0, ratings.raters)
    if position is not None:
        columns["gold_error"] = mean_by(tested.rater, abs(position[tested.code] - position[truth]), ratings.raters)
    return columns


def add_pairs(found: Findings, pairs: "Pairs", *, exact: bool = True) -> None:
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
    if not pairs.complete:
        found.warnings.append(
            f"{quoted(found.question.name)} has too many pairs of raters to compare them all. Cohen's kappa and the "
            f"search for copies use {counted(len(pairs.shared), 'pair')}, from those who share the most items."
        )


def label_table(ratings: Ratings, votes: Cells, names: Ids, interval: float | None) -> pd.DataFrame:
    """How often each label was given, and the agreement on whether it applies."""
    uses = sums(votes.code, votes.weight, len(names))
    alpha = label_alphas(ratings, votes, len(names), interval)
    note = np.where(np.isnan(alpha.value), "undefined: given to none, or all, of the items rated twice", "")
    columns = {"label": names, "count": uses.astype(np.int64), "share": uses / len(ratings)}
    return pd.DataFrame(columns | {"alpha": alpha.value, "low": alpha.low, "high": alpha.high, "note": note})[uses > 0]
