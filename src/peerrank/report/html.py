"""Rendering a Page as one HTML file that needs no network.

Each table is embedded as JSON, a column at a time. The script `assets/tables.js` draws only the rows in view, so a
large table does not slow the page.
"""

import base64
import gzip
import itertools
import json
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from markupsafe import Markup

from peerrank.report.charts import draw_svgs
from peerrank.report.content import MAX_DETAIL_ROWS, MAX_ROWS, Chart, Details, Page, Table
from peerrank.report.files import holds_numbers
from peerrank.report.rounding import round_half_up
from peerrank.report.templates import templates

_LONGEST_UNCOMPRESSED = 200_000
"""A table whose JSON has more characters than this is compressed."""


def render(page: Page) -> str:
    """Return the HTML of the page."""
    chart_numbers = itertools.count()

    def draw_chart(chart: Chart) -> tuple[Markup, str]:
        """Return the wide drawing as markup, and the narrow one in base64, for the `src` of an image."""
        wide, narrow = draw_svgs(chart, next(chart_numbers))
        return Markup(wide), base64.b64encode(narrow.encode(errors="replace")).decode()

    template = templates().get_template("page.html")
    return template.render(
        page=page,
        kind=lambda block: type(block).__name__,
        draw_chart=draw_chart,
        table_json=_table_json,
        details_json=_details_json,
    )


def _table_json(table: Table) -> Markup:
    """Return the first rows of the table, and the number of all its rows, for the script."""
    columns = _columns_json(table.frame.head(MAX_ROWS), table.headings, table.decimals)
    return _embeddable_json(columns=columns, total=str(len(table.frame)))


def _details_json(details: Details | Sequence[Details], decimals: int) -> Markup:
    """Return the details of the table's first rows, for as many rows as keep each part within `MAX_DETAIL_ROWS`.

    A row has all its details or none. The key `opens` holds the number of rows that can be opened.
    """
    parts = [details] if isinstance(details, Details) else details
    owners = [np.asarray(part.owner, dtype=int) for part in parts]
    n_rows_that_open = MAX_ROWS
    for owner in owners:
        details_by_row = np.bincount(owner, minlength=MAX_ROWS)[:MAX_ROWS]
        n_rows_that_open = min(n_rows_that_open, int(np.count_nonzero(np.cumsum(details_by_row) <= MAX_DETAIL_ROWS)))
    objects = []
    for part, owner in zip(parts, owners, strict=True):
        is_kept = owner < n_rows_that_open
        part_json = _json_object(
            title=json.dumps(part.title),
            columns=_columns_json(part.frame[is_kept], part.headings, decimals),
            owner=json.dumps(owner[is_kept].tolist(), separators=(",", ":")),
            notes=json.dumps(list(part.notes[:n_rows_that_open])),
        )
        objects.append(part_json)
    return _embeddable_json(parts=f"[{','.join(objects)}]", opens=str(n_rows_that_open))


def _columns_json(frame: pd.DataFrame, headings: Mapping[str, str], decimals: int) -> str:
    """Return a JSON list with the `heading`, `decimals` and `values` of each column. Text has null decimals."""
    columns = []
    for name, heading in headings.items():
        column = frame[name]
        places = None
        if pd.api.types.is_float_dtype(column):
            places = decimals
            column = round_half_up(column, decimals)  # The script only pads the figures with zeros.
        elif holds_numbers(column):
            places = 0
        values = column.to_json(orient="values", double_precision=decimals)
        columns.append(f'{{"heading":{json.dumps(heading)},"decimals":{json.dumps(places)},"values":{values}}}')
    return f"[{','.join(columns)}]"


def _json_object(**members: str) -> str:
    """Join members that are JSON already into an object."""
    return "{" + ",".join(f'"{name}":{member}' for name, member in members.items()) + "}"


def _embeddable_json(**members: str) -> Markup:
    """Return an object of these members for a script element. A long one becomes a gzipped string.

    Every `<` is escaped, so that no user's text can close the element.
    """
    text = _json_object(**members)
    if len(text) > _LONGEST_UNCOMPRESSED:
        compressed = gzip.compress(text.encode(), compresslevel=3, mtime=0)
        text = f'"{base64.b64encode(compressed).decode()}"'
    return Markup(text.replace("<", "\\u003c"))
