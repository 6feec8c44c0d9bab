"""Estimates how much error is left in the final data, and how often each annotator was wrong."""

from math import ceil, log
from typing import NamedTuple

import numpy as np

from peerrank.adjudication.align.ballots import NOBODY
from peerrank.adjudication.protocol.job import Job
from peerrank.adjudication.protocol.outcome import Outcome
from peerrank.adjudication.protocol.weights import ErrorCounts, count_errors, count_joint_votes, membership_matrix
from peerrank.stats.proportion import proportion

_UPPER_TAIL = 0.025
"""The probability that the truth lies above a 95% interval."""


class ErrorEstimate(NamedTuple):
    """The share of the final fields that are wrong. Without an audit, it and its interval are None."""

    value: float | None
    low: float | None
    high: float | None
    audited: int
    """The number of fields in the audit's sample."""
    found: int
    """The number of errors among them."""


def size_audit(target_error: float) -> int:
    """Return the size of an audit whose 95% interval ends below the target if it finds no error: 369 for 0.01."""
    return ceil(-log(_UPPER_TAIL) / target_error)


def mean_doubt(job: Job, outcome: Outcome) -> float:
    """Return the fields' mean doubt. It is no estimate of the error, since it cannot show an error that all share."""
    return min(1.0, float(outcome.p_error.sum()) / job.n_kept_fields)


def estimate_remaining_error(job: Job, outcome: Outcome, interval: float) -> ErrorEstimate:
    """Apply the audit's error rate to the fields that nobody saw, and add the doubt of every other field."""
    n_audited = len(outcome.audit_found_error)
    if not n_audited:
        return ErrorEstimate(None, None, None, 0, 0)
    n_found = int(outcome.audit_found_error.sum())
    n_unseen = int(outcome.is_accepted.sum())
    other_errors = float(outcome.p_error[~outcome.is_accepted].sum())
    rates = proportion(n_found, n_audited, interval)
    value, low, high = (min(1.0, (rate * n_unseen + other_errors) / job.n_kept_fields) for rate in rates)
    # People may be better than their doubt allows for, so the lower end rests on the audit alone.
    low = max(0.0, low - other_errors / job.n_kept_fields)
    return ErrorEstimate(value, low, high, n_audited, n_found)


def count_annotator_errors(job: Job, outcome: Outcome) -> ErrorCounts:
    """Count each annotator's fields, and those that differ from the result. An undecided field counts by its doubt.

    An annotator takes part in a field either with a candidate, or by lacking its row.
    """
    ballots = job.ballots
    n_groups = len(ballots.groups)
    candidate_field = ballots.candidate_field
    lacking_group = ballots.row_lacking[ballots.field_row]

    def sum_by_group(for_candidates: np.ndarray, for_lacking: np.ndarray) -> np.ndarray:
        """Add up values of shape (n_candidates,) for their voters, and of shape (n_fields,) for those who lack them."""
        return np.bincount(ballots.voters, for_candidates, n_groups) + np.bincount(lacking_group, for_lacking, n_groups)

    # A lone vote that nobody has checked says nothing about its annotator.
    is_tested = (ballots.n_votes > 1) | (lacking_group != NOBODY) | outcome.is_reviewed
    # In a settled field the winner is right and every other candidate wrong. In an undecided one, the probability that
    # the best guess is wrong is shared evenly among its rivals, as their probability of being right.
    p_guess_wrong = np.where(outcome.is_undecided, outcome.p_error, 0)
    p_rival_right = p_guess_wrong / np.maximum(np.diff(ballots.candidate_start) - 1, 1)
    # Part of the doubt is that every candidate is wrong, so a rival is never likelier than the best guess.
    p_rival_right = np.minimum(p_rival_right, 1 - p_guess_wrong)
    is_winner = outcome.choice[candidate_field] == np.arange(len(candidate_field))
    p_candidate_wrong = np.where(is_winner, p_guess_wrong[candidate_field], 1 - p_rival_right[candidate_field])
    candidate_errors = np.where(is_tested[candidate_field], p_candidate_wrong, 0.0)
    lacking_errors = is_tested & outcome.is_kept
    group_votes = sum_by_group(is_tested[candidate_field], is_tested)
    group_errors = sum_by_group(candidate_errors, lacking_errors)

    # Errors are counted a second time, for the test of shared errors only. There a row that two annotators both missed
    # or invented is one mistake, however many fields it has.
    row_width = np.diff(ballots.row_start)[ballots.field_row]
    fields_per_mistake = np.where(outcome.is_kept, 1, row_width)
    group_mistakes = sum_by_group(candidate_errors / fields_per_mistake[candidate_field], lacking_errors / row_width)
    members = membership_matrix(ballots.groups, len(job.annotators))
    patterns = job.patterns
    pattern_counts = np.bincount(patterns.poll_pattern[: ballots.n_fields], is_tested, len(patterns.n_sides))
    joint_votes = count_joint_votes(patterns, members, pattern_counts)
    shared = count_errors(members, group_votes, group_mistakes, joint_votes).shared
    return ErrorCounts(members.T @ group_votes, members.T @ group_errors, shared)
