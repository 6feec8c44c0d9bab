"""From the many ways of naming annotators to their documents, lined up."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from peerrank.adjudication.align.annotations import Annotations, as_annotation, read_folder
from peerrank.adjudication.align.ballots import Grid, Tally
from peerrank.adjudication.align.exports import grids_of, raters_of
from peerrank.adjudication.align.tables import line_up
from peerrank.adjudication.options import VersionOptions
from peerrank.data.ids import clean_id
from peerrank.errors import InputError, OptionError
from peerrank.io.options import ReadOptions
from peerrank.progress import report
from peerrank.wording import listed, quoted


class Gathered(NamedTuple):
    teams: list[list[str]]
    """The annotators' names, which are numbered in this order."""
    grids: Iterator[Grid]


def gather(teams: Sequence[Any], options: VersionOptions, tally: Tally) -> Gathered:
    teams = [[team] if isinstance(team, str | PathLike) else team for team in teams]
    first, data, documents = teams[0], options.data, options.documents
    columns = [name.strip() for name in options.columns or ()]
    if data is None and len(teams) == 1 and not isinstance(first, Mapping) and first and all(map(_is_file, first)):
        data, teams = list(first), [[]]
    if data is not None:
        if columns or documents is not None:
            raise OptionError("--columns is for folders of tables. Of an export, --value picks the questions.")
        return _from_export(teams, data, options, tally)
    if unused := sorted(options.given(ReadOptions).keys() - {"encoding"}):
        raise OptionError(f"--{unused[0].replace('_', '-')} applies only to an export, named with --data.")
    entries = [entry for team in teams for entry in _entries(team)]
    _check_distinct([Path(one).resolve() for _, one in entries if isinstance(one, str | PathLike)])
    stems = Counter(name for name, _ in entries)
    names = [str(one) if stems[name] > 1 and isinstance(one, str | PathLike) else name for name, one in entries]
    _check_distinct(names)
    documents = None if documents is None else _named(documents)
    annotations = {
        name: _annotations(name, one, documents, options, tally) for name, (_, one) in zip(names, entries, strict=True)
    }
    in_order = iter(names)
    return Gathered([[next(in_order) for _ in team] for team in teams], line_up(annotations, columns, tally))


def _from_export(teams: Sequence[Any], data: Any, options: ReadOptions, tally: Tally) -> Gathered:
    from peerrank.io.api import as_judgements

    judgements = as_judgements(data, options)
    raters = raters_of(judgements)
    names = [[clean_id(name) for name in team] or raters for team in teams]
    everybody = [name for team in names for name in team]
    if unknown := [name for name in everybody if name not in raters]:
        raise InputError(f"{judgements.source} has no rater {listed(unknown)}. Its raters are {listed(raters, 30)}.")
    _check_distinct(everybody)
    return Gathered(names, grids_of(judgements, everybody, tally))


def _is_file(annotator: Any) -> bool:
    return isinstance(annotator, str | PathLike) and Path(annotator).is_file()


def _entries(team: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(team, Mapping):
        yield from ((clean_id(name), annotator) for name, annotator in team.items())
        return
    for annotator in team:
        if isinstance(annotator, str | PathLike):
            path = Path(annotator)
            yield clean_id(path.name if path.name not in ("", "..") else path.resolve().name), annotator
        elif callable(annotator):
            yield getattr(annotator, "__name__", type(annotator).__name__), annotator
        else:
            raise OptionError("Annotators that are not folders or functions need names: give a dict of them.")


def _check_distinct(names: Iterable[object]) -> None:
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise OptionError(f"The annotator {quoted(twice[0])} is named twice. Each can vote only once.")


def _named(documents: Any) -> dict[str, Any]:
    if isinstance(documents, Mapping):
        pairs = [(clean_id(name), document) for name, document in documents.items()]
    else:
        pairs = [(clean_id(Path(one).stem if isinstance(one, PathLike) else one), one) for one in documents]
    if twice := [name for name, count in Counter(name for name, _ in pairs).items() if count > 1]:
        raise InputError(f"Two documents are called {quoted(twice[0])}.")
    return dict(pairs)


def _annotations(
    name: str, annotator: Any, documents: Mapping[str, Any] | None, options: ReadOptions, tally: Tally
) -> Annotations:
    if isinstance(annotator, str | PathLike):
        if not Path(annotator).is_dir():
            raise InputError(
                f"{annotator} is not a folder of tables. For a rater in an export, name the export with --data."
            )
        return read_folder(Path(annotator), options, tally.dropped, tally.warnings)
    if isinstance(annotator, Mapping):
        tables = _named(annotator)
    elif not callable(annotator):
        raise OptionError(
            f"The annotator {quoted(name)} must be a folder, a function, or a dict of tables by document."
        )
    elif documents is None:
        raise OptionError(f"The annotator {quoted(name)} is a function, so `documents` must say what to call it with.")
    else:
        tables = {}
        for done, (title, document) in enumerate(documents.items()):
            report(f"Asking {name}", done, len(documents))
            tables[title] = annotator(document)
    return {
        title: as_annotation(table, f"{quoted(name)}'s version of {quoted(title)}") for title, table in tables.items()
    }
