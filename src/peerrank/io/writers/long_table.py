"""Judgements of every kind as one long table."""

import json
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from peerrank.data.judgements import Judgements
from peerrank.data.numbers import number_text
from peerrank.data.questions import DEFAULT_TASK, Answers, Question, Rankings, Scores

_ORDER = "question task rater list item author left right winner rank score label labels text spans"
_ANSWER_COLUMNS = {"labels": "label", "sets": "labels", "text": "text", "spans": "spans"}


def long_table(judgements: Judgements) -> pd.DataFrame:
    """A row for each score, answer or place in a ranking; or for each pair, if there are only pairs."""
    questions = judgements.questions
    only_pairs = all(isinstance(one, Rankings) and one.score is None and (one.lengths == 2).all() for one in questions)
    anonymous = all(question.anonymous for question in questions)
    frames = []
    for question in questions:
        columns = _pairs(question) if only_pairs and isinstance(question, Rankings) else _rows(question, judgements)
        if len(questions) > 1 or not (only_pairs or question.name.casefold() in (*columns, "ranking")):
            columns["question"] = question.name
        if anonymous and (only_pairs or not isinstance(question, Rankings)):
            del columns["rater"]
        frames.append(pd.DataFrame(columns, dtype=object))
    table = pd.concat(frames, ignore_index=True)
    if all(question.tasks.tolist() == [DEFAULT_TASK] for question in questions):
        del table["task"]
    return table[[name for name in _ORDER.split() if name in table]]


def _pairs(pairs: Rankings) -> dict[str, Any]:
    left, right = pairs.item[::2], pairs.item[1::2]
    return {
        "task": pairs.tasks[pairs.item_task[left]],
        "rater": pairs.raters[pairs.rater],
        "left": pairs.items[left],
        "right": pairs.items[right],
        "winner": np.where(pairs.tier[1::2] == 0, "tie", "left"),
    }


def _rows(question: Question, judgements: Judgements) -> dict[str, Any]:
    columns = {"task": question.tasks[question.item_task[question.item]], "item": question.items[question.item]}
    if judgements.authors:
        authors = ["; ".join(sorted(judgements.authors.get(key, ()))) for key in question.item_keys()]
        columns["author"] = np.array(authors, dtype=object)[question.item]
    if isinstance(question, Rankings):
        return columns | _places(question)
    columns["rater"] = question.raters[question.rater]
    if isinstance(question, Scores):
        return columns | {"score": _numbers(question.score)}
    assert isinstance(question, Answers)
    values = np.array([_answer_text(value) for value in question.values], dtype=object)
    return columns | {_ANSWER_COLUMNS[question.kind]: values[question.code]}


def _places(rankings: Rankings) -> dict[str, Any]:
    owner = rankings.place_list
    columns = {"rater": rankings.raters[rankings.rater[owner]], "rank": rankings.tier + 1}
    task = rankings.item_task[rankings.item[rankings.start[:-1]]]
    if len(np.unique(task * len(rankings.raters) + rankings.rater)) < len(rankings):
        columns["list"] = owner + 1
    return columns if rankings.score is None else columns | {"score": _numbers(rankings.score)}


def _numbers(scores: np.ndarray) -> np.ndarray:
    distinct, codes = np.unique(scores, return_inverse=True)
    return np.array(["" if np.isnan(score) else number_text(score) for score in distinct], dtype=object)[codes]


def _answer_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    members = [member if isinstance(member, str) else [*chain(*member.pieces), member.label] for member in value]
    return json.dumps(members, ensure_ascii=False)
