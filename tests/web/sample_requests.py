"""Requests that between them draw every table, column and key that a reply can have."""

import io
import random
import zipfile
from pathlib import Path
from typing import NamedTuple

import pandas as pd

import peerrank
from tests.shapes import Shape, as_pairs, as_values, simulate_levels

ROOT = Path(__file__).parent.parent.parent
REVIEWS = "examples/class/reviews.csv"
STAFF = "examples/class/staff.csv"
ROSTER = "examples/class/roster.csv"
LABELS = "examples/tickets/labels.csv"
SYMPTOMS = "examples/free-text/symptoms.csv"


class Request(NamedTuple):
    """A form. A file is a path in the checkout, a function that makes a table, or the members of a zip."""

    task: str
    file: object
    options: dict = {}  # noqa: RUF012
    parts: dict = {}  # noqa: RUF012

    def files(self):
        return {part: upload(file) for part, file in {"file": self.file, **self.parts}.items()}


def upload(file):
    if callable(file):
        return "table.csv", file().to_csv(index=False).encode()
    if isinstance(file, dict):
        return "term.zip", zipped(file)
    return Path(file).name, (ROOT / file).read_bytes()


def zipped(members):
    """Return a zip of these members. Each is text, bytes or a function that makes a table."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content().to_csv(index=False) if callable(content) else content)
    return buffer.getvalue()


def simulated(kind, **shape):
    """Return a function that simulates a long table of this kind, with its batches."""

    def table():
        full_shape = Shape("agree", kind, **{"items": 60, "raters": 4, "reviews": 4} | shape)
        judgements = simulate_levels(full_shape)
        return judgements.drop(columns="level").assign(value=as_values(judgements, full_shape))

    return table


def known_answers(table):
    return lambda: table().drop_duplicates(["item", "question"])[["item", "question", "value"]]


def mixed_questions():
    """Stack questions of several kinds, so that a column of one is blank in the rows of another."""
    labels = simulated("labels")()
    return labels.assign(mark=simulated("scores")()["value"], tags=simulated("sets")()["value"]).drop(
        columns=["question", "batch", "task"]
    )


def two_camps():
    return simulated("scores", raters=20, reviews=10, pattern="opposed")()


def pairs_of_several_questions():
    return as_pairs(simulate_levels(Shape("grade", "pairs", questions=2, tasks=2, items=12, raters=6)))


def long_lists():
    return simulated("rankings", items=30)()


def answered_plan(reviews, column, answer, **options):
    return lambda: peerrank.assign(ROOT / ROSTER, reviews, **options).assignments.assign(**{column: answer})


def roster_with_logins():
    roster = pd.read_csv(ROOT / ROSTER)
    return roster.assign(login=[f"u{number}" for number in range(len(roster))])


def with_tracks(path):
    return lambda: pd.read_csv(ROOT / path).assign(track="main")


def class_with_friends():
    """Simulate a class in which s0 and s1 give each other full marks for poor work, in several assignments."""
    rng = random.Random(0)
    rows = []
    for task in range(6):
        for author in range(30):
            quality = 2 if author < 2 else rng.uniform(3, 8)
            for rater in {(author + step) % 30 for step in (-2, -1, 1, 2, 7)}:
                score = 10 if {rater, author} == {0, 1} else round(rng.gauss(quality, 0.7), 1)
                rows.append((f"week {task}", f"s{rater}", f"work {author}", f"s{author}", score))
    return pd.DataFrame(rows, columns=["task", "rater", "item", "author", "score"])


def filled_audit_sheet():
    sheet = pd.read_csv(io.StringIO(peerrank.agree(ROOT / SYMPTOMS, soft="indel", audit=20)._audit_sheet))
    return sheet.assign(same=["yes", "no"] * 10)


TERM = {path.name: path.read_bytes() for path in sorted((ROOT / "examples/course").iterdir())}
FROZEN_TERM_WITH_UNPLANNED_REVIEW = TERM | {
    "course.toml": TERM["course.toml"].replace(b'plan = "plan1.csv"', b'plan = "plan1.csv"\nfrozen = "released.csv"'),
    "released.csv": "student,assignment,grade\ns01,Essay 1,50\n",
    "plan1.csv": TERM["plan1.csv"].replace(b"s26,s15", b"s26,s01"),
}
TERM_WITH_FRIENDS = {
    "course.toml": 'roster = "roster.csv"\n'
    + "".join(
        f'[[assignment]]\nname = "week {week}"\nreviews = "reviews.csv"\nscale = [-5, 15]\n' for week in range(6)
    ),
    "roster.csv": "student\n" + "".join(f"s{student}\n" for student in range(30)),
    "reviews.csv": class_with_friends,
}
LONG = {"task": "task", "rater": "rater", "item": "item", "question": "question"}
KINDS = ("scores", "labels", "sets", "spans", "text")
EXPORTS = [
    "formats/arena-battles.json",
    "formats/cmt-reviews.xls",
    "formats/essays.pgf",
    "formats/hotcrp-scores-anonymous.csv",
    "formats/moodle-workshop.xml",
    "formats/openreview-v2.json",
    "formats/preflib/essays.toc",
    "formats/tables/pairs.csv",
    "formats/tables/ranks.csv",
    "formats/tables/rubric.csv",
]
LABEL_EXPORTS = [
    "formats/google-forms.csv",
    "formats/doccano/spans.zip",
    "formats/label-studio/export.json",
    "formats/mturk-batch.csv",
    "formats/prodigy-choice.jsonl",
    "formats/toloka.tsv",
]
REQUESTS = [
    *(Request("inspect", file) for file in EXPORTS + LABEL_EXPORTS),
    *(Request("grade", file) for file in EXPORTS),
    Request("agree", "examples/regions/boxes.csv", {"overlap": 0.6}),
    Request("agree", "examples/regions/coughs.csv"),
    Request("agree", "tests/cases/regions/label-studio/boxes-and-choice.json"),
    Request("grade", REVIEWS, {"top": 3, "cutoff": 5, "regrade": 3}, {"gold": STAFF, "roster": ROSTER}),
    Request("grade", REVIEWS, {"use": "order"}, {"gold": STAFF}),
    Request("grade", REVIEWS, {"intervals": False, "reliability": False}, {"roster": ROSTER}),
    Request("grade", REVIEWS, {"cutoff": ["A=8", "B=6", "F"], "curve": [6, 2]}, {"roster": ROSTER}),
    Request("grade", "examples/course/essay1.csv", {}, {"rubric": "examples/course/rubric.csv"}),
    Request(
        "grade",
        "examples/course/essay1.csv",
        {"cutoff": ["A=8", "F"]},
        {"roster": "examples/course/gradebook-export.csv"},
    ),
    Request("grade", "formats/essays.pgf", {"method": "mal", "exact": True}),
    Request("grade", "formats/essays.pgf", {"method": "bt", "model_ties": True}),
    Request("grade", "formats/essays.pgf", {"method": "pl", "iterations": 1}),
    Request("grade", REVIEWS, {"method": "ncs"}),
    Request("grade", "examples/pairs/round1.csv", {"next_pairs": 5}),
    Request("grade", "examples/pairs/arena.csv", {"covariate": "length_a,length_b", "elo": True, "next_pairs": 5}),
    Request("grade", two_camps, LONG),
    Request("grade", class_with_friends),
    Request("grade", pairs_of_several_questions, {"next_pairs": 4}),
    Request("grade", long_lists, LONG | {"kind": "rankings", "method": "mals"}),
    *(Request("agree", file) for file in LABEL_EXPORTS),
    Request("agree", "formats/hotcrp-scores-anonymous.csv"),
    Request("agree", "formats/tables/ranks.csv"),
    Request("agree", "tests/cases/gates/both-orders.csv", {"kind": "labels"}),
    Request("agree", mixed_questions, {"relabel": 3}),
    Request(
        "agree", LABELS, {"fail_under": 0.99, "margin": 0.05, "methods": True}, {"gold": "examples/tickets/gold.csv"}
    ),
    Request("agree", LABELS, {"consensus": "dawid_skene", "pair": ["ana", "ben"]}),
    Request("agree", LABELS, {"consensus": None, "coefficients": [], "raters": False, "intervals": False}),
    Request("agree", "examples/tickets/weeks.csv", {"by": "week"}),
    Request("agree", REVIEWS, {"level": "interval"}, {"gold": STAFF}),
    Request("agree", "examples/stations/scores.csv", {"facet": "station"}),
    Request("agree", SYMPTOMS, {"soft": ["indel", "jaccard"], "audit": 20}),
    Request("agree", SYMPTOMS, {"soft": "indel"}, {"audited": filled_audit_sheet}),
    Request("agree", "examples/free-text/symptom-lists.csv", {"soft": "jaccard", "split": ";"}),
    *(
        Request("agree", simulated(kind), LONG | {"kind": kind} | options, parts)
        for kind in KINDS
        for options, parts in [
            ({"by": "batch", "relabel": 3, "pair": ["s0", "s1"]}, {"gold": known_answers(simulated(kind))}),
            ({"model_raters": ["s0", "s1"]}, {}),
        ]
    ),
    Request("agree", simulated("scores", scale=(0, 0.25, 400)), LONG | {"model_raters": ["s0", "s1"], "by": "batch"}),
    Request("course", FROZEN_TERM_WITH_UNPLANNED_REVIEW, {"pages": False}),
    Request("course", TERM_WITH_FRIENDS),
    Request("assign", "examples/assign/roster.csv", {"reviews": 3}, {"reliability_from": "examples/assign/raters.csv"}),
    Request("assign", ROSTER, {"reviews": 4, "pairs": True}),
    Request("assign", roster_with_logins, {"reviews": 3}),
    Request("assign", ROSTER, {"reviews": 3}, {"keep": answered_plan(4, "score", 7)}),
    Request("assign", ROSTER, {"reviews": 3, "pairs": True}, {"keep": answered_plan(4, "winner", "left", pairs=True)}),
    Request(
        "assign",
        with_tracks("examples/assign/reviewers.csv"),
        {"reviews": 2, "cap": 4},
        {"items": with_tracks("examples/assign/papers.csv"), "bids": "examples/assign/bids.csv"},
    ),
]
