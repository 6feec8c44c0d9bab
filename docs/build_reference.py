"""Write the manual's two generated pages from docstrings: reference.md and warnings.md.

Run `make reference` after changing a public docstring, an option or a warning. A test checks that both are up to date.
"""

import inspect
import pkgutil
import re
from collections import defaultdict
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

import peerrank
from peerrank import notices

FOLDER = Path(__file__).parent
REFERENCE_INTRODUCTION = """# Options and functions

This page lists every function with its options. Where there is a command, a keyword is also its flag, so
`reliability_from=` is `--reliability-from`, and `intervals=False` is `--no-intervals`. [Python API](api.md) describes
the results. `make reference` builds this page from the docstrings.
"""
WARNINGS_INTRODUCTION = """# Warnings

Every warning has a `code`, which stays the same in every release although the wording may change. In Python a warning
is a string with the attribute `code`, and `summary.json` lists the codes under `warning_codes`. A warning that applies
to several questions is printed once, but `summary.json` has it for each. [Errors](errors.md) have codes too.
`make reference` builds this page from the catalogues of warnings.
"""
HEADING_OF_PACKAGE = {
    "io": "Reading a file",
    "data": "Reading a file",
    "grading": "`grade`",
    "courses": "`course`",
    "assignment": "`assign`",
    "rounds": "`round`",
    "hosting": "Serving private links",
    "agreement": "`agree`",
    "adjudication": "`transcribe` and `triangle`",
    "knowledge": "`extract` and `triples`",
    "backends": "Calling models",
    "cli": "The command line",
}
SECTION = re.compile(r"^(\w+)\n-+\n", re.MULTILINE)
PARAMETER = re.compile(r"^(\S+(?: \w+,?)*)(?: : (.*))?((?:\n    .*)*)", re.MULTILINE)
"""It matches one entry of a Parameters section: one or more names, the type and the indented description."""


def public_functions() -> Iterator[tuple[str, Any]]:
    """Yield `read`, the other functions, each method under its defining class, and the subpackages' functions."""
    exported = {name: getattr(peerrank, name) for name in ["read", *peerrank.__all__]}
    yield from ((name, member) for name, member in exported.items() if inspect.isfunction(member))
    classes = [base for member in exported.values() if inspect.isclass(member) for base in member.__mro__]
    for owner in dict.fromkeys(base for base in classes if base.__module__.startswith("peerrank")):
        for name in vars(owner):
            member = getattr(owner, name, None)
            if not name.startswith("_") and inspect.isroutine(member) and callable(member):
                yield f"{owner.__name__}.{name}", member
    for package in ("estimators", "coefficients"):
        for name in exported[package].__all__:
            if inspect.isfunction(member := getattr(exported[package], name)):
                yield f"{package}.{name}", member


def sections(function: Any) -> dict[str, str]:
    """Split a docstring into its sections, by heading. The summary has the heading ""."""
    summary, *headings_and_texts = SECTION.split(inspect.getdoc(function) or "")
    headings = headings_and_texts[::2]
    texts = map(str.strip, headings_and_texts[1::2])
    return {"": summary.strip(), **dict(zip(headings, texts, strict=True))}


def parameter_bullets(function: Any) -> list[str]:
    """Return a line of Markdown for each parameter that a function's docstring describes."""
    bullets = []
    for name, kind, description in PARAMETER.findall(sections(function).get("Parameters", "")):
        label = f"`{name}` ({kind})" if kind else f"`{name}`"
        bullets.append(f"- {label}: {' '.join(description.split())}".rstrip(": "))
    return bullets


def function_section(name: str, function: Any) -> str:
    """Describe one function. If it takes most of the options of `read`, one line stands for those."""
    bullets = parameter_bullets(function)
    reading_options = parameter_bullets(peerrank.read)[1:]
    if name != "read" and len(set(reading_options) - set(bullets)) < len(reading_options) / 2:
        bullets = [bullet for bullet in bullets if bullet not in reading_options]
        bullets.append("- The options of [`read`](#read).")

    parts = sections(function)
    paragraphs = [f"## `{name}`", parts[""]]
    if bullets:
        paragraphs.append("\n".join(bullets))
    if "Notes" in parts:
        paragraphs.append(parts["Notes"])
    if "Examples" in parts:
        introduction, prompt, code = parts["Examples"].partition(">>>")
        paragraphs.append(f"{introduction}```pycon\n{prompt}{code}\n```")
    return "\n\n".join(paragraphs) + "\n"


def reference_page() -> str:
    return "\n".join([REFERENCE_INTRODUCTION, *(function_section(*named) for named in public_functions())])


def catalogue_entries() -> list[notices.CatalogueEntry]:
    """Import every catalogue of warnings, and return the entries in the order of their modules' names."""
    for module in pkgutil.walk_packages(peerrank.__path__, "peerrank."):
        if "notices" in module.name.split("."):
            import_module(module.name)
    return sorted(notices.ENTRIES, key=lambda entry: entry.module)


def warnings_page() -> str:
    """List the codes of each task. A code that has several wordings gets the meaning of each."""
    meanings: dict[str, dict[str, list[str]]] = {heading: defaultdict(list) for heading in HEADING_OF_PACKAGE.values()}
    for entry in catalogue_entries():
        package = entry.module.split(".")[1]
        meanings[HEADING_OF_PACKAGE[package]][entry.code].append(entry.meaning)

    lines = [WARNINGS_INTRODUCTION]
    for heading, meanings_by_code in meanings.items():
        lines += [f"## {heading}", "", "| Code | Meaning |", "|---|---|"]
        for code, texts in sorted(meanings_by_code.items()):
            cell = "<br>Or: ".join(dict.fromkeys(texts)).replace("|", "\\|")
            lines.append(f"| `{code}` | {cell} |")
        lines.append("")
    return "\n".join(lines)


PAGES = {"reference.md": reference_page, "warnings.md": warnings_page}

if __name__ == "__main__":
    for file_name, build in PAGES.items():
        (FOLDER / file_name).write_text(build(), encoding="utf-8")
