"""Agreement on simulated boxes: whether the time grows linearly with the number of images.

Run it as `python -m bench.regions DATA`. It needs no data set.
"""

import json
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import peerrank
from bench.measure import best_time, print_table, run_parts

SIZES = (1_000, 10_000, 30_000, 100_000)
"""The numbers of boxes, over all the raters."""
RATERS = 3
OBJECTS_PER_IMAGE = 5
MOST_GROWTH = 1.5
"""Growth counts as linear if a box takes at most this many times as long at the largest size as at a tenth of it."""


def simulate_boxes(n_boxes: int, objects_per_image: int = OBJECTS_PER_IMAGE, *, rotated: bool = False) -> pd.DataFrame:
    """Return a table of `n_boxes` boxes in percent of their images. Each rater finds nine objects in ten."""
    rng = np.random.default_rng(0)
    n_objects = n_boxes // 2
    truth = np.column_stack([rng.uniform(0, 80, (n_objects, 2)), rng.uniform(5, 20, (n_objects, 2))])
    label = rng.choice(["car", "van", "bike"], n_objects)
    found, rater = (rows[:n_boxes] for rows in np.nonzero(rng.random((n_objects, RATERS)) < 0.9))
    drawn = truth[found] + rng.normal(0, 0.05, (n_boxes, 4)) * truth[found][:, [2, 3, 2, 3]]
    table = pd.DataFrame(drawn.round(2), columns=["x", "y", "width", "height"])
    table["rotation"] = rng.uniform(0, 360, n_objects)[found].round(1) if rotated else 0
    return table.assign(rater=rater + 1, image=found // objects_per_image + 1, label=label[found])


def write_table(table: pd.DataFrame, folder: Path) -> Path:
    table.to_csv(folder / "boxes.csv", index=False)
    return folder / "boxes.csv"


def write_label_studio(table: pd.DataFrame, folder: Path) -> Path:
    annotations: dict[int, dict[int, list[dict[str, object]]]] = {}
    for row in table.to_dict("records"):
        value = {key: row[key] for key in ("x", "y", "width", "height", "rotation")}
        result = {"from_name": "box", "type": "rectanglelabels", "original_width": 640, "original_height": 480}
        result["value"] = value | {"rectanglelabels": [row["label"]]}
        annotations.setdefault(row["image"], {}).setdefault(row["rater"], []).append(result)
    tasks = [
        {
            "id": image,
            "data": {"image": f"{image}.jpg"},
            "annotations": [{"completed_by": rater, "result": results} for rater, results in by_rater.items()],
        }
        for image, by_rater in annotations.items()
    ]
    (folder / "boxes.json").write_text(json.dumps(tasks))
    return folder / "boxes.json"


def scaling(_data: Path) -> None:
    """Time reading the file and the whole analysis, at each number of boxes."""
    designs: dict[str, tuple[Callable[[int], pd.DataFrame], Callable[[pd.DataFrame, Path], Path]]] = {
        "CSV": (simulate_boxes, write_table),
        "CSV, rotated": (partial(simulate_boxes, rotated=True), write_table),
        "CSV, 100 objects an image": (partial(simulate_boxes, objects_per_image=100), write_table),
        "Label Studio JSON": (simulate_boxes, write_label_studio),
    }

    def rows(folder: Path) -> Iterator[list[object]]:
        for name, (simulate, write) in designs.items():
            seconds = {size: best_time(partial(peerrank.agree, write(simulate(size), folder)), 3)[0] for size in SIZES}
            largest = SIZES[-1]
            growth = seconds[largest] / seconds[largest // 10] / 10
            yield [name, *seconds.values(), growth, "yes" if growth <= MOST_GROWTH else "NO"]

    peerrank.agree(simulate_boxes(100))  # This compiles the kernel.
    with tempfile.TemporaryDirectory() as folder:
        header = ["input", *(f"{size:,} boxes" for size in SIZES), "time a box, largest over a tenth", "linear"]
        print_table(f"Seconds for `peerrank.agree(FILE)` with {RATERS} raters", header, rows(Path(folder)))


if __name__ == "__main__":
    run_parts(__doc__, {"scaling": scaling})
