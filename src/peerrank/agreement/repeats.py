"""Where a rater met an item more than once: all of their judgements, and test-retest agreement."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from peerrank.agreement.coding import coded_pool
from peerrank.agreement.coefficients.pool import Pool
from peerrank.agreement.question import EVERYONE
from peerrank.data.build import judged_values
from peerrank.data.context import Context
from peerrank.data.questions import Answers, Scores
from peerrank.data.ratings import Ratings
from peerrank.stats.arrays import Bools, Ints


def with_earlier(question: Scores | Answers) -> tuple[Scores | Answers, Ints]:
    """The superseded judgements back in place, oldest first, and each row's place among those and then the standing."""
    if question.earlier is None:
        return question, np.arange(len(question))
    row = np.append(question.earlier.row, np.arange(len(question)))
    order = np.argsort(row, kind="stable")
    value = np.concatenate([question.earlier.value, judged_values(question)])[order]
    rows: dict[str, Any] = {"item": question.item[row[order]], "rater": question.rater[row[order]]}
    rows |= {"context": Context(), "earlier": None}
    if isinstance(question, Scores):
        return replace(question, score=value, **rows), order
    code, values = pd.factorize(value, sort=True)
    return replace(question, code=code, values=tuple(values), **rows), order


def is_latest(item: Ints, rater: Ints) -> Bools:
    """For rows that are sorted by item, rater and time."""
    return (np.diff(item, append=-1) != 0) | (np.diff(rater, append=-1) != 0)


def retest_table(question: Scores | Answers, level: str, interval: float | None) -> pd.DataFrame:
    """Cohen's kappa between a first and a last answer to the same item, quadratic for scores: of all, then by rater."""
    from peerrank.agreement.coefficients.pairs import compare_pairs

    whole = coded_pool(with_earlier(question)[0], level)[1]
    ratings = whole.ratings
    last = np.flatnonzero(is_latest(ratings.item, ratings.rater))
    first = np.append(0, last[:-1] + 1)
    first, last = first[first < last], last[first < last]
    if len(first) < 2:
        return pd.DataFrame()
    code = ratings.code[np.column_stack([first, last])]

    tables = []
    for names, rater in (np.array([EVERYONE]), first * 0), (question.raters, ratings.rater[first]):
        # Each rater's two occasions stand in as two raters.
        item, occasion = np.repeat(np.arange(len(code)), 2), (2 * rater[:, None] + [0, 1]).ravel()
        twice = Ratings(item, occasion, code.ravel(), len(code), 2 * len(names), ratings.values)
        pairs = compare_pairs({"kappa": Pool(twice, whole.distance)}, interval)
        who, kappa = pairs.first // 2, pairs.kappa["kappa"]
        same = np.bincount(rater, code[:, 0] == code[:, 1])[who] / pairs.shared
        columns = {"rater": names[who], "items": pairs.shared, "agreement": same}
        tables.append(pd.DataFrame(columns | {"kappa": kappa.value, "low": kappa.low, "high": kappa.high}))
    return pd.concat([table for table in tables if len(table)], ignore_index=True)
