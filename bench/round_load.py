"""A round's server under load: how long requests take in a class of 1,000, beside one of 100.

Fifty simulated students are active at once. Each opens their link, gets a piece, reads it, saves a draft and answers,
pausing briefly between requests. The round has a cutoff, and the rest have answered, so it is refitted throughout.
"""

import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx2
import numpy as np
import pandas as pd

import peerrank
from bench.measure import print_table, run_parts, script
from peerrank.rounds.dealing import NO_ESTIMATES
from peerrank.rounds.reviewing import submit_answer, take_next
from peerrank.rounds.store import Store

ACTIVE = 50
REVIEWS = 9
"""Each student's share, which keeps fifty of them busy for long enough to see many refits."""
MEAN_PAUSE_SECONDS = 0.4
"""This is far quicker than any person, but leaves the server short of saturation, where only the queue would show."""
MAX_RATIO = 3


def make_round(folder: Path, n_students: int) -> peerrank.Round:
    """Make a round in which all but the active students have done their share."""
    roster = pd.DataFrame({"student": [f"s{number:04}" for number in range(n_students)]})
    (folder / "work").mkdir()
    for student in roster["student"]:
        (folder / "work" / f"{student}.txt").write_text("This is a simulated essay. " * 400)
    rubric = pd.DataFrame({"criterion": ["Argument", "Style"], "max": [10, 5]})
    made = peerrank.Round.init(
        folder / "round", roster=roster, work=folder / "work", rubric=rubric, reviews=REVIEWS, cutoff=50
    )
    rng = np.random.default_rng(0)
    quality = rng.uniform(0.2, 0.9, n_students)
    with Store(folder / "round") as store, store.writing() as state:
        for reviewer in state.present("reviewer")[ACTIVE:]:
            while review := take_next(store, reviewer, NO_ESTIMATES, rng):
                seen = np.clip(quality[review.pieces[0].position] + rng.normal(0, 0.1), 0, 1)
                submit_answer(store, review, {"scores": [round(10 * seen), round(5 * seen)]})
    return made


def do_share(client: httpx2.Client, link: str, seed: int) -> list[float]:
    """Answer everything that is dealt to a link, and return the seconds that each request took."""
    rng = np.random.default_rng(seed)
    seconds = []

    def timed(route: str, body: dict[str, object] | None = None) -> httpx2.Response:
        time.sleep(rng.exponential(MEAN_PAUSE_SECONDS))
        began = time.perf_counter()
        reply = client.get(link + route) if body is None else client.post(link + route, json=body)
        seconds.append(time.perf_counter() - began)
        return reply.raise_for_status()

    timed("")
    while review := timed("next", {}).json()["review"]:
        answer = {"scores": rng.integers(2, [10, 5]).tolist(), "comments": ["A simulated comment. " * 20]}
        timed(f"reviews/{review['number']}/work/0/0")
        timed(f"reviews/{review['number']}/draft", {"draft": answer, "version": 0})
        timed(f"reviews/{review['number']}/answer", answer)
    return seconds


def measure(n_students: int) -> list[float]:
    """Return the number of requests, and their median, 95th percentile and longest time in milliseconds."""
    with tempfile.TemporaryDirectory() as name:
        made = make_round(Path(name), n_students)
        command = [script("peerrank"), "round", "serve", Path(name, "round"), "--port", "0"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                staff_link = server.stdout.readline().split()[-1]
                with httpx2.Client(trust_env=False, timeout=120, limits=httpx2.Limits(max_connections=None)) as client:
                    while client.get(staff_link + "overview").json()["is_fit_stale"]:
                        time.sleep(0.5)
                    links = made.links().people["link"][:ACTIVE]
                    with ThreadPoolExecutor(ACTIVE) as pool:
                        shares = pool.map(do_share, [client] * ACTIVE, links, range(ACTIVE))
                        milliseconds = 1000 * np.concatenate(list(shares))
            finally:
                server.terminate()
    return [len(milliseconds), *np.quantile(milliseconds, [0.5, 0.95, 1]).tolist()]


def latency(_: Path) -> None:
    """Print the times of requests in both classes, and fail if the larger one's slow requests are too slow."""
    small, large = measure(100), measure(1000)
    ratio = large[2] / small[2]
    header = ["Students", "Requests", "Median, ms", "95th percentile", "Longest", "95th, over that of 100"]
    print_table(f"{ACTIVE} students at once", header, [["100", *small, 1.0], ["1,000", *large, ratio]])
    if ratio > MAX_RATIO:
        raise SystemExit(f"The slowest 5% of requests must take at most {MAX_RATIO} times as long.")


if __name__ == "__main__":
    run_parts(__doc__, {"latency": latency})
