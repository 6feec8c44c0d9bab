"""How probable each candidate is, given the annotators' votes and the people's answers so far.

The votes give every pattern its prior. Each answer multiplies the odds of what it chose by the odds that its juror is
right. Expectation-maximisation then learns from the answers how accurate each juror is, and how often each side of a
pattern is right, which carries over to the fields of that pattern that nobody has seen.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from peerrank.adjudication.protocol.job import Job
from peerrank.adjudication.protocol.record import NEIGHBOUR, NO_ROW, Answer
from peerrank.adjudication.protocol.weights import leaders, softmax
from peerrank.stats.arrays import Bools, Floats, Ints

TYPICAL_JUROR = 0.95
# A dispute marks a hard field, on which every annotator is worth less than on average.
_IN_DISPUTE = 0.5
# Pseudo-counts: how many answers the priors of a pattern, with or without a dispute, and of a juror, with or without
# a weight from an earlier result, are worth.
_DISPUTE_PRIOR, _AGREEMENT_PRIOR = 20.0, 200.0
_NEW_JUROR_PRIOR, _RATED_JUROR_PRIOR = 20.0, 100.0
# The share of a juror's errors that are typed and not picked.
_TYPED_ERRORS = 0.25


class FieldPosterior(NamedTuple):
    """The arrays run over questions: all fields, then all rows."""

    choice: Ints
    """Of a field, the candidate. Of a row, 0 or NO_ROW."""
    p_error: Floats
    """The probability that `choice` is wrong."""
    vote: Ints
    """The choice if nobody had seen this question."""
    tied: Bools
    answered: Bools
    accuracy: dict[str, float]
    """By juror."""


def juror_prior(weight: float) -> float:
    """The accuracy that a weight stands for: 0 is a coin's, and 1 a typical juror's."""
    return min(float(expit(weight * logit(TYPICAL_JUROR))), 0.99)


def infer(
    job: Job,
    answers: Sequence[Answer],
    weights: Mapping[str, float],
    max_iter: int = 8,
    *,
    answers_outrank_vote: bool = True,
) -> FieldPosterior:
    """Find the best choice for every field and row. `weights` are the jurors' given weights.

    If `answers_outrank_vote` is false, an answer is weighed against the vote, and disputed votes are not softened.
    That suits answers that get no second opinion, whose slips would otherwise pass for faults in the vote.
    """
    patterns, ballots = job.patterns, job.ballots
    in_dispute = _IN_DISPUTE if answers_outrank_vote else 1.0
    softening = np.where(patterns.sides > 1, in_dispute, 1.0)[patterns.cell_pattern]
    side_proba = softmax(job.worth[patterns.group] * softening, patterns.start)
    evidence = _Evidence(job, answers) if answers else None
    accuracy: dict[str, float] = {}
    if evidence:
        side_proba, posterior, accuracy = evidence.learn(side_proba, weights, max_iter)
    # "None of these" has no text to offer, so it never leads.
    scores = side_proba.copy()
    scores[patterns.start[1:][~patterns.of_rows] - 1] = -1
    leader = leaders(scores, patterns.start)
    tied = patterns.total(np.isclose(scores, scores[leader][patterns.cell_pattern], rtol=1e-9, atol=0).astype(int)) > 1
    position = (leader - patterns.start[:-1])[patterns.of]
    vote = np.append(ballots.start[:-1] + position[: ballots.fields], NO_ROW * position[ballots.fields :])
    choice, p_error, answered = vote.copy(), (1 - side_proba[leader])[patterns.of], np.zeros(len(vote), dtype=bool)
    if evidence:
        best = evidence.winners(posterior) if answers_outrank_vote else evidence.likeliest(posterior)
        choice[evidence.questions], p_error[evidence.questions] = evidence.choice[best], 1 - posterior[best]
        answered[evidence.questions] = True
    return FieldPosterior(choice, p_error, vote, tied[patterns.of] & ~answered, answered, accuracy)


class _Evidence:
    """The answered questions, each with its hypotheses: its pattern's cells, then the texts that people typed."""

    def __init__(self, job: Job, answers: Sequence[Answer]) -> None:
        ballots, self._patterns = job.ballots, job.patterns
        self._jurors = sorted({answer.showing.reviewer.name for answer in answers})
        question, juror, chosen = _opinions(job, answers, self._jurors)
        self.questions, owner = np.unique(question, return_inverse=True)
        pattern = self._patterns.of[self.questions]
        cells = np.diff(self._patterns.start)[pattern]
        is_field = self.questions < ballots.fields
        first = np.where(is_field, ballots.start[np.minimum(self.questions, ballots.fields)], 0)
        typed = chosen >= len(ballots.texts)
        corrections, which = np.unique(np.stack([owner[typed], chosen[typed]]), axis=1, return_inverse=True)
        sizes = cells + np.bincount(corrections[0], minlength=len(cells))
        self._start = np.append(0, np.cumsum(sizes))
        home = np.repeat(np.arange(len(sizes)), sizes)
        position = np.arange(len(home)) - self._start[home]
        self._cell = self._patterns.start[pattern][home] + np.minimum(position, cells[home] - 1)
        self.choice = np.where(is_field[home], first[home] + position, NO_ROW * position)
        added = np.flatnonzero(position >= cells[home])
        self.choice[added] = corrections[1]
        self._is_none_of_these = is_field[home] & (position == cells[home] - 1)
        self._picked = self._start[owner] + np.where(chosen == NO_ROW, 1, chosen - first[owner])
        self._picked[typed] = added[which.ravel()]
        # A wrong answer could have fallen on any other candidate, so agreeing with this one says that much more.
        self._bonus = np.where(typed, -np.log(_TYPED_ERRORS), np.log(np.maximum(cells[owner] - 2, 1)))
        self._juror = juror
        # A field that was singled out by its neighbour is no sample of its pattern.
        singled_out = [answer.showing.field for answer in answers if answer.showing.purpose == NEIGHBOUR]
        self._typical = ~np.isin(self.questions, singled_out)[home]
        # Most rows are beyond doubt, and confirming them in passing is no sign of care.
        self._telling = (is_field[owner] | (chosen == NO_ROW)).astype(float)

    def learn(
        self, prior: Floats, weights: Mapping[str, float], max_iter: int
    ) -> tuple[Floats, Floats, dict[str, float]]:
        """The chance of each pattern's cells, the probability of each hypothesis, and the jurors' accuracy."""
        expected = np.array([juror_prior(weights.get(name, 1.0)) for name in self._jurors])
        trust = np.array([_RATED_JUROR_PRIOR if name in weights else _NEW_JUROR_PRIOR for name in self._jurors])
        count = np.bincount(self._juror, self._telling)
        strength = np.where(self._patterns.sides > 1, _DISPUTE_PRIOR, _AGREEMENT_PRIOR)[self._patterns.cell_pattern]
        side_proba, accuracy = prior, expected
        for _ in range(max_iter):
            posterior = self._posterior(side_proba, accuracy)
            cells = strength * prior + np.bincount(self._cell, posterior * self._typical, len(prior))
            side_proba = cells / self._patterns.total(cells)[self._patterns.cell_pattern]
            right = np.bincount(self._juror, self._telling * posterior[self._picked])
            accuracy = (trust * expected + right) / (trust + count)
        return (
            side_proba,
            self._posterior(side_proba, accuracy),
            dict(zip(self._jurors, accuracy.tolist(), strict=True)),
        )

    def winners(self, posterior: Floats) -> Ints:
        """For each question, the most probable hypothesis that some person chose."""
        scores = np.full(len(posterior), -1.0)
        scores[self._picked] = posterior[self._picked]
        return leaders(scores, self._start)

    def likeliest(self, posterior: Floats) -> Ints:
        """Find each question's most probable hypothesis, other than "none of these", which has no text."""
        return leaders(np.where(self._is_none_of_these, -1.0, posterior), self._start)

    def _posterior(self, side_proba: Floats, accuracy: Floats) -> Floats:
        support = np.maximum(logit(accuracy), 0)[self._juror] + self._bonus
        prior = np.log(
            np.maximum(side_proba[self._cell], 1e-6)
        )  # No vote is so sure that two people cannot outweigh it.
        return softmax(prior + np.bincount(self._picked, support, len(prior)), self._start)


def _opinions(job: Job, answers: Sequence[Answer], jurors: Sequence[str]) -> Ints:
    """Rows of question, juror and choice. Any answer also says whether its row exists, which counts once a juror."""
    numbers = {name: number for number, name in enumerate(jurors)}
    rows = (job.ballots.fields + job.ballots.field_row[[answer.showing.field for answer in answers]]).tolist()
    latest: dict[tuple[int, int], int] = {}
    for (showing, _, choice), row in zip(answers, rows, strict=True):
        juror = numbers[showing.reviewer.name]
        if latest.get((row, juror)) != NO_ROW:
            latest[row, juror] = min(choice, 0)
        if choice != NO_ROW:
            latest[showing.field, juror] = choice
    return np.array([(*key, choice) for key, choice in latest.items()]).T
