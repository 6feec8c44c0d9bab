"""What every result has: tables, warnings, a JSON summary, and files to save."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, TypeAlias, Union

import numpy as np
import pandas as pd

from peerrank.errors import InputError, PeerrankError
from peerrank.notices import Notice
from peerrank.options import Options
from peerrank.progress import report_progress
from peerrank.report.content import Block, Chart, Page, first_chart
from peerrank.report.files import Content, csv_text, write_files
from peerrank.version import __version__
from peerrank.wording import counted, listed, quoted

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SUMMARY_FILE = "summary.json"

OptionalTable: TypeAlias = Union[pd.DataFrame, Any]  # noqa: UP007 (jedi cannot read `|` in an alias)
"""A table that is None in a run without it. A caller who asked for the table knows that it is there, so `Any` stands
for None, and type checkers demand no test for it."""


@dataclass(eq=False, repr=False, kw_only=True)
class Result(ABC):
    """The base of every task's result.

    A subclass gives its tables with `_tables`, what is printed with `_overview`, and its report with `_page`. This
    class turns those into text, JSON, files, a figure and a notebook's HTML.
    """

    counts: dict[str, Any]
    """The numbers of `judgements`, `items` and `raters`, and under `dropped` the records left out, by reason."""
    warnings: list[Notice] = field(default_factory=list)
    settings: dict[str, Any] = field(default_factory=dict)
    _inputs: tuple[Path, ...] = ()
    """Files that `save` must not replace."""
    _sometimes_saved: ClassVar[tuple[str, ...]] = ()
    """The files and folders that only some runs write, and that an earlier run may therefore have left behind."""
    _why_no_chart: ClassVar[str] = "This kind of result has no chart. Draw one from its tables."
    """What `plot` says if there is nothing to draw."""
    _option_classes: ClassVar[tuple[type[Options], ...]] = ()
    """The options whose flags its messages may name. A notebook shows those as keywords."""

    def to_dict(self) -> dict[str, Any]:
        """Return the summary and every table as plain JSON values, with None for what is undefined.

        Examples
        --------
        >>> peerrank.grade("examples/class/reviews.csv").to_dict()["counts"]["items"]
        24
        """
        return dict(json.loads(self.to_json()))

    def to_json(self) -> str:
        """Return the text of `summary.json`.

        Examples
        --------
        >>> '"warning_codes"' in peerrank.grade("examples/class/reviews.csv").to_json()
        True
        """
        summary = {
            "version": __version__,
            "counts": self.counts,
            "warnings": self.warnings,
            "warning_codes": [getattr(warning, "code", "") for warning in self.warnings],
            "settings": self.settings,
            **self._extras(),
        }
        members = {name: json.dumps(_json_value(value)) for name, value in summary.items()}
        # pandas writes a large table several times faster than json does, and never builds a dict for each row.
        for name, table in self._tables().items():
            members[name] = table.to_json(orient="records", double_precision=12)
        # The pieces are joined in one step, so that the text of a large table is copied only once.
        pieces = []
        for name, text in members.items():
            pieces += [json.dumps(name), ": ", text, ",\n"]
        return "".join(["{\n", *pieces[:-1], "\n}\n"])

    def save(self, folder: str | PathLike[str]) -> list[Path]:
        """Write the tables, the summary and the report into `folder`, all or none. Return the paths written.

        Parameters
        ----------
        folder : a path
            It is made if need be. Earlier results in it are replaced, but never an input, nor a sheet that somebody
            has filled in.

        Examples
        --------
        >>> [path.name for path in peerrank.grade("examples/class/reviews.csv").save("out")][:2]
        ['items.csv', 'raters.csv']
        """
        report_progress("Writing the results")
        self._compare_with_earlier_run(Path(folder))
        return write_files(self._arrange(Path(folder)))

    def plot(self) -> "Figure":
        """Return the first chart of the report as a matplotlib figure, or raise the error `no_chart` if it has none.

        Examples
        --------
        >>> peerrank.course("examples/course/course.toml").plot().savefig("totals.png")
        """
        page = self._page()
        return self._draw(first_chart(section.blocks for section in page.sections) if page else None)

    def __str__(self) -> str:
        from peerrank.report.terminal import render

        return render(self._overview())

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self._list_tables()}>"

    def _repr_html_(self) -> str:
        """Return what a notebook shows."""
        from peerrank.report.notebook import render

        footer = f"Each table is an attribute of the result ({self._list_tables()})."
        return render(type(self).__name__, self._notebook_blocks(), self.warnings, footer, self._option_classes)

    def _list_tables(self) -> str:
        tables = self._tables_by_attribute()
        return ", ".join(f"{name}: {counted(len(table), 'row')}" for name, table in tables.items())

    def _draw(self, chart: Chart | None) -> "Figure":
        if chart is None:
            raise PeerrankError(self._why_no_chart, code="no_chart")
        from peerrank.report.figure import draw_figure

        return draw_figure(chart)

    @abstractmethod
    def _tables(self) -> dict[str, pd.DataFrame]:
        """Return the tables by name. Each is saved as NAME.csv, and is part of the summary."""

    @abstractmethod
    def _overview(self) -> list[Block]:
        """Return the short, readable result that a command prints."""

    def _tables_by_attribute(self) -> dict[str, pd.DataFrame]:
        """Return the tables under the names that they have in Python."""
        return self._tables()

    def _notebook_blocks(self) -> list[Block]:
        """Return what a notebook shows. A result adds its main table here if the command does not print that."""
        return self._overview()

    def _page(self) -> Page | None:
        """Return the content of `report.html`, if there is one."""
        return None

    def _compare_with_earlier_run(self, folder: Path) -> None:  # noqa: B027 (most results hold no grades)
        """Note the grades in `folder` that saving will change, so that the files to be saved can list them."""

    def _arrange(self, folder: Path) -> dict[Path, Content]:
        """Return all that is to be written, by its path in `folder`. Stop if that would replace an input."""
        files = {self._place(folder, name): content for name, content in self._files().items()}
        refuse_inputs(files, self._inputs)
        return files

    def _place(self, folder: Path, name: str) -> Path:
        """Return where in `folder` the file of this name is saved."""
        return folder / name

    def _extras(self) -> dict[str, Any]:
        """Return any further keys of the summary."""
        return {}

    def _files(self) -> dict[str, Content]:
        """Return everything that `save` writes, by relative path."""
        files: dict[str, Content] = {f"{name}.csv": partial(csv_text, table) for name, table in self._tables().items()}
        files[SUMMARY_FILE] = self.to_json
        page = self._page()
        if page is not None:
            from peerrank.report.html import render

            files["report.html"] = partial(render, page)
        return files


def paths_among(*inputs: Any) -> tuple[Path, ...]:
    """Return the absolute form of each input that is a path, and of each path in an input that is a list."""
    paths = []
    for given in inputs:
        members = given if isinstance(given, list | tuple) else [given]
        paths += [Path(member).absolute() for member in members if isinstance(member, str | PathLike)]
    return tuple(paths)


def is_among(path: Path, files: Iterable[Path]) -> bool:
    """Tell whether `path` exists and is one of these files, by whatever name."""
    return path.is_file() and any(file.is_file() and file.samefile(path) for file in files)


def refuse_inputs(outputs: Iterable[Path], inputs: Sequence[Path]) -> None:
    """Stop if any of the `outputs` would replace one of the `inputs`."""
    input_names = {path.name for path in inputs}
    for path in outputs:
        if path.name in input_names and is_among(path, inputs):
            raise InputError(
                f"{path} is an input, and is never written over. Give another folder as --out.", code="output_is_input"
            )


def position_to_plot(name: str | int, names: Sequence[str], noun: str) -> int:
    """Return the position of the question or task that `plot` was asked for."""
    if str(name) not in names:
        raise InputError(f"There is no {noun} {quoted(name)} to plot. Choose from {listed(names, 20)}.")
    return names.index(str(name))


def combine_questions(tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Join the tables of several questions into one, with its `question` column last."""
    if len(tables) == 1:
        return tables[0].copy(deep=False)
    joined = pd.concat([table for table in tables if len(table)] or tables[:1], ignore_index=True)
    return joined[[*joined.columns.drop("question"), "question"]]


def _json_value(value: Any) -> Any:
    """Turn a value, at any depth, into types that JSON has. NaN and infinity become None."""
    if isinstance(value, dict):
        return {str(key): _json_value(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return [_json_value(inner) for inner in value]
    if isinstance(value, float | np.floating):
        return float(value) if np.isfinite(value) else None
    if isinstance(value, np.generic):
        return value.item()
    return str(value) if isinstance(value, PathLike) else value
