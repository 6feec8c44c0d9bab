"""A large class from its file to its saved report, as whole commands. RELEASED names the `src` of the first release."""

import os
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bench.measure import print_table, process_usage, run_parts
from bench.simulate import simulate_class


def command(source: str | None, *words: Any, **variables: Any) -> float:
    settings = [
        f"{name}={value}" for name, value in ({"PYTHONPATH": source} if source else {}).items() | variables.items()
    ]
    return process_usage(["env", *settings, sys.executable, "-m", "peerrank", "grade", *words, "--quiet"]).seconds


def versions() -> dict[str, str | None]:
    return {"Now": None} | ({"First release": os.environ["RELEASED"]} if "RELEASED" in os.environ else {})


def measured(students: int, sources: dict[str, str | None]) -> list[list[Any]]:
    rows, course = [], simulate_class(students, 5)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        course.scores.to_csv(folder / "class.csv", index=False)
        course.scores[:500].to_csv(folder / "small.csv", index=False)
        for version, source in sources.items():
            command(source, folder / "small.csv")  # Any compiling happens here.
            seconds = command(source, folder / "class.csv", "--out", folder / version)
            items, size = pd.read_csv(folder / version / "items.csv"), (folder / version / "report.html").stat().st_size
            error = np.sqrt(np.mean((items["score"] - items["item"].map(course.truth)) ** 2))
            rows.append([f"{5 * students:,}", version, seconds, size / 1e6, f"{len(items):,}", float(error)])
    return rows


HEADER = ["Reviews", "Version", "Seconds", "Report, MB", "Rows of items.csv", "RMSE"]


def large(_: Path) -> None:
    print_table("A simulated class", HEADER, measured(20_000, versions()))


def million(_: Path) -> None:
    print_table("A simulated class", HEADER, measured(200_000, {"Now": None}))


def first_run(_: Path) -> None:
    def row(version: str, source: str | None) -> list[Any]:
        with tempfile.TemporaryDirectory() as cache:
            cold, warm = (command(source, "examples/class/reviews.csv", NUMBA_CACHE_DIR=cache) for _ in range(2))
        return [version, cold - warm]

    print_table("Compiling on a first run", ["Version", "Seconds"], (row(*one) for one in versions().items()))


if __name__ == "__main__":
    run_parts(__doc__, {"large": large, "million": million, "first-run": first_run})
