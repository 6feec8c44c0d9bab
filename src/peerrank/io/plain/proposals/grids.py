"""What a block of like columns may be: raters, items, slots, ranks, counts, or two of these at once."""

from collections.abc import Iterator
from itertools import permutations

import numpy as np

from peerrank.data import vocabulary as words
from peerrank.io.plain import choosing, contents
from peerrank.io.plain.contents import ENOUGH_ROWS
from peerrank.io.plain.counts import count_columns, square_names
from peerrank.io.plain.levels import levels_of, role_of
from peerrank.io.plain.proposals.support import LIKELY, POSSIBLE, RIVAL, SURE, Proposal, proposal
from peerrank.io.plain.roles import VALUES, Header, Origin, Roles
from peerrank.io.ranks import are_ranks
from peerrank.wording import listed, quoted

_ARTICLES = {"rater": "a rater", "item": "an item", "question": "a question"}


def two_levels(header: Header, named: Roles | None) -> Iterator[Proposal]:
    table = header.table
    levels = levels_of(table)
    if not levels or (named and (levels.keys().isdisjoint(named.values) or _names_its_ids(named))):
        return
    said = [role_of({names[part] for names in levels.values()}) for part in (0, 1)]
    # A student may be either.
    of_rows = {"rater"} if header.first(words.RATER, words.PERSON[1:], words.MAYBE_RATER) is not None else set()
    of_rows = {"item"} if header.first(words.ITEM, words.MAYBE_ITEM) is not None else of_rows
    fitting = [
        roles
        for roles in permutations(_ARTICLES, 2)
        if of_rows.isdisjoint(roles) and all(word in ("", role) for word, role in zip(said, roles, strict=True))
    ]
    likelier = 0 if all(names[1].isdecimal() for names in levels.values()) else 1
    fitting.sort(key=lambda roles: ("question" not in roles, "item" in roles, roles[likelier] != "question"))
    is_settled = any(said) and sum("question" in roles for roles in fitting) == 1
    example = next(iter(levels.values()))
    for place, roles in enumerate(fitting):
        meaning = " and ".join(
            f"{quoted(name)} is {_ARTICLES[role]}" for name, role in zip(example, roles, strict=True)
        )
        yield proposal(SURE if is_settled and not place else RIVAL, meaning, levels=list(roles))


def _names_its_ids(roles: Roles) -> bool:
    return roles.layout == "long" and isinstance(roles.rater, int)


def square(header: Header) -> Iterator[Proposal]:
    """Rows and columns of the same names: two raters' categories, people who rate each other, or wins."""
    table = header.table
    names = square_names(table)
    if names is None:
        return
    place = {name.casefold(): column for column, name in enumerate(table.columns) if column != names}
    rows = {name: row for row, name in enumerate(contents.first_texts(table, names)) if name in place}
    columns = [place[name] for name in rows]
    is_told = header.stems[names] in (*words.RATER, *words.ITEM) or header.roles.taken() != {None}
    doubt = POSSIBLE if is_told or contents.is_numeric(table, names) else RIVAL
    if (grid := contents.number_grid(table, columns)) is not None and contents.are_counts(table, columns):
        grid = np.nan_to_num(grid[list(rows.values())])
        own, rest = np.diag(grid), grid[~np.eye(len(grid), dtype=bool)]
        if not own.any():
            yield proposal(doubt, "each cell counts the wins of its row over its column", layout="win-matrix")
        else:
            support = doubt if own.mean() <= 2 * rest.mean() else RIVAL if is_told else SURE
            yield proposal(support, "each cell counts the items that two raters labelled so", layout="cross-table")
    yield proposal(doubt, "each row rates the columns", layout="item-columns", rater=table.reference(names))
    yield proposal(doubt, "each column rates the rows", layout="rater-columns", item=table.reference(names))


def counts(header: Header) -> Iterator[Proposal]:
    """Raters' scores rise and fall together, so their sum varies much. Counts of categories trade off instead."""
    table = header.table
    if len(table) < 4 or header.first(words.RATER, words.MAYBE_RATER) is not None or choosing.rater_columns(header):
        return
    _, columns = count_columns(header)
    grid = contents.number_grid(table, columns)
    if grid is None or len(columns) < 2 or not contents.are_counts(table, columns):
        return
    grid = grid[~np.isnan(grid).all(axis=1)]
    has_zeros, grid = bool((grid == 0).any()) and not np.isnan(grid).any(), np.nan_to_num(grid)
    sums, apart = grid.sum(axis=1), grid.var(axis=0).sum()
    if apart == 0 or sums.max() < 2 or (np.sort(grid) == np.sort(grid[0])).all():
        return
    total = contents.sum_of(table, columns)
    names = [table.columns[column] for column in (columns if total is None else [total])]
    is_named = all(words.mentions(name, words.TALLY) for name in names)
    # Raters who guess give a share of 1, give or take this much.
    share, noise = sums.var() / apart, np.sqrt(2 / len(grid))
    is_constant = share == 0 and (has_zeros or len(columns) > 2)
    if is_constant or is_named or (has_zeros and len(table) >= 2 * ENOUGH_ROWS and share < max(0.3, 0.8 - 2 * noise)):
        is_sure = is_named or (has_zeros and len(table) >= ENOUGH_ROWS and share < 0.05 and sums[0] != 100)
        yield proposal(SURE if is_sure else RIVAL, "each cell counts the raters who chose its column", layout="counts")


def other_meanings(header: Header, named: Roles | None) -> Iterator[Proposal]:
    """Of columns that would be taken for a rater each."""
    table = header.table
    if header.roles.rater is not None or (named and named.layout == "item-columns"):
        return
    if (weight := header.first(words.COUNT)) is not None and contents.are_counts(table, [weight]):
        others = [column for column in range(len(table.columns)) if column != weight]
        if len(others) > 1 and contents.rows_differ(table, others) and contents.share_values(table, others):
            meaning = "each row counts the items that the raters labelled so"
            yield proposal(SURE, meaning, layout="rater-columns", weight=table.reference(weight))
    columns = named.values if named else choosing.grid_columns(header)
    if len(columns) < 2 or (named and choosing.rater_columns(header)):
        return
    if (grid := contents.number_grid(table, columns)) is not None and not table.options.kind:
        if are_ranks([row[~np.isnan(row)].tolist() for row in grid]):
            yield proposal(SURE, "each row ranks the columns", layout="item-columns")
        elif are_ranks([row[row > 0].tolist() for row in grid]) and len(set((grid == 0).sum(axis=1))) > 1:
            meaning = "each row ranks the columns, and 0 is not ranked"
            yield proposal(RIVAL, meaning, layout="item-columns", missing=["0"])
    if named and not table.options.item:
        yield from _rows_as_raters(header, named)
    if named:
        yield from _no_people(header, named)


def _rows_as_raters(header: Header, named: Roles) -> Iterator[Proposal]:
    table, meaning = header.table, "each row is a rater, and each column an item"
    ids = named.item if isinstance(named.item, int) else None
    if ids is None and (table.options.header == 0 or table.name == "array"):
        # Only the way that they are written tells scores from the confidences beside them.
        groups = contents.value_groups(table, named.values, as_written=True)
        for group in groups[:2] if len(groups) > 1 and min(map(len, groups)) > 1 else ():
            chosen = table.references(group)
            yield proposal(RIVAL, f"the columns {listed(chosen, 3)} are raters", layout="rater-columns", value=chosen)
        yield proposal(RIVAL, meaning, layout="item-columns")
    elif ids is None or header.stems[ids] not in (*words.ITEM, *words.MAYBE_ITEM):
        are_items = role_of({table.columns[column] for column in named.values}) == "item"
        are_items |= table.has("StartDate", "EndDate", "ResponseId")  # A survey from Qualtrics.
        if are_items or (ids is not None and contents.common_word(table, ids) in words.RATER):
            yield proposal(SURE, meaning, layout="item-columns")
        elif ids is not None and (
            header.stems[ids] == "responseid"
            or contents.holds_moments(table, ids)
            or contents.hints_at_raters(table, ids)
        ):
            yield proposal(RIVAL, meaning, layout="item-columns")


def _no_people(header: Header, named: Roles) -> Iterator[Proposal]:
    """Slots fill up from the left; and criteria have names of their own."""
    table = header.table
    names = [table.columns[column] for column in named.values]
    stems = {"".join(word for word in words.words_in(name) if not word.isdecimal()) for name in names}
    if len(stems) == 1 and stems <= {"", "review", *VALUES}:
        given = np.column_stack([contents.first_texts(table, column) != "" for column in named.values])
        if (given[:, :-1] >= given[:, 1:]).all() and np.count_nonzero(~given[:, -1]) > 1:
            yield proposal(SURE, "the columns are reviews by whoever came", layout="review-columns")
    if 2 * sum(map(words.names_a_criterion, names)) >= len(names):
        yield proposal(RIVAL, "the columns are questions, and the raters are not named", layout="long")


def blocks(header: Header) -> Iterator[Proposal]:
    """A row for each item, with a block of raters among columns that describe it."""
    table, roles = header.table, header.roles
    columns = [c for c in choosing.candidates(header) if not words.is_summary(table.columns[c])]
    columns = choosing.without_attributes(table, columns)
    found = [group for group in contents.scale_groups(table, columns) if len(group) > 1]
    found = [group for group in found if contents.is_numeric(table, group[0]) or contents.agree(table, group)]
    if len(raters := choosing.rater_columns(header)) > 1 and any(set(raters) <= set(group) for group in found):
        found = [raters]
    rater = roles.rater if roles.rater is not None else header.first(words.RATER)
    for block in [[table.pick(one, "--value") for one in table.options.value]] if table.options.value else found[:2]:
        rest = [column for column in header.free() if column not in block and column != rater]
        ids = [roles.item] if isinstance(roles.item, int) else choosing.row_names(header, rest)
        named = header.first(words.ITEM, words.MAYBE_ITEM, words.LAST_ITEM)
        key: list[Origin] = [rater] if rater is not None else [*ids] or [named]
        if not contents.rows_differ(table, [roles.task, *key], mostly=True):
            continue
        names, value = [table.columns[column] for column in block], table.references(block)
        if rater is None:
            is_named = len(block) > 2 or words.named_alike(names)
            is_named &= 2 * sum(map(words.names_a_criterion, names)) < len(names)
            is_named &= len(ids) < 2 or not any(contents.hints_at_raters(table, column) for column in ids)
            is_clear = is_named and len(found) == 1 and len(table) > 3 and bool(ids) and contents.agree(table, block)
            item = table.reference(ids[0]) if len(ids) == 1 else "+".join(map(str, table.references(ids)))
            options = {"layout": "rater-columns", **({"item": item} if ids else {}), "value": value}
            yield Proposal(LIKELY if is_clear else POSSIBLE, f"{listed(names, 3)} are raters", options)
        yield proposal(POSSIBLE, f"{listed(names, 3)} are items", layout="item-columns", value=value)
