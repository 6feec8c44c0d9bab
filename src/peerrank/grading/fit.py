"""What every grading method returns, in the codes of the question that it was fitted to."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from peerrank.stats.arrays import Floats, Ints


class Bounds(NamedTuple):
    low: Floats
    high: Floats


class Camps(NamedTuple):
    """Raters who divide by taste."""

    camp: Ints
    """By rater: 1 for the larger camp, or 2."""
    score: Floats
    """By camp and item, from that camp's judgements alone; NaN where it gave none."""
    correlation: float
    """Between the two rows of `score`, within tasks."""
    leader: int | None = None
    """The camp that the fit's own scores follow, if either."""
    staff_side: int | None = None
    """The camp that the staff grades agree with, if they tell."""


@dataclass(frozen=True, kw_only=True)
class Fit:
    score: Floats
    """By item. From scores it is on their scale and in their direction; from rankings, higher is better."""
    spread: Floats | None = None
    """The standard deviation of each score's error, from which rank intervals follow. None without intervals."""
    bounds: Bounds | None = None
    """Each score's interval, where the method knows better than the score plus or minus a multiple of `spread`."""

    reliability: Floats | None = None
    """By rater, higher for better ones. None where it was not estimated."""
    reliability_bounds: Bounds | None = None
    measure: str = ""
    """What `reliability` is: slope, precision."""
    weight: Floats | None = None
    """Reliability as a vote: 0 for a rater who adds nothing, 1 for a typical one."""
    bias: Floats | None = None
    """What each rater adds to a score, on its scale."""
    bias_spread: Floats | None = None
    careless: Floats | None = None
    """The probability that a rater's judgements have nothing to do with the items."""
    backwards: Floats | None = None
    """The probability that a rater read the scale the wrong way round."""
    camps: Camps | None = None

    converged: bool = True
    learnt: dict[str, Any] | None = None
    """Figures of the model as a whole, for the summary: the share of careless raters, whether an optimum was proved."""
    warnings: tuple[str, ...] = ()
