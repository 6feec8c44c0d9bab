"""Write the simulated labels and known answers of this folder."""

from pathlib import Path

import numpy as np
import pandas as pd

LABELS = ["billing", "bug", "how-to", "refund"]
SKILL = {"ana": 0.95, "ben": 0.92, "cho": 0.9, "dev": 0.93, "eli": 0.78, "fay": 0.95, "gus": 0.0}

rng = np.random.default_rng(1)
truth = {f"T{number:03}": str(rng.choice(LABELS, p=[0.3, 0.3, 0.2, 0.2])) for number in range(1, 241)}
rows = []
for item, true in truth.items():
    for rater in sorted(rng.choice(list(SKILL), 3, replace=False)):
        label = true if rng.random() < SKILL[rater] else rng.choice(LABELS)
        if label == "refund" and rng.random() < (0.8 if rater == "fay" else 0.15):
            label = "billing"
        rows.append((item, rater, label))
        if rater == "eli":
            rows.append((item, "hal", label))

folder = Path(__file__).parent
pd.DataFrame(rows, columns=["item", "rater", "label"]).to_csv(folder / "labels.csv", index=False)
pd.DataFrame(list(truth.items())[:20], columns=["item", "label"]).to_csv(folder / "gold.csv", index=False)


def said(true: str, skill: float, refund_as_billing: float = 0.0) -> str:
    label = true if rng.random() < skill else str(rng.choice(LABELS))
    return "billing" if label == "refund" and rng.random() < refund_as_billing else label


rows = []
sample = set(rng.choice(1000, 160, replace=False))
for number in range(1000):
    item, true = f"M{number:03}", str(rng.choice(LABELS, p=[0.3, 0.3, 0.2, 0.2]))
    ease = 0.5 if rng.random() < 0.2 else 1.0
    for model, skill, slip in ("llm-large", 0.97, 0.1), ("llm-medium", 0.9, 0.3), ("llm-small", 0.7, 0.5):
        rows.append((item, model, said(true, skill * ease, slip)))
    if number in sample:
        rows += [(item, rater, said(true, 0.93 * ease**0.5)) for rater in sorted(rng.choice(list(SKILL)[:4], 3, False))]
pd.DataFrame(rows, columns=["item", "rater", "label"]).to_csv(folder / "with-models.csv", index=False)

rows = []
for number in range(360):
    item, true = f"W{number:03}", str(rng.choice(LABELS, p=[0.3, 0.3, 0.2, 0.2]))
    day = np.datetime64("2025-03-03") + number // 60 * 7 + number % 5
    for rater in sorted(rng.choice(list(SKILL)[:5], 3, replace=False)):
        skill = 0.3 if rater == "cho" and number >= 240 else 0.9
        rows += [(item, rater, said(true, skill), day + later) for later in range(1 + (rng.random() < 0.06))]
pd.DataFrame(rows, columns=["item", "rater", "label", "date"]).to_csv(folder / "weeks.csv", index=False)
