"""Other ways to read a table than its names suggest. Each is a set of options, so that a user can ask for it too."""

from collections.abc import Iterator, Sequence
from enum import IntEnum
from itertools import combinations, permutations
from typing import Any, NamedTuple

import numpy as np

from peerrank.data import vocabulary as words
from peerrank.io.plain import contents, sides
from peerrank.io.plain.contents import ENOUGH_ROWS, count
from peerrank.io.plain.counts import count_columns, square_names
from peerrank.io.plain.levels import levels_of, role_of
from peerrank.io.plain.roles import ROW_NUMBER, VALUES, Header, Roles
from peerrank.io.ranks import are_ranks
from peerrank.io.table.grid import two_levels
from peerrank.io.table.model import RawTable
from peerrank.wording import listed, quoted

_MOST_COLUMNS = 16
"""Pairs and keys are sought among so many."""


class Support(IntEnum):
    POSSIBLE = 0
    """The cells allow it. It is offered if reading stops."""
    RIVAL = 1
    """The cells suggest it enough to stop any other reading that is not sure."""
    LIKELY = 2
    """Names and cells agree on it. It is taken if the plain reading fails."""
    SURE = 3
    """The cells show a pattern that nothing else explains. It is taken."""


class Proposal(NamedTuple):
    support: Support
    meaning: str
    options: dict[str, Any]


def _proposal(support: Support, meaning: str, **options: Any) -> Proposal:
    return Proposal(support, meaning, options)


def proposals(table: RawTable, named: Roles | None) -> Iterator[Proposal]:
    """`named` is the reading by names, or None if there is none or the cells speak against it."""
    options = table.options
    is_wide = named is None or named.layout in ("rater-columns", "item-columns")
    is_open = not (options.layout or options.sides or options.levels)
    if is_open and not options.value and (named is None or named.layout != "pairs"):
        yield from _two_levels(Header(table), named)
    if is_open and is_wide:
        yield from _square(Header(table))
        yield from _counts(Header(table))
        yield from _grid(Header(table), named)
    if not (options.layout or options.item) and (is_wide or (named and named.layout == "long" and named.doubt)):
        yield from _pairs(Header(table), named)
    if options.layout in (None, "long") and not options.sides and (named is None or _is_row_id(table, named)):
        yield from _keys(Header(table), named)
    if is_open and named is None:
        yield from _last_resorts(Header(table))


def has_two_header_rows(table: RawTable) -> bool:
    """Whether names that repeat in one row are told apart by the row above it."""
    first = (
        [contents.first_texts(table, column)[0] for column in range(len(table.columns))] if table.header_line else []
    )
    for upper, lower in [*((row, table.columns) for row in table.above[-1:]), (table.columns, first)]:
        names = [name for name in lower if name]
        is_worded = bool(names) and table.parse_numbers(names).unread.all()
        levels = [pair for pair in two_levels(upper, lower) if pair[1]]
        has_gaps = len(set(upper) - {""}) < len(names)
        if is_worded and has_gaps and len(set(names)) + 1 < len(names) == len(set(levels)):
            return True
    return False


def lacks_header(table: RawTable) -> bool:
    """Whether the supposed names are mostly values, like those below them."""
    names = table.columns
    if not table.header_line or not len(table) or any(words.is_known(name) for name in names):
        return False
    numbers = table.parse_numbers(names).values
    counting = numbers[~np.isnan(numbers)]
    if len(counting) > 1 and counting[0] <= 1 and (np.diff(counting) == 1).all():
        return False
    alike = 0
    for column, (name, number) in enumerate(zip(names[:_MOST_COLUMNS], numbers, strict=False)):
        grid = contents.number_grid(table, [column]) if contents.filled(table, column) else None
        if grid is not None and not np.isnan(grid).all():
            if name and np.isnan(number) and table.parse_numbers([name]).unread[0]:
                return False
            margin = np.nanmax(grid) - np.nanmin(grid) + 1
            alike += not name or bool(np.nanmin(grid) - margin <= number <= np.nanmax(grid) + margin)
        else:
            alike += name in table.distinct(column).values
    return 2 * alike >= min(len(names), _MOST_COLUMNS) and alike > 0


def _two_levels(header: Header, named: Roles | None) -> Iterator[Proposal]:
    table = header.table
    levels = levels_of(table)
    if not levels or (named and not levels.keys() & set(named.values)):
        return
    said = [role_of({names[part] for names in levels.values()}) for part in (0, 1)]
    of_rows = "rater" if header.first(words.RATER, words.PERSON, words.MAYBE_RATER) is not None else ""
    of_rows = "item" if header.first(words.ITEM, words.MAYBE_ITEM) is not None else of_rows
    if named and named.layout == "long" and not named.doubt > 1 and isinstance(named.rater, int):
        return
    fitting = []
    for roles in permutations(("rater", "item", "question"), 2):
        if of_rows not in roles and all(word in ("", role) for word, role in zip(said, roles, strict=True)):
            fitting.append(roles)
    fitting.sort(key=lambda roles: ("question" not in roles, roles[0] == "question"))
    is_settled = any(said) and sum("question" in roles for roles in fitting) == 1
    example = next(iter(levels.values()))
    for place, roles in enumerate(fitting):
        meaning = " and ".join(f"{quoted(name)} is {_a(role)}" for name, role in zip(example, roles, strict=True))
        yield _proposal(Support.SURE if is_settled and not place else Support.RIVAL, meaning, levels=list(roles))


def _square(header: Header) -> Iterator[Proposal]:
    """Rows and columns of the same names: two raters' categories, people who rate each other, or wins."""
    table = header.table
    names = square_names(table)
    if names is None:
        return
    columns = {name.casefold(): column for column, name in enumerate(table.columns) if column != names}
    rows = {name: row for row, name in enumerate(contents.first_texts(table, names)) if name in columns}
    grid = contents.number_grid(table, [columns[name] for name in rows])
    is_told = header.stems[names] in (*words.RATER, *words.ITEM) or header.roles.taken() != {None}
    doubt = Support.POSSIBLE if is_told or contents.is_numeric(table, names) else Support.RIVAL
    if grid is not None and contents.are_counts(table, [columns[name] for name in rows]):
        grid = np.nan_to_num(grid[list(rows.values())])
        own, rest = np.diag(grid), grid[~np.eye(len(grid), dtype=bool)]
        if not own.any():
            yield _proposal(doubt, "each cell counts the wins of its row over its column", layout="win-matrix")
        else:
            support = doubt if own.mean() <= 2 * rest.mean() else Support.RIVAL if is_told else Support.SURE
            yield _proposal(support, "each cell counts the items that two raters labelled so", layout="cross-table")
    column = table.reference(names)
    yield _proposal(doubt, "each row rates the columns", layout="item-columns", rater=column)
    yield _proposal(doubt, "each column rates the rows", layout="rater-columns", item=column)


def _counts(header: Header) -> Iterator[Proposal]:
    """Raters' scores rise and fall together, so their sum varies much. Counts of categories trade off instead."""
    table = header.table
    if len(table) < 4 or header.first(words.RATER, words.MAYBE_RATER) is not None or contents.rater_columns(header):
        return
    _, columns = count_columns(header)
    grid = contents.number_grid(table, columns)
    if grid is None or len(columns) < 2 or not contents.are_counts(table, columns):
        return
    is_full, grid = not np.isnan(grid).any(), np.nan_to_num(grid)
    sums, apart = grid.sum(axis=1), grid.var(axis=0).sum()
    if apart == 0 or sums.max() < 2 or (np.sort(grid) == np.sort(grid[0])).all():
        return
    is_named = all(words.mentions(table.columns[column], words.COUNT) for column in columns)
    has_zeros, share = is_full and (grid == 0).any(), sums.var() / apart
    is_constant = share == 0 and (has_zeros or len(columns) > 2)
    if is_constant or is_named or (has_zeros and share < 0.3 and len(table) >= 2 * ENOUGH_ROWS):
        is_sure = is_named or (has_zeros and len(table) >= ENOUGH_ROWS and share < 0.05 and sums[0] != 100)
        meaning = "each cell counts the raters who chose its column"
        yield _proposal(Support.SURE if is_sure else Support.RIVAL, meaning, layout="counts")


def _grid(header: Header, named: Roles | None) -> Iterator[Proposal]:
    """Other meanings of a block of like columns than that each is a rater."""
    table = header.table
    if header.roles.rater is not None or (named and named.layout == "item-columns"):
        return
    header.roles.item = named.item if named else header.roles.item
    columns = named.values if named else contents.grid_columns(header)
    names = [table.columns[column] for column in columns]
    if (weight := header.first(words.COUNT)) is not None and contents.are_counts(table, [weight]):
        others = [column for column in range(len(table.columns)) if column != weight]
        if len(others) > 1 and contents.rows_differ(table, others) and contents.share_values(table, others):
            meaning = "each row counts the items that the raters labelled so"
            yield _proposal(Support.SURE, meaning, layout="rater-columns", weight=table.reference(weight))
    if len(columns) < 2 or (contents.rater_columns(header) and named):
        return
    if (grid := contents.number_grid(table, columns)) is not None and not table.options.kind:
        if are_ranks([row[~np.isnan(row)].tolist() for row in grid]):
            yield _proposal(Support.SURE, "each row ranks the columns", layout="item-columns")
        elif are_ranks([row[row > 0].tolist() for row in grid]) and len(set((grid == 0).sum(axis=1))) > 1:
            meaning = "each row ranks the columns, and 0 is not ranked"
            yield _proposal(Support.RIVAL, meaning, layout="item-columns", missing=["0"])
    stems = {"".join(word for word in words.words_in(name) if not word.isdecimal()) for name in names}
    given = np.column_stack([contents.first_texts(table, column) != "" for column in columns])
    is_packed = (given[:, :-1] >= given[:, 1:]).all() and np.count_nonzero(~given[:, -1]) > 1
    if named and len(stems) == 1 and stems <= {"", "review", *VALUES} and is_packed:
        yield _proposal(Support.SURE, "the columns are reviews by whoever came", layout="review-columns")
    if named and 2 * sum(words.mentions(name, words.CRITERIA) for name in names) >= len(names):
        yield _proposal(Support.RIVAL, "the columns are questions, and raters are not named", layout="long")
    if named and named.item == ROW_NUMBER and (table.options.header == 0 or table.name == "array"):
        # Only the way that they are written tells scores from the confidences beside them.
        blocks = contents.value_groups(table, columns, as_written=True)
        for block in blocks[:2] if len(blocks) > 1 and min(map(len, blocks)) > 1 else ():
            meaning = f"the columns {listed(table.references(block), 3)} are raters"
            yield _proposal(Support.RIVAL, meaning, layout="rater-columns", value=table.references(block))
        yield _proposal(Support.RIVAL, "each row is a rater, and each column an item", layout="item-columns")


def _pairs(header: Header, named: Roles | None) -> Iterator[Proposal]:
    table = header.table
    for left, right in [header.roles.sides] if header.roles.sides else _side_columns(header)[:3]:
        # Items that never meet again cannot be ranked, so a table that reads well as it is stays so.
        if named and (len(table) < 4 or (left != right and not _are_one_pool(table, left, right, 0.01))):
            continue
        for support, meaning, options in _outcomes(header, left, right):
            # A grid of raters could hold two such columns, but not under names that tell of a contest.
            is_told = any(sides.says_who_won(name) for name in table.columns) or named is None or named.layout == "long"
            support = support if is_told else min(support, Support.RIVAL)
            pair = [table.reference(left), table.reference(right)]
            pair = pair[::-1] if options.pop("turned", False) else pair
            yield Proposal(
                support if left != right else min(support, Support.RIVAL), meaning, {"sides": pair, **options}
            )


def _side_columns(header: Header) -> list[tuple[int, int]]:
    """Two columns that draw on the same items and differ in nearly every row; or one that holds both."""
    table = header.table
    about_sides = (*words.SCORE, *words.RATER, "goals", "votes", "wins", "length", "len", "rank", "elo")
    free = [c for c in header.free() if not words.mentions(table.columns[c], about_sides)][: 2 * _MOST_COLUMNS]
    cells = {column: contents.first_texts(table, column) for column in free}
    pools = {column: set(own) - {""} for column, own in cells.items()}
    found = []
    for left, right in combinations(free, 2):
        names = table.columns[left], table.columns[right]
        is_named = bool(sides.marks_of(*names)) or sides.says_who_won(names[0]) * sides.says_who_won(names[1]) < 0
        if np.mean(cells[left] == cells[right]) > 0.1:
            continue
        is_pool = len(table) >= ENOUGH_ROWS and _are_one_pool(table, left, right, 0.5)
        if is_named or is_pool:
            is_tally = sides.says_who_won(names[0]) == sides.says_who_won(names[1]) == 1
            found += [] if is_tally else [((not is_named, not is_pool, contents.is_prose(table, left)), (left, right))]
    for column in free:
        halves = [sides.both_sides(cell) for cell in list(pools[column])[:50]]
        if halves and all(halves) and any({half for two in halves for half in two} & pools[other] for other in free):
            found.append(((False, False, False), (column, column)))
    return [pair for _, pair in sorted(found)]


def _are_one_pool(table: RawTable, left: int, right: int, share: float) -> bool:
    first, second = (set(table.coded(column).ids) for column in (left, right))
    return len(first | second) > 2 and len(first & second) >= share * min(len(first), len(second)) > 0


def _outcomes(header: Header, left: int, right: int) -> Iterator[Proposal]:
    """How the table may say which of these two sides won."""
    table = header.table
    names = [table.columns[left], table.columns[right]]
    rest = [c for c in header.free() if c not in (left, right) and header.stems[c] not in words.RATER]
    rest = rest[: 4 * _MOST_COLUMNS]
    lead = sides.says_who_won(names[0]) - sides.says_who_won(names[1])
    if abs(lead) == 2:
        yield _proposal(Support.SURE, "pairs, with the winner first", layout="winner-loser", turned=lead < 0)
        return
    for first, second in combinations(rest, 2):
        own = [table.columns[first], table.columns[second]]
        if sides.marks_of(*own) and contents.number_grid(table, [first, second]) is not None:
            tally = [first, second, *(c for c in rest if words.mentions(table.columns[c], sides.TIES))][:3]
            if words.mentions(own[0], (*words.WON, *words.COUNT)) and contents.are_counts(table, tally, 0.5):
                yield _proposal(
                    Support.SURE, "pairs, with each side's wins", layout="wins", value=table.references(tally)
                )
                return
    voting = [column for column in rest if _says_winner(table, column, left, right)]
    voting = [table.pick(wanted, "--value") for wanted in table.options.value] or voting
    chosen = [column for column in voting if _names_outcome(table.columns[column])]
    if len(voting) > 1 and header.first(words.RATER) is None:
        of_raters = all(contents.names_a_rater(table.columns[column]) for column in voting)
        support = Support.SURE if of_raters else Support.POSSIBLE if chosen else Support.RIVAL
        by_rater = {"layout": "rater-columns", "value": table.references(voting)}
        if of_raters:
            yield Proposal(support, "pairs, with a column for each rater's choice", by_rater)
            return
        yield _proposal(support, "pairs, with a column for each question", value=table.references(voting))
        yield Proposal(support, "pairs, with a column for each rater's choice", by_rater)
    if voting and (chosen or len(voting) == 1 or header.first(words.RATER) is not None):
        is_sure = bool(chosen or sides.marks_of(*names)) or len(table) >= ENOUGH_ROWS
        meaning = f"pairs, and {listed(table.columns[column] for column in chosen or voting)} says which won"
        yield _proposal(Support.SURE if is_sure else Support.RIVAL, meaning, value=table.references(chosen or voting))
    if voting:
        return
    for column in rest:
        if _names_outcome(table.columns[column]) and count(table, column) <= 4:
            said = contents.filled(table, column)
            for one in sides.possible_outcomes(said, sides.outcomes_of(said, table.columns[column], names, ())):
                yield Proposal(Support.RIVAL, one["meaning"], {"value": [table.reference(column)], **one["options"]})
    for first, second in combinations(rest, 2):
        own = [table.columns[first], table.columns[second]]
        if sides.marks_of(*own) and words.mentions(own[0], (*words.SCORE, "goals", "runs", "pts")):
            support = Support.LIKELY if sides.marks_of(*own) == sides.marks_of(*names) else Support.POSSIBLE
            yield _proposal(
                support, "pairs, won by the higher score", layout="side-scores", value=table.references([first, second])
            )
    if not (table.options.sides or sides.marks_of(*names)) and sum(contents.is_numeric(table, c) for c in rest) > 1:
        return
    for turned in (False, True) if left != right and not table.options.sides else (False,):
        yield _proposal(
            Support.POSSIBLE, f"{quoted(names[turned])} won each pair", layout="winner-loser", turned=turned
        )


def _names_outcome(name: str) -> bool:
    return words.mentions(name, (*words.OUTCOME, *words.WON, "decision", "answer", "response", "selection", "pick"))


def _says_winner(table: RawTable, column: int, left: int, right: int) -> bool:
    """Whether each cell is one of its row's two items, or names a side."""
    said, names = contents.first_texts(table, column), [table.columns[left], table.columns[right]]
    distinct = sorted(set(said) - {""})
    meanings = dict(zip(distinct, sides.outcomes_of(distinct, table.columns[column], names, ()), strict=True))
    decided = [row for row, cell in enumerate(said) if cell and meanings[cell] != sides.TIE]
    first, second = contents.first_texts(table, left), contents.first_texts(table, right)
    shown = [sides.both_sides(first[row]) if left == right else (first[row], second[row]) for row in decided]
    if decided and all(said[row] in two for row, two in zip(decided, shown, strict=True)):
        return True
    # Any column may hold 1 and 2, so these need a name as well.
    is_telling = _names_outcome(table.columns[column]) or contents.names_a_rater(table.columns[column])
    is_telling |= not contents.is_numeric(table, column) and len(distinct) > 1
    return bool(decided) and is_telling and sides.UNKNOWN not in meanings.values()


def _is_row_id(table: RawTable, named: Roles) -> bool:
    """Whether the supposed item of a long table differs in every row, so that no two raters would share one."""
    is_long = named.layout == "long" and isinstance(named.item, int) and isinstance(named.rater, int)
    return is_long and not table.options.item and len(table.distinct(named.item).values) == len(table) >= ENOUGH_ROWS  # type: ignore[arg-type]


def _keys(header: Header, named: Roles | None) -> Iterator[Proposal]:
    """Long tables: a rater and an item, which both repeat, tell the rows apart."""
    table, roles = header.table, header.roles
    columns = _id_columns(header)
    within = [roles.task or header.first(words.TASK[1:]), roles.extras.get("question", header.first(words.QUESTION))]
    as_rater = {column: _affinity(table, column, words.RATER, words.RATER_HINTS) for column in columns}
    as_item = {column: _affinity(table, column, words.ITEM, words.ITEM_HINTS) for column in columns}
    raters = [column for column in columns if as_item[column] <= as_rater[column]]
    raters = [roles.rater] if isinstance(roles.rater, int) else [c for c in raters if as_rater[c]] or raters
    items = [roles.item] if isinstance(roles.item, int) else [c for c in columns if as_rater[c] < 2]
    as_rater, as_item = as_rater | {roles.rater: 2}, as_item | {roles.item: 2}  # type: ignore[dict-item]

    def is_key(*own: int) -> bool:
        scope = [column for column in within if column not in own]
        return len(set(own)) == len(own) and count(table, *own, *scope) >= 0.9 * len(table)

    def merit(key: tuple[int, ...]) -> tuple[int, bool]:
        is_measured = any(contents.is_numeric(table, c) and not (as_rater.get(c) or as_item.get(c)) for c in key)
        return as_rater[key[0]] + min(as_item[column] for column in key[1:]), not is_measured

    keys: list[tuple[int, ...]] = [(rater, item) for rater in raters for item in items if is_key(rater, item)]
    keys = [key for key in keys if not any(_is_alias(table, key, other, as_rater, as_item) for other in keys)]
    if not keys and named is None:
        twos = [(roles.item, other) for other in columns] if isinstance(roles.item, int) else combinations(items, 2)
        keys = [(rater, *two) for two in twos for rater in raters[:3] if is_key(rater, *two)]
    keys.sort(key=lambda key: (merit(key), count(table, key[1]) >= count(table, key[0]), -sum(key)), reverse=True)
    for place, (rater, *item) in enumerate(keys[:4]):
        is_clear = not place and len(table) >= ENOUGH_ROWS and all(merit(key) < merit(keys[0]) for key in keys[1:])
        is_named = bool(as_rater[rater]) and (len(item) == 1 or all(as_item[column] for column in item))
        support = Support.LIKELY if is_clear and is_named else Support.POSSIBLE
        if named is not None:
            if not (support and as_item[item[0]]):
                continue
            support = Support.RIVAL if header.stems[named.item] in words.ITEM else Support.SURE  # type: ignore[index]
        yield from _key_readings(table, rater, sorted(item, key=lambda column: -as_item[column]), support)


def _key_readings(table: RawTable, rater: int, item: list[int], support: Support) -> Iterator[Proposal]:
    """A third column of a key may be a part of the item's name, a question, or an occasion."""
    ids = {"rater": table.reference(rater), "item": table.reference(item[0])}
    names = [quoted(table.columns[column]) for column in (rater, *item)]
    if len(item) == 1:
        yield Proposal(support, f"{names[0]} judged {names[1]}", ids)
        return
    third, name = table.reference(item[1]), table.columns[item[1]]
    cells = contents.filled(table, item[1])
    joined = "+".join(map(str, table.references(sorted(item))))
    readings = [
        Proposal(support, f"{names[1]} and {names[2]} together name the item", {**ids, "item": joined}),
        Proposal(Support.POSSIBLE, f"each {names[2]} is a question", {**ids, "question": third}),
        Proposal(Support.POSSIBLE, f"each {names[2]} is a task of its own", {**ids, "task": third}),
    ]
    if 2 * sum(words.mentions(cell, words.CRITERIA) for cell in cells) >= len(cells):
        readings = [readings[1]._replace(support=Support.LIKELY), readings[0]._replace(support=Support.POSSIBLE)]
    elif words.mentions(name, words.OCCASION):
        readings = [
            readings[2],
            Proposal(Support.POSSIBLE, "a rater's repeats are averaged", {**ids, "duplicates": "mean"}),
        ]
    yield from readings


def _id_columns(header: Header) -> list[int]:
    """The columns whose values repeat and are filled in throughout, as the ids of a long table are."""
    table = header.table
    found = []
    for column in header.free()[: 4 * _MOST_COLUMNS]:
        name, stem = table.columns[column], header.stems[column]
        if stem in (*VALUES, *words.GOLD, *words.TIME, *words.COUNT) or words.is_aside(name):
            continue
        if words.is_bookkeeping(name) and not words.names_an_id(name):
            continue
        codes, ids = table.coded(column)
        is_whole = (
            not contents.is_numeric(table, column) or contents.are_counts(table, [column]) or words.names_an_id(name)
        )
        if 1 < len(ids) <= 0.85 * len(table) and np.mean(codes < 0) < 0.1 and is_whole:
            found.append(column)
    return found[:_MOST_COLUMNS]


def _affinity(table: RawTable, column: int, sure: tuple[str, ...], hints: tuple[str, ...]) -> int:
    """2 if the column bears a name of this role, and 1 if its name or its values hint at it."""
    name = table.columns[column]
    if words.meaning(name)[0] in sure:
        return 2
    if words.mentions(name, (*VALUES, *words.CRITERIA)) and not words.names_an_id(name):
        return 0
    is_any_id = sure is words.ITEM and words.names_an_id(name) and not words.mentions(name, words.RATER_HINTS)
    return int(is_any_id or words.mentions(name, hints) or contents.common_word(table, column) in hints)


def _is_alias(table: RawTable, key: Sequence[int], other: Sequence[int], *affinities: dict[int, int]) -> bool:
    """Whether `other` says the same through better columns, as an item's id does beside its text."""
    is_same = all(
        count(table, a, b) == count(table, a) == count(table, b) for a, b in zip(key, other, strict=True) if a != b
    )
    first, second = (
        [(own[column], -column) for own, column in zip(affinities, one, strict=True)] for one in (key, other)
    )
    return is_same and second > first


def _last_resorts(header: Header) -> Iterator[Proposal]:
    """The wide layouts, for each block of columns that share their values."""
    table, roles = header.table, header.roles
    columns = [column for column in contents.candidates(header) if not contents.is_prose(table, column)]
    blocks = [group for group in contents.value_groups(table, columns) if len(group) > 1]
    layouts = {"rater-columns": "raters", "item-columns": "items"} if len(blocks) < 2 else {"rater-columns": "raters"}
    for block in [[]] if table.options.value else blocks:
        for layout, noun in layouts.items():
            chosen = {"value": table.references(block)} if len(block) < len(columns) and block else {}
            which = listed((table.columns[column] for column in block), 3) if chosen else "the columns"
            yield _proposal(Support.POSSIBLE, f"{which} are {noun}", layout=layout, **chosen)
    for column in header.free()[::-1][:_MOST_COLUMNS] if not (columns or header.named(VALUES)) else ():
        if contents.filled(table, column) and header.stems[column] not in (*words.RATER, *words.ITEM):
            meaning = f"{quoted(table.columns[column])} holds the judgements"
            yield _proposal(Support.POSSIBLE, meaning, value=[table.reference(column)])
    if roles.rater is None:
        yield _proposal(Support.POSSIBLE, "each row is a judgement by a rater who is not named", layout="long")


def _a(role: str) -> str:
    return f"an {role}" if role == "item" else f"a {role}"
