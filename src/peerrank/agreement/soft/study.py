"""The statistics of one question of free text, each computed when it is first needed."""

from dataclasses import dataclass
from functools import cached_property

from peerrank.agreement.coefficients.estimates import Estimate
from peerrank.agreement.options import AgreeOptions
from peerrank.agreement.question import ANONYMOUS, Offered, computed
from peerrank.agreement.soft.audit import Corrections, Draw, audited_shares, draw_audit
from peerrank.agreement.soft.calibration import Calibration
from peerrank.agreement.soft.correction import Corrector
from peerrank.agreement.soft.panel import Panel, RaterPairs
from peerrank.agreement.soft.shares import Split, kappa_of, split_agreement
from peerrank.agreement.soft.sheet import Marks
from peerrank.data.questions import Answers
from peerrank.similarity.nli import Entailment
from peerrank.wording import counted


@dataclass(eq=False)
class TextStudy:
    question: Answers
    panel: Panel
    options: AgreeOptions
    calibration: Calibration | None
    marks: Marks | None

    @property
    def comparable(self) -> bool:
        return len(self.panel.score) > 0

    @cached_property
    def pairs(self) -> RaterPairs | None:
        return (
            self.panel.kappas(self.options.coverage) if self.panel.has_pairs and not self.question.anonymous else None
        )

    def coefficients(self) -> dict[str, Estimate]:
        offered: Offered = {
            "soft_kappa": self._kappa,
            "soft_kappa_corrected": self._corrected,
            "soft_kappa_audited": self._audited,
            "soft_alpha": lambda: self.panel.alpha(self.options.coverage),
            "soft_agreement": lambda: self.panel.agreement(self.options.coverage),
        }
        absent = {"soft_kappa_corrected": self.calibration is None, "soft_kappa_audited": self.marks is None}
        return computed(
            self.question, "text", offered, self.options.named(name for name in offered if not absent.get(name))
        )

    def leads(self) -> list[str]:
        """The coefficients that suit the design, best first."""
        two_raters = len(self.question.raters) == 2 and not self.question.anonymous
        return ["soft_kappa", "soft_alpha"] if two_raters else ["soft_alpha", "soft_kappa"]

    def draw(self, count: int) -> list[Draw]:
        return draw_audit(self._split, self._corrections, count, self.panel.seed) if self.comparable else []

    @cached_property
    def _split(self) -> Split:
        return split_agreement(self.panel, self.question.anonymous)

    @cached_property
    def _corrections(self) -> Corrections:
        comparer = self.panel.comparer
        if self.calibration is None or not isinstance(comparer.measure, Entailment):
            return None
        corrector = Corrector(comparer.measure, self.calibration, comparer.texts)
        return corrector.fit(self._split.observed), corrector.fit(self._split.chance)

    def _kappa(self) -> Estimate:
        if self.pairs is None:
            return Estimate(note=ANONYMOUS if self.question.anonymous else "undefined: no two raters share two items")
        return self.pairs.summary

    def _corrected(self) -> Estimate:
        if self.calibration is None or self._corrections is None:
            return Estimate(note="undefined: it needs --soft nli, with the default model or --calibration")
        observed, chance = (
            part.share(self.panel.seed if self.options.intervals else None) for part in self._corrections
        )
        note = (
            f"tested only on simulated raters, and fitted on {self.calibration.source}; it can be far off on other "
            "kinds of text, which the interval does not allow for; check it with --audit"
        )
        return kappa_of(self._split, observed, chance, self.options.coverage, note)

    def _audited(self) -> Estimate:
        if self.marks is None:
            return Estimate(note="undefined: it needs --audited")
        if len(self._split.observed.weight) and all(draw.by_chance for draw, _ in self.marks):
            return Estimate(note="undefined: too few of the audit's pairs were marked")
        observed, chance = audited_shares(self._split, self._corrections, self.marks)
        note = f"from {counted(len(self.marks), 'marked pair')}; it does not rest on the measure being right"
        return kappa_of(self._split, observed, chance, self.options.coverage, note)
