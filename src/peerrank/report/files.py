"""Writing output safely: a failure leaves earlier results whole, and no user's text becomes a formula."""

import csv
import io
import re
import time
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from peerrank.errors import PeerrankError
from peerrank.stats.threads import run_side_by_side

Content = str | bytes | Callable[[], str | bytes]
"""Text (written as UTF-8), bytes, or a function that makes either, so that few large files are held at a time."""

# A spreadsheet runs text that starts with one of these characters. Text that has apostrophes before such a character
# gets one more too, so that our own reader can always take exactly one off.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_FORMULA_AFTER_NEWLINE = re.compile("\n" + _FORMULA.pattern)
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")

_TEMPORARY_NAME = re.compile(r"\..+\.(?P<epoch_seconds>\d+)-[0-9a-f]{12}\.tmp")
_ABANDONED_AFTER_SECONDS = 24 * 60 * 60
"""No save takes this long, so a temporary file of this age was left by a process that was killed."""
_LOCK_NAME = ".peerrank.lock"
_LOCK_WAIT_SECONDS = 120
"""A save holds the lock only while it renames its files, so one that holds it this long is stuck."""


def write_files(files: Mapping[Path, Content]) -> list[Path]:
    """Write all the files or none, and return their paths.

    Each is written under a temporary name, and they are renamed only once all are complete. Their earlier versions
    are all moved aside first, so even a process that is killed leaves no old file beside a new one. Saves into one
    folder take turns at renaming, whether they are in threads or in processes.
    """
    new_versions = {path: _temporary_path(path) for path in files}
    old_versions = {path: _temporary_path(path) for path in files}

    def write(path: Path) -> None:
        with _explaining_failure(path):
            new_versions[path].write_bytes(bytes_of(files[path]))

    try:
        for path in files:
            _prepare_place(path)
        # Results list their slowest files last, and those must start first if the others are to be made meanwhile.
        run_side_by_side([partial(write, path) for path in reversed(list(files))])
        with ExitStack() as locks:
            for folder in _outermost_folders(files):
                locks.enter_context(_locked(folder))
            _rename_into_place(new_versions, old_versions)
    finally:
        _remove(new_versions.values())
    # The old versions go only now. After a failure they are back in place or, if even that failed, the only copies.
    _remove(old_versions.values())
    for folder in {path.parent for path in files}:
        _remove(filter(_is_abandoned, folder.glob(".*.tmp")))
    return list(files)


def _prepare_place(path: Path) -> None:
    """Make the file's folder, and stop if a folder has the file's own name."""
    with _explaining_failure(path):
        if path.is_dir():
            raise PeerrankError(f"Cannot write {path}: it is a folder.", code="cannot_write")
        path.parent.mkdir(parents=True, exist_ok=True)


def _outermost_folders(paths: Iterable[Path]) -> list[Path]:
    """Return the files' folders, without those inside another. They are sorted, so that two saves cannot deadlock."""
    folders = {folder.resolve() for folder in {path.parent for path in paths}}
    return sorted(folder for folder in folders if folders.isdisjoint(folder.parents))


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """Keep other saves out of the folder. The system frees the lock of a process that is killed."""
    from filelock import FileLock, Timeout

    lock_file = folder / _LOCK_NAME
    lock = FileLock(lock_file)
    with _explaining_failure(folder):
        try:
            lock.acquire(timeout=_LOCK_WAIT_SECONDS)
        except Timeout:
            raise OSError("another run is still saving there. Let it finish, or choose another folder") from None
    try:
        yield
    finally:
        # The file must go while the lock is held. A waiting save then finds that its file is gone, and makes a new one.
        _remove([lock_file])
        lock.release()


def _rename_into_place(new_versions: Mapping[Path, Path], old_versions: Mapping[Path, Path]) -> None:
    """Move the existing files aside, and the new ones into place. If any step fails, undo the steps before it.

    Both mappings go from a file's final path to a temporary one.
    """
    done: list[tuple[Path, Path, Path]] = []

    def rename(path: Path, source: Path, target: Path) -> None:
        with _explaining_failure(path):
            source.replace(target)
        done.append((path, source, target))

    try:
        if len(new_versions) > 1:  # A single file is replaced in one atomic step.
            for path in filter(Path.exists, old_versions):
                rename(path, path, old_versions[path])
        for path, new_version in new_versions.items():
            rename(path, new_version, path)
    except BaseException:
        for path, source, target in reversed(done):
            with _explaining_failure(path):
                target.replace(source)
        raise


@contextmanager
def _explaining_failure(path: Path) -> Iterator[None]:
    """Turn an OSError into our own error, which names the file that the user asked for and not a temporary one."""
    try:
        yield
    except OSError as error:
        cause = error.strerror or str(error)
        if isinstance(error, FileExistsError | NotADirectoryError):
            cause = "a file stands where its folder should be"
        raise PeerrankError(f"Cannot write {path}: {cause}.", code="cannot_write") from error


def _temporary_path(path: Path) -> Path:
    """Return a new, hidden name beside `path`.

    The name holds the present time. A file's own timestamp would not do, because an earlier version that was moved
    aside a moment ago keeps its old one.
    """
    return path.with_name(f".{path.name}.{int(time.time())}-{uuid.uuid4().hex[:12]}.tmp")


def _is_abandoned(path: Path) -> bool:
    """Tell whether this is one of our temporary files, and too old to belong to a save that is still running."""
    match = _TEMPORARY_NAME.fullmatch(path.name)
    return match is not None and time.time() - int(match["epoch_seconds"]) > _ABANDONED_AFTER_SECONDS


def _remove(paths: Iterable[Path]) -> None:
    for path in paths:
        with suppress(OSError):
            path.unlink()


def bytes_of(content: Content) -> bytes:
    """Make the content if it is a function, and encode it if it is text."""
    made = content() if callable(content) else content
    return made.encode(errors="replace") if isinstance(made, str) else made


def csv_text(frame: pd.DataFrame, separator: str = ",") -> str:
    """Return the table as CSV, with an apostrophe before any text that a spreadsheet would run as a formula."""
    text = io.StringIO()
    # With CRLF as the line end, the csv module also quotes a cell that holds a lone carriage return.
    writer = csv.writer(text, delimiter=separator, lineterminator="\r\n")
    writer.writerow(map(guard_formula, frame.columns))
    writer.writerows(zip(*(_csv_cells(column) for _, column in frame.items()), strict=True))
    return text.getvalue()


def guard_formula(value: Any) -> Any:
    """Put an apostrophe before text that a spreadsheet would run as a formula. A number such as `-3` needs none."""
    if isinstance(value, str) and _FORMULA.match(value) and not _NUMBER.fullmatch(value):
        return "'" + value
    return value


def holds_numbers(column: pd.Series) -> bool:
    """Tell whether the column is shown as numbers. Unlike pandas, we count True and False as words."""
    return pd.api.types.is_numeric_dtype(column) and not pd.api.types.is_bool_dtype(column)


def _csv_cells(column: pd.Series) -> list[Any]:
    """Return the column as Python values, with "" for a missing one, and with formulas guarded."""
    filled = column.astype(object).where(column.notna(), "") if column.hasnans else column
    cells = list(filled.tolist())
    if pd.api.types.is_numeric_dtype(column):
        return cells
    # One search of the whole column is far quicker than a test of each cell, but works only if all cells are text.
    with suppress(TypeError):
        if not _FORMULA_AFTER_NEWLINE.search("\n" + "\n".join(cells)):
            return cells
    return list(map(guard_formula, cells))
