"""Which of a pool's fields go to people, in what order, and to whom.

A doubtful overruling needs no rule of its own. An answer that goes against a strong vote leaves its field more
doubtful than any other, so the field is the next to be shown, to somebody else.
"""

from collections import defaultdict
from collections.abc import Collection
from math import ceil
from typing import NamedTuple

import numpy as np

from peerrank.adjudication.ballots import NOBODY
from peerrank.adjudication.beliefs import Beliefs
from peerrank.adjudication.job import Job, Settings
from peerrank.adjudication.outcome import Work, audited
from peerrank.adjudication.patterns import leaders
from peerrank.stats.arrays import Bools, Floats, Ints

# Every dispute is worth a first look. Anything else is shown only from this much doubt.
_WORTH_ASKING = 0.02
_LIKELY_WRONG = 0.5
# The share of showings expected to need another because the juror slipped.
_SLIPS = 0.1
_NO_LIMIT = 2**62


class Doubts(NamedTuple):
    """Each array runs over fields."""

    text: Floats
    """The probability that the row exists and the field's text is wrong."""
    total: Floats
    """The probability that the field is wrong, counting a wrong decision on its row."""
    filled: Bools
    """Whether the row stays and somebody gave the field a text."""
    neighbours: set[int]
    """Fields put in doubt by a change next door."""


class Routing:
    def __init__(self, job: Job, settings: Settings, work: Work, beliefs: Beliefs, doubts: Doubts) -> None:
        self._job, self._settings, self._work, self._doubts = job, settings, work, doubts
        ballots, fields = job.ballots, job.ballots.fields
        self._names = {name for name, _ in work.reviewers}
        self._answered, row_answered = beliefs.answered[:fields], beliefs.answered[fields:]
        self._touched = row_answered[ballots.field_row]
        self._by_field: defaultdict[int, set[str]] = defaultdict(set)
        self._by_row: defaultdict[int, set[str]] = defaultdict(set)
        for showing, *_ in work.answers:
            self._by_field[showing.field].add(showing.reviewer.name)
            self._by_row[int(ballots.field_row[showing.field])].add(showing.reviewer.name)

        # One answer settles whether a row exists, so only its most doubtful field carries the doubt about that.
        carrier, lacked = leaders(doubts.text, ballots.row_start), ballots.row_lacking != NOBODY
        row_worth = beliefs.doubt[fields:] * np.diff(ballots.row_start)
        overruled = beliefs.choice[fields:] != beliefs.vote[fields:]
        self.row_in_question = lacked | overruled | (row_answered & (row_worth > _LIKELY_WRONG))
        self._worth = doubts.text.copy()
        self._worth[carrier] += row_worth * self.row_in_question
        self.for_row = np.zeros(fields, dtype=bool)
        """Whether a field is worth showing mainly for the sake of its row."""
        self.for_row[carrier] = self.row_in_question & (row_worth > doubts.text[carrier])
        self._unseen_dispute = doubts.filled & ~ballots.unanimous & ~self._answered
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
            accepted[list(self._doubts.neighbours)] = False
            wanted &= ~accepted
        return wanted

    def _within_target(self, ranked: Ints, live: Bools) -> Bools:
        """Enough to reach the target, and every answer that is more likely wrong than right."""
        excess = self._doubts.total.sum() - (self._settings.target_error or 0) * self._job.size
        gain = live * self._worth[ranked]
        return (np.cumsum(gain) - gain < excess) | (self._answered[ranked] & (gain > _LIKELY_WRONG))

    def _within_budget(self, ranked: Ints, live: Bools) -> Bools:
        """Room is kept for the audit, and for the second opinions that are expected."""
        has_others, audit = len(self._names) > 1, self._settings.audit
        owed = audit - len(audited(self._work))
        room = self.left - (owed + has_others * ceil(2 * _SLIPS * audit) if owed > 0 else 0)
        cost = live * (1 + has_others * (np.minimum(self._worth[ranked], _LIKELY_WRONG) + _SLIPS))
        return np.cumsum(cost) - cost < room
