"""Toloka: a pool's results as a table, with a row for each worker's answer to one of Toloka's tasks.

The columns `INPUT:*` hold what the worker saw, `OUTPUT:*` the answers, and `GOLDEN:*` the known answers. The worker is
the rater, and each output is a question. Toloka's task is our item. It is identified by its id or, if the file lacks
that, by all its inputs. There is one task in our sense unless `--task` is given.

This module filters the rows and decodes their cells, and `common/crowd.py` does the rest.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence

from peerrank.data.judgements import Judgements
from peerrank.errors import InputError
from peerrank.io.collect import Collector
from peerrank.io.notices import platforms as notices
from peerrank.io.options import ReadOptions
from peerrank.io.platforms.common.crowd import Submission, cells_with_prefix, collect_submissions, parse_answer
from peerrank.io.platforms.common.field_uses import finish_with_field_uses, warn_of_added_columns
from peerrank.io.platforms.common.form import Form
from peerrank.io.platforms.common.records import Record, field_names
from peerrank.io.platforms.common.tables import HeaderPattern, has_columns, read_rows
from peerrank.io.platforms.common.user_options import refuse_options
from peerrank.io.platforms.common.values import (
    Unsupported,
    Value,
    are_numbers,
    is_prose,
    parse_embedded_json,
    split_choices,
)
from peerrank.io.platforms.common.visits import content_of
from peerrank.io.source import Source
from peerrank.wording import listed, quoted

OPTIONAL_FIELDS = "GOLDEN:* HINT:*"

_INPUT_PREFIX = "INPUT:"
_OUTPUT_PREFIX = "OUTPUT:"
_GOLD_PREFIX = "GOLDEN:"
_OUTPUT_HEADER = HeaderPattern(_OUTPUT_PREFIX, "OUTPUT:label")
_REQUIRED_COLUMNS = (HeaderPattern(_INPUT_PREFIX, "INPUT:text"), _OUTPUT_HEADER)
_WORKER_COLUMN = "ASSIGNMENT:worker_id"
_TASK_ID_COLUMN = "ASSIGNMENT:task_id"
_STATUS_COLUMN = "ASSIGNMENT:status"
_SUBMITTED_COLUMN = "ASSIGNMENT:submitted"
_STARTED_COLUMN = "ASSIGNMENT:started"
_KNOWN_COLUMNS = (_WORKER_COLUMN, _TASK_ID_COLUMN, _STATUS_COLUMN, _SUBMITTED_COLUMN, _STARTED_COLUMN)
_KEPT_STATUSES = ("approved", "accepted", "submitted")
_DROPPED_STATUSES = ("rejected", "skipped", "expired", "active")
_STRUCTURED_DATA = re.compile(r"""\[?\{\s*\\?["']|\[\[|\[[^]]*\],\[""")
"""Matches JSON objects and nested arrays, even if the outer brackets are missing or the quotes are escaped."""

_ArrayMembers = Mapping[str, Mapping[str, tuple[str, ...]]]
"""For each output that is an array, the members in each of its distinct cells."""


def detect(source: Source) -> bool:
    """Tell whether a table has Toloka's columns for an input and an output."""
    return has_columns(source, _REQUIRED_COLUMNS)


def read(sources: Sequence[Source], options: ReadOptions) -> Judgements:
    """Read the outputs of the approved and submitted rows."""
    refuse_options(options, "Toloka", "author")
    collector = Collector(options)
    rows = [row for source in sources for row in _read_kept_rows(source, collector)]
    arrays = _find_arrays(rows, collector)
    submissions = [
        Submission(
            row,
            inputs=cells_with_prefix(row.fields, _INPUT_PREFIX),
            answers=_parse_cells(row, _OUTPUT_PREFIX, arrays),
            gold=_parse_cells(row, _GOLD_PREFIX, arrays),
            time=row.time(_SUBMITTED_COLUMN, _STARTED_COLUMN),
        )
        for row in rows
    ]
    has_task_ids = all(row.text(_TASK_ID_COLUMN) for row in rows)
    if has_task_ids:
        collector.reading["item"] = _TASK_ID_COLUMN
        items = [row.text(_TASK_ID_COLUMN) for row in rows]
    else:
        collector.reading["item"] = "the INPUT columns"
        items = [_join_inputs(submission) for submission in submissions]
    collect_submissions(submissions, items, _WORKER_COLUMN, _INPUT_PREFIX, Form(collector))

    columns = field_names(row.fields for row in rows)
    warn_of_added_columns(collector, (name for name in columns if not _is_platform_column(name)))
    roles = {_SUBMITTED_COLUMN: "time", _STATUS_COLUMN: "context"}
    question_of_column = {}
    for name in columns:
        if name.startswith(_GOLD_PREFIX):
            roles[name] = "gold"
        elif name.startswith(_INPUT_PREFIX):
            roles[name] = "title" if has_task_ids or options.item else "item"
        elif _OUTPUT_HEADER.matches(name):
            question_of_column[name] = name[len(_OUTPUT_PREFIX) :]
    return finish_with_field_uses(collector, [columns], roles, question_of_column)


def _is_platform_column(name: str) -> bool:
    return ":" in name


def _read_kept_rows(source: Source, collector: Collector) -> list[Record]:
    """Return a file's rows, and count those whose status drops them."""
    rows = read_rows(source, _REQUIRED_COLUMNS, _KNOWN_COLUMNS, collector)
    if rows and _WORKER_COLUMN not in rows[0] and collector.options.rater is None:
        raise _no_workers_error(source, rows[0])
    kept = []
    for row in rows:
        if not any(cell for name, cell in row.fields.items() if _is_platform_column(name)):
            continue
        status = row.text(_STATUS_COLUMN).lower()
        if status in _DROPPED_STATUSES:
            collector.dropped[status] += 1
        elif status in ("", *_KEPT_STATUSES):
            kept.append(row)
        else:
            known = listed(_KEPT_STATUSES + _DROPPED_STATUSES, 7)
            raise row.error(f"the status {quoted(row.text(_STATUS_COLUMN))} is none of {known}.")
    return kept


def _no_workers_error(source: Source, row: Record) -> InputError:
    if cells_with_prefix(row.fields, "CONFIDENCE"):
        return source.error(
            "it holds aggregated results (it has CONFIDENCE columns and no workers), so each worker's answers are "
            "gone. Download the pool's results instead."
        )
    return source.error(
        f"it has no column {_WORKER_COLUMN}. Download the results again with the worker's id, or use --rater."
    )


def _join_inputs(submission: Submission) -> str:
    if not any(submission.inputs.values()):
        raise submission.row.error(f"the row has neither {_TASK_ID_COLUMN} nor any input.")
    return " | ".join(text for _, text in content_of(submission.inputs))


def _find_arrays(rows: Sequence[Record], collector: Collector) -> _ArrayMembers:
    """Find the outputs that are arrays, and split their cells.

    Toloka joins an array's members by commas, without brackets or spaces. So `1,2` may be an array or a decimal number,
    and a comma may also be part of typed text.
    """
    cell_counts: dict[str, Counter[str]] = defaultdict(Counter)
    for row in rows:
        for prefix in (_OUTPUT_PREFIX, _GOLD_PREFIX):
            for name, cell in cells_with_prefix(row.fields, prefix).items():
                cell_counts[name][cell] += 1

    options = collector.options
    arrays = {}
    for name, all_counts in cell_counts.items():
        counts = Counter({cell: count for cell, count in all_counts.items() if cell and cell[0] not in "[{"})
        with_commas = [cell for cell in counts if "," in cell]
        looks_joined = bool(with_commas) and not is_prose(counts) and not any(", " in cell for cell in with_commas)
        if options.split or options.kind == "sets" or (looks_joined and not _are_decimal_numbers(counts, options)):
            arrays[name] = split_choices(counts, ",", options)
            if looks_joined and are_numbers(counts) and not (options.kind or options.split):
                collector.warn(notices.numbers_read_as_sets(question=name, example=with_commas[0]))
    return arrays


def _are_decimal_numbers(cells: Collection[str], options: ReadOptions) -> bool:
    """Tell whether cells such as `3,5` are single numbers rather than arrays.

    In arrays, a member that follows a comma also comes first in some cell. The digits after a decimal or thousands
    mark seldom do, except for the 5 of a half. So `1,2` beside `2,3` is an array, and `3,25` beside `4,75` is a number.
    """
    if not are_numbers(cells):
        return False
    if options.decimal or options.scale:
        return True
    first_parts = set()
    later_parts = set()
    for cell in cells:
        first, *later = cell.split(",")
        first_parts.add(first)
        later_parts.update(later)
    return later_parts == {"5"} or later_parts.isdisjoint(first_parts)


def _parse_cells(row: Record, prefix: str, arrays: _ArrayMembers) -> dict[str, Value]:
    """Return the values in the row's outputs, or in its known answers."""
    values: dict[str, Value] = {}
    for name, cell in cells_with_prefix(row.fields, prefix).items():
        members = arrays.get(name, {}).get(cell)
        if members:
            values[name] = members
        elif _STRUCTURED_DATA.match(cell):
            values[name] = Unsupported()
        else:
            values[name] = parse_answer(row, parse_embedded_json(cell))
    return values
