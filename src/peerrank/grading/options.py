"""The options of `grade`, checked before any file is read."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Literal, NamedTuple

from peerrank.errors import OptionError
from peerrank.grading.methods import METHODS, SWITCHES, Method
from peerrank.grading.notices import about_input
from peerrank.io.options import ReadOptions
from peerrank.notices import Notice
from peerrank.options import ColumnRef, IntervalOption, Lookup, ProgressOption, Reliabilities, SeedOption, Table, option
from peerrank.wording import quoted

MAX_NEXT_PAIRS = 1_000_000
RECORDED_OPTIONS = (
    "method",
    "use",
    "criteria",
    "reliability",
    "intervals",
    "interval",
    "seed",
    "iterations",
    "time_limit",
    "top",
    "cutoff",
    "curve",
    "regrade",
    "confidence",
    "cluster",
    "elo",
    "next_pairs",
    "target_reliability",
)

_COMMA_IN_NUMBER = re.compile(r"(\d+),(\d+)(?=$|[\s,;])")
"""Matches the `7,5` of `A=7,5 B=6`, which may be one number or two."""
_END_OF_NAMED_SCORE = re.compile(r"(=\s*[-+.\d]+)[\s,;]+")
"""Matches the `=8` of `A=8 B=6`, with the separators after it."""

# Each of these declares an option under its own heading of the help.
_staff = partial(option, group="staff time")
_handing_out = partial(option, group="handing out the grades")
_pairs = partial(option, group="pairs: comparative judgement and leaderboards")
_classic = partial(option, group="the classic methods")


def _switch(name: str) -> Any:
    """Declare a classic method's switch. Its flag is also accepted with underscores, as `peergrader` spells it."""
    methods = ", ".join(key for key, method in METHODS.items() if name in method.switches)
    return _classic(False, f"for {methods}: {SWITCHES[name]}", cli={"aliases": [f"--{name}"]})


def _flag(name: str) -> str:
    """Return the flag of the option with this name."""
    return f"--{name.replace('_', '-')}"


class Cutoff(NamedTuple):
    """The score that an item must reach to be in a band."""

    name: str
    score: float | None
    """None for the last band, which takes every item that reaches no other."""


def _parse_cutoffs(given: float | str | Mapping[str, float]) -> list[Cutoff]:
    """Parse one value of `cutoff`, such as `50`, `A=70`, `A=70 B=60` or `fail`. What is unreadable gets NaN."""
    if isinstance(given, Mapping):
        return [Cutoff(name, score) for name, score in given.items()]
    if not isinstance(given, str):
        return [Cutoff("", given)]
    if comma := _COMMA_IN_NUMBER.search(given):
        whole, fraction = comma.groups()
        raise OptionError(
            f"--cutoff {quoted(given)} could hold the number {whole}.{fraction}, or the two numbers {whole} and "
            f"{fraction}. Write {whole}.{fraction} for one, or name both, as in A={whole} B={fraction}."
        )
    entries = _split_cutoffs(given)
    return [_parse_cutoff(entry, is_alone=len(entries) == 1) for entry in entries]


def _split_cutoffs(text: str) -> list[str]:
    """Split a list of cutoffs after each named score, as in `A=8 B=6 F`, and at commas and semicolons.

    A text with just one equals sign is not split at those, so that a name such as `Accept, with changes=6` stays whole.
    """
    is_one_name = text.count("=") == 1
    separated = _END_OF_NAMED_SCORE.sub(r"\1\n", text.strip())
    return re.split("\n" if is_one_name else "[\n,;]", separated.rstrip("\n"))


def _parse_cutoff(entry: str, *, is_alone: bool) -> Cutoff:
    """Parse `50`, `A=70` or the name of the lowest band. Anything else gets the score NaN."""
    name, equals_sign, number = (part.strip() for part in entry.rpartition("="))
    try:
        return Cutoff(name, math.nan if "=" in name else float(number))
    except ValueError:
        # In `A=8 B 6`, the second entry has lost its equals sign, and is not the name of the lowest band.
        may_hold_score = not is_alone and any(map(str.isdigit, number))
        is_name = not equals_sign and number[:1].isalpha() and not may_hold_score
        return Cutoff(number, None) if is_name else Cutoff(name, math.nan)


@dataclass(frozen=True, kw_only=True, eq=False)
class GradeOptions(IntervalOption, SeedOption, ReadOptions, ProgressOption):
    """The options of `grade`. The help of an option that is on by default describes its `--no-` flag."""

    method: str = option(
        "auto",
        "the model to fit",
        choices=METHODS,
        convert=lambda name: str(name).lower(),
        accepts=Literal[tuple(map(str.upper, METHODS))],  # `peergrader` spells the methods in capitals.
    )
    use: Literal["scores", "order"] | None = option(
        None, "what to grade where the method could take either (default: scores)"
    )
    criteria: Literal["each", "sum"] = option("each", "grade rubric criteria one by one, or their sum")
    rubric: Table | None = option(
        None, "grade the columns in this table of criterion,max,weight, and their total out of 100", "FILE"
    )
    confidence: ColumnRef | None = option(
        None, "the raters' own confidence, so that surer reviews count for more", "COLUMN"
    )
    self_reviews: bool = option(False, "with no authors given, count a rater's review of the item with their own id")
    top: int | None = option(None, "give each item's probability of being in the top K of its task", "K", least=1)
    reliability_from: Reliabilities | None = option(
        None, "start from the raters' reliabilities in an earlier run's results", "FILE"
    )
    reliability: bool = option(True, "treat all raters alike")
    intervals: bool = option(True, "leave out the intervals")

    gold: Lookup | Literal[False] | None = _staff(
        None,
        "staff grades for some items, which those items keep and which calibrate the rest",
        "FILE",
        off="ignore the staff grades in an export",
    )
    curve: Sequence[float] | None = _staff(None, "give each task's results this mean and standard deviation", "MEAN,SD")
    regrade: int | None = _staff(None, "list the N items that staff should grade next", "N", least=1)
    cutoff: tuple[float | str | Mapping[str, float], ...] | None = _staff(
        None,
        "a pass mark, or one of several such as A=70: give each item's band and its chance",
        "[NAME=]SCORE",
        repeats=True,
    )

    roster: Table | None = _handing_out(None, "write gradebook.csv for the students and groups in this list", "FILE")
    student: ColumnRef | None = _handing_out(None, "the roster's column of ids (default: detected)", "COLUMN")
    group: ColumnRef | None = _handing_out(
        None, "the roster's column of groups, or 'none' (default: detected)", "COLUMN"
    )
    feedback: bool = _handing_out(False, "write a page for each submission, without reviewers' identities")

    covariate: tuple[str | Sequence[ColumnRef], ...] = _pairs(
        (),
        "control for two columns that describe the sides, such as the answers' lengths",
        "LEFT,RIGHT",
        repeats=True,
    )
    cluster: ColumnRef | None = _pairs(
        None, "the column of what several votes share, such as a prompt (default: an arena export's prompts)", "COLUMN"
    )
    elo: bool = _pairs(False, "give scores on the Elo scale: a mean of 1000, and 400 points for odds of 10 to 1")
    next_pairs: int | None = _pairs(None, "write the N pairs to judge next, with their judges", "N", least=1)
    target_reliability: float = _pairs(0.9, "forecast how many more comparisons this reliability needs", "SSR")

    iterations: int | None = _classic(None, "rounds of fitting (default: to convergence)", "N", least=1)
    borda: bool = _switch("borda")
    kemen: bool = _switch("kemen")
    exact: bool = _switch("exact")
    model_ties: bool = _switch("model_ties")
    adjacent_pairs: bool = _switch("adjacent_pairs")
    time_limit: float = _classic(60.0, "the longest time that --exact may search", "SECONDS")

    @property
    def asks_for_values(self) -> bool:
        """Regions cannot be graded."""
        return True

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.use == "order" and self.chosen_method.takes == "scores":
            raise OptionError(f"--method {self.method} needs scores, so it cannot go with --use order.")
        if not self.time_limit > 0:
            raise OptionError(f"--time-limit must be a positive number of seconds, not {self.time_limit}.")
        self._check_cutoffs()
        self._check_pairs()
        if self.rubric is not None and self.criteria == "sum":
            raise OptionError("--rubric gives a total of its own, so it cannot go with --criteria sum.")
        curve = self.curve
        if curve is not None and not (len(curve) == 2 and math.isfinite(curve[0]) and 0 < curve[1] < math.inf):
            raise OptionError("--curve takes a mean and a standard deviation above 0, such as 70,10.")
        for name in ("top", "cutoff", "regrade", "cluster", "next_pairs"):
            if getattr(self, name) is not None and not self.intervals:
                raise OptionError(f"{_flag(name)} needs the intervals, so it cannot go with --no-intervals.")

    def _check_cutoffs(self) -> None:
        scores = [cutoff.score for cutoff in self.cutoffs]
        names = [cutoff.name for cutoff in self.cutoffs if cutoff.name]
        if scores == [None] or not all(score is None or math.isfinite(score) for score in scores):
            given = quoted(", ".join(map(str, self.cutoff or ())))
            raise OptionError(f"--cutoff must be a number, or a name and a number such as A=70, not {given}.")
        if len(set(scores)) < len(scores) or len(set(names)) < len(names):
            raise OptionError("Each --cutoff needs a score and a name of its own. Only the last band may lack a score.")

    def _check_pairs(self) -> None:
        if any(len(sides) != 2 or len(set(sides) - {""}) != 2 for sides in self.covariates):
            raise OptionError(
                "--covariate takes two different columns, the left item's first, such as length_a,length_b."
            )
        if self.covariate and not self.chosen_method.allows_covariates:
            raise OptionError(
                f"--covariate fits a Bradley-Terry regression, so it cannot go with --method {self.method}."
            )
        if self.elo and self.curve is not None:
            raise OptionError("--elo and --curve are two different scales. Choose one.")
        if not 0 < self.target_reliability < 1:
            raise OptionError(f"--target-reliability must lie between 0 and 1, not {self.target_reliability}.")
        if (self.next_pairs or 0) > MAX_NEXT_PAIRS:
            raise OptionError(f"--next-pairs is limited to {MAX_NEXT_PAIRS:,} a round.", code="over_limit")

    @cached_property
    def covariates(self) -> list[tuple[str, ...]]:
        """The left and the right column of each covariate. Two bare names, as in `covariate=("a", "b")`, are one."""
        given = [sides.split(",") if isinstance(sides, str) else sides for sides in self.covariate]
        if len(given) == 2 and all(len(sides) == 1 for sides in given):
            given = [[*given[0], *given[1]]]
        covariates = [tuple(str(column).strip() for column in sides) for sides in given]
        return list(dict.fromkeys(covariates))

    @property
    def pair_flags(self) -> list[str]:
        """The flags that were given and that apply only to pairs."""
        return [_flag(name) for name in ("covariate", "cluster", "elo", "next_pairs") if getattr(self, name)]

    @cached_property
    def cutoffs(self) -> list[Cutoff]:
        """Every value of `cutoff`, parsed."""
        return [cutoff for given in self.cutoff or () for cutoff in _parse_cutoffs(given)]

    @property
    def context_columns(self) -> list[ColumnRef]:
        """The columns that describe a judgement, and so must not be read as questions."""
        columns = [column for column in (self.confidence, self.cluster) if column is not None]
        for sides in self.covariates:
            columns += sides
        return columns

    @property
    def chosen_method(self) -> Method:
        return METHODS[self.method]

    @property
    def level(self) -> float | None:
        """The level of the intervals, or None if they are left out."""
        return self.interval if self.intervals else None

    @property
    def wants_scores_only(self) -> bool:
        """Whether neither reliabilities nor intervals were asked for."""
        wants_reliability = self.reliability and self.iterations != 1
        return not wants_reliability and not self.intervals

    def for_a_criterion(self) -> "GradeOptions":
        """Return the options without those that concern only a rubric's total."""
        return replace(self, top=None, cutoff=None, curve=None, regrade=None)

    def heeded_switches(self) -> dict[str, Any]:
        """Return the switches that are on and that the method heeds, as keywords of `Settings`."""
        return {name: True for name in self.chosen_method.switches if getattr(self, name)}

    def warn_of_ignored_options(self) -> list[Notice]:
        """Return a warning for each option that the method has no use for."""
        method = self.chosen_method
        accepted = set(method.switches)
        if method.always_models_ties:
            accepted.add("model_ties")
        ignored = [name for name in SWITCHES if getattr(self, name) and name not in accepted]
        if self.iterations is not None and not method.heeds_iterations:
            ignored.append("iterations")
        return [about_input.option_not_for_method(flag=_flag(name), method=self.method) for name in ignored]

    def settings(self) -> dict[str, Any]:
        """Return the choices that a result records. These keys are public."""
        settings = {name: getattr(self, name) for name in RECORDED_OPTIONS}
        settings["covariate"] = [list(sides) for sides in self.covariates]
        settings["cutoff"] = self._recorded_cutoffs()
        return settings | self.heeded_switches() | {"method_title": self.chosen_method.title}

    def _recorded_cutoffs(self) -> float | dict[str, float | None] | None:
        """Return a lone cutoff without a name as its score, and any others as scores by name."""
        score_by_name = {cutoff.name or f"{cutoff.score:g}": cutoff.score for cutoff in self.cutoffs}
        if len(score_by_name) == 1 and not self.cutoffs[0].name:
            return self.cutoffs[0].score
        return score_by_name or None
