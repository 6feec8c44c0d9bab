"""The audit's sample, and the precision that follows from it. Each domain is a stratum."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from peerrank.stats.arrays import Ints
from peerrank.stats.proportion import proportion

CRITERIA = ("accuracy", "context", "relevance")
ALL_CRITERIA = "all three"
ALL_DOMAINS = "(all)"


def draw(domains: pd.Series, size: int, seed: int) -> Ints:
    """Places of up to `size` triples from each domain, in random order, so that a half-filled sheet is random too."""
    order = np.random.default_rng(seed).permutation(len(domains))
    shuffled = pd.Series(domains.to_numpy()[order])
    return np.asarray(order[shuffled.groupby(shuffled).cumcount() < size])


def precision_table(marks: pd.DataFrame, population: Mapping[str, int], interval: float) -> pd.DataFrame:
    """The share of triples that pass each criterion, over all domains and in each.

    `marks` has a triple's `domain` and, for each criterion, 1 if it passed, 0 if not, NaN if it was not judged.
    """
    criteria = marks[list(CRITERIA)]
    # Only fully judged triples: one that fails early is decided sooner than one that passes, which would bias this.
    marks = marks.assign(**{ALL_CRITERIA: criteria.min(axis=1, skipna=False)})
    overall, by_domain = [], []
    for criterion in (*CRITERIA, ALL_CRITERIA):
        counts = marks.groupby("domain")[criterion].agg(["sum", "count"]).query("count > 0")
        passed, judged = counts["sum"].to_numpy(), counts["count"].to_numpy()
        share = np.array([population[domain] for domain in counts.index], dtype=float)
        share /= share.sum()
        # Small domains are oversampled, so each counts by its size, and the interval by Kish's effective sample.
        effective = 1 / (share**2 / judged).sum() if len(counts) else 0.0
        value = float(np.round((share * passed / judged).sum(), 12))
        overall.append((ALL_DOMAINS, criterion, *proportion(value * effective, effective, interval), judged.sum()))
        by_domain += [(name, criterion, *proportion(yes, n, interval), n) for name, yes, n in counts.itertuples()]
    rows = overall + (sorted(by_domain, key=lambda row: row[0]) if len(population) > 1 else [])
    table = pd.DataFrame(rows, columns=["domain", "criterion", "precision", "low", "high", "judged"])
    return table.assign(note=np.where(table["judged"] == 0, "undefined: no triple was judged on it", ""))
