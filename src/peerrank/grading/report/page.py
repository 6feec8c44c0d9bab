"""The content of the grading report, section by section."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from peerrank.grading import flags
from peerrank.grading.findings import Findings, QuestionResult
from peerrank.grading.report import close_calls
from peerrank.grading.report.camps import camp_blocks
from peerrank.grading.report.charts import ranking_chart, raters_chart
from peerrank.grading.report.explanations import explain_scores
from peerrank.grading.report.overview import MAX_QUESTIONS_IN_FULL
from peerrank.grading.report.pairs import PAIR_GLOSSARY, pair_blocks
from peerrank.grading.report.sentences import (
    cutoffs_by_name,
    describe_findings,
    describe_grading,
    describe_leaders,
    describe_method,
    describe_scale,
    find_close_calls,
    typical_margin,
)
from peerrank.grading.report.tables import (
    arrange_for_page,
    friends_blocks,
    gradebook_table,
    items_table,
    next_pairs_table,
    questions_table,
    raters_table,
    regrade_table,
    review_headings,
    reviews_by_rater,
    rubric_table,
)
from peerrank.report.content import MAX_ROWS, Block, Chart, Details, Facts, Page, Section
from peerrank.report.reading import reading_facts
from peerrank.report.rounding import format_fixed

_MAX_RANKING_CHARTS = 6
_MEANING_OF_FLAG = {
    flags.CARELESS: "Their reviews do not follow the other raters'. They may still be right, so read them first.",
    flags.SAME: "They gave one score throughout, to work that others told apart.",
    flags.REVERSED: "They seem to have read the scale the wrong way round.",
    flags.ONE_SIDED: "They choose the left, or the right, far more often than the items explain.",
    flags.HARSH: "They mark clearly below the other raters. That is no fault in itself.",
    flags.LENIENT: "They mark clearly above the other raters. That is no fault in itself.",
    flags.TOO_FEW: "Too few of their reviews can be compared with other raters' reviews.",
}
_GLOSSARY_BY_COLUMN = {
    "score": {"Score": "The best estimate of the item's result, from all the reviews."},
    "se": {
        "Low, High, margin": "The interval: the range in which the result probably lies. The margin is half its width."
    },
    "staff_low": {
        "Staff low, Staff high": "Where the organiser's own grade would probably fall. This interval is wider, since "
        "peers share errors that they cannot see."
    },
    "rank_low": {"Best and worst rank": "The range of places that the item could well hold, given the uncertainty."},
    "p_careless": {"Reliability": "How closely a rater follows the quality of the work: 1 is perfectly, 0 not at all."},
    "weight": {"Weight": "How much a rater's reviews count: 1 is typical, and at 0 they do not count."},
    "position": {
        "Log odds, lean": "At 0.4, the left of two equal items wins 60% of the time. At -0.4, the right one does."
    },
    "bias": {"Bias": "What a rater tends to add to a score, compared with other raters of the same work."},
    "share": {"Pull": "A score is drawn towards the class by moving weight to its review that lies furthest that way."},
    "infit": PAIR_GLOSSARY,
}
"""The terms that the report explains if some table has values in this column."""


def build_page(findings: Findings) -> Page:
    """Return the content of `report.html`. What the reader must decide comes first, and what was read comes last."""
    questions = findings.questions
    # A lone question, or a rubric's total, is the main result, and the summary describes it in full.
    has_main_question = len(questions) == 1 or findings.has_rubric

    sections = _decision_sections(findings)
    if len(questions) > 1:
        sections.append(Section("Questions", [questions_table(questions)]))
    for number, graded in enumerate(questions):
        # The questions share the charts. When there are too few to go round, the first questions get one each.
        max_charts = max(_MAX_RANKING_CHARTS // len(questions), 1) if number < _MAX_RANKING_CHARTS else 0
        sections += _question_sections(
            graded,
            findings.settings,
            max_charts=max_charts,
            is_only_question=len(questions) == 1,
            is_in_summary=has_main_question and number == 0,
        )
    if findings.gradebook is not None:
        decimals = max(graded.decimals for graded in questions)
        sections.append(Section("Gradebook", [gradebook_table(findings.gradebook, decimals)]))
    sections.append(_reading_section(findings))
    sections.append(Section("What the terms mean", [_glossary(questions)]))
    return Page(
        title="Grading report",
        subtitle=findings.settings["source"],
        summary=_summarise(questions, findings.settings, has_main_question=has_main_question),
        figures=_headline_figures(questions[:1] if has_main_question else questions, findings.counts),
        warnings=findings.warnings,
        sections=sections,
    )


def _summarise(
    questions: Sequence[QuestionResult], settings: Mapping[str, Any], *, has_main_question: bool
) -> list[str]:
    """Describe the main question in full or, if there is none, name the leaders of the first few questions."""
    if has_main_question:
        main = questions[0]
        heading = f"{main.name}: " if len(questions) > 1 else ""
        return [heading + describe_grading(main, settings), *describe_findings(main, settings)]
    summary = []
    for graded in questions[:MAX_QUESTIONS_IN_FULL]:
        leaders = describe_leaders(graded, settings) or ""
        summary.append(f"{graded.name}: {describe_grading(graded, settings)} {leaders}".rstrip())
    return summary


def _headline_figures(questions: Sequence[QuestionResult], counts: Mapping[str, Any]) -> dict[str, str]:
    first = questions[0]
    figures = {"Items": f"{counts['items']:,}"}
    if len(questions) == 1 and close_calls.has_line(first):
        figures["Close calls"] = f"{len(find_close_calls(first.items)):,}"
    else:
        figures["Judgements"] = f"{counts['judgements']:,}"
    if any(len(graded.raters) for graded in questions):
        figures["Raters"] = f"{counts['raters']:,}"
    if len(questions) == 1 and first.has_intervals:
        figures["Typical margin of a score"] = f"±{format_fixed(typical_margin(first), first.decimals)}"
    if any("p_careless" in graded.raters for graded in questions):
        doubted: set[str] = set()
        for graded in questions:
            doubted.update(graded.raters["rater"][graded.raters["flag"].isin(flags.DOUBTED)])
        figures["Raters worth a look"] = f"{len(doubted):,}"
    return figures


def _reading_section(findings: Findings) -> Section:
    facts = dict(reading_facts(findings.counts, findings.settings))
    for graded in findings.questions:
        label = f"Scale of {graded.name}" if len(findings.questions) > 1 else "Scale"
        facts[label] = describe_scale(graded)
    blocks: list[Block] = [Facts(facts)]
    if findings.has_rubric:
        blocks.append(rubric_table(findings.settings["rubric"]))
    return Section("What was read", blocks)


def _question_sections(
    graded: QuestionResult, settings: Mapping[str, Any], *, max_charts: int, is_only_question: bool, is_in_summary: bool
) -> list[Section]:
    """Return the sections on one question: its ranking, and any camps, effects and raters."""
    ranking: list[Block] = [] if is_in_summary else [*describe_findings(graded, settings)]
    ranking += _ranking_charts(graded, settings, max_charts)
    ranking += describe_method(graded)
    notes = explain_scores(graded, settings["method"], MAX_ROWS)
    reviews = Details(graded.reviews, graded.reviews["item"], review_headings(graded), notes)
    ranking.append("Click a row for the reviews behind its score, or a heading to sort.")
    ranking.append(arrange_for_page(items_table(graded, settings, details=reviews)))

    sections = [Section("Ranking" if is_only_question else graded.name, ranking)]
    of_question = "" if is_only_question else f" of {graded.name}"
    if graded.camps is not None:
        sections.append(Section(f"Camps{of_question}", camp_blocks(graded)))
    about_pairs = pair_blocks(graded)
    if about_pairs:
        sections.append(Section(f"Bias and fit{of_question}", about_pairs))
    if len(graded.raters):
        sections.append(Section(f"Raters{of_question}", _rater_blocks(graded, may_chart=max_charts > 0)))
    return sections


def _ranking_charts(graded: QuestionResult, settings: Mapping[str, Any], max_charts: int) -> list[Block]:
    """Return a chart for each of the largest tasks, in the order of the tasks."""
    items = graded.items
    task_sizes = items["task"].value_counts(sort=False)
    largest_tasks = task_sizes.nlargest(max_charts).index
    charted_tasks = task_sizes.index[task_sizes.index.isin(largest_tasks)]
    blocks: list[Block] = []
    for task in charted_tasks:
        title = task if len(task_sizes) > 1 else ""
        blocks.append(task_chart(graded, settings, task, title))
    if 0 < len(charted_tasks) < len(task_sizes):
        blocks.append(f"The largest {len(charted_tasks)} of the {len(task_sizes):,} tasks are drawn.")
    return blocks


def task_chart(graded: QuestionResult, settings: Mapping[str, Any], task: str, title: str) -> Chart:
    """Return the chart of one task's ranking."""
    items = graded.items
    cutoffs = cutoffs_by_name(graded, settings)
    return ranking_chart(items[items["task"] == task], graded, title, cutoffs, settings["interval"])


def _rater_blocks(graded: QuestionResult, *, may_chart: bool) -> list[Block]:
    raters = graded.raters
    measure = raters["measure"].iloc[0]
    if measure == "not estimated":
        table = raters_table(raters.drop(columns="reliability"), details=reviews_by_rater(graded, raters))
        return ["Reliabilities were not estimated.", table]

    raters = _put_doubted_first(raters[::-1])
    blocks: list[Block] = []
    # With equal weights and no biases, the chart would be a flat line.
    if may_chart and (raters["weight"].nunique() > 1 or raters["bias"].notna().any()):
        blocks.append(raters_chart(graded))
    blocks.append(
        f"Reliability is the method's own figure ({measure}), and is higher for better raters. The raters who are "
        "worth a look come first, and then the least reliable. Click a row for that rater's reviews."
    )
    table = raters_table(raters, details=reviews_by_rater(graded, raters))
    blocks.append(arrange_for_page(table, first=("rater", "flag")))
    meanings = {flag: meaning for flag, meaning in _MEANING_OF_FLAG.items() if (raters["flag"] == flag).any()}
    if meanings:
        blocks.append(Facts(meanings))
    return blocks


def _put_doubted_first(raters: pd.DataFrame) -> pd.DataFrame:
    return raters.sort_values("flag", key=lambda flag: ~flag.isin(flags.DOUBTED), kind="stable")


def _decision_sections(findings: Findings) -> list[Section]:
    """Return the sections that the reader may act on: close calls, friends, regrades and the next pairs."""
    sections = []
    # Under a rubric, only the total decides anything.
    deciding = findings.questions[:1] if findings.has_rubric else findings.questions
    tables = []
    for graded in deciding:
        if len(find_close_calls(graded.items)):
            title = graded.name if len(deciding) > 1 else ""
            tables.append(close_calls.close_calls_table(graded, findings.settings, title))
    if tables:
        sections.append(Section("Close calls", [close_calls.INTRODUCTION, *tables]))
    if findings.friends is not None:
        sections.append(Section("Raters who mark each other up", friends_blocks(findings.friends)))
    if findings.regrade is not None:
        advice = "Grading these by hand should remove the most error. Then run again with those grades as --gold."
        table = arrange_for_page(regrade_table(findings.regrade, findings.questions[0].items))
        sections.append(Section("For staff to grade next", [advice, table]))
    if findings.next_pairs is not None:
        advice = (
            "As these pairs are judged, add a column `winner` to next_pairs.csv. Then grade that file together with "
            "the earlier rounds."
        )
        sections.append(Section("Pairs to judge next", [advice, next_pairs_table(findings.next_pairs)]))
    return sections


def _glossary(questions: Sequence[QuestionResult]) -> Facts:
    """Explain the terms that this report uses."""
    used_columns = set()
    for graded in questions:
        for table in (graded.items, graded.raters):
            used_columns |= {column for column in table if table[column].notna().any()}
        if graded.fit.terms is not None:
            used_columns.add("share")
    glossary: dict[str, str] = {}
    for column, terms in _GLOSSARY_BY_COLUMN.items():
        if column in used_columns:
            glossary |= terms
    return Facts(glossary)
