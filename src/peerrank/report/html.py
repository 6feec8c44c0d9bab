"""A Page as one HTML file that needs no network.

A table travels as JSON, a column at a time, and the page draws only the rows in view, so size does not slow it.
"""

import base64
import gzip
import itertools
import json
from collections.abc import Mapping

import numpy as np
import pandas as pd
from markupsafe import Markup

from peerrank.report.charts import drawings
from peerrank.report.content import MAX_DETAIL_ROWS, MAX_ROWS, Chart, Details, Page, Table
from peerrank.report.files import holds_numbers
from peerrank.report.templates import templates

_PLAIN_CHARACTERS = 200_000
"""A longer table is compressed."""


def render(page: Page) -> str:
    numbers = itertools.count()

    def drawn(chart: Chart) -> tuple[Markup, str]:
        wide, narrow = drawings(chart, next(numbers))
        return Markup(wide), base64.b64encode(narrow.encode(errors="replace")).decode()

    return (
        templates()
        .get_template("page.html")
        .render(page=page, kind=lambda block: type(block).__name__, drawn=drawn, rows=_rows, details=_details)
    )


def _rows(table: Table) -> Markup:
    columns = _columns(table.frame.head(MAX_ROWS), table.headings, table.decimals)
    return _embedded(columns=columns, total=str(len(table.frame)))


def _details(details: Details, decimals: int) -> Markup:
    """Of as many of the table's first rows as fit whole. `opens` is their number."""
    headings = details.columns or {name: str(name) for name in details.frame.columns}
    owner = np.asarray(details.owner, dtype=int)
    opens = int(np.sum(np.cumsum(np.bincount(owner, minlength=MAX_ROWS)[:MAX_ROWS]) <= MAX_DETAIL_ROWS))
    kept = owner < opens
    return _embedded(
        columns=_columns(details.frame[kept], headings, decimals),
        owner=json.dumps(owner[kept].tolist(), separators=(",", ":")),
        notes=json.dumps(list(details.notes[:opens])),
        opens=str(opens),
    )


def _columns(frame: pd.DataFrame, headings: Mapping[str, str], decimals: int) -> str:
    columns = []
    for name, heading in headings.items():
        column = frame[name]
        places = (decimals if pd.api.types.is_float_dtype(column) else 0) if holds_numbers(column) else None
        # Two more places than are shown, so that sorting tells close values apart.
        values = column.to_json(orient="values", double_precision=min(decimals + 2, 15))
        columns.append(f'{{"heading":{json.dumps(heading)},"decimals":{json.dumps(places)},"values":{values}}}')
    return f"[{','.join(columns)}]"


def _embedded(**parts: str) -> Markup:
    """A JSON object, or its gzip as a JSON string, with no `<`: no text can close the script element around it."""
    text = "{" + ",".join(f'"{name}":{part}' for name, part in parts.items()) + "}"
    if len(text) > _PLAIN_CHARACTERS:
        text = f'"{base64.b64encode(gzip.compress(text.encode(), compresslevel=3, mtime=0)).decode()}"'
    return Markup(text.replace("<", "\\u003c"))
