"""Lists the files of a folder or a zip. Their bytes stay where they are until they are asked for."""

import io
import os
import re
import stat
import unicodedata
import zipfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache, partial
from pathlib import Path, PurePosixPath

from peerrank.errors import InputError
from peerrank.io.archives import is_clutter
from peerrank.limits import FILES
from peerrank.rounds.intake import limits
from peerrank.wording import quoted

_SAFE_SUFFIX = re.compile(r"\.(?!\d+$)[a-z0-9]{1,5}")
_ZIP_ENCRYPTED_FLAG = 0x1
_ZIP_UTF8_FLAG = 0x800
_NOT_A_FILE_REASON = "It is a link or a device, and not a file. Put the file itself in its place."


@dataclass(frozen=True, eq=False)
class WorkFile:
    """One file of somebody's work."""

    name: str
    """Its path in the download. This often names the author, so only the organiser may see it."""
    suffix: str
    """Its suffix in lower case with the dot, which is safe in a stored file's name, or ""."""
    size: int
    """In bytes."""
    read: Callable[[], bytes] = field(repr=False)
    """Returns the bytes, which are read anew each time. It raises an InputError if they cannot be read."""


LeftOut = list[tuple[str, str]]
"""The name of each file that is not taken in, and the reason in whole sentences."""


class UnreadableFile(InputError):
    """A file of work cannot be read. While a download is taken in, that only leaves the file out."""

    code = "file_damaged"

    def __init__(self, name: str, reason: str) -> None:
        super().__init__(f"{quoted(name, 200)}: {reason}")
        self.reason = reason


def list_download(path: Path, left_out: LeftOut) -> list[WorkFile]:
    """Return the files in a folder or a zip, or the single file at this path, in natural order."""
    if not path.exists():
        raise InputError(f"{path}: there is no such file or folder.", code="file_not_found")
    if path.is_dir():
        found = _list_folder(path, left_out)
    elif is_zip(path.name):
        archive = _open_zip(str(path), path)  # It closes once none of its files is in use.
        found = _list_zip(lambda: archive, "", left_out)
    else:
        found = _list_file(path.resolve(), _clean_name(path.name), left_out)
    files = []
    for file in found:
        files.append(file)
        if len(files) > FILES:
            raise InputError(
                f"{path}: it holds more than the limit of {FILES:,} files. Give only the work.", code="over_limit"
            )
    return sorted(files, key=natural_order)


def list_inner_zip(file: WorkFile, left_out: LeftOut) -> list[WorkFile]:
    """Return the files in a zip that a student handed in."""
    return list(_list_zip(partial(_open_inner_zip, file), f"{file.name}/", left_out))


def is_zip(name: str) -> bool:
    """Tell a zip by its name, because a Word file is a zip too by its bytes."""
    return name.lower().endswith(".zip")


def stem_of(name: str) -> str:
    """Return a file's name without its suffix. The "Lee" of "Essay by A. Lee" is no suffix."""
    return name[: len(name) - len(_safe_suffix(name))]


def natural_order(file: WorkFile) -> list[tuple[int, str]]:
    """Return a key that sorts `page2` before `page10`, whatever the case."""
    runs = re.split(r"(\d+)", file.name.casefold())
    # Numbers are compared by their length and then their digits.
    return [(len(run.lstrip("0")), run.lstrip("0")) if run.isdecimal() else (0, run) for run in runs]


def _safe_suffix(name: str) -> str:
    """Return the suffix in lower case if it is up to five letters and digits, and not a number. Else return ""."""
    suffix = PurePosixPath(name).suffix.lower()
    return suffix if _SAFE_SUFFIX.fullmatch(suffix) else ""


def _clean_name(name: str) -> str:
    """Return a relative path with forward slashes, and with the accents joined that macOS stores apart."""
    text = unicodedata.normalize("NFC", name.encode(errors="replace").decode())
    return "/".join(part for part in re.split(r"[/\\]", text) if part not in ("", ".", ".."))


def _list_folder(root: Path, left_out: LeftOut) -> Iterator[WorkFile]:
    """Yield the files at any depth. A link to a folder is not followed, and is listed as left out."""

    def report(error: OSError) -> None:
        left_out.append((_clean_name(os.path.relpath(error.filename, root)) or str(root), _explain_os_error(error)))

    for folder, subfolders, names in os.walk(root, onerror=report):
        subfolders[:] = [name for name in subfolders if not is_clutter(PurePosixPath(name))]
        links = [name for name in subfolders if Path(folder, name).is_symlink()]
        for name in names + links:
            if not is_clutter(PurePosixPath(name)):
                path = Path(folder, name)
                yield from _list_file(path.absolute(), _clean_name(str(path.relative_to(root))), left_out)


def _list_file(path: Path, name: str, left_out: LeftOut) -> Iterator[WorkFile]:
    """Yield the file under this name, or else note why it is left out."""

    def read() -> bytes:
        try:
            return path.read_bytes()
        except OSError as error:
            raise UnreadableFile(name, _explain_os_error(error)) from error

    try:
        status = path.lstat()
    except OSError as error:
        left_out.append((name, _explain_os_error(error)))
        return
    reason = _find_size_fault(status.st_size) if stat.S_ISREG(status.st_mode) else _NOT_A_FILE_REASON
    if reason:
        left_out.append((name, reason))
    else:
        yield WorkFile(name, _safe_suffix(name), status.st_size, read)


def _explain_os_error(error: OSError) -> str:
    return f"It cannot be read ({error.strerror}). Check that it is there, and that you may open it."


def _find_size_fault(size: int) -> str:
    """Return the reason why a file of this size is left out, or ""."""
    if size > limits.FILE_BYTES:
        return f"It is over the limit of {limits.FILE_BYTES // limits.MEGABYTE} MB for a file. Ask for a smaller copy."
    return "" if size else "It is empty."


def _open_zip(name: str, source: Path | io.BytesIO) -> zipfile.ZipFile:
    try:
        return zipfile.ZipFile(source)
    except (zipfile.BadZipFile, OSError, ValueError, NotImplementedError) as error:
        raise UnreadableFile(name, "It cannot be opened as a zip. Download it or ask for it again.") from error


@lru_cache(maxsize=1)
def _open_inner_zip(file: WorkFile) -> zipfile.ZipFile:
    """Open a student's zip. Only the last one stays in memory, which is enough as its files are read in a row."""
    return _open_zip(file.name, io.BytesIO(file.read()))


def _list_zip(open_archive: Callable[[], zipfile.ZipFile], prefix: str, left_out: LeftOut) -> Iterator[WorkFile]:
    """Yield a zip's files. Each calls `open_archive` when it is read, so that no student's zip stays in memory."""
    for member in open_archive().infolist():
        path = _clean_name(_member_name(member))
        if not path or member.filename.endswith(("/", "\\")) or is_clutter(PurePosixPath(path)):
            continue
        name = prefix + path
        reason = _find_member_fault(member)
        if reason:
            left_out.append((name, reason))
        else:
            yield WorkFile(
                name, _safe_suffix(path), member.file_size, partial(_read_member, open_archive, member, name)
            )


def _member_name(member: zipfile.ZipInfo) -> str:
    """Return a member's name. macOS and `zip` write UTF-8 without saying so, which zipfile reads as code page 437."""
    if not member.flag_bits & _ZIP_UTF8_FLAG:
        with suppress(UnicodeError):
            return member.filename.encode("cp437").decode()
    return member.filename


def _find_member_fault(member: zipfile.ZipInfo) -> str:
    """Return the reason why a member of a zip is left out, or ""."""
    if stat.S_ISLNK(member.external_attr >> 16):
        return _NOT_A_FILE_REASON
    if member.flag_bits & _ZIP_ENCRYPTED_FLAG:
        return "It is protected by a password. Unpack its zip first."
    # zipfile bounds what it inflates to the size asked for, but only with these two methods.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        return "It has an unusual compression. Unpack its zip first."
    return _find_size_fault(member.file_size)


def _read_member(open_archive: Callable[[], zipfile.ZipFile], member: zipfile.ZipInfo, name: str) -> bytes:
    try:
        with open_archive().open(member) as stream:
            return stream.read(member.file_size + 1)
    except Exception as error:  # zipfile and zlib raise many kinds between them.
        raise UnreadableFile(name, "It is damaged or cut short. Download it or ask for it again.") from error
