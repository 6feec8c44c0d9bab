"""The analysis of a question of free text, whose answers a measure of --soft compares."""

from functools import cached_property

import numpy as np
import pandas as pd

from peerrank.agreement.coding import ratings_of
from peerrank.agreement.flags import mark_guessers
from peerrank.agreement.kinds.base import WITHHELD, Analysis, Estimators
from peerrank.agreement.options import AgreeOptions
from peerrank.agreement.question import QuestionResult, TextFacts
from peerrank.agreement.raters import assess_raters, unassessed_raters
from peerrank.agreement.soft.audit import Draw, Mark, draw_audit, estimate_audited_shares
from peerrank.agreement.soft.calibration import Calibration
from peerrank.agreement.soft.correction import Corrections, Corrector
from peerrank.agreement.soft.open_pairs import AgreementParts, kappa_from_shares, split_agreement
from peerrank.agreement.soft.raters import soft_rater_kappas
from peerrank.agreement.soft.tables import closest_calls, match_table, medoid_table, pair_table
from peerrank.coefficients.distances import Nominal
from peerrank.coefficients.estimates import Estimate
from peerrank.coefficients.pairs import compare_pairs
from peerrank.coefficients.pool import RatingPool
from peerrank.coefficients.soft.comparer import Comparer
from peerrank.coefficients.soft.panel import Panel, RaterPairs
from peerrank.data.questions import Answers
from peerrank.errors import FitError
from peerrank.similarity.measure import Measure
from peerrank.similarity.nli import Entailment
from peerrank.wording import counted, quoted

MAX_MATCHES = 50_000
"""The most rows in `matches.csv`."""


class FreeTextAnalysis(Analysis):
    """Texts, or sets of texts, compared by one measure.

    The corrected kappa needs a `calibration`, and the audited kappa needs a person's `marks` from an audit.
    """

    question: Answers

    def __init__(
        self,
        question: Answers,
        options: AgreeOptions,
        measure: Measure,
        calibration: Calibration | None = None,
        marks: list[Mark] | None = None,
    ) -> None:
        self.question = question
        self.options = options
        self.level = "text"
        self.measure = measure
        self.calibration = calibration
        self.marks = marks
        self.panel = _score_answers(question, measure, options)
        self.has_scores = len(self.panel.score) > 0

    def estimators(self) -> Estimators:
        return {
            "soft_kappa": self._kappa,
            "soft_kappa_corrected": self._corrected_kappa,
            "soft_kappa_audited": self._audited_kappa,
            "soft_alpha": lambda: self.panel.alpha(self.options.coverage),
            "soft_agreement": lambda: self.panel.agreement(self.options.coverage),
        }

    def default_coefficients(self) -> list[str]:
        names = super().default_coefficients()
        if self.calibration is None:
            names.remove("soft_kappa_corrected")
        if self.marks is None:
            names.remove("soft_kappa_audited")
        return names

    def preferred_leads(self) -> list[str]:
        return ["soft_kappa", "soft_alpha"] if self.has_two_raters else ["soft_alpha", "soft_kappa"]

    def add_details(self, result: QuestionResult) -> None:
        panel = self.panel
        result.settings["level_reason"] = _describe_measure(self.measure.name)
        facts = TextFacts(
            measure=self.measure.name,
            threshold=self.measure.threshold,
            n_scored=len(panel.score),
            total_score=float(panel.score.sum()),
            n_unreadable=panel.n_unreadable,
        )
        result.text_facts = facts
        if (self.options.raters or "soft_kappa" in result.coefficients) and self._pairs is not None:
            result.tables["pairs"] = pair_table(self.question, self._pairs)
        if self.options.wants_details and self.has_scores:
            code = self.question.code
            facts.matches = match_table(self.question, panel)
            facts.share_identical = float(np.mean(code[panel.first_row] == code[panel.second_row]))
            result.tables["matches"] = closest_calls(facts.matches, facts.threshold, MAX_MATCHES)

    def add_consensus(self, result: QuestionResult) -> None:
        """Each item gets its medoid. Raters count by their weights, or equally with `--consensus majority`."""
        weights = None
        if self.options.consensus == "auto" and not self.question.anonymous:
            weights = self._rater_table["weight"].to_numpy()
        result.items = medoid_table(self.question, self.panel, weights)
        result.settings["consensus"] = "medoid"

    def add_raters(self, result: QuestionResult) -> None:
        result.raters = self._rater_table

    def draw_audit(self, count: int) -> list[Draw]:
        """Draw up to `count` pairs of texts for a person to mark."""
        return draw_audit(self._parts, self._corrections, count, self.panel.seed) if self.has_scores else []

    @cached_property
    def _pairs(self) -> RaterPairs | None:
        if self.question.anonymous or not self.panel.has_pairs:
            return None
        return self.panel.pair_kappas(self.options.coverage)

    @cached_property
    def _rater_table(self) -> pd.DataFrame:
        """Reliability goes by the measure. Copying and repeating one answer are looked for in the exact wording."""
        if not self.has_scores:
            return unassessed_raters(self.question, {})
        kappas = soft_rater_kappas(self.panel, self.options.interval)
        exact_pool = RatingPool(self.panel.ratings, Nominal())
        table = assess_raters(
            self.question,
            self.options,
            kappas=mark_guessers(kappas, exact_pool),
            raw_pool=exact_pool,
            pairs=compare_pairs({"cohen_kappa": exact_pool}, None),
            extra_columns={},
        )
        return table.assign(agreement=1 - kappas.disagreement)

    @cached_property
    def _parts(self) -> AgreementParts:
        return split_agreement(self.panel, self.question.anonymous)

    @cached_property
    def _corrections(self) -> Corrections | None:
        if self.calibration is None or not isinstance(self.measure, Entailment):
            return None
        corrector = Corrector(self.measure, self.calibration, self.panel.comparer.texts)
        return Corrections(corrector.fit(self._parts.observed), corrector.fit(self._parts.chance))

    def _kappa(self) -> Estimate:
        if self.question.anonymous:
            return WITHHELD
        if self._pairs is None:
            return Estimate(note="undefined: no two raters share two items")
        return self._pairs.mean_kappa

    def _corrected_kappa(self) -> Estimate:
        if self.calibration is None or self._corrections is None:
            return Estimate(note="undefined: it needs --soft nli, with the default model or --calibration")
        seed = self.panel.seed if self.options.intervals else None
        observed = self._corrections.observed.estimate_share(seed)
        chance = self._corrections.chance.estimate_share(seed)
        note = (
            f"tested only on simulated raters, and fitted on {self.calibration.source}; it can be far off on other "
            "kinds of text, which the interval does not allow for; check it with --audit"
        )
        return kappa_from_shares(self._parts, observed, chance, self.options.coverage, note)

    def _audited_kappa(self) -> Estimate:
        if self.marks is None:
            return Estimate(note="undefined: it needs --audited")
        if len(self._parts.observed.weight) and all(mark.draw.across_items for mark in self.marks):
            return Estimate(note="undefined: too few of the audit's pairs were marked")
        observed, chance = estimate_audited_shares(self._parts, self._corrections, self.marks)
        note = f"from {counted(len(self.marks), 'marked pair')}; it does not rest on the measure being right"
        return kappa_from_shares(self._parts, observed, chance, self.options.coverage, note)


def make_comparer(question: Answers, measure: Measure, options: AgreeOptions) -> Comparer:
    """Return a comparer of the question's answers. A lone text is taken as a set of one."""
    answers = [(value,) if isinstance(value, str) else value for value in question.values]
    return Comparer(answers, measure, options.matching or "hungarian")


def _score_answers(question: Answers, measure: Measure, options: AgreeOptions) -> Panel:
    """Score every two answers to an item, and stop if most of a model's verdicts cannot be read."""
    ratings = ratings_of(question, question.code, len(question.values))
    panel = Panel(ratings, make_comparer(question, measure, options), options.seed)
    n_different = np.count_nonzero(question.code[panel.all_first_rows] != question.code[panel.all_second_rows])
    if 2 * panel.n_unreadable > n_different:
        raise FitError(
            f"Most verdicts on {quoted(question.name)} could not be read. {' '.join(measure.warnings())}",
            code="unreadable_verdicts",
        )
    return panel


def _describe_measure(name: str) -> str:
    """Return the reason for the level, which says so where the measure knows nothing of meaning."""
    reason = f"texts are compared by {name}"
    if name in ("levenshtein", "indel", "lcs"):
        return f"{reason}, which goes by spelling, not meaning"
    if name in ("jaccard", "masi"):
        return f"{reason}, which goes by shared words, not meaning"
    return reason
