"""Holds the candidates of every field of a job, and the annotators who vote for each.

Rows are numbered through all documents, fields through all rows, and candidates through all fields. Each set of
annotators that votes for anything is a *group*, and has a number too, so that a job fits in a few flat arrays.
If annotators 0 and 2 read a cell as "40" and annotator 1 as "46", the field has two candidates, whose voters are the
groups (0, 2) and (1,).

Whether a row exists at all is voted on as well, between the group that has the row and the group that lacks it.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from peerrank.adjudication.align.grid import TEXT, Document
from peerrank.stats.arrays import Bools, Ints

Group = tuple[int, ...]
"""The numbers of some annotators, in ascending order."""

NOBODY = 0
"""The number of the empty group."""


class Place(NamedTuple):
    """Where a field is in its document. Rows and columns count from 0."""

    document: Document
    row: int
    column: int


@dataclass(frozen=True, eq=False, kw_only=True)
class Ballots:
    """The votes on all fields. The attributes `row_*` have an entry for each row."""

    documents: list[Document]
    groups: list[Group]
    row_document: Ints
    row_item: list[str | None]
    """The item's id, if the row comes from an export."""
    row_title: list[str | None]
    """The item's text, if the export has it."""
    row_content: list[Mapping[str, str]]
    """All that the export holds of the item itself, by name. It is empty for a row that is no item."""
    row_having: Ints
    """The group of annotators who have the row."""
    row_lacking: Ints
    """The group of annotators who have the document, but not the row."""
    candidate_start: Ints
    """Shape (n_fields + 1,): each field's first candidate. A field has at least one, in order of their first voters."""
    texts: list[str]
    """The text of each candidate."""
    voters: Ints
    """Shape (n_candidates,): the group that votes for each candidate."""
    gaps: Mapping[int, str]
    """The white space before each row of running text, unless it is a single space."""

    @property
    def is_text(self) -> bool:
        """Whether the documents are running text. Each row is then one field, and both have the same number."""
        return self.documents[0].form == TEXT

    @property
    def has_items(self) -> bool:
        """Whether the job was made from an export."""
        return self.row_item[0] is not None

    @property
    def n_fields(self) -> int:
        return len(self.candidate_start) - 1

    @property
    def n_rows(self) -> int:
        return len(self.row_document)

    @cached_property
    def row_start(self) -> Ints:
        """Shape (n_rows + 1,): the first field of each row, and then the number of fields."""
        widths = np.array([len(document.columns) for document in self.documents])
        return np.append(0, np.cumsum(widths[self.row_document]))

    @cached_property
    def document_start(self) -> Ints:
        """Shape (n_documents + 1,): the first row of each document, and then the number of rows."""
        return np.searchsorted(self.row_document, np.arange(len(self.documents) + 1))

    @cached_property
    def field_row(self) -> Ints:
        """Shape (n_fields,): the row of each field."""
        return np.repeat(np.arange(self.n_rows), np.diff(self.row_start))

    @cached_property
    def candidate_field(self) -> Ints:
        """Shape (n_candidates,): the field of each candidate."""
        return np.repeat(np.arange(self.n_fields), np.diff(self.candidate_start))

    @cached_property
    def n_votes(self) -> Ints:
        """Shape (n_fields,): how many annotators gave each field a text."""
        group_sizes = np.array([len(group) for group in self.groups])
        return np.add.reduceat(group_sizes[self.voters], self.candidate_start[:-1])

    @cached_property
    def unanimous(self) -> Bools:
        """Shape (n_fields,): whether two or more annotators have the field's text, and none has another."""
        return (np.diff(self.candidate_start) == 1) & (self.n_votes > 1)

    def candidates_of(self, field: int) -> range:
        return range(self.candidate_start[field], self.candidate_start[field + 1])

    def texts_of(self, field: int) -> list[str]:
        return self.texts[self.candidate_start[field] : self.candidate_start[field + 1]]

    def fields_of(self, row: int) -> range:
        return range(self.row_start[row], self.row_start[row + 1])

    def rows_of(self, document: int) -> range:
        return range(self.document_start[document], self.document_start[document + 1])

    def rows_of_item(self, row: int) -> range:
        """Return the rows of this row's item in its document. Only an item with spans has several."""
        rows = self.rows_of(self.row_document[row])
        start = row
        while start - 1 in rows and self.row_item[start - 1] == self.row_item[row]:
            start -= 1
        stop = row + 1
        while stop in rows and self.row_item[stop] == self.row_item[row]:
            stop += 1
        return range(start, stop)

    def content_of(self, row: int) -> Mapping[str, str]:
        """Return what there is to read of the row's item, by name. A title that the export does not name is `text`."""
        title = self.row_title[row]
        return self.row_content[row] or ({"text": title} if title else {})

    def place_of(self, field: int) -> Place:
        row = self.field_row[field]
        document = self.row_document[row]
        row_in_document = int(row - self.document_start[document])
        column = int(field - self.row_start[row])
        return Place(self.documents[document], row_in_document, column)

    def concatenate(self, added: "Ballots") -> "Ballots":
        """Return these ballots followed by `added`, whose list of groups must start with these groups."""
        added_gaps = {self.n_rows + row: gap for row, gap in added.gaps.items()}
        return Ballots(
            documents=self.documents + added.documents,
            groups=added.groups,
            row_document=np.append(self.row_document, added.row_document + len(self.documents)),
            row_item=self.row_item + added.row_item,
            row_title=self.row_title + added.row_title,
            row_content=self.row_content + added.row_content,
            row_having=np.append(self.row_having, added.row_having),
            row_lacking=np.append(self.row_lacking, added.row_lacking),
            candidate_start=np.append(self.candidate_start, added.candidate_start[1:] + len(self.texts)),
            texts=self.texts + added.texts,
            voters=np.append(self.voters, added.voters),
            gaps={**self.gaps, **added_gaps},
        )
