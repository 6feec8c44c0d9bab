"""Builds what the server tells the review page: the reviewer's progress and their next case, as plain JSON values.

`assets/review.js` and `assets/source.js` read these keys.
"""

import hashlib
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

from rapidfuzz.distance import Indel, Levenshtein

from peerrank.adjudication.align.spans import find_extent, parse_spans, quote_spans
from peerrank.adjudication.protocol.history import PAGE, Presentation, Reviewer
from peerrank.adjudication.review.cases import Perspective, describe_case
from peerrank.adjudication.review.sources import MEDIA_TYPES, PAGED_TYPES, Sources, count_pages
from peerrank.adjudication.workspace.queue import Workspace

_MIN_SIMILARITY_TO_COMPARE = 0.5
"""Between texts less alike than this, the letters that they share are chance, and picking them out only confuses."""
_FIELDS_SEARCHED = 30
"""A field without a box on the scan borrows one from at most this many fields away."""

Pieces = list[tuple[str, bool]]
"""A text in pieces, each with whether the page highlights it."""


def make_view(
    workspace: Workspace, sources: Sources, reviewer: Reviewer, *, with_skipped: bool, skipped_after: int
) -> dict[str, Any]:
    """Hand the reviewer their next case, if there is one, and describe it and their progress.

    `with_skipped` says that they are looking again at what they skipped, and have got as far as the presentation whose
    id is `skipped_after`.
    """
    batch = workspace.hand_out({reviewer: 1}, PAGE, with_skipped=with_skipped, skipped_after=skipped_after)[reviewer]
    with workspace.up_to_date():
        state = workspace.state
        answers = workspace.history.answers.values()
        role_answers = [answer for answer in answers if answer.presentation.reviewer.role == reviewer.role]
        reviewer_answers = [answer for answer in role_answers if answer.presentation.reviewer == reviewer]
        latest = workspace.find_latest_decision(reviewer)
        progress = {
            "reviewer": reviewer.name,
            "role": reviewer.role,
            "done": len(role_answers),
            "own": len(reviewer_answers),
            "open": state.count_open(reviewer.role),
            "others_open": sum(state.count_open(role) for role in workspace.job.roles if role != reviewer.role),
            "split": int(state.outcome.is_split.sum()),
            "skipped": 0 if batch else _count_skips_to_revisit(workspace, reviewer),
            "latest": latest.id if latest else None,
        }
        texts = {answer.presentation.field: answer.decision.text for answer in reviewer_answers}
        perspective = Perspective(workspace.job, reviewer.role, texts)
    return progress | {"case": _view_case(workspace, sources, batch[0], perspective) if batch else None}


def _count_skips_to_revisit(workspace: Workspace, reviewer: Reviewer) -> int:
    """Count the skipped cases that the page can show. One from a sheet needs budget for another presentation."""
    skips = workspace.list_open_skips(reviewer)
    if not skips:
        return 0
    on_offer = {offer.field for offer in workspace.state.offer_cases(reviewer, (), ())}
    return sum(skip.channel == PAGE or skip.field in on_offer for skip in skips)


def _view_case(
    workspace: Workspace, sources: Sources, presentation: Presentation, perspective: Perspective
) -> dict[str, Any]:
    ballots = perspective.job.ballots
    case = describe_case(perspective.job, presentation)
    document, _, column = ballots.place_of(presentation.field)
    row = int(ballots.field_row[presentation.field])
    document_number = ballots.row_document[row]
    document_rows = ballots.rows_of(document_number)
    if ballots.is_text:
        form = "text"
    elif case.item:
        form = "item"
    else:
        form = "table"

    cells = [perspective.text_of(field) for field in ballots.fields_of(row)]
    cells[column] = ""  # The vote's favourite would sway the reviewer.
    above = perspective.row_texts(row - 1) if form == "table" and row - 1 in document_rows else None
    below = perspective.row_texts(row + 1) if form == "table" and row + 1 in document_rows else None
    highlighted = zip(case.candidates, highlight_differences(case.candidates), strict=True)
    files = [_view_source(path, number) for number, path in enumerate(sources.find(ballots, row))]
    view = {
        "id": presentation.id,
        "form": form,
        "document": case.document,
        "item": case.item,
        "title": case.title,
        "content": list(case.content.items()),
        "row": case.row,
        "rows": len(document_rows),
        "columns": document.columns,
        "column": column,
        "context": [texts for texts in (above, cells, below) if texts],
        "context_row": 0 if above is None else 1,
        "candidates": [{"text": text, "pieces": pieces} for text, pieces in highlighted],
        "row_in_doubt": case.row_in_doubt,
        "rule": document.rules[column]._asdict() if document.rules else None,
        "source": files[0] if files else None,
        "files": files,
        "spot": None if case.item else _view_bounding_box(workspace, presentation.field, document_rows),
    }
    if ballots.is_text:
        view |= perspective.words_around(presentation.field)
    if document.has_spans and case.title:
        # A document of spans has one column, so a row's number is also that of its field.
        other_places = [place for place in ballots.rows_of_item(row) if place != row]
        view |= _view_spans(case.title, case.candidates, list(map(perspective.text_of, other_places)))
    return view


def _view_source(path: Path, number: int) -> dict[str, Any]:
    """Describe one of the case's source files. The page keeps it loaded for as long as `key` stays the same."""
    # The hash tells files of one name apart, and does not show reviewers where they are kept.
    key = hashlib.sha256(bytes(path)).hexdigest()
    media_type = MEDIA_TYPES[path.suffix.lower()]
    pages = count_pages(path) if media_type in PAGED_TYPES else None
    return {"name": path.name, "number": number, "key": key, "type": media_type, "pages": pages}


def _view_bounding_box(workspace: Workspace, field: int, document_rows: range) -> dict[str, Any] | None:
    """Return the field's place on the scan or, if it has none, that of the nearest field, in its row if possible."""
    ballots = workspace.job.ballots
    start = max(int(ballots.row_start[document_rows.start]), field - _FIELDS_SEARCHED)
    stop = min(int(ballots.row_start[document_rows.stop]), field + _FIELDS_SEARCHED)
    boxes = workspace.load_bounding_boxes(range(start, stop))
    if not boxes:
        return None
    row = ballots.field_row[field]
    nearest = min(boxes, key=lambda nearby: (ballots.field_row[nearby] != row, abs(nearby - field)))
    return boxes[nearest]._asdict() | {"exact": nearest == field}


def _view_spans(source: str, candidates: Sequence[str], other_places: Sequence[str]) -> dict[str, Any]:
    """Show each candidate as the disputed stretch of the text with its spans highlighted, and list the other spans."""
    candidate_spans = [parse_spans(text) or [] for text in candidates]
    start, end = find_extent(span for spans in candidate_spans for span in spans)
    stretch = source[start:end]
    shown = []
    for text, spans in zip(candidates, candidate_spans, strict=True):
        covered = {offset for span in spans for piece in span.pieces for offset in range(*piece)}
        pieces = _split_into_pieces(stretch, [start + offset in covered for offset in range(len(stretch))])
        label = spans[0].label if len(spans) == 1 else quote_spans(text, source)
        shown.append({"text": text, "pieces": pieces, "label": label})
    other_spans = []
    for text in other_places:
        for span in parse_spans(text) or ():
            other_spans += [(span.label, *piece) for piece in span.pieces]
    return {"form": "spans", "candidates": shown, "stretch": (start, end), "spans": other_spans}


def highlight_differences(texts: Sequence[str]) -> list[Pieces]:
    """Highlight the characters of each text that a similar text does not have, or all of them if none is similar."""
    highlighted = []
    for text in texts:
        rivals = [rival for rival in texts if rival != text]
        similar = [rival for rival in rivals if Indel.normalized_similarity(text, rival) >= _MIN_SIMILARITY_TO_COMPARE]
        is_unlike_all = bool(rivals) and not similar
        differs = [is_unlike_all] * len(text)
        for rival in similar:
            for edit in Levenshtein.opcodes(text, rival):
                if edit.tag != "equal":
                    differs[edit.src_start : edit.src_end] = [True] * (edit.src_end - edit.src_start)
        highlighted.append(_split_into_pieces(text, differs))
    return highlighted


def _split_into_pieces(text: str, is_highlighted: Sequence[bool]) -> Pieces:
    pieces = []
    start = 0
    for highlight, run in groupby(is_highlighted):
        end = start + len(list(run))
        pieces.append((text[start:end], highlight))
        start = end
    return pieces
