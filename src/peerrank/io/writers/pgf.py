"""Rankings and scores as PGF."""

import re
from itertools import pairwise

import numpy as np

from peerrank.data.convert import as_scores, rankings_of
from peerrank.data.questions import Answers, Question, Rankings, Scores
from peerrank.errors import InputError
from peerrank.stats.arrays import Ids
from peerrank.wording import counted, listed

_UNFIT = {
    "task": (
        re.compile(r"\s|^(?:[\[#]|USER:|OVERALL:*$)"),
        "no spaces, and must not be OVERALL or start with [, # or USER:",
    ),
    "rater": (re.compile(r"\s|.\([^()]*\)$"), "no spaces, and must not end in round brackets"),
    "item": (re.compile(r"[\s<>?=()]"), "no spaces and none of < > ? = ( )"),
}


def pgf_text(question: Question) -> str:
    """A line for each ranking. Scores become a ranking for each rater and task, and stand beside their items."""
    rankings = rankings_of(as_scores(question)) if isinstance(question, Scores | Answers) else question
    assert isinstance(rankings, Rankings)
    for noun, ids in (("task", rankings.tasks), ("rater", rankings.raters), ("item", rankings.items)):
        _check_ids(noun, ids)
    places = rankings.items[rankings.item]
    if rankings.score is not None:
        scores, codes = np.unique(rankings.score, return_inverse=True)
        places = places + np.array([_beside(score) for score in scores], dtype=object)[codes]
    before = np.where(np.diff(rankings.tier, prepend=0) > 0, " > ", " ? ").astype(object)
    first = rankings.start[:-1]
    before[first] = (
        rankings.tasks[rankings.item_task[rankings.item[first]]] + " " + rankings.raters[rankings.rater] + " "
    )
    written = (before + places).tolist()
    return "".join("".join(written[start:end]) + "\n" for start, end in pairwise(rankings.start.tolist()))


def _beside(score: float) -> str:
    """With a point and no exponent, which is all that the 2014 toolkit reads rightly."""
    return "" if np.isnan(score) else f" ({np.format_float_positional(score, trim='0')})"


def _check_ids(noun: str, ids: Ids) -> None:
    pattern, rule = _UNFIT[noun]
    if unfit := [name for name in dict.fromkeys(ids.tolist()) if pattern.search(name)]:
        raise InputError(
            f"PGF cannot hold {counted(len(unfit), noun + ' id')}: {listed(unfit)}. They may have {rule}. "
            "Rename them, or convert to CSV."
        )
