"""Label Studio: the full JSON export, and the flat ones (JSON-MIN, CSV and TSV).

A project has tasks, each of which shows some data. A task has an annotation from each rater, and an annotation has a
result for each control that the rater used, such as a list of choices or a rating. Label Studio's task is our item, the
annotator is the rater, and each control is a question. There is one task in our sense unless `--task` is given.

1. `full` and `flat` read their exports into the common shape that `annotations` defines. A flat export does not say
   which of its fields are answers, so `flat_fields` works that out.
2. `common/visits.py` settles the ids, since each rater may have had a separate project.
3. `results` turns the results into judgements, and leaves those that compare things to `comparisons`, and the
   geometry of boxes and segments to `regions`.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from peerrank.data.ids import clean_id
from peerrank.data.judgements import Judgements
from peerrank.data.questions import ItemKey
from peerrank.io.collect import Collector
from peerrank.io.options import ReadOptions
from peerrank.io.platforms.common.field_uses import finish_with_field_uses
from peerrank.io.platforms.common.records import read_records
from peerrank.io.platforms.common.user_options import refuse_options
from peerrank.io.platforms.common.visits import resolve_ids
from peerrank.io.platforms.label_studio.annotations import Annotation
from peerrank.io.platforms.label_studio.flat import is_flat_export, read_flat_annotations
from peerrank.io.platforms.label_studio.flat_fields import DATA_PREFIX
from peerrank.io.platforms.label_studio.full import is_full_export, read_full_annotations
from peerrank.io.platforms.label_studio.results import collect_results
from peerrank.io.source import Source, file_names

OPTIONAL_FIELDS = """
    agreement allow_skip bulk_created cancelled_annotations comment_authors comment_count draft_created_at drafts
    file_upload ground_truth import_id inner_id last_action last_comment_updated_at last_created_by meta
    parent_annotation parent_prediction prediction predictions result_count reviews skipped total_annotations
    total_predictions unique_id unresolved_comment_count updated_by was_cancelled
"""

_FIELD_ROLES = {
    "annotations": "value",
    "completions": "value",
    "result": "value",
    "ground_truth": "gold",
    "data": "title",
    "updated_at": "time",
    "was_cancelled": "context",
}


def detect(source: Source) -> bool:
    """Tell whether this is a full or a flat export."""
    return is_full_export(source) or is_flat_export(source)


def read(sources: Sequence[Source], options: ReadOptions) -> Judgements:
    """Read the submitted annotations of any mixture of full and flat exports."""
    refuse_options(options, "Label Studio", "author")
    collector = Collector(options)
    names = file_names(source.path for source in sources)
    flat_sources = [source for source in sources if is_flat_export(source)]
    full_sources = [source for source in sources if not is_flat_export(source)]
    collector.reading |= {"item": "id", "rater": "annotator" if flat_sources else "completed_by"}
    annotations = read_flat_annotations(flat_sources, names, collector)
    for source in full_sources:
        annotations += read_full_annotations(source, names[source.path], collector)
    collect_results(resolve_ids(annotations, collector), collector)

    fields = [task.fields for source in full_sources for task in read_records(source, "task")]
    fields += [annotation.record.fields for annotation in annotations]
    fields += [annotation.data for annotation in annotations]
    questions = {result.question for annotation in annotations for result in annotation.results}
    judgements = finish_with_field_uses(collector, fields, _FIELD_ROLES, {name: name for name in questions})
    return replace(judgements, _fields=_collect_task_data(annotations))


def _collect_task_data(annotations: Sequence[Annotation]) -> dict[ItemKey, dict[str, Any]]:
    """Return each item's data as it was imported. Where several tasks show one item, a filled field beats a blank."""
    data_of_item: dict[ItemKey, dict[str, Any]] = defaultdict(dict)
    for annotation in annotations:
        data = data_of_item[clean_id(annotation.task), clean_id(annotation.item)]
        for name, value in annotation.data.items():
            original_name = name.removeprefix(DATA_PREFIX)
            if data.get(original_name) in ("", None):
                data[original_name] = value
    return dict(data_of_item)
