"""What `peergrader` does: read a file as the 2014 toolkit would, grade it, and write the toolkit's two files.

Those hold `id value` lines with four decimals, highest first.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from peerrank.data.judgements import Judgements
from peerrank.data.questions import DEFAULT_TASK
from peerrank.grading.api import grade
from peerrank.grading.notices import about_input
from peerrank.grading.result import GradeResult
from peerrank.io import pgf
from peerrank.io.api import read
from peerrank.io.options import ReadOptions
from peerrank.io.plain.gate import ColumnsNotRecognised
from peerrank.io.source import Source
from peerrank.report.files import write_files

Rename = Callable[[str], str]

_OLD_COLUMNS = {"item": 1, "rater": 2, "value": 3}
"""The columns that the 2014 toolkit took by default, numbered from 1."""


class _IdStyle(NamedTuple):
    """How the ids of items and raters are written in the two files."""

    item: Rename
    rater: Rename


_AS_TYPED = _IdStyle(item=str, rater=str)
_OLD_ID_STYLES = {
    "table": _IdStyle(item=lambda item: f"item_{item}", rater=lambda rater: f"grdr_{rater}"),
    "cmt": _IdStyle(
        item=lambda item: f"assgnid_{item.replace(' ', '')}",
        rater=lambda rater: f"rvwrid_{rater.replace(' ', '')}",
    ),
}
"""How the 2014 toolkit wrote the ids, by the format of its input."""


class Outcome(NamedTuple):
    """A run's result, and the two files that it wrote."""

    result: GradeResult
    written: list[Path]


def run_toolkit(
    path: Path, prefix: str, *, format: str | None, columns: Mapping[str, int], legacy_ids: bool, **fitting: Any
) -> Outcome:
    """Grade a file, and write PREFIX_docscores.txt and PREFIX_userrels.txt.

    `columns` holds any column numbers that were given for `item`, `rater` and `value`. `fitting` goes to `grade`.
    """
    judgements = _keep_one_question(_read_judgements(path, format, columns))
    # The 2014 toolkit counted a grader's review of the item with their own id, and its numbers must be reproduced.
    result = grade(judgements, intervals=False, self_reviews=True, **fitting)
    input_format = result.settings["format"]
    if input_format == "table" and judgements.questions[0].kind == "rankings" and "item" in judgements.reading:
        result.warnings.append(about_input.read_as_ranks())

    items = result.items
    id_style = _AS_TYPED
    if legacy_ids and input_format in _OLD_ID_STYLES:
        id_style = _OLD_ID_STYLES[input_format]
        if result.counts["tasks"] == 1:
            items = items.assign(task=DEFAULT_TASK)
    elif legacy_ids:
        result.warnings.append(about_input.legacy_ids_unused())
    files = {
        Path(f"{prefix}_docscores.txt"): _format_item_scores(items, id_style.item),
        Path(f"{prefix}_userrels.txt"): _format_reliabilities(result.raters, id_style.rater),
    }
    return Outcome(result, write_files(files))


def _read_judgements(path: Path, format: str | None, columns: Mapping[str, Any]) -> Judgements:
    """Read the file by its header or, if that is not recognised, by the columns that the 2014 toolkit took."""
    if columns and (format == "pgf" or (format is None and pgf.detect(Source(path, ReadOptions())))):
        columns = {}  # A PGF file has no columns.
    try:
        return read(path, format=format, header=1, **columns)
    except ColumnsNotRecognised:
        numbers = _OLD_COLUMNS | dict(columns)
        judgements = read(path, format=format, header=1, **numbers)
    return replace(judgements, warnings=(about_input.columns_by_place(**numbers), *judgements.warnings))


def _keep_one_question(judgements: Judgements) -> Judgements:
    """Keep the first gradable question, since the two files have room for one. Those about the items go first."""
    gradable = [question for question in judgements.questions if question.kind in ("scores", "rankings")]
    if len(judgements.questions) == 1 or not gradable:
        return judgements
    chosen = min(gradable, key=lambda question: question.aside)
    skipped = [question.name for question in judgements.questions if question is not chosen]
    notice = about_input.question_chosen(chosen=chosen.name, skipped=skipped)
    return replace(judgements, questions=(chosen,), warnings=(*judgements.warnings, notice))


def _format_item_scores(items: pd.DataFrame, rename: Rename) -> str:
    """Return the text of PREFIX_docscores.txt, which has a heading and a list of items for each task."""
    tasks = items["task"].to_numpy()
    task_starts = np.flatnonzero(np.append(True, tasks[1:] != tasks[:-1]))
    ids_by_task = np.split(items["item"].to_numpy(), task_starts[1:])
    scores_by_task = np.split(items["score"].to_numpy(), task_starts[1:])
    return "".join(
        f"TASK ID: {_on_one_line(task)}\n{_format_lines(ids, scores, rename)}"
        for task, ids, scores in zip(tasks[task_starts], ids_by_task, scores_by_task, strict=True)
    )


def _format_reliabilities(raters: pd.DataFrame, rename: Rename) -> str:
    """Return the text of PREFIX_userrels.txt."""
    return _format_lines(raters["rater"].to_numpy(), raters["reliability"].to_numpy(dtype=np.float64), rename)


def _format_lines(ids: np.ndarray, values: np.ndarray, rename: Rename) -> str:
    order = np.argsort(-values, kind="stable")
    rows = zip(ids[order].tolist(), values[order].tolist(), strict=True)
    return "".join(f"{rename(_on_one_line(name))} {value:z.4f}\n" for name, value in rows)


def _on_one_line(name: str) -> str:
    return " ".join(name.splitlines())
