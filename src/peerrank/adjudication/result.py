"""Holds the result of an adjudication job, and exports it."""

import dataclasses
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from peerrank.adjudication import notices
from peerrank.adjudication.options import AdjustOptions, InitOptions, QueueOptions
from peerrank.adjudication.report import page, tables
from peerrank.adjudication.report.files import LONG_TABLES, make_safe_names
from peerrank.adjudication.report.final import make_final_data
from peerrank.adjudication.report.snapshot import Snapshot
from peerrank.adjudication.report.summary import Findings, summarise
from peerrank.adjudication.table_files import format_json_lines, format_tsv
from peerrank.errors import InputError
from peerrank.notices import Notice
from peerrank.report.content import Block, Page, Table
from peerrank.report.files import Content, csv_text
from peerrank.report.result import Result, paths_among


@dataclass(eq=False, repr=False, kw_only=True)
class TriangleResult(Result):
    """Where an adjudication job stands: its data so far, the effort spent, and the error that may be left.

    Examples
    --------
    >>> result = peerrank.Triangle.init(None, data="examples/tickets/labels.csv", pool=[]).result()
    >>> sorted(set(result.fields["source"]))
    ['agreement', 'undecided']
    """

    raters: pd.DataFrame
    """Annotators and reviewers, with their accuracy."""
    layers: pd.DataFrame
    """For each layer, the cases decided (`showings`), the `effort`, and the cases still `open`."""
    removed: pd.DataFrame
    """The rows that a person took out, with the `annotators` who had them."""
    awaited: list[str]
    """The reviewers who could answer a case that is open now."""
    accepted: float
    """The share of the final fields that were accepted without a person."""
    effort: float
    """The cases that people decided, as a share of the fields."""
    estimated_error: dict[str, Any]
    """The fields `audited` and the errors `found`; and `value`, `low` and `high`, which are None without an audit.

    `optimistic` is True for as long as nothing has been audited.
    """
    scores: dict[str, float]
    """After a replay, the error rates against the gold: `field_error`, `wer` and `cer`."""
    _snapshot: Snapshot
    _why_no_chart = "The chart shows the error against the effort, so it needs decided cases and an audit or gold."
    _option_classes = (InitOptions, AdjustOptions, QueueOptions)

    @cached_property
    def final(self) -> dict[str, Any]:
        """Each document as a DataFrame, or as a string if it is text. An undecided field starts with "[undecided]"."""
        return make_final_data(self._snapshot)

    @cached_property
    def fields(self) -> pd.DataFrame:
        """Every field's value, and where it came from."""
        return tables.make_field_table(self._snapshot)

    @cached_property
    def decisions(self) -> pd.DataFrame:
        """A row for each case decided: who was shown what, when, and what they chose."""
        return tables.make_decision_table(self._snapshot)

    @cached_property
    def curve(self) -> pd.DataFrame:
        """The error that was left at each stage of the work, against the effort. It needs an audit or gold."""
        return tables.make_curve_table(self._snapshot, self.estimated_error["value"])

    def save(self, folder: str | PathLike[str]) -> list[Path]:
        """Write all the files into `folder` or none of them, and never among the inputs. This may add to `warnings`.

        Parameters
        ----------
        folder : a path
            The folder for `final/`, the tables, the summary and the report.

        Examples
        --------
        >>> result = peerrank.Triangle.init(None, data="examples/tickets/labels.csv", pool=[]).result()
        >>> result.save("adjudicated")[0].name
        'task1.tsv'
        """
        final_paths = {Path(folder, name) for name in self._final_files()}
        self._refuse_input_folders(final_paths)
        for warning in self._warn_of_stale_files(Path(folder, "final"), final_paths):
            if warning not in self.warnings:
                self.warnings.append(warning)
        return super().save(folder)

    def _refuse_input_folders(self, paths: set[Path]) -> None:
        """Raise an error if any of these files would land in an annotator's folder, or the gold's."""
        targets = {path.parent.resolve() for path in paths}
        for input_folder in filter(Path.is_dir, self._inputs):
            if any(target.is_relative_to(input_folder.resolve()) for target in targets):
                raise InputError(
                    f"{input_folder} is an input, and is never written to. Give another folder as --out.",
                    code="output_is_input",
                )

    def _warn_of_stale_files(self, final_folder: Path, final_paths: set[Path]) -> Iterator[Notice]:
        existing = {path for suffix in ("tsv", "jsonl", "txt") for path in final_folder.rglob(f"*.{suffix}")}
        stale = sorted(path.relative_to(final_folder).as_posix() for path in existing - final_paths)
        if stale:
            yield notices.stale_files(folder=str(final_folder), files=stale)

    def _final_files(self) -> dict[str, Content]:
        """Return the files of the final data, by their paths within the export."""
        documents = zip(make_safe_names(list(self.final)), self.final.values(), strict=True)
        if self.settings["text"]:
            return {f"final/{name}.txt": text for name, text in documents}
        files: dict[str, Content] = {}
        for name, table in documents:
            files[f"final/{name}.tsv"] = partial(format_tsv, table)
            files[f"final/{name}.jsonl"] = partial(format_json_lines, table)
        return files

    def _tables(self) -> dict[str, pd.DataFrame]:
        return {"raters": self.raters, "layers": self.layers}

    def _extras(self) -> dict[str, Any]:
        return {
            "awaited": self.awaited,
            "accepted": self.accepted,
            "effort": self.effort,
            "estimated_error": self.estimated_error,
            **self.scores,
        }

    def _files(self) -> dict[str, Content]:
        files = self._final_files()
        files |= {f"{name}.csv": partial(csv_text, getattr(self, name)) for name in LONG_TABLES}
        return files | super()._files()

    def _overview(self) -> list[Block]:
        return page.make_overview(self._findings())

    def _notebook_blocks(self) -> list[Block]:
        return [*self._overview(), Table(self.fields, title="Fields", most=5)]

    def _tables_by_attribute(self) -> dict[str, pd.DataFrame]:
        return {"fields": self.fields, "decisions": self.decisions, **self._tables()}

    def _page(self) -> Page:
        return page.make_page(self._findings(), self.fields, self.curve)

    def _findings(self) -> Findings:
        """Return the findings as they are now, with any warnings that have been added."""
        return Findings(**{field.name: getattr(self, field.name) for field in dataclasses.fields(Findings)})


def make_result(snapshot: Snapshot, interval: float) -> TriangleResult:
    findings = summarise(snapshot, interval)
    return TriangleResult(**vars(findings), _inputs=paths_among(snapshot.settings.inputs), _snapshot=snapshot)
