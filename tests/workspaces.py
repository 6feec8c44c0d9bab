"""Small adjudication jobs, and a review server in a process of its own."""

import json
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from peerrank import Triangle

EXAMPLE = Path(__file__).parent.parent / "examples" / "adjudication"
FOLDERS = [EXAMPLE / name for name in ("alder", "birch", "cedar", "hazel")]
CASES = Path(__file__).parent / "adjudication" / "fixtures"
SYSTEMS = [FOLDERS[:2], FOLDERS[2:]]


def versions(**answers):
    """Give each annotator a document of one row for each of their answers. Only the column `answer` can differ."""
    return {
        name: {f"d{n}": [{"key": f"a long key, number {n}", "answer": text}] for n, text in enumerate(texts)}
        for name, texts in answers.items()
    }


def pool(options=None, work=None, **answers):
    return Triangle.init(work, pool=versions(**answers), **options or {})


def answers_of(result):
    return result.fields.query("column == 'answer'")


def find_warning(result, code):
    """Return the result's only warning with this code."""
    (warning,) = [warning for warning in result.warnings if warning.code == code]
    return warning


def example_gold():
    files = sorted((EXAMPLE / "gold").iterdir())
    return {path.stem: [line.split("\t") for line in path.read_text(encoding="utf-8").splitlines()] for path in files}


def right_answer(document, row, column):
    """Return what a careful person would find in the example's scans, or None for its one invented row."""
    header, *rows = example_gold()[document]
    return rows[row - 1][header.index(column)] if row <= len(rows) else None


@contextmanager
def serving(work, *options):
    """Start a server on a free port of this machine alone, and yield its process and the links by reviewer."""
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


MERGER = "🏦 On 14 March, Acme Holdings Ltd said that Jordan Lee would move to Jordan for Bank of Washington."


def span(words, label):
    start = MERGER.rindex(words)
    return {"start": start, "end": start + len(words), "label": label}


def write_spans(path):
    """Write a Prodigy export of one text. Its three annotators agree on one span, and differ in three places."""
    lee = span("Jordan Lee", "PER")
    acme = span("Acme Holdings Ltd", "ORG")
    jordan = span("Jordan", "LOC")
    marked = {
        "ana": [lee, acme, jordan, span("Bank of Washington", "ORG")],
        "ben": [lee, span("Acme Holdings", "ORG"), span("Jordan", "PER"), span("Washington", "LOC")],
        "cho": [lee, acme, jordan],
    }
    task = {"text": MERGER, "_input_hash": 1, "_task_hash": 2, "answer": "accept", "_view_id": "ner_manual"}
    lines = (json.dumps(task | {"spans": spans, "_annotator_id": name}) for name, spans in marked.items())
    path.write_text("\n".join(lines), encoding="utf-8")
    return path


def write_transcripts(folder, document, scan, **texts):
    """Write folders as `transcribe` does. Each line has a box, and a page's lines start 0.05 apart, from 0.1."""
    for name, text in texts.items():
        (folder / name).mkdir(parents=True, exist_ok=True)
        (folder / name / f"{document}.txt").write_text(text, encoding="utf-8")
        pages = [
            [
                {"text": line, "box": [0.1, 0.1 + n / 20, 0.1 + len(line) / 100, 0.11 + n / 20]}
                for n, line in enumerate(page.strip().split("\n"))
            ]
            for page in text.split("\f")
        ]
        positions = {"scan": f"../{scan}", "pages": [{"words": words} for words in pages]}
        (folder / name / f"{document}.words.json").write_text(json.dumps(positions), encoding="utf-8")
    return [folder / name for name in texts]
