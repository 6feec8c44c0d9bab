"""Reading one cell as an answer: a score, a label, or a list of labels, texts, spans or regions."""

import ast
import json
import math
import re
import unicodedata
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from peerrank.data.convert import label_numbers
from peerrank.data.ids import clean_id
from peerrank.data.names import folded, spelling_key
from peerrank.data.numbers import NOT_AVAILABLE, Percentage, number_text, parse_number, stated_maximum
from peerrank.data.questions import Answers, Question, Scores, Span
from peerrank.data.regions import GeometryError, Region, make_box, make_segment
from peerrank.io.options import ReadOptions
from peerrank.wording import quoted

YES = ("1", "true", "yes", "y", "x")
NO = ("0", "false", "no", "n")
NO_CHOICE = frozenset({"undervote", "overvote", "skipped", "blank", "no preference", "no choice"})
"""What a ballot holds in a rank that has no valid choice."""
_LONGEST_PYTHON_LIST = 10_000
"""Longer text is not given to Python's parser, which it could exhaust."""


def is_list(cell: Any) -> bool:
    """Tell whether the cell holds a list, or spells one out."""
    return as_list(cell) is not None


def parse_members(cell: Any, kind: str, split: str | None = None) -> tuple[Any, ...] | None:
    """Return the distinct labels, texts, spans or regions in a cell, or None if it is blank.

    `split` also separates the members within a text. A cell that should hold spans or regions, and holds something
    else, raises ValueError.
    """
    entries = as_list(cell)
    if entries is None:
        if cell is None or not clean_id(cell):
            return None
        entries = [cell]
    if kind == "spans":
        return tuple(sorted(set(map(_parse_span, entries))))
    if kind == "regions":
        return tuple(set(map(_parse_region, entries)))
    members: set[str] = set()
    for entry in entries:
        if entry is None:
            continue
        text = _clean_text(entry) if kind == "text" else clean_id(entry)
        pieces = text.split(split) if split else [text]
        members.update(map(str.strip, pieces))
    return tuple(sorted(members - {""}))


def answer_reader(question: Question, options: ReadOptions) -> Callable[[Any], Any]:
    """Return a function that reads a known answer as a value of the question, or gives None if it cannot."""
    if not isinstance(question, Answers):
        words = question.words if isinstance(question, Scores) else ()
        return partial(_read_score, words=words, decimal=options.decimal)
    spellings = _label_spellings(question)
    if question.kind == "labels":
        return partial(_read_label, spellings=spellings)
    return partial(_read_collection, kind=question.kind, split=options.split, spellings=spellings)


def find_other_full_marks(cell: Any, question: Question) -> str | None:
    """Say why a known answer such as `25/30` may not be on the scale of the question's scores, or return None.

    The scores' own full marks are the top of their scale, or what their cells state, or else the highest of them.
    """
    # Known answers set the scale of rankings and of ranks, and words have no units.
    if not isinstance(question, Scores) or question.words or question.are_ranks:
        return None
    stated = stated_maximum(cell)
    if stated is None:
        return None
    declared = question.scale[1] if question.scale else question.out_of
    if stated == declared:
        return None
    maximum = number_text(stated)
    shown = f"{cell:.0%}" if isinstance(cell, Percentage) else cell
    if declared is not None:
        return (
            f"{quoted(shown)} is out of {maximum}. The reviews are out of {number_text(declared)}, and known answers "
            "must be on their scale. Convert them."
        )
    highest = question.score.max(initial=0)
    if stated == highest or highest < stated == 1:
        return None
    return (
        f"{quoted(shown)} is out of {maximum}. The reviews reach {number_text(highest)}, and do not say what they are "
        f"out of. If that is {maximum} too, give --scale 0,{maximum}. Otherwise, convert the known answers."
    )


def _label_spellings(answers: Answers) -> dict[str, str]:
    """Map each label that the raters used, and its `spelling_key`, to that label. Spans and text have no labels."""
    if answers.kind not in ("labels", "sets"):
        return {}
    labels = answers.values if answers.kind == "labels" else sorted(set().union(*answers.values))
    return {spelling_key(label): label for label in labels} | {label: label for label in labels}


def _read_score(cell: Any, words: tuple[str, ...], decimal: str | None) -> float | None:
    """Read a cell as one of the question's ordered `words` or, failing that, as a number."""
    if words:
        score = float(label_numbers([cell], words).values[0])
        if not math.isnan(score):
            return score
    return parse_number(cell, decimal)


def _read_label(cell: Any, spellings: dict[str, str]) -> str | None:
    """Read a cell as a label, in the raters' spelling if they used it. A mark such as N/A is otherwise no answer."""
    text = clean_id(cell)
    for form in (text, spelling_key(text), text.removesuffix(".0")):
        if form in spellings:
            return spellings[form]
    if not text or folded(text) in NOT_AVAILABLE:
        return None
    return text


def _read_collection(cell: Any, kind: str, split: str | None, spellings: dict[str, str]) -> tuple[Any, ...] | None:
    try:
        members = parse_members(cell, kind, split)
    except ValueError:
        return None
    if not members or not spellings:
        return members
    return tuple(sorted({_read_label(member, spellings) or member for member in members}))


def as_list(cell: Any) -> list[Any] | None:
    """Return the list that a cell holds, or spells out as JSON or as Python prints it. Return None for other cells."""
    if isinstance(cell, list | tuple | set | frozenset):
        return list(cell)
    text = cell.strip() if isinstance(cell, str) else ""
    if not (text.startswith("[") and text.endswith("]")):
        return None
    with suppress(ValueError, RecursionError):
        return list(json.loads(text))
    if text.startswith("['") and len(text) < _LONGEST_PYTHON_LIST:
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError), warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Python warns of a backslash that starts no escape.
            return list(ast.literal_eval(text))
    return None


def as_nested(cell: Any) -> list[Any] | dict[Any, Any] | None:
    """Return the list or object that a cell holds or spells out, or None if it holds a single value."""
    if isinstance(cell, dict):
        return cell
    if isinstance(cell, str) and cell.lstrip().startswith("{"):
        with suppress(ValueError, RecursionError):
            return dict(json.loads(cell))
    return as_list(cell.tolist() if getattr(cell, "ndim", 0) else cell)


def both_sides(cell: str) -> tuple[str, ...]:
    """Return the two items of a cell such as `a,b` or `a vs b`, or nothing if it does not hold two."""
    parts = as_list(cell) or re.split(r"[,;|]| vs?\.? ", cell)
    return tuple(map(clean_id, parts)) if len(parts) == 2 else ()


def _clean_text(member: Any) -> str:
    """Trim and normalise free text. Unlike an id, it keeps invisible characters such as direction marks."""
    return unicodedata.normalize("NFC", member).strip() if isinstance(member, str) else clean_id(member)


def _parse_span(member: Any) -> Span:
    """Read `[start, end, label]`, or an object with those keys. A span in several pieces has more starts and ends."""
    if isinstance(member, Span):
        return member
    if isinstance(member, dict):
        member = [member.get("start"), member.get("end"), member.get("label")]
    if isinstance(member, list | tuple) and len(member) >= 3 and len(member) % 2 == 1 and member[-1] is not None:
        *offsets, label = member
        pieces = tuple(zip(offsets[::2], offsets[1::2], strict=True))
        if set(map(type, offsets)) == {int} and all(0 <= start <= end < 2**31 for start, end in pieces):
            return Span(clean_id(label), pieces)
    raise ValueError("not a span")


def _parse_region(member: Any) -> Region:
    """Read `[start, end, label]`, or `[x, y, width, height, label]` with perhaps a rotation before the label."""
    if isinstance(member, Region):
        return member
    if isinstance(member, list | tuple) and len(member) in (3, 5, 6) and isinstance(member[-1], str):
        *numbers, label = member
        if set(map(type, numbers)) <= {int, float}:
            return make_segment(clean_id(label), *numbers) if len(numbers) == 2 else make_box(clean_id(label), *numbers)
    raise GeometryError(
        f"{quoted(member)} is not a region. Give each region a row, with the columns x, y, width and height, or start "
        'and end. Or write lists such as [[10, 20, 30, 40, "car"]] and [[1.5, 4, "speech"]].'
    )
