"""Benchmarks of `peerrank.coefficients` on simulated data: speed beside its peers, and the coverage of Kendall's W."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from pathlib import Path
from timeit import Timer
from typing import Any, SupportsFloat

import krippendorff
import numpy as np
from scipy.stats import spearmanr
from sklearn.metrics import cohen_kappa_score
from statsmodels.stats import inter_rater

from bench.measure import print_table, run_parts
from peerrank.coefficients import cohen_kappa, fleiss_kappa, kendall_w, krippendorff_alpha
from peerrank.stats.arrays import Floats

Row = tuple[Any, ...]
ROUNDS = 7
"""How often the contestants take turns, so that a busy moment falls on all of them. Each one's best round counts."""
ROUND_SECONDS = 0.05
RUNS = 1_000
"""The simulated tables behind each figure of coverage."""
GRADE_CUTS = (-1.0, -0.3, 0.5, 1.2)
"""Where normal scores are cut into five grades."""
RACE_COLUMNS = ["peer, ms", "peerrank, ms", "times as fast", "without the interval", "difference in value"]


def _simulate(
    rng: np.random.Generator,
    items: int,
    raters: int,
    correlation: float = 0.7,
    missing: float = 0.0,
    cuts: tuple[float, ...] = GRADE_CUTS,
) -> Floats:
    """Return normal scores with this correlation between raters, as grades if there are `cuts`."""
    scores = correlation**0.5 * rng.normal(size=(items, 1)) + (1 - correlation) ** 0.5 * rng.normal(
        size=(items, raters)
    )
    if cuts:
        scores = np.digitize(scores, cuts) + 1.0
    return np.where(rng.random(scores.shape) < missing, np.nan, scores)


def _race(theirs: Callable[[], SupportsFloat], ours: Callable[..., SupportsFloat]) -> Row:
    """Return the cells of `RACE_COLUMNS`. The peer gives a value alone, and peerrank an interval too."""
    difference = abs(float(theirs()) - float(ours()))
    timers = [Timer(work) for work in (theirs, ours, partial(ours, interval=None))]
    n_calls = max(1, int(ROUND_SECONDS / timers[0].timeit(1)))
    rounds = [[timer.timeit(n_calls) / n_calls for timer in timers] for _ in range(ROUNDS)]
    peer, with_interval, value_alone = np.min(rounds, axis=0).tolist()
    return 1000 * peer, 1000 * with_interval, peer / with_interval, peer / value_alone, difference


def cohen(_data: Path) -> None:
    """Race Cohen's kappa against scikit-learn's, on lists of text and on arrays of whole numbers."""
    words = np.array(["", "poor", "weak", "fair", "good", "excellent"])

    def rows() -> Iterator[Row]:
        for items in (200, 10_000, 1_000_000):
            grades = _simulate(np.random.default_rng(0), items, 2).T.astype(np.int64)
            for labels, (a, b) in ("text", words[grades].tolist()), ("numbers", grades):
                yield f"{items:,}", labels, *_race(partial(cohen_kappa_score, a, b), partial(cohen_kappa, a, b))

    print_table("Cohen's kappa beside scikit-learn", ["items", "labels", *RACE_COLUMNS], rows())


def alpha(_data: Path) -> None:
    """Race Krippendorff's alpha against the krippendorff package, each on a table laid out as it expects."""

    def rows() -> Iterator[Row]:
        for items, raters in (12, 4), (50, 3), (200, 3), (500, 3), (2_000, 5), (100_000, 5):
            table = _simulate(np.random.default_rng(0), items, raters, missing=0.1)
            for level in "nominal", "ordinal", "interval", "ratio":
                theirs = partial(krippendorff.alpha, table.T.copy(), level_of_measurement=level)
                yield f"{items:,} × {raters}", level, *_race(theirs, partial(krippendorff_alpha, table, level=level))
        table = _simulate(np.random.default_rng(0), 50, 3, missing=0.1, cuts=()).round(2)
        theirs = partial(krippendorff.alpha, table.T.copy(), level_of_measurement="interval")
        yield "50 × 3, measurements", "interval", *_race(theirs, partial(krippendorff_alpha, table, level="interval"))

    title = "Krippendorff's alpha beside krippendorff, on five grades with 10% missing"
    print_table(title, ["items × raters", "level", *RACE_COLUMNS], rows())


def fleiss(_data: Path) -> None:
    """Race Fleiss' kappa against statsmodels', with both starting from the raters' answers."""

    def by_statsmodels(table: Floats) -> float:
        return inter_rater.fleiss_kappa(inter_rater.aggregate_raters(table)[0])

    def rows() -> Iterator[Row]:
        for items in (30, 200, 100_000):
            table = _simulate(np.random.default_rng(0), items, 5)
            yield f"{items:,} × 5", *_race(partial(by_statsmodels, table), partial(fleiss_kappa, table))

    print_table("Fleiss' kappa beside statsmodels", ["items × raters", *RACE_COLUMNS], rows())


def coverage(_data: Path) -> None:
    """Print how often the 95% interval of Kendall's W holds the W of the population's Spearman correlation."""
    rng = np.random.default_rng(1)
    sizes = (5, 10, 30, 100)
    designs: dict[str, tuple[int, float, tuple[float, ...]]] = {
        "2 raters": (2, 0.0, ()),
        "20 raters": (20, 0.0, ()),
        "4 raters, five grades": (4, 0.0, GRADE_CUTS),
        "4 raters, two grades, one rare": (4, 0.0, (1.2,)),
        "5 raters, 30% missing": (5, 0.3, ()),
        "12 raters, 75% missing": (12, 0.75, ()),
    }

    def share_covered(simulate: Callable[[], Floats], spearman: float) -> float:
        covered = []
        for _ in range(RUNS):
            table = simulate()
            result = kendall_w(table)
            if not np.isnan(result.value):
                k = _raters_per_item(table)
                covered.append(result.low <= (1 + (k - 1) * spearman) / k <= result.high)
        return float(np.mean(covered))

    def rows() -> Iterator[Row]:
        for (name, (raters, missing, cuts)), correlation in product(designs.items(), (0.0, 0.3, 0.7, 0.95)):
            spearman = spearmanr(_simulate(rng, 1_000_000, 2, correlation, cuts=cuts)).statistic
            simulators = [partial(_simulate, rng, items, raters, correlation, missing, cuts) for items in sizes]
            yield name, correlation, *(share_covered(simulate, spearman) for simulate in simulators)

    print_table("Coverage of Kendall's W", ["design", "correlation", *(f"{items} items" for items in sizes)], rows())


def _raters_per_item(table: Floats) -> float:
    """Return the k of Kendall's W, which counts a rating if another rater shares that item and a second one."""
    rated = (~np.isnan(table)).astype(np.int64)
    are_partners = (rated.T @ rated > 1) & ~np.eye(table.shape[1], dtype=bool)
    reviews = np.count_nonzero(rated * (rated @ are_partners), axis=1)
    return float(reviews[reviews > 0].mean())


if __name__ == "__main__":
    run_parts(__doc__, {"cohen": cohen, "alpha": alpha, "fleiss": fleiss, "coverage": coverage})
