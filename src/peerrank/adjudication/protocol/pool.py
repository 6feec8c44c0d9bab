"""The weighted protocol: annotators vote, and the most doubtful fields go to people, again and again if need be.

A doubtful overruling needs no rule of its own. An answer that goes against a strong vote leaves its field more
doubtful than any other, so the field is the next to be shown, to somebody else.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from math import ceil
from typing import NamedTuple

import numpy as np

from peerrank.adjudication.align.ballots import NOBODY, Ballots
from peerrank.adjudication.align.text import normalised
from peerrank.adjudication.protocol import outcome as by
from peerrank.adjudication.protocol.job import JURY, Job, JobSettings
from peerrank.adjudication.protocol.outcome import (
    Offer,
    Resolution,
    Work,
    audit_queue,
    audited,
    juror_weights,
    leave_hardest_for_last,
    own_words,
    sampled,
)
from peerrank.adjudication.protocol.posterior import FieldPosterior, infer, juror_prior
from peerrank.adjudication.protocol.record import AUDIT, DISPUTE, NEIGHBOUR, NO_ROW, SECOND_OPINION, Reviewer, Showing
from peerrank.adjudication.protocol.weights import leaders
from peerrank.stats.arrays import Bools, Floats, Ints

# Of a field next to one that lost or gained words.
_BOUNDARY_P_ERROR = 0.1
# Jurors whose accuracy differs by less share the hardest cases.
_CLEARLY_BETTER = 0.02
# Every dispute is worth a first look. Anything else is shown only from this much doubt.
_WORTH_ASKING = 0.02
_LIKELY_WRONG = 0.5
# The share of showings expected to need another because the juror slipped.
_SLIPS = 0.1
_NO_LIMIT = 2**62

# Less than this is usually a stray mark that was read as a letter.
_MIN_CHARACTERS = 3


class ErrorProbabilities(NamedTuple):
    """Each array runs over fields."""

    text: Floats
    """The probability that the row exists and the field's text is wrong."""
    total: Floats
    """The probability that the field is wrong, counting a wrong decision on its row."""
    filled: Bools
    """Whether the row stays and somebody gave the field a text."""
    neighbours: set[int]
    """Fields put in doubt by a change next door."""


class WeightedPool:
    def __init__(self, job: Job, settings: JobSettings, work: Work) -> None:
        self._job, self._work = job, work
        ballots, fields = job.ballots, job.ballots.fields
        weights = juror_weights(settings, work)
        self._posterior = posterior = infer(job, work.answers, weights)
        self.accuracy = {name: juror_prior(weights.get(name, 1.0)) for name, _ in work.reviewers} | posterior.accuracy
        self.precedence = self.accuracy
        self._typed = own_words(job, work.answers)
        self._corrections: defaultdict[int, list[int]] = defaultdict(list)
        for field, chosen in self._typed:
            self._corrections[field].append(chosen)

        kept = ((posterior.choice[fields:] != NO_ROW) | posterior.tied[fields:])[ballots.field_row]
        blank = (ballots.voters == 0) & ~posterior.answered[:fields]
        self._p_error = self._error_probabilities(kept, blank)
        self._routing = Routing(job, settings, work, posterior, self._p_error)

        checked = sampled(work, settings)
        choice = np.where(kept, posterior.choice[:fields], NO_ROW)
        source = np.where(ballots.unanimous & kept, by.AGREEMENT, by.VOTE)
        source[blank] = by.NO_ANNOTATOR
        source[np.where(kept, posterior.answered[:fields], posterior.answered[fields:][ballots.field_row])] = by.BY_JURY
        source[audited(work)] = by.BY_AUDIT
        source[self._undecided(kept)] = by.UNDECIDED
        self.outcome = Resolution(
            choice=choice,
            spelling={field: text for (field, chosen), text in self._typed.items() if choice[field] == chosen},
            source=source,
            p_error=self._p_error.total,
            audit_found=(choice != posterior.vote[:fields])[checked[source[checked] == by.BY_AUDIT]],
        )
        self._audit = audit_queue(job, settings, work, self.outcome.accepted)

    def open_cases(self) -> dict[str, int]:
        plan = self._routing.plan.tolist()
        again = sum(bool(self._routing.asked(field)) for field in plan)
        return {DISPUTE: len(plan) - again, SECOND_OPINION: again, AUDIT: max(0, self.remaining(JURY) - len(plan))}

    def remaining(self, role: str) -> int:
        return min(len(self._routing.plan) + len(self._audit), self._routing.left)

    def offers(self, reviewer: Reviewer, held: Collection[int], avoid: Collection[int]) -> Iterator[Offer]:
        """A juror leaves the top of the list to those who are clearly more reliable, and comes to it last."""
        routing, own = self._routing, self.accuracy[reviewer.name]
        better = np.mean([self.accuracy[name] > own + _CLEARLY_BETTER for name, _ in self._work.reviewers])
        plan = leave_hardest_for_last(routing.plan, float(better))
        room = routing.left - len(held)
        for is_audit, fields in (False, plan), (True, self._audit):
            for field in fields.tolist():
                if room <= 0:
                    return
                asked = routing.asked(field)
                if field not in held and field not in avoid and reviewer.name not in asked:
                    room -= 1
                    first = NEIGHBOUR if field in self._p_error.neighbours else DISPUTE
                    yield Offer(
                        field, AUDIT if is_audit else SECOND_OPINION if asked else first, self._candidates(field)
                    )

    def is_open(self, showing: Showing) -> bool:
        """Any answer is evidence."""
        return True

    def _error_probabilities(self, kept: Bools, blank: Bools) -> ErrorProbabilities:
        ballots, posterior = self._job.ballots, self._posterior
        row_p_error = posterior.p_error[ballots.fields :][ballots.field_row]
        neighbours = self._boundary_suspects(kept)
        text = np.where(blank, 0, posterior.p_error[: ballots.fields])
        text[neighbours] = np.maximum(text[neighbours], _BOUNDARY_P_ERROR)
        text *= np.where(kept, 1 - row_p_error, row_p_error)
        return ErrorProbabilities(text, row_p_error + kept * text, kept & ~blank, set(neighbours))

    def _boundary_suspects(self, kept: Bools) -> list[int]:
        """Unseen fields that a person's change to the next field has put in doubt."""
        ballots, choice, vote = self._job.ballots, self._posterior.choice, self._posterior.vote
        found: list[int] = []
        for field in np.flatnonzero((choice != vote)[: ballots.fields] & kept).tolist():
            found += boundary_errors(
                ballots, field, ballots.texts[vote[field]], lambda one: self._text(one, choice[one])
            )
        return [field for field in found if not self._posterior.answered[field]]

    def _undecided(self, kept: Bools) -> Bools:
        """Fields that are yet to be shown, that a person could not decide, or whose vote is a tie."""
        ballots, routing, tied = self._job.ballots, self._routing, self._posterior.tied
        undecided = tied[: ballots.fields] & kept
        skipped = [skip.field for skip in self._work.skips if skip.purpose != AUDIT and not routing.asked(skip.field)]
        undecided[skipped] = undecided[routing.plan] = True
        rows = tied[ballots.fields :].copy()
        rows[ballots.field_row[undecided & routing.for_row]] = True
        return undecided | rows[ballots.field_row]

    def _candidates(self, field: int) -> tuple[str | None, ...]:
        ballots = self._job.ballots
        numbers = dict.fromkeys([*ballots.candidates(field), *self._corrections.get(field, ())])
        texts = [self._text(field, number) for number in numbers]
        return (*texts, None) if self._routing.row_in_question[ballots.field_row[field]] else tuple(texts)

    def _text(self, field: int, choice: int) -> str:
        return self._typed[field, choice] if (field, choice) in self._typed else self._job.ballots.texts[choice]


class Routing:
    def __init__(
        self, job: Job, settings: JobSettings, work: Work, posterior: FieldPosterior, p_error: ErrorProbabilities
    ) -> None:
        self._job, self._settings, self._work, self._p_error = job, settings, work, p_error
        ballots, fields = job.ballots, job.ballots.fields
        self._names = {name for name, _ in work.reviewers}
        self._answered, row_answered = posterior.answered[:fields], posterior.answered[fields:]
        self._touched = row_answered[ballots.field_row]
        self._by_field: defaultdict[int, set[str]] = defaultdict(set)
        self._by_row: defaultdict[int, set[str]] = defaultdict(set)
        for showing, *_ in work.answers:
            self._by_field[showing.field].add(showing.reviewer.name)
            self._by_row[int(ballots.field_row[showing.field])].add(showing.reviewer.name)

        # One answer settles whether a row exists, so only its most doubtful field carries the doubt about that.
        carrier, lacked = leaders(p_error.text, ballots.row_start), ballots.row_lacking != NOBODY
        row_worth = posterior.p_error[fields:] * np.diff(ballots.row_start)
        overruled = posterior.choice[fields:] != posterior.vote[fields:]
        self.row_in_question = lacked | overruled | (row_answered & (row_worth > _LIKELY_WRONG))
        self._worth = p_error.text.copy()
        self._worth[carrier] += row_worth * self.row_in_question
        self.for_row = np.zeros(fields, dtype=bool)
        """Whether a field is worth showing mainly for the sake of its row."""
        self.for_row[carrier] = self.row_in_question & (row_worth > p_error.text[carrier])
        self._unseen_dispute = p_error.filled & ~ballots.unanimous & ~self._answered
        self._unseen_dispute[carrier[lacked & ~row_answered]] = True

        allowance = job.allowance(settings)
        self.left = _NO_LIMIT if allowance is None else max(0, allowance - work.spent)
        """Showings."""
        self.plan = self._planned()
        """The fields that will be shown as things stand, the most doubtful first."""

    def asked(self, field: int) -> Collection[str]:
        """Those who have already answered the question that showing this field would put."""
        if self.for_row[field]:
            return self._by_row.get(int(self._job.ballots.field_row[field]), ())
        return self._by_field.get(field, ())

    def _planned(self) -> Ints:
        skipped: defaultdict[int, set[str]] = defaultdict(set)
        for skip in self._work.skips:
            skipped[skip.field].add(skip.reviewer.name)
        wanted = self._wanted()
        for field in np.flatnonzero(wanted & self._touched).tolist():
            if (asked := self.asked(field)) and self._names <= {*asked, *skipped.get(field, ())}:
                wanted[field] = False
        ranked = np.flatnonzero(wanted)
        ranked = ranked[np.lexsort((self._job.lot[ranked], -self._worth[ranked].round(9)))]
        # A field that everybody has skipped stays on offer, but must not use up the places of others.
        live = ~np.isin(ranked, [field for field, who in skipped.items() if self._names <= who])
        within = self._within_budget if self._settings.target_error is None else self._within_target
        return ranked[within(ranked, live)]

    def _wanted(self) -> Bools:
        settings = self._settings
        wanted = self._unseen_dispute | (self._worth >= min(_WORTH_ASKING, settings.target_error or 1))
        if settings.budget is None and settings.target_error is None:
            # With no limit to stop it, weak annotators would send every field to people.
            accepted = self._job.ballots.unanimous & ~self._answered & ~self.for_row
            accepted[list(self._p_error.neighbours)] = False
            wanted &= ~accepted
        return wanted

    def _within_target(self, ranked: Ints, live: Bools) -> Bools:
        """Enough to reach the target, and every answer that is more likely wrong than right."""
        excess = self._p_error.total.sum() - (self._settings.target_error or 0) * self._job.size
        gain = live * self._worth[ranked]
        return (np.cumsum(gain) - gain < excess) | (self._answered[ranked] & (gain > _LIKELY_WRONG))

    def _within_budget(self, ranked: Ints, live: Bools) -> Bools:
        """Room is kept for the audit, and for the second opinions that are expected."""
        has_others, audit = len(self._names) > 1, self._settings.audit
        owed = audit - len(sampled(self._work, self._settings))
        room = self.left - (owed + has_others * ceil(2 * _SLIPS * audit) if owed > 0 else 0)
        cost = live * (1 + has_others * (np.minimum(self._worth[ranked], _LIKELY_WRONG) + _SLIPS))
        return np.cumsum(cost) - cost < room


def boundary_errors(ballots: Ballots, field: int, voted: str, text_of: Callable[[int], str]) -> Iterator[int]:
    """The neighbours of a field that a person changed from `voted`, if they may have to change as well.

    Words that a person takes out of a field, or adds, often belong next door. If every annotator drew the edge in the
    same wrong place, that field looks certain, and the words would be lost or doubled.
    """
    before, after = set(normalised(voted).split()), set(normalised(text_of(field)).split())
    row = ballots.fields_of(ballots.field_row[field])
    others = {other: set(normalised(text_of(other)).split()) for other in row if other != field}
    neighbours = [other for other in (field - 1, field + 1) if other in others]
    if after < before:
        homeless = before.difference(after, *others.values())
        yield from neighbours if len("".join(homeless)) >= _MIN_CHARACTERS else ()
    elif before < after:
        yield from (other for other in neighbours if after - before <= others[other])
