"""Unpacking zip and tar archives, and files compressed with gzip, bzip2 or xz, within the limits.

Members are held in memory, so their names never reach the disk.
"""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import PurePosixPath

from peerrank import limits
from peerrank.io.parsing import Fault

ZIP_SIGNATURE = b"PK\x03\x04"
_ZIP_ENCRYPTED_FLAG = 1
# Each module of the standard library that decompresses a single stream, with the signature of its files.
_COMPRESSIONS = {"gzip": rb"\x1f\x8b", "bz2": rb"BZh[1-9]1AY&SY", "lzma": rb"\xfd7zXZ\x00"}


def is_archive(data: bytes) -> bool:
    """Tell whether the bytes are an archive or a compressed file. An .xlsx workbook is a zip archive too."""
    return data.startswith(ZIP_SIGNATURE) or _compression_module(data) is not None or _is_tar(data)


def is_clutter(path: PurePosixPath) -> bool:
    """Tell whether this is a file that an operating system or an open spreadsheet leaves beside the real ones."""
    hidden = any(part.startswith((".", "~$", "__MACOSX")) and part != ".." for part in path.parts)
    return hidden or path.name.lower() in ("thumbs.db", "desktop.ini")


def unpack(data: bytes, name: str) -> dict[str, bytes]:
    """Return each plain file by its path in the archive. A lone compressed file takes `name` without its `.gz`."""
    if data.startswith(ZIP_SIGNATURE):
        return _unzip(data)
    data = decompress(data)
    return _untar(data) if _is_tar(data) else {re.sub(r"\.(gz|bz2|xz)$", "", name): data}


def decompress(data: bytes) -> bytes:
    """Return what a gzip, bzip2 or xz file holds, within the limits. Any other file is returned as it is."""
    content = decompressed_start(data, _allowed_size(data) + 1)
    check_expansion(len(content), data)
    return content


def decompressed_start(data: bytes, size: int) -> bytes:
    """Return the first `size` bytes of a file, after decompressing it if it is in gzip, bzip2 or xz."""
    module = _compression_module(data)
    if module is None:
        return data[:size]
    opener = import_module(module).open
    with _refusing_damage(), opener(io.BytesIO(data)) as stream:
        return bytes(stream.read(size))


def _compression_module(data: bytes) -> str | None:
    """Return the name of the module that decompresses these bytes, or None if they are not compressed."""
    return next((module for module, signature in _COMPRESSIONS.items() if re.match(signature, data)), None)


def zip_names(data: bytes) -> list[str]:
    """Return the names of a zip archive's members, without unpacking them."""
    import zipfile

    with _refusing_damage(), zipfile.ZipFile(io.BytesIO(data)) as archive:
        return archive.namelist()


def _unzip(data: bytes) -> dict[str, bytes]:
    import zipfile

    with _refusing_damage(), zipfile.ZipFile(io.BytesIO(data)) as archive:
        entries = [entry for entry in archive.infolist() if not entry.is_dir()]
        _check_file_count(len(entries))
        check_expansion(sum(entry.file_size for entry in entries), data)
        files = {}
        for entry in entries:
            if entry.flag_bits & _ZIP_ENCRYPTED_FLAG:
                raise Fault("the archive is protected by a password. Unpack it first.")
            # zipfile bounds what it inflates to the size asked for, but only with these two methods.
            if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise Fault("the archive uses an unusual compression. Unpack it first.")
            with archive.open(entry) as stream:
                files[entry.filename.replace("\\", "/")] = stream.read(entry.file_size + 1)
        return files


def _untar(data: bytes) -> dict[str, bytes]:
    import tarfile

    files = {}
    with _refusing_damage(), tarfile.open(fileobj=io.BytesIO(data), mode="r:") as archive:
        for count, entry in enumerate(archive, 1):
            _check_file_count(count)
            # Links, devices and sparse files, which may stand for any size, are passed over.
            stream = archive.extractfile(entry) if entry.isreg() and not entry.issparse() else None
            if stream:
                files[entry.name.removeprefix("./")] = stream.read()
    return files


def _is_tar(data: bytes) -> bool:
    """Recognise a tar archive by the mark in its first header. The NULs before it rule out text that says "ustar"."""
    return data[257:263] in (b"ustar\x00", b"ustar ") and b"\x00" in data[:257]


def _allowed_size(data: bytes) -> int:
    """Return the most bytes that this compressed file may expand to."""
    return min(limits.FILE_BYTES, max(limits.FREE_EXPANSION_BYTES, limits.EXPANSION * len(data)))


def check_expansion(size: int, data: bytes) -> None:
    """Refuse a compressed file, `data`, if `size` bytes are more than it may expand to."""
    allowed = _allowed_size(data)
    if size > allowed:
        raise Fault(
            f"it expands to more than {allowed / 2**20:,.0f} MB, the limit for a file of its size. "
            "Unpack it first, or save its table as CSV.",
            code="over_limit",
        )


def _check_file_count(count: int) -> None:
    if count > limits.FILES:
        raise Fault(f"the archive holds more than the limit of {limits.FILES:,} files.", code="over_limit")


@contextmanager
def _refusing_damage() -> Iterator[None]:
    """Report any error from unpacking as damage to the file."""
    try:
        yield
    except (Fault, MemoryError):
        raise
    except Exception as error:  # The modules for archives and compression raise a dozen kinds between them.
        raise Fault("the file is damaged or cut short. Download or save it again.", code="file_damaged") from error
