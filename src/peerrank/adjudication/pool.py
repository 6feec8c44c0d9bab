"""The weighted protocol: annotators vote, and the most doubtful fields go to people, again and again if need be.

A doubtful overruling needs no rule of its own. An answer that goes against a strong vote leaves its field more
doubtful than any other, so the field is the next to be shown, to somebody else.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator

import numpy as np

from peerrank.adjudication import outcome as by
from peerrank.adjudication.ballots import NOBODY
from peerrank.adjudication.beliefs import believe, juror_prior
from peerrank.adjudication.job import JURY, Job, Settings
from peerrank.adjudication.outcome import Offer, Outcome, Work, audit_queue, audited, own_words
from peerrank.adjudication.patterns import leaders
from peerrank.adjudication.record import AUDIT, DISPUTE, NEIGHBOUR, NO_ROW, SECOND_OPINION, Reviewer, Showing
from peerrank.adjudication.spills import suspects
from peerrank.arrays import Bools, Floats, Ints

# Every dispute is worth a first look. Anything else is shown only from this much doubt.
_WORTH_ASKING = 0.02
# The share of showings expected to need another because the juror slipped.
_SLIPS = 0.1
# Of a field next to one that lost or gained words.
_SPILL_DOUBT = 0.1
# Jurors whose accuracy differs by less share the hardest cases.
_CLEARLY_BETTER = 0.02


class Pool:
    def __init__(self, job: Job, settings: Settings, work: Work) -> None:
        self._job, self._settings, self._work = job, settings, work
        ballots, fields = job.ballots, job.ballots.fields
        weights = settings.weights_of(name for name, _ in work.reviewers)
        self._beliefs = beliefs = believe(job, work.answers, weights)
        self._typed = own_words(job, work.answers)
        self._corrections: defaultdict[int, list[int]] = defaultdict(list)
        for field, choice in self._typed:
            self._corrections[field].append(choice)
        priors = {name: juror_prior(weights.get(name, 1.0)) for name, _ in work.reviewers}
        self.accuracy = priors | beliefs.accuracy

        row_doubt = beliefs.doubt[fields:]
        kept = (beliefs.choice[fields:] != NO_ROW) | beliefs.tied[fields:]
        exists = np.where(kept, 1 - row_doubt, row_doubt)[ballots.field_row]
        kept = kept[ballots.field_row]
        blank = (ballots.voters == 0) & ~beliefs.answered[:fields]
        text_doubt = np.where(blank, 0, beliefs.doubt[:fields])
        spilt = self._spilt(kept)
        self._neighbours = set(spilt)
        text_doubt[spilt] = np.maximum(text_doubt[spilt], _SPILL_DOUBT)
        doubt = row_doubt[ballots.field_row] + kept * exists * text_doubt
        self._rank(text_doubt * exists, kept & ~blank)
        self._plan = self._planned(doubt)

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
            doubt=doubt,
            audit_found=(choice != beliefs.vote[:fields])[checked[source[checked] == by.BY_AUDIT]],
        )
        self._audit = audit_queue(job, settings, work, self.outcome.accepted)

    def open_cases(self) -> dict[str, int]:
        again = sum(bool(self._asked(field)) for field in self._plan.tolist())
        audit = self.remaining(JURY) - len(self._plan)
        return {DISPUTE: len(self._plan) - again, SECOND_OPINION: again, AUDIT: max(0, audit)}

    def remaining(self, role: str) -> int:
        return min(len(self._plan) + len(self._audit), self._left)

    def offers(self, reviewer: Reviewer, held: Collection[int], avoid: Collection[int]) -> Iterator[Offer]:
        """A juror leaves the top of the list to those who are clearly more reliable, and comes to it last."""
        own = self.accuracy[reviewer.name]
        names = {name for name, _ in self._work.reviewers}
        better = sum(self.accuracy[name] > own + _CLEARLY_BETTER for name in names) / len(names)
        plan = np.roll(self._plan, -int(np.ceil(better * len(self._plan) / 2)))
        room = self._left - len(held)
        for is_audit, fields in (False, plan), (True, self._audit):
            for field in fields.tolist():
                if room <= 0:
                    return
                if field not in held and field not in avoid and reviewer.name not in self._asked(field):
                    room -= 1
                    first = NEIGHBOUR if field in self._neighbours else DISPUTE
                    purpose = AUDIT if is_audit else SECOND_OPINION if self._asked(field) else first
                    yield Offer(field, purpose, self._candidates(field))

    def is_open(self, showing: Showing) -> bool:
        return True

    @property
    def _left(self) -> int:
        allowance = self._job.allowance(self._settings)
        return 2**62 if allowance is None else max(0, allowance - self._work.spent)

    def _text(self, field: int, choice: int) -> str:
        return self._typed[field, choice] if (field, choice) in self._typed else self._job.ballots.texts[choice]

    def _spilt(self, kept: Bools) -> list[int]:
        """Unseen fields that a person's change to the next field has put in doubt."""
        ballots, (choice, _, vote, _, answered, _) = self._job.ballots, self._beliefs
        found: list[int] = []
        for field in np.flatnonzero((choice != vote)[: ballots.fields] & kept).tolist():
            found += suspects(ballots, field, ballots.texts[vote[field]], lambda one: self._text(one, choice[one]))
        return [field for field in found if not answered[field]]

    def _rank(self, text_doubt: Floats, live: Bools) -> None:
        """Work out what showing each field is worth. One field of every row carries the doubt about the whole row."""
        ballots, beliefs = self._job.ballots, self._beliefs
        fields = ballots.fields
        self._by_field: defaultdict[int, set[str]] = defaultdict(set)
        self._by_row: defaultdict[int, set[str]] = defaultdict(set)
        shown = np.array([answer.showing.field for answer in self._work.answers], dtype=np.int64)
        for answer, row in zip(self._work.answers, ballots.field_row[shown].tolist(), strict=True):
            self._by_field[answer.showing.field].add(answer.showing.reviewer.name)
            self._by_row[row].add(answer.showing.reviewer.name)
        row_worth = beliefs.doubt[fields:] * np.diff(ballots.row_start)
        carrier = leaders(text_doubt, ballots.row_start)
        disputed_row = (ballots.row_lacking != NOBODY) & ~beliefs.answered[fields:]
        overruled_row = beliefs.choice[fields:] != beliefs.vote[fields:]
        in_question = (ballots.row_lacking != NOBODY) | overruled_row | (beliefs.answered[fields:] & (row_worth > 0.5))
        self._worth = text_doubt.copy()
        self._worth[carrier[in_question]] += row_worth[in_question]
        self._for_row = np.zeros(fields, dtype=bool)
        self._for_row[carrier] = in_question & (row_worth > text_doubt[carrier])
        self._row_in_question = in_question
        self._unseen_dispute = live & ~ballots.unanimous & ~beliefs.answered[:fields]
        self._unseen_dispute[carrier[disputed_row]] = True

    def _asked(self, field: int) -> Collection[str]:
        """Those who have already answered the question that showing this field would put."""
        if self._for_row[field]:
            return self._by_row.get(int(self._job.ballots.field_row[field]), ())
        return self._by_field.get(field, ())

    def _planned(self, doubt: Floats) -> Ints:
        """The fields that will be shown as things stand, the most doubtful first."""
        settings, names = self._settings, {name for name, _ in self._work.reviewers}
        wanted = self._unseen_dispute | (self._worth >= min(_WORTH_ASKING, settings.target_error or 1))
        if settings.budget is None and settings.target_error is None:
            # With no limit to stop it, weak annotators would send every field to people.
            accepted = self._job.ballots.unanimous & ~self._beliefs.answered[: len(wanted)] & ~self._for_row
            accepted[list(self._neighbours)] = False
            wanted &= ~accepted
        skipped: defaultdict[int, set[str]] = defaultdict(set)
        for skip in self._work.skips:
            skipped[skip.field].add(skip.reviewer.name)
        touched = self._beliefs.answered[len(wanted) :][self._job.ballots.field_row]
        for field in np.flatnonzero(wanted & touched).tolist():
            if (asked := self._asked(field)) and names <= {*asked, *skipped.get(field, ())}:
                wanted[field] = False
        plan = np.flatnonzero(wanted)
        plan = plan[np.lexsort((self._job.lot[plan], -self._worth[plan].round(9)))]
        # A field that everybody has skipped stays on offer, but must not use up the places of others.
        free = np.isin(plan, [field for field, who in skipped.items() if names <= who])
        if settings.target_error is not None:
            excess = doubt.sum() - settings.target_error * self._job.size
            gain = np.where(free, 0, self._worth[plan])
            return plan[np.cumsum(gain) - gain < excess]
        owed = settings.audit - len(audited(self._work))
        room = self._left - (owed + int(np.ceil(2 * _SLIPS * settings.audit)) * (len(names) > 1) if owed > 0 else 0)
        cost = np.where(free, 0, 1 + (len(names) > 1) * (np.minimum(self._worth[plan], 0.5) + _SLIPS))
        return plan[np.cumsum(cost) - cost < room]

    def _undecided(self, kept: Bools) -> Bools:
        """Fields that are yet to be shown, that a person could not decide, or whose vote is a tie."""
        ballots, beliefs = self._job.ballots, self._beliefs
        undecided = beliefs.tied[: ballots.fields] & kept
        skipped = [skip.field for skip in self._work.skips if skip.purpose != AUDIT and not self._asked(skip.field)]
        undecided[skipped] = undecided[self._plan] = True
        rows = beliefs.tied[ballots.fields :].copy()
        rows[ballots.field_row[undecided & self._for_row]] = True
        return undecided | rows[ballots.field_row]

    def _candidates(self, field: int) -> tuple[str | None, ...]:
        ballots = self._job.ballots
        numbers = dict.fromkeys([*ballots.candidates(field), *self._corrections.get(field, ())])
        texts = [self._text(field, number) for number in numbers]
        return (*texts, None) if self._row_in_question[ballots.field_row[field]] else tuple(texts)
