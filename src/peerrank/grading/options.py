"""The choices of one call to `grade`, checked before any file is read."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from peerrank.errors import OptionError
from peerrank.grading.methods import METHODS, Method
from peerrank.options import check_choice, check_count, check_interval


@dataclass(frozen=True, kw_only=True)
class Request:
    method: str
    use: str | None
    criteria: str
    reliability: bool
    intervals: bool
    interval: float
    seed: int
    iterations: int | None
    switches: Mapping[str, bool]
    time_limit: float
    top: int | None
    cutoff: float | None
    curve: Sequence[float] | None
    regrade: int | None

    def __post_init__(self) -> None:
        check_choice("--method", self.method, METHODS)
        check_choice("--use", self.use or "scores", ("scores", "order"))
        check_choice("--criteria", self.criteria, ("each", "sum"))
        check_interval(self.interval)
        check_count("--seed", self.seed, 0)
        for option in ("iterations", "top", "regrade"):
            check_count(f"--{option}", getattr(self, option))
        if self.use == "order" and self.chosen.takes == "scores":
            raise OptionError(f"--method {self.method} needs scores, so it cannot go with --use order.")
        if not self.time_limit > 0:
            raise OptionError(f"--time-limit must be a positive number of seconds, not {self.time_limit}.")
        if self.cutoff is not None and not math.isfinite(self.cutoff):
            raise OptionError(f"--cutoff must be a number, not {self.cutoff}.")
        curve = self.curve
        if curve is not None and not (len(curve) == 2 and math.isfinite(curve[0]) and 0 < curve[1] < math.inf):
            raise OptionError("--curve takes a mean and a standard deviation above 0, such as 70,10.")
        for option in ("top", "cutoff", "regrade"):
            if getattr(self, option) is not None and not self.intervals:
                raise OptionError(f"--{option} rests on the intervals, so it cannot go with --no-intervals.")

    @property
    def chosen(self) -> Method:
        return METHODS[self.method]

    @property
    def level(self) -> float | None:
        return self.interval if self.intervals else None

    def heeded_switches(self) -> dict[str, bool]:
        return {name: True for name in self.chosen.switches if self.switches[name]}

    def ignored(self) -> list[str]:
        """A warning for each option that this method has no use for."""
        names = [name for name, on in self.switches.items() if on and name not in self.chosen.switches]
        if self.method == "auto":  # It always models ties, and always runs to convergence.
            names = [name for name in names if name != "model_ties"] + ["iterations"] * (self.iterations is not None)
        return [f"--{name.replace('_', '-')} does not apply to --method {self.method}; ignored." for name in names]
