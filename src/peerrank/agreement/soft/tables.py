"""The tables of one question of free text: its consensus, its raters, their pairs, and the texts that were matched."""

import numpy as np
import pandas as pd

from peerrank.agreement.answers import answer_name
from peerrank.agreement.distances import Nominal
from peerrank.agreement.findings import item_table
from peerrank.agreement.pairs import compare_pairs
from peerrank.agreement.plan import Plan
from peerrank.agreement.pool import Pool
from peerrank.agreement.soft.consensus import consensus_texts
from peerrank.agreement.soft.panel import NOTHING_VARIES, Panel, RaterPairs
from peerrank.agreement.tables import judged_raters, lone_raters
from peerrank.data.questions import Answers
from peerrank.stats.arrays import Floats


def consensus_table(question: Answers, panel: Panel, weights: Floats | None) -> pd.DataFrame:
    """As for labels, a tied item has no label, and its `alternative` holds the answers that are tied."""
    found = consensus_texts(panel, weights)
    names = np.array([*map(answer_name, question.values), ""], dtype=object)
    label, alternative = names[found.answer], names[found.alternative]
    alternative[found.tie] = label[found.tie] + " | " + alternative[found.tie]
    label[found.tie] = None
    return item_table(
        question, label, found.confidence, tie=found.tie, alternative=alternative, agreement=panel.item_agreement
    )


def rater_table(question: Answers, panel: Panel, plan: Plan) -> pd.DataFrame:
    """Reliability is by meaning. Copying and repeating one answer are looked for in the exact wording."""
    if len(panel.score) == 0:
        return lone_raters(question, {})
    standing, exact = panel.standing(plan.interval), Pool(panel.ratings, Nominal())
    table = judged_raters(question, plan, standing, exact, compare_pairs({"cohen_kappa": exact}, None), {})
    return table.assign(agreement=1 - standing.disagreement)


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
