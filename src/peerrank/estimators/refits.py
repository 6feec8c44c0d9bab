"""Deciding whether a search may begin from an earlier result, where the model can have several optima.

A model that also judges the raters has one optimum for each faction that it could trust. A search that always began
from the last result would stay with the faction that came first, however many judgements later spoke against it. So an
earlier result is used only while the judgements are nearly those of the last fresh search.
"""

from contextlib import suppress
from typing import Any, NamedTuple

MAX_GROWTH = 1.01
"""The factor by which the judgements may grow between fresh searches. A large study so needs few of them."""


class Lineage(NamedTuple):
    """The arguments of a fit, and how many judgements there were at the last fresh search that led to it."""

    columns: dict[str, list[Any]]
    n_searched: int


def follow_lineage(earlier: Lineage | None, columns: dict[str, list[Any]]) -> tuple[Lineage, bool]:
    """Return the lineage of a fit to these `columns`, and whether its search may begin from the `earlier` fit."""
    n_judgements = len(next(iter(columns.values())))
    # The caller may go on to append to their lists.
    copies = {name: column.copy() for name, column in columns.items()}
    if earlier is not None and n_judgements <= MAX_GROWTH * earlier.n_searched and _only_adds_rows(columns, earlier):
        return Lineage(copies, earlier.n_searched), True
    return Lineage(copies, n_judgements), False


def _only_adds_rows(columns: dict[str, list[Any]], earlier: Lineage) -> bool:
    with suppress(ValueError):  # Rankings that are arrays cannot be compared in this way.
        return columns.keys() == earlier.columns.keys() and all(
            columns[name][: len(column)] == column for name, column in earlier.columns.items()
        )
    return False
