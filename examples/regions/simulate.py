"""Write the simulated boxes and segments of this folder."""

from pathlib import Path

import numpy as np
import pandas as pd

LABELS = ["car", "van", "bike"]
# Each rater's chance of missing an object, chance of drawing a false one, and slip of the hand as a share of its size.
HABITS = {"ana": (0.03, 0.03, 0.04), "ben": (0.3, 0.03, 0.04), "cho": (0.03, 0.4, 0.07)}

rng = np.random.default_rng(1)
folder = Path(__file__).parent


def random_box() -> np.ndarray:
    return np.array([*rng.uniform(20, 340, 2), *rng.uniform(40, 120, 2)])


rows = []
for number in range(1, 61):
    image = f"street{number:02}.jpg"
    objects = [(str(rng.choice(LABELS, p=[0.5, 0.3, 0.2])), random_box()) for _ in range(rng.integers(1, 5))]
    for rater, (miss, false_alarm, slip) in HABITS.items():
        drawn = [(label, box) for label, box in objects if rng.random() > miss]
        if rng.random() < false_alarm:
            drawn.append(("bike", random_box()))
        for label, box in drawn:
            said = "car" if label == "van" and rng.random() < 0.2 else label
            rows.append((rater, image, said, *np.round(box + rng.normal(0, slip, 4) * box[[2, 3, 2, 3]])))
        if not drawn:
            rows.append((rater, image, *[None] * 5))
boxes = pd.DataFrame(rows, columns=["rater", "image", "label", "x", "y", "width", "height"])
boxes.to_csv(folder / "boxes.csv", index=False, float_format="%g")


def clock(seconds: float) -> str:
    return f"{seconds // 60:.0f}:{seconds % 60:04.1f}"


rows = []
for number in range(1, 25):
    starts = 5 + np.cumsum(rng.uniform(8, 40, 3))
    coughs = np.column_stack([starts, starts + rng.uniform(1.5, 4, 3)])
    for rater in ("ana", "ben"):
        heard = np.round(coughs + rng.normal(0, 0.2, coughs.shape), 1)[rng.random(3) > 0.1]
        rows += [(rater, f"night{number:02}.wav", clock(start), clock(end)) for start, end in heard]
pd.DataFrame(rows, columns=["rater", "recording", "start", "end"]).to_csv(folder / "coughs.csv", index=False)
