"""Heat maps of the pairs of raters and of the confusions between labels, and the raters' intervals."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from peerrank.report.charts import ACCENT, ALERT, INK, LINE, tick_label
from peerrank.report.content import Chart

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_RATERS, MAX_LABELS = 30, 20
_MAX_WRITTEN = 14


def pair_map(pairs: pd.DataFrame, raters: pd.DataFrame | None) -> Chart:
    both = pd.concat([pairs, pairs.rename(columns={"rater": "other", "other": "rater"})], ignore_index=True)
    load = both.groupby("rater")["items"].sum().sort_values(ascending=False, kind="stable")
    flagged = (
        [] if raters is None else raters["rater"][(raters["flag"] != "") & raters["rater"].isin(load.index)].tolist()
    )
    shown = list(dict.fromkeys([*flagged[: MAX_RATERS // 3], *load.index[:MAX_RATERS]]))[:MAX_RATERS]
    grid = _grid(both, "rater", "kappa", shown)
    order = grid.mean(axis=1).sort_values(ascending=False, kind="stable").index
    caption = (
        "Kappa for each pair of raters, with the most agreeable first. A faint row is a rater who differs from all; "
        "a lone strong cell, two who are unusually alike. Grey: too few shared items."
    )
    if len(shown) < len(load):
        caption += f" Shown: {len(shown)} busy or flagged raters of {len(load):,}; pairs.csv has the rest."
    return _heat_map(grid.loc[order, order], caption, "kappa", ("", ""), "{:z.2f}")


def confusion_map(confusions: pd.DataFrame) -> Chart:
    uses = confusions.groupby("label", sort=False)["count"].sum()
    shown = uses.index[uses.index.isin(uses.nlargest(MAX_LABELS).index)].tolist()
    caption = "When one rater gave the row's label, how often another gave the column's. Off the diagonal is confusion."
    if len(shown) < len(uses):
        caption += f" Shown: the {len(shown)} most used labels."
    grid = _grid(confusions, "label", "share", shown).fillna(0.0)
    return _heat_map(grid, caption, "share of the row", ("another rater said", "one rater said"), "{:.0%}")


def reliability_chart(weakest: pd.DataFrame) -> Chart:
    shown = weakest.dropna(subset="reliability").head(MAX_RATERS).sort_values("reliability", kind="stable")

    def draw(axes: "Axes") -> None:
        rows, colours = np.arange(len(shown)), [ALERT if flag else ACCENT for flag in shown["flag"]]
        axes.hlines(rows, shown["low"], shown["high"], colors=colours, linewidth=2, alpha=0.45)
        axes.scatter(shown["reliability"], rows, c=colours, s=24, zorder=3)
        axes.set_yticks(rows, [tick_label(name) for name in shown["rater"]])
        axes.set(xlabel=shown["measure"].iloc[0], ylim=(len(shown) - 0.4, -0.6))
        axes.grid(axis="x")

    which = "Each rater's" if len(shown) == len(weakest) else f"The {len(shown)} weakest raters'"
    return Chart(draw, f"{which} reliability, with its interval. Flagged raters are orange.", 0.9 + 0.2 * len(shown))


def _grid(table: pd.DataFrame, row: str, value: str, names: list[str]) -> pd.DataFrame:
    kept = table[table[row].isin(names) & table["other"].isin(names)]
    return kept.groupby([row, "other"])[value].mean().unstack().reindex(index=names, columns=names)


def _heat_map(grid: pd.DataFrame, caption: str, legend: str, sides: tuple[str, str], form: str) -> Chart:
    values, names = grid.to_numpy(dtype=np.float64), [tick_label(name, 22) for name in grid.index]
    longest = max(map(len, names))
    slanted = longest > 4 or len(names) > _MAX_WRITTEN

    def draw(axes: "Axes") -> None:
        from matplotlib.colors import LinearSegmentedColormap

        colours = LinearSegmentedColormap.from_list("agreement", ["white", ACCENT]).with_extremes(bad=LINE)
        image = axes.imshow(values, cmap=colours, vmin=0, vmax=1, interpolation="none")
        slant = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if slanted else {}
        axes.set_xticks(range(len(names)), names, minor=False, **slant)
        axes.set_yticks(range(len(names)), names)
        axes.set(xlabel=sides[0], ylabel=sides[1])
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)
        axes.figure.colorbar(image, cax=axes.inset_axes((1.04, 0.0, 0.03, 1.0)), label=legend)
        for row, column in np.argwhere(~np.isnan(values) & (len(names) <= _MAX_WRITTEN)):
            colour = "white" if values[row, column] > 0.65 else INK
            axes.text(column, row, form.format(values[row, column]), ha="center", va="center", color=colour, size=8.5)

    # Slanted names take their room from the grid, which long ones such as e-mail addresses would squeeze to nothing.
    return Chart(draw, caption, min(7.0, 1.6 + 0.4 * len(names) + 0.07 * longest * slanted))
