"""An open workspace, which hands out cases and records decisions for any number of threads and processes at once.

Nothing is stored but what happened. Every step starts a transaction and catches up with what others have added to the
logs. Where the job stands is then worked out from those logs, by the job's protocol.
"""

import json
import random
import sqlite3
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import fields, replace
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from peerrank.adjudication.align.grid import BoundingBox
from peerrank.adjudication.protocol.history import (
    AUDIT,
    PAGE,
    PICK,
    SKIP,
    TYPE,
    UNDO,
    Decision,
    History,
    Presentation,
    Reviewer,
)
from peerrank.adjudication.protocol.job import EXPERT, Job, JobSettings
from peerrank.adjudication.protocol.layers import Layers
from peerrank.adjudication.protocol.outcome import Offer, State, Work, find_audited
from peerrank.adjudication.protocol.pool import WeightedPool
from peerrank.adjudication.workspace import job_tables, schema, store
from peerrank.errors import InputError
from peerrank.hosting.links import new_secret
from peerrank.wording import quoted


class Verdict(NamedTuple):
    """A decision that has yet to be recorded."""

    presentation_id: int
    action: str
    text: str | None = None

    @classmethod
    def from_text(cls, presentation: Presentation, text: str | None) -> "Verdict":
        """Return a pick if the text was shown or is None, for "no such row", and else a correction."""
        is_pick = text is None or text in presentation.candidates
        return cls(presentation.id, PICK if is_pick else TYPE, text)

    def repeats(self, earlier: Decision | None) -> bool:
        """Tell whether this says the same as an earlier decision."""
        return earlier is not None and earlier.text == self.text and (earlier.action == SKIP) == (self.action == SKIP)


class Receipt(NamedTuple):
    """What became of the verdicts that were handed in together."""

    recorded: list[int]
    """The presentations whose verdicts were recorded."""
    n_repeated: int
    """The number of verdicts that were already in the log."""
    stale: dict[int, str]
    """The presentations that can no longer be answered, each with the reason."""


def apply_protocol(job: Job, settings: JobSettings, work: Work) -> State:
    """Work out where the job stands after this work."""
    return Layers(job, settings, work) if job.n_systems else WeightedPool(job, settings, work)


class Workspace:
    """One connection to a workspace. Read its attributes inside `up_to_date()`, since others may be writing."""

    def __init__(self, database: sqlite3.Connection, folder: Path | None, job: Job | None = None) -> None:
        self.folder = folder
        self.settings = JobSettings(id="")
        self.secrets: dict[Reviewer, str] = {}
        """The secret part of the link of everybody who is enrolled."""
        self._database = database
        self._lock = threading.RLock()
        self._last_id_read = dict.fromkeys(["settings", "reviewers", "showings", "decisions"], 0)
        self._state: State | None = None
        with store.FORMAT.explain_errors(folder), database:
            database.execute("BEGIN")
            self._read_settings()
            self._use_job(job or job_tables.load_job(database, self.settings))

    def close(self) -> None:
        self._database.close()

    def copy_to_memory(self, seed: int | None) -> "Workspace":
        """Return a copy that can be worked on freely. Its random draws follow `seed`, if one is given."""
        with self.up_to_date():
            job = self.job if seed is None else replace(self.job, seed=seed)
            return Workspace(store.copy_to_memory(self._database), None, job)

    @contextmanager
    def up_to_date(self, *, writing: bool = False) -> Iterator[None]:
        """Catch up with the logs, and keep this process's other threads out until the block ends.

        When `writing`, no other process can write either, and the block's changes are stored completely or not at all.
        """
        with self._lock, store.FORMAT.explain_errors(self.folder):
            self._database.execute("BEGIN IMMEDIATE" if writing else "BEGIN")
            with self._database:
                self._catch_up()
                if not writing:
                    self._database.commit()  # A long report must not keep writers waiting.
                yield
            if writing:
                with self.up_to_date():  # This reads back what was just written.
                    pass

    @property
    def work(self) -> Work:
        history = self.history
        return Work(list(history.answers.values()), history.list_skipped(), len(history.decided), list(self.secrets))

    @property
    def state(self) -> State:
        """Where the job stands. It is worked out again only after the logs have changed."""
        if self._state is None:
            self._state = apply_protocol(self.job, self.settings, self.work)
        return self._state

    def load_bounding_boxes(self, fields: range) -> dict[int, BoundingBox]:
        with self._lock, store.FORMAT.explain_errors(self.folder):
            return job_tables.load_bounding_boxes(self._database, fields)

    # These methods change the job, its settings and its reviewers.

    def change_settings(self, **settings: Any) -> None:
        with self.up_to_date(writing=True):
            schema.append_settings(self._database, settings)

    def extend(self, old: Job, new: Job, bounding_boxes: Mapping[int, BoundingBox], **settings: Any) -> None:
        """Grow from the job `old` to `new`, which has further documents, and store the settings that go with that."""
        with self.up_to_date(writing=True):
            if self.job is not old:
                raise InputError(
                    "Other documents were added in the meantime. Run this again.", code="workspace_changed"
                )
            weights = [annotator.weight for annotator in new.annotators]
            settings["additions"] = new.additions
            settings["unsampled"] = self._find_unsampled(new)
            settings["weighing"] = {"weight": weights, "worth": new.group_weight.tolist()}
            job_tables.save_new_documents(self._database, new, bounding_boxes)
            schema.append_settings(self._database, settings)

    def enrol(self, reviewers: Sequence[Reviewer], *, new_secrets: bool = False) -> None:
        """Give a secret link to each reviewer who has none or, with `new_secrets`, to all of them."""
        with self.up_to_date(writing=True):
            entries = [
                (*reviewer, new_secret())
                for reviewer in dict.fromkeys(reviewers)
                if new_secrets or reviewer not in self.secrets
            ]
            schema.append_to_log(self._database, "reviewers", entries)

    def dismiss(self, reviewers: Sequence[Reviewer]) -> None:
        """Remove the reviewers, by storing an empty secret for each. Their answers stand."""
        with self.up_to_date(writing=True):
            schema.append_to_log(self._database, "reviewers", [(*reviewer, "") for reviewer in reviewers])

    def _find_unsampled(self, grown: Job) -> list[int]:
        """List the audited fields that are not in the audit's sample of the grown job.

        The audit must stay a random sample of everything, so the sample is drawn again from the old and the new
        fields. An audited field that drops out keeps its answer, but no longer counts towards the estimated error.
        """
        # Texts that people typed are numbered after the candidates, of which the grown job has more.
        numbering = History(grown.ballots, self.settings.respellings)
        answers = [
            answer._replace(choice=numbering.identify_choice(answer.presentation.field, answer.decision.text))
            for answer in self.work.answers
        ]
        audited = find_audited(self.work)
        eligible = apply_protocol(grown, self.settings, self.work._replace(answers=answers)).outcome.is_accepted
        eligible[audited] = True
        sample = grown.audit_order[eligible[grown.audit_order]][: self.settings.audit]
        return np.setdiff1d(audited, sample).tolist()

    # These methods hand out cases.

    def hand_out(
        self,
        quotas: Mapping[Reviewer, int | None],
        channel: str,
        *,
        take_over: bool = False,
        with_skipped: bool = False,
        skipped_after: int = 0,
    ) -> dict[Reviewer, list[Presentation]]:
        """Give each reviewer cases up to their quota, or all that there are if it is None. Reviewers draw in order.

        A reviewer first gets the cases that they already hold on this channel. With `with_skipped`, those that they
        skipped come next, if their id is above `skipped_after`. Neither kind takes anything more from the budget. The
        rest are new presentations, which are logged. `take_over` ignores what other reviewers hold.

        A reviewer *holds* a case that was presented to them and awaits an answer, for a time that `history.py` sets.
        """
        with self.up_to_date(writing=True):
            batches, reserved = self._sort_held_cases(list(quotas), channel, take_over)
            entries = []
            for reviewer, quota in quotas.items():
                batch = batches[reviewer]
                reserved_fields = reserved[reviewer.role]
                skips_to_avoid = [skip for skip in self.history.list_skipped() if skip.reviewer == reviewer]
                if with_skipped:
                    # A case that was skipped on this channel comes back as its old presentation, so it needs no offer.
                    # One that was skipped on another channel is no longer avoided, and may get a new presentation.
                    skips_to_avoid = [skip for skip in skips_to_avoid if skip.channel == channel]
                    for skip in self.list_open_skips(reviewer):
                        if skip.channel == channel and skip.id > skipped_after:
                            batch.append(skip)
                            reserved_fields.add(skip.field)
                batches[reviewer] = batch[:quota]
                n_wanted = None if quota is None else quota - len(batches[reviewer])
                offers = self.state.offer_cases(reviewer, reserved_fields, {skip.field for skip in skips_to_avoid})
                for offer in list(islice(offers, n_wanted)):
                    reserved_fields.add(offer.field)
                    entries.append(self._make_log_entry(offer, reviewer, channel))
            first_new_id = self._last_id_read["showings"] + 1
            schema.append_to_log(self._database, "showings", entries)
        # Leaving the block has read the new presentations back into the history.
        for new_id in range(first_new_id, first_new_id + len(entries)):
            presentation = self.history.presentations[new_id]
            batches[presentation.reviewer].append(presentation)
        return batches

    def list_open_skips(self, reviewer: Reviewer) -> list[Presentation]:
        """List the reviewer's skipped cases that an answer would still settle, in the order first shown."""
        history = self.history
        latest_skips = {
            skip.field: skip for skip in history.list_skipped() if skip.reviewer == reviewer and skip.purpose != AUDIT
        }
        return sorted(
            skip for skip in latest_skips.values() if self.state.is_open(skip) and not history.find_overtaking(skip)
        )

    def _list_held(self) -> list[Presentation]:
        """List the presentations that are reserved for a reviewer who is still enrolled, the oldest first."""
        return [held for held in self.history.list_held(datetime.now(UTC)) if held.reviewer in self.secrets]

    def _sort_held_cases(
        self, reviewers: Sequence[Reviewer], channel: str, take_over: bool
    ) -> tuple[dict[Reviewer, list[Presentation]], dict[str, set[int]]]:
        """Return the open cases that each reviewer holds on this channel, and by role the fields not to offer again."""
        batches: dict[Reviewer, list[Presentation]] = {reviewer: [] for reviewer in reviewers}
        reserved: dict[str, set[int]] = {role: set() for role in self.job.roles}
        held = self._list_held()
        if channel == PAGE:
            held.reverse()  # On the page, a case that was just undone comes back first.
        for presentation in held:
            holder = presentation.reviewer
            if holder not in batches:
                if not take_over:
                    reserved[holder.role].add(presentation.field)
            elif presentation.channel == channel and self.state.is_open(presentation):
                batches[holder].append(presentation)
                reserved[holder.role].add(presentation.field)
        return batches, reserved

    def _make_log_entry(self, offer: Offer, reviewer: Reviewer, channel: str) -> tuple[Any, ...]:
        """Return a row for the table `showings`. The candidates are shuffled, so that their order gives no hint."""
        rng = random.Random(f"{self.job.seed} {offer.field} {reviewer.name} {reviewer.role}")
        candidates = json.dumps(sorted(offer.candidates, key=lambda _: rng.random()))
        return (*reviewer, offer.field, offer.purpose, channel, candidates, self.history.last_decision_id)

    # These methods record decisions.

    def record(self, verdicts: Sequence[Verdict], *, despite_stale: bool = False) -> Receipt:
        """Record the verdicts, or none if any is stale and `despite_stale` is false. On return they are on disk."""
        with self.up_to_date(writing=True):
            fresh, stale = self._sort_verdicts(verdicts)
            n_repeated = len(verdicts) - len(fresh) - len(stale)
            if stale and not despite_stale:
                fresh = []
            schema.append_to_log(self._database, "decisions", fresh)
        return Receipt([verdict.presentation_id for verdict in fresh], n_repeated, stale)

    def find_latest_decision(self, reviewer: Reviewer) -> Decision | None:
        """Find the reviewer's latest decision on the page that still stands."""
        for presentation_id, decision in reversed(self.history.standing.items()):
            presentation = self.history.presentations[presentation_id]
            if presentation.reviewer == reviewer and presentation.channel == PAGE:
                return decision
        return None

    def undo(self, reviewer: Reviewer, decision_id: int | None = None) -> bool:
        """Take back the reviewer's latest decision, and tell whether it is now undone.

        A request that names the decision can safely be repeated: it then succeeds without undoing another.
        """
        with self.up_to_date(writing=True):
            latest = self.find_latest_decision(reviewer)
            if latest and decision_id in (None, latest.id):
                schema.append_to_log(self._database, "decisions", [Verdict(latest.presentation_id, UNDO)])
                return True
            if decision_id is None:
                return False
            return all(decision.id != decision_id for decision in self.history.standing.values())

    def _sort_verdicts(self, verdicts: Sequence[Verdict]) -> tuple[list[Verdict], dict[int, str]]:
        """Return the verdicts that can be recorded, and why each stale one cannot. Repeats are in neither."""
        history = self.history
        # The budget already counts every presentation that is held or was decided. One whose hold has run out, or
        # passed to somebody else, can be answered only if the budget still has room for it.
        in_budget = history.decided | {presentation.id for presentation in self._list_held()}
        limit = self.job.max_presentations(self.settings)
        budget_left = len(verdicts) if limit is None else limit - len(in_budget)
        fresh = []
        stale = {}
        cases_answered = set()
        # A skip gives way to an answer to the same case, whichever comes first.
        cases_not_skipped = {
            history.presentations[verdict.presentation_id].case for verdict in verdicts if verdict.action != SKIP
        }
        for verdict in verdicts:
            presentation = history.presentations[verdict.presentation_id]
            earlier = history.standing.get(presentation.id)
            # A second skip on the page is a step of its own, so that an undo takes back that one.
            is_skip_on_page = verdict.action == SKIP and presentation.channel == PAGE
            if verdict.repeats(earlier) and not is_skip_on_page:
                continue
            overtaking = history.find_overtaking(presentation)
            needs_budget = presentation.id not in in_budget
            if earlier and earlier.action != SKIP:
                stale[presentation.id] = "it was already answered differently"
            elif overtaking:
                stale[presentation.id] = f"{quoted(overtaking.reviewer.name)} has answered it since"
            elif verdict.action != SKIP and self._is_withdrawn(presentation):
                stale[presentation.id] = "a jury has changed its answer since"
            elif presentation.case in cases_answered or (
                verdict.action == SKIP and presentation.case in cases_not_skipped
            ):
                stale[presentation.id] = "it is answered on another sheet as well"
            elif needs_budget and budget_left <= 0:
                stale[presentation.id] = "the budget has gone to other cases since"
            else:
                if needs_budget:
                    budget_left -= 1
                cases_answered.add(presentation.case)
                fresh.append(verdict)
        return fresh, stale

    def _is_withdrawn(self, presentation: Presentation) -> bool:
        # Only the expert's cases rest on other people's answers. For the rest, the state need not be worked out.
        return presentation.reviewer.role == EXPERT and self.state.is_withdrawn(presentation)

    # These methods read the logs.

    def _use_job(self, job: Job) -> None:
        """Switch to this job, with an empty history that the next catch-up fills from the start."""
        self.job = job
        self.history = History(job.ballots, self.settings.respellings)
        self._last_id_read["showings"] = 0
        self._last_id_read["decisions"] = 0

    def _catch_up(self) -> None:
        """Read what has been added to the logs, and drop the cached state if that could change it."""
        ids_before = dict(self._last_id_read)
        self._read_settings()
        if len(self.settings.additions) != len(self.job.additions):
            self._use_job(job_tables.load_job(self._database, self.settings))
        self._read_reviewers()
        self._read_history()
        # A presentation alone changes nothing in the state.
        if any(self._last_id_read[log] != ids_before[log] for log in ("settings", "reviewers", "decisions")):
            self._state = None

    def _read_settings(self) -> None:
        known_names = {field.name for field in fields(JobSettings)}
        rows = self._read_new_rows("settings")
        changes = {name: json.loads(value) for _, _, name, value in rows if name in known_names}
        self.settings = replace(self.settings, **changes)

    def _read_reviewers(self) -> None:
        for _, _, name, role, secret in self._read_new_rows("reviewers"):
            if secret:
                self.secrets[Reviewer(name, role)] = secret
            else:
                self.secrets.pop(Reviewer(name, role), None)

    def _read_history(self) -> None:
        """Add the new presentations and decisions to the history, in the order in which they were made."""
        entries: list[Presentation | Decision] = []
        for row_id, at, name, role, field, purpose, channel, shown, after_decision in self._read_new_rows("showings"):
            time = datetime.fromisoformat(at)
            candidates = tuple(json.loads(shown))
            reviewer = Reviewer(name, role)
            entries.append(Presentation(row_id, time, reviewer, field, purpose, channel, candidates, after_decision))
        for row_id, at, presentation_id, action, text in self._read_new_rows("decisions"):
            entries.append(Decision(row_id, datetime.fromisoformat(at), presentation_id, action, text))
        for entry in sorted(entries, key=_order_made):
            if isinstance(entry, Presentation):
                self.history.add_presentation(entry)
            else:
                self.history.add_decision(entry)

    def _read_new_rows(self, log: str) -> list[Any]:
        query = f"SELECT * FROM {log} WHERE id > ? ORDER BY id"
        rows = self._database.execute(query, [self._last_id_read[log]]).fetchall()
        if rows:
            self._last_id_read[log] = rows[-1][0]
        return rows


def _order_made(entry: Presentation | Decision) -> tuple[int, int]:
    """Return a key that sorts each presentation behind the last decision that had been made before it."""
    if isinstance(entry, Presentation):
        return entry.after_decision, entry.id
    return entry.id, 0
