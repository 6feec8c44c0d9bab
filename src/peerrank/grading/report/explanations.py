"""Why each item's score is what it is, in a sentence for its row of the report and for its authors' page."""

import numpy as np

from peerrank.data.questions import Scores
from peerrank.grading.auto.scores.guards import draw_in_strays
from peerrank.grading.findings import QuestionResult
from peerrank.grading.methods import METHODS
from peerrank.grading.weighted_mean import WeightedMean
from peerrank.stats.arrays import Floats
from peerrank.stats.numeric import sum_by


def explain_scores(graded: QuestionResult, method: str, max_rows: int | None = None) -> list[str]:
    """Return an explanation for each row of the items, or for the first `max_rows`."""
    items = graded.shown_items[:max_rows]
    if graded.evidence != "scores":
        explanations = _explain_by_wins(graded, max_rows)
    elif graded.fitted.units == "curve":
        explanations = [f"Its reviews average {mean:.{graded.decimals}f}, before the curve." for mean in items["mean"]]
    else:
        explanations = _explain_by_steps(graded, max_rows, models_raters=METHODS[method].models_raters)
    if "staff_graded" in items:
        for row in np.flatnonzero(items["staff_graded"]):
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


def _explain_by_steps(graded: QuestionResult, max_rows: int | None, *, models_raters: bool) -> list[str]:
    """Explain the way from each item's plain mean to its score, in steps that add up."""
    decimals = graded.decimals
    shown_mean = graded.shown_items["mean"].to_numpy()
    exact_mean = graded.items["mean"].to_numpy()

    def round_total(total: Floats) -> Floats:
        """Round a running total, so that rounding error alone makes no step away from the plain mean."""
        return np.where(np.abs(total - exact_mean) < 1e-6, shown_mean, total.round(decimals))

    # The running totals are rounded, and not the steps, so that the steps add up.
    weighted, corrected = _running_totals(graded, models_raters=models_raters)
    totals = [shown_mean, round_total(weighted), round_total(corrected), graded.shown_items["score"].to_numpy()]
    steps = np.diff(totals, axis=0).T[:max_rows].round(decimals).tolist()

    causes = _Causes(graded)
    explanations = []
    for row, (for_weights, for_biases, remainder) in enumerate(steps):
        steps_with_causes = [
            (for_weights, causes.of_weights(row)),
            (for_biases, causes.of_biases(row, for_biases)),
            (remainder, causes.of_remainder()),
        ]
        clauses = [f"{step:+.{decimals}f} {cause}" for step, cause in steps_with_causes if step]
        opening = f"Its reviews average {shown_mean[row]:.{decimals}f}"
        if clauses:
            explanations.append(f"{opening}. That is adjusted by {', '.join(clauses)}.")
        else:
            explanations.append(f"{opening}, which is its score.")
    return explanations


class _Causes:
    """Words for the steps from an item's mean to its score. `row` is a row of the items."""

    def __init__(self, graded: QuestionResult) -> None:
        question = graded.fitted.question
        self.graded = graded
        self.has_confidence = "confidence" in graded.reviews
        self.has_staff_grades = "staff_graded" in graded.items or graded.fitted.follows_staff
        self.has_incomplete_review = np.zeros(len(graded.order), dtype=np.bool_)
        self.has_stray_score = np.zeros(len(graded.order), dtype=np.bool_)
        if graded.fit.terms is not None and isinstance(question, Scores):
            # Under a rubric, a review that lacks a criterion has no weight in the others.
            is_incomplete = graded.fit.terms.weight == 0
            self.has_incomplete_review = (sum_by(question.item, is_incomplete) > 0)[graded.order]
            if "stray_scores" in graded.fit.caveats:
                is_stray = draw_in_strays(question.score, question) != question.score
                self.has_stray_score = (sum_by(question.item, is_stray) > 0)[graded.order]

    def of_weights(self, row: int) -> str:
        """Say why the weighted mean differs from the plain mean."""
        trusted = "reliable and confident" if self.has_confidence else "reliable"
        incomplete = "leaving out incomplete reviews and " if self.has_incomplete_review[row] else ""
        return f"for {incomplete}trusting {trusted} raters more"

    def of_biases(self, row: int, step: float) -> str:
        """Say why the corrected reviews differ from the reviews as given."""
        if self.has_stray_score[row]:
            return "for a review far outside the rest, and for how the raters mark"
        if self.has_staff_grades and self.graded.fit.terms is not None:
            return "for the staff's grades, and for how the raters mark"
        makes_it_worse = step >= 0 if self.graded.fitted.lower_is_better else step < 0
        return "for lenient raters" if makes_it_worse else "for harsh raters"

    def of_remainder(self) -> str:
        """Say why the score differs from the weighted mean of the corrected reviews."""
        staff = " and the staff grades" if self.has_staff_grades and self.graded.fit.terms is None else ""
        return f"to allow for the rest of the class{staff}"


def _running_totals(graded: QuestionResult, *, models_raters: bool) -> tuple[Floats, Floats]:
    """Return, for each row of the items, the weighted mean of its reviews as given, and then as corrected."""
    question = graded.fitted.question
    assert isinstance(question, Scores)
    fit = graded.fit
    terms = fit.terms
    if terms is None:
        # A classic method gives no terms, so they are made from its raters' biases and weights.
        corrected = question.score
        weight = np.ones(len(question))
        if models_raters and fit.bias is not None:
            corrected = question.score - np.nan_to_num(fit.bias[question.rater])
        if models_raters and fit.weight is not None:
            weight = fit.weight[question.rater] + 1e-9
        terms = WeightedMean.of(question.item, corrected, weight)
    return sum_by(terms.item, terms.weight * question.score)[graded.order], terms.unpulled[graded.order]
