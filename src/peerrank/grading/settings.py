"""What a caller can choose about a fit."""

from dataclasses import dataclass

from peerrank.stats.arrays import Floats


@dataclass(frozen=True, kw_only=True)
class Settings:
    iterations: int | None = None
    """One fit of the scores, then this many less one rounds of reliabilities and scores. None runs to convergence."""
    level: float | None = None
    """Of the intervals; None for none."""
    prior_weights: Floats | None = None
    """By rater: the prior mean of the reliability, NaN for the usual 1."""
    anchors: Floats | None = None
    """By item: the staff grade, NaN for none. For rankings, higher is better."""
    model_ties: bool = False
    adjacent_pairs: bool = False
    borda: bool = False
    kemen: bool = False
    exact: bool = False
    time_limit: float = 60.0

    @property
    def fits_reliability(self) -> bool:
        return self.iterations != 1

    @property
    def tells_raters_apart(self) -> bool:
        return self.fits_reliability or self.prior_weights is not None
