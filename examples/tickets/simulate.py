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
