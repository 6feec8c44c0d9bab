"""What the review page is told: the reviewer's progress, and their next case."""

from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

from rapidfuzz.distance import Indel, Levenshtein

from peerrank.adjudication.align import spans
from peerrank.adjudication.protocol.record import PAGE, Reviewer, Showing
from peerrank.adjudication.review.cases import Perspective, case_of
from peerrank.adjudication.review.sources import MEDIA, PAGED, Sources, page_count
from peerrank.adjudication.workspace.dealing import Workspace

# Between texts less alike than this, the letters they share are chance, and picking them out only confuses.
_RELATED = 0.5
_FIELDS_AROUND = 30


def view_of(workspace: Workspace, sources: Sources, reviewer: Reviewer, skipped: bool, after: int) -> dict[str, Any]:
    """With `skipped`, the reviewer is looking again at what they skipped, and has come to the showing `after`."""
    hand = workspace.deal({reviewer: 1}, PAGE, skipped=skipped, after=after)[reviewer]
    with workspace.current():
        record, state, latest = workspace.record, workspace.state, workspace.latest(reviewer)
        in_role = [one for one in record.answers.values() if one.showing.reviewer.role == reviewer.role]
        own = {showing.field: decision.text for showing, decision, _ in in_role if showing.reviewer == reviewer}
        view = {
            "reviewer": reviewer.name,
            "role": reviewer.role,
            "done": len(in_role),
            "own": sum(one.showing.reviewer == reviewer for one in in_role),
            "open": state.remaining(reviewer.role),
            "others_open": sum(state.remaining(role) for role in workspace.job.roles if role != reviewer.role),
            "skipped": 0 if hand else _skipped(workspace, reviewer),
            "latest": latest and latest.id,
        }
        seen = Perspective(workspace.job, reviewer.role, own)
    return view | {"case": _case(workspace, sources, hand[0], seen) if hand else None}


def _skipped(workspace: Workspace, reviewer: Reviewer) -> int:
    """Those skipped on a sheet come to the page only while there is budget for another showing."""
    passed = workspace.passed_over(reviewer)
    offered = {offer.field for offer in workspace.state.offers(reviewer, (), ())} if passed else set()
    return sum(one.channel == PAGE or one.field in offered for one in passed)


def _case(workspace: Workspace, sources: Sources, showing: Showing, seen: Perspective) -> dict[str, Any]:
    ballots, case = seen.job.ballots, case_of(seen.job, showing)
    row = int(ballots.field_row[showing.field])
    document, _, column = ballots.place(showing.field)
    rows = ballots.rows_of(ballots.row_document[row])
    cells = [seen.text(field) for field in ballots.fields_of(row)]
    cells[column] = ""  # The vote's favourite would sway the reviewer.
    is_table = not (case.item or ballots.is_text)
    above, below = (seen.row(one) if is_table and one in rows else None for one in (row - 1, row + 1))
    path = sources.find(document, case.item)
    view = {
        "id": showing.id,
        "form": "text" if ballots.is_text else "table" if is_table else "item",
        "document": case.document,
        "item": case.item,
        "title": case.title,
        "row": case.row,
        "rows": len(rows),
        "columns": document.columns,
        "column": column,
        "context": list(filter(None, [above, cells, below])),
        "context_row": int(above is not None),
        "candidates": [
            {"text": text, "pieces": pieces}
            for text, pieces in zip(case.candidates, marked(case.candidates), strict=True)
        ],
        "row_in_doubt": case.row_in_doubt,
        "rule": document.rules[column]._asdict() if document.rules else None,
        "source": path and _source(path, f"{ballots.row_document[row]}/{path.name}"),
        "spot": None if case.item else _spot(workspace, showing.field, rows),
    }
    if ballots.is_text:
        view |= seen.words_around(row)
    if document.has_spans and case.title:
        others = [seen.text(one) for one in rows if ballots.row_item[one] == case.item and one != row]
        view |= _spans(case.title, case.candidates, others)
    return view


def _source(path: Path, key: str) -> dict[str, Any]:
    media = MEDIA[path.suffix.lower()]
    return {"name": path.name, "key": key, "type": media, "pages": page_count(path) if media in PAGED else None}


def _spot(workspace: Workspace, field: int, rows: range) -> dict[str, Any] | None:
    """The field's own place on the scan or, if it has no box, that of the nearest field, in its row if possible."""
    ballots = workspace.job.ballots
    first, last = ballots.row_start[[rows.start, rows.stop]].tolist()
    spots = workspace.spots(range(max(first, field - _FIELDS_AROUND), min(last, field + _FIELDS_AROUND)))
    if not spots:
        return None
    nearest = min(spots, key=lambda one: (ballots.field_row[one] != ballots.field_row[field], abs(one - field)))
    return spots[nearest]._asdict() | {"exact": nearest == field}


def _spans(source: str, candidates: Sequence[str], others: Sequence[str]) -> dict[str, Any]:
    """Each candidate as the disputed stretch of the text, with its own spans marked; and the item's other spans."""
    versions = [spans.parsed(text) or [] for text in candidates]
    start, end = spans.extent(span for version in versions for span in version)
    shown = []
    for text, version in zip(candidates, versions, strict=True):
        inside = {at for span in version for piece in span.pieces for at in range(*piece)}
        pieces = _pieces(source[start:end], [at in inside for at in range(start, min(end, len(source)))])
        label = version[0].label if len(version) == 1 else spans.worded(text, source)
        shown.append({"text": text, "pieces": pieces, "label": label})
    settled = [(span.label, *piece) for text in others for span in spans.parsed(text) or () for piece in span.pieces]
    return {"form": "spans", "candidates": shown, "stretch": (start, end), "spans": settled}


def marked(texts: Sequence[str]) -> list[list[tuple[str, bool]]]:
    """Each text in pieces, with True for a piece that some other text does not have."""
    pieces = []
    for text in texts:
        differs = [False] * len(text)
        others = [other for other in texts if other != text]
        for other in [one for one in others if Indel.normalized_similarity(text, one) >= _RELATED]:
            for edit in Levenshtein.opcodes(text, other):
                if edit.tag != "equal":
                    differs[edit.src_start : edit.src_end] = [True] * (edit.src_end - edit.src_start)
        if others and all(Indel.normalized_similarity(text, other) < _RELATED for other in others):
            differs = [True] * len(text)
        pieces.append(_pieces(text, differs))
    return pieces


def _pieces(text: str, marks: Sequence[bool]) -> list[tuple[str, bool]]:
    runs = groupby(zip(text, marks, strict=True), key=lambda letter: letter[1])
    return [("".join(letter for letter, _ in run), is_marked) for is_marked, run in runs]
