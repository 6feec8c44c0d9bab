"""Columns whose names have two parts, such as a rater and a question, put one below the other.

The parts may stand in two rows of the header, in one name (`Annotator1_rude`), or in a block of columns that repeats.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np

from peerrank.data import vocabulary as words
from peerrank.io.table.model import NewColumn, RawTable

Levels = dict[int, tuple[str, str]]
"""The first and second part of each such column's name."""

_GAP = r"[\s_.:|/-]"
_SPLITS = [
    re.compile(pattern)
    for pattern in (
        rf"(\D*\d+){_GAP}+(\D.*)",
        r"(.+?) ?[\[(](.+)[\])]",
        r"(.+?) ?(?: - |[:|/]) ?(.+)",
        r"(.+?)[_.](.+)",
        r"(.+)[_.](.+)",
        r"(.+?) (.+)",
        r"(.+) (.+)",
        r"(\D+)(\d+)",
    )
]


def levels_of(table: RawTable) -> Levels:
    """The largest full grid of two or more first parts by two or more second parts. Empty if there is none."""
    if table.levels:
        named = {column: names for column, names in enumerate(table.levels) if all(names)}
        return _grid({column: names for column, names in named.items() if not words.sums_up(names[0])})
    return max(map(_grid, _splits(table)), key=len)


def stacked_levels(table: RawTable) -> tuple[RawTable, dict[str, str]]:
    """The table with a column for the raters or items that `--levels` finds in the header, and that column's name."""
    roles, levels = table.options.levels, levels_of(table)
    if not levels:
        raise table.error("--levels needs columns whose names have two parts, such as ana_tone and ben_tone.")
    down = [place for place, role in enumerate(roles) if role != "question"]
    slots: dict[tuple[str, ...], dict[str, int]] = {}
    for column, names in levels.items():
        question = names[roles.index("question")] if "question" in roles else "value"
        slots.setdefault(tuple(names[place] for place in down), {})[question] = column
    headings: dict[str, str] = {roles[place]: f"{roles[place]} in the header" for place in down}
    return stacked(table, slots, list(headings.values())), headings


def stacked(table: RawTable, slots: Mapping[tuple[str, ...], Mapping[str, int]], headings: Sequence[str]) -> RawTable:
    """A row for each row and slot. A slot's names go under `headings`, and its columns under their own."""
    used = {column for slot in slots.values() for column in slot.values()}
    rows, slot_of_row = np.divmod(np.arange(len(table) * len(slots)), len(slots))
    columns = table.kept(rows, [column for column in range(len(table.columns)) if column not in used])
    for heading, names in zip(headings, zip(*slots, strict=True), strict=True):
        columns.append(NewColumn(heading, np.array(names, dtype=object)[slot_of_row]))
    for name in next(iter(slots.values())):
        own = [slot[name] for slot in slots.values()]
        columns.append(NewColumn(name, np.column_stack(list(map(table.objects, own))).ravel(), own))
    return table.reshaped(rows, columns)


def _splits(table: RawTable) -> Iterator[Levels]:
    yield _blocks(table.columns)
    for pattern in _SPLITS:
        found = {column: pattern.fullmatch(name[:200]) for column, name in enumerate(table.columns)}
        yield {column: (parts[1].strip(), parts[2].strip()) for column, parts in found.items() if parts}


def _blocks(names: Sequence[str]) -> Levels:
    """`Case 1, How sure?, Case 2, How sure?`: a name that repeats belongs to the last one before it that does not."""
    names = [re.sub(r"\.\d+$", "", name) for name in names]  # How pandas tells repeated names apart.
    times = Counter(filter(None, names))
    levels: Levels = {}
    head = None
    for column, name in enumerate(names):
        if times[name] < 2:
            head = column
        elif head is not None:
            levels |= {head: (names[head], "answer"), column: (names[head], name)}
    return levels


def _grid(levels: Levels) -> Levels:
    """Those of the columns that make a full grid."""
    for part in (0, 1, 0):
        times = Counter(names[part] for names in levels.values())
        most = max(times.values(), default=0)
        levels = {column: names for column, names in levels.items() if times[names[part]] == most > 1}
    firsts, seconds = ({names[part] for names in levels.values()} for part in (0, 1))
    return levels if len(levels) == len(set(levels.values())) == len(firsts) * len(seconds) else {}


def role_of(names: set[str]) -> str:
    """What the names of one level say that it stands for, if they do."""
    questions = (*words.SCORE, *words.LABEL, *words.CRITERIA, *words.ASIDE, *words.REMARK, "q", "question", "criterion")
    tests: dict[str, Callable[[str], bool]] = {
        "rater": words.names_a_rater,
        "item": lambda name: words.mentions(name, words.ITEM + words.MAYBE_ITEM) and len(words.words_in(name)) > 1,
        "question": lambda name: words.mentions(name, questions),
    }
    return next((role for role, test in tests.items() if 2 * sum(map(test, names)) >= len(names)), "")
