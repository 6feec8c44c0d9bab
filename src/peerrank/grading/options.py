"""The options of `grade`, checked before any file is read."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

from peerrank.errors import Notice, OptionError
from peerrank.grading.methods import METHODS, SWITCHES, Method
from peerrank.io.options import ReadOptions
from peerrank.options import Column, IntervalOption, Lookup, ProgressOption, SeedOption, Table, option

_staff = partial(option, group="staff time")
_handing_out = partial(option, group="handing out the grades")
_classic = partial(option, group="the classic methods")


def _switch(name: str) -> Any:
    takers = ", ".join(key for key, method in METHODS.items() if name in method.switches)
    as_in_peergrader = f"--{name}"
    return _classic(False, f"for {takers}: {SWITCHES[name]}", cli={"aliases": [as_in_peergrader]})


@dataclass(frozen=True, kw_only=True, eq=False)
class GradeOptions(IntervalOption, SeedOption, ReadOptions, ProgressOption):
    method: str = option("auto", "the model to fit", choices=METHODS, convert=lambda name: str(name).lower())
    use: Literal["scores", "order"] | None = option(None, "where the method could take either (default scores)")
    criteria: Literal["each", "sum"] = option("each", "grade rubric criteria one by one, or their sum")
    top: int | None = option(None, "give each item's probability of being in the top K", "K", least=1)
    reliability_from: Lookup | None = option(None, "an earlier raters.csv, as what is known of the raters", "FILE")
    reliability: bool = option(True, "treat all raters alike")
    intervals: bool = option(True, "leave out the intervals")

    gold: Lookup | Literal[False] | None = _staff(
        None,
        "staff grades for some items: they are pinned, and anchor the rest",
        "FILE",
        off="ignore the staff grades in an export",
    )
    curve: Sequence[float] | None = _staff(None, "give each task's results this mean and standard deviation", "MEAN,SD")
    regrade: int | None = _staff(None, "list the N items that staff should grade next", "N", least=1)
    cutoff: float | None = _staff(None, "a pass mark: give each item's probability of reaching it", "SCORE")

    roster: Table | None = _handing_out(None, "the students and their groups: write gradebook.csv", "FILE")
    student: Column | None = _handing_out(None, "the roster's ids (default: detected)", "COLUMN")
    group: Column | None = _handing_out(None, "the roster's groups, or 'none' (default: detected)", "COLUMN")
    feedback: bool = _handing_out(False, "write a page for each submission, without reviewers' identities")

    iterations: int | None = _classic(None, "rounds of fitting (default: to convergence)", "N", least=1)
    borda: bool = _switch("borda")
    kemen: bool = _switch("kemen")
    exact: bool = _switch("exact")
    model_ties: bool = _switch("model_ties")
    adjacent_pairs: bool = _switch("adjacent_pairs")
    time_limit: float = _classic(60.0, "for --exact", "SECONDS")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.use == "order" and self.chosen.takes == "scores":
            raise OptionError(f"--method {self.method} needs scores, so it cannot go with --use order.")
        if not self.time_limit > 0:
            raise OptionError(f"--time-limit must be a positive number of seconds, not {self.time_limit}.")
        if self.cutoff is not None and not math.isfinite(self.cutoff):
            raise OptionError(f"--cutoff must be a number, not {self.cutoff}.")
        curve = self.curve
        if curve is not None and not (len(curve) == 2 and math.isfinite(curve[0]) and 0 < curve[1] < math.inf):
            raise OptionError("--curve takes a mean and a standard deviation above 0, such as 70,10.")
        for name in ("top", "cutoff", "regrade"):
            if getattr(self, name) is not None and not self.intervals:
                raise OptionError(f"--{name} rests on the intervals, so it cannot go with --no-intervals.")

    @property
    def chosen(self) -> Method:
        return METHODS[self.method]

    @property
    def level(self) -> float | None:
        return self.interval if self.intervals else None

    def heeded_switches(self) -> dict[str, bool]:
        return {name: True for name in self.chosen.switches if getattr(self, name)}

    def ignored(self) -> list[Notice]:
        """A warning for each option that this method has no use for."""
        names = [name for name in SWITCHES if getattr(self, name) and name not in self.chosen.switches]
        if self.method == "auto":  # It always models ties, and always runs to convergence.
            names = [name for name in names if name != "model_ties"] + ["iterations"] * (self.iterations is not None)
        return [
            Notice("option_ignored", f"--{name.replace('_', '-')} does not apply to --method {self.method}; ignored.")
            for name in names
        ]

    def settings(self) -> dict[str, Any]:
        """The choices that a result records. These keys are public."""
        names = "method use criteria reliability intervals interval seed iterations time_limit top cutoff curve regrade"
        chosen = {name: getattr(self, name) for name in names.split()}
        return chosen | self.heeded_switches() | {"method_title": self.chosen.title}
