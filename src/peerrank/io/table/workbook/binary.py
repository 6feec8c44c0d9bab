"""Counting what the binary workbooks, .xls and .xlsb, expand to.

Both are runs of records, each with a type and a length. Microsoft's specifications [MS-XLS] and [MS-XLSB] describe
them. A damaged file raises `struct.error`, `IndexError` or `OSError`.
"""

import io
import struct
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate

from peerrank.io.table.workbook.budget import Budget

_XLS_STREAMS = ("Workbook", "Book")
_XLS_END_OF_SHEET = 0x000A
_XLS_CONTINUE = 0x003C
_XLS_SHARED_STRINGS = 0x00FC
_XLS_SHARED_STRING_CELL = 0x00FD
_XLS_RUN_OF_NUMBERS = 0x00BD
_XLS_OTHER_CELLS = {0x0006, 0x00D6, 0x0203, 0x0204, 0x0205, 0x027E}
"""The records Formula, RString, Number, Label, BoolErr and RK."""
# These are the flags of a string in an .xls file.
_TWO_BYTES_A_CHARACTER = 1
_HAS_PHONETICS = 4
_HAS_FORMATTING = 8

_XLSB_STRINGS_PART = "xl/sharedStrings.bin"
_XLSB_ROW = 0
_XLSB_CELLS = range(2, 12)
"""The records of cells that are not blank."""
_XLSB_SHARED_STRING_CELL = 7
_XLSB_SHARED_STRING = 19


def count_xls(data: bytes, budget: Budget) -> None:
    """Count each sheet of an .xls file, and the shared string of each of its cells."""
    string_lengths: list[int] = []
    n_rows = 0
    n_columns = 0
    n_characters = 0
    for kind, pieces in _xls_records(_workbook_stream(data)):
        if kind == _XLS_SHARED_STRING_CELL:
            row, column, _, string = struct.unpack_from("<HHHI", pieces[0])
            n_characters += string_lengths[string] if string < len(string_lengths) else 0
        elif kind in _XLS_OTHER_CELLS:
            row, column = struct.unpack_from("<HH", pieces[0])
        elif kind == _XLS_RUN_OF_NUMBERS:
            row = int.from_bytes(pieces[0][:2], "little")
            column = int.from_bytes(pieces[0][-2:], "little")
        else:
            if kind == _XLS_SHARED_STRINGS:
                string_lengths = _xls_string_lengths(pieces)
            elif kind == _XLS_END_OF_SHEET:
                budget.add_sheet(n_rows, n_columns)
                n_rows = 0
                n_columns = 0
            continue
        if row >= n_rows:
            n_rows = row + 1
        if column >= n_columns:
            n_columns = column + 1
    budget.add_sheet(n_rows, n_columns)  # The last sheet of a file that is cut short has no end.
    budget.add_repeats(n_characters)


def _workbook_stream(data: bytes) -> bytes:
    """Return the part of an Office file that holds a workbook's records, or nothing if it has none."""
    from olefile import OleFileIO

    with OleFileIO(io.BytesIO(data)) as container:
        name = next(filter(container.exists, _XLS_STREAMS), None)
        return bytes(container.openstream(name).read()) if name else b""


def _xls_records(stream: bytes) -> Iterator[tuple[int, list[bytes]]]:
    """Yield each record's type and its content, which is in several pieces if further records continue it."""
    kind = 0
    pieces: list[bytes] = []
    position = 0
    while position + 4 <= len(stream):
        next_kind, length = struct.unpack_from("<HH", stream, position)
        position += 4 + length
        if next_kind != _XLS_CONTINUE:
            yield kind, pieces
            kind = next_kind
            pieces = []
        pieces.append(stream[position - length : position])
    yield kind, pieces


def _xls_string_lengths(pieces: Sequence[bytes]) -> list[int]:
    """Return the number of characters in each shared string."""
    table = b"".join(pieces)
    piece_ends = list(accumulate(map(len, pieces)))
    lengths = []
    position = 8  # The table starts with two counts.
    while position + 3 <= len(table):
        length, flags = struct.unpack_from("<HB", table, position)
        position += 3
        trailing_bytes = 0
        if flags & _HAS_FORMATTING:
            trailing_bytes += 4 * struct.unpack_from("<H", table, position)[0]
            position += 2
        if flags & _HAS_PHONETICS:
            trailing_bytes += struct.unpack_from("<I", table, position)[0]
            position += 4
        lengths.append(length)

        characters_left = length
        while True:
            width = 2 if flags & _TWO_BYTES_A_CHARACTER else 1
            piece_end = piece_ends[bisect_left(piece_ends, position)]
            if position + width * characters_left <= piece_end:
                break
            # Characters that go on in the next piece start there with flags of their own.
            characters_left -= (piece_end - position) // width
            flags = table[piece_end]
            position = piece_end + 1
        position += width * characters_left + trailing_bytes
    return lengths


def count_xlsb(parts: Mapping[str, bytes], budget: Budget) -> None:
    """Count each sheet among the members of an .xlsb file, and the shared string of each of its cells."""
    strings = _xlsb_records(parts.get(_XLSB_STRINGS_PART, b""))
    string_lengths = [len(content) // 2 for kind, content in strings if kind == _XLSB_SHARED_STRING]
    for name, part in parts.items():
        if not (name.startswith("xl/worksheets/") and name.endswith(".bin")) or "binaryIndex" in name:
            continue
        row = 0
        n_rows = 0
        n_columns = 0
        n_characters = 0
        for kind, content in _xlsb_records(part):
            if kind == _XLSB_ROW:
                (row,) = struct.unpack_from("<I", content)
            elif kind in _XLSB_CELLS:
                (column,) = struct.unpack_from("<I", content)
                n_rows = max(n_rows, row + 1)
                n_columns = max(n_columns, column + 1)
                if kind == _XLSB_SHARED_STRING_CELL:
                    n_characters += string_lengths[struct.unpack_from("<I", content, 8)[0]]
        budget.add_sheet(n_rows, n_columns)
        budget.add_repeats(n_characters)


def _xlsb_records(part: bytes) -> Iterator[tuple[int, bytes]]:
    """Yield each record's type and its content."""
    position = 0
    while position < len(part):
        kind, position = _read_varint(part, position)
        length, position = _read_varint(part, position)
        yield kind, part[position : position + length]
        position += length


def _read_varint(part: bytes, position: int) -> tuple[int, int]:
    """Read a number that has seven bits in each of up to four bytes. Return it, and the position after it."""
    number = 0
    for shift in (0, 7, 14, 21):
        byte = part[position]
        position += 1
        number |= (byte & 0x7F) << shift
        if byte < 0x80:
            break
    return number, position
