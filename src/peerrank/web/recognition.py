"""Tell the app what each dropped file is, by giving it to the readers. Of its name, only the ending counts."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeVar

import numpy as np

from peerrank.data import vocabulary as words
from peerrank.data.judgements import Judgements
from peerrank.data.questions import Question, Rankings
from peerrank.data.reading import FILE_NAME
from peerrank.errors import InputError
from peerrank.grading.rubric import read_rubric
from peerrank.io.api import read
from peerrank.io.checks import has_item_judged_twice
from peerrank.io.detection import detect_format
from peerrank.io.inputs import sources_of
from peerrank.io.lookups import find_column
from peerrank.io.options import ReadOptions
from peerrank.io.reading_file import load_reading
from peerrank.io.reliabilities import read_reliabilities
from peerrank.io.roster import read_roster
from peerrank.io.table import RawTable, read_table
from peerrank.web.term.upload import read_upload

Kind = Literal["export", "answers", "roster", "rubric", "reliabilities", "reading", "term", "table", "unreadable"]
"""`answers` are those of one person who is not named, a `term` is a policy or a zip that has one, and a `table` is
one that no reader knows."""
Read = TypeVar("Read")


class Recognised(NamedTuple):
    """What a file seems to be."""

    kind: Kind
    holds: str = ""
    """For judgements, what `describe_contents` says."""
    columns: Sequence[str] = ()
    message: str = ""
    """Why the file is unreadable."""


def describe_contents(judgements: Judgements) -> Literal["pairs", "scores", "labels"]:
    """Say what the judgements mainly are. Rankings count as scores, and whatever cannot be graded as labels."""
    questions = [question for question in judgements.questions if not question.aside] or judgements.questions
    if any(isinstance(question, Rankings) and question.lengths.max() <= 2 for question in questions):
        return "pairs"
    return "scores" if any(question.kind in ("scores", "rankings") for question in questions) else "labels"


def recognise(path: str) -> Recognised:
    """Tell what the file seems to be. The strictest readers are asked first."""
    if _attempt(load_reading, path) is not None:
        return Recognised("reading")
    if _attempt(read_upload, [path]) is not None:
        return Recognised("term")
    if _attempt(read_rubric, path) is not None:
        return Recognised("rubric")
    message = ""
    try:
        judgements: Judgements | None = read(path)
    except InputError as error:
        message = str(error)
        judgements = _read_as_offered(path, error)
    holds = "" if judgements is None else describe_contents(judgements)
    # A platform's file counts even if it cannot be read alone, since Canvas's exports have several parts.
    if _attempt(_detect_format, path) not in ("table", None):
        return Recognised("export", holds)
    table = _attempt(read_table, path)
    if table is None:
        return Recognised("export", holds) if holds else Recognised("unreadable", message=message)
    return Recognised(_kind_of_table(path, table, judgements), holds, table.names())


def _kind_of_table(path: str, table: RawTable, judgements: Judgements | None) -> Kind:
    """Decide between the readers of rosters and of judgements, which both accept many tables."""
    roster = _attempt(read_roster, path)
    if roster is not None and roster.platform.name:
        return "roster"  # A platform's gradebook is a class list, even if it already has grades in it.
    if judgements is not None and _is_by_one_unnamed_rater(judgements):
        return "answers"
    if judgements is not None and (roster is None or any(map(_shows_reviewing, judgements.questions))):
        return "export"
    if roster is None:
        return "table"
    if _attempt(read_reliabilities, Path(path)) is not None:
        return "reliabilities"
    if find_column(table, words.GOLD, words.SCORE, words.LABEL) is None:
        return "roster"
    return "answers" if find_column(table, words.RATER) is None else "table"


def _attempt(reader: Callable[[Any], Read], source: Any) -> Read | None:
    """Return what the reader makes of the source, or None if it refuses it."""
    try:
        return reader(source)
    except InputError:
        return None


def _detect_format(path: str) -> str:
    return detect_format(sources_of(path, ReadOptions()), [])[0]


def _read_as_offered(path: str, stop: InputError) -> Judgements | None:
    """Read the file under the first offer of a stop. One that finds no raters would fit any list, so it is no sign."""
    if not stop.suggestions:
        return None
    judgements = _attempt(partial(read, **stop.suggestions[0]["options"]), path)
    return None if judgements is None or _is_by_one_unnamed_rater(judgements) else judgements


def _shows_reviewing(question: Question) -> bool:
    """Tell real judgements from a class list that was read as some, with a team for the item and a note for a label.

    Either a rater judged several items or, where each judged only one, several raters scored the same.
    """
    if isinstance(question, Rankings) or np.bincount(question.rater).max() > 1:
        return True
    return question.kind == "scores" and has_item_judged_twice(question)


def _is_by_one_unnamed_rater(judgements: Judgements) -> bool:
    reading = judgements._reading
    return reading is not None and reading.tables[0].origins.get("rater") == FILE_NAME
