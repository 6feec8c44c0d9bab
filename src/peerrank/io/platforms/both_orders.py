"""Joining the two verdicts of a judge who saw a pair of answers in both orders.

A model is often asked twice, with the answers swapped, because it may favour a position. As in Zheng et al. (2023), an
answer wins only if it wins both times. Otherwise the judge's verdict is a tie. To count the two as separate raters
would let the judge agree with itself.
"""

import pandas as pd

_VERDICT_KEY = ["task", "item", "rater"]


def join_both_orders(votes: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the votes with one for each pair of verdicts, and a table of those pairs.

    `votes` has `task`, `item`, `rater`, `time`, the label `value`, and whether the item's sides were `swapped`. Of a
    judge's repeats in one order, the latest is the verdict. The table has the labels `as_named` and `swapped`.
    """
    by_time = votes.sort_values("time", na_position="first", kind="stable")
    verdicts = by_time.drop_duplicates([*_VERDICT_KEY, "swapped"], keep="last")
    verdicts = verdicts[verdicts.duplicated(_VERDICT_KEY, keep=False)]
    as_named = verdicts[~verdicts["swapped"]].set_index(_VERDICT_KEY)["value"]
    swapped = verdicts[verdicts["swapped"]].set_index(_VERDICT_KEY)["value"]
    pairs = pd.DataFrame({"as_named": as_named, "swapped": swapped}).sort_index().reset_index()
    pairs["consistent"] = pairs["as_named"] == pairs["swapped"]

    # The later verdict stands for both, so that it still supersedes any repeat.
    is_earlier = verdicts.duplicated(_VERDICT_KEY, keep="last")
    is_consistent = verdicts.duplicated([*_VERDICT_KEY, "value"], keep=False)
    joined = votes.drop(index=verdicts.index[is_earlier])
    joined.loc[verdicts.index[~is_earlier & ~is_consistent], "value"] = "tie"
    return joined, pairs
