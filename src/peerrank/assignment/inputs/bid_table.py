"""Read a table of bids, in which each row says how much a reviewer would like a paper, or declares a conflict."""

import numpy as np

from peerrank.assignment import notices
from peerrank.assignment.constraints import ReviewConstraints
from peerrank.assignment.inputs.names import MEANS_NONE, find_pair_columns, make_item_finder
from peerrank.data.names import folded
from peerrank.io.table import RawTable
from peerrank.wording import listed, quoted

_BID_HEADINGS = ("bid", "preference", "pref", "affinity", "score", "value")
_BID_OF_WORD = {
    "eager": 2,
    "yes": 2,
    "willing": 1,
    "maybe": 1,
    "in a pinch": 0,
    "neutral": 0,
    "not entered": 0,
    "no": -2,
    "not willing": -2,
    "unwilling": -2,
}
_CONFLICT_WORDS = ("conflict", "coi")


def add_bids(constraints: ReviewConstraints, table: RawTable) -> None:
    """Set `constraints.bids` from the table, and add the conflicts that it declares."""
    find_items = make_item_finder(constraints.items)
    bid_column = table.require(*_BID_HEADINGS)
    conflict_column = table.find("conflict")
    table, reviewer_column, paper_column = find_pair_columns(table, constraints.raters_named, find_items, bid_column)
    bid_texts = [folded(cell.replace("_", " ")) for cell in table.texts(bid_column)]
    bid_numbers = table.parse_numbers(table.cells(bid_column)).values
    conflict_texts = [""] * len(table) if conflict_column is None else table.texts(conflict_column)

    bids: dict[tuple[int, int], float] = {}
    unmatched = set()
    for row, (reviewer, paper) in enumerate(zip(table.texts(reviewer_column), table.texts(paper_column), strict=True)):
        raters = constraints.raters_named(reviewer)
        items = find_items(paper)
        if bid_texts[row] in _CONFLICT_WORDS or folded(conflict_texts[row]) not in MEANS_NONE:
            constraints.add_conflict(raters, items)
            constraints.unknown_names.update(name for name, codes in ((reviewer, raters), (paper, items)) if not codes)
        elif len(raters) != 1:
            unmatched.add(reviewer)
        elif len(items) != 1:
            unmatched.add(paper)
        elif bid_texts[row]:
            bid = _BID_OF_WORD.get(bid_texts[row], bid_numbers[row])
            if np.isnan(bid):
                advice = f"Give a number, or one of {listed([*_BID_OF_WORD, 'conflict'], 20)}."
                raise table.error(f"{quoted(bid_texts[row])} is not a bid. {advice}", row, bid_column)
            if bids.setdefault((items[0], raters[0]), bid) != bid:
                raise table.error(f"{quoted(reviewer)} has two different bids on {quoted(paper)}.", row)

    if not bids:
        raise table.error(
            f"no bid names both a listed reviewer and a listed paper. It has {listed(sorted(unmatched))}."
        )
    if unmatched:
        constraints.warnings.append(notices.bids_unmatched(names=sorted(unmatched)))
    constraints.bids = np.zeros((len(constraints.items), len(constraints.rater_ids)))
    bid_items, bid_raters = np.transpose(list(bids))
    constraints.bids[bid_items, bid_raters] = list(bids.values())
