"""Other ways to read a table than its names suggest. Each is a set of options, so that a user can ask for it too."""

from collections.abc import Iterator

from peerrank.io.plain.proposals import grids, keys, pairs
from peerrank.io.plain.proposals.support import Proposal
from peerrank.io.plain.roles import Header, Roles
from peerrank.io.table.model import RawTable


def proposals(table: RawTable, named: Roles | None) -> Iterator[Proposal]:
    """`named` is the reading by names, or None if there is none or the cells speak against it."""
    options = table.options
    layout = named.layout if named else None
    is_wide = layout in (None, "rater-columns", "item-columns")
    is_open = not (options.layout or options.sides or options.levels)
    if is_open and not options.value and layout != "pairs":
        yield from grids.two_levels(Header(table), named)
    if is_open and is_wide:
        yield from grids.square(Header(table))
        yield from grids.counts(Header(table))
        yield from grids.other_meanings(Header(table), named)
    if not (options.layout or options.item) and (is_wide or (named and layout == "long" and named.doubt)):
        yield from pairs.pairs(Header(table), named)
    if options.layout in (None, "long") and not options.sides and keys.may_be_long(table, named):
        yield from keys.keys(Header(table), named)
    if is_open and named is None:
        yield from grids.blocks(Header(table))
        yield from keys.last_resorts(Header(table))
