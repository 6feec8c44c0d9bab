"""A table from an OCR engine's words, by projection profiles: rows where the words line up, columns between gutters."""

import unicodedata
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from rapidfuzz import fuzz

from peerrank.backends.ocr import Word
from peerrank.data.names import header_key
from peerrank.errors import InputError
from peerrank.stats.arrays import Floats
from peerrank.wording import counted

_SLOPES = sorted(np.linspace(-0.06, 0.06, 61), key=abs)
_RULES = "|_—¦[] "
# In heights of a word: a gap that may part two columns, and one that surely does.
_NARROW_GUTTER, _WIDE_GUTTER = 0.6, 1.3
_MAX_ROWS_ABOVE_HEADER = 10


def table_of(words: Sequence[Word], columns: Sequence[str]) -> list[list[str]]:
    """The rows under the header, if a row reads like `columns`; else every row. A line of print is a row."""
    words = [word for word in words if word.text.strip(_RULES) or word.text == "—"]
    if not words:
        return []
    left, top, right, bottom = np.array([word.box for word in words], dtype=float).T
    height, x, y = max(float(np.median(bottom - top)), 1.0), (left + right) / 2, (top + bottom) / 2
    slope = max(_SLOPES, key=lambda slope: _sharpness((y - slope * x) / height))
    x, y, half = x + slope * y, y - slope * x, (right - left) / 2
    order = np.argsort(y, kind="stable")
    lines = [line[np.argsort(x[line])] for line in np.split(order, np.flatnonzero(np.diff(y[order]) > height / 2) + 1)]

    def cells(bounds: Floats) -> list[list[str]]:
        column = np.searchsorted(np.sort(bounds), x)
        # A title or a footer runs on across columns, with no gap wider than a space.
        prose = [
            np.ptp(column[line]) > 0 and ((x - half)[line[1:]] - (x + half)[line[:-1]]).max() < height for line in lines
        ]
        inside = np.flatnonzero(~np.array(prose))
        return [
            [_joined([words[word].text for word in line[column[line] == place]]) for place in range(len(bounds) + 1)]
            for line in (lines[inside[0] : inside[-1] + 1] if len(inside) else lines)
        ]

    # A title or a note crosses the gutters, so more and more lines are allowed to.
    profiles = [_gutters(x - half, x + half, crossing) for crossing in range(min(len(lines) // 3, 20) + 1)]
    for middles, widths in profiles:
        for least in (_WIDE_GUTTER, _NARROW_GUTTER):
            if (rows := _under_header(cells(middles[widths >= least * height]), columns)) is not None:
                return rows
    wanted, found = len(columns) - 1, 0
    for middles, widths in profiles:
        found = int((widths >= _NARROW_GUTTER * height).sum())
        if found >= wanted:
            if not wanted or found == wanted or widths[wanted] < max(_WIDE_GUTTER * height, widths[wanted - 1] / 2):
                return cells(middles[:wanted])
            break
    raise InputError(
        f"the OCR finds {counted(found + 1, 'column')}, and no header with the {len(columns)} names of --columns"
    )


def is_heading(cell: str, name: str) -> bool:
    return fuzz.ratio(header_key(cell), header_key(name)) >= 80


def _sharpness(levels: Floats) -> float:
    """Highest when the words of each line share one level."""
    return float(-np.sqrt(np.diff(np.sort(levels)).clip(max=1)).sum())


def _gutters(left: Floats, right: Floats, crossing: int) -> tuple[Floats, Floats]:
    """The middle and width of each inner stretch that at most `crossing` words cover, the widest first."""
    edges = np.concatenate([left, right])
    order = np.argsort(edges, kind="stable")
    covered = np.cumsum(np.where(order < len(left), 1, -1)) > crossing
    starts, ends = edges[order][np.flatnonzero(np.diff(covered, prepend=False))][1:-1].reshape(-1, 2).T
    widest = np.argsort(starts - ends, kind="stable")
    # Near its end, where the next column starts: a column's longest cells reach into the gutter from the left.
    return ((starts + 3 * ends) / 4)[widest], (ends - starts)[widest]


def _under_header(rows: list[list[str]], columns: Sequence[str]) -> list[list[str]] | None:
    for number, row in enumerate(rows[:_MAX_ROWS_ABOVE_HEADER]):
        if (places := heading_places(row, columns)) and _nothing_nameless(row, rows[number + 1 :]):
            return [kept for below in rows[number + 1 :] if any(kept := [below[place] for place in places])]
    return None


def heading_places(row: Sequence[str], columns: Sequence[str]) -> list[int] | None:
    """Where each of `columns` stands in this row, if it is a header that has them all."""
    keys = list(map(header_key, row))
    places = [max(range(len(row)), key=lambda place: fuzz.ratio(keys[place], header_key(name))) for name in columns]
    fits = all(is_heading(row[place], name) for place, name in zip(places, columns, strict=True))
    return places if fits and len(set(places)) == len(places) else None


def _nothing_nameless(header: list[str], rows: list[list[str]]) -> bool:
    """Words under no heading belong to a column that was cut in two, and would be lost."""
    return not any(cell and not name for row in rows for name, cell in zip(header, row, strict=True))


def _joined(words: list[str]) -> str:
    """An engine boxes Chinese and Japanese by the character, and no space stands between those."""
    spaces = (
        "" if {*map(unicodedata.east_asian_width, a[-1] + b[0])} <= {"W", "F"} else " " for a, b in pairwise(words)
    )
    return "".join(word + next(spaces, "") for word in words).strip("|_ ")
