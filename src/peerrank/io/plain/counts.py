"""Tables whose cells are counts or results, reshaped to a row for each thing counted, with its count as a weight."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from peerrank.data import vocabulary as words
from peerrank.data.numbers import number_text
from peerrank.io.plain import contents
from peerrank.io.plain.layouts import find_pairs_rest
from peerrank.io.plain.roles import NOBODY, ROW_NUMBER, VALUES, Header, Roles
from peerrank.io.table.model import NewColumn, RawTable
from peerrank.stats.arrays import Floats, Ints

Reshaped = tuple[RawTable, Roles]


def count_columns(header: Header) -> tuple[int | None, list[int]]:
    """The column that names the rows, if there is one, and the columns of counts."""
    table, roles = header.table, header.roles
    free = [column for column in header.free() if not words.sums_up(table.columns[column])]
    named = header.first(words.ITEM, words.MAYBE_ITEM, words.PERSON, words.LAST_ITEM)
    names = roles.item if isinstance(roles.item, int) else named
    if names is None:
        about = (c for c in free if not table.columns[c] or words.names_an_id(table.columns[c]))
        names = next(about, None)
    if (
        names is None
        and free
        and (
            not contents.are_counts(table, free[:1])
            or contents.numbers_rows(table, free[0])
            or contents.off_scale(table, free) == free[0]
        )
    ):
        names = free[0]
    # Here `no` is a category, and no row's number.
    free = [c for c in free if c != names and (header.stems[c] == "no" or not contents.no_judgement(table, c))]
    given = [table.pick(wanted, "--value") for wanted in table.options.value]
    numeric = [column for column in free if contents.is_numeric(table, column) and header.stems[column] not in VALUES]
    total = contents.sum_among(table, numeric)
    return names, given or [column for column in numeric if column != total]


def _category_counts(header: Header) -> Reshaped:
    """Fleiss's table: a row for each item, and a column for each category."""
    table = header.table
    names, columns = count_columns(header)
    rows, places, weight = _counted(table, columns)
    item = table.kept(rows, [names]) if names is not None else [NewColumn("item", np.array(table.row_numbers())[rows])]
    others = [column for column in range(len(table.columns)) if column != names and column not in columns]
    task = header.roles.task
    new = [*item, NewColumn("label", _names(table, columns)[places], columns), weight, *table.kept(rows, others)]
    task = 3 + others.index(task) if isinstance(task, int) else task
    return table.reshaped(rows, new), Roles(task=task, rater=ROW_NUMBER, item=0, values=[1], extras={"weight": 2})


def _cross_table(header: Header) -> Reshaped:
    """One rater's categories down the side, and another's along the top."""
    table = header.table
    names, columns = _square(header)
    rows, places, weight = _counted(table, columns)
    corner = [part.strip() for part in re.split(r"[/\\]| vs\.? ", table.columns[names])]
    first, second = corner if len(corner) == len(set(corner) - {""}) == 2 else ("rows", "columns")
    new = [NewColumn(first, table.objects(names)[rows], [names]), NewColumn(second, _names(table, columns)[places])]
    roles = Roles(layout="rater-columns", item=ROW_NUMBER, values=[0, 1], values_given=True, extras={"weight": 2})
    return replace(table.reshaped(rows, [*new, weight._replace(made_of=columns)]), ordinals=None), roles


def _win_matrix(header: Header) -> Reshaped:
    """How often the row's item beat the column's."""
    table = header.table
    names, columns = _square(header)
    rows, places, weight = _counted(table, columns)
    new = [NewColumn("winner", table.objects(names)[rows], [names]), NewColumn("loser", _names(table, columns)[places])]
    roles = Roles(layout="pairs", rater=NOBODY, sides=(0, 1), extras={"weight": 2})
    return table.reshaped(rows, [*new, weight._replace(made_of=columns)]), roles


def _wins(header: Header) -> Reshaped:
    """Two sides with the wins of each and perhaps their ties, as in one-hot votes. Half a win each is a tie."""
    table = header.table
    columns = _beside_sides(header, (2, 3), "the wins of each, and perhaps the ties")
    counts = np.zeros((len(table), 3))
    counts[:, : len(columns)] = np.nan_to_num(np.column_stack([table.numbers(column) for column in columns]))
    counts += np.outer((counts[:, :2] % 1 == 0.5).all(axis=1), [-0.5, -0.5, 1])
    _check_whole(table, counts, columns)
    rows, outcome = np.nonzero(counts)
    table, roles = _with_outcomes(header, columns, rows, outcome, int(np.count_nonzero(~counts.any(axis=1))))
    if counts.sum(axis=1).max() > 1:
        columns = list(range(len(table.columns)))
        weight = NewColumn("count", counts[rows, outcome])
        table = table.reshaped(np.arange(len(table)), [*table.kept(slice(None), columns), weight])
        roles = replace(roles, extras={**roles.extras, "weight": len(columns)}, shown_in_order=False)
    return table, roles


def _side_scores(header: Header) -> Reshaped:
    """Two sides with a score each, of which the better wins; or with one number, by which the left one leads."""
    table = header.table
    columns = _beside_sides(header, (1, 2), "the score of each")
    lead = table.numbers(columns[0]) - sum(map(table.numbers, columns[1:]))
    lead *= -1 if table.options.lower_is_better else 1
    rows = np.flatnonzero(~np.isnan(lead))
    outcome = np.select([lead[rows] > 0, lead[rows] < 0], [0, 1], 2)
    return _with_outcomes(header, columns, rows, outcome, len(table) - len(rows))


def _best_worst(header: Header) -> Reshaped:
    """Of the items shown, the best beats all the others, and the worst loses to all."""
    table, roles = header.table, header.roles
    columns = _beside_sides(header, range(2, len(table.columns)), "the items that were shown")
    assert roles.sides is not None
    find_pairs_rest(header, several=False)
    rankings = []
    for best, worst, *shown in zip(*map(table.texts, [*roles.sides, *columns]), strict=True):
        tiers = [[best], [item for item in shown if item not in (best, worst)], [worst]]
        rankings.append(
            json.dumps([items for tier in tiers if (items := list(filter(None, tier)))] if best != worst else [])
        )
    used = [*roles.sides, *columns]
    kept = [one._replace(made_of=()) if one.made_of[0] in used else one for one in table.kept()]
    reshaped = table.reshaped(slice(None), [*kept, NewColumn("ranking", np.array(rankings, dtype=object), used)])
    rater = ROW_NUMBER if roles.rater == NOBODY else roles.rater
    return reshaped, replace(roles, layout="ranking-cells", rater=rater, sides=None, values=[len(kept)])


LAYOUTS: dict[str | None, Callable[[Header], Reshaped]] = {
    "counts": _category_counts,
    "cross-table": _cross_table,
    "win-matrix": _win_matrix,
    "wins": _wins,
    "best-worst": _best_worst,
    "side-scores": _side_scores,
}


def _beside_sides(header: Header, allowed: Sequence[int], what: str) -> list[int]:
    table, options = header.table, header.table.options
    if header.roles.sides is None or len(options.value) not in allowed:
        cause = f"--layout {options.layout} needs the two sides"
        raise header.unrecognised(cause, f"Name them with --sides, and with --value {what}")
    header.roles.values = [table.pick(wanted, "--value") for wanted in options.value]
    return header.roles.values


def _with_outcomes(header: Header, columns: list[int], rows: Ints, outcome: Ints, blank: int) -> Reshaped:
    """The chosen rows with a column that says which side won. The other columns keep their places."""
    table = header.table
    find_pairs_rest(header, several=False)
    kept = [one._replace(made_of=()) if one.made_of[0] in columns else one for one in table.kept(rows)]
    won = NewColumn("winner", np.array(["left", "right", "tie"], dtype=object)[outcome], columns)
    dropped = {**table.dropped, **({"blank": blank} if blank else {})}
    return table.reshaped(rows, [*kept, won], dropped), replace(header.roles, values=[len(kept)])


def _square(header: Header) -> tuple[int, list[int]]:
    table = header.table
    names = square_names(table)
    names = 0 if names is None else names
    return names, [column for column in header.free() if column != names and not words.sums_up(table.columns[column])]


def square_names(table: RawTable) -> int | None:
    """The column whose cells are the names of the other columns, if there is one."""
    for column in dict.fromkeys([0, len(table.columns) - 1]):  # A frame's index comes last.
        others = {name.casefold() for at, name in enumerate(table.columns) if at != column and not words.sums_up(name)}
        if 1 < len(table) <= 2 * len(others):
            own = set(contents.first_texts(table, column))
            if len(own) == len(table) and 4 * len(own & others) >= 3 * max(len(own), len(others)):
                return column
    return None


def _counted(table: RawTable, columns: list[int]) -> tuple[Ints, Ints, NewColumn]:
    """The row and the place among `columns` of each count above 0, and these counts."""
    if not columns:
        raise table.error("no column holds counts. Name them with --value.")
    counts = np.nan_to_num(np.column_stack([table.numbers(column) for column in columns]))
    _check_whole(table, counts, columns)
    rows, places = np.nonzero(counts)
    return rows, places, NewColumn("count", counts[rows, places])


def _check_whole(table: RawTable, counts: Floats, columns: list[int]) -> None:
    for row, place in np.argwhere((counts < 0) | (counts % 1 != 0))[:1].tolist():
        cause = f"{number_text(counts[row, place])} is no count, which is a whole number of 0 or more."
        raise table.error(cause, row, columns[min(place, len(columns) - 1)])


def _names(table: RawTable, columns: list[int]) -> np.ndarray:
    return np.array([table.columns[column] for column in columns], dtype=object)
