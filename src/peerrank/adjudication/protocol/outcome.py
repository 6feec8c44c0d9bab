"""Where a job stands, whichever its protocol."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import ceil
from typing import NamedTuple, Protocol

import numpy as np

from peerrank.adjudication.protocol.job import Job, JobSettings
from peerrank.adjudication.protocol.record import AUDIT, TYPE, Answer, Reviewer, Showing
from peerrank.stats.arrays import Bools, Floats, Ints

SOURCES = ("agreement", "vote", "jury", "expert", "audit", "no annotator", "undecided")
AGREEMENT, VOTE, BY_JURY, BY_EXPERT, BY_AUDIT, NO_ANNOTATOR, UNDECIDED = range(len(SOURCES))


class Work(NamedTuple):
    """What people have done, and who they are."""

    answers: Sequence[Answer]
    skips: Sequence[Showing]
    spent: int
    """Showings."""
    reviewers: Sequence[Reviewer]


class Offer(NamedTuple):
    field: int
    purpose: str
    candidates: tuple[str | None, ...]


@dataclass(frozen=True, eq=False, kw_only=True)
class Resolution:
    """Each array runs over fields. An undecided field holds the best guess."""

    choice: Ints
    """A candidate, or NO_ROW throughout a row that is left out."""
    spelling: Mapping[int, str]
    """By field, where the text is a person's own."""
    source: Ints
    p_error: Floats
    """The probability that the field is wrong, as far as the votes and answers tell."""
    audit_found: Bools
    """For each field of the audit's sample, whether it had been wrong."""

    def text(self, job: Job, field: int) -> str | None:
        choice = self.choice[field]
        return None if choice < 0 else self.spelling[field] if field in self.spelling else job.ballots.texts[choice]

    @property
    def accepted(self) -> Bools:
        """Fields of the final data that no person has seen."""
        return (self.source <= VOTE) & (self.choice >= 0)


class State(Protocol):
    """A protocol applied to the work so far."""

    outcome: Resolution
    accuracy: dict[str, float]
    """By person, where it can be told."""
    precedence: dict[str, float]
    """By person. When several get their cases at once, the highest draws first."""

    def open_cases(self) -> Mapping[str, int]:
        """By role or, in a pool, by purpose; and those of the audit."""

    def remaining(self, role: str) -> int:
        """The cases that are open now."""

    def offers(self, reviewer: Reviewer, held: Collection[int], avoid: Collection[int]) -> Iterator[Offer]:
        """The reviewer's cases in order, but for fields that others hold and those to `avoid`."""

    def is_open(self, showing: Showing) -> bool:
        """Whether an answer is still of use."""


def leave_hardest_for_last(hardest_first: Ints, share_more_reliable: float) -> Ints:
    """Order a juror's cases so that the hardest are left to the share of the jurors who are more reliable."""
    # If half of the jurors are more reliable, this one starts a quarter of the way down and comes to the top last.
    return np.roll(hardest_first, -ceil(share_more_reliable * len(hardest_first) / 2))


def juror_weights(settings: JobSettings, work: Work) -> dict[str, float]:
    """Look up the given weights of those who are enrolled, or who answered before they were removed."""
    reviewers = [*work.reviewers, *(answer.showing.reviewer for answer in work.answers)]
    return settings.weights_of(dict.fromkeys(reviewer.name for reviewer in reviewers))


def audited(work: Work) -> Ints:
    return np.array(sorted({one.showing.field for one in work.answers if one.showing.purpose == AUDIT}), dtype=np.int64)


def sampled(work: Work, settings: JobSettings) -> Ints:
    """The audited fields that count towards the estimate."""
    return np.setdiff1d(audited(work), np.array(settings.unsampled, dtype=np.int64))


def audit_queue(job: Job, settings: JobSettings, work: Work, eligible: Bools) -> Ints:
    """The fields that the audit still has to see. One that was skipped makes way for another."""
    wanted = settings.audit - len(sampled(work, settings))
    if wanted <= 0:
        return np.zeros(0, dtype=np.int64)
    eligible = eligible.copy()
    eligible[[skip.field for skip in work.skips]] = False
    return job.audit_order[eligible[job.audit_order]][:wanted]


def own_words(job: Job, answers: Sequence[Answer]) -> dict[tuple[int, int], str]:
    """By field and choice, the latest text that a person typed, or picked from what another typed."""
    texts = job.ballots.texts
    return {
        (showing.field, choice): decision.text
        for showing, decision, choice in answers
        if decision.text is not None
        and (decision.action == TYPE or choice >= len(texts) or decision.text != texts[choice])
    }
