"""Everything that was read from one export."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import pandas as pd

from peerrank.data.names import pick
from peerrank.data.questions import ItemKey, Question
from peerrank.data.reading import InputReading, Use
from peerrank.notices import Notice


class Facets(NamedTuple):
    """The conditions, such as stations, under which items were judged. An item under one condition has its own id."""

    names: tuple[str, ...]
    parts: Mapping[str, tuple[str, ...]]
    """For each such id, the item's own id and then its level of each facet: {"Ana / S1": ("Ana", "S1")}."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Judgements:
    """The questions of an export with their judgements, and an account of what was left out."""

    questions: tuple[Question, ...]
    source: str = "table"
    """The names of the files, for messages and reports."""
    format: str = "table"
    """The name of the format, as `--format` takes it."""
    reading: Mapping[str, str] = field(default_factory=dict)
    """What the reader decided, for the user to check: {"rater": "Reviewer Email", "delimiter": ";"}."""
    _reading: InputReading | None = None
    """The same decisions in full, as they are saved in `reading.toml`."""
    authors: Mapping[ItemKey, frozenset[str]] = field(default_factory=dict)
    """Who made each item, where the export says."""
    titles: Mapping[ItemKey, str] = field(default_factory=dict)
    """An item's title or text, where the export has one."""
    texts: Mapping[ItemKey, str] = field(default_factory=dict)
    """The exact text that an item's spans point into, where the export has it."""
    _fields: Mapping[ItemKey, Mapping[str, Any]] = field(default_factory=dict)
    """All that the raters were shown of each item, by the name of the field, where the export has it."""
    people: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """For people who go by a platform's internal numbers, their names and addresses, to find them on a roster."""
    _gradebook_maxima: Mapping[str, float] = field(default_factory=dict)
    """What the platform's gradebook has each task's work out of, where the export says."""
    _allocations: Mapping[ItemKey, Sequence[str]] = field(default_factory=dict)
    """Who was to review each item, whether they did or not, where the platform itself dealt the reviews."""
    _total_question: str | None = None
    """The name of the question in which the platform itself has added up each review's criteria, if it does that."""
    _both_orders: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    """By question: the two verdicts behind each judgement of a pair that its judge saw in both orders."""
    _unread_questions: tuple[str, ...] = ()
    """The export's questions whose answers could not be read."""
    _facets: Facets | None = None
    """What the items' ids are made of, if the input was read with facets."""
    columns: tuple[Use, ...] = ()
    """What each column of the input was used for."""
    index: Mapping[str, Any] = field(default_factory=dict)
    """Each item's label in the index of the DataFrame that was read, if the rows of that frame are the items."""
    dropped: Mapping[str, int] = field(default_factory=dict)
    """Whole records that were left out, by reason. Each question counts its own as well."""
    warnings: tuple[Notice, ...] = ()

    def select(self, names: Sequence[str | int]) -> "Judgements":
        """Keep only the named questions. A question about the review, such as confidence, is then graded too.

        Parameters
        ----------
        names : list of names or positions
            The questions to keep, in the order wanted.

        Examples
        --------
        >>> len(peerrank.read("examples/class/reviews.csv").select(["score"]).questions)
        1
        """
        question_names = [question.name for question in self.questions]
        positions = dict.fromkeys(pick(question_names, name, "question", "--value") for name in names)
        selected = tuple(replace(self.questions[position], aside=False) for position in positions)
        return replace(self, questions=selected)

    @property
    def counts(self) -> dict[str, Any]:
        """The numbers of judgements, items, raters and tasks, and of the records dropped by reason."""
        dropped = Counter(self.dropped)
        for question in self.questions:
            dropped.update(question.dropped)
        if len(self.questions) == 1:
            only = self.questions[0]
            items = len(only.items)
            raters = len(only.raters)
            tasks = len(only.tasks)
        else:
            items = len({key for question in self.questions for key in question.item_keys()})
            raters = len({rater for question in self.questions for rater in question.raters})
            tasks = len({task for question in self.questions for task in question.tasks})
        return {
            "judgements": sum(len(question) for question in self.questions),
            "items": items,
            "raters": raters,
            "tasks": tasks,
            "dropped": {reason: count for reason, count in sorted(dropped.items()) if count},
        }

    def __repr__(self) -> str:
        questions = ", ".join(f"{question.name!r}: {len(question):,} {question.kind}" for question in self.questions)
        return f"<Judgements from {self.source}: {questions}>"


def with_index(items: pd.DataFrame, judgements: Judgements) -> pd.DataFrame:
    """Add the column `index` to a table of items, so that it can be joined to the DataFrame that was read, if any."""
    labels = judgements.index
    return items.assign(index=[labels.get(item) for item in items["item"]]) if labels else items
