"""The analysis of a question with one answer a judgement: a label, a score, or a text that is compared exactly."""

from dataclasses import astuple, replace
from functools import partial

import numpy as np
import pandas as pd

from peerrank.agreement.coding import code_question
from peerrank.agreement.coefficients.labels import count_coincidences
from peerrank.agreement.coefficients.names import ICC_FORMS
from peerrank.agreement.coefficients.raters import (
    RaterAccuracy,
    alpha_without_each,
    ordinal_alpha_without_each,
    rater_accuracy,
)
from peerrank.agreement.confusions import confusion_tables, count_confusions
from peerrank.agreement.consensus import find_consensus
from peerrank.agreement.gold import gold_columns, is_source_of_gold
from peerrank.agreement.kinds.base import WITHHELD, Analysis, Estimators, label_table
from peerrank.agreement.options import AgreeOptions
from peerrank.agreement.question import QuestionResult
from peerrank.agreement.raters import MIN_TO_JUDGE, TOO_FEW_TO_JUDGE, add_pair_table, assess_raters, unassessed_raters
from peerrank.agreement.statistics import QuestionStatistics
from peerrank.coefficients.concordance import kendall_w
from peerrank.coefficients.estimates import Estimate, Estimates
from peerrank.coefficients.pool import (
    percent_agreement,
)
from peerrank.data.questions import Answers, Scores
from peerrank.data.ratings import Ratings
from peerrank.stats.arrays import Floats, Ids

_ONLY_ON_REQUEST = ("conger_kappa", "brennan_prediger")
"""Some journals ask for these, but they say little that the other coefficients do not."""


class SingleLabelAnalysis(Analysis):
    """Labels and scores, at the nominal, ordinal, interval or ratio level."""

    def __init__(self, question: Scores | Answers, options: AgreeOptions, weights: Floats | None) -> None:
        self.question = question
        self.options = options
        self.coding = code_question(question, options.level)
        self.level = self.coding.level
        self.statistics = QuestionStatistics(question, self.coding, options, weights)

    def estimators(self) -> Estimators:
        scaled = self.statistics.scaled
        coverage = self.options.coverage
        estimators: Estimators = {
            "percent_agreement": lambda: percent_agreement(self.statistics.exact_pool, coverage).single(coverage),
            "krippendorff_alpha": partial(scaled.krippendorff_alpha, self.level, coverage),
            "fleiss_kappa": partial(scaled.fleiss_kappa, None, coverage),
            "cohen_kappa": partial(self._cohen_kappa, "cohen_kappa"),
            "gwet_ac1": partial(scaled.gwet_ac, None, coverage),
            "conger_kappa": self._conger_kappa,
            "brennan_prediger": partial(scaled.brennan_prediger, coverage),
        }
        if self.coding.position is None:
            return estimators
        estimators |= {
            "cohen_kappa_linear": partial(self._cohen_kappa, "cohen_kappa_linear"),
            "cohen_kappa_quadratic": partial(self._cohen_kappa, "cohen_kappa_quadratic"),
            "fleiss_kappa_linear": partial(scaled.fleiss_kappa, "linear", coverage),
            "fleiss_kappa_quadratic": partial(scaled.fleiss_kappa, "quadratic", coverage),
            "gwet_ac2": partial(scaled.gwet_ac, "quadratic", coverage),
            "gwet_ac2_linear": partial(scaled.gwet_ac, "linear", coverage),
            "kendall_w": self._kendall_w,
        }
        return estimators | {name: partial(self._icc, name) for name in ICC_FORMS}

    def default_coefficients(self) -> list[str]:
        """Return the coefficients that suit the answers. Kendall's W is for ranks, unless the user asks for it."""
        names = [name for name in super().default_coefficients() if name not in _ONLY_ON_REQUEST]
        if self.coding.names is None:
            # Measurements hardly ever match exactly, so they get only the coefficients that weigh squared gaps.
            names = ["krippendorff_alpha", "cohen_kappa_quadratic", *ICC_FORMS, "kendall_w"]
        are_ranks = isinstance(self.question, Scores) and self.question.are_ranks
        return [name for name in names if name != "kendall_w" or are_ranks]

    def preferred_leads(self) -> list[str]:
        if self.level == "interval":
            return ["icc_2_1", "icc_1_1", "krippendorff_alpha"]
        if self.has_two_raters and self.level == "nominal":
            return ["cohen_kappa", "krippendorff_alpha"]
        if self.has_two_raters and self.level == "ordinal":
            return ["cohen_kappa_quadratic", "krippendorff_alpha"]
        return ["krippendorff_alpha"]

    def add_details(self, result: QuestionResult) -> None:
        coding = self.coding
        options = self.options
        statistics = self.statistics
        result.settings["level_reason"] = coding.reason
        result.uses_earlier_weights = statistics.earlier_weights is not None
        if options.wants_details and statistics.n_rated_twice and coding.names is not None:
            result.tables["labels"] = label_table(coding.ratings, coding.ratings.votes, coding.names, options.coverage)
            result.tables["confusions"] = _coincidence_table(coding.ratings, coding.names)
        if options.wants_details and statistics.n_rated_twice > 1 and coding.position is not None:
            result.tables["measurement"] = self._measurement_table()
        if (options.wants_details or options.raters or options.consensus) and statistics.has_strays:
            result.outliers = statistics.outliers

        needs_pairs = options.raters or any(name.startswith("cohen") for name in result.coefficients)
        if needs_pairs and statistics.n_rated_twice and not self.question.anonymous:
            add_pair_table(result, statistics.pairs, exact_matches=coding.names is not None)

    def add_consensus(self, result: QuestionResult) -> None:
        consensus = find_consensus(self.statistics)
        result.items = consensus.items
        result.consensus = consensus.labels
        result.n_gold_matched = consensus.n_gold_matched
        result.settings |= {"consensus": consensus.method, **consensus.settings}

    def add_raters(self, result: QuestionResult) -> None:
        coding = self.coding
        statistics = self.statistics
        testable = coding.ratings.where(~is_source_of_gold(self.question))
        on_gold = gold_columns(testable, coding.gold, coding.position, exact_matches=coding.names is not None)
        if not statistics.n_rated_twice:
            result.raters = unassessed_raters(self.question, on_gold)
            return

        leave_out_each = ordinal_alpha_without_each if self.level == "ordinal" else alpha_without_each
        columns = {"alpha_without": leave_out_each(statistics.level_pool)}
        if coding.position is not None:
            columns["bias"] = statistics.leniency
        result.raters = assess_raters(
            self.question,
            self.options,
            kappas=statistics.rater_kappas,
            raw_pool=statistics.exact_pool,
            pairs=statistics.pairs,
            extra_columns=columns | on_gold,
            accuracy=self._accuracy(testable),
        )
        if statistics.has_strays:
            self._note_strays(result.raters)
        if coding.names is not None:
            consensus = result.consensus if self.options.consensus else find_consensus(statistics).labels
            result.tables |= confusion_tables(count_confusions(self.question, testable, coding.names, consensus))

    def _cohen_kappa(self, name: str) -> Estimate:
        return WITHHELD if self.question.anonymous else self.statistics.pairs.mean_kappa[name]

    def _conger_kappa(self) -> Estimate:
        return WITHHELD if self.question.anonymous else self.statistics.scaled.conger_kappa(self.options.coverage)

    def _kendall_w(self) -> Estimate:
        return WITHHELD if self.question.anonymous else kendall_w(self.coding.ratings, self.options.coverage)

    def _icc(self, name: str) -> Estimate:
        """Return an ICC, with a note on its form and on the design."""
        if self.question.anonymous and not name.startswith("icc_1"):
            return WITHHELD
        estimate = self.statistics.iccs[name]
        if np.isnan(estimate.value):
            return estimate
        anova = self.statistics.anova
        notes = [ICC_FORMS[name]]
        if not anova.complete:
            notes.append("from variance components")
        if name.endswith("k"):
            notes.append(f"k = {anova.raters_per_item:.3g} raters an item")
        if estimate.note:
            notes.append(estimate.note)
        return replace(estimate, note="; ".join(notes))

    def _measurement_table(self) -> pd.DataFrame:
        from peerrank.coefficients.anova import measurement_errors

        errors = measurement_errors(self.statistics.anova, not self.question.anonymous, self.options.interval)
        rows = [(name, error.value, error.low, error.high) for name, error in errors.items()]
        return pd.DataFrame(rows, columns=["statistic", "value", "low", "high"])

    def _accuracy(self, testable: Ratings) -> RaterAccuracy | None:
        """Return each rater's accuracy on the labels that another rater or a known answer can check.

        Scores and texts have no accuracy. Nor have two raters without known answers: nothing shows which of them is
        right, and a model's guess at it would pass for a finding.
        """
        coding = self.coding
        has_labels = coding.position is None and self.question.kind != "text"
        if not has_labels or (coding.ratings.raters <= 2 and coding.gold is None):
            return None
        checkable = coding.ratings.item_reviews > 1
        if coding.gold is not None:
            checkable |= coding.gold >= 0
        checked = testable.where(checkable[testable.item])
        # Dawid-Skene is the standard whichever consensus was chosen. The default model's probabilities
        # are tempered for shared errors, and would understate every rater's accuracy.
        accuracy, skill = rater_accuracy(checked, self.statistics.dawid_skene.proba, self.options.interval)

        def blank_if_few(values: Floats) -> Floats:
            return np.where(checked.rater_reviews < MIN_TO_JUDGE, np.nan, values)

        return RaterAccuracy(Estimates(*map(blank_if_few, astuple(accuracy))), blank_if_few(skill))

    def _note_strays(self, raters: pd.DataFrame) -> None:
        """Say in the raters' notes whose figures were changed by leaving out the stray scores."""
        ratings = self.coding.ratings
        statistics = self.statistics
        n_left_out = ratings.rater_reviews - statistics.without_strays.coding.ratings.rater_reviews
        gave_stray = np.bincount(ratings.rater, statistics.outliers.outlier, ratings.raters) > 0
        raters.loc[(n_left_out > 0) & (statistics.rater_kappas.n_compared == 0), "note"] = TOO_FEW_TO_JUDGE
        raters.loc[gave_stray, "note"] = "gave a stray score, which these figures leave out"


def _coincidence_table(ratings: Ratings, names: Ids) -> pd.DataFrame:
    """Return how often a rater who gave one label met a rater who gave each label."""
    label, other_label, times = count_coincidences(ratings)
    share = times / np.bincount(label, times)[label] if len(label) else times
    return pd.DataFrame({"label": names[label], "other": names[other_label], "count": times, "share": share})
