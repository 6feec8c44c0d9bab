"""Writes cases to sheets that people fill in offline, and records the answers on the sheets that come back.

Each row of a sheet is one presentation. Its column `case` holds a *case id*, by which the row is recognised again.
"""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from math import ceil
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from peerrank.adjudication import notices
from peerrank.adjudication.align.ballots import Ballots
from peerrank.adjudication.align.spans import quote_spans
from peerrank.adjudication.options import QueueOptions
from peerrank.adjudication.protocol.history import SHEET, SKIP, Presentation, Reviewer
from peerrank.adjudication.report.files import CSV_FILES, make_safe_names
from peerrank.adjudication.review.cases import describe_case
from peerrank.adjudication.review.checks import UNUSUAL_ANSWER, check_answer
from peerrank.adjudication.workspace.queue import Receipt, Verdict, Workspace
from peerrank.adjudication.workspace.reviewers import warn_of_conflicting_roles
from peerrank.errors import InputError, OptionError
from peerrank.io.handouts import is_filled_in
from peerrank.io.sheets import FilledSheet, case_id, read_sheet, sheet_text
from peerrank.io.table import TableInput, read_table
from peerrank.notices import Notice
from peerrank.report.files import write_files
from peerrank.wording import counted, quoted

# Beside an option's number, a reviewer may write one of these words under `choice`.
_EMPTY = "empty"
_NO_ROW = "no row"
_SKIP = "skip"

_SHEET_COLUMNS = ("case", "document", "row", "item", "text", "context", "column", "note", "choice", "correction")
"""With the options, these are all the columns that a sheet may come with."""
_OPTION_COLUMN = re.compile(r"option \d+")
_EMPTY_OPTION = "(empty)"
"""How an empty candidate is shown."""


class Delivery(NamedTuple):
    """What `queue` and `submit` return."""

    cases: dict[str, int]
    """How many cases were written to each sheet, or recorded from it."""
    warnings: list[Notice]


class _ReturnedSheet(NamedTuple):
    name: str
    verdicts: dict[str, Verdict]
    """The verdict for each case id that has an answer."""
    filled: FilledSheet


def write_sheets(workspace: Workspace, reviewers: Sequence[Reviewer], options: QueueOptions) -> Delivery:
    """Share the open cases among the reviewers, and write a sheet for each who gets any."""
    paths = _choose_paths(workspace, reviewers, Path(options.out))
    workspace.enrol(reviewers)
    n_in_role = Counter(reviewer.role for reviewer in reviewers)
    fair_shares = {}
    with workspace.up_to_date():
        state = workspace.state
        for reviewer in reviewers:
            n_skipped = len(workspace.list_open_skips(reviewer)) if options.skipped else 0
            fair_shares[reviewer] = ceil(state.count_open(reviewer.role) / n_in_role[reviewer.role]) + n_skipped

    # The most reliable juror draws first, and so gets the hardest cases.
    quotas = {}
    for reviewer in sorted(reviewers, key=lambda reviewer: -state.precedence.get(reviewer.name, 0)):
        share = fair_shares[reviewer] if n_in_role[reviewer.role] > 1 else None
        quotas[reviewer] = options.limit or share
    batches = workspace.hand_out(quotas, SHEET, take_over=options.take_over, with_skipped=options.skipped)
    sheets = {paths[reviewer]: batches[reviewer] for reviewer in reviewers if batches[reviewer]}
    write_files({path: _format_sheet(workspace, batch) for path, batch in sheets.items()})

    warnings: list[Notice] = list(warn_of_conflicting_roles(workspace.job, list(workspace.secrets)))
    if not sheets and any(fair_shares.values()):
        warnings.append(notices.cases_held())
    return Delivery({str(path): len(batch) for path, batch in sheets.items()}, warnings)


def _choose_paths(workspace: Workspace, reviewers: Sequence[Reviewer], out: Path) -> dict[Reviewer, Path]:
    """Name each reviewer's sheet, and check that it is safe to write. `out` is a folder, or one reviewer's CSV file."""
    if out.suffix.lower() == ".csv":
        if len(reviewers) > 1:
            raise OptionError("--out names one file, so name one --reviewer, or give a folder instead.")
        paths = dict.fromkeys(reviewers, out)
    else:
        names = [f"{name}-{role}" if workspace.job.n_systems and name != role else name for name, role in reviewers]
        stems = make_safe_names(names)
        paths = {reviewer: out / f"{stem}.csv" for reviewer, stem in zip(reviewers, stems, strict=True)}
    for path in paths.values():
        if path.name.lower() in CSV_FILES:
            raise OptionError(f"An export could replace a sheet called {path.name}. Give --out another FILE.csv.")
        if path.is_file():
            _check_replaceable(workspace, path)
    return paths


def _check_replaceable(workspace: Workspace, path: Path) -> None:
    """Raise an error unless the file is a sheet of this job on which nothing is written but submitted answers."""
    with suppress(InputError):
        verdicts = _read_returned_sheet(workspace, path).verdicts.values()
        if all(verdict.repeats(workspace.history.standing.get(verdict.presentation_id)) for verdict in verdicts):
            options = [name for name in read_table(path).columns if _OPTION_COLUMN.fullmatch(name)]
            if not is_filled_in(path, [*_SHEET_COLUMNS, *options]):
                return
    raise InputError(
        f"{path} may hold notes, or answers that have not been submitted. Submit its answers, move it, or give "
        "another --out.",
        code="sheet_filled",
    )


def _make_case_id(workspace: Workspace, presentation: Presentation) -> str:
    # Copies of a workspace share its id and go on to number their presentations alike, so the content counts too.
    content = (*presentation.reviewer, presentation.field, *presentation.candidates)
    return case_id(workspace.settings.id, presentation.id, *content)


def _format_sheet(workspace: Workspace, presentations: Sequence[Presentation]) -> str:
    """Return the text of a sheet. Its rows are in document order, which is how a person reads the sources."""
    in_order = sorted(presentations, key=lambda presentation: presentation.field)
    rows = [_format_row(workspace, presentation) for presentation in in_order]
    return sheet_text(pd.DataFrame(rows), ["choice", "correction"])


def _format_row(workspace: Workspace, presentation: Presentation) -> dict[str, Any]:
    ballots = workspace.job.ballots
    case = describe_case(workspace.job, presentation)
    row: dict[str, Any] = {"case": _make_case_id(workspace, presentation), "document": case.document}
    if case.item is None:
        row["row"] = case.row
    else:
        row["item"] = case.item
        named_texts = [f"{name}: {text}" for name, text in case.content.items()]
        row["text"] = "\n".join(named_texts) if len(named_texts) > 1 else case.title or "".join(case.content.values())
    if ballots.is_text:
        row["context"] = f"{case.context['before']} [?] {case.context['after']}".strip()
    else:
        row["context"] = " | ".join(f"{name}: {text}" for name, text in case.context.items() if text)
    row["column"] = case.column
    row["note"] = f"If the source has no such row, choose: {_NO_ROW}" if case.row_in_doubt else ""
    has_spans = ballots.place_of(presentation.field).document.has_spans
    for number, text in enumerate(case.candidates, 1):
        words = quote_spans(text, case.title) if has_spans else ""
        row[f"option {number}"] = f"{text} ({words})" if words else text or _EMPTY_OPTION
    return row


def submit_sheets(workspace: Workspace, tables: Sequence[TableInput], skip_stale: bool) -> Delivery:
    """Record the answers on all the sheets or, if anything is wrong, none. `skip_stale` leaves stale answers out."""
    sheets = [_read_returned_sheet(workspace, table) for table in tables]
    receipt = workspace.record(_combine_verdicts(workspace, sheets), despite_stale=skip_stale)
    stale = [
        (sheet, case, receipt.stale[verdict.presentation_id])
        for sheet in sheets
        for case, verdict in sheet.verdicts.items()
        if verdict.presentation_id in receipt.stale
    ]
    if not receipt.recorded and not stale:
        raise InputError("These answers have already been submitted. Nothing has changed.")

    warnings: list[Notice] = [warning for sheet in sheets for warning in sheet.filled.warnings]
    if receipt.n_repeated:
        warnings.append(notices.answers_repeated(n_answers=receipt.n_repeated))
    if stale:
        sheet, case, cause = stale[0]
        if not skip_stale:
            raise sheet.filled.error(
                case,
                f"this case is stale: {cause}. Nothing was recorded. "
                f"To record all but the {counted(len(stale), 'stale answer')}, give --skip-stale.",
            )
        warnings.append(notices.answers_stale(n_answers=len(stale), example=str(sheet.filled.error(case, cause))))
    return Delivery(_count_recorded(sheets, receipt), warnings)


def _combine_verdicts(workspace: Workspace, sheets: Sequence[_ReturnedSheet]) -> list[Verdict]:
    """List the verdicts of all sheets, each once, after checking that they do not contradict each other."""
    verdicts: dict[str, Verdict] = {}
    for sheet in sheets:
        _check_row_answers_agree(workspace, sheet)
        for case, verdict in sheet.verdicts.items():
            if verdicts.setdefault(case, verdict) != verdict:
                cause = "another of these sheets answers this case differently. Nothing was recorded."
                raise sheet.filled.error(case, cause)
    if not verdicts:
        raise InputError("There is no answer to record. Fill in the column 'choice' or 'correction'.")
    return list(verdicts.values())


def _check_row_answers_agree(workspace: Workspace, sheet: _ReturnedSheet) -> None:
    """Refuse "no row" beside a text for the same row, since removing the row would lose that text."""
    row_exists: dict[tuple[Reviewer, int], bool] = {}
    for case, verdict in sheet.verdicts.items():
        if verdict.action == SKIP:
            continue
        presentation = workspace.history.presentations[verdict.presentation_id]
        row = int(workspace.job.ballots.field_row[presentation.field])
        has_text = verdict.text is not None
        if row_exists.setdefault((presentation.reviewer, row), has_text) != has_text:
            cause = f"one case of this row is answered '{_NO_ROW}', and another with a text. Change one of them."
            raise sheet.filled.error(case, cause)


def _count_recorded(sheets: Sequence[_ReturnedSheet], receipt: Receipt) -> dict[str, int]:
    """Count the recorded answers of each sheet. One that stands on several counts for the first."""
    uncounted = set(receipt.recorded)
    counts: Counter[str] = Counter()
    for sheet in sheets:
        on_sheet = uncounted & {verdict.presentation_id for verdict in sheet.verdicts.values()}
        counts[sheet.name] += len(on_sheet)
        uncounted -= on_sheet
    return dict(counts)


def _read_returned_sheet(workspace: Workspace, table: TableInput) -> _ReturnedSheet:
    """Read a sheet's answers as verdicts. Any row that cannot be understood is an error."""
    with workspace.up_to_date():
        presentations = {
            _make_case_id(workspace, presentation): presentation
            for presentation in workspace.history.presentations.values()
            if presentation.channel == SHEET
        }
    max_options = max((len(presentation.candidates) for presentation in presentations.values()), default=0)
    choices: dict[str, Any] = {str(number): number for number in range(1, max_options + 1)}
    choices |= {word: word for word in (_EMPTY, _NO_ROW, _SKIP)}
    filled = read_sheet(table, presentations, {"choice": choices, "correction": None})
    verdicts = {}
    for case, answer in filled.answers.items():
        try:
            verdicts[case] = _read_answer(workspace.job.ballots, presentations[case], answer)
        except InputError as error:
            raise filled.error(case, str(error)) from None
    return _ReturnedSheet("table" if isinstance(table, pd.DataFrame) else str(table), verdicts, filled)


def _read_answer(ballots: Ballots, presentation: Presentation, answer: Mapping[str, Any]) -> Verdict:
    """Read one row's `choice` or `correction`. An error gives only the cause, for the caller to name the row."""
    if len(answer) > 1:
        raise InputError("there is both a choice and a correction. Clear one of them.")
    if "correction" in answer:
        return Verdict.from_text(presentation, _check_correction(ballots, presentation, answer["correction"]))
    choice = answer["choice"]
    if choice == _SKIP:
        return Verdict(presentation.id, SKIP)
    if choice == _NO_ROW:
        return Verdict.from_text(presentation, None)
    if choice == _EMPTY:
        return Verdict.from_text(presentation, "")
    options = [text for text in presentation.candidates if text is not None]
    if choice > len(options):
        raise InputError(f"this case has no option {choice}.")
    return Verdict.from_text(presentation, options[choice - 1])


def _check_correction(ballots: Ballots, presentation: Presentation, text: str) -> str:
    """Return the correction as it is to be stored, or raise an error that gives only the cause."""
    if text in presentation.candidates:
        return text
    if text.lower() in (_NO_ROW, _SKIP, _EMPTY_OPTION):
        raise InputError(
            f"as a correction, {quoted(text)} would become the field's text. Did you mean it as the choice? "
            "If it is the text, type it on the review page."
        )
    try:
        return check_answer(ballots, presentation.field, text)
    except InputError as error:
        advice = " If it is right all the same, type it on the review page." if error.code == UNUSUAL_ANSWER else ""
        raise InputError(f"{error}{advice} Nothing was recorded.") from None
