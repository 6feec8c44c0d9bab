"""Setting the models apart from the people of a question, and measuring each model against them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from peerrank.agreement.coding import Coding, answer_name, words_of
from peerrank.agreement.coefficients.estimates import wilson_limits
from peerrank.agreement.coefficients.pool import Pool
from peerrank.agreement.confusions import confusion_table, label_scores
from peerrank.agreement.gold import known_answers, labels_in
from peerrank.agreement.models.alt_test import MIN_ITEMS, MIN_PEOPLE, AltTest, alt_test, mean_over_people
from peerrank.agreement.models.rates import MIN_SAMPLE, corrected_rate, unlike_the_rest
from peerrank.agreement.models.routing import MIN_CHECKED, error_risk, routing_curve
from peerrank.agreement.options import AgreeOptions
from peerrank.agreement.question import QuestionResult
from peerrank.data.questions import Answers, ItemKey, Scores
from peerrank.data.ratings import divided, sums
from peerrank.stats.arrays import Bools, Floats, Ints
from peerrank.stats.numeric import mean_by, z_of
from peerrank.wording import counted

_MAX_RATED_LABELS = 300
_CONFIDENCE_BINS = 5


@dataclass(eq=False)
class Comparison:
    """The people and the models of one question, under the same codes."""

    question: Scores | Answers
    coding: Coding
    people: Pool
    models: list[int]
    """Their places among the raters."""
    found: QuestionResult
    """Of the people alone, with their consensus."""
    options: AgreeOptions

    @cached_property
    def said(self) -> Ints:
        """A row a model: its code for each item, or -1."""
        return np.array([self._by_item(model, self.coding.ratings.code, -1) for model in self.models])

    @cached_property
    def judged(self) -> Bools:
        """The items that people judged."""
        return self.people.ratings.item_reviews > 0

    @cached_property
    def decided(self) -> list[Any]:
        """Each item's consensus as in `QuestionResult.decided`, or its known answer; None without either."""
        decided: list[Any] = [None] * len(self.judged)
        for item, answer in zip(np.flatnonzero(self.judged).tolist(), self.found.decided, strict=False):
            decided[item] = answer
        for item, answer in known_answers(self.question).items():
            names, known = self.coding.names, self.coding.known
            decided[item] = (tuple(answer), ()) if self.several else None if names is None else names[known[item]]  # type: ignore[index]
        return decided

    @property
    def several(self) -> bool:
        return self.question.kind in ("sets", "spans")

    @property
    def has_labels(self) -> bool:
        return self.coding.names is not None and self.found.level != "text" and self.question.kind != "text"

    @cached_property
    def right(self) -> Floats:
        """A row a model: 1 where it matches the consensus and 0 where not; NaN without both, or on a tie."""
        truth = (
            [one and (None if one[1] else answer_name(sorted(one[0]))) for one in self.decided]
            if self.several
            else self.decided
        )
        code = pd.Index(self.coding.names).get_indexer(truth)
        return np.where(pd.notna(np.array(truth, dtype=object)) & (self.said >= 0), self.said == code, np.nan)

    @cached_property
    def closeness(self) -> Floats:
        """A row a model: how near it is to the people on each item. For scores, minus its distance from their mean."""
        ratings, position = self.people.ratings, self.coding.position
        if position is not None:
            mean = mean_by(ratings.item, position[ratings.code], ratings.items)
            return np.where(self.said >= 0, -np.abs(position[self.said] - mean), np.nan)
        if self.has_labels:
            return self.right
        near = []
        for said in self.said:
            met = ratings.where(said[ratings.item] >= 0)
            near.append(1 - mean_by(met.item, self.people.distance.between(said[met.item], met.code), ratings.items))
        return np.array(near)

    def signals(self, place: int) -> Ints:
        """A row for each thing that tells a model's safe items from its risky ones."""
        signals = [np.count_nonzero(self.said == self.said[place], axis=0)]
        if self.options.confidence is not None:
            stated = self._by_item(self.models[place], self._confidence, np.nan)
            if not np.isnan(stated).all():
                edges = np.nanquantile(stated, np.arange(1, _CONFIDENCE_BINS) / _CONFIDENCE_BINS)
                signals.append(np.where(np.isnan(stated), _CONFIDENCE_BINS, np.searchsorted(edges, stated)))
        return np.array([*signals, self.said[place]])

    @cached_property
    def _confidence(self) -> Floats:
        return self.question.context.numbers(str(self.options.confidence))

    def _by_item(self, model: int, values: Any, blank: float) -> Any:
        own, by_item = self.question.rater == model, np.full(len(self.question.items), blank)
        by_item[self.question.item[own]] = values[own]
        return by_item


def assess_models(both: Comparison, texts: Mapping[ItemKey, str]) -> dict[str, pd.DataFrame]:
    """The tables about the models, by name."""
    tables = {"models": _model_table(both)}
    if not both.has_labels:
        return tables
    question, ratings = both.question, both.coding.ratings
    of_models = ratings.where(np.isin(ratings.rater, both.models))
    confusions = confusion_table(question, of_models, both.coding.names, both.decided)
    tables["model_confusions"] = confusions.rename(columns={"rater": "model"})
    tables["model_labels"] = label_scores(confusions, both.options.interval).rename(columns={"rater": "model"})
    tables["rates"] = pd.DataFrame(list(_rates(both)))
    routed = [_routing(both, place, texts) for place in range(len(both.models))]
    tables["routing"] = pd.concat([curve for curve, _ in routed], ignore_index=True)
    tables["model_items"] = pd.concat([items for _, items in routed], ignore_index=True)
    if not both.options.intervals:
        for table in tables.values():
            table[table.filter(regex="low$|high$").columns] = np.nan
    return {name: table for name, table in tables.items() if len(table)}


def sample_differences(both: Comparison) -> list[str]:
    """In what the items that people judged differ from the rest: "task", "agreement" or a model's labels."""
    if not both.has_labels:
        return []
    answered = (both.said >= 0).all(axis=0)
    features = {
        f"labels of {name}": said for name, said in zip(both.question.raters[both.models], both.said, strict=True)
    }
    features["agreement"] = np.where(answered, (both.said == both.said[0]).all(axis=0), -1)
    features["task"] = np.where((both.said >= 0).any(axis=0), both.question.item_task, -1)
    sampled = both.judged | np.isin(np.arange(len(both.judged)), list(known_answers(both.question)))
    return [name for name, unlike in zip(features, unlike_the_rest(sampled, features.values()), strict=True) if unlike]


def _model_table(both: Comparison) -> pd.DataFrame:
    """The best model first. A test of it against the next needs no allowance for having picked the two."""
    options, people, z = both.options, both.people.ratings, z_of(both.options.interval)
    tests = [alt_test(both.people, said, options.epsilon) for said in both.said]
    item = np.arange(people.items)
    rows: list[dict[str, Any]] = []
    for model, test, near in zip(both.models, tests, both.closeness, strict=True):
        rate = float(test.replaced.mean()) if len(test.replaced) else np.nan
        advantage, se = mean_over_people(people.rater, people.item, test.wins)
        rows.append(
            {
                "model": both.question.raters[model],
                "winning_rate": rate,
                "advantage": advantage,
                "passed": None if np.isnan(rate) else rate >= 0.5,
                "advantage_low": np.maximum(advantage - z * se, 0.0),
                "advantage_high": np.minimum(advantage + z * se, 1.0),
                "people": len(test.replaced),
                "items": int(np.count_nonzero(both.judged & (both.said[len(rows)] >= 0))),
                "epsilon": options.epsilon,
                "closeness": pd.Series(near).mean(),
                "note": _missing(test, int(np.count_nonzero(people.rater_reviews))),
            }
        )
    table = pd.DataFrame(rows)
    if both.has_labels:
        checked = np.count_nonzero(~np.isnan(both.right), axis=1)
        table["accuracy"] = accuracy = divided(np.nansum(both.right, axis=1), checked)
        table["accuracy_low"], table["accuracy_high"] = wilson_limits(accuracy, checked * 1.0, options.interval)
    basis = "error" if both.coding.position is not None else "accuracy" if both.has_labels else "agreement"
    table[basis] = table["closeness"].abs()

    table = table.sort_values(["advantage", "closeness"], ascending=False, kind="stable")
    leads = {}
    for better, worse in pairwise(table.index):
        on, (lead, se) = (
            "advantage",
            mean_over_people(people.rater, people.item, tests[better].wins - tests[worse].wins),
        )
        if np.isnan(lead):
            on, (lead, se) = basis, mean_over_people(item * 0, item, both.closeness[better] - both.closeness[worse])
        if not np.isnan(lead):
            leads[better] = table["model"][worse], on, lead, lead - z * se, lead + z * se, bool(lead > z * se)
    columns = ["next", "lead_in", "lead", "lead_low", "lead_high", "beats_next"]
    table = table.join(pd.DataFrame(list(leads.values()), list(leads), columns))
    return table[[*table.columns.drop(["closeness", "note"]), "note"]].reset_index(drop=True)


def _missing(test: AltTest, people: int) -> str:
    """What the test lacks."""
    tested, short = len(test.replaced), people - len(test.replaced)
    if people < 2:
        return f"it needs at least 2 people on the same items, better {MIN_PEOPLE}, and there is only 1"
    shared = f"{MIN_ITEMS} items that the model and another person judged too"
    if not tested:
        return f"each person needs {shared}, and the most that any has is {test.items.max()}"
    notes = [f"only {counted(tested, 'person', 'people')} could be tested, and {MIN_PEOPLE} are advised"] * (
        tested < MIN_PEOPLE
    )
    return "; ".join(notes + [f"{counted(short, 'person lacks', 'people lack')} {shared}"] * (short > 0))


def _rates(both: Comparison) -> Iterator[dict[str, Any]]:
    """People's answer is their plain majority, which unlike a fitted consensus does not depend on the sample."""
    people, names, several = both.people.ratings, both.coding.names, both.several
    assert names is not None
    held = [labels_in([value]) for value in both.question.values] if several else [{name} for name in names]  # type: ignore[union-attr]
    uses = pd.Series(sums(both.coding.ratings.code, None, len(held))[: len(held)]).repeat([len(one) for one in held])
    uses = uses.groupby([label for one in held for label in sorted(one)], sort=False).sum()
    gold = {item: both.decided[item] for item in known_answers(both.question)}

    votes, most = people.votes, np.zeros(people.items)
    np.maximum.at(most, votes.group, votes.weight)
    tied = sums(votes.group, votes.weight == most[votes.group], people.items)
    for label in uses.index[uses.index.isin(uses.nlargest(_MAX_RATED_LABELS).index)]:
        has = np.array([label in one for one in held]) * 1.0
        count = sums(people.item, has[people.code], people.items)
        # A tie is shared out.
        truth = (np.sign(2 * count - people.item_reviews) + 1) / 2 if several else divided((count == most) * 1.0, tied)
        truth[~both.judged] = np.nan
        truth[list(gold)] = [label in labels_in(one[:1]) if several else label == one for one in gold.values()]
        for model, said in zip(both.question.raters[both.models], both.said, strict=True):
            if np.count_nonzero(~np.isnan(truth[said >= 0])) >= MIN_SAMPLE:
                rate = corrected_rate(truth, np.where(said >= 0, has[said], np.nan), both.options.interval)
                yield {"model": model, "label": label, **rate._asdict()}


def _routing(both: Comparison, place: int, texts: Mapping[ItemKey, str]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A model's curve, and its items with the riskiest first."""
    question, own = both.question, both.said[place] >= 0
    signals, label, wrong = both.signals(place)[:, own], both.said[place, own], 1 - both.right[place, own]
    enough, name = np.count_nonzero(~np.isnan(wrong)) >= MIN_CHECKED, question.raters[both.models[place]]
    curve = routing_curve(signals, wrong, both.options.interval, both.options.seed) if enough else pd.DataFrame()
    curve.insert(0, "model", name)
    items = pd.DataFrame(
        {
            "model": name,
            "item": question.items[own],
            "label": both.coding.names[label],  # type: ignore[index]
            "p_error": error_risk(signals, wrong) if enough else np.nan,
            "checked": both.judged[own],
            "task": question.tasks[question.item_task[own]],
        }
    )
    if isinstance(question, Answers) and question.kind == "spans":
        keys = zip(items["task"], items["item"], label, strict=True)
        items["words"] = [words_of(question.values[code], texts.get((task, item))) for task, item, code in keys]
    return curve, items.sort_values("p_error", ascending=False, kind="stable")
