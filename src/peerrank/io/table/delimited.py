"""Reading text whose cells stand between tabs, commas, semicolons or bars, or else spaces or colons."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

import numpy as np

from peerrank import limits
from peerrank.data.vocabulary import is_known_column_name
from peerrank.io.options import ReadOptions
from peerrank.io.parsing import Fault, check_json_in_cells, check_line_lengths, check_table_size
from peerrank.io.table.grid import HEADER_SEARCH_ROWS, build_table, find_header, find_header_row
from peerrank.io.table.model import RawTable
from peerrank.stats.arrays import Ids, Ints

_DELIMITER_NAMES = {"\t": "tab", ";": "semicolon", ",": "comma", "|": "bar"}
"""The delimiters that are tried. Of two that fit equally well, the earlier is taken."""
_SAMPLE_CHARACTERS = 2**18
"""The delimiter is chosen from this much of the text."""
# Excel lets a first line such as `sep=;` declare the delimiter.
_SEP_LINE = re.compile(r'"?sep=([^"\r\n])"?[,;\t]*(?=[\r\n])', re.IGNORECASE)

Record = tuple[int, int, list[str]]
"""A row's first line, its last line, and its cells. It is a plain tuple because one is made for every row."""


class _DelimiterFit(NamedTuple):
    """How well a delimiter fits a text. Fits are compared field by field, and the greatest is best."""

    splits_header: bool
    gives_known_names: bool
    regular_rows: int
    """The number of rows that are as wide as the header, less the number of rows above the header."""


def tables(name: str, text: str, options: ReadOptions) -> list[RawTable]:
    """Read the text of the file `name`. Return a list of its one table, or an empty list if the text is blank."""
    text = text.rstrip("\x1a\x00")  # Old programs end a table with Ctrl-Z or NUL, which is no part of its last cell.
    check_line_lengths(text)
    check_json_in_cells(text)
    csv.field_size_limit(max(csv.field_size_limit(), limits.CELL_CHARACTERS))
    if sep_line := _SEP_LINE.match(text):
        delimiter = sep_line[1]
        text = text[sep_line.end() :]
    else:
        delimiter = _choose_delimiter(text[:_SAMPLE_CHARACTERS])
    lines = _split_lines(text)
    first_records = list(_first_records(lines, delimiter))
    if not first_records:
        return []

    start_lines, end_lines, first_rows = map(list, zip(*first_records, strict=True))
    header = find_header(first_rows, start_lines, options)
    lines_before_data = end_lines[header.data_start - 1] if header.data_start else 0
    if not header.line:
        header = header.widened(max(map(len, first_rows)))
    elif _has_row_names("".join(lines[:lines_before_data]), len(header.cells), first_rows[header.data_start :]):
        header = header._replace(cells=["", *header.cells])
    width = len(header.cells)
    check_table_size(1, width)

    records = _read_records(lines, delimiter, lines_before_data)
    columns, line_numbers, ordinals = _records_to_columns(records, delimiter, width)
    return [build_table(header, columns, line_numbers, ordinals, name=name, options=options, delimiter=delimiter)]


def _choose_delimiter(sample: str) -> str:
    """Choose the delimiter that gives a header of known names or, failing that, the most rows as wide as the header."""
    candidates = [delimiter for delimiter in _DELIMITER_NAMES if delimiter in sample] or [","]
    if _has_colons_in_header(sample):
        candidates.append(":")
    best = candidates[0]
    if len(candidates) > 1:
        best = max(candidates, key=lambda delimiter: _measure_fit(delimiter, sample))
    if _has_spaced_header(sample) and not _measure_fit(best, sample).splits_header:
        return " "
    return best


def _measure_fit(delimiter: str, sample: str) -> _DelimiterFit:
    rows = []
    with suppress(Fault):  # A wrong delimiter may make a row unreadable. It is then judged by the rows before that.
        for _, _, cells in _first_records(_split_lines(sample), delimiter):
            rows.append(cells)
    if not rows:
        return _DelimiterFit(False, False, 0)
    position = find_header_row(rows)
    header = rows[position]
    rows_by_width = Counter(map(len, rows[position:]))
    return _DelimiterFit(
        splits_header=len(header) > 1,
        gives_known_names=sum(map(is_known_column_name, header)) > 1,
        regular_rows=rows_by_width[len(header)] - position,
    )


def _has_colons_in_header(sample: str) -> bool:
    """Tell whether the first line has colons between its names, as Moodle can write them.

    Times and titles have colons too. So there must be at least three names, and a colon must touch a quoted one.
    """
    header = sample.lstrip().partition("\n")[0]
    outline = re.sub('"[^"]*"', '"', header)
    return outline.count(":") > 1 and ('":' in outline or ':"' in outline)


def _has_spaced_header(sample: str) -> bool:
    """Tell whether the first line is a header with spaces between its names.

    A single column of full names has spaces too. So the names must all be quoted, or there must be at least three, of
    which two are known.
    """
    header = sample.lstrip().partition("\n")[0].strip()
    outside_quotes = re.sub('"[^"]*"', "", header)
    if any(delimiter in outside_quotes for delimiter in _DELIMITER_NAMES):
        return False
    if re.fullmatch('"[^"]*"(?: +"[^"]*")+', header):
        return True
    names = header.split()
    return len(names) > 2 and sum(map(is_known_column_name, names)) > 1


def _has_row_names(header_text: str, width: int, rows: list[list[str]]) -> bool:
    """Tell whether each row starts with a name that has no place in the header, as R's `write.table` writes it."""
    if len(rows) < 2 or any(len(row) != width + 1 or not row[-1] for row in rows):
        return False
    names = [row[0] for row in rows]
    counts_from_one = names == [str(number) for number in range(1, len(rows) + 1)]
    return counts_from_one or ('"' in header_text and len(set(names)) == len(names))


def _split_lines(text: str) -> list[str]:
    """Split at any line end and keep it. `str.splitlines` would also split at characters that a cell may hold."""
    return io.StringIO(text, newline="").readlines()


def _first_records(lines: Sequence[str], delimiter: str) -> Iterator[Record]:
    """Yield the first records that are not blank, among which the header is sought."""
    filled = ((start, end, cells) for start, end, cells in _read_records(lines, delimiter, 0) if "".join(cells).strip())
    return islice(filled, HEADER_SEARCH_ROWS)


def _read_records(lines: Sequence[str], delimiter: str, lines_read: int) -> Iterator[Record]:
    """Yield the records after the first `lines_read` lines.

    Where the csv module fails, that one line is split by itself, and a new reader starts below it. So a stray
    quotation mark never swallows the lines that follow.
    """
    while lines_read < len(lines):
        reader_start = lines_read
        remaining = map(lines.__getitem__, range(reader_start, len(lines)))  # A slice would copy the list each time.
        reader = csv.reader(remaining, delimiter=delimiter, skipinitialspace=True, strict=True)
        try:
            for cells in reader:
                end = reader_start + reader.line_num
                if end > lines_read + 1 or len(lines[lines_read]) > limits.CELL_CHARACTERS:
                    _check_long_record(lines[lines_read:end], cells, delimiter)
                yield lines_read + 1, end, cells
                lines_read = end
        except csv.Error as error:
            line = lines_read + 1
            if "limit" in str(error):
                cause = f"a cell is longer than the limit of {limits.CELL_CHARACTERS:,} characters."
                raise Fault(cause, line, code="over_limit") from None
            yield line, line, _split_irregular_line(lines[line - 1].rstrip("\r\n"), delimiter, line)
            lines_read = line


def _check_long_record(lines: Sequence[str], cells: Sequence[str], delimiter: str) -> None:
    """Check a record that is very long or spans several lines, for a cell over the limit and for stray quotes.

    It raises `csv.Error`, so that `_read_records` treats these faults as it does those that the csv module finds.
    """
    # The csv module's own limit is shared with the whole program, which may have raised it.
    if max(map(len, cells)) > limits.CELL_CHARACTERS:
        raise csv.Error("limit")
    # Two stray quotation marks in unquoted TSV enclose whole rows, which all have the same number of tabs.
    encloses_tabs = delimiter == "\t" and len(lines) > 1 and any("\t" in cell for cell in cells)
    if encloses_tabs and len({line.count("\t") for line in lines}) == 1:
        raise csv.Error("stray quotation marks")


def _split_irregular_line(text: str, delimiter: str, line: int) -> list[str]:
    """Return the cells of a line whose quotation marks do not enclose whole cells."""
    if delimiter == "\t":  # Many programs write tabs with no quoting at all.
        return text.split("\t")
    with suppress(csv.Error):
        # The only harmless fault is a space between a closing quotation mark and the delimiter.
        trimmed = re.sub(f'" +(?={re.escape(delimiter)}|$)', '"', text)
        return next(csv.reader([trimmed], delimiter=delimiter, skipinitialspace=True, strict=True))
    raise Fault('a cell opens with a quotation mark but does not end with one. Inside quotes, write " as "".', line)


def _records_to_columns(records: Iterator[Record], delimiter: str, width: int) -> tuple[list[Ids], Ints, Ints]:
    """Return the `width` columns, each row's line, and each row's ordinal as `RawTable.ordinals` describes it."""
    all_cells: list[str] = []
    lines: list[int] = []
    ordinals = []
    ordinal = 0
    for line, _, cells in records:
        if not "".join(cells).strip():
            # A row of empty cells takes up an ordinal. An empty line is such a row only in a table of one column.
            if len(cells) > 1 or width == 1:
                ordinal += 1
            continue
        if len(cells) != width:
            if "".join(cells[width:]).strip():
                raise _too_many_cells(len(cells), width, delimiter, line)
            check_table_size(len(lines), width)
            cells = (cells + [""] * width)[:width]
        ordinal += 1
        all_cells += cells
        lines.append(line)
        ordinals.append(ordinal)
    check_table_size(len(lines), width)
    columns = np.fromiter(all_cells, dtype=object, count=len(all_cells)).reshape(-1, width).T
    return list(map(np.copy, columns)), np.array(lines, dtype=np.int64), np.array(ordinals, dtype=np.int64)


def _too_many_cells(n_cells: int, width: int, delimiter: str, line: int) -> Fault:
    delimiter_name = {" ": "space", ":": "colon", **_DELIMITER_NAMES}.get(delimiter, delimiter)
    return Fault(
        f"there are {n_cells} cells, but the header has {width}. "
        f"Put quotes around any cell that holds a {delimiter_name}.",
        line,
    )
