"""A queue for relabelling: the items whose consensus is likeliest to be wrong, each with the rater to ask."""

import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache, reduce
from typing import Any

import numpy as np
import pandas as pd

from peerrank.agreement.coding import worded_spans
from peerrank.agreement.question import QuestionResult
from peerrank.data.judgements import Judgements
from peerrank.data.questions import ItemKey, Question
from peerrank.stats.arrays import Floats

_MAX_MORE = 4
_LEFT_BY_A_LABEL = 0.5
"""The share of an item's risk that is taken to remain after each further label."""
_PSEUDO_JUDGEMENTS = 10.0
_MAX_LOAD = 2.0
"""Times an even share of the queue."""


def relabel_queue(results: Sequence[QuestionResult], budget: int, texts: Mapping[ItemKey, str]) -> pd.DataFrame:
    """A row a label to get, the most useful first. An item counts by its most doubtful question.

    It goes to the best rater on its two likeliest labels who is not flagged, has not met it and has room. Where there
    is none, the rater is blank.
    """
    wanted = pd.concat([_wanted(found, budget, texts).assign(place=place) for place, found in enumerate(results)])
    wanted = wanted.sort_values("priority", ascending=False, kind="stable")
    wanted = wanted.drop_duplicates(["task", "item", "more"]).head(budget).reset_index(drop=True)

    names = pd.Index(sorted({name for found in results for name in found.question.raters}))
    skills = [_skill(found, names) for found in results]
    able = int(np.sum(np.isfinite([skill(None, None) for skill in skills]).any(axis=0)))
    room = np.full(len(names), np.ceil(_MAX_LOAD * len(wanted) / max(able, 1)))
    met: dict[tuple[str, str], list[int]] = {}
    chosen = []
    for row in wanted.itertuples():
        question = results[row.place].question
        if (row.task, row.item) not in met:
            rows = slice(*np.searchsorted(question.item, [row.code, row.code + 1]))
            met[row.task, row.item] = names.get_indexer(question.raters[question.rater[rows]]).tolist()
        skill = np.where(room > 0, skills[row.place](row.label, row.alternative), -np.inf)
        skill[met[row.task, row.item]] = -np.inf
        best = int(skill.argmax())
        chosen.append(names[best] if np.isfinite(skill[best]) else "")
        if chosen[-1]:
            room[best] -= 1
            met[row.task, row.item].append(best)
    return wanted.assign(rater=chosen)[
        ["item", "rater", "priority", "label", "alternative", "reviews", "task", "question"]
    ]


def label_studio_tasks(queue: pd.DataFrame, results: Sequence[QuestionResult], judgements: Judgements) -> str:
    """A task a row. They hold no earlier answer, so that the new one is independent."""
    shown = {found.question.name: _task_data(found.question) for found in results}
    tasks = []
    for task, item, rater, question in queue[["task", "item", "rater", "question"]].itertuples(index=False):
        text = judgements.texts.get((task, item)) or judgements.titles.get((task, item)) or item
        data = shown[question]((task, item)) or {"text": text}
        tasks.append({"data": {"item": item, "task": task, **data, "assigned_to": rater}})
    return json.dumps(tasks, ensure_ascii=False, indent=1, default=str) + "\n"


def _task_data(question: Question) -> Callable[[ItemKey], dict[str, Any]]:
    """An item's own fields, which an export from Label Studio keeps under `data`."""
    columns = {name: question.context.cells(name) for name in question.context if name.startswith("data.")}
    row = dict(zip(question.item_keys(), np.flatnonzero(np.diff(question.item, prepend=-1)), strict=True))

    def data(key: ItemKey) -> dict[str, Any]:
        whole: dict[str, Any] = {}
        for name, (codes, values) in columns.items():
            if (code := codes[row[key]]) >= 0:
                *path, last = name.split(".")
                value = values[code]
                if isinstance(value, str) and value.startswith("["):
                    with suppress(ValueError):
                        value = json.loads(value)
                reduce(lambda outer, inner: outer.setdefault(inner, {}), path, whole)[last] = value
        return dict(whole.get("data", {}))

    return data


def _wanted(found: QuestionResult, budget: int, texts: Mapping[ItemKey, str]) -> pd.DataFrame:
    assert found.items is not None
    items = found.items.reindex(columns=["item", "task", "label", "alternative", "reviews"])
    confidence, reviews = found.items["confidence"].fillna(0.5), items["reviews"]
    if found.settings["consensus"] in ("majority", "medoid"):  # A share of few votes is no probability: Laplace's rule.
        confidence = (confidence * reviews + 1) / (reviews + 2)
    items = items.assign(priority=1 - confidence, code=np.arange(len(items)), question=found.question.name)
    items = items[~found.items["gold"]] if "gold" in found.items else items
    items = items.sort_values(["priority", "reviews"], ascending=[False, True], kind="stable").head(budget)
    if found.level == "spans":
        spans: list[Any] = [(*found.decided[one.code], texts.get((one.task, one.item))) for one in items.itertuples()]
        items = items.assign(**worded_spans(spans))
    return pd.concat(
        items.assign(more=more, priority=items["priority"] * _LEFT_BY_A_LABEL**more) for more in range(_MAX_MORE)
    )


def _skill(found: QuestionResult, names: pd.Index) -> Callable[[object, object], Floats]:
    """Each rater's reliability on an item with these two likeliest labels; -inf for one who should not be asked."""
    raters, by_label = found.raters, found.tables.get("rater_labels")
    overall = np.full(len(names), -np.inf)
    if raters is not None:
        # The lower limit, so that a rater is not preferred for a short run of luck.
        sure = raters["low"].fillna(raters["reliability"]).fillna(0.0)
        overall[names.get_indexer(raters["rater"])] = sure.where(
            (raters["flag"] == "") & (raters["weight"] > 0), -np.inf
        )

    @lru_cache(256)
    def skill(label: object, alternative: object) -> Floats:
        if by_label is None or raters is None or raters["measure"].iloc[0] != "accuracy":
            return overall
        own = by_label[by_label["label"].isin([label, *str(alternative).split(" | ")])]
        matched, due = (
            np.bincount(names.get_indexer(own["rater"]), own[name], len(names)) for name in ("matched", "due")
        )
        return (matched + _PSEUDO_JUDGEMENTS * overall) / (due + _PSEUDO_JUDGEMENTS)

    return skill
