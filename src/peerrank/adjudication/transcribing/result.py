"""Holds the result of `transcribe`, and writes a folder for each annotator."""

import csv
import io
import json
import os
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from peerrank.adjudication.align.annotations import without_guard
from peerrank.adjudication.transcribing.options import TranscribeOptions
from peerrank.report.annotator_result import AnnotatorsResult
from peerrank.report.files import Content, guard_formula


@dataclass(eq=False, repr=False, kw_only=True)
class TranscribeResult(AnnotatorsResult):
    """Each annotator's version of each scan, and where its words stand on the page."""

    transcripts: dict[str, dict[str, str]]
    """By annotator and document: running text with a form feed between pages, or a table as TSV."""
    _positions: dict[str, dict[str, list[str]]]
    """By annotator and document, each page's words and boxes. They are kept as JSON text, which takes less memory."""
    _scans: dict[str, Path]
    _option_classes = (TranscribeOptions,)

    @property
    def _sometimes_saved(self) -> tuple[str, ...]:  # type: ignore[override]
        return tuple(self.transcripts)

    def _outputs(self, folder: Path) -> dict[Path, Content]:
        files: dict[Path, Content] = {}
        for annotator, documents in self.transcripts.items():
            for document, text in documents.items():
                stem = folder / annotator / document
                if self.settings["columns"]:
                    files[Path(f"{stem}.tsv")] = partial(_with_formulas_guarded, text)
                else:
                    files[Path(f"{stem}.txt")] = text
                files[Path(f"{stem}.words.json")] = partial(self._format_positions, annotator, document, stem.parent)
        return files

    def _format_positions(self, annotator: str, document: str, folder: Path) -> str:
        """Return the text of `DOCUMENT.words.json`. The scan's path is relative, unless it is on another drive."""
        scan = self._scans[document]
        folder = folder.resolve()
        scan_path = Path(os.path.relpath(scan, folder)) if scan.anchor == folder.anchor else scan
        pages = ",\n".join(self._positions[annotator][document])
        return f'{{"scan": {json.dumps(scan_path.as_posix())}, "pages": [\n{pages}\n]}}\n'


def _with_formulas_guarded(tsv: str) -> str:
    """Return the table with no cell that a spreadsheet would run as a formula."""
    rows = csv.reader(io.StringIO(tsv, newline=""), delimiter="\t")
    guarded = io.StringIO()
    csv.writer(guarded, delimiter="\t", lineterminator="\n").writerows(map(_guard_cell, row) for row in rows)
    return guarded.getvalue()


def _guard_cell(cell: str) -> str:
    """Guard a formula in a way that `triangle` undoes when it reads the file.

    The usual apostrophe would turn `-ing' form` into `'-ing' form`, which `triangle` takes for a quotation and keeps.
    Such a cell gets a space instead, which `triangle` trims.
    """
    guarded: str = guard_formula(cell)
    return guarded if guarded == cell or without_guard(guarded) == cell else " " + cell
