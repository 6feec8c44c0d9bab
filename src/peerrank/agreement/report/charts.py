"""The charts of the raters' reliabilities, of the pairs of raters, and of the confusions between labels."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from peerrank.report.charts import ACCENT, ALERT, INK, LINE, tick_label
from peerrank.report.content import Chart
from peerrank.report.rounding import format_fixed, format_percent

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MAX_RATERS = 30
"""The most raters in a chart."""
_MAX_LABELS = 20
"""The most labels in the map of confusions."""
_MAX_WRITTEN = 14
"""A heat map with up to this many rows has its values written in the cells."""


def pair_map(pairs: pd.DataFrame, raters: pd.DataFrame | None, kappa_name: str) -> Chart:
    """Return a heat map of each pair's kappa. A large pool shows its busiest raters, and some who are flagged."""
    both_ways = pd.concat([pairs, pairs.rename(columns={"rater": "other", "other": "rater"})], ignore_index=True)
    load = both_ways.groupby("rater")["items"].sum().sort_values(ascending=False, kind="stable")
    flagged = []
    if raters is not None:
        flagged = raters["rater"][(raters["flag"] != "") & raters["rater"].isin(load.index)].tolist()
    shown = list(dict.fromkeys([*flagged[: _MAX_RATERS // 3], *load.index[:_MAX_RATERS]]))[:_MAX_RATERS]
    grid = _square_grid(both_ways, "rater", "kappa", shown)
    order = grid.mean(axis=1).sort_values(ascending=False, kind="stable").index
    caption = (
        f"Each cell is {kappa_name} for a pair of raters, and those who agree most come first. A faint row is a rater "
        "who differs from all. A lone strong cell is two who are unusually alike. Grey pairs share too few items."
    )
    if len(shown) < len(load):
        caption += f" Of {len(load):,} raters, {len(shown)} busy or flagged ones are shown. pairs.csv has the rest."
    return _heat_map(grid.loc[order, order], caption, legend=kappa_name, format_value=format_fixed)


def confusion_map(confusions: pd.DataFrame) -> Chart:
    """Return a heat map of which label one rater gave when another gave each label."""
    uses = confusions.groupby("label", sort=False)["count"].sum()
    shown = uses.index[uses.index.isin(uses.nlargest(_MAX_LABELS).index)].tolist()
    caption = (
        "When one rater gave the row's label, each cell shows how often another gave the column's. The cells off the "
        "diagonal are confusions."
    )
    if len(shown) < len(uses):
        caption += f" The {len(shown)} most used labels are shown."
    grid = _square_grid(confusions, "label", "share", shown).fillna(0.0)
    return _heat_map(
        grid,
        caption,
        legend="share of the row",
        format_value=format_percent,
        xlabel="another rater said",
        ylabel="one rater said",
    )


def reliability_chart(weakest_first: pd.DataFrame, measure_name: str) -> Chart:
    """Return a chart of the weakest raters' reliabilities, each with its interval."""
    shown = weakest_first.dropna(subset="reliability").head(_MAX_RATERS).sort_values("reliability", kind="stable")

    def draw(axes: "Axes") -> None:
        rows = np.arange(len(shown))
        colours = [ALERT if flag else ACCENT for flag in shown["flag"]]
        axes.hlines(rows, shown["low"], shown["high"], colors=colours, linewidth=2, alpha=0.45)
        axes.scatter(shown["reliability"], rows, c=colours, s=24, zorder=3)
        axes.set_yticks(rows, [tick_label(name) for name in shown["rater"]])
        axes.set(xlabel=measure_name, ylim=(len(shown) - 0.4, -0.6))
        axes.grid(axis="x")

    whose = "Each rater's" if len(shown) == len(weakest_first) else f"The {len(shown)} weakest raters'"
    return Chart(draw, f"{whose} reliability, with its interval. Flagged raters are orange.", 0.9 + 0.2 * len(shown))


def _square_grid(table: pd.DataFrame, row_column: str, value_column: str, names: list[str]) -> pd.DataFrame:
    """Pivot a table to have `names` both down, from `row_column`, and across, from its column `other`."""
    kept = table[table[row_column].isin(names) & table["other"].isin(names)]
    return kept.groupby([row_column, "other"])[value_column].mean().unstack().reindex(index=names, columns=names)


def _heat_map(
    grid: pd.DataFrame,
    caption: str,
    *,
    legend: str,
    format_value: Callable[[float], str],
    xlabel: str = "",
    ylabel: str = "",
) -> Chart:
    values = grid.to_numpy(dtype=np.float64)
    names = [tick_label(name, 22) for name in grid.index]
    longest = max(map(len, names))
    has_negatives = bool((values < 0).any())
    slanted = longest > 4 or len(names) > _MAX_WRITTEN

    def draw(axes: "Axes") -> None:
        from matplotlib.colors import LinearSegmentedColormap
        from matplotlib.ticker import FuncFormatter

        shades = [ALERT, "white", ACCENT] if has_negatives else ["white", ACCENT]
        colours = LinearSegmentedColormap.from_list("agreement", shades).with_extremes(bad=LINE)
        image = axes.imshow(values, cmap=colours, vmin=-1 if has_negatives else 0, vmax=1, interpolation="none")
        slant: dict[str, Any] = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if slanted else {}
        axes.set_xticks(range(len(names)), names, minor=False, **slant)
        axes.set_yticks(range(len(names)), names)
        axes.set(xlabel=xlabel, ylabel=ylabel)
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)
        key = axes.inset_axes((1.04, 0.0, 0.03, 1.0))
        axes.figure.colorbar(image, cax=key, label=legend, format=FuncFormatter(lambda tick, _: format_value(tick)))
        if len(names) <= _MAX_WRITTEN:
            for row, column in np.argwhere(~np.isnan(values)):
                value = values[row, column]
                colour = "white" if value > 0.65 else INK
                axes.text(column, row, format_value(value), ha="center", va="center", color=colour, size=8.5)

    height = 1.6 + 0.4 * len(names)
    if slanted:  # Slanted names take their room from the grid, which e-mail addresses would squeeze to nothing.
        height += 0.07 * longest
    return Chart(draw, caption, min(7.0, height))
