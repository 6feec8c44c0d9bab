"""The rows of one question, gathered from every table, with their ids coded."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from peerrank.data.ids import Cells, Coded, constant, stacked
from peerrank.data.questions import DEFAULT_TASK, ItemKey
from peerrank.errors import InputError
from peerrank.io.options import ReadOptions
from peerrank.io.plain.parts import Part
from peerrank.stats.arrays import Bools, Floats, Ints
from peerrank.wording import counted


@dataclass(eq=False)
class Entries:
    name: str
    parts: list[Part]
    ids: dict[str, Coded]
    """The "rater" and "item" of each entry and, where there are any, its "task" and the "other" item of its pair."""
    options: ReadOptions
    warnings: list[str]
    dropped: Counter[str] = field(default_factory=Counter)

    @property
    def holds(self) -> str:
        return next((part.holds for part in self.parts if part.holds), "")

    def has(self, role: str) -> bool:
        return any(role in part.cells for part in self.parts)

    def cells(self, role: str) -> Cells:
        return stacked([part.cells.get(role) or constant("", len(part)) for part in self.parts])

    def usable(self, answered: Bools | None) -> Bools | slice:
        """The entries that have an answer and all their ids. The rest are counted."""
        keep = np.ones(len(self.ids["item"].codes), dtype=bool) if answered is None else answered
        self.dropped["blank"] += len(keep) - int(np.count_nonzero(keep)) + sum(part.blanks for part in self.parts)
        for role, column in self.ids.items():
            if column.codes.min(initial=0) >= 0 or not (nameless := keep & (column.codes < 0)).any():
                continue
            noun, count = "item" if role == "other" else role, int(nameless.sum())
            first = self.error(f"the {noun} is blank", int(np.argmax(nameless)), role)
            if count > 1 and 3 * count > keep.sum():
                raise InputError(f"{first}, as it is in {counted(count - 1, 'other row')}. Fill it in on every row.")
            self.warnings.append(f"{first}. {counted(count, 'judgement')} with no {noun} had to be left out.")
            self.dropped[f"no {noun}"] += count
            keep = keep & ~nameless
        return slice(None) if keep.all() else keep

    def fields(self, chosen: Ints | Bools | slice) -> dict[str, Any]:
        """The ids of the chosen entries, and the details that every kind of question has, as `build_` takes them."""
        ids = {role: column.take(chosen) for role, column in self.ids.items() if role != "other"}
        anonymous = any(part.placed.roles.anonymous for part in self.parts)
        return {**ids, "dropped": dict(+self.dropped), "anonymous": anonymous}

    def times(self) -> Floats:
        times = []
        for part in self.parts:
            table, roles, _ = part.placed
            column = roles.extras.get("time")
            times.append(np.full(len(part), np.nan) if column is None else table.times(column)[part.rows])
        return np.concatenate(times)

    def error(self, cause: str, entry: int, role: str = "value") -> InputError:
        """An error at the place of an entry's value or, for any other role, of its row."""
        for part in self.parts:
            if entry < len(part):
                break
            entry -= len(part)
        return part.error(cause, entry) if role == "value" else part.placed.table.error(cause, int(part.rows[entry]))

    def by_item(self, column: Coded) -> Iterator[tuple[ItemKey, str]]:
        """The distinct values that a column, such as the author's, has for each item."""
        item = self.ids["item"]
        task = self.ids.get("task") or Coded(np.zeros_like(item.codes), np.array([DEFAULT_TASK], dtype=object))
        found = pd.DataFrame({"task": task.codes, "item": item.codes, "value": column.codes}).drop_duplicates()
        tasks, items, values = found[(found >= 0).all(axis=1)].to_numpy().T
        return zip(zip(task.ids[tasks], item.ids[items], strict=True), column.ids[values], strict=True)
