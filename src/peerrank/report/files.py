"""Writing output so that a failure leaves earlier results whole, and users' text stays text."""

import csv
import io
import os
import re
import threading
import uuid
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd
import psutil

from peerrank.errors import PeerrankError

Content = str | bytes | Callable[[], str | bytes]
"""Text (written as UTF-8), bytes, or a function that makes either, so that large files are held one at a time."""

# Apostrophes that already stand before a formula get one more, so that a reader can always take one off.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_ANY_FORMULA = re.compile("\n" + _FORMULA.pattern)
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
_TEMPORARY = re.compile(r"\..+\.(?:(\d+)-)?[0-9a-f]{12}\.tmp")
_RENAMING = threading.Lock()  # Two threads that save into one folder must not leave some files of each.


def write_files(files: Mapping[Path, Content]) -> list[Path]:
    """Write every file under a temporary name, and rename them only once all are complete.

    Their earlier versions are all moved aside first, so even a kill leaves no old file beside a new one.
    """
    staged = {path: _temporary(path) for path in files}
    aside = {path: _temporary(path) for path in files}
    renamed: list[tuple[Path, Path]] = []
    path = Path()
    try:
        for path, content in files.items():
            if path.is_dir():
                raise PeerrankError(f"Cannot write {path}: it is a folder.", code="cannot_write")
            path.parent.mkdir(parents=True, exist_ok=True)
            staged[path].write_bytes(bytes_of(content))
        with _RENAMING:
            steps = [(path, path, aside[path]) for path in files if len(files) > 1 and path.exists()]
            try:
                for path, source, target in steps + [(path, staged[path], path) for path in files]:  # noqa: B007
                    renamed.append((source.replace(target), source))
            except BaseException:
                for target, source in reversed(renamed):
                    target.replace(source)
                raise
    except OSError as error:
        in_the_way = isinstance(error, FileExistsError | NotADirectoryError)
        cause = "a file stands where its folder should be" if in_the_way else error.strerror or error
        raise PeerrankError(f"Cannot write {path}: {cause}.", code="cannot_write") from error
    finally:
        _remove([*staged.values(), *aside.values()])
    _remove(one for folder in {path.parent for path in files} for one in folder.glob(".*.tmp") if _is_abandoned(one))
    return list(files)


def _temporary(path: Path) -> Path:
    return path.with_name(f".{path.name}.{os.getpid()}-{uuid.uuid4().hex[:12]}.tmp")


def _is_abandoned(path: Path) -> bool:
    """A temporary file of ours whose process was killed."""
    found = _TEMPORARY.fullmatch(path.name)
    return found is not None and not (found[1] and psutil.pid_exists(int(found[1])))


def _remove(paths: Iterable[Path]) -> None:
    for path in paths:
        with suppress(OSError):
            path.unlink()


def bytes_of(content: Content) -> bytes:
    made = content() if callable(content) else content
    return made.encode(errors="replace") if isinstance(made, str) else made


def csv_text(frame: pd.DataFrame, separator: str = ",") -> str:
    """The table as CSV, with an apostrophe before any text that a spreadsheet would run as a formula."""
    text = io.StringIO()
    # With CRLF as the line end, the csv module also quotes a cell that holds a lone carriage return.
    writer = csv.writer(text, delimiter=separator, lineterminator="\r\n")
    writer.writerow(map(as_text, frame.columns))
    writer.writerows(zip(*(_guarded(column) for _, column in frame.items()), strict=True))
    return text.getvalue()


def holds_numbers(column: pd.Series) -> bool:
    """True and False are shown as words."""
    return pd.api.types.is_numeric_dtype(column) and not pd.api.types.is_bool_dtype(column)


def plain_cells(column: pd.Series) -> list[Any]:
    """Python values, with "" for a missing one."""
    return list((column.astype(object).where(column.notna(), "") if column.hasnans else column).tolist())


def _guarded(column: pd.Series) -> list[Any]:
    cells = plain_cells(column)
    if pd.api.types.is_numeric_dtype(column):
        return cells
    with suppress(TypeError):  # One search of the whole column is far quicker than a test of each cell.
        if not _ANY_FORMULA.search("\n" + "\n".join(cells)):
            return cells
    return list(map(as_text, cells))


def as_text(value: Any) -> Any:
    risky = isinstance(value, str) and _FORMULA.match(value)
    return "'" + value if risky and not _NUMBER.fullmatch(value) else value
