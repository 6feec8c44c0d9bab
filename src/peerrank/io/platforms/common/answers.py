"""What an export's answers mean. Where it does not state their kind, a whole question is looked at."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from peerrank.data.ids import code_ids
from peerrank.data.names import header_key, unify_spelling
from peerrank.data.numbers import NO_NUMBER, parse_numbers
from peerrank.data.questions import DEFAULT_TASK, Kind, Span
from peerrank.data.vocabulary import TITLE, is_aside
from peerrank.errors import InputError
from peerrank.io import parsing
from peerrank.io.collect import Collector
from peerrank.io.options import ReadOptions
from peerrank.io.parsing import Fault
from peerrank.io.platforms.common.records import Record, plain
from peerrank.wording import counted, listed, quoted

NO_ANSWER = NO_NUMBER | {"not applicable"}
# "Comments for authors" and "worker_feedback" are comments; "comment_toxicity" is a question about one.
_COMMENT = re.compile(
    r"\b(comments?|feedback|remarks?|notes?|anything else)(\W*$| (for|to|on|about|or)\b)", re.IGNORECASE
)


def is_comment(name: str) -> bool:
    return bool(_COMMENT.search(name.replace("_", " ")))


def is_missing(cell: str) -> bool:
    """Whether a cell among ratings says that there is none."""
    return cell.casefold() in NO_ANSWER


def are_numbers(words: Collection[Any]) -> bool:
    """Whether there are numbers, and nothing else but words such as N/A."""
    numbers = parse_numbers(list(words), missing=NO_ANSWER)
    return not numbers.unread.any() and bool((numbers.values == numbers.values).any())


def is_prose(words: Counter[str]) -> bool:
    """Whether answers look typed rather than chosen: most occur once, and they are long or very many."""
    once = [word for word, count in words.items() if count == 1]
    if 2 * len(once) <= words.total():
        return False
    return (
        len(once) > 50 or any("\n" in word for word in once) or sum(len(word.split()) for word in once) > 3 * len(once)
    )


def embedded_json(cell: str) -> Any:
    """The array or object that a cell spells out, else the cell."""
    if cell.lstrip().startswith(("[", "{")):
        with suppress(Fault):
            return parsing.parse_json(cell)[0]
    return cell


def split_choices(cells: Collection[str], mark: str, options: ReadOptions) -> dict[str, tuple[str, ...]]:
    """The choices in each cell. A comma may belong to an option's wording, so it parts only options seen alone."""
    parts = {cell: tuple(part.strip() for part in cell.split(options.split or mark) if part.strip()) for cell in cells}
    joined = [choices for choices in parts.values() if len(choices) > 1]
    evident = mark.strip() != "," or any(all(choice in parts for choice in choices) for choices in joined)
    if options.split or options.kind == "sets" or (evident and options.kind is None and not options.order):
        return parts
    return {cell: (cell,) for cell in cells}


def title_among(shown: Mapping[str, str]) -> str:
    """The field that best describes an item: a title or text, else the longest."""
    named = {header_key(name): text for name, text in shown.items() if text}
    return next((named[name] for name in TITLE if name in named), max(named.values(), key=len, default=""))


Value = str | float | tuple[Any, ...]
"""A number, a word or number as written, or several labels, texts or spans."""


class Reply(NamedTuple):
    item: str
    rater: str
    value: Value
    time: float
    task: str


@dataclass
class Replies:
    """One question. `kind` stays None unless the export settles it."""

    kind: Kind | None = None
    details: dict[str, Any] = field(default_factory=dict)
    rows: list[Reply] = field(default_factory=list)
    gold: dict[tuple[str, str], set[Value]] = field(default_factory=lambda: defaultdict(set))
    gold_raters: dict[tuple[str, str], set[str]] = field(default_factory=lambda: defaultdict(set))
    dropped: Counter[str] = field(default_factory=Counter)

    def add(self, item: str, rater: str, value: Value, *, time: float = math.nan, task: str = DEFAULT_TASK) -> None:
        """The empty string is a blank; the empty tuple is an answer."""
        if value == "":
            self.dropped["blank"] += 1
        else:
            self.rows.append(Reply(item, rater, value, time, task))

    def add_gold(self, item: str, value: Value, *, task: str = DEFAULT_TASK, rater: str = "") -> None:
        """`rater` is whose answer it is, where the export says."""
        if value != "":
            self.gold[task, item].add(value)
            self.gold_raters[task, item].update(filter(None, [rater]))


class Form(defaultdict[str, Replies]):
    """The questions of an export by name. `settle` decides the kind of each and hands them to the collector."""

    def __init__(self, collector: Collector) -> None:
        super().__init__(Replies)
        self.collector = collector

    def settle(self, *, prose_is_comment: bool = False, numbers_are_names: bool = False, **details: Any) -> None:
        """Comments are read only when `--value` is given, and come last so that question numbers do not shift.

        `numbers_are_names` is for tools whose options are classes, even where they are numbered.
        """
        comments = []
        for name, replies in self.items():
            kind = replies.kind or self._kind_of(replies.rows, numbers_are_names)
            # A few short comments look like labels; but "feedback" may well be a choice between thumbs.
            typed = kind == "text" or (kind == "labels" and (prose_is_comment or "comment" in name.casefold()))
            named_so = typed and is_comment(name) and len(self) > 1
            if named_so or (kind == "text" and prose_is_comment):
                comments.append(name)
            else:
                self._hand_over(name, kind, {"aside": is_aside(name), **details})
        if self.collector.options.value:
            for name in comments:
                self._hand_over(name, "text", {"aside": True, **details})
        elif comments:
            self.collector.reading["comments not read"] = listed(comments, 10)

    def _kind_of(self, rows: Sequence[Reply], numbers_are_names: bool) -> Kind:
        asked = self.collector.options.kind
        values = [members(row.value) for row in rows]
        words = Counter(word for value in values for word in value)
        if asked in ("sets", "text"):
            return asked
        if any(len(value) != 1 for value in values):
            return "sets"
        if asked == "labels":
            return asked
        if (asked == "scores" or not numbers_are_names) and are_numbers(words):
            return "scores"
        return "text" if not words or is_prose(words) else "labels"

    def _hand_over(self, name: str, kind: Kind, details: dict[str, Any]) -> None:
        replies = self[name]
        if kind == "labels" and not self.collector.options.exact_ids:
            self._unify_labels(replies)
        question = self.collector.question(name, kind, **(details | replies.details))
        question.dropped.update(replies.dropped)
        distinct = {row.value for row in replies.rows}.union(*replies.gold.values())
        meaning = self._meanings(name, kind, list(distinct))
        for row in replies.rows:
            if meaning[row.value] is None:
                question.dropped["blank"] += 1
            else:
                question.add(row.item, row.rater, meaning[row.value], task=row.task, time=row.time)
        if kind == "scores" and (scale := question.details.get("scale")):
            # Extra credit can pass the maximum that the platform states, which is then no bound.
            scores = [score for score in meaning.values() if score is not None]
            if scale[0] >= scale[1] or not all(scale[0] <= score <= scale[1] for score in scores):
                del question.details["scale"]

        disputed = []
        for (task, item), values in replies.gold.items():
            known = {meaning[value] for value in values} - {None}
            if len(known) == 1:
                question.add_gold(item, known.pop(), task=task, raters=replies.gold_raters[task, item])
            elif known:
                disputed.append(item)
        if disputed:
            self.collector.warn(
                "gold_unusable",
                f"{quoted(name)}: the export's gold answers disagree on {counted(len(disputed), 'item')} "
                f"({listed(sorted(disputed))}), so those have none. Settle them with --gold.",
            )

    def _unify_labels(self, replies: Replies) -> None:
        written = code_ids([next(iter(members(row.value)), "") for row in replies.rows])
        unified, warnings = unify_spelling(written, "label")
        if warnings:
            self.collector.warnings += warnings
            labels = unified.spelt_out()
            replies.rows = [row._replace(value=label or ()) for row, label in zip(replies.rows, labels, strict=True)]

    def _meanings(self, name: str, kind: Kind, values: list[Value]) -> dict[Value, Any]:
        """Each value as the collector takes it, or None if it turns out to be no answer."""
        if kind not in ("scores", "labels"):
            return {value: tuple(sorted(set(members(value)))) for value in values}
        words = [next(iter(members(value)), None) for value in values]
        if kind == "labels":
            return dict(zip(values, words, strict=True))
        numbers = parse_numbers(words, self.collector.options.decimal, missing=NO_ANSWER)
        if numbers.doubt:
            raise InputError(f"{quoted(name)}: {numbers.doubt[1]}")
        return {
            value: None if math.isnan(score) else score
            for value, score in zip(values, numbers.values.tolist(), strict=True)
        }


def members(value: Value) -> tuple[Any, ...]:
    return value if isinstance(value, tuple) else (value,)


Outcome = Literal["left", "right", "tie"]


def add_pair(
    collector: Collector,
    name: str,
    rater: str,
    sides: tuple[str, str],
    outcome: Outcome,
    *,
    unit: str = "",
    task: str = DEFAULT_TASK,
    time: float = math.nan,
    **details: Any,
) -> None:
    """A ranking of two or, with `--kind labels`, a label for the unordered pair as it was shown in `unit`."""
    left, right = sides
    as_labels = collector.options.kind == "labels"
    question = collector.question(name, "labels" if as_labels else "rankings", **details)
    if left == right:
        question.dropped["item against itself"] += 1
    elif as_labels:
        first, second = sorted(sides)
        winner = left if outcome == "left" else right
        label = "tie" if outcome == "tie" else "first" if winner == first else "second"
        question.add(f"{unit}{': ' if unit else ''}{first} vs {second}", rater, label, task=task, time=time)
    else:
        tiers = {"left": [[left], [right]], "right": [[right], [left]], "tie": [[left, right]]}[outcome]
        question.add_ranking(rater, tiers, task=task)


def span_of(record: Record, label: Any, start: Any, end: Any) -> Span:
    """A span of one piece, or an error that names the record."""
    if not (is_offset(start) and is_offset(end) and int(start) <= int(end)):
        raise record.error(f"a span runs from {quoted(start)} to {quoted(end)}, which are not offsets in a text.")
    if not plain(label):
        raise record.error(f"the span from {start} to {end} has no label.")
    return Span(plain(label), ((int(start), int(end)),))


def is_offset(value: Any) -> bool:
    if isinstance(value, str):
        return value.isdecimal() and len(value) < 13
    whole = type(value) is int or (type(value) is float and value.is_integer())
    return whole and value >= 0


def located(texts: Sequence[str], start: int, end: int, quote: str) -> tuple[int, int] | None:
    """The code points of `quote`, less surrounding space, if these offsets find it as code points or UTF-16 units."""
    # Some tools spell out the line breaks in the text that they quote.
    wanted = {quote.strip(), quote.replace("\\n", "\n").strip()}
    for convert in (lambda _, offset: offset, code_point_offset):
        for text in texts:
            first, last = convert(text, start), convert(text, end)
            marked = text[first:last]
            if marked.strip() in wanted:
                first += len(marked) - len(marked.lstrip())
                return first, first + len(marked.strip())
    return None


def code_point_offset(text: str, units: int) -> int:
    """An offset in UTF-16 units as one in code points. They differ after an emoji or another astral character."""
    return len(text.encode("utf-16-le", "surrogatepass")[: 2 * units].decode("utf-16-le", "replace"))
