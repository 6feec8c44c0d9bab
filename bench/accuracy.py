"""The default grading model: accuracy beside its rivals, coverage of its intervals, and flags on good raters."""

import warnings
from collections.abc import Callable, Iterator
from functools import partial
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import kendalltau, mannwhitneyu

import peerrank
from bench.measure import print_table, run_parts
from bench.simulate import SimulatedClass, simulate_class
from peerrank.grading import flags

DRAWS = 1000
Measure = Callable[[np.ndarray, np.ndarray], float]

DESIGNS: dict[str, dict[str, Any]] = {
    "Normal noise": {},
    "No bias, nobody careless": {"bias": 0, "careless": 0},
    "Heavy-tailed noise (t, 3 df)": {"noise_shape": "heavy"},
    "Skewed noise": {"noise_shape": "skewed"},
    "Uniform noise": {"noise_shape": "uniform"},
    "Some raters noisier": {"noise_spread": 0.5},
    "Some items harder": {"difficulty_spread": 0.5},
    "Raters use more or less of the scale": {"slope_spread": 0.3},
    "Skewed quality": {"quality_shape": "skewed"},
    "Careless raters score uniformly": {"habit": "uniform"},
    "5% reversed as well": {"backwards": 0.05},
    "40% careless": {"careless": 0.4},
    "3 reviews each": {"reviews": 3},
    "20 reviews each, some raters noisier": {"raters": 200, "reviews": 20, "noise_spread": 0.5},
    "30 students, 4 reviews each": {"raters": 30, "reviews": 4},
}
VIEWS: dict[str, Callable[[SimulatedClass], pd.DataFrame]] = {
    "Scores": lambda simulated: simulated.scores,
    "Rankings": lambda simulated: simulated.rankings(),
    "Rankings with ties": lambda simulated: simulated.rankings(1.5 / simulated.reviews),
}


def tau(truth: np.ndarray, estimate: np.ndarray) -> float:
    return kendalltau(truth, estimate).statistic


def rmse(truth: np.ndarray, estimate: np.ndarray) -> float:
    return np.sqrt(np.mean((truth - estimate) ** 2))


def auc(is_random: np.ndarray, reliability: np.ndarray) -> float:
    good, bad = reliability[is_random == 0], reliability[is_random == 1]
    return mannwhitneyu(good, bad, method="asymptotic").statistic / len(good) / len(bad)


def compared(measure: Measure, truth: pd.Series, ours: pd.Series, rival: pd.Series, task: Any = None) -> list[str]:
    """Ours, the rival's and their difference, each with its bootstrap standard error; the fits are held fixed.

    With tasks the measure is their mean. Items are drawn within each, or whole tasks where there are many.
    """
    table = pd.DataFrame({"truth": truth, "ours": ours, "rival": rival, "task": 0 if task is None else task}).dropna()
    parts = [part.drop(columns="task").to_numpy(float) for _, part in table.groupby("task")]
    rng = np.random.default_rng(0)

    def both(rows: np.ndarray) -> list[float]:
        return [measure(rows[:, 0], rows[:, column]) for column in (1, 2)]

    values = np.array([both(part) for part in parts])
    if len(parts) > 10:
        draws = rng.choice(values, (DRAWS, len(parts))).mean(axis=1)
    else:
        draws = np.mean([[both(rng.choice(part, len(part))) for part in parts] for _ in range(DRAWS)], axis=1)
    contrasts = np.array([[1, 0, 1], [0, 1, -1]])
    figures = zip(values.mean(axis=0) @ contrasts, (draws @ contrasts).std(axis=0), ["", "", "+"], strict=True)
    return [f"{value:{sign}.4f} ± {error:.4f}" for value, error, sign in figures]


def graded(data: Any, **options: Any) -> pd.Series:
    return peerrank.grade(data, intervals=False, **options).items.set_index("item")["score"]


def crowd_kit(pairs: pd.DataFrame) -> pd.Series:
    from crowdkit.aggregation import NoisyBradleyTerry

    # It models a liking for the left side, so the winner must not always stand there.
    left, right = np.random.default_rng(0).permuted(pairs[["winner", "loser"]].to_numpy(), axis=1).T
    table = pd.DataFrame({"worker": pairs["rater"], "left": left, "right": right, "label": pairs["winner"]})
    with warnings.catch_warnings(action="ignore"):
        return NoisyBradleyTerry(n_iter=100).fit_predict(table)


def evalica_scores(pairs: pd.DataFrame) -> pd.Series:
    import evalica

    return evalica.bradley_terry(pairs["winner"], pairs["loser"], [evalica.Winner.X] * len(pairs)).scores


def implied_pairs(scores: pd.DataFrame) -> pd.DataFrame:
    rows = [
        (rater, better.item, worse.item)
        for rater, own in scores.sort_values("score", ascending=False).groupby("rater")
        for better, worse in combinations(own.itertuples(), 2)
        if better.score > worse.score
    ]
    return pd.DataFrame(rows, columns=["rater", "winner", "loser"])


def crowd_kit_by_task(scores: pd.DataFrame) -> pd.Series:
    return pd.concat([crowd_kit(implied_pairs(part)) for _, part in scores.groupby("task")])


def simulated_rows(data: Path) -> Iterator[list[str]]:
    stem = data / "simulated/class1000"
    quality = pd.read_csv(f"{stem}.truth_items.tsv", sep="\t", index_col="item")["quality"]
    is_random = pd.read_csv(f"{stem}.truth_graders.tsv", sep="\t", index_col="grader")["is_random"]
    rivals = {"scores": ("NCS", {}), "order": ("BT", {"adjacent_pairs": True})}
    for use, (method, options) in rivals.items():
        run = partial(peerrank.grade, f"{stem}.pgf", use=use)
        results = run(), run(method=method, iterations=10, **options)
        scores = [result.items.set_index("item")["score"] for result in results]
        reliabilities = [result.raters.set_index("rater")["reliability"] for result in results]
        rival = f"our {method}{', adjacent pairs' * bool(options)}"
        yield [f"class1000 (simulated), {use}", "tau-b", rival, *compared(tau, quality, *scores)]
        yield [f"class1000 (simulated), {use}", "AUC", rival, *compared(auc, is_random, *reliabilities)]


def real_rows(data: Path) -> Iterator[list[str]]:
    rivals: dict[str, Callable[[pd.DataFrame], pd.Series]] = {
        "mean": lambda table: table.groupby("item")["score"].mean(),
        "median": lambda table: table.groupby("item")["score"].median(),
        "crowd-kit NoisyBT": lambda table: crowd_kit(table) if "winner" in table else crowd_kit_by_task(table),
        "evalica BT": evalica_scores,
    }
    for name, file, against in [
        ("mooc_hkust", "scores", ["mean"]),
        ("r2r", "scores", ["mean", "crowd-kit NoisyBT"]),
        ("emotion", "scores", ["mean", "median"]),
        ("cj_calculus", "pairs", ["evalica BT"]),
        ("reading_level", "pairs", ["crowd-kit NoisyBT"]),
    ]:
        path = data / name / f"{file}.csv"
        table, truth = pd.read_csv(path), pd.read_csv(path.with_name("truth.csv"), index_col="item")["truth"]
        task = table.groupby("item")["task"].first() if "task" in table else None
        ours = graded(path)
        for rival in against:
            yield [name, "tau-b", rival, *compared(tau, truth, ours, rivals[rival](table), task)]


def accuracy(data: Path) -> None:
    header = ["Data", "Measure", "Rival", "auto", "Rival's", "Difference"]
    print_table("Agreement with the truth, ± a standard error", header, [*real_rows(data), *simulated_rows(data)])


def classes(design: dict[str, Any], students: int = 3000) -> list[SimulatedClass]:
    design = {"raters": 500, **design}
    return [simulate_class(**design, seed=seed) for seed in range(students // design["raters"])]


def share_covered(result: peerrank.GradeResult, truth: pd.Series) -> float:
    items = result.items.set_index("item").loc[truth.index]
    return ((items["low"] <= truth) & (truth <= items["high"])).mean()


def with_error(shares: list[float]) -> str:
    return f"{np.mean(shares):.1%} ± {100 * np.std(shares, ddof=1) / np.sqrt(len(shares)):.1f}"


def honesty(_: Path) -> None:
    named = [flags.CARELESS, flags.REVERSED, flags.SAME, flags.HARSH, flags.LENIENT]
    coverage_rows, flag_rows = [], []
    for name, design in DESIGNS.items():
        coverage_rows.append([name])
        flag_rows.append([name])
        for view, table_of in VIEWS.items():
            shares, judged = [], []
            for simulated, exact in zip(classes(design), classes({**design, "rounded": False}), strict=True):
                result = peerrank.grade(table_of(simulated))
                standardised = (exact.truth - exact.truth.mean()) / exact.truth.std(ddof=0)
                shares.append(share_covered(result, simulated.truth if view == "Scores" else standardised))
                judged.append(simulated.raters.join(result.raters.set_index("rater")["flag"]))
            raters = pd.concat(judged)
            good, doubted = raters["kind"] == "good", raters["flag"].isin(flags.DOUBTED)
            coverage_rows[-1].append(with_error(shares))
            if view == "Scores":
                flag_rows[-1] += [f"{(raters['flag'][good] == flag).mean():.2%}" for flag in named[:3]]
                # Harsh or lenient is wrong where the rater's true bias that way is under a third of a point.
                wrong = (raters["flag"] == flags.HARSH) & (raters["bias"] > -1 / 3)
                wrong |= (raters["flag"] == flags.LENIENT) & (raters["bias"] < 1 / 3)
                flag_rows[-1].append(f"{wrong[good].mean():.2%}")
            else:
                flag_rows[-1].append(f"{doubted[good].mean():.2%}")
            if view != "Rankings with ties":
                flag_rows[-1].append("none there" if good.all() else f"{doubted[~good].mean():.0%}")
    print_table("Simulated classes: 95% intervals that hold the truth", ["Class", *VIEWS], coverage_rows)
    header = ["Class", *(f"Scores: {flag}" for flag in named[:3]), "Scores: wrongly harsh or lenient"]
    header += ["Scores: bad raters caught", "Rankings: any of the first three", "Rankings: bad raters caught"]
    print_table("Simulated classes: flags on good raters", [*header, "With ties: any of the first three"], flag_rows)


def real_flags(data: Path) -> None:
    files = ["mooc_hkust/scores", "r2r/scores", "emotion/scores", "cj_calculus/pairs", "reading_level/pairs"]
    named = [*flags.DOUBTED, flags.HARSH, flags.LENIENT, flags.TOO_FEW]
    given = {Path(file).parent.name: peerrank.grade(data / f"{file}.csv").raters["flag"] for file in files}
    rows = [[name, len(flag), *(int((flag == one).sum()) for one in named)] for name, flag in given.items()]
    print_table("Flags on real raters", ["Data", "Raters", *named], rows)


def anchoring(data: Path) -> None:
    def row(count: int, weakest: bool) -> list[Any]:
        cells: list[Any] = [f"{count}, {'the weakest' if weakest else 'at random'}"]
        for view in ("Scores", "Rankings"):
            errors, shares = [], []
            for seed, simulated in enumerate(classes({"raters": 100, "leniency": 1}, 5000)):
                pool = simulated.truth.nsmallest(20) if weakest else simulated.truth
                gold = pool.sample(count, random_state=seed)
                result = peerrank.grade(VIEWS[view](simulated), gold=gold.to_dict())
                rest = simulated.truth.drop(gold.index)
                errors.append(rmse(rest, result.items.set_index("item")["score"][rest.index]))
                shares.append(share_covered(result, rest))
            cells += [f"{np.mean(errors):.2f}", with_error(shares)]
        return cells

    header = ["Staff grades", "Scores: RMSE", "Scores: covered", "Rankings: RMSE", "Rankings: covered"]
    rows = (row(count, weakest) for count, weakest in [(2, False), (5, False), (10, False), (20, False), (20, True)])
    print_table(
        "Simulated classes of 100 whose peers are 1 point too lenient: the items without a staff grade", header, rows
    )


if __name__ == "__main__":
    run_parts(
        __doc__,
        {"accuracy": accuracy, "honesty": honesty, "flags": real_flags, "anchors": anchoring},
    )
