"""Ids and labels that differ only in case, spacing, the width of their letters or a final full stop."""

from collections import defaultdict

import numpy as np

from peerrank.data.ids import Coded, code_names
from peerrank.data.names import folded
from peerrank.wording import counted, quoted

_FULL_WIDTH = {code + 0xFEE0: code for code in range(ord("!"), ord("~") + 1)}


def unify_spelling(column: Coded, noun: str, judged_by: Coded | None = None) -> tuple[Coded, list[str]]:
    """Give each group of look-alikes its commonest spelling, and warn.

    If one rater in `judged_by` judged two look-alikes, case matters in these ids, and all stay as they are.
    """
    groups = _look_alikes(column.ids.tolist())
    if not groups:
        return column, []
    counts = np.bincount(column.codes + 1, minlength=len(column.ids) + 1)[1:]
    names = column.ids.tolist()
    for group in groups:
        commonest = column.ids[max(reversed(group), key=counts.__getitem__)]
        for code in group:
            names[code] = commonest
    unified = code_names(column.codes, names)
    example = " and ".join(quoted(column.ids[code]) for code in groups[0][:2])
    if judged_by is not None and _meetings(unified, judged_by) < _meetings(column, judged_by):
        return column, [f"The {noun}s {example} differ only in case or spacing. They were kept apart."]
    return unified, [
        f"{counted(len(groups), noun)} had spellings that differ only in case, spacing or the like, such as {example}. "
        "They were read as the same; --exact-ids keeps them apart."
    ]


def _look_alikes(ids: list[str]) -> list[list[int]]:
    joined = "|".join(ids)
    odd = any(mark in joined for mark in "\t\n\r") or any(
        pair[0] in joined and pair in joined + "|" for pair in ("  ", ".|")
    )
    plain = joined.isascii() and not odd
    if plain and (joined == joined.lower() or joined == joined.upper()):
        return []
    keys = list(map(str.lower if plain else _key, ids))
    if len(set(keys)) == len(keys):
        return []
    groups = defaultdict(list)
    for code, key in enumerate(keys):
        groups[key].append(code)
    return [group for group in groups.values() if len(group) > 1]


def _key(name: str) -> str:
    key = folded(name if name.isascii() else name.translate(_FULL_WIDTH))
    return key[:-1] if key.endswith(".") and key[-2:-1].isalpha() else key


def _meetings(items: Coded, raters: Coded) -> int:
    """How many distinct (item, rater) pairs there are. Items may stand in several columns laid end to end."""
    rater = np.resize(raters.codes, len(items.codes))
    return len(np.unique(items.codes * (len(raters.ids) + 1) + rater))
