"""Answers whose kind the export does not state, held until a whole question can be looked at."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from peerrank.data.ids import code_ids
from peerrank.data.numbers import parse_numbers
from peerrank.data.questions import DEFAULT_TASK, Kind
from peerrank.data.spelling import unify_spelling
from peerrank.errors import InputError
from peerrank.io.collect import Collector
from peerrank.io.platforms.common.cells import NO_ANSWER, are_numbers, is_comment, is_prose
from peerrank.io.table.vocabulary import is_aside
from peerrank.wording import counted, listed, quoted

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
            self.collector.warnings.append(
                f"{quoted(name)}: the export's gold answers disagree on {counted(len(disputed), 'item')} "
                f"({listed(sorted(disputed))}), so those have none. Settle them with --gold."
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
