"""What the estimators for pairs and for rankings share: their raters, weights and start, and their result."""

from typing import Any

import numpy as np

from peerrank.estimators.arguments import as_weights, check_stopping
from peerrank.estimators.classic.fit import ClassicFit, ClassicSettings, Start
from peerrank.estimators.ids import CodedIds, carry_over, code_exactly
from peerrank.estimators.refits import Lineage, follow_lineage
from peerrank.estimators.results import Origin, RankingResult


class OrderCall:
    """One call of an estimator for pairs or rankings. It codes the raters, and makes the settings and the result.

    `function` is the estimator's public name, `columns` holds its arguments as lists, and `items` its coded items.
    """

    def __init__(
        self, function: str, columns: dict[str, list[Any]], items: CodedIds, start: RankingResult | None
    ) -> None:
        self.function = function
        self.items = items
        self.start = start
        n_judgements = len(next(iter(columns.values())))
        self.count = as_weights(columns.get("weights"), n_judgements)
        self.item_task = np.zeros(len(items.ids), dtype=np.int64)  # All the items are in one task.

        self.raters: CodedIds | None = None
        self.rater = np.zeros(n_judgements, dtype=np.int64)
        self.n_raters = 1
        self.lineage: Lineage | None = None
        if "raters" in columns:
            self.raters = code_exactly({"raters": columns["raters"]}, None if start is None else start._origin.raters)
            self.rater = self.raters.codes[0]
            self.n_raters = len(self.raters.ids)
            self.lineage, may_resume = follow_lineage(start._origin.lineage if start else None, columns)
            self.start = start if may_resume else None

    def settings(self, max_iter: int, tol: float, **of_method: Any) -> ClassicSettings:
        """Return the settings of the fit, with those that are particular to the method."""
        check_stopping(max_iter, tol)
        return ClassicSettings(
            iterations=1 if self.raters is None else None,  # A single round fits no reliabilities.
            start=None if self.start is None else self._align(self.start),
            max_iter=max_iter,
            tol=tol,
            **of_method,
        )

    def result(self, fit: ClassicFit) -> RankingResult:
        """Return the fit under the caller's ids."""
        learnt = fit.learnt or {}
        return RankingResult(
            items=list(self.items.ids),
            scores=fit.score,
            raters=None if self.raters is None else list(self.raters.ids),
            reliabilities=fit.reliability,
            tie_margin=learnt.get("tie_margin"),
            converged=fit.converged and learnt.get("proved_optimal", True),
            _origin=Origin(self.function, self.items, self.raters, self.lineage),
        )

    def _align(self, earlier: RankingResult) -> Start:
        """Put an earlier result in the order of the present codes."""
        reliability = None
        if self.raters is not None and earlier.raters is not None and earlier.reliabilities is not None:
            reliability = carry_over(earlier.raters, earlier.reliabilities, self.raters.ids)
        score = carry_over(earlier.items, earlier.scores, self.items.ids)
        return Start(score, reliability, tie_margin=earlier.tie_margin or 0.0)
