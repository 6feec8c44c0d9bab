"""Decides which fields of a pool go to people, and in which order, within the budget or up to the target.

A field's *gain* is the number of wrong fields that showing it is expected to put right. The fields that are worth
asking about are ranked by gain, and the plan is as much of that list as the limit calls for.
"""

from collections import defaultdict
from collections.abc import Collection
from math import ceil
from typing import NamedTuple

import numpy as np

from peerrank.adjudication.align.ballots import NOBODY
from peerrank.adjudication.protocol.job import Job, JobSettings
from peerrank.adjudication.protocol.outcome import Work, find_audit_sample
from peerrank.adjudication.protocol.patterns import segment_argmax
from peerrank.adjudication.protocol.posterior import Posterior
from peerrank.stats.arrays import Bools, Floats, Ints

_MIN_GAIN = 0.02
"""Every dispute is worth a first look. Anything else is shown only from this gain on."""
_LIKELY_WRONG = 0.5
_SLIP_RATE = 0.1
"""The share of presentations that are expected to need another because the juror slipped."""
_NO_LIMIT = 2**62


class ErrorProbabilities(NamedTuple):
    """How doubtful each field is. The arrays have shape (n_fields,)."""

    text: Floats
    """The probability that the row exists and the field's text is wrong."""
    total: Floats
    """The probability that the field is wrong, counting a wrong decision on its row."""
    is_filled: Bools
    """Whether the row stays and somebody gave the field a text."""
    neighbours: set[int]
    """The fields that a person's change to the next field has put in doubt."""


class Routing:
    """The plan of what to show, for the work as it stands."""

    def __init__(
        self, job: Job, settings: JobSettings, work: Work, posterior: Posterior, p_error: ErrorProbabilities
    ) -> None:
        ballots = job.ballots
        n_fields = ballots.n_fields
        self._job = job
        self._settings = settings
        self._work = work
        self._p_error = p_error
        self._jurors = {reviewer.name for reviewer in work.reviewers}
        self._field_answered = posterior.answered[:n_fields]
        self._row_answered = posterior.answered[n_fields:]
        self._jurors_by_field: defaultdict[int, set[str]] = defaultdict(set)
        self._jurors_by_row: defaultdict[int, set[str]] = defaultdict(set)
        for presentation, _, _ in work.answers:
            self._jurors_by_field[presentation.field].add(presentation.reviewer.name)
            self._jurors_by_row[int(ballots.field_row[presentation.field])].add(presentation.reviewer.name)

        # A wrong decision on a row makes all of its fields wrong.
        row_gain = posterior.p_error[n_fields:] * np.diff(ballots.row_start)
        somebody_lacks_row = ballots.row_lacking != NOBODY
        row_overruled = posterior.choice[n_fields:] != posterior.vote[n_fields:]
        row_split = posterior.split[n_fields:]
        row_disputed = somebody_lacks_row | row_overruled | row_split
        self.row_in_doubt = row_disputed | (self._row_answered & (row_gain > _LIKELY_WRONG))
        """Shape (n_rows,): whether "no such row" is among the candidates that are shown."""

        # One answer settles whether a row exists, so only the row's most doubtful field gets the gain from that.
        lead_field = segment_argmax(p_error.text, ballots.row_start)
        self._gain = p_error.text.copy()
        self._gain[lead_field] += np.where(self.row_in_doubt, row_gain, 0.0)
        self.stands_for_row = np.zeros(n_fields, dtype=bool)
        """Shape (n_fields,): whether a field is worth showing mainly to settle whether its row exists."""
        self.stands_for_row[lead_field] = row_split | (self.row_in_doubt & (row_gain > p_error.text[lead_field]))
        self._is_unseen_dispute = p_error.is_filled & ~ballots.unanimous & ~self._field_answered
        self._is_unseen_dispute[lead_field[somebody_lacks_row & ~self._row_answered]] = True
        self._needs_tie_break = posterior.split[:n_fields] & p_error.is_filled
        self._needs_tie_break[lead_field[row_split]] = True

        limit = job.max_presentations(settings)
        self.presentations_left = _NO_LIMIT if limit is None else max(0, limit - work.n_spent)
        self.plan = self._make_plan()
        """The fields that will be shown as things stand, the one with the highest gain first."""

    def already_asked(self, field: int) -> Collection[str]:
        """Return the jurors who have already answered what showing this field would ask."""
        if self.stands_for_row[field]:
            return self._jurors_by_row.get(int(self._job.ballots.field_row[field]), ())
        return self._jurors_by_field.get(field, ())

    def _make_plan(self) -> Ints:
        skipped_by: defaultdict[int, set[str]] = defaultdict(set)
        for skip in self._work.skips:
            skipped_by[skip.field].add(skip.reviewer.name)
        wanted = self._find_worth_asking()
        # A second opinion needs a juror who has neither answered nor skipped the field.
        for field in np.flatnonzero(wanted & self._row_answered[self._job.ballots.field_row]).tolist():
            asked = self.already_asked(field)
            if asked and self._jurors <= {*asked, *skipped_by.get(field, ())}:
                wanted[field] = False
        fields = np.flatnonzero(wanted)
        ranked = fields[np.lexsort((self._job.tie_break_rank[fields], -self._gain[fields].round(9)))]

        # A field that everybody has skipped stays on offer, but counts towards neither budget nor target.
        skipped_by_all = [field for field, jurors in skipped_by.items() if self._jurors <= jurors]
        expects_answer = ~np.isin(ranked, skipped_by_all)
        if self._settings.target_error is None:
            return ranked[self._fits_budget(ranked, expects_answer)]
        return ranked[self._is_needed_for_target(ranked, expects_answer, self._settings.target_error)]

    def _find_worth_asking(self) -> Bools:
        """Mark the disputes that nobody has seen, the even splits, and the fields with enough gain."""
        settings = self._settings
        wanted = self._is_unseen_dispute | self._needs_tie_break
        wanted |= self._gain >= min(_MIN_GAIN, settings.target_error or 1)
        if settings.budget is None and settings.target_error is None:
            # With no limit to stop it, weak annotators would send every field to people, so agreement is accepted.
            accepted = self._job.ballots.unanimous & ~self._field_answered & ~self.stands_for_row
            accepted[list(self._p_error.neighbours)] = False
            wanted &= ~accepted
        return wanted

    def _is_needed_for_target(self, ranked: Ints, expects_answer: Bools, target_error: float) -> Bools:
        """Mark enough of the ranked fields to reach the target, every even split, and every answer likely wrong."""
        excess_errors = self._p_error.total.sum() - target_error * self._job.n_kept_fields
        gain = np.where(expects_answer, self._gain[ranked], 0.0)
        gain_before = np.cumsum(gain) - gain
        is_likely_wrong = self._field_answered[ranked] & (gain > _LIKELY_WRONG)
        return (gain_before < excess_errors) | self._needs_tie_break[ranked] | is_likely_wrong

    def _fits_budget(self, ranked: Ints, expects_answer: Bools) -> Bools:
        """Mark the ranked fields that fit, keeping room for the audit and for the second opinions that are expected."""
        allows_second_opinions = len(self._jurors) > 1
        room = self.presentations_left
        audits_owed = self._settings.audit - len(find_audit_sample(self._work, self._settings))
        if audits_owed > 0:
            room -= audits_owed
            if allows_second_opinions:
                # An auditor's correction goes to a second juror.
                room -= ceil(2 * _SLIP_RATE * self._settings.audit)
        cost = np.ones(len(ranked))
        if allows_second_opinions:
            # A field needs a second presentation if the answer overrules the vote, which its gain predicts, or slips.
            cost += np.minimum(self._gain[ranked], _LIKELY_WRONG) + _SLIP_RATE
        cost[~expects_answer] = 0
        cost_before = np.cumsum(cost) - cost
        return cost_before < room
