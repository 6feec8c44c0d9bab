"""The weighted protocol: annotators vote, and the most doubtful fields go to people, again and again if need be."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from math import ceil

import numpy as np

from peerrank.adjudication import outcome as by
from peerrank.adjudication.beliefs import believe, juror_prior
from peerrank.adjudication.job import JURY, Job, Settings
from peerrank.adjudication.outcome import Offer, Outcome, Work, audit_queue, audited, own_words
from peerrank.adjudication.record import AUDIT, DISPUTE, NEIGHBOUR, NO_ROW, SECOND_OPINION, Reviewer, Showing
from peerrank.adjudication.routing import Doubts, Routing
from peerrank.adjudication.spills import suspects
from peerrank.stats.arrays import Bools

# Of a field next to one that lost or gained words.
_SPILL_DOUBT = 0.1
# Jurors whose accuracy differs by less share the hardest cases.
_CLEARLY_BETTER = 0.02


class Pool:
    def __init__(self, job: Job, settings: Settings, work: Work) -> None:
        self._job, self._work = job, work
        ballots, fields = job.ballots, job.ballots.fields
        weights = settings.weights_of(name for name, _ in work.reviewers)
        self._beliefs = beliefs = believe(job, work.answers, weights)
        self.accuracy = {name: juror_prior(weights.get(name, 1.0)) for name, _ in work.reviewers} | beliefs.accuracy
        self._typed = own_words(job, work.answers)
        self._corrections: defaultdict[int, list[int]] = defaultdict(list)
        for field, chosen in self._typed:
            self._corrections[field].append(chosen)

        kept = ((beliefs.choice[fields:] != NO_ROW) | beliefs.tied[fields:])[ballots.field_row]
        blank = (ballots.voters == 0) & ~beliefs.answered[:fields]
        self._doubts = self._weigh_doubts(kept, blank)
        self._routing = Routing(job, settings, work, beliefs, self._doubts)

        checked = audited(work)
        choice = np.where(kept, beliefs.choice[:fields], NO_ROW)
        source = np.where(ballots.unanimous & kept, by.AGREEMENT, by.VOTE)
        source[blank] = by.NO_ANNOTATOR
        source[np.where(kept, beliefs.answered[:fields], beliefs.answered[fields:][ballots.field_row])] = by.BY_JURY
        source[checked] = by.BY_AUDIT
        source[self._undecided(kept)] = by.UNDECIDED
        self.outcome = Outcome(
            choice=choice,
            spelling={field: text for (field, chosen), text in self._typed.items() if choice[field] == chosen},
            source=source,
            doubt=self._doubts.total,
            audit_found=(choice != beliefs.vote[:fields])[checked[source[checked] == by.BY_AUDIT]],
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
        plan = np.roll(routing.plan, -ceil(better * len(routing.plan) / 2))
        room = routing.left - len(held)
        for is_audit, fields in (False, plan), (True, self._audit):
            for field in fields.tolist():
                if room <= 0:
                    return
                asked = routing.asked(field)
                if field not in held and field not in avoid and reviewer.name not in asked:
                    room -= 1
                    first = NEIGHBOUR if field in self._doubts.neighbours else DISPUTE
                    yield Offer(
                        field, AUDIT if is_audit else SECOND_OPINION if asked else first, self._candidates(field)
                    )

    def is_open(self, showing: Showing) -> bool:
        """Any answer is evidence."""
        return True

    def _weigh_doubts(self, kept: Bools, blank: Bools) -> Doubts:
        ballots, beliefs = self._job.ballots, self._beliefs
        row_doubt = beliefs.doubt[ballots.fields :][ballots.field_row]
        neighbours = self._spilt(kept)
        text = np.where(blank, 0, beliefs.doubt[: ballots.fields])
        text[neighbours] = np.maximum(text[neighbours], _SPILL_DOUBT)
        text *= np.where(kept, 1 - row_doubt, row_doubt)
        return Doubts(text, row_doubt + kept * text, kept & ~blank, set(neighbours))

    def _spilt(self, kept: Bools) -> list[int]:
        """Unseen fields that a person's change to the next field has put in doubt."""
        ballots, choice, vote = self._job.ballots, self._beliefs.choice, self._beliefs.vote
        found: list[int] = []
        for field in np.flatnonzero((choice != vote)[: ballots.fields] & kept).tolist():
            found += suspects(ballots, field, ballots.texts[vote[field]], lambda one: self._text(one, choice[one]))
        return [field for field in found if not self._beliefs.answered[field]]

    def _undecided(self, kept: Bools) -> Bools:
        """Fields that are yet to be shown, that a person could not decide, or whose vote is a tie."""
        ballots, routing, tied = self._job.ballots, self._routing, self._beliefs.tied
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
