"""Names for files that stand for raters or tasks."""

from collections.abc import Iterable
from pathlib import Path, PurePath


def file_names(paths: Iterable[Path]) -> dict[Path, str]:
    """A short name for each file: its stem, its folder, or as much of its path as tells them all apart."""
    full = {path: PurePath(path.resolve()) for path in paths}
    one_stem = len({path.stem for path in full.values()}) == 1 < len(full)
    for depth in range(1 + one_stem, max((len(path.parts) for path in full.values()), default=0)):
        names = {
            given: "/".join(path.parts[-depth:-1] + (() if one_stem else (path.stem,))) for given, path in full.items()
        }
        if len(set(names.values())) == len(set(full.values())):
            return names
    return {given: path.name for given, path in full.items()}
