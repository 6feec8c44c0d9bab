"""A showing as a person or a function meets it: without annotators' names, and with what stands around it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from peerrank.adjudication.align.words import running_text
from peerrank.adjudication.protocol.job import JURIES, Job
from peerrank.adjudication.protocol.record import Showing

_WORDS_AROUND = 10


@dataclass(frozen=True)
class Case:
    document: str
    row: int
    """From 1. In running text, a row is a word."""
    column: str
    candidates: tuple[str, ...]
    """In random order."""
    context: dict[str, str]
    """The row's other fields, as most annotators have them. In running text, the words `before` and `after`."""
    row_in_doubt: bool
    """Whether somebody holds that the source has no such row."""
    item: str | None
    title: str | None
    """The item's id and text, in a job made from an export."""


@dataclass(frozen=True)
class Perspective:
    """The documents as one reviewer may see them, so that opinions stay independent.

    That is the annotators' vote, and never what another person decided. A system's jury sees only its own annotators.
    """

    job: Job
    role: str | None = None
    own: Mapping[int, str | None] = field(default_factory=dict)
    """The reviewer's answers, by field."""

    def row(self, row: int) -> list[str] | None:
        """None if, for all that the reviewer knows, there is no such row."""
        ballots = self.job.ballots
        fields = ballots.fields_of(row)
        if self._worth(ballots.row_having[row]) < 0 or any(self.own.get(one, "") is None for one in fields):
            return None
        return [self.text(one) for one in fields]

    def text(self, field: int) -> str:
        if field in self.own:
            return self.own[field] or ""
        ballots = self.job.ballots
        best = max(ballots.candidates(field), key=lambda candidate: self._worth(ballots.backers[candidate]))
        return ballots.texts[best] if self._worth(ballots.backers[best]) >= 0 else ""

    def words_around(self, row: int) -> dict[str, str]:
        """In running text, where a row is a field."""
        ballots = self.job.ballots
        rows, sides = ballots.rows_of(ballots.row_document[row]), []
        for side in range(row - 1, rows.start - 1, -1), range(row + 1, rows.stop):
            near = sorted(islice((one for one in side if self.text(one)), _WORDS_AROUND))
            sides.append(running_text((ballots.gaps.get(one, " ") and " ", self.text(one)) for one in near))
        return dict(zip(("before", "after"), sides, strict=True))

    def _worth(self, group: Any) -> float:
        """-1 if the reviewer may not see what the group wrote."""
        if self.role not in JURIES:
            return float(self.job.worth[group])
        members = (self.job.annotators[who] for who in self.job.ballots.groups[group])
        weights = [one.weight for one in members if one.system == JURIES.index(self.role) + 1]
        return sum(weights) if weights else -1.0


def case_of(job: Job, showing: Showing) -> Case:
    ballots, seen = job.ballots, Perspective(job, showing.reviewer.role)
    document, row, column = ballots.place(showing.field)
    number = int(ballots.field_row[showing.field])
    others = {name: showing.field - column + place for place, name in enumerate(document.columns) if place != column}
    return Case(
        document=document.name,
        row=row + 1,
        column=document.columns[column],
        candidates=tuple(text for text in showing.candidates if text is not None),
        context=seen.words_around(number)
        if ballots.is_text
        else {name: seen.text(one) for name, one in others.items()},
        row_in_doubt=None in showing.candidates,
        item=ballots.row_item[number],
        title=ballots.row_title[number],
    )
