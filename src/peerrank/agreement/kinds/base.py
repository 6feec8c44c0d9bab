"""The steps by which a question of any kind is analysed."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd

from peerrank.agreement.coefficients.labels import label_alphas
from peerrank.agreement.coefficients.names import corrects_for_chance
from peerrank.agreement.options import AgreeOptions
from peerrank.agreement.question import QuestionResult
from peerrank.coefficients.estimates import Estimate, estimate_or_explain
from peerrank.data.questions import Answers, Scores
from peerrank.data.ratings import Cells, Ratings, count_rated_twice, group_sums
from peerrank.progress import report_progress
from peerrank.stats.arrays import Ids

Estimators = dict[str, Callable[[], Estimate]]
"""Coefficients by name. Each is computed only when it is called."""

WITHHELD = Estimate(note="withheld: the export does not say which judgements came from the same rater", _n_items=0)


class Analysis(ABC):
    """The analysis of one question. `run` takes the steps in order, and each kind of question fills them in."""

    question: Scores | Answers
    options: AgreeOptions
    level: str

    def run(self) -> QuestionResult:
        """Compute the coefficients, then the tables behind them, the consensus and the raters' figures."""
        report_progress("Measuring agreement")
        estimators = self.estimators()
        names = self.options.chosen_coefficients(self.default_coefficients())
        n_rated_twice = count_rated_twice(self.question.item)
        coefficients = {name: self._estimate(name, estimators, n_rated_twice) for name in names}
        result = QuestionResult(
            question=self.question, level=self.level, coefficients=coefficients, lead=self._choose_lead(coefficients)
        )
        self.add_details(result)
        if self.options.consensus:
            self.add_consensus(result)
        if self.options.raters and not self.question.anonymous:
            report_progress("Assessing the raters")
            self.add_raters(result)
        return result

    @abstractmethod
    def estimators(self) -> Estimators:
        """Return every coefficient that this kind of question has."""

    def default_coefficients(self) -> list[str]:
        """Return the names of the coefficients to compute when the user names none."""
        return list(self.estimators())

    @abstractmethod
    def preferred_leads(self) -> list[str]:
        """Return the names of the coefficients that suit the design, best first."""

    @abstractmethod
    def add_details(self, result: QuestionResult) -> None:
        """Add the tables and facts that explain the coefficients."""

    @abstractmethod
    def add_consensus(self, result: QuestionResult) -> None:
        """Decide each item, and add the table of items."""

    @abstractmethod
    def add_raters(self, result: QuestionResult) -> None:
        """Assess each rater, and add the tables of raters."""

    @property
    def has_two_raters(self) -> bool:
        """Whether exactly two named raters answered, which is the design that Cohen's kappa was made for."""
        return len(self.question.raters) == 2 and not self.question.anonymous

    def _estimate(self, name: str, estimators: Estimators, n_rated_twice: int) -> Estimate:
        """Compute a coefficient, or return an estimate of NaN whose note says why it is undefined."""
        if name not in estimators:
            return Estimate(note=f"undefined at the level of this question ({self.level})")
        return estimate_or_explain(
            estimators[name],
            n_items=len(self.question.items),
            n_raters=len(self.question.raters),
            n_rated_twice=n_rated_twice,
            corrects_for_chance=corrects_for_chance(name),
        )

    def _choose_lead(self, coefficients: Mapping[str, Estimate]) -> str | None:
        """Return the first preferred coefficient that is defined, or else the last preferred one, or else any."""
        preferred = [name for name in self.preferred_leads() if name in coefficients]
        for name in preferred:
            if not np.isnan(coefficients[name].value):
                return name
        return preferred[-1] if preferred else next(iter(coefficients), None)


def label_table(ratings: Ratings, votes: Cells, names: Ids, interval: float | None) -> pd.DataFrame:
    """Return a row for each label that was used: how often it was given, and the agreement on whether it applies."""
    uses = group_sums(votes.code, votes.weight, len(names))
    alpha = label_alphas(ratings, votes, len(names), interval)
    columns = {
        "label": names,
        "count": uses.astype(np.int64),
        "share": uses / len(ratings),
        "alpha": alpha.value,
        "low": alpha.low,
        "high": alpha.high,
        "note": np.where(np.isnan(alpha.value), "undefined: given to none, or all, of the items rated twice", ""),
    }
    return pd.DataFrame(columns)[uses > 0]
