"""The report's two charts: the ranking with its intervals, and the raters by bias and reliability."""

import math
from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from peerrank.grading.findings import QuestionResult
from peerrank.grading.flags import DOUBTED
from peerrank.grading.report.sentences import item_labels
from peerrank.report.charts import ACCENT, ACCENT_LIGHT, ALERT, INK, MUTED, tick_label
from peerrank.report.content import Chart

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.transforms import Transform

_MAX_ITEMS_NAMED = 60
_MAX_ITEMS_DRAWN = 300
_MAX_RATERS_NAMED = 12
_MAX_RATERS_DRAWN = 1000


def ranking_chart(
    items: pd.DataFrame, graded: QuestionResult, title: str, cutoffs: Mapping[str, float], level: float
) -> Chart:
    """Chart the `items` of one task. A few items get a named row each, and many get an even sample, left to right."""
    has_named_rows = len(items) <= _MAX_ITEMS_NAMED
    rows = np.unique(np.linspace(0, len(items) - 1, min(len(items), _MAX_ITEMS_DRAWN)).round().astype(int))
    drawn = items.iloc[rows]
    interval_label = f"{level * 100:g}% interval" if graded.has_intervals else None

    def draw(axes: "Axes") -> None:
        draw_items = _draw_named_rows if has_named_rows else _draw_sample
        draw_items(axes, drawn, rows + 1, cutoffs, interval_label)
        # The title has a line above the legend, since a phone has no room for both on one.
        axes.set_title(tick_label(title, 50), loc="left", fontweight="bold", fontsize=10, pad=22)
        axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=4, borderaxespad=0.1)

    caption = "Each dot is an item's score"
    caption += ", and its bar is the likely range." if graded.has_intervals else "."
    if len(drawn) < len(items):
        caption += f" {len(drawn)} of the {len(items):,} items are drawn, evenly spaced."
    if items["group"].max() > 1 and graded.evidence != "scores":
        caption += " Groups that were never compared are drawn one after another."
    if not has_named_rows:
        return Chart(draw, caption, height=3.6)
    row_inches = 0.21 if len(drawn) < 20 else 0.18
    return Chart(draw, caption, height=(1.35 if title else 1.1) + row_inches * len(drawn))


def _draw_named_rows(
    axes: "Axes", items: pd.DataFrame, place: np.ndarray, cutoffs: Mapping[str, float], interval_label: str | None
) -> None:
    """Draw the items from top to bottom, with their scores along the horizontal axis."""
    if interval_label:
        axes.hlines(place, items["low"], items["high"], ACCENT_LIGHT, linewidth=5, label=interval_label)
    if _differs_from_plain_mean(items):
        axes.plot(items["mean"], place, linestyle="", marker="|", markersize=9, color=INK, label="plain mean")
    axes.plot(items["score"], place, linestyle="", marker="o", markersize=5, color=ACCENT, label="score")
    for name, cutoff in cutoffs.items():
        axes.axvline(cutoff, color=ALERT, linewidth=1, linestyle="--")
        _label_cutoff(axes, name, cutoff, 0.005, axes.get_xaxis_transform())
    axes.set_yticks(place, [tick_label(label) for label in item_labels(items)])
    axes.set(ylim=(len(items) + 0.7, 0.3), xlabel="Score")
    axes.grid(axis="x")


def _draw_sample(
    axes: "Axes", items: pd.DataFrame, place: np.ndarray, cutoffs: Mapping[str, float], interval_label: str | None
) -> None:
    """Draw the items from left to right, with their scores along the vertical axis."""
    if interval_label:
        width = min(5, 420 / len(items))
        # One line with gaps is drawn far sooner than a line for each item.
        ends = np.column_stack([items["low"], items["high"], np.full(len(items), np.nan)]).ravel()
        axes.plot(place.repeat(3), ends, color=ACCENT_LIGHT, lw=width, solid_capstyle="butt", label=interval_label)
    if _differs_from_plain_mean(items):
        axes.plot(place, items["mean"], linestyle="", marker=".", markersize=3, color=MUTED, label="plain mean")
    axes.plot(place, items["score"], linestyle="", marker="o", markersize=2.5, color=ACCENT, label="score")
    for name, cutoff in cutoffs.items():
        axes.axhline(cutoff, color=ALERT, linewidth=1, linestyle="--")
        _label_cutoff(axes, name, 0.01, cutoff, axes.get_yaxis_transform())
    axes.set(xlabel="Items, from best to worst", ylabel="Score", xmargin=0.01)
    axes.grid(axis="y")


def _differs_from_plain_mean(items: pd.DataFrame) -> bool:
    return "adjustment" in items and bool(items["adjustment"].abs().max() > 0)


def _label_cutoff(axes: "Axes", name: str, x: float, y: float, transform: "Transform") -> None:
    axes.text(x, y, f" {tick_label(name, 12)}", color=ALERT, fontsize=8, va="bottom", transform=transform)


def raters_chart(graded: QuestionResult) -> Chart:
    """Chart each rater's weight against their bias or, where there are no biases, their number of reviews."""
    stride = math.ceil(len(graded.raters) / _MAX_RATERS_DRAWN)
    drawn = graded.raters.iloc[::stride]
    caption = "Each mark is a rater. A weight of 1 is typical, and a rater at 0 adds nothing."
    if len(drawn) < len(graded.raters):
        caption += f" {len(drawn):,} of the {len(graded.raters):,} raters are drawn."
    draw = partial(_draw_raters, raters=drawn, lower_is_better=graded.fitted.lower_is_better)
    return Chart(draw, caption, height=3.4)


def _draw_raters(axes: "Axes", raters: pd.DataFrame, lower_is_better: bool) -> None:
    has_biases = bool(raters["bias"].notna().any())
    if has_biases:
        x = raters["bias"].astype(float)
    else:
        # Many raters did the same number of reviews, so their marks are spread out a little.
        x = raters["reviews"].astype(float) + np.random.default_rng(0).uniform(-0.3, 0.3, len(raters))
    weight = raters["weight"]

    def plot_raters(is_chosen: pd.Series, marker: str, size: float, colour: str, label: str) -> None:
        if is_chosen.any():
            axes.plot(
                x[is_chosen], weight[is_chosen], marker, color=colour, label=label, markersize=size, mew=0, alpha=0.7
            )

    is_doubted = raters["flag"].isin(DOUBTED)
    size = 6 if len(raters) < 200 else 3.5
    plot_raters(~is_doubted, "o", size, ACCENT, "rater")
    plot_raters(is_doubted, "X", size + 2, ALERT, "worth a look")
    if len(raters) <= _MAX_RATERS_NAMED:
        for name, point in zip(raters["rater"], zip(x, weight, strict=True), strict=True):
            axes.annotate(tick_label(name), point, xytext=(5, 4), textcoords="offset points", fontsize=8)

    axes.axhline(1, color=MUTED, linewidth=0.7, linestyle=":")
    if has_biases:
        axes.axvline(0, color=MUTED, linewidth=0.7, linestyle=":")
        axes.locator_params(axis="x", nbins=7, steps=[1, 2, 5, 10])  # More or longer labels would collide on a phone.
        axes.set_xlabel("← lenient  ·  Bias  ·  harsh →" if lower_is_better else "← harsh  ·  Bias  ·  lenient →")
    else:
        axes.set_xlabel("Reviews done")
        axes.locator_params(axis="x", integer=True, min_n_ticks=1)
    top = max(1.2, 1.1 * weight.max())
    axes.set(ylim=(-0.04 * top, top), ylabel="Reliability, as a weight", xmargin=0.08)
    axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=2, borderaxespad=0.1)
