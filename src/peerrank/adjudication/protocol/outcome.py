"""Defines what a protocol takes and gives, and holds the steps that both protocols share."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from math import ceil
from typing import NamedTuple, Protocol

import numpy as np

from peerrank.adjudication.protocol.history import AUDIT, TYPE, Answer, Presentation, Reviewer
from peerrank.adjudication.protocol.job import Job, JobSettings
from peerrank.stats.arrays import Bools, Floats, Ints


class ValueSource(IntEnum):
    """How a field got its value."""

    AGREEMENT = 0
    VOTE = 1
    JURY = 2
    EXPERT = 3
    AUDIT = 4
    NO_ANNOTATOR = 5
    UNDECIDED = 6


SOURCE_NAMES = ("agreement", "vote", "jury", "expert", "audit", "no annotator", "undecided")
"""What the column `source` of fields.csv calls each ValueSource."""


class Work(NamedTuple):
    """What people have done, and who they are."""

    answers: Sequence[Answer]
    skips: Sequence[Presentation]
    n_spent: int
    """The number of presentations that count against the budget."""
    reviewers: Sequence[Reviewer]


class Offer(NamedTuple):
    """A case that could be presented to a reviewer next."""

    field: int
    purpose: str
    candidates: tuple[str | None, ...]


@dataclass(frozen=True, eq=False, kw_only=True)
class Outcome:
    """Every field's value as things stand. An undecided field holds the best guess. Arrays have shape (n_fields,)."""

    choice: Ints
    """The number of a candidate or a correction, or NO_ROW throughout a row that is left out."""
    spelling: Mapping[int, str]
    """The text of each field whose value a person typed."""
    source: Ints
    """A ValueSource."""
    p_error: Floats
    """The probability that the field is wrong, as far as the votes and answers tell. The manual calls it doubt."""
    is_split: Bools
    """Whether the field is undecided because its jurors are evenly divided, on its text or on its row."""
    audit_found_error: Bools
    """Shape (n_sampled,): whether each field of the audit's sample had been wrong."""

    def text_of(self, job: Job, field: int) -> str | None:
        """Return the field's value, or None if its row is left out."""
        if self.choice[field] < 0:
            return None
        if field in self.spelling:
            return self.spelling[field]
        return job.ballots.texts[self.choice[field]]

    @property
    def is_kept(self) -> Bools:
        """Whether the field's row is in the final data, by the best guess."""
        return self.choice >= 0

    @property
    def is_accepted(self) -> Bools:
        """Whether the field is in the final data without any person having seen it."""
        return ((self.source == ValueSource.AGREEMENT) | (self.source == ValueSource.VOTE)) & self.is_kept

    @property
    def is_reviewed(self) -> Bools:
        """Whether a person settled the field."""
        return np.isin(self.source, [ValueSource.JURY, ValueSource.EXPERT, ValueSource.AUDIT])

    @property
    def is_undecided(self) -> Bools:
        return self.source == ValueSource.UNDECIDED


class State(Protocol):
    """A protocol applied to the work so far."""

    outcome: Outcome
    accuracy: dict[str, float]
    """Each person's accuracy, where it can be told."""
    precedence: dict[str, float]
    """A number for each person. When several get their cases at once, the one with the highest draws first."""

    def count_open_by_layer(self) -> Mapping[str, int]:
        """Count the open cases of the audit, and of each role or, in a pool, of each purpose."""

    def count_open(self, role: str) -> int:
        """Count the cases that are open to this role now."""

    def offer_cases(self, reviewer: Reviewer, held: Collection[int], avoid: Collection[int]) -> Iterator[Offer]:
        """Yield the reviewer's cases in order, except for the fields that are `held` and those to `avoid`.

        The `held` fields await somebody's answer, and so use up budget. Those to `avoid` the reviewer has skipped.
        """

    def is_open(self, presentation: Presentation) -> bool:
        """Tell whether an answer to this presentation would still be of use."""

    def is_withdrawn(self, presentation: Presentation) -> bool:
        """Tell whether the dispute that was shown no longer stands, so that an answer to it must be refused."""


def leave_hardest_for_last(hardest_first: Ints, share_more_reliable: float) -> Ints:
    """Rotate the list of cases for one juror, so that its top is left to the jurors who are more reliable.

    If half of the jurors are more reliable, this one starts a quarter of the way down: 1 2 3 4 becomes 2 3 4 1.
    """
    return np.roll(hardest_first, -ceil(share_more_reliable * len(hardest_first) / 2))


def given_juror_weights(settings: JobSettings, work: Work) -> dict[str, float]:
    """Look up the given weights of those who are enrolled, or who answered before they were removed."""
    reviewers = [*work.reviewers, *(answer.presentation.reviewer for answer in work.answers)]
    return settings.given_weights(dict.fromkeys(reviewer.name for reviewer in reviewers))


def collect_typed_texts(job: Job, answers: Sequence[Answer]) -> dict[tuple[int, int], str]:
    """Return, by field and choice, the latest text that a person typed, or picked from what another typed."""
    texts = job.ballots.texts
    typed = {}
    for presentation, decision, choice in answers:
        if decision.text is None:
            continue
        is_candidate_text = choice < len(texts) and decision.text == texts[choice]
        if decision.action == TYPE or not is_candidate_text:
            typed[presentation.field, choice] = decision.text
    return typed


def find_audited(work: Work) -> Ints:
    """Return the fields that were answered in the audit, in ascending order."""
    fields = {answer.presentation.field for answer in work.answers if answer.presentation.purpose == AUDIT}
    return np.array(sorted(fields), dtype=np.int64)


def find_audit_sample(work: Work, settings: JobSettings) -> Ints:
    """Return the audited fields that count towards the estimated error."""
    return np.setdiff1d(find_audited(work), np.array(settings.unsampled, dtype=np.int64))


def plan_audit(job: Job, settings: JobSettings, work: Work, eligible: Bools) -> Ints:
    """Return the fields that the audit still has to see. One that was skipped makes way for another."""
    n_wanted = settings.audit - len(find_audit_sample(work, settings))
    if n_wanted <= 0:
        return np.zeros(0, dtype=np.int64)
    eligible = eligible.copy()
    eligible[[skip.field for skip in work.skips]] = False
    return job.audit_order[eligible[job.audit_order]][:n_wanted]
