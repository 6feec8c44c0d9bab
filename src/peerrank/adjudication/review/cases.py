"""A showing as a person or a function meets it: without annotators' names, and with its row for context."""

from dataclasses import dataclass

from peerrank.adjudication.protocol.job import Job
from peerrank.adjudication.protocol.record import Showing


@dataclass(frozen=True)
class Case:
    document: str
    row: int
    """From 1."""
    column: str
    candidates: tuple[str, ...]
    """In random order."""
    context: dict[str, str]
    """The row's other fields, as most annotators have them."""
    row_in_doubt: bool
    """Whether somebody holds that the source has no such row."""
    item: str | None
    title: str | None
    """The item's id and text, in a job made from an export."""


def case_of(job: Job, showing: Showing) -> Case:
    ballots = job.ballots
    document, row, column = ballots.place(showing.field)
    number = int(ballots.field_row[showing.field])
    cells = row_context(job, number)
    return Case(
        document=document.name,
        row=row + 1,
        column=document.columns[column],
        candidates=tuple(text for text in showing.candidates if text is not None),
        context={name: cells[place] for place, name in enumerate(document.columns) if place != column},
        row_in_doubt=None in showing.candidates,
        item=ballots.row_item[number],
        title=ballots.row_title[number],
    )


def row_context(job: Job, row: int) -> list[str]:
    """The row by the annotators' vote. It never shows what another person decided, so opinions stay independent."""
    ballots = job.ballots
    return [
        ballots.texts[max(ballots.candidates(field), key=lambda candidate: job.worth[ballots.backers[candidate]])]
        for field in ballots.fields_of(row)
    ]
