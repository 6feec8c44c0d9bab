"""The statistics of one question of labels or scores, each computed when it is first needed."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING

import numpy as np

from peerrank.aggregation.posterior import Posterior
from peerrank.agreement.coding import Coding
from peerrank.agreement.coefficients import pool as pooled
from peerrank.agreement.coefficients.distances import Absolute, Nominal, Ratio, Squared, total_over
from peerrank.agreement.coefficients.estimates import Estimate
from peerrank.agreement.coefficients.names import ICC_FORMS
from peerrank.agreement.coefficients.pool import Pool
from peerrank.agreement.coefficients.raters import RaterKappas, rater_kappas
from peerrank.agreement.gold import own_gold
from peerrank.agreement.options import AgreeOptions
from peerrank.agreement.question import ANONYMOUS, Offered, computed
from peerrank.agreement.raters import near_copies, vote_parts, with_guessers
from peerrank.data.questions import Answers, Scores
from peerrank.data.ratings import rated_twice
from peerrank.stats.arrays import Floats, Ints

if TYPE_CHECKING:
    from peerrank.aggregation.outliers import Outliers
    from peerrank.aggregation.posterior import LabelFit
    from peerrank.agreement.coefficients.icc import Anova
    from peerrank.agreement.coefficients.pairs import Pairs

_PRIOR_SCORES = 30.0
"""Squared gaps make a rater's kappa far noisier on scores than on labels, so it takes more of them to earn a weight."""


@dataclass(eq=False)
class Study:
    question: Scores | Answers
    coding: Coding
    options: AgreeOptions
    weights: Floats | None
    """Each rater's vote, from an earlier result."""

    @cached_property
    def items_twice(self) -> int:
        return rated_twice(self.coding.ratings.item)

    @cached_property
    def outliers(self) -> "Outliers":
        from peerrank.aggregation.outliers import find_outliers

        assert self.coding.position is not None
        return find_outliers(self.coding.ratings, self.coding.position[self.coding.ratings.code])

    @cached_property
    def screened(self) -> "Study":
        """Without the stray scores and the unsettled items, which would swamp what is learnt about the raters."""
        if self.coding.position is None or not (doubted := self.outliers.outlier | self.outliers.unsettled).any():
            return self
        return replace(self, coding=replace(self.coding, ratings=self.coding.ratings.where(~doubted)))

    @cached_property
    def exact(self) -> Pool:
        return Pool(self.coding.ratings, Nominal())

    @cached_property
    def pool(self) -> Pool:
        """Under Krippendorff's distance for the level."""
        ratings, level, position = self.coding.ratings, self.coding.level, self.coding.position
        if position is None:
            return self.exact
        if level == "ordinal":
            return pooled.ordinal_pool(ratings)
        return Pool(ratings, Ratio(position)) if level == "ratio" else self.weighted["quadratic"]

    @cached_property
    def weighted(self) -> dict[str, Pool]:
        """Under weights that follow the values, scaled so that the ends of the scale are 1 apart."""
        if self.coding.position is None:
            return {}
        position = self._scaled(self.coding.position)
        ratings = self.coding.ratings
        return {"linear": Pool(ratings, Absolute(position)), "quadratic": Pool(ratings, Squared(position))}

    @cached_property
    def kappas(self) -> RaterKappas:
        kappas = with_guessers(rater_kappas(self.screened.pool, self.options.interval), self.screened.pool)
        return kappas if self.coding.position is None else replace(kappas, prior=_PRIOR_SCORES)

    @cached_property
    def pairs(self) -> "Pairs":
        from peerrank.agreement.coefficients.pairs import compare_pairs

        pools = {"cohen_kappa": self.exact} | {f"cohen_kappa_{name}": pool for name, pool in self.weighted.items()}
        if self.coding.names is None and self.options.everything:
            del pools["cohen_kappa_linear"]
        return compare_pairs(pools, self.options.coverage)

    @cached_property
    def two_way(self) -> tuple["Anova", Floats]:
        from peerrank.agreement.coefficients.icc import analyse

        assert self.coding.position is not None
        return analyse(self.coding.ratings, self.coding.position)

    @cached_property
    def dawid_skene(self) -> "LabelFit":
        return self.fit("dawid_skene", self.coding.known)

    @property
    def proba(self) -> Posterior:
        """What raters are judged against, whichever consensus is chosen. Tempered proba would understate them all."""
        return self.dawid_skene.proba

    @cached_property
    def vote_parts(self) -> Floats | None:
        """Where the raters are assessed and some are copies, each one's part of a vote."""
        if not self.options.raters or self.question.anonymous or not self.items_twice:
            return None
        original = near_copies(self.exact, self.pairs)
        return vote_parts(original) if (original >= 0).any() else None

    def fit(self, model: str, known: Ints | None) -> "LabelFit":
        """A label model's fit. Raters without identities share one confusion matrix."""
        from peerrank.aggregation.registry import label_model

        ratings, weights = self.coding.ratings, self.weights
        if model == "majority":
            return label_model(model)(ratings, gold=known, rater_weight=weights)
        if self.question.gold_raters:  # A rater earns no trust by matching their own answer.
            others = ~own_gold(self.question)
            ratings = ratings.where(others | (np.bincount(ratings.item, others) == 0)[ratings.item])
        if self.question.anonymous:
            ratings, weights = replace(ratings, rater=np.zeros_like(ratings.rater), raters=1), None
        weights = self.vote_parts if weights is None else np.minimum(weights, 1.0)
        return label_model(model)(ratings, gold=known, rater_weight=weights)

    def coefficients(self) -> dict[str, Estimate]:
        coverage = self.options.coverage
        offered: Offered = {
            "percent_agreement": lambda: pooled.percent_agreement(self.exact, coverage).only(),
            "krippendorff_alpha": lambda: self._varied(pooled.krippendorff_alpha(self.pool, coverage).only()),
            "fleiss_kappa": lambda: self._fleiss(self.exact),
            "cohen_kappa": partial(self._cohen, "cohen_kappa"),
            "gwet_ac1": lambda: self._gwet(self.exact),
        }
        if self.coding.position is not None:
            offered |= {name: partial(self._cohen, name) for name in ("cohen_kappa_linear", "cohen_kappa_quadratic")}
            offered |= {f"fleiss_kappa_{name}": partial(self._fleiss, pool) for name, pool in self.weighted.items()}
            offered["gwet_ac2"] = lambda: self._gwet(self.weighted["quadratic"], Squared)
            offered["gwet_ac2_linear"] = lambda: self._gwet(self.weighted["linear"], Absolute)
            offered |= {name: partial(self._icc, name) for name in ICC_FORMS}
        measured = ["krippendorff_alpha", "cohen_kappa_quadratic", *ICC_FORMS]
        usual = measured if self.coding.names is None else list(offered)
        return computed(self.question, self.coding.level, offered, self.options.named(usual))

    def leads(self) -> list[str]:
        """The coefficients that suit the design, best first."""
        level, two_raters = self.coding.level, len(self.question.raters) == 2 and not self.question.anonymous
        if level == "interval":
            return ["icc_2_1", "icc_1_1", "krippendorff_alpha"]
        if two_raters and level != "ratio":
            return ["cohen_kappa" if level == "nominal" else "cohen_kappa_quadratic", "krippendorff_alpha"]
        return ["krippendorff_alpha"]

    def _scaled(self, position: Floats) -> Floats:
        possible = self.coding.possible
        return (position - possible[0]) / (possible[-1] - possible[0] or 1.0)

    def _varied(self, estimate: Estimate) -> Estimate:
        """Items rated once may hold other answers, but cannot show that raters would agree on them."""
        if np.count_nonzero(self.exact.counts) == 1 and np.ptp(self.coding.ratings.code) > 0:
            return Estimate(note="undefined: only one category was used on the items that were rated twice")
        return estimate

    def _fleiss(self, pool: Pool) -> Estimate:
        return self._varied(pooled.fleiss_kappa(pool, self.options.coverage).only())

    def _cohen(self, name: str) -> Estimate:
        return Estimate(note=ANONYMOUS) if self.question.anonymous else self.pairs.summary[name]

    def _gwet(self, pool: Pool, weights: type[Absolute | Squared] | None = None) -> Estimate:
        possible = self.coding.possible
        if len(possible) < 2:
            return Estimate()
        distance = Nominal() if weights is None else weights(self._scaled(possible))
        total = float(total_over(distance, np.ones(len(possible))).sum())
        return pooled.gwet_ac(pool, self.options.coverage, len(possible), total).only()

    @cached_property
    def _iccs(self) -> dict[str, Estimate]:
        from peerrank.agreement.coefficients.icc import intraclass

        assert self.coding.position is not None
        return intraclass(self.coding.ratings, self.coding.position, *self.two_way, self.options.coverage)

    def _icc(self, name: str) -> Estimate:
        if self.question.anonymous and not name.startswith("icc_1"):
            return Estimate(note=ANONYMOUS)
        estimate, anova = self._iccs[name], self.two_way[0]
        if np.isnan(estimate.value):
            return estimate
        design = "" if anova.complete else "from variance components"
        size = f"k = {anova.reviews:.3g} raters an item" if name.endswith("k") else ""
        return replace(estimate, note="; ".join(filter(None, [ICC_FORMS[name], design, size, estimate.note])))
