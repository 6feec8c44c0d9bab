"""The reviews.csv that `peerrank round export` writes.

It has a row for each piece of each review, in the order in which the pieces were shown. With a rubric, `total` is the
review's weighted total out of 100, and the criteria follow the fixed columns. For rankings and pairs, `place` is the
piece's place within its review. A row whose `role` is `staff` is a staff grade.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from peerrank.data.judgements import Judgements
from peerrank.io.collect import Collector, Origin
from peerrank.io.options import ReadOptions
from peerrank.io.platforms.common.field_uses import finish_with_field_uses
from peerrank.io.platforms.common.form import COMMENT, Form
from peerrank.io.platforms.common.records import Record
from peerrank.io.platforms.common.tables import has_columns, read_rows
from peerrank.io.platforms.common.user_options import IdFields, refuse_options
from peerrank.io.source import Source

COLUMNS = ("round review", "rater", "role", "item", "author", "place", "total", "comment", "answered at")
REVIEWER = "reviewer"
STAFF = "staff"
AUTHOR_SEPARATOR = "; "

_REQUIRED_COLUMNS = ("round review", "rater", "role", "item", "total")
_FIELD_ROLES = {
    "round review": "context",
    "rater": "rater",
    "role": "context",
    "item": "item",
    "author": "author",
    "place": "value",
    "total": "value",
    "answered at": "time",
}
_SCALE = (0.0, 100.0)
_RANKINGS = "place"
"""The name of the question in a round of rankings or pairs."""


def detect(source: Source) -> bool:
    """Tell whether this is the reviews.csv of a round."""
    return has_columns(source, _REQUIRED_COLUMNS)


def read(sources: Sequence[Source], options: ReadOptions) -> Judgements:
    """Read the totals or the rankings, with the staff grades. `--value` can name the criteria and the comments."""
    refuse_options(options, "A round", "item", "rater", "author")
    # A program wrote these ids, so two that differ only in case are two pieces.
    collector = Collector(replace(options, exact_ids=True))
    rows = [row for source in sources for row in read_rows(source, _REQUIRED_COLUMNS, COLUMNS, collector)]
    ids = IdFields(rows, options)
    collector.reading |= ids.describe(item="item", rater="rater")
    origins = [
        Origin(row.required("item"), row.required("rater"), ids.task(row), row.time("answered at"), row.fields)
        for row in rows
    ]
    for row, origin in zip(rows, origins, strict=True):
        # Work that has no author is listed too, so that its name is never taken for a judge's id.
        collector.add_authors(origin.item, filter(None, row.text("author").split(AUTHOR_SEPARATOR)), task=origin.task)

    form = Form(collector)
    if any(row.text("place") for row in rows):
        _add_rankings(rows, origins, form)
    else:
        _add_scores(rows, origins, form)
    form["comment"].optional_because = COMMENT
    for row, origin in zip(rows, origins, strict=True):
        if row.text("comment"):
            form["comment"].add(origin, row.text("comment"))
    form.settle()
    return finish_with_field_uses(collector, (row.fields for row in rows), _FIELD_ROLES)


def _add_scores(rows: Sequence[Record], origins: Sequence[Origin], form: Form) -> None:
    """Add each review's total and criteria. A staff grade also counts as a review of a piece that has no other."""
    form["total"].kind = "scores"
    form["total"].details["scale"] = _SCALE
    reviewed = {(origin.task, origin.item) for row, origin in zip(rows, origins, strict=True) if not _is_by_staff(row)}
    for row, origin in zip(rows, origins, strict=True):
        criteria = [name for name in row.fields if name not in COLUMNS]
        for name in criteria:
            form[name].optional_because = "a criterion, which the total includes"
            # Once it is asked for, a criterion is graded like any question, which an optional one otherwise is not.
            form[name].details["aside"] = False
        for name in ("total", *criteria):
            if _is_by_staff(row):
                form[name].add_gold(origin, row.text(name))
            if not _is_by_staff(row) or (origin.task, origin.item) not in reviewed:
                form[name].add(origin, row.text(name))


def _add_rankings(rows: Sequence[Record], origins: Sequence[Origin], form: Form) -> None:
    """Add the rows of each review as one ranking, and the staff's totals as known answers."""
    question = form.collected_question(_RANKINGS, "rankings")
    rows_of_review = defaultdict(list)
    for row, origin in zip(rows, origins, strict=True):
        if _is_by_staff(row):
            question.details["scale"] = _SCALE  # Staff grades put the rankings on their scale.
            question.gold[origin.task, origin.item] = {row.score("total")}
            question.gold_raters[origin.task, origin.item] = {origin.rater}
        else:
            rows_of_review[row.source.name, origin.task, row.required("round review")].append((row, origin))
    for review in rows_of_review.values():
        places = {}
        for row, origin in review:
            place = row.number("place")
            if place is None:
                raise row.error("the place is blank. Fill it in, or remove every row of this review.")
            places[origin.item] = place
        _, first = review[0]
        question.add_ranking(first, places, left=first.item if len(places) == 2 else None)


def _is_by_staff(row: Record) -> bool:
    return row.text("role").casefold() == STAFF
