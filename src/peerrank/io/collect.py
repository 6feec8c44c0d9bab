"""Gathering judgements one at a time, for readers that walk the records of an export.

A reader adds each answer to a question of a Collector, and then calls `Collector.finish`. Each question becomes a long
table, which `io.apply` reads as it does any other. What only a platform knows, such as a stated scale, known answers or
the record behind each judgement, is attached afterwards.
"""

import math
from collections import ChainMap, Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from peerrank.data.context import TIME, Context, Fields
from peerrank.data.ids import Factorized, clean_id, factorize_column
from peerrank.data.judgements import Judgements
from peerrank.data.questions import DEFAULT_TASK, ItemKey, Kind, Question, Rankings, Scores
from peerrank.data.reading import Use
from peerrank.errors import InputError
from peerrank.io.apply.prepared import assemble_question, with_records
from peerrank.io.apply.values import known_answers
from peerrank.io.context import with_context
from peerrank.io.notices import platforms as notices
from peerrank.io.options import ReadOptions
from peerrank.notices import Notice
from peerrank.wording import quoted


class Origin(NamedTuple):
    """Where an answer comes from: its item, its rater, its task and its record."""

    item: str
    rater: str
    task: str = DEFAULT_TASK
    time: float = math.nan
    """In seconds since 1970."""
    context: Mapping[str, Any] = {}
    """The record's other fields, which options such as `--by` can name. They are not copied, so must not change."""


class FieldUse(NamedTuple):
    """The role of a column or field of an export, and the reason if it is not used."""

    role: str
    reason: str = ""


@dataclass
class CollectedQuestion:
    """The judgements of one question so far."""

    name: str
    kind: Kind
    details: dict[str, Any]
    """Fields of the finished question, such as `anonymous` or `scale`."""
    rows: list[tuple[Origin, Any]] = field(default_factory=list)
    """A value is a number, a word, a tuple of labels, texts or spans, or the rank of each item in a list."""
    left_items: list[str | None] = field(default_factory=list)
    """For each ranking, the item that was shown on the left, if it is a pair."""
    gold: dict[ItemKey, set[Any]] = field(default_factory=dict)
    """Every value that the export gives as an item's known answer."""
    gold_raters: dict[ItemKey, set[str]] = field(default_factory=dict)
    """The raters who gave those known answers, and so are not scored against them."""
    dropped: Counter[str] = field(default_factory=Counter)

    def add(self, item: str, rater: str, value: Any, *, context: Mapping[str, Any] = {}) -> None:
        """Add an answer that has no task and no time."""
        self.rows.append((Origin(item, rater, context=context), value))

    def add_ranking(self, origin: Origin, ranks: Mapping[str, float], left: str | None = None) -> None:
        """Add a ranking in which 1 is best and equal ranks tie. `left` is the item of a pair that was on the left."""
        if ranks:
            self.rows.append((origin, ranks))
            self.left_items.append(left and clean_id(left))
        else:
            self.dropped["blank"] += 1

    def to_judgements(self, options: ReadOptions) -> Judgements:
        """Build the question, and attach what the platform knows. If all its values are blank, there is none."""
        if not self.rows:
            return Judgements(questions=(), dropped=self.dropped)
        columns, records = self._long_table(options)
        judgements = assemble_question(self.name, self.kind, columns, options)
        if not judgements.questions:
            return replace(judgements, dropped=self.dropped + Counter(judgements.dropped))

        [question] = judgements.questions
        dropped = dict(self.dropped + Counter(question.dropped))
        question, gold_warnings = self._with_gold(replace(question, dropped=dropped, **self.details), options)
        question = with_records(question, records)
        if isinstance(question, Scores):
            question = _without_broken_scale(question)
        elif isinstance(question, Rankings) and any(self.left_items):
            question = self._with_left_items(question)
        return replace(judgements, questions=(question,), warnings=(*judgements.warnings, *gold_warnings))

    def _long_table(self, options: ReadOptions) -> tuple[dict[str, Factorized], Context]:
        """Return a column for each role, and the record behind each row.

        A record here is one entry of `self.rows`. It gives one row, except that a ranking gives one for each item.
        """
        origins = [origin for origin, _ in self.rows]
        values = [value for _, value in self.rows]
        times = np.array([origin.time for origin in origins])
        record_of_row = np.arange(len(origins))
        columns = {
            "task": factorize_column([origin.task for origin in origins]),
            "rater": factorize_column([origin.rater for origin in origins]),
        }
        if self.kind == "rankings":
            record_of_row = np.repeat(record_of_row, list(map(len, values)))
            columns = {role: Factorized(cells.codes[record_of_row], cells.values) for role, cells in columns.items()}
            columns["list"] = Factorized(record_of_row, range(len(values)))
            columns["item"] = factorize_column(list(chain.from_iterable(values)))
            ranks = chain.from_iterable(ranking.values() for ranking in values)
            columns["value"] = factorize_column(np.fromiter(ranks, dtype=np.float64, count=len(record_of_row)))
        else:
            columns["item"] = factorize_column([origin.item for origin in origins])
            columns["value"] = factorize_column(list(map(self._as_cell, values)))
            columns["time"] = factorize_column(times)
        record_fields = Fields([origin.context for origin in origins])
        fields = ChainMap[str, Any]({TIME: times}, record_fields)  # type: ignore[arg-type]
        return columns, Context(fields, record_of_row, options.decimal)

    def _as_cell(self, value: Any) -> Any:
        """Put a value in the shape of the question's kind. An export may write one label as a list, or the reverse."""
        if self.kind in ("scores", "labels", "rankings"):
            return next(iter(value), "") if isinstance(value, tuple) else value
        return value if isinstance(value, tuple) else (value,)

    def _with_gold(self, question: Question, options: ReadOptions) -> tuple[Question, list[Notice]]:
        """Return the question with its known answers, and a warning if some of them cannot be used."""
        cells = []
        for key, values in self.gold.items():
            cells += [(key, cell) for cell in map(self._as_cell, values) if cell != ""]
        gold, problems = known_answers(question, cells, ReadOptions(decimal=options.decimal, scale=options.scale))
        gold_raters = {key: frozenset(self.gold_raters[key]) for key in gold}
        warnings = [notices.export_gold_unusable(question=self.name, problem=str(problem)) for problem in problems]
        return replace(question, gold=gold, gold_raters=gold_raters), warnings

    def _with_left_items(self, rankings: Rankings) -> Rankings:
        """Return the rankings with the code of each pair's left item, which is -1 where it is not known."""
        shown_left = np.array(self.left_items, dtype=object)[rankings.context.record]
        ranking_of_place = rankings.place_list
        is_left = rankings.items[rankings.item] == shown_left[ranking_of_place]
        left = np.full(len(rankings), -1)
        left[ranking_of_place[is_left]] = rankings.item[is_left]
        return replace(rankings, left=left)


def _without_broken_scale(question: Scores) -> Scores:
    """Drop a stated scale that the scores do not keep to. Extra credit can pass the platform's maximum."""
    if question.scale is None:
        return question
    lowest, highest = question.scale
    replaced = np.empty(0) if question.earlier is None else question.earlier.value
    scores = np.concatenate([question.score, replaced, list(question.gold.values())])
    scale_fits = lowest < highest and lowest <= scores.min() and scores.max() <= highest
    return question if scale_fits else replace(question, scale=None)


class Collector:
    """Everything that a reader has found in an export so far. The reader adds to it, and returns `finish()`."""

    def __init__(self, options: ReadOptions) -> None:
        self.options = options
        self.dropped: Counter[str] = Counter()
        """The number of records that were left out, by reason."""
        self.reading: dict[str, str] = {}
        """The summary that the user sees of how the export was read, such as {"rater": "WorkerId"}."""
        self.warnings: list[Notice] = []
        self.field_uses: dict[str, FieldUse] = {}
        self.people: dict[str, Mapping[str, str]] = {}
        """What else is known of the people who go by the platform's internal ids. See `people.People`."""
        self.texts: dict[ItemKey, str] = {}
        """The text of each item that spans point into."""
        self.unread_questions: list[str] = []
        self._questions: dict[str, CollectedQuestion] = {}
        self._authors: dict[ItemKey, set[str]] = defaultdict(set)
        self._titles: dict[ItemKey, str] = {}
        self._fields: dict[ItemKey, Mapping[str, Any]] = {}

    def question(self, name: str, kind: Kind, **details: Any) -> CollectedQuestion:
        """Return the question of this name, which starts with these `details` on first use."""
        if name not in self._questions:
            self._questions[name] = CollectedQuestion(name, kind, details)
        question = self._questions[name]
        if question.kind != kind:
            raise InputError(f"{quoted(name)} holds both {question.kind} and {kind}, which cannot be pooled.")
        return question

    def warn(self, notice: Notice) -> None:
        """Add a warning from the catalogue in `io/notices/platforms.py`."""
        self.warnings.append(notice)

    def add_authors(self, item: Any, authors: Iterable[Any], *, task: Any = DEFAULT_TASK) -> None:
        """Add these people to the item's authors."""
        self._authors[clean_id(task), clean_id(item)].update(clean_id(author) for author in authors)

    def add_title(self, item: Any, title: str, *, task: Any = DEFAULT_TASK) -> None:
        """Set the text that reports show beside the item's id."""
        self._titles[clean_id(task), clean_id(item)] = title

    def add_fields(self, item: Any, fields: Mapping[str, Any], *, task: Any = DEFAULT_TASK) -> None:
        """Store what a rater was shown of the item. A field that differs between raters is theirs, and is dropped."""
        key = (clean_id(task), clean_id(item))
        earlier = self._fields.setdefault(key, fields)
        if earlier != fields:
            self._fields[key] = {name: value for name, value in earlier.items() if fields.get(name) == value}

    def finish(self) -> Judgements:
        """Return the judgements, cut down to the questions that `--value` names."""
        built = {name: question.to_judgements(self.options) for name, question in self._questions.items()}
        questions: list[Question] = []
        # A question that was built counts its own dropped records. These are those of questions with no answer left.
        dropped_with_their_question: Counter[str] = Counter()
        for part in built.values():
            questions += part.questions
            dropped_with_their_question += Counter(part.dropped)
        judgements = Judgements(
            questions=tuple(questions),
            reading=self.reading,
            authors={key: frozenset(names) for key, names in self._authors.items()},
            titles=self._titles,
            texts=self.texts,
            _fields=self._fields,
            people=self.people,
            _unread_questions=tuple(self.unread_questions),
            columns=tuple(Use(name, *use) for name, use in self.field_uses.items()),
            dropped=dict(self.dropped + dropped_with_their_question),
        )
        if self.options.value and judgements.questions:
            judgements = with_context(judgements, self.options.context, self.options.value).select(self.options.value)

        # A warning about a question that was not chosen would only distract.
        chosen = {question.name for question in judgements.questions}
        warnings = list(self.warnings)
        for name, part in built.items():
            if name in chosen:
                warnings += part.warnings
        return replace(judgements, warnings=tuple(dict.fromkeys(warnings)))
