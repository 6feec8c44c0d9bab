"""What every classic method is told besides its data, and what it returns.

Arrays are indexed by the codes of the items and the raters.
"""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from peerrank.stats.arrays import Floats

SCORE_VARIANCE = 9.0
"""The usual variance of a score's normal prior, as in Raman and Joachims (2014)."""

Caveats = dict[str, dict[str, Any]]
"""What the user should be warned of: the facts of each warning, by its code. The task that ran the fit words them."""


class Start(NamedTuple):
    """The outcome of an earlier fit, from which a search begins. An array has NaN for a new item or rater."""

    score: Floats
    """Shape (n_items,)."""
    reliability: Floats | None = None
    bias: Floats | None = None
    """These two have shape (n_raters,)."""
    tie_margin: float = 0.0


@dataclass(frozen=True, kw_only=True)
class ClassicSettings:
    """How a classic method is to be fitted. docs/methods/classic.md explains the switches, such as `--borda`."""

    iterations: int | None = None
    """The number of rounds, or None to converge. The first fits the scores, and the others reliabilities too."""
    level: float | None = None
    """The level of the intervals, such as 0.95, or None for no intervals."""
    prior_weights: Floats | None = None
    """Shape (n_raters,): the prior mean of each reliability, with NaN for the usual 1."""
    score_variance: float = SCORE_VARIANCE
    model_ties: bool = False
    adjacent_pairs: bool = False
    borda: bool = False
    kemen: bool = False
    exact: bool = False
    time_limit: float = 60.0
    """The seconds allowed for the `exact` search."""
    start: Start | None = None
    max_iter: int | None = None
    """The most steps that the method's solver may take, or None for the solver's own limit."""
    tol: float | None = None
    """The tolerance at which the solver stops, or None for the solver's own."""

    @property
    def stopping(self) -> dict[str, Any]:
        """The limits on the solver that were given, as its keywords."""
        limits = {"max_iter": self.max_iter, "tol": self.tol}
        return {name: value for name, value in limits.items() if value is not None}

    @property
    def fits_reliability(self) -> bool:
        """Whether the fit goes beyond its first round, which holds the reliabilities fixed."""
        return self.iterations != 1

    @property
    def tells_raters_apart(self) -> bool:
        """Whether raters may get different weights, from this fit or from `prior_weights`."""
        return self.fits_reliability or self.prior_weights is not None


class Bounds(NamedTuple):
    """The two ends of an interval for each item or rater."""

    low: Floats
    high: Floats


@dataclass(frozen=True, kw_only=True)
class ClassicFit:
    """What a classic method found. A field is None where the method does not give it, or was not asked to."""

    # These arrays have shape (n_items,).
    score: Floats
    """From scores, this is on their scale and in their direction. From rankings, higher is better."""
    se: Floats | None = None
    """Each score's standard error, from which the intervals of the ranks follow."""
    bounds: Bounds | None = None
    """Each score's interval, where the method knows better than the score plus or minus a multiple of `se`."""

    # These arrays have shape (n_raters,).
    reliability: Floats | None = None
    """The method's own figure for each rater, which is higher for better raters."""
    reliability_bounds: Bounds | None = None
    measure: str = ""
    """The name of what `reliability` measures, such as a slope or a precision."""
    weight: Floats | None = None
    """Reliability as a vote: 0 for a rater who adds nothing, and 1 for a typical one."""
    bias: Floats | None = None
    """What each rater adds to a score, on its scale."""
    bias_se: Floats | None = None

    converged: bool = True
    learnt: dict[str, Any] | None = None
    """Figures of the model as a whole, such as the margin of a tie."""
    caveats: Caveats = field(default_factory=dict)
