"""What is read from a stored round. Run as a module, this writes the fixture of the present version of the format.

A fixture is a promise, so write one only for a new version. The people and their answers are simulated.
"""

import json
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from peerrank.rounds.store import FORMAT
from tests.rounds.classroom import Site, make_roster, start_round

FIXTURES = Path(__file__).parent / "fixtures"


def read_everything(site):
    """Return what each link shows, and the tables that no later model can change."""
    with site.store.reading() as state:
        people = {member.id: len(member.reviews) for member in state.present("reviewer")}
    seen = {}
    for person, n_reviews in people.items():
        home = site.get(person, "home").json
        replies = [site.get(person, f"reviews/{number + 1}") for number in range(n_reviews)]
        seen[site.path_of(person)] = {
            "home": {key: home[key] for key in ("title", "criteria", "deadline", "owed", "answered", "result")},
            "reviews": [reply.json and reply.json["review"] for reply in replies],
            "first work": site.get(person, "reviews/1/work/0/0").json,
        }
    status = site.round.status()
    tables = {
        "items": status.items.drop(columns="p_cutoff"),
        "comments": status.comments,
        "requests": status.requests.drop(columns="asked_at"),
    }
    return seen | {name: json.loads(table.to_json(orient="records")) for name, table in tables.items()}


def use_every_kind_of_event(site):
    site.post("stu000", f"reviews/{site.take('stu000')['number']}/skip")
    site.do_all(but=["stu005"], comments=["Très bien, but say why."])
    site.post("stu001", "reviews/1/answer", scores=[9.5, 4], comments=["Revised."])
    site.take("stu005")
    site.post("stu005", "reviews/1/draft", draft={"scores": ["7,", ""], "comments": ["Half"]}, version=0)
    site.round.adjust(deadline="2999-06-01T12:00:00+00:00", only="stu005", drop=["stu002", "stu003"])
    site.round.adjust(add="stu002", item="stu001", mark=[4, 2], hide=["2a", "3a"], show="3a")
    site.round.release()
    site.round.adjust(reopen=True)
    site.round.release()
    for person in ("stu000", "stu004"):
        site.post(person, "second-look", text="Please look again.")
    site.round.adjust(item="stu004", mark=[8, 4], reply="Agreed.")


if __name__ == "__main__":
    fixture = FIXTURES / f"round-{FORMAT.version}"
    with TemporaryDirectory() as scratch:
        roster = make_roster(7, group=[*"AABBCC", ""], conflicts=["stu006", *[""] * 6])
        start_round(Path(scratch), roster=roster, individual=True, cutoff=40, deadline="2999-01-01T12:00:00+00:00")
        site = Site(Path(scratch, "round"))
        with site.store:
            use_every_kind_of_event(site)
            everything = read_everything(site)
        shutil.copytree(Path(scratch, "round"), fixture / "round")
    (fixture / "expected.json").write_text(json.dumps(everything, indent=1), encoding="utf-8")
