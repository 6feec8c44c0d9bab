"""A large class from its file to its saved report, as whole commands.

To compare with an earlier release, set the environment variable RELEASED to the `src` folder of a checkout of it.
"""

import os
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bench.measure import print_table, process_usage, run_parts
from bench.simulate import SCALE, simulate_class

CRITERIA = ["Argument", "Evidence", "Structure", "Style", "Sources"]
ROUNDS = 4
"""How often each version runs. Any compiling happens in the first round, which is then not the shortest."""


class Measurement(NamedTuple):
    reviews: str
    version: str
    seconds: float
    report_megabytes: float
    n_items: str
    rmse: float


def time_grading(source: str | None, *arguments: Any, **environment: Any) -> float:
    """Return the seconds that `peerrank grade` takes, run from this `source` folder or else as installed."""
    if source:
        environment = {"PYTHONPATH": source} | environment
    # An installed package has its bytecode, so no run should be timed while Python compiles the source.
    environment["PYTHONDONTWRITEBYTECODE"] = ""
    settings = [f"{name}={value}" for name, value in environment.items()]
    return process_usage(["env", *settings, sys.executable, "-m", "peerrank", "grade", *arguments, "--quiet"]).seconds


def sources_by_version() -> dict[str, str | None]:
    sources: dict[str, str | None] = {"Now": None}
    if "RELEASED" in os.environ:
        sources["Earlier release"] = os.environ["RELEASED"]
    return sources


def race_versions(path: Path, *flags: Any) -> dict[str, float]:
    """Return each version's shortest time to grade a file. The results are saved beside it, in a folder a version.

    The versions take turns, so that a change in the machine's speed affects them alike.
    """
    seconds = defaultdict(list)
    for _ in range(ROUNDS):
        for version, source in sources_by_version().items():
            seconds[version].append(time_grading(source, path, *flags, "--out", path.parent / version))
    return {version: min(times) for version, times in seconds.items()}


def measure_class(students: int) -> list[Measurement]:
    """Grade a simulated class with five reviews a student, and measure each version's time, report and error."""
    course = simulate_class(students, 5)
    measurements = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "class.csv")
        course.scores.to_csv(path, index=False)
        for version, seconds in race_versions(path).items():
            items = pd.read_csv(Path(folder, version, "items.csv"))
            megabytes = Path(folder, version, "report.html").stat().st_size / 1e6
            rmse = float(np.sqrt(np.mean((items["score"] - items["item"].map(course.truth)) ** 2)))
            measurements.append(Measurement(f"{5 * students:,}", version, seconds, megabytes, f"{len(items):,}", rmse))
    return measurements


def simulate_criteria(students: int) -> pd.DataFrame:
    """Return five reviews a student, in which each criterion is the review's overall score with noise of one point."""
    reviews = simulate_class(students, 5).scores
    overall = reviews.pop("score")
    rng = np.random.default_rng(1)
    for criterion in CRITERIA:
        reviews[criterion] = (overall + rng.normal(size=len(reviews))).round().clip(*SCALE).astype(int)
    return reviews


def print_beside_first(rows: list[Measurement]) -> None:
    header = ["Reviews", "Version", "Seconds", "Report, MB", "Rows of items.csv", "RMSE", "Time over the first row's"]
    print_table("A simulated class", header, ([*row, row.seconds / rows[0].seconds] for row in rows))


def large(_: Path) -> None:
    """Compare the versions on 100,000 reviews."""
    print_beside_first(measure_class(20_000))


def million(_: Path) -> None:
    """Compare a million reviews with 100,000."""
    print_beside_first([*measure_class(20_000), *measure_class(200_000)])


def rubric(_data: Path) -> None:
    """Compare the versions on 20,000 reviews of five criteria, with a rubric and as five separate questions."""
    reviews = simulate_criteria(4000)
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "class.csv")
        rubric_path = Path(folder, "rubric.csv")
        reviews.to_csv(path, index=False)
        pd.DataFrame({"criterion": CRITERIA, "max": SCALE[1]}).to_csv(rubric_path, index=False)
        for case, flags in (("With a rubric", ["--rubric", rubric_path]), ("Without one", [])):
            seconds_by_version = race_versions(path, *flags)
            for version, seconds in seconds_by_version.items():
                rows.append([case, version, seconds, seconds / seconds_by_version["Now"]])
    print_table("20,000 simulated reviews of five criteria", ["Case", "Version", "Seconds", "Time over today's"], rows)


def first_run(_: Path) -> None:
    """Measure how much longer a run takes while Numba's cache is empty."""

    def row(version: str, source: str | None) -> list[Any]:
        with tempfile.TemporaryDirectory() as cache:
            cold = time_grading(source, "examples/class/reviews.csv", NUMBA_CACHE_DIR=cache)
            warm = time_grading(source, "examples/class/reviews.csv", NUMBA_CACHE_DIR=cache)
        return [version, cold - warm]

    rows = (row(version, source) for version, source in sources_by_version().items())
    print_table("Compiling on a first run", ["Version", "Seconds"], rows)


if __name__ == "__main__":
    run_parts(__doc__, {"large": large, "rubric": rubric, "million": million, "first-run": first_run})
