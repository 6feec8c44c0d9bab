"""What a report says about running a pool: groups, drift, test and retest, and the labels to get next."""

from collections.abc import Iterator
from math import ceil
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from peerrank.agreement.coefficients.names import title_of
from peerrank.agreement.question import QuestionResult
from peerrank.agreement.report.coefficients import retest_kappa_name
from peerrank.agreement.report.columns import LIMITS, filled_columns, with_interval
from peerrank.data.ratings import count_rated_twice
from peerrank.report.charts import ACCENT, tick_label
from peerrank.report.content import Block, Chart, Details, Table
from peerrank.report.rounding import format_fixed, format_percent
from peerrank.wording import counted, quoted

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MAX_NAMED = 3
"""The most drifting raters that the summary names."""
_MAX_TICKS = 12
"""The most groups that are named on the chart's axis."""
_MIN_RETESTED = 20
"""The repeats that the summary needs before it gives the raters' agreement with themselves."""
_DRIFT_MEASURES = {"agreement": "agreement with the others", "gap": "distance from the others", "bias": "leniency"}
_DRIFT_HEADINGS = {
    "rater": "Rater",
    "measure": "What changes",
    "group": "Group",
    "onwards": "And later groups",
    "value": "Value there",
    "otherwise": "Value elsewhere",
    "change": "Change beyond the others'",
    **LIMITS,
}
_QUEUE_HEADINGS = {
    "task": "Task",
    "item": "Item",
    "rater": "Ask",
    "priority": "Priority",
    "label": "Consensus",
    "alternative": "Alternative",
}


def about_groups(result: QuestionResult, interval: float) -> Iterator[str]:
    """Yield sentences on how far the groups differ, and on the raters who drift."""
    leads = _lead_by_group(result).dropna(subset="value")
    if len(leads) > 1 and result.lead:
        lowest = leads.loc[leads["value"].idxmin()]
        highest = leads.loc[leads["value"].idxmax()]
        extent = (
            f"{title_of(result.lead, result.level)} runs from {format_fixed(lowest['value'])} in "
            f"{quoted(lowest['group'])} to {format_fixed(highest['value'])} in {quoted(highest['group'])}."
        )
        yield extent + _judge_differences(_lead_differences(result).dropna(subset="low"), interval)
    for drift in result.tables.get("drift", pd.DataFrame()).head(_MAX_NAMED).itertuples():
        value = format_fixed(drift.value)
        otherwise = format_fixed(drift.otherwise)
        if drift.onwards:
            figures = f"{value} from {quoted(drift.group)} on, and {otherwise} before"
        else:
            figures = f"{value} in {quoted(drift.group)}, and {otherwise} otherwise"
        yield f"{quoted(drift.rater)} drifts: their {_DRIFT_MEASURES[drift.measure]} is {figures}."


def _judge_differences(differences: pd.DataFrame, interval: float) -> str:
    """Return a sentence, with a space before it, on whether the differences are more than chance."""
    if differences.empty:
        return ""
    n_clear = int(((differences["low"] > 0) | (differences["high"] < 0)).sum())
    if len(differences) == 1:
        difference, low, high = differences[["difference", "low", "high"]].iloc[0]
        if difference < 0:
            low, high = -high, -low
        verdict = "is more than chance" if n_clear else "could be chance"
        return f" The difference of {with_interval(abs(difference), low, high)} {verdict}."
    text = f" Of {len(differences):,} differences between groups, {n_clear:,} have an interval that leaves out 0"
    if n_clear:
        text += f", where chance alone would give about {format_fixed(len(differences) * (1 - interval), 0)}"
    return text + "."


def group_table(result: QuestionResult) -> Iterator[Table]:
    """Yield the table of the leading coefficient in each group, if there are groups."""
    if result.groups and result.lead:
        headings = {
            "group": "Group",
            "value": title_of(result.lead, result.level),
            **LIMITS,
            "items": "Items rated twice",
        }
        if not result.question.anonymous:
            headings["raters"] = "Raters"
        yield Table(_lead_by_group(result), headings, decimals=3, most=12)


def group_blocks(result: QuestionResult) -> Iterator[Block]:
    """Yield the page's section on groups."""
    yield from group_table(result)
    leads = _lead_by_group(result)
    if result.lead and leads["value"].count() > 1:
        yield _group_chart(leads, title_of(result.lead, result.level), result.groups_ordered)
        yield "Each difference takes its two groups as separate samples."
        headings = {"group": "Group", "other": "Minus group", "difference": "Difference", **LIMITS}
        yield Table(_lead_differences(result), headings, decimals=3)
    if "drift" in result.tables:
        yield _drift_block(result.tables["drift"], result.tables["rater_groups"])


def _drift_block(drift: pd.DataFrame, rater_groups: pd.DataFrame) -> Block:
    if drift.empty:
        return "No rater is seen to drift, which would mean changing from group to group by more than the others do."
    rows = rater_groups[rater_groups["rater"].isin(drift["rater"])]
    headings = {"group": "Group", "reviews": "Judgements"}
    headings |= {name: wording.capitalize() for name, wording in _DRIFT_MEASURES.items()}
    details = Details(
        rows, pd.Index(drift["rater"]).get_indexer(rows["rater"]).tolist(), filled_columns(rows, headings)
    )
    shown = drift.assign(measure=drift["measure"].map(_DRIFT_MEASURES))
    return Table(shown, _DRIFT_HEADINGS, "Raters who drift; click one to see each group", details=details)


def about_retest(result: QuestionResult) -> Iterator[str]:
    """Yield a sentence on the raters' agreement with themselves.

    Repeats that are all the same get none, since they are more likely rows that were exported twice.
    """
    if "retest" not in result.tables:
        return
    everyone = result.tables["retest"].iloc[0]
    if everyone["items"] >= _MIN_RETESTED and everyone["agreement"] < 1:
        yield (
            f"Raters met an item again {everyone['items']:,} times, and gave the same answer in "
            f"{format_percent(everyone['agreement'])} of those. {retest_kappa_name(result.level)} between their first "
            f"and last answers is {with_interval(everyone['kappa'], everyone['low'], everyone['high'])}."
        )


def retest_blocks(result: QuestionResult) -> Iterator[Block]:
    """Yield the page's section on test and retest."""
    if "retest" in result.tables:
        yield (
            "This compares each rater's first and last answer to an item that they met again. It shows how steady they "
            "are only if the repeats were made afresh: rows exported twice raise it, and corrections lower it."
        )
        kappa_name = retest_kappa_name(result.level)
        headings = {"rater": "Rater", "items": "Repeats", "agreement": "Same answer", "kappa": kappa_name, **LIMITS}
        yield Table(result.tables["retest"], headings)


def queue_blocks(queue: pd.DataFrame, max_rows: int = 10) -> list[Block]:
    """Return a sentence on the queue for relabelling, and its table."""
    n_items = len(queue.drop_duplicates(["task", "item"]))
    text = (
        f"Get {counted(len(queue), 'more label')} on {counted(n_items, 'item')}, where the consensus is likeliest to "
        "be wrong. --out saves them as relabel.csv, and as tasks for Label Studio in relabel.json."
    )
    n_unassigned = int((queue["rater"] == "").sum())
    if n_unassigned:
        text += (
            f" Ask someone new for {n_unassigned:,} of them, as every rater is flagged, is busy or has seen the item."
        )
    shown = queue.fillna({"label": "(tie)"})
    if queue["task"].nunique() < 2:
        shown = shown.drop(columns="task")
    return [text, Table(shown, filled_columns(shown, _QUEUE_HEADINGS), most=max_rows)]


def _lead_by_group(result: QuestionResult) -> pd.DataFrame:
    rows = []
    for name, group in result.groups.items():
        lead = group.lead_estimate
        rows.append(
            (name, lead.value, lead.low, lead.high, count_rated_twice(group.question.item), len(group.question.raters))
        )
    return pd.DataFrame(rows, columns=["group", "value", "low", "high", "items", "raters"])


def _lead_differences(result: QuestionResult) -> pd.DataFrame:
    table = result.tables["differences"]
    return table[table["coefficient"] == result.lead]


def _group_chart(leads: pd.DataFrame, title: str, ordered: bool) -> Chart:
    def draw(axes: "Axes") -> None:
        places = np.arange(len(leads))
        axes.vlines(places, leads["low"], leads["high"], color=ACCENT, alpha=0.45, linewidth=2)
        axes.plot(places, leads["value"], "o-" if ordered else "o", color=ACCENT, markersize=5, linewidth=1)
        step = ceil(len(leads) / _MAX_TICKS)
        names = [tick_label(name, 16) for name in leads["group"][::step]]
        axes.set_xticks(places[::step], names, rotation=30, ha="right", rotation_mode="anchor")
        axes.set(ylabel=title, xlim=(-0.5, len(leads) - 0.5))
        axes.grid(axis="y")

    return Chart(draw, f"{title} in each group, with its interval.", 3.0)
