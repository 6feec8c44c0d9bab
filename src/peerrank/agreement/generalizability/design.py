"""The design of a study: which factors are crossed, and which are nested in others."""

from dataclasses import dataclass, field
from itertools import combinations
from typing import NamedTuple

import numpy as np

from peerrank.data.ids import compact
from peerrank.stats.arrays import Ints

Effect = tuple[int, ...]
"""The factors of an effect, in rising order. The facets are numbered from FIRST_FACET."""
ITEM = 0
RATER = 1
FIRST_FACET = 2

MIN_CROSSED_SHARE = 0.25
"""A factor counts as crossed if this share of the scores have another that differs in that factor alone.

It lets through two levels with half of the cells empty, and double marking of a fifth of the items. It keeps out a
nested design with a few exceptions, such as an examiner who stood in at another station.
"""


class Cells(NamedTuple):
    """How the scores fall into the cells of one effect."""

    of_score: Ints
    """Shape (n_scores,): the cell of each score."""
    size: Ints
    """Shape (n_cells,): the number of scores in each cell."""
    example: Ints
    """Shape (n_cells,): one score of each cell, by which the cell is found in a coarser effect."""


class Nesting(NamedTuple):
    """A finding that the cells of the effect `nested` each lie, as a rule, within one level of the factor `within`."""

    nested: Effect
    within: int


@dataclass(eq=False)
class Design:
    """The level of each factor at which each score was given. No two scores share all of their levels."""

    levels: list[Ints]
    """For each factor, an array of shape (n_scores,) with codes from 0."""
    _cells: dict[Effect, Cells] = field(default_factory=dict)

    @property
    def factors(self) -> Effect:
        return tuple(range(len(self.levels)))

    def cells(self, effect: Effect) -> Cells:
        """Return the cells of an effect. The empty effect has one cell, with all the scores."""
        if effect not in self._cells:
            cell = np.zeros_like(self.levels[ITEM])
            if effect:
                coarser = self.cells(effect[:-1])
                level = self.levels[effect[-1]]
                n_levels = int(level.max()) + 1
                cell, _ = compact(coarser.of_score * n_levels + level, len(coarser.size) * n_levels)
            size = np.bincount(cell)
            example = np.empty_like(size)
            example[cell] = np.arange(len(cell))
            self._cells[effect] = Cells(cell, size, example)
        return self._cells[effect]

    def count_levels(self, factor: int) -> int:
        """Return how many levels a factor has in all."""
        return len(self.cells((factor,)).size)

    def levels_per_item(self, factor: int) -> int:
        """Return the number of raters, or of a facet's levels, that the median item has."""
        per_item = np.bincount(self.cells((ITEM,)).of_score[self.cells((ITEM, factor)).example])
        return int(np.ceil(np.median(per_item)))

    @property
    def has_nested_raters(self) -> bool:
        """Whether each item has raters of its own."""
        return not self._varies(ITEM, given=(RATER,))

    def effects(self) -> list[Effect]:
        """List the effects that the design separates, the simplest first. The last is the residual.

        A rater who is nested in an item has no effect apart from that item.
        """
        effects = _subsets(self.factors)
        if self.has_nested_raters:
            return [effect for effect in effects if ITEM in effect or RATER not in effect]
        return effects

    def find_other_nesting(self) -> Nesting | None:
        """Return the simplest nesting other than that of raters in items, or None if the rest is crossed."""
        for effect in self.effects():
            for factor in self.factors:
                if factor not in effect and not self._varies(factor, given=effect):
                    return Nesting(effect, factor)
        return None

    def _varies(self, factor: int, given: Effect) -> bool:
        """Tell whether enough of the scores lie in cells of `given` that hold several levels of `factor`."""
        cells = self.cells(given)
        finer = self.cells(union(given, (factor,)))
        n_levels = np.bincount(cells.of_score[finer.example])
        return bool(cells.size[n_levels > 1].sum() >= MIN_CROSSED_SHARE * len(cells.of_score))


def union(first: Effect, second: Effect) -> Effect:
    """Return the effect that has the factors of both."""
    return tuple(sorted({*first, *second}))


def _subsets(factors: Effect) -> list[Effect]:
    return [effect for order in range(1, len(factors) + 1) for effect in combinations(factors, order)]
