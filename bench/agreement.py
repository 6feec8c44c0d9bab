"""Agreement: interval coverage, flags, speed and memory."""

import tempfile
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import peerrank
from bench.measure import best_time, print_table, process_usage, run_parts, script
from bench.pools import collection_pool, label_pool, score_pool
from peerrank.data.build import build_answers
from peerrank.data.questions import AnswerKind, Span

Row = tuple[Any, ...]
RUNS = 400
ALPHA = {"coefficients": ["krippendorff_alpha"], "raters": False, "consensus": None, "intervals": False}


def _collections(kind: AnswerKind, rng: np.random.Generator, items: int) -> tuple[peerrank.Judgements, None]:
    item, rater, chosen = collection_pool(rng, items, 10, 3)
    if kind == "sets":
        answers = [[str(label) for label in labels] for labels in chosen]
    else:
        answers = [
            [Span(str(at % 2), ((9 * at, 9 * at + 3 + int(rng.random() < 0.1)),)) for at in row] for row in chosen
        ]
    return peerrank.Judgements(questions=(build_answers(kind, kind, item=item, rater=rater, answer=answers)[0],)), None


DESIGNS = {
    "labels, 2 raters": partial(label_pool, raters=2, reviews=2),
    "labels, 3 of 10 raters, 20% missing": partial(label_pool, raters=10, reviews=3, missing=0.2),
    "labels, 90% one label": partial(label_pool, raters=3, reviews=3, shares=(0.9, 0.1)),
    "labels, near perfect": partial(label_pool, raters=3, reviews=3, skill=0.97),
    "labels, near chance": partial(label_pool, raters=5, reviews=5, skill=0.3),
    "grades 1 to 5, 3 of 6 raters": partial(score_pool, raters=6, reviews=3, grades=5),
    "measurements, 4 raters": partial(score_pool, raters=4, reviews=4),
    "sets": partial(_collections, "sets"),
    "spans": partial(_collections, "spans"),
}


def _coefficients(data: Any, **options: Any) -> pd.DataFrame:
    return peerrank.agree(data, raters=False, consensus=None, **options).agreement.set_index("coefficient")


def coverage(_data: Path, items: int = 200) -> None:
    """The truth is the coefficient on 100,000 items; for ICCs over raters drawn anew, the ratio of the variances."""

    def row(name: str, simulate: Callable[..., Any], truth: pd.Series | None = None) -> Row:
        rng = np.random.default_rng(0)
        if truth is None:
            truth = _coefficients(simulate(rng, 100_000)[0], intervals=False)["value"]
        fits = (_coefficients(simulate(rng, items)[0], coefficients=list(truth.index)) for _ in range(RUNS))
        runs = pd.concat(run.assign(truth=truth) for run in fits)
        covered = runs["truth"].between(runs["low"], runs["high"]).groupby("coefficient").mean()
        iccs = runs.dropna(subset="cautious_low") if "cautious_low" in runs else None
        return (
            name,
            len(covered),
            f"{covered.min():.1%} ({covered.idxmin()})",
            f"{covered.max():.1%} ({covered.idxmax()})",
            "" if iccs is None else f"{iccs['truth'].between(iccs['cautious_low'], iccs['cautious_high']).mean():.1%}",
        )

    def rows() -> Iterator[Row]:
        yield from (row(name, simulate) for name, simulate in DESIGNS.items())
        truth = pd.Series({"icc_2_1": 1 / (1 + 0.25 + 0.36), "icc_3_1": 1 / (1 + 0.36)})
        for raters, reviews in ((4, 4), (40, 3), (200, 3)):
            simulate = partial(score_pool, raters=raters, reviews=reviews, leniency=0.5)
            yield row(f"measurements, {reviews} of {raters} raters who differ in leniency", simulate, truth)

    title = f"Coverage of 95% intervals: {RUNS} simulated pools of {items} items"
    print_table(title, ["Design", "Coefficients", "Lowest", "Highest", "ICCs, cautious"], rows())


def flags(_data: Path) -> None:
    """Of 20 raters, one guesses, one gives a single label and one copies another; the rest have skills 0.6 to 0.98."""

    def row(items: int, reviews: int, shares: tuple[float, ...]) -> Row:
        rng, found = np.random.default_rng(0), []
        for _ in range(RUNS // 4):
            frame, _ = label_pool(rng, items, 19, reviews, shares, np.append(0.0, rng.uniform(0.6, 0.98, 18)))
            frame = frame.assign(label=frame["label"].where(frame["rater"] != 1, 0))
            frame = pd.concat([frame, frame[frame["rater"] == 2].assign(rater=19)])
            table = peerrank.agree(frame, coefficients=[], consensus=None).raters
            flag = table.set_index(table["rater"].astype(int))["flag"]
            good = (flag.drop([0, 1, 2, 19]) != "").mean()
            found.append([good, "chance" in flag[0], "one label" in flag[1], "copy" in flag[19]])
        good, *caught = np.mean(found, axis=0)
        return items * reviews // 19, ", ".join(map(str, shares)), f"{good:.2%}", *(f"{share:.0%}" for share in caught)

    cases = [(items, 3, shares) for shares in ((0.5, 0.3, 0.2), (0.9, 0.1)) for items in (130, 400, 1300)]
    header = ["Judgements a rater", "Shares", "Good raters flagged", "Guesser found", "One label found", "Copy found"]
    print_table("Flags on simulated pools", header, (row(*case) for case in cases))


def speed(_data: Path) -> None:
    import evalica
    import krippendorff

    warnings.simplefilter("ignore")
    numbered, _ = label_pool(np.random.default_rng(0), 50_000, 500, 5, (0.2,) * 5)
    named = numbered.assign(item="i" + numbered["item"].astype(str), rater="r" + numbered["rater"].astype(str))

    def rows() -> Iterator[Row]:
        for ids, frame in (("text ids", named), ("number ids", numbered)):
            pivot = partial(frame.pivot, index="rater", columns="item", values="label")
            ours, result = best_time(partial(peerrank.agree, frame, **ALPHA))
            peers = {
                "krippendorff": lambda pivot=pivot: krippendorff.alpha(
                    pivot().to_numpy(), level_of_measurement="nominal"
                ),
                "evalica": lambda pivot=pivot: evalica.alpha(pivot(), distance="nominal").alpha,
            }
            for peer, fit in peers.items():
                theirs, alpha = best_time(fit, 2, 4)
                assert abs(alpha - result.agreement["value"][0]) < 1e-9
                yield f"Alpha, 50,000 x 500 x 5, {ids}", peer, theirs, ours, f"{theirs / ours:.0f}x"

    print_table("Bare fits from one long DataFrame", ["Fit", "Peer", "Peer (s)", "peerrank (s)", "Ratio"], rows())


def memory(_data: Path) -> None:
    """The whole command, from the CSV file to every table and the report, unless the case says otherwise."""
    rng = np.random.default_rng(0)
    only_alpha = ["--coefficients", "krippendorff_alpha", "--no-raters", "--consensus", "none"]
    cases = {
        "A million distinct values, interval alpha alone": (partial(score_pool, rng, 500_000, 100, 2), only_alpha),
        "A million distinct values": (partial(score_pool, rng, 500_000, 100, 2), []),
        "A million labels by 10,000 raters": (partial(label_pool, rng, 200_000, 10_000, 5), []),
        "A million labels by 20 raters, who rate everything": (partial(label_pool, rng, 50_000, 20, 20), []),
        "300,000 labels in 1,000 categories": (partial(label_pool, rng, 60_000, 500, 5, (0.001,) * 1000), []),
        "Two items with 100,000 ratings each": (partial(label_pool, rng, 2, 100_000, 100_000), []),
    }

    def row(name: str, folder: Path) -> Row:
        simulate, options = cases[name]
        simulate()[0].to_csv(folder / "pool.csv", index=False)
        usage = process_usage([script("peerrank"), "agree", "pool.csv", "--out", "out", "--quiet", *options], folder)
        return name, usage.seconds, round(usage.megabytes)

    with tempfile.TemporaryDirectory() as folder:
        print_table("Whole runs", ["Case", "Seconds", "Peak MB"], (row(name, Path(folder)) for name in cases))


if __name__ == "__main__":
    run_parts(__doc__, {part.__name__: part for part in (coverage, flags, speed, memory)})
