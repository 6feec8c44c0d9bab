"""`peerrank.read`: files and DataFrames to Judgements, by the reader that fits them.

A format is a module with `detect(source) -> bool` and `read(sources, options) -> Judgements`.
"""

from collections.abc import Sequence
from dataclasses import replace
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from peerrank.data.judgements import Judgements
from peerrank.errors import InputError, Notice, OptionError, PeerrankError
from peerrank.io.context import with_context
from peerrank.io.declared import apply_declarations
from peerrank.io.options import FORMATS, ReadOptions
from peerrank.io.parsing import FALLBACK
from peerrank.io.source import Source
from peerrank.io.table import TableInput
from peerrank.io.table.model import frame_table
from peerrank.options import Column, takes
from peerrank.progress import report
from peerrank.wording import counted, listed, quoted

Readable: TypeAlias = TableInput | Sequence[TableInput]
Input: TypeAlias = Judgements | Readable

_FOR_JUDGEMENTS = {"value", "kind", "scale", "order", "lower_is_better", "unranked", "context"}


@takes(ReadOptions)
def read(data: Readable, options: ReadOptions) -> Judgements:
    """Read judgements. The format, the header and the columns are detected.

    Parameters
    ----------
    data : a path, a DataFrame, or a list of either
        A path may be a file, a folder or an archive.
    {options}

    Raises
    ------
    InputError
        For input that is broken or ambiguous. It names the place and the cause.

    Examples
    --------
    >>> data = peerrank.read("examples/class/reviews.csv", scale=(0, 10))
    >>> [question.kind for question in data.questions]
    ['scores']
    """
    inputs: list[Any] = list(data) if isinstance(data, list | tuple) else [data]
    if inputs and all(isinstance(one, pd.DataFrame) for one in inputs):
        from peerrank.io.plain import read_tables

        if options.format not in (None, "table"):
            raise OptionError(f"A DataFrame is read as a plain table, so --format {options.format} does not apply.")
        judgements = replace(read_tables([frame_table(one, options) for one in inputs], options), source="DataFrame")
    elif inputs and all(isinstance(one, str | PathLike) for one in inputs):
        report("Reading")
        judgements = read_files([Path(one) for one in inputs], options)
    else:
        raise OptionError(f"The input must be a path, a DataFrame, or a list of either, not {quoted(data)}.")
    if not judgements.questions:
        left_out = ", ".join(f"{count:,} {reason}" for reason, count in judgements.counts["dropped"].items())
        raise InputError(
            f"{judgements.source} holds no judgements{left_out and f' (left out: {left_out})'}.", code="no_judgements"
        )
    return apply_declarations(with_context(judgements, options.context, options.value), options)


def as_judgements(data: Input, options: ReadOptions, context: Sequence[Column] = ()) -> Judgements:
    """`data` read if need be. Judgements that were read before take only the options that concern their values.

    `context` names columns that are no questions. Each question's `context` then has them, under these names.
    """
    context = tuple(dict.fromkeys([*options.context, *context]))
    given = options.given(ReadOptions) | {"context": context}
    if not isinstance(data, Judgements):
        return read(data, **given)
    if late := [name for name in given if name not in _FOR_JUDGEMENTS]:
        raise OptionError(f"The judgements have been read already. Give {listed(late)} to peerrank.read.")
    data = with_context(data, context, options.value)
    return apply_declarations(data.select(options.value) if options.value else data, options)


_DATA_SUFFIXES = {".csv", ".tsv", ".tab", ".txt", ".pgf", ".json", ".jsonl", ".ndjson", ".xml"}
_DATA_SUFFIXES |= {".xls", ".xlsx", ".xlsm", ".xlsb", ".ods", ".soc", ".soi", ".toc", ".toi"}
# What a reader raises when a file has the marks of its format but not the structure.
_MALFORMED = (LookupError, TypeError, AttributeError, ValueError, ArithmeticError, RecursionError, StopIteration)


def read_files(paths: Sequence[Path], options: ReadOptions) -> Judgements:
    """Files, folders and archives of one format as one set of judgements."""
    warnings: list[Notice] = []
    found: dict[str, list[Source]] = {}
    distinct = {path.resolve(): path for path in paths}
    if len(distinct) < len(paths):
        warnings.append(Notice("repeated_file", "A file was given more than once, and was read once."))
    for path in distinct.values():
        for name, source in _recognised(Source(path, options), warnings):
            found.setdefault(name, []).append(source)
    if len(found) > 1:
        examples = "; ".join(f"{sources[0].name} is {name}" for name, sources in found.items())
        raise InputError(
            f"The files are of different formats ({examples}). Convert them to one, or give --format.",
            code="mixed_formats",
        )

    [(name, sources)] = found.items()
    names = [path.name or str(path) for path in distinct.values()]
    label = ", ".join(names) if len(names) <= 3 else f"{names[0]} and {counted(len(names) - 1, 'other file')}"
    try:
        judgements = import_module(FORMATS[name]).read(sources, options)
    except PeerrankError:
        raise
    except _MALFORMED as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else "part of it has an unexpected form"
        raise InputError(
            f"{label} cannot be read as {name}: {cause}. If it is another format, give --format."
        ) from error
    warnings += [warning for source in sources for warning in source.warnings]
    legacy = any(source.is_text and source.encoding == FALLBACK for source in sources)
    reading = {**judgements.reading, **({"encoding": FALLBACK} if legacy else {})}
    return replace(judgements, source=label, format=name, reading=reading, warnings=(*warnings, *judgements.warnings))


def _recognised(source: Source, warnings: list[Notice]) -> list[tuple[str, Source]]:
    """The source with its format. A folder or archive that no format takes whole gives way to its files."""
    name = _format_of(source)
    if name is not None:
        return [(name, source)]
    files = [
        member
        for member in source.members.values()
        if len(source.members) == 1 or (member.path.suffix.lower() in _DATA_SUFFIXES and not _is_readme(member))
    ]
    if not files:
        raise source.error("it holds no file of judgements.", code="no_judgements")
    if len(files) < len(source.members):
        chosen = set(map(id, files))
        skipped = (name for name, member in source.members.items() if id(member) not in chosen)
        warnings.append(
            Notice(
                "files_not_read", f"{source.name}: {listed(skipped)} did not look like judgements, and were not read."
            )
        )
    found = []
    for member in files:
        name = _format_of(member)
        if name is None:
            raise member.error(f"an archive inside {source.name} is not opened. Unpack it first.")
        found.append((name, member))
    return found


def _format_of(source: Source) -> str | None:
    """None for a folder or archive that is only a container."""
    told = source.options.format
    container = not source.is_text and (source.is_folder or bool(source.members))
    if told and not container:
        return told
    for name in [told] if told else FORMATS:
        try:
            if import_module(FORMATS[name]).detect(source):
                return name
        except _MALFORMED:  # If the file is broken, the table reader, which comes last, says how.
            continue
    return None if container else "table"


def _is_readme(source: Source) -> bool:
    return source.path.stem.lower() in ("readme", "license", "licence")
