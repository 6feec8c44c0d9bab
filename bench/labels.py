"""The consensus of labels: accuracy and calibration on real and simulated pools, gold, speed and memory."""

import tempfile
import warnings
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import peerrank
from bench.measure import best_time, print_table, process_usage, run_parts, script
from bench.pools import label_pool, misled_pool
from peerrank.aggregation.recalibration import calibration_error

Row = tuple[Any, ...]
Labelled = tuple[pd.DataFrame, pd.Series]
"""A long table of labels, and the truth of some of its items."""
Method = Callable[[pd.DataFrame], pd.DataFrame]
"""From the long table to each item's `label` and `confidence`."""

BARE = {"coefficients": [], "raters": False, "intervals": False}
SURE = 0.95
FIGURES = ["Accuracy", "ECE", f"Share at {SURE}", "Of those, wrong"]


def ours(frame: pd.DataFrame, **options: Any) -> pd.DataFrame:
    return peerrank.agree(frame, **BARE, **options).items.set_index("item")


def majority(frame: pd.DataFrame) -> pd.DataFrame:
    """A row for each tied label, which scores as a draw by lot; `--consensus majority` would leave a blank."""
    shares = frame.astype(str).groupby("item")["label"].value_counts(normalize=True).rename("confidence")
    return shares[shares == shares.groupby("item").transform("max")].reset_index("label")


def crowd_kit(frame: pd.DataFrame) -> pd.DataFrame:
    from crowdkit.aggregation import DawidSkene

    with warnings.catch_warnings(action="ignore"):
        proba = DawidSkene().fit_predict_proba(frame.rename(columns={"item": "task", "rater": "worker"}))
    return pd.DataFrame({"label": proba.idxmax(axis=1), "confidence": proba.max(axis=1)})


METHODS = {"default": ours, "majority": majority, "Dawid-Skene": partial(ours, consensus="dawid_skene")}


def _read(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, dtype=str, keep_default_na=False)


def crowd_sets(data: Path) -> dict[str, Labelled]:
    folders = [path for path in sorted((data / "label-sets").iterdir()) if path.is_dir()]
    return {
        folder.name: (_read(folder / "labels.csv"), _read(folder / "truth.csv").set_index("item")["truth"])
        for folder in [*folders, data / "duck", data / "product", data / "face"]
    }


def model_sets(data: Path) -> dict[str, Labelled]:
    """Language models give the labels, and the truth is the people's vote where it is not tied."""
    sets = {}
    for name in ("10k_prompts", "cebab_stars", "framing", "mtbench"):
        frame = _read(data / "model-judges" / f"{name}.csv")
        people = frame["rater"].str.fullmatch(r"p\d+")
        sets[name] = frame[~people], ours(frame[people], consensus="majority")["label"].dropna()
    return sets


def _outcomes(items: pd.DataFrame, truth: pd.Series) -> pd.DataFrame:
    items = items[items.index.isin(truth.index)]
    right = items["label"] == truth[items.index].to_numpy()
    return pd.DataFrame({"right": right, "confidence": items["confidence"]}).groupby(level=0).mean()


def _figures(outcomes: list[pd.DataFrame]) -> Row:
    """Accuracy and ECE are means over the sets; the other two pool their items."""
    accuracy = np.mean([one["right"].mean() for one in outcomes])
    ece = np.mean([calibration_error(one["confidence"].to_numpy(), one["right"].to_numpy()) for one in outcomes])
    pooled = pd.concat(outcomes)
    sure = pooled[pooled["confidence"] >= SURE]
    wrong = f"{1 - sure['right'].mean():.1%}" if len(sure) else ""
    return f"{accuracy:.3f}", f"{ece:.3f}", f"{len(sure) / len(pooled):.0%}", wrong


def _compare(title: str, sets: Mapping[str, Labelled], methods: Mapping[str, Method], each_set: bool = True) -> None:
    found = {
        method: [_outcomes(fit(frame), truth) for frame, truth in sets.values()] for method, fit in methods.items()
    }
    if each_set:
        rows = ((name, method, *_figures([found[method][at]])) for at, name in enumerate(sets) for method in methods)
        print_table(f"{title}: each set", ["Data", "Method", *FIGURES], rows)

    def overall(method: str) -> Row:
        behind = [a["right"].mean() - b["right"].mean() for a, b in zip(found["majority"], found[method], strict=True)]
        return method, *_figures(found[method]), f"{max(*behind, 0.0):.3f}"

    print_table(f"{title}: overall", ["Method", *FIGURES, "Worst set, below majority"], map(overall, methods))


def real(data: Path) -> None:
    _compare("Crowd labels", crowd_sets(data), METHODS | {"crowd-kit Dawid-Skene": crowd_kit})


def thinned(data: Path) -> None:
    for reviews in (3, 2):
        sets = {
            name: (frame.sample(frac=1, random_state=0).groupby("item").head(reviews), truth)
            for name, (frame, truth) in crowd_sets(data).items()
        }
        _compare(f"Crowd labels, at most {reviews} an item", sets, METHODS, each_set=False)


def models(data: Path) -> None:
    _compare("Language models' labels", model_sets(data), METHODS)


def simulated(_data: Path) -> None:
    """The raters are independent, so here the default's caution is a cost."""
    rng = np.random.default_rng(0)
    pool, varied = partial(label_pool, rng), np.linspace(0.4, 0.9, 20)
    pools = {
        "3 labels an item": pool(2000, 20, 3, skill=varied),
        "3 labels an item, 300 items": pool(300, 20, 3, skill=varied),
        "7 labels an item": pool(2000, 20, 7, skill=varied - 0.2),
        "12 of 20 raters guess": pool(2000, 20, 7, skill=np.repeat([0.0, 0.85], [12, 8])),
        "two raters": pool(2000, 2, 2),
        "unanimous raters": pool(200, 3, 3, skill=1.0),
        "rare classes": pool(2000, 20, 5, (0.95, 0.04, 0.01), varied),
        "30 classes": pool(2000, 20, 4, (1 / 30,) * 30, varied),
        "one label an item": pool(2000, 20, 1, skill=varied),
    }
    sets = {name: (frame, pd.Series(truth).rename(str).astype(str)) for name, (frame, truth) in pools.items()}
    _compare("Simulated independent raters", sets, METHODS)


def gold(data: Path) -> None:
    """Gold is drawn at random from the sets with 500 truths or more, and the other items are scored."""
    sets = [one for one in (crowd_sets(data) | model_sets(data)).values() if len(one[1]) >= 500]

    def row(count: int) -> Row:
        outcomes = []
        for frame, truth in sets:
            for seed in range(3):
                shown = truth.sample(count, random_state=seed)
                outcomes.append(_outcomes(ours(frame, gold=shown.to_dict() or None), truth.drop(shown.index)))
        return count, *_figures(outcomes)

    print_table(f"Gold on {len(sets)} sets, 3 draws", ["Known answers", *FIGURES], map(row, (0, 50, 100, 300)))


def speed(data: Path) -> None:
    product = _read(data / "product" / "labels.csv")
    theirs, _ = best_time(partial(crowd_kit, product), 2, 10)

    def rows() -> Iterator[Row]:
        for method in ("default", "Dawid-Skene"):
            METHODS[method](product)  # Loads the compiled kernel.
            seconds, _ = best_time(partial(METHODS[method], product), 10)
            yield method, theirs, seconds, f"{theirs / seconds:.0f}x"

    print_table("Bare fits on product", ["Fit", "crowd-kit Dawid-Skene (s)", "peerrank (s)", "Ratio"], rows())


def memory(_data: Path) -> None:
    """The command with the consensus alone, on simulated pools of five labels an item by raters who err together."""
    alone = ["--coefficients", "percent_agreement", "--no-raters", "--quiet", "--out", "out"]

    def row(raters: int, classes: int, labels: int, folder: Path) -> Row:
        frame, _ = misled_pool(np.random.default_rng(0), labels // 5, raters, 5, classes)
        frame.to_csv(folder / "pool.csv", index=False)
        usage = process_usage([script("peerrank"), "agree", "pool.csv", *alone], folder)
        return f"{labels:,}", f"{raters:,}", f"{classes:,}", usage.seconds, round(usage.megabytes)

    with tempfile.TemporaryDirectory() as folder:
        designs = ((500, 3), (100_000, 3), (500, 12), (500, 1000))
        rows = (row(*design, labels, Path(folder)) for design in designs for labels in (250_000, 1_000_000))
        print_table("The default consensus", ["Labels", "Raters", "Classes", "Seconds", "Peak MB"], rows)


if __name__ == "__main__":
    run_parts(__doc__, {part.__name__: part for part in (real, thinned, models, simulated, gold, speed, memory)})
