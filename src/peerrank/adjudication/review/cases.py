"""Describes a presentation as a person or a function meets it: without annotators' names, and with its context."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import islice
from typing import SupportsIndex

from peerrank.adjudication.align.tokens import join_words
from peerrank.adjudication.protocol.history import Presentation
from peerrank.adjudication.protocol.job import SYSTEM_JURIES, Job

_CONTEXT_WORDS = 10
"""In running text, this many words are shown on each side of the field."""
_HIDDEN = -1.0
"""The weight of a group whose texts the reviewer may not see."""


@dataclass(frozen=True)
class Case:
    """What a jury function is asked to decide."""

    document: str
    row: int
    """The row's number, from 1. In running text, a row is a word."""
    column: str
    candidates: tuple[str, ...]
    """The texts to choose between, in random order."""
    context: dict[str, str]
    """The row's other fields, as most annotators have them. In running text, the words `before` and `after`."""
    row_in_doubt: bool
    """Whether somebody holds that the source has no such row."""
    item: str | None
    """The item's id, in a job made from an export."""
    title: str | None
    """The item's text, if the export has it."""
    content: dict[str, str]
    """All that the export holds of the item itself, such as a prompt and a response, by name."""


@dataclass(frozen=True)
class Perspective:
    """The documents as one reviewer may see them, so that opinions stay independent.

    A reviewer sees the annotators' vote and their own answers, and never what another person decided. A system's jury
    sees only its own annotators. Without a role, this is the vote of all annotators.
    """

    job: Job
    role: str | None = None
    answers: Mapping[int, str | None] = field(default_factory=dict)
    """The reviewer's answers by field, with None for "no such row"."""

    def row_texts(self, row: int) -> list[str] | None:
        """Return the texts of the row's fields, or None if, for all that the reviewer knows, there is no such row."""
        ballots = self.job.ballots
        fields = ballots.fields_of(row)
        is_removed = any(field in self.answers and self.answers[field] is None for field in fields)
        if is_removed or self._visible_weight(ballots.row_having[row]) == _HIDDEN:
            return None
        return [self.text_of(field) for field in fields]

    def text_of(self, field: int) -> str:
        """Return the reviewer's answer, or else the heaviest candidate that they may see, or else an empty text."""
        if field in self.answers:
            return self.answers[field] or ""
        ballots = self.job.ballots
        best = max(ballots.candidates_of(field), key=lambda candidate: self._visible_weight(ballots.voters[candidate]))
        return "" if self._visible_weight(ballots.voters[best]) == _HIDDEN else ballots.texts[best]

    def words_around(self, field: int) -> dict[str, str]:
        """Return the words `before` and `after` a field of running text, where each row is one field."""
        ballots = self.job.ballots
        fields = ballots.rows_of(ballots.row_document[field])
        return {
            "before": self._join_nearest(range(field - 1, fields.start - 1, -1)),
            "after": self._join_nearest(range(field + 1, fields.stop)),
        }

    def _join_nearest(self, nearest_first: Iterable[int]) -> str:
        """Join the first few of these fields that have a text, in reading order and on one line."""
        words = []
        for nearby in sorted(islice(filter(self.text_of, nearest_first), _CONTEXT_WORDS)):
            has_gap = self.job.ballots.gaps.get(nearby) != ""
            words.append((" " if has_gap else "", self.text_of(nearby)))
        return join_words(words)

    def _visible_weight(self, group: SupportsIndex) -> float:
        """Return the weight of those in the group whom the reviewer may see, or _HIDDEN if there are none."""
        if self.role not in SYSTEM_JURIES:
            return float(self.job.group_weight[int(group)])
        system = SYSTEM_JURIES.index(self.role) + 1
        members = [self.job.annotators[number] for number in self.job.ballots.groups[group]]
        weights = [member.weight for member in members if member.system == system]
        return sum(weights) if weights else _HIDDEN


def describe_case(job: Job, presentation: Presentation) -> Case:
    ballots = job.ballots
    perspective = Perspective(job, presentation.reviewer.role)
    document, row_in_document, column = ballots.place_of(presentation.field)
    row = int(ballots.field_row[presentation.field])
    if ballots.is_text:
        context = perspective.words_around(presentation.field)
    else:
        cells = zip(document.columns, ballots.fields_of(row), strict=True)
        context = {name: perspective.text_of(cell) for name, cell in cells if cell != presentation.field}
    return Case(
        document=document.name,
        row=row_in_document + 1,
        column=document.columns[column],
        candidates=tuple(text for text in presentation.candidates if text is not None),
        context=context,
        row_in_doubt=None in presentation.candidates,
        item=ballots.row_item[row],
        title=ballots.row_title[row],
        content=dict(ballots.content_of(row)),
    )
