"""All of a question's judgements, with those that a rater later replaced put back among them."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from peerrank.data.build import judged_values
from peerrank.data.context import Context
from peerrank.data.questions import Answers, Scores
from peerrank.stats.arrays import Ints


class History(NamedTuple):
    """A question with its superseded judgements put back, each before the one that replaced it."""

    question: Scores | Answers
    source_row: Ints
    """Each row's place in a list of the superseded judgements followed by the question's own."""


def restore_history(question: Scores | Answers) -> History:
    """Put the superseded judgements back, so that rows are sorted by item, rater and time."""
    if question.earlier is None:
        return History(question, np.arange(len(question)))
    latest_row = np.append(question.earlier.row, np.arange(len(question)))
    order = np.argsort(latest_row, kind="stable")
    value = np.concatenate([question.earlier.value, judged_values(question)])[order]
    changes: dict[str, Any] = {
        "item": question.item[latest_row[order]],
        "rater": question.rater[latest_row[order]],
        "context": Context(),
        "earlier": None,
    }
    if isinstance(question, Scores):
        return History(replace(question, score=value, **changes), order)
    code, values = pd.factorize(value, sort=True)
    return History(replace(question, code=code, values=tuple(values), **changes), order)
