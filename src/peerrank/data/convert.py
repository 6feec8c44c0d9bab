"""One kind of question seen as another."""

from dataclasses import fields
from typing import Any

import numpy as np

from peerrank.data.build import take, tiers_of
from peerrank.data.questions import Question, Rankings, Scores


def shared_fields(question: Question) -> dict[str, Any]:
    """The fields that every kind has, to build another kind from."""
    return {field.name: getattr(question, field.name) for field in fields(Question) if field.name != "kind"}


def scores_of(rankings: Rankings) -> Scores | None:
    """The scores written beside the places of the lists, or None if there are none. Repeats all count."""
    if rankings.score is None or np.isnan(rankings.score).all():
        return None
    rater = np.repeat(rankings.rater, rankings.lengths)
    order = np.lexsort((rankings.score, rater, rankings.item))
    every_place = Scores(score=rankings.score, **{**shared_fields(rankings), "rater": rater})
    return take(every_place, order[~np.isnan(rankings.score[order])])


def rankings_of(scores: Scores) -> Rankings:
    """Each rater's scores in a task as one best-first list, equal scores tied. The scores are kept beside it."""
    owner = scores.item_task[scores.item] * len(scores.raters) + scores.rater
    order = np.lexsort((scores.item, scores.score if scores.lower_is_better else -scores.score, owner))
    start = np.append(np.flatnonzero(np.diff(owner[order], prepend=-1)), len(order))
    lists = {"rater": scores.rater[order][start[:-1]], "item": scores.item[order]}
    score = scores.score[order]
    return Rankings(start=start, tier=tiers_of(score, start), score=score, **{**shared_fields(scores), **lists})
