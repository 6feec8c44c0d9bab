"""Sets, spans and text, where a rater's answer may fill a cell's list or several rows."""

from collections import defaultdict
from typing import Any, cast

import numpy as np

from peerrank.data.build import build_answers
from peerrank.data.ids import code_ids
from peerrank.data.names import folded
from peerrank.data.questions import AnswerKind, Answers
from peerrank.data.spelling import unify_spelling
from peerrank.io.cells import is_list, members_of
from peerrank.io.plain.entries import Entries
from peerrank.wording import quoted


def gathered_question(entries: Entries, kind: str) -> Answers:
    """Rows of one member each add up. A row that holds a list is a whole answer, which a later one replaces."""
    options, cells = entries.options, entries.cells("value")
    answers = [_answer(entries, kind, value, place) for place, value in enumerate(cells.values)]
    answers.append(() if options.empty == "none" else None)
    if kind == "sets" and not options.exact_ids:
        answers = _spelt_alike(entries, answers)
    answered = np.array([answer is not None for answer in answers])[cells.codes]
    rows = np.arange(len(answered))[entries.usable(answered)]
    given: list[Any] = [answers[code] for code in cells.codes[rows].tolist()]

    if not any(map(is_list, cells.values)):
        owners = zip(*(column.codes[rows].tolist() for column in entries.ids.values()), strict=True)
        united: dict[tuple[int, ...], set[Any]] = defaultdict(set)
        last = {}
        for row, owner, members in zip(rows.tolist(), owners, given, strict=True):
            united[owner].update(members)
            last[owner] = row
        rows, given = np.array(list(last.values()), dtype=np.int64), list(united.values())
    details = {**entries.fields(rows), "time": lambda: entries.times()[rows], "duplicates": options.duplicates}
    question, warnings = build_answers(entries.name, cast(AnswerKind, kind), answer=given, **details)
    entries.warnings += warnings
    return question


def _answer(entries: Entries, kind: str, value: Any, place: int) -> tuple[Any, ...] | None:
    options = entries.options
    if options.missing and folded(str(value)) in map(folded, options.missing):
        return None
    try:
        members = members_of(value, kind, options.split)
    except ValueError:
        entry = int(np.argmax(entries.cells("value").codes == place))
        raise entries.error(f'{quoted(value)} is not a list of spans such as [[0, 4, "PER"]].', entry) from None
    if members is None:
        return () if options.empty == "none" else None
    return None if not members and options.empty == "missing" else members


def _spelt_alike(entries: Entries, answers: list[tuple[Any, ...] | None]) -> list[tuple[Any, ...] | None]:
    members = [member for answer in answers for member in answer or ()]
    labels, warnings = unify_spelling(code_ids(members), "label")
    entries.warnings += warnings
    spelling = dict(zip(members, labels.spelt_out(), strict=True))
    return [answer and tuple(map(spelling.__getitem__, answer)) for answer in answers]
