"""What was decided about the tables, for the user to check."""

from collections.abc import Iterator, Sequence

from peerrank.data.names import header_key
from peerrank.io.options import FILE_NAME, SHEET_NAME
from peerrank.io.plain.contents import above_the_rest
from peerrank.io.plain.parts import Placed
from peerrank.io.plain.roles import NOBODY, ROW_NUMBER, Roles
from peerrank.io.table.model import Table
from peerrank.io.table.vocabulary import FULL_MARKS, OCCASION, RATER
from peerrank.wording import listed, quoted

_ORIGINS = {FILE_NAME: "the file's name", SHEET_NAME: "the sheet's name", ROW_NUMBER: "one a row", NOBODY: "not given"}
_LAYOUTS = {
    "rater-columns": "a column per rater",
    "item-columns": "a column per item",
    "rank-columns": "a column per rank",
    "orders": "a ranking per cell",
}


def account(placed: Sequence[Placed]) -> tuple[dict[str, str], list[str]]:
    """The `reading` of the judgements, and warnings about guesses that would matter if they were wrong."""
    choices: dict[str, dict[str, None]] = {}
    warnings: list[str] = []
    for table, roles, _ in placed:
        names = [name or f"column {column + 1}" for column, name in enumerate(table.columns)]
        found = {"sheet": table.sheet, "layout": _LAYOUTS.get(roles.layout, "")}
        for role, origin in {"task": roles.task, "rater": roles.rater, "item": roles.item, **roles.extras}.items():
            found[role] = names[origin] if isinstance(origin, int) else _ORIGINS.get(origin or "", "")
        if roles.sides:
            found["sides" if roles.values else "winner and loser"] = ", ".join(names[side] for side in roles.sides)
        found["value" if roles.layout in ("long", "pairs", "orders") else "columns"] = _some(
            [names[column] for column in roles.values]
        )
        taken = roles.taken()
        found["not used"] = _some([name for column, name in enumerate(names) if column not in taken])
        for role, text in found.items():
            if text:
                choices.setdefault(role, {})[text] = None

        warnings += _overlooked(table, roles)
        if roles.anonymous:
            warnings.append(
                f"{table.name} has no column of raters, so they are anonymous. If it has one, give --rater."
            )
        guessed = roles.layout == "rater-columns" and roles.doubt > 1 and table.options.layout is None
        if guessed and not all(names[column].casefold().startswith(RATER) for column in roles.values):
            raters = listed(names[column] for column in roles.values)
            warnings.append(f"{table.name}: the columns {raters} were read as raters. If that is wrong, give --layout.")
        chosen_for_them = roles.layout == "rater-columns" and not roles.values_given
        if chosen_for_them and (odd := above_the_rest(table, roles.values)) is not None:
            warnings.append(
                f"{table.name}: {quoted(names[odd])} was read as a rater, but its numbers are well above the others'. "
                "If it is none, name the raters' columns with --value and give --layout rater-columns."
            )
    return {role: _some(list(texts)) for role, texts in choices.items()}, warnings


def _overlooked(table: Table, roles: Roles) -> Iterator[str]:
    """Columns that were not used, although their cells would change what the judgements mean."""
    taken = roles.taken()
    for column, name in enumerate(table.columns):
        key = header_key(name)
        if column in taken or key not in FULL_MARKS + OCCASION or len(table.coded(column).ids) < 2:
            continue
        if key in FULL_MARKS:
            yield f"{table.name}: {quoted(name)} varies, but scores are taken as they stand, not as a share of it."
        elif roles.task is None:
            yield (
                f"{table.name}: an item is the same item whatever {quoted(name)} says. "
                f"If each is separate work, give --task {quoted(name)}."
            )


def _some(names: list[str], most: int = 8) -> str:
    shown = ", ".join(name if len(name) <= 200 else name[:197] + "..." for name in names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"
