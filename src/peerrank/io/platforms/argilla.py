"""Argilla 2: a dataset's records as JSON, from its Python client or from its export to the Hugging Face Hub.

A record has its responses in one of two forms. They are nested, as `responses: {question: [{user_id, value}]}`, or they
are flattened into the parallel lists `question.responses`, `question.responses.users` and `question.responses.status`.
The record's `id` is the item, the user is the rater, and each of Argilla's questions is a question. There is one task
unless `--task` names a field.

The kind of a question comes from the dataset's settings if they lie beside the records, and else from its values.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from peerrank.data.judgements import Judgements
from peerrank.data.questions import DEFAULT_TASK, Kind
from peerrank.io.collect import Collector, Origin
from peerrank.io.notices import platforms as notices
from peerrank.io.options import ReadOptions
from peerrank.io.platforms.common.field_uses import finish_with_field_uses
from peerrank.io.platforms.common.form import Form
from peerrank.io.platforms.common.records import Record, first_record, read_records, scalar_text
from peerrank.io.platforms.common.spans import keep_marked_text, read_spans
from peerrank.io.platforms.common.user_options import pick_field, refuse_options
from peerrank.io.platforms.common.values import Unsupported, Value, choose_title, ranks_from_order
from peerrank.io.source import Source
from peerrank.wording import quoted

OPTIONAL_FIELDS = "*.suggestion *.suggestion.* inserted_at metadata suggestions updated_at vectors"

_KIND_OF_TYPE: dict[str, Kind] = {
    "label_selection": "labels",
    "multi_label_selection": "sets",
    "rating": "scores",
    "ranking": "rankings",
    "span": "spans",
    "text": "text",
}
_VALUES_SUFFIX = ".responses"
_USERS_SUFFIX = ".responses.users"
_STATUS_SUFFIX = ".responses.status"
_FIELD_ROLES = {"responses": "value", "fields": "title", "text": "title", "metadata": "context"}

# If most rankings have one order, a warning says that their ranks may be lost. With fewer options or answers than
# these, that could be chance.
_FEWEST_OPTIONS_TO_DOUBT = 3
_FEWEST_ANSWERS_TO_DOUBT = 5


class _RawResponse(NamedTuple):
    """A response as the export has it. Its status is "" if the export has lost that."""

    question: str
    rater: str
    value: Any
    status: str


class _Response(NamedTuple):
    """A submitted response, whose value is still JSON."""

    record: Record
    origin: Origin
    value: Any


def detect(source: Source) -> bool:
    """Tell whether the first record has Argilla's responses, nested or flattened."""
    record = first_record(source)
    is_nested = isinstance(record.get("fields"), dict) and isinstance(record.get("responses"), dict)
    return is_nested or "_server_id" in record or any(name.endswith(_USERS_SUFFIX) for name in record)


def read(sources: Sequence[Source], options: ReadOptions) -> Judgements:
    """Read the submitted responses. Suggestions, drafts and discarded responses are counted as left out."""
    refuse_options(options, "Argilla", "rater", "author")
    collector = Collector(options)
    records = [record for source in sources for record in read_records(source, "record")]
    responses_by_question = _submitted_responses(records, collector)

    form = Form(collector)
    settings_by_question: dict[str, Record] = {}
    for source in sources:
        settings_by_question |= _read_settings(source)
    question_of_field: dict[str, str] = {}
    for name, responses in responses_by_question.items():
        settings = settings_by_question.get(name, responses[0].record.with_fields({}))
        kind = _KIND_OF_TYPE.get(settings.text("type")) or _infer_kind(name, responses, collector)
        if kind == "rankings":
            _add_rankings(name, responses, settings, form)
        else:
            _add_answers(name, responses, kind, settings, form)
        question_of_field |= {name + suffix: name for suffix in (_VALUES_SUFFIX, _USERS_SUFFIX, _STATUS_SUFFIX)}
    form.settle(numbers_are_labels=True)
    return finish_with_field_uses(collector, (record.fields for record in records), _FIELD_ROLES, question_of_field)


def _submitted_responses(records: Sequence[Record], collector: Collector) -> dict[str, list[_Response]]:
    """Return the submitted responses to each question. Count the others, and store each record's title."""
    options = collector.options
    descriptions = [_describing_fields(record) for record in records]
    item_field = "id" if options.item is None else pick_field(descriptions, options.item, "--item")
    task_field = None if options.task is None else pick_field(descriptions, options.task, "--task")
    collector.reading |= {"item": item_field, "rater": "user_id"}
    if task_field:
        collector.reading["task"] = task_field

    responses = defaultdict(list)
    statuses = set()
    for record, fields in zip(records, descriptions, strict=True):
        description = record.with_fields(fields)
        item = description.required(item_field)
        task = description.required(task_field) if task_field else DEFAULT_TASK
        shown = {name: scalar_text(value) for name, value in fields.items() if name != "id"}
        collector.add_title(item, choose_title(shown), task=task)
        collector.add_fields(item, record.child("fields").fields or shown, task=task)
        collector.dropped["suggestion"] += _count_suggestions(record)
        for question, rater, value, status in _raw_responses(record):
            statuses.add(status)
            if status not in ("", "submitted"):
                collector.dropped[status] += 1
            elif not rater:
                raise record.error(f"a response to {quoted(question)} has no user.")
            else:
                responses[question].append(_Response(record, Origin(item, rater, task, context=fields), value))
    if "" in statuses:
        collector.warn(notices.status_unknown())
    return responses


def _describing_fields(record: Record) -> dict[str, Any]:
    """Return the record's id, fields and metadata, where they are single values."""
    top_level = {
        name: value for name, value in record.fields.items() if ".responses" not in name and ".suggestion" not in name
    }
    fields = {**record.child("metadata").fields, **record.child("fields").fields, **top_level}
    return {
        name: value for name, value in fields.items() if name not in ("status", "_server_id") and scalar_text(value)
    }


def _count_suggestions(record: Record) -> int:
    flattened = [name for name, value in record.fields.items() if name.endswith(".suggestion") and value is not None]
    return len(record.child("suggestions").fields) + len(flattened)


def _raw_responses(record: Record) -> Iterator[_RawResponse]:
    """Yield the record's nested responses, and then its flattened ones."""
    nested = record.child("responses")
    for question in nested.fields:
        for response in nested.children(question, "response"):
            yield _RawResponse(question, response.text("user_id"), response.get("value"), response.text("status"))

    for field in record.fields:
        if not field.endswith(_VALUES_SUFFIX):
            continue
        question = field.removesuffix(_VALUES_SUFFIX)
        values = record.entries(field)
        users = record.entries(question + _USERS_SUFFIX)
        statuses = record.entries(question + _STATUS_SUFFIX) or [None] * len(values)
        if not len(values) == len(users) == len(statuses):
            raise record.error(f"the values, users and statuses of {quoted(question)} differ in number.")
        for user, value, status in zip(users, values, statuses, strict=True):
            yield _RawResponse(question, scalar_text(user), _restore_list_of_objects(value), scalar_text(status))


def _restore_list_of_objects(value: Any) -> Any:
    """Undo the way in which the datasets library may turn a list of objects into an object of lists."""
    if isinstance(value, dict) and value and all(isinstance(column, list) for column in value.values()):
        return [dict(zip(value, row, strict=False)) for row in zip(*value.values(), strict=False)]
    return value


def _read_settings(source: Source) -> dict[str, Record]:
    """Return each question's settings, from the file that `to_disk` writes beside the records, if it is there."""
    path = source.path.parent / ".argilla" / "settings.json"
    if not (source.is_on_disk and path.is_file()):
        return {}
    settings = {}
    for dataset in read_records(Source(path, source.options), "record"):
        for question in dataset.children("questions", "question"):
            name = question.required("name")
            settings[name] = question.with_fields({**question.fields, **question.child("settings").fields})
    return settings


def _infer_kind(name: str, responses: Sequence[_Response], collector: Collector) -> Kind | None:
    """Return the kind that the shapes of the values imply. For strings it is None, and the Form decides."""
    lists = [response.value for response in responses if isinstance(response.value, list)]
    if not lists:
        return "scores" if any(type(response.value) in (int, float) for response in responses) else None
    first_object = next((entry for entries in lists for entry in entries if isinstance(entry, dict)), None)
    if first_object:
        return "rankings" if "rank" in first_object else "spans"
    if collector.options.kind in ("rankings", "sets"):
        return collector.options.kind
    # A ranking must place every option, so answers with different members are sets.
    orders = {tuple(map(scalar_text, entries)) for entries in lists}
    if len({frozenset(order) for order in orders}) > 1 or len(lists[0]) < 2:
        return "sets"
    if len(orders) > 1:
        collector.warn(notices.lists_read_as_rankings(question=name))
    return "rankings"


def _add_answers(name: str, responses: Sequence[_Response], kind: Kind | None, settings: Record, form: Form) -> None:
    """Add a question of any kind but rankings."""
    form[name].kind = kind
    for response in responses:
        value = _parse_value(name, response, kind)
        form[name].add(response.origin, value)
        texts = response.origin.context
        if "field" in settings:  # The settings of a span question name the field that it marks.
            texts = {"text": texts.get(settings.text("field"))}
        keep_marked_text(form.collector, response.origin, [value], texts)


def _parse_value(name: str, response: _Response, kind: Kind | None) -> Value:
    if response.value is None:
        return ""
    answer = response.record.with_fields({name: response.value})
    if kind == "spans":
        spans = answer.children(name, "span")
        return read_spans(spans) if all("start" in span for span in spans) else Unsupported()
    if isinstance(response.value, dict):
        return Unsupported()
    if kind == "scores":
        return answer.score(name)
    return tuple(answer.strings(name)) if kind == "sets" else answer.text(name)


def _add_rankings(name: str, responses: Sequence[_Response], settings: Record, form: Form) -> None:
    """Add a question of rankings, unless the export has lost its ranks.

    Argilla's page stores the options in the order of the settings, each with its rank, and the client drops the ranks.
    A bare list of options is therefore a real ranking only if a program submitted it.
    """
    rankings = []
    bare_orders = []
    for record, _, value in responses:
        answer = record.with_fields({name: value})
        if any(isinstance(entry, dict) for entry in answer.entries(name)):
            rankings.append(_stated_ranks(answer.children(name, "option")))
            continue
        order = answer.strings(name)
        if len(set(order)) < len(order):
            raise record.error(f"a ranking in {quoted(name)} holds an option twice.")
        rankings.append(ranks_from_order(order))
        if order:
            bare_orders.append(order)

    default_order = [option.text("value") for option in settings.children("options", "option")]
    if not default_order and bare_orders:
        default_order = bare_orders[0]
    in_default_order = bare_orders.count(default_order)
    if bare_orders and in_default_order == len(bare_orders):
        may_be_sets = not settings.fields and form.collector.options.kind is None
        suggestions = [{"value": [name], "kind": "sets"}] if may_be_sets else []
        notice = notices.ranks_lost(question=name, may_be_sets=may_be_sets)
        form.leave_out(name, notice, "ranks lost in the export", len(responses), suggestions)
        return

    is_enough_to_doubt = len(default_order) >= _FEWEST_OPTIONS_TO_DOUBT and len(bare_orders) >= _FEWEST_ANSWERS_TO_DOUBT
    if is_enough_to_doubt and 2 * in_default_order > len(bare_orders):
        form.collector.warn(
            notices.ranks_probably_lost(name=name, in_one_order=in_default_order, answers=len(bare_orders))
        )
    for response, ranks in zip(responses, rankings, strict=True):
        form.add_ranking(name, response.origin, ranks)


def _stated_ranks(options: Sequence[Record]) -> dict[str, float]:
    """Return the rank of each option that has one."""
    ranks = {}
    for option in options:
        item = option.required("value")
        rank = option.number("rank")
        if rank is not None:
            ranks[item] = rank
    return ranks
