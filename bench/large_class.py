"""A large class from its file to its saved report, as whole commands. RELEASED names the `src` of the first release."""

import os
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bench.measure import best_time, print_table, process_usage, run_parts
from bench.simulate import simulate_class


def command(source: str | None, *words: Any, **variables: Any) -> float:
    settings = [
        f"{name}={value}" for name, value in ({"PYTHONPATH": source} if source else {}).items() | variables.items()
    ]
    return process_usage(["env", *settings, sys.executable, "-m", "peerrank", "grade", *words, "--quiet"]).seconds


def versions() -> dict[str, str | None]:
    return {"Now": None} | ({"First release": os.environ["RELEASED"]} if "RELEASED" in os.environ else {})


def measured(students: int, version: str, source: str | None) -> list[Any]:
    course = simulate_class(students, 5)
    with tempfile.TemporaryDirectory() as name:
        path, out = Path(name, "class.csv"), Path(name, "out")
        course.scores[:500].to_csv(path, index=False)
        command(source, path, "--out", out)  # Any compiling happens in this small run.
        course.scores.to_csv(path, index=False)
        seconds, _ = best_time(lambda: command(source, path, "--out", out), 4, 35)
        items, size = pd.read_csv(out / "items.csv"), (out / "report.html").stat().st_size
    error = np.sqrt(np.mean((items["score"] - items["item"].map(course.truth)) ** 2))
    return [f"{5 * students:,}", version, seconds, size / 1e6, f"{len(items):,}", float(error)]


def print_beside_first(rows: list[list[Any]]) -> None:
    header = ["Reviews", "Version", "Seconds", "Report, MB", "Rows of items.csv", "RMSE", "Time over the first row's"]
    print_table("A simulated class", header, ([*row, row[2] / rows[0][2]] for row in rows))


def large(_: Path) -> None:
    print_beside_first([measured(20_000, *one) for one in versions().items()])


def million(_: Path) -> None:
    print_beside_first([measured(students, "Now", None) for students in (20_000, 200_000)])


def first_run(_: Path) -> None:
    def row(version: str, source: str | None) -> list[Any]:
        with tempfile.TemporaryDirectory() as cache:
            cold, warm = (command(source, "examples/class/reviews.csv", NUMBA_CACHE_DIR=cache) for _ in range(2))
        return [version, cold - warm]

    print_table("Compiling on a first run", ["Version", "Seconds"], (row(*one) for one in versions().items()))


if __name__ == "__main__":
    run_parts(__doc__, {"large": large, "million": million, "first-run": first_run})
