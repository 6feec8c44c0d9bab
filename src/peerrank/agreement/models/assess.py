"""The tables that measure each model against the people of a question."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from peerrank.agreement.coding import quote_spans
from peerrank.agreement.confusions import count_confusions, precision_and_recall
from peerrank.agreement.gold import known_answers, labels_in
from peerrank.agreement.models.alt_test import MIN_ITEMS, MIN_PEOPLE, AltTest, mean_over_people, run_alt_test
from peerrank.agreement.models.comparison import Comparison
from peerrank.agreement.models.rates import MIN_SAMPLE, corrected_rate, sample_differs
from peerrank.agreement.models.routing import MIN_CHECKED, error_risk, routing_curve
from peerrank.coefficients.estimates import wilson_limits
from peerrank.data.questions import Answers, ItemKey
from peerrank.data.ratings import group_sums, safe_divide
from peerrank.stats.arrays import Floats
from peerrank.stats.numeric import normal_half_width
from peerrank.wording import counted

_MAX_LABELS_WITH_RATES = 300
"""Rates are corrected for this many of the most used labels."""
_PASSING_RATE = 0.5
"""A model passes if it can replace this share of the people (Calderon, Reichart and Dror 2025)."""


def assess_models(comparison: Comparison, texts: Mapping[ItemKey, str]) -> dict[str, pd.DataFrame]:
    """Return the tables about the models, by name. Measurements and texts get only `models`."""
    tables = {"models": _model_table(comparison)}
    if not comparison.has_labels:
        return tables
    ratings = comparison.coding.ratings
    of_models = ratings.where(np.isin(ratings.rater, comparison.model_raters))
    confusions = count_confusions(comparison.question, of_models, comparison.coding.names, comparison.truth)
    by_label = precision_and_recall(confusions, comparison.options.interval)
    tables["model_confusions"] = confusions.rename(columns={"rater": "model"})
    tables["model_labels"] = by_label.rename(columns={"rater": "model"})
    tables["rates"] = _rate_table(comparison)
    curves, items = zip(
        *(_route(comparison, model, texts) for model in range(len(comparison.model_raters))), strict=True
    )
    tables["routing"] = pd.concat(curves, ignore_index=True)
    tables["model_items"] = pd.concat(items, ignore_index=True)
    if not comparison.options.intervals:
        for table in tables.values():
            table[table.filter(regex="low$|high$").columns] = np.nan
    return {name: table for name, table in tables.items() if len(table)}


def find_sample_differences(comparison: Comparison) -> list[str]:
    """Return in what the items that people judged differ from the rest: "labels of MODEL", "agreement" or "task"."""
    if not comparison.has_labels:
        return []
    codes = comparison.model_codes
    answered = codes >= 0
    features = {f"labels of {name}": labels for name, labels in zip(comparison.model_names, codes, strict=True)}
    features["agreement"] = np.where(answered.all(axis=0), (codes == codes[0]).all(axis=0), -1)
    features["task"] = np.where(answered.any(axis=0), comparison.question.item_task, -1)
    sampled = comparison.judged_by_people.copy()
    sampled[list(known_answers(comparison.question))] = True
    differs = sample_differs(sampled, features.values())
    return [name for name, is_different in zip(features, differs, strict=True) if is_different]


def _model_table(comparison: Comparison) -> pd.DataFrame:
    """Return a row for each model, the best first, with its test and its lead over the next."""
    options = comparison.options
    tests = [run_alt_test(comparison.people, codes, options.epsilon) for codes in comparison.model_codes]
    table = pd.DataFrame([_model_row(comparison, model, test) for model, test in enumerate(tests)])
    if comparison.has_labels:
        n_checked = np.count_nonzero(~np.isnan(comparison.is_right), axis=1).astype(np.float64)
        accuracy = safe_divide(np.nansum(comparison.is_right, axis=1), n_checked)
        table["accuracy"] = accuracy
        table["accuracy_low"], table["accuracy_high"] = wilson_limits(accuracy, n_checked, options.interval)
    table[_name_of_closeness(comparison)] = table["closeness"].abs()  # For scores, closeness is minus the error.

    table = table.sort_values(["advantage", "closeness"], ascending=False, kind="stable")
    table = table.join(_leads_over_next(comparison, tests, table.index.tolist()))
    return table[[*table.columns.drop(["closeness", "note"]), "note"]].reset_index(drop=True)


def _model_row(comparison: Comparison, model: int, test: AltTest) -> dict[str, Any]:
    people = comparison.people.ratings
    winning_rate = float(test.can_replace.mean()) if len(test.can_replace) else np.nan
    advantage, se = mean_over_people(people.rater, people.item, test.model_wins)
    half_width = normal_half_width(comparison.options.interval) * se
    return {
        "model": comparison.model_names[model],
        "winning_rate": winning_rate,
        "advantage": advantage,
        "passed": None if np.isnan(winning_rate) else winning_rate >= _PASSING_RATE,
        "advantage_low": np.maximum(advantage - half_width, 0.0),
        "advantage_high": np.minimum(advantage + half_width, 1.0),
        "people": len(test.can_replace),
        "items": int(np.count_nonzero(comparison.judged_by_people & (comparison.model_codes[model] >= 0))),
        "epsilon": comparison.options.epsilon,
        "closeness": pd.Series(comparison.closeness[model]).mean(),
        "note": _describe_shortfall(test, int(np.count_nonzero(people.rater_reviews))),
    }


def _name_of_closeness(comparison: Comparison) -> str:
    """Return the column under which a model's mean closeness is shown."""
    if comparison.coding.position is not None:
        return "error"
    return "accuracy" if comparison.has_labels else "agreement"


def _leads_over_next(comparison: Comparison, tests: list[AltTest], ranking: list[int]) -> pd.DataFrame:
    """Return each model's lead over the next in the ranking, paired by item and indexed by model.

    The lead is in advantage, which is how often a model does at least as well as the person who is left out. Where
    that test could not be run, it is in `Comparison.closeness`. A test of the best against the next needs no allowance
    for having picked the two.
    """
    people = comparison.people.ratings
    items = np.arange(people.items)
    z = normal_half_width(comparison.options.interval)
    rows = {}
    for better, worse in pairwise(ranking):
        lead_in = "advantage"
        lead, se = mean_over_people(people.rater, people.item, tests[better].model_wins - tests[worse].model_wins)
        if np.isnan(lead):
            lead_in = _name_of_closeness(comparison)
            item_leads = comparison.closeness[better] - comparison.closeness[worse]
            lead, se = mean_over_people(np.zeros_like(items), items, item_leads)
        if not np.isnan(lead):
            next_name = comparison.model_names[worse]
            rows[better] = (next_name, lead_in, lead, lead - z * se, lead + z * se, bool(lead > z * se))
    columns = ["next", "lead_in", "lead", "lead_low", "lead_high", "beats_next"]
    return pd.DataFrame(list(rows.values()), list(rows), columns)


def _describe_shortfall(test: AltTest, n_people: int) -> str:
    """Return the table's note on what the test lacks, or a blank."""
    if n_people < 2:
        return f"it needs at least 2 people on the same items, better {MIN_PEOPLE}, and there is only 1"
    n_tested = len(test.can_replace)
    enough_items = f"{MIN_ITEMS} items that the model and another person judged too"
    if not n_tested:
        return f"each person needs {enough_items}, and the most that any has is {test.n_items.max()}"
    notes = []
    if n_tested < MIN_PEOPLE:
        notes.append(f"only {counted(n_tested, 'person', 'people')} could be tested, and {MIN_PEOPLE} are advised")
    if n_tested < n_people:
        notes.append(f"{counted(n_people - n_tested, 'person lacks', 'people lack')} {enough_items}")
    return "; ".join(notes)


def _rate_table(comparison: Comparison) -> pd.DataFrame:
    """Return each label's rate by each model, corrected by the people's answers.

    The people's answer is their plain majority, which, unlike a fitted consensus, does not depend on the sample.
    """
    labels_of_code = _labels_of_each_code(comparison)
    people = comparison.people.ratings
    top_votes = np.zeros(people.items)
    np.maximum.at(top_votes, people.votes.group, people.votes.weight)
    n_tied_at_top = group_sums(people.votes.group, people.votes.weight == top_votes[people.votes.group], people.items)
    gold_items = list(known_answers(comparison.question))
    gold_labels = [_labels_of_truth(comparison, item) for item in gold_items]

    rows = []
    for label in _most_used_labels(comparison, labels_of_code):
        code_has_label = np.array([label in labels for labels in labels_of_code], dtype=np.float64)
        votes = group_sums(people.item, code_has_label[people.code], people.items)
        # A label in a set scores 1 with over half of the votes, and 0.5 with exactly half. A single label scores 1 with
        # the most votes, and labels that tie for the most split that 1 between them.
        by_people: Floats
        if comparison.has_sets:
            by_people = (np.sign(2 * votes - people.item_reviews) + 1) / 2
        else:
            by_people = safe_divide((votes == top_votes).astype(np.float64), n_tied_at_top)
        by_people[~comparison.judged_by_people] = np.nan
        by_people[gold_items] = [label in labels for labels in gold_labels]

        for name, codes in zip(comparison.model_names, comparison.model_codes, strict=True):
            if np.count_nonzero(~np.isnan(by_people[codes >= 0])) >= MIN_SAMPLE:
                by_model = np.where(codes >= 0, code_has_label[codes], np.nan)
                rate = corrected_rate(by_people, by_model, comparison.options.interval)
                rows.append({"model": name, "label": label, **rate._asdict()})
    return pd.DataFrame(rows)


def _labels_of_each_code(comparison: Comparison) -> list[set[str]]:
    if comparison.has_sets and isinstance(comparison.question, Answers):
        return [labels_in([answer]) for answer in comparison.question.values]
    assert comparison.coding.names is not None
    return [{name} for name in comparison.coding.names]


def _labels_of_truth(comparison: Comparison, item: int) -> set[str]:
    truth = comparison.truth[item]
    return labels_in([truth.won]) if comparison.has_sets else {truth}


def _most_used_labels(comparison: Comparison, labels_of_code: list[set[str]]) -> pd.Index:
    """Return the labels that get a rate, in the order of the codes."""
    code_uses = group_sums(comparison.coding.ratings.code, None, len(labels_of_code))
    uses: dict[str, float] = {}
    for labels, count in zip(labels_of_code, code_uses.tolist(), strict=False):
        for label in sorted(labels):
            uses[label] = uses.get(label, 0.0) + count
    totals = pd.Series(uses, dtype=np.float64)
    return totals.index[totals.index.isin(totals.nlargest(_MAX_LABELS_WITH_RATES).index)]


def _route(comparison: Comparison, model: int, texts: Mapping[ItemKey, str]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return a model's routing curve, and its items with the riskiest first."""
    question = comparison.question
    options = comparison.options
    name = comparison.model_names[model]
    answered = comparison.model_codes[model] >= 0
    codes = comparison.model_codes[model, answered]
    signals = comparison.risk_signals(model)[:, answered]
    wrong = 1 - comparison.is_right[model, answered]
    enough_checked = np.count_nonzero(~np.isnan(wrong)) >= MIN_CHECKED

    curve = routing_curve(signals, wrong, options.interval, options.seed) if enough_checked else pd.DataFrame()
    curve.insert(0, "model", name)
    assert comparison.coding.names is not None
    items = pd.DataFrame(
        {
            "model": name,
            "item": question.items[answered],
            "label": comparison.coding.names[codes],
            "p_error": error_risk(signals, wrong) if enough_checked else np.nan,
            "checked": comparison.judged_by_people[answered],
            "task": question.tasks[question.item_task[answered]],
        }
    )
    if isinstance(question, Answers) and question.kind == "spans":
        rows = zip(items["task"], items["item"], codes, strict=True)
        items["words"] = [quote_spans(question.values[code], texts.get((task, item))) for task, item, code in rows]
    return curve, items.sort_values("p_error", ascending=False, kind="stable")
