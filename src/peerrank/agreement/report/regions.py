"""What a report says about boxes and segments: how they matched, each rater's misses and extras, and the consensus."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from peerrank.agreement.question import QuestionResult, RegionFacts
from peerrank.agreement.report import charts
from peerrank.agreement.report.columns import LIMITS, filled_columns, with_interval
from peerrank.data.ratings import count_rated_twice
from peerrank.report.charts import ACCENT
from peerrank.report.content import Block, Chart, Table
from peerrank.report.rounding import format_fixed, format_percent
from peerrank.wording import counted, quoted

if TYPE_CHECKING:
    from matplotlib.axes import Axes

CONSENSUS = (
    "The consensus counts the regions that most raters marked, and the alternative those that exactly half did. "
    "Confidence is the winning share in the item's closest vote. Agreement is F1, with the same label required."
)
_MAX_ROWS = 2_000
"""The most regions of the consensus that the page lists."""
_BIN_EDGES = np.linspace(0, 1, 41)
_RATER_HEADINGS = {
    "rater": "Rater",
    "reliability": "F1",
    **LIMITS,
    "reviews": "Judgements",
    "regions": "Regions",
    "misses": "Misses",
    "extras": "Extras",
    "precision": "Precision",
    "recall": "Recall",
    "overlap": "Mean overlap",
    "label_agreement": "Same label",
    "note": "Note",
}
_TERMINAL_COLUMNS = ("rater", "reliability", "low", "high", "regions", "misses", "extras", "overlap", "reviews")
_REGION_HEADINGS = {
    "task": "Task",
    "item": "Item",
    "label": "Label",
    "alternative": "Tied labels",
    "x": "x",
    "y": "y",
    "width": "Width",
    "height": "Height",
    "rotation": "Rotation",
    "start": "Start",
    "end": "End",
    "votes": "Marked by",
    "reviews": "Judgements",
}
_VARIANTS = {
    "region_f1": "pairwise F1 on the regions, whatever their labels",
    "region_overlap": "the mean intersection over union of the matched regions",
    "region_f1_labelled": "pairwise F1 on regions of the same label",
    "region_label_agreement": "the share of matched regions with the same label",
    "region_label_kappa": "Fleiss' kappa on the labels of the matched regions",
}


def about_matches(result: QuestionResult) -> Iterator[str]:
    """Yield sentences on what a match is, how close the matches are, and whether their labels agree."""
    facts = result.region_facts
    if facts is None or not facts.n_regions or not count_rated_twice(result.question.item):
        return
    rule = f"Two {_plural(facts)} match if they overlap by at least {result.settings['overlap']:g} (see --overlap)"
    if not len(facts.overlaps):
        yield f"{rule}, and no two do."
        return
    values = {name: estimate.value for name, estimate in result.coefficients.items()}
    findings = []
    if "region_overlap" in values:
        findings.append(f"overlap by {format_fixed(values['region_overlap'])} on average")
    if "region_label_agreement" in values:
        rule += ", whatever their labels"
        findings.append(f"have the same label {format_percent(values['region_label_agreement'])} of the time")
    yield f"{rule}. Those that match {', and '.join(findings)}." if findings else f"{rule}."


def about_raters(result: QuestionResult) -> Iterator[str]:
    """Yield a sentence on who has the most misses, and who the most extras."""
    raters = result.raters
    if result.region_facts is None or raters is None:
        return
    clauses = []
    for column in "misses", "extras":
        most = raters[column].max()
        leaders = raters["rater"][raters[column] == most]
        if most and len(leaders) == 1:
            clauses.append(f"{quoted(leaders.iloc[0])} has the most {column} ({most:,})")
    if clauses:
        yield f"{', and '.join(clauses)}. A miss is what most of the others marked, and an extra what none of them did."


def about_consensus(result: QuestionResult) -> Iterator[str]:
    """Yield a sentence on the size of the consensus."""
    if result.region_facts and "regions" in result.tables:
        regions = _count(result.region_facts, len(result.tables["regions"]))
        yield f"The consensus has {regions} that most of an item's raters marked, which --out saves as regions.csv."


def rater_table(weakest_first: pd.DataFrame, max_rows: int) -> Iterator[Table]:
    """Yield the terminal's table of raters, unless no two of them can be compared."""
    if weakest_first["reliability"].count():
        headings = {name: name for name in _TERMINAL_COLUMNS} | {"reliability": "f1"}
        title = "Raters, weakest first, by F1 against the other raters"
        yield Table(weakest_first, filled_columns(weakest_first, headings), title, most=max_rows)


def rater_blocks(weakest_first: pd.DataFrame) -> Iterator[Block]:
    """Yield the page's section on the raters."""
    yield (
        "Each rater is compared with the others on the same items. A miss is a region that most of the others marked "
        "and this rater did not, and an extra is one that none of the others marked. Precision is how often another "
        "rater has a match for this rater's region, and recall is the reverse."
    )
    yield Table(weakest_first, filled_columns(weakest_first, _RATER_HEADINGS))
    if weakest_first["reliability"].count() > 2:
        chart = charts.reliability_chart(weakest_first, "F1 against the other raters")
        yield replace(chart, caption="The raters' F1, weakest first, each with its interval.")


def overlap_blocks(result: QuestionResult) -> Iterator[Block]:
    """Yield a histogram of the overlaps of the matched regions."""
    facts = result.region_facts
    if facts is None or not len(facts.overlaps):
        return
    threshold = result.settings["overlap"]

    def draw(axes: "Axes") -> None:
        axes.hist(facts.overlaps, _BIN_EDGES.tolist(), color=ACCENT, rwidth=0.9)
        axes.axvline(threshold, color="grey", linestyle="--", linewidth=1)
        axes.set(xlabel="overlap, as intersection over union", ylabel="matches", xlim=(0, 1))
        axes.yaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
        axes.grid(axis="y")

    caption = (
        f"How closely the matched {_plural(facts)} overlap. If many lie just right of the dashed threshold, more lie "
        "just left of it, and count as misses or extras although the raters saw the same thing."
    )
    yield Chart(draw, caption, 2.6)


def consensus_blocks(result: QuestionResult) -> Iterator[Block]:
    """Yield the page's section on the regions of the consensus."""
    table = result.tables.get("regions")
    if table is None or table.empty:
        return
    text = "These are the regions that most of an item's raters marked. Each edge is the median of theirs."
    if len(table) > _MAX_ROWS:
        text += f" The first {_MAX_ROWS:,} are here, and all are in regions.csv."
    yield text
    shown = table.head(_MAX_ROWS).fillna({"label": "(tie)"})
    if table["task"].nunique() < 2:
        shown = shown.drop(columns="task")
    if "rotation" in table and not table["rotation"].any():
        shown = shown.drop(columns="rotation")
    yield Table(shown, filled_columns(shown, _REGION_HEADINGS))


def describe_methods(result: QuestionResult, settings: Mapping[str, Any]) -> Iterator[str]:
    """Yield the sentences of the methods paragraph for a question of regions."""
    question = result.question
    facts = result.region_facts
    assert facts is not None
    raters = "Unidentified raters" if question.anonymous else counted(len(question.raters), "rater")
    yield (
        f"{raters} marked {_count(facts, facts.n_regions)} in {counted(len(question.items), 'item')} on "
        f"{quoted(question.name)}; {count_rated_twice(question.item):,} items had two or more raters."
    )
    yield (
        f"Every two raters' {_plural(facts)} were matched one to one by the Hungarian method, so that as many as "
        f"possible had an intersection over union of at least {result.settings['overlap']:g}."
    )
    figures = [
        f"{_VARIANTS[name]} = {with_interval(estimate.value, estimate.low, estimate.high)}"
        for name, estimate in sorted(result.coefficients.items(), key=lambda entry: entry[0] != result.lead)
        if not np.isnan(estimate.value)
    ]
    if figures:
        yield f"Agreement was measured by {figures[0]}."
    if len(figures) > 1:
        yield f"We also computed {'; '.join(figures[1:])}."
    if figures and settings["intervals"]:
        yield f"Brackets give {settings['interval'] * 100:g}% score intervals, with items as the sampled unit."
    if "consensus" in result.settings:
        yield "The consensus holds the regions that a majority of an item's raters marked."


def _plural(facts: RegionFacts) -> str:
    return "segments" if facts.are_segments else "boxes"


def _count(facts: RegionFacts, count: int) -> str:
    return counted(count, "segment" if facts.are_segments else "box", _plural(facts))
