"""Plain tables of judgements: long, wide or pairs; one file or many.

`weighing` chooses between the reading that `layouts` finds by names and those that `proposals` finds in the cells.
`parts` reshapes any layout to a row per judgement, `assemble` joins the parts of all tables into questions, and
`account` tells what was decided.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from peerrank.data.judgements import Judgements
from peerrank.data.numbers import parse_number
from peerrank.errors import Notice
from peerrank.io.options import FILE_NAME, SHEET_NAME, ReadOptions
from peerrank.io.plain.assemble import assemble
from peerrank.io.plain.nested import flat_tables
from peerrank.io.plain.parts import Placed
from peerrank.io.plain.roles import ColumnsNotRecognised
from peerrank.io.plain.weighing import Unsettled, best_reading
from peerrank.io.source import Source, file_names
from peerrank.io.table.model import RawTable
from peerrank.wording import listed, quoted


def detect(source: Source) -> bool:
    return bool(source.tables)


def read(sources: Sequence[Source], options: ReadOptions) -> Judgements:
    names = file_names(source.path for source in sources)
    placed: list[Placed] = []
    warnings: list[Notice] = []
    for source in sources:
        placed += _chosen_tables(source, names[source.path], len(sources) > 1, warnings)
    judgements = assemble(placed, options)
    return replace(judgements, warnings=(*warnings, *judgements.warnings))


def _chosen_tables(source: Source, name: str, several: bool, warnings: list[Notice]) -> list[Placed]:
    """The first sheet whose columns are recognised, or all of them if sheets are raters or tasks."""
    tables, options = flat_tables(source), source.options
    if not tables:
        raise source.error(
            "the file is empty."
            if source.is_text and not source.data.strip()
            else "there is no table of judgements in it.",
            code="no_judgements",
        )
    visible = [table for table in tables if not table.hidden] or tables
    found, failures = [], []
    for table in visible:
        try:
            found.append(Placed(*best_reading(table, several, partial(_reloaded, source, table.sheet)), name))
        except (ColumnsNotRecognised, Unsettled) as failure:
            failures.append(failure)
    # A sheet that needs settling is likelier to hold the judgements than one that is read by guess.
    unsettled = [failure for failure in failures if isinstance(failure, Unsettled)]
    if not found or (unsettled and min(placed.roles.doubt for placed in found) > 1):
        first, others = (unsettled or failures)[0], [table.sheet for table in tables[1:]]
        text = f"{first}" + (f" --sheet chooses among {listed(others)}." if others else "")
        raise type(first)(text, suggestions=first.suggestions)

    chosen = [min(found, key=lambda placed: placed.roles.doubt)]
    alike = [placed for placed in found if placed.table.columns == chosen[0].table.columns]
    if SHEET_NAME in (options.rater, options.task):
        chosen = [placed for placed in found if placed.roles.doubt == chosen[0].roles.doubt]
    elif len(alike) > 1 and not several and options.rater is None and chosen[0].roles.rater == FILE_NAME:
        chosen = [placed._replace(roles=replace(placed.roles, rater=SHEET_NAME)) for placed in alike]
    unread = [table.sheet for table in visible if all(table.sheet != placed.table.sheet for placed in chosen)]
    if unread:
        read_sheets = listed(placed.table.sheet for placed in chosen)
        hint = f", and --task {SHEET_NAME} reads each as a task" if len(alike) > len(chosen) else ""
        warnings.append(
            Notice(
                "sheets_not_read",
                f"{source.name}: read sheet {read_sheets}, not {listed(unread)}. --sheet chooses another{hint}.",
            )
        )
    elif chosen[0].table.hidden and options.sheet is None:
        warnings.append(
            Notice(
                "hidden_sheet", f"{source.name}: sheet {quoted(chosen[0].table.sheet)} was read although it is hidden."
            )
        )
    return [_with_first_row(placed, warnings) for placed in chosen]


def _reloaded(source: Source, sheet: str, options: ReadOptions) -> RawTable:
    return next(table for table in source.with_options(options).tables if table.sheet == sheet)


def _with_first_row(placed: Placed, warnings: list[Notice]) -> Placed:
    """Where columns are given by number, a "header" that has a number for the value may be the first judgement."""
    table, roles, _ = placed
    by_number = roles.layout == "long" and len(roles.values) == 1 and str(table.options.item).isdecimal()
    if not (by_number and table.header_line and parse_number(table.columns[roles.values[0]]) is not None):
        return placed
    if table.header_line == 1:  # The 2014 toolkit skipped the first line, whatever it held.
        warnings.append(
            Notice(
                "header_guessed",
                f"{table.name}: the first line was taken as the header. If it is a judgement, add a header.",
            )
        )
        return placed
    names = tuple("value" if column in roles.values else "" for column in range(len(table.columns)))
    return placed._replace(table=replace(table.with_header_as_row(), columns=names))
