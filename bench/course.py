"""A term's grades: the mark for reviewing beside Moodle's rule, reliability carried forward, and the cost of a run."""

import tempfile
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import mannwhitneyu

import peerrank
from bench.measure import best_time, print_table, process_usage, run_parts, script
from bench.simulate_term import KINDS, RUBRIC, deadline, reviewers, reviews, write_term
from peerrank.courses.review_quality import p_careful
from peerrank.courses.reviewing import CREDIT_FOR_DOING


class ClassDesign(NamedTuple):
    reviews_each: int
    maxima: list[int]
    reviewer_options: dict[str, float]


def moodle(item: np.ndarray, rater: np.ndarray, shares: np.ndarray, strictness: int = 5) -> np.ndarray:
    """Return each rater's mean mark under Moodle Workshop's "comparison with the best assessment".

    The best review of an item is the one nearest to the mean, and every review is marked by its distance from that.
    """
    marks = np.empty(len(item))
    for rows in pd.Series(item).groupby(item).indices.values():
        scores = 100 * shares[rows]
        # Each review is compared with every review and, in the last column, with their mean.
        gaps = np.abs(scores[:, None] - np.vstack([scores, scores.mean(axis=0)]))
        distance = (gaps**3 / (strictness * np.maximum(scores.var(axis=0), 0.01))).mean(axis=2).round(4)
        best = np.flatnonzero(distance[:, -1] == distance[:, -1].min())
        marks[rows] = np.clip(100 - distance[:, best].min(axis=1), 0, 100)
    return np.bincount(rater, marks) / np.bincount(rater)


def ours(item: np.ndarray, rater: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Return each rater's mark, as a student who did every review on time."""
    return (100 * (CREDIT_FOR_DOING + (1 - CREDIT_FOR_DOING) * p_careful(item, rater, shares))).round(2)


def auc(marks: np.ndarray, careful: np.ndarray) -> float:
    """Return the probability that a careful reviewer is marked above a careless one."""
    return float(mannwhitneyu(marks[careful], marks[~careful]).statistic / careful.sum() / (~careful).sum())


def reviewing(data: Path) -> None:
    """Compare how well our mark and Moodle's tell careful reviewers from careless ones."""
    rubric = [maximum for maximum, _ in RUBRIC.values()]
    designs = {
        "rubric, 4 reviews": ClassDesign(4, rubric, {}),
        "rubric, 3 reviews": ClassDesign(3, rubric, {}),
        "rubric, 2 reviews": ClassDesign(2, rubric, {}),
        "rubric, 4 reviews, twice the noise": ClassDesign(4, rubric, {"noise": 0.18}),
        "rubric, 4 reviews, 40% careless": ClassDesign(4, rubric, {"careless": 0.4}),
        "one score of 10, 3 reviews": ClassDesign(3, [10], {}),
        "the same, random over the whole scale": ClassDesign(3, [10], {"floor": 0}),
        "one score of 10, 5 reviews": ClassDesign(5, [10], {}),
        "one score of 100, 3 precise reviews, no bias": ClassDesign(3, [100], {"noise": 0.05, "bias": 0}),
    }
    auc_rows = []
    mean_rows = []
    for name, design in designs.items():
        kind, our_marks, moodle_marks = _mark_simulated_classes(design)
        is_careful = np.isin(kind, ["careful", "harsh"])
        everyone = np.ones(len(kind), dtype=bool)
        aucs = []
        for is_compared in (everyone, kind != "harsh", ~np.isin(kind, ["full marks", "class mean"])):
            aucs += [auc(marks[is_compared], is_careful[is_compared]) for marks in (our_marks, moodle_marks)]
        auc_rows.append([name, *aucs])
        means = [f"{our_marks[kind == label].mean():.0f} / {moodle_marks[kind == label].mean():.0f}" for label in KINDS]
        mean_rows.append([name, *means])
    header = ["class", "ours", "Moodle", "ours, without the harsh", "Moodle", "ours, random only", "Moodle"]
    print_table("AUC of careful against careless reviewers, in 20 simulated classes of 100", header, auc_rows)
    print_table("Mean mark, ours / Moodle's", ["class", *KINDS], mean_rows)
    _compare_on_planted_reviewers(pd.read_csv(data / "mooc_hkust/scores.csv"))


def _mark_simulated_classes(design: ClassDesign) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the kind of each reviewer in 20 classes of 100, with our mark and Moodle's for them."""
    rng = np.random.default_rng(0)
    kinds = []
    our_marks = []
    moodle_marks = []
    for _ in range(20):
        people = reviewers(rng, 100, **design.reviewer_options)
        item, rater, scores, _ = reviews(rng, people, design.reviews_each, design.maxima)
        kinds.append(people.kind)
        our_marks.append(ours(item, rater, scores / design.maxima))
        moodle_marks.append(moodle(item, rater, scores / design.maxima))
    return np.concatenate(kinds), np.concatenate(our_marks), np.concatenate(moodle_marks)


def _compare_on_planted_reviewers(table: pd.DataFrame) -> None:
    """Replace the scores of a fifth of real reviewers, and tell those from the rest, who may be careless too."""
    table = table.drop_duplicates(["rater", "item"])
    item, _ = pd.factorize(table["item"])
    rater, _ = pd.factorize(table["rater"])
    real = table["score"].to_numpy(float)
    rng = np.random.default_rng(0)
    fakes = {
        "full marks": real.max(),
        "class mean": real.mean().round(),
        "shuffled": rng.permutation(real),
        "class mean, give or take 1": real.mean().round() + rng.integers(-1, 2, len(real)),
    }
    rows = []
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
    """Measure what the mark for the work gains from carrying reviewers' weights through a term."""
    weights = np.array([weight for _, weight in RUBRIC.values()])
    shares = weights / weights.sum()
    errors = []
    for seed in range(8):
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            essays = write_term(folder, 100, 6, seed)
            grades = peerrank.course(_write_course(folder, 6)).grades
            work = grades.pivot(index="student", columns="assignment", values="work")
            for number, essay in enumerate(essays, 1):
                alone = peerrank.grade(folder / f"essay{number}.csv", rubric=folder / "rubric.csv").items
                alone = alone[alone["question"] == "total"].set_index("item").reindex(work.index)
                truth = 100 * essay.quality @ shares
                estimates = alone["mean"], alone["score"], work[f"Essay {number}"]
                errors.append([number, *((estimate - truth).std() for estimate in estimates)])
    header = ["assignment", "plain mean", "grade alone", "course"]
    rows = pd.DataFrame(errors, columns=header).groupby("assignment").mean().itertuples()
    print_table("SD of the error in the mark for the work, out of 100, in 8 simulated classes of 100", header, rows)


def scale(_: Path) -> None:
    """Time a large term beside ten runs of `grade`. One score is the harder case, as `grade` fits every criterion."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_term(folder, 2000, 10)
        file = _write_course(folder, 10)
        essays = [folder / f"essay{number}.csv" for number in range(1, 11)]

        def time_in_python(**options: Path) -> tuple[float, float]:
            grade_seconds, _ = best_time(lambda: [peerrank.grade(essay, **options) for essay in essays], 1)
            course_seconds, _ = best_time(lambda: peerrank.course(file).grades, 1)
            return course_seconds, grade_seconds

        peerrank.grade(essays[0], value="Style")  # Any compiling happens here.
        seconds = {"a rubric, in Python": time_in_python(rubric=folder / "rubric.csv")}
        for essay in essays:
            pd.read_csv(essay).drop(columns=list(RUBRIC)[1:]).to_csv(essay, index=False)
        file.write_text(file.read_text().replace('rubric = "rubric.csv"', "scale = [0, 10]"))
        seconds["one score, in Python"] = time_in_python()
        course_run = process_usage([script("peerrank"), "course", file, "--out", folder / "course"])
        grade_runs = [
            process_usage([script("peerrank"), "grade", essay, "--out", folder / "grade"]) for essay in essays
        ]
        seconds["one score, the commands with --out"] = course_run.seconds, sum(run.seconds for run in grade_runs)
    rows = [[how, together, apart, together / apart] for how, (together, apart) in seconds.items()]
    title = f"2,000 students and 10 assignments, in seconds. The command peaks at {course_run.megabytes:.0f} MB"
    print_table(title, ["", "course", "ten runs of grade", "ratio"], rows)


def pages(_: Path, students: int = 2000, essays: int = 10) -> None:
    """Time the saving of a large term with and without comments, from which every name has to be removed."""
    comment = (
        "The argument is clear, and it will convince most readers. I would mark the second section lower, as it leans "
        "on one long quotation and never says what follows from it. Add a source for the figures on page 3, and cut "
        "the summary at the end. Best wishes, "
    )
    rows = []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_term(folder, students, essays)
        file = _write_course(folder, essays)
        for essay in folder.glob("essay*.csv"):
            table = pd.read_csv(essay)
            table.assign(Comments=comment + table["Reviewer"]).to_csv(essay, index=False)
        for how, keys in ("without comments", ""), ("with comments", 'comments = "Comments"\n'):
            file.write_text(file.read_text().replace("review_share", f"{keys}review_share"))
            grading_seconds, result = best_time(partial(peerrank.course, file), 1)
            saving_seconds, _ = best_time(partial(result.save, folder / "out"), 1)
            rows.append([how, grading_seconds, saving_seconds, (folder / "out/report.html").stat().st_size / 1e6])
    title = f"{students:,} students and {essays} assignments, with comments of 50 words"
    print_table(title, ["", "grading, s", "saving, s", "report.html, MB"], rows)


if __name__ == "__main__":
    run_parts(__doc__, {"reviewing": reviewing, "carry": carry, "scale": scale, "pages": pages})
