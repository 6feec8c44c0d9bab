"""Reading Parquet files, through pyarrow."""

import io
from collections.abc import Sequence
from typing import Any

import pandas as pd

from peerrank import limits
from peerrank.io.archives import check_expansion
from peerrank.io.options import ReadOptions
from peerrank.io.parsing import check_table_size
from peerrank.io.table.typed.libraries import reporting_damage, require_extra
from peerrank.notices import Notice

_KIND = "a Parquet file"
_DELTA_ENCODINGS = ("DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY")
_VALUE_BYTES = 8
"""The least that a decoded value takes: a number, or a reference to a text."""
_ROWS_A_BATCH = 64


def detect(data: bytes) -> bool:
    """Recognise the file by its mark and the first byte of its metadata, since a CSV header may start with PAR1 too."""
    return data.startswith(b"PAR1\x15") or (data.startswith(b"PAR1") and data.endswith(b"\x00PAR1"))


def read_frames(file: str, data: bytes, options: ReadOptions, warnings: list[Notice]) -> dict[str, pd.DataFrame]:
    """Read the file's one frame, after checking the size that it expands to."""
    require_extra("pyarrow", "parquet", _KIND)
    from pyarrow import concat_tables, parquet, types

    with reporting_damage(_KIND):
        metadata = parquet.read_metadata(io.BytesIO(data))
        columns = [metadata.schema.column(number) for number in range(metadata.num_columns)]
        groups = [metadata.row_group(number) for number in range(metadata.num_row_groups)]
        categories = {field.name for field in metadata.schema.to_arrow_schema() if types.is_dictionary(field.type)}
        # A column is stored as one chunk in each group of rows.
        chunks_by_column = [[group.column(number) for group in groups] for number in range(len(columns))]
    check_table_size(metadata.num_rows, metadata.num_columns)

    n_bytes = 0
    shared_texts: list[str] = []
    copied_texts: list[str] = []
    for column, chunks in zip(columns, chunks_by_column, strict=True):
        # A run of equal values is stored once, and a single cell may hold a list of any length.
        value_bytes = max(_VALUE_BYTES, column.length)
        n_bytes += sum(max(chunk.total_uncompressed_size, value_bytes * chunk.num_values) for chunk in chunks)
        # Categories are read as dictionaries anyway, and asking for that would lose their order.
        if column.physical_type == "BYTE_ARRAY" and column.path not in categories:
            (shared_texts if _fits_a_dictionary(column, chunks) else copied_texts).append(column.path)
    check_expansion(n_bytes, data)

    with reporting_damage(_KIND):
        # As dictionaries, texts that repeat are held once, so they can be counted before they are copied.
        reader = parquet.ParquetFile(io.BytesIO(data), read_dictionary=shared_texts)
        if copied_texts:
            _check_decoded_size(reader, copied_texts, data)
        # pyarrow 17 cannot read a nested dictionary across groups of rows, so each group is read on its own.
        parts = [reader.read_row_group(number) for number in range(len(groups))]
        table = concat_tables(parts) if parts else reader.read()
    shown_bytes = sum(_dictionary_bytes(chunk) for column in table.columns for chunk in column.chunks)
    check_expansion(shown_bytes // limits.SHARED_TEXT_EXPANSION, data)
    with reporting_damage(_KIND):
        return {"": table.to_pandas()}


def _dictionary_bytes(array: Any) -> int:
    """Return the size of the texts that an array takes from dictionaries, at any depth, counting every repeat."""
    from pyarrow import compute, types

    if types.is_dictionary(array.type):
        return int(compute.sum(compute.binary_length(array.dictionary).take(array.indices)).as_py() or 0)
    if types.is_struct(array.type):
        return sum(map(_dictionary_bytes, array.flatten()))
    return _dictionary_bytes(array.values) if types.is_nested(array.type) else 0


def _fits_a_dictionary(column: Any, chunks: Sequence[Any]) -> bool:
    """Tell whether pyarrow can read this column of texts as a dictionary."""
    encodings = {encoding for chunk in chunks for encoding in chunk.encodings}
    return column.logical_type.type != "JSON" and encodings.isdisjoint(_DELTA_ENCODINGS)


def _check_decoded_size(reader: Any, columns: list[str], data: bytes) -> None:
    """Decode the columns a few rows at a time, and stop as soon as they are more than the file may expand to."""
    n_bytes = 0
    for batch in reader.iter_batches(batch_size=_ROWS_A_BATCH, columns=columns, use_threads=False):
        n_bytes += batch.nbytes
        check_expansion(n_bytes, data)
