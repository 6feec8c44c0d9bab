"""Read the constraints for reviewers and a separate list of papers: authorship, conflicts and tracks."""

from collections import defaultdict

import numpy as np
import pandas as pd

from peerrank.assignment import notices
from peerrank.assignment.constraints import ReviewConstraints
from peerrank.assignment.inputs.names import (
    ITEM_HEADINGS,
    Finder,
    find_all,
    find_pair_columns,
    make_item_finder,
    name_forms,
    split_entries,
)
from peerrank.assignment.options import AssignOptions
from peerrank.data import vocabulary as words
from peerrank.data.ids import code_ids
from peerrank.data.names import folded, header_key
from peerrank.io.lookups import find_column
from peerrank.io.options import ReadOptions
from peerrank.io.roster import Roster, has_heading
from peerrank.io.table import RawTable, read_table
from peerrank.notices import Notice
from peerrank.stats.eligibility import Bar
from peerrank.wording import quoted

_TRACK_HEADINGS = ("track", "tracks", "track name")
_AUTHOR_PREFIXES = (*words.AUTHOR, "student", "contactauthor", "primarycontact")
_CONFLICT_PREFIXES = ("conflict", "pcconflict", "avoid")
_MAX_COINCIDENT_DIGITS = 5
"""A paper's id and a reviewer's id that are numbers up to this long may be equal by chance."""

ItemsByAuthor = dict[str | int, list[int]]
"""The items of each author, under the folded name and, for an author who is also a reviewer, under the rater's code."""


def read_committee(roster: Roster, options: AssignOptions, file_options: ReadOptions) -> ReviewConstraints:
    """Return the constraints for the reviewers in `roster` and the papers in `options.items`."""
    rater_of_row, rater_ids = code_ids(roster.students)
    warnings = list(roster.warnings)
    items, conflict_cells = _read_items(read_table(options.items, file_options), warnings)
    constraints = ReviewConstraints(
        roster=roster, rater_of_row=rater_of_row, rater_ids=rater_ids, items=items, warnings=warnings
    )
    items_by_author = _exclude_authors(constraints)
    constraints.counts["own_work"] = len({item for bar in constraints.excluded for item in bar.items})

    find_items = _make_paper_or_author_finder(constraints, items_by_author)
    _add_listed_conflicts(constraints, conflict_cells, find_items)
    for data in options.conflicts or ():
        _add_conflict_table(constraints, read_table(data, file_options), find_items)

    if "task" in items and options.pairs:
        constraints.items = items.drop(columns="task")
        constraints.warnings.append(notices.tracks_ignored())
    elif "task" in items:
        _exclude_other_tracks(constraints)
    return constraints


def _read_items(table: RawTable, warnings: list[Notice]) -> tuple[pd.DataFrame, list[str]]:
    """Return the items in the order of their ids, and the text of the conflicts that each declares."""
    id_column = find_column(table, ITEM_HEADINGS)
    if id_column is None:
        id_column = 0
        if len(table.columns) == 1 and not has_heading(table, "an item", warnings):
            table = table.with_header_as_row()
    ids = pd.Series(table.texts(id_column), dtype=object)
    if not len(ids):
        raise table.error("there is nothing in it to review.")
    is_bad = (ids == "") | ids.duplicated()
    if is_bad.any():
        row = int(is_bad.argmax())
        raise table.error(f"{quoted(ids[row])} is listed twice." if ids[row] else "the id is missing.", row, id_column)

    items = pd.DataFrame({"item": ids})
    items["authors"] = _join_columns(table, _AUTHOR_PREFIXES)
    items["conflicts"] = _join_columns(table, _CONFLICT_PREFIXES)
    for name, column in (("title", table.find("title", "paper title")), ("task", table.find(*_TRACK_HEADINGS))):
        if column not in (None, id_column):
            items[name] = table.texts(column)
    items = items.iloc[np.argsort(code_ids(ids).codes)].reset_index(drop=True)
    return items.drop(columns="conflicts"), items["conflicts"].tolist()


def _join_columns(table: RawTable, prefixes: tuple[str, ...]) -> list[str]:
    """Return, for each row, one text from all the columns whose heading starts with one of `prefixes`."""
    columns = [
        table.texts(column) for column, name in enumerate(table.columns) if header_key(name).startswith(prefixes)
    ]
    if not columns:
        return [""] * len(table)
    return ["; ".join(filter(None, cells)) for cells in zip(*columns, strict=True)]


def _exclude_authors(constraints: ReviewConstraints) -> ItemsByAuthor:
    """Bar each item's authors and their groups from reviewing it, and return who wrote what."""
    team_of = {rater: team for team in constraints.teams() for rater in team}
    items_by_author: ItemsByAuthor = defaultdict(list)
    for item, (item_id, authors) in enumerate(
        zip(constraints.items["item"], constraints.items["authors"], strict=True)
    ):
        names = [form for entry in split_entries(authors) for form in name_forms(entry)]
        # An item whose id is a reviewer's name or id is taken to be theirs, unless it is a short number.
        if not (item_id.isdecimal() and len(item_id) <= _MAX_COINCIDENT_DIGITS):
            names.append(item_id)
        for name in names:
            items_by_author[folded(name)].append(item)
            for rater in constraints.raters_named(name):
                items_by_author[rater].append(item)
                constraints.excluded.append(Bar(team_of[rater], frozenset([item])))
    return items_by_author


def _make_paper_or_author_finder(constraints: ReviewConstraints, items_by_author: ItemsByAuthor) -> Finder:
    """Return a function that finds the paper with a name, or else all the papers of the author with that name."""
    find_paper = make_item_finder(constraints.items)

    def find_items(name: str) -> list[int]:
        authors: list[str | int] = [folded(name), *constraints.raters_named(name)]
        return find_paper(name) or [item for author in authors for item in items_by_author.get(author, ())]

    return find_items


def _add_listed_conflicts(constraints: ReviewConstraints, conflict_cells: list[str], find_items: Finder) -> None:
    """Add the conflicts that stand beside each paper, and those that stand beside each reviewer in the roster."""
    for item, cell in enumerate(conflict_cells):
        raters = find_all(cell, constraints.raters_named, constraints.unknown_names)
        constraints.add_conflict(raters, [item])
    for rater, cells in zip(constraints.rater_of_row.tolist(), constraints.roster.conflicts, strict=True):
        items = find_all(";".join(cells), find_items, constraints.unknown_names)
        constraints.add_conflict([rater], items)


def _add_conflict_table(constraints: ReviewConstraints, table: RawTable, find_items: Finder) -> None:
    table, reviewer_column, paper_column = find_pair_columns(table, constraints.raters_named, find_items)
    for reviewer_cell, paper_cell in zip(table.texts(reviewer_column), table.texts(paper_column), strict=True):
        raters = find_all(reviewer_cell, constraints.raters_named, constraints.unknown_names)
        items = find_all(paper_cell, find_items, constraints.unknown_names)
        constraints.add_conflict(raters, items)


def _exclude_other_tracks(constraints: ReviewConstraints) -> None:
    """Keep each reviewer who has tracks to those tracks, and to the papers that are in no track."""
    table = read_table(constraints.roster.cells)
    column = table.find(*_TRACK_HEADINGS)
    if column is None:
        return
    track_of_item, tracks = pd.factorize(constraints.items["task"].map(folded))
    code_of_track = {track: [code] for code, track in enumerate(tracks) if track}
    outsiders: dict[int, set[int]] = {code: set() for (code,) in code_of_track.values()}
    empty_tracks: set[str] = set()
    for rater, cell in zip(constraints.rater_of_row.tolist(), table.texts(column), strict=True):
        if cell:
            own_tracks = find_all(cell, lambda track: code_of_track.get(folded(track), []), empty_tracks)
            for code in outsiders.keys() - own_tracks:
                outsiders[code].add(rater)
    for code, raters in outsiders.items():
        constraints.excluded.append(Bar(frozenset(raters), frozenset(np.flatnonzero(track_of_item == code).tolist())))
    if empty_tracks:
        constraints.warnings.append(notices.unknown_tracks(tracks=sorted(empty_tracks)))
