"""What grading found, as plain tables. Both the public result and the reports build on these."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

from peerrank.data.questions import ItemKey, Scores
from peerrank.grading import tables
from peerrank.grading.fit import Fit
from peerrank.grading.fitting import Fitted
from peerrank.grading.options import GradeOptions
from peerrank.grading.questions import holds_only_pairs
from peerrank.report.rounding import round_half_up
from peerrank.stats.arrays import Ints


@dataclass(frozen=True, eq=False)
class QuestionResult:
    """One graded question. All tables but `items` are made when first asked for, since a quick fit needs none."""

    fitted: Fitted
    items: pd.DataFrame
    """The items, best first within each task."""
    order: Ints
    """Shape (n_items,): the item's code for each row of `items`."""

    @property
    def name(self) -> str:
        return self.fitted.question.name

    @property
    def fit(self) -> Fit:
        return self.fitted.fit

    @property
    def learnt(self) -> dict[str, Any]:
        """The figures of the model as a whole."""
        return self.fit.learnt or {}

    @cached_property
    def evidence(self) -> Literal["scores", "rankings", "pairs"]:
        """The form in which the judgements were fitted."""
        question = self.fitted.question
        if isinstance(question, Scores):
            return "scores"
        return "pairs" if holds_only_pairs(question) else "rankings"

    @cached_property
    def raters(self) -> pd.DataFrame:
        """The raters, most reliable first. It is empty where raters have no identity."""
        return tables.tabulate_raters(self.fitted)

    @cached_property
    def reviews(self) -> pd.DataFrame:
        """A row for each score or place in a list. Its column `item` holds a row number of `items`."""
        return tables.tabulate_reviews(self.fitted, row_of_item=np.argsort(self.order))

    @cached_property
    def review_shares(self) -> pd.DataFrame | None:
        """The rows of `reviews.csv`, in the order of the items. It is None where a grade is no sum of its reviews."""
        if self.fit.terms is None:
            return None
        return tables.tabulate_review_shares(self.reviews, self.items, self.name)

    @cached_property
    def camps(self) -> pd.DataFrame | None:
        """Each camp's own scores, best first within each camp and task. It is None without camps."""
        if self.fit.camps is None:
            return None
        return tables.tabulate_camps(self.fitted.question, self.fit.camps)

    @cached_property
    def effects(self) -> pd.DataFrame | None:
        """The effects of position and covariates on pairs, or None."""
        return tables.tabulate_effects(self.fitted)

    @cached_property
    def shown_items(self) -> pd.DataFrame:
        """The items, rounded once for the pages and the gradebook, so that all give the same grade."""
        figures = [name for name in ("score", "low", "high", "mean") if name in self.items]
        return self.items.assign(**{name: round_half_up(self.items[name], self.decimals) for name in figures})

    @property
    def has_intervals(self) -> bool:
        return "se" in self.items

    @cached_property
    def decimals(self) -> int:
        """The decimal places to show: none for Elo points, and otherwise two, or more if the scores lie very close."""
        if self.fitted.units == "elo":
            return 0
        score_range = float(self.items["score"].max() - self.items["score"].min())
        if score_range <= 0:
            return 2
        return min(max(2, 2 - math.ceil(math.log10(score_range))), 8)


@dataclass(frozen=True, kw_only=True, eq=False)
class Findings:
    """All that the reports show of one run. The fields are explained in `GradeResult`."""

    questions: Sequence[QuestionResult]
    counts: Mapping[str, Any]
    settings: Mapping[str, Any]
    warnings: Sequence[str]
    regrade: pd.DataFrame | None
    gradebook: pd.DataFrame | None
    friends: pd.DataFrame | None
    next_pairs: pd.DataFrame | None

    @property
    def has_rubric(self) -> bool:
        """Whether the questions are a rubric's total, followed by its criteria."""
        return "rubric" in self.settings


def tabulate(
    fitted: Fitted, options: GradeOptions, titles: Mapping[ItemKey, str], authors: Mapping[ItemKey, Iterable[str]]
) -> QuestionResult:
    """Return the result of a fitted question, with the items' titles and authors where those are known."""
    items, order = tables.tabulate_items(fitted, options, titles, authors)
    return QuestionResult(fitted, items, order)
