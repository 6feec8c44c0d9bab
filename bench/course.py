"""A term's grades: the mark for reviewing beside Moodle's rule, reliability carried forward, and the cost of a run."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import mannwhitneyu

import peerrank
from bench.measure import best_time, print_table, process_usage, run_parts, script
from bench.simulate_term import KINDS, RUBRIC, deadline, reviewers, reviews, write_term
from peerrank.courses.diligence import p_careful
from peerrank.courses.reviewing import FOR_DOING


def moodle(item: np.ndarray, rater: np.ndarray, shares: np.ndarray, strictness: int = 5) -> np.ndarray:
    """Workshop's "comparison with the best assessment": each review by its distance from the one nearest the mean."""
    marks = np.empty(len(item))
    for rows in pd.Series(item).groupby(item).indices.values():
        own = 100 * shares[rows]
        gaps = np.abs(own[:, None] - np.vstack([own, own.mean(axis=0)]))
        distance = (gaps**3 / (strictness * np.maximum(own.var(axis=0), 0.01))).mean(axis=2).round(4)
        best = np.flatnonzero(distance[:, -1] == distance[:, -1].min())
        marks[rows] = np.clip(100 - distance[:, best].min(axis=1), 0, 100)
    return np.bincount(rater, marks) / np.bincount(rater)


def ours(item: np.ndarray, rater: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The mark of a student who did every review on time."""
    return (100 * (FOR_DOING + (1 - FOR_DOING) * p_careful(item, rater, shares))).round(2)


def auc(marks: np.ndarray, careful: np.ndarray) -> float:
    """The chance that a careful reviewer is marked above a careless one."""
    return float(mannwhitneyu(marks[careful], marks[~careful]).statistic / careful.sum() / (~careful).sum())


def reviewing(data: Path) -> None:
    rubric = [top for top, _ in RUBRIC.values()]
    classes = {
        "rubric, 4 reviews": (4, rubric, {}),
        "rubric, 3 reviews": (3, rubric, {}),
        "rubric, 2 reviews": (2, rubric, {}),
        "rubric, 4 reviews, twice the noise": (4, rubric, {"noise": 0.18}),
        "rubric, 4 reviews, 40% careless": (4, rubric, {"careless": 0.4}),
        "one score of 10, 3 reviews": (3, [10], {}),
        "the same, random over the whole scale": (3, [10], {"floor": 0}),
        "one score of 10, 5 reviews": (5, [10], {}),
        "one score of 100, 3 precise reviews, no bias": (3, [100], {"noise": 0.05, "bias": 0}),
    }
    separation, by_kind = [], []
    for name, (each, maxima, details) in classes.items():
        rng, runs = np.random.default_rng(0), []
        for _ in range(20):
            people = reviewers(rng, 100, **details)
            item, rater, scores, _ = reviews(rng, people, each, maxima)
            runs.append((people.kind, ours(item, rater, scores / maxima), moodle(item, rater, scores / maxima)))
        kind, *marks = map(np.concatenate, zip(*runs, strict=True))
        careful, usual, varied = np.isin(kind, KINDS[:2]), kind != "harsh", ~np.isin(kind, KINDS[2:4])
        separation.append(
            [name, *(auc(one[rows], careful[rows]) for rows in (slice(None), usual, varied) for one in marks)]
        )
        by_kind.append([name, *(" / ".join(f"{one[kind == each].mean():.0f}" for one in marks) for each in KINDS)])
    header = ["class", "ours", "Moodle", "ours, without the harsh", "Moodle", "ours, random only", "Moodle"]
    print_table("AUC of careful against careless reviewers, in 20 simulated classes of 100", header, separation)
    print_table("Mean mark, ours / Moodle's", ["class", *KINDS], by_kind)
    _planted(pd.read_csv(data / "mooc_hkust/scores.csv"))


def _planted(table: pd.DataFrame) -> None:
    """Real reviewers, some careless themselves, against a fifth whose scores are replaced."""
    table = table.drop_duplicates(["rater", "item"])
    item, rater = (pd.factorize(table[role])[0] for role in ("item", "rater"))
    real, rng, rows = table["score"].to_numpy(float), np.random.default_rng(0), []
    fakes = {"full marks": real.max(), "class mean": real.mean().round(), "shuffled": rng.permutation(real)}
    fakes["class mean, give or take 1"] = real.mean().round() + rng.integers(-1, 2, len(real))
    for name, fake in fakes.items():
        careful = rng.random(rater.max() + 1) > 0.2
        shares = np.where(careful[rater], real, fake)[:, None] / real.max()
        rows.append([name, *(auc(rule(item, rater, shares), careful) for rule in (ours, moodle))])
    print_table("AUC on mooc_hkust, with careless reviewers planted", ["they give", "ours", "Moodle"], rows)


def _write_course(folder: Path, essays: int) -> Path:
    blocks = [
        f'[[assignment]]\nname = "Essay {n}"\nreviews = "essay{n}.csv"\nrubric = "rubric.csv"\nplan = "plan{n}.csv"\n'
        f'deadline = {deadline(n)}\nreview_share = 0.2\ncolumn = "Essay {n} ({4410 + n})"\n'
        for n in range(1, essays + 1)
    ]
    (folder / "course.toml").write_text("\n".join(['roster = "gradebook-export.csv"\n', *blocks]))
    return folder / "course.toml"


def carry(_: Path) -> None:
    shares = np.array([weight for _, weight in RUBRIC.values()]) / sum(weight for _, weight in RUBRIC.values())
    errors = []
    for seed in range(8):
        with tempfile.TemporaryDirectory() as name:
            rounds = write_term(folder := Path(name), 100, 6, seed)
            term = peerrank.course(_write_course(folder, 6)).grades.pivot(
                index="student", columns="assignment", values="work"
            )
            for n, one in enumerate(rounds, 1):
                alone = peerrank.grade(folder / f"essay{n}.csv", rubric=folder / "rubric.csv").items
                alone = alone[alone["question"] == "total"].set_index("item").reindex(term.index)
                marks = alone["mean"], alone["score"], term[f"Essay {n}"]
                errors.append([n, *((mark - 100 * one.quality @ shares).std() for mark in marks)])
    rows = pd.DataFrame(errors).groupby(0).mean().itertuples()
    header = ["assignment", "plain mean", "grade alone", "course"]
    print_table("SD of the error in the mark for the work, out of 100, in 8 simulated classes of 100", header, rows)


def scale(_: Path) -> None:
    """One score is the harder case: with a rubric, `grade` also fits each criterion."""
    with tempfile.TemporaryDirectory() as name:
        write_term(folder := Path(name), 2000, 10)
        file, essays = _write_course(folder, 10), [folder / f"essay{n}.csv" for n in range(1, 11)]

        def in_python(**options: Path) -> tuple[float, float]:
            apart = best_time(lambda: [peerrank.grade(essay, **options) for essay in essays], 1)[0]
            return best_time(lambda: peerrank.course(file).grades, 1)[0], apart

        peerrank.grade(essays[0], value="Style")  # Compiles.
        seconds = {"a rubric, in Python": in_python(rubric=folder / "rubric.csv")}
        for essay in essays:
            pd.read_csv(essay).drop(columns=list(RUBRIC)[1:]).to_csv(essay, index=False)
        file.write_text(file.read_text().replace('rubric = "rubric.csv"', "scale = [0, 10]"))
        seconds["one score, in Python"] = in_python()
        jobs = [("course", file), *(("grade", essay) for essay in essays)]
        whole, *each = (process_usage([script("peerrank"), *job, "--out", folder / job[0]]) for job in jobs)
        seconds["one score, the commands with --out"] = whole.seconds, sum(one.seconds for one in each)
    rows = [[how, term, apart, term / apart] for how, (term, apart) in seconds.items()]
    title = f"2,000 students and 10 assignments, in seconds. The command peaks at {whole.megabytes:.0f} MB"
    print_table(title, ["", "course", "ten runs of grade", "ratio"], rows)


if __name__ == "__main__":
    run_parts(__doc__, {"reviewing": reviewing, "carry": carry, "scale": scale})
