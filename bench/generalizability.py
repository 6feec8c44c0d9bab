"""Benchmarks of `agree --facet` on simulated scores: how close G comes to the truth with gaps, and what it costs."""

import tempfile
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import peerrank
from bench.measure import best_time, print_table, run_parts

Row = tuple[Any, ...]
Variances = Mapping[str, float]
"""The variance of each effect, by its factors' initials: `i` item, `r` rater, `s` station and `o` occasion."""
COLUMNS = {"i": "item", "r": "rater", "s": "station", "o": "occasion"}
ONE_FACET = {"i": 1.0, "r": 0.3, "s": 0.3, "ir": 0.1, "is": 0.35, "rs": 0.05, "irs": 0.5}
TWO_FACETS = ONE_FACET | {"o": 0.1, "io": 0.1, "iso": 0.1, "irs": 0.1, "irso": 0.4}
NESTED = {"i": 1.0, "s": 0.3, "ir": 0.4, "is": 0.35, "irs": 0.5}
"""With no effect of a rater apart from the item, each item has raters of its own."""
STUDIES = {
    "40 items, 4 raters, 3 stations": ((40, 4, 3), ONE_FACET),
    "100 items, 4 raters, 3 stations": ((100, 4, 3), ONE_FACET),
    "300 items, 2 raters, 2 stations": ((300, 2, 2), ONE_FACET),
    "100 items, 3 raters, 4 stations, 2 occasions": ((100, 3, 4, 2), TWO_FACETS),
    "100 items, 3 raters nested in each, 3 stations": ((100, 3, 3), NESTED),
    "100 items, 4 raters, 3 stations that differ greatly": ((100, 4, 3), ONE_FACET | {"s": 4.0}),
}
MISSING = 0.3
"""The share of the cells that are emptied at random."""
RUNS = 300
"""The simulated studies behind each figure."""
TIMED = {
    "4 raters, 5 stations": ((5_000, 4, 5), ONE_FACET),
    "2 raters, 2 stations": ((25_000, 2, 2), ONE_FACET),
    "4 raters, 5 stations, 2 occasions": ((2_500, 4, 5, 2), TWO_FACETS),
}
"""Each of these has 100,000 scores."""


def simulate_scores(rng: np.random.Generator, shape: tuple[int, ...], variances: Variances) -> pd.DataFrame:
    """Return a complete long table, in which each score is a sum of normal effects."""
    factors = list(COLUMNS)[: len(shape)]
    score = np.zeros(shape)
    for effect, variance in variances.items():
        effect_shape = [size if factor in effect else 1 for factor, size in zip(factors, shape, strict=True)]
        score += rng.normal(scale=variance**0.5, size=effect_shape)
    levels = [[f"{factor}{level}" for level in range(size)] for factor, size in zip(factors, shape, strict=True)]
    table = pd.MultiIndex.from_product(levels, names=[COLUMNS[factor] for factor in factors]).to_frame(index=False)
    if "r" not in variances:
        table["rater"] += table["item"]
    return table.assign(score=score.ravel())


def true_g(shape: tuple[int, ...], variances: Variances) -> float:
    """Return G of the complete design from the variances that were simulated."""
    size = dict(zip(COLUMNS, shape, strict=False)) | {"i": 1}
    with_items = [effect for effect in variances if "i" in effect]
    total = sum(variances[effect] / np.prod([size[factor] for factor in effect]) for effect in with_items)
    return float(variances["i"] / total)


def estimated_g(table: pd.DataFrame, shape: tuple[int, ...]) -> float:
    """Return the G that `agree` gives for a complete design of this shape."""
    facets = list(COLUMNS.values())[2 : len(shape)]
    design = peerrank.agree(table, facet=facets, coefficients=[], consensus=None, raters=False).design
    assert design is not None
    return float(design.set_index(["raters", *facets])["g"][shape[1:]])


def gaps(_data: Path) -> None:
    """Compare G with the truth, from complete scores and from the same scores with cells missing."""

    def rows() -> Iterator[Row]:
        for name, (shape, variances) in STUDIES.items():
            rng = np.random.default_rng(0)
            estimates = []
            for _ in range(RUNS):
                table = simulate_scores(rng, shape, variances)
                with_gaps = table[rng.random(len(table)) >= MISSING]
                estimates.append((estimated_g(with_gaps, shape), estimated_g(table, shape)))
            truth = true_g(shape, variances)
            errors = np.array(estimates) - truth
            yield name, truth, errors[:, 0].mean(), *np.abs(errors).mean(axis=0)

    header = ["design", "true G", "mean error", "mean absolute error", "the same without gaps"]
    print_table(f"G with {MISSING:.0%} of the cells missing", header, rows())


def speed(_data: Path) -> None:
    """Time `agree` on one file of grades, with its facets and with an item at each level as an item of its own."""

    def rows() -> Iterator[Row]:
        for name, (shape, variances) in TIMED.items():
            table = simulate_scores(np.random.default_rng(0), shape, variances)
            facets = list(COLUMNS.values())[2 : len(shape)]
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder, "scores.csv")
                table.assign(score=(table["score"] + 5).round().clip(1, 9)).to_csv(path, index=False)
                plain, _ = best_time(partial(peerrank.agree, path, item=["item", *facets]))
                faceted, _ = best_time(partial(peerrank.agree, path, facet=facets))
            yield name, plain, faceted, faceted / plain

    print_table("100,000 scores", ["design", "plain, s", "with facets, s", "times as long"], rows())


if __name__ == "__main__":
    run_parts(__doc__, {"gaps": gaps, "speed": speed})
