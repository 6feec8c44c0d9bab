"""OCR engines that run on this machine: Tesseract, and RapidOCR with the models that its package holds."""

import hashlib
import io
import os
import shutil
import subprocess
import threading
from abc import ABC, abstractmethod
from importlib import metadata
from importlib.util import find_spec
from itertools import groupby
from statistics import median
from typing import Any, NamedTuple

from PIL.Image import Image

from peerrank.backends.cache import Cache
from peerrank.backends.server import RequestFailed
from peerrank.errors import OptionError, PeerrankError
from peerrank.options import Location
from peerrank.wording import listed, quoted

Box = tuple[float, float, float, float]
"""Left, top, right and bottom."""


class Word(NamedTuple):
    text: str
    box: Box
    """In pixels."""


class Reading(NamedTuple):
    text: str
    """Line by line, with a blank line between paragraphs."""
    words: list[Word]


class Engine(ABC):
    """Threads may share one. What it reads is cached by the page's pixels."""

    def __init__(self, cache: Location | None, *settings: Any) -> None:
        self.cache = Cache(cache, type(self).__name__, *settings)

    def read(self, page: Image) -> Reading:
        pixels = [page.mode, page.size, hashlib.sha256(page.tobytes()).hexdigest()]
        (text, words), _ = self.cache.answer(pixels, lambda: self._read(page))
        return Reading(text, [Word(word, tuple(box)) for word, box in words])

    @abstractmethod
    def _read(self, page: Image) -> Reading: ...


class Tesseract(Engine):
    def __init__(self, cache: Location | None, language: str, *, table: bool, timeout: float) -> None:
        if not shutil.which("tesseract"):
            raise PeerrankError(
                "Tesseract is not installed, or not on the PATH. On Debian or Ubuntu, run: sudo apt install "
                "tesseract-ocr. On macOS: brew install tesseract. On Windows: winget install UB-Mannheim.TesseractOCR",
                code="missing_engine",
            )
        self._timeout = timeout
        installed = self._run("--list-langs").splitlines()[1:]
        if absent := [name for name in language.split("+") if name not in installed]:
            raise OptionError(
                f"Tesseract has no data for --language {listed(absent)}, only for {listed(installed, 30)}. "
                "On Debian or Ubuntu, the packages are named like tesseract-ocr-deu.",
                code="missing_engine",
            )
        # Left to find the layout, Tesseract reads a table column by column and skips lone cells.
        self._settings = ["-l", language, "--psm", "6" if table else "3", "-c", "tessedit_create_tsv=1"]
        super().__init__(cache, self._run("--version").partition("\n")[0], self._settings)

    def _read(self, page: Image) -> Reading:
        page.save(image := io.BytesIO(), "PPM")
        lines = self._run("stdin", "stdout", *self._settings, given=image.getvalue()).splitlines()
        # The columns: level, page, block, paragraph, line, word, left, top, width, height, confidence, text.
        rows = [row for line in lines[1:] if len(row := line.split("\t")) == 12 and row[11].strip()]
        paragraphs = [
            "\n".join(" ".join(row[11] for row in line) for _, line in groupby(paragraph, lambda row: row[4]))
            for _, paragraph in groupby(rows, lambda row: row[2:4])
        ]
        boxes = ((x, y, x + width, y + height) for x, y, width, height in (map(int, row[6:10]) for row in rows))
        return Reading("\n\n".join(paragraphs), [Word(row[11], box) for row, box in zip(rows, boxes, strict=True)])

    def _run(self, *arguments: str, given: bytes = b"") -> str:
        one_thread = os.environ | {"OMP_THREAD_LIMIT": "1"}  # Pages run side by side, which is quicker.
        try:
            done = subprocess.run(
                ["tesseract", *arguments], input=given, capture_output=True, timeout=self._timeout, env=one_thread
            )
        except subprocess.TimeoutExpired:
            raise RequestFailed(f"Tesseract took over {self._timeout:g} seconds (see --timeout)") from None
        if done.returncode:
            raise RequestFailed(f"Tesseract failed: {quoted(done.stderr.decode(errors='replace').strip(), 200)}")
        return done.stdout.decode(errors="replace")


class RapidOcr(Engine):
    def __init__(self, cache: Location | None) -> None:
        if not (find_spec("rapidocr") and find_spec("onnxruntime")):
            raise PeerrankError(
                "RapidOCR needs the extra peerrank[ocr]. "
                'In the folder that peerrank was installed from, run: pip install ".[ocr]"',
                code="missing_engine",
            )
        super().__init__(cache, metadata.version("rapidocr"))
        self._engine: Any = None
        self._lock = threading.Lock()  # It uses every core for one page.

    def _read(self, page: Image) -> Reading:
        from rapidocr import RapidOCR

        with self._lock:
            try:
                self._engine = self._engine or RapidOCR(params={"Global.log_level": "critical"})
                # Its classifier of orientation turns upright lines over now and then, and they come out as noise.
                found = self._engine(page.convert("RGB"), use_cls=False, return_word_box=True)
            except Exception as error:  # OpenCV, ONNX Runtime and RapidOCR each have their own errors.
                raise RequestFailed(f"RapidOCR failed: {quoted(repr(error), 200)}") from error
        if not getattr(found, "txts", None):
            return Reading("", [])
        pieces = [Word(text.strip(), _bounds(corners)) for text, corners in zip(found.txts, found.boxes, strict=True)]
        words = [Word(text, _bounds(corners)) for line in found.word_results for text, _, corners in line if corners]
        return Reading(laid_out(pieces), words or pieces)


def laid_out(pieces: list[Word]) -> str:
    """Pieces of lines, in reading order, as text. An indent or a gap starts a paragraph."""
    height = median(bottom - top for _, (_, top, _, bottom) in pieces)
    lines = [[pieces[0]]]
    for piece in pieces[1:]:
        _, top, _, bottom = lines[-1][-1].box
        if abs(piece.box[1] + piece.box[3] - top - bottom) < min(height, bottom - top):
            lines[-1].append(piece)
        else:
            lines.append([piece])
    text, above = "", None
    for line in lines:
        line.sort(key=lambda piece: piece.box[0])
        left, top, _, _ = line[0].box
        if above is not None:
            text += "\n\n" if left - above[0] > 0.6 * height or top - above[3] > 0.7 * height else "\n"
        text, above = text + " ".join(piece.text for piece in line), line[0].box
    return text


def _bounds(corners: Any) -> Box:
    xs, ys = zip(*corners, strict=True)
    return float(min(xs)), float(min(ys)), float(max(xs)), float(max(ys))
