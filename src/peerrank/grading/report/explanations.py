"""Why each item's score is what it is, in a sentence for its row of the report and for its authors' page."""

import numpy as np

from peerrank.data.questions import Scores
from peerrank.grading.auto.scores.guards import draw_in_strays
from peerrank.grading.tables import QuestionResult
from peerrank.grading.weighted_mean import WeightedMean
from peerrank.stats.arrays import Floats
from peerrank.stats.numeric import sum_by


def explanations(graded: QuestionResult, method: str, rows: int | None = None) -> list[str]:
    """For each row of the items, or for the first `rows`, why its score is what it is."""
    items = graded.shown[:rows]
    if graded.evidence != "scores":
        notes = _placings(graded, rows)
    elif graded.fitted.units == "curve":
        notes = [f"Its reviews average {mean:.{graded.decimals}f}, before the curve." for mean in items["mean"]]
    else:
        notes = _adjustments(graded, rows, modelled=method != "scavg")
    staff = items["staff_graded"].tolist() if "staff_graded" in items else [False] * len(items)
    return [
        "Staff graded this item, and their grade stands." if fixed else n for n, fixed in zip(notes, staff, strict=True)
    ]


def _placings(graded: QuestionResult, rows: int | None) -> list[str]:
    reviews = graded.reviews
    record = [
        np.bincount(reviews["item"], reviews[name])[:rows].astype(int).tolist() for name in ("won", "tied", "lost")
    ]
    return [
        f"Against its rivals it won {won:,}, tied {tied:,} and lost {lost:,}. Its score allows for their strength."
        if won or tied or lost
        else "It was never compared with another item, so its score says nothing about it."
        for won, tied, lost in zip(*record, strict=True)
    ]


def _adjustments(graded: QuestionResult, rows: int | None, *, modelled: bool) -> list[str]:
    """Explain the way from each item's mean to its score, in steps that add up."""
    places = graded.decimals
    shown_mean = graded.shown["mean"].to_numpy()
    exact_mean = graded.items["mean"].to_numpy()
    # The running totals are rounded, not the steps, so that the steps add up. Rounding error alone makes no step.
    weighted, corrected = (
        np.where(np.abs(total - exact_mean) < 1e-6, shown_mean, total.round(places))
        for total in _running_totals(graded, modelled=modelled)
    )
    totals = [shown_mean, weighted, corrected, graded.shown["score"].to_numpy()]
    steps = np.diff(totals, axis=0).T[:rows].round(places).tolist()

    causes = _Causes(graded)
    notes = []
    for row, (for_weights, for_biases, remainder) in enumerate(steps):
        named_steps = [
            (for_weights, causes.of_weights(row)),
            (for_biases, causes.of_biases(row, for_biases)),
            (remainder, causes.of_remainder()),
        ]
        parts = [f"{step:+.{places}f} {cause}" for step, cause in named_steps if step]
        ending = f". Then {', '.join(parts)}." if parts else ", its score."
        notes.append(f"Its reviews average {shown_mean[row]:.{places}f}{ending}")
    return notes


class _Causes:
    """Words for the steps from an item's mean to its score. `row` is a row of the items."""

    def __init__(self, graded: QuestionResult) -> None:
        question = graded.fitted.question
        self.graded = graded
        self.has_staff = "staff_graded" in graded.items or graded.fitted.follows_staff
        self.has_incomplete = self.has_stray = np.zeros(len(graded.order), dtype=np.bool_)
        if graded.fit.terms is not None and isinstance(question, Scores):
            self.has_incomplete = (sum_by(question.item, graded.fit.terms.weight == 0) > 0)[graded.order]
            if "stray_scores" in graded.fit.caveats:
                is_stray = draw_in_strays(question.score, question) != question.score
                self.has_stray = (sum_by(question.item, is_stray) > 0)[graded.order]

    def of_weights(self, row: int) -> str:
        trusted = "reliable and confident" if "confidence" in self.graded.reviews else "reliable"
        incomplete = "leaving out incomplete reviews and " if self.has_incomplete[row] else ""
        return f"for {incomplete}trusting {trusted} raters more"

    def of_biases(self, row: int, step: float) -> str:
        if self.has_stray[row]:
            return "for a review far outside the rest, and for how the raters mark"
        if self.has_staff and self.graded.fit.terms is not None:
            return "for the staff's grades, and for how the raters mark"
        return "for lenient raters" if (step < 0) != self.graded.fitted.lower_is_better else "for harsh raters"

    def of_remainder(self) -> str:
        staff = " and the staff grades" if self.has_staff and self.graded.fit.terms is None else ""
        return f"allowing for the rest of the class{staff}"


def _running_totals(graded: QuestionResult, *, modelled: bool) -> tuple[Floats, Floats]:
    """Return, for each row of the items, the weighted mean of its reviews as given, and then as corrected."""
    question = graded.fitted.question
    assert isinstance(question, Scores)
    terms = graded.fit.terms
    if terms is None:
        fit = graded.fit
        bias = np.nan_to_num(fit.bias[question.rater]) if modelled and fit.bias is not None else 0.0
        weight = fit.weight[question.rater] + 1e-9 if modelled and fit.weight is not None else np.ones(len(question))
        terms = WeightedMean.of(question.item, question.score - bias, weight)
    return sum_by(terms.item, terms.weight * question.score)[graded.order], terms.unpulled[graded.order]
