"""Write docs/reference.md from the public docstrings. Run `make reference` after changing one; a test compares."""

import inspect
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import peerrank

TARGET = Path(__file__).with_name("reference.md")
INTRODUCTION = """# Reference

Built from the docstrings by `make reference`. [Python API](api.md) describes the results and the errors.
A keyword is also the flag of that name: `reliability_from=` is `--reliability-from`, and `intervals=False` is
`--no-intervals`.
"""
SECTION = re.compile(r"^(\w+)\n-+\n", re.MULTILINE)
ENTRY = re.compile(r"^(\S+)(?: : (.*))?((?:\n    .*)*)", re.MULTILINE)


def public_functions() -> Iterator[tuple[str, Any]]:
    """`read` first, then the other functions, then each method under the class that defines it."""
    things = {name: getattr(peerrank, name) for name in ["read", *peerrank.__all__]}
    yield from ((name, thing) for name, thing in things.items() if inspect.isfunction(thing))
    classes = (base for thing in things.values() if inspect.isclass(thing) for base in thing.__mro__)
    for owner in dict.fromkeys(one for one in classes if one.__module__.startswith("peerrank")):
        for name in vars(owner):
            if not name.startswith("_") and inspect.isroutine(member := getattr(owner, name)) and callable(member):
                yield f"{owner.__name__}.{name}", member


def sections(function: Any) -> dict[str, str]:
    summary, *rest = SECTION.split(inspect.getdoc(function) or "")
    return {"": summary.strip(), **dict(zip(rest[::2], map(str.strip, rest[1::2]), strict=True))}


def rows(entries: str) -> list[str]:
    return [
        f"- `{name}`{f' ({kind})' * bool(kind)}: {' '.join(text.split())}".rstrip(": ")
        for name, kind, text in ENTRY.findall(entries)
    ]


def described(name: str, function: Any) -> str:
    parts = sections(function)
    text, own = [f"## `{name}`", parts[""]], rows(parts.get("Parameters", ""))
    reading = rows(sections(peerrank.read)["Parameters"])[1:]
    if name != "read" and len(set(reading) - set(own)) < len(reading) / 2:
        own = [*(row for row in own if row not in reading), "- The options of [`read`](#read)."]
    if own:
        text.append("\n".join(own))
    if "Examples" in parts:
        text.append(f"```pycon\n{parts['Examples']}\n```")
    return "\n\n".join(text) + "\n"


def reference() -> str:
    return "\n".join([INTRODUCTION, *(described(name, function) for name, function in public_functions())])


if __name__ == "__main__":
    TARGET.write_text(reference(), encoding="utf-8")
