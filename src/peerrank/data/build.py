"""Building questions from columns of equal length, and taking parts of them.

Readers leave out and count the blanks before they come here. A column of ids may be anything that `code_ids` takes.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, Literal, TypeVar

import numpy as np

from peerrank.data import notices
from peerrank.data.ids import Coded, code_ids, compact
from peerrank.data.questions import DEFAULT_TASK, AnswerKind, Answers, Question, Rankings, ReplacedJudgements, Scores
from peerrank.errors import InputError
from peerrank.notices import Notice
from peerrank.stats.arrays import Bools, Floats, Ints
from peerrank.wording import quoted

Duplicates = Literal["last", "mean", "error"] | None
"""What to do when a rater judged an item more than once. None means "last"."""
Times = Floats | Callable[[], Floats] | None
"""Each row's time in epoch seconds. A function is called only if there are repeats to settle."""
ScoresOrAnswers = TypeVar("ScoresOrAnswers", bound=Scores | Answers)
AnyQuestion = TypeVar("AnyQuestion", bound=Question)


def build_scores(
    name: str,
    *,
    item: Any,
    rater: Any,
    score: Floats,
    task: Any = None,
    time: Times = None,
    duplicates: Duplicates = "last",
    **details: Any,
) -> tuple[Scores, list[Notice]]:
    """Build Scores with one judgement for each rater and item, and return them with any warnings.

    `details` are further fields of Scores.
    """
    id_fields = code_id_fields(task, item, rater)
    question = Scores(name=name, score=np.asarray(score, dtype=np.float64), **id_fields, **details)
    return settle_repeats(question, duplicates, time)


def build_answers(
    name: str,
    kind: AnswerKind,
    *,
    item: Any,
    rater: Any,
    answer: Coded | Sequence[Any],
    task: Any = None,
    time: Times = None,
    duplicates: Duplicates = "last",
    **details: Any,
) -> tuple[Answers, list[Notice]]:
    """Build Answers with one judgement for each rater and item, and return them with any warnings.

    For every kind but labels, each entry of `answer` is a collection. `details` are further fields of Answers.
    """
    if kind == "labels" or isinstance(answer, Coded):
        code, labels = code_ids(answer)
        code, used = compact(code, len(labels))
        values = tuple(labels[used].tolist())
    else:
        answers = [tuple(sorted(set(members))) for members in answer]
        values = tuple(sorted(set(answers)))
        code_of_value = {value: number for number, value in enumerate(values)}
        code = np.array([code_of_value[value] for value in answers], dtype=np.int64)
    id_fields = code_id_fields(task, item, rater)
    question = Answers(name=name, kind=kind, code=code, values=values, **id_fields, **details)
    return settle_repeats(question, duplicates, time)


def build_rankings(
    name: str,
    *,
    start: Ints,
    item: Any,
    tier: Ints,
    rater: Any,
    task: Any = None,
    left_place: Ints | None = None,
    **details: Any,
) -> Rankings:
    """Build Rankings from lists that are laid end to end, as that class describes.

    `item` and `tier` have an entry for each place. `rater`, `task` and `left_place` have one for each list.
    `left_place` is the position within its list of the item that was shown on the left, or -1 if that is unknown.
    """
    if task is not None:
        task_codes, tasks = code_ids(task)
        task = Coded(np.repeat(task_codes, np.diff(start)), tasks)
    id_fields = code_id_fields(task, item, rater)
    left = None
    if left_place is not None:
        left = np.where(left_place < 0, -1, id_fields["item"][start[:-1] + left_place])
    return Rankings(name=name, start=start, tier=tier, left=left, **id_fields, **details)


def settle_repeats(
    question: ScoresOrAnswers, duplicates: Duplicates, time: Times = None
) -> tuple[ScoresOrAnswers, list[Notice]]:
    """Sort the judgements by item and rater, and leave one for each rater and item. Return any warnings too.

    Of a rater's repeats on an item, the latest by `time` is kept, or the last row if there are no times. The others
    go to `question.earlier`. With `duplicates="mean"` repeated scores are averaged, and with "error" they are refused.
    """
    item_rater = question.item * len(question.raters)
    item_rater += question.rater
    if (item_rater[1:] > item_rater[:-1]).all():
        return question, []
    order = np.argsort(item_rater, kind="stable")
    repeats_next = np.diff(item_rater[order]) == 0
    if not repeats_next.any():
        return take(question, order), []

    times = _known_times(time)
    if times is not None:
        # A judgement with no time counts as the oldest.
        order = np.lexsort((np.nan_to_num(times, nan=-np.inf), item_rater))
    values = (question.score if isinstance(question, Scores) else question.code)[order]
    differs_from_next = repeats_next & (values[1:] != values[:-1])
    example_row = order[np.argmax(differs_from_next if differs_from_next.any() else repeats_next)]
    example_rater = question.raters[question.rater[example_row]]
    example_item = question.items[question.item[example_row]]
    if duplicates == "error":
        raise InputError(
            f"{quoted(question.name)} was answered twice by rater {quoted(example_rater)} on item "
            f"{quoted(example_item)}. Use --duplicates last or mean.",
            code="repeated_judgements",
        )

    is_kept = np.append(~repeats_next, True)
    settled = with_dropped(take(question, order[is_kept]), "superseded", int(repeats_next.sum()))
    # Each sorted row belongs to the row of `settled` whose number is that of the kept rows before it.
    settled_row = np.cumsum(is_kept) - is_kept
    if duplicates == "mean" and isinstance(settled, Scores):
        return _with_fields(settled, {"score": np.bincount(settled_row, values) / np.bincount(settled_row)}), []
    replaced = order[~is_kept]
    earlier = ReplacedJudgements(
        settled_row[~is_kept], judged_values(question)[replaced], question.context.take(replaced)
    )
    settled = _with_fields(settled, {"earlier": earlier})
    if not differs_from_next.any():
        return settled, []
    notice = notices.repeated_judgements(
        question=question.name,
        count=int(differs_from_next.sum()),
        rater=example_rater,
        item=example_item,
        by_time=times is not None,
    )
    return settled, [notice]


def _known_times(time: Times) -> Floats | None:
    """Return each row's time, or None if no row has one."""
    times = time() if callable(time) else time
    return None if times is None or np.isnan(times).all() else times


def take(question: ScoresOrAnswers, rows: Ints | Bools) -> ScoresOrAnswers:
    """Return the chosen judgements. Items, raters and answers that none of them uses go, so codes may change."""
    fields = _compact_id_fields(question, question.item[rows], question.rater[rows])
    fields["context"] = question.context.take(rows)
    if question.earlier is not None:
        new_row_of_old = np.full(len(question), -1)
        new_row_of_old[rows] = np.arange(len(fields["item"]))
        new_row = new_row_of_old[question.earlier.row]
        # Earlier judgements whose row was not chosen have -1, so they sort first and are cut off.
        order = np.argsort(new_row, kind="stable")[np.count_nonzero(new_row < 0) :]
        fields["earlier"] = question.earlier._replace(row=new_row).take(order)
    if isinstance(question, Scores):
        fields["score"] = question.score[rows]
    else:
        fields["code"], used_values = compact(question.code[rows], len(question.values))
        fields["values"] = tuple(question.values[code] for code in used_values.tolist())
    return _with_fields(question, fields)


def take_places(rankings: Rankings, keep: Bools) -> Rankings:
    """Return the rankings with only the places that `keep` marks. A list that loses all its places disappears."""
    place_list, kept_lists = compact(rankings.place_list[keep], len(rankings))
    start = np.append(0, np.cumsum(np.bincount(place_list)))
    fields = _compact_id_fields(rankings, rankings.item[keep], rankings.rater[kept_lists])
    if rankings.left is not None:
        on_left = (rankings.item == rankings.left[rankings.place_list])[keep]
        fields["left"] = np.full(len(kept_lists), -1)
        fields["left"][place_list[on_left]] = fields["item"][on_left]
    return replace(
        rankings,
        start=start,
        tier=number_tiers(rankings.tier[keep], start),
        score=None if rankings.score is None else rankings.score[keep],
        context=rankings.context.take(kept_lists),
        **fields,
    )


def take_reviews(question: Scores | Rankings, keep: Bools) -> Scores | Rankings:
    """Return the question with only the scores, or the places in lists, that `keep` marks."""
    return take(question, keep) if isinstance(question, Scores) else take_places(question, keep)


def judged_values(question: Question) -> np.ndarray:
    """Return each judgement's score or answer. The question must not be of rankings."""
    if isinstance(question, Scores):
        return question.score
    assert isinstance(question, Answers)
    return np.fromiter(question.values, dtype=object, count=len(question.values))[question.code]


def number_tiers(keys: Floats | Ints, start: Ints) -> Ints:
    """Number the tie groups of lists that are already in order, from 0 in each list.

    Neighbours with equal keys are tied, so the keys 9, 7, 7, 4 give 0, 1, 1, 2. `start` is as in Rankings.
    """
    changes_so_far = np.cumsum(np.append(False, keys[1:] != keys[:-1]))[: len(keys)]
    return changes_so_far - np.repeat(changes_so_far[start[:-1]], np.diff(start))


def with_dropped(question: AnyQuestion, reason: str, count: int) -> AnyQuestion:
    """Return the question with `count` more records noted as left out for this reason."""
    if count == 0:
        return question
    return replace(question, dropped={**question.dropped, reason: question.dropped.get(reason, 0) + count})


def _with_fields(question: AnyQuestion, fields: dict[str, Any]) -> AnyQuestion:
    """Call `replace` in a way that mypy accepts for a question that may be either Scores or Answers."""
    return replace(question, **fields)


def code_id_fields(task: Any, item: Any, rater: Any) -> dict[str, Any]:
    """Code the columns of ids, and return the six fields of a Question that say who judged what."""
    item_codes, item_ids = code_ids(item)
    rater_codes, rater_ids = code_ids(rater)
    if task is None:
        tasks = np.array([DEFAULT_TASK], dtype=object)
        item_codes, used_items = compact(item_codes, len(item_ids))
        item_task = np.zeros_like(used_items)
        items = item_ids if len(used_items) == len(item_ids) else item_ids[used_items]
    else:
        # An item is a (task, id) pair, so the two codes are joined into one key.
        task_codes, tasks = code_ids(task)
        item_codes, keys = compact(task_codes * len(item_ids) + item_codes, len(tasks) * len(item_ids))
        item_task, used_items = np.divmod(keys, max(len(item_ids), 1))
        items = item_ids[used_items]
    item_task, used_tasks = compact(item_task, len(tasks))
    rater_codes, used_raters = compact(rater_codes, len(rater_ids))
    return {
        "tasks": tasks[used_tasks],
        "items": items,
        "item_task": item_task,
        "raters": rater_ids[used_raters],
        "item": item_codes,
        "rater": rater_codes,
    }


def _compact_id_fields(question: Question, item: Ints, rater: Ints) -> dict[str, Any]:
    """Return the same six fields for some of a question's judgements, without the ids that those do not use."""
    item, used_items = compact(item, len(question.items))
    rater, used_raters = compact(rater, len(question.raters))
    item_task, used_tasks = compact(question.item_task[used_items], len(question.tasks))
    return {
        "tasks": question.tasks[used_tasks],
        "items": question.items[used_items],
        "item_task": item_task,
        "raters": question.raters[used_raters],
        "item": item,
        "rater": rater,
    }
