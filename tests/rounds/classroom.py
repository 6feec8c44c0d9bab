"""A simulated class, and a way to use its round's links without a socket or a second process."""

import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd

import peerrank
from peerrank.rounds.fitting import grade_round
from peerrank.rounds.releasing import release_round
from peerrank.rounds.site.server import create_app
from peerrank.rounds.standing import Fit, summarise_fit
from peerrank.rounds.store import Store

ORIGIN = "http://localhost"
RUBRIC = pd.DataFrame({"criterion": ["Argument", "Style"], "max": [10, 5], "weight": [3, 1]})
FIRST_NAMES = ["Ana", "Bram", "Chiara", "Dev", "Eva", "Finn", "Gia", "Hana", "Ivo", "Jadwiga", "Kofi", "Lena"]
LAST_NAMES = ["Ruiz", "Okafor", "Minji", "Patel", "Novak", "Walsh", "Russo", "Sato", "Petrov", "Moreau"]


def make_roster(size=8, **columns):
    names = [f"{FIRST_NAMES[number % 12]} {LAST_NAMES[(number + number // 12) % 10]}" for number in range(size)]
    ids = [f"stu{number:03}" for number in range(size)]
    return pd.DataFrame({"student": ids, "name": names, "email": [f"{id}@example.edu" for id in ids], **columns})


def write_work(folder, names):
    """Write an essay under each name. The nth has n stars, which tell a test whose it is and how good."""
    folder.mkdir(exist_ok=True)
    for number, name in enumerate(names):
        (folder / f"{name}.txt").write_text("An essay. " + "*" * number)
    return folder


def start_round(tmp_path, size=8, **options):
    roster = options.pop("roster", make_roster(size))
    if "work" not in options:
        options["work"] = write_work(tmp_path / "handed-in", roster["student"])
    if not {"rank", "pairs", "rubric"} & set(options):
        options["rubric"] = RUBRIC
    return peerrank.Round.init(tmp_path / "round", roster=roster, **{"reviews": 3, **options})


class InProcess:
    """Stands in for the server's second process."""

    failure = ""

    def __init__(self, folder):
        self.folder = folder
        self.fit = Fit()

    def refit(self):
        with Store(self.folder) as store, store.reading() as state:
            self.fit = summarise_fit(state, grade_round(state))

    def release(self):
        with Store(self.folder) as store:
            return release_round(store)


class Site:
    """The pages of a round, as their scripts see them."""

    def __init__(self, folder):
        self.round = peerrank.Round(folder)
        self.store = Store(Path(folder))
        self.background = InProcess(Path(folder))
        # A real server deals with an unseeded generator, which would make these tests differ from run to run.
        with mock.patch("numpy.random.default_rng", return_value=np.random.default_rng(0)):
            self.app = create_app(self.store, self.background, [ORIGIN])
        self.client = self.app.test_client()

    def path_of(self, person):
        with self.store.reading() as state:
            prefix = "staff" if state.members[person].role == "staff" else "r"
            return f"/{prefix}/{state.secrets[person]}/"

    def get(self, person, route):
        return self.client.get(self.path_of(person) + route)

    def post(self, person, route, **body):
        return self.client.post(self.path_of(person) + route, json=body)

    def take(self, person, **body):
        """Ask for work, and return the review with the `stars` of each piece, or None."""
        review = self.post(person, "next", **body).json["review"]
        if review is not None:
            routes = [f"reviews/{review['number']}/work/{shown}/0" for shown in range(len(review["files"]))]
            review["stars"] = [self.get(person, route).json["text"].count("*") for route in routes]
        return review

    def answer(self, person, review, **changes):
        """Answer as a careful reviewer would: the more stars, the better."""
        stars = review["stars"]
        if len(stars) > 1:
            body = {"places": [sum(other >= own for other in stars) for own in stars]}
        else:
            body = {"scores": [min(stars[0] + review["number"] % 2, 10), min(stars[0] // 2, 5)]}
        reply = self.post(person, f"reviews/{review['number']}/answer", **body | changes)
        assert reply.status_code == 200, reply.text

    def do_share(self, person, **changes):
        """Answer all that is dealt to the person, and return the stars of the pieces."""
        seen = []
        while review := self.take(person):
            self.answer(person, review, **changes)
            seen += review["stars"]
        return seen

    def do_all(self, but=(), **changes):
        with self.store.reading() as state:
            reviewers = [member.id for member in state.present("reviewer") if member.id not in but]
        return {person: self.do_share(person, **changes) for person in reviewers}


@contextmanager
def serving(folder, port=0):
    """Run `peerrank round serve`, and yield its process and the staff's link."""
    command = [sys.executable, "-m", "peerrank", "round", "serve", str(folder), "--port", str(port)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server, server.stdout.readline().split()[-1]
        finally:
            server.kill()
