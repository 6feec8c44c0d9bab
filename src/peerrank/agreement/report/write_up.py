"""What a paper or a protocol asks for: two raters side by side, the error of measurement, and the items needed."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from peerrank.agreement.coefficients.names import title_of
from peerrank.agreement.question import QuestionResult
from peerrank.agreement.report.columns import LIMITS
from peerrank.data.ratings import rated_twice
from peerrank.report.charts import ACCENT, ALERT, INK, tick_label
from peerrank.report.content import Block, Chart, Table
from peerrank.stats.arrays import Floats
from peerrank.wording import counted, quoted

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MARGINS = (0.1, 0.05, 0.02)
_MAX_ACROSS = 15
_MAX_POINTS = 3_000
_STATISTICS = {
    "mean_difference": "Mean difference",
    "lower_limit": "Lower limit of agreement",
    "upper_limit": "Upper limit of agreement",
    "sem_agreement": "Standard error of measurement",
    "sem_consistency": "The same, with raters' harshness forgiven",
    "detectable_change": "Smallest change that two scores can show",
}


def about_size(found: QuestionResult, margin: float | None) -> Iterator[str]:
    if margin is None or found.lead is None:
        return
    needed, have = found.items_needed(margin), rated_twice(found.question.item)
    if needed is None:
        yield f"{title_of(found.lead)} has no interval here, so it cannot show how many items are needed."
        return
    more = f"{needed - have:,} more than" if needed > have else "no more than"
    raters = " If the raters differ in harshness, it takes more raters too." * found.lead.startswith("icc_2")
    yield f"An interval of ±{margin:g} needs about {counted(needed, 'item')} rated as these were: {more} now.{raters}"


def size_blocks(found: QuestionResult) -> Iterator[Block]:
    if found.lead and found.items_needed(1.0):
        sizes = ", ".join(f"{found.items_needed(margin):,} for ±{margin:g}" for margin in _MARGINS)
        yield f"Items needed for an interval of {title_of(found.lead)}, if rated as these were: {sizes}."


def measurement_blocks(found: QuestionResult) -> Iterator[Block]:
    if "measurement" in found.tables:
        yield "How far one rater's score typically lies from the item's true score, in the units of the scores."
        yield _statistics(found.tables["measurement"], "")


def pair_tables(found: QuestionResult) -> Iterator[Table]:
    if (cells := found.tables.get("cross_table")) is not None:
        one, other = cells["rater"].iloc[0], cells["other"].iloc[0]
        used = {*cells["label"], *cells["other_label"]}
        known = found.tables["labels"]["label"] if "labels" in found.tables else ()
        labels = [label for label in dict.fromkeys([*known, *cells["label"], *cells["other_label"]]) if label in used]
        if len(labels) > _MAX_ACROSS:
            headings = {"label": one, "other_label": other, "count": "Items"}
            yield Table(cells.sort_values("count", ascending=False, kind="stable"), headings, "Cross-table")
        else:
            grid = cells.pivot(index="label", columns="other_label", values="count").reindex(
                index=labels, columns=labels
            )
            grid = grid.fillna(0).astype(np.int64).add_prefix("by ").rename_axis("label").reset_index()
            headings = {"label": one} | {f"by {label}": label for label in labels}
            yield Table(grid, headings, f"Cross-table: {quoted(one)} down, {quoted(other)} across", most=_MAX_ACROSS)
    if (table := found.tables.get("bland_altman")) is not None:
        yield _statistics(table, f"Bland-Altman: {quoted(table['rater'][0])} less {quoted(table['other'][0])}")


def pair_blocks(found: QuestionResult) -> Iterator[Block]:
    yield from pair_tables(found)
    if found.paired is not None:
        yield _bland_altman_chart(*found.paired, found.tables["bland_altman"])


def _statistics(table: pd.DataFrame, title: str) -> Table:
    shown = table.assign(statistic=table["statistic"].map(_STATISTICS))
    return Table(shown, {"statistic": "Statistic", "value": "Value", **LIMITS}, title, decimals=3)


def _bland_altman_chart(one: Floats, other: Floats, lines: pd.DataFrame) -> Chart:
    points, count = np.unique(np.column_stack([(one + other) / 2, one - other]), axis=0, return_counts=True)

    def draw(axes: "Axes") -> None:
        (mean, gap), size = points.T, 16 * count / max(1.0, count.max() / 25)
        axes.scatter(mean, gap, s=size, color=ACCENT, alpha=0.55, linewidths=0, rasterized=len(points) > _MAX_POINTS)
        for line, colour, style in zip(lines.itertuples(), (INK, ALERT, ALERT), ("-", "--", "--"), strict=True):
            axes.axhspan(line.low, line.high, color=colour, alpha=0.08, linewidth=0)
            axes.axhline(line.value, color=colour, linestyle=style, linewidth=1)
        names = (tick_label(lines[side][0], 14) for side in ("rater", "other"))
        axes.set(xlabel="Mean of the two scores", ylabel=" − ".join(names))

    caption = (
        "Bland-Altman plot: a dot an item, larger where several coincide. The solid line is the mean difference, the "
        "dashed ones are the limits of agreement, and the bands their intervals. The limits assume that the dots "
        "neither slope nor fan out."
    )
    return Chart(draw, caption)
