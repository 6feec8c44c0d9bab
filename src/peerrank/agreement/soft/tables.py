"""The tables of one question of free text: its consensus, its raters, their pairs, and the texts that were matched."""

import numpy as np
import pandas as pd

from peerrank.aggregation.posterior import TIE_MARGIN
from peerrank.agreement.coding import answer_name
from peerrank.agreement.coefficients.distances import Nominal
from peerrank.agreement.coefficients.pairs import compare_pairs
from peerrank.agreement.coefficients.pool import Pool
from peerrank.agreement.options import AgreeOptions
from peerrank.agreement.question import item_table
from peerrank.agreement.raters import judged_raters, lone_raters, with_guessers
from peerrank.agreement.soft.panel import NOTHING_VARIES, Panel, RaterPairs
from peerrank.data.questions import Answers
from peerrank.data.ratings import divided, sums
from peerrank.stats.arrays import Bools, Floats, Ints


def consensus_table(question: Answers, panel: Panel, weights: Floats | None) -> pd.DataFrame:
    """As for labels, a tied item has no label, and its `alternative` holds the answers that are tied."""
    answer, confidence, rival, tie = medoids(panel, weights)
    names = np.array([*map(answer_name, question.values), ""], dtype=object)
    label, alternative = names[answer], names[rival]
    alternative[tie] = label[tie] + " | " + alternative[tie]
    label[tie] = None
    return item_table(question, label, confidence, tie=tie, alternative=alternative, agreement=panel.item_agreement)


def rater_table(question: Answers, panel: Panel, options: AgreeOptions) -> pd.DataFrame:
    """Reliability is by meaning. Copying and repeating one answer are looked for in the exact wording."""
    if len(panel.score) == 0:
        return lone_raters(question, {})
    kappas, exact = panel.rater_kappas(options.interval), Pool(panel.ratings, Nominal())
    table = judged_raters(
        question, options, with_guessers(kappas, exact), exact, compare_pairs({"cohen_kappa": exact}, None), {}
    )
    return table.assign(agreement=1 - kappas.disagreement)


def pair_table(question: Answers, pairs: RaterPairs) -> pd.DataFrame:
    kappa = pairs.kappa
    return pd.DataFrame(
        {
            "rater": question.raters[pairs.first],
            "other": question.raters[pairs.second],
            "items": pairs.shared,
            "agreement": pairs.agreement,
            "kappa": kappa.value,
            "low": kappa.low,
            "high": kappa.high,
            "note": np.array(["", NOTHING_VARIES], dtype=object)[np.isnan(kappa.value) * 1],
        }
    )


def match_table(question: Answers, panel: Panel) -> pd.DataFrame:
    """Each distinct pair of different texts that was matched within an item, highest score first."""
    compared, texts = panel.compared, panel.comparer.texts
    cells = np.flatnonzero(compared.matched & (compared.first != compared.second))
    low, high = np.sort([compared.first[cells], compared.second[cells]], axis=0)
    _, example, count = np.unique(low * len(texts) + high, return_index=True, return_counts=True)
    score = compared.cell_score[cells[example]]
    item = question.item[panel.meetings[0][compared.owner[cells[example]]]]
    verdict = np.where(np.isnan(score), 2, score >= panel.comparer.measure.threshold)
    table = {
        "first": texts[low[example]],
        "second": texts[high[example]],
        "score": score,
        "verdict": np.array(["different", "same", "unreadable"], dtype=object)[verdict],
        "count": count,
        "item": question.items[item],
        "task": question.tasks[question.item_task[item]],
    }
    return pd.DataFrame(table).iloc[np.argsort(-score, kind="stable")]


def closest_calls(matches: pd.DataFrame, threshold: float, most: int) -> pd.DataFrame:
    """The matches whose scores are nearest to the threshold, in their own order."""
    distance = np.nan_to_num(np.abs(matches["score"].to_numpy() - threshold))
    return matches.iloc[np.sort(np.argsort(distance, kind="stable")[:most])]


def medoids(panel: Panel, weights: Floats | None) -> tuple[Ints, Floats, Ints, Bools]:
    """Each item's answer that is closest to all of them, its weighted mean score, its best rival, and whether they tie.

    A rival means something else, and is -1 if there is none. Among equals, the wording used most in the whole question
    wins, then the first in the alphabet.
    """
    ratings, one, other = panel.ratings, panel.one, panel.other
    # A vote is never quite zero, so that an item seen only by raters at chance still gets an answer.
    vote = np.ones(len(ratings)) if weights is None else np.maximum(weights[ratings.rater], 1e-6)

    def from_others(values: Floats | float) -> Floats:
        return sums(one, vote[other] * values, len(vote)) + sums(other, vote[one] * values, len(vote))

    support = divided(vote + from_others(panel.score), vote + from_others(1.0))
    usage = np.bincount(ratings.code)[ratings.code]
    # An answer whose every verdict was unreadable has only itself to agree with, and goes last.
    order = np.lexsort((ratings.code, -usage, -np.round(support, 9), ~panel.met, ratings.item))
    best = order[ratings.start[:-1]]

    differs = np.zeros(len(vote), dtype=bool)
    unlike = panel.score < panel.comparer.measure.threshold
    for side, opposite in (one, other), (other, one):
        differs[opposite[unlike & (side == best[ratings.item[side]])]] = True
    rivals = order[differs[order]]
    contested, strongest = np.unique(ratings.item[rivals], return_index=True)
    alternative, tie = np.full(ratings.items, -1), np.zeros(ratings.items, dtype=bool)
    alternative[contested] = ratings.code[rivals[strongest]]
    tie[contested] = support[best[contested]] - support[rivals[strongest]] < TIE_MARGIN

    unjudged = ~panel.met[best] & (ratings.item_reviews > 1)
    return ratings.code[best], np.where(unjudged, np.nan, support[best]), alternative, tie
