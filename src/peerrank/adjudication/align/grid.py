"""Describes one document after its versions have been lined up, and before any votes are counted.

Annotators are known by their numbers here, which follow the order in which they were named.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from peerrank.adjudication.align.text import normalised_key, written_key
from peerrank.notices import Notice

TABLE = "table"
TEXT = "text"

# These are the values of `--match`, from the strictest on.
EXACT = "exact"
WRITTEN = "written"
NORMALISED = "normalised"

Row = list[str | None]
"""One annotator's cells in one row. None stands in a column on which the annotator has no opinion."""

Box = tuple[float, float, float, float]
"""Left, top, right and bottom, as fractions of the page."""


class Rule(NamedTuple):
    """What the answers to one question of an export look like. Typed answers are checked against it."""

    kind: str
    labels: Sequence[str] = ()
    scale: Sequence[float] = ()
    is_declared: bool = False
    """Whether the labels or the scale are all that is possible, and not just what the annotators used."""
    is_whole: bool = False
    """Whether the annotators' scores are all whole numbers."""


class Document(NamedTuple):
    """A document's name and columns, and how its texts are compared.

    One task of an export may be several documents of the same name: each question of spans is one, and so is each
    batch of items that was added later.
    """

    name: str
    columns: tuple[str, ...]
    exact: frozenset[int]
    """The numbers of the columns whose texts are compared as they stand."""
    form: str
    """TABLE or TEXT."""
    rules: tuple[Rule, ...] = ()
    """The rule of each column, if the document comes from an export."""
    scan: str | None = None
    """The path of the scan, if `transcribe` made the versions."""
    match: str = WRITTEN
    """How the texts of the columns that are not `exact` are compared. It is the same throughout a job."""

    def with_match(self, match: str) -> "Document":
        """Return the document with its texts compared as this value of `--match` says."""
        exact = frozenset(range(len(self.columns))) if match == EXACT else self.exact
        return self._replace(exact=exact, match=match)

    def key(self, column: int, text: str) -> str:
        """Return the key of a text in this column. Two texts agree if their keys are equal."""
        if column in self.exact:
            return text
        return normalised_key(text) if self.match == NORMALISED else written_key(text)

    @property
    def has_spans(self) -> bool:
        return bool(self.rules) and self.rules[0].kind == "spans"


class Slot(NamedTuple):
    """One row of a document, in every annotator's version."""

    versions: Mapping[int, Row | None]
    """Each annotator's cells. None says that there is no such row, and an annotator who is absent has no opinion."""
    item: str | None = None
    """The item's id, if the row comes from an export."""
    title: str | None = None
    """The item's text, if the export has it."""
    gap: str = " "
    """In running text, the white space before the word."""
    content: Mapping[str, str] = {}
    """All that the export holds of the item itself, such as a prompt and a response, by name."""


class BoundingBox(NamedTuple):
    """Where a field stands on the scan: its page, counted from 0, and a box for each line that it runs over."""

    page: int
    boxes: list[Box]


class Grid(NamedTuple):
    """All versions of one document, lined up row by row."""

    document: Document
    slots: list[Slot]
    bounding_boxes: Mapping[int, BoundingBox] = {}
    """The keys are fields, counted within the document."""


@dataclass
class AlignmentLog:
    """Collects what is left out, repaired or noticed while the versions are read and lined up."""

    dropped: Counter[str] = field(default_factory=Counter)
    """How many lines, files or answers were left out for each reason."""
    repaired: int = 0
    """The number of rows whose cells were put back into their columns."""
    warnings: list[Notice] = field(default_factory=list)
    bounding_boxes: dict[int, BoundingBox] = field(default_factory=dict)
    """The keys are fields, counted through all the documents that were read."""
