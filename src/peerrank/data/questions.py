"""One question and every judgement on it, as `Scores`, `Answers` or `Rankings`.

Tasks, items and raters are coded by their place in sorted tables of ids, so codes never depend on row order.
An item is a (task, id) pair: the same id in two tasks is two items. Items are sorted by task, then id.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np

from peerrank.data.context import Context
from peerrank.stats.arrays import Bools, Floats, Ids, Ints

DEFAULT_TASK = "task1"
"""The task of a file that has none, as the 2014 toolkit named it."""
NO_IDENTITY = "Raters have no identity across items, so their reliabilities and biases are withheld."
"""What warnings and reports say of a question whose raters are anonymous."""

AnswerKind = Literal["labels", "sets", "spans", "regions", "text"]
Kind = Literal["scores", "rankings"] | AnswerKind
ItemKey = tuple[str, str]
"""The id of an item's task, and the id of the item."""


class Span(NamedTuple):
    """A labelled stretch of text, usually in one piece. A piece is (start, end) in code points, without the end."""

    label: str
    pieces: tuple[tuple[int, int], ...]


class ReplacedJudgements(NamedTuple):
    """The judgements that were replaced because their rater judged the same item again.

    Each field has an entry for each of them. They are sorted by `row`, and then from the oldest.
    """

    row: Ints
    """The row, in the question, of the judgement that was kept in its place."""
    value: np.ndarray
    """Scores, or answers as in `Answers.values`."""
    context: Context = Context()

    def take(self, chosen: Ints | Bools) -> "ReplacedJudgements":
        """Return only the chosen judgements."""
        return ReplacedJudgements(self.row[chosen], self.value[chosen], self.context.take(chosen))


@dataclass(frozen=True, eq=False, kw_only=True)
class Question:
    """What every kind of question has: who judged what, in long form, with one row for each judgement.

    A plural field is a table of ids, and the singular one holds codes into it, so judgement j is by the rater
    `raters[rater[j]]`. If ana judged the essays x and y, and ben judged y:

        tasks   ["task1"]
        items   ["x", "y"]       item_task  [0, 0]
        raters  ["ana", "ben"]
        item    [0, 1, 1]
        rater   [0, 0, 1]

    Every item and rater in the tables has at least one judgement. `len(question)` counts the judgements.
    """

    name: str
    kind: Kind
    tasks: Ids
    """Shape (n_tasks,): the id of each task."""
    items: Ids
    """Shape (n_items,): the id of each item. An id occurs once for each task that has it."""
    item_task: Ints
    """Shape (n_items,): the task of each item."""
    raters: Ids
    """Shape (n_raters,): the id of each rater."""
    rater: Ints
    """Shape (n_judgements,): the rater of each judgement."""
    item: Ints
    """Shape (n_judgements,): the item of each judgement. For rankings, the shape is (n_places,)."""
    anonymous: bool = False
    """Whether raters have no identity across items, so that their reliabilities and biases are withheld."""
    aside: bool = False
    """Whether it describes the review and not the item, as confidence does. It is then graded only when named."""
    gold: Mapping[ItemKey, Any] = field(default_factory=dict)
    """Known answers found in the export, as values of this question. They may name items that nobody judged."""
    gold_raters: Mapping[ItemKey, frozenset[str]] = field(default_factory=dict)
    """Who gave each known answer, where the export says. They are not scored against it."""
    dropped: Mapping[str, int] = field(default_factory=dict)
    """The number of this question's records that were left out, by reason."""
    context: Context = field(default_factory=Context)
    """Further columns of the export, with a value for each judgement."""
    cluster: str | None = None
    """The column of `context` that ties judgements together, if there is one, such as the prompt of a battle."""
    earlier: ReplacedJudgements | None = None
    """The judgements that a rater later replaced, if there are any."""

    def __len__(self) -> int:
        return len(self.rater)

    def item_keys(self) -> list[ItemKey]:
        """Return the (task, id) of each item, in the order of their codes."""
        return list(zip(self.tasks[self.item_task].tolist(), self.items.tolist(), strict=True))


@dataclass(frozen=True, eq=False, kw_only=True)
class Scores(Question):
    """A question that is answered with numbers. In the example of `Question`, `score` might be [7.0, 4.5, 5.0].

    Judgements are sorted by item, then rater. A rater has one score for an item, except that repeated lines of a PGF
    file all count.
    """

    kind: Kind = "scores"
    score: Floats
    """Shape (n_judgements,). Every score is finite."""
    scale: tuple[float, float] | None = None
    """The lowest and highest score possible, where the user or the export declares them."""
    out_of: float | None = None
    """The full marks that a table's cells state, as `8/15` does. Unlike `scale`, it bounds nothing."""
    lower_is_better: bool = False
    words: tuple[str, ...] = ()
    """The words that the scores 1, 2 and so on stand for, if the raters chose among ordered categories."""
    are_ranks: bool = False
    """Whether the scores are places in a ranking, so that only their order has a meaning."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Answers(Question):
    """A question that is answered with labels, sets, spans, regions or text. Judgement j answered `values[code[j]]`.

        labels  values ("no", "yes")                 code [1, 0, 1]  is  yes, no, yes
        sets    values ((), ("a",), ("a", "b"))      code [2, 0, 1]  is  {a, b}, {}, {a}

    A label is a str. A set or a text answer is a sorted tuple of str, and spans are a sorted tuple of Span. Regions
    are a sorted tuple of Box or of Segment. The empty tuple is an answer too, and means that none apply. Judgements are
    sorted by item, then rater, and a rater has one answer for an item.
    """

    code: Ints
    """Shape (n_judgements,): the position in `values` of each judgement's answer."""
    values: tuple[Any, ...]
    """The distinct answers, sorted."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Rankings(Question):
    """A question that is answered with best-first lists of items from one task. A pair is a list of two.

    Each list is one judgement, and each entry of a list is a place. The lists are laid end to end in the order in
    which they were read: list j is `item[start[j]:start[j + 1]]`, by `rater[j]`, and holds no item twice. If ana
    ranked z above x and y, which she tied, and ben ranked y above x:

        items  ["x", "y", "z"]     raters  ["ana", "ben"]
        start  [0, 3, 5]           rater   [0, 1]
        item   [2, 0, 1, 1, 0]
        tier   [0, 1, 1, 0, 1]
    """

    kind: Kind = "rankings"
    start: Ints
    """Shape (n_lists + 1,): the first place of each list, and then the number of places."""
    tier: Ints
    """Shape (n_places,): each place's tie group within its list, from 0 for the best, without gaps."""
    score: Floats | None = None
    """Shape (n_places,): the score given beside each place, or NaN, if the format carries both."""
    scale: tuple[float, float] | None = None
    lower_is_better: bool = False
    """Like `scale`, this describes the scores. The lists are best first in any case."""
    left: Ints | None = None
    """Shape (n_lists,): the item of each pair that was shown on the left or first, or -1, if the export says."""

    @property
    def lengths(self) -> Ints:
        """Shape (n_lists,): the number of places in each list."""
        return np.diff(self.start)

    @property
    def place_list(self) -> Ints:
        """Shape (n_places,): the list of each place."""
        return np.repeat(np.arange(len(self)), self.lengths)

    @property
    def place_rater(self) -> Ints:
        """Shape (n_places,): the rater of each place."""
        return np.repeat(self.rater, self.lengths)

    @property
    def net_wins(self) -> Ints:
        """Shape (n_places,): the number of items below each place in its list, less the number above it."""
        place_list = self.place_list
        list_start = self.start[place_list]
        tie_group = list_start + self.tier  # Unlike `tier`, this differs from list to list.
        group_size = np.bincount(tie_group)
        n_above = (np.cumsum(group_size) - group_size)[tie_group] - list_start
        n_below = self.lengths[place_list] - n_above - group_size[tie_group]
        return n_below - n_above


def named_raters(questions: Iterable[Question]) -> set[str]:
    """Return the raters of all these questions, except those of the anonymous ones."""
    return {rater for question in questions if not question.anonymous for rater in question.raters}
