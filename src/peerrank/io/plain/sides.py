"""The two sides of a pair: what their columns are called, and what a table writes to say which won."""

import re
from collections.abc import Sequence
from itertools import permutations
from typing import Any

import numpy as np

from peerrank.data import vocabulary as words
from peerrank.data.ids import clean_id
from peerrank.data.names import folded, header_key
from peerrank.io.advice import suggestion
from peerrank.io.cells import as_list
from peerrank.io.table.model import NewColumn, RawTable
from peerrank.wording import quoted

UNKNOWN, LEFT, RIGHT, TIE, BLANK = range(5)
_SIDE_WORDS = dict.fromkeys(("left", "a", "first", "1", "l", ">", "preferredover"), LEFT)
_SIDE_WORDS |= dict.fromkeys(("right", "b", "second", "2", "r", "<"), RIGHT)
_SIDE_WORDS |= dict.fromkeys((*words.TIE, "=", "tie(bothbad)", "d", "t"), TIE)
_RESULTS = {"1-0": LEFT, "0-1": RIGHT, "1/2-1/2": TIE, "½-½": TIE, "0.5-0.5": TIE, "0.5": TIE, "0,5": TIE, "1.5": TIE}
TIES = ("tie", "ties", "tied", "draw", "draws")
YES, NO = ("1", "true", "yes", "y", "x"), ("0", "false", "no", "n")
_NUMBER_CODES = (
    ("1", "2", "0"),
    ("0", "1", "2"),
    ("1", "0", "-1"),
    ("1", "-1", "0"),
    ("-1", "1", "0"),
    ("1", "2", "3"),
)


def marks_of(left: str, right: str) -> tuple[str, str] | None:
    """The words that tell twin names apart: 1 and 2 for `player1` and `player2`. None if they are no twins."""
    first, second = words.words_in(left), words.words_in(right)
    differing = [(a, b) for a, b in zip(first, second, strict=False) if a != b]
    known = len(first) == len(second) and len(differing) == 1 and differing[0] in words.SIDE_MARKS
    return differing[0] if known else None


def both_sides(cell: str) -> tuple[str, ...]:
    """The two items of a cell such as `a,b` or `a vs b`. Empty if it does not hold two."""
    parts = as_list(cell) or re.split(r"[,;|]| vs?\.? ", cell)
    return tuple(map(clean_id, parts)) if len(parts) == 2 else ()


def with_sides_apart(table: RawTable) -> RawTable:
    """Where `--sides` names one column twice, each of its cells holds both."""
    left, right = (table.pick(name, "--sides") for name in table.options.sides) if table.options.sides else (0, 1)
    if left != right:
        return table
    cells = table.texts(left)
    pairs = [both_sides(cell) if cell else ("", "") for cell in cells]
    if () in pairs:
        raise table.error(f"{quoted(cells[pairs.index(())])} is not two items, such as a,b.", pairs.index(()), left)
    names = [f"{table.columns[left]} ({side})" for side in ("left", "right")]
    halves = [
        NewColumn(name, cells, [left]) for name, cells in zip(names, np.array(pairs, dtype=object).T, strict=True)
    ]
    columns = [halves[0] if column == left else kept for column, kept in enumerate(table.kept())]
    return table.reshaped(slice(None), [*columns, halves[1]]).with_options(table.options.changed({"sides": names}))


def says_who_won(name: str) -> int:
    """1 for a name such as `candidate_chosen`, -1 for one such as `candidate_not_chosen`, else 0."""
    won, lost = words.mentions(name, words.WON), words.mentions(name, words.LOST)
    return -1 if lost or (won and words.mentions(name, ("not", "non", "un"))) else int(won)


def outcomes_of(said: Sequence[str], column: str, sides: Sequence[str], told: Sequence[str]) -> list[int]:
    """What each of a column's values means, given the names of that column and of the sides, and `--outcomes`."""
    if told:
        given = {folded(word): min(outcome, TIE) for outcome, word in enumerate(told, LEFT)}
        return [given.get(folded(value), UNKNOWN) for value in said]
    marks: Sequence[str] = marks_of(*sides) or ()
    meanings = dict(_SIDE_WORDS)
    if "0.5" in said or "0,5" in said:  # The left side's share of the point.
        meanings["0"] = RIGHT
    for side, mark in enumerate(marks, LEFT):
        meanings |= {mark: side, **({mark[0]: side} if marks[0][0] != marks[1][0] else {})}
    meanings |= {header_key(name): side for side, name in enumerate(sides, LEFT)}
    if (favoured := _side_named(column, marks)) and says_who_won(column) > 0 and set(map(folded, said)) <= {*YES, *NO}:
        meanings = dict.fromkeys(YES, favoured) | dict.fromkeys(NO, LEFT + RIGHT - favoured)

    def meaning(value: str) -> int:
        key = value if value.startswith("-") else header_key(value)
        worded = _side_named(value, marks) if len(words.words_in(value)) < 6 and value[0].isalpha() else UNKNOWN
        return _RESULTS.get(value) or meanings.get(key) or (worded if says_who_won(value) >= 0 else UNKNOWN)

    return list(map(meaning, said))


def possible_outcomes(said: Sequence[str], meanings: Sequence[int]) -> list[dict[str, Any]]:
    """Suggestions of `--outcomes` for a column of two or three values, the more usual first."""
    if not 2 <= len(said) <= 3:
        return []
    orders = [codes[: len(said)] for codes in _NUMBER_CODES if set(codes[: len(said)]) == set(said)]
    known = {value: meaning for value, meaning in zip(said, meanings, strict=True) if meaning}
    fitting = (one for one in permutations(said) if all(known.get(v, at) == at for at, v in enumerate(one, LEFT)))
    return [
        suggestion(f"{quoted(order[0])} is a win for the left, {quoted(order[1])} for the right", outcomes=list(order))
        for order in orders or fitting
    ]


def _side_named(text: str, marks: Sequence[str]) -> int:
    """The side that `A is better` or `left_won` speaks of."""
    found = words.words_in(text)
    for pair in filter(None, [marks, ("left", "right"), ("first", "second"), ("a", "b")]):
        if len(named := [side for side, mark in enumerate(pair, LEFT) if mark in found]) == 1:
            return named[0]
    return UNKNOWN
