"""Tables with several reviews to a row, such as `Paper, Reviewer 1, Score 1, Reviewer 2, Score 2`."""

import re
from collections import defaultdict

import numpy as np

from peerrank.data import vocabulary as words
from peerrank.io.plain import contents
from peerrank.io.table.model import NewColumn, RawTable

_NUMBERED = re.compile(r"(\D*?)[ _#-]*(\d{1,3})(?!\d)[ _:-]*(.*)")
_RATERS = (*words.RATER, "reader", "examiner", "teacher", "expert")
_JUDGEMENTS = (*words.SCORE, *words.RANK, *words.LABEL)


def one_review_a_row(table: RawTable) -> RawTable:
    """The table with its numbered groups of columns one below the other, or as it is if it has no such groups."""
    groups = (_groups(table) or _named_groups(table)) if _may_reshape(table) else {}
    if not groups:
        return table
    slots = list(zip(*groups.values(), strict=True))
    used = np.column_stack([np.any([table.coded(column).codes >= 0 for column in slot], axis=0) for slot in slots])
    rows, slot_of_row = np.nonzero(used)
    shared = [column for column in range(len(table.columns)) if all(column not in slot for slot in slots)]
    # A plain `Grade` beside `Score 1` and `Score 2` is the item's result, and no reviewer's.
    columns = [
        one._replace(name=f"{one.name} of the row") if words.meaning(one.name)[0] in _JUDGEMENTS else one
        for one in table.kept(rows, shared)
    ]
    for name, own in groups.items():
        columns.append(NewColumn(name, np.stack(list(map(table.objects, own)))[slot_of_row, rows], own))
    dropped = {**table.dropped, "blank": used.size - len(rows)} if len(rows) < used.size else table.dropped
    return table.reshaped(rows, columns, dropped)


def _may_reshape(table: RawTable) -> bool:
    """Options that speak of the columns as they stand leave them so."""
    options = table.options
    given = [str(name) for name in (options.task, options.item, options.author, *options.value) if name is not None]
    return options.layout is None and options.rater is None and not any(re.search(r"\d", name) for name in given)


def _groups(table: RawTable) -> dict[str, list[int]]:
    """The columns of each name, by number. Empty unless every review has a rater and a judgement."""
    numbered: dict[str, list[tuple[int, int]]] = defaultdict(list)
    for column, name in enumerate(table.columns):
        if found := _NUMBERED.fullmatch(words.with_ordinal_last(name[:200])):
            before, number, after = found.groups()
            plain = f"{before} {after}".strip()
            of_rater = words.meaning(before)[0] in _RATERS and words.meaning(plain)[0] not in _RATERS
            numbered[after if of_rater else plain].append((int(number), column))
    numbers = {name: sorted(number for number, _ in own) for name, own in numbered.items()}
    raters, judgements = ([n for n in numbers if words.meaning(n)[0] in known] for known in (_RATERS, _JUDGEMENTS))
    if not (raters and judgements):
        return {}
    wanted = sorted(set(numbers[raters[0]]))
    if len(wanted) < 2 or any(numbers[name] != wanted for name in (*raters, *judgements)):
        return {}
    return {name: [column for _, column in sorted(own)] for name, own in numbered.items() if numbers[name] == wanted}


def _named_groups(table: RawTable) -> dict[str, list[int]]:
    """`Supervisor, Supervisor mark, Examiner, Examiner mark`. Unlike labels, the people of one row never match."""
    place = {words.words_in(name): column for column, name in enumerate(table.columns)}
    slots = {
        place[name[:-1]]: column
        for name, column in place.items()
        if name[1:]
        and name[-1] in _JUDGEMENTS
        and name[:-1] in place
        and not contents.is_numeric(table, place[name[:-1]])
    }
    if len(slots) < 2 or not all(
        words.names_a_rater(name) or words.mentions(name, words.RATER_HINTS)
        for name in (table.columns[c] for c in slots)
    ):
        return {}
    people = np.sort([contents.first_texts(table, column) for column in slots], axis=0)
    if ((people[:-1] == people[1:]) & (people[1:] != "")).any():
        return {}
    return {"rater": list(slots), words.words_in(table.columns[next(iter(slots.values()))])[-1]: list(slots.values())}
