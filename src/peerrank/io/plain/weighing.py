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
from peerrank.io.plain import choosing, contents, counts
from peerrank.io.plain.contents import ENOUGH_ROWS, count, is_numeric
from peerrank.io.plain.header_rows import has_two_header_rows, lacks_header
from peerrank.io.plain.layouts import find_layout
from peerrank.io.plain.levels import stacked, stacked_levels
from peerrank.io.plain.proposals import proposals
from peerrank.io.plain.proposals.support import LIKELY, POSSIBLE, RIVAL, SURE, Proposal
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
    table = with_joined_item(table)
    named, failure = _tried(table, {}, several)
    standing = None if failure else named
    if standing and standing.table.columns != table.columns:
        return standing
    if named is None and failure and (slots := one_review_a_row(table)) is not table:
        return _weighed(slots, several)
    viable: list[tuple[Proposal, Reading]] = []
    for proposal in sorted(proposals(table, standing.roles if standing else None), key=lambda one: -one.support):
        # Weaker proposals cannot overturn a winner, and trying one may mean reshaping the whole table.
        is_beaten = proposal.support == POSSIBLE or (viable and viable[0][0].support == SURE > proposal.support)
        if is_beaten and _winner(standing, viable):
            break
        reading, objection = _tried(table, proposal.options, several)
        known = [one for one in (standing, *(one for _, one in viable)) if one]
        if reading and not objection and _identity(reading) not in map(_identity, known):
            viable.append((proposal, reading))

    if winner := _winner(standing, viable):
        return winner if winner is standing else _as_unaided(winner, table.options)
    offers = [suggestion(proposal.meaning, **proposal.options) for proposal, _ in viable]
    failure = failure or Unsettled(f"{table.place()} can be read in more than one way.")
    # What the names say is never crowded out.
    own = [_spelt_out(standing)] if standing else failure.suggestions
    before = min(2, sum(one.support > POSSIBLE for one, _ in viable)) if standing else 2 if named else 0
    failure.suggestions = [*offers[:before], *own, *offers[before:]]
    raise failure


def _winner(standing: Reading | None, viable: list[tuple[Proposal, Reading]]) -> Reading | None:
    """A sure reading; else, if it has no rival, the one by names or the only likely one."""
    sure, likely, rivals = ([one for by, one in viable if by.support == support] for support in (SURE, LIKELY, RIVAL))
    if sure:  # Of two, the one that explains more of the columns stands.
        best = [one for one in sure if _used(one) == max(map(_used, sure))]
    else:
        best = [] if rivals else [standing] if standing else likely
    return best[0] if len(best) == 1 else None


def _tried(table: RawTable, options: dict[str, Any], several: bool) -> tuple[Reading | None, InputError | None]:
    """The reading that these further options give, if any, and what speaks against it. The user's own always hold."""
    given = table.options.given()
    try:
        added = {name: value for name, value in options.items() if name not in given}
        reading = _arranged(table.with_options(table.options.changed(added)) if added else table, several)
    except InputError as error:
        if not (options or error.code in ("columns_not_recognised", "ambiguous_columns")):
            raise
        return None, error
    return reading, None if "duplicates" in options else _objection(reading, table.options, is_proposed=bool(options))


def _used(reading: Reading) -> int:
    table, roles = reading
    columns = [column for column in roles.taken() if isinstance(column, int)]
    return sum(len(table.made_of[column]) for column in columns) if table.parent else len(columns)


def _as_unaided(reading: Reading, given: ReadOptions) -> Reading:
    """A proposal's choice of columns is a guess, of which the user is told as of any other."""
    table, roles = reading
    options = table.options.changed({"value": given.value, "layout": given.layout})
    doubt = max(roles.doubt, 2) if roles.layout == "rater-columns" else roles.doubt
    is_guessed = not (given.value or roles.shape or "weight" in roles.extras)
    return Reading(
        table.with_options(options), replace(roles, doubt=doubt, values_given=not is_guessed and roles.values_given)
    )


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
        voters = [table.pick(wanted, "--value") for wanted in options.value] or choosing.grid_columns(Header(table))
        table = stacked(
            table, {(table.columns[column],): {"winner": column} for column in voters}, ["rater in the header"]
        )
        table = table.with_options(
            options.changed({"layout": None, "value": ["winner"], "rater": "rater in the header"})
        )
    else:
        table = one_review_a_row(table)
    return Reading(table, find_layout(table, several))


def _objection(reading: Reading, given: ReadOptions, is_proposed: bool) -> InputError | None:
    """What makes a reading implausible, unless the user has asked for just that."""
    table, roles = reading
    if roles.layout == "long" and len(table) >= ENOUGH_ROWS and not (given.duplicates or (given.item and given.rater)):
        return _coarse_ids(table, roles) or _repeats(table, roles)
    is_asked = is_proposed or given.layout or given.kind or given.split or roles.values_given
    if roles.layout == "rater-columns" and not is_asked and (cause := _unlike_raters(table, roles.values)):
        return Unsettled(f"{table.place()}: {cause}", suggestions=[_spelt_out(reading)])
    return None


def _unlike_raters(table: RawTable, columns: list[int]) -> str:
    names = [table.columns[column] for column in columns]
    if all(map(words.names_a_rater, names)):
        return ""
    if all(map(words.names_a_criterion, names)) and not words.named_alike(names):
        return f"{listed(names, 3)} are named like questions, but no column is known to hold the raters."
    groups = contents.value_groups(table, columns) if len(table) >= ENOUGH_ROWS else []
    if len(groups) < 2 or any(2 * count(table, column) > len(table) for column in columns):
        return ""
    first, second = (quoted(table.columns[group[0]]) for group in groups[:2])
    return f"{first} and {second} share no value, as the columns of two raters would."


def _coarse_ids(table: RawTable, roles: Roles) -> InputError | None:
    """Another column splits the items or the raters, so that different things or people would be pooled."""
    header = Header(table)
    unused = [column for column in header.free() if column not in roles.taken() | header.context]
    guessed = [c for c in roles.values[:-1] if roles.doubt and not roles.values_given and not is_numeric(table, c)]
    within = [roles.task, roles.extras.get("question"), roles.extras.get("list"), *header.context]
    for role, own, other in (("item", roles.item, roles.rater), ("rater", roles.rater, roles.item)):
        if not isinstance(own, int) or (table.parent and len(table.made_of[own]) != 1) or roles.anonymous:
            continue
        finer = contents.finer(table, own, [other, *within], [*unused, *guessed], of_items=role == "item")
        if finer is not None:
            whole, part = table.references([own, finer])
            better = part if contents.fixed_within(table, own, finer) else f"{whole}+{part}"
            return Unsettled(
                f"{table.place()}: {quoted(part)} seems to split each {quoted(whole)} into several {role}s.",
                suggestions=[suggestion(f"these are the {role}s", **{role: better}), _spelt_out(Reading(table, roles))],
            )
    return None


def _repeats(table: RawTable, roles: Roles) -> InputError | None:
    """Most rows would be dropped as repeats; or many would, and another column tells them apart."""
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
    # A column that was only guessed to be a question may be a part of the item's name instead.
    guessed = set(roles.values[:-1]) if roles.doubt and not roles.values_given else set()
    unused = [c for c in range(len(table.columns)) if c in guessed or c not in roles.taken() | header.ignored]

    def tells_apart(column: int) -> bool:
        name, values = table.columns[column], count(answered, column)
        if values > 0.85 * rows or count(answered, *key, column) < rows:
            return False
        if values * kept == rows >= 2 * ENOUGH_ROWS and not words.mentions(name, ("attempt", "version", *words.REMARK)):
            return True  # Everything was judged on each occasion, which is a design and no resubmission.
        is_incidental = words.mentions(name, (*words.OCCASION, *words.REPEAT, *words.REMARK, *words.TIME, *words.ASIDE))
        return not is_incidental and (column not in guessed or words.mentions(name, words.ITEM_HINTS))

    telling = list(filter(tells_apart, [*unused, *filter(None, [roles.extras.get("time")])]))
    if 2 * kept >= rows and not telling:
        return None
    names = [quoted(table.columns[one]) if isinstance(one, int) else "the file" for one in (roles.rater, roles.item)]
    cause = f"with {names[0]} as the rater and {names[1]} as the item, "
    cause += f"{rows - kept:,} of {counted(rows, 'row')} would be dropped as repeats"
    cause += (
        f", although {listed(table.columns[column] for column in telling[:1])} tells them apart." if telling else "."
    )
    ways = [suggestion("only the latest repeat counts", duplicates="last")]
    ways += [suggestion(f"each {quoted(table.columns[c])} is a task", task=table.reference(c)) for c in telling[:1]]
    return Unsettled(f"{table.place()}: {cause}", suggestions=ways)


def _identity(reading: Reading) -> tuple[Any, ...]:
    table, roles = reading
    told = (getattr(table.options, name) for name in ("missing", "outcomes", "duplicates", "levels", "lower_is_better"))
    return table.columns, replace(roles, doubt=0, values_given=False), *told


def _spelt_out(reading: Reading) -> dict[str, Any]:
    """The options that ask for a reading by name."""
    table, roles = reading
    if roles.layout == "long":
        ids = {role: table.reference(one) for role in ("rater", "item") if isinstance(one := getattr(roles, role), int)}
        return suggestion("a row for each judgement", layout="long", **ids)
    return suggestion(f"the columns are {roles.layout.removesuffix('-columns')}s", layout=roles.layout)
