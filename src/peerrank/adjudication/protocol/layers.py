"""The Double Triangle protocol (Ren Yi, EPFL).

Layer 1: where a system's two annotators agree, that is the system's result; its jury decides the rest. Layer 2: where
the two systems' results agree they are final; an expert decides the rest.

Given weights settle nothing here. They shape the best guess for an undecided field, and who gets which case.
"""

from collections.abc import Collection, Iterator

import numpy as np

from peerrank.adjudication.protocol import outcome as by
from peerrank.adjudication.protocol.job import EXPERT, JURIES, Job, JobSettings
from peerrank.adjudication.protocol.outcome import (
    Offer,
    Resolution,
    Work,
    audit_queue,
    juror_weights,
    leave_hardest_for_last,
    own_words,
    sampled,
)
from peerrank.adjudication.protocol.posterior import infer
from peerrank.adjudication.protocol.record import AUDIT, DISPUTE, NO_ROW, Answer, Reviewer, Showing
from peerrank.stats.arrays import Bools, Floats, Ints

# Beside candidates and NO_ROW: there is no opinion, and the opinions differ.
_SILENT, _OPEN = -2, -3


class Layers:
    def __init__(self, job: Job, settings: JobSettings, work: Work) -> None:
        self._job, ballots = job, job.ballots
        self._typed = own_words(job, work.answers)
        self._sides: dict[str, tuple[Ints, Ints]] = {}
        self._open: dict[str, Bools] = {}
        source = np.full(ballots.fields, by.AGREEMENT)
        results = []
        for system, role in enumerate(JURIES[: job.systems], 1):
            first, second = (_votes(job, who) for who, one in enumerate(job.annotators) if one.system == system)
            results.append(self._settle(role, first, second, work, source, by.BY_JURY))
        final = (
            results[0].copy()
            if len(results) == 1
            else self._settle(EXPERT, results[0], results[1], work, source, by.BY_EXPERT)
        )
        checked = sampled(work, settings)
        before = final[checked]
        self._apply([one for one in work.answers if one.showing.purpose == AUDIT], final, source, by.BY_AUDIT)
        gone = np.logical_or.reduceat(final == NO_ROW, ballots.row_start[:-1])[ballots.field_row]
        final[gone] = NO_ROW
        source[final == _OPEN], source[final == _SILENT] = by.UNDECIDED, by.NO_ANNOTATOR
        self._open[job.roles[-1]] &= ~gone

        guess, self._doubt = _best_guesses(job, settings, work, final == _OPEN)
        choice = np.where(final < NO_ROW, guess[: ballots.fields], final)
        p_error = np.where((source == by.AGREEMENT) | (source == by.UNDECIDED), self._doubt[: ballots.fields], 0.0)
        self.outcome = Resolution(
            choice=choice,
            spelling={field: text for (field, chosen), text in self._typed.items() if choice[field] == chosen},
            source=source,
            p_error=p_error,
            audit_found=final[checked] != before,
        )
        self._audit = audit_queue(job, settings, work, self.outcome.accepted)
        self.accuracy = _accuracy(work, final) if job.systems > 1 else {}
        given = juror_weights(settings, work)
        self._weights = {reviewer: given.get(reviewer.name, 1.0) for reviewer in work.reviewers}
        self.precedence = self.accuracy
        if given:
            self.precedence = {reviewer.name: weight for reviewer, weight in self._weights.items()}

    def open_cases(self) -> dict[str, int]:
        return {role: int(cases.sum()) for role, cases in self._open.items()} | {AUDIT: len(self._audit)}

    def remaining(self, role: str) -> int:
        return int(self._open[role].sum()) + len(self._audit) * (role == self._job.roles[-1])

    def offers(self, reviewer: Reviewer, held: Collection[int], avoid: Collection[int]) -> Iterator[Offer]:
        for field in self._disputes_in_order(reviewer).tolist():
            if field not in held and field not in avoid:
                yield Offer(field, DISPUTE, self._candidates(field, reviewer.role))
        if reviewer.role == self._job.roles[-1]:
            for field in self._audit.tolist():
                if field not in held:
                    yield Offer(field, AUDIT, (self.outcome.text(self._job, field),))

    def is_open(self, showing: Showing) -> bool:
        if showing.purpose == AUDIT:
            return showing.field in self._audit
        role = showing.reviewer.role
        return self._open[role][showing.field] and set(showing.candidates) == set(self._candidates(showing.field, role))

    def _disputes_in_order(self, reviewer: Reviewer) -> Ints:
        """List the role's open fields in reading order or, if its jurors' weights differ, by their rows' doubt."""
        ballots = self._job.ballots
        fields = np.flatnonzero(self._open[reviewer.role])
        weights = np.array([weight for other, weight in self._weights.items() if other.role == reviewer.role])
        if len(set(weights)) < 2:
            return fields
        # A row's fields stay together, since they are read from one line and one answer can settle them all.
        rows = ballots.field_row[fields]
        row_doubt = self._doubt[ballots.fields :].copy()
        np.maximum.at(row_doubt, rows, self._doubt[fields])
        open_rows = np.unique(rows)
        hardest_first = open_rows[np.argsort(-row_doubt[open_rows].round(9), kind="stable")]
        share_more_reliable = float(np.mean(weights > self._weights.get(reviewer, 1.0)))
        turn = np.zeros(len(row_doubt), dtype=np.int64)
        turn[leave_hardest_for_last(hardest_first, share_more_reliable)] = np.arange(len(open_rows))
        return fields[np.argsort(turn[rows], kind="stable")]

    def _candidates(self, field: int, role: str) -> tuple[str | None, ...]:
        sides = [int(side[field]) for side in self._sides[role] if side[field] != _SILENT]
        # A jury never sees what another jury typed.
        typed = self._typed if role == EXPERT else {}
        return tuple(
            None if c == NO_ROW else typed[field, c] if (field, c) in typed else self._job.ballots.texts[c]
            for c in sides
        )

    def _settle(self, role: str, first: Ints, second: Ints, work: Work, source: Ints, credit: int) -> Ints:
        """What both sides say or, where they differ, what the role has decided."""
        result = np.where(first == second, first, _OPEN)
        # If neither side has a text, there is nothing to show.
        result[(np.maximum(first, second) == NO_ROW) & (np.minimum(first, second) == _SILENT)] = NO_ROW
        own = [one for one in work.answers if one.showing.reviewer.role == role and one.showing.purpose != AUDIT]
        self._apply(own, result, source, credit)
        self._sides[role] = first, second
        self._open[role] = (result == _OPEN) & (first != _OPEN) & (second != _OPEN)
        return result

    def _apply(self, answers: list[Answer], result: Ints, source: Ints, credit: int) -> None:
        """One answer that a row does not exist settles all its fields."""
        fields = [one.showing.field for one in answers]
        result[fields], source[fields] = [one.choice for one in answers], credit
        for one in answers:
            if one.choice == NO_ROW:
                row = self._job.ballots.fields_of(self._job.ballots.field_row[one.showing.field])
                result[row], source[row] = NO_ROW, credit


def _best_guesses(job: Job, settings: JobSettings, work: Work, undecided: Bools) -> tuple[Ints, Floats]:
    """Find the most probable choice for each field and then each row, and the probability that it is wrong.

    Without given weights that is the annotators' vote. With them, the juries' answers count too in `undecided` fields.
    """
    vote = infer(job, [], {})
    # A workspace stores no results, so a job without weights must keep the guesses that it always had.
    if settings.weights:
        posterior = infer(job, work.answers, juror_weights(settings, work), answers_outrank_vote=False)
        fields = np.flatnonzero(undecided & posterior.answered[: len(undecided)])
        vote.choice[fields] = posterior.choice[fields]
        vote.p_error[fields] = posterior.p_error[fields]
    return vote.choice, vote.p_error


def _votes(job: Job, annotator: int) -> Ints:
    ballots = job.ballots
    member = np.array([annotator in group for group in ballots.groups])
    votes = np.where(member[ballots.row_lacking][ballots.field_row], NO_ROW, _SILENT)
    backed = np.flatnonzero(member[ballots.backers])
    votes[ballots.candidate_field[backed]] = backed
    return votes


def _accuracy(work: Work, final: Ints) -> dict[str, float]:
    """How often each juror's answer became final. Nobody checks the expert."""
    upheld: dict[str, list[bool]] = {}
    for showing, _, choice in work.answers:
        if showing.reviewer.role != EXPERT and final[showing.field] != _OPEN:
            upheld.setdefault(showing.reviewer.name, []).append(final[showing.field] == choice)
    return {name: float(np.mean(marks)) for name, marks in upheld.items()}
