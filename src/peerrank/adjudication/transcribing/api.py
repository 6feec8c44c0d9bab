"""Holds `transcribe`, which has every annotator read every page of some scans."""

import csv
import io
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from peerrank.adjudication import notices
from peerrank.adjudication.transcribing import vision
from peerrank.adjudication.transcribing.layout import find_table
from peerrank.adjudication.transcribing.options import SCAN_SUFFIXES, TranscribeOptions
from peerrank.adjudication.transcribing.result import TranscribeResult
from peerrank.backends.chat import NotSent, make_chats, run_concurrently
from peerrank.backends.documents import find_documents
from peerrank.backends.ocr import Engine, RapidOcr, Tesseract
from peerrank.backends.options import Annotator
from peerrank.backends.server import RequestFailed
from peerrank.errors import InputError
from peerrank.hosting.documents.pages import count_pages, page_image
from peerrank.io.options import ReadOptions
from peerrank.io.source import Source
from peerrank.notices import Notice
from peerrank.options import Location, takes
from peerrank.report.annotator_result import annotator_result_fields


class _Request(NamedTuple):
    """One page, counted from 0, for one annotator to read."""

    document: str
    page: int
    annotator: Annotator


class _Page(NamedTuple):
    """One annotator's version of one page."""

    content: Any
    """The page's text, or its rows."""
    positions: str
    """The words and their boxes, as JSON."""


@takes(TranscribeOptions)
def transcribe(scans: Location | Sequence[Location], options: TranscribeOptions) -> TranscribeResult:
    """Have OCR engines and vision models each read every scan. `save` writes the folders that `Triangle.init` takes.

    Answers are cached, so a repeated call asks only for what is missing. A document that fails is skipped and named.

    Parameters
    ----------
    scans : a path, or a list of them
        PNG, JPEG, TIFF or PDF files, or folders of them. A file is one document, however many pages it has.
    {options}

    Examples
    --------
    >>> plan = peerrank.transcribe("examples/adjudication/scans", annotator="m@http://127.0.0.1:8080/v1", dry_run=True)
    >>> plan.annotators[["annotator", "requests"]].values.tolist()
    [['m', 3]]
    """
    documents, warnings = find_documents(scans, SCAN_SUFFIXES, "PNG, JPEG, TIFF or PDF")
    reader = _Reader(documents, options)
    pages = reader.read_all()
    warnings += _warn_of_blank_documents(pages)
    for engine in reader.engines.values():
        warnings += engine.cache.warnings

    transcripts: dict[str, dict[str, str]] = {}
    positions: dict[str, dict[str, list[str]]] = {}
    for annotator, by_document in pages.items():
        transcripts[annotator] = {}
        positions[annotator] = {}
        for document, document_pages in by_document.items():
            transcripts[annotator][document] = _join_pages(document_pages, options.columns)
            positions[annotator][document] = [page.positions for page in document_pages]

    summary = annotator_result_fields(options, reader.chats, documents, reader.failures, warnings)
    unit = "rows" if options.columns else "words"
    summary["annotators"][unit] = [_count_rows_or_words(by_document) for by_document in pages.values()]
    summary["counts"]["pages"] = sum(reader.page_counts.values())
    prompt = reader.prompt if reader.chats else None
    return TranscribeResult(
        **summary,
        transcripts=transcripts,
        settings={"columns": list(options.columns), "prompt": prompt, "max_side": options.max_side},
        _positions=positions,
        _scans={document: path.resolve() for document, path in documents.items()},
    )


class _Reader:
    """Has the engines and models read the pages, and notes the documents on which each annotator fails."""

    def __init__(self, documents: Mapping[str, Path], options: TranscribeOptions) -> None:
        self._documents = documents
        self._options = options
        self.prompt = vision.make_prompt(options.columns, _read_user_prompt(options.prompt))
        engine_names = sorted({annotator.engine for annotator in options.annotators if annotator.engine})
        self.engines = {name: _make_engine(name, options) for name in engine_names}
        self.chats = make_chats(options.annotators, options)
        self.failures: dict[tuple[str, str], str] = {}
        """The cause of each failure, by annotator and document."""
        self.page_counts: dict[str, int] = {}
        for document, path in documents.items():
            try:
                self.page_counts[document] = count_pages(path)
            except InputError as error:
                self.failures |= {(annotator.name, document): str(error) for annotator in options.annotators}

    def read_all(self) -> dict[str, dict[str, list[_Page]]]:
        """Return the pages by annotator and document. A document is left out if any of its pages failed."""
        options = self._options
        # A dry run only counts the requests to models, so an engine by itself has nothing to do.
        annotators = [annotator for annotator in options.annotators if annotator.model or not options.dry_run]
        requests = []
        for document, n_pages in self.page_counts.items():
            requests += [_Request(document, page, annotator) for page in range(n_pages) for annotator in annotators]
        replies = run_concurrently(self._try_to_read, requests, options, "Reading the pages", list(self.chats.values()))
        pages: dict[str, dict[str, list[_Page]]] = {annotator.name: {} for annotator in options.annotators}
        for (document, _, annotator), page in zip(requests, replies, strict=True):
            if (annotator.name, document) not in self.failures and not options.dry_run:
                pages[annotator.name].setdefault(document, []).append(page)
        return pages

    def _try_to_read(self, request: _Request) -> _Page | None:
        """Read the page, or return None in a dry run, on a failure, or if its document has already failed."""
        key = (request.annotator.name, request.document)
        if key in self.failures:
            return None
        try:
            return self._read(request)
        except (InputError, RequestFailed) as error:
            page_matters = self.page_counts[request.document] > 1 and error.code != "server_failed"
            self.failures.setdefault(key, f"on page {request.page + 1}, {error}" if page_matters else str(error))
        except NotSent:
            pass
        return None

    def _read(self, request: _Request) -> _Page:
        """Run the annotator's engine and then its model, of which it has one or both. Only an engine gives boxes."""
        columns = self._options.columns
        engine = self.engines.get(request.annotator.engine or "")
        chat = self.chats.get(request.annotator.name)
        image = page_image(self._documents[request.document], request.page)
        ocr_text, words = engine.read(image) if engine else (None, [])
        if chat:
            content = vision.read_page(chat, image, self.prompt, ocr_text, self._options)
        elif columns:
            content = find_table(words, columns)
        else:
            content = ocr_text or ""
        boxed_words = [{"text": word.text, "box": _scale_box(word.box, *image.size)} for word in words]
        return _Page(content, json.dumps({"words": boxed_words}, ensure_ascii=False))


def _read_user_prompt(path: Location | None) -> str | None:
    if path is None:
        return None
    prompt = Source(Path(path), ReadOptions()).text.strip()
    if not prompt:
        raise InputError(f"--prompt {path} holds no text.")
    return prompt


def _make_engine(name: str, options: TranscribeOptions) -> Engine:
    if name == "rapidocr":
        return RapidOcr(options.cache)
    return Tesseract(options.cache, options.language, table=bool(options.columns), timeout=options.timeout)


def _scale_box(box: Sequence[float], width: int, height: int) -> list[float]:
    """Turn a box in pixels into fractions of the page."""
    left, top, right, bottom = box
    fractions = (left / width, top / height, right / width, bottom / height)
    return [round(min(max(fraction, 0), 1), 4) for fraction in fractions]


def _join_pages(pages: Sequence[_Page], columns: Sequence[str]) -> str:
    """Return a document's text with a form feed between its pages, or its rows as TSV under one header."""
    if not columns:
        return "\n\f\n".join(page.content for page in pages) + "\n"
    text = io.StringIO()
    writer = csv.writer(text, delimiter="\t", lineterminator="\n")
    writer.writerow(columns)
    for page in pages:
        writer.writerows(page.content)
    return text.getvalue()


def _count_rows_or_words(by_document: Mapping[str, Sequence[_Page]]) -> int:
    contents = [page.content for pages in by_document.values() for page in pages]
    return sum(len(content.split() if isinstance(content, str) else content) for content in contents)


def _warn_of_blank_documents(pages: Mapping[str, Mapping[str, Sequence[_Page]]]) -> list[Notice]:
    warnings = []
    for annotator, by_document in pages.items():
        blank = [document for document in by_document if not any(page.content for page in by_document[document])]
        if blank:
            warnings.append(notices.document_blank(annotator=annotator, documents=blank))
    return warnings
