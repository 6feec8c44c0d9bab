"""The files that leave a round: the links for a mail merge, and the reviews, the plan and the grades."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from peerrank.errors import InputError
from peerrank.report.files import bytes_of, csv_text, write_files
from peerrank.report.html import render
from peerrank.rounds import standing
from peerrank.rounds.dealing import choose_pieces
from peerrank.rounds.fitting import grade_round
from peerrank.rounds.options import DEFAULT_PORT
from peerrank.rounds.records import Member
from peerrank.rounds.review_table import tabulate_reviews
from peerrank.rounds.shares import count_owed
from peerrank.rounds.standing import Fit
from peerrank.rounds.state import Event, State
from peerrank.rounds.store import Store
from peerrank.wording import listed

_DIGESTS_FILE = ".peerrank-round.json"
"""It lists the files that a round wrote into a folder, which are the only ones that a round may replace."""


def find_origin(state: State) -> str:
    """Return how every link starts: with the address that was given, or else the one at which the round was served."""
    return state.settings.public_url or state.settings.served_url or f"http://127.0.0.1:{DEFAULT_PORT}"


def link_of(state: State, member: Member) -> str:
    """Return a member's private link. Staff's links differ at a glance, so that none is handed out by mistake."""
    prefix = "staff" if member.role == "staff" else "r"
    return f"{find_origin(state)}/{prefix}/{state.secrets[member.id]}/"


def tabulate_links(state: State) -> pd.DataFrame:
    """Return a row for each student and judge. Staff are left out, since the table is for a mail merge."""
    rows = [
        (member.id, member.person.name, member.person.email, link_of(state, member))
        for member in state.present("reviewer", "author")
    ]
    return pd.DataFrame(rows, columns=["student", "name", "email", "link"])


def make_export(folder: Path) -> dict[str, str]:
    """Return the text of each file that `round export` writes, by its name."""
    with Store(folder) as store, store.reading() as state:
        result = grade_round(state)
        fit = standing.summarise_fit(state, result)
        tables = {
            "reviews.csv": tabulate_reviews(state),
            "grades.csv": _tabulate_grades(state, fit),
            "people.csv": pd.DataFrame(standing.list_people(state), columns=list(standing.PEOPLE_COLUMNS)),
            "comments.csv": pd.DataFrame(standing.list_comments(state), columns=list(standing.COMMENT_COLUMNS)),
            "second_looks.csv": _tabulate_second_looks(state, fit),
        }
        # This comes last, because it adds deals that never happened. The state is thrown away with its store.
        _deal_what_is_owed(state, fit)
        tables["plan.csv"] = _tabulate_plan(state)
    files = {name: csv_text(table) for name, table in tables.items()}
    if result is not None:
        files["report.html"] = render(result._page())
    return files


def save_files(out: Path, files: Mapping[str, str]) -> list[Path]:
    """Write the files into `out`. Stop if that would replace one that a round did not write, or that was edited."""
    try:
        digests = json.loads((out / _DIGESTS_FILE).read_text(encoding="utf-8"))
    except (OSError, ValueError):
        digests = {}
    existing = [name for name in files if (out / name).is_file()]
    foreign = [name for name in existing if _digest((out / name).read_bytes()) != digests.get(name)]
    if foreign:
        raise InputError(
            f"{out} holds {listed(foreign)}, which somebody else wrote or changed. Give another folder as --out.",
            code="sheet_filled",
        )
    contents = {name: bytes_of(text) for name, text in files.items()}
    digests |= {name: _digest(content) for name, content in contents.items()}
    paths = {out / name: content for name, content in contents.items()}
    write_files({**paths, out / _DIGESTS_FILE: json.dumps(digests, indent=1)})
    return list(paths)


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _tabulate_grades(state: State, fit: Fit) -> pd.DataFrame:
    """Return the grade of each author or, where the work has none in the round, of each piece."""
    items = pd.DataFrame(standing.list_items(state, fit), columns=list(standing.ITEM_COLUMNS), dtype=object)
    grades = items[["item", "score", "low", "high", "reviews"]]
    if not state.settings.has_authors:
        return grades
    people = pd.DataFrame(standing.list_people(state), columns=["student", "name", "email", "item"])
    return people.merge(grades, on="item", how="left").sort_values("student")


def _tabulate_second_looks(state: State, fit: Fit) -> pd.DataFrame:
    """Return the grades that staff gave after the release, as a course's file of overrides."""
    rows = []
    for piece in state.pieces_in_play():
        grade = standing.find_grade(state, piece, fit)
        if piece.second_mark is not None and grade is not None:
            reason = piece.reply or "Staff took a second look."
            authors = [author for author in state.authors_of(piece) if not author.is_dropped]
            rows += [(author.id, state.settings.title, f"{grade.score:g}/100", reason) for author in authors]
    return pd.DataFrame(rows, columns=["student", "assignment", "work", "reason"])


def _deal_what_is_owed(state: State, fit: Fit) -> None:
    """Add to the state, but not to the store, the reviews that would be dealt if everyone came now.

    Work is dealt only on request, so `course` could not otherwise tell that someone who never came owes anything.
    """
    rng = np.random.default_rng(0)
    at = max((review.dealt_at for review in state.reviews), default=0.0)
    for reviewer in state.present("reviewer"):
        for _ in range(count_owed(state, reviewer) - (1 if reviewer.unfinished else 0)):
            pieces = [piece.id for piece in choose_pieces(state, reviewer, fit.estimates, at, rng)]
            state.apply(Event(state.last_event, at, "deal", {"reviewer": reviewer.id, "pieces": pieces}))


def _tabulate_plan(state: State) -> pd.DataFrame:
    """Return who was to review what."""
    rows: list[tuple[str, ...]] = []
    for member in state.members.values():
        unanswered = [review for review in member.reviews if review.is_unfinished]
        # An extra review that was begun and left is owed by nobody.
        n_due = max(state.settings.share - len(member.answered), 0)
        for review in [*member.answered, *unanswered[:n_due]]:
            piece_ids = [piece.id for piece in review.pieces]
            if state.settings.kind == "pairs":
                rows.append((member.id, *piece_ids))
            else:
                rows += [(member.id, piece_id) for piece_id in piece_ids]
    return pd.DataFrame(
        rows, columns=["rater", "left", "right"] if state.settings.kind == "pairs" else ["rater", "item"]
    )
