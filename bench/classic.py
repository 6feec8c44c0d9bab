"""The classic methods: the time of a whole command, growth with size, and likeness to the 2014 toolkit."""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import peerrank
from bench.measure import print_table, process_usage, run_parts, script
from bench.simulate import simulate_class

BARE = {"reliability": False, "intervals": False}
VARIANTS = [
    "MAL",
    "MAL --borda",
    "MAL --kemen",
    "MALS",
    "BT",
    "BT --model_ties",
    "THUR",
    "THUR --model_ties",
    "PL",
    "PL --model_ties",
    "SCAVG",
    "NCS",
]


def start(data: Path) -> None:
    """Print the time of a whole `peergrader` process, beside that of importing its libraries."""
    with tempfile.TemporaryDirectory() as folder:
        floor = [sys.executable, "-c", "import numba, pandas"]
        ours = [script("peergrader"), "-i", (data / "simulated/class150.pgf").resolve(), "-m"]
        commands = [floor, [*ours, "MAL"], [*ours, "BT"]]
        seconds = np.full(len(commands), np.inf)
        for _ in range(6):
            seconds = np.minimum(seconds, [process_usage(words, Path(folder)).seconds for words in commands])
    names = ['`python -c "import numba, pandas"`', "`peergrader` on class150", "the same with `-m BT`"]
    rows = [(name, time, f"{time / seconds[0]:.2f}x") for name, time in zip(names, seconds, strict=True)]
    print_table("Whole warm process", ["Command", "s", "Ratio"], rows)


def growth(data: Path) -> None:
    """Print how the time of each method grows with ten times as many graders, and its peak memory."""

    def rows(folder: Path) -> Iterator[list[Any]]:
        for variant in VARIANTS:
            commands = [[script("peergrader"), "-i", f"{size}.pgf", "-m", *variant.split()] for size in sizes]
            _, tenth, whole = [process_usage(command, folder) for command in commands]
            yield [
                variant,
                tenth.seconds,
                whole.seconds,
                f"{whole.seconds / tenth.seconds:.1f}x",
                round(whole.megabytes),
            ]

    sizes = (100, 10_000, 100_000)  # The first is there to compile.
    with tempfile.TemporaryDirectory() as name:
        for size in sizes:
            Path(name, f"{size}.pgf").write_text(simulate_class(size, 5).pgf(), encoding="utf-8")
        header = ["Method", "10,000 graders, s", "100,000 graders, s", "Ratio", "Peak MB"]
        print_table("`peergrader` with reliabilities, 5 items a grader", header, rows(Path(name)))


def toolkit(data: Path) -> None:
    """Print how closely each method's scores match those that the 2014 toolkit gave."""

    def rows() -> Iterator[list[Any]]:
        for path in sorted((data / "simulated/toolkit-output").glob("*.iter1_docscores.txt")):
            name, variant, _ = path.stem.split(".")
            old = pd.read_csv(path, sep=" ", skiprows=1, names=["item", "score"], index_col="item")["score"]
            options = {"method": variant.split("_")[0], "borda": "borda" in variant, **BARE}
            new = peerrank.grade(data / f"simulated/{name}.pgf", **options).items.set_index("item")["score"]
            yield [name, variant, "equal" if (new - old).abs().max() < 5.1e-5 else f"{new.corr(old):.4f}"]

    print_table("Against the 2014 toolkit at `-iter 1`", ["Class", "Method", "Correlation"], rows())


if __name__ == "__main__":
    run_parts(__doc__, {"start": start, "growth": growth, "toolkit": toolkit})
