"""Which label each rater gives where the consensus has another, for labels, sets and spans."""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from peerrank.agreement.coding import NONE
from peerrank.agreement.gold import label_of
from peerrank.agreement.question import SetConsensus
from peerrank.coefficients.estimates import wilson_limits
from peerrank.data.questions import Answers, Question, Span
from peerrank.data.ratings import Ratings, count_cells, safe_divide
from peerrank.stats.arrays import Ids


def count_confusions(question: Question, ratings: Ratings, names: Ids | None, consensus: Sequence[Any]) -> pd.DataFrame:
    """Return how often each rater gave each label for each label of the consensus, as a count and as a share.

    `names` are those of the codes, which sets and spans do not need. `consensus` is as in `QuestionResult`.
    """
    if isinstance(question, Answers) and question.kind in ("sets", "spans"):
        return _count_member_confusions(question, ratings, consensus)
    assert names is not None
    code_of_name = pd.Series(np.arange(len(names)), names).groupby(level=0).first()
    consensus_code = code_of_name.reindex(consensus, fill_value=-1).to_numpy()
    ratings = ratings.where(consensus_code[ratings.item] >= 0)
    # A row of a rater's confusion matrix is a label of the consensus, and a cell in it is the label that they gave.
    rows = count_cells(ratings.rater, ratings.raters, consensus_code[ratings.item], ratings.values)
    cells = count_cells(rows.of_row, len(rows.group), ratings.code, ratings.values)
    return pd.DataFrame(
        {
            "rater": question.raters[rows.group[cells.group]],
            "consensus": names[rows.code[cells.group]],
            "label": names[cells.code],
            "count": cells.weight.astype(np.int64),
            "share": cells.weight / rows.weight[cells.group],
        }
    )


def confusion_tables(confusions: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Return the two tables about the raters' confusions, by name."""
    return {"rater_confusions": confusions, "rater_labels": precision_and_recall(confusions, None)}


def precision_and_recall(confusions: pd.DataFrame, interval: float | None) -> pd.DataFrame:
    """Return a row for each rater and label: precision, recall, F1, and what they most often give in its place.

    `given` counts the rater's uses of the label, `due` those of the consensus on their items, and `matched` both.
    """
    key = ["rater", "label"]
    is_match = confusions["consensus"] == confusions["label"]
    by_consensus = confusions.rename(columns={"consensus": "label", "label": "instead"})
    counts = {
        "given": confusions.groupby(key)["count"].sum(),
        "due": by_consensus.groupby(key)["count"].sum(),
        "matched": confusions[is_match].groupby(key)["count"].sum(),
    }
    table = pd.DataFrame(counts).fillna(0).astype(np.int64)
    for name, denominator in (("precision", "given"), ("recall", "due")):
        trials = table[denominator].to_numpy(dtype=np.float64)
        share = safe_divide(table["matched"].to_numpy(), trials)
        table[name] = share
        if interval:
            table[f"{name}_low"], table[f"{name}_high"] = wilson_limits(share, trials, interval)
    table["f1"] = 2 * table["matched"] / (table["given"] + table["due"])
    commonest = by_consensus[~is_match].sort_values("count", ascending=False, kind="stable").drop_duplicates(key)
    table["instead"] = commonest.set_index(key)["instead"]
    table = table.reset_index()
    return table[table["label"] != NONE].fillna({"instead": ""})


def _count_member_confusions(
    question: Answers, ratings: Ratings, consensus: Sequence[SetConsensus | None]
) -> pd.DataFrame:
    @cache
    def align(code: int, item_consensus: SetConsensus) -> list[tuple[str, str]]:
        return _align_members(question.values[code], item_consensus)

    counts: Counter[tuple[int, str, str]] = Counter()
    for rater, item, code in zip(ratings.rater.tolist(), ratings.item.tolist(), ratings.code.tolist(), strict=True):
        if consensus[item] is not None:
            for due, given in align(code, consensus[item]):
                counts[rater, due, given] += 1
    rows = [(question.raters[rater], due, given, count) for (rater, due, given), count in sorted(counts.items())]
    table = pd.DataFrame(rows, columns=["rater", "consensus", "label", "count"]).astype({"count": np.int64})
    return table.assign(share=table["count"] / table.groupby(["rater", "consensus"])["count"].transform("sum"))


def _align_members(answer: tuple[Any, ...], consensus: SetConsensus) -> list[tuple[str, str]]:
    """Return pairs of a label in the consensus and the label that the answer has in its place, or `NONE`.

    A span stands in for one that it overlaps, under the same label if possible. In a set of labels, only a lone swap is
    a confusion. Members that tied in the vote are neither right nor wrong.
    """
    aligned = [(label_of(member), label_of(member)) for member in consensus.won if member in answer]
    missed = [member for member in consensus.won if member not in answer]
    extra = [member for member in answer if member not in consensus.won and member not in consensus.tied]
    is_lone_swap = len(missed) == len(extra) == 1

    candidates = []
    for due, given in product(missed, extra):
        stands_in = _spans_overlap(due, given) if isinstance(due, Span) else is_lone_swap
        if stands_in:
            candidates.append((label_of(due) != label_of(given), due, given))
    for _, due, given in sorted(candidates):
        if due in missed and given in extra:
            missed.remove(due)
            extra.remove(given)
            aligned.append((label_of(due), label_of(given)))
    aligned += [(label_of(member), NONE) for member in missed]
    aligned += [(NONE, label_of(member)) for member in extra]
    return aligned


def _spans_overlap(first: Span, second: Span) -> bool:
    for (first_start, first_end), (second_start, second_end) in product(first.pieces, second.pieces):
        if first_start < second_end and second_start < first_end:
            return True
    return False
