"""Gathering the readings that the generators suggest, on every view of some tables."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from peerrank.data import vocabulary as words
from peerrank.errors import InputError
from peerrank.io.plain.groups import find_groups
from peerrank.io.plain.name_parts import find_name_parts
from peerrank.io.plain.profile import Column
from peerrank.io.plain.suggest import counts, long, pairs, ranks, regions, two_part_names, wide
from peerrank.io.plain.suggest.candidate import GUESS, Candidate
from peerrank.io.plain.suggest.draft import Draft
from peerrank.io.plain.views import View
from peerrank.io.table.model import RawTable


@dataclass
class Proposals:
    """The candidates for some tables, and the patterns in their header that each candidate has to account for."""

    table: RawTable
    """The first of the tables, which messages name."""
    candidates: list[Candidate] = field(default_factory=list)
    group_ids: set[Column] = field(default_factory=set)
    """The ids of repeated groups of columns: `Paper1` and `Paper2` in `Paper1, Score1, Paper2, Score2`."""
    group_judgements: set[Column] = field(default_factory=set)
    """The judgements beside those ids: `Score1` and `Score2`."""
    two_part_columns: set[Column] = field(default_factory=set)
    """The columns whose names have two parts, as `ana_tone` and `ben_tone` do."""


def gather_candidates(views: Sequence[View]) -> Proposals:
    """Run every generator on these views, and on the further views that stacking their columns gives.

    An option may name a column that only one view has. It is an error only if no view has it.
    """
    proposals = Proposals(views[0].profile.table)
    failures = []
    for view in views:
        n_earlier = len(proposals.candidates)
        for generate in (_suggest_regions, _suggest_as_it_stands, _suggest_stacked_groups, _suggest_split_names):
            try:
                proposals.candidates += generate(view, proposals)
            except InputError as failure:
                failures.append(failure)
            if generate is _suggest_regions and any(map(_settles_regions, proposals.candidates[n_earlier:])):
                break
    if failures and not proposals.candidates:
        raise failures[0]
    return proposals


def _suggest_regions(view: View, _proposals: Proposals) -> Iterator[Candidate]:
    if not view.profile.options.levels:
        yield from regions.suggest(Draft(view))


def _settles_regions(candidate: Candidate) -> bool:
    """Tell whether known raters gave the coordinates, which other generators would take for scores or leave unused."""
    return candidate.support.rater > GUESS or candidate.view.profile.options.kind == "regions"


def _suggest_as_it_stands(view: View, proposals: Proposals) -> Iterator[Candidate]:
    if view.profile.options.levels:
        return
    draft = regions.without_boxes(Draft(view))
    for generator in (pairs, ranks, counts, wide, long):
        yield from generator.suggest(draft)


def _suggest_stacked_groups(view: View, proposals: Proposals) -> Iterator[Candidate]:
    """Stack repeated groups such as `Paper1, Score1, Paper2, Score2`, and suggest readings that use their ids.

    The groups are noted in `proposals`, so that a trial can object to a reading which overlooks them.
    """
    options = view.profile.options
    if options.levels or options.layout not in (None, "long"):
        return
    # An option that gives a column's number counts the columns as they stand, which stacking would change.
    if any(str(name).isdecimal() for name in (options.task, options.rater, options.item, *options.value)):
        return
    groups = find_groups([column for column in view.profile.columns if not _is_ignored(column)])
    if groups is None:
        return
    proposals.group_judgements.update(groups.judgements)
    proposals.group_ids.update(groups.ids)
    stacked_view = replace(view.reshaped(groups.step), stacked_ids=groups.stacked_ids)
    draft = Draft(stacked_view)
    for generator in (pairs, long):
        for candidate in generator.suggest(draft):
            id_columns = candidate.columns_for("rater", "item", "left", "winner")
            uses_group_ids = any(column.name in groups.stacked_ids for column in id_columns)
            uses_given_column = options.item and any(column in stacked_view.stacked for column in id_columns)
            if uses_group_ids or uses_given_column:
                yield candidate


def _suggest_split_names(view: View, proposals: Proposals) -> Iterator[Candidate]:
    """Split names such as `ana_tone, ana_pace, ben_tone, ben_pace`, and suggest what their two parts stand for.

    Those columns are noted in `proposals`, so that a trial can object to a reading which leaves their names whole.
    """
    options = view.profile.options
    is_asked_for = bool(options.levels)
    if not is_asked_for and (options.layout or options.sides or options.value or proposals.group_judgements):
        return
    draft = Draft(view, with_values=False)
    has_rater = draft.has("rater") or draft.columns_named(words.RATER)
    has_item = draft.has("item") or draft.columns_named(words.ITEM)
    if has_rater and has_item and not is_asked_for:
        return
    if view.profile.table.levels:  # The header has two rows, which give the two parts.
        columns = draft.free_columns()
    else:
        columns = [column for column in draft.possible_judgements() if column.is_numeric or not column.is_row_id]
    name_parts = find_name_parts(columns)
    if name_parts:
        proposals.two_part_columns.update(name_parts)
        yield from two_part_names.suggest(draft, name_parts)
    elif is_asked_for:
        cause = "--levels needs columns whose names have two parts, such as ana_tone and ben_tone."
        raise view.profile.table.error(cause)


def _is_ignored(column: Column) -> bool:
    """Tell whether `--ignore` gives the name of the column."""
    table = column.profile.table
    return column.name in table.options.ignore and column.name in table.columns
