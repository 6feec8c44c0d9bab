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

N_SUGGESTED_MARKS = 5
"""How many pieces staff are invited to mark next."""


def grade_round(state: State) -> GradeResult | None:
    """Return the results of the answers so far, or None if there is no answer."""
    if not state.n_answers.any():
        return None
    table = csv_text(tabulate_reviews(state)).encode()
    reading: dict[str, Any] = {"format": "round", "encoding": "utf-8"}
    return grade(table, cutoff=state.settings.cutoff, regrade=N_SUGGESTED_MARKS, feedback=True, **reading)


def has_relative_scores(result: GradeResult) -> bool:
    """Tell whether the scores only compare the pieces, as they do for rankings and pairs until staff give marks."""
    return bool(result.questions[0]["units"] == "relative")


def estimate_pieces(state: State, result: GradeResult | None) -> Estimates:
    """Return what dealing needs to know of a result."""
    if result is None:
        return NO_ESTIMATES
    items = result.items.set_index("item")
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
        component=items["group"].fillna(0).to_numpy(dtype=np.int64),
    )
