"""Tracing one assignment's marks back to its reviews: each review's bias and share, and what earlier weights did."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from peerrank.courses.reviews import Reviews
from peerrank.data.questions import Scores
from peerrank.grading.fitting import fit_question
from peerrank.grading.methods import METHODS
from peerrank.grading.options import GradeOptions
from peerrank.grading.report.explained_work import format_place, format_scores
from peerrank.grading.report.explanations import find_terms
from peerrank.stats.arrays import Floats
from peerrank.stats.numeric import sum_by

_DECIMALS = 8
"""Terms with this many decimals give the mark to far more places than are shown."""
_TOLERANCE = 1e-3
"""In marks out of 100. If the sum of the terms misses the mark by more than this, the mark is no such sum."""


def marks_by_item(reviews: Reviews) -> Floats:
    """Return today's mark out of 100 for each item, by its code."""
    graded = reviews.graded
    return reviews.scale.to_percent(graded.items["score"].to_numpy()[np.argsort(graded.order)])


def trace_reviews(reviews: Reviews) -> pd.DataFrame:
    """Return a row for each score or place in a list, with the codes of its `item` and `rater`, in their order.

    `given` is what the rater gave, as text. `score` and `bias` are out of 100, and an item's mark is the sum of
    `share * (score - bias)`. `staff_bias` is the part of the bias that moves the review to the scale of any staff
    grades, and `weight` is the share before the pull towards the class. A mark from staff leaves every share 0.

    What does not apply is NaN: every figure for rankings or on a curve, and all but `score` where the method's mark is
    no such sum.
    """
    question = reviews.question
    if isinstance(question, Scores):
        given = format_scores(question.score, question.words)
        table = pd.DataFrame({"item": question.item, "rater": question.rater, "given": given})
        if reviews.graded.fitted.units == "grades":
            table = table.join(_tabulate_terms(reviews, question))
    else:
        table = _tabulate_places(reviews)
    table = table.reindex(columns=["item", "rater", "given", "score", "bias", "staff_bias", "weight", "share"])
    return table.sort_values(["item", "rater"], kind="stable", ignore_index=True)


def _tabulate_terms(reviews: Reviews, scores: Scores) -> pd.DataFrame:
    """Return the columns of figures that `trace_reviews` describes, with a row for each score."""
    terms = find_terms(reviews.graded, reviews.settings["method"])
    score = reviews.scale.to_percent(scores.score)
    corrected = reviews.scale.to_percent(terms.corrected)
    table = pd.DataFrame({"score": score, "bias": score - corrected, "weight": terms.weight, "share": terms.share})
    corrected_by_peers = reviews.graded.fit.corrected_by_peers
    if corrected_by_peers is not None:
        table["staff_bias"] = reviews.scale.to_percent(corrected_by_peers) - corrected
    gives_mark = np.abs(sum_by(scores.item, terms.share * corrected) - marks_by_item(reviews)) < _TOLERANCE
    anchors = reviews.graded.fitted.anchors
    is_staff_graded = np.zeros_like(gives_mark) if anchors is None else ~np.isnan(anchors)
    if not (gives_mark | is_staff_graded).all():
        table[["bias", "weight", "share"]] = np.nan
    table.loc[is_staff_graded[scores.item], ["weight", "share"]] = 0.0
    return table.round(_DECIMALS) + 0.0  # Adding zero turns -0.0 into 0.0.


def _tabulate_places(reviews: Reviews) -> pd.DataFrame:
    graded = reviews.graded
    places = graded.reviews
    given = []
    for place, length, n_tied in places[["place", "of", "tied"]].itertuples(index=False):
        given.append(format_place(place, length, n_tied))
    # Anonymous reviews have no column of raters, and any rater's code then stands for nobody.
    rater = pd.Index(reviews.question.raters).get_indexer(places["rater"]) if "rater" in places else 0
    return pd.DataFrame({"item": graded.order[places["item"]], "rater": rater, "given": given})


def find_carried_weights(reviews: Reviews, earlier_weights: Mapping[int, float]) -> Floats:
    """Return the weight that each rater brought from earlier assignments, by their code, or NaN if none was used."""
    if not METHODS[reviews.settings["method"]].models_raters:
        return np.full(len(reviews.writers), np.nan)
    return np.array([earlier_weights.get(rows[0], np.nan) if len(rows) == 1 else np.nan for rows in reviews.writers])


def marks_without_earlier_weights(reviews: Reviews) -> Floats:
    """Fit the reviews again on their own, as `grade` would, and return the marks by item's code."""
    fitting = {name: reviews.settings[name] for name in ("method", "use", "curve", "reliability")}
    fitted = reviews.graded.fitted
    alone = fit_question(fitted.question, GradeOptions(intervals=False, **fitting), fitted.anchors, None)
    return reviews.scale.to_percent(alone.fit.score)
