"""Several extractors' triples as one batch."""

from collections import Counter
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from peerrank.data.ids import clean_id
from peerrank.errors import InputError
from peerrank.io.options import ReadOptions
from peerrank.knowledge.extractions import PARTS, Extractions
from peerrank.knowledge.reading.extractions import WRAPPERS, TriplesInput, read_extractions
from peerrank.progress import report

BatchInput: TypeAlias = TriplesInput | Sequence[TriplesInput] | Mapping[str, TriplesInput]


def read_batch(data: BatchInput, options: ReadOptions) -> Extractions:
    """Nothing in the result but the order of its rows depends on the order of the inputs."""
    inputs = named_inputs(data)
    read: list[Extractions] = []
    for rater in sorted(inputs):
        report("Reading the triples", len(read), len(inputs))
        read.append(read_extractions(inputs[rater], rater, options))
    if all(part.rows.empty for part in read):
        raise InputError("There are no triples with a head, a relation and a tail in the input.")
    wrappers = [part.wrapper for part in read if part.wrapper]
    objects = [part.beside for part in read if part.wrapper]
    # Each file's list of entities and its statistics are its own, and are made anew when the graph is written.
    beside = {
        key: value
        for key, value in (objects[0] if objects else {}).items()
        if key in ("entities", "statistics") or all(other.get(key) == value for other in objects)
    }
    part_names = {part.part_names for part in read}
    return Extractions(
        rows=pd.concat([part.rows for part in read if not part.rows.empty], ignore_index=True),
        wrapper=max(sorted(set(wrappers), reverse=True), key=wrappers.count, default=None),
        beside=beside,
        part_names=part_names.pop() if len(part_names) == 1 else PARTS,
        dropped=dict(sum((Counter(part.dropped) for part in read), Counter[str]())),
        warnings=tuple(warning for part in read for warning in part.warnings),
    )


def named_inputs(data: Any) -> dict[str, TriplesInput]:
    """Each input under the name of its extractor: its key, the name of its file, or its number."""
    if isinstance(data, Mapping) and not any(str(key).lower() in WRAPPERS for key in data):
        return {clean_id(name): part for name, part in data.items()}
    if not isinstance(data, list | tuple) or any(map(_is_record, data)):
        data = [data]
    paths = [Path(part) for part in data if isinstance(part, str | PathLike)]
    others = [part for part in data if not isinstance(part, str | PathLike)]
    return {f"extractor {number}": part for number, part in enumerate(others, 1)} | _by_file_name(paths)


def _is_record(part: object) -> bool:
    if isinstance(part, Mapping):
        return not any(str(key).lower() in WRAPPERS for key in part)
    return isinstance(part, list | tuple) and bool(part) and isinstance(part[0], str)


def _by_file_name(paths: list[Path]) -> dict[str, TriplesInput]:
    """A file goes by its stem, or by as much of its path as tells it from the others."""
    resolved = Counter(path.resolve() for path in paths)
    for path in paths:
        if resolved[path.resolve()] > 1:
            raise InputError(f"{path} is given twice, which would count one extractor as two.")

    def names(path: Path) -> list[str]:
        folders = path.absolute().parts[:-1]
        longer = ["/".join([*folders[start:], path.name]) for start in range(len(folders), -1, -1)]
        return [clean_id(name) for name in (path.stem, *longer)]

    uses = Counter(name for path in paths for name in set(names(path)))
    return {next((name for name in names(path) if uses[name] == 1), str(path)): path for path in paths}
