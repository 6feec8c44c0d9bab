"""The short result that `peerrank grade` prints."""

from dataclasses import replace
from typing import TYPE_CHECKING

import pandas as pd

from peerrank.grading.report.camps import camps_table
from peerrank.grading.report.sentences import findings, scale_in_words, what_was_done
from peerrank.grading.report.tables import items_table, questions_table, raters_table, regrade_table
from peerrank.report.charts import tick_label
from peerrank.report.content import Block, Table
from peerrank.report.reading import reading_summary

if TYPE_CHECKING:
    from peerrank.grading.result import GradeResult

MANY = 3
"""More questions than this get a row each, not a table each."""
_TASKS_SHOWN = 5


def overview(result: "GradeResult") -> list[Block]:
    graded, settings = result._graded, result.settings
    in_full = graded[:1] if "rubric" in settings else [] if len(graded) > MANY else graded
    blocks: list[Block] = [reading_summary(result.counts, settings)]
    for one in in_full:
        heading = [f"== {one.name} =="] if len(graded) > 1 else []
        scale = [f"Scale: {scale_in_words(one)}."] if one.evidence == "scores" else []
        blocks.append("\n".join([*heading, what_was_done(one, settings), *scale, *findings(one, settings)]))
        table = items_table(one, settings)
        # The terminal has no room for the second interval, whose typical width the findings give.
        columns = {name: heading for name, heading in table.columns.items() if name not in ("staff_low", "staff_high")}
        table = replace(table, columns=columns)
        if "title" in table.columns:
            table = replace(table, frame=one.shown.assign(title=one.items["title"].map(tick_label)))
        tasks = one.items["task"].nunique()
        if tasks > 1:  # The best of several tasks tell more than ten of the first.
            each = max(12 // min(tasks, _TASKS_SHOWN), 3)
            best = table.frame.groupby("task", sort=False).head(each).head(each * _TASKS_SHOWN)
            table = replace(table, frame=pd.concat([best, table.frame.drop(best.index)]), most=len(best))
        blocks.append(table)
        if one.camps is not None:
            blocks.append(camps_table(one, title="Two camps of raters"))
        if len(one.raters) and one.raters["reliability"].nunique() > 1:
            blocks.append(raters_table(one.raters[::-1], title="Least reliable raters", most=5))
    if len(in_full) < len(graded):
        blocks += [
            questions_table(graded[len(in_full) :]),
            "With --out, each of these has its own tables in the report.",
        ]
    if result.regrade is not None:
        blocks.append(regrade_table(result.regrade, title="For staff to grade next", most=20))
    if result.next_pairs is not None:
        blocks.append(Table(result.next_pairs.rename(columns=str.capitalize), title="Pairs to judge next", most=5))
    return blocks
