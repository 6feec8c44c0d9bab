"""The short result that `peerrank agree` prints."""

from collections.abc import Iterator, Mapping, Sequence
from textwrap import fill
from typing import Any

import pandas as pd

from peerrank.agreement.report import generalizability, groups, models, regions
from peerrank.agreement.report.coefficients import brief_coefficients, rater_kappa_name
from peerrank.agreement.report.columns import filled_columns
from peerrank.agreement.report.methods import write_methods
from peerrank.agreement.report.sentences import summarise
from peerrank.agreement.report.soft import measure_table
from peerrank.agreement.report.two_raters import side_by_side_tables
from peerrank.agreement.report.view import QuestionView, about_questions, question_table
from peerrank.report.content import Block, Table
from peerrank.report.reading import reading_summary

_WIDTH = 110
"""Paragraphs are wrapped at this many characters."""
_MAX_IN_FULL = 3
"""With more questions than this, each gets only a row of one table."""
_COEFFICIENT_COLUMNS = ("coefficient", "value", "low", "high", "items", "note")
_RATER_COLUMNS = (
    "rater",
    "reliability",
    "low",
    "high",
    "agreement",
    "bias",
    "gold_accuracy",
    "weight",
    "reviews",
    "flag",
)
_ITEM_COLUMNS = ("task", "item", "text", "label", "confidence", "alternative", "range", "reviews")


def build_overview(
    views: Sequence[QuestionView], counts: Mapping[str, Any], settings: Mapping[str, Any], queue: pd.DataFrame | None
) -> list[Block]:
    """Return what was read, each question's result, and the queue and the methods if they were asked for."""
    blocks: list[Block] = []
    if len(views) > _MAX_IN_FULL:
        table = question_table(views)
        blocks += [
            about_questions(views),
            Table(table, _headings(table, table.columns), "Questions, weakest first", most=15),
            "To see one question in full, name it with --value. The files that --out writes have them all.",
        ]
    else:
        for view in views:
            blocks += _question_blocks(view, max_rows=8 if len(views) == 1 else 3)
    if queue is not None:
        blocks += groups.queue_blocks(queue, max_rows=5)
    if settings.get("methods"):
        blocks += write_methods([view.result for view in views], settings)
    return [reading_summary(counts, settings), *map(_wrap, blocks)]


def _question_blocks(view: QuestionView, max_rows: int) -> Iterator[Block]:
    result = view.result
    named_by_user = bool(view.settings["coefficients"])
    shown = list(result.coefficients) if named_by_user else brief_coefficients(result)
    yield f"{view.name}: {view.design}"
    yield "\n".join(summarise(result, view.settings, shown))

    # A user who names models asks about those, so the people's tables are left to the page.
    has_models = "models" in result.tables
    if shown and (named_by_user or not has_models):
        yield from _coefficient_blocks(view, shown)
    yield from generalizability.terminal_blocks(view)
    yield from measure_table(result)
    yield from groups.group_table(result)
    if "pair" in view.settings:
        yield from side_by_side_tables(result)
    if has_models:
        yield from models.terminal_tables(result)
        return
    if result.raters is not None and result.region_facts:
        yield from regions.rater_table(view.weakest_raters, max_rows)
    elif result.raters is not None:
        yield from _rater_table(view, max_rows)
    if result.items is not None:
        disputed = view.disputed_items
        table = view.item_rows(disputed[: min(max_rows, 5)], max_text_length=40)
        yield Table(table, _headings(table, _ITEM_COLUMNS), f"Most disputed items ({len(disputed):,} in all)")


def _coefficient_blocks(view: QuestionView, shown: Sequence[str]) -> Iterator[Block]:
    table = view.coefficient_rows(shown)
    yield Table(table, _headings(table, _COEFFICIENT_COLUMNS), decimals=3, most=len(table))
    n_hidden = len(view.result.coefficients) - len(shown)
    if n_hidden:
        yield f"The other {n_hidden} coefficients are in the saved agreement.csv and report.html (see --out)."


def _rater_table(view: QuestionView, max_rows: int) -> Iterator[Table]:
    """Yield the weakest raters, unless there is no figure to rank them by."""
    table = view.weakest_raters
    headings = _headings(table, _RATER_COLUMNS)
    title = "Raters, weakest first"
    if "reliability" in headings:
        headings["reliability"] = table["measure"].iloc[0]
        if headings["reliability"] == "kappa":
            title += f", by {rater_kappa_name(view.result.level)} against the other raters"
    if "reliability" in headings or "gold_accuracy" in headings:
        yield Table(table, headings, title, most=max_rows)


def _headings(table: pd.DataFrame, names: Sequence[str]) -> dict[str, str]:
    """Return those of the columns that hold something, headed by their names in the CSV files."""
    return filled_columns(table, {name: name for name in names})


def _wrap(block: Block) -> Block:
    if isinstance(block, str):
        return "\n".join(fill(line, _WIDTH) for line in block.split("\n"))
    return block
