"""What a report says about judges who saw pairs of answers in both orders."""

from collections.abc import Iterator

import pandas as pd

from peerrank.agreement.question import QuestionResult
from peerrank.report.content import Block, Table
from peerrank.report.rounding import format_percent
from peerrank.wording import counted, quoted

_MAX_NAMED = 3
_HEADINGS = {
    "rater": "Judge",
    "pairs": "Pairs seen in both orders",
    "consistency": "Same verdict",
    "chose_first": "Chose what came first both times",
    "chose_second": "Chose what came second both times",
}


def about_both_orders(result: QuestionResult) -> Iterator[str]:
    """Yield a sentence on the consistency of each of the least consistent judges."""
    if "both_orders" not in result.tables:
        return
    for judge in _by_judge(result.tables["both_orders"]).head(_MAX_NAMED).itertuples():
        text = (
            f"{quoted(judge.rater)} saw {counted(judge.pairs, 'pair')} in both orders, and was consistent on "
            f"{format_percent(judge.consistency)} of them."
        )
        if judge.consistency < 1:
            text += f" It contradicts itself on {judge.contradictions:,}, which count as ties."
        yield text


def both_orders_blocks(result: QuestionResult) -> Iterator[Block]:
    """Yield the page's section on the judges' consistency."""
    if "both_orders" in result.tables:
        yield "An answer wins only if it wins in both orders, and otherwise ties. both_orders.csv has every verdict."
        yield Table(_by_judge(result.tables["both_orders"]), _HEADINGS)


def _by_judge(pairs: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each judge, the least consistent first."""
    pairs = pairs.assign(
        contradictions=~pairs["consistent"],
        chose_first=(pairs["as_named"] == "first") & (pairs["swapped"] == "second"),
        chose_second=(pairs["as_named"] == "second") & (pairs["swapped"] == "first"),
    )
    by_judge = pairs.groupby("rater")
    table = by_judge[["contradictions", "chose_first", "chose_second"]].sum()
    table = table.assign(pairs=by_judge.size(), consistency=by_judge["consistent"].mean())
    return table.sort_values("consistency", kind="stable").reset_index()
