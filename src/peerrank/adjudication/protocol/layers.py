"""The Double Triangle protocol (Ren Yi, EPFL).

In layer 1, a system's result is what its two annotators agree on, and its jury decides the rest. In layer 2, the final
value is what the two systems' results agree on, and an expert decides the rest. So every role settles the differences
between two *sides*, each of which is an array with a choice for every field.

Given weights settle nothing here. They shape the best guess for an undecided field, and who gets which case.
"""

from collections.abc import Collection, Iterator, Sequence

import numpy as np

from peerrank.adjudication.protocol.history import AUDIT, DISPUTE, NO_ROW, Answer, Presentation, Reviewer
from peerrank.adjudication.protocol.job import EXPERT, SYSTEM_JURIES, Job, JobSettings
from peerrank.adjudication.protocol.outcome import (
    Offer,
    Outcome,
    ValueSource,
    Work,
    collect_typed_texts,
    find_audit_sample,
    given_juror_weights,
    leave_hardest_for_last,
    plan_audit,
)
from peerrank.adjudication.protocol.posterior import infer_choices
from peerrank.stats.arrays import Bools, Floats, Ints

# Beside a candidate's number and NO_ROW, a side may hold one of these two for a field. _NO_OPINION says that it gave
# no text, as when it lacks the document. _UNSETTLED says that the field awaits a reviewer.
_NO_OPINION = -2
_UNSETTLED = -3


class Layers:
    """The State of a job with one system or two."""

    def __init__(self, job: Job, settings: JobSettings, work: Work) -> None:
        ballots = job.ballots
        self._job = job
        self._work = work
        self._typed = collect_typed_texts(job, work.answers)
        self._sides: dict[str, tuple[Ints, Ints]] = {}
        """The two sides between which each role decides."""
        self._is_open: dict[str, Bools] = {}
        """For each role, whether a field awaits its decision."""
        self._source = np.full(ballots.n_fields, ValueSource.AGREEMENT)

        final = self._settle_layers()
        sample = find_audit_sample(work, settings)
        before_audit = final[sample]
        audit_answers = [answer for answer in work.answers if answer.presentation.purpose == AUDIT]
        self._apply_answers(audit_answers, final, ValueSource.AUDIT)

        # If "no such row" is final for any field, it is final for the whole row.
        is_removed = np.logical_or.reduceat(final == NO_ROW, ballots.row_start[:-1])[ballots.field_row]
        final[is_removed] = NO_ROW
        self._is_open[job.roles[-1]] &= ~is_removed
        self._source[final == _UNSETTLED] = ValueSource.UNDECIDED
        self._source[final == _NO_OPINION] = ValueSource.NO_ANNOTATOR

        # Both arrays have shape (n_fields + n_rows,), with the fields first.
        guess, self._p_guess_wrong = _guess_choices(job, settings, work, final == _UNSETTLED)
        choice = np.where((final == _UNSETTLED) | (final == _NO_OPINION), guess[: ballots.n_fields], final)
        # A field that a person decided counts as right.
        rests_on_votes = (self._source == ValueSource.AGREEMENT) | (self._source == ValueSource.UNDECIDED)
        self.outcome = Outcome(
            choice=choice,
            spelling={field: text for (field, chosen), text in self._typed.items() if choice[field] == chosen},
            source=self._source,
            p_error=np.where(rests_on_votes, self._p_guess_wrong[: ballots.n_fields], 0.0),
            is_split=np.zeros(ballots.n_fields, dtype=bool),
            audit_found_error=final[sample] != before_audit,
        )
        self._audit = plan_audit(job, settings, work, self.outcome.is_accepted)

        # With one system a juror's answer is final, so nothing tells how accurate they are.
        self.accuracy = _measure_juror_accuracy(work, final) if job.n_systems > 1 else {}
        given_weights = given_juror_weights(settings, work)
        self._weights = {reviewer: given_weights.get(reviewer.name, 1.0) for reviewer in work.reviewers}
        self.precedence = self.accuracy
        if given_weights:
            self.precedence = {reviewer.name: weight for reviewer, weight in self._weights.items()}

    def count_open_by_layer(self) -> dict[str, int]:
        return {role: int(is_open.sum()) for role, is_open in self._is_open.items()} | {AUDIT: len(self._audit)}

    def count_open(self, role: str) -> int:
        n_audits = len(self._audit) if role == self._job.roles[-1] else 0
        return int(self._is_open[role].sum()) + n_audits

    def offer_cases(self, reviewer: Reviewer, held: Collection[int], avoid: Collection[int]) -> Iterator[Offer]:
        """Yield the role's disputes and then, for the role that has the final word, the audit's fields."""
        for field in self._order_disputes(reviewer).tolist():
            if field not in held and field not in avoid:
                yield Offer(field, DISPUTE, self._list_candidates(field, reviewer.role))
        if reviewer.role == self._job.roles[-1]:
            for field in self._audit.tolist():
                if field not in held:
                    yield Offer(field, AUDIT, (self.outcome.text_of(self._job, field),))

    def is_open(self, presentation: Presentation) -> bool:
        """Tell whether the case is still open, and between the same candidates as were shown."""
        field, role = presentation.case
        if presentation.purpose == AUDIT:
            return field in self._audit
        return self._is_open[role][field] and set(presentation.candidates) == set(self._list_candidates(field, role))

    def is_withdrawn(self, presentation: Presentation) -> bool:
        """Tell whether a jury has changed or taken back a result since the expert was shown it."""
        field, role = presentation.case
        if role != EXPERT or presentation.purpose == AUDIT:
            return False
        if any(side[field] == _UNSETTLED for side in self._sides[role]):
            return True
        return set(presentation.candidates) != set(self._list_candidates(field, role))

    def _settle_layers(self) -> Ints:
        """Return each field's choice after the juries and, with two systems, the expert."""
        job = self._job
        results = []
        for system, role in enumerate(SYSTEM_JURIES[: job.n_systems], 1):
            first, second = (number for number, annotator in enumerate(job.annotators) if annotator.system == system)
            results.append(self._settle(role, _votes_of(job, first), _votes_of(job, second)))
        if len(results) == 1:
            return results[0]
        return self._settle(EXPERT, results[0], results[1])

    def _settle(self, role: str, first: Ints, second: Ints) -> Ints:
        """Return what both sides say or, where they differ, what the role has decided. Note its open cases."""
        result = np.where(first == second, first, _UNSETTLED)
        # If one side lacks the row and the other has no opinion, there is no text to show.
        result[(first == NO_ROW) & (second == _NO_OPINION)] = NO_ROW
        result[(first == _NO_OPINION) & (second == NO_ROW)] = NO_ROW
        answers = [
            answer
            for answer in self._work.answers
            if answer.presentation.reviewer.role == role and answer.presentation.purpose != AUDIT
        ]
        self._apply_answers(answers, result, ValueSource.EXPERT if role == EXPERT else ValueSource.JURY)
        self._sides[role] = (first, second)
        # The expert is asked only once both systems have a result.
        self._is_open[role] = (result == _UNSETTLED) & (first != _UNSETTLED) & (second != _UNSETTLED)
        return result

    def _apply_answers(self, answers: Sequence[Answer], result: Ints, source: ValueSource) -> None:
        """Write the answers into `result`. One answer that a row does not exist settles all its fields."""
        ballots = self._job.ballots
        fields = [answer.presentation.field for answer in answers]
        result[fields] = [answer.choice for answer in answers]
        self._source[fields] = source
        for answer in answers:
            if answer.choice == NO_ROW:
                row_fields = ballots.fields_of(ballots.field_row[answer.presentation.field])
                result[row_fields] = NO_ROW
                self._source[row_fields] = source

    def _order_disputes(self, reviewer: Reviewer) -> Ints:
        """List the role's open fields in reading order or, if its jurors' weights differ, by their rows' doubt."""
        ballots = self._job.ballots
        fields = np.flatnonzero(self._is_open[reviewer.role])
        weights = np.array([weight for juror, weight in self._weights.items() if juror.role == reviewer.role])
        if len(set(weights)) < 2:
            return fields
        # A row's fields stay together, since they are read from one line and one answer can settle them all.
        rows = ballots.field_row[fields]
        row_doubt = self._p_guess_wrong[ballots.n_fields :].copy()
        np.maximum.at(row_doubt, rows, self._p_guess_wrong[fields])
        open_rows = np.unique(rows)
        hardest_first = open_rows[np.argsort(-row_doubt[open_rows].round(9), kind="stable")]
        share_more_reliable = float(np.mean(weights > self._weights.get(reviewer, 1.0)))
        row_rank = np.zeros(len(row_doubt), dtype=np.int64)
        row_rank[leave_hardest_for_last(hardest_first, share_more_reliable)] = np.arange(len(open_rows))
        return fields[np.argsort(row_rank[rows], kind="stable")]

    def _list_candidates(self, field: int, role: str) -> tuple[str | None, ...]:
        """Return the text of each side that has an opinion, with None for "no such row"."""
        candidates: list[str | None] = []
        for side in self._sides[role]:
            choice = int(side[field])
            if choice == NO_ROW:
                candidates.append(None)
            elif role == EXPERT and (field, choice) in self._typed:
                # Only the expert sees what a jury typed.
                candidates.append(self._typed[field, choice])
            elif choice != _NO_OPINION:
                candidates.append(self._job.ballots.texts[choice])
        return tuple(candidates)


def _guess_choices(job: Job, settings: JobSettings, work: Work, undecided: Bools) -> tuple[Ints, Floats]:
    """Find the most probable choice for each field and then each row, and the probability that it is wrong.

    Without given weights that is the annotators' vote. With them, the juries' answers count too in `undecided` fields.
    """
    vote = infer_choices(job, [], {})
    # The manual promises the plain vote as the best guess of a job without given weights.
    if settings.weights:
        weights = given_juror_weights(settings, work)
        posterior = infer_choices(job, work.answers, weights, answers_outrank_vote=False)
        fields = np.flatnonzero(undecided & posterior.answered[: len(undecided)])
        vote.choice[fields] = posterior.choice[fields]
        vote.p_error[fields] = posterior.p_error[fields]
    return vote.choice, vote.p_error


def _votes_of(job: Job, annotator: int) -> Ints:
    """Return the annotator's side: for each field, their candidate, NO_ROW or _NO_OPINION."""
    ballots = job.ballots
    in_group = np.array([annotator in group for group in ballots.groups])
    votes = np.where(in_group[ballots.row_lacking][ballots.field_row], NO_ROW, _NO_OPINION)
    candidates = np.flatnonzero(in_group[ballots.voters])
    votes[ballots.candidate_field[candidates]] = candidates
    return votes


def _measure_juror_accuracy(work: Work, final: Ints) -> dict[str, float]:
    """Return the share of each juror's settled answers that became final. Nobody checks the expert."""
    upheld: dict[str, list[bool]] = {}
    for presentation, _, choice in work.answers:
        if presentation.reviewer.role != EXPERT and final[presentation.field] != _UNSETTLED:
            upheld.setdefault(presentation.reviewer.name, []).append(final[presentation.field] == choice)
    return {name: float(np.mean(outcomes)) for name, outcomes in upheld.items()}
