"""Reduces a snapshot of the workspace to its headline figures, its short tables and its warnings."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from peerrank.adjudication import notices
from peerrank.adjudication.align.ballots import Ballots
from peerrank.adjudication.align.spans import quote_spans
from peerrank.adjudication.protocol.estimate import (
    ErrorEstimate,
    count_annotator_errors,
    estimate_remaining_error,
    size_audit,
)
from peerrank.adjudication.protocol.outcome import SOURCE_NAMES, given_juror_weights
from peerrank.adjudication.protocol.posterior import infer_choices
from peerrank.adjudication.protocol.weights import ErrorCounts
from peerrank.adjudication.report.snapshot import Snapshot
from peerrank.adjudication.report.tables import make_layer_table, make_rater_table, make_removed_table
from peerrank.adjudication.review.checks import check_answer
from peerrank.adjudication.workspace.reviewers import warn_of_conflicting_roles
from peerrank.data.names import folded
from peerrank.errors import InputError
from peerrank.notices import Notice
from peerrank.stats.arrays import Bools
from peerrank.stats.proportion import proportion

_PROTOCOL_NAMES = ("pool", "one system", "two systems")
_SURPRISING_RATIO = 2.0
"""An audit is a surprise if even the low end of its error rate is this many times what the votes suggest."""


@dataclass(frozen=True, kw_only=True)
class Findings:
    """What the report says about a job. `TriangleResult` has the same attributes, and documents them."""

    counts: dict[str, Any]
    warnings: list[Notice]
    settings: dict[str, Any]
    raters: pd.DataFrame
    layers: pd.DataFrame
    removed: pd.DataFrame
    awaited: list[str]
    accepted: float
    effort: float
    estimated_error: dict[str, Any]
    scores: dict[str, float]


def summarise(snapshot: Snapshot, interval: float) -> Findings:
    """Work out the findings. `interval` is the coverage of their intervals, such as 0.95."""
    job = snapshot.job
    outcome = snapshot.state.outcome
    errors = count_annotator_errors(job, outcome)
    estimate = estimate_remaining_error(job, outcome, interval)
    layers = make_layer_table(snapshot)
    removed = make_removed_table(snapshot)
    counts = _make_counts(snapshot, n_open=int(layers["open"].sum()), n_removed_rows=len(removed))
    warnings: list[Notice] = [
        *snapshot.settings.stored_warnings(),
        *warn_of_conflicting_roles(job, snapshot.work.reviewers),
        *_warn_of_shared_errors(snapshot, errors),
        *_warn_of_audit_surprise(snapshot, estimate),
        *_warn_of_unusual_answers(snapshot),
        *_warn_of_absent_reviewers(snapshot),
        *_warn_of_settings(snapshot),
    ]
    if not counts["open"]:
        warnings += _warn_of_unfinished_work(snapshot, estimate, counts["undecided"])
    n_final_fields = sum(counts["sources"].values())
    return Findings(
        counts=counts,
        warnings=warnings,
        settings=_describe_settings(snapshot, interval),
        raters=make_rater_table(snapshot, errors, interval),
        layers=layers,
        removed=removed,
        awaited=snapshot.awaited,
        accepted=int(outcome.is_accepted.sum()) / max(1, n_final_fields),
        effort=len(snapshot.decided) / job.n_kept_fields,
        estimated_error=estimate._asdict() | {"optimistic": not estimate.audited},
        scores=snapshot.gold.measure_error_rates(outcome)._asdict() if snapshot.gold else {},
    )


def _make_counts(snapshot: Snapshot, n_open: int, n_removed_rows: int) -> dict[str, Any]:
    job = snapshot.job
    ballots = job.ballots
    outcome = snapshot.state.outcome
    source_counts = np.bincount(outcome.source[outcome.is_kept | outcome.is_undecided], minlength=len(SOURCE_NAMES))
    return {
        "judgements": int(ballots.n_votes.sum()),
        "items": _count_items(ballots, outcome.is_kept[ballots.row_start[:-1]]),
        "raters": len(job.annotators),
        "dropped": dict(snapshot.settings.dropped),
        "documents": len({document.name for document in ballots.documents}),
        "fields": job.n_kept_fields,
        "fields_left_out": max(0, ballots.n_fields - job.n_kept_fields),
        "removed_rows": n_removed_rows,
        "repaired_rows": snapshot.settings.repaired,
        "showings": len(snapshot.decided),
        "open": n_open,
        "undecided": int(outcome.is_undecided.sum()),
        "sources": dict(zip(SOURCE_NAMES, source_counts.tolist(), strict=True)),
    }


def _count_items(ballots: Ballots, row_is_kept: Bools) -> int:
    """Count the rows that are kept, except that the rows of one item's spans count once."""
    if not ballots.has_items:
        return int(row_is_kept.sum())
    rows = np.flatnonzero(row_is_kept)
    return len({(ballots.documents[ballots.row_document[row]].name, ballots.row_item[row]) for row in rows})


def _describe_settings(snapshot: Snapshot, interval: float) -> dict[str, Any]:
    job = snapshot.job
    settings = snapshot.settings
    annotators = [annotator.name for annotator in job.annotators]
    return {
        "protocol": _PROTOCOL_NAMES[job.n_systems],
        "annotators": annotators,
        "text": job.ballots.is_text,
        **settings.matching,
        "budget": settings.budget,
        "target_error": settings.target_error,
        "audit": settings.audit,
        "seed": job.seed,
        "interval": interval,
        "given_weights": settings.given_weights(annotators) | given_juror_weights(settings, snapshot.work),
    }


def _warn_of_shared_errors(snapshot: Snapshot, errors: ErrorCounts) -> Iterator[Notice]:
    names = [annotator.name for annotator in snapshot.job.annotators]
    pairs = [
        notices.PairErrors(names[pair.first], names[pair.second], pair.errors, pair.expected)
        for pair in sorted(errors.shared, key=lambda pair: -pair.errors / pair.expected)
    ]
    if pairs:
        yield notices.shared_errors(pairs=pairs)


def _warn_of_audit_surprise(snapshot: Snapshot, estimate: ErrorEstimate) -> Iterator[Notice]:
    is_accepted = snapshot.state.outcome.is_accepted
    if estimate.found < 2 or not is_accepted.any():
        return
    error_rate, lowest_rate, _ = proportion(estimate.found, estimate.audited)
    vote = infer_choices(snapshot.job, [], {})
    expected_rate = float(vote.p_error[: len(is_accepted)][is_accepted].mean())
    if lowest_rate > _SURPRISING_RATIO * expected_rate:
        yield notices.audit_surprise(found=error_rate, expected=expected_rate)


def _warn_of_unusual_answers(snapshot: Snapshot) -> Iterator[Notice]:
    """Check the typed values again, since a function's answers are never checked, and a person may have insisted."""
    ballots = snapshot.job.ballots
    unusual = []
    for field, text in snapshot.state.outcome.spelling.items():
        try:
            check_answer(ballots, field, text)
        except InputError:
            has_spans = ballots.place_of(field).document.has_spans
            words = quote_spans(text, ballots.row_title[ballots.field_row[field]]) if has_spans else ""
            unusual.append(words or text)
    if unusual:
        yield notices.unusual_answers(answers=unusual)


def _warn_of_absent_reviewers(snapshot: Snapshot) -> Iterator[Notice]:
    """Warn if a pool waits only for people who never came, as a name that was mistyped would make it do for ever."""
    active = {presentation.reviewer.name for presentation in snapshot.decided}
    if active and snapshot.awaited and active.isdisjoint(snapshot.awaited) and not snapshot.job.n_systems:
        yield notices.reviewer_absent(reviewers=snapshot.awaited, workspace=str(snapshot.folder or "WORK"))


def _warn_of_settings(snapshot: Snapshot) -> Iterator[Notice]:
    settings = snapshot.settings
    names = {folded(reviewer.name) for reviewer in snapshot.work.reviewers}
    names |= {folded(annotator.name) for annotator in snapshot.job.annotators}
    unused = [name for name in settings.weights if folded(name) not in names]
    if unused:
        yield notices.weights_unused(raters=unused)
    if settings.budget is not None and settings.audit > settings.budget * snapshot.job.n_kept_fields:
        yield notices.audit_over_budget()
    if settings.target_error is not None and not settings.audit:
        yield notices.target_unchecked(audit=size_audit(settings.target_error))


def _warn_of_unfinished_work(snapshot: Snapshot, estimate: ErrorEstimate, n_undecided: int) -> Iterator[Notice]:
    """Yield warnings for what is still amiss once no case is open."""
    n_split = int(snapshot.state.outcome.is_split.sum())
    if n_split:
        has_budget = snapshot.settings.budget is not None
        yield notices.reviewers_split(n_fields=n_split, has_budget=has_budget)
    if n_undecided > n_split:
        yield notices.fields_undecided(n_fields=n_undecided - n_split)
    target = snapshot.settings.target_error
    if target is not None and estimate.value is not None and estimate.value > target:
        yield notices.target_missed(estimated=estimate.value, target=target)
