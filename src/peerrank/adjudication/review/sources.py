"""The images and texts that the documents were made from.

A request names a document's case, never a path, and only files that lie inside the folder are ever listed.
"""

from pathlib import Path

from peerrank.data.ids import clean_id

# No SVG or HTML: those could carry scripts.
MEDIA = {
    ".png": "image/png",
    ".jpg": "image/jpeg",
    ".jpeg": "image/jpeg",
    ".webp": "image/webp",
    ".gif": "image/gif",
    ".pdf": "application/pdf",
    ".txt": "text/plain",
    ".md": "text/plain",
}


class Sources:
    def __init__(self, folder: str | None) -> None:
        self._folder = Path(folder).resolve() if folder else None
        self._files: dict[str, Path] = {}
        if self._folder:
            files = sorted(path for path in self._folder.rglob("*") if path.suffix.lower() in MEDIA)
            # Of a document's several files, the kind that is first in MEDIA is shown.
            for path in sorted(files, key=lambda one: list(MEDIA).index(one.suffix.lower())):
                relative = path.relative_to(self._folder)
                for name in relative.with_suffix(""), relative:
                    self._files.setdefault(clean_id(name.as_posix()), path)

    def find(self, document: str, item: str | None = None) -> Path | None:
        """The item's own file, or else the document's. A link that leads out of the folder is not followed."""
        for name in [f"{document}/{item}", item, document] if item else [document]:
            path = self._files.get(name)
            if path and self._folder and path.is_file() and path.resolve().is_relative_to(self._folder):
                return path
        return None
