"""A reading in the making. It starts from the user's options, and a generator gives the other columns their roles."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from copy import copy
from typing import Any

from peerrank.data import vocabulary as words
from peerrank.data.reading import FILE_NAME, NOT_USED, ROW_NUMBER, SHEET_NAME, Outcome, Reading, Step, Use, ValueKind
from peerrank.errors import InputError
from peerrank.io.plain import hints
from peerrank.io.plain.given import GivenRoles
from peerrank.io.plain.nested import LIST_PLACE
from peerrank.io.plain.profile import Column
from peerrank.io.plain.suggest.candidate import Candidate, Support
from peerrank.io.plain.unused import BOOKKEEPING, IGNORED, NOT_IN_LAYOUT, why_no_judgement
from peerrank.io.plain.views import View

_NAMES_OF_ROLES = frozenset((*words.TASK, *words.RATER, *words.ITEM, *words.QUESTION, *words.TIME))
"""A column with one of these names may have its role even though an option such as `--by` names it too."""


class Draft:
    """The roles that the columns of a view have so far.

    A column has a role, or has been ruled out with a reason, or is still free. `rule_out` and the methods whose names
    start with `assign` change the draft, and return nothing. `copy`, `with_role` and `reshaped` return a new draft.
    """

    def __init__(self, view: View, *, with_values: bool = True) -> None:
        """Start from the options. `with_values` is False where `--value` names columns that are yet to be made."""
        self.view = view
        self.profile = view.profile
        self.options = view.profile.options
        given = GivenRoles(view.profile.table, with_values=with_values)
        columns = self.profile.columns
        self.roles: dict[str, list[Column]] = {}
        """The columns that have each role."""
        for role, positions in given.columns.items():
            self.roles[role] = [columns[position] for position in positions]
        self.origins = dict(given.origins)
        """The roles that no column holds, such as {"rater": FILE_NAME}."""
        self.given = frozenset({*self.roles, *self.origins})
        """The roles that the user has settled."""
        self.ruled_out = {columns[position]: IGNORED for position in (*given.ignored, *given.facets)}
        """Why each column that has been ruled out goes unused."""
        self.rule_out([column for column in columns if column.name.endswith(LIST_PLACE)], BOOKKEEPING)
        self.kinds: dict[Column, ValueKind] = {}
        """What the columns of judgements hold, where their names say."""
        self.facets = [columns[position] for position in given.facets]
        """The columns that `--facet` names. A rater may judge an item once at each of their levels."""
        self.context = list(self.facets)
        """Columns that an option such as `--by` names. They are no questions."""
        for name in self.options.context:
            with suppress(InputError):  # It may be a question that a column lists.
                self.context.append(columns[self.profile.table.pick(name, "the column")])

    def copy(self) -> "Draft":
        """Return a draft that can be changed without changing this one."""
        draft = copy(self)
        draft.roles = dict(self.roles)
        draft.origins = dict(self.origins)
        draft.ruled_out = dict(self.ruled_out)
        draft.kinds = dict(self.kinds)
        return draft

    def with_role(self, role: str, columns: Iterable[Column]) -> "Draft":
        """Return a copy in which these columns have this role."""
        draft = self.copy()
        draft.assign(role, columns)
        return draft

    def reshaped(self, step: Step, **options: Any) -> "Draft":
        """Return a draft of the view after one more step, with the roles of the columns that it still has."""
        draft = self.copy()
        draft.view = self.view.reshaped(step, **options)
        draft.profile = draft.view.profile
        by_name = {column.name: column for column in draft.profile.columns}
        draft.roles = {}
        for role, columns in self.roles.items():
            if all(column.name in by_name for column in columns):
                draft.roles[role] = [by_name[column.name] for column in columns]
        draft.ruled_out = {by_name[old.name]: reason for old, reason in self.ruled_out.items() if old.name in by_name}
        draft.facets = [by_name[column.name] for column in self.facets if column.name in by_name]
        draft.context = [by_name[column.name] for column in self.context if column.name in by_name]
        return draft

    def has(self, role: str) -> bool:
        """Tell whether a column or an origin has this role."""
        return role in self.roles or role in self.origins

    def key(self, *roles: str) -> list[Column]:
        """Return the columns of these roles, with the profile's virtual ones for a file's name and a row's number."""
        virtual = {FILE_NAME: self.profile.file, SHEET_NAME: self.profile.file, ROW_NUMBER: self.profile.row}
        columns = []
        for role in roles:
            origin = self.origins.get(role, "")
            columns += [virtual[origin]] if origin in virtual else self.roles.get(role, [])
        return columns

    def item_key(self) -> list[Column]:
        """Return the columns that say what a judgement is of: the item, its task, the question and any facets."""
        return [*self.key("item", "task", "question"), *self.facets]

    def is_ignored(self, column: Column) -> bool:
        """Tell whether `--ignore` or `--facet` keeps the column from every role."""
        return self.ruled_out.get(column) == IGNORED

    def free_columns(self) -> list[Column]:
        """Return the columns that have no role and have not been ruled out."""
        taken = set(self.ruled_out).union(*self.roles.values())
        taken.update(column for column in self.context if column.stem not in _NAMES_OF_ROLES)
        return [column for column in self.profile.columns if column not in taken]

    def columns_named(self, stems: Sequence[str]) -> list[Column]:
        """Return the free columns whose names have one of these stems, the likeliest first."""
        named = [column for column in self.free_columns() if column.stem in stems]
        return sorted(named, key=lambda column: (stems.index(column.stem), column.ending_rank))

    def possible_judgements(self) -> list[Column]:
        """Return the free columns that nothing keeps from holding judgements."""
        return [column for column in self.free_columns() if not why_no_judgement(column)]

    def assign(self, role: str, columns: Iterable[Column]) -> None:
        """Give a role to these columns, if there are any. A virtual column becomes an origin."""
        columns = list(columns)
        if columns == [self.profile.row]:
            self.origins[role] = ROW_NUMBER
        elif columns == [self.profile.file]:
            self.origins[role] = self.view.table_origin or FILE_NAME
        elif columns:
            self.roles[role] = columns

    def rule_out(self, columns: Iterable[Column], reason: str) -> None:
        """Leave these columns unused. One that has been ruled out before keeps its first reason."""
        self.ruled_out = dict.fromkeys(columns, reason) | self.ruled_out

    def assign_named(self, role: str, stems: Sequence[str]) -> None:
        """Give a role that is still open to the likeliest column with one of these stems."""
        if not self.has(role):
            self.assign(role, self.columns_named(stems)[:1])

    def assign_task(self) -> None:
        """Take a column that is named as the task, unless it is each row's own id, as a crowd's `AssignmentId` is."""
        named = self.columns_named(words.TASK)
        if not named or self.has("task"):
            return
        column = named[0]
        is_id_of_row = words.names_an_id(column.header) and column.never_repeats and column.n_rows > 3
        if not is_id_of_row:
            self.assign("task", [column])

    def assign_weight(self) -> None:
        """Take a column of whole numbers that is named like `count` for how often each row counts."""
        named = self.columns_named(hints.COUNT)
        if named and not self.has("weight") and named[0].holds_counts():
            self.assign("weight", named[:1])

    def assign_title(self) -> None:
        """Take a column of words that is named like `title` or `text` for the item's title."""
        texts = [column for column in self.columns_named(words.TITLE) if not (column.is_empty or column.is_numeric)]
        self.assign("title", texts[:1])

    def finish(
        self,
        layout: Any,
        support: Support,
        meaning: str,
        *,
        doubt: str = "",
        outcomes: Mapping[str, Outcome] | None = None,
        offer_layout: bool = False,
        offer_options: Mapping[str, Any] | None = None,
        offer_roles: Sequence[str] = (),
    ) -> Candidate:
        """Make a candidate of the draft.

        If the gate stops, it offers the candidate as options that the user can add. These are the view's own options,
        then `--layout` if `offer_layout` is set, then `offer_options`, and then an option such as `--rater Name` for
        each of `offer_roles` that the user has not given already.
        """
        reading = Reading(
            columns=self._uses(),
            layout=layout,
            steps=self.view.steps,
            origins=self.origins,
            kinds={column.name: kind for column, kind in self.kinds.items()},
            outcomes=outcomes or {},
            asides=self._asides(),
            sheet=self.profile.table.sheet,
            header_rows=self.view.header_rows,
        )
        offer = dict(self.view.options)
        if offer_layout:
            offer["layout"] = layout
        offer.update(offer_options or {})
        for role in offer_roles:
            if role not in self.given:
                offer.update(self._option_for(role))
        return Candidate(self.view, reading, support, meaning, offer, doubt)

    def _option_for(self, role: str) -> dict[str, Any]:
        """Return the option by which a user asks for this role as the draft has it. It is empty if there is none."""
        references = self.profile.table.references([column.position for column in self.roles.get(role, [])])
        if references and role == "value":
            return {role: references}
        if references:
            return {role: references[0] if len(references) == 1 else "+".join(map(str, references))}
        # There is an option `--item @row`, but none that makes each row a rater.
        if self.origins.get(role) in (FILE_NAME, SHEET_NAME) or (role == "item" and self.has(role)):
            return {role: self.origins[role]}
        return {}

    def _uses(self) -> tuple[Use, ...]:
        """List the columns in the table's order, except that those of one role keep the order they were given in."""
        role_of = dict.fromkeys(self.context, "context")
        for role, columns in self.roles.items():
            role_of.update(dict.fromkeys(columns, role))
        # Each place that a role has in the table is filled with the next of its columns in the draft's order.
        in_given_order = {}
        for role, columns in self.roles.items():
            in_given_order[role] = iter([column for column in columns if role_of[column] == role])

        default_reason = "not chosen by --value" if "value" in self.given else NOT_IN_LAYOUT
        uses = []
        for column in self.profile.columns:
            if column not in role_of:
                reason = self.ruled_out.get(column) or why_no_judgement(column) or default_reason
                uses.append(Use(column.name, NOT_USED, reason))
                continue
            role = role_of[column]
            next_of_role = next(in_given_order[role]) if role in in_given_order else column
            uses.append(Use(next_of_role.name, role))
        return tuple(uses)

    def _asides(self) -> tuple[str, ...]:
        """Name the questions that are about the rater, such as `Confidence`, unless there are no others."""
        if "question" in self.roles:
            names = list(self.profile.every_row.coded(self.roles["question"][0]).ids)
        else:
            names = [column.name for column in self.roles.get("value", [])]
        asides = tuple(filter(words.is_aside, names))
        return asides if len(asides) < len(names) else ()
