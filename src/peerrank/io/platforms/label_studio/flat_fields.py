"""Working out what the fields of a flat Label Studio export are, since nothing in the file says so.

The main evidence is that a task's data is the same for all its raters, whereas their answers may differ.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from peerrank.io.collect import Collector
from peerrank.io.notices import platforms as notices
from peerrank.io.platforms.common.field_uses import mark_unused
from peerrank.io.platforms.common.records import Record, scalar_text
from peerrank.io.platforms.common.user_options import is_requested
from peerrank.io.platforms.common.values import is_prose
from peerrank.io.platforms.common.visits import ID_FIELD_NAME, normalise_spacing
from peerrank.io.platforms.label_studio.annotations import (
    CLASSIFICATIONS,
    FILE_ADDRESS,
    REGION_KEYS,
    as_shown_text,
    has_box_keys,
)
from peerrank.wording import listed

_CONTROL_OF_KEY = {name: name for name in CLASSIFICATIONS} | {"selected": "pairwise", "text": "textarea"}
_UNKNOWN_CONTROL = "unknown"
DATA_PREFIX = "_data_"
"""The export puts this before a field of the task's data that has the same name as a control."""

_RELABEL_FIELDS = ("item", "task", "assigned_to")
"""What `agree --relabel` adds to the data of the tasks that it writes."""

_MOST_REPEATS_LEFT = 0.1
"""A field that identifies the tasks leaves at most this share of the raters' apparent repeats unexplained."""
_MOST_TASKS_PER_ANNOTATION = 0.75
"""If raters share tasks, a field that identifies those gives fewer tasks than this for each annotation."""
_MOST_DISTINCT_CATEGORIES = 0.8
"""A field of categories has at most this many distinct values for each task."""
_FEWEST_SHARED_TASKS_TO_DOUBT = 3
"""With fewer shared tasks than this, raters may well agree on all of them."""


def annotator_of(record: Record) -> str:
    """Return a record's annotator. It is "" for a deleted user, for whom the export writes Python's None."""
    name = record.text("annotator")
    return "" if name == "None" else name


def is_annotated(record: Record) -> bool:
    """Tell whether a record is an annotation, and not a task that nobody has done."""
    return bool(annotator_of(record) or record.text("annotation_id"))


def control_that_wrote(value: dict[str, Any], *, is_in_list: bool) -> str:
    """Return the type of control that writes objects like this one, or "unknown" if none does."""
    keys = [key for key in value if key.endswith("labels")]
    if not keys:
        # A text box writes a list under `text`. A string there is the quotation of a span.
        keys = [key for key in value if key in _CONTROL_OF_KEY and (key != "text" or isinstance(value[key], list))]
    if not keys and is_in_list and has_box_keys(value):
        return "rectangle"
    is_on_region = "start" in value or not REGION_KEYS.isdisjoint(value)
    if not keys or (len(value) > 1 and not is_on_region):
        return _UNKNOWN_CONTROL
    key = keys[0]
    # Only several choices or several texts are written as an object outside a list.
    if not is_in_list and key not in ("choices", "text"):
        return _UNKNOWN_CONTROL
    if isinstance(value[key], list) and any(isinstance(entry, dict) for entry in value[key]):
        return _UNKNOWN_CONTROL
    return _CONTROL_OF_KEY.get(key, key)


def find_task_id_field(records: Sequence[Record], fields: Sequence[str], collector: Collector) -> str:
    """Return the field that identifies Label Studio's tasks, which is `id` unless different tasks share one.

    In CSV, a field of the data that is named `id` replaces the task's own. If it is not unique, raters seem to have
    done the same task repeatedly, and another field that tells those repeats apart is used, with a warning.
    """
    # A visit is one rater's work on one task, and a repeat is an annotation that seems to be a second such visit.
    annotated = [record for record in records if annotator_of(record)]
    task_ids = [(record.source.path, record.text("id")) for record in annotated]
    raters = [annotator_of(record) for record in annotated]
    distinct_visits = len(set(zip(task_ids, raters, strict=True)))
    repeats = len(annotated) - distinct_visits
    if not repeats:
        return "id"
    raters_share_tasks = len(set(task_ids)) < distinct_visits

    for name in fields:
        texts = [scalar_text(record.get(name)) for record in annotated]
        tasks_by_field = set(zip(texts, task_ids, strict=True))
        visits_by_field = len(set(zip(texts, task_ids, raters, strict=True)))
        distinct_texts = Counter(set(texts))
        could_name_items = "" not in distinct_texts and (
            ID_FIELD_NAME.search(name) or is_prose(distinct_texts) or all(map(FILE_ADDRESS.match, distinct_texts))
        )
        explains_repeats = len(annotated) - visits_by_field <= _MOST_REPEATS_LEFT * repeats
        if raters_share_tasks:
            # What the raters of a task were shown is the same for all of them, unlike what they typed.
            is_task_data = len(tasks_by_field) < _MOST_TASKS_PER_ANNOTATION * visits_by_field
        else:
            # Raters cannot be compared, so a third of the annotations must be repeats, which is too many for revisions.
            is_task_data = 3 * repeats >= len(annotated)
        if could_name_items and explains_repeats and is_task_data:
            collector.reading["item"] = name
            collector.warn(notices.items_told_apart(field=name))
            return name
    return "id"


def find_answer_fields(
    records: Sequence[Record], fields: Sequence[str], item_field: str, collector: Collector
) -> list[str]:
    """Return the fields that hold answers, and record the rest as the tasks' data. Stop if there are none.

    A field is an answer if `--value` names it, if the raters of a task differ on it, or if a control wrote its values.
    Failing those, fields of short values that recur are taken, with a warning.
    """
    options = collector.options
    relabel_fields = _find_relabel_fields(fields)
    tasks = _group_by_task(records, item_field, relabel_fields)
    shared_tasks = [annotations for annotations in tasks if len(annotations) > 1]
    unannotated = [record for record in records if not is_annotated(record)]

    differing = []
    written_by_control = []
    categorical = []
    for name in fields:
        cells = _filled_cells(records, name)
        if name in relabel_fields:
            continue
        # A field that is filled in a task that nobody has done cannot be an answer.
        if name.startswith(DATA_PREFIX) or _filled_cells(unannotated, name) or all(map(_is_file_address, cells)):
            continue
        if any(_raters_differ(annotations, name) for annotations in shared_tasks):
            differing.append(name)
        elif any(control != _UNKNOWN_CONTROL for control in _controls_in(cells)):
            written_by_control.append(name)
        elif _holds_categories([annotations[0] for annotations in tasks], name):
            categorical.append(name)
    if shared_tasks and (differing or written_by_control):
        # With real answers in other fields, a field on which raters never differ is most likely the task's metadata.
        categorical = []
    if written_by_control and len(shared_tasks) >= _FEWEST_SHARED_TASKS_TO_DOUBT and not options.value:
        collector.warn(notices.answers_never_differ(fields=written_by_control))
    if categorical and not options.value:
        collector.warn(notices.answer_fields_guessed(fields=categorical))

    detected = {*differing, *written_by_control, *categorical}
    answer_fields = [name for name in fields if name in detected or is_requested(name, options)]
    if tasks and not answer_fields:
        cause = f"it is not clear which of {listed(fields, 20)} are answers. Name them with --value."
        raise records[0].source.error(cause, code="ambiguous_columns")
    data_fields = [name for name in fields if name not in answer_fields and not name.startswith(DATA_PREFIX)]
    if data_fields:
        collector.reading["taken for task data"] = listed(data_fields, 10)
        mark_unused(collector, data_fields, "taken for the task's data; read if --value names it")
    return answer_fields


def _find_relabel_fields(fields: Sequence[str]) -> list[str]:
    """Return the fields that `agree --relabel` added, if the project holds any of its tasks."""
    names = [DATA_PREFIX + name if DATA_PREFIX + name in fields else name for name in _RELABEL_FIELDS]
    return names if set(names) <= set(fields) else []


def _group_by_task(records: Sequence[Record], item_field: str, relabel_fields: Sequence[str]) -> list[list[Record]]:
    """Return the annotations of each task. Label Studio's own ids hold within one file only.

    An item's task for relabelling is kept apart from its first task, since their data may differ.
    """
    tasks = defaultdict(list)
    for record in filter(is_annotated, records):
        file = record.source.path if item_field == "id" else None
        is_for_relabelling = any(record.text(name) for name in relabel_fields)
        tasks[file, as_shown_text(record.get(item_field)), is_for_relabelling].append(record)
    return list(tasks.values())


def _filled_cells(records: Sequence[Record], name: str) -> list[Any]:
    return [record.get(name) for record in records if record.get(name) not in ("", None)]


def _is_file_address(cell: Any) -> bool:
    """Tell whether a cell is the address of a file, or a list that starts with one."""
    first = cell[0] if isinstance(cell, list) and cell else cell
    return FILE_ADDRESS.match(scalar_text(first)) is not None


def _controls_in(cells: Sequence[Any]) -> Iterator[str]:
    """Yield the control of every object in these cells."""
    for cell in cells:
        is_list = isinstance(cell, list)
        for value in cell if is_list else [cell]:
            if isinstance(value, dict):
                yield control_that_wrote(value, is_in_list=is_list)


def _raters_differ(annotations: Sequence[Record], name: str) -> bool:
    """Tell whether the annotations of one task differ in a field by more than its spacing."""
    first = annotations[0].get(name)
    for annotation in annotations:
        value = annotation.get(name)
        if value == first:
            continue
        both_are_text = isinstance(value, str) and isinstance(first, str)
        if not both_are_text or normalise_spacing(value) != normalise_spacing(first):
            return True
    return False


def _holds_categories(tasks: Sequence[Record], name: str) -> bool:
    """Tell whether a field has short values that recur among the tasks of a file. `tasks` has one record for each."""
    texts = [scalar_text(task.get(name)) for task in tasks]
    filled = [(task.source.path, text) for task, text in zip(tasks, texts, strict=True) if text]
    values_recur = bool(filled) and len(set(filled)) <= _MOST_DISTINCT_CATEGORIES * len(filled)
    return values_recur and not is_prose(Counter(texts))
