"""The files inside a zip, tar or gzip archive. They are held in memory, so their names never reach the disk."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import PurePosixPath

from peerrank import limits
from peerrank.io.faults import Fault

ZIP, _GZIP = b"PK\x03\x04", b"\x1f\x8b"


def is_archive(data: bytes) -> bool:
    return data.startswith((ZIP, _GZIP)) or _is_tar(data)


def is_clutter(path: PurePosixPath) -> bool:
    """What an operating system or an open spreadsheet leaves beside the files."""
    hidden = any(part.startswith((".", "~$", "__MACOSX")) and part != ".." for part in path.parts)
    return hidden or path.name.lower() in ("thumbs.db", "desktop.ini")


def unpack(data: bytes, name: str) -> dict[str, bytes]:
    """Each plain file by its path in the archive. A lone gzipped file takes `name` without its `.gz`."""
    if data.startswith(ZIP):
        return _unzip(data)
    if data.startswith(_GZIP):
        import gzip

        allowed = _allowance(data)
        with _refusing_damage(), gzip.open(io.BytesIO(data)) as stream:
            data = stream.read(allowed + 1)
        _check_size(len(data), allowed)
    return _untar(data) if _is_tar(data) else {name.removesuffix(".gz"): data}


def zip_names(data: bytes) -> list[str]:
    import zipfile

    with _refusing_damage(), zipfile.ZipFile(io.BytesIO(data)) as archive:
        return archive.namelist()


def _unzip(data: bytes) -> dict[str, bytes]:
    import zipfile

    with _refusing_damage(), zipfile.ZipFile(io.BytesIO(data)) as archive:
        entries = [entry for entry in archive.infolist() if not entry.is_dir()]
        _check_count(len(entries))
        _check_size(sum(entry.file_size for entry in entries), _allowance(data))
        files = {}
        for entry in entries:
            if entry.flag_bits & 1:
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
            _check_count(count)
            if entry.isreg() and not entry.issparse() and (stream := archive.extractfile(entry)):
                files[entry.name.removeprefix("./")] = stream.read()
    return files


def _is_tar(data: bytes) -> bool:
    return data[257:263] in (b"ustar\x00", b"ustar ") and b"\x00" in data[:257]


def _allowance(data: bytes) -> int:
    return min(limits.FILE_BYTES, max(limits.FREE_EXPANSION_BYTES, limits.EXPANSION * len(data)))


def _check_size(size: int, allowed: int) -> None:
    if size > allowed:
        raise Fault(f"it expands to more than {allowed / 2**20:,.0f} MB, the limit for an archive of its size.")


def _check_count(count: int) -> None:
    if count > limits.FILES:
        raise Fault(f"the archive holds more than the limit of {limits.FILES:,} files.")


@contextmanager
def _refusing_damage() -> Iterator[None]:
    try:
        yield
    except (Fault, MemoryError):
        raise
    except Exception as error:  # zipfile, tarfile, gzip and zlib raise a dozen kinds between them.
        raise Fault("the file is damaged or cut short. Download or save it again.") from error
