"""A reading: everything that has to be known to turn a table into judgements.

A reading is a plain value. `io.plain` finds one, `io.apply` carries it out, and `io.reading_file` stores it.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, get_args

NOT_USED = "not used"

# These are the "origins": what may stand for a role when no column holds it.
FILE_NAME = "@file"
SHEET_NAME = "@sheet"
ROW_NUMBER = "@row"
NOBODY = "@nobody"
"""The single rater to whom all pairs are put down when the table names no raters."""
THE_ITEM = "@item"
"""An origin of the author. It says that each item is a person, who is the author of their own work."""

Layout = Literal[
    "long",
    "rater-columns",
    "item-columns",
    "review-columns",
    "rank-columns",
    "ranking-cells",
    "winner-loser",
    "wins",
    "side-scores",
    "win-matrix",
    "best-worst",
    "counts",
    "cross-table",
]
"""How a table arranges its judgements. formats/tables.md has an example of each layout."""
WIDE_LAYOUTS = ("rater-columns", "item-columns", "review-columns")

ValueKind = Literal["scores", "labels", "ranks", "sets", "spans", "regions", "text", "loser of the pair"]
"""What a column of judgements is said to hold. Where nothing is said, numbers are scores and words are labels."""

Outcome = Literal["left", "right", "tie"]
"""Which side of a pair won."""
OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)
"""The outcomes, in the order in which `--outcomes` lists the words for them."""


class Use(NamedTuple):
    """The role of one column or field and, if it is not used, the reason."""

    column: str
    role: str
    reason: str = ""


@dataclass(frozen=True, kw_only=True)
class Skip:
    """Leave out rows below the header that explain the columns."""

    step: Literal["skip"] = "skip"
    starts: tuple[str, ...]
    """The first filled cell of each such row. A count would drop judgements from an export that lacks the rows."""


@dataclass(frozen=True, kw_only=True)
class Spread:
    """Replace a column of objects by a column for each of their fields."""

    step: Literal["spread"] = "spread"
    column: str
    renamed: Mapping[str, str] = field(default_factory=dict)
    """The name of the new column, for the fields that do not keep their own."""


@dataclass(frozen=True, kw_only=True)
class Explode:
    """Give each entry of some parallel lists, or of objects with the same keys, a row of its own."""

    step: Literal["explode"] = "explode"
    columns: Mapping[str, str]
    """The name of each column before and after."""
    key: str
    """The name of a new column, which holds each entry's key or its place in the list."""
    separator: str = ""
    """What stands between the entries, where a list is written as text."""


@dataclass(frozen=True, kw_only=True)
class Stack:
    """Put repeated groups of columns, such as `Paper1, Score1, Paper2, Score2`, one below the other."""

    step: Literal["stack"] = "stack"
    columns: Mapping[str, tuple[str, ...]]
    """For each new column, the old one in each group. It is "" where a group lacks that column."""
    labels: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """Further new columns, with the text that each holds for each group."""


@dataclass(frozen=True, kw_only=True)
class SplitPair:
    """Replace a column of cells such as `oak vs elm` by a column for each side."""

    step: Literal["split pair"] = "split pair"
    column: str

    @property
    def sides(self) -> tuple[str, str]:
        """The names of the two new columns."""
        return f"{self.column} (left)", f"{self.column} (right)"


Step = Skip | Spread | Explode | Stack | SplitPair


@dataclass(frozen=True, kw_only=True)
class Reading:
    """How one table is read. Tables that have the same columns share a reading."""

    columns: tuple[Use, ...]
    """The role of every column that the table has after `steps`.

    Columns that share a role are taken in this order: the parts of an item's name, or the ranks from first to last.
    """
    layout: Layout | Literal["pairs"] = "long"
    steps: tuple[Step, ...] = ()
    """The steps that reshape the table before its columns get their roles."""
    origins: Mapping[str, str] = field(default_factory=dict)
    """The roles that no column holds, such as {"rater": FILE_NAME}."""
    kinds: Mapping[str, ValueKind] = field(default_factory=dict)
    """What each column of judgements holds, by the column's name."""
    outcomes: Mapping[str, Outcome] = field(default_factory=dict)
    """For pairs: what each word in the column of outcomes means. A cell may also name one of the two items."""
    asides: tuple[str, ...] = ()
    """Questions about the review, such as the rater's confidence, which are graded only when they are named."""
    sheet: str = ""
    other_sheets: tuple[str, ...] = ()
    """Where each sheet is a rater or a task: the sheets that are neither."""
    header_rows: int | None = None
    """The number of header rows. None means the usual single row, which is looked for below any titles."""
    prepared_for: str | None = None
    """The name of the question, if a platform's reader prepared the table for it. Such a reading is never saved.

    The table's ids and labels are then as the platform has them, and its lists are in the order that they were read.
    """

    def columns_for(self, role: str) -> list[str]:
        """Return the names of the columns that have this role."""
        return [use.column for use in self.columns if use.role == role]

    @property
    def is_anonymous(self) -> bool:
        """Whether nothing in the input names the raters."""
        return self.origins.get("rater") in (ROW_NUMBER, NOBODY)


@dataclass(frozen=True, kw_only=True)
class InputReading:
    """How a whole input was read, which is what `reading.toml` holds."""

    format: str
    tables: tuple[Reading, ...]
    """A reading for each shape of table. A platform's export has one, which only lists its fields."""
    options: Mapping[str, Any] = field(default_factory=dict)
    """The reading options that the tables do not already express, such as `scale` and `missing`."""
    ranks: tuple[str, ...] = ()
    """Questions whose numbers are ranks although no name says so."""
