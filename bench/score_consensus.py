"""The consensus of scores: accuracy, stated error and resistance to slips, on real score sets."""

from pathlib import Path

import numpy as np
import pandas as pd

import peerrank
from bench.measure import print_table, run_parts

SETS = ("mooc_hkust", "emotion")
SLIPS = 10


def _items(frame: pd.DataFrame) -> pd.DataFrame:
    return peerrank.agree(frame, coefficients=[], raters=False).items.set_index("item")


def real(data: Path) -> None:
    """A slip multiplies one of the higher scores by ten. Halves are random halves of the raters."""

    def row(name: str) -> tuple[str, ...]:
        frame, rng = pd.read_csv(data / name / "scores.csv"), np.random.default_rng(0)
        truth = pd.read_csv(data / name / "truth.csv").set_index("item")["truth"]
        fit, mean = _items(frame)["label"], frame.groupby("item")["score"].mean()

        slipped = rng.choice(frame.index[frame["score"] >= frame["score"].quantile(0.9)], SLIPS, replace=False)
        moved = _items(frame.assign(score=frame["score"] * np.where(frame.index.isin(slipped), 10, 1)))["label"] - fit

        raters, covered = frame["rater"].unique(), []
        for _ in range(10):
            half = frame["rater"].isin(rng.permutation(raters)[::2])
            one, other = _items(frame[half]).align(_items(frame[~half]), join="inner", axis=0)
            covered.append(np.mean(abs(one["label"] - other["label"]) <= 1.96 * np.hypot(one["error"], other["error"])))
        errors = (np.sqrt(((estimate - truth) ** 2).mean()) for estimate in (fit, mean))
        return name, *(f"{value:.2f}" for value in (*errors, moved.abs().max())), f"{np.mean(covered):.1%}"

    header = ["Data", "RMSE", "RMSE of the plain mean", f"Largest move after {SLIPS} slips", "Halves within error"]
    print_table("Consensus of scores", header, map(row, SETS))


if __name__ == "__main__":
    run_parts(__doc__, {"real": real})
