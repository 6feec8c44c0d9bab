"""The short readable result that a command prints."""

import io
from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd
import rich.console
import rich.table
from rich.text import Text

from peerrank.report.content import Block, Facts, Table
from peerrank.wording import printable

_WIDEST_CELL = 70


def render(blocks: Sequence[Block]) -> str:
    """Paragraphs, facts and the first rows of tables, as plain text. Charts are left to the page."""
    parts = []
    for block in blocks:
        if isinstance(block, str):
            parts.append("\n".join(printable(line) for line in block.split("\n")))
        elif isinstance(block, Facts):
            parts.append(_grid((), block.entries.items(), right=[False, False]))
        elif isinstance(block, Table) and len(block.frame):
            parts.append(_table(block))
    return "\n\n".join(filter(None, parts))


def _table(table: Table) -> str:
    shown = table.frame[list(table.headings)].head(table.most)
    columns = [[_cell(value, table.decimals) for value in column.tolist()] for _, column in shown.items()]
    numeric = [pd.api.types.is_numeric_dtype(column) for _, column in shown.items()]
    lines = [printable(table.title), _grid(list(table.headings.values()), zip(*columns, strict=True), numeric)]
    if len(table.frame) > len(shown):
        lines.append(f"... and {len(table.frame) - len(shown):,} more")
    return "\n".join(filter(None, lines))


def _cell(value: Any, decimals: int) -> str:
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return "-"
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{value:z.{decimals}f}" if isinstance(value, float) else str(value)


def _grid(header: Sequence[str], rows: Iterable[Sequence[str]], right: Sequence[bool]) -> str:
    grid = rich.table.Table(box=None, show_header=bool(header), pad_edge=False)
    for place, numeric in enumerate(right):
        heading = Text(printable(header[place]) if header else "")
        grid.add_column(heading, justify="right" if numeric else "left", max_width=_WIDEST_CELL, overflow="fold")
    for row in rows:
        grid.add_row(*(Text(printable(cell)) for cell in row))
    text = io.StringIO()
    rich.console.Console(file=text, width=400, color_system=None, force_jupyter=False).print(grid)
    return "\n".join(line.rstrip() for line in text.getvalue().splitlines())
