"""Rendering blocks of content as the plain text that a command prints."""

import io
from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd
import rich.console
import rich.table
from rich.text import Text

from peerrank.report.content import Block, Facts, Table
from peerrank.report.rounding import format_fixed
from peerrank.wording import printable

_WIDEST_CELL = 70
"""A cell with more characters than this is folded onto further lines."""


def render(blocks: Sequence[Block]) -> str:
    """Return paragraphs, facts and the first rows of tables, as plain text. Charts are left to the page."""
    parts = []
    for block in blocks:
        if isinstance(block, str):
            parts.append("\n".join(printable(line) for line in block.split("\n")))
        elif isinstance(block, Facts):
            parts.append(_align_columns((), block.entries.items(), align_right=[False, False]))
        elif isinstance(block, Table) and len(block.frame):
            parts.append(_render_table(block))
    return "\n\n".join(filter(None, parts))


def format_rows(table: Table) -> tuple[list[tuple[str, ...]], list[bool]]:
    """Return the table's first rows as text, and for each column whether it holds numbers."""
    shown = table.frame[list(table.headings)].head(table.most)
    columns = []
    is_numeric = []
    for _, column in shown.items():
        columns.append([_format_cell(value, table.decimals) for value in column.tolist()])
        is_numeric.append(pd.api.types.is_numeric_dtype(column))
    return list(zip(*columns, strict=True)), is_numeric


def _render_table(table: Table) -> str:
    rows, is_numeric = format_rows(table)
    lines = [printable(table.title), _align_columns(list(table.headings.values()), rows, is_numeric)]
    if len(table.frame) > len(rows):
        lines.append(f"... and {len(table.frame) - len(rows):,} more")
    return "\n".join(filter(None, lines))


def _format_cell(value: Any, decimals: int) -> str:
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return "-"
    if isinstance(value, bool):
        return "yes" if value else "no"
    return format_fixed(value, decimals) if isinstance(value, float) else str(value)


def _align_columns(header: Sequence[str], rows: Iterable[Sequence[str]], align_right: Sequence[bool]) -> str:
    """Lay out rows of text in columns. Each cell is wrapped in `Text`, so that rich reads no id as markup."""
    grid = rich.table.Table(box=None, show_header=bool(header), pad_edge=False)
    for column, is_right in enumerate(align_right):
        heading = Text(printable(header[column]) if header else "")
        grid.add_column(heading, justify="right" if is_right else "left", max_width=_WIDEST_CELL, overflow="fold")
    for row in rows:
        grid.add_row(*(Text(printable(cell)) for cell in row))
    text = io.StringIO()
    rich.console.Console(file=text, width=400, color_system=None, force_jupyter=False).print(grid)
    return "\n".join(line.rstrip() for line in text.getvalue().splitlines())
