"""Raters by labels: who gives which label where the consensus has another, for labels, sets and spans."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from peerrank.agreement.coding import NONE
from peerrank.agreement.coefficients.estimates import wilson_limits
from peerrank.agreement.question import QuestionResult
from peerrank.data.questions import Answers, Question, Span
from peerrank.data.ratings import Ratings, cells_of, divided
from peerrank.stats.arrays import Ids


def confusion_table(question: Question, ratings: Ratings, names: Ids | None, decided: Sequence[Any]) -> pd.DataFrame:
    """How often each rater gave each label for each label of the consensus. `decided` is as in `QuestionResult`."""
    if isinstance(question, Answers) and question.kind in ("sets", "spans"):
        paired = cache(lambda code, consensus: list(_paired(question.values[code], *consensus)))
        rows = zip(ratings.rater.tolist(), ratings.item.tolist(), ratings.code.tolist(), strict=True)
        counts = Counter(
            (who, *pair) for who, item, code in rows if decided[item] for pair in paired(code, decided[item])
        )
        cells = [(question.raters[who], *pair, count) for (who, *pair), count in sorted(counts.items())]
        table = pd.DataFrame(cells, columns=["rater", "consensus", "label", "count"]).astype({"count": np.int64})
        return table.assign(share=table["count"] / table.groupby(["rater", "consensus"])["count"].transform("sum"))

    assert names is not None
    code = pd.Series(np.arange(len(names)), names).groupby(level=0).first().reindex(decided, fill_value=-1).to_numpy()
    ratings = ratings.where(code[ratings.item] >= 0)
    true = cells_of(ratings.rater, ratings.raters, code[ratings.item], ratings.values)
    given = cells_of(true.of_row, len(true.group), ratings.code, ratings.values)
    return pd.DataFrame(
        {
            "rater": question.raters[true.group[given.group]],
            "consensus": names[true.code[given.group]],
            "label": names[given.code],
            "count": given.weight.astype(np.int64),
            "share": given.weight / true.weight[given.group],
        }
    )


def add_confusions(found: QuestionResult, confusions: pd.DataFrame) -> None:
    found.tables |= {"rater_confusions": confusions, "rater_labels": label_scores(confusions, None)}


def label_scores(confusions: pd.DataFrame, interval: float | None) -> pd.DataFrame:
    """A row for each rater and label: precision, recall, and what they most often give in its place."""
    same, key = confusions["consensus"] == confusions["label"], ["rater", "label"]
    of_consensus = confusions.rename(columns={"consensus": "label", "label": "instead"})
    parts = {"given": confusions, "due": of_consensus, "matched": confusions[same]}
    table = pd.DataFrame({name: part.groupby(key)["count"].sum() for name, part in parts.items()})
    table = table.fillna(0).astype(np.int64)
    for name, total in (("precision", "given"), ("recall", "due")):
        table[name] = share = divided(table["matched"].to_numpy(), table[total].to_numpy())
        if interval:
            table[f"{name}_low"], table[f"{name}_high"] = wilson_limits(share, table[total].to_numpy() * 1.0, interval)
    table["f1"] = 2 * table["matched"] / (table["given"] + table["due"])
    commonest = of_consensus[~same].sort_values("count", ascending=False, kind="stable").drop_duplicates(key)
    table["instead"] = commonest.set_index(key)["instead"]
    table = table.reset_index()
    return table[table["label"] != NONE].fillna({"instead": ""})


def _paired(answer: tuple[Any, ...], won: tuple[Any, ...], tied: tuple[Any, ...]) -> Iterator[tuple[str, str]]:
    """Each member of the consensus with the member that answers to it. Tied members are neither right nor wrong.

    A span answers to one that it overlaps, under the same label if possible. In a set, only a lone swap is a confusion.
    """

    def label(member: Any) -> str:
        return str(member.label if isinstance(member, Span) else member)

    def stands_for(one: Any, other: Any) -> bool:
        if not isinstance(one, Span):
            return swap
        return any(
            start < other_end and other_start < end
            for start, end in one.pieces
            for other_start, other_end in other.pieces
        )

    yield from ((label(member), label(member)) for member in won if member in answer)
    missed = [member for member in won if member not in answer]
    extra = [member for member in answer if member not in won and member not in tied]
    swap = len(missed) == len(extra) == 1
    near = [(label(one) != label(other), one, other) for one in missed for other in extra if stands_for(one, other)]
    for _, one, other in sorted(near):
        if one in missed and other in extra:
            missed.remove(one)
            extra.remove(other)
            yield label(one), label(other)
    yield from ((label(member), NONE) for member in missed)
    yield from ((NONE, label(member)) for member in extra)
