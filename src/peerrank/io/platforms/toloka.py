"""Toloka's results file: a row for each answer to a task."""

from collections.abc import Sequence

from peerrank.data.judgements import Judgements
from peerrank.io.collect import Collector
from peerrank.io.options import ReadOptions
from peerrank.io.platforms.common.answers import Value, embedded_json
from peerrank.io.platforms.common.crowd import Answered, collect_crowd, prefixed
from peerrank.io.platforms.common.records import Record, has_columns, plain, refuse, rows_of, starting
from peerrank.io.source import Source
from peerrank.wording import listed, quoted

MARKS = (starting("INPUT:"), starting("OUTPUT:"))
WORKER, TASK, STATUS, SUBMITTED, STARTED = (
    f"ASSIGNMENT:{name}" for name in ("worker_id", "task_id", "status", "submitted", "started")
)
KEPT, DROPPED = ("", "approved", "accepted", "submitted"), ("rejected", "skipped", "expired", "active")


def detect(source: Source) -> bool:
    return has_columns(source, MARKS)


def read(sources: Sequence[Source], options: ReadOptions) -> Judgements:
    refuse(options, "Toloka", "author")
    collector = Collector(options)
    work = []
    for source in sources:
        rows = rows_of(source, MARKS, [WORKER, TASK, STATUS, SUBMITTED, STARTED], collector)
        if rows and WORKER not in rows[0] and options.rater is None:
            raise source.error(
                "holds aggregated results (it has CONFIDENCE columns and no workers), so each worker's answers are "
                "gone. Download the pool's results instead."
                if prefixed(rows[0], "CONFIDENCE")
                else f"has no column {WORKER}. Download the results again with the worker's id, or use --rater."
            )
        for row in rows:
            status = row.text(STATUS).lower()
            if not any(cell for name, cell in row.fields.items() if ":" in name):
                continue
            if status in DROPPED:
                collector.dropped[status] += 1
            elif status not in KEPT:
                raise row.error(f"the status {quoted(row.text(STATUS))} is none of {listed(KEPT[1:] + DROPPED, 7)}.")
            else:
                inputs = {name: plain(cell) for name, cell in prefixed(row, "INPUT:").items()}
                answers, gold = _values(row, "OUTPUT:", collector), _values(row, "GOLDEN:", collector)
                work.append(Answered(row, inputs, answers, gold, row.time(SUBMITTED, STARTED)))

    by_id = all(answered.row.text(TASK) for answered in work)
    collector.reading["item"] = TASK if by_id else "the INPUT columns"
    items = [answered.row.text(TASK) if by_id else _joined_inputs(answered) for answered in work]
    collect_crowd(work, items, WORKER, collector)
    return collector.finish()


def _joined_inputs(answered: Answered) -> str:
    if not any(answered.inputs.values()):
        raise answered.row.error(f"the row has neither {TASK} nor any input.")
    # Saving the file again may change the line ends or spaces inside a text, which must not make it another item.
    return " | ".join("\n".join(cell.replace("\xa0", " ").splitlines()) for _, cell in sorted(answered.inputs.items()))


def _values(row: Record, prefix: str, collector: Collector) -> dict[str, Value]:
    values: dict[str, Value] = {}
    for name, cell in prefixed(row, prefix).items():
        parsed = embedded_json(cell)
        if isinstance(parsed, list) and all(map(plain, parsed)):
            values[name] = tuple(map(plain, parsed))
        elif isinstance(parsed, list | dict):
            collector.dropped["unsupported type"] += 1
        else:
            values[name] = cell.lower() if cell.lower() in ("true", "false") else plain(cell)
    return values
