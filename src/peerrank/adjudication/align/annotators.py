"""Finds the annotators in the options, reads their versions, and has each document lined up.

An annotator may be a folder, a function, a dict of versions by document, or a rater in an export.
"""

from collections import Counter
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from peerrank.adjudication import notices
from peerrank.adjudication.align.annotations import Annotation, Annotations, as_annotation, read_folder
from peerrank.adjudication.align.ballots import Ballots
from peerrank.adjudication.align.exports import line_up_export, list_raters
from peerrank.adjudication.align.grid import AlignmentLog, Grid
from peerrank.adjudication.align.tables import line_up_tables
from peerrank.adjudication.align.words import line_up_words
from peerrank.adjudication.options import AddOptions, InitOptions, VersionOptions
from peerrank.data.ids import clean_id
from peerrank.errors import InputError, OptionError
from peerrank.io.api import as_judgements
from peerrank.io.options import ReadOptions
from peerrank.progress import report_progress
from peerrank.report.result import paths_among
from peerrank.wording import listed, quoted


class JobInput(NamedTuple):
    """The annotators and the lined-up documents of a new job."""

    teams: list[list[str]]
    """The annotators' names, in one team for a pool or a team for each system. They are numbered in this order."""
    grids: Iterator[Grid]
    paths: dict[str, Any]
    """The keywords with which `add` reads the same files again: `annotators` by name, or `data`."""


def read_first_documents(options: InitOptions, log: AlignmentLog) -> JobInput:
    """Read the annotators and the documents that are given to `init`."""
    teams = [[team] if _is_path(team) else team for team in options.teams]
    if options.data is not None:
        return _read_first_export(options.data, teams, options, log)
    if len(teams) == 1 and _is_list_of_files(teams[0]):
        # A pool of files, not folders, is an export whose raters all take part.
        return _read_first_export(list(teams[0]), [[]], options, log)

    annotators = _index_by_name([entry for team in teams for entry in _name_annotators(team)])
    versions = _read_versions(annotators, options, options.text, (), log)
    grids = _line_up(versions, options.columns, options.text, options.match, log)
    names = iter(annotators)
    team_names = [[next(names) for _ in team] for team in teams]
    folders = {name: str(path) for name, annotator in annotators.items() for path in paths_among(annotator)}
    return JobInput(team_names, grids, {"annotators": folders})


def read_added_documents(
    names: Sequence[str], stored: Ballots, match: str, options: AddOptions, log: AlignmentLog
) -> Iterator[Grid]:
    """Read the documents, or an export's items, that are not yet `stored`. `names` are the job's annotators."""
    if stored.has_items:
        return _read_added_items(names, stored, options, log)
    if options.data is not None or not options.annotators:
        raise OptionError(f"Name the folders of this job's annotators with --annotators: {listed(names, 30)}.")
    given = _index_by_name(list(_name_annotators(options.annotators)))
    unknown = [name for name in given if name not in names]
    if unknown:
        raise OptionError(
            f"This job has no annotator {listed(unknown)}: it has {listed(names, 30)}. "
            f"For a folder of another name, write {names[0]}=FOLDER."
        )
    annotators = {name: given.get(name, {}) for name in names}
    known_documents = {document.name for document in stored.documents}
    versions = _read_versions(annotators, options, stored.is_text, known_documents, log)
    if not any(versions.values()):
        return iter(())
    return _line_up(versions, options.columns, stored.is_text, match, log)


def _read_first_export(data: Any, teams: Sequence[Any], options: InitOptions, log: AlignmentLog) -> JobInput:
    """Read an export. A team without names stands for all of its raters."""
    if options.columns or options.documents is not None or options.text:
        misuse = "--text is for folders of texts" if options.text else "--columns is for folders of tables"
        raise OptionError(f"{misuse}. In an export, --value picks the questions.")
    judgements = as_judgements(data, options)
    raters = list_raters(judgements)
    team_names = [list(map(clean_id, team)) or raters for team in teams]
    names = [name for team in team_names for name in team]
    unknown = [name for name in names if name not in raters]
    if unknown:
        raise InputError(f"{judgements.source} has no rater {listed(unknown)}. Its raters are {listed(raters, 30)}.")
    _check_distinct(names)
    paths = list(map(str, paths_among(data)))
    return JobInput(team_names, line_up_export(judgements, names, log), {"data": paths} if paths else {})


def _read_added_items(names: Sequence[str], stored: Ballots, options: AddOptions, log: AlignmentLog) -> Iterator[Grid]:
    if options.data is None:
        raise OptionError("This job was made from an export. Name the one that has the new items with --data.")
    judgements = as_judgements(options.data, options)
    new_raters = [name for name in list_raters(judgements) if name not in names]
    if new_raters:
        log.warnings.append(notices.raters_left_out(raters=new_raters))
    row_tasks = (stored.documents[number].name for number in stored.row_document.tolist())
    known_items = set(zip(row_tasks, map(str, stored.row_item), strict=True))
    return line_up_export(judgements, names, log, known_items)


def _line_up(
    versions: Mapping[str, Annotations], columns: Sequence[str] | None, is_text: bool, match: str, log: AlignmentLog
) -> Iterator[Grid]:
    """Yield the grid of each document, with its fields' places on the scan if any version has word positions."""
    if is_text:
        grids = line_up_words(versions, match, log)
    else:
        grids = line_up_tables(versions, [name.strip() for name in columns or ()], log)
    for grid in grids:
        position_files = []
        for annotations in versions.values():
            annotation = annotations.get(grid.document.name)
            if annotation and annotation.positions:
                position_files.append(annotation.positions)
        if position_files:
            from peerrank.adjudication.align.positions import locate_fields

            yield locate_fields(grid, position_files, log)
        else:
            yield grid


def _is_path(value: Any) -> bool:
    return isinstance(value, str | PathLike)


def _is_list_of_files(team: Any) -> bool:
    if isinstance(team, Mapping) or not team:
        return False
    return all(_is_path(annotator) and Path(annotator).is_file() for annotator in team)


def _name_annotators(team: Any) -> Iterator[tuple[str, Any]]:
    """Yield each annotator with a name: its key, the NAME of NAME=FOLDER, or the folder's or the function's name."""
    if isinstance(team, Mapping):
        for name, annotator in team.items():
            yield clean_id(name), annotator
        return
    annotators = [team] if _is_path(team) else team
    for annotator in annotators:
        if isinstance(annotator, str) and "=" in annotator and not Path(annotator).exists():
            name, _, folder = annotator.partition("=")
            yield clean_id(name), folder
        elif _is_path(annotator):
            path = Path(annotator)
            yield clean_id(path.resolve().name if path.name in ("", "..") else path.name), annotator
        elif callable(annotator):
            yield getattr(annotator, "__name__", type(annotator).__name__), annotator
        else:
            raise OptionError("Annotators that are not folders or functions need names: give a dict of them.")


def _index_by_name(entries: Sequence[tuple[str, Any]]) -> dict[str, Any]:
    """Return the annotators by name. Folders that share a name are called by their paths instead."""
    _check_distinct(Path(annotator).resolve() for _, annotator in entries if _is_path(annotator))
    name_counts = Counter(name for name, _ in entries)
    renamed = []
    for name, annotator in entries:
        needs_path = name_counts[name] > 1 and _is_path(annotator)
        renamed.append((str(annotator) if needs_path else name, annotator))
    _check_distinct(name for name, _ in renamed)
    return dict(renamed)


def _check_distinct(names: Iterable[object]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise OptionError(f"The annotator {quoted(name)} is named twice. Each can vote only once.")


def _name_documents(documents: Any) -> dict[str, Any]:
    """Return the documents by name. In a list, a path is named by its stem, and anything else by its text."""
    if isinstance(documents, Mapping):
        named = [(clean_id(name), document) for name, document in documents.items()]
    else:
        named = []
        for document in documents:
            name = Path(document).stem if isinstance(document, PathLike) else document
            named.append((clean_id(name), document))
    for name, count in Counter(name for name, _ in named).items():
        if count > 1:
            raise InputError(f"Two documents are called {quoted(name)}.")
    return dict(named)


def _read_versions(
    annotators: Mapping[str, Any], options: VersionOptions, is_text: bool, known: Container[str], log: AlignmentLog
) -> dict[str, Annotations]:
    """Read each annotator's versions of the documents that are not `known`."""
    export_options = sorted(options.given(ReadOptions).keys() - {"encoding"})
    if export_options:
        raise OptionError(f"--{export_options[0].replace('_', '-')} applies only to an export, named with --data.")
    documents = None if options.documents is None else _name_documents(options.documents)
    versions: dict[str, Annotations] = {}
    passed_over: set[str] = set()
    for name, annotator in annotators.items():
        if _is_path(annotator):
            if not Path(annotator).is_dir():
                raise InputError(f"{annotator} is not a folder. For a rater in an export, name the export with --data.")
            annotations = read_folder(Path(annotator), options, log.dropped, log.warnings, is_text=is_text)
        elif isinstance(annotator, Mapping):
            annotations = {
                document: _read_version(name, document, version, is_text)
                for document, version in _name_documents(annotator).items()
            }
        else:
            annotations = _call_annotator(name, annotator, documents, known, is_text)
        versions[name] = {document: version for document, version in annotations.items() if document not in known}
        passed_over |= annotations.keys() - versions[name].keys()
    if passed_over:
        log.warnings.append(notices.documents_known(documents=sorted(passed_over)))
    return versions


def _call_annotator(
    name: str, function: Any, documents: Mapping[str, Any] | None, known: Container[str], is_text: bool
) -> dict[str, Annotation]:
    """Call the function with each document. One that is `known` costs no call, and gets an empty version."""
    if not callable(function):
        raise OptionError(f"The annotator {quoted(name)} must be a folder, a function, or a dict by document.")
    if documents is None:
        raise OptionError(f"The annotator {quoted(name)} is a function, so `documents` must say what to call it with.")
    annotations = {}
    for done, (document, content) in enumerate(documents.items()):
        report_progress(f"Asking {name}", done, len(documents))
        version = None if document in known else function(content)
        annotations[document] = _read_version(name, document, version, is_text)
    return annotations


def _read_version(annotator: str, document: str, version: Any, is_text: bool) -> Annotation:
    return as_annotation(version, f"{quoted(annotator)}'s version of {quoted(document)}", is_text=is_text)
