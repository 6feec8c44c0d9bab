"""What a user can tell a reader. Everything has a default, and each field is the command-line option of its name."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from peerrank.data.build import Duplicates
from peerrank.data.questions import Kind

Column = str | int
"""A name, a unique part of one, or a number from 1."""

FILE_NAME = "@file"
"""As `rater` or `task`: take it from the name of each file."""
SHEET_NAME = "@sheet"
"""As `rater` or `task`: read every visible sheet, and take it from the sheet's name."""

Layout = Literal["long", "rater-columns", "item-columns", "rank-columns"]


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    format: str | None = None
    task: Column | None = None
    rater: Column | None = None
    item: Column | None = None
    author: Column | None = None
    value: tuple[Column, ...] = ()
    """The columns or questions to keep; all of them if empty."""
    kind: Kind | None = None
    """What the values are, where the file leaves that open."""
    scale: tuple[float, float] | None = None
    order: tuple[str, ...] = ()
    """Worded categories from lowest to highest; they become the scores 1, 2, ..."""
    lower_is_better: bool = False
    duplicates: Duplicates = "last"
    split: str | None = None
    """What separates several labels or texts in one cell."""
    layout: Layout | None = None
    sheet: Column | None = None
    encoding: str | None = None
    decimal: Literal[".", ","] | None = None
    missing: tuple[str, ...] | None = None
    """What stands for "no answer" in a table, besides a blank."""
    exact_ids: bool = False
    """Keep ids and labels of a table apart even if they differ only in case or spacing."""
    sides: tuple[str, str] | None = None
    """The two fields that hold the left and right item of a pair."""
    empty: Literal["missing", "none"] | None = None
    """Whether an empty list or file means "did not answer" or "none apply"."""
    unranked: Literal["ignore", "last"] = "ignore"
    slots: str | None = None
    """Where one MTurk HIT holds several items, a pattern whose group finds the slot in a column's name."""
    rater_prefix: str | None = None
    """Removed from the start of Prodigy's rater names."""
    identities: Path | None = None
    """A table that maps each alias of a rater to the person."""
