"""HotCRP: the reviews and scores downloads, and the output of its command-line export."""

import re
from collections.abc import Sequence

from peerrank.data.judgements import Judgements
from peerrank.data.names import folded
from peerrank.io.collect import Collector
from peerrank.io.options import ReadOptions
from peerrank.io.platforms.common.answers import Form, Replies, Reply, are_numbers, split_choices
from peerrank.io.platforms.common.identity import OneOffRaters
from peerrank.io.platforms.common.records import Choices, Record, has_columns, refuse, rows_of, starting, table_with
from peerrank.io.source import Source
from peerrank.wording import quoted

DOWNLOAD, OLDER_DOWNLOAD, COMMAND_LINE = (
    ("paper", "title", "review"),
    ("paper", "title", "reviewername"),
    ("pid", "review", "vtag"),
)
NOT_FIELDS = (
    *DOWNLOAD,
    *COMMAND_LINE,
    "decision",
    "reviewername",
    "email",
    "round",
    "submitted_at",
    "status",
    "field",
    "format",
    "data",
)
REVIEW_NAME = re.compile(r"#?\d+[A-Z]+")


def detect(source: Source) -> bool:
    if has_columns(source, OLDER_DOWNLOAD) or has_columns(source, COMMAND_LINE):
        return True
    # Any table might have these three columns, so the reviews must also be named as HotCRP names them.
    table = table_with(source, DOWNLOAD)
    return table is not None and any(map(REVIEW_NAME.fullmatch, table.texts("review")[:20]))


def read(sources: Sequence[Source], options: ReadOptions) -> Judgements:
    refuse(options, "HotCRP", "author")
    collector = Collector(options)
    rows = [row for source in sources for row in rows_of(source, [starting("(paper|pid)$")], NOT_FIELDS, collector)]
    chosen = Choices(rows, options)
    collector.reading |= chosen.described(item="paper", rater="email")

    form, one_off = Form(collector), OneOffRaters()
    raters: dict[tuple[str, str, str], str] = {}
    for row in rows:
        if row.text("status").lower() not in ("", "complete"):
            collector.dropped["draft"] += 1
            continue
        task, item = chosen.task(row), chosen.item(row, "pid" if "pid" in row else "paper")
        rater = chosen.rater(row, "email", "reviewername")
        rater = rater.casefold() if "@" in rater else rater
        # A review's name is a position on its paper, not a person, but it does hold the rows of one review together.
        review = (task, item, row.text("review") or f"{row.source.path} {row.place}")
        if rater or review not in raters:
            raters[review] = one_off.name(rater, item)
        if row.text("title"):
            collector.add_title(item, row.text("title"), task=task)
        for name, value in _fields(row).items():
            if name not in chosen.fields.values():
                form[name].add(item, raters[review], value, task=task, time=row.time("submitted_at"))

    for name, replies in form.items():
        _interpret(name, replies, collector)
    anonymous = one_off.conclude(collector, "Download the reviews as a chair, who may see the reviewers' names.")
    form.settle(prose_is_comment=True, anonymous=anonymous)
    return collector.finish()


def _fields(row: Record) -> dict[str, str]:
    if "field" in row and "data" in row:
        return {row.need("field"): row.text("data")}
    return {name: row.text(name) for name in row.fields if name not in NOT_FIELDS}


def _interpret(name: str, replies: Replies, collector: Collector) -> None:
    """Letters become scores with the first letter on top. Checkboxes and choices are no scores, so they stand aside."""
    words = {str(row.value) for row in replies.rows}
    ordered = {folded(word) for word in collector.options.order}
    if not words or are_numbers(words) or {folded(word) for word in words} <= ordered:
        return
    if words <= set("ABCDEFGHIJ") or words <= set("XYZ"):
        # Merit runs from A; expertise traditionally runs from X.
        top = "X" if min(words) >= "X" else "A"
        letters = tuple(chr(code) for code in range(ord(max(words)), ord(top) - 1, -1))
        replies.rows = [row._replace(value=letters.index(str(row.value)) + 1) for row in replies.rows]
        replies.kind = "scores"
        collector.warn(
            "order_guessed",
            f"{quoted(name)} is in letters, read from {letters[0]} = 1 up to {top} = {len(letters)}. For another scale "
            "or direction, list the letters from worst to best with --order.",
        )
        replies.details["words"] = letters
        return
    parts = split_choices(words, ", ", collector.options)
    replies.rows = [Reply(row.item, row.rater, parts[str(row.value)], row.time, row.task) for row in replies.rows]
    replies.details["aside"] = True
