"""The columns that the user's options name."""

from contextlib import suppress

from peerrank.data import vocabulary as words
from peerrank.data.names import folded
from peerrank.data.reading import FILE_NAME, ROW_NUMBER, SHEET_NAME, THE_ITEM
from peerrank.errors import InputError
from peerrank.io.table.model import RawTable
from peerrank.options import ColumnRef

_NAMES_OF_DATA_IN_MEMORY = ("DataFrame", "records", "array")
"""What a table is called if it came from no file."""


class GivenRoles:
    """The roles that options such as `--rater` give to the columns of a table.

    Making one raises InputError if a column is not there, or is given two roles.
    """

    def __init__(self, table: RawTable, *, with_values: bool = True) -> None:
        self._table = table
        options = table.options
        self.columns: dict[str, list[int]] = {}
        """The positions of the columns that have each role."""
        self.origins: dict[str, str] = {}
        """The roles that are given to no column, as in `--rater @file`."""
        self.questions: list[ColumnRef] = []
        """The names in `--value` that are no columns, but questions that a column such as `criterion` lists."""
        self.facets: list[int] = []
        """The columns of `--facet`. They take no other role, even if they are named like `task` or `criterion`."""
        self.ignored = [table.pick(name, "--ignore") for name in options.ignore]
        for role in ("task", "rater", "item", "author", "question", "weight"):
            wanted = getattr(options, role)
            if wanted is not None:
                self._look_up(role, wanted)
        if options.sides:
            self.columns["left"] = [table.pick(options.sides[0], "--sides")]
            self.columns["right"] = [table.pick(options.sides[1], "--sides")]
        self._look_up_facets()
        if with_values:
            self._look_up_values()
        if "author" in self.columns and self.columns["author"] == self.columns.get("item"):
            del self.columns["author"]
            self.origins["author"] = THE_ITEM
        self._refuse_two_roles()

    def _refuse_two_roles(self) -> None:
        # Both sides may be in one column, as `oak vs elm`.
        taken = [column for role, columns in self.columns.items() for column in columns if role != "right"]
        taken += [column for column in self.columns.get("right", []) if column not in self.columns["left"]]
        taken += set(self.facets)
        if len(set(taken)) < len(taken):
            raise self._table.error("one column cannot have two roles.", column=max(taken, key=taken.count))

    def _look_up(self, role: str, wanted: ColumnRef) -> None:
        table = self._table
        if wanted in (FILE_NAME, SHEET_NAME) and role in ("task", "rater"):
            has_name = bool(table.sheet) if wanted == SHEET_NAME else table.name not in _NAMES_OF_DATA_IN_MEMORY
            if not has_name:
                raise table.error(f"--{role} {wanted} does not apply, as there is no such name.")
            self.origins[role] = str(wanted)
        elif wanted == ROW_NUMBER and role == "item":
            self.origins[role] = ROW_NUMBER
        else:
            parts = self._split_names(wanted) if role in ("rater", "item") else [wanted]
            self.columns[role] = [table.pick(part, f"--{role}") for part in parts]

    def _look_up_facets(self) -> None:
        for name in self._table.options.facet:
            with suppress(InputError):  # Its levels may be columns. `io.facets` stops at a name that fits nothing.
                self.facets.append(self._table.pick(name, "--facet"))
        # `io.facets` adds the level to each item's id, so `--item candidate+station` must not add it too.
        if rest_of_item := [column for column in self.columns.get("item", []) if column not in self.facets]:
            self.columns["item"] = rest_of_item

    def _split_names(self, wanted: ColumnRef) -> list[ColumnRef]:
        """Split `A+B` or `A,B`, unless that is a column's own name."""
        if not isinstance(wanted, str) or any(wanted.casefold() in name.casefold() for name in self._table.columns):
            return [wanted]
        return [part.strip() for part in wanted.split("+" if "+" in wanted else ",")]

    def _look_up_values(self) -> None:
        """Sort the names in `--value` into columns and listed questions."""
        table = self._table
        if not table.options.value:
            return
        named = [place for place, name in enumerate(table.columns) if words.meaning(name)[0] in words.QUESTION]
        question_columns = self.columns.get("question", named)
        listed_questions = set(map(folded, table.coded(question_columns[0]).ids)) if question_columns else set()
        columns = []
        for wanted in table.options.value:
            try:
                if folded(str(wanted)) in listed_questions:
                    self.questions.append(wanted)
                else:
                    columns.append(table.pick(wanted, "--value"))
            except InputError:
                if not question_columns:
                    raise
                # The name may be a part of a question's. It is looked up once the questions have been read.
                self.questions.append(wanted)
        if columns:
            self.columns["value"] = list(dict.fromkeys(columns))
