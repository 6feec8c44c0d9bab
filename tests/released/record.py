"""Writes the fixtures, which are a promise: run it only on the released code, and only to pin more of that.

PYTHONPATH=RELEASED/src python -m tests.released.record

Commit b8ee6ad wrote the workspaces of version 1, and commit 0b68485 those of version 2. That of version 3 was
written by the commit that added it.
"""

import json
import shutil
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.released import surface, workspace

FIXTURES = surface.HERE.absolute() / "fixtures"
TABLES = ("fields", "decisions", "raters", "layers")


def lines(value, depth):
    """JSON with a line for each entry of the outer dicts."""
    if depth == 0:
        return json.dumps(value)
    return "{\n" + ",\n".join(f"{json.dumps(key)}: {lines(one, depth - 1)}" for key, one in value.items()) + "\n}"


def record_workspace(name, create):
    kept, work, out = FIXTURES / name, Path(name), Path(f"{name}-out")
    create(work)
    shutil.copytree(work, kept / "work")
    workspace.meaning(work, out)
    shutil.copy(out / "next.csv", kept)
    for stage in ("opened", "submitted", "replayed"):
        (kept / stage).mkdir()
        summary = {key: one for key, one in workspace.summary(out / stage).items() if key not in (*TABLES, "curve")}
        (kept / stage / "summary.json").write_text(lines(summary, 1) + "\n", encoding="utf-8")
        for table in TABLES[1:] if stage == "submitted" else TABLES:
            shutil.copy(out / stage / f"{table}.csv", kept / stage)


if __name__ == "__main__":
    with TemporaryDirectory() as folder, chdir(folder):
        surface.copy_examples(Path())
        records = {
            "signatures": (surface.signatures(), 1),
            "attributes": (surface.attributes(Path()), 1),
            "flags": (surface.flags("peerrank") | surface.flags("peergrader"), 2),
            "outputs": (surface.outputs(), 2),
            "routes": (surface.routes(Path()), 1),
        }
        for name, (record, depth) in records.items():
            (FIXTURES / f"{name}.json").write_text(lines(record, depth) + "\n", encoding="utf-8")
        workspace.copy_inputs()
        for name, create in (workspace.VERSION_1 | workspace.VERSION_2 | workspace.VERSION_3).items():
            if not (FIXTURES / name).exists():
                record_workspace(name, create)
