"""Describes a job: its annotators and ballots, and the settings that are stored with them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from peerrank.adjudication import notices
from peerrank.adjudication.align.ballots import Ballots
from peerrank.adjudication.protocol.patterns import Patterns, find_patterns
from peerrank.data.names import folded
from peerrank.notices import Notice
from peerrank.stats.arrays import Floats, Ints

# A pool has the one role JURY. With systems, each has a jury of its own, and an expert decides between two systems.
JURY = "jury"
SYSTEM_JURIES = ("jury1", "jury2")
EXPERT = "expert"


class Voter(NamedTuple):
    """An annotator of the job."""

    name: str
    system: int | None
    """1 or 2, or None in a pool."""
    weight: float
    """The log-odds that their vote lends to a candidate."""


@dataclass(frozen=True, kw_only=True)
class JobSettings:
    """What a workspace keeps beside the ballots. Each attribute is stored as JSON under its name, which must stay."""

    id: str
    """A random text that keeps this job's sheets from being submitted to another."""
    seed: int = 0
    budget: float | None = None
    target_error: float | None = None
    audit: int = 0
    audit_follows_target: bool = False
    """Whether the audit's size was worked out from the target, and so changes with it."""
    weights: Mapping[str, float] = field(default_factory=dict)
    """The given weights, from `--reliability-from`, of annotators and jurors alike."""
    sources: str | None = None
    inputs: Sequence[str] = ()
    """The files and folders that the job was made from, which no export may write to."""
    matching: Mapping[str, Any] = field(default_factory=dict)
    """The options by which texts were compared."""
    dropped: Mapping[str, int] = field(default_factory=dict)
    """How many lines, files or answers were left out for each reason."""
    repaired: int = 0
    """The number of rows whose cells were put back into their columns."""
    warnings: tuple[str, ...] = ()
    warning_codes: Sequence[str] = ()
    origin: Mapping[str, Any] = field(default_factory=dict)
    """The keywords with which `add` finds and reads further documents."""
    additions: Sequence[int] = ()
    """The number of fields before each addition."""
    weighing: Mapping[str, Sequence[float]] = field(default_factory=dict)
    """The weights as estimated at the latest addition: the annotators' under `weight`, the groups' under `worth`."""
    unsampled: Sequence[int] = ()
    """Audited fields that an addition has pushed out of the audit's random sample."""
    respellings: Sequence[tuple[int, str, str]] = ()
    """Answers that count as another text, each as its field, its own text and that other text. See `migration.py`."""
    vote_breaks_splits: bool = False
    """Whether an even split of jurors is settled if one value is likelier right than wrong. See `migration.py`."""

    @property
    def match(self) -> str:
        """The value of `--match` with which the job was made."""
        return str(self.matching["match"])

    def stored_warnings(self) -> list[Notice]:
        """Return the warnings that were given while the documents were read."""
        return list(map(notices.restore, self.warning_codes, self.warnings))

    def given_weights(self, names: Iterable[str]) -> dict[str, float]:
        """Look up the given weights of those who have one, whatever the case and spacing of their names."""
        by_folded_name = {folded(name): weight for name, weight in self.weights.items()}
        weights = {}
        for name in names:
            if name in self.weights:
                weights[name] = self.weights[name]
            elif folded(name) in by_folded_name:
                weights[name] = by_folded_name[folded(name)]
        return weights


@dataclass(frozen=True, eq=False)
class Job:
    """The part of a job that people's work does not change: who voted for what, and with which weight."""

    annotators: list[Voter]
    ballots: Ballots
    group_weight: Floats
    """Shape (n_groups,): the log-odds that each group of annotators lends to its candidate."""
    seed: int
    additions: Sequence[int] = ()
    """The number of fields before each addition."""

    @property
    def n_systems(self) -> int:
        """1 or 2, or 0 for a pool."""
        return max(annotator.system or 0 for annotator in self.annotators)

    @property
    def roles(self) -> tuple[str, ...]:
        """The reviewers' roles. The last has the final word, and makes the audit."""
        if self.n_systems == 0:
            return (JURY,)
        if self.n_systems == 1:
            return SYSTEM_JURIES[:1]
        return (*SYSTEM_JURIES, EXPERT)

    @cached_property
    def patterns(self) -> Patterns:
        return find_patterns(self.ballots)

    @cached_property
    def tie_break_rank(self) -> Ints:
        """Shape (n_fields,): a random rank for each field, which orders fields that are equally doubtful."""
        return np.random.default_rng([self.seed, 0]).permutation(self.ballots.n_fields)

    @cached_property
    def audit_order(self) -> Ints:
        """All fields in another random order. An audit takes the first of those that no person was asked about.

        Each addition is shuffled by itself and spread evenly among the earlier fields, which keep their order.
        """
        rng = np.random.default_rng([self.seed, 1])
        bounds = [0, *self.additions, self.ballots.n_fields]
        batches = [start + rng.permutation(end - start) for start, end in pairwise(bounds)]
        quantiles = np.concatenate([(np.arange(len(batch)) + 0.5) / len(batch) for batch in batches])
        return np.concatenate(batches)[np.argsort(quantiles, kind="stable")]

    @cached_property
    def n_kept_fields(self) -> int:
        """The number of fields in the rows that the vote keeps. The budget and the effort are shares of it."""
        row_is_kept = self.group_weight[self.ballots.row_having] >= self.group_weight[self.ballots.row_lacking]
        return max(1, int(row_is_kept[self.ballots.field_row].sum()))

    def max_presentations(self, settings: JobSettings) -> int | None:
        """Return how many presentations the budget allows, or None if there is none. An audit is always complete."""
        if settings.budget is None:
            return None
        # The small term keeps a product such as 0.29 * 100 from being rounded down to 28.
        return max(int(settings.budget * self.n_kept_fields + 1e-9), settings.audit)
