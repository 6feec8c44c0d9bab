"""Small adjudication jobs, and a review server in a process of its own."""

import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from peerrank import Triangle

EXAMPLE = Path(__file__).parent.parent / "examples" / "adjudication"
FOLDERS = [EXAMPLE / name for name in ("alder", "birch", "cedar", "hazel")]
SYSTEMS = [FOLDERS[:2], FOLDERS[2:]]


def versions(**answers):
    """For each annotator, a document a row, which differ only in the column `answer`."""
    return {
        name: {f"d{n}": [{"key": f"a long key, number {n}", "answer": text}] for n, text in enumerate(texts)}
        for name, texts in answers.items()
    }


def pool(options=None, work=None, **answers):
    return Triangle.init(work, pool=versions(**answers), **options or {})


def answers_of(result):
    return result.fields.query("column == 'answer'")


def example_gold():
    files = sorted((EXAMPLE / "gold").iterdir())
    return {path.stem: [line.split("\t") for line in path.read_text(encoding="utf-8").splitlines()] for path in files}


def right_answer(document, row, column):
    """What a careful person would find in the example's scans; None for its one invented row."""
    header, *rows = example_gold()[document]
    return rows[row - 1][header.index(column)] if row <= len(rows) else None


@contextmanager
def serving(work, *options):
    """The process, and the links by reviewer. It listens on a free port of this machine alone."""
    command = [sys.executable, "-m", "peerrank", "triangle", "serve", work, "--port", 0, *options]
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, encoding="utf-8") as process:
        try:
            links = {}
            while "http://" in (line := process.stdout.readline()):
                name, link = line.split()
                links[name] = link
            assert links
            yield process, links
        finally:
            process.kill()
