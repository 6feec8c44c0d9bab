"""Finds the scans and texts that the documents were made from, for reviewers to read.

A request names a case, never a path. Only files inside the folder, and scans that the workspace names, are ever sent.
"""

from collections.abc import Iterable
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

from peerrank.adjudication import notices
from peerrank.adjudication.align.ballots import Ballots
from peerrank.adjudication.transcribing.options import SCAN_SUFFIXES
from peerrank.data.ids import clean_id
from peerrank.errors import InputError
from peerrank.hosting import documents
from peerrank.io.platforms.label_studio.annotations import as_shown_text
from peerrank.notices import Notice

MEDIA_TYPES = {
    ".png": "image/png",
    ".jpg": "image/jpeg",
    ".jpeg": "image/jpeg",
    ".webp": "image/webp",
    ".gif": "image/gif",
    ".tif": "image/tiff",
    ".tiff": "image/tiff",
    ".pdf": "application/pdf",
    ".txt": "text/plain",
    ".md": "text/plain",
}
"""The files that may be shown, in order of preference. SVG and HTML are left out, because they can carry scripts."""
PAGED_TYPES = ("image/tiff", "application/pdf")
"""The server draws the pages of these, since a browser cannot show them or cannot mark a place in them."""


class Sources:
    """The files of the `--sources` folder, each known by its relative path with or without the suffix."""

    def __init__(self, folder: str | None) -> None:
        self._folder = Path(folder).resolve() if folder else None
        self._files: dict[str, Path] = {}
        self._indexed_at = 0
        if self._folder:
            self._index_files(self._folder)

    def find(self, ballots: Ballots, row: int) -> list[Path]:
        """Find the files that show a row's source.

        Those are the files that its item's content names, or else the item's own file, or else the document's, or else
        the scan that `transcribe` read.
        """
        folder = self._folder
        # Documents may be added while the server runs.
        if folder and folder.is_dir() and folder.stat().st_mtime_ns != self._indexed_at:
            self._index_files(folder)
        named_files = [self._find_first(_list_names(address)) for address in _list_addresses(ballots, row)]
        if any(named_files):
            return list(dict.fromkeys(filter(None, named_files)))
        document = ballots.documents[ballots.row_document[row]]
        item = ballots.row_item[row]
        path = self._find_first([f"{document.name}/{item}", item, document.name] if item else [document.name])
        if path:
            return [path]
        scan = Path(document.scan or "")
        return [scan] if scan.suffix.lower() in SCAN_SUFFIXES and scan.is_file() else []

    def warn_of_missing(self, ballots: Ballots) -> list[Notice]:
        """Return a warning if there are documents, or items of an export, whose source a reviewer cannot see."""
        places = zip(ballots.row_document.tolist(), ballots.row_item, strict=True)
        row_of_place = {place: row for row, place in enumerate(places)}
        missing = []
        for (document, item), row in row_of_place.items():
            addresses = _list_addresses(ballots, row)
            n_files_needed = len(addresses) if ballots.content_of(row) else 1
            if n_files_needed and len(self.find(ballots, row)) < n_files_needed:
                absent = [address.name for address in addresses if not self._find_first(_list_names(address))]
                missing += absent or [item or ballots.documents[document].name]
        if not missing:
            return []
        names = list(dict.fromkeys(missing))
        noun = "item" if ballots.has_items else "document"
        if self._folder:
            return [notices.sources_missing(folder=str(self._folder), names=names, noun=noun)]
        return [notices.no_sources(names=names, noun=noun)]

    def _find_first(self, names: Iterable[str]) -> Path | None:
        """Find the first of these names in the folder. A symbolic link that leads out of it is not followed."""
        for name in names:
            path = self._files.get(name)
            if path and self._folder and path.is_file() and path.resolve().is_relative_to(self._folder):
                return path
        return None

    def _index_files(self, folder: Path) -> None:
        self._indexed_at = folder.stat().st_mtime_ns
        preference = list(MEDIA_TYPES)
        paths = [path for path in folder.rglob("*") if path.suffix.lower() in MEDIA_TYPES]
        files: dict[str, Path] = {}
        for path in sorted(paths, key=lambda path: (preference.index(path.suffix.lower()), path)):
            relative = path.relative_to(folder)
            for name in relative.with_suffix(""), relative:
                files.setdefault(clean_id(name.as_posix()), path)
        self._files = files


def _list_addresses(ballots: Ballots, row: int) -> list[PurePosixPath]:
    """List the paths of the images and PDFs that the content of the row's item names, each on a line of its own."""
    addresses = []
    for text in ballots.content_of(row).values():
        for line in text.splitlines():
            # Label Studio serves local files as `/data/local-files/?d=PATH`. Any other query is no part of the path.
            address = unquote(line.strip().rpartition("?d=")[2].partition("?")[0])
            path = PurePosixPath(address.replace("\\", "/"))
            if MEDIA_TYPES.get(path.suffix.lower(), "text/plain") != "text/plain":
                addresses.append(path)
    return list(dict.fromkeys(addresses))


def _list_names(address: PurePosixPath) -> list[str]:
    """List the file's possible names in the folder: ever shorter ends of its path, and its name before upload."""
    ends = ["/".join(address.parts[start:]) for start in range(len(address.parts))]
    return list(map(clean_id, [*ends, as_shown_text(str(address))]))


def count_pages(path: Path) -> int | None:
    """Count the pages of a TIFF or a PDF. Return None if they cannot be drawn, as when a PDF needs a password."""
    try:
        return documents.count_pages(path)
    except InputError:
        return None
