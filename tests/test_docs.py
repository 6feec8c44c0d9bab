"""The manual is tested: its commands run, they print what it shows, its samples are real, and its links lead somewhere.

A page's `sh` and `python` blocks run in order, beside copies of examples/ and formats/. An `output` block shows lines
that the block before it prints, with `...` where lines are left out. A `csv` block is the start of a sample file.
"""

import re
import runpy
import shlex
from pathlib import Path
from unittest import mock

import pytest

from peerrank.cli import main, peergrader

ROOT = Path(__file__).parent.parent
PAGES = sorted(
    [*ROOT.glob("*.md"), *(page for name in ("docs", "formats", "examples") for page in (ROOT / name).rglob("*.md"))]
)
NEEDS_OCR = ROOT / "docs" / "transcribe.md"
PROGRAMS = {"peerrank": main.main, "peergrader": peergrader.main}


def blocks_of(page, *languages):
    """Return the language and the text of each of a page's code blocks that is in one of these languages."""
    blocks = re.findall(r"^```(\S*)\n(.*?)^```", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)
    return [(language, text) for language, text in blocks if language in languages]


def each_page(pages):
    cases = [pytest.param(page, id=page.relative_to(ROOT).as_posix()) for page in pages]
    return pytest.mark.parametrize("path", cases)


def run_commands(commands, cli):
    """Run the lines of an `sh` block, and return all that they print, with each command's warnings first."""
    printed = ""
    for line in commands.replace("\\\n", " ").splitlines():
        program, *words = shlex.split(line, comments=True) or [""]
        if program == "python":
            with mock.patch("sys.argv", words):
                runpy.run_path(words[0], run_name="__main__")
        elif program:
            outcome = cli(*words, entry=PROGRAMS[program])
            assert outcome.status == 0, f"{line}\n{outcome.err}"
            assert outcome.out or "--quiet" in words, line
            printed += outcome.err + outcome.out
    return printed


def shows(printed, shown):
    """Tell whether the shown passages are printed in that order. How the lines are wrapped and spaced is ignored."""
    rest = f" {' '.join(printed.split())} "
    for passage in re.split(r"^\.\.\.$", shown, flags=re.MULTILINE):
        if words := " ".join(passage.split()):
            _, found, after = rest.partition(f" {words} ")
            if not found:
                return False
            rest = f" {after}"
    return True


def check_examples(page, cli, capsys):
    namespace = {}
    printed = ""
    for language, text in blocks_of(page, "sh", "python", "output"):
        if language == "sh":
            printed = run_commands(text, cli)
        elif language == "python":
            exec(compile(text, page.name, "exec"), namespace)
            printed = capsys.readouterr().out
        else:
            assert shows(printed, text), f"The page shows:\n{text}\nBut this was printed:\n{printed}"


@each_page(page for page in PAGES if blocks_of(page, "sh", "python") and page != NEEDS_OCR)
def test_the_examples_run_and_print_what_is_shown(path, cli, capsys, beside_examples):
    check_examples(path, cli, capsys)


@pytest.mark.ocr
def test_the_guide_to_scans_runs_and_prints_what_is_shown(cli, capsys, beside_examples):
    check_examples(NEEDS_OCR, cli, capsys)


def test_shown_output_must_be_whole_words_in_order():
    printed = "Rank  Score\n1  9.26\n2  8.71\n3  7.87\n"
    assert shows(printed, "Rank Score\n1 9.26\n...\n3 7.87\n...\n")
    assert not shows(printed, "1 9.2\n")
    assert not shows(printed, "1 9.26\n3 7.87\n")
    assert not shows(printed, "3 7.87\n...\n1 9.26\n")


@each_page(page for page in PAGES if blocks_of(page, "csv"))
def test_each_sample_is_the_start_of_a_file(path):
    files = [file for name in ("examples", "formats") for file in (ROOT / name).rglob("*") if file.is_file()]
    starts = [file.read_bytes()[:2000].decode(errors="replace").replace("\r\n", "\n") for file in files]
    for _, sample in blocks_of(path, "csv"):
        assert any(start.startswith(sample) for start in starts), sample


@each_page(PAGES)
def test_links_lead_somewhere(path):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", path.read_text(encoding="utf-8")):
        linked = path.parent / target if target else path
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
