"""`--weight`: a judgement that counts several times becomes that many, so that every model and coefficient agrees."""

from dataclasses import replace
from typing import Any

import numpy as np

from peerrank.data.build import take, take_places, with_dropped, without_repeats
from peerrank.data.ids import code_names, compact
from peerrank.data.numbers import number_text
from peerrank.data.questions import Answers, Question, Rankings, Scores
from peerrank.data.ratings import runs
from peerrank.errors import InputError
from peerrank.stats.arrays import Ids, Ints

MOST_COUNTED = 10_000_000


def weighted(question: Question, column: str, *, rows_are_items: bool = False) -> Question:
    """The question with each judgement as often as this column of its context says.

    A rater may give the same list again. A score or answer gets a new rater or, if `rows_are_items`, a new item.
    """
    weights = question.context.numbers(column)
    if (faulty := ~(weights >= 0) | (weights % 1 != 0)).any():
        weight = weights[np.argmax(faulty)]
        shown = "A blank" if np.isnan(weight) else number_text(weight)
        raise InputError(f"{shown} is no weight. Each must be a whole number of 0 or more.", code="bad_weight")
    if (total := weights @ getattr(question, "lengths", np.ones(len(question)))) > MOST_COUNTED:
        raise InputError(f"the counts add up to {total:,.0f}, over the limit of {MOST_COUNTED:,}.", code="over_limit")
    counts = weights.astype(np.int64)
    row, copy = runs(np.zeros_like(counts), counts)
    question = with_dropped(question, "weight of 0", int(np.count_nonzero(counts == 0)))
    if isinstance(question, Rankings):
        return _lists_again(question, row)
    assert isinstance(question, Scores | Answers)
    question = take(question, row)
    changes = _copied_items(question, copy) if rows_are_items else _copied_raters(question, copy)
    return without_repeats(replace(question, **changes), "last")[0]


def _lists_again(rankings: Rankings, row: Ints) -> Rankings:
    _, place = runs(rankings.start[row], rankings.lengths[row])
    again = replace(
        rankings,
        start=np.append(0, np.cumsum(rankings.lengths[row])),
        rater=rankings.rater[row],
        item=rankings.item[place],
        tier=rankings.tier[place],
        score=None if rankings.score is None else rankings.score[place],
        left=None if rankings.left is None else rankings.left[row],
        context=rankings.context.take(row),
    )
    return take_places(again, np.ones(len(place), dtype=bool))


def _copies(codes: Ints, ids: Ids, copy: Ints) -> tuple[Ints, Ids, Ints]:
    """Each judgement's new code, the new ids (`ana`, `ana (2)`), and the old code of each copy."""
    most = int(copy.max(initial=0)) + 1
    codes, kept = compact(codes * most + copy, len(ids) * most)
    old, numbers = np.divmod(kept, most)
    names = [f"{name} ({number + 1})" if number else name for name, number in zip(ids[old], numbers, strict=True)]
    return codes, np.array(names, dtype=object), old


def _copied_raters(question: Question, copy: Ints) -> dict[str, Any]:
    codes, names, _ = _copies(question.rater, question.raters, copy)
    rater, raters = code_names(codes, names.tolist())
    return {"rater": rater, "raters": raters, "anonymous": question.anonymous or bool(copy.any())}


def _copied_items(question: Question, copy: Ints) -> dict[str, Any]:
    codes, names, old = _copies(question.item, question.items, copy)
    task, keys = question.item_task[old], question.item_keys()
    order = np.lexsort((code_names(np.arange(len(names)), names.tolist()).codes, task))
    known = ((keys[item], name) for item, name in zip(old.tolist(), names, strict=True) if keys[item] in question.gold)
    gold = {**question.gold, **{(key[0], name): question.gold[key] for key, name in known}}
    return {"item": np.argsort(order)[codes], "items": names[order], "item_task": task[order], "gold": gold}
