"""The tables that are particular to free text: each item's medoid, the pairs of raters, and the matched texts."""

import numpy as np
import pandas as pd

from peerrank.aggregation.posterior import TIE_MARGIN
from peerrank.agreement.coding import answer_name
from peerrank.agreement.question import item_table
from peerrank.agreement.raters import note_where_undefined
from peerrank.coefficients.soft.panel import NOTHING_VARIES, Panel, RaterPairs
from peerrank.data.questions import Answers
from peerrank.data.ratings import group_sums, safe_divide
from peerrank.stats.arrays import Floats, Ints

_MIN_VOTE = 1e-6
"""A vote is never quite zero, so that an item seen only by raters at chance still gets an answer."""


def medoid_table(question: Answers, panel: Panel, weights: Floats | None) -> pd.DataFrame:
    """Return the table of items. An item's label is its medoid: the answer with the most support from all its answers.

    Among equals, the wording used most in the whole question wins, and then the first in the alphabet. `alternative` is
    the best answer that means something else. As for labels, a tied item has no label, and `alternative` holds both.
    """
    ratings = panel.ratings
    support = _support(panel, weights)
    usage = np.bincount(ratings.code)[ratings.code]
    # An answer whose every verdict was unreadable has only itself to agree with, and goes last.
    ranking = np.lexsort((ratings.code, -usage, -np.round(support, 9), ~panel.met_another, ratings.item))
    best_row = ranking[ratings.start[:-1]]
    contested, rival_row = _best_rivals(panel, ranking, best_row)
    tie = np.zeros(ratings.items, dtype=bool)
    tie[contested] = support[best_row[contested]] - support[rival_row] < TIE_MARGIN

    names = np.array(list(map(answer_name, question.values)), dtype=object)
    label = names[ratings.code[best_row]]
    alternative = np.full(ratings.items, "", dtype=object)
    alternative[contested] = names[ratings.code[rival_row]]
    alternative[tie] = label[tie] + " | " + alternative[tie]
    label[tie] = None
    all_unreadable = ~panel.met_another[best_row] & (ratings.item_reviews > 1)
    confidence = np.where(all_unreadable, np.nan, support[best_row])
    return item_table(question, label, confidence, tie=tie, alternative=alternative, agreement=panel.item_agreement)


def _support(panel: Panel, weights: Floats | None) -> Floats:
    """Return each judgement's mean score against its item's answers, itself included, weighted by their raters."""
    ratings = panel.ratings
    vote = np.ones(len(ratings)) if weights is None else np.maximum(weights[ratings.rater], _MIN_VOTE)

    def sum_over_meetings(values: Floats | float) -> Floats:
        from_later = group_sums(panel.first_row, vote[panel.second_row] * values, len(vote))
        from_earlier = group_sums(panel.second_row, vote[panel.first_row] * values, len(vote))
        return from_later + from_earlier

    return safe_divide(vote + sum_over_meetings(panel.score), vote + sum_over_meetings(1.0))


def _best_rivals(panel: Panel, ranking: Ints, best_row: Ints) -> tuple[Ints, Ints]:
    """Return the items with an answer that is unlike their best one, and the row of the highest-ranked such answer."""
    item = panel.ratings.item
    unlike = panel.score < panel.comparer.measure.threshold
    is_rival = np.zeros(len(item), dtype=bool)
    for row, partner_row in (panel.first_row, panel.second_row), (panel.second_row, panel.first_row):
        is_rival[partner_row[unlike & (row == best_row[item[row]])]] = True
    rival_rows = ranking[is_rival[ranking]]
    contested, first_rival = np.unique(item[rival_rows], return_index=True)
    return contested, rival_rows[first_rival]


def pair_table(question: Answers, pairs: RaterPairs) -> pd.DataFrame:
    """Return a row for each pair of raters, with their soft kappa."""
    return pd.DataFrame(
        {
            "rater": question.raters[pairs.first],
            "other": question.raters[pairs.second],
            "items": pairs.n_shared,
            "agreement": pairs.agreement,
            "kappa": pairs.kappa.value,
            "low": pairs.kappa.low,
            "high": pairs.kappa.high,
            "note": note_where_undefined(pairs.kappa.value, NOTHING_VARIES),
        }
    )


def match_table(question: Answers, panel: Panel) -> pd.DataFrame:
    """Return each distinct pair of different texts that was matched within an item, with the highest score first."""
    scored = panel.scored
    texts = panel.comparer.texts
    cells = np.flatnonzero(scored.matched & (scored.first_text != scored.second_text))
    lower, higher = np.sort([scored.first_text[cells], scored.second_text[cells]], axis=0)
    _, example, count = np.unique(lower * len(texts) + higher, return_index=True, return_counts=True)
    score = scored.cell_score[cells[example]]
    item = question.item[panel.all_first_rows[scored.cell_pair[cells[example]]]]
    verdict = np.full(len(score), "different", dtype=object)
    verdict[score >= panel.comparer.measure.threshold] = "same"
    verdict[np.isnan(score)] = "unreadable"
    columns = {
        "first": texts[lower[example]],
        "second": texts[higher[example]],
        "score": score,
        "verdict": verdict,
        "count": count,
        "item": question.items[item],
        "task": question.tasks[question.item_task[item]],
    }
    return pd.DataFrame(columns).iloc[np.argsort(-score, kind="stable")]


def closest_calls(matches: pd.DataFrame, threshold: float, max_rows: int) -> pd.DataFrame:
    """Return the matches whose scores are nearest to the threshold, in the order that they had."""
    distance = np.nan_to_num(np.abs(matches["score"].to_numpy() - threshold))
    return matches.iloc[np.sort(np.argsort(distance, kind="stable")[:max_rows])]
