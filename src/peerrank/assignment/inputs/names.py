"""Find the reviewers and papers that a cell names, and the columns of a table that hold them."""

import re
from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

import pandas as pd

from peerrank.data import vocabulary as words
from peerrank.data.names import folded
from peerrank.io.lookups import find_column
from peerrank.io.table import RawTable

ITEM_HEADINGS = (
    *words.ITEM,
    *("id", "#", "number", "no", "pid"),
    *words.MAYBE_ITEM,
    *("title", "name", "file", "filename"),
)
"""The best heading comes first, here and below."""
_RATER_HEADINGS = (*words.RATER, *words.PERSON, "email", "emailaddress", "member", "pcmember", "username", "name")
MEANS_NONE = {"", "-", "none", "n/a", "no", "0", "false"}
"""What people write in a cell to say that there is no conflict."""

Finder = Callable[[str], list[int]]
"""Maps a name to the codes of the raters, or of the items, that bear it."""


class PairColumns(NamedTuple):
    """A table in which each row names a reviewer and a paper."""

    table: RawTable
    reviewer: int
    paper: int


def find_pair_columns(
    table: RawTable, find_raters: Finder, find_items: Finder, skip_column: int | None = None
) -> PairColumns:
    """Find the columns of reviewers and of papers by their headings, or else by what the first two columns hold."""
    reviewer = find_column(table, _RATER_HEADINGS)
    paper = find_column(table, (*ITEM_HEADINGS, *words.AUTHOR))
    if reviewer is not None and paper is not None and reviewer != paper:
        return PairColumns(table, reviewer, paper)

    columns = [column for column in range(len(table.columns)) if column != skip_column]
    if len(columns) >= 2:
        left, right = columns[:2]
        # Headings that are themselves a reviewer or a paper show that the table has no header.
        if all(find_raters(heading) or find_items(heading) for heading in (table.columns[left], table.columns[right])):
            table = table.with_header_as_row()
        rows = list(zip(table.texts(left), table.texts(right), strict=True))
        n_reviewer_left = sum(1 for first, second in rows if find_raters(first) and find_items(second))
        n_reviewer_right = sum(1 for first, second in rows if find_raters(second) and find_items(first))
        if n_reviewer_left - n_reviewer_right > len(rows) / 2:
            return PairColumns(table, left, right)
        if n_reviewer_right - n_reviewer_left > len(rows) / 2:
            return PairColumns(table, right, left)
    raise table.error(
        "cannot tell the reviewers from the papers. Head their columns 'reviewer' and 'paper'.",
        code="ambiguous_columns",
    )


def make_item_finder(items: pd.DataFrame) -> Finder:
    """Return a function that finds an item by its id as written, or else by its id or title in any case."""
    by_exact_id = {name: item for item, name in enumerate(items["item"])}
    by_folded_name = defaultdict(set)
    for column in items.columns.intersection(["item", "title"]):
        for item, name in enumerate(items[column]):
            if name:
                by_folded_name[folded(name)].add(item)

    def find_items(name: str) -> list[int]:
        if name in by_exact_id:
            return [by_exact_id[name]]
        return sorted(by_folded_name.get(folded(name).removeprefix("#"), ()))

    return find_items


def find_all(cell: str, find: Finder, unknown_names: set[str]) -> list[int]:
    """Return everything that a cell names, and add what matches nothing to `unknown_names`.

    Each entry is first tried whole, because a name or a title may itself hold a comma or an "and".
    """
    codes = []
    for entry in split_entries(cell):
        whole_match = find(entry)
        if whole_match or folded(entry) in MEANS_NONE:
            codes += whole_match
            continue
        matches = {name: [code for form in name_forms(name) for code in find(form)] for name in _split_names(entry)}
        if not any(matches.values()):
            unknown_names.add(entry)
            continue
        for name, name_codes in matches.items():
            codes += name_codes
            if not name_codes:
                unknown_names.add(name)
    return codes


def split_entries(cell: str) -> list[str]:
    """Split a cell at the separators that no name holds: semicolons, bars and line breaks."""
    return [entry.strip() for entry in re.split(r"[;|\n]", cell) if entry.strip()]


def name_forms(entry: str) -> set[str]:
    """Return every name that an entry such as `Ana Ruiz (Oslo) <ana@example.org> and Ode, Ben` may stand for."""
    bare = re.sub(r"\([^()]*\)|<[^<>]*>|\*", "", entry).strip()
    given_name_first = [" ".join(reversed(name.split(","))).strip() for name in re.split(r"\band\b|&", bare)]
    addresses = [word for word in re.split(r"[\s<>(),]", entry) if "@" in word]
    return {entry, bare, *_split_names(bare), *given_name_first, *addresses} - {""}


def _split_names(entry: str) -> list[str]:
    """Split at "and", "&" and commas outside brackets. A list of numbers is also split at spaces."""
    separators = r",(?![^(]{0,200}\))|\band\b|&"
    if re.fullmatch(r"[\d\s,#]+", entry):
        separators += r"|\s"
    return [name.strip() for name in re.split(separators, entry) if name.strip()]
