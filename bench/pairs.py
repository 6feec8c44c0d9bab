"""Pairs: the figures of comparative judgement, biases in an arena's votes, the next round, and speed."""

import os
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit
from scipy.stats import kendalltau

import peerrank
from bench.measure import best_time, print_table, process_usage, run_parts
from peerrank.data.questions import Rankings
from peerrank.grading.pairs.reliability import compute_figures
from peerrank.grading.pairs.votes import Votes

SEEDS = int(os.environ.get("SEEDS", "30"))
LENGTH = "length_a,length_b"

# This script times arena-rank.
# Its own reweighting of rare pairs is off, as we have none. The second run is timed, after JAX has compiled.
ARENA_RANK = """
import sys, time, pandas as pd
from arena_rank.models.contextual_bradley_terry import ContextualBradleyTerry
from arena_rank.utils.data_utils import ContextualPairDataset
votes = pd.read_csv(sys.argv[1]).eval("length = length_a - length_b")
for _ in range(2):
    began = time.perf_counter()
    data = ContextualPairDataset.from_pandas(votes, ["length"], reweighted=False)
    result = ContextualBradleyTerry(len(data.competitors), 1).compute_ratings_and_cis(data)
    list(map(float, result["rating_upper"]))
print(time.perf_counter() - began)
"""


def simulate_arena(
    seed: int, models: int = 12, votes: int = 6000, *, biased: bool = True, prompts: int = 0, judges: int = 50
) -> tuple[pd.DataFrame, pd.Series]:
    """Simulate an arena, and return its votes and the models' true log odds.

    Some models are shown first more often, and some write more. If `biased`, both win votes.
    With `prompts`, the votes reuse that many prompts, and each model is better at some than at others. Their column is
    named `batch`, so that `grade` uses it only when it is given as `cluster`.
    """
    rng = np.random.default_rng(seed)
    truth = rng.permutation(np.linspace(-1, 1, models))
    shown_first, wordiness = rng.normal(size=(2, models)) * [[1.2], [100]]
    first = rng.integers(models, size=votes)
    second = (first + rng.integers(1, models, size=votes)) % models
    p_first_is_left = expit(shown_first[first] - shown_first[second]) if biased else 0.5
    sides = np.where(rng.random(votes) < p_first_is_left, [first, second], [second, first])
    length = (600 + wordiness[sides] + rng.normal(0, 150, (2, votes))).round()
    prompt = rng.integers(prompts or votes, size=votes)
    log_odds_per_length = 0.003 if biased else 0.0
    left_advantage = 0.5 if biased else 0.0
    merit = truth[sides] + log_odds_per_length * length
    if prompts:
        merit += rng.normal(0, 0.7, (prompts, models))[prompt, sides]
        truth = truth / np.sqrt(1 + 0.346 * 2 * 0.7**2)  # Averaging over prompts flattens the odds by this much.
    won = rng.random(votes) < expit(merit[0] - merit[1] + left_advantage)
    names = np.array([f"m{number}" for number in range(models)], dtype=object)
    columns = {"judge": rng.integers(judges, size=votes), "model_a": names[sides[0]], "model_b": names[sides[1]]}
    columns |= {"winner": np.where(won, "model_a", "model_b"), "length_a": length[0], "length_b": length[1]}
    return pd.DataFrame(columns | {"batch": prompt}), pd.Series(truth - truth.mean(), names)


def judged(pairs: pd.DataFrame, truth: pd.Series, rng: np.random.Generator) -> pd.DataFrame:
    """Return the `pairs` with a winner drawn from Bradley-Terry's model of the `truth`."""
    p_left_wins = expit(pairs["left"].map(truth) - pairs["right"].map(truth))
    return pairs.assign(winner=np.where(rng.random(len(pairs)) < p_left_wins, "left", "right"))


def random_rounds(truth: pd.Series, rounds: int, rng: np.random.Generator, judges: int = 10) -> pd.DataFrame:
    """Simulate rounds of random pairs, each of which compares every item once."""
    left, right = np.concatenate([rng.permutation(truth.index) for _ in range(rounds)]).reshape(-1, 2).T
    raters = [f"j{number}" for number in rng.integers(judges, size=len(left))]
    return judged(pd.DataFrame({"rater": raters, "left": left, "right": right}), truth, rng)


def true_scores(items: int, sd: float, rng: np.random.Generator) -> pd.Series:
    """Draw the items' true log odds."""
    return pd.Series(rng.normal(0, sd, items), [f"e{number}" for number in range(items)])


def tau(items: pd.DataFrame, truth: pd.Series) -> float:
    """Return Kendall's tau-b between a result's scores and the truth."""
    return kendalltau(items["score"], items["item"].map(truth)).statistic


def covered(items: pd.DataFrame, truth: pd.Series) -> float:
    """Return the share of a result's intervals that hold the truth."""
    return items["item"].map(truth).between(items["low"], items["high"]).mean()


def published(data: Path) -> None:
    """Print how far our SSR and split-half lie from each study's published figures, and what they cost in time."""
    rows = []
    ssr_gaps = []
    split_half_gaps = []
    for study in pd.read_csv(data / "cj-studies/published.csv").itertuples():
        judgements = peerrank.read(data / f"cj-studies/{study.study}.csv")
        total_seconds, result = best_time(partial(peerrank.grade, judgements), 2)
        figures_seconds, _ = best_time(partial(_figures_alone, judgements.questions[0]))
        ours = result.questions[0]
        ssr_gaps.append(float(abs(ours["ssr"] - study.ssr)))
        split_half_gaps.append(float(abs(ours["split_half"] - study.split_half)))
        slowdown = total_seconds / (total_seconds - figures_seconds)
        has_camps = result.camps is not None
        rows.append(
            [study.study, ssr_gaps[-1], split_half_gaps[-1], study.adaptive, ours["adaptive"], has_camps, slowdown]
        )
    header = ["Study", "Gap in SSR", "Gap in split-half", "Adaptive", "Found so", "Camps", "Time with over without"]
    print_table("Against the published figures", header, rows)
    print(f"\nLargest gap in SSR: {max(ssr_gaps):.4f}")
    print(f"Median gap in split-half: {np.median(split_half_gaps):.4f}")


def _figures_alone(pairs: Rankings) -> None:
    compute_figures(Votes.from_rankings(pairs), pairs.item_task, len(pairs.raters), anonymous=False, seed=0)


def biases(_: Path) -> None:
    """Print what correcting for position and length gains, and whether intervals hold when prompts are reused."""

    def tau_row(name: str, **options: Any) -> list[Any]:
        taus = []
        for seed in range(SEEDS // 2):
            votes, truth = simulate_arena(seed)
            taus.append(tau(peerrank.grade(votes, intervals=False, **options).items, truth))
        return [name, float(np.mean(taus))]

    def coverage_row(name: str, *, biased: bool, **options: Any) -> list[str]:
        shares = []
        for seed in range(SEEDS // 2):
            votes, truth = simulate_arena(seed, biased=biased, prompts=40)
            true_elo = 1000 + 400 / np.log(10) * truth
            shares.append(covered(peerrank.grade(votes, elo=True, **options).items, true_elo))
        return [name, f"{np.mean(shares):.0%}"]

    rows = [
        tau_row("Plain Bradley-Terry", method="bt"),
        tau_row("The default, which corrects for position"),
        tau_row("With --covariate", covariate=LENGTH),
    ]
    print_table("12 models, 6,000 votes, position and length bias", ["Fit", "Kendall's tau"], rows)
    rows = [
        coverage_row("The default", biased=False),
        coverage_row("With --cluster", biased=False, cluster="batch"),
        coverage_row("Biased votes, with --covariate and --cluster", biased=True, cluster="batch", covariate=LENGTH),
    ]
    print_table("40 reused prompts", ["Fit", "95% intervals cover"], rows)


def rounds(_: Path) -> None:
    """Print the accuracy of pairs chosen by `--next-pairs`, beside that of as many random pairs, and of more."""

    def study(sd: float, seed: int) -> list[float]:
        rng = np.random.default_rng(seed)
        truth = true_scores(60, sd, rng)
        random_votes = random_rounds(truth, 20, rng)
        votes = random_votes[:120]
        for count in (90, 90, 90, 60):
            next_pairs = peerrank.grade(votes, next_pairs=count, seed=seed).next_pairs
            votes = pd.concat([votes, judged(next_pairs, truth, rng)])
        items = peerrank.grade(votes).items
        return [
            tau(items, truth),
            tau(peerrank.grade(random_votes[:450], intervals=False).items, truth),
            tau(peerrank.grade(random_votes, intervals=False).items, truth),
            covered(items, (truth - truth.mean()) / truth.std(ddof=0)),
        ]

    def row(sd: float) -> list[float]:
        return [sd, *np.mean([study(sd, seed) for seed in range(SEEDS)], axis=0).tolist()]

    header = ["SD", "Tau, 15 chosen", "15 random", "20 random", "95% intervals cover"]
    print_table("60 items: comparisons an item, of which the first 4 are random", header, map(row, (2, 1)))


def forecast(_: Path) -> None:
    """Print the forecast of further votes, as a multiple of the number that was really needed."""
    votes_per_round = 50

    def figures(votes: pd.DataFrame, n_rounds: int, wanted: float) -> dict[str, Any]:
        options = {"method": "bt", "intervals": False, "target_reliability": wanted}
        return peerrank.grade(votes[: votes_per_round * n_rounds], **options).questions[0]

    def row(sd: float, rounds_now: int, wanted: float) -> list[Any]:
        ratios = []
        for seed in range(SEEDS // 3):
            rng = np.random.default_rng(seed)
            votes = random_rounds(true_scores(2 * votes_per_round, sd, rng), 80, rng)
            grid = np.arange(rounds_now, 81, 8)
            reached = np.maximum.accumulate([figures(votes, n_rounds, wanted)["ssr"] for n_rounds in grid])
            votes_needed = votes_per_round * (np.interp(wanted, reached, grid) - rounds_now)
            ratios.append(figures(votes, rounds_now, wanted)["more_needed"] / votes_needed)
        return [sd, rounds_now, wanted, float(np.median(ratios)), float(np.median(np.abs(np.array(ratios) - 1)))]

    rows = (row(*case) for case in [(1, 10, 0.85), (1, 20, 0.9), (1.5, 10, 0.9), (2, 10, 0.9), (2, 20, 0.95)])
    header = ["SD", "Comparisons now", "Wanted", "Median", "Median error"]
    print_table("The forecast over what was needed", header, rows)


def speed(_: Path) -> None:
    """Print our time on a million votes beside arena-rank's.

    The variable ARENA_RANK_PYTHON names a Python that has arena-rank, which pins its own JAX. Without it, only
    our time is printed.
    """
    votes = simulate_arena(0, 100, 1_000_000, judges=50_000)[0].drop(columns="batch")
    ways: dict[str, dict[str, Any]] = {"with --no-reliability": {"reliability": False}, "and judging 50,000 voters": {}}
    rows = [
        [f"peerrank, {name}", best_time(partial(peerrank.grade, votes, covariate=LENGTH, **way), 2)[0]]
        for name, way in ways.items()
    ]
    if python := os.environ.get("ARENA_RANK_PYTHON"):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "votes.csv")
            votes.to_csv(path, index=False)
            rows.append(["arena-rank", float(process_usage([python, "-c", ARENA_RANK, path]).output.split()[-1])])
    print_table("A million votes, 100 models, a covariate: from a frame to intervals", ["Tool", "Seconds"], rows)


if __name__ == "__main__":
    parts = {"published": published, "biases": biases, "rounds": rounds, "forecast": forecast, "speed": speed}
    run_parts(__doc__, parts)
