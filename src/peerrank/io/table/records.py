"""DataFrames and JSON records as tables."""

from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from peerrank.io.faults import check_table_size
from peerrank.io.options import ReadOptions
from peerrank.io.table.grid import header_names
from peerrank.io.table.model import Table


def frame_table(frame: pd.DataFrame, options: ReadOptions) -> Table:
    """A view of the frame, which is never written to. An index that holds ids comes after the columns."""
    names = [" ".join(map(str, name)) if isinstance(name, tuple) else name for name in frame.columns.tolist()]
    data = [column for _, column in frame.items()]
    index = frame.index
    for level, name in enumerate(index.names):
        if name not in names and (name is not None or (index.nlevels == 1 and index.dtype.kind not in "iu")):
            names.append(name)
            data.append(index.get_level_values(level))
    details: dict[str, Any] = {"name": "DataFrame", "unit": "row", "from_file": False}
    return Table(columns=header_names(names), data=data, lines=index, options=options, **details)


def json_tables(name: str, document: Any, lines: list[int] | None, options: ReadOptions) -> list[Table]:
    """The table of a list of objects, which may be the only such list in an object. Empty for any other JSON."""
    if isinstance(document, dict):
        lists = [value for value in document.values() if _is_records(value)]
        document = lists[0] if len(lists) == 1 else [document]
    if not _is_records(document):
        return []
    keys = list(dict.fromkeys(chain.from_iterable(document)))
    check_table_size(len(document), len(keys))
    data = [np.fromiter((record.get(key) for record in document), object, len(document)) for key in keys]
    details: dict[str, Any] = {"name": name, "unit": "line" if lines else "record", "from_file": False}
    places = lines or range(1, len(document) + 1)
    return [Table(columns=header_names(keys), data=data, lines=places, options=options, **details)]


def _is_records(value: Any) -> bool:
    return isinstance(value, list) and set(map(type, value)) == {dict}
