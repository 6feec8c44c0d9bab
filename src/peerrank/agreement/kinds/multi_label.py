"""The analysis of a question whose answers are sets of labels, or of spans. A label or span in a set is a member."""

from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from peerrank.aggregation.votes import judgement_weights
from peerrank.agreement.coding import answer_name, ratings_of
from peerrank.agreement.coefficients import sets
from peerrank.agreement.coefficients.raters import alpha_without_each, rater_kappas
from peerrank.agreement.coefficients.spans import MATCH_RULES, SpanMatches, match_spans
from peerrank.agreement.confusions import confusion_tables, count_confusions
from peerrank.agreement.flags import mark_guessers
from peerrank.agreement.gold import gold_columns, is_source_of_gold, known_answers
from peerrank.agreement.kinds.base import Analysis, Estimators, label_table
from peerrank.agreement.options import AgreeOptions
from peerrank.agreement.question import QuestionResult, SetConsensus, item_table
from peerrank.agreement.raters import add_pair_table, assess_raters, unassessed_raters
from peerrank.coefficients.distances import Nominal
from peerrank.coefficients.estimates import NO_INTERVAL, Estimate
from peerrank.coefficients.members import members_of
from peerrank.coefficients.pairs import compare_pairs
from peerrank.coefficients.pool import RatingPool, krippendorff_alpha, percent_agreement
from peerrank.data.questions import Answers
from peerrank.stats.arrays import Floats


class MultiLabelAnalysis(Analysis):
    """Sets of labels are compared by MASI, and sets of spans by Dice, which is an item's exact F1."""

    question: Answers

    def __init__(self, question: Answers, options: AgreeOptions, weights: Floats | None) -> None:
        self.question = question
        self.options = options
        self.level = question.kind
        self.earlier_weights = weights
        self.is_spans = question.kind == "spans"
        self.members = members_of(question.values)
        self.ratings = ratings_of(question, question.code, len(question.values))
        self.has_shared_items = self.ratings.item_reviews.max() > 1
        self.pool = RatingPool(self.ratings, sets.SetDistance(self.members, sets.DICE if self.is_spans else sets.MASI))

    def estimators(self) -> Estimators:
        exact_pool = RatingPool(self.ratings, Nominal())
        if self.is_spans:
            return {
                "span_f1_exact": partial(self._span_f1, "exact"),
                "span_f1_overlap": partial(self._span_f1, "overlap"),
                "krippendorff_alpha": partial(self._alpha, self.pool, "the distance is 1 minus an item's exact F1"),
                "percent_agreement": partial(self._mean_similarity, exact_pool),
            }
        jaccard_pool = RatingPool(self.ratings, sets.SetDistance(self.members, sets.JACCARD))
        return {
            "krippendorff_alpha": partial(self._alpha, self.pool, "MASI distance, with exact thirds"),
            "krippendorff_alpha_jaccard": partial(self._alpha, jaccard_pool, "Jaccard distance"),
            "mean_masi": partial(self._mean_similarity, self.pool),
            "mean_jaccard": partial(self._mean_similarity, jaccard_pool),
            "percent_agreement": partial(self._mean_similarity, exact_pool),
        }

    def preferred_leads(self) -> list[str]:
        return ["span_f1_exact" if self.is_spans else "krippendorff_alpha"]

    def add_details(self, result: QuestionResult) -> None:
        if not (self.has_shared_items and self.options.wants_details and self.members.names):
            return
        if self.is_spans:
            result.tables["labels"] = self._span_label_table()
        else:
            votes = sets.count_member_votes(self.ratings, self.members)
            names = np.array(self.members.names, dtype=object)
            result.tables["labels"] = label_table(self.ratings, votes, names, self.options.coverage)

    def add_consensus(self, result: QuestionResult) -> None:
        """An item's `label` is the members that won the vote, and its `alternative` those that tied."""
        consensus, confidence = self._vote()
        columns: dict[str, Any] = {
            "tie": [bool(answer.tied) for answer in consensus],
            "alternative": [" | ".join(map(answer_name, answer.tied)) for answer in consensus],
            "agreement": 1 - self.pool.item_disagreement,
        }
        if self._gold:
            columns["gold"] = np.isin(np.arange(self.ratings.items), list(self._gold))
        labels = [answer_name(answer.won) for answer in consensus]
        result.items = item_table(self.question, labels, confidence, **columns)
        result.consensus = consensus
        result.settings["consensus"] = "majority"

    def add_raters(self, result: QuestionResult) -> None:
        columns = self._gold_columns()
        if not self.has_shared_items:
            result.raters = unassessed_raters(self.question, columns)
            return
        pairs = compare_pairs({"kappa": self.pool}, self.options.coverage)
        add_pair_table(result, pairs)
        columns["alpha_without"] = alpha_without_each(self.pool)
        if self.is_spans:
            columns |= {f"f1_{rule}": self._span_matches.rater_f1(rule) for rule in MATCH_RULES}
        kappas = mark_guessers(rater_kappas(self.pool, self.options.interval), self.pool)
        result.raters = assess_raters(
            self.question, self.options, kappas=kappas, raw_pool=self.pool, pairs=pairs, extra_columns=columns
        )

        consensus = result.consensus
        if not consensus:
            consensus, _ = self._vote()
        checked = self.ratings.where((self.ratings.others > 0) & ~is_source_of_gold(self.question))
        result.tables |= confusion_tables(count_confusions(self.question, checked, None, consensus))

    @cached_property
    def _span_matches(self) -> SpanMatches:
        return match_spans(self.ratings, self.members)

    @cached_property
    def _gold(self) -> dict[int, tuple[Any, ...]]:
        """The known answers by item, with their members sorted as those of the raters' answers are."""
        return {item: tuple(sorted(answer)) for item, answer in known_answers(self.question).items()}

    def _alpha(self, pool: RatingPool, note: str) -> Estimate:
        if pool.ratings.values > sets.MAX_EXACT:
            note += "; chance is from a sample of the answers"
        return replace(krippendorff_alpha(pool, self.options.coverage).single(self.options.coverage), note=note)

    def _mean_similarity(self, pool: RatingPool) -> Estimate:
        return percent_agreement(pool, self.options.coverage).single(self.options.coverage)

    def _span_f1(self, rule: str) -> Estimate:
        estimate = self._span_matches.f1(rule, self.options.coverage).single(self.options.coverage)
        if np.isnan(estimate.value):
            estimate = Estimate(note="undefined: no item rated twice has a span")
        return replace(estimate, _n_items=self._span_matches.n_items)

    def _span_label_table(self) -> pd.DataFrame:
        """Return a row for each label of the spans, with its F1 by each rule."""
        matches = self._span_matches
        uses = np.bincount(matches.label, matches.ratings.votes.weight[matches.answer], len(matches.label_names))
        columns: dict[str, Any] = {
            "label": matches.label_names,
            "count": uses.astype(np.int64),
            "share": uses / max(uses.sum(), 1),
        }
        for rule in MATCH_RULES:
            f1 = matches.f1(rule, self.options.coverage, by_label=True)
            columns |= {f"f1_{rule}": f1.value, f"f1_{rule}_low": f1.low, f"f1_{rule}_high": f1.high}
        lacks_interval = np.isnan(columns["f1_overlap_low"]) & self.options.intervals
        columns["note"] = np.where(lacks_interval, NO_INTERVAL, "")
        return pd.DataFrame(columns)[uses > 0]

    def _gold_columns(self) -> dict[str, Any]:
        if not self._gold:
            return {}
        code_of = {answer: code for code, answer in enumerate(self.question.values)}
        code_of_unused = len(code_of)
        gold = np.full(self.ratings.items, -1)
        gold[list(self._gold)] = [code_of.get(answer, code_of_unused) for answer in self._gold.values()]
        return gold_columns(self.ratings.where(~is_source_of_gold(self.question)), gold)

    def _vote(self) -> tuple[list[SetConsensus], Floats]:
        """Return each item's consensus and its confidence. A known answer replaces the vote."""
        names = self.members.names
        vote = sets.vote_on_members(self.ratings, self.members, judgement_weights(self.ratings, self.earlier_weights))
        cells = np.flatnonzero(vote.won | vote.tied)
        if self.is_spans:  # Spans are listed in reading order.
            starts = np.array([span.pieces[0][0] for span in names], dtype=np.int64)
            cells = cells[np.argsort(starts[vote.votes.code[cells]], kind="stable")]

        won: list[tuple[Any, ...]] = [()] * self.ratings.items
        tied = won.copy()
        rows = zip(
            vote.votes.group[cells].tolist(), vote.votes.code[cells].tolist(), vote.won[cells].tolist(), strict=True
        )
        for item, member, has_won in rows:
            if has_won:
                won[item] += (names[member],)
            else:
                tied[item] += (names[member],)
        for item, answer in self._gold.items():
            won[item] = answer
            tied[item] = ()
            vote.confidence[item] = 1.0
        return list(map(SetConsensus, won, tied)), vote.confidence
