"""Amazon Mechanical Turk: a batch's results as CSV, with a row for each assignment.

An assignment is one worker's answers to one HIT, which is the page that the workers fill in. The columns `Input.*` hold
what the page showed, and `Answer.*` what it posted. `WorkerId` is the rater, the inputs identify the item, and each
answer is a question. There is one task unless `--task` is given.

`answers` decodes the answers, `slots` splits a HIT that holds several items, and `common/crowd.py` does the rest.
"""

import re
from collections.abc import Mapping, Sequence

from peerrank.data.judgements import Judgements
from peerrank.io.collect import Collector
from peerrank.io.notices import platforms as notices
from peerrank.io.options import ReadOptions
from peerrank.io.platforms.common.crowd import Submission, cells_with_prefix, collect_submissions
from peerrank.io.platforms.common.field_uses import finish_with_field_uses, warn_of_added_columns
from peerrank.io.platforms.common.form import Form
from peerrank.io.platforms.common.records import Record, field_names, scalar_text
from peerrank.io.platforms.common.tables import HeaderPattern, has_columns, read_rows
from peerrank.io.platforms.common.user_options import refuse_options
from peerrank.io.platforms.common.visits import content_of, name_contents
from peerrank.io.platforms.mturk.answers import ANSWER_PREFIX, Checkbox, decode_answers
from peerrank.io.platforms.mturk.slots import split_column_name, split_hits_into_items
from peerrank.io.source import Source

OPTIONAL_FIELDS = "ApprovalTime Approve Reject RejectionTime RequesterFeedback"

_REQUIRED_COLUMNS = ("WorkerId", HeaderPattern(r"Answer\.", "Answer.label"))
_KNOWN_COLUMNS = ("HITId", "WorkerId", "AssignmentStatus", "SubmitTime", "Reject")
_INPUT_PREFIX = "Input."


def detect(source: Source) -> bool:
    """Tell whether a table has MTurk's columns for the worker and for an answer."""
    return has_columns(source, _REQUIRED_COLUMNS)


def read(sources: Sequence[Source], options: ReadOptions) -> Judgements:
    """Read the answers of every assignment that was not rejected."""
    refuse_options(options, "MTurk", "author")
    collector = Collector(options)
    rows = []
    for source in sources:
        rows += read_rows(source, _REQUIRED_COLUMNS, _KNOWN_COLUMNS, collector, verbatim_prefix=_INPUT_PREFIX)
    columns = field_names(row.fields for row in rows)
    warn_of_added_columns(collector, columns)
    rows = _without_rejected(rows, collector)

    answers_by_row, checkboxes = decode_answers(rows, options)
    submissions = []
    for row, answers in zip(rows, answers_by_row, strict=True):
        inputs = {name: scalar_text(cell) for name, cell in cells_with_prefix(row.fields, _INPUT_PREFIX).items()}
        submissions.append(Submission(row, inputs, answers, gold={}, time=row.time("SubmitTime")))
    submissions, slot_pattern = split_hits_into_items(submissions, collector)
    form = Form(collector)
    collect_submissions(submissions, _name_items(submissions, collector), "WorkerId", _INPUT_PREFIX, form)

    roles = {"SubmitTime": "time", "AssignmentStatus": "context"}
    question_of_column = {}
    for column in columns:
        name = _question_name(column, checkboxes, slot_pattern)
        if name in form:
            question_of_column[column] = name
        elif name:
            roles[column] = "value"  # A cell of JSON may answer many questions, which have other names.
        elif column.startswith(_INPUT_PREFIX) and options.item is None:
            roles[column] = "item"
    return finish_with_field_uses(collector, [columns], roles, question_of_column)


def _without_rejected(rows: Sequence[Record], collector: Collector) -> list[Record]:
    """Drop the rejected assignments, and warn of those that are only marked for rejection."""
    kept = [row for row in rows if row.text("AssignmentStatus").lower() != "rejected"]
    collector.dropped["rejected"] += len(rows) - len(kept)
    marked = sum(1 for row in kept if row.text("Reject"))
    if marked:
        collector.warn(notices.rejections_pending(assignments=marked))
    return kept


def _name_items(submissions: Sequence[Submission], collector: Collector) -> list[str]:
    """Return each submission's item. HITs with the same inputs are one item, since each batch gives new HIT ids."""
    if not all(any(submission.inputs.values()) for submission in submissions):
        collector.reading["item"] = "HITId"
        return [submission.row.required("HITId") for submission in submissions]
    contents = [content_of(submission.inputs) for submission in submissions]
    item_ids, fields = name_contents(contents)
    collector.reading["item"] = ", ".join(_INPUT_PREFIX + name for name in fields)
    return [item_ids[content] for content in contents]


def _question_name(column: str, checkboxes: Mapping[str, Checkbox], slot_pattern: re.Pattern[str] | None) -> str:
    """Return the question that a column of answers stands for, or "" for any other column."""
    if not column.casefold().startswith(ANSWER_PREFIX.casefold()):
        return ""
    name = column[len(ANSWER_PREFIX) :]
    if name in checkboxes:
        name = checkboxes[name].question
    if name and slot_pattern:
        name = split_column_name(slot_pattern, name).stem
    return name
