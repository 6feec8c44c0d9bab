"""What can go wrong in reading, beyond a plain InputError."""

from peerrank import limits
from peerrank.errors import InputError


class ColumnsNotRecognised(InputError):
    """A table was read, but its header does not say which columns hold the items, raters and values."""


class Fault(Exception):
    """Raised by code that sees only bytes or text. The Source that called it adds the file's name."""

    def __init__(self, cause: str, line: int | None = None) -> None:
        super().__init__(cause)
        self.place = "" if line is None else f"line {line}"


def check_table_size(rows: int, columns: int) -> None:
    if columns > limits.COLUMNS:
        raise Fault(f"the table has {columns:,} columns, over the limit of {limits.COLUMNS:,}.")
    if rows * columns > limits.CELLS:
        raise Fault(f"{rows:,} rows of {columns:,} columns are over the limit of {limits.CELLS:,} cells.")


def check_line_lengths(text: str) -> None:
    """Quick on any file: it looks only for a line end within each stretch of the longest length allowed."""
    start = 0
    while len(text) - start > limits.LINE_CHARACTERS:
        stop = start + limits.LINE_CHARACTERS + 1
        end = max(text.rfind("\n", start, stop), text.rfind("\r", start, stop))
        if end < 0:
            line = text.count("\n", 0, start) + 1
            raise Fault(f"the line is longer than the limit of {limits.LINE_CHARACTERS:,} characters.", line)
        start = end + 1
