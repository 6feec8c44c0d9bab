"""The answers of the models and of the people to one question, lined up by item."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from peerrank.agreement.coding import Coding, answer_name
from peerrank.agreement.gold import known_answers
from peerrank.agreement.options import AgreeOptions
from peerrank.agreement.question import SetConsensus
from peerrank.coefficients.pool import RatingPool
from peerrank.data.questions import Answers, Scores
from peerrank.stats.arrays import Bools, Floats, Ids, Ints
from peerrank.stats.numeric import mean_by

_CONFIDENCE_BINS = 5
"""A model's stated confidence is cut into this many bins of equal size. One more holds the items without any."""


@dataclass(eq=False)
class Comparison:
    """The people and the models of one question, under the same codes."""

    question: Scores | Answers
    level: str
    coding: Coding
    people: RatingPool
    model_raters: list[int]
    """The models' codes among the raters. Elsewhere a model is given by its place in this list."""
    people_consensus: Sequence[Any]
    """`QuestionResult.consensus` of the people alone, with an entry only for the items that they judged."""
    options: AgreeOptions

    @property
    def model_names(self) -> Ids:
        return self.question.raters[self.model_raters]

    @property
    def has_sets(self) -> bool:
        """Whether an answer is a set of labels or of spans."""
        return self.question.kind in ("sets", "spans")

    @property
    def has_labels(self) -> bool:
        """Whether answers are categories, so that one can be right or wrong. Measurements and texts are not."""
        return self.coding.names is not None and self.level != "text" and self.question.kind != "text"

    @cached_property
    def model_codes(self) -> Ints:
        """Shape (n_models, n_items): the code of each model's answer, or -1."""
        return np.array([self._by_item(rater, self.coding.ratings.code, -1) for rater in self.model_raters])

    @cached_property
    def judged_by_people(self) -> Bools:
        """Shape (n_items,)."""
        return self.people.ratings.item_reviews > 0

    @cached_property
    def truth(self) -> list[Any]:
        """What counts as right on each item: its known answer, or else the people's consensus, or else None."""
        truth: list[Any] = [None] * len(self.judged_by_people)
        for item, answer in zip(np.flatnonzero(self.judged_by_people).tolist(), self.people_consensus, strict=False):
            truth[item] = answer
        for item, answer in known_answers(self.question).items():
            if self.has_sets:
                truth[item] = SetConsensus(won=tuple(answer), tied=())
            elif self.coding.names is not None and self.coding.gold is not None:
                truth[item] = self.coding.names[self.coding.gold[item]]
        return truth

    @cached_property
    def is_right(self) -> Floats:
        """Shape (n_models, n_items): 1 where the model matches the truth and 0 where not; NaN if either is missing."""
        names = list(map(_name_of_settled_set, self.truth)) if self.has_sets else self.truth
        true_code = pd.Index(self.coding.names).get_indexer(names)
        has_both = pd.notna(np.array(names, dtype=object)) & (self.model_codes >= 0)
        return np.where(has_both, self.model_codes == true_code, np.nan)

    @cached_property
    def closeness(self) -> Floats:
        """Shape (n_models, n_items): how near each model is to the people, where higher is better.

        It is minus the distance from their mean for scores, `is_right` for labels, and the mean similarity for texts.
        """
        ratings = self.people.ratings
        position = self.coding.position
        if position is not None:
            people_mean = mean_by(ratings.item, position[ratings.code], ratings.items)
            return np.where(self.model_codes >= 0, -np.abs(position[self.model_codes] - people_mean), np.nan)
        if self.has_labels:
            return self.is_right
        similarities = []
        for codes in self.model_codes:
            shared = ratings.where(codes[ratings.item] >= 0)
            distance = self.people.distance.between(codes[shared.item], shared.code)
            similarities.append(1 - mean_by(shared.item, distance, ratings.items))
        return np.array(similarities)

    def risk_signals(self, model: int) -> Ints:
        """Return what tells a model's safe items from its risky ones, in shape (n_signals, n_items).

        The signals are the number of models that gave its answer, the bin of its confidence if known, and its label.
        """
        codes = self.model_codes[model]
        signals = [np.count_nonzero(self.model_codes == codes, axis=0)]
        if self.options.confidence is not None:
            confidence = self._by_item(self.model_raters[model], self._stated_confidence, np.nan)
            if not np.isnan(confidence).all():
                edges = np.nanquantile(confidence, np.arange(1, _CONFIDENCE_BINS) / _CONFIDENCE_BINS)
                signals.append(np.where(np.isnan(confidence), _CONFIDENCE_BINS, np.searchsorted(edges, confidence)))
        return np.array([*signals, codes])

    @cached_property
    def _stated_confidence(self) -> Floats:
        return self.question.context.numbers(str(self.options.confidence))

    def _by_item(self, rater: int, values: Any, blank: float) -> Any:
        """Spread one rater's entries of `values`, which has one for each judgement, over the items."""
        rows = self.question.rater == rater
        by_item = np.full(len(self.question.items), blank)
        by_item[self.question.item[rows]] = values[rows]
        return by_item


def _name_of_settled_set(consensus: SetConsensus | None) -> str | None:
    """Return the name that the consensus has among the answers, or None if it is missing or a member tied."""
    if consensus is None or consensus.tied:
        return None
    return answer_name(sorted(consensus.won))
