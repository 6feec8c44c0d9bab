"""The tables of a result, made from a snapshot of the workspace."""

import json
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logit

from peerrank.adjudication.align import spans
from peerrank.adjudication.align.ballots import Group
from peerrank.adjudication.align.words import running_text
from peerrank.adjudication.protocol import outcome as by
from peerrank.adjudication.protocol.estimate import expected_error
from peerrank.adjudication.protocol.job import Job, JobSettings
from peerrank.adjudication.protocol.outcome import SOURCES, State, Work
from peerrank.adjudication.protocol.record import (
    AUDIT,
    DISPUTE,
    NEIGHBOUR,
    NO_ROW,
    SECOND_OPINION,
    UNDO,
    Decision,
    Showing,
)
from peerrank.adjudication.protocol.weights import Errors
from peerrank.adjudication.report.final import UNDECIDED_MARK
from peerrank.adjudication.review.cases import Perspective
from peerrank.adjudication.review.gold import Gold
from peerrank.adjudication.workspace.dealing import apply_protocol
from peerrank.stats.arrays import Ids
from peerrank.stats.proportion import proportion

_CURVE_POINTS = 24
_FEW_ANSWERS = 20


@dataclass(frozen=True, kw_only=True)
class Snapshot:
    """Unlike the workspace, it does not change while people go on working."""

    job: Job
    settings: JobSettings
    work: Work
    state: State
    seen: list[Showing]
    standing: Mapping[int, Decision]
    gold: Gold | None

    @cached_property
    def values(self) -> Ids:
        ballots, outcome = self.job.ballots, self.state.outcome
        values = np.array(ballots.texts, dtype=object).take(outcome.choice, mode="clip")
        values[list(outcome.spelling)] = list(outcome.spelling.values())
        values[outcome.choice < 0] = ""
        # A row that may yet stay shows what it would hold.
        for row in np.unique(ballots.field_row[(outcome.choice < 0) & (outcome.source == by.UNDECIDED)]).tolist():
            values[ballots.fields_of(row)] = Perspective(self.job).row(row)
        return values


def final_data(snapshot: Snapshot) -> dict[str, Any]:
    """By document, a DataFrame, or running text as a string."""
    ballots, outcome = snapshot.job.ballots, snapshot.state.outcome
    values, undecided = snapshot.values.copy(), outcome.source == by.UNDECIDED
    values[undecided] = [f"{UNDECIDED_MARK} {value}".strip() for value in values[undecided]]
    kept = np.logical_or.reduceat((outcome.choice >= 0) | undecided, ballots.row_start[:-1])
    final: dict[str, Any] = {}
    for number, document in enumerate(ballots.documents):
        rows = ballots.rows_of(number)
        part, fields = slice(rows.start, rows.stop), slice(*ballots.row_start[[rows.start, rows.stop]])
        if ballots.is_text:
            table: Any = running_text((ballots.gaps.get(row, " "), values[row]) for row in rows) + "\n"
        elif document.has_spans:
            table = _span_table(snapshot, document.columns[0], rows)
        else:
            table = pd.DataFrame(values[fields].reshape(len(rows), -1)[kept[part]], columns=list(document.columns))
            if ballots.has_items:
                table.insert(
                    0, "item", np.array(ballots.row_item[part], dtype=object)[kept[part]], allow_duplicates=True
                )
        final[document.name] = _joined(final[document.name], table) if document.name in final else table
    return final


def _span_table(snapshot: Snapshot, question: str, rows: range) -> pd.DataFrame:
    """A row for each item, with all its spans, and beside them their words."""
    ballots, found = snapshot.job.ballots, []
    for item, group in groupby(rows, key=ballots.row_item.__getitem__):
        own = list(group)
        fields, source = ballots.row_start[own], ballots.row_title[own[0]]
        text = spans.spelt({span for value in snapshot.values[fields] for span in spans.parsed(value) or ()})
        mark = UNDECIDED_MARK if (snapshot.state.outcome.source[fields] == by.UNDECIDED).any() else ""
        found.append((item, f"{mark} {text}".strip(), spans.worded(text, source)))
    return pd.DataFrame(found, columns=["item", question, f"{question} words"])


def _joined(first: pd.DataFrame, second: pd.DataFrame) -> pd.DataFrame:
    """Two parts of one task: they hold other questions, or other items."""
    return pd.concat([first, second]).groupby("item", sort=False, as_index=False).first().fillna("")


def removed_table(snapshot: Snapshot) -> pd.DataFrame:
    """The rows that are not in the final data because a person said that the source has no such row."""
    ballots, outcome, people = snapshot.job.ballots, snapshot.state.outcome, defaultdict(list)
    for showing, _, choice in snapshot.work.answers:
        if choice == NO_ROW and outcome.choice[showing.field] < 0 and outcome.source[showing.field] != by.UNDECIDED:
            people[int(ballots.field_row[showing.field])].append(showing.reviewer.name)
    rows, votes = sorted(people), Perspective(snapshot.job)
    return (
        _places(snapshot.job, ballots.row_start[rows])
        .drop(columns="column")
        .assign(
            text=[" | ".join(votes.row(row) or ()) for row in rows],
            annotators=[_names(snapshot.job, ballots.groups[ballots.row_having[row]]) for row in rows],
            reviewers=["; ".join(dict.fromkeys(people[row])) for row in rows],
        )
    )


def field_table(snapshot: Snapshot) -> pd.DataFrame:
    job, ballots, outcome = snapshot.job, snapshot.job.ballots, snapshot.state.outcome
    names = np.array([_names(job, group) for group in ballots.groups], dtype=object)
    backers = np.append(ballots.backers, 0).take(outcome.choice, mode="clip")
    reviewers = np.full(ballots.fields, "", dtype=object)
    for showing, *_ in snapshot.work.answers:
        reviewers[showing.field] += "; " * bool(reviewers[showing.field]) + showing.reviewer.name
    kept = (outcome.choice >= 0) | (outcome.source == by.UNDECIDED)
    kept_before = np.append(0, np.cumsum(kept[ballots.row_start[:-1]]))
    final_row = (kept_before[1:] - kept_before[ballots.document_start[ballots.row_document]])[ballots.field_row]
    # The layers keep no account of how sure a person is.
    is_rated = ~np.isin(outcome.source, [by.BY_JURY, by.BY_EXPERT, by.BY_AUDIT]) | (not job.systems)
    table = _places(job, np.arange(ballots.fields)).assign(
        final_row=pd.Series(final_row, dtype="Int64").where(kept),
        value=snapshot.values,
        source=np.array(SOURCES, dtype=object)[outcome.source],
        confidence=np.where(is_rated & (outcome.source != by.NO_ANNOTATOR), (1 - outcome.p_error).round(4), np.nan),
        annotators=names[np.where(outcome.choice < 0, ballots.row_lacking[ballots.field_row], backers)],
        reviewers=reviewers,
    )
    if any(document.has_spans for document in ballots.documents):
        table["words"] = [
            spans.worded(value, ballots.row_title[row])
            if ballots.documents[ballots.row_document[row]].has_spans
            else ""
            for value, row in zip(snapshot.values, ballots.field_row.tolist(), strict=True)
        ]
    return table


def decision_table(snapshot: Snapshot) -> pd.DataFrame:
    rows = []
    for showing in snapshot.seen:
        decision = snapshot.standing.get(showing.id)
        action = decision.action if decision else UNDO
        rows.append(
            (
                *showing.reviewer,
                showing.purpose,
                showing.channel,
                showing.at.isoformat(timespec="seconds"),
                json.dumps(showing.candidates, ensure_ascii=False),
                decision.at.isoformat(timespec="seconds") if decision else "",
                "no row" if decision and action == "pick" and decision.text is None else action,
                decision.text or "" if decision else "",
            )
        )
    columns = ["reviewer", "role", "purpose", "channel", "shown_at", "shown", "decided_at", "action", "chosen"]
    places = _places(snapshot.job, np.array([showing.field for showing in snapshot.seen], dtype=np.int64))
    return pd.concat([places, pd.DataFrame(rows, columns=columns)], axis=1)


def layer_table(snapshot: Snapshot) -> pd.DataFrame:
    """The showings of each role or, in a pool, of each purpose."""
    job = snapshot.job
    done = Counter(one.reviewer.role if job.systems and one.purpose != AUDIT else one.purpose for one in snapshot.seen)
    done[DISPUTE] += done[NEIGHBOUR]
    open_cases = snapshot.state.open_cases()
    layers = [*(job.roles if job.systems else (DISPUTE, SECOND_OPINION)), AUDIT]
    rows = [(layer, done[layer], done[layer] / job.size, open_cases.get(layer, 0)) for layer in layers]
    return pd.DataFrame(rows, columns=["layer", "showings", "effort", "open"])


def curve_table(snapshot: Snapshot) -> pd.DataFrame:
    """The error as it stood after each stretch of the work."""
    job, work, rows = snapshot.job, snapshot.work, []
    for count in np.unique(np.linspace(0, len(work.answers), _CURVE_POINTS + 1).round().astype(int)).tolist():
        spent = round(work.spent * count / len(work.answers)) if work.answers else work.spent
        outcome = apply_protocol(job, snapshot.settings, Work(work.answers[:count], [], spent, work.reviewers)).outcome
        rows.append({"showings": spent, "effort": spent / job.size, "expected_error": expected_error(job, outcome)})
        if snapshot.gold:
            rows[-1]["field_error"] = snapshot.gold.field_error(outcome)
    return pd.DataFrame(rows)


def rater_table(snapshot: Snapshot, errors: Errors, interval: float) -> pd.DataFrame:
    annotators = snapshot.job.annotators
    together = {who for pair in errors.shared for who in pair[:2]}
    rows = []
    for who, annotator in enumerate(annotators):
        votes = round(errors.votes[who])
        flag = "errs with others" if who in together else "" if votes else "never compared"
        rows.append((annotator.name, "annotator", *proportion(votes - errors.wrong[who], votes, interval), votes, flag))
    answers = Counter(answer.showing.reviewer.name for answer in snapshot.work.answers)
    people = dict.fromkeys([*snapshot.work.reviewers, *(answer.showing.reviewer for answer in snapshot.work.answers)])
    for name, count in sorted(answers.items()):
        role = ", ".join(one.role for one in people if one.name == name)
        if (accuracy := snapshot.state.accuracy.get(name)) is None:
            rows.append((name, role, np.nan, np.nan, np.nan, count, "not checked by anybody"))
        else:
            flag = "few answers" if count < _FEW_ANSWERS else ""
            rows.append((name, role, *proportion(accuracy * count, count, interval), count, flag))
    table = pd.DataFrame(rows, columns=["rater", "role", "reliability", "low", "high", "reviews", "flag"])
    odds = pd.Series(logit((table["reliability"] * table["reviews"] + 1) / (table["reviews"] + 2))).clip(lower=0)
    typical = odds.groupby(table["role"] == "annotator").transform("median").clip(lower=0.1)
    table = table.assign(measure="accuracy", weight=(odds / typical).fillna(1.0), question="fields")
    return table[["rater", "reliability", "low", "high", "measure", "weight", "reviews", "flag", "role", "question"]]


def _names(job: Job, group: Group) -> str:
    return "; ".join(job.annotators[who].name for who in group)


def _places(job: Job, fields: np.ndarray) -> pd.DataFrame:
    ballots = job.ballots
    row = ballots.field_row[fields]
    document = ballots.row_document[row]
    columns = np.array([name for one in ballots.documents for name in one.columns], dtype=object)
    first_column = np.cumsum([0, *(len(one.columns) for one in ballots.documents)])
    places = {
        "document": np.array([one.name for one in ballots.documents], dtype=object)[document],
        "row": row - ballots.document_start[document] + 1,
        "item": np.array(ballots.row_item, dtype=object)[row],
        "column": columns[first_column[document] + fields - ballots.row_start[row]],
    }
    return pd.DataFrame({name: cells for name, cells in places.items() if name != "item" or ballots.has_items})
