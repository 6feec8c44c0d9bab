"""Two version 1 workspaces that between them give every stored setting a value other than its default."""

import json
import shutil
from pathlib import Path
from unittest import mock

import pandas as pd

from peerrank import Triangle
from tests.released.surface import ROOT

LIMITS = {"budget": {"budget": 0.25}, "target": {"target_error": 0.004}}
NAMES = ["alder", "birch", "cedar", "hazel"]


def copy_inputs():
    """Into the working folder, where the workspaces look for them."""
    shutil.copytree(ROOT / "examples/adjudication", Path(), dirs_exist_ok=True)
    Path("weights.csv").write_text("rater,weight\nalder,1.5\nbirch,0.5\ncedar,1\nana,2\nzed,1\n", encoding="utf-8")


def create(work, limit):
    """With eight answers given, and a sheet still in ben's hands."""
    # The paths stay relative, so that they mean the same on any machine.
    with mock.patch.object(Path, "absolute", lambda path: path), mock.patch.object(Path, "resolve", lambda path: path):
        options = {"reliability_from": "weights.csv", "sources": "scans", "soft": "indel", "similarity": 0.93}
        job = Triangle.init(work, pool=NAMES, audit=6, seed=7, reviewer=["ana", "ben"], **options, **limit)
    with job:
        job.queue("ana.csv", "ana", limit=8)
        job.submit(pd.read_csv("ana.csv", dtype=str).assign(choice="1"))
        job.queue(work / "held.csv", "ben", limit=4)
    Path("ana.csv").unlink()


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
