"""The weighted protocol: annotators vote, and the most doubtful fields go to people, again and again if need be.

`posterior.py` combines the votes with the answers so far, and `routing.py` plans which fields to show. This module
turns the two into each field's value and each juror's cases.

A doubtful overruling needs no rule of its own. An answer that goes against a strong vote leaves its field more
doubtful than any other, so the field is the next to be shown, to somebody else. If the jurors are then evenly
divided, neither the vote nor their accuracy settles the field: it goes to a further juror, or stays undecided.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping

import numpy as np

from peerrank.adjudication.align.text import normalised
from peerrank.adjudication.protocol.history import (
    AUDIT,
    DISPUTE,
    NEIGHBOUR,
    NO_ROW,
    SECOND_OPINION,
    Presentation,
    Reviewer,
)
from peerrank.adjudication.protocol.job import JURY, Job, JobSettings
from peerrank.adjudication.protocol.outcome import (
    Offer,
    Outcome,
    ValueSource,
    Work,
    collect_typed_texts,
    find_audit_sample,
    find_audited,
    given_juror_weights,
    leave_hardest_for_last,
    plan_audit,
)
from peerrank.adjudication.protocol.posterior import infer_choices, prior_accuracy
from peerrank.adjudication.protocol.routing import ErrorProbabilities, Routing
from peerrank.stats.arrays import Bools

_NEIGHBOUR_P_ERROR = 0.1
"""The least doubt of a field next to one that lost or gained words."""
_MIN_CHARACTERS_LOST = 3
"""If fewer characters were taken out of a field, they are usually a stray mark that was read as a letter."""
_SPLIT_P_ERROR = 0.5
"""The least doubt of a field whose jurors are evenly divided, so that it counts in no annotator's favour."""
_CLEARLY_MORE_ACCURATE = 0.02
"""Jurors whose accuracy differs by less share the hardest cases."""


class WeightedPool:
    """The State of a pool."""

    def __init__(self, job: Job, settings: JobSettings, work: Work) -> None:
        ballots = job.ballots
        n_fields = ballots.n_fields
        self._job = job
        self._work = work
        self._typed = collect_typed_texts(job, work.answers)
        self._typed_choices: defaultdict[int, list[int]] = defaultdict(list)
        for field, choice in self._typed:
            self._typed_choices[field].append(choice)

        weights = given_juror_weights(settings, work)
        posterior = infer_choices(job, work.answers, weights)
        if settings.vote_breaks_splits:
            posterior.tied[posterior.split & (posterior.p_error < _SPLIT_P_ERROR)] = False
        self._posterior = posterior
        priors = {reviewer.name: prior_accuracy(weights.get(reviewer.name, 1.0)) for reviewer in work.reviewers}
        self.accuracy = priors | posterior.accuracy
        self.precedence = self.accuracy

        # The posterior's arrays hold the fields first, so `[:n_fields]` selects the fields and `[n_fields:]` the rows.
        row_is_kept = (posterior.choice[n_fields:] != NO_ROW) | posterior.tied[n_fields:]
        self._is_kept = row_is_kept[ballots.field_row]
        self._is_blank = (ballots.n_votes == 0) & ~posterior.answered[:n_fields]
        """Shape (n_fields,): whether neither an annotator nor a reviewer gave the field a text."""
        self._p_error = self._estimate_error_probabilities()
        self._routing = Routing(job, settings, work, posterior, self._p_error)
        self.outcome = self._make_outcome(settings)
        self._audit = plan_audit(job, settings, work, self.outcome.is_accepted)

    def count_open_by_layer(self) -> dict[str, int]:
        plan = self._routing.plan.tolist()
        n_second_opinions = sum(bool(self._routing.already_asked(field)) for field in plan)
        return {
            DISPUTE: len(plan) - n_second_opinions,
            SECOND_OPINION: n_second_opinions,
            AUDIT: max(0, self.count_open(JURY) - len(plan)),
        }

    def count_open(self, role: str) -> int:
        return min(len(self._routing.plan) + len(self._audit), self._routing.presentations_left)

    def offer_cases(self, reviewer: Reviewer, held: Collection[int], avoid: Collection[int]) -> Iterator[Offer]:
        """Yield the planned fields and then the audit's, for as long as the budget lasts.

        A juror leaves the top of the plan to those who are clearly more reliable, and comes to it last.
        """
        bar = self.accuracy[reviewer.name] + _CLEARLY_MORE_ACCURATE
        share_more_reliable = float(np.mean([self.accuracy[juror.name] > bar for juror in self._work.reviewers]))
        plan = leave_hardest_for_last(self._routing.plan, share_more_reliable)
        room = self._routing.presentations_left - len(held)
        for position, field in enumerate(plan.tolist() + self._audit.tolist()):
            if room <= 0:
                return
            if field in held or field in avoid or reviewer.name in self._routing.already_asked(field):
                continue
            room -= 1
            purpose = self._purpose_of(field) if position < len(plan) else AUDIT
            yield Offer(field, purpose, self._list_candidates(field))

    def is_open(self, presentation: Presentation) -> bool:
        """Return True, because in a pool any answer is evidence."""
        return True

    def is_withdrawn(self, presentation: Presentation) -> bool:
        """Return False, for the same reason."""
        return False

    def _estimate_error_probabilities(self) -> ErrorProbabilities:
        """Combine the doubt about each field's text with the doubt about its row."""
        ballots = self._job.ballots
        p_row_error = self._posterior.p_error[ballots.n_fields :][ballots.field_row]
        p_row_exists = np.where(self._is_kept, 1 - p_row_error, p_row_error)
        neighbours = self._find_doubtful_neighbours()
        p_text_error = np.where(self._is_blank, 0, self._posterior.p_error[: ballots.n_fields])
        p_text_error[neighbours] = np.maximum(p_text_error[neighbours], _NEIGHBOUR_P_ERROR)
        p_text_error *= p_row_exists
        return ErrorProbabilities(
            text=p_text_error,
            total=p_row_error + np.where(self._is_kept, p_text_error, 0.0),
            is_filled=self._is_kept & ~self._is_blank,
            neighbours=set(neighbours),
        )

    def _find_doubtful_neighbours(self) -> list[int]:
        """List the unseen fields that a person's change to the next field has put in doubt."""
        ballots = self._job.ballots
        posterior = self._posterior
        is_changed = (posterior.choice != posterior.vote)[: ballots.n_fields] & self._is_kept
        neighbours: list[int] = []
        for field in np.flatnonzero(is_changed).tolist():
            row = ballots.fields_of(ballots.field_row[field])
            row_texts = {member: self._text_of(member, posterior.choice[member]) for member in row}
            neighbours += find_affected_neighbours(field, ballots.texts[posterior.vote[field]], row_texts)
        return [field for field in neighbours if not posterior.answered[field]]

    def _make_outcome(self, settings: JobSettings) -> Outcome:
        ballots = self._job.ballots
        n_fields = ballots.n_fields
        posterior = self._posterior
        choice = np.where(self._is_kept, posterior.choice[:n_fields], NO_ROW)

        # Each of these assignments overrides the ones before it.
        source = np.where(ballots.unanimous & self._is_kept, ValueSource.AGREEMENT, ValueSource.VOTE)
        source[self._is_blank] = ValueSource.NO_ANNOTATOR
        row_answered = posterior.answered[n_fields:][ballots.field_row]
        source[np.where(self._is_kept, posterior.answered[:n_fields], row_answered)] = ValueSource.JURY
        source[find_audited(self._work)] = ValueSource.AUDIT
        source[self._find_undecided()] = ValueSource.UNDECIDED

        is_split = (posterior.split[:n_fields] & self._is_kept) | posterior.split[n_fields:][ballots.field_row]
        sample = find_audit_sample(self._work, settings)
        settled_sample = sample[source[sample] == ValueSource.AUDIT]
        return Outcome(
            choice=choice,
            spelling={field: text for (field, chosen), text in self._typed.items() if choice[field] == chosen},
            source=source,
            p_error=np.where(is_split, np.maximum(self._p_error.total, _SPLIT_P_ERROR), self._p_error.total),
            is_split=is_split,
            audit_found_error=choice[settled_sample] != posterior.vote[settled_sample],
        )

    def _find_undecided(self) -> Bools:
        """Mark the fields that are yet to be shown, that a person could not decide, or that are tied."""
        ballots = self._job.ballots
        routing = self._routing
        undecided = self._posterior.tied[: ballots.n_fields] & self._is_kept
        undecided[routing.plan] = True
        for skip in self._work.skips:
            if skip.purpose != AUDIT and not routing.already_asked(skip.field):
                undecided[skip.field] = True
        # While it is open whether a row exists, all of its fields are undecided.
        row_undecided = self._posterior.tied[ballots.n_fields :].copy()
        row_undecided[ballots.field_row[undecided & routing.stands_for_row]] = True
        return undecided | row_undecided[ballots.field_row]

    def _purpose_of(self, field: int) -> str:
        if self._routing.already_asked(field):
            return SECOND_OPINION
        return NEIGHBOUR if field in self._p_error.neighbours else DISPUTE

    def _list_candidates(self, field: int) -> tuple[str | None, ...]:
        """Return the annotators' texts, those that people typed, and None if the row itself is in doubt."""
        ballots = self._job.ballots
        choices = dict.fromkeys([*ballots.candidates_of(field), *self._typed_choices.get(field, ())])
        texts = [self._text_of(field, choice) for choice in choices]
        return (*texts, None) if self._routing.row_in_doubt[ballots.field_row[field]] else tuple(texts)

    def _text_of(self, field: int, choice: int) -> str:
        return self._typed[field, choice] if (field, choice) in self._typed else self._job.ballots.texts[choice]


def find_affected_neighbours(field: int, voted_text: str, row_texts: Mapping[int, str]) -> list[int]:
    """List the neighbours that may have to change, now that a person has changed a field from its `voted_text`.

    Words that a person takes out of a field often belong in the next one, and words that they add often stand there
    already. If every annotator drew the edge between the two in the same wrong place, the neighbour looks certain, and
    the words would be lost or doubled. `row_texts` has the present text of every field in the row.
    """
    row_words = {member: set(normalised(text).split()) for member, text in row_texts.items()}
    before = set(normalised(voted_text).split())
    after = row_words[field]
    neighbours = [neighbour for neighbour in (field - 1, field + 1) if neighbour in row_words]
    # These are sets of words, so `<` asks whether words were only taken out, or only added.
    if after < before:
        lost_words = before.difference(*row_words.values())
        return neighbours if len("".join(lost_words)) >= _MIN_CHARACTERS_LOST else []
    if before < after:
        return [neighbour for neighbour in neighbours if after - before <= row_words[neighbour]]
    return []
