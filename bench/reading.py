"""The time to read judgements: a million from CSV and PGF beside pandas, the cost of evidence, and DataFrames."""

import tempfile
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd

import peerrank
from bench.measure import best_time, print_table, run_parts
from peerrank.io import api
from peerrank.io.pgf import pgf_text
from peerrank.io.plain.layouts import find_layout
from peerrank.io.plain.weighing import Reading
from peerrank.io.table import RawTable


def ids(prefix: str, codes: np.ndarray) -> np.ndarray:
    return np.array([f"{prefix}{code:06d}" for code in range(codes.max() + 1)], dtype=object)[codes]


def reviews(raters: int, items: int, each: int = 5) -> pd.DataFrame:
    """Simulated: every rater has `each` different items."""
    random = np.random.default_rng(0)
    steps = np.cumsum(random.integers(1, items // each, (raters, each)), axis=1)
    item = (random.integers(0, items, (raters, 1)) + steps) % items
    return pd.DataFrame({"rater": ids("r", np.repeat(np.arange(raters), each)), "item": ids("i", item.ravel())})


def files(_: Path) -> None:
    random = np.random.default_rng(1)
    whole = random.integers(1, 11, 1_000_000)
    few, many = reviews(2_000, 50_000, 500), reviews(200_000, 200_000)
    tables = {
        "200,000 raters and items, whole scores": many.assign(score=whole),
        "2,000 raters, 50,000 items, whole scores": few.assign(score=whole),
        "2,000 raters, 50,000 items, all scores different": few.assign(score=random.normal(size=len(few))),
    }

    def rows(folder: Path) -> Iterator[list[Any]]:
        csv, pgf = folder / "scores.csv", folder / "scores.pgf"
        for name, table in tables.items():
            table.to_csv(csv, index=False)
            peer, _ = best_time(lambda: pd.read_csv(csv), 3)
            plain, _ = best_time(lambda: pd.read_csv(csv, dtype={"rater": object, "item": object}), 3)
            ours, read = best_time(lambda: peerrank.read(csv), 3)
            pgf.write_text(pgf_text(read.questions[0]), encoding="utf-8")
            ranked, _ = best_time(lambda: peerrank.read(pgf), 2)
            yield [name, peer, plain, ours, ours / peer, ours / plain, ranked, ranked / ours]

    header = ["A million scores", "read_csv (s)", "read_csv, Python strings (s)", "Our CSV (s)"]
    header += ["Ours / read_csv", "Ours / Python strings", "Our PGF (s)", "PGF / CSV"]
    with tempfile.TemporaryDirectory() as folder:
        print_table("Reading a file", header, rows(Path(folder)))


def evidence(_: Path) -> None:
    """Beside the same reading with every role given, and with the weighing and the account of columns switched off."""
    random = np.random.default_rng(3)
    long = reviews(2_000, 50_000, 500)
    item, rows = pd.factorize(long["item"])[0], len(long)
    truth = random.integers(2, 9, rows)
    scores = [truth[item] + random.integers(-1, 2, rows) for _ in range(3)]
    extras = {"row_id": np.arange(rows), "category": ids("c", item % 7), "seconds": random.integers(5, 900, rows)}
    wide = {"essay": ids("e", np.arange(rows)), "year": truth + 2010}
    wide |= {name: truth + random.integers(-1, 2, rows) for name in ("ana", "ben", "cho")}
    sides = {"script_chosen": ids("s", item % 900), "script_not_chosen": ids("s", (item + truth) % 900)}
    told = {"rater": "rater", "item": "item"}
    tables: dict[str, tuple[pd.DataFrame, dict[str, Any]]] = {
        "rater, item, score": (long.assign(score=scores[0]), {**told, "value": "score"}),
        "a rubric among other columns": (
            long.assign(**extras, wit=scores[0], pace=scores[1]),
            {**told, "value": ["wit", "pace"]},
        ),
        "a row a judgement, under other names": (
            long.set_axis(["taster_code", "bottle"], axis=1).assign(sweet=scores[0], sour=scores[1]),
            {"rater": "taster_code", "item": "bottle", "value": ["sweet", "sour"]},
        ),
        "a column a rater": (
            pd.DataFrame(wide),
            {"layout": "rater-columns", "item": "essay", "value": ["ana", "ben", "cho"]},
        ),
        "pairs under other names": (
            long[["rater"]].assign(**sides),
            {"layout": "winner-loser", "rater": "rater", "sides": list(sides)},
        ),
    }

    def by_names(table: RawTable, several: bool, _: Any) -> Reading:
        return Reading(table, find_layout(table, several))

    def row(csv: Path, name: str) -> list[Any]:
        table, options = tables[name]
        table.to_csv(csv, index=False)
        unaided, found = best_time(lambda: peerrank.read(csv), 4, 12)
        with (
            patch("peerrank.io.plain.best_reading", by_names),
            patch.object(import_module("peerrank.io.plain.assemble"), "account", lambda _: ({}, (), [])),
            patch.object(api, "with_ranks_found", lambda judgements, _: judgements),
        ):
            bare, given = best_time(lambda: peerrank.read(csv, **options), 4, 12)
        assert found.counts == given.counts
        return [name, bare, unaided, unaided / bare]

    header = ["A million rows of CSV", "No evidence (s)", "Unaided (s)", "Ratio"]
    with tempfile.TemporaryDirectory() as folder:
        print_table("Weighing the evidence", header, (row(Path(folder, "table.csv"), name) for name in tables))


def frames(_: Path) -> None:
    random = np.random.default_rng(2)
    winner = random.integers(0, 130, 1_700_000)
    loser = (winner + random.integers(1, 130, len(winner))) % 130
    tables = {
        "1.7 million pairs": pd.DataFrame({"winner": ids("m", winner), "loser": ids("m", loser)}),
        "250,000 labels": reviews(500, 50_000, 500).assign(label=ids("c", random.integers(0, 5, 250_000))),
        "25,000 labels": reviews(200, 8_000, 125).assign(label=random.integers(0, 2, 25_000)),
        "5,000 ranks": reviews(1_000, 1_000).assign(rank=np.tile(np.arange(1, 6), 1_000)),
    }

    def row(name: str, table: pd.DataFrame) -> list[Any]:
        least, _ = best_time(lambda: [pd.factorize(column) for _, column in table.items()])
        ours, _ = best_time(lambda: peerrank.read(table))
        return [name, 1000 * least, 1000 * ours]

    header = ["DataFrame", "pandas.factorize of each column (ms)", "peerrank.read (ms)"]
    print_table("Reading a DataFrame", header, (row(name, table) for name, table in tables.items()))


if __name__ == "__main__":
    run_parts(__doc__, {"files": files, "evidence": evidence, "frames": frames})
