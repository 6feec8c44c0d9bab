"""Choosing the readings of an input that has none saved: which sheets to read, and how to read each table."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from peerrank.data.reading import FILE_NAME, SHEET_NAME
from peerrank.errors import InputError
from peerrank.io.advice import Suggestion, suggestion
from peerrank.io.checks import has_item_judged_twice
from peerrank.io.notices import tables as notices
from peerrank.io.plain.candidates import gather_candidates
from peerrank.io.plain.gate import ColumnsNotRecognised, accept
from peerrank.io.plain.suggest.candidate import CLEAR, Evidence
from peerrank.io.plain.tables import FoundTable, examine_table, group_by_shape, tables_of, views_of
from peerrank.io.plain.trial import Trial
from peerrank.io.source import Source, file_names
from peerrank.notices import Notice
from peerrank.wording import listed

_ERRORS_ABOUT_COLUMNS = ("columns_not_recognised", "reading_unclear", "ambiguous_columns", "column_not_found")
"""The codes of the errors that a wrong guess about the header may cause."""


class _ReadableSheet(NamedTuple):
    """What the gate made of one sheet by itself."""

    evidence: Evidence
    has_item_judged_twice: bool
    is_by_one_rater: bool
    """Whether no column names the raters, and the whole sheet was taken for one person's."""


def choose_readings(sources: Sequence[Source]) -> tuple[list[Trial], list[Notice]]:
    """Return the accepted reading of each group of like tables, and warnings about sheets that were not read."""
    files = file_names(source.path for source in sources)
    warnings: list[Notice] = []
    tables: list[FoundTable] = []
    for source in sources:
        sheets = [examine_table(source, table, files[source.path]) for table in tables_of(source)]
        chosen = sheets if len(sheets) == 1 else _choose_sheets(source, sheets, has_other_files=len(sources) > 1)
        tables += chosen
        warnings += _warn_of_sheets(source, sheets, chosen)
        if not any(len(sheet.table) for sheet in chosen):
            warnings.append(notices.file_without_rows(file=source.name))

    if len(sources) > 1:
        table_origin = FILE_NAME
    elif len(tables) > 1:
        table_origin = SHEET_NAME
    else:
        table_origin = ""
    groups = group_by_shape(tables)
    return [_choose_reading(group, table_origin, is_whole_input=len(groups) == 1) for group in groups], warnings


def _choose_reading(group: Sequence[FoundTable], table_origin: str, *, is_whole_input: bool) -> Trial:
    """Return the accepted reading of some tables of one shape. `View` explains the other two arguments."""
    first = group[0]
    if not any(len(member.flattenings[0].table) for member in group):
        raise ColumnsNotRecognised(f"{first.table.place()} holds no judgements: there is nothing below the header.")
    try:
        return accept(gather_candidates(views_of(group, table_origin, is_whole_input=is_whole_input)))
    except InputError as error:
        if first.header_rows is not None and error.code in _ERRORS_ABOUT_COLUMNS:
            # Each offer names the header, so that it stays right if the reader comes to guess that differently.
            error.suggestions = _with_options(error.suggestions, header=first.header_rows)
            error.suggestions.append(suggestion("the first row is the header", header=1))
        raise


def _choose_sheets(source: Source, sheets: list[FoundTable], *, has_other_files: bool) -> list[FoundTable]:
    """Choose the sheet whose reading is best supported, or all that are like it where each is a rater or a task."""
    options = source.options
    readable, errors = _try_each_sheet(sheets, FILE_NAME if has_other_files else "")
    # Of two sheets that are as well supported, one that has a single judgement an item is likely to hold results.
    best = max(
        readable, key=lambda sheet: (readable[sheet].evidence, readable[sheet].has_item_judged_twice), default=None
    )
    # Of the sheets that cannot be read, the likeliest to hold the judgements is the largest whose error has offers.
    stopped = max(errors, key=lambda sheet: (bool(errors[sheet].suggestions), sheet.cell_count), default=sheets[0])
    has_offers = stopped in errors and bool(errors[stopped].suggestions)
    # Such a sheet is preferred even to a readable one, if that is smaller and its reading rests on a hint.
    if best is None or (has_offers and readable[best].evidence < CLEAR and stopped.cell_count > best.cell_count):
        like_stopped = _sheets_like(stopped, sheets)
        if len(like_stopped) > 1 and not has_other_files and _is_each_a_rater(like_stopped):
            return like_stopped
        raise _name_the_sheet(errors[stopped], stopped, sheets)

    like_best = _sheets_like(best, sheets)
    if SHEET_NAME in (options.rater, options.task):
        as_good = [sheet for sheet in readable if readable[sheet].evidence == readable[best].evidence]
        return [sheet for sheet in sheets if sheet in as_good or sheet in like_best]
    if readable[best].is_by_one_rater and options.rater is None and not has_other_files:
        return like_best
    return [best]


def _try_each_sheet(
    sheets: Sequence[FoundTable], table_origin: str
) -> tuple[dict[FoundTable, _ReadableSheet], dict[FoundTable, InputError]]:
    """Read each sheet by itself. Return the sheets that can be read, and the errors of the others."""
    readable = {}
    errors = {}
    for sheet in sheets:
        try:
            trial = _choose_reading([sheet], table_origin, is_whole_input=False)
        except InputError as error:
            errors[sheet] = error
            continue
        questions = trial.judgements.questions if trial.judgements else ()
        readable[sheet] = _ReadableSheet(
            evidence=trial.candidate.support.weakest,
            has_item_judged_twice=any(map(has_item_judged_twice, questions)),
            is_by_one_rater=trial.candidate.reading.origins.get("rater") == FILE_NAME,
        )
    return readable, errors


def _sheets_like(model: FoundTable, sheets: Sequence[FoundTable]) -> list[FoundTable]:
    """Return the sheets that have rows and the same columns as `model`, including that sheet."""
    return [sheet for sheet in sheets if sheet.table.columns == model.table.columns and len(sheet.table)]


def _is_each_a_rater(sheets: list[FoundTable]) -> bool:
    """Tell whether sheets that cannot be read one by one give, or offer, a reading in which each is a rater."""
    try:
        trial = _choose_reading(sheets, SHEET_NAME, is_whole_input=True)
    except InputError as error:
        return bool(error.suggestions) and error.suggestions[0]["options"].get("rater") == SHEET_NAME
    return trial.candidate.reading.origins.get("rater") == SHEET_NAME


def _name_the_sheet(error: InputError, stopped: FoundTable, sheets: Sequence[FoundTable]) -> InputError:
    """Return one sheet's error, with the names of the other sheets, and with `--sheet` in each of its offers."""
    others = listed(sheet.table.sheet for sheet in sheets if sheet is not stopped)
    offers = _with_options(error.suggestions, sheet=stopped.table.sheet)
    return type(error)(f"{error} --sheet chooses among {others}.", code=error.code, suggestions=offers)


def _with_options(offers: Sequence[Suggestion], **options: Any) -> list[Suggestion]:
    """Put these options in front of each offer's own."""
    return [suggestion(offer["meaning"], **options | offer["options"]) for offer in offers]


def _warn_of_sheets(source: Source, sheets: Sequence[FoundTable], chosen: Sequence[FoundTable]) -> Iterator[Notice]:
    unread = [sheet for sheet in sheets if sheet not in chosen]
    if unread:
        yield notices.sheets_not_read(
            file=source.name,
            read=[sheet.table.sheet for sheet in chosen],
            unread=[sheet.table.sheet for sheet in unread],
            may_be_tasks=any(sheet in unread for sheet in _sheets_like(chosen[0], sheets)),
        )
    elif chosen[0].table.hidden and source.options.sheet is None:
        yield notices.hidden_sheet(file=source.name, sheet=chosen[0].table.sheet)
