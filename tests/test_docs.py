"""The manual is run: its `sh` and `python` blocks in order, beside copies of examples/ and formats/."""

import re
import runpy
import shlex
from pathlib import Path

import pytest

from peerrank.cli import main, peergrader

ROOT = Path(__file__).parent.parent
PAGES = sorted(
    [
        ROOT / "README.md",
        ROOT / "CHANGELOG.md",
        *(page for name in ("docs", "formats", "examples") for page in (ROOT / name).rglob("*.md")),
    ]
)
BLOCK = re.compile(r"^```(sh|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)
ENTRIES = {"peerrank": main.main, "peergrader": peergrader.main}


def named(pages):
    return pytest.mark.parametrize("path", pages, ids=[page.relative_to(ROOT).as_posix() for page in pages])


@named([page for page in PAGES if BLOCK.search(page.read_text(encoding="utf-8"))])
def test_the_commands_and_code_run(path, cli, beside_examples):
    namespace = {}
    for language, code in BLOCK.findall(path.read_text(encoding="utf-8")):
        if language == "python":
            exec(compile(code, path.name, "exec"), namespace)
            continue
        for line in code.replace("\\\n", " ").splitlines():
            program, *words = shlex.split(line, comments=True) or [""]
            if program == "python":
                runpy.run_path(words[0], run_name="__main__")
            elif program:
                outcome = cli(*words, entry=ENTRIES[program])
                assert outcome.status == 0, f"{line}\n{outcome.err}"
                assert outcome.out or "--quiet" in words, line


@named(PAGES)
def test_links_lead_somewhere(path):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", path.read_text(encoding="utf-8")):
        linked = path.parent / target if target else path
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
