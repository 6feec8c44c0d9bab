"""Grades a round's reviews, by handing their table to `grade`."""

from typing import Any

import numpy as np
import pandas as pd

from peerrank.grading.api import grade
from peerrank.grading.result import GradeResult
from peerrank.report.files import csv_text
from peerrank.rounds.dealing import NO_ESTIMATES, Estimates
from peerrank.rounds.review_table import tabulate_reviews
from peerrank.rounds.state import State

N_SUGGESTED_MARKS = 10
"""How many pieces staff are invited to mark next."""


def grade_round(state: State, *, in_detail: bool = False) -> GradeResult | None:
    """Return the results of the answers so far, or None if there is no answer.

    `in_detail` adds the grades of the criteria and the authors' pages, and changes no total.
    """
    if not state.n_answers.any():
        return None
    settings = state.settings
    options: dict[str, Any] = {"cutoff": settings.cutoff, "regrade": N_SUGGESTED_MARKS, "feedback": in_detail}
    if in_detail and settings.kind == "rubric":
        rubric = [(criterion.name, criterion.maximum, criterion.weight) for criterion in settings.criteria]
        options["rubric"] = pd.DataFrame(rubric, columns=["criterion", "max", "weight"])
    return grade(
        csv_text(tabulate_reviews(state)).encode(), format="round", encoding="utf-8", exact_ids=True, **options
    )


def main_table(table: pd.DataFrame, result: GradeResult) -> pd.DataFrame:
    """Return the rows of one of the result's tables that are about the whole piece, and not about one criterion."""
    return table[table["question"] == result.questions[0]["question"]]


def has_relative_scores(result: GradeResult) -> bool:
    """Tell whether the scores only compare the pieces, as they do for rankings and pairs until staff give marks."""
    return bool(result.questions[0]["units"] == "relative")


def estimate_pieces(state: State, result: GradeResult | None) -> Estimates:
    """Return what dealing needs to know of a result."""
    if result is None:
        return NO_ESTIMATES
    items = main_table(result.items, result).set_index("item")
    fitted = result._graded[0].fitted
    if fitted.pairs is not None:
        standings = fitted.pairs.standings(fitted.fit, fitted.group)
        in_log_odds = {"score": standings.score, "se": np.sqrt(standings.variance)}
        items.update(pd.DataFrame(in_log_odds, index=fitted.question.items))
    items = items.reindex(list(state.pieces))
    return Estimates(
        score=items["score"].to_numpy(dtype=float),
        se=items["se"].to_numpy(dtype=float),
        n_reviews=items["reviews"].fillna(0).to_numpy(dtype=np.int64),
        group=items["group"].fillna(0).to_numpy(dtype=np.int64),
    )
