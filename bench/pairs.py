"""Pairs: the figures of comparative judgement, biases in an arena's votes, the next round, and speed."""

import os
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit
from scipy.stats import kendalltau

import peerrank
from bench.measure import best_time, print_table, process_usage, run_parts
from peerrank.grading.pairs.reliability import figures_of
from peerrank.grading.pairs.votes import votes_of

SEEDS = int(os.environ.get("SEEDS", "30"))
LENGTH = "length_a,length_b"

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
    """Votes and the true log odds. Some models are shown first more often, and some write more; both win votes.

    With `prompts`, each model is better at some than at others. Their column is `batch`, which is not used unaided.
    """
    rng = np.random.default_rng(seed)
    truth = rng.permutation(np.linspace(-1, 1, models))
    shown_first, wordiness = rng.normal(size=(2, models)) * [[1.2], [100]]
    one = rng.integers(models, size=votes)
    other = (one + rng.integers(1, models, size=votes)) % models
    sides = np.where(
        rng.random(votes) < expit(biased * (shown_first[one] - shown_first[other])), [one, other], [other, one]
    )
    length = (600 + wordiness[sides] + rng.normal(0, 150, (2, votes))).round()
    prompt = rng.integers(prompts or votes, size=votes)
    merit = truth[sides] + biased * 0.003 * length
    if prompts:
        merit += rng.normal(0, 0.7, (prompts, models))[prompt, sides]
        truth = truth / np.sqrt(1 + 0.346 * 2 * 0.7**2)  # Averaging over prompts flattens the odds by this much.
    won = rng.random(votes) < expit(merit[0] - merit[1] + biased * 0.5)
    names = np.array([f"m{number}" for number in range(models)], dtype=object)
    columns = {"judge": rng.integers(judges, size=votes), "model_a": names[sides[0]], "model_b": names[sides[1]]}
    columns |= {"winner": np.where(won, "model_a", "model_b"), "length_a": length[0], "length_b": length[1]}
    return pd.DataFrame(columns | {"batch": prompt}), pd.Series(truth - truth.mean(), names)


def judged(pairs: pd.DataFrame, truth: pd.Series, rng: np.random.Generator) -> pd.DataFrame:
    chance = expit(pairs["left"].map(truth) - pairs["right"].map(truth))
    return pairs.assign(winner=np.where(rng.random(len(pairs)) < chance, "left", "right"))


def random_rounds(truth: pd.Series, rounds: int, rng: np.random.Generator, judges: int = 10) -> pd.DataFrame:
    """Each round compares every item once."""
    left, right = np.concatenate([rng.permutation(truth.index) for _ in range(rounds)]).reshape(-1, 2).T
    raters = [f"j{number}" for number in rng.integers(judges, size=len(left))]
    return judged(pd.DataFrame({"rater": raters, "left": left, "right": right}), truth, rng)


def true_scores(items: int, sd: float, rng: np.random.Generator) -> pd.Series:
    return pd.Series(rng.normal(0, sd, items), [f"e{number}" for number in range(items)])


def tau(items: pd.DataFrame, truth: pd.Series) -> float:
    return kendalltau(items["score"], items["item"].map(truth)).statistic


def covered(items: pd.DataFrame, truth: pd.Series) -> float:
    return items["item"].map(truth).between(items["low"], items["high"]).mean()


def published(data: Path) -> None:
    def row(study: Any) -> list[Any]:
        judgements = peerrank.read(data / f"cj-studies/{study.study}.csv")
        whole, result = best_time(lambda: peerrank.grade(judgements), 2)
        pairs, found = judgements.questions[0], result.questions[0]
        part = best_time(
            lambda: figures_of(votes_of(pairs), pairs.item_task, len(pairs.raters), anonymous=False, seed=0)
        )[0]
        gaps = (float(abs(found[name] - getattr(study, name))) for name in ("ssr", "split_half"))
        return [study.study, *gaps, study.adaptive, found["adaptive"], result.camps is not None, whole / (whole - part)]

    rows = list(map(row, pd.read_csv(data / "cj-studies/published.csv").itertuples()))
    header = ["Study", "Gap in SSR", "Gap in split-half", "Adaptive", "Found so", "Camps", "Time with over without"]
    print_table("Against the published figures", header, rows)
    print(f"\nLargest gap in SSR: {max(row[1] for row in rows):.4f}")
    print(f"Median gap in split-half: {np.median([row[2] for row in rows]):.4f}")


def biases(_: Path) -> None:
    arenas = [simulate_arena(seed) for seed in range(SEEDS // 2)]
    ways: dict[str, dict[str, Any]] = {
        "Plain Bradley-Terry": {"method": "bt"},
        "The default, which corrects for position": {},
        "With --covariate": {"covariate": LENGTH},
    }
    rows = (
        [
            name,
            float(
                np.mean([tau(peerrank.grade(votes, intervals=False, **way).items, truth) for votes, truth in arenas])
            ),
        ]
        for name, way in ways.items()
    )
    print_table("12 models, 6,000 votes, position and length bias", ["Fit", "Kendall's tau"], rows)

    def row(name: str, biased: bool, **way: Any) -> list[str]:
        arenas = (simulate_arena(seed, biased=biased, prompts=40) for seed in range(SEEDS // 2))
        shares = [
            covered(peerrank.grade(votes, elo=True, **way).items, 1000 + 400 / np.log(10) * truth)
            for votes, truth in arenas
        ]
        return [name, f"{np.mean(shares):.0%}"]

    cases: list[tuple[str, bool, dict[str, Any]]] = [
        ("The default", False, {}),
        ("With --cluster", False, {"cluster": "batch"}),
        ("Biased votes, with --covariate and --cluster", True, {"cluster": "batch", "covariate": LENGTH}),
    ]
    print_table("40 reused prompts", ["Fit", "95% intervals cover"], (row(*case[:2], **case[2]) for case in cases))


def rounds(_: Path) -> None:
    def study(sd: float, seed: int) -> list[float]:
        rng = np.random.default_rng(seed)
        truth = true_scores(60, sd, rng)
        random = random_rounds(truth, 20, rng)
        votes = random[:120]
        for count in (90, 90, 90, 60):
            votes = pd.concat(
                [votes, judged(peerrank.grade(votes, next_pairs=count, seed=seed).next_pairs, truth, rng)]
            )
        items = peerrank.grade(votes).items
        others = (tau(peerrank.grade(part, intervals=False).items, truth) for part in (random[:450], random))
        return [tau(items, truth), *others, covered(items, (truth - truth.mean()) / truth.std(ddof=0))]

    rows = ([sd, *map(float, np.mean([study(sd, seed) for seed in range(SEEDS)], axis=0))] for sd in (2, 1))
    header = ["SD", "Tau, 15 chosen", "15 random", "20 random", "95% intervals cover"]
    print_table("60 items: comparisons an item, of which the first 4 are random", header, rows)


def forecast(_: Path) -> None:
    def figures(votes: pd.DataFrame, wanted: float) -> dict[str, Any]:
        options = {"method": "bt", "intervals": False, "target_reliability": wanted}
        return peerrank.grade(votes, **options).questions[0]

    def row(sd: float, now: int, wanted: float) -> list[Any]:
        ratios = []
        for seed in range(SEEDS // 3):
            rng = np.random.default_rng(seed)
            votes, grid = random_rounds(true_scores(100, sd, rng), 80, rng), np.arange(now, 81, 8)
            reached = np.maximum.accumulate([figures(votes[: 50 * each], wanted)["ssr"] for each in grid])
            ratios.append(
                figures(votes[: 50 * now], wanted)["more_needed"] / (50 * (np.interp(wanted, reached, grid) - now))
            )
        return [sd, now, wanted, float(np.median(ratios)), float(np.median(np.abs(np.array(ratios) - 1)))]

    rows = (row(*case) for case in [(1, 10, 0.85), (1, 20, 0.9), (1.5, 10, 0.9), (2, 10, 0.9), (2, 20, 0.95)])
    print_table(
        "The forecast over what was needed", ["SD", "Comparisons now", "Wanted", "Median", "Median error"], rows
    )


def speed(_: Path) -> None:
    """ARENA_RANK_PYTHON names a Python that has arena-rank, which pins its own JAX."""
    votes = simulate_arena(0, 100, 1_000_000, judges=50_000)[0].drop(columns="batch")
    ways: dict[str, dict[str, Any]] = {"with --no-reliability": {"reliability": False}, "and judging 50,000 voters": {}}
    rows = [
        [f"peerrank, {name}", best_time(lambda way=way: peerrank.grade(votes, covariate=LENGTH, **way), 2)[0]]
        for name, way in ways.items()
    ]
    with tempfile.TemporaryDirectory() as folder:
        votes.to_csv(path := Path(folder, "votes.csv"), index=False)
        python = os.environ.get("ARENA_RANK_PYTHON", sys.executable)
        rows.append(["arena-rank", float(process_usage([python, "-c", ARENA_RANK, path]).output.split()[-1])])
    print_table("A million votes, 100 models, a covariate: from a frame to intervals", ["Tool", "Seconds"], rows)


if __name__ == "__main__":
    parts = {"published": published, "biases": biases, "rounds": rounds, "forecast": forecast, "speed": speed}
    run_parts(__doc__, parts)
