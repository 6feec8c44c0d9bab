"""What the server tells the app about dropped files."""

import json
import shutil
from pathlib import Path

import pytest

from peerrank.io.options import ReadOptions
from peerrank.web.reading_view import view_reading
from peerrank.web.recognition import recognise

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize(
    ("sample", "kind", "holds"),
    [
        ("examples/course/essay1.csv", "export", "scores"),
        ("examples/pairs/round1.csv", "export", "pairs"),
        ("examples/tickets/labels.csv", "export", "labels"),
        ("formats/tables/wide.csv", "export", None),
        ("formats/canvas/peer_reviews.json", "export", None),
        ("examples/course/course.toml", "term", None),
        ("examples/course/rubric.csv", "rubric", None),
        ("examples/assign/roster.csv", "roster", None),
        ("examples/assign/reviewers.csv", "roster", None),
        ("examples/course/gradebook-export.csv", "roster", None),
        ("tests/cases/pages/names.csv", "roster", None),
        ("examples/class/staff.csv", "answers", None),
        ("tests/cases/upload/units/marks.csv", "answers", None),
        ("examples/assign/raters.csv", "reliabilities", None),
        ("examples/course/plan1.csv", "table", None),
        ("examples/letters/scans/letter.png", "unreadable", None),
    ],
)
def test_a_file_is_recognised_without_its_name(sample, kind, holds, tmp_path):
    recognised = recognise(str(shutil.copy(ROOT / sample, tmp_path / f"file{Path(sample).suffix}")))
    assert recognised.kind == kind
    assert holds in (None, recognised.holds)


@pytest.mark.parametrize(("folder", "kind"), [("examples/course", "term"), ("examples/pairs", "export")])
def test_a_zip_is_a_term_only_if_it_has_a_policy(folder, kind, tmp_path):
    assert recognise(shutil.make_archive(tmp_path / "file", "zip", ROOT / folder)).kind == kind


@pytest.mark.parametrize("path", sorted((ROOT / "formats/tables").glob("*.*")), ids=lambda path: path.name)
def test_the_reading_that_is_shown_gives_the_same_judgements_when_it_is_sent_back(path):
    shown = json.loads(json.dumps(view_reading(path, ReadOptions())))
    tables = [table | {"columns": dict(table["columns"])} for table in shown["reading"]["table"]]
    again = view_reading(path, ReadOptions(reading=shown["reading"] | {"table": tables}))
    assert (again["counts"], again["examples"]) == (shown["counts"], shown["examples"])
    assert shown["samples"].keys() == tables[0]["columns"].keys()
