"""What a generalizability study found about one question, and its two tables."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from peerrank.agreement.generalizability.decision import (
    Coefficient,
    Size,
    reliability,
    sizes_to_tabulate,
    smallest_designs,
)
from peerrank.agreement.generalizability.design import ITEM, RATER, Effect

_RESERVED_NAMES = ("item", "rater", "residual", "raters", "g", "phi", "question")
"""What the tables' own sources and columns are called."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Study:
    """The variance components of a design, and what follows from them."""

    facets: tuple[str, ...]
    estimates: dict[Effect, float]
    """The variance of each effect as it was estimated, which may be negative. The last is the residual."""
    size: Size
    """The raters and the levels that the median item has."""
    n_items: int
    has_nested_raters: bool
    is_complete: bool
    """Whether every item has a score in every cell of `size`, and from the same raters unless those are nested."""
    as_scored: tuple[float, float] = (np.nan, np.nan)
    """G and Phi of the mean of the scores that each item has. A study without facets leaves this to the ICCs."""

    @cached_property
    def variances(self) -> dict[Effect, float]:
        """The estimates, with 0 in place of a negative one (Brennan 2001)."""
        return {effect: max(variance, 0.0) for effect, variance in self.estimates.items()}

    @cached_property
    def smallest(self) -> dict[Coefficient, list[Size]]:
        """The smallest designs in which each coefficient reaches the target."""
        return {
            "g": smallest_designs(self._planning_variances, len(self.facets), "g"),
            "phi": smallest_designs(self._planning_variances, len(self.facets), "phi"),
        }

    @property
    def facet_labels(self) -> list[str]:
        """The facets' names in the tables, where one that is called `question` or `item` has to be told from ours."""
        return [f"{name} (facet)" if name in _RESERVED_NAMES else name for name in self.facets]

    def source_name(self, effect: Effect) -> str:
        """Return an effect's name in the table of variances, such as `item x station`."""
        if len(effect) == len(self.facets) + 2:
            return "residual"
        names = ["item", "rater", *self.facet_labels]
        if self.has_nested_raters and RATER in effect:
            return " x ".join(names[factor] for factor in effect if factor != ITEM) + " within item"
        return " x ".join(names[factor] for factor in effect)

    def variance_table(self) -> pd.DataFrame:
        """Return a row for each source of variance."""
        variance = pd.Series(list(self.variances.values()))
        sources = list(map(self.source_name, self.variances))
        return pd.DataFrame({"source": sources, "variance": variance, "share": variance / variance.sum()})

    def design_table(self, sizes: list[Size] | None = None) -> pd.DataFrame:
        """Return G and Phi for these designs or, by default, for a grid of them and for the smallest."""
        if sizes is None:
            rows = sizes_to_tabulate(self.size, [*self.smallest["g"], *self.smallest["phi"]])
        else:
            rows = np.array(sizes)
        table = pd.DataFrame(rows, columns=["raters", *self.facet_labels])
        variances = self._planning_variances
        return table.assign(g=reliability(variances, rows, "g"), phi=reliability(variances, rows, "phi"))

    @property
    def _planning_variances(self) -> dict[Effect, float]:
        """The variances that G and Phi rest on.

        ICC(2,1) keeps a negative estimate of the raters' variance. So does a study without facets, to agree with it.
        """
        return self.variances if self.facets else self.estimates | {(ITEM,): self.variances[ITEM,]}
