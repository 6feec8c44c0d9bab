"""What the review page is told: the reviewer's progress, and their next case."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

from rapidfuzz.distance import Indel, Levenshtein

from peerrank.adjudication.protocol.record import PAGE, Reviewer, Showing
from peerrank.adjudication.review.cases import case_of, row_context
from peerrank.adjudication.review.sources import MEDIA, Sources
from peerrank.adjudication.workspace.dealing import Workspace

# Between texts less alike than this, the letters they share are chance, and picking them out only confuses.
_RELATED = 0.5


def view_of(workspace: Workspace, sources: Sources, reviewer: Reviewer, skipped: bool) -> dict[str, Any]:
    hand = workspace.deal({reviewer: 1}, PAGE, skipped=skipped)[reviewer]
    with workspace.current():
        record, state = workspace.record, workspace.state
        in_role = [one.showing for one in record.answers.values() if one.showing.reviewer.role == reviewer.role]
        passed = {skip.field for skip in record.skips() if skip.reviewer == reviewer}
        return {
            "reviewer": reviewer.name,
            "role": reviewer.role,
            "done": len(in_role),
            "own": sum(showing.reviewer == reviewer for showing in in_role),
            "open": state.remaining(reviewer.role),
            "others_open": sum(state.remaining(role) for role in workspace.job.roles if role != reviewer.role),
            "skipped": 0 if hand else sum(offer.field in passed for offer in state.offers(reviewer, (), ())),
            "case": _case(workspace, sources, hand[0]) if hand else None,
        }


def _case(workspace: Workspace, sources: Sources, showing: Showing) -> dict[str, Any]:
    job, ballots = workspace.job, workspace.job.ballots
    case, row = case_of(job, showing), int(ballots.field_row[showing.field])
    document, _, column = ballots.place(showing.field)
    number = ballots.row_document[row]
    first, last = ballots.document_start[number : number + 2].tolist()
    near = [row] if case.item else range(max(first, row - 1), min(last, row + 2))
    rows = [row_context(job, one) for one in near]
    rows[near.index(row)][column] = ""  # The vote's favourite would sway the reviewer.
    path = sources.find(case.document, case.item)
    return {
        "id": showing.id,
        "document": case.document,
        "item": case.item,
        "title": case.title,
        "row": case.row,
        "rows": last - first,
        "columns": document.columns,
        "column": column,
        "context": rows,
        "context_row": near.index(row),
        "candidates": [
            {"text": text, "pieces": pieces}
            for text, pieces in zip(case.candidates, marked(case.candidates), strict=True)
        ],
        "row_in_doubt": case.row_in_doubt,
        "source": {"name": path.name, "key": f"{number}/{path.name}", "type": MEDIA[path.suffix.lower()]}
        if path
        else None,
    }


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
        runs = groupby(zip(text, differs, strict=True), key=lambda letter: letter[1])
        pieces.append([("".join(letter for letter, _ in run), is_marked) for is_marked, run in runs])
    return pieces
