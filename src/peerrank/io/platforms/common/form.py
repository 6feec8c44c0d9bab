"""Holding an export's answers until the kind of each question is known.

Many exports do not say whether a question holds scores, labels, sets or text, and one answer alone does not show it.
So a reader adds every answer to a Form, and `Form.settle` then decides from all the answers to each question.

A question can be held back in three ways:

- One that is left out cannot be read at all, as with polygons on an image.
- An optional one, such as a box for comments, is read only if an option such as `--value` names it.
- An aside, such as a rater's confidence, is always read, but is graded only if `--value` names it.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from peerrank.data.ids import clean_id
from peerrank.data.questions import ItemKey, Kind
from peerrank.data.vocabulary import is_aside
from peerrank.errors import InputError
from peerrank.io.collect import CollectedQuestion, Collector, Origin
from peerrank.io.notices import platforms as notices
from peerrank.io.platforms.common.field_uses import mark_unused
from peerrank.io.platforms.common.user_options import is_requested, suggest_options
from peerrank.io.platforms.common.values import Unsupported, Value, are_numbers, as_tuple, is_comment_name, is_prose
from peerrank.notices import Notice
from peerrank.wording import listed

COMMENT = "a comment"
"""The usual reason why a question is optional."""
UNSUPPORTED = "unsupported type"
"""The reason under which answers that cannot be compared are counted."""

Side = Literal["left", "right", "tie"]


@dataclass
class PendingQuestion:
    """The answers to one question, before its kind is settled."""

    kind: Kind | None = None
    """A reader sets this if the export states it."""
    is_multiple_choice: bool = False
    """The answers were picked from a list, so they are not text, however long they are."""
    optional_because: str = ""
    """If this gives a reason, the question is read only when `--value` names it."""
    details: dict[str, Any] = field(default_factory=dict)
    """Fields of the finished question, such as `scale`."""
    rows: list[tuple[Origin, Value]] = field(default_factory=list)
    gold: dict[ItemKey, set[Value]] = field(default_factory=lambda: defaultdict(set))
    gold_raters: dict[ItemKey, set[str]] = field(default_factory=lambda: defaultdict(set))
    dropped: Counter[str] = field(default_factory=Counter)
    unsupported: Counter[str] = field(default_factory=Counter)
    """The number of answers that cannot be compared, by their description."""

    def add(self, origin: Origin, value: Value) -> None:
        """Keep an answer, or count it if it is blank or cannot be compared."""
        if isinstance(value, Unsupported):
            self.unsupported[value.description] += 1
        elif value == "":
            self.dropped["blank"] += 1
        else:
            self.rows.append((origin, value))

    def add_gold(self, origin: Origin, value: Value) -> None:
        """Keep an item's known answer. The origin's rater gave it, and is "" if the export does not say who did."""
        if value == "" or isinstance(value, Unsupported):
            return
        key = clean_id(origin.task), clean_id(origin.item)
        self.gold[key].add(value)
        raters = self.gold_raters[key]  # This gives the item an entry even if it has no rater to add.
        rater = clean_id(origin.rater)
        if rater:
            raters.add(rater)


class Form(defaultdict[str, PendingQuestion]):
    """The pending questions of an export, by name. `form[name]` starts a question if there is none of that name.

    Rankings and pairs need no decision, so they go straight to the collector.
    """

    def __init__(self, collector: Collector, *, anonymous: bool = False) -> None:
        super().__init__(PendingQuestion)
        self.collector = collector
        self.anonymous = anonymous
        """No rater can be recognised from one item to the next."""
        self._collected: dict[str, CollectedQuestion] = {}
        self._left_out: list[InputError] = []

    def collected_question(self, name: str, kind: Kind, **details: Any) -> CollectedQuestion:
        """Return the collector's question of this name, whose kind is known."""
        self._collected[name] = self.collector.question(name, kind, anonymous=self.anonymous, **details)
        return self._collected[name]

    def add_ranking(self, name: str, origin: Origin, ranks: Mapping[str, float], left: str | None = None) -> None:
        """Add a ranking in which 1 is best and equal ranks tie."""
        self.collected_question(name, "rankings").add_ranking(origin, ranks, left)

    def add_pair(self, name: str, origin: Origin, left: str, right: str, winner: Side) -> None:
        """Add a comparison of two items, as a ranking of both.

        With `--kind labels`, the pair itself is the item, in alphabetical order, and the winner is its label.
        """
        if left == right:
            self.collector.dropped["item against itself"] += 1
        elif self.collector.options.kind == "labels":
            first, second = sorted((left, right))
            label = "tie"
            if winner != "tie":
                winning_item = left if winner == "left" else right
                label = "first" if winning_item == first else "second"
            pair_origin = origin._replace(item=f"{origin.item}: {first} vs {second}")
            self.collected_question(name, "labels").rows.append((pair_origin, label))
        else:
            ranks = {left: 2 if winner == "right" else 1, right: 2 if winner == "left" else 1}
            self.add_ranking(name, origin, ranks, left)

    def leave_out(
        self, name: str, notice: Notice, reason: str, count: int, suggestions: Sequence[dict[str, Any]] = ()
    ) -> None:
        """Leave out a question that cannot be read, and count its answers as dropped for `reason`.

        The notice is a warning, unless the user asked for this question or there is no other. It is then an error,
        which suggests these sets of options.
        """
        error = suggest_options(InputError(str(notice), code=notice.code), *suggestions)
        if is_requested(name, self.collector.options):
            raise error
        self._left_out.append(error)
        self.collector.unread_questions.append(name)
        self.collector.dropped[reason] += count
        mark_unused(self.collector, [name], reason)
        self.collector.warn(notice)

    def settle(self, *, prose_is_comment: bool = False, numbers_are_labels: bool = False, **details: Any) -> None:
        """Decide the kind of each question, and pass its answers to the collector.

        `prose_is_comment` is for review forms, in which typed text only accompanies the scores. `numbers_are_labels` is
        for tools whose options are classes even when they are numbered. `details` apply to every question.
        """
        optional_kinds: dict[str, Kind] = {}
        for name, question in self.items():
            if question.unsupported:
                if _is_mostly_unsupported(question):
                    self._leave_out_unsupported_question(name)
                    continue
                self._drop_unsupported_answers(name)
            kind = question.kind or self._infer_kind(question, numbers_are_labels)
            if not question.optional_because and self._is_comment(name, kind, prose_is_comment):
                question.optional_because = COMMENT
            if question.optional_because:
                optional_kinds[name] = "text" if question.optional_because == COMMENT else kind
            else:
                self._collect(name, kind, {"aside": is_aside(name), **details})
        # Optional questions come last, so that reading them does not change the numbers of the others.
        self._settle_optional(optional_kinds, details)
        self._stop_if_all_were_left_out()

    def _leave_out_unsupported_question(self, name: str) -> None:
        question = self[name]
        count = question.unsupported.total() + len(question.rows) + question.dropped.total()
        notice = notices.question_not_comparable(question=name, answer_types=list(question.unsupported))
        self.leave_out(name, notice, UNSUPPORTED, count)

    def _drop_unsupported_answers(self, name: str) -> None:
        question = self[name]
        count = question.unsupported.total()
        question.dropped[UNSUPPORTED] += count
        self.collector.warn(
            notices.answers_not_comparable(name=name, answers=count, answer_types=list(question.unsupported))
        )

    def _infer_kind(self, question: PendingQuestion, numbers_are_labels: bool) -> Kind:
        """Return the kind that `--kind` gives, if the answers allow it, and else the kind that they look like."""
        requested = self.collector.options.kind
        if requested in ("sets", "text"):
            return requested
        answers = [as_tuple(value) for _, value in question.rows]
        if any(len(answer) != 1 for answer in answers):
            return "sets"
        if requested == "labels":
            return "labels"
        answer_counts = Counter(answer[0] for answer in answers)
        if (requested == "scores" or not numbers_are_labels) and are_numbers(answer_counts):
            return "scores"
        if not answer_counts or (is_prose(answer_counts) and not question.is_multiple_choice):
            return "text"
        return "labels"

    def _is_comment(self, name: str, kind: Kind, prose_is_comment: bool) -> bool:
        """Tell whether a question is a box for comments on the other questions."""
        if kind == "text" and prose_is_comment:
            return True
        # A few short comments look like labels. But labels named "feedback" may well be a thumb up or down.
        may_be_typed = kind == "text" or (kind == "labels" and (prose_is_comment or "comment" in name.casefold()))
        return may_be_typed and is_comment_name(name) and len(self) > 1

    def _settle_optional(self, kinds: Mapping[str, Kind], details: Mapping[str, Any]) -> None:
        """Collect the optional questions if an option may name them, and else record why they were not read."""
        options = self.collector.options
        for name, kind in kinds.items():
            if options.value or name in options.context:
                self._collect(name, kind, {"aside": True, **details})
            else:
                mark_unused(self.collector, [name], f"{self[name].optional_because}; read if --value names it")
        comments = [name for name in kinds if self[name].optional_because == COMMENT and self[name].rows]
        if comments and not options.value:
            self.collector.reading["comments not read"] = listed(comments, 10)

    def _collect(self, name: str, kind: Kind, details: dict[str, Any]) -> None:
        """Pass a question's answers to the collector, now that its kind is known."""
        pending = self[name]
        collected = self.collected_question(name, kind, **(details | pending.details))
        collected.rows += pending.rows
        collected.gold |= pending.gold
        collected.gold_raters |= pending.gold_raters
        collected.dropped.update(pending.dropped)

    def _stop_if_all_were_left_out(self) -> None:
        if not self._left_out or any(question.rows for question in self._collected.values()):
            return
        counts = ", ".join(f"{count:,} {reason}" for reason, count in self.collector.dropped.items() if count)
        first_error = self._left_out[0]
        raise InputError(
            f"The export holds no judgements (left out: {counts}). {first_error}",
            code="no_judgements",
            suggestions=first_error.suggestions,
        )


def _is_mostly_unsupported(question: PendingQuestion) -> bool:
    """Tell whether at least half of the answers that mark anything cannot be compared.

    Such a question is left out whole, because its empty answers alone would pass for agreement.
    """
    readable = sum(1 for _, value in question.rows if value != ())
    return question.unsupported.total() >= readable
