"""The short result that `peerrank grade` prints."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from peerrank.grading.findings import Findings, QuestionResult
from peerrank.grading.report.camps import camps_table
from peerrank.grading.report.sentences import describe_grading, describe_results, describe_scale
from peerrank.grading.report.tables import items_table, next_pairs_table, questions_table, raters_table, regrade_table
from peerrank.report.charts import tick_label
from peerrank.report.content import Block, Table
from peerrank.report.reading import reading_summary

MAX_QUESTIONS_IN_FULL = 3
"""With more questions than this, each gets one row of a table, and no tables of its own."""
_MAX_TASKS_SHOWN = 5
_ROWS_FOR_ALL_TASKS = 12
"""The tasks that are shown share about this many rows of items."""
_MIN_ROWS_FOR_A_TASK = 3


def build_overview(findings: Findings) -> list[Block]:
    """Return what was read, each main question's results, and any suggestions for what to grade or judge next."""
    questions = findings.questions
    in_full = _choose_questions_in_full(findings)
    blocks: list[Block] = [reading_summary(findings.counts, findings.settings)]
    for graded in in_full:
        blocks += _question_blocks(graded, findings.settings, with_heading=len(questions) > 1)
    if len(in_full) < len(questions):
        blocks.append(questions_table(questions[len(in_full) :]))
        blocks.append("With --out, each of these has its own tables in the report.")
    if findings.regrade is not None:
        blocks.append(regrade_table(findings.regrade, questions[0].items, title="For staff to grade next", most=20))
    if findings.next_pairs is not None:
        blocks.append(next_pairs_table(findings.next_pairs, title="Pairs to judge next", most=5))
    return blocks


def _choose_questions_in_full(findings: Findings) -> Sequence[QuestionResult]:
    if findings.has_rubric:
        return findings.questions[:1]
    if len(findings.questions) > MAX_QUESTIONS_IN_FULL:
        return []
    return findings.questions


def _question_blocks(graded: QuestionResult, settings: Mapping[str, Any], *, with_heading: bool) -> list[Block]:
    lines = [f"== {graded.name} =="] if with_heading else []
    lines.append(describe_grading(graded, settings))
    if graded.evidence == "scores":
        lines.append(f"Scale: {describe_scale(graded)}.")
    lines += describe_results(graded, settings)

    blocks: list[Block] = ["\n".join(lines), _short_items_table(graded, settings)]
    if graded.camps is not None:
        blocks.append(camps_table(graded, title="Two camps of raters"))
    if graded.raters["reliability"].nunique() > 1:
        blocks.append(raters_table(graded.raters[::-1], title="Least reliable raters", most=5))
    return blocks


def _short_items_table(graded: QuestionResult, settings: Mapping[str, Any]) -> Table:
    """Return the table of items, cut down to fit a terminal."""
    table = items_table(graded, settings)
    # There is no room for the second interval, whose typical width the sentences give.
    columns = {name: heading for name, heading in table.columns.items() if name not in ("staff_low", "staff_high")}
    table = replace(table, columns=columns)
    if "title" in columns:
        table = replace(table, frame=table.frame.assign(title=graded.items["title"].map(tick_label)))

    n_tasks = graded.items["task"].nunique()
    if n_tasks == 1:
        return table
    # The best items of several tasks tell more than ten items of the first, so they move to the top.
    rows_for_a_task = max(_ROWS_FOR_ALL_TASKS // min(n_tasks, _MAX_TASKS_SHOWN), _MIN_ROWS_FOR_A_TASK)
    best = table.frame.groupby("task", sort=False).head(rows_for_a_task).head(rows_for_a_task * _MAX_TASKS_SHOWN)
    return replace(table, frame=pd.concat([best, table.frame.drop(best.index)]), most=len(best))
