"""The warnings that follow from a question's result."""

from collections.abc import Iterator, Sequence

import numpy as np

from peerrank.agreement.question import QuestionResult
from peerrank.data.numbers import number_text
from peerrank.data.ratings import rated_twice
from peerrank.errors import Notice
from peerrank.stats.arrays import Ints
from peerrank.wording import counted, quoted

_FEW_ITEMS = 20
_MAX_NAMED = 5


def notices(results: Sequence[QuestionResult], all_items: int) -> list[Notice]:
    """`all_items` counts those of every question."""
    return [
        Notice(code, text)
        for found in results
        for code, text in (*_design(found, all_items), *_outliers(found), *_limits(found))
    ]


def _design(found: QuestionResult, all_items: int) -> Iterator[tuple[str, str]]:
    question, name = found.question, quoted(found.question.name)
    items, twice = len(question.items), rated_twice(question.item)
    if len(question.raters) == 1:
        advice = "Check --rater, or give a file for each rater."
        yield "one_rater", f"{name} has only one rater, so 0 items were rated twice. {advice}"
    elif all_items == 1:
        advice = "Check that --item names the items' ids."
        yield "one_item", f"{name} has a single item, {quoted(question.items[0])}. {advice}"
    elif twice == 0:
        advice = "so agreement cannot be measured. Check --item."
        yield "no_overlap", f"{name}: 0 of {items:,} items were rated twice, {advice}"
    elif twice < _FEW_ITEMS:
        few = counted(twice, "item was", "items were")
        yield "few_items", f"{name}: only {few} rated twice, so its figures are rough."


def _outliers(found: QuestionResult) -> Iterator[tuple[str, str]]:
    question, outliers, name = found.question, found.outliers, quoted(found.question.name)
    if outliers is None:
        return

    def scores(rows: Ints | list[int]) -> str:
        texts = [number_text(value) for value in outliers.score[rows]]
        return ", ".join(texts[:_MAX_NAMED] + ["..."] * (len(texts) > _MAX_NAMED))

    def described(row: int) -> str:
        item = question.item[row]
        rows = np.flatnonzero(question.item == item)
        task = f" of {quoted(question.tasks[question.item_task[item]])}" if len(question.tasks) > 1 else ""
        if outliers.unsettled[row]:
            return f"{quoted(question.items[item])}{task} has {scores(rows)}"
        rater = "" if question.anonymous else f" from {quoted(question.raters[question.rater[row]])}"
        return f"{quoted(question.items[item])}{task} has {scores([row])}{rater}, beside {scores(rows[rows != row])}"

    def examples(rows: Ints) -> str:
        more = f"; and {len(rows) - _MAX_NAMED:,} more" if len(rows) > _MAX_NAMED else ""
        return "; ".join(map(described, rows[:_MAX_NAMED].tolist())) + more

    if len(rows := np.flatnonzero(outliers.outlier)):
        left_out = "the consensus and " * (found.settings.get("consensus") == "mean") + "the raters' weights"
        yield (
            "outlier",
            f"{name}: {counted(len(rows), 'score is', 'scores are')} far from the item's others ({examples(rows)}). "
            f"Check for a typing slip. Such a score is left out of {left_out}, but counts in the coefficients.",
        )
    if len(rows := np.flatnonzero(outliers.unsettled & (np.diff(question.item, prepend=-1) > 0))):
        yield (
            "unsettled_outlier",
            f"{name}: {counted(len(rows), 'item seems', 'items seem')} to hold a stray score, and other scores "
            f"cannot settle it ({examples(rows)}). Check for a typing slip: these count as given.",
        )


def _limits(found: QuestionResult) -> Iterator[tuple[str, str]]:
    name, texts = quoted(found.question.name), found.texts
    if not found.all_pairs:
        yield (
            "too_many_pairs",
            f"{name} has too many pairs of raters to compare them all. Cohen's kappa and the search for copies use "
            f"{counted(len(found.tables['pairs']), 'pair')}, from those who share the most items.",
        )
    if texts and texts.unread:
        count = texts.scores + texts.unread
        yield (
            "unreadable_verdicts",
            f"{name}: {texts.unread:,} of {counted(count, 'comparison')} had an unreadable verdict and were left out. "
            "Identical answers never are, so the figures lean high; with them all, the mean score would lie between "
            f"{texts.total / count:.2f} and {(texts.total + texts.unread) / count:.2f}.",
        )
    if texts and texts.matches is not None and len(texts.matches) > len(found.tables["matches"]):
        yield (
            "too_many_matches",
            f"{name} has {len(texts.matches):,} matched pairs. All of them count, but matches.csv lists only the "
            f"{len(found.tables['matches']):,} closest calls.",
        )
