"""The content of the grading report."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from peerrank.grading.flags import DOUBTED
from peerrank.grading.report.camps import camp_blocks
from peerrank.grading.report.charts import ranking_chart, raters_chart
from peerrank.grading.report.sentences import explanations, findings, scale_in_words, typical_margin, what_was_done
from peerrank.grading.report.tables import items_table, raters_table, regrade_table, review_headings
from peerrank.grading.tables import QuestionResult
from peerrank.report.content import Block, Details, Facts, Page, Section, Table
from peerrank.report.reading import reading_facts

_MAX_CHARTS = 6
_FLAGS = {
    "careless": "Their reviews show no sign of following the work. This is evidence, not proof: read them first.",
    "same score for everyone": "They gave one score throughout, to work that others told apart.",
    "reversed": "They seem to have read the scale the wrong way round.",
    "harsh": "They mark clearly below the other raters. That is no fault in itself.",
    "lenient": "They mark clearly above the other raters. That is no fault in itself.",
    "too few reviews to tell": "Too little of their work can be set beside other raters'.",
}


def page(
    graded: Sequence[QuestionResult],
    regrade: pd.DataFrame | None,
    gradebook: pd.DataFrame | None,
    counts: Mapping[str, Any],
    settings: Mapping[str, Any],
    warnings: Sequence[str],
) -> Page:
    several = len(graded) > 1
    summary = [f"{one.name}: " * several + what_was_done(one, settings) for one in graded]
    scales = {f"Scale of {one.name}" if several else "Scale": scale_in_words(one) for one in graded}
    sections = [Section("What was read", [Facts({**reading_facts(counts, settings), **scales})])]
    for number, one in enumerate(graded):
        charts = max(_MAX_CHARTS // len(graded), number < _MAX_CHARTS)
        lead: list[Block] = [*findings(one, settings)] if several else []
        sections.append(Section(one.name if several else "Ranking", lead + _ranking(one, settings, charts)))
        if one.camps is not None:
            sections.append(Section(f"Camps of {one.name}" if several else "Camps", camp_blocks(one)))
        if len(one.raters):
            sections.append(Section(f"Raters of {one.name}" if several else "Raters", _raters(one, charted=charts > 0)))
    if regrade is not None:
        advice = "Grading these by hand should remove the most error. Give the grades back with --gold."
        sections.append(Section("For staff to grade next", [advice, regrade_table(regrade)]))
    if gradebook is not None:
        sections.append(Section("Gradebook", [Table(gradebook.loc[:, ~gradebook.columns.duplicated()])]))
    return Page(
        title="Grading report",
        subtitle=settings["source"],
        summary=summary if several else summary + findings(graded[0], settings),
        figures=_figures(graded, counts),
        warnings=warnings,
        sections=sections,
    )


def _figures(graded: Sequence[QuestionResult], counts: Mapping[str, Any]) -> dict[str, str]:
    figures = {"Items": f"{counts['items']:,}", "Judgements": f"{counts['judgements']:,}"}
    if any(len(one.raters) for one in graded):
        figures["Raters"] = f"{counts['raters']:,}"
    if len(graded) == 1 and graded[0].has_intervals:
        figures["Typical margin of a score"] = f"±{typical_margin(graded[0]):.{graded[0].decimals}f}"
    if any("p_careless" in one.raters for one in graded):
        doubted = {rater for one in graded for rater in one.raters["rater"][one.raters["flag"].isin(DOUBTED)]}
        figures["Raters worth a look"] = f"{len(doubted):,}"
    return figures


def _ranking(graded: QuestionResult, settings: Mapping[str, Any], most_charts: int) -> list[Block]:
    items, reviews = graded.items, graded.reviews
    sizes = items["task"].value_counts(sort=False)
    charted = sizes.index[sizes.index.isin(sizes.nlargest(most_charts).index)]
    blocks: list[Block] = [
        ranking_chart(
            items[items["task"] == task],
            graded,
            task if len(sizes) > 1 else "",
            settings["cutoff"],
            settings["interval"],
        )
        for task in charted
    ]
    if 0 < len(charted) < len(sizes):
        blocks.append(f"The largest {len(charted)} of the {len(sizes):,} tasks are drawn; the table has them all.")
    details = Details(reviews, reviews["item"], review_headings(graded), explanations(graded, settings["method"]))
    return [
        *blocks,
        "Click a row for the reviews behind its score, or a heading to sort.",
        items_table(graded, settings, details=details),
    ]


def _raters(graded: QuestionResult, *, charted: bool) -> list[Block]:
    raters = graded.raters
    measure = raters["measure"].iloc[0]
    if measure == "not estimated":
        return ["Reliabilities were not estimated.", raters_table(raters.drop(columns="reliability"))]
    meanings = {flag: meaning for flag, meaning in _FLAGS.items() if (raters["flag"] == flag).any()}
    charted &= graded.camps is None or raters["weight"].nunique() > 1  # Camps that count alike draw a flat line.
    return [
        *([raters_chart(graded)] if charted else []),
        f"Reliability is the method's own figure ({measure}), higher for better raters. The least reliable come first.",
        raters_table(raters[::-1]),
        *([Facts(meanings)] if meanings else []),
    ]
