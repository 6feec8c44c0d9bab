"""Makes the tables of a result from a snapshot of the workspace."""

import json
from collections import Counter, defaultdict
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logit

from peerrank.adjudication.align.ballots import NOBODY, Ballots, Group
from peerrank.adjudication.align.spans import quote_spans
from peerrank.adjudication.protocol.estimate import mean_doubt
from peerrank.adjudication.protocol.history import (
    AUDIT,
    DISPUTE,
    NEIGHBOUR,
    NO_ROW,
    PICK,
    SECOND_OPINION,
    UNDO,
    Decision,
    Presentation,
)
from peerrank.adjudication.protocol.job import Job
from peerrank.adjudication.protocol.outcome import SOURCE_NAMES, ValueSource, Work
from peerrank.adjudication.protocol.weights import ErrorCounts
from peerrank.adjudication.report.snapshot import Snapshot
from peerrank.adjudication.review.cases import Perspective
from peerrank.adjudication.workspace.queue import apply_protocol
from peerrank.stats.arrays import Bools
from peerrank.stats.proportion import proportion

_CURVE_STEPS = 24
_FEW_ANSWERS = 20
"""A juror with fewer answers is flagged, since their accuracy is little more than its prior."""
_MIN_TYPICAL_LOG_ODDS = 0.1


def make_field_table(snapshot: Snapshot) -> pd.DataFrame:
    """Return a row for every field, with its value and where that came from."""
    job = snapshot.job
    ballots = job.ballots
    outcome = snapshot.state.outcome

    # A text that only people gave is numbered after all candidates, so clipping gives it NOBODY as its voters.
    voters = np.append(ballots.voters, NOBODY).take(outcome.choice, mode="clip")
    winning_group = np.where(outcome.is_kept, voters, ballots.row_lacking[ballots.field_row])
    group_names = np.array([_join_names(job, group) for group in ballots.groups], dtype=object)
    reviewers = np.full(ballots.n_fields, "", dtype=object)
    for presentation, _, _ in snapshot.work.answers:
        separator = "; " if reviewers[presentation.field] else ""
        reviewers[presentation.field] += separator + presentation.reviewer.name
    has_confidence = outcome.source != ValueSource.NO_ANNOTATOR
    if job.n_systems:
        # With systems, a person's answer simply counts as right, so no probability is worked out for it.
        has_confidence &= ~outcome.is_reviewed

    table = _describe_places(ballots, np.arange(ballots.n_fields)).assign(
        final_row=_number_final_rows(ballots, outcome.is_kept | outcome.is_undecided),
        value=snapshot.values,
        source=np.array(SOURCE_NAMES, dtype=object)[outcome.source],
        confidence=np.where(has_confidence, (1 - outcome.p_error).round(4), np.nan),
        annotators=group_names[winning_group],
        reviewers=reviewers,
    )
    if any(document.has_spans for document in ballots.documents):
        words = []
        for value, row in zip(snapshot.values, ballots.field_row.tolist(), strict=True):
            has_spans = ballots.documents[ballots.row_document[row]].has_spans
            words.append(quote_spans(value, ballots.row_title[row]) if has_spans else "")
        table["words"] = words
    return table


def _number_final_rows(ballots: Ballots, is_shown: Bools) -> pd.Series:
    """Return each field's row in its final document, counted from 1, or a missing value if the row is left out."""
    n_shown_before = np.append(0, np.cumsum(is_shown[ballots.row_start[:-1]]))
    n_shown_in_earlier_documents = n_shown_before[ballots.document_start[ballots.row_document]]
    final_row = n_shown_before[1:] - n_shown_in_earlier_documents
    return pd.Series(final_row[ballots.field_row], dtype="Int64").where(is_shown)


def make_removed_table(snapshot: Snapshot) -> pd.DataFrame:
    """Return the rows that are not in the final data because a person said that the source has no such row."""
    ballots = snapshot.job.ballots
    outcome = snapshot.state.outcome
    is_removed = ~outcome.is_kept & ~outcome.is_undecided
    removed_by = defaultdict(list)
    for presentation, _, choice in snapshot.work.answers:
        if choice == NO_ROW and is_removed[presentation.field]:
            removed_by[int(ballots.field_row[presentation.field])].append(presentation.reviewer.name)
    rows = sorted(removed_by)
    vote = Perspective(snapshot.job)
    places = _describe_places(ballots, ballots.row_start[rows]).drop(columns="column")
    return places.assign(
        text=[" | ".join(vote.row_texts(row) or ()) for row in rows],
        annotators=[_join_names(snapshot.job, ballots.groups[ballots.row_having[row]]) for row in rows],
        reviewers=["; ".join(dict.fromkeys(removed_by[row])) for row in rows],
    )


def make_decision_table(snapshot: Snapshot) -> pd.DataFrame:
    """Return a row for each presentation that got a decision: who was shown what, when, and what they chose."""
    rows = [
        _describe_decision(presentation, snapshot.standing.get(presentation.id)) for presentation in snapshot.decided
    ]
    columns = ["reviewer", "role", "purpose", "channel", "shown_at", "shown", "decided_at", "action", "chosen"]
    fields = np.array([presentation.field for presentation in snapshot.decided], dtype=np.int64)
    return pd.concat([_describe_places(snapshot.job.ballots, fields), pd.DataFrame(rows, columns=columns)], axis=1)


def _describe_decision(presentation: Presentation, decision: Decision | None) -> tuple[str, ...]:
    """Return a row of the decision table. The decision is None if it was undone."""
    shown = (
        *presentation.reviewer,
        presentation.purpose,
        presentation.channel,
        presentation.at.isoformat(timespec="seconds"),
        json.dumps(presentation.candidates, ensure_ascii=False),
    )
    if decision is None:
        return (*shown, "", UNDO, "")
    action = "no row" if decision.action == PICK and decision.text is None else decision.action
    return (*shown, decision.at.isoformat(timespec="seconds"), action, decision.text or "")


def make_layer_table(snapshot: Snapshot) -> pd.DataFrame:
    """Return the decided and the open cases of the audit, and of each role or, in a pool, of each purpose."""
    job = snapshot.job
    n_decided = Counter(_layer_of(job, presentation) for presentation in snapshot.decided)
    n_open = snapshot.state.count_open_by_layer()
    layers = job.roles if job.n_systems else (DISPUTE, SECOND_OPINION)
    rows = [
        (layer, n_decided[layer], n_decided[layer] / job.n_kept_fields, n_open.get(layer, 0))
        for layer in (*layers, AUDIT)
    ]
    return pd.DataFrame(rows, columns=["layer", "showings", "effort", "open"])


def _layer_of(job: Job, presentation: Presentation) -> str:
    if job.n_systems and presentation.purpose != AUDIT:
        return presentation.reviewer.role
    return DISPUTE if presentation.purpose == NEIGHBOUR else presentation.purpose


def make_curve_table(snapshot: Snapshot, estimated_error: float | None) -> pd.DataFrame:
    """Return the error as it stood after each stretch of the work, by applying the protocol to the first answers.

    The expected error is the audit's estimate plus the doubt that later answers removed, and NaN without an audit.
    """
    job = snapshot.job
    work = snapshot.work
    error_beyond_doubt = np.nan
    if estimated_error is not None:
        error_beyond_doubt = estimated_error - mean_doubt(job, snapshot.state.outcome)
    rows = []
    for n_answers in np.unique(np.linspace(0, len(work.answers), _CURVE_STEPS + 1).round().astype(int)).tolist():
        # Skips and undone answers count as effort too, and are spread evenly over the answers.
        n_spent = round(work.n_spent * n_answers / len(work.answers)) if work.answers else work.n_spent
        work_so_far = Work(work.answers[:n_answers], [], n_spent, work.reviewers)
        outcome = apply_protocol(job, snapshot.settings, work_so_far).outcome
        row = {
            "showings": n_spent,
            "effort": n_spent / job.n_kept_fields,
            "expected_error": float(np.clip(mean_doubt(job, outcome) + error_beyond_doubt, 0, 1)),
        }
        if snapshot.gold:
            row["field_error"] = snapshot.gold.measure_field_error(outcome)
        rows.append(row)
    return pd.DataFrame(rows)


def make_rater_table(snapshot: Snapshot, errors: ErrorCounts, interval: float) -> pd.DataFrame:
    """Return each annotator's and reviewer's accuracy, and the weight that it earns them.

    The weight is the log-odds of the accuracy, over the median of those among the annotators or among the reviewers.
    """
    rows = _describe_annotators(snapshot.job, errors, interval) + _describe_reviewers(snapshot, interval)
    table = pd.DataFrame(rows, columns=["rater", "role", "reliability", "low", "high", "reviews", "flag"])
    smoothed_accuracy = (table["reliability"] * table["reviews"] + 1) / (table["reviews"] + 2)
    log_odds = pd.Series(logit(smoothed_accuracy)).clip(lower=0)
    typical = log_odds.groupby(table["role"] == "annotator").transform("median").clip(lower=_MIN_TYPICAL_LOG_ODDS)
    table = table.assign(measure="accuracy", weight=(log_odds / typical).fillna(1.0), question="fields")
    return table[["rater", "reliability", "low", "high", "measure", "weight", "reviews", "flag", "role", "question"]]


def _describe_annotators(job: Job, errors: ErrorCounts, interval: float) -> list[tuple[Any, ...]]:
    errs_with_others = {number for pair in errors.shared for number in (pair.first, pair.second)}
    rows = []
    for number, annotator in enumerate(job.annotators):
        n_votes = round(errors.votes[number])
        if number in errs_with_others:
            flag = "errs with others"
        elif n_votes == 0:
            flag = "never compared"
        else:
            flag = ""
        accuracy, low, high = proportion(n_votes - errors.wrong[number], n_votes, interval)
        rows.append((annotator.name, "annotator", accuracy, low, high, n_votes, flag))
    return rows


def _describe_reviewers(snapshot: Snapshot, interval: float) -> list[tuple[Any, ...]]:
    answered = [answer.presentation.reviewer for answer in snapshot.work.answers]
    everybody = dict.fromkeys([*snapshot.work.reviewers, *answered])
    rows: list[tuple[Any, ...]] = []
    for name, n_answers in sorted(Counter(reviewer.name for reviewer in answered).items()):
        roles = ", ".join(reviewer.role for reviewer in everybody if reviewer.name == name)
        if name in snapshot.state.accuracy:
            accuracy, low, high = proportion(snapshot.state.accuracy[name] * n_answers, n_answers, interval)
            flag = "few answers" if n_answers < _FEW_ANSWERS else ""
            rows.append((name, roles, accuracy, low, high, n_answers, flag))
        else:
            rows.append((name, roles, np.nan, np.nan, np.nan, n_answers, "not checked by anybody"))
    return rows


def _join_names(job: Job, group: Group) -> str:
    return "; ".join(job.annotators[number].name for number in group)


def _describe_places(ballots: Ballots, fields: np.ndarray) -> pd.DataFrame:
    """Return the document, the row from 1, the item if there are any, and the column of each of these fields."""
    row = ballots.field_row[fields]
    document_number = ballots.row_document[row]
    document_names = np.array([document.name for document in ballots.documents], dtype=object)
    column_names = np.array([name for document in ballots.documents for name in document.columns], dtype=object)
    first_column = np.cumsum([0, *(len(document.columns) for document in ballots.documents)])
    places = {"document": document_names[document_number], "row": row - ballots.document_start[document_number] + 1}
    if ballots.has_items:
        places["item"] = np.array(ballots.row_item, dtype=object)[row]
    places["column"] = column_names[first_column[document_number] + fields - ballots.row_start[row]]
    return pd.DataFrame(places)
