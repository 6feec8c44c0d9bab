"""What `peergrader` does: read a file as the 2014 toolkit would, grade it, and write the toolkit's two files."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from peerrank.data.judgements import Judgements
from peerrank.data.questions import DEFAULT_TASK
from peerrank.errors import Notice
from peerrank.grading.api import grade
from peerrank.grading.report.toolkit import Rename, docscores_text, userrels_text
from peerrank.grading.result import GradeResult
from peerrank.io import pgf
from peerrank.io.api import read
from peerrank.io.options import ReadOptions
from peerrank.io.plain.roles import ColumnsNotRecognised
from peerrank.io.source import Source
from peerrank.report.files import write_files
from peerrank.wording import listed, quoted

_OLD_COLUMNS = {"item": 1, "rater": 2, "value": 3}
_AS_TYPED: tuple[Rename, Rename] = (str, str)
_OLD_NAMES: dict[str, tuple[Rename, Rename]] = {
    "table": (lambda item: f"item_{item}", lambda rater: f"grdr_{rater}"),
    "cmt": (lambda item: f"assgnid_{item.replace(' ', '')}", lambda rater: f"rvwrid_{rater.replace(' ', '')}"),
}


class Outcome(NamedTuple):
    result: GradeResult
    written: list[Path]


def run_toolkit(
    path: Path, prefix: str, *, format: str | None, columns: Mapping[str, int], legacy_ids: bool, **fitting: Any
) -> Outcome:
    """`columns` holds the numbers given for `item`, `rater` and `value`; `fitting` goes to `grade`."""
    judgements = _one_question(_read(path, format, columns))
    result = grade(judgements, intervals=False, **fitting)
    items, read_as = result.items, result.settings["format"]
    if read_as == "table" and judgements.questions[0].kind == "rankings" and "item" in judgements.reading:
        result.warnings.append("The values were read as ranks, so 1 is best. The 2014 toolkit put the highest first.")
    rename_item, rename_rater = _OLD_NAMES.get(read_as, _AS_TYPED) if legacy_ids else _AS_TYPED
    if legacy_ids and read_as in _OLD_NAMES:
        items = items.assign(task=DEFAULT_TASK) if result.counts["tasks"] == 1 else items
    elif legacy_ids:
        result.warnings.append("--legacy_ids applies only to TSV and CMTXLS input; ignored.")
    files = {
        Path(f"{prefix}_docscores.txt"): docscores_text(items, rename_item),
        Path(f"{prefix}_userrels.txt"): userrels_text(result.raters, rename_rater),
    }
    return Outcome(result, write_files(files))


def _read(path: Path, format: str | None, columns: Mapping[str, Any]) -> Judgements:
    if columns and (format == "pgf" or (format is None and pgf.detect(Source(path, ReadOptions())))):
        columns = {}
    try:
        return read(path, format=format, **columns)
    except ColumnsNotRecognised:
        numbers = _OLD_COLUMNS | dict(columns)
        judgements = read(path, format=format, **numbers)
    note = "The header was not recognised, so columns {item}, {rater} and {value} are taken as item, grader and value."
    return replace(judgements, warnings=(Notice("columns_by_place", note.format(**numbers)), *judgements.warnings))


def _one_question(judgements: Judgements) -> Judgements:
    """The two files have room for one question."""
    gradable = [question for question in judgements.questions if question.kind in ("scores", "rankings")]
    if len(judgements.questions) == 1 or not gradable:
        return judgements
    chosen = min(gradable, key=lambda question: question.aside)
    others = listed(question.name for question in judgements.questions if question is not chosen)
    note = f"Graded {quoted(chosen.name)}, not {others}. -vcol chooses the column."
    return replace(judgements, questions=(chosen,), warnings=(*judgements.warnings, Notice("question_chosen", note)))
