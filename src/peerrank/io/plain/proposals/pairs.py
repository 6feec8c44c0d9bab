"""Pairs under any names: two columns that draw on the same items, and something that says which of them won."""

from collections.abc import Iterator, Sequence
from itertools import combinations, permutations

import numpy as np

from peerrank.data import vocabulary as words
from peerrank.data.ids import code_cells
from peerrank.io.plain import contents, sides
from peerrank.io.plain.contents import ENOUGH_ROWS
from peerrank.io.plain.proposals.support import MOST_COLUMNS, POSSIBLE, RIVAL, SURE, Proposal, proposal
from peerrank.io.plain.roles import VALUES, Header, Roles
from peerrank.io.table.model import RawTable
from peerrank.wording import listed, quoted

_ABOUT_SIDES = (*words.SCORE, *words.RATER, "goals", "votes", "wins", "length", "len", "rank", "elo")
_MANY_ROWS = 20_000
_OUTCOMES = (*words.OUTCOME, *words.WON, "decision", "answer", "response", "selection", "pick")


def pairs(header: Header, named: Roles | None) -> Iterator[Proposal]:
    table = header.table
    # A grid of raters could hold two such columns, but not under names that tell of a contest.
    is_told = any(map(sides.says_who_won, table.columns)) or named is None or named.layout == "long"
    for left, right in [header.roles.sides] if header.roles.sides else _side_columns(header)[:3]:
        if named and not _outweighs_names(table, left, right):
            continue
        found, name = list(_outcomes(header, left, right)), table.columns[left]
        are_things = not (contents.is_numeric(table, left) or words.mentions(name, VALUES + words.RATER_HINTS))
        is_contest = is_told or (are_things and sides.marks_of(name, table.columns[right]))
        for support, meaning, options in found:
            support = support if is_contest and left != right else min(support, RIVAL)
            yield Proposal(support, meaning, {"sides": table.references([left, right]), **options})
        if any(one.support == SURE for one in found):
            return


def _outweighs_names(table: RawTable, left: int, right: int) -> bool:
    """Items that never meet again cannot be ranked, and a few small numbers may overlap by chance."""
    if left == right or sides.says_who_won(table.columns[left]) - sides.says_who_won(table.columns[right]) == 2:
        return True
    return _are_one_pool(table, left, right, 0.01) and (len(table) > 3 or not contents.is_numeric(table, left))


def _side_columns(header: Header) -> list[tuple[int, int]]:
    """Two columns that differ in nearly every row, or one that holds both. The likeliest come first."""
    table = header.table
    free = [c for c in header.free() if not words.mentions(table.columns[c], _ABOUT_SIDES)][: 2 * MOST_COLUMNS]
    cells = {column: contents.first_texts(table, column) for column in free}
    found = []
    for two in combinations(free, 2):
        left, right = two[::-1] if sides.marks_of(table.columns[two[1]], table.columns[two[0]]) else two
        names = table.columns[left], table.columns[right]
        won = [sides.says_who_won(name) for name in names]
        if won == [1, 1] or np.mean(cells[left] == cells[right]) > 0.1:
            continue
        is_opposed, are_twins = won[0] * won[1] < 0, bool(sides.marks_of(*names))
        if not is_opposed and _are_measures(table, [left, right], are_twins):
            continue
        is_pool = len(table) >= ENOUGH_ROWS and _are_one_pool(table, left, right, 0.5)
        if is_opposed or are_twins or is_pool:
            merit = (is_opposed, are_twins, is_pool, not contents.is_prose(table, left), -left, -right)
            found.append((merit, (right, left) if won[0] < won[1] else (left, right)))
    for column in free:
        halves = [sides.both_sides(cell) for cell in cells[column][:50] if cell]
        items = {half for two in halves for half in two}
        if halves and all(halves) and any(not items.isdisjoint(cells[other]) for other in free):
            found.append(((False, True, True, True, 0, 0), (column, column)))
    return [pair for _, pair in sorted(found, reverse=True)]


def _are_measures(table: RawTable, two: list[int], are_twins: bool) -> bool:
    """Any small numbers overlap. As ids they are whole, come again and again, span one range, and never meet."""
    if (grid := contents.number_grid(table, two)) is None:
        return False
    first, second = (set(own[~np.isnan(own)]) for own in grid.T)
    if are_twins:
        return not contents.are_counts(table, two) or (
            contents.go_together(*grid.T) and len(first | second) > len(grid)
        )
    return bool((grid[:, 0] == grid[:, 1]).any()) or 2 * len(first & second) < len(first | second)


def _are_one_pool(table: RawTable, left: int, right: int, share: float) -> bool:
    rows = slice(None, None, 1 + len(table) // _MANY_ROWS)
    first, second = (set(code_cells(table.sample(column, rows)).ids) for column in (left, right))
    return len(first | second) > 2 and len(first & second) >= share * min(len(first), len(second)) > 0


def _outcomes(header: Header, left: int, right: int) -> Iterator[Proposal]:
    """How the table may say which of these two sides won."""
    table = header.table
    names = [table.columns[left], table.columns[right]]
    rest = [c for c in header.free() if c not in (left, right) and header.stems[c] not in words.RATER]
    rest = rest[: 4 * MOST_COLUMNS]
    if sides.says_who_won(names[0]) - sides.says_who_won(names[1]) == 2:
        shown = [column for column in rest if _is_shown(table, column, left, right)]
        if len(shown) > 2:
            meaning = "the best and the worst of those shown"
            yield proposal(SURE, meaning, layout="best-worst", value=table.references(shown))
        else:
            yield proposal(SURE, "pairs, with the winner first", layout="winner-loser")
        return
    twins = [two for two in permutations(rest, 2) if sides.marks_of(*(table.columns[column] for column in two))]
    for two in twins:
        tally = [*two, *(c for c in rest if words.mentions(table.columns[c], sides.TIES))][:3]
        if words.mentions(table.columns[two[0]], words.WON + words.COUNT) and contents.are_counts(table, tally, 0.5):
            yield proposal(SURE, "pairs, with each side's wins", layout="wins", value=table.references(tally))
            return
    voting = [table.pick(wanted, "--value") for wanted in table.options.value]
    if voting := voting or [column for column in rest if _says_winner(table, column, left, right)]:
        yield from _votes(header, voting, is_sure=bool(sides.marks_of(*names)) or len(table) >= ENOUGH_ROWS)
    elif table.options.sides or _are_one_pool(table, left, right, 0.3):
        yield from _unclear_outcomes(header, [left, right], rest, twins)


def _votes(header: Header, voting: list[int], is_sure: bool) -> Iterator[Proposal]:
    table = header.table
    chosen = [column for column in voting if words.mentions(table.columns[column], _OUTCOMES)]
    if len(voting) > 1 and len(chosen) != 1 and header.first(words.RATER) is None:
        of_raters = all(words.names_a_rater(table.columns[column]) for column in voting)
        value = table.references(voting)
        if not of_raters:
            yield proposal(RIVAL, "pairs, with a column for each question", value=value)
        meaning = "pairs, with a column for each rater's choice"
        yield proposal(SURE if of_raters else RIVAL, meaning, layout="rater-columns", value=value)
    else:
        meaning = f"pairs, and {listed(table.columns[column] for column in chosen or voting)} says which won"
        yield proposal(SURE if is_sure or chosen else RIVAL, meaning, value=table.references(chosen or voting))


def _unclear_outcomes(
    header: Header, pair: list[int], rest: list[int], twins: Sequence[tuple[int, ...]]
) -> Iterator[Proposal]:
    table = header.table
    names = [table.columns[column] for column in pair]
    marks = sides.marks_of(*names)
    for column in [column for column in rest if not any(column in two for two in twins)]:
        said, name = contents.filled(table, column), table.columns[column]
        if len(said) <= 3 and (words.mentions(name, _OUTCOMES) or (marks and contents.is_numeric(table, column))):
            for one in sides.possible_outcomes(said, sides.outcomes_of(said, name, names, ())):
                yield proposal(RIVAL, one["meaning"], value=[table.reference(column)], **one["options"])
        elif marks and words.mentions(name, (*_OUTCOMES, *words.SCORE)) and _is_signed(table, column):
            for side, lower in (("left", {}), ("right", {"lower_is_better": True})):
                options = {"layout": "side-scores", "value": [table.reference(column)], **lower}
                yield Proposal(RIVAL, f"pairs, won by the {side} where {quoted(name)} is above 0", options)
    for two in twins:
        own = [table.columns[column] for column in two]
        if words.mentions(own[0], (*words.SCORE, "goals", "runs", "pts")):
            # Beside a paper, the two may as well be its reviewers.
            is_contest = header.first(words.ITEM, words.MAYBE_ITEM) is None and not contents.is_numeric(table, pair[0])
            support = SURE if is_contest and sides.marks_of(*own) == marks else RIVAL
            yield proposal(support, "pairs, won by the higher score", layout="side-scores", value=table.references(two))
        elif words.mentions(own[0], (*words.RANK, "time", "errors")) and contents.is_numeric(table, two[0]):
            options = {"layout": "side-scores", "value": table.references(two), "lower_is_better": True}
            is_rank = words.names_ranks(" ".join(words.words_in(own[0]))) and sides.marks_of(*own) == marks
            yield Proposal(SURE if is_rank else RIVAL, "pairs, won by the lower number", options)
    # Beside several columns of numbers, the two are likelier to name what those are about.
    is_odd = sum(contents.is_numeric(table, c) for c in rest if not contents.no_judgement(table, c)) < 2
    is_odd &= not any(words.mentions(table.columns[c], (*_OUTCOMES, *words.SCORE)) for c in rest)
    for order in [pair] if table.options.sides else [pair, pair[::-1]] if is_odd and pair[0] != pair[1] else []:
        meaning = f"{quoted(table.columns[order[0]])} won each pair"
        yield proposal(POSSIBLE, meaning, sides=table.references(order), layout="winner-loser")


def _is_signed(table: RawTable, column: int) -> bool:
    grid = contents.number_grid(table, [column])
    return grid is not None and bool((grid < 0).any() and (grid > 0).any())


def _is_shown(table: RawTable, column: int, best: int, worst: int) -> bool:
    """Whether the column is one of the numbered places from which the best and the worst were chosen."""
    own, last = contents.first_texts(table, column), words.words_in(table.columns[column])[-1:]
    is_chosen = any((own == contents.first_texts(table, side)).any() for side in (best, worst))
    return is_chosen and len("".join(last)) == 1


def _says_winner(table: RawTable, column: int, left: int, right: int) -> bool:
    """Whether each cell is one of its row's two items, or names a side."""
    name, said = table.columns[column], contents.first_texts(table, column)
    distinct = sorted(set(said) - {""})
    meanings = sides.outcomes_of(distinct, name, [table.columns[left], table.columns[right]], ())
    tied = {cell for cell, meaning in zip(distinct, meanings, strict=True) if meaning == sides.TIE}
    shown = zip(contents.first_texts(table, left), contents.first_texts(table, right), strict=True)
    shown_apart = (sides.both_sides(two[0]) if left == right else two for two in shown)
    is_item = [cell in two for cell, two in zip(said, shown_apart, strict=True) if cell and cell not in tied]
    # Any column may hold 1 and 2, so these need a name as well.
    is_telling = words.mentions(name, _OUTCOMES) or words.names_a_rater(name)
    is_telling |= not contents.is_numeric(table, column) and len(distinct) > 1
    return bool(is_item) and (all(is_item) or (is_telling and sides.UNKNOWN not in meanings))
