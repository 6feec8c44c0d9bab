"""One graded question, as the tables and facts that its reports are made from."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

import pandas as pd


class Division(NamedTuple):
    """What is known of two camps of raters, besides the `camp` column of the raters' table."""

    rankings: pd.DataFrame
    """Each camp's own scores, best first within each camp and task."""
    correlation: float
    leader: int | None
    """The camp that the results follow, if either."""
    staff_side: int | None
    """The camp that the staff grades agree with, if they tell."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Graded:
    name: str
    evidence: Literal["scores", "rankings", "pairs"]
    units: Literal["grades", "curve", "relative"]
    scale: str
    """The scale of the judgements and its direction, in words."""
    lower_is_better: bool
    judgements: int
    items: pd.DataFrame
    """Best first within each task."""
    doubted: tuple[str, ...]
    """The flags of raters whose reviews say little about the work."""
    make_raters: Callable[[], pd.DataFrame]
    make_reviews: Callable[[], pd.DataFrame]
    """These two tables are made when first asked for, since a bare fit needs neither."""
    division: Division | None
    learnt: Mapping[str, Any]
    converged: bool

    @cached_property
    def raters(self) -> pd.DataFrame:
        """Most reliable first; empty where raters have no identity."""
        return self.make_raters()

    @cached_property
    def reviews(self) -> pd.DataFrame:
        """A row for each score or place in a list. `item` is a row number of `items`."""
        return self.make_reviews()

    @property
    def has_intervals(self) -> bool:
        return "se" in self.items

    @cached_property
    def decimals(self) -> int:
        """Two, or more where the scores are too close together for that."""
        width = float(self.items["score"].max() - self.items["score"].min())
        return 2 if width <= 0 else min(max(2, 2 - math.ceil(math.log10(width))), 8)
