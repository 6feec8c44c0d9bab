"""A type checker finds the mistakes in a user's program, and rejects neither a correct one nor the manual's."""

import doctest
import os
import re
import runpy
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import pytest

import peerrank
from tests.test_docs import PAGES, ROOT, blocks_of

ACCEPTED = ROOT / "tests" / "typed" / "accepted.py"
CODE_OF_MISTAKE = {
    'peerrank.grade("x.csv", scael=(0, 10))': "call-arg",
    'peerrank.grade("x.csv", top="five")': "arg-type",
    'peerrank.grade("x.csv", top=2.5)': "arg-type",
    'peerrank.grade("x.csv", method="btt")': "arg-type",
    'peerrank.grade("x.csv", curve="70,10")': "arg-type",
    'peerrank.grade("x.csv", roster=7)': "arg-type",
    'peerrank.grade("x.csv").itmes': "attr-defined",
    'peerrank.grade("x.csv").save(foldre="out")': "call-arg",
    'peerrank.graed("x.csv")': "attr-defined",
    "from peerrank import nothing": "attr-defined",
    'peerrank.read("x.csv", lower_is_better="no")': "arg-type",
    'peerrank.read("x.csv", top=3)': "call-arg",
    'peerrank.agree("x.csv", level="nominl")': "arg-type",
    'peerrank.agree("x.csv").confusion': "attr-defined",
    'peerrank.assign("x.csv")': "call-arg",
    'peerrank.course("x.toml", page=False)': "call-arg",
    'peerrank.triples("x.json", threshold="high")': "arg-type",
    'peerrank.extract("papers", annotator=None)': "arg-type",
    'peerrank.transcribe("scans", annotator="tesseract", langauge="deu")': "call-arg",
    "peerrank.Triangle.init(None, pol=[])": "call-arg",
    'peerrank.Triangle("work").queue("out", limit="3")': "arg-type",
    'peerrank.Triangle("work").result().efort': "attr-defined",
}


def program_of(page):
    """Join a page's Python examples, which share their variables, into one program."""
    parts = []
    for language, text in blocks_of(page, "python", "pycon"):
        if language == "python":
            parts.append(text)
        else:
            # A docstring's example takes the import for granted.
            parts += ["import peerrank\n", *(example.source for example in doctest.DocTestParser().get_examples(text))]
    return "".join(parts)


MANUAL = {page.relative_to(ROOT).as_posix(): program_of(page) for page in PAGES if program_of(page)}


@pytest.fixture(scope="module")
def errors(tmp_path_factory):
    """Run mypy once, as a user would, and return the lines of errors for each mistake, page and program."""
    folder = tmp_path_factory.mktemp("typed")
    programs = {mistake: f"import peerrank\n{mistake}\n" for mistake in CODE_OF_MISTAKE}
    programs |= MANUAL | {"accepted": ACCEPTED.read_text(encoding="utf-8")}
    name_of_file = {f"program_{number}.py": name for number, name in enumerate(programs)}
    for file_name, name in name_of_file.items():
        (folder / file_name).write_text(programs[name], encoding="utf-8")

    # pandas has no types of its own, and a page may use one variable for several results.
    flags = ["--disable-error-code=import-untyped", "--allow-redefinition", "--check-untyped-defs"]
    command = [sys.executable, "-m", "mypy", "--config-file=", "--follow-imports=silent", *flags, *name_of_file]
    environment = os.environ | {"MYPYPATH": str(Path(peerrank.__file__).parent.parent)}
    outcome = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert f"checked {len(programs)} source files" in outcome.stdout, outcome
    lines = defaultdict(list)
    for file_name, line in re.findall(r"^(\S+?):(\d+: error: .*)", outcome.stdout, re.MULTILINE):
        lines[name_of_file[file_name]].append(line)
    return lines


@pytest.mark.parametrize(("mistake", "code"), CODE_OF_MISTAKE.items())
def test_mypy_finds_a_mistake(errors, mistake, code):
    assert [line.split()[-1] for line in errors[mistake]] == [f"[{code}]"]


@pytest.mark.parametrize("page", MANUAL)
def test_the_manuals_examples_pass_mypy(errors, page):
    assert errors[page] == []


def test_a_correct_program_passes_mypy_and_runs(errors, beside_examples):
    assert errors["accepted"] == []
    runpy.run_path(str(ACCEPTED))


def test_the_stub_is_up_to_date():
    builder = runpy.run_path(str(ROOT / "docs" / "build_stub.py"))
    assert builder["STUB"].read_text(encoding="utf-8") == builder["stub_text"](), "Run `make reference`."
