"""Reading R's data files (.rds, .rda and .RData), through rdata.

rdata parses the file. Its vectors are then converted one at a time, because converting a whole file drops columns
that share a name, flattens a matrix of text, and fails on a model or a function that was saved beside the data.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from peerrank import limits
from peerrank.io import archives
from peerrank.io.notices import files as notices
from peerrank.io.options import ReadOptions
from peerrank.io.parsing import Fault, check_table_size
from peerrank.io.table.typed.categories import apply_value_labels
from peerrank.io.table.typed.libraries import reporting_damage, require_extra
from peerrank.notices import Notice

_KIND = "an R data file"
_WORKSPACE = re.compile(rb"RD[XAB][23]\n[XAB]\r?\n")
# The binary and the ASCII form of one object both start with the version of the format.
_ONE_OBJECT = re.compile(rb"X\n\0\0\0[\2\3]|B\n[\2\3]\0\0\0|A\r?\n[23]\r?\n\d{6}\r?\n\d{6}\r?\n")
_SIGNATURE_BYTES = 32
_VECTOR_TYPES = ("LGL", "INT", "REAL", "STR")
"""R's names for vectors of booleans, integers, floats and text. It calls a list "VEC", and a pairlist "LIST"."""
_MISSING_INTEGER64 = np.iinfo(np.int64).min


def detect(data: bytes) -> bool:
    """Recognise the file by how it starts, inside gzip, bzip2 or xz if it is compressed."""
    try:
        start = archives.decompressed_start(data, _SIGNATURE_BYTES)
    except Fault:
        return False
    return bool(_WORKSPACE.match(start) or _ONE_OBJECT.match(start))


def read_frames(file: str, data: bytes, options: ReadOptions, warnings: list[Notice]) -> dict[str, pd.DataFrame]:
    """Read each data frame, and each matrix that has dimnames, under its name. Other objects hold no table."""
    require_extra("rdata", "statistics", _KIND)
    import rdata

    content = archives.decompress(data)
    expanders = dict(rdata.parser.DEFAULT_ALTREP_MAP)
    for name in (b"compact_intseq", b"compact_realseq"):
        expanders[name] = partial(_expand_sequence, expanders[name])
    with reporting_damage(_KIND):
        parsed = rdata.parser.parse_data(content, altrep_constructor_dict=expanders)

    converter = _Converter(options.encoding or parsed.extra.encoding or "utf-8", file, warnings)
    objects = converter.entries(parsed.object) if _WORKSPACE.match(content) else {"": parsed.object}
    frames: dict[str, pd.DataFrame] = {}
    for object_name, node in objects.items():
        frames.update(converter.frames(object_name, node))
    if not frames:
        raise Fault(
            "this R data file holds no data frame, and no matrix with names for its rows or columns. "
            "In R, save as.data.frame() of the judgements.",
            code="no_judgements",
        )
    archives.check_expansion(sum(map(_factor_bytes, frames.values())) // limits.SHARED_TEXT_EXPANSION, data)
    return frames


def _factor_bytes(frame: pd.DataFrame) -> int:
    """Return the size of the texts in the frame's factors, counting every repeat."""
    factors = (cells for _, cells in frame.select_dtypes("category").items())
    return sum(len(str(level)) * count for cells in factors for level, count in cells.value_counts().items())


def _expand_sequence(expand: Callable[[Any], Any], state: Any) -> Any:
    """Expand a sequence such as 1:n within the limits. R stores only its length, its start and its step."""
    check_table_size(int(state.value[0]), 1)
    return expand(state)


@dataclass(frozen=True)
class _Converter:
    """Turns rdata's parsed objects, here called nodes, into frames."""

    encoding: str
    """The encoding of any text that does not state its own."""
    file: str
    warnings: list[Notice]

    def entries(self, node: Any) -> dict[str, Any]:
        """Return the nodes of a pairlist by name. R keeps both a workspace and an object's attributes in one."""
        entries = {}
        while node is not None and node.info.type.name == "LIST":
            name = self._convert(node.tag)
            entries[name], node = node.value  # A pairlist is a linked list, of one value and the rest of the list.
        return entries

    def frames(self, name: str, node: Any) -> Iterator[tuple[str, pd.DataFrame]]:
        """Yield the object as a frame or, if it is a plain list, the frames in it, named as `list$member`."""
        if node.info.type.name not in (*_VECTOR_TYPES, "VEC"):
            return
        classes = self._attribute(node, "class")
        is_list = node.info.type.name == "VEC"
        if is_list and "data.frame" in classes:
            yield name, self._data_frame(node)
        elif is_list and not classes:
            names = self._attribute(node, "names") or [""] * len(node.value)
            for number, (member_name, member) in enumerate(zip(names, node.value, strict=False), 1):
                is_unique = member_name and names.count(member_name) == 1
                label = member_name if is_unique else str(number)
                yield from self.frames(f"{name}${label}" if name else label, member)
        elif not is_list and len(self._attribute(node, "dim")) == 2 and "dimnames" in self.entries(node.attributes):
            yield name, self._matrix(node)

    def _data_frame(self, node: Any) -> pd.DataFrame:
        """Convert a data frame. Row names that somebody gave become its index."""
        row_names = self._attribute(node, "row.names")
        # R stores the automatic row names 1 to n as NA and n, with either sign.
        is_automatic = len(row_names) == 2 and row_names[0] is None
        n_rows = abs(row_names[1]) if is_automatic else len(row_names)
        check_table_size(n_rows, len(node.value))

        names = []
        columns = []
        value_labels = {}
        for name, column in zip(self._attribute(node, "names"), node.value, strict=False):
            cells = self._column(column)
            if cells is None or len(cells) != n_rows:
                self.warnings.append(notices.nested_column(file=self.file, column=name))
                continue
            names.append(name)
            columns.append(cells)
            if "haven_labelled" in self._attribute(column, "class"):
                value_labels[name] = self._value_labels(column)
        frame = pd.DataFrame(dict(enumerate(columns)), index=range(n_rows)).set_axis(names, axis=1)
        frame = apply_value_labels(frame, value_labels, (), self.file, self.warnings)
        return frame if is_automatic else frame.set_axis(row_names)

    def _matrix(self, node: Any) -> pd.DataFrame:
        """Convert a matrix, whose values R stores a column at a time."""
        n_rows, n_columns = self._attribute(node, "dim")
        check_table_size(n_rows, n_columns)
        row_names, column_names = map(self._values, self.entries(node.attributes)["dimnames"].value)
        values = np.array(self._values(node), dtype=object)
        with reporting_damage(_KIND):
            cells = values.reshape((n_rows, n_columns), order="F")
            return pd.DataFrame(cells, index=row_names or None, columns=column_names or range(1, n_columns + 1))

    def _column(self, node: Any) -> pd.Series | None:
        """Return a column's cells as R shows them, or None if they are neither values nor vectors of values."""
        classes = self._attribute(node, "class")
        if node.info.type.name == "VEC" and "data.frame" not in classes:
            holds_vectors = all(cell.info.type.name in (*_VECTOR_TYPES, "NILVALUE") for cell in node.value)
            return pd.Series([self._values(cell) for cell in node.value], dtype=object) if holds_vectors else None
        if node.info.type.name not in _VECTOR_TYPES:
            return None
        if "factor" in classes:
            return pd.Series(self._convert(node))
        if "integer64" in classes:
            # The bit64 package keeps each integer in the bytes of a double.
            integers = pd.Series(np.asarray(node.value, dtype=np.float64).view(np.int64), dtype="Int64")
            return integers.mask(integers == _MISSING_INTEGER64)

        cells = pd.Series(self._values(node))
        if "Date" in classes or "POSIXct" in classes:
            return pd.to_datetime(cells, unit="D" if "Date" in classes else "s", errors="coerce")
        # The haven package keeps the missing values that an SPSS file declared in these two attributes.
        if missing_values := self._attribute(node, "na_values"):
            cells = cells.mask(cells.isin(missing_values))
        if missing_range := self._attribute(node, "na_range"):
            cells = cells.mask(cells.between(*missing_range))
        return cells

    def _value_labels(self, column: Any) -> dict[Any, str]:
        """Return the label of each code of a column that the haven package read from SPSS or Stata."""
        labels = self.entries(column.attributes).get("labels")
        if labels is None:
            return {}
        return dict(zip(self._values(labels), self._attribute(labels, "names"), strict=False))

    def _attribute(self, node: Any, name: str) -> list[Any]:
        """Return the values of an attribute, or none if the object lacks it."""
        attribute = self.entries(node.attributes).get(name)
        return [] if attribute is None else self._values(attribute)

    def _values(self, node: Any) -> list[Any]:
        """Return the bare values of a vector, with None or NaN for NA. Any other object has none."""
        if node.info.type.name not in _VECTOR_TYPES:
            return []
        if node.info.type.name != "STR":
            return list(node.value.tolist())
        # As a bare list, each text is decoded by itself, and none is turned into a factor or a matrix.
        texts = self._convert(replace(node, attributes=None, info=replace(node.info, type=node.info.type.VEC)))
        if any(isinstance(text, bytes) for text in texts):
            raise Fault(f"some of its text is not valid {self.encoding}. Give --encoding, such as cp1252.")
        return list(texts)

    def _convert(self, node: Any) -> Any:
        """Let rdata convert one node to a Python value."""
        from rdata.conversion import convert

        with reporting_damage(_KIND):
            return convert(node, default_encoding=self.encoding)
