"""Cutting a large delimited file into cells with NumPy, where it is regular enough for that to be exact."""

import numpy as np

from peerrank import limits
from peerrank.data.words import PADDING
from peerrank.io.parsing import check_table_size
from peerrank.io.slices import Slices
from peerrank.stats.arrays import Bools, Ints

_CHUNK = 2**18


def quick_columns(
    file: str, offset: int, delimiter: str, width: int, first_line: int
) -> tuple[list[Slices], Ints] | None:
    """The columns from `offset` on, and each row's line. None unless quotes enclose cells and rows are all as wide."""
    body = memoryview(file.encode())[len(file[:offset].encode()) :]
    data = b"".join([b"\n", body, b"" if file.endswith("\n") else b"\n", PADDING])
    del body
    returns = b"\r" in data
    if not delimiter.isascii() or (returns and data.count(b"\r") != data.count(b"\r\n")):
        return None
    text = np.frombuffer(data, dtype=np.uint8)
    marks, is_break = _marks(text, delimiter)
    lines, quoted = np.arange(first_line, first_line + np.count_nonzero(is_break)), b'"' in data
    if quoted:
        outside = _outside_quotes(text, marks, delimiter)
        if outside is None:
            return None
        marks, lines, is_break = marks[outside], lines[outside[is_break]], is_break[outside]

    breaks = np.flatnonzero(is_break)
    lengths = np.diff(marks[breaks])
    full = np.diff(breaks) == width
    if lengths.max(initial=0) > limits.CELL_CHARACTERS or _has_text(text, marks[breaks], full):
        return None
    check_table_size(len(full), width)
    first = None if full.all() else breaks[:-1][full]
    edges = [
        marks[column::width][: len(full)] if first is None else marks[first + column] for column in range(width + 1)
    ]
    columns = []
    for column in range(width):
        start, end = edges[column] + 1, edges[column + 1]
        if returns and column == width - 1:
            end = end - (text[end - 1] == ord("\r"))
        if quoted:
            enclosed = text[start] == ord('"')
            start, end = start + enclosed, end - enclosed
        columns.append(Slices(data, start, end, quoted))
    return columns, lines[:-1] if first is None else lines[:-1][full]


def _marks(text: np.ndarray, delimiter: str) -> tuple[Ints, Bools]:
    """Where the delimiters and line ends are, and which are line ends. In chunks, so that the work stays in cache."""
    places, breaks = [], []
    for start in range(0, len(text), _CHUNK):
        chunk = text[start : start + _CHUNK]
        found = np.flatnonzero((chunk == ord("\n")) | (chunk == ord(delimiter)))
        breaks.append(chunk[found] == ord("\n"))
        places.append((found + start).astype(np.int32 if len(text) < 2**31 else np.int64))
    return np.concatenate(places), np.concatenate(breaks)


def _has_text(text: np.ndarray, breaks: Ints, full: Bools) -> bool:
    """Whether any record that is not full is more than an empty line."""
    start, end = breaks[:-1][~full] + 1, breaks[1:][~full]
    return bool((end - start > (text[start] == ord("\r"))).any())


def _outside_quotes(text: np.ndarray, marks: Ints, delimiter: str) -> Bools | None:
    """Which of the marks separate cells. None if some quotation mark neither opens nor closes a cell."""
    quotes = np.flatnonzero(text == ord('"'))
    may_border = np.zeros(256, dtype=bool)
    may_border[list(f'{delimiter}"\r\n'.encode())] = True
    if len(quotes) % 2 or not (may_border[text[quotes[::2] - 1]].all() and may_border[text[quotes[1::2] + 1]].all()):
        return None
    return np.asarray(np.searchsorted(quotes, marks) % 2 == 0)
