"""Canvas peer reviews: the list of reviews and the rubric's assessments from its API, or a script's table of both."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

from peerrank.data.judgements import Judgements
from peerrank.data.numbers import parse_number
from peerrank.io.collect import Collector
from peerrank.io.options import ReadOptions
from peerrank.io.platforms.common.answers import Form
from peerrank.io.platforms.common.identity import OneOffRaters
from peerrank.io.platforms.common.records import (
    Record,
    field_named,
    first_record,
    has_columns,
    records_of,
    refuse,
    rows_of,
    starting,
)
from peerrank.io.source import Source
from peerrank.wording import quoted

TOTAL = "total"
TABLE = ("State", "Assessor", "Assessee")
POINTS_IN_HEADER = re.compile(r"(.*?)\s*\(([\d.,]+)\)")


def detect(source: Source) -> bool:
    first = first_record(source)
    return _is_review(first) or _is_rubric(first) or has_columns(source, [*TABLE, starting("Total Score")])


def _is_review(record: Mapping[str, Any]) -> bool:
    return {"asset_id", "workflow_state"} <= record.keys()


def _is_rubric(record: Mapping[str, Any]) -> bool:
    return isinstance(record.get("data"), list) and ("assessments" in record or "points_possible" in record)


def read(sources: Sequence[Source], options: ReadOptions) -> Judgements:
    refuse(options, "Canvas", "rater", "task", "author")
    form = Form(Collector(options))
    records = []
    for source in sources:
        if has_columns(source, TABLE):
            _read_table(source, form)
        else:
            records += records_of(source, "record")
    anonymous = _join(records, form) if records else False
    form.settle(anonymous=anonymous)
    return form.collector.finish()


def _declare(form: Form, name: str, points: float | None) -> None:
    form[name].kind = "scores"
    if points:
        form[name].details["scale"] = (0.0, points)


def _read_table(source: Source, form: Form) -> None:
    form.collector.reading |= {"item": "Assessee", "rater": "Assessor"}
    for row in rows_of(source, TABLE, (), form.collector):
        if row.text("State").lower() == "assigned":
            form.collector.dropped["not completed"] += 1
            continue
        author = row.need("Assessee")
        form.collector.add_authors(author, [author])
        for column in row.fields:
            if match := POINTS_IN_HEADER.fullmatch(column):
                name = TOTAL if match[1].casefold() == "total score" else match[1]
                _declare(form, name, parse_number(match[2]))
                form[name].add(author, row.need("Assessor"), row.score(column))


def _criteria(rubric: Record, form: Form) -> dict[str, str]:
    """The question for each criterion's id. Criteria that share a description stay apart."""
    _declare(form, TOTAL, rubric.number("points_possible"))
    criteria = rubric.children("data", "criterion")
    uses = Counter([TOTAL, *(criterion.text("description", "id") for criterion in criteria)])
    names = {}
    for criterion in criteria:
        name = criterion.text("description", "id")
        names[criterion.need("id")] = name if uses[name] == 1 else f"{name} ({criterion.need('id')})"
        _declare(form, names[criterion.need("id")], criterion.number("points"))
    return names


def _join(records: Sequence[Record], form: Form) -> bool:
    """Add the assessments that belong to the listed reviews, and say whether their assessors are hidden."""
    collector = form.collector
    rubrics = [record for record in records if _is_rubric(record.fields)]
    reviews = [record for record in records if not _is_rubric(record.fields)]
    if not any("assessments" in rubric for rubric in rubrics):
        raise records[0].source.error(
            "there are no scores here. Give the list of peer reviews together with the rubric, fetched with "
            "include[]=assessments and style=full."
        )
    if not reviews:
        _check_one_assignment(rubrics, collector)
    items = _items(reviews, collector)
    assigned = {(review.text("assessor_id"), review.need("asset_id")) for review in reviews}

    one_off, assessed = OneOffRaters(), Counter[tuple[str, str]]()
    staff = defaultdict(list)
    for rubric in rubrics:
        criteria = _criteria(rubric, form)
        for assessment in rubric.children("assessments", "assessment"):
            rater, asset = assessment.text("assessor_id"), assessment.need("artifact_id")
            item, scores = items.get(asset, asset), _scores(assessment, criteria)
            if reviews and asset not in items:
                collector.dropped["another assignment"] += 1
            elif assessment.text("assessment_type") == "grading":
                collector.dropped["staff grade, used as gold"] += 1
                for name in (name for name, score in scores.items() if score != ""):
                    staff[name, item].append((assessment.number("artifact_attempt") or 0, float(scores[name])))
            elif reviews and rater and not {(rater, asset), ("", asset)} & assigned:
                collector.dropped["not an assigned review"] += 1
            elif all(score == "" for score in scores.values()):
                assessed.update({(rater, asset), ("", asset)})
                collector.dropped["blank"] += 1
            else:
                assessed.update({(rater, asset), ("", asset)})
                rater = one_off.name(rater, item)
                for name, score in scores.items():
                    form[name].add(item, rater, score, time=assessment.number("artifact_attempt") or 0)

    for (name, item), grades in staff.items():
        form[name].add_gold(item, fmean(score for attempt, score in grades if attempt == max(grades)[0]))
    _count_unassessed(reviews, assessed, collector, hidden=bool(one_off.count))
    return one_off.conclude(collector, "Fetch the files with a teacher's token, which shows the assessors.")


def _items(reviews: Sequence[Record], collector: Collector) -> dict[str, str]:
    """The item that each submission stands for. Its author is noted."""
    wanted = collector.options.item
    fields = dict.fromkeys(["asset_id", "user_id"] if reviews else ["asset_id"])
    key = "asset_id" if wanted is None else field_named([fields], wanted, "--item")
    collector.reading |= {"item": key, "rater": "assessor_id"}
    submission_of: dict[str, str] = {}
    for review in reviews:
        if author := review.text("user_id"):
            if submission_of.setdefault(author, review.need("asset_id")) != review.need("asset_id"):
                raise review.error(f"user {quoted(author)} has two submissions. Give one assignment at a time.")
            collector.add_authors(review.need(key), [author])
    return {review.need("asset_id"): review.need(key) for review in reviews}


def _count_unassessed(
    reviews: Sequence[Record], assessed: Counter[tuple[str, str]], collector: Collector, *, hidden: bool
) -> None:
    """`assessed` counts the assessments by (assessor, submission), and by ("", submission) whoever wrote them."""
    # Completed reviews take up the assessments first, which matters where assessors are hidden.
    for review in sorted(reviews, key=lambda review: review.text("workflow_state") != "completed"):
        key = ("" if hidden else review.text("assessor_id"), review.need("asset_id"))
        assessed[key] -= 1
        if assessed[key] < 0:
            collector.dropped["blank" if review.text("workflow_state") == "completed" else "not completed"] += 1


def _scores(assessment: Record, criteria: Mapping[str, str]) -> dict[str, float | str]:
    marks = assessment.children("data", "mark")
    by_criterion = {
        criteria[mark.text("criterion_id")]: mark.score("points")
        for mark in marks
        if mark.text("criterion_id") in criteria
    }
    # With every criterion left empty, a total of 0 is only the sum of nothing.
    unmarked = marks and not any(mark.text("points") for mark in marks) and not assessment.number("score")
    return {TOTAL: "" if unmarked else assessment.score("score"), **by_criterion}


def _check_one_assignment(rubrics: Sequence[Record], collector: Collector) -> None:
    uses = {
        assessment.text("rubric_association_id")
        for rubric in rubrics
        for assessment in rubric.children("assessments", "assessment")
    }
    if len(uses) > 1:
        raise rubrics[0].source.error(
            f"this rubric is shared by {len(uses)} assignments. Give the list of one assignment's peer reviews with it."
        )
    collector.warn(
        "authors_unknown", "Without the list of peer reviews, authors are unknown and missing reviews are not counted."
    )
