import csv
import io
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from filelock import FileLock

from peerrank.errors import PeerrankError
from peerrank.report import files, workbook
from peerrank.report.content import Table
from peerrank.report.files import csv_text, write_files
from peerrank.report.terminal import render


def test_csv_guards_formulas_but_not_numbers_and_leaves_missing_values_blank():
    texts = ["=1+1", "@a", "-3", "+x", "'=1", "a\rb", None]
    frame = pd.DataFrame({"=name": texts, "number": [-1.5, np.nan, *range(5)], "mixed": [1, "=x", *"abcde"]})
    names, numbers, mixed = zip(*csv.reader(io.StringIO(csv_text(frame), newline="")), strict=True)
    assert names == ("'=name", "'=1+1", "'@a", "-3", "'+x", "''=1", "a\rb", "")
    assert numbers[:3] == ("number", "-1.5", "")
    assert mixed[:3] == ("mixed", "1", "'=x")


def test_files_are_written_all_or_none(tmp_path):
    write_files({tmp_path / "a.txt": "old"})
    (tmp_path / "b.txt").mkdir()
    with pytest.raises(PeerrankError, match=r"b\.txt") as refusal:
        write_files({tmp_path / "a.txt": "new", tmp_path / "b.txt": "new"})
    assert refusal.value.code == "cannot_write"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.txt", "b.txt"]
    assert (tmp_path / "a.txt").read_text(encoding="utf-8") == "old"


def test_a_table_too_long_for_a_sheet_goes_on_in_the_next(monkeypatch):
    monkeypatch.setattr(workbook, "_ROWS_A_SHEET", 2)
    frame = pd.DataFrame({"id": ["007", "=A1", "http://x"], "score": [1.5, np.nan, 0.0]})
    book = openpyxl.load_workbook(io.BytesIO(workbook.workbook_bytes({"items": frame})))
    assert list(book["items"].values) == [("id", "score"), ("007", 1.5), ("=A1", None)]
    assert list(book["items 2"].values) == [("id", "score"), ("http://x", 0)]
    assert book["items"]["A3"].data_type == "s"


def test_the_terminal_shows_ids_as_text_and_no_bare_nan():
    frame = pd.DataFrame({"id": ["[red]a\x1b[2J", "b", "c"], "score": [np.nan, -0.001, 1]})
    lines = [line.split() for line in render([Table(frame, most=2)]).splitlines()]
    assert lines == [["id", "score"], ["[red]a", "[2J", "-"], ["b", "0.00"], ["...", "and", "1", "more"]]


SAVE_UNTIL_KILLED = """
import os, sys
from pathlib import Path
from peerrank.report.files import write_files

renames, replace = iter(range(int(sys.argv[2]))), Path.replace
Path.replace = lambda *paths: os._exit(9) if next(renames, None) is None else replace(*paths)
write_files({Path(sys.argv[1], name): "new" for name in "abc"})
"""


@pytest.mark.parametrize("renames", [1, 4])
def test_a_kill_mixes_no_old_files_with_new_and_a_later_save_clears_up(tmp_path, monkeypatch, renames):
    write_files({tmp_path / name: "old" for name in "abc"})
    assert subprocess.run([sys.executable, "-c", SAVE_UNTIL_KILLED, tmp_path, str(renames)]).returncode == 9
    assert len({path.read_text() for path in tmp_path.glob("[abc]")}) == 1
    (tmp_path / ".notes.tmp").write_text("the user's")
    in_two_days = time.time() + 2 * 24 * 60 * 60
    monkeypatch.setattr(time, "time", lambda: in_two_days)
    write_files({tmp_path / "a": "later"})
    assert [path.name for path in tmp_path.glob(".*")] == [".notes.tmp"]


def test_a_save_leaves_alone_the_temporary_files_of_one_that_may_still_be_running(tmp_path):
    for path in write_files({tmp_path / name: "old" for name in "abc"}):
        os.utime(path, (0, 0))  # A file that is moved aside keeps its timestamp, however old that is.
    assert subprocess.run([sys.executable, "-c", SAVE_UNTIL_KILLED, tmp_path, "4"]).returncode == 9
    temporary = set(tmp_path.glob(".*.tmp"))
    assert {path.read_text() for path in temporary} == {"old", "new"}
    write_files({tmp_path / "a": "later"})
    assert set(tmp_path.glob(".*")) == temporary


def test_a_file_that_cannot_be_replaced_leaves_the_old_ones_in_place(tmp_path, monkeypatch):
    write_files({tmp_path / name: "old" for name in "abc"})
    replace = Path.replace

    def locked(source, target):
        if source.name == "c":
            raise PermissionError(13, "open in another program")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", locked)
    with pytest.raises(PeerrankError, match="c: open in another program"):
        write_files({tmp_path / name: "new" for name in "abc"})
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == dict.fromkeys("abc", "old")


def test_old_files_that_cannot_be_put_back_are_not_deleted(tmp_path, monkeypatch):
    write_files({tmp_path / name: "old" for name in "ab"})
    replace = Path.replace

    def only_aside(source, target):
        if target.suffix != ".tmp":
            raise PermissionError(13, "the folder was locked")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", only_aside)
    with pytest.raises(PeerrankError):
        write_files({tmp_path / name: "new" for name in "ab"})
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old", "old"]


SAVE_AGAIN_AND_AGAIN = """
import sys
from pathlib import Path
from peerrank.report.files import write_files

for _ in sys.stdin:
    write_files({Path(sys.argv[1], f"{number}.html"): sys.argv[2] for number in range(200)})
    print("saved", flush=True)
"""


def test_processes_that_save_into_one_folder_leave_the_files_of_one_and_nothing_else(tmp_path):
    def start(text):
        command = [sys.executable, "-c", SAVE_AGAIN_AND_AGAIN, tmp_path, text]
        return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    with start("one") as first, start("two") as second, start("three") as third:
        savers = (first, second, third)
        for _ in range(10):
            for saver in savers:
                print(file=saver.stdin, flush=True)
            assert [saver.stdout.readline() for saver in savers] == ["saved\n"] * 3
            texts = [path.read_text() for path in tmp_path.iterdir()]
            assert (len(texts), len(set(texts))) == (200, 1)


def test_a_save_that_cannot_get_its_turn_stops_and_changes_nothing(tmp_path, monkeypatch):
    paths = [tmp_path / "a", tmp_path / "students" / "b"]
    write_files(dict.fromkeys(paths, "old"))
    monkeypatch.setattr(files, "_LOCK_WAIT_SECONDS", 0)
    with FileLock(tmp_path / ".peerrank.lock"), pytest.raises(PeerrankError, match="another run") as refusal:
        write_files(dict.fromkeys(paths, "new"))
    assert refusal.value.code == "cannot_write"
    assert [path.read_text() for path in paths] == ["old", "old"]
    assert not list(tmp_path.rglob("*.tmp"))
