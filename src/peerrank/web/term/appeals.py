"""The file of overrides as the app's list of appeals, and back."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path, PurePosixPath
from typing import Any

import pandas as pd

from peerrank.data.numbers import Percentage
from peerrank.errors import InputError
from peerrank.io.options import ReadOptions
from peerrank.io.source import Source
from peerrank.io.table import RawTable
from peerrank.report.files import bytes_of, csv_text
from peerrank.web.term.upload import TermFiles
from peerrank.wording import quoted

COLUMNS = ("student", "assignment", "grade", "change", "reason")


def read_appeals(term: TermFiles, name: Any) -> list[dict[str, str]]:
    """Return the rows of the file of overrides with this name, if any. Further columns keep their headings."""
    table = _read_table(term, name)
    if table is None:
        return []
    standard_name = {table.find(column): column for column in COLUMNS}
    columns = {column: [""] * len(table) for column in COLUMNS}
    for position, heading in enumerate(table.names()):
        # A workbook holds 90% as 0.9, which as plain text would be a mark out of 100.
        columns[standard_name.get(position, heading)] = [
            f"{100 * cell:g}%" if isinstance(cell, Percentage) else text
            for cell, text in zip(table.cells(position), table.texts(position), strict=True)
        ]
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def write_appeals(appeals: Sequence[Mapping[str, str]]) -> bytes:
    """Return the file of overrides that holds these rows."""
    return bytes_of(csv_text(pd.DataFrame(list(appeals)).fillna("")))


def number_appeals(message: str, term: TermFiles, name: Any) -> str:
    """Return a message with "Appeal 1" wherever it names the first row of the file of overrides, and so on."""
    table = _read_table(term, name)
    if table is not None:
        for row in range(len(table)):
            message = re.sub(rf"{re.escape(table.place(row))}\b", f"Appeal {row + 1}", message)
    return message


def _read_table(term: TermFiles, name: Any) -> RawTable | None:
    if name is None:
        return None
    content = term.contents.get(PurePosixPath(str(name)).as_posix())
    if content is None:
        raise InputError(
            f"The policy keeps its appeals in {quoted(name, 200)}, which did not come with it. Give the policy and its "
            "files together, as one zip if some are in folders.",
            code="file_not_found",
        )
    source = Source(Path(name), ReadOptions(), content)
    if not source.tables:
        raise source.error("there is no table in it.")
    return source.tables[0]
