"""The content of the grading report."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import pandas as pd

from peerrank.grading.flags import DOUBTED
from peerrank.grading.report.camps import camp_blocks
from peerrank.grading.report.charts import ranking_chart, raters_chart
from peerrank.grading.report.explanations import explanations
from peerrank.grading.report.friends import friends_blocks
from peerrank.grading.report.overview import MANY
from peerrank.grading.report.pairs import TERMS, pair_blocks
from peerrank.grading.report.sentences import (
    cutoff_lines,
    findings,
    scale_in_words,
    typical_margin,
    what_was_done,
    who_leads,
)
from peerrank.grading.report.tables import (
    items_table,
    own_reviews,
    questions_table,
    raters_table,
    regrade_table,
    review_headings,
)
from peerrank.grading.tables import QuestionResult
from peerrank.report.content import MAX_ROWS, Block, Details, Facts, Page, Section, Table
from peerrank.report.reading import reading_facts

if TYPE_CHECKING:
    from peerrank.grading.result import GradeResult

_MAX_CHARTS = 6
_FLAGS = {
    "careless": "Their reviews do not follow the other raters'. They may still be right, so read them first.",
    "same score for everyone": "They gave one score throughout, to work that others told apart.",
    "reversed": "They seem to have read the scale the wrong way round.",
    "favours one side": "They choose the left, or the right, far more often than the items explain.",
    "harsh": "They mark clearly below the other raters. That is no fault in itself.",
    "lenient": "They mark clearly above the other raters. That is no fault in itself.",
    "too few reviews to tell": "Too little of their work can be set beside other raters'.",
}
_TERMS = {
    "score": ("Score", "The best estimate of the item's result, from all the reviews."),
    "se": (
        "Low, High, margin",
        "The interval: the range in which the result likely lies. The margin is half its width.",
    ),
    "staff_low": (
        "Staff low, Staff high",
        "Where a teacher's own grade would probably fall. It is wider, since peers share errors that they cannot see.",
    ),
    "rank_low": ("Best and worst rank", "The places that the item could well hold. 'Safely' means at least 9 to 1."),
    "p_careless": ("Reliability", "How closely a rater follows the quality of the work: 1 is perfectly, 0 not at all."),
    "weight": ("Weight", "How much a rater's reviews count: 1 is typical, and 0 says nothing about the work."),
    "position": ("Log odds, lean", "At 0.4 the left of two equals wins 60% of the time, and at -0.4 the right does."),
    "bias": ("Bias", "What a rater tends to add to a score, beside other raters of the same work."),
}


def page(result: "GradeResult") -> Page:
    graded, counts, settings = result._graded, result.counts, result.settings
    several, headline = len(graded) > 1, len(graded) == 1 or "rubric" in settings
    scales = {f"Scale of {one.name}" if several else "Scale": scale_in_words(one) for one in graded}
    read: list[Block] = [Facts({**reading_facts(counts, settings), **scales})]
    if "rubric" in settings:
        rubric = pd.DataFrame(settings["rubric"])
        headings = {"task": "Task"} if rubric["task"].any() else {}
        read.append(
            Table(rubric, headings | {"name": "Criterion", "maximum": "Out of", "weight": "Weight"}, "The rubric")
        )
    sections = [Section("What was read", read)]
    if several:
        sections.append(Section("Questions", [questions_table(graded)]))
    for number, one in enumerate(graded):
        # The questions share the charts. When there are too few to go round, the first questions get one each.
        charts = max(_MAX_CHARTS // len(graded), 1) if number < _MAX_CHARTS else 0
        lead: list[Block] = [] if headline and number == 0 else [*findings(one, settings)]
        of = f" of {one.name}" * several
        sections.append(Section(one.name if several else "Ranking", lead + _ranking(one, settings, charts)))
        if one.camps is not None:
            sections.append(Section(f"Camps{of}", camp_blocks(one)))
        if blocks := pair_blocks(one):
            sections.append(Section(f"Bias and fit{of}", blocks))
        if len(one.raters):
            sections.append(Section(f"Raters{of}", _raters(one, charted=charts > 0)))
    if result.friends is not None:
        sections.append(Section("Raters who mark each other up", friends_blocks(result.friends)))
    if result.regrade is not None:
        advice = "Grading these by hand should remove the most error. Give the grades back with --gold."
        sections.append(Section("For staff to grade next", [advice, regrade_table(result.regrade)]))
    if result.next_pairs is not None:
        advice = "Add a column `winner` to next_pairs.csv as these are judged, and give it beside the earlier rounds."
        sections.append(
            Section("Pairs to judge next", [advice, Table(result.next_pairs.rename(columns=str.capitalize))])
        )
    if result.gradebook is not None:
        book = result.gradebook.loc[:, ~result.gradebook.columns.duplicated()]
        headings = {name: str(name)[:1].upper() + str(name)[1:].replace("_", " ") for name in book}
        sections.append(Section("Gradebook", [Table(book, headings)]))
    used = {name for one in graded for table in (one.items, one.raters) for name in table if table[name].notna().any()}
    terms = {term: meaning for name, (term, meaning) in _TERMS.items() if name in used}
    if result.reviews is not None:
        terms["Pull"] = "A score is drawn towards the class by moving weight to its review that lies furthest that way."
    terms |= TERMS if "infit" in used else {}
    return Page(
        title="Grading report",
        subtitle=settings["source"],
        summary=_summary(graded, settings, headline=headline),
        figures=_figures(graded[:1] if headline else graded, counts),
        warnings=result.warnings,
        sections=[*sections, Section("What the terms mean", [Facts(terms)])],
    )


def _summary(graded: Sequence[QuestionResult], settings: Mapping[str, Any], *, headline: bool) -> list[str]:
    """All about the first question if it is the `headline`, else the answer to each of the first few."""
    if headline:
        named = f"{graded[0].name}: " * (len(graded) > 1)
        return [named + what_was_done(graded[0], settings), *findings(graded[0], settings)]
    return [
        f"{one.name}: {what_was_done(one, settings)} {who_leads(one, settings) or ''}".rstrip() for one in graded[:MANY]
    ]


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
            cutoff_lines(settings) if "p_cutoff" in items or "band" in items else {},
            settings["interval"],
        )
        for task in charted
    ]
    if 0 < len(charted) < len(sizes):
        blocks.append(f"The largest {len(charted)} of the {len(sizes):,} tasks are drawn.")
    details = Details(
        reviews, reviews["item"], review_headings(graded), explanations(graded, settings["method"], MAX_ROWS)
    )
    return [
        *blocks,
        "Click a row for the reviews behind its score, or a heading to sort.",
        items_table(graded, settings, details=details),
    ]


def _raters(graded: QuestionResult, *, charted: bool) -> list[Block]:
    raters = graded.raters
    measure = raters["measure"].iloc[0]
    if measure == "not estimated":
        return [
            "Reliabilities were not estimated.",
            raters_table(raters.drop(columns="reliability"), details=own_reviews(graded, raters)),
        ]
    raters = raters[::-1].sort_values("flag", key=lambda flag: ~flag.isin(DOUBTED), kind="stable")
    meanings = {flag: meaning for flag, meaning in _FLAGS.items() if (raters["flag"] == flag).any()}
    charted &= raters["weight"].nunique() > 1 or raters["bias"].notna().any()  # Else it is a flat line.
    return [
        *([raters_chart(graded)] if charted else []),
        f"Reliability is the method's own figure ({measure}), higher for better raters. Those worth a look come "
        "first, then the least reliable. Click a row for that rater's reviews.",
        raters_table(raters, details=own_reviews(graded, raters)),
        *([Facts(meanings)] if meanings else []),
    ]
