"""The options of `assign`, checked before any file is read."""

from collections.abc import Sequence
from dataclasses import MISSING, dataclass
from functools import partial
from typing import NamedTuple

from peerrank.errors import OptionError
from peerrank.io.options import FileOptions
from peerrank.options import ColumnRef, ProgressOption, Reliabilities, SeedOption, Table, option

_committee_option = partial(option, group="papers and reviewers")
_column_option = partial(option, group="the roster's columns")


class Nouns(NamedTuple):
    """What messages call a rater and an item."""

    rater: str
    item: str


@dataclass(frozen=True, kw_only=True, eq=False)
class AssignOptions(SeedOption, FileOptions, ProgressOption):
    """What is to be reviewed, how often, and under which constraints."""

    reviews: int = option(MISSING, "the reviews, or comparisons, that each item gets", "K", least=1, positional=True)
    conflicts: Sequence[Table] | None = option(
        None, "pairs who may not review each other, or reviewers and papers; may repeat", "FILE", repeats=True
    )
    keep: Table | None = option(None, "an earlier assignments.csv, of which as much as possible stays", "FILE")
    reliability_from: Reliabilities | None = option(
        None, "spread the reliable reviewers, by an earlier raters.csv", "FILE"
    )
    individual: bool = option(False, "members of a group each hand in their own work")
    pairs: bool = option(False, "deal pairs to compare: the first round of comparative judgement")

    items: Table | None = _committee_option(
        None, "what is to be reviewed, where it is not the roster's own work", "FILE", cli={"aliases": ["--papers"]}
    )
    cap: int | None = _committee_option(None, "the most reviews for anyone who has no cap in the roster", "N", least=1)
    bids: Table | None = _committee_option(None, "what each reviewer would like: reviewer,paper,bid", "FILE")

    student: ColumnRef | None = _column_option(None, "the students' or reviewers' ids (default: detected)", "COLUMN")
    group: ColumnRef | None = _column_option(None, "their groups, or 'none' (default: detected)", "COLUMN")

    def __post_init__(self) -> None:
        super().__post_init__()
        aims = {"--pairs": self.pairs or None, "--bids": self.bids, "--reliability-from": self.reliability_from}
        given = [flag for flag, value in aims.items() if value is not None]
        if len(given) > 1:
            raise OptionError(f"{given[0]} cannot go with {given[1]}: each would choose the reviewers its own way.")
        if self.individual and self.items is not None:
            raise OptionError("--individual is for the roster's own work, so it cannot go with --items.")

    @property
    def nouns(self) -> Nouns:
        if self.items is None:
            return Nouns("student", "submission")
        return Nouns("judge", "item") if self.pairs else Nouns("reviewer", "paper")

    @property
    def item_columns(self) -> list[str]:
        """The columns of the plan that name the work."""
        return ["left", "right"] if self.pairs else ["item"]

    @property
    def items_per_job(self) -> int:
        """How many items one review, or one comparison, covers."""
        return 2 if self.pairs else 1
