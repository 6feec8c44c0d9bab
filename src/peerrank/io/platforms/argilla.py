"""Argilla 2: records with nested responses, or flattened into parallel lists."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from peerrank.data.judgements import Judgements
from peerrank.data.questions import DEFAULT_TASK, Kind
from peerrank.io.collect import Collector
from peerrank.io.options import ReadOptions
from peerrank.io.platforms.common.answers import Form, Value, span_of, title_among
from peerrank.io.platforms.common.records import Record, field_named, first_record, plain, records_of, refuse
from peerrank.io.source import Source
from peerrank.wording import quoted

KIND_OF_TYPE: dict[str, Kind] = {
    "label_selection": "labels",
    "multi_label_selection": "sets",
    "rating": "scores",
    "ranking": "rankings",
    "span": "spans",
    "text": "text",
}
USERS = ".responses.users"


class UserResponse(NamedTuple):
    record: Record
    task: str
    item: str
    rater: str
    value: Any


def detect(source: Source) -> bool:
    record = first_record(source)
    nested = isinstance(record.get("fields"), dict) and isinstance(record.get("responses"), dict)
    return nested or "_server_id" in record or any(name.endswith(USERS) for name in record)


def read(sources: Sequence[Source], options: ReadOptions) -> Judgements:
    refuse(options, "Argilla", "rater", "author")
    collector = Collector(options)
    records = [record for source in sources for record in records_of(source, "record")]
    shown = [_shown(record) for record in records]
    item_key = "id" if options.item is None else field_named(shown, options.item, "--item")
    task_key = None if options.task is None else field_named(shown, options.task, "--task")
    collector.reading |= {"item": item_key, "rater": "user_id"}

    responses = defaultdict(list)
    for record, fields in zip(records, shown, strict=True):
        about = record.holding(fields)
        item, task = about.need(item_key), about.need(task_key) if task_key else DEFAULT_TASK
        collector.add_title(item, title_among({key: text for key, text in fields.items() if key != "id"}), task=task)
        collector.dropped["suggestion"] += len(record.child("suggestions").fields)
        collector.dropped["suggestion"] += sum(
            name.endswith(".suggestion") and value is not None for name, value in record.fields.items()
        )
        for name, rater, value, status in _responses(record):
            if status is None:
                collector.warn(
                    "status_unknown",
                    "This form of Argilla export has no status for each response, so drafts and discarded answers "
                    "count as submitted. To leave them out, export with records.to_list(flatten=True).",
                )
            elif status != "submitted":
                collector.dropped[status] += 1
                continue
            if not rater:
                raise record.error(f"a response to {quoted(name)} has no user.")
            responses[name].append(UserResponse(record, task, item, rater, value))

    form = Form(collector)
    declared = {name: kind for source in sources for name, kind in _declared_kinds(source)}
    for name, given in responses.items():
        kind = declared.get(name) or _kind_of(name, [response.value for response in given], collector)
        if kind == "rankings":
            _add_rankings(name, given, collector)
            continue
        form[name].kind = kind
        for response in given:
            form[name].add(response.item, response.rater, _value(name, response, kind), task=response.task)
    form.settle(numbers_are_names=True)
    return collector.finish()


def _declared_kinds(source: Source) -> Iterator[tuple[str, Kind]]:
    """From the settings that `to_disk` writes beside the records."""
    path = source.path.parent / ".argilla" / "settings.json"
    for settings in records_of(Source(path, source.options), "record") if path.is_file() else ():
        for question in settings.children("questions", "question"):
            if kind := KIND_OF_TYPE.get(question.child("settings").text("type") or question.text("type")):
                yield question.need("name"), kind


def _shown(record: Record) -> dict[str, str]:
    flat = {
        name: value for name, value in record.fields.items() if ".responses" not in name and ".suggestion" not in name
    }
    every = {**record.child("metadata").fields, **record.child("fields").fields, **flat}
    return {
        name: plain(value) for name, value in every.items() if name not in ("status", "_server_id") and plain(value)
    }


def _responses(record: Record) -> Iterator[tuple[str, str, Any, str | None]]:
    """(question, rater, value, status), where the status is None if the export has lost it."""
    nested = record.child("responses")
    for name in nested.fields:
        for response in nested.children(name, "response"):
            yield name, response.text("user_id"), response.get("value"), response.text("status") or None
    for name in (key.removesuffix(".responses") for key in record.fields if key.endswith(".responses")):
        values, users = record.entries(f"{name}.responses"), record.entries(name + USERS)
        statuses = record.entries(f"{name}.responses.status") or [None] * len(values)
        if not len(values) == len(users) == len(statuses):
            raise record.error(f"the values, users and statuses of {quoted(name)} differ in number.")
        for user, value, status in zip(users, values, statuses, strict=True):
            yield name, plain(user), value, plain(status) or None


def _kind_of(name: str, values: Sequence[Any], collector: Collector) -> Kind | None:
    """The kind that the values' shapes imply. None leaves strings to be told apart as labels or text."""
    lists = [value for value in values if isinstance(value, list)]
    if not lists:
        return "scores" if any(type(value) in (int, float) for value in values) else None
    if any(isinstance(entry, dict) for value in lists for entry in value):
        return "spans"
    if collector.options.kind in ("rankings", "sets"):
        return collector.options.kind
    # A ranking must place every option, so answers with different members are sets.
    orders = {tuple(map(plain, value)) for value in lists}
    if len({frozenset(order) for order in orders}) > 1 or len(lists[0]) < 2:
        return "sets"
    kind: Kind = "rankings" if len(orders) > 1 else "sets"
    collector.warn(
        "kind_guessed",
        f"{quoted(name)} was read as {kind}: every answer holds the same options, in "
        f"{'different orders' if len(orders) > 1 else 'one order'}. Rankings and sets of labels look alike without "
        "the dataset's settings; to say which it is, pick it with --value and use --kind rankings or --kind sets.",
    )
    return kind


def _value(name: str, response: UserResponse, kind: Kind | None) -> Value:
    answer = response.record.holding({name: response.value})
    if response.value is None:
        return ""
    if kind == "spans":
        marks = answer.children(name, "span")
        return tuple(span_of(mark, mark.get("label"), mark.get("start"), mark.get("end")) for mark in marks)
    if kind == "scores":
        return answer.score(name)
    return tuple(answer.strings(name)) if kind == "sets" else answer.text(name)


def _add_rankings(name: str, responses: Sequence[UserResponse], collector: Collector) -> None:
    question = collector.question(name, "rankings")
    for response in responses:
        order = response.record.holding({name: response.value}).strings(name)
        if len(set(order)) < len(order):
            raise response.record.error(f"a ranking in {quoted(name)} holds an option twice.")
        question.dropped["blank"] += not order
        question.add_ranking(response.rater, [[option] for option in order], task=response.task)
