"""Camps of raters: where they are found and where not, and whether intervals allow for the raters being a sample."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import peerrank
from bench.accuracy import compare_with_rival, default_scores, evalica_scores, tau
from bench.measure import best_time, print_table, run_parts
from bench.simulate import simulate_class, simulate_tastes
from peerrank.grading.auto.camps.search import find_camps

SEEDS = 40
"""The number of simulated classes of each design."""
SPLITS = 20
"""The number of random halvings of a study's raters."""
OTHER_SETS = [
    "mooc_hkust/scores.csv",
    "r2r/scores.csv",
    "r2r/rankings.pgf",
    "emotion/scores.csv",
    "cj_calculus/pairs.csv",
    "cj_calculus/expert_pairs.csv",
    "reading_level/pairs.csv",
    "llmfao/crowd-comparisons.csv",
]
READING_OPTIONS = {"llmfao/crowd-comparisons.csv": {"sides": ["left", "right"], "value": "winner"}}
"""That file names each side twice, by a number and by a name, so the reader asks which is meant."""


def studies(data: Path) -> Iterator[tuple[str, pd.DataFrame]]:
    """Yield the name and the pairs of each published study of comparative judgement."""
    for name in pd.read_csv(data / "cj-studies/published.csv")["study"]:
        pairs = pd.read_csv(data / f"cj-studies/{name}.csv", dtype=str)
        yield name, pairs.set_axis(["rater", "winner", "loser"], axis=1)


def real(data: Path) -> None:
    """Print the camps that are found in real data, and how the result then compares with plain Bradley-Terry."""

    def row(name: str, judgements: Any) -> list[Any]:
        result = peerrank.grade(judgements, **READING_OPTIONS.get(name, {}))
        if result.camps is None:
            return [name, "none", "", "", ""]
        sizes = " and ".join(map(str, result.raters["camp"].value_counts().sort_index()))
        between = result.camps.pivot(index=["task", "item"], columns="camp", values="score").corr().iloc[0, 1]
        with_evalica = np.nan
        if not isinstance(judgements, Path):
            strength = result.items["item"].map(evalica_scores(judgements))
            with_evalica = float(result.items["score"].corr(np.log(strength)))
        doubted = int(result.raters["flag"].isin(["careless", "reversed"]).sum())
        return [name, sizes, float(between), with_evalica, doubted]

    sets = [*studies(data), *((name, data / name) for name in OTHER_SETS)]
    header = ["Data", "Camps", "Correlation between them", "Headline with evalica BT", "Careless or reversed"]
    print_table("Camps in real data", header, (row(name, judgements) for name, judgements in sets))


def simulated(_: Path) -> None:
    """Print how often camps are found in simulated classes, with and without real ones."""

    def row(name: str, raters: int, items: int, reviews: int, **tastes: float) -> list[str]:
        cells = [name, f"{raters} x {reviews} of {items}"]
        for view in ("scores", "rankings", "pairs"):
            right = []
            for seed in range(SEEDS):
                tables, camp, _ = simulate_tastes(raters, items, reviews, seed=seed, **tastes)
                split = find_camps(peerrank.read(tables[view]).questions[0])
                if split is not None:
                    # Which camp is numbered first does not matter.
                    share = np.mean(split.camp == camp.to_numpy())
                    right.append(max(share, 1 - share))
            cells.append(f"{len(right) / SEEDS:.0%}" + (f" ({np.mean(right):.0%})" if right else ""))
        return cells

    tastes: dict[str, dict[str, float]] = {
        "One taste": {"share": 0},
        "One taste, 30% careless": {"share": 0, "careless": 0.3},
        "Everybody careless": {"share": 0, "careless": 1},
        "10% opposite": {"share": 0.1},
        "40% opposite": {"share": 0.4},
        "40% unrelated": {"share": 0.4, "correlation": 0},
    }
    designs = [(12, 8, 8), (80, 80, 4), (100, 100, 6), (60, 30, 10)]
    rows = (row(name, *design, **taste) for name, taste in tastes.items() for design in designs)
    header = ["Class", "Raters x reviews of items", "Scores", "Rankings", "Pairs"]
    print_table("Simulated classes with camps found (and raters in the right one)", header, rows)


def halves(data: Path) -> None:
    """Print how often two halves of a study's raters agree within their intervals."""

    def share_within_intervals(pairs: pd.DataFrame, seed: int) -> float:
        judges = np.random.default_rng(seed).permutation(np.sort(pairs["rater"].unique()))
        half = pairs["rater"].isin(judges[::2])
        first = peerrank.grade(pairs[half]).items.set_index("item")
        second = peerrank.grade(pairs[~half]).items.set_index("item")
        half_width = np.hypot(first["high"] - first["low"], (second["high"] - second["low"]).reindex(first.index)) / 2
        return ((first["score"] - second["score"]).abs() / half_width).dropna().le(1).mean()

    # These are the studies with 50 judges or more, whose halves are large enough for narrow intervals.
    large = [(name, pairs) for name, pairs in studies(data) if pairs["rater"].nunique() >= 50]
    rows = (
        [name, f"{np.mean([share_within_intervals(pairs, seed) for seed in range(SPLITS)]):.0%}"]
        for name, pairs in large
    )
    print_table(
        "Items whose scores from two halves of the judges agree within their joint 95%", ["Study", "Held"], rows
    )


def accuracy(data: Path) -> None:
    """Print the default's agreement with the truth on real rankings and pairs, beside plain Bradley-Terry's."""

    def row(file: str) -> list[str]:
        path = data / file
        truth = pd.read_csv(path.with_name("truth.csv"), index_col="item")["truth"]
        plain = peerrank.grade(path, method="bt", reliability=False, intervals=False).items.set_index("item")
        return [file, *compare_with_rival(tau, truth, default_scores(path), plain["score"], plain["task"])]

    rows = map(row, ["r2r/rankings.pgf", "cj_calculus/pairs.csv", "reading_level/pairs.csv"])
    print_table("Tau-b with the truth, ± a standard error", ["Data", "auto", "Plain Bradley-Terry", "Difference"], rows)


def cost(_: Path) -> None:
    """Print the time that the search for camps takes, beside that of the whole of `grade`."""

    def row(raters: int, view: str) -> list[Any]:
        course = simulate_class(raters, 5)
        judgements = peerrank.read(course.scores if view == "scores" else course.rankings())
        search = best_time(lambda: find_camps(judgements.questions[0]), 2)[0]
        return [f"{raters:,} x 5, {view}", search, best_time(lambda: peerrank.grade(judgements), 1)[0]]

    rows = (row(raters, view) for raters in (10_000, 100_000) for view in ("scores", "rankings"))
    print_table("Time on simulated classes", ["Class", "Search for camps, s", "All of `grade`, s"], rows)


if __name__ == "__main__":
    run_parts(__doc__, {"real": real, "simulated": simulated, "halves": halves, "accuracy": accuracy, "cost": cost})
