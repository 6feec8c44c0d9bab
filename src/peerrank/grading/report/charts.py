"""The ranking with its intervals, and the raters by bias and reliability."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from peerrank.grading.flags import DOUBTED
from peerrank.grading.report.sentences import names_of
from peerrank.grading.tables import QuestionResult
from peerrank.report.charts import ACCENT, ACCENT_LIGHT, ALERT, INK, MUTED, tick_label
from peerrank.report.content import Chart

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MAX_NAMED = 60
_MAX_MARKS = 300
_MAX_RATERS = 1000


def ranking_chart(
    items: pd.DataFrame, graded: QuestionResult, title: str, cutoffs: Mapping[str, float], interval: float
) -> Chart:
    """Of one task: a named row an item where they are few, else an even sample of them from best to worst."""
    named = len(items) <= _MAX_NAMED
    position = np.unique(np.linspace(0, len(items) - 1, min(len(items), _MAX_MARKS)).round().astype(int))
    shown = items.iloc[position]
    with_means = "adjustment" in shown and bool(shown["adjustment"].abs().max() > 0)

    def draw(axes: "Axes") -> None:
        def dots(values: pd.Series, **style: Any) -> None:
            axes.plot(*((values, position + 1) if named else (position + 1, values)), linestyle="", **style)

        if graded.has_intervals:
            bars = axes.hlines if named else axes.vlines
            width = 5 if named else min(5, 420 / len(shown))
            bars(
                position + 1,
                shown["low"],
                shown["high"],
                ACCENT_LIGHT,
                linewidth=width,
                label=f"{interval * 100:g}% interval",
            )
        if with_means:
            dots(
                shown["mean"],
                marker="|" if named else ".",
                markersize=9 if named else 3,
                color=INK if named else MUTED,
                label="plain mean",
            )
        dots(shown["score"], marker="o", markersize=5 if named else 2.5, color=ACCENT, label="score")
        for name, cutoff in cutoffs.items():
            (axes.axvline if named else axes.axhline)(cutoff, color=ALERT, linewidth=1, linestyle="--")
            at, along = (
                ((cutoff, 0.005), axes.get_xaxis_transform()) if named else ((0.01, cutoff), axes.get_yaxis_transform())
            )
            axes.text(*at, f" {tick_label(name, 12)}", color=ALERT, fontsize=8, va="bottom", transform=along)
        if named:
            axes.set_yticks(position + 1, [tick_label(item) for item in names_of(shown)])
            axes.set(ylim=(len(shown) + 0.7, 0.3), xlabel="Score")
        else:
            axes.set(xlabel="Items, from best to worst", ylabel="Score", xmargin=0.01)
        axes.grid(axis="x" if named else "y")
        axes.set_title(tick_label(title, 50), loc="left", fontweight="bold", fontsize=10)
        axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=4, borderaxespad=0.1)

    caption = "Each dot is an item's score" + (", and its bar is the likely range." if graded.has_intervals else ".")
    if len(shown) < len(items):
        caption += f" {len(shown)} of the {len(items):,} items are drawn, evenly spaced."
    if items["group"].max() > 1 and graded.evidence != "scores":
        caption += " Groups that were never compared are drawn one after another."
    return Chart(draw, caption, height=1.1 + (0.21 if len(shown) < 20 else 0.18) * len(shown) if named else 3.6)


def raters_chart(graded: QuestionResult) -> Chart:
    """Bias across where there are scores, else the number of reviews."""
    raters = graded.raters.iloc[:: -(-len(graded.raters) // _MAX_RATERS)]
    biased = bool(raters["bias"].notna().any())
    across = raters["bias" if biased else "reviews"].astype(float)
    if not biased:  # Counts coincide, so fan them out a little.
        across += np.random.default_rng(0).uniform(-0.3, 0.3, len(raters))
    doubted = raters["flag"].isin(DOUBTED)

    def draw(axes: "Axes") -> None:
        size = 6 if len(raters) < 200 else 3.5
        for rows, colour, marker, label in ((~doubted, ACCENT, "o", "rater"), (doubted, ALERT, "X", "worth a look")):
            if rows.any():
                style: dict[str, Any] = {"markersize": size + 2 * (marker == "X"), "markeredgewidth": 0, "alpha": 0.7}
                axes.plot(across[rows], raters["weight"][rows], marker, color=colour, label=label, **style)
        if len(raters) <= 12:
            for name, x, y in zip(raters["rater"], across, raters["weight"], strict=True):
                axes.annotate(tick_label(name), (x, y), xytext=(5, 4), textcoords="offset points", fontsize=8)
        axes.axhline(1, color=MUTED, linewidth=0.7, linestyle=":")
        if biased:
            axes.axvline(0, color=MUTED, linewidth=0.7, linestyle=":")
            ends = ("lenient", "harsh") if graded.fitted.lower_is_better else ("harsh", "lenient")
            axes.set_xlabel(f"← {ends[0]}  ·  Bias  ·  {ends[1]} →")
        else:
            axes.set_xlabel("Reviews done")
            axes.locator_params(axis="x", integer=True, min_n_ticks=1)
        top = max(1.2, 1.1 * raters["weight"].max())
        axes.set(ylim=(-0.04 * top, top), ylabel="Reliability, as a weight", xmargin=0.08)
        axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=2, borderaxespad=0.1)

    caption = "Each mark is a rater. A weight of 1 is typical, and a rater at 0 adds nothing."
    if len(raters) < len(graded.raters):
        caption += f" {len(raters):,} of the {len(graded.raters):,} raters are drawn."
    return Chart(draw, caption, height=3.4)
