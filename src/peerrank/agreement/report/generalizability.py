"""The variance components and the decision study, in words, tables and a chart."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from peerrank.agreement.generalizability.decision import TARGET, Coefficient
from peerrank.agreement.generalizability.study import Study
from peerrank.agreement.report.study_sentences import about_negative_estimates, about_sources, describe_source
from peerrank.agreement.report.view import QuestionView
from peerrank.report.charts import ALERT, INK, MUTED, tick_label
from peerrank.report.content import Block, Chart, Table
from peerrank.report.rounding import format_fixed
from peerrank.wording import quoted

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MAX_IN_TERMINAL = 3
"""The most designs that the terminal lists for each of G and Phi."""
_MAX_ON_PAGE = 5
"""The most designs that the page lists for each of G and Phi."""
_MIN_RATERS_DRAWN = 10
_MAX_RATERS_DRAWN = 20
_TITLES: dict[Coefficient, str] = {"g": "G", "phi": "Phi"}
_WHAT_THEY_ARE = (
    "G is the reliability of an item's mean score for ranking the items. Phi is its reliability against a fixed mark, "
    "such as a pass mark, for which it also matters how harsh the scoring is on the whole."
)


def terminal_blocks(view: QuestionView) -> list[Block]:
    """Return what the command prints. Without facets, the one sentence in the summary is all."""
    study = view.result.study
    if study is None or not study.facets:
        return []
    table = study.variance_table()
    variances = Table(table, title="Sources of variance", decimals=3, most=len(table))
    return [variances, *about_negative_estimates(study), *_smallest_designs(study, _MAX_IN_TERMINAL)]


def headline_figures(study: Study) -> dict[str, str]:
    """Return G and Phi of the scores as they were given, where they are defined, and the number of items."""
    captions = ("G, for ranking", "Phi, for a pass mark")
    coefficients = zip(captions, study.as_scored, strict=True)
    figures = {caption: format_fixed(value) for caption, value in coefficients if not np.isnan(value)}
    return figures | {"Items": f"{study.n_items:,}"}


def page_blocks(view: QuestionView) -> list[Block]:
    """Return the report's section: the designs to choose from, and then the variances behind them."""
    study = view.result.study
    if study is None:
        return []
    table = study.variance_table().assign(meaning=[describe_source(study, effect) for effect in study.variances])
    headings = {"source": "Source", "variance": "Variance", "share": "Share", "meaning": "What it is"}
    blocks: list[Block] = [
        f"{_WHAT_THEY_ARE} {_about_assumptions(study)}",
        *_smallest_designs(study, _MAX_ON_PAGE),
    ]
    if study.facets:
        blocks.append(decision_chart(study))
    variances = Table(table, headings, "Sources of variance", decimals=3, most=len(table))
    return [*blocks, variances, " ".join(about_sources(study)), *about_negative_estimates(study)]


def decision_chart(study: Study) -> Chart:
    """Return a chart of G and Phi by the number of raters, with lines for several numbers of levels."""
    wanted = [study.size[0], *(sizes[0][0] for sizes in study.smallest.values() if sizes)]
    most_raters = int(np.clip(max(wanted), _MIN_RATERS_DRAWN, _MAX_RATERS_DRAWN))
    raters = range(1, most_raters + 1)
    # Only the first facet varies, since the lines for a second would be too many to tell apart.
    held = study.size[2:]
    levels = [(count, *held) for count in sorted({1, 2, study.size[1], 2 * study.size[1]})]
    curves = {counts: study.design_table([(count, *counts) for count in raters]) for counts in levels}

    def draw(axes: "Axes") -> None:
        from matplotlib import colormaps
        from matplotlib.lines import Line2D

        colours = colormaps["Blues"](np.linspace(0.45, 1, len(curves)))
        legend = [
            Line2D([], [], color=INK, label="G"),
            Line2D([], [], color=INK, linestyle="--", linewidth=1, label="Phi"),
        ]
        for (counts, curve), colour in zip(curves.items(), colours, strict=True):
            name = f"{counts[0]} \N{MULTIPLICATION SIGN} {tick_label(study.facets[0], 16)}"
            legend += axes.plot(raters, curve["g"], color=colour, marker="o", markersize=3, label=name)
            axes.plot(raters, curve["phi"], color=colour, linestyle="--", linewidth=1)
        axes.axhline(TARGET, color=MUTED, linewidth=1, linestyle=":")
        if study.size[0] <= most_raters:
            axes.scatter([study.size[0]], study.design_table([study.size])["g"], color=ALERT, s=45, zorder=3)
        axes.set(xlabel="raters of each item", ylabel="reliability of the mean", ylim=(0, 1.02))
        axes.set_xticks(raters if most_raters == _MIN_RATERS_DRAWN else raters[1::2])
        axes.grid(axis="y")
        axes.legend(handles=legend, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3)

    caption = f"The lines show G and Phi for each number of raters and of levels of {quoted(study.facets[0])}"
    if held:
        caption += f", with {held[0]:,} levels of {quoted(study.facets[1])}"
    caption += f". The dotted line is at {TARGET}."
    if study.size[0] <= most_raters:
        caption += " The orange dot is a design of the present size."
    return Chart(draw, f"{caption} design.csv has the figures.", height=4.2)


def _about_assumptions(study: Study) -> str:
    """Say which designs the decision study is about."""
    if not study.facets:
        if study.has_nested_raters:
            return "Here both are ICC(1,k), since the raters' harshness cannot be told from noise."
        return "Here G is ICC(3,k) and Phi is ICC(2,k). Go by Phi too if the items get different raters."
    raters = "raters of its own" if study.has_nested_raters else "the same raters"
    return (
        f"In the designs below, each item gets {raters}, who score it at every level. The raters and the levels are "
        "taken for samples of many that would do as well. With few of them, the figures are rough."
    )


def _smallest_designs(study: Study, most: int) -> Iterator[Table]:
    """Yield the table of the smallest designs that reach the target, if any does."""
    tables = []
    for coefficient, title in _TITLES.items():
        if sizes := study.smallest[coefficient][:most]:
            table = study.design_table(sizes)
            # The columns go by position, since a facet may have any name.
            table.columns = pd.Index([*map(str, range(len(study.size))), "g", "phi"])
            tables.append(table.assign(aim=title, scores=np.prod(sizes, axis=1)))
    if tables:
        counts = {str(place): name for place, name in enumerate(["raters", *study.facet_labels])}
        scores = {"scores": "scores an item"} if study.facets else {}
        headings = {"aim": "for", **counts, **scores, "g": "G", "phi": "Phi"}
        yield Table(pd.concat(tables, ignore_index=True), headings, f"Smallest designs that reach {TARGET}", decimals=3)
