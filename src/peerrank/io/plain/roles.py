"""What each column of a table holds, as far as the user's options and the header tell."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from peerrank.data import vocabulary as words
from peerrank.errors import InputError
from peerrank.io.advice import suggestion
from peerrank.io.options import FILE_NAME, SHEET_NAME, Layout
from peerrank.io.table.model import NewColumn, RawTable
from peerrank.wording import listed

ROW_NUMBER = "@row"
NOBODY = "@nobody"
"""The one rater of pairs whose raters are not given."""

NAME_THEM = "Name them with --item, --rater and --value, or give --layout if each rater or item has a column"

_SURE_IDS = (*words.TASK, *words.RATER, *words.ITEM, *words.QUESTION, *words.TIME)

VALUES = (*words.SCORE, *words.RANK, *words.LABEL, *words.VALUE, *words.COLLECTIONS)

Origin = int | str | None
"""A column, or FILE_NAME, SHEET_NAME, ROW_NUMBER or NOBODY."""


class ColumnsNotRecognised(InputError):
    """A table was read, but its header does not say which columns hold the items, raters and values."""

    code = "columns_not_recognised"


@dataclass(kw_only=True)
class Roles:
    layout: Layout | Literal["pairs"] = "long"
    shape: Layout | None = None
    """The layout of counts that the table had, before it was reshaped to this one."""
    task: Origin = None
    rater: Origin = None
    item: Origin = None
    values: list[int] = field(default_factory=list)
    """The questions of a long table; the raters, items or ranks of a wide one; the outcomes of pairs."""
    values_given: bool = False
    """`--value` named these columns, as against questions that a column lists."""
    sides: tuple[int, int] | None = None
    """The two items of a pair. With no outcome column, the first is the winner."""
    extras: dict[str, int] = field(default_factory=dict)
    """The columns for "author", "question", "list", "time", "gold", "title", "tie", "weight", "cluster", the
    "start" and "end" of a span, and the "score" beside a rank."""
    doubt: int = 0
    """How many roles were told from the cells, because the header did not name them."""
    detected: bool = False
    """They were found in a plain table, and not laid down by a format."""
    header_guessed: bool = False
    shown_in_order: bool = True
    """The first of the `sides` was shown on the left, which a row that sums up many meetings does not say."""

    @property
    def anonymous(self) -> bool:
        return self.rater in (ROW_NUMBER, NOBODY)

    def taken(self) -> set[Origin]:
        return {self.task, self.rater, self.item, *self.values, *(self.sides or ()), *self.extras.values()}


class Header:
    """Hands each column of a table to at most one role."""

    def __init__(self, table: RawTable) -> None:
        self.table = table
        self.roles = Roles()
        meanings = [words.meaning(name) for name in table.columns]
        self.stems = [stem for stem, _ in meanings]
        self._sureness = [sureness for _, sureness in meanings]
        self._take_options()
        self.ignored = {table.pick(name, "--ignore") for name in table.options.ignore}
        item = self.roles.item
        self.parts_of_item = set(table.made_of[item]) if table.parent and item == len(table.parent.columns) else set()
        self.context = set()
        for name in table.options.context:
            with suppress(InputError):  # It may be a question that a column lists.
                self.context.add(table.pick(name, "the column"))

    def free(self) -> list[int]:
        taken = self.roles.taken() | self.ignored | self.parts_of_item
        taken |= {column for column in self.context if self.stems[column] not in _SURE_IDS}
        return [column for column in range(len(self.stems)) if column not in taken]

    def named(self, names: tuple[str, ...]) -> list[int]:
        """The free columns that bear one of these names, the likeliest first."""
        if set(names).isdisjoint(self.stems):
            return []
        found = [column for column in self.free() if self.stems[column] in names]
        return sorted(found, key=lambda column: (names.index(self.stems[column]), self._sureness[column]))

    def first(self, *lists: tuple[str, ...]) -> int | None:
        return next((found[0] for found in map(self.named, lists) if found), None)

    def only(self, names: tuple[str, ...], option: str) -> int | None:
        """Like `first`, but two synonyms in one header, such as grader and reviewer, are for the user to settle."""
        found = self.named(names)
        rivals = [column for column in found if self.stems[column] != self.stems[found[0]] != names[0]]
        rivals += [column for column in found[1:] if self.table.columns[column] == self.table.columns[found[0]]]
        if rivals:
            both = listed(self.table.columns[column] for column in (found[0], *rivals))
            raise InputError(
                f"{self.table.place()}: the columns {both} could each be the {names[0]}. Choose with {option}.",
                code="ambiguous_columns",
                suggestions=[suggestion("", **{option[2:]: self.table.reference(one)}) for one in (found[0], *rivals)],
            )
        return found[0] if found else None

    def task(self) -> Origin:
        """An id that no two rows share, as a crowd's `AssignmentId`, is no task."""
        if self.roles.task is not None or (column := self.only(words.TASK, "--task")) is None:
            return self.roles.task
        is_unique = len(self.table.distinct(column).values) == len(self.table) > 3
        return None if is_unique and words.names_an_id(self.table.columns[column]) else column

    def add_extra(self, role: str, names: tuple[str, ...]) -> None:
        if role not in self.roles.extras and (column := self.first(names)) is not None:
            self.roles.extras[role] = column

    def unrecognised(self, cause: str, remedy: str) -> ColumnsNotRecognised:
        columns = listed(self.table.columns, 30)
        return ColumnsNotRecognised(f"{self.table.place()}: {cause}. The columns are {columns}. {remedy}.")

    def _take_options(self) -> None:
        table, roles, options = self.table, self.roles, self.table.options
        given = []
        for role in ("task", "rater", "item", "author", "question", "weight"):
            wanted = getattr(options, role)
            if wanted is None:
                continue
            if wanted in (FILE_NAME, SHEET_NAME) and role in ("task", "rater"):
                if not (table.sheet if wanted == SHEET_NAME else table.name not in ("DataFrame", "records", "array")):
                    raise table.error(f"--{role} {wanted} does not apply, as there is no such name.")
                setattr(roles, role, wanted)
            elif role in ("author", "question", "weight"):
                roles.extras[role] = table.pick(wanted, f"--{role}")
            else:
                given.append(table.pick(wanted, f"--{role}"))
                setattr(roles, role, given[-1])
        if options.sides:
            roles.sides = table.pick(options.sides[0], "--sides"), table.pick(options.sides[1], "--sides")
            given += roles.sides
        if len(set(given)) < len(given):
            raise table.error("one column cannot have two roles.", column=max(given, key=given.count))


def with_joined_item(table: RawTable) -> RawTable:
    """Where `--item` names several columns, as `A+B` or `A,B`, the table with one more that joins them."""
    wanted = table.options.item
    if not isinstance(wanted, str) or any(wanted.casefold() in name.casefold() for name in table.columns):
        return table
    names = wanted.split("+") if "+" in wanted else wanted.split(",")
    if len(names) < 2:
        return table
    columns = [table.pick(name.strip(), "--item") for name in names]
    ids = [" / ".join(parts) if all(parts) else "" for parts in zip(*map(table.texts, columns), strict=True)]
    return table.with_column(NewColumn(wanted, np.array(ids, dtype=object), columns))
