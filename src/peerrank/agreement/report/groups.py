"""What a report says about running a pool: groups, drift, test and retest, and the labels to get next."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from peerrank.agreement.coefficients.estimates import Estimate
from peerrank.agreement.coefficients.names import title_of
from peerrank.agreement.question import QuestionResult
from peerrank.agreement.report.columns import LIMITS, limits, present
from peerrank.data.ratings import rated_twice
from peerrank.report.charts import ACCENT, tick_label
from peerrank.report.content import Block, Chart, Details, Table
from peerrank.wording import counted, quoted

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MAX_NAMED = 3
_MAX_TICKS = 12
_MIN_RETESTED = 20
_MEASURES = {"agreement": "agreement with the others", "gap": "distance from the others", "bias": "leniency"}
_QUEUE = {"task": "Task", "item": "Item", "rater": "Ask", "priority": "Priority", "label": "Now", "alternative": "Or"}


def about_groups(found: QuestionResult, interval: float) -> Iterator[str]:
    table = _leads(found).dropna(subset="value")
    if len(table) > 1 and found.lead:
        low, high = (table.loc[place] for place in (table["value"].idxmin(), table["value"].idxmax()))
        differences = _differences(found).dropna(subset="low")
        clear = int(((differences["low"] > 0) | (differences["high"] < 0)).sum())
        least, most = (f"{one['value']:z.2f} in {quoted(one['group'])}" for one in (low, high))
        text = f"{title_of(found.lead)} runs from {least} to {most}"
        if len(differences) == 1:
            ends = np.sort(differences[["low", "high"]].iloc[0] * (1 if differences["difference"].iloc[0] >= 0 else -1))
            gap = f"{abs(differences['difference'].iloc[0]):.2f}{limits(*ends)}"
            text += f": a difference of {gap}, which {'is more than' if clear else 'could be'} chance"
        elif len(differences):
            text += (
                f". Of {len(differences):,} differences between groups, {clear:,} have an interval that leaves out 0"
            )
            text += f"; chance alone would give about {len(differences) * (1 - interval):.0f}" * bool(clear)
        yield text + "."
    for one in found.tables.get("drift", pd.DataFrame()).head(_MAX_NAMED).itertuples():
        when, rest = (
            (f"from {quoted(one.group)} on", "before") if one.onwards else (f"in {quoted(one.group)}", "otherwise")
        )
        figures = f"{one.value:z.2f} {when}, and {one.otherwise:z.2f} {rest}"
        yield f"{quoted(one.rater)} drifts: their {_MEASURES[one.measure]} is {figures}."


def group_table(found: QuestionResult) -> Iterator[Table]:
    if found.groups and found.lead:
        headings = {"group": "Group", "value": title_of(found.lead), **LIMITS, "items": "Items rated twice"}
        raters = {} if found.question.anonymous else {"raters": "Raters"}
        yield Table(_leads(found), headings | raters, decimals=3, most=12)


def group_blocks(found: QuestionResult) -> Iterator[Block]:
    yield from group_table(found)
    if found.lead and _leads(found)["value"].count() > 1:
        yield _group_chart(_leads(found), title_of(found.lead), found.ordered)
        yield "Each difference takes its two groups as separate samples."
        yield Table(
            _differences(found), {"group": "Group", "other": "Less", "difference": "Difference", **LIMITS}, decimals=3
        )
    drift, cells = found.tables.get("drift"), found.tables.get("rater_groups")
    if drift is None or cells is None:
        return
    if drift.empty:
        yield "No rater is seen to drift: to change from group to group by more than the others do."
        return
    cells = cells[cells["rater"].isin(drift["rater"])]
    figures = {"group": "Group", "reviews": "Judgements"} | {
        name: text.capitalize() for name, text in _MEASURES.items()
    }
    details = Details(cells, pd.Index(drift["rater"]).get_indexer(cells["rater"]).tolist(), present(cells, figures))
    headings = {"rater": "Rater", "measure": "In", "group": "Group", "onwards": "And after", "value": "There"}
    headings |= {"otherwise": "Otherwise", "change": "Change beyond the others'", **LIMITS}
    shown = drift.assign(measure=drift["measure"].map(_MEASURES))
    yield Table(shown, headings, "Raters who drift; click one to see each group", details=details)


def about_retest(found: QuestionResult) -> Iterator[str]:
    """Repeats that are all the same are more likely rows that were exported twice."""
    retest = found.tables.get("retest")
    if retest is not None and (whole := retest.iloc[0])["items"] >= _MIN_RETESTED and whole["agreement"] < 1:
        yield (
            f"Raters met an item again {whole['items']:,} times, and gave the same answer in {whole['agreement']:.0%}: "
            f"their kappa with themselves is {whole['kappa']:z.2f}{limits(whole['low'], whole['high'])}."
        )


def retest_blocks(found: QuestionResult) -> Iterator[Block]:
    if (retest := found.tables.get("retest")) is not None:
        yield (
            "Each rater's first and last answer to an item that they met again. This shows how steady they are only if "
            "the repeats were made afresh: rows exported twice raise it, and corrections lower it."
        )
        headings = {"rater": "Rater", "items": "Repeats", "agreement": "Same answer", "kappa": "Kappa", **LIMITS}
        yield Table(retest, headings)


def queue_blocks(queue: pd.DataFrame, most: int = 10) -> list[Block]:
    items, unplaced = len(queue.drop_duplicates(["task", "item"])), int((queue["rater"] == "").sum())
    text = (
        f"Get {counted(len(queue), 'more label')} on {counted(items, 'item')}, where the consensus is likeliest to be "
        "wrong. --out saves them as relabel.csv, and as tasks for Label Studio in relabel.json."
        + f" For {unplaced:,}, no unflagged rater who has not met the item is free: ask someone new."
        * bool(unplaced)
    )
    shown = queue.fillna({"label": "(tie)"}).drop(columns=["task"] * (queue["task"].nunique() < 2))
    return [text, Table(shown, present(shown, _QUEUE), most=most)]


def _leads(found: QuestionResult) -> pd.DataFrame:
    rows = []
    for name, group in found.groups.items():
        lead, question = group.coefficients.get(found.lead or "", Estimate()), group.question
        rows.append((name, lead.value, lead.low, lead.high, rated_twice(question.item), len(question.raters)))
    return pd.DataFrame(rows, columns=["group", "value", "low", "high", "items", "raters"])


def _differences(found: QuestionResult) -> pd.DataFrame:
    table = found.tables["differences"]
    return table[table["coefficient"] == found.lead]


def _group_chart(table: pd.DataFrame, title: str, ordered: bool) -> Chart:
    def draw(axes: "Axes") -> None:
        places, step = np.arange(len(table)), -(-len(table) // _MAX_TICKS)
        axes.vlines(places, table["low"], table["high"], color=ACCENT, alpha=0.45, linewidth=2)
        axes.plot(places, table["value"], "o-" if ordered else "o", color=ACCENT, markersize=5, linewidth=1)
        names = [tick_label(name, 16) for name in table["group"][::step]]
        axes.set_xticks(places[::step], names, rotation=30, ha="right", rotation_mode="anchor")
        axes.set(ylabel=title, xlim=(-0.5, len(table) - 0.5))
        axes.grid(axis="y")

    return Chart(draw, f"{title} in each group, with its interval.", 3.0)
