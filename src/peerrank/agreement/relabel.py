"""A queue for relabelling: the items whose consensus is likeliest to be wrong, each with the rater to ask."""

import json
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache

import numpy as np
import pandas as pd

from peerrank.agreement.coding import quoted_span_columns
from peerrank.agreement.question import QuestionResult
from peerrank.data.judgements import Judgements
from peerrank.data.questions import ItemKey
from peerrank.stats.arrays import Floats

_MAX_LABELS_PER_ITEM = 4
"""The most labels that the queue asks for on one item."""
_RISK_LEFT = 0.5
"""The share of an item's risk that is taken to remain after each further label."""
_PSEUDO_JUDGEMENTS = 10.0
"""How many judgements draw a rater's recall of a label towards their overall reliability."""
_MAX_LOAD = 2.0
"""The most that one rater is asked for, as a multiple of an even share of the queue."""

_Skill = Callable[[object, object], Floats]
"""Each rater's reliability on an item with this label and alternative. It is -inf for one who should not be asked."""


def build_queue(results: Sequence[QuestionResult], budget: int, texts: Mapping[ItemKey, str]) -> pd.DataFrame:
    """Return a row for each label to get, the most useful first. An item counts by its most doubtful question."""
    candidates = pd.concat(
        [_candidates(result, budget, texts).assign(result_place=place) for place, result in enumerate(results)]
    )
    candidates = candidates.sort_values("priority", ascending=False, kind="stable")
    queue = candidates.drop_duplicates(["task", "item", "already_queued"]).head(budget).reset_index(drop=True)
    queue = queue.assign(rater=_choose_raters(queue, results))
    return queue[["item", "rater", "priority", "label", "alternative", "reviews", "task", "question"]]


def label_studio_tasks(queue: pd.DataFrame, judgements: Judgements) -> str:
    """Return the queue as Label Studio's JSON. It holds no earlier answer, so that the new one is independent.

    An item gets one task, however many labels it needs, since Label Studio would give all its copies to one rater. The
    task has all the item's original fields, because a project refuses a task that lacks one which its layout names.
    """
    entries = []
    for (task, item), raters in queue.groupby(["task", "item"], sort=False)["rater"]:
        text = judgements.texts.get((task, item)) or judgements.titles.get((task, item)) or item
        fields = judgements._fields.get((task, item)) or {"text": text}
        if judgements.format != "label-studio":
            fields = {"text": text, **fields}
        data = {**fields, "assigned_to": ", ".join(filter(None, raters))}
        if fields.get("assigned_to") and not {"item", "task"} <= fields.keys():
            data["assigned_to"] = fields["assigned_to"]  # It is not from an earlier round of relabelling.
        # A field of the project's own may have one of these names, and then stays as it is.
        ids = {name: value for name, value in (("item", item), ("task", task)) if fields.get(name) in ("", None)}
        entries.append({"data": data | ids})
    return json.dumps(entries, ensure_ascii=False, indent=1, default=str) + "\n"


def _candidates(result: QuestionResult, budget: int, texts: Mapping[ItemKey, str]) -> pd.DataFrame:
    """Return the labels that could be asked for on one question. Priority is the risk that the consensus is wrong.

    An item has a row for its first new label, its second, and so on, each with a lower priority than the one before.
    `already_queued` is 0 in the first of those rows, 1 in the second, and so on.
    """
    assert result.items is not None
    items = result.items.reindex(columns=["item", "task", "label", "alternative", "reviews"])
    confidence = result.items["confidence"].fillna(0.5)
    if result.settings["consensus"] in ("majority", "medoid"):
        # A share of a few votes is no probability, so it is smoothed by Laplace's rule.
        confidence = (confidence * items["reviews"] + 1) / (items["reviews"] + 2)
    items = items.assign(priority=1 - confidence, item_code=np.arange(len(items)), question=result.question.name)
    if "gold" in result.items:
        items = items[~result.items["gold"]]
    items = items.sort_values(["priority", "reviews"], ascending=[False, True], kind="stable").head(budget)
    if result.level == "spans":
        consensus = [result.consensus[code] for code in items["item_code"]]
        item_texts = [texts.get(key) for key in zip(items["task"], items["item"], strict=True)]
        items = items.assign(**quoted_span_columns(consensus, item_texts))
    return pd.concat(
        items.assign(already_queued=count, priority=items["priority"] * _RISK_LEFT**count)
        for count in range(_MAX_LABELS_PER_ITEM)
    )


def _choose_raters(queue: pd.DataFrame, results: Sequence[QuestionResult]) -> list[str]:
    """Return the rater to ask for each row, or a blank if there is none.

    That is the best rater on the item's two likeliest labels who is not flagged, has not met the item and has room.
    """
    names = pd.Index(sorted({name for result in results for name in result.question.raters}))
    skills = [_skill_lookup(result, names) for result in results]
    can_be_asked = np.isfinite([skill(None, None) for skill in skills]).any(axis=0)
    room = np.full(len(names), np.ceil(_MAX_LOAD * len(queue) / max(int(can_be_asked.sum()), 1)))
    raters_of_item: dict[ItemKey, list[int]] = {}
    chosen = []
    for row in queue.itertuples():
        key = (row.task, row.item)
        if key not in raters_of_item:
            question = results[row.result_place].question
            start, end = np.searchsorted(question.item, [row.item_code, row.item_code + 1])
            raters_of_item[key] = names.get_indexer(question.raters[question.rater[start:end]]).tolist()
        skill = np.where(room > 0, skills[row.result_place](row.label, row.alternative), -np.inf)
        skill[raters_of_item[key]] = -np.inf
        best = int(skill.argmax())
        name = names[best] if np.isfinite(skill[best]) else ""
        chosen.append(name)
        if name:
            room[best] -= 1
            raters_of_item[key].append(best)
    return chosen


def _skill_lookup(result: QuestionResult, names: pd.Index) -> _Skill:
    """Return a function that gives the skill of each rater in `names` on an item of this question."""
    raters = result.raters
    by_label = result.tables.get("rater_labels")
    overall = np.full(len(names), -np.inf)
    if raters is not None:
        # The lower limit is used, so that a rater is not preferred for a short run of luck.
        lower_limit = raters["low"].fillna(raters["reliability"]).fillna(0.0)
        trusted = (raters["flag"] == "") & (raters["weight"] > 0)
        overall[names.get_indexer(raters["rater"])] = lower_limit.where(trusted, -np.inf)

    @lru_cache(256)
    def skill(label: object, alternative: object) -> Floats:
        if by_label is None or raters is None or raters["measure"].iloc[0] != "accuracy":
            return overall
        # The skill is the rater's recall of the labels in doubt, drawn towards their overall reliability.
        rows = by_label[by_label["label"].isin([label, *str(alternative).split(" | ")])]
        rater = names.get_indexer(rows["rater"])
        matched = np.bincount(rater, rows["matched"], len(names))
        due = np.bincount(rater, rows["due"], len(names))
        return (matched + _PSEUDO_JUDGEMENTS * overall) / (due + _PSEUDO_JUDGEMENTS)

    return skill
