"""How the version 2 fixtures were made, and what is compared of them. A later version adds fixtures of its own."""

from pathlib import Path
from unittest import mock

import pandas as pd

from peerrank import Triangle
from tests.workspaces import write_spans, write_transcripts

LETTER = "Dear Mother,\n\nI reached Lis-\nbon on the {} of May, and paid {} for {}.\n\f\nYour son, John"


def answer(job, reviewer, limit):
    job.queue("sheet.csv", reviewer, limit=limit)
    job.submit(pd.read_csv("sheet.csv", dtype=str).assign(choice="1"))
    Path("sheet.csv").unlink()


def text(work):
    """Make a job of running text with positions, an audit, an addition and a reviewer who was removed."""
    first = {"a": LETTER.format("3rd", "£1.10", "a room"), "b": LETTER.format("8th", "£11.0", "aroom")}
    folders = write_transcripts(Path(), "may", "may.pdf", **first, c=first["a"])
    with Triangle.init(
        work, match="normalised", text=True, pool=folders, audit=6, seed=7, reviewer=["ana", "bne"], encoding="utf-8"
    ) as job:
        answer(job, "ana", 8)
        write_transcripts(Path(), "april", "april.pdf", a=LETTER.format(1, 2, "tea"), b=LETTER.format(1, 2, "ten"))
        job.add()
        job.adjust(remove_reviewer="bne")
        answer(job, "ben", 1)


def spans(work):
    """Make a job of spans with rules, and a task in two parts."""
    path = write_spans(Path("spans.jsonl"))
    with Triangle.init(work, data=path, match="normalised", system=[["ana", "ben"]]) as job:
        answer(job, "jury1", 2)
        path.write_text(
            path.read_text("utf-8").replace('hash": 1', 'hash": 3').replace('hash": 2', 'hash": 4'), "utf-8"
        )
        job.add()


JOBS = {"text": text, "spans": spans}


def create(name, work):
    """Its inputs go to the working folder. Paths stay relative, so that they mean the same on any machine."""
    with mock.patch.object(Path, "absolute", lambda path: path), mock.patch.object(Path, "resolve", lambda path: path):
        JOBS[name](work)


def meaning(work, out):
    """Write what the workspace gives, and the next sheet. This changes the workspace."""
    with Triangle(work) as job:
        job.result().save(out)
        job.queue(out / "next.csv", "new", take_over=True)
