"""Rankings from a column of ranks, and from pairs."""

import numpy as np

from peerrank import limits
from peerrank.data.build import build_rankings, tiers_of
from peerrank.data.convert import label_numbers
from peerrank.data.ids import Coded, code_cells
from peerrank.data.names import folded, header_key
from peerrank.data.questions import Rankings
from peerrank.data.vocabulary import rank_named
from peerrank.io.plain.parts import Entries
from peerrank.io.plain.sides import (
    BLANK,
    LEFT,
    NO,
    RIGHT,
    TIE,
    UNKNOWN,
    YES,
    outcomes_of,
    possible_outcomes,
    says_who_won,
)
from peerrank.io.plain.values import no_answer, numbers_of
from peerrank.stats.arrays import Ints
from peerrank.wording import counted, quoted

_FLAGS = dict.fromkeys((*YES, "tie"), TIE) | dict.fromkeys(NO, LEFT)


def ranks_question(entries: Entries) -> Rankings:
    """Each rater's ranks in a task make one list, unless a column tells several apart. 1 is best; equal ranks tie."""
    ranks = _ranks(entries)
    rows = np.arange(len(ranks))[entries.usable(~np.isnan(ranks))]
    item, owner = entries.ids["item"].codes, entries.ids["rater"].codes
    for column in (entries.ids.get("task"), _lists(entries)):
        if column is not None:
            owner = np.unique(owner * (len(column.ids) + 1) + column.codes + 1, return_inverse=True)[1]
    if any(part.placed.roles.anonymous and "list" not in part.cells for part in entries.parts):
        raise entries.error("ranks need a column of raters to form lists. Name it with --rater.", 0, "rater")

    cell = owner[rows] * len(entries.ids["item"].ids) + item[rows]
    by_cell = np.argsort(cell, kind="stable")
    if (twice := np.diff(cell[by_cell]) == 0).any():
        entry = int(rows[by_cell[1:][twice].min()])
        rater, name = (quoted(entries.ids[role].ids[entries.ids[role].codes[entry]]) for role in ("rater", "item"))
        remedy = "If these are separate rankings, tell them apart with --task or a column named 'list'"
        raise entries.error(f"rater {rater} ranks item {name} twice. {remedy}.", entry, "item")
    rows = rows[by_cell]
    rows = rows[np.lexsort((ranks[rows], owner[rows]))]
    start = np.append(np.flatnonzero(np.diff(owner[rows], prepend=-1)), len(rows))
    if (lengths := np.diff(start)).max(initial=0) > limits.LIST_ITEMS:
        entry = int(rows[start[np.argmax(lengths)]])
        raise entries.error(
            f"this rater's ranking is over the limit of {limits.LIST_ITEMS:,} items.", entry, "item", code="over_limit"
        )

    scores = numbers_of(entries, "score", required=True) if entries.has("score") else None
    fields = {**entries.fields(rows[start[:-1]]), "item": entries.ids["item"].take(rows)}
    score = None if scores is None else scores[rows]
    return build_rankings(entries.name, start=start, tier=tiers_of(ranks[rows], start), score=score, **fields)


def pairs_question(entries: Entries) -> Rankings:
    """Every row counts, since a rater may well meet the same pair again."""
    left, right = entries.ids["item"].codes, entries.ids["other"].codes
    outcome = _outcomes(entries) if entries.has("value") or entries.has("tie") else None
    chosen = entries.usable(None if outcome is None else outcome != BLANK)
    alone = left[chosen] == right[chosen]
    if alone.any():
        entries.dropped["item against itself"] += int(alone.sum())
        chosen = np.arange(len(left))[chosen][~alone]
    left, right = left[chosen], right[chosen]
    tier = np.zeros(2 * len(left), dtype=np.int64)
    tier[1::2] = 1
    left_place = None
    if outcome is not None:
        tied, lost = outcome[chosen] == TIE, outcome[chosen] == RIGHT
        # If the first side never loses, the table has been put in order, and does not say what was shown where.
        swap = lost | (tied & (left > right) & lost.any())
        left_place = swap.astype(np.int64) if lost.any() and entries.parts[0].placed.roles.shown_in_order else None
        left, right, tier[1::2] = np.where(swap, right, left), np.where(swap, left, right), ~tied
    items = Coded(np.column_stack([left, right]).ravel(), entries.ids["item"].ids)
    fields = {**entries.fields(chosen), "item": items, "left_place": left_place}
    return build_rankings(entries.name, start=np.arange(0, len(tier) + 1, 2), tier=tier, **fields)


def _ranks(entries: Entries) -> np.ndarray:
    """Numbers, words such as `1st`, or the words of `--order`."""
    cells, order = entries.cells("value"), entries.options.order
    if order and not (numbers := label_numbers(cells.values, order)).unread.any():
        return np.asarray(cells.spread(-numbers.values, np.nan))
    filled = [value for value in cells.values if value != ""]
    if filled and all(isinstance(value, str) and rank_named(value) for value in filled):
        return np.asarray(cells.spread([rank_named(value) or np.nan for value in cells.values], np.nan))
    ranks = numbers_of(entries, "value", required=True)
    assert ranks is not None
    if (ranks == 0).any():
        zeros, raters = np.unique(entries.ids["rater"].codes[ranks == 0]), len(entries.ids["rater"].ids)
        if len(zeros) < raters:  # If everyone has one, the ranks count from 0.
            entries.warn(
                "rank_zero",
                f"Rank 0 was read as better than rank 1, for {counted(len(zeros), 'rater')}. "
                "If it means not ranked, give --missing 0.",
            )
    return ranks


def _lists(entries: Entries) -> Coded | None:
    """List numbers count within one table, so the same number in two files is two lists."""
    if not entries.has("list"):
        return None
    lists = code_cells(entries.cells("list"))
    part = np.repeat(np.arange(len(entries.parts)), list(map(len, entries.parts)))
    distinct, codes = np.unique(part * (len(lists.ids) + 1) + lists.codes, return_inverse=True)
    return Coded(codes, distinct.astype(object))


def _outcomes(entries: Entries) -> Ints:
    """A winner is given as the item's id or as a side. The ids win where both would fit a whole table."""
    item, other = entries.ids["item"], entries.ids["other"]
    places = {folded(name): code for code, name in enumerate(item.ids)} | {
        name: code for code, name in enumerate(item.ids)
    }
    outcomes, start = [], 0
    for part in entries.parts:
        rows = slice(start, start := start + len(part))
        if "value" not in part.cells and "tie" not in part.cells:
            outcomes.append(np.full(len(part), LEFT))
            continue
        said = code_cells(part.cells.get("value") or part.cells["tie"])
        table, roles, _ = part.placed
        values = said.ids.tolist()
        if "value" in part.cells:
            column = part.columns if isinstance(part.columns, int) else roles.values[0]
            sides = [table.columns[side] for side in roles.sides or ()]
            meanings = outcomes_of(values, table.columns[column], sides, table.options.outcomes)
        else:
            meanings = [_FLAGS.get(header_key(value), UNKNOWN) for value in values]
        absent = set(map(folded, entries.options.missing or ()))
        meanings = [BLANK if folded(value) in absent else one for value, one in zip(values, meanings, strict=True)]
        outcome = np.array([*meanings, BLANK if "value" in part.cells else LEFT])[said.codes]
        if "value" in part.cells and not table.options.outcomes:
            winner = np.array([*(places.get(name, places.get(folded(name), -2)) for name in said.ids), -2])[said.codes]
            neither = np.where(outcome >= TIE, outcome, UNKNOWN)
            named = np.select([winner == item.codes[rows], winner == other.codes[rows]], [LEFT, RIGHT], neither)
            if np.count_nonzero(named == UNKNOWN) <= np.count_nonzero(outcome == UNKNOWN):
                outcome = named
        if (unknown := outcome == UNKNOWN).any():
            entry = int(np.argmax(unknown))
            allowed = "left, right, tie, or one of the two items" if "value" in part.cells else "yes or no, for a tie"
            cause = (
                f"{quoted(said.ids[said.codes[entry]])} is not {allowed} ({counted(int(unknown.sum()), 'such row')})."
            )
            error = part.error(cause, entry, code="unknown_outcome")
            error.suggestions = possible_outcomes(values, meanings) if "value" in part.cells else []
            error.suggestions.append(no_answer(said.ids[np.unique(said.codes[unknown])].tolist(), entries.options))
            raise error
        if "value" in part.cells and not table.options.outcomes and says_who_won(table.columns[column]) < 0:
            outcome = np.select([outcome == LEFT, outcome == RIGHT], [RIGHT, LEFT], outcome)
            entries.warn("loser_named", f"{quoted(table.columns[column])} was read as naming the loser of each pair.")
        outcomes.append(outcome)
    return np.concatenate(outcomes)
