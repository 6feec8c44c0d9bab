"""The formats, and the way from paths to the reader that fits them.

A format is a module with `detect(source) -> bool` and `read(sources, options) -> Judgements`.
"""

from collections.abc import Sequence
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from peerrank.data.judgements import Judgements
from peerrank.errors import InputError, PeerrankError
from peerrank.io.decoding import FALLBACK
from peerrank.io.options import FORMATS, ReadOptions
from peerrank.io.source import Source
from peerrank.wording import counted, listed

_DATA_SUFFIXES = {".csv", ".tsv", ".tab", ".txt", ".pgf", ".json", ".jsonl", ".ndjson", ".xml"}
_DATA_SUFFIXES |= {".xls", ".xlsx", ".xlsm", ".xlsb", ".ods", ".soc", ".soi", ".toc", ".toi"}
# What a reader raises when a file has the marks of its format but not the structure.
_MALFORMED = (LookupError, TypeError, AttributeError, ValueError, ArithmeticError, RecursionError, StopIteration)


def read_files(paths: Sequence[Path], options: ReadOptions) -> Judgements:
    """Files, folders and archives of one format as one set of judgements."""
    warnings: list[str] = []
    found: dict[str, list[Source]] = {}
    distinct = {path.resolve(): path for path in paths}
    if len(distinct) < len(paths):
        warnings.append("A file was given more than once, and was read once.")
    for path in distinct.values():
        for name, source in _recognised(Source(path, options), warnings):
            found.setdefault(name, []).append(source)
    if len(found) > 1:
        examples = "; ".join(f"{sources[0].name} is {name}" for name, sources in found.items())
        raise InputError(f"The files are of different formats ({examples}). Convert them to one, or give --format.")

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


def _recognised(source: Source, warnings: list[str]) -> list[tuple[str, Source]]:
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
        raise source.error("it holds no file of judgements.")
    if len(files) < len(source.members):
        chosen = set(map(id, files))
        skipped = (name for name, member in source.members.items() if id(member) not in chosen)
        warnings.append(f"{source.name}: {listed(skipped)} did not look like judgements, and were not read.")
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
