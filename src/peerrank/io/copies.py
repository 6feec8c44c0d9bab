"""Files that were given twice, under the same name or as a copy under another."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from peerrank.data.judgements import Judgements
from peerrank.data.reading import FILE_NAME
from peerrank.errors import InputError
from peerrank.io.equal_tables import group_equal_tables
from peerrank.io.notices import tables as notices
from peerrank.io.source import Source
from peerrank.notices import Notice

ReadSources = Callable[[Sequence[Source]], Judgements]


class _Duplicate(NamedTuple):
    """A file that has the same bytes as another, or the same table."""

    file: Source
    original: Source

    def names(self) -> dict[str, str]:
        """Return what a warning calls the two files: their names or, if those are the same, their paths."""
        if self.file.name == self.original.name:
            return {"file": str(self.file.path), "original": str(self.original.path)}
        return {"file": self.file.name, "original": self.original.name}


def without_repeated_paths(sources: Sequence[Source], warnings: list[Notice]) -> list[Source]:
    """Keep the first source with each path, and add a warning for each later one."""
    distinct: dict[object, Source] = {}
    for number, source in enumerate(sources):
        identity = source.path.resolve() if source.is_on_disk else number
        first = distinct.setdefault(identity, source)
        if first is not source:
            warnings.append(notices.repeated_path(file=source.name))
    return list(distinct.values())


def read_copies_once(sources: Sequence[Source], read: ReadSources) -> Judgements:
    """Read the sources, leave out the files that are copies of others, and warn of each.

    Two files with the same content need not be copies: `ana.csv` and `ben.csv` are identical if the two raters agree on
    every item. So a duplicate is treated in one of three ways:

    - If it is named as a copy, like `ana (1).csv` beside `ana.csv`, it is left out.
    - The rest are read on trial. If each one's name becomes a rater, a task or a document, they all count.
    - Otherwise they are left out too.
    """
    duplicates = _find_duplicates(sources)
    if not duplicates:
        return read(sources)
    named_as_copies = [duplicate for duplicate in duplicates if _is_named_as_copy(duplicate)]
    doubtful = [duplicate for duplicate in duplicates if duplicate not in named_as_copies]
    if doubtful:
        judgements = _read_on_trial(_without(sources, named_as_copies), read)
        if judgements is not None and all(_name_became_an_id(duplicate, judgements) for duplicate in doubtful):
            return _with_warnings(judgements, left_out=named_as_copies, kept=doubtful)
    return _with_warnings(read(_without(sources, duplicates)), left_out=duplicates, kept=[])


def _read_on_trial(sources: Sequence[Source], read: ReadSources) -> Judgements | None:
    """Read sources that include duplicates. Return None if that stops, since the duplicates may be the cause."""
    try:
        return read(sources)
    except InputError as error:
        # If the stop offers to take each file for a rater or a task, the user has to decide that first.
        if any(FILE_NAME in offer["options"].values() for offer in error.suggestions):
            raise
        return None


def _find_duplicates(sources: Sequence[Source]) -> list[_Duplicate]:
    if len(sources) < 2:
        return []
    # A copy's name is usually the longer, so the file with the shortest name is taken for the original.
    files = sorted((source for source in sources if source.data), key=lambda source: len(source.path.name))
    originals: dict[bytes, Source] = {}
    duplicates = []
    for file in files:
        original = originals.setdefault(file.data, file)
        if original is not file:
            duplicates.append(_Duplicate(file, original))
    for original, *copies in group_equal_tables(list(originals.values())):
        duplicates += [_Duplicate(file, original) for file in copies]
    return duplicates


def _is_named_as_copy(duplicate: _Duplicate) -> bool:
    """Tell whether a duplicate of `ana.csv` is called like `ana (1).csv`, `ana copy.csv` or `Copy of ana.csv`."""
    stem = re.escape(duplicate.original.path.stem)
    return re.fullmatch(rf"(?i)copy of {stem}|{stem}[ _-]*(?:\(\d+\)|copy.*)", duplicate.file.path.stem) is not None


def _without(sources: Sequence[Source], duplicates: Sequence[_Duplicate]) -> list[Source]:
    left_out = {id(duplicate.file) for duplicate in duplicates}
    return [source for source in sources if id(source) not in left_out]


def _name_became_an_id(duplicate: _Duplicate, judgements: Judgements) -> bool:
    """Tell whether what sets a duplicate's path apart became the name of a rater, a task or a document."""
    parts_of_ids: set[str] = set()
    for question in judgements.questions:
        for name in (*question.raters, *question.tasks):
            parts_of_ids.update(name.split("/"))
        # An item that is a part of a document has an id such as `report:3`.
        parts_of_ids.update(item.partition(":")[0] for item in question.items)
    distinguishing_parts = _path_parts(duplicate.file) - _path_parts(duplicate.original)
    return not parts_of_ids.isdisjoint(distinguishing_parts)


def _path_parts(source: Source) -> set[str]:
    return {*source.path.parent.parts, source.path.stem}


def _with_warnings(judgements: Judgements, *, left_out: Sequence[_Duplicate], kept: Sequence[_Duplicate]) -> Judgements:
    warnings = [notices.copied_file(**duplicate.names()) for duplicate in left_out]
    warnings += [notices.identical_files(**duplicate.names()) for duplicate in kept]
    return replace(judgements, warnings=(*warnings, *judgements.warnings))
