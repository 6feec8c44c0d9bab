"""Long tables under any names: a rater and an item, which both repeat, together tell the rows apart."""

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np

from peerrank.data import vocabulary as words
from peerrank.io.plain import choosing, contents
from peerrank.io.plain.contents import ENOUGH_ROWS, count
from peerrank.io.plain.proposals.support import LIKELY, MOST_COLUMNS, POSSIBLE, RIVAL, SURE, Proposal, Support, proposal
from peerrank.io.plain.roles import VALUES, Header, Roles
from peerrank.io.plain.sides import marks_of
from peerrank.io.table.model import RawTable
from peerrank.wording import quoted

_SURPRISING = 3
"""Columns that would repeat each other this often by chance, and do not, belong to the design."""


class _Id(NamedTuple):
    """A column that may hold ids. It is 2 `as_rater` or `as_item` if it is named so, and 1 if it hints at that."""

    column: int
    as_rater: int
    as_item: int
    repeat_chance: float
    """That two rows hold the same value."""


def may_be_long(table: RawTable, named: Roles | None) -> bool:
    """Whether another rater and item are worth seeking: there are none, or the item is a row's id or a person."""
    if named is None or table.options.item or len(table) < ENOUGH_ROWS:
        return named is None
    if named.layout == "rater-columns":
        return named.doubt > 1 and not all(words.names_a_rater(table.columns[column]) for column in named.values)
    if named.layout == "item-columns":
        return not contents.rows_differ(table, [named.task, named.rater], mostly=True)
    if not (named.layout == "long" and isinstance(named.rater, int) and isinstance(named.item, int)):
        return False
    return _is_person(table, named.item) or len(table.distinct(named.item).values) == len(table)


def _is_person(table: RawTable, column: int) -> bool:
    return words.meaning(table.columns[column])[0] in words.AUTHOR + words.PERSON


def keys(header: Header, named: Roles | None) -> Iterator[Proposal]:
    table, roles = header.table, header.roles
    judged = named.values if named else []
    if named and _rows_are_responses(header, named):
        judged = [column for column in judged if not words.mentions(table.columns[column], words.ITEM_HINTS)]
    ids = _possible_ids(header, judged)
    raters = [one for one in ids if roles.rater in (None, one.column) and (one.as_item < 2 or one.as_rater == 2)]
    raters = [one for one in raters if not words.mentions(table.columns[one.column], words.OCCASION + words.REPEAT)]
    raters = [one for one in raters if one.as_rater] or ([] if named else raters)
    items = [one for one in ids if one.as_rater < 2]
    given = [one for one in items if roles.item in (None, one.column)]
    found: list[tuple[_Id, ...]] = [(rater, item) for rater in raters for item in given if _is_key(header, rater, item)]
    if named and named.layout == "long" and count(table, named.item) < len(table):
        # A person stands for their work only if they have one piece of it.
        finer = (key for key in found if count(table, key[1].column) > count(table, named.item))
        found = [key for key in finer if contents.fixed_within(table, named.item, key[1].column)]  # type: ignore[arg-type]
    if not named:
        found = [(*key, *_finer(table, key, items)) for key in found]
    if not (found or named):
        twos = [two for two in combinations(items, 2) if two[0] in given or two[1] in given]
        twos = [(a, b) for a, b in twos if (a.as_item and b.as_item) or count(table, a.column, b.column) < len(table)]
        found = [(rater, *two) for two in twos for rater in raters[:3] if _is_key(header, rater, *two)]
    found = list({(key[0], frozenset(key)): key for key in found[::-1]}.values())[::-1]
    found = [key for key in found if not any(_is_alias(table, key, other) for other in found)]

    def merit(key: tuple[_Id, ...]) -> tuple[int, bool]:
        is_measure = any(contents.is_numeric(table, one.column) and not one.as_rater + one.as_item for one in key)
        return key[0].as_rater + min(one.as_item for one in key[1:]), not is_measure

    # There are usually more items than raters.
    found.sort(key=lambda key: (merit(key), key[0].repeat_chance >= key[1].repeat_chance), reverse=True)
    for place, (rater, *item) in enumerate(found[:4]):
        is_clear = not place and len(table) >= ENOUGH_ROWS and all(merit(key) < merit(found[0]) for key in found[1:])
        is_named = rater.as_rater and (len(item) == 1 or all(one.as_item or _is_numbered(table, one) for one in item))
        support = LIKELY if is_clear and is_named else POSSIBLE
        if named is None or (support and item[0].as_item):
            columns = [one.column for one in sorted(item, key=lambda one: -one.as_item)]
            yield from _readings(table, rater.column, columns, support if named is None else _against(header, named))


def _rows_are_responses(header: Header, named: Roles) -> bool:
    """Of a form, in which a numbered item may have been taken for one more column of judgements."""
    return named.layout == "item-columns" or (isinstance(named.item, int) and header.stems[named.item] in words.TIME)


def _is_numbered(table: RawTable, part: _Id) -> bool:
    """Unlike the names of criteria, which must not be pooled."""
    return all(any(map(str.isdecimal, cell)) for cell in contents.filled(table, part.column)[:50]) and (
        contents.common_word(table, part.column) not in ("q", "c", *words.QUESTION)
    )


def _finer(table: RawTable, key: tuple[_Id, ...], items: list[_Id]) -> list[_Id]:
    others = [one.column for one in items if one not in key]
    column = contents.finer(table, key[1].column, [key[0].column], others, of_items=True)
    return [one for one in items if one.column == column]


def _against(header: Header, named: Roles) -> Support:
    """How a named key stands against a reading in which each row is an item or a rater of its own."""
    if named.layout == "long":
        return RIVAL if isinstance(named.item, int) and header.stems[named.item] in words.ITEM else SURE
    criteria = sum(words.names_a_criterion(header.table.columns[column]) for column in named.values)
    return SURE if _rows_are_responses(header, named) or 2 * criteria > len(named.values) else RIVAL


def _possible_ids(header: Header, judged: list[int]) -> list[_Id]:
    """The columns whose values repeat and are filled in throughout."""
    table, roles = header.table, header.roles
    given = [column for column in (roles.rater, roles.item) if isinstance(column, int)]
    found = []
    for column in [*given, *header.free()[: 4 * MOST_COLUMNS]]:
        name, (codes, ids) = table.columns[column], table.coded(column)
        is_other = header.stems[column] in (*VALUES, *words.GOLD, *words.TIME, *words.COUNT) or column in judged
        is_other &= not (header.stems[column] in ("response", "answer") and contents.is_quoted_text(table, column))
        is_other &= header.stems[column] != "code" or column in judged
        is_other |= words.is_aside(name) or words.names_a_time(name)
        is_other |= (
            contents.is_numeric(table, column)
            and not contents.are_counts(table, [column])
            and not words.names_an_id(name)
        )
        if column in given or (not is_other and 1 < len(ids) <= 0.85 * len(table) and np.mean(codes < 0) < 0.1):
            sizes = np.bincount(codes + 1)
            chance = float(sizes @ (sizes - 1)) / max(len(table) * (len(table) - 1), 1)
            as_rater = 2 if column == roles.rater else _affinity(table, column, words.RATER, words.RATER_HINTS)
            as_item = 2 if column == roles.item else _affinity(table, column, words.ITEM, words.ITEM_HINTS)
            found.append(_Id(column, 0 if column == roles.item else as_rater, as_item, chance))
    return found[:MOST_COLUMNS]


def _affinity(table: RawTable, column: int, sure: tuple[str, ...], hints: tuple[str, ...]) -> int:
    name = table.columns[column]
    if words.meaning(name)[0] in sure:
        return 2
    is_about = (
        len(found := words.words_in(name)) > 1
        and found[-1] in words.ATTRIBUTE
        and found[0] != "from"
        and sure is words.RATER
    )
    if (
        is_about
        or words.mentions(name, (*words.SCORE, "label"))
        or (sure is words.RATER and words.names_a_rater(name) and words.words_in(name)[-1].isdecimal())
    ):
        return 0
    is_any_id = sure is words.ITEM and words.names_an_id(name) and not words.mentions(name, words.RATER_HINTS)
    return int(is_any_id or words.mentions(name, hints) or contents.common_word(table, column) in hints)


def _is_key(header: Header, rater: _Id, *item: _Id) -> bool:
    """The less the names say, the more surprising it must be that no two rows match in these columns."""
    table, roles, own = header.table, header.roles, [rater.column, *(one.column for one in item)]
    task, listing = roles.task or header.first(words.TASK[1:]), header.first(words.QUESTION)
    within = [c for c in (task, listing) if not (isinstance(c, int) and _is_any_id(table, c, c == task))]
    within.append(roles.extras.get("question"))
    repeats = len(table) - count(table, *own, *within)
    names = [table.columns[column] for column in sorted(own[:2])]
    are_twins = marks_of(*names) and (len(words.words_in(names[0])) > 1 or contents.share_values(table, own[:2]))
    if are_twins or len(set(own)) < len(own) or repeats > 0.1 * len(table):
        return False
    expected = len(table) * (len(table) - 1) / 2 * np.prod([one.repeat_chance for one in (rater, *item)])
    unnamed = [one for one in (rater, *item) if not (one.as_rater if one is rater else one.as_item)]
    measures = sum(contents.is_numeric(table, one.column) for one in unnamed)
    return not unnamed or (4 * repeats <= expected and expected >= _SURPRISING * measures / 2)


def _is_any_id(table: RawTable, column: int, is_task: bool) -> bool:
    """A `question_id` is a prompt, and so a part of an item. An `AssignmentId` may be each row's own."""
    return words.names_an_id(table.columns[column]) and (not is_task or count(table, column) == len(table))


def _is_alias(table: RawTable, key: tuple[_Id, ...], other: tuple[_Id, ...]) -> bool:
    """Whether `other` says the same through better columns, as an item's id does beside its text."""
    if len(key) != len(other):
        return False
    changed = [(a.column, b.column) for a, b in zip(key, other, strict=True) if a != b]
    own, better = ([(one.as_rater + one.as_item, -one.column) for one in ids] for ids in (key, other))
    is_turned = {one.column for one in key} == {one.column for one in other}
    return (
        better > own
        and not is_turned
        and all(count(table, a, b) == count(table, a) == count(table, b) for a, b in changed)
    )


def _readings(table: RawTable, rater: int, item: list[int], support: Support) -> Iterator[Proposal]:
    """A third column of a key may be a part of the item's name, a question, or an occasion."""
    ids = {"rater": table.reference(rater), "item": table.reference(item[0])}
    names = [quoted(table.columns[column]) for column in (rater, *item)]
    if len(item) == 1:
        yield proposal(support, f"{names[0]} judged {names[1]}", **ids)
        return
    third, cells = table.reference(item[1]), contents.filled(table, item[1])
    as_task = proposal(POSSIBLE, f"each {names[2]} is a task of its own", **ids, task=third)
    if words.mentions(table.columns[item[1]], words.OCCASION + words.REPEAT):
        yield from [as_task, proposal(POSSIBLE, "a rater's repeats are averaged", **ids, duplicates="mean")]
        return
    are_criteria = 2 * sum(map(words.names_a_criterion, cells)) >= len(cells)
    are_criteria |= words.mentions(table.columns[item[1]], words.QUESTION_HINTS)
    are_criteria &= not words.names_an_id(table.columns[item[1]])
    if _are_compared(table, item):
        support = POSSIBLE
    joined = {**ids, "item": "+".join(map(str, table.references(sorted(item))))}
    yield Proposal(POSSIBLE if are_criteria else support, f"{names[1]} and {names[2]} together name the item", joined)
    yield proposal(LIKELY if are_criteria else POSSIBLE, f"each {names[2]} is a question", **ids, question=third)
    yield as_task


def _are_compared(table: RawTable, item: list[int]) -> bool:
    """Beside `system_a` and `system_b`, a `preference` judges one against the other, and not the two together."""
    are_twins = marks_of(*(table.columns[column] for column in sorted(item)))
    return bool(are_twins) and any(words.mentions(name, (*words.WON, "preference")) for name in table.columns)


def last_resorts(header: Header) -> Iterator[Proposal]:
    """Judgements under a name that suggests none, and raters who are not named."""
    table = header.table
    if not (choosing.candidates(header) or header.named(VALUES)):
        for column in header.free()[::-1][:MOST_COLUMNS]:
            if contents.filled(table, column) and header.stems[column] not in (*words.RATER, *words.ITEM):
                meaning = f"{quoted(table.columns[column])} holds the judgements"
                yield proposal(POSSIBLE, meaning, value=[table.reference(column)])
    if header.roles.rater is None and header.first(words.RATER) is None:
        yield proposal(POSSIBLE, "each row is a judgement by a rater who is not named", layout="long")
        items = sorted(_possible_ids(header, []), key=lambda one: (-one.as_item, one.repeat_chance))
        for one in items[:1] if header.roles.item is None else ():
            meaning = f"each row is a judgement of {quoted(table.columns[one.column])} by a rater who is not named"
            yield proposal(POSSIBLE, meaning, layout="long", item=table.reference(one.column))
