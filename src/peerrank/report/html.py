"""A Page as one HTML file that needs no network.

A table travels as JSON, a column at a time, and the page draws only the rows in view, so size does not slow it.
"""

import itertools
import json
from collections.abc import Mapping
from functools import cache

import jinja2
import numpy as np
import pandas as pd
from markupsafe import Markup

from peerrank.report.charts import svg
from peerrank.report.content import Chart, Details, Page, Table
from peerrank.version import __version__


@cache
def templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("peerrank.report", "assets"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals["version"] = __version__
    return environment


def render(page: Page) -> str:
    numbers = itertools.count()

    def drawn(chart: Chart) -> Markup:
        return Markup(svg(chart, next(numbers)))

    return (
        templates()
        .get_template("page.html")
        .render(page=page, kind=lambda block: type(block).__name__, svg=drawn, rows=_rows, details=_details)
    )


def _rows(table: Table) -> Markup:
    return _embedded(columns=_columns(table.frame, table.headings, table.decimals))


def _details(details: Details, decimals: int) -> Markup:
    headings = details.columns or {name: str(name) for name in details.frame.columns}
    return _embedded(
        columns=_columns(details.frame, headings, decimals),
        owner=json.dumps(np.asarray(details.owner).tolist(), separators=(",", ":")),
        notes=json.dumps(list(details.notes)),
    )


def _columns(frame: pd.DataFrame, headings: Mapping[str, str], decimals: int) -> str:
    columns = []
    for name, heading in headings.items():
        column = frame[name]
        numeric = pd.api.types.is_numeric_dtype(column) and not pd.api.types.is_bool_dtype(column)
        places = (decimals if pd.api.types.is_float_dtype(column) else 0) if numeric else None
        # Two more places than are shown, so that sorting tells close values apart.
        values = column.to_json(orient="values", double_precision=min(decimals + 2, 15))
        columns.append(f'{{"heading":{json.dumps(heading)},"decimals":{json.dumps(places)},"values":{values}}}')
    return f"[{','.join(columns)}]"


def _embedded(**parts: str) -> Markup:
    """A JSON object with no `<` in it, so that no text can close the script element that holds it."""
    text = ",".join(f'"{name}":{part}' for name, part in parts.items())
    return Markup("{" + text.replace("<", "\\u003c") + "}")
