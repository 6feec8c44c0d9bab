"""HotCRP: the downloads of reviews and of scores, and the output of its command-line export.

Each is a table with a row for each review. `paper` or `pid` is the item, `email` is the rater, and every column that is
not HotCRP's own is a field of the review form, and so a question. The command line can also write a narrow table, with
a row for each field of each review. There is one task, unless the file holds several conferences.
"""

import re
from collections.abc import Sequence
from dataclasses import replace

from peerrank.data.judgements import Judgements
from peerrank.data.names import folded
from peerrank.io.collect import Collector, Origin
from peerrank.io.notices import platforms as notices
from peerrank.io.options import ReadOptions
from peerrank.io.platforms.common.anonymous import AnonymousRaters
from peerrank.io.platforms.common.field_uses import finish_with_field_uses
from peerrank.io.platforms.common.form import Form
from peerrank.io.platforms.common.records import Record
from peerrank.io.platforms.common.tables import HeaderPattern, find_table, has_columns, read_rows
from peerrank.io.platforms.common.user_options import IdFields, refuse_options
from peerrank.io.platforms.common.values import are_numbers, split_choices
from peerrank.io.source import Source

OPTIONAL_FIELDS = "decision round"

_DOWNLOAD_COLUMNS = ("paper", "title", "review")
_OLD_DOWNLOAD_COLUMNS = ("paper", "title", "reviewername")
_COMMAND_LINE_COLUMNS = ("pid", "review", "vtag")
_NARROW_COLUMNS = ("field", "format", "data")
_OTHER_COLUMNS = ("decision", "reviewername", "email", "round", "submitted_at", "status", "sitename", "siteclass")
_PLATFORM_COLUMNS = (*_DOWNLOAD_COLUMNS, *_COMMAND_LINE_COLUMNS, *_OTHER_COLUMNS, *_NARROW_COLUMNS)
_REQUIRED_COLUMNS = (HeaderPattern("(paper|pid)$", "paper"),)
_FIELD_ROLES = {"title": "title", "submitted_at": "time", "field": "question", "data": "value", "status": "context"}

_REVIEW_NAME = re.compile(r"#?\d+[A-Z]+")
"""A review is named like `12A`, which is a position on paper 12, and not a person."""
_SAMPLE_ROWS = 20
# The download of scores heads its columns with search keywords, such as RevExp for "Reviewer expertise".
_ABOUT_REVIEWER = re.compile(r"Rev(Exp|Con|Fam|Kno|Cer)[a-z]*$|(?i:reviewer'?s? (knowledge|experience|qualification))")
_CHECKBOX_NAME = re.compile(r"\b(concerns|flags|issues|topics|categories)\b", re.IGNORECASE)
_MERIT_LETTERS = "ABCDEFGHIJ"
_EXPERTISE_LETTERS = "XYZ"
_LEAST_ANSWERED_SHARE = 0.8
"""Letters that are given less often than this, relative to the form's first question, may be checkboxes."""


def detect(source: Source) -> bool:
    """Tell whether a table has the columns of one of HotCRP's exports."""
    if has_columns(source, _OLD_DOWNLOAD_COLUMNS) or has_columns(source, _COMMAND_LINE_COLUMNS):
        return True
    # Any table might have these three columns, so the reviews must also be named as HotCRP names them.
    table = find_table(source, _DOWNLOAD_COLUMNS)
    return table is not None and any(map(_REVIEW_NAME.fullmatch, table.texts("review")[:_SAMPLE_ROWS]))


def read(sources: Sequence[Source], options: ReadOptions) -> Judgements:
    """Read every field of the completed reviews."""
    refuse_options(options, "HotCRP", "author")
    collector = Collector(options)
    rows = []
    for source in sources:
        rows += read_rows(source, _REQUIRED_COLUMNS, _platform_columns_in(source), collector)
    # One file may hold several conferences, each of which numbers its papers from 1.
    sites_are_tasks = options.task is None and len({row.text("sitename") for row in rows}) > 1
    ids = IdFields(rows, replace(options, task="sitename") if sites_are_tasks else options)
    collector.reading |= ids.describe(item="pid" if rows and "pid" in rows[0] else "paper", rater="email")

    form = Form(collector)
    anonymous = AnonymousRaters()
    _add_reviews(rows, ids, anonymous, form)
    for name in form:
        _interpret_answers(name, form)
    anonymous.warn(collector, "hotcrp")
    form.anonymous = anonymous.all_anonymous
    form.settle(prose_is_comment=True)
    return finish_with_field_uses(collector, (row.fields for row in rows), _FIELD_ROLES, {name: name for name in form})


def _platform_columns_in(source: Source) -> list[str]:
    """Return the names that count as HotCRP's own columns in this file.

    HotCRP's columns come first and are in lower case. A later `Decision` or `Status` is a field of the review form.
    """
    table = find_table(source, _REQUIRED_COLUMNS)
    if table is None:
        return []
    # This is the position of the last of HotCRP's own columns.
    last_position = max(table.find(name) or 0 for name in ("review", "reviewername", "email", "vtag"))
    if table.has("vtag") and table.find("status") == last_position + 1:
        last_position += 1
    names = set(table.columns)
    if table.has("vtag", "field", "data"):
        names.update(_NARROW_COLUMNS)
    return [name for name in _PLATFORM_COLUMNS if name in names or (table.find(name) or 0) <= last_position]


def _add_reviews(rows: Sequence[Record], ids: IdFields, anonymous: AnonymousRaters, form: Form) -> None:
    """Add the answers of each completed review as they are written, and count the drafts."""
    id_columns = set(ids.chosen.values())
    context_columns = {*_PLATFORM_COLUMNS, *id_columns}
    rater_of_review: dict[tuple[str, str, str], str] = {}
    for row in rows:
        if row.text("status").lower() not in ("", "complete"):
            form.collector.dropped["draft"] += 1
            continue
        task = ids.task(row)
        item = ids.item(row, "pid" if "pid" in row else "paper")
        rater = ids.rater(row, "email", "reviewername")
        if "@" in rater:
            rater = rater.casefold()
        # In a narrow table, the review's name keeps the rows of an anonymous review with one rater.
        review = (task, item, row.text("review") or f"{row.source.path} {row.place}")
        if rater or review not in rater_of_review:
            rater_of_review[review] = anonymous.fill_in(rater, item)
        if row.text("title"):
            form.collector.add_title(item, row.text("title"), task=task)
        context = {name: cell for name, cell in row.fields.items() if name in context_columns}
        origin = Origin(item, rater_of_review[review], task, row.time("submitted_at"), context)
        for name, answer in _answers_in(row).items():
            if name not in id_columns:
                form[name].add(origin, answer)


def _answers_in(row: Record) -> dict[str, str]:
    if "field" in row and "data" in row:
        return {row.required("field"): row.text("data")}
    return {name: row.text(name) for name in row.fields if name not in _PLATFORM_COLUMNS}


def _interpret_answers(name: str, form: Form) -> None:
    """Turn a question's letters into scores, or split its ticked boxes.

    Numbers, and the words that `--order` lists, stay as they are. Questions about the reviewer, checkboxes and choices
    are marked as asides, which are graded only on request.
    """
    question = form[name]
    options = form.collector.options
    if _ABOUT_REVIEWER.match(name):
        question.details["aside"] = True
    answers = {str(value) for _, value in question.rows}
    if not answers or are_numbers(answers) or set(map(folded, answers)) <= set(map(folded, options.order)):
        return

    # Checkboxes have letters too. If nobody ticked two, only their name or their many blanks tell them apart.
    for alphabet in (_MERIT_LETTERS, _EXPERTISE_LETTERS):
        if answers <= set(alphabet) and not _CHECKBOX_NAME.search(name):
            best_to_worst = alphabet[: alphabet.index(max(answers)) + 1]
            _convert_letters_to_scores(name, tuple(reversed(best_to_worst)), form)
            return
    choices_in = split_choices(answers, ", ", options)
    question.rows = [(origin, choices_in[str(value)]) for origin, value in question.rows]
    question.details["aside"] = True


def _convert_letters_to_scores(name: str, worst_to_best: tuple[str, ...], form: Form) -> None:
    """Score the letters from 1 upwards, and warn that this scale is a guess."""
    question = form[name]
    question.rows = [(origin, worst_to_best.index(str(letter)) + 1) for origin, letter in question.rows]
    question.kind = "scores"
    question.details["words"] = worst_to_best
    first_question = next(iter(form.values()))
    if len(question.rows) < _LEAST_ANSWERED_SHARE * len(first_question.rows):
        question.details["aside"] = True
    form.collector.warn(
        notices.letters_read_as_scores(
            question=name, worst=worst_to_best[0], best=worst_to_best[-1], levels=len(worst_to_best)
        )
    )
