"""Names the files of an export."""

import re
from collections.abc import Sequence

UNDECIDED_MARK = "[undecided]"
LONG_TABLES = ("fields", "decisions", "curve")
"""The tables that are saved, but are too long to be part of summary.json."""
CSV_FILES = tuple(f"{name}.csv" for name in (*LONG_TABLES, "raters", "layers"))

# This finds what Windows forbids in a name: some characters, a closing dot or space, and the names of devices. It also
# finds a leading dot, which would hide the file or lead out of the folder.
_UNSAFE = re.compile(r'[\x00-\x1f<>:"\\|?*]|^\.|[. ]$|^(?=(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$))', re.IGNORECASE)
_MAX_NAME_BYTES = 200


def make_safe_names(names: Sequence[str]) -> list[str]:
    """Return relative paths that stay inside their folder, are valid on any system, and differ in more than case."""
    taken: set[str] = set()
    safe_names = []
    for name in names:
        stem = "/".join(map(_make_safe_part, name.split("/")))
        unique_name = stem
        number = 1
        while unique_name.casefold() in taken:
            number += 1
            unique_name = f"{stem}-{number}"
        taken.add(unique_name.casefold())
        safe_names.append(unique_name)
    return safe_names


def _make_safe_part(part: str) -> str:
    shortened = part.encode()[:_MAX_NAME_BYTES].decode(errors="ignore")
    return _UNSAFE.sub("_", shortened) or "_"
