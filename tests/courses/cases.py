"""Copies of the courses in tests/cases/upload, to edit and run."""

import shutil
from pathlib import Path

import pytest

from peerrank.errors import InputError
from tests.courses.conftest import Folder

CASES = Path(__file__).parents[1] / "cases/upload"


def copy_case(name, tmp_path):
    """Return a copy of the folder of `name`, such as `canvas/german`, with that file as its course.toml."""
    policy = CASES / f"{name}.toml"
    folder = Folder(Path(shutil.copytree(policy.parent, tmp_path / "case")))
    shutil.copy(policy, folder.file)
    return folder


def stop_of(folder, code):
    """Return the message with which the course stops, which must have this code."""
    with pytest.raises(InputError) as stop:
        folder.run()
    assert stop.value.code == code
    return str(stop.value)


def with_overrides(folder, rows):
    text = folder.file.read_text(encoding="utf-8")
    if "overrides" not in text:
        folder.file.write_text(f'overrides = "o.csv"\n{text}', encoding="utf-8")
    return folder.write(o=f"student,assignment,grade,change,reason / {rows}")
