"""The statistics of one question of labels or scores, each computed when it is first needed.

The coefficients, the consensus and the table of raters all draw on them, and a run pays only for those that it uses.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from peerrank.aggregation.two_way import estimate_leniency
from peerrank.agreement.coding import Coding
from peerrank.agreement.coefficients.raters import RaterKappas, rater_kappas
from peerrank.agreement.flags import find_near_copies, mark_guessers, share_votes_among_copies
from peerrank.agreement.gold import is_source_of_gold
from peerrank.agreement.options import AgreeOptions
from peerrank.coefficients.estimates import Estimate
from peerrank.coefficients.pool import RatingPool
from peerrank.coefficients.scale import ScaledRatings
from peerrank.data.questions import Answers, Scores
from peerrank.data.ratings import count_rated_twice
from peerrank.stats.arrays import Floats, Ints

if TYPE_CHECKING:
    from peerrank.aggregation.outliers import Outliers
    from peerrank.aggregation.posterior import LabelFit
    from peerrank.coefficients.anova import Anova
    from peerrank.coefficients.pairs import Pairs

_PRIOR_SCORES = 30.0
"""The pseudo-judgements that draw a scorer's weight towards the typical one. Squared gaps make a rater's kappa far
noisier on scores than on labels, so it takes more scores to earn a weight."""


@dataclass(eq=False)
class QuestionStatistics:
    """A coded question, and all that is derived from it."""

    question: Scores | Answers
    coding: Coding
    options: AgreeOptions
    earlier_weights: Floats | None
    """Shape (n_raters,): each rater's vote, from --reliability-from."""

    @cached_property
    def n_rated_twice(self) -> int:
        return count_rated_twice(self.coding.ratings.item)

    # The ratings under each distance, and what they show of the raters.

    @cached_property
    def scaled(self) -> ScaledRatings:
        return ScaledRatings(self.coding.ratings, self.coding.position, self.coding.categories)

    @property
    def exact_pool(self) -> RatingPool:
        """The ratings with only exact matches counting as agreement."""
        return self.scaled.pool(None)

    @property
    def level_pool(self) -> RatingPool:
        """The ratings under Krippendorff's distance for the question's level."""
        return self.scaled.pool_at_level(self.coding.level)

    @cached_property
    def pairs(self) -> "Pairs":
        """Cohen's kappa of each pair of raters, under each weighting."""
        from peerrank.coefficients.pairs import compare_pairs

        pools = {"cohen_kappa": self.exact_pool}
        if self.coding.position is not None:
            pools["cohen_kappa_linear"] = self.scaled.pool("linear")
            pools["cohen_kappa_quadratic"] = self.scaled.pool("quadratic")
        if self.coding.names is None and self.options.wants_details:  # Measurements do not get it by default.
            del pools["cohen_kappa_linear"]
        return compare_pairs(pools, self.options.coverage)

    @cached_property
    def rater_kappas(self) -> RaterKappas:
        """Each rater's kappa against the rest, without the stray scores."""
        pool = self.without_strays.level_pool
        kappas = mark_guessers(rater_kappas(pool, self.options.interval), pool)
        return kappas if self.coding.position is None else replace(kappas, prior_judgements=_PRIOR_SCORES)

    @cached_property
    def vote_fractions(self) -> Floats | None:
        """Each rater's fraction of a vote, if the raters are assessed and some are copies of others."""
        if not self.options.raters or self.question.anonymous or not self.n_rated_twice:
            return None
        copy_of = find_near_copies(self.exact_pool, self.pairs)
        return share_votes_among_copies(copy_of) if (copy_of >= 0).any() else None

    # What only scores have.

    @property
    def position(self) -> Floats:
        """Shape (n_values,): the score that each code stands for."""
        assert self.coding.position is not None
        return self.coding.position

    @cached_property
    def outliers(self) -> "Outliers":
        from peerrank.aggregation.outliers import find_outliers

        return find_outliers(self.coding.ratings, self.position[self.coding.ratings.code])

    @cached_property
    def has_strays(self) -> bool:
        """Whether some score is stray, or some item has a stray score that cannot be singled out."""
        return self.coding.position is not None and bool((self.outliers.outlier | self.outliers.unsettled).any())

    @property
    def without_strays(self) -> "QuestionStatistics":
        """The statistics without stray scores, which would swamp what is learnt about the raters.

        Where an item's stray score cannot be singled out, all of its scores are left out.
        """
        return self._strays_removed if self.has_strays else self

    @cached_property
    def _strays_removed(self) -> "QuestionStatistics":
        ratings = self.coding.ratings.where(~(self.outliers.outlier | self.outliers.unsettled))
        return replace(self, coding=replace(self.coding, ratings=ratings))

    @cached_property
    def anova(self) -> "Anova":
        from peerrank.coefficients.anova import analyse_variance

        return analyse_variance(self.coding.ratings, self.position)

    @cached_property
    def iccs(self) -> dict[str, Estimate]:
        from peerrank.coefficients.intraclass import intraclass_correlations

        return intraclass_correlations(self.coding.ratings, self.position, self.anova, self.options.coverage)

    @cached_property
    def leniency_shrinkage(self) -> float:
        """How many scores' worth draws a rater's leniency towards 0: the variance of noise over that of leniency.

        It is infinite where no leniency shows.
        """
        clean = self.without_strays
        if clean.n_rated_twice < 2 or self.question.anonymous or not clean.anova.rater_variance > 0:
            return np.inf
        return clean.anova.residual.mean / clean.anova.rater_variance

    @cached_property
    def leniency(self) -> Floats:
        """Shape (n_raters,): how much higher each rater scores than the pool, shrunk where the evidence is thin."""
        ratings = self.without_strays.coding.ratings
        if np.isinf(self.leniency_shrinkage):
            return np.zeros(ratings.raters)
        return estimate_leniency(ratings, self.position[ratings.code], self.leniency_shrinkage)

    # Models of the true labels.

    @cached_property
    def dawid_skene(self) -> "LabelFit":
        return self.fit_label_model("dawid_skene", self.coding.gold)

    def fit_label_model(self, name: str, gold: Ints | None) -> "LabelFit":
        """Fit the label model of this name, with the items pinned whose `gold` code is not -1."""
        from peerrank.aggregation.registry import label_model

        ratings = self.coding.ratings
        weights = self.earlier_weights
        if name == "majority":
            return label_model(name)(ratings, gold=gold, rater_weight=weights)
        if self.question.gold_raters:
            # A rater earns no trust by matching their own answer. It stays only where the item has no other.
            independent = ~is_source_of_gold(self.question)
            item_has_no_other = np.bincount(ratings.item, independent) == 0
            ratings = ratings.where(independent | item_has_no_other[ratings.item])
        if self.question.anonymous:  # Raters without identities share one confusion matrix.
            ratings = replace(ratings, rater=np.zeros_like(ratings.rater), raters=1)
            weights = None
        weights = self.vote_fractions if weights is None else np.minimum(weights, 1.0)
        return label_model(name)(ratings, gold=gold, rater_weight=weights)
