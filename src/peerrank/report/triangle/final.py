"""The final data: one TSV file for each document."""

import re
from collections.abc import Sequence

import pandas as pd

UNDECIDED_MARK = "[undecided]"

_UNSAFE = re.compile(r'[\x00-\x1f<>:"\\|?*]|^\.|[. ]$|^(?=(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$))', re.IGNORECASE)
_NEEDS_QUOTES = re.compile(r'^"|[\t\r\n]')
_LONGEST_NAME = 200


def safe_names(names: Sequence[str]) -> list[str]:
    """Relative paths that stay inside their folder, are valid on any system, and differ in more than case."""
    taken: set[str] = set()
    found = []
    for name in names:
        parts = (part.encode()[:_LONGEST_NAME].decode(errors="ignore") for part in name.split("/"))
        safe = stem = "/".join(_UNSAFE.sub("_", part) or "_" for part in parts)
        number = 1
        while safe.casefold() in taken:
            number += 1
            safe = f"{stem}-{number}"
        taken.add(safe.casefold())
        found.append(safe)
    return found


def tsv_text(table: pd.DataFrame) -> str:
    """Cells keep their spelling exactly, since programs read this file. One is quoted only where it has to be."""
    lines = ("\t".join(map(_cell, row)) for row in [table.columns.tolist(), *table.to_numpy().tolist()])
    return "\n".join(lines) + "\n"


def _cell(text: str) -> str:
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text
