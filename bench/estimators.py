"""The public estimators: their speed beside the peers, the gain from a refit, and their growth with size.

Both sides of a race start from the same Python lists of text ids.
"""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bench.accuracy import crowd_kit
from bench.measure import best_time, print_table, run_parts
from peerrank.estimators import RankingResult, bradley_terry, plackett_luce

PAIRS_PER_ITEM = 20
PAIRS_PER_RATER = 10
"""These two stay fixed while a study grows."""


class Votes(NamedTuple):
    winners: list[str]
    losers: list[str]
    raters: list[str]


def simulate_votes(n_items: int, n_pairs: int, spread: float = 1.0) -> Votes:
    """Simulate Bradley-Terry outcomes between items whose qualities have this standard deviation."""
    rng = np.random.default_rng(0)
    quality = rng.normal(0, spread, n_items)
    first = rng.integers(n_items, size=n_pairs)
    second = (first + rng.integers(1, n_items, size=n_pairs)) % n_items
    won = rng.logistic(size=n_pairs) < quality[first] - quality[second]
    n_raters = n_pairs // PAIRS_PER_RATER
    items = np.array([f"item{number}" for number in range(n_items)], dtype=object)
    raters = np.array([f"rater{number}" for number in range(n_raters)], dtype=object)
    return Votes(
        winners=items[np.where(won, first, second)].tolist(),
        losers=items[np.where(won, second, first)].tolist(),
        raters=raters[rng.integers(n_raters, size=n_pairs)].tolist(),
    )


def warm_time(work: Callable[[], Any]) -> tuple[float, Any]:
    """Return the best time of `work` once its kernels are loaded, and its result."""
    work()
    return best_time(work, repeats=1000, budget=3)


def race(work: str, peer_name: str, peer: Callable[[], pd.Series], ours: Callable[[], RankingResult]) -> list[Any]:
    """Time a peer and peerrank, compare their scores, and return a row of the table."""
    our_seconds, result = warm_time(ours)
    peer_seconds, peer_scores = best_time(peer, repeats=1000, budget=3)
    assert result.converged
    answer = "all scores equal"
    if peer_scores.nunique() > 1:
        answer = f"Spearman {pd.Series(result.scores, result.items).corr(peer_scores, method='spearman'):.3f}"
    return [work, peer_name, 1000 * peer_seconds, 1000 * our_seconds, f"{peer_seconds / our_seconds:.1f}x", answer]


def against_evalica(n_items: int, n_pairs: int, spread: float = 1.0, tie_share: float = 0.0) -> list[Any]:
    """Race evalica's Bradley-Terry on simulated pairs."""
    import evalica

    winners, losers, _ = simulate_votes(n_items, n_pairs, spread)
    ties = (np.random.default_rng(1).random(n_pairs) < tie_share).tolist()
    outcomes = [evalica.Winner.Draw if is_tie else evalica.Winner.X for is_tie in ties]
    work = f"Bradley-Terry, {n_items:,} items ({n_items - len(set(winners))} with no win), {n_pairs:,} pairs"
    return race(
        f"{work}, {tie_share:.0%} ties" if tie_share else work,
        "evalica",
        lambda: evalica.bradley_terry(winners, losers, outcomes).scores,
        lambda: bradley_terry(winners, losers, ties=ties if tie_share else None),
    )


def against_choix(data: Path, alpha: float) -> list[Any]:
    """Race choix's Plackett-Luce on a simulated class.

    Without `alpha` choix raises, since some items never lose. The smaller it is, the longer choix takes.
    """
    import choix

    lines = (data / "simulated/class1000.pgf").read_text(encoding="utf-8").splitlines()
    # A line holds the task, the rater, and then three words for each item: its id, its score and a separator.
    rankings = [line.split()[2::3] for line in lines]

    def peer() -> pd.Series:
        codes, names = pd.factorize(np.array(rankings, dtype=object).ravel())
        return pd.Series(choix.ilsr_rankings(len(names), codes.reshape(len(lines), -1).tolist(), alpha=alpha), names)

    peer_name = f"choix `ilsr_rankings`, alpha {alpha}"
    return race("Plackett-Luce, class1000", peer_name, peer, lambda: plackett_luce(rankings))


def against_crowd_kit(data: Path) -> list[Any]:
    """Race crowd-kit's Bradley-Terry with reliabilities on real pairs. Both sides start from a DataFrame."""
    frame = pd.read_csv(data / "reading_level/pairs.csv")
    return race(
        "Bradley-Terry with reliabilities, reading_level",
        "crowd-kit NoisyBradleyTerry",
        lambda: crowd_kit(frame),
        lambda: bradley_terry(frame["winner"], frame["loser"], raters=frame["rater"]),
    )


def speed(data: Path) -> None:
    """Print the time of each fit beside a peer library's."""

    def rows() -> Iterator[list[Any]]:
        yield against_evalica(10, 100)
        yield against_evalica(10, 100, tie_share=0.15)
        yield against_evalica(5000, 100_000)
        yield against_evalica(5000, 100_000, spread=0.5)
        yield against_evalica(130, 1_700_000)
        yield against_evalica(130, 1_700_000, tie_share=0.15)
        yield against_choix(data, 0.01)
        yield against_choix(data, 0.001)
        yield against_crowd_kit(data)

    print_table("Fits", ["Work", "Peer", "Peer, ms", "peerrank, ms", "Faster by", "The peer's answer"], rows())


def refit(_: Path) -> None:
    """Print the time of a refit after one new pair among 100,000, beside that of a fresh fit."""
    winners, losers, raters = simulate_votes(5000, 100_000)

    def row(name: str, raters: list[str] | None) -> list[Any]:
        earlier = bradley_terry(winners[:-1], losers[:-1], raters=raters and raters[:-1])
        fresh_seconds, fresh = warm_time(lambda: bradley_terry(winners, losers, raters=raters))
        seconds, result = warm_time(lambda: bradley_terry(winners, losers, raters=raters, start=earlier))
        difference = float(np.abs(result.scores - fresh.scores).max())
        return [name, 1000 * fresh_seconds, 1000 * seconds, f"{fresh_seconds / seconds:.1f}x", difference]

    rows = [row("Bradley-Terry", None), row("With reliabilities", raters)]
    print_table("A refit", ["Model", "Fresh, ms", "Refit, ms", "Faster by", "Largest difference"], rows)


def growth(_: Path) -> None:
    """Print how the time grows with ten times as many pairs, items and raters."""
    studies = [simulate_votes(n_pairs // PAIRS_PER_ITEM, n_pairs) for n_pairs in (10_000, 100_000, 1_000_000)]

    def row(name: str, with_raters: bool) -> list[Any]:
        small, medium, large = (
            1000 * warm_time(partial(bradley_terry, winners, losers, raters=raters if with_raters else None))[0]
            for winners, losers, raters in studies
        )
        return [name, small, medium, large, f"{medium / small:.1f}x", f"{large / medium:.1f}x"]

    header = ["Model", "10,000 pairs, ms", "100,000", "A million", "First ratio", "Second ratio"]
    print_table("Growth", header, [row("Bradley-Terry", False), row("With reliabilities", True)])


if __name__ == "__main__":
    run_parts(__doc__, {"speed": speed, "refit": refit, "growth": growth})
