"""The routes behind a student's or a judge's link.

They name a review by its number among that person's own, and a piece by its place in the review. So no address or
reply holds an id, and there is no way to ask for anything that was not dealt to the link.
"""

from typing import Any

import numpy as np
from flask import Blueprint, Response, abort, render_template

from peerrank.rounds import clock, reviewing
from peerrank.rounds.answers import MAX_COMMENT_CHARACTERS
from peerrank.rounds.records import Member, Review, Settings
from peerrank.rounds.report import REVIEW_NOUNS
from peerrank.rounds.shares import count_owed
from peerrank.rounds.site.background import Background
from peerrank.rounds.site.gate import Gate, read_body
from peerrank.rounds.site.showing import find_file, show
from peerrank.rounds.standing import Fit, find_grade
from peerrank.rounds.store import Store

Reply = dict[str, Any]


def make_reviewer_routes(store: Store, background: Background) -> Blueprint:
    """Return the routes under `/r/SECRET/`."""
    routes = Blueprint("reviewer", __name__, url_prefix="/r/<secret>")
    gate = Gate(store, "reviewer", "author")
    # A generator with a known seed would let a student work out whose piece they were dealt.
    rng = np.random.default_rng()

    @routes.get("/")
    def page(secret: str) -> str:
        with gate.reading(secret):
            return render_template("page.html", title="Reviews", script="reviewer.js")

    @routes.get("/home")
    def home(secret: str) -> Reply:
        with gate.reading(secret) as member:
            return _describe_home(store, member)

    @routes.post("/next")
    def take_next(secret: str) -> Reply:
        is_extra = read_body().get("extra") is True
        with gate.writing(secret) as member:
            review = reviewing.take_next(store, member, background.fit.estimates, rng, extra=is_extra)
            return {"home": _describe_home(store, member), "review": review and _describe_review(store, review)}

    @routes.get("/reviews/<int:number>")
    def open_review(secret: str, number: int) -> Reply:
        with gate.reading(secret) as member:
            review = _find_review(member, number)
            return {"home": _describe_home(store, member), "review": _describe_review(store, review)}

    @routes.post("/reviews/<int:number>/<any(answer, draft, skip):action>")
    def act(secret: str, number: int, action: str) -> Reply:
        body = read_body()
        with gate.writing(secret) as member:
            review = _find_review(member, number)
            if action == "answer":
                reviewing.submit_answer(store, review, body)
            elif action == "draft":
                reviewing.keep_draft(store, review, body)
            else:
                reviewing.skip(store, review)
            return {}

    @routes.get("/reviews/<int:number>/work/<int:shown>/<int:file>")
    @routes.get("/reviews/<int:number>/work/<int:shown>/<int:file>/<int:page>")
    def work(secret: str, number: int, shown: int, file: int, page: int | None = None) -> Response:
        with gate.reading(secret) as member:
            pieces = _find_review(member, number).pieces
            if shown >= len(pieces):
                abort(404, "There is no such piece in this review.")
            path = find_file(store, pieces[shown], file)
        return show(path, page)

    @routes.post("/second-look")
    def second_look(secret: str) -> Reply:
        body = read_body()
        with gate.writing(secret) as member:
            reviewing.ask_for_second_look(store, member, body.get("text"))
            return _describe_home(store, member)

    return routes


def _find_review(member: Member, number: int) -> Review:
    """Return the member's review of this number, from 1, unless they handed it back or it was withdrawn."""
    review = member.reviews[number - 1] if 1 <= number <= len(member.reviews) else None
    if review is None or review.is_skipped or review.is_withdrawn:
        abort(404, "This work is not yours to review. Reload the page for the next.")
    return review


def describe_form(settings: Settings) -> Reply:
    """Return what a page needs to draw the round's form."""
    return {
        "title": settings.title,
        "instructions": settings.instructions,
        "kind": settings.kind,
        "noun": REVIEW_NOUNS[settings.kind],
        "criteria": [criterion._asdict() for criterion in settings.criteria],
        "has_authors": settings.has_authors,
        "max_characters": MAX_COMMENT_CHARACTERS,
    }


def _describe_home(store: Store, member: Member) -> Reply:
    """Return where the member stands: what they owe, what they have sent and, after the release, their result."""
    state = store.state
    return describe_form(state.settings) | {
        "name": member.person.name,
        "is_reviewer": member.role == "reviewer",
        "is_open": state.is_open_for(member, clock.now()),
        "deadline": state.deadline_of(member),
        "owed": count_owed(state, member),
        "is_extra_wanted": reviewing.is_extra_wanted(state, member),
        "skips_left": reviewing.count_skips_left(member),
        "answered": [number for number, review in enumerate(member.reviews, 1) if review.answer],
        "has_work": state.work_of(member.person) is not None,
        "is_released": state.release is not None,
        "result": _describe_result(store, member),
    }


def _describe_review(store: Store, review: Review) -> Reply:
    draft = store.load_draft(review)
    return {
        "number": [dealt.id for dealt in review.reviewer.reviews].index(review.id) + 1,
        "files": [len(piece.files) for piece in review.pieces],
        "answer": review.answer and review.answer._asdict(),
        "draft": draft.form,
        "draft_number": draft.number,
        "version": review.n_versions,
    }


def _describe_result(store: Store, member: Member) -> Reply | None:
    """Return the released result of the member's own work, or None."""
    state = store.state
    piece = state.work_of(member.person)
    if state.release is None or piece is None:
        return None
    page = store.load_page(state.release.id, piece.id) or {"html": None, "criteria": [], "comments": {}}
    comments = [text for comment_id, text in page["comments"].items() if comment_id not in state.hidden_comments]
    # A grade without a page is a mark that staff gave to a piece which nobody compared.
    is_from_staff = piece.second_mark is not None or page["html"] is None
    grade = find_grade(state, piece, Fit()) if is_from_staff else None
    return {
        "html": page["html"],
        "criteria": page["criteria"],
        # Alphabetical order says nothing of who wrote a comment, or when.
        "comments": sorted(comments),
        "staff_grade": grade and grade.score,
        "reply": piece.reply,
        "requests": [request.text for request in piece.requests if request.by == member.id],
        "is_waiting": bool(piece.open_requests),
    }
