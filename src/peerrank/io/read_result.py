"""What the results of `grade` and `agree` share: they save how their input was read."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

from peerrank.data.reading import InputReading
from peerrank.io.handouts import ResultWithSheets
from peerrank.io.reading_file import reading_text, was_edited
from peerrank.report.files import Content

READING_FILE = "reading.toml"


@dataclass(eq=False, repr=False, kw_only=True)
class ResultWithReading(ResultWithSheets):
    """A result that writes `reading.toml` among its files."""

    _reading: InputReading | None = None

    def _files(self) -> dict[str, Content]:
        files = super()._files()
        if self._reading is not None:
            files[READING_FILE] = partial(reading_text, self._reading)
        return files

    def _place(self, folder: Path, name: str) -> Path:
        """Return where a file is written. A reading that a person has edited is never overwritten."""
        path = super()._place(folder, name)
        if name == READING_FILE:
            while was_edited(path):
                path = path.with_suffix(".new.toml")
        return path
