"""Why each item's score is what it is: the steps from the mean of its reviews, as a table or in a sentence."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from peerrank.data.questions import Scores
from peerrank.grading.auto.scores.guards import draw_in_strays
from peerrank.grading.findings import QuestionResult
from peerrank.grading.methods import METHODS
from peerrank.grading.weighted_mean import WeightedMean
from peerrank.report.rounding import format_fixed, round_half_up
from peerrank.stats.arrays import Bools, Floats
from peerrank.stats.numeric import sum_by
from peerrank.wording import counted

Conversion = Callable[[Floats], Floats]
"""Turns scores on the scale of the reviews into the figures that are shown, such as marks out of 100."""

ROUNDING_ERROR = 1e-6
"""Two running totals this close are the same, and no step lies between them."""


def explain_scores(graded: QuestionResult, method: str, max_rows: int | None = None) -> list[str]:
    """Return an explanation for each row of the items, or for the first `max_rows`."""
    items = graded.shown_items[:max_rows]
    if graded.evidence != "scores":
        explanations = _explain_by_wins(graded, max_rows)
    elif graded.fitted.units == "curve":
        explanations = [
            f"Its reviews average {format_fixed(mean, graded.decimals)}, before the curve." for mean in items["mean"]
        ]
    else:
        explanations = _explain_by_steps(graded, method, max_rows)
    for row in np.flatnonzero(_is_staff_graded(graded)[:max_rows]):
        explanations[row] = "Staff graded this item, and their grade stands."
    return explanations


def _explain_by_wins(graded: QuestionResult, max_rows: int | None) -> list[str]:
    """Give each item's wins, ties and losses against the items with which it was compared."""
    reviews = graded.reviews

    def count_by_item(outcome: str) -> list[int]:
        return list(np.bincount(reviews["item"], reviews[outcome])[:max_rows].astype(int).tolist())

    explanations = []
    for won, tied, lost in zip(count_by_item("won"), count_by_item("tied"), count_by_item("lost"), strict=True):
        if won or tied or lost:
            explanations.append(
                f"Against its rivals it won {won:,}, tied {tied:,} and lost {lost:,}. "
                "Its score allows for how strong they were."
            )
        else:
            explanations.append("It was never compared with another item, so its score says nothing about it.")
    return explanations


def _explain_by_steps(graded: QuestionResult, method: str, max_rows: int | None) -> list[str]:
    """Explain the way from each item's plain mean to its score, in steps that add up."""
    decimals = graded.decimals
    totals, causes = _trace_scores(graded, method, np.asarray, decimals)
    all_steps = round_half_up(np.diff(totals[:max_rows]), decimals).tolist()
    explanations = []
    for mean, steps, step_causes in zip(totals[:, 0].tolist(), all_steps, causes, strict=False):
        clauses = [
            f"{format_fixed(step, decimals, signed=True)} {cause}"
            for step, cause in zip(steps, step_causes, strict=True)
            if step
        ]
        opening = f"Its reviews average {format_fixed(mean, decimals)}"
        if clauses:
            explanations.append(f"{opening}. That is adjusted by {', '.join(clauses)}.")
        else:
            explanations.append(f"{opening}, which is its score.")
    return explanations


def starts_from_mean(graded: QuestionResult) -> bool:
    """Tell whether the scores are on the scale of the reviews, so that steps lead to them from the reviews' mean."""
    return "adjustment" in graded.items


def tabulate_steps(graded: QuestionResult, method: str, convert: Conversion, decimals: int) -> pd.DataFrame:
    """Return the steps from each item's plain mean to its score, for a question that `starts_from_mean`.

    The columns are `item`, which is a row of the items, the words for the `step`, its `points` and the running `total`.
    The first step is the mean, and a later one is left out if it changes nothing, unless it is a grade from staff.
    """
    totals, causes = _trace_scores(graded, method, convert, decimals)
    means = [f"Mean of {counted(count, 'review')}" for count in graded.items["reviews"].tolist()]
    words = np.column_stack([np.array(means, dtype=object), "Adjusted " + causes])
    is_staff_graded = _is_staff_graded(graded)
    words[is_staff_graded, -1] = "Replaced by a mark from staff"

    points = round_half_up(np.diff(totals, prepend=0), decimals)
    is_shown = points != 0
    is_shown[:, 0] = True
    is_shown[is_staff_graded, -1] = True
    item, _ = np.nonzero(is_shown)
    return pd.DataFrame({"item": item, "step": words[is_shown], "points": points[is_shown], "total": totals[is_shown]})


def find_terms(graded: QuestionResult, method: str) -> WeightedMean:
    """Return the corrected reviews and their weights. For a classic method they come from its raters' figures."""
    question = graded.fitted.question
    assert isinstance(question, Scores)
    fit = graded.fit
    if fit.terms is not None:
        return fit.terms
    corrected = question.score
    weight = np.ones(len(question))
    if METHODS[method].models_raters:
        if fit.bias is not None:
            corrected = question.score - np.nan_to_num(fit.bias[question.rater])
        if fit.weight is not None:
            weight = fit.weight[question.rater] + 1e-9
    return WeightedMean.of(question.item, corrected, weight)


def _trace_scores(graded: QuestionResult, method: str, convert: Conversion, decimals: int) -> tuple[Floats, np.ndarray]:
    """Return each item's running totals from its mean to its score, and the causes of the steps between them.

    The shapes are (n_items, n_steps + 1) and (n_items, n_steps). The totals are rounded, and not the steps, so that the
    steps add up.
    """
    mean = graded.items["mean"].to_numpy()
    score = graded.items["score"].to_numpy()
    if graded.evidence == "scores":
        between, causes = _trace_weighted_mean(graded, find_terms(graded, method))
    else:
        between = []
        causes = ["for its place among the other work that its raters saw, on the scale of the staff's grades"]

    totals = [mean]
    for total in between:
        is_score = np.abs(total - score) < ROUNDING_ERROR
        is_unchanged = (np.abs(total - totals[-1]) < ROUNDING_ERROR) | _is_staff_graded(graded)
        totals.append(np.select([is_unchanged, is_score], [totals[-1], score], total))
    totals.append(score)
    cause_by_item = [np.broadcast_to(np.asarray(cause, dtype=object), len(mean)) for cause in causes]
    return round_half_up(convert(np.column_stack(totals)), decimals), np.column_stack(cause_by_item)


def _trace_weighted_mean(graded: QuestionResult, terms: WeightedMean) -> tuple[list[Floats], list[str | np.ndarray]]:
    """Return the totals after weighing, correcting and calibrating the reviews, and the causes of all four steps."""
    question = graded.fitted.question
    assert isinstance(question, Scores)
    fit = graded.fit

    def sum_by_row(values: np.ndarray) -> Floats:
        return sum_by(question.item, values)[graded.order]

    corrected_by_peers = terms.corrected if fit.corrected_by_peers is None else fit.corrected_by_peers
    weighted = sum_by_row(terms.weight * question.score)
    corrected = sum_by_row(terms.weight * corrected_by_peers)
    calibrated = terms.unpulled[graded.order]

    trusting = f"trusting {'reliable' if fit.score_weight is None else 'reliable and confident'} raters more"
    # Under a rubric, a review that lacks a criterion has no weight in the others.
    has_incomplete_review = sum_by_row(terms.weight == 0) > 0
    for_weights = np.where(
        has_incomplete_review, f"for leaving out incomplete reviews and {trusting}", f"for {trusting}"
    )

    makes_it_worse = corrected >= weighted if graded.fitted.lower_is_better else corrected < weighted
    for_biases = np.where(makes_it_worse, "for lenient raters", "for harsh raters")
    if graded.fitted.follows_staff and fit.corrected_by_peers is None:
        # Staff grades of another part of the rubric moved this one, and their effect cannot be set apart.
        for_biases = np.full(len(weighted), "for the staff's grades, and for how the raters mark")
    if fit.terms is not None and "stray_scores" in fit.caveats:
        has_stray_score = sum_by_row(draw_in_strays(question.score, question) != question.score) > 0
        for_stray = "for a review far outside the rest, and for how the raters mark"
        for_biases = np.where(has_stray_score, for_stray, for_biases)

    causes: list[str | np.ndarray] = [
        for_weights,
        for_biases,
        "to match the staff's grades of other work",
        "to allow for the rest of the class",
    ]
    return [weighted, corrected, calibrated], causes


def _is_staff_graded(graded: QuestionResult) -> Bools:
    """Tell, for each row of the items, whether its score is a grade from staff."""
    if "staff_graded" not in graded.items:
        return np.zeros(len(graded.items), dtype=np.bool_)
    return graded.items["staff_graded"].to_numpy()
