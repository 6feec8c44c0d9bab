"""Counting the long strings of a Stata file, which it stores once and pyreadstat copies into every cell.

Stata calls their type strL, and describes the layout in `help dta`.
"""

import re
import struct

import numpy as np

_HEADER = re.compile(rb"<stata_dta><header><release>(11[789])</release><byteorder>([LM])SF")
_LONG_STRING = 32768
_WIDTH_OF_TYPE = {_LONG_STRING: 8, 65526: 8, 65527: 4, 65528: 4, 65529: 2, 65530: 1}
"""The bytes of a cell. Any other type is a short string, whose number is its width."""
_COLUMN_BYTES_OF_RELEASE = {b"117": 4, b"118": 2, b"119": 3}
"""A cell names its string by the column and the row that first held it. Of its 8 bytes, this many are the column's."""


def long_string_bytes(data: bytes, n_rows: int, n_columns: int) -> int:
    """Return the size of the long strings in all the cells. A damaged file raises `struct.error` or ValueError."""
    header = _HEADER.match(data)
    if header is None:
        return 0  # The formats before Stata 13 have no long strings.
    release = header[1]
    byte_order = "<" if header[2] == b"L" else ">"
    section_starts = struct.unpack_from(f"{byte_order}14Q", data, data.index(b"</header><map>") + len("</header><map>"))
    types = struct.unpack_from(f"{byte_order}{n_columns}H", data, section_starts[2] + len("<variable_types>"))
    if _LONG_STRING not in types:
        return 0

    lengths = _lengths_by_name(data, section_starts[10] + len("<strls>"), release, byte_order)
    widths = [_WIDTH_OF_TYPE.get(column_type, column_type) for column_type in types]
    cells = np.frombuffer(data, np.uint8, n_rows * sum(widths), section_starts[9] + len("<data>"))
    in_long_string = np.repeat(np.equal(types, _LONG_STRING), widths)
    names = cells.reshape(n_rows, sum(widths))[:, in_long_string].tobytes()
    return sum(lengths.get(name, 0) for (name,) in struct.iter_unpack("8s", names))


def _lengths_by_name(data: bytes, position: int, release: bytes, byte_order: str) -> dict[bytes, int]:
    """Return the length of each string that is stored from `position` on, by the 8 bytes with which cells name it."""
    entry = struct.Struct(byte_order + ("3sIIBI" if release == b"117" else "3sIQBI"))
    column_bytes = _COLUMN_BYTES_OF_RELEASE[release]
    lengths = {}
    while data.startswith(b"GSO", position):
        _, column, row, _, length = entry.unpack_from(data, position)
        if byte_order == "<":
            name = column.to_bytes(column_bytes, "little") + row.to_bytes(8 - column_bytes, "little")
        else:
            name = column.to_bytes(column_bytes, "big") + row.to_bytes(8 - column_bytes, "big")
        lengths[name] = length
        position += entry.size + length
    return lengths
