"""The analysis of a question whose answers are boxes on an image, or segments of a recording."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial

import numpy as np
import pandas as pd

from peerrank.aggregation.votes import judgement_weights, vote_weights
from peerrank.agreement.coding import NONE, ratings_of
from peerrank.agreement.kinds.base import Analysis, Estimators
from peerrank.agreement.options import AgreeOptions
from peerrank.agreement.question import QuestionResult, RegionFacts, item_table
from peerrank.agreement.raters import note_where_undefined
from peerrank.agreement.regions.consensus import Clusters, Vote, count_misses, find_clusters, vote_on_clusters
from peerrank.agreement.regions.matches import region_sets
from peerrank.agreement.regions.statistics import RegionPanel
from peerrank.coefficients.estimates import NO_INTERVAL, Estimate, Estimates
from peerrank.data.questions import Answers
from peerrank.data.ratings import group_sums, safe_divide
from peerrank.data.regions import UNLABELLED, Box, Segment
from peerrank.stats.arrays import Bools, Floats, Ints
from peerrank.wording import counted

_DECIMALS = 6
"""The coordinates of the consensus are rounded to this many places."""


class RegionAnalysis(Analysis):
    """Regions are matched by their overlap alone, so that where they lie and what they are called are judged apart."""

    question: Answers

    def __init__(self, question: Answers, options: AgreeOptions, weights: Floats | None) -> None:
        self.question = question
        self.options = options
        self.level = "regions"
        self.earlier_weights = weights
        self.ratings = ratings_of(question, question.code, len(question.values))
        self.sets = region_sets([question.values[code] for code in question.code.tolist()])
        self.panel = RegionPanel(self.ratings, self.sets, options.overlap)
        self.has_labels = len(self.sets.label_names) > 1
        self.are_segments = any(isinstance(answer[0], Segment) for answer in question.values if answer)

    def estimators(self) -> Estimators:
        panel = self.panel
        return {
            "region_f1": partial(self._f1, labelled=False),
            "region_overlap": partial(self._mean_of_matches, lambda: panel.matches.overlap),
            "region_f1_labelled": partial(self._f1, labelled=True),
            "region_label_agreement": partial(self._mean_of_matches, lambda: panel.labels_agree),
            "region_label_kappa": partial(self._of_matches, panel.label_kappa),
        }

    def default_coefficients(self) -> list[str]:
        return list(self.estimators()) if self.has_labels else ["region_f1", "region_overlap"]

    def preferred_leads(self) -> list[str]:
        return ["region_f1"]

    def add_details(self, result: QuestionResult) -> None:
        result.settings["overlap"] = self.options.overlap
        result.region_facts = RegionFacts(
            are_segments=self.are_segments, n_regions=len(self.sets.label), overlaps=self.panel.matches.overlap
        )
        if self.options.wants_details and self.has_labels and len(self.panel.first):
            result.tables["labels"] = self._label_table()
            if len(self.panel.matches.pair):
                result.tables["confusions"] = self.panel.confusions()

    def add_consensus(self, result: QuestionResult) -> None:
        """An item's `label` counts the regions that won the vote, and its `alternative` those that tied."""
        clusters = self._clusters
        vote = vote_on_clusters(self.panel, clusters, judgement_weights(self.ratings, self.earlier_weights))
        has_tied_label = vote.won & np.array([len(labels) > 1 for labels in vote.leading_labels], dtype=bool)
        # An item is only as sure as its closest vote, whether that was on a region or on a region's label.
        winning_share = np.where(vote.won, np.minimum(vote.share, vote.label_share), 1 - vote.share)
        confidence = np.ones(self.ratings.items)
        np.minimum.at(confidence, clusters.item, winning_share)
        result.items = item_table(
            self.question,
            [counts or NONE for counts in self._count_by_label(vote, vote.won)],
            confidence,
            tie=group_sums(clusters.item, vote.tied | has_tied_label, self.ratings.items) > 0,
            alternative=self._count_by_label(vote, vote.tied),
            agreement=self.panel.item_f1(),
        )
        result.tables["regions"] = self._region_table(vote)
        result.settings["consensus"] = "majority"

    def add_raters(self, result: QuestionResult) -> None:
        panel = self.panel
        ratings = self.ratings
        f1 = panel.rater_f1(self.options.coverage)
        share_matched = panel.share_matched(panel.matches)
        is_comparable = panel.region_others > 0
        sum_over_regions = partial(group_sums, panel.region_rater, groups=ratings.raters)
        n_matched = sum_over_regions(share_matched)
        columns = {
            "rater": self.question.raters,
            "reliability": f1.value,
            "low": f1.low,
            "high": f1.high,
            "measure": "f1",
            "weight": vote_weights(f1.value, ratings.pairable.rater_reviews),
            "reviews": ratings.rater_reviews,
            "flag": "",
            # Every table of raters has these two columns, which need a model of chance.
            "agreement": np.nan,
            "kappa": np.nan,
            "regions": sum_over_regions(None).astype(np.int64),
            "misses": count_misses(panel, self._clusters),
            "extras": sum_over_regions(is_comparable & (share_matched == 0)).astype(np.int64),
            "precision": safe_divide(n_matched, sum_over_regions(is_comparable)),
            "recall": safe_divide(n_matched, group_sums(ratings.rater, panel.mean_size_of_others, ratings.raters)),
            "overlap": panel.mean_by_rater(panel.matches.overlap),
        }
        if self.has_labels:
            columns["label_agreement"] = panel.mean_by_rater(panel.labels_agree)
        columns["note"] = note_where_undefined(f1.value, "shares no item that has a region with another rater")
        result.raters = pd.DataFrame(columns)

    @cached_property
    def _clusters(self) -> Clusters:
        return find_clusters(self.panel)

    def _f1(self, *, labelled: bool) -> Estimate:
        if not self.panel.region_others.any():
            return Estimate(note="undefined: no item rated twice has a region", _n_items=0)
        matches = self.panel.labelled_matches if labelled else self.panel.matches
        return self._resting_on(self.panel.f1(matches, self.options.coverage), self.panel.region_others > 0)

    def _mean_of_matches(self, values: Callable[[], Floats]) -> Estimate:
        return self._of_matches(partial(self.panel.mean_of_matches, values()))

    def _of_matches(self, estimate: Callable[[float | None], Estimates]) -> Estimate:
        """Return a coefficient that rests on the matched regions, if there are any."""
        if not len(self.panel.matches.pair):
            return Estimate(note="undefined: no two regions match", _n_items=0)
        return self._resting_on(estimate(self.options.coverage), self.panel.matches.first)

    def _resting_on(self, estimates: Estimates, regions: Bools | Ints) -> Estimate:
        """Return the one estimate, with the number of items that hold the `regions` from which it was computed."""
        n_items = len(np.unique(self.panel.region_item[regions]))
        return replace(estimates.single(self.options.coverage), _n_items=n_items)

    def _label_table(self) -> pd.DataFrame:
        """Return a row for each label, with the F1 of the regions that have it."""
        panel = self.panel
        uses = np.bincount(self.sets.label[panel.region_others > 0], minlength=len(self.sets.label_names))
        f1 = panel.f1(panel.labelled_matches, self.options.coverage, by_label=True)
        columns = {
            "label": self.sets.label_names,
            "count": uses,
            "share": uses / max(uses.sum(), 1),
            "f1": f1.value,
            "low": f1.low,
            "high": f1.high,
            "note": np.where(np.isnan(f1.low) & self.options.intervals, NO_INTERVAL, ""),
        }
        return pd.DataFrame(columns)[uses > 0]

    def _count_by_label(self, vote: Vote, chosen: Bools) -> list[str]:
        """Return a text such as "1 bus; 2 car" for each item, from its chosen clusters. It is blank without any."""
        counts: list[Counter[str]] = [Counter() for _ in range(self.ratings.items)]
        for cluster, item in zip(np.flatnonzero(chosen).tolist(), self._clusters.item[chosen].tolist(), strict=True):
            counts[item][" or ".join(vote.leading_labels[cluster])] += 1

        def describe(label: str, count: int) -> str:
            return counted(count, "region") if self.sets.label_names == [UNLABELLED] else f"{count} {label}"

        return ["; ".join(describe(*entry) for entry in sorted(labels.items())) for labels in counts]

    def _region_table(self, vote: Vote) -> pd.DataFrame:
        """Return a row for each cluster that won its vote, by item and then from the left or the start."""
        question = self.question
        won = np.flatnonzero(vote.won)
        won = won[np.lexsort((vote.rectangles[won, 1], vote.rectangles[won, 0], self._clusters.item[won]))]
        item = self._clusters.item[won]
        rectangles = vote.rectangles[won]
        if self.are_segments:
            coordinates = {"start": rectangles[:, 0], "end": rectangles[:, 0] + rectangles[:, 2]}
        else:
            coordinates = dict(zip(Box._fields[1:], rectangles.T, strict=True))
        leading = [vote.leading_labels[cluster] for cluster in won.tolist()]
        return pd.DataFrame(
            {
                "item": question.items[item],
                "label": [labels[0] if len(labels) == 1 else None for labels in leading],
                **{name: values.round(_DECIMALS) for name, values in coordinates.items()},
                "votes": self._clusters.size[won],
                "reviews": self.ratings.item_reviews[item],
                "confidence": vote.share[won],
                "alternative": [" | ".join(labels) if len(labels) > 1 else "" for labels in leading],
                "task": question.tasks[question.item_task[item]],
            }
        )
