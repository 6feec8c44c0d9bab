"""Canvas peer reviews: two responses of its API, or a table that a public script makes from them.

The list of peer reviews says who was asked to review which submission, and who wrote that submission. The rubric holds
the criteria and the assessments, with their points. This module joins the two on the assessor and the submission.

The submission is the item, the assessor is the rater, and the questions are `total` and each criterion. The assignment
is the one task. Assessments by staff are gold, and the submissions of a group are one item.

The script's table has a row for each review, with `Assessee` as the item and `Assessor` as the rater.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from statistics import fmean
from typing import Any, NamedTuple

from peerrank.data.judgements import Judgements
from peerrank.data.numbers import parse_number
from peerrank.io.collect import Collector, Origin
from peerrank.io.notices import platforms as notices
from peerrank.io.options import ReadOptions
from peerrank.io.platforms.common.anonymous import AnonymousRaters
from peerrank.io.platforms.common.field_uses import finish_with_field_uses, warn_of_added_columns
from peerrank.io.platforms.common.form import COMMENT, Form
from peerrank.io.platforms.common.records import Record, field_names, first_record, read_records
from peerrank.io.platforms.common.tables import HeaderPattern, has_columns, read_rows
from peerrank.io.platforms.common.user_options import pick_field, refuse_options
from peerrank.io.source import Source
from peerrank.wording import quoted

OPTIONAL_FIELDS = "artifact_attempt assessor comments rubric_association submission_comments user"

_TOTAL_QUESTION = "total"
_COMMENTS_QUESTION = "comments"
_PEER_TYPE = "peer_review"
_STAFF_TYPE = "grading"
_TABLE_COLUMNS = ("State", "Assessor", "Assessee")
_HEADER_WITH_POINTS = re.compile(r"(?P<criterion>.*?)\s*\((?P<points>[\d.,]+)\)")
_FIELD_ROLES = {
    "user_id": "author",
    "artifact_id": "item",
    "asset_id": "item",
    "updated_at": "time",
    **dict.fromkeys(["assessments", "data", "score"], "value"),
    **dict.fromkeys(["State", "workflow_state", "assessment_type", "artifact_type", "artifact_attempt"], "context"),
    **dict.fromkeys(["points_possible", "rubric_association_id"], "context"),
}

_Pairing = tuple[str, str]
"""An assessor and a submission."""
_ANY_ASSESSOR = ""
"""In a pairing, this stands for whoever it was, since Canvas may hide the assessors in either file."""


class _Assessment(NamedTuple):
    """One filled-in rubric."""

    record: Record
    rater: str
    submission: str
    attempt: float
    """Which of the author's attempts at the assignment was assessed."""
    scores: dict[str, float | str]
    """The points on each question, where "" is a blank."""
    comments: tuple[str, ...]

    @property
    def is_by_staff(self) -> bool:
        return self.record.text("assessment_type") == _STAFF_TYPE


def detect(source: Source) -> bool:
    """Tell whether this is a list of peer reviews, a rubric or the script's table."""
    record = first_record(source)
    return (
        _is_review(record)
        or _is_rubric(record)
        or has_columns(source, [*_TABLE_COLUMNS, HeaderPattern("Total Score", "Total Score")])
    )


def read(sources: Sequence[Source], options: ReadOptions) -> Judgements:
    """Read one assignment's peer assessments as scores."""
    refuse_options(options, "Canvas", "rater", "task", "author")
    collector = Collector(options)
    form = Form(collector)
    records = []
    rows = []
    for source in sources:
        if has_columns(source, _TABLE_COLUMNS):
            rows += read_rows(source, _TABLE_COLUMNS, (), collector)
        else:
            records += read_records(source, "record")
    question_of_column = _add_table(rows, form) if rows else {}
    if records:
        _add_api_records(records, form)
    form.settle(aside=False)  # Even a criterion called Confidence is about the work, and not about the rater.

    assessments = [assessment for record in records for assessment in record.children("assessments", "assessment")]
    fields = (record.fields for record in [*rows, *records, *assessments])
    return finish_with_field_uses(collector, fields, _FIELD_ROLES, question_of_column)


def _is_review(record: Mapping[str, Any]) -> bool:
    return {"asset_id", "workflow_state"} <= record.keys()


def _is_rubric(record: Mapping[str, Any]) -> bool:
    return isinstance(record.get("data"), list) and ("assessments" in record or "points_possible" in record)


def _is_completed(review: Record) -> bool:
    return review.text("workflow_state") == "completed"


def _pairing_of(review: Record) -> _Pairing:
    return review.text("assessor_id"), review.required("asset_id")


def _declare_scores(form: Form, name: str, points: float | None) -> None:
    """Start a question of scores, on a scale from 0 to its points if those are known."""
    form[name].kind = "scores"
    if points:
        form[name].details["scale"] = (0.0, points)


def _add_table(rows: Sequence[Record], form: Form) -> dict[str, str]:
    """Add the rows of the script's table, and return the question that each column answers."""
    collector = form.collector
    collector.reading |= {"item": "Assessee", "rater": "Assessor"}
    columns = field_names(row.fields for row in rows)
    question_of_column = {}
    for column in columns:
        header = _HEADER_WITH_POINTS.fullmatch(column)
        if header:
            name = _TOTAL_QUESTION if header["criterion"].casefold() == "total score" else header["criterion"]
            question_of_column[column] = name
            _declare_scores(form, name, parse_number(header["points"]))
    warn_of_added_columns(collector, (column for column in columns if column not in question_of_column))

    for row in rows:
        if row.text("State").lower() == "assigned":
            collector.dropped["not completed"] += 1
            continue
        author = row.required("Assessee")
        collector.add_authors(author, [author])
        for column, name in question_of_column.items():
            if column in row:
                form[name].add(Origin(author, row.required("Assessor"), context=row.fields), row.score(column))
    return question_of_column


def _add_api_records(records: Sequence[Record], form: Form) -> None:
    """Add the assessments that belong to the listed reviews or, without that list, all of them."""
    collector = form.collector
    rubrics = [record for record in records if _is_rubric(record.fields)]
    # Pages that were fetched twice would otherwise count as further reviews.
    reviews = list({repr(record.fields): record for record in records if not _is_rubric(record.fields)}.values())
    if not any("assessments" in rubric for rubric in rubrics):
        raise records[0].source.error(
            "there are no scores here. Give the list of peer reviews together with the rubric, fetched with "
            "include[]=assessments and style=full."
        )
    assessments = [assessment for rubric in rubrics for assessment in _read_assessments(rubric, form)]
    # The latest attempt comes last, so that it replaces the others.
    assessments.sort(key=lambda assessment: assessment.attempt)
    if not reviews:
        _check_rubric_alone(assessments, collector)
    assigned = set(map(_pairing_of, reviews))
    groups = _find_groups(assessments, reviews)
    item_of_submission = _name_items(reviews, groups, collector)
    people = [review.text("user_id") for review in reviews] + [assessment.rater for assessment in assessments]
    collector.people = {person: {} for person in people if person}

    anonymous = AnonymousRaters()
    assessed: Counter[_Pairing] = Counter()
    staff_assessments = defaultdict(list)
    for assessment in assessments:
        submission = assessment.submission
        item = item_of_submission.get(submission, submission)
        group = groups.get(submission, [submission])
        # The review that this assessment answers may be listed under any of the group's submissions.
        pairings = set(product((assessment.rater, _ANY_ASSESSOR), group))
        if reviews and submission not in item_of_submission:
            collector.dropped["another assignment"] += 1
        elif submission != group[0]:
            collector.dropped["copy for a group's member"] += 1
        elif assessment.is_by_staff:
            collector.dropped["staff grade, used as gold"] += 1
            staff_assessments[item].append(assessment)
        elif reviews and assessment.rater and assigned.isdisjoint(pairings):
            collector.dropped["not an assigned review"] += 1
        else:
            assessed.update(pairings)
            _add_peer_assessment(assessment, item, anonymous, form)

    for item, by_staff in staff_assessments.items():
        _add_staff_grades(item, by_staff, form)
    _count_unassessed(reviews, assessed, collector, assessors_hidden=anonymous.count > 0)
    anonymous.warn(collector, "canvas")
    form.anonymous = anonymous.all_anonymous


def _declare_criteria(rubric: Record, form: Form) -> dict[str, str]:
    """Start a question for the total and for each criterion, and return each criterion's question by its id."""
    _declare_scores(form, _TOTAL_QUESTION, rubric.number("points_possible"))
    criteria = rubric.children("data", "criterion")
    times_used = Counter([_TOTAL_QUESTION, *(criterion.text("description", "id") for criterion in criteria)])
    question_of_criterion = {}
    for criterion in criteria:
        criterion_id = criterion.required("id")
        name = criterion.text("description", "id")
        if times_used[name] > 1:
            name = f"{name} ({criterion_id})"
        question_of_criterion[criterion_id] = name
        _declare_scores(form, name, criterion.number("points"))
    return question_of_criterion


def _read_assessments(rubric: Record, form: Form) -> Iterator[_Assessment]:
    """Yield the assessments by peers and by staff. Count the rest, such as self-assessments and provisional grades."""
    dropped = form.collector.dropped
    question_of_criterion = _declare_criteria(rubric, form)
    for record in rubric.children("assessments", "assessment"):
        assessment_type = record.text("assessment_type")
        artifact_type = record.text("artifact_type")
        if assessment_type not in ("", _PEER_TYPE, _STAFF_TYPE):
            dropped[assessment_type.replace("_", " ")] += 1
            continue
        if artifact_type not in ("", "Submission"):
            dropped["not on a submission"] += 1
            continue

        marks = record.children("data", "mark")
        current_marks = [mark for mark in marks if mark.text("criterion_id") in question_of_criterion]
        dropped["mark on a deleted criterion"] += len(marks) - len(current_marks)
        # If every criterion was left empty, a total of 0 is only the sum of nothing.
        is_unmarked = marks and not any(mark.text("points") for mark in marks) and not record.number("score")
        scores = {_TOTAL_QUESTION: "" if is_unmarked else record.score("score")}
        for mark in current_marks:
            scores[question_of_criterion[mark.text("criterion_id")]] = mark.score("points")
        yield _Assessment(
            record=record,
            rater=record.text("assessor_id"),
            submission=record.required("artifact_id"),
            attempt=record.number("artifact_attempt") or 0,
            scores=scores,
            comments=tuple(mark.text("comments") for mark in marks if mark.text("comments")),
        )


def _check_rubric_alone(assessments: Sequence[_Assessment], collector: Collector) -> None:
    """Stop if a rubric that came without the list of reviews serves several assignments, and else warn."""
    assignments = {assessment.record.text("rubric_association_id") for assessment in assessments}
    if len(assignments) > 1:
        raise assessments[0].record.source.error(
            f"this rubric is shared by {len(assignments)} assignments. "
            "Give the list of one assignment's peer reviews with it."
        )
    collector.warn(notices.review_list_missing())


def _find_groups(assessments: Sequence[_Assessment], reviews: Sequence[Record]) -> dict[str, list[str]]:
    """Return, for each submission that is group work, all its group's submissions. A reviewed one comes first.

    Neither file names the groups. But Canvas copies an assessment to every member's submission, and lists the review
    under only one. So a group's submissions have identical assessments, and more than the list accounts for.
    """
    received = defaultdict(list)
    for assessment in assessments:
        if not assessment.is_by_staff:
            assignment = assessment.record.text("rubric_association_id")
            content = repr((assignment, assessment.rater, assessment.scores, assessment.comments))
            received[assessment.submission].append(content)
    submissions_by_content = defaultdict(list)
    for submission, contents in received.items():
        submissions_by_content[tuple(sorted(contents))].append(submission)

    written = {(assessment.rater, assessment.submission) for assessment in assessments}
    reviews_done = Counter(
        review.required("asset_id") for review in reviews if _is_completed(review) or _pairing_of(review) in written
    )
    groups: dict[str, list[str]] = {}
    for shared_contents, submissions in submissions_by_content.items():
        listed_reviews = sum(reviews_done[submission] for submission in submissions)
        n_assessments = len(shared_contents) * len(submissions)
        if len(submissions) > 1 and 0 < listed_reviews < n_assessments:
            # Sorting by length and then by text puts the ids in numerical order.
            group = sorted(submissions, key=lambda member: (reviews_done[member] == 0, len(member), member))
            groups |= dict.fromkeys(submissions, group)
    return groups


def _name_items(reviews: Sequence[Record], groups: Mapping[str, list[str]], collector: Collector) -> dict[str, str]:
    """Return the item that each submission stands for, and store its authors. A group's is named like `101+102`."""
    item_field = "asset_id"
    if collector.options.item is not None:
        available = ["asset_id", "user_id"] if reviews else ["asset_id"]
        item_field = pick_field([available], collector.options.item, "--item")
    collector.reading |= {"item": item_field, "rater": "assessor_id"}

    listed_names = {review.required("asset_id"): review.required(item_field) for review in reviews}
    item_of_submission = dict(listed_names)
    for submission, group in groups.items():
        item_of_submission[submission] = "+".join(listed_names[member] for member in group if member in listed_names)
    _add_authors(reviews, item_of_submission, collector)

    if groups:
        distinct_groups = {tuple(group) for group in groups.values()}
        collector.reading["group work"] = f"{len(groups):,} submissions are {len(distinct_groups):,} items"
    unlisted = groups.keys() - listed_names.keys()
    if unlisted:
        collector.warn(notices.group_authors_unknown(submissions=len(unlisted)))
    return item_of_submission


def _add_authors(reviews: Sequence[Record], item_of_submission: Mapping[str, str], collector: Collector) -> None:
    submission_of_author: dict[str, str] = {}
    for review in reviews:
        author = review.text("user_id")
        if not author:
            continue
        submission = review.required("asset_id")
        if submission_of_author.setdefault(author, submission) != submission:
            raise review.error(f"user {quoted(author)} has two submissions. Give one assignment at a time.")
        collector.add_authors(item_of_submission[submission], [author])


def _add_peer_assessment(assessment: _Assessment, item: str, anonymous: AnonymousRaters, form: Form) -> None:
    if all(score == "" for score in assessment.scores.values()):
        form.collector.dropped["blank"] += 1
        return
    time = assessment.record.time("updated_at", "created_at")
    origin = Origin(item, anonymous.fill_in(assessment.rater, item), time=time, context=assessment.record.fields)
    for name, score in assessment.scores.items():
        form[name].add(origin, score)
    if assessment.comments and _COMMENTS_QUESTION not in assessment.scores:
        form[_COMMENTS_QUESTION].optional_because = COMMENT
        form[_COMMENTS_QUESTION].add(origin, assessment.comments)


def _add_staff_grades(item: str, assessments: Sequence[_Assessment], form: Form) -> None:
    """Add as gold, for each question, the mean of the staff's scores on the latest attempt that has any."""
    for name in field_names(assessment.scores for assessment in assessments):
        scored = [assessment for assessment in assessments if assessment.scores.get(name, "") != ""]
        if scored:
            latest = max(assessment.attempt for assessment in scored)
            grade = fmean(float(assessment.scores[name]) for assessment in scored if assessment.attempt == latest)
            form[name].add_gold(Origin(item, ""), grade)


def _count_unassessed(
    reviews: Sequence[Record], assessed: Counter[_Pairing], collector: Collector, *, assessors_hidden: bool
) -> None:
    """Count as left out each listed review for which no assessment remains in `assessed`."""
    # Completed reviews claim their assessments first, which matters if the assessors are hidden.
    for review in sorted(reviews, key=lambda review: not _is_completed(review)):
        assessor, submission = _pairing_of(review)
        pairing = (_ANY_ASSESSOR if assessors_hidden else assessor, submission)
        if assessed[pairing] > 0:
            assessed[pairing] -= 1
        else:
            collector.dropped["blank" if _is_completed(review) else "not completed"] += 1
