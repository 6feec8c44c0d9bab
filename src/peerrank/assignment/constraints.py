"""Who may review what, how much, and what they would like to review."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from peerrank.assignment.earlier import EarlierPlan
from peerrank.io.roster import Roster
from peerrank.notices import Notice
from peerrank.stats.arrays import Floats, Ids, Ints
from peerrank.stats.balanced_assignment import NO_CAP
from peerrank.stats.eligibility import Bar, Eligibility


@dataclass(eq=False, kw_only=True)
class ReviewConstraints:
    """The raters, the items, and the rules between them, as the readers in `inputs/` fill them in.

    Raters and items are coded by their sorted ids, so the order of the rows changes nothing.
    """

    roster: Roster
    rater_of_row: Ints
    """The code of the rater in each row of the roster."""
    rater_ids: Ids
    items: pd.DataFrame
    """The columns `item` and `authors`, and a paper's `title` and `task` (its track) where its list has them."""
    excluded: list[Bar] = field(default_factory=list)
    """What raters may not review because it is by them or their group, or is outside their tracks."""
    conflicts: list[Bar] = field(default_factory=list)
    """What they may not review because a conflict was declared."""
    unknown_names: set[str] = field(default_factory=set)
    """The names among the conflicts that match nothing."""
    roster_caps: Ints = field(init=False)
    """Each rater's cap in the roster, or NO_CAP."""
    bids: Floats | None = None
    """Shape (n_items, n_raters). A pair without a bid counts as 0."""
    earlier: EarlierPlan | None = None
    """The plan of which as much as possible is to stay."""
    counts: dict[str, int] = field(default_factory=dict)
    """Further counts for the result."""
    warnings: list[Notice] = field(default_factory=list)

    @property
    def item_ids(self) -> Ids:
        return np.asarray(self.items["item"], dtype=object)

    def raters_named(self, name: str) -> list[int]:
        """Return the codes of the raters whom the roster knows by this name."""
        return [int(self.rater_of_row[row]) for row in self.roster.rows_named(name)]

    def add_conflict(self, raters: Collection[int], items: Collection[int]) -> None:
        """Keep each of these raters from each of these items."""
        if raters and items:
            self.conflicts.append(Bar(frozenset(raters), frozenset(items)))

    def teams(self) -> list[frozenset[int]]:
        """Return the members of each group. A rater without a group is a team of one."""
        members: dict[str | int, list[int]] = {}
        for rater, group in zip(self.rater_of_row.tolist(), self.roster.groups, strict=True):
            members.setdefault(group or rater, []).append(rater)
        return list(map(frozenset, members.values()))

    def caps(self, default: int | None) -> Ints:
        """Return each rater's cap: the roster's, else `default`, else NO_CAP."""
        return np.where(self.roster_caps < NO_CAP, self.roster_caps, min(default or NO_CAP, NO_CAP))

    def eligibility(self) -> Eligibility:
        """Return the pairs that are allowed. A rater with a cap of 0 may review nothing."""
        unavailable = Bar(frozenset(np.flatnonzero(self.roster_caps == 0).tolist()), frozenset(range(len(self.items))))
        return self._apply([*self.excluded, *self.conflicts, unavailable])

    def count_excluded(self) -> Ints:
        """Return how many raters each item excludes."""
        return len(self.rater_ids) - self._apply(self.excluded).choices_by_item

    @cached_property
    def n_conflicted(self) -> Ints:
        """How many raters only a conflict keeps from each item. It must not be read before all conflicts are added."""
        if not self.conflicts:
            return np.zeros(len(self.items), dtype=np.int64)
        n_barred = len(self.rater_ids) - self._apply([*self.excluded, *self.conflicts]).choices_by_item
        return n_barred - self.count_excluded()

    def _apply(self, bars: Iterable[Bar]) -> Eligibility:
        return Eligibility.from_bars(len(self.rater_ids), len(self.items), bars)
