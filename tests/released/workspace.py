"""How the released workspaces were made.

The two of version 1 between them give every stored setting a value other than its default. Those of version 2 are a
weighted pool, and two systems with several jurors. That of version 3 is a pool whose jurors are divided.
"""

import json
import shutil
from functools import partial
from pathlib import Path
from unittest import mock

import pandas as pd

from peerrank import Triangle
from tests.released.surface import ROOT

LIMITS = {"budget": {"budget": 0.25}, "target": {"target_error": 0.004}}
NAMES = ["alder", "birch", "cedar", "hazel"]


def copy_inputs():
    """Copy the inputs into the working folder, where the workspaces look for them."""
    shutil.copytree(ROOT / "examples/adjudication", Path(), dirs_exist_ok=True)
    Path("weights.csv").write_text("rater,weight\nalder,1.5\nbirch,0.5\ncedar,1\nana,2\nzed,1\n", encoding="utf-8")


def create(work, limit, match="normalised"):
    """Leave a pool midway: eight answers are given, and a sheet is still in ben's hands."""
    # The paths stay relative, so that they mean the same on any machine.
    with mock.patch.object(Path, "absolute", lambda path: path), mock.patch.object(Path, "resolve", lambda path: path):
        options = {"reliability_from": "weights.csv", "sources": "scans", "soft": "indel", "similarity": 0.93}
        job = Triangle.init(work, pool=NAMES, match=match, audit=6, seed=7, reviewer=["ana", "ben"], **options, **limit)
    with job:
        job.queue("ana.csv", "ana", limit=8)
        job.submit(pd.read_csv("ana.csv", dtype=str).assign(choice="1"))
        job.queue(work / "held.csv", "ben", limit=4)
    Path("ana.csv").unlink()


def create_systems(work):
    """Leave two systems midway: the juries differ on some fields, and a sheet is still in ben's hands."""
    reviewers = ["ben=jury1", "ana=jury1", "cy=jury2", "dee=expert"]
    with mock.patch.object(Path, "absolute", lambda path: path), mock.patch.object(Path, "resolve", lambda path: path):
        job = Triangle.init(
            work, system=[NAMES[:2], NAMES[2:]], match="normalised", audit=6, seed=7, reviewer=reviewers
        )
    with job:
        for name, limit in ("ana", 3), ("ben", 3), ("cy", 12), ("dee", 1):
            job.queue("sheet.csv", name, limit=limit)
            job.submit(pd.read_csv("sheet.csv", dtype=str).assign(choice="1"))
            Path("sheet.csv").unlink()
        job.queue(work / "held.csv", "ben", limit=4)


def create_divided(work):
    """Leave a pool with the default settings midway: ana and cy differ on some fields, and ben has a sheet."""
    with mock.patch.object(Path, "absolute", lambda path: path), mock.patch.object(Path, "resolve", lambda path: path):
        job = Triangle.init(work, pool=NAMES[:3], budget=0.4, audit=6, seed=7, reviewer=["ana", "ben", "cy"])
    with job:
        for name, limit, answer in ("ana", 5, {"correction": "illegible"}), ("cy", 12, {"choice": "1"}):
            job.queue("sheet.csv", name, limit=limit)
            job.submit(pd.read_csv("sheet.csv", dtype=str).assign(**answer))
            Path("sheet.csv").unlink()
        job.queue(work / "held.csv", "ben", limit=4)


VERSION_1 = {name: partial(create, limit=limit) for name, limit in LIMITS.items()}
VERSION_2 = {"version2-pool": partial(create, limit=LIMITS["budget"]), "version2-systems": create_systems}
VERSION_3 = {"version3-pool": create_divided}


def meaning(work, out):
    """Write what the workspace gives as it stands, and as the work goes on. This changes the workspace."""
    with Triangle(work) as job:
        job.result().save(out / "opened")
        job.submit(pd.read_csv(work / "held.csv", dtype=str).assign(choice="1"))
        job.queue(out / "next.csv", "ana", take_over=True)
        job.result().save(out / "submitted")
        job.replay("gold", jury_error=0.1).save(out / "replayed")


def summary(folder):
    return json.loads((folder / "summary.json").read_text(encoding="utf-8"))
