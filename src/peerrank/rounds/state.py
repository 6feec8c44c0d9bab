"""Where a round stands, built up one event at a time. docs/rules/round.md lists the events, which are a stored format.

An event was checked before it was stored, so applying one never fails and never decides anything.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from peerrank.io.roster import group_key
from peerrank.rounds.people import Person
from peerrank.rounds.records import (
    Answer,
    Criterion,
    Grade,
    Mark,
    Member,
    Piece,
    Release,
    Request,
    Review,
    Role,
    Settings,
    StoredFile,
)
from peerrank.stats.arrays import Bools, Ints


class Event(NamedTuple):
    """Something that happened. Its `details` are plain JSON values."""

    id: int
    at: float
    kind: str
    details: dict[str, Any]


class WrittenComment(NamedTuple):
    """A reviewer's comment on one piece, as it was written."""

    id: str
    piece: Piece
    writer: Member
    text: str


class State:
    """The result of every event so far. Only `apply` changes it."""

    def __init__(self) -> None:
        self.last_event = 0
        self.evidence_version = 0
        """The latest event that could change a grade."""
        self.settings = Settings()
        self.planned_deadline: float | None = None
        """The deadline that staff last set, which closing early does not change."""
        self.members: dict[str, Member] = {}
        self.secrets: dict[str, str] = {}
        """The secret in the link of everyone who has one, by id."""
        self.pieces: dict[str, Piece] = {}
        self.reviews: list[Review] = []
        self.unfinished: dict[int, Review] = {}
        self.hidden_comments: set[str] = set()
        self.release: Release | None = None
        self.n_reviewers = 0
        """The number of reviewers who have not been dropped."""
        # These arrays have an entry for each piece. They spare a request a pass over the whole class.
        self.n_answers: Ints = np.zeros(0, dtype=np.int64)
        self.is_in_play: Bools = np.zeros(0, dtype=bool)
        """False once all of a piece's authors have been dropped."""
        self.pieces_in_order: list[Piece] = []
        self._members_of_group: dict[str, list[Member]] = defaultdict(list)
        self._piece_of_author: dict[str, Piece] = {}
        self._piece_of_group: dict[str, Piece] = {}
        self._event = Event(0, 0.0, "", {})

    def apply(self, event: Event) -> None:
        """Take the next event into account, through the method that is named after its kind."""
        self._event = event
        getattr(self, f"_on_{event.kind}")(**event.details)
        self.last_event = event.id
        if event.kind in ("answer", "mark"):
            self.evidence_version = event.id

    # These methods answer questions.

    def group_members(self, group: str) -> list[Member]:
        """Return everyone who is or was in this group. Nobody is in the group ""."""
        return self._members_of_group.get(group_key(group), []) if group else []

    def work_of(self, person: Person) -> Piece | None:
        """Return the piece that this person or their group handed in, if there is one."""
        return self._piece_of_author.get(person.id) or self._piece_of_group.get(group_key(person.group))

    def authors_of(self, piece: Piece) -> list[Member]:
        """Return the piece's authors, including any who were dropped."""
        if piece.author is not None:
            return [self.members[piece.author]]
        return self.group_members(piece.group or "")

    def present(self, *roles: Role) -> list[Member]:
        """Return the members in these roles who have not been dropped."""
        return [member for member in self.members.values() if member.role in roles and not member.is_dropped]

    def pieces_in_play(self) -> list[Piece]:
        """Return the pieces whose authors have not all been dropped."""
        return [piece for piece in self.pieces_in_order if self.is_in_play[piece.position]]

    def list_comments(self) -> Iterator[WrittenComment]:
        """Yield every comment that is not empty, whether it is hidden or not."""
        for review in self.reviews:
            for place_shown, text in enumerate(review.answer.comments if review.answer else ()):
                if text:
                    yield WrittenComment(
                        review.comment_id(place_shown), review.pieces[place_shown], review.reviewer, text
                    )

    def deadline_of(self, member: Member) -> float | None:
        """Return the time until which this member may answer, or None if there is no deadline."""
        deadline = self.settings.deadline
        return None if deadline is None else max(deadline, member.extension or deadline)

    def is_open_for(self, member: Member, now: float) -> bool:
        """Tell whether this member may take work and answer."""
        deadline = self.deadline_of(member)
        return member.role == "reviewer" and self.release is None and (deadline is None or now < deadline)

    # These methods each apply one kind of event.

    def _on_settings(self, **changes: Any) -> None:
        if "criteria" in changes:
            changes["criteria"] = tuple(Criterion(*criterion) for criterion in changes["criteria"])
        self.planned_deadline = changes.get("deadline", self.planned_deadline)
        self.settings = replace(self.settings, **changes)

    def _on_person(self, role: Role, conflicts: list[str], other_ids: list[str], **details: str) -> None:
        member = Member(Person(other_ids=tuple(other_ids), **details), role, frozenset(conflicts))
        self.members[member.id] = member
        self.n_reviewers += role == "reviewer"
        if member.person.group:
            self._members_of_group[group_key(member.person.group)].append(member)
        self._update_work_of(member)

    def _on_link(self, person: str, secret: str) -> None:
        self.secrets[person] = secret

    def _on_drop(self, person: str) -> None:
        member = self.members[person]
        member.is_dropped = True
        del self.secrets[person]
        self.n_reviewers -= member.role == "reviewer"
        self._update_work_of(member)
        for review in list(self.unfinished.values()):
            if review.reviewer is member or not all(self.is_in_play[piece.position] for piece in review.pieces):
                review.is_withdrawn = True
                del self.unfinished[review.id]

    def _on_return(self, person: str) -> None:
        member = self.members[person]
        member.is_dropped = False
        self.n_reviewers += member.role == "reviewer"
        self._update_work_of(member)

    def _update_work_of(self, member: Member) -> None:
        piece = self.work_of(member.person)
        if piece is not None:
            self.is_in_play[piece.position] = not all(author.is_dropped for author in self.authors_of(piece))

    def _on_piece(self, id: str, files: list[list[str]], author: str | None, group: str | None) -> None:
        """Add a piece or, if it is known, replace its files."""
        if id not in self.pieces:
            piece = Piece(id, len(self.pieces), author=author, group=group)
            self.pieces[id] = piece
            self.pieces_in_order.append(piece)
            self.n_answers = np.append(self.n_answers, 0)
            self.is_in_play = np.append(self.is_in_play, True)
            if author is not None:
                self._piece_of_author[author] = piece
            if group is not None:
                self._piece_of_group[group_key(group)] = piece
        self.pieces[id].files = tuple(StoredFile(*names) for names in files)

    def _on_deal(self, reviewer: str, pieces: list[str]) -> None:
        dealt = tuple(self.pieces[piece] for piece in pieces)
        review = Review(len(self.reviews) + 1, self.members[reviewer], dealt, self._event.at)
        self.reviews.append(review)
        self.unfinished[review.id] = review
        review.reviewer.reviews.append(review)
        for piece in dealt:
            piece.reviews.append(review)

    def _on_answer(self, review: int, scores: list[float], places: list[int], comments: list[str]) -> None:
        answered = self.reviews[review - 1]
        if answered.answer is None:
            del self.unfinished[review]
            self.n_answers[[piece.position for piece in answered.pieces]] += 1
        answered.answer = Answer(tuple(scores), tuple(places), tuple(comments))
        answered.answered_at = self._event.at
        answered.n_versions += 1

    def _on_skip(self, review: int) -> None:
        self.unfinished.pop(review).is_skipped = True

    def _on_extension(self, person: str, deadline: float) -> None:
        self.members[person].extension = deadline

    def _on_close(self) -> None:
        deadline = self.settings.deadline
        now = self._event.at
        self.settings = replace(self.settings, deadline=now if deadline is None else min(deadline, now))
        for member in self.members.values():
            member.extension = None

    def _on_mark(self, piece: str, by: str, scores: list[float] | None) -> None:
        marked = self.pieces[piece]
        mark = None if scores is None else Mark(by, tuple(scores), self._event.at)
        if self.release is None:
            marked.staff_mark = mark
            marked.second_mark = None
        else:
            marked.second_mark = mark
            if mark is not None:
                marked.looked_at = self._event.at

    def _on_hide(self, comment: str) -> None:
        self.hidden_comments.add(comment)

    def _on_show(self, comment: str) -> None:
        self.hidden_comments.discard(comment)

    def _on_release(self, grades: dict[str, list[Any]], is_relative: bool) -> None:
        released = {piece: Grade(*grade) for piece, grade in grades.items()}
        self.release = Release(self._event.id, released, is_relative)

    def _on_reopen(self) -> None:
        self.release = None

    def _on_request(self, piece: str, by: str, text: str) -> None:
        self.pieces[piece].requests.append(Request(by, text, self._event.at))

    def _on_reply(self, piece: str, text: str) -> None:
        self.pieces[piece].reply = text
        self.pieces[piece].looked_at = self._event.at
