"""The Source: one input, which the readers of every format look at in the form that they need."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePath, PurePosixPath
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar

import pandas as pd

from peerrank import limits
from peerrank.errors import InputError
from peerrank.io import archives, parsing, unsupported
from peerrank.io.options import ReadOptions
from peerrank.io.parsing import Fault, ParsedJson
from peerrank.io.table import delimited, typed, workbook
from peerrank.io.table.model import RawTable, frame_table, json_tables
from peerrank.io.table.workbook import excel_2003
from peerrank.io.table.workbook.sheet import sheet_tables
from peerrank.notices import Notice

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

View = TypeVar("View")


class _cached_view(Generic[View]):
    """A cached property of a Source, which turns a Fault into an InputError that names the file.

    It caches that error too, so that a broken file is parsed once however many formats ask.
    """

    def __init__(self, load: Callable[[Any], View]) -> None:
        self._load = load
        self.__doc__ = load.__doc__

    def __get__(self, source: "Source", owner: type) -> View:
        name = self._load.__name__
        if name in source._failures:
            raise source._failures[name]
        try:
            view = self._load(source)
        except Fault as fault:
            source._failures[name] = source.error(str(fault), fault.place, code=fault.code)
            raise source._failures[name] from None
        # Python looks in the instance's dictionary first, so it does not call this method again.
        source.__dict__[name] = view
        return view


class _DecodedText(NamedTuple):
    text: str
    encoding: str


@dataclass(frozen=True)
class Source:
    """One input: a file or folder on disk, bytes in memory, a DataFrame, or records given in Python.

    It offers several views of its content. Each is loaded when it is first asked for, and then kept. For a file that
    holds the two lines `rater,score` and `ana,4`:

        source = Source(Path("marks.csv"), ReadOptions())
        source.data     b"rater,score\\nana,4\\n"
        source.text     "rater,score\\nana,4\\n"
        source.tables   [a RawTable with the columns rater and score]
        source.json     None
        source.xml      None
        source.members  {}    (a folder or an archive has a Source for each file in it)

    A view that does not fit the input is None or empty, so a format's `detect` may ask for any of them. A file that is
    of the kind asked for, but is broken, raises InputError.

    At most one of `content`, `frame` and `document` is given. With none, the input is read from `path`.
    """

    path: Path
    """Where the input is on disk. For an input in memory, this is only a name."""
    options: ReadOptions
    content: bytes | None = field(default=None, repr=False)
    """The bytes of an archive's member or of an open file."""
    frame: pd.DataFrame | None = field(default=None, repr=False, compare=False)
    document: Any = field(default=None, repr=False, compare=False)
    """Records given in Python, as JSON would hold them."""
    label: str = ""
    """What an input that has no name is called in messages."""
    is_array: bool = False
    """Whether the frame was given as an array or as rows of single values, so that its columns have no names."""
    warnings: list[Notice] = field(default_factory=list, init=False, compare=False)
    """The warnings that arose in loading. `read` adds them to what the reader returns."""
    _failures: dict[str, InputError] = field(default_factory=dict, init=False, compare=False, repr=False)

    # What kind of input it is

    @property
    def name(self) -> str:
        """What messages call the input."""
        return self.label or self.path.name or str(self.path)

    @property
    def is_on_disk(self) -> bool:
        return self.content is None and self._has_bytes

    @property
    def is_folder(self) -> bool:
        return self.is_on_disk and self.path.is_dir()

    @property
    def is_text(self) -> bool:
        """Whether it is a file, and is not an archive, a binary workbook or a typed file such as Parquet."""
        if self.is_folder or not self._has_bytes:
            return False
        return not (archives.is_archive(self.data) or self.data.startswith(workbook.OLE_SIGNATURE) or self._is_typed)

    @_cached_view
    def unsupported_format(self) -> unsupported.UnsupportedFormat | None:
        """The file's format, if it is one that is recognised but holds no table that can be read."""
        return unsupported.identify(self.data)

    @property
    def _has_bytes(self) -> bool:
        return self.frame is None and self.document is None

    @_cached_view
    def _is_workbook(self) -> bool:
        return workbook.is_workbook(self.data)

    @_cached_view
    def _is_typed(self) -> bool:
        return typed.detect(self.data)

    # Views of its content

    @_cached_view
    def data(self) -> bytes:
        """The bytes of the file. A folder, a frame and records have none."""
        try:
            data = _read_file(self.path) if self.is_on_disk and not self.is_folder else self.content or b""
        except (OSError, ValueError) as error:  # A path that holds a NUL raises ValueError.
            code = "file_not_found" if isinstance(error, FileNotFoundError) else "file_unreadable"
            raise InputError(f"Cannot read {self.path}: {getattr(error, 'strerror', error)}.", code=code) from None
        _check_file_size(len(data))
        return data

    @property
    def text(self) -> str:
        """The decoded text, with its line ends as they are. It is empty unless `is_text`."""
        return self._decoded.text

    @property
    def encoding(self) -> str:
        return self._decoded.encoding

    @property
    def json(self) -> Any:
        """The JSON document, or the list of the records of JSON Lines. None if the file does not start like JSON."""
        return self._parsed_json.document

    @property
    def json_lines(self) -> list[int] | None:
        """The line of each record, if the file is JSON Lines of several records."""
        return self._parsed_json.lines

    @_cached_view
    def xml(self) -> "Element | None":
        """The root element, or None if the file does not start like XML."""
        return parsing.parse_xml(self.text) if parsing.is_xml(self.text) else None

    @_cached_view
    def members(self) -> "dict[str, Source]":
        """The files in a folder (at any depth) or an archive, by their sorted relative paths, written with `/`."""
        contents: dict[str, bytes | None] = {}
        if self.is_folder:
            contents = dict.fromkeys(_list_files(self.path))  # Each is read from the disk when it is needed.
        elif archives.is_archive(self.data) and not (self._is_workbook or self._is_typed or self.unsupported_format):
            contents.update(archives.unpack(self.data, self.name))
        names = sorted(name for name in contents if not archives.is_clutter(PurePosixPath(name)))
        return {name: Source(self.path / name.lstrip("/"), self.options, contents[name]) for name in names}

    @_cached_view
    def tables(self) -> list[RawTable]:
        """The one table of a delimited file or of JSON records, or each sheet that has one, visible sheets first.

        The data frames of an R file count as sheets. With `--sheet`, the list holds only that sheet.
        """
        if self.frame is not None:
            return [frame_table(self.frame, self.options, self.name)]
        if self.unsupported_format:
            raise self.unsupported_format.fault()
        if self._is_typed:
            return typed.tables(self.name, self.data, self.options, self.warnings)
        if self._is_workbook:
            return sheet_tables(self.name, workbook.read_sheets(self.name, self.data, self.warnings), self.options)
        if self.xml is not None:
            return sheet_tables(self.name, excel_2003.read_sheets(self.xml, self.data), self.options)
        if self.json is not None:
            return json_tables(self.name, self.json, self.json_lines, self.options)
        return delimited.tables(self.name, parsing.remove_code_fence(self.text), self.options)

    @_cached_view
    def _decoded(self) -> _DecodedText:
        if not self.is_text:
            return _DecodedText("", "utf-8")
        if self.unsupported_format and not self.unsupported_format.is_text:
            raise self.unsupported_format.fault()
        text, encoding = parsing.decode(self.data, self.options.encoding)
        parsing.check_blank_lines(text)
        return _DecodedText(text, encoding)

    @_cached_view
    def _parsed_json(self) -> ParsedJson:
        if self.document is not None:
            return ParsedJson(self.document)
        text = parsing.remove_code_fence(self.text)
        return parsing.parse_json(text) if parsing.is_json(text, self.path.suffix) else ParsedJson(None)

    # Making other Sources, and errors

    def with_options(self, options: ReadOptions) -> "Source":
        """Return the same input under other options. It keeps the loaded views that those options do not affect."""
        copy = replace(self, options=options)
        loaded = self.__dict__
        reusable = ["data"]
        if options.encoding == self.options.encoding:
            reusable += ["xml", "_decoded", "_parsed_json"]
        copy.__dict__.update({name: loaded[name] for name in reusable if name in loaded})

        table_options = ["encoding", "sheet", "header"]
        if loaded.get("_is_typed"):
            table_options += ["order", "kind"]  # These decide how ordered categories are written in the cells.
        tables_are_same = all(getattr(options, name) == getattr(self.options, name) for name in table_options)
        if tables_are_same and "tables" in loaded:
            copy.__dict__["tables"] = [table.with_options(options) for table in self.tables]
        return copy

    def as_records(self, rows: int | None = None) -> "Source":
        """Return a frame, or its first `rows`, as the JSON records that it may have been loaded from.

        A missing value is taken as a field that its record lacked.
        """
        assert self.frame is not None
        frame = self.frame.iloc[:rows].loc[:, ~self.frame.columns.duplicated()]
        text = frame.to_json(orient="records", date_format="iso", double_precision=15, default_handler=str)
        records = []
        for record in json.loads(text):
            records.append({key: value for key, value in record.items() if value is not None})
        return replace(self, frame=None, document=records)

    def error(self, cause: str, place: str = "", *, code: str | None = None) -> InputError:
        """Make an error, for the caller to raise, that names this input and a `place` in it, such as "line 3"."""
        where = f"{self.name}, {place}" if place else self.name
        return InputError(f"{where}: {cause}", code=code)


def _read_file(path: Path) -> bytes:
    size = path.stat().st_size
    with path.open("rb") as stream:
        _check_file_size(size)
        # A pipe has no size, so it is read until it is one byte over the limit.
        return stream.read(-1 if size else limits.FILE_BYTES + 1)


def _check_file_size(size: int) -> None:
    if size > limits.FILE_BYTES:
        raise Fault(f"the file is larger than the limit of {limits.FILE_BYTES / 2**20:,.0f} MB.", code="over_limit")


def _list_files(folder: Path) -> list[str]:
    """Return the relative path of every file in the folder, at any depth."""
    names = []
    for count, path in enumerate(folder.rglob("*"), 1):
        if count > limits.FILES:
            raise Fault(f"the folder holds more than the limit of {limits.FILES:,} files.", code="over_limit")
        if path.is_file():
            names.append(path.relative_to(folder).as_posix())
    return names


def file_names(paths: Iterable[Path]) -> dict[Path, str]:
    """Return a short name for each file, to stand for its rater or task.

    The name is the file's stem, with as many of the folders above it as tell all the files apart. If all have the same
    stem, as `ana/marks.csv` and `ben/marks.csv` do, it is the folders alone.
    """
    resolved = {path: PurePath(path.resolve()) for path in paths}
    n_distinct = len(set(resolved.values()))
    share_stem = len(resolved) > 1 and len({path.stem for path in resolved.values()}) == 1
    longest = max((len(path.parts) for path in resolved.values()), default=0)
    for n_parts in range(2 if share_stem else 1, longest):
        names = {}
        for given, path in resolved.items():
            folders = path.parts[-n_parts:-1]
            names[given] = "/".join(folders if share_stem else (*folders, path.stem))
        if len(set(names.values())) == n_distinct:
            return names
    return {given: path.name for given, path in resolved.items()}
