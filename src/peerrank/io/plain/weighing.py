"""Choosing how to read a table. Names propose one reading and the cells others, and all are weighed here.

A reading is taken only if the cells bear it out and no other stands beside it. Otherwise a stop offers them.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from peerrank.data import vocabulary as words
from peerrank.errors import InputError
from peerrank.io.advice import suggestion
from peerrank.io.options import ReadOptions
from peerrank.io.plain import contents, counts
from peerrank.io.plain.contents import ENOUGH_ROWS, count
from peerrank.io.plain.layouts import find_layout
from peerrank.io.plain.levels import stacked, stacked_levels
from peerrank.io.plain.proposals import Proposal, Support, has_two_header_rows, lacks_header, proposals
from peerrank.io.plain.roles import ColumnsNotRecognised, Header, Roles, with_joined_item
from peerrank.io.plain.sides import with_sides_apart
from peerrank.io.plain.slots import one_review_a_row
from peerrank.io.table.model import RawTable
from peerrank.wording import counted, listed, quoted


class Reading(NamedTuple):
    table: RawTable
    """Reshaped, if the layout needs that."""
    roles: Roles


class Unsettled(InputError):
    """The table can be read, but its cells speak against that reading, or for another as well."""

    code = "reading_unclear"


def best_reading(table: RawTable, several: bool, reload: Callable[[ReadOptions], RawTable]) -> Reading:
    """`several` says that other files come with this one. `reload` finds the table anew under another `--header`."""
    if table.options.header is not None or not table.header_line or not len(table):
        return _weighed(table, several)
    header = 2 if has_two_header_rows(table) else 0 if lacks_header(table) else None
    if header is None:
        return _weighed(table, several)
    try:
        reading = _weighed(reload(table.options.changed({"header": header})), several)
    except (ColumnsNotRecognised, Unsettled) as error:
        offers = [{**one, "options": {"header": header, **one["options"]}} for one in error.suggestions]
        error.suggestions = (
            offers if len(offers) > 1 else [*offers, suggestion("the first row is the header", header=1)]
        )
        raise
    return reading._replace(roles=replace(reading.roles, header_guessed=header == 0))


def _weighed(table: RawTable, several: bool) -> Reading:
    if not len(table):
        raise ColumnsNotRecognised(f"{table.place()} holds no judgements: there is nothing below the header.")
    named, failure = _tried(table, {}, several)
    stands = named is not None and failure is None
    if stands and named and named.table.parent and not table.options.item:
        return named
    viable: list[tuple[Proposal, Reading]] = []
    for proposal in proposals(table, named.roles if named and stands else None):
        reading, objection = _tried(table, proposal.options, several)
        is_new = reading and not any(
            _is_same(reading, other) for other in [stands and named, *(one for _, one in viable)]
        )
        if reading and is_new and (objection is None or not proposal.support):
            viable.append((proposal, reading))
    viable.sort(key=lambda one: -one[0].support)
    supports = [proposal.support for proposal, _ in viable]

    if supports.count(Support.SURE) == 1:
        return viable[0][1]
    if Support.SURE not in supports and Support.RIVAL not in supports:
        if stands and named:
            return named
        if supports.count(Support.LIKELY) == 1:
            return viable[0][1]
    offers = [suggestion(proposal.meaning, **proposal.options) for proposal, _ in viable]
    failure = failure or Unsettled(f"{table.place()} can be read in more than one way.")
    own = [_spelt_out(named)] if named and stands else failure.suggestions
    # What the names say is never crowded out.
    before = min(2, sum(map(bool, supports))) if stands else 2 if named else 0
    failure.suggestions = [*offers[:before], *own, *offers[before:]]
    raise failure


def _tried(table: RawTable, options: dict[str, Any], several: bool) -> tuple[Reading | None, InputError | None]:
    """The reading that these further options give, if any, and what speaks against it. The user's own always hold."""
    given = table.options.given()
    try:
        added = {name: value for name, value in options.items() if name not in given or _extends(value, given[name])}
        reading = _arranged(table.with_options(table.options.changed(added)) if added else table, several)
    except InputError as error:
        if not (options or error.code in ("columns_not_recognised", "ambiguous_columns")):
            raise
        return None, error
    return reading, _objection(
        reading,
        table.options.changed({"duplicates": options.get("duplicates")}) if "duplicates" in options else table.options,
    )


def _extends(proposed: Any, given: Any) -> bool:
    return isinstance(proposed, str) and str(given) in proposed.split("+")[:2] and "+" in proposed


def _arranged(table: RawTable, several: bool) -> Reading:
    """The one reading that the table's options and names give."""
    options = table.options
    table = with_sides_apart(with_joined_item(table))
    if options.layout in counts.LAYOUTS:
        reshaped, roles = counts.LAYOUTS[options.layout](Header(table))
        return Reading(reshaped, replace(roles, shape=options.layout))
    if options.levels:
        table, headings = stacked_levels(table)
        table = table.with_options(options.changed({**headings, "layout": "long"}))
    elif options.sides and options.layout == "rater-columns":
        voters = [table.pick(wanted, "--value") for wanted in options.value] or contents.grid_columns(Header(table))
        table = stacked(
            table, {(table.columns[column],): {"winner": column} for column in voters}, ["rater in the header"]
        )
        table = table.with_options(
            options.changed({"layout": None, "value": ["winner"], "rater": "rater in the header"})
        )
    else:
        table = one_review_a_row(table)
    return Reading(table, find_layout(table, several))


def _objection(reading: Reading, given: ReadOptions) -> InputError | None:
    """What makes a reading implausible, unless the user has asked for just that."""
    table, roles = reading
    if len(table) < ENOUGH_ROWS:
        return None
    if roles.layout == "long" and not (given.duplicates or (given.item and given.rater)):
        return _repeats(table, roles)
    if roles.layout == "rater-columns" and not (given.layout or given.kind or given.split or roles.values_given):
        groups = contents.value_groups(table, roles.values)
        are_categories = all(2 * count(table, column) <= len(table) for column in roles.values)
        if (
            len(groups) > 1
            and are_categories
            and not all(map(contents.names_a_rater, (table.columns[c] for c in roles.values)))
        ):
            first, second = (quoted(table.columns[group[0]]) for group in groups[:2])
            cause = f"{first} and {second} share no value, as the columns of two raters would."
            return Unsettled(f"{table.place()}: {cause}", suggestions=[_spelt_out(reading)])
    return None


def _repeats(table: RawTable, roles: Roles) -> InputError | None:
    """Most rows would be dropped as repeats; or many would, and a column that is not used tells them apart."""
    options, header = table.options, Header(table)
    stems = {header.stems[column] for column in roles.values}
    adds_up = options.kind in ("sets", "spans", "text") or options.split or "start" in roles.extras
    if adds_up or roles.anonymous or not stems.isdisjoint((*words.COLLECTIONS, *words.RANK, "text")):
        return None
    key = [roles.task, roles.rater, roles.item, roles.extras.get("question"), roles.extras.get("list"), *header.context]
    kept = count(table, *key)
    if kept > 0.7 * len(table):
        return None
    answered = table.rows(np.any([table.coded(column).codes >= 0 for column in roles.values], axis=0))
    rows, kept = len(answered), count(answered, *key)
    if kept > 0.7 * rows or count(answered, *key, *roles.values) == kept:
        return None
    unused = [column for column in range(len(table.columns)) if column not in roles.taken() | header.ignored]
    telling = [
        column
        for column in unused
        if count(answered, *key, column) == rows
        and count(answered, column) <= 0.85 * rows
        and not words.mentions(table.columns[column], (*words.OCCASION, *words.REMARK, *words.TIME, *words.ASIDE))
    ]
    if 2 * kept >= rows and not telling:
        return None
    names = [quoted(table.columns[one]) if isinstance(one, int) else "the file" for one in (roles.rater, roles.item)]
    cause = f"with {names[0]} as the rater and {names[1]} as the item, "
    cause += f"{rows - kept:,} of {counted(rows, 'row')} would be dropped as repeats"
    cause += (
        f", although {listed(table.columns[column] for column in telling[:1])} tells them apart." if telling else "."
    )
    return Unsettled(
        f"{table.place()}: {cause}", suggestions=[suggestion("only the latest repeat counts", duplicates="last")]
    )


def _is_same(reading: Reading, other: Reading | bool | None) -> bool:
    if not isinstance(other, Reading):
        return False
    first, second = (
        (
            one.table.columns,
            one.table.options.missing,
            one.table.options.outcomes,
            one.table.options.duplicates,
            replace(one.roles, doubt=0, values_given=False),
        )
        for one in (reading, other)
    )
    return first == second and (
        reading.table.parent is None or reading.table.options.levels == other.table.options.levels
    )


def _spelt_out(reading: Reading) -> dict[str, Any]:
    """The options that ask for a reading by name."""
    table, roles = reading
    if roles.layout == "long":
        ids = {role: table.reference(one) for role in ("rater", "item") if isinstance(one := getattr(roles, role), int)}
        return suggestion("a row for each judgement", layout="long", **ids)
    return suggestion(f"the columns are {roles.layout.removesuffix('-columns')}s", layout=roles.layout)
