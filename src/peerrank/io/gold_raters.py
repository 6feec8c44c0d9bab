"""Applying `--gold-from`, which takes the scores of some raters, such as teachers, as the known answers."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

import numpy as np

from peerrank.data.build import take, with_dropped
from peerrank.data.judgements import Judgements
from peerrank.data.questions import ItemKey, Scores
from peerrank.errors import InputError
from peerrank.io.lookups import IdMatcher
from peerrank.wording import listed, quoted


def with_gold_from(judgements: Judgements, names: Sequence[str]) -> Judgements:
    """Turn these raters' scores into known answers. Stop if one of them gave no score."""
    if not names:
        return judgements
    scored = [question for question in judgements.questions if isinstance(question, Scores)]
    raters = sorted({rater for question in scored for rater in question.raters})
    matcher = IdMatcher(raters)
    for name in names:
        if not matcher.find(name):
            others = f"Those who did are {listed(raters, 30)}." if raters else "The input holds no scores."
            raise InputError(
                f"{judgements.source}: --gold-from names {quoted(name)}, who gave no scores. {others}",
                code="rater_not_found",
            )
    staff = {matcher.find(name) for name in names}
    questions = tuple(
        _move_to_gold(question, staff, judgements) if isinstance(question, Scores) else question
        for question in judgements.questions
    )
    return replace(judgements, questions=questions)


def _move_to_gold(question: Scores, staff: set[str], judgements: Judgements) -> Scores:
    """Make the mean of the staff's scores of each item its known answer, unless the export states one."""
    keys = question.item_keys()
    staff_scores: dict[ItemKey, list[float]] = defaultdict(list)
    gold_raters: dict[ItemKey, frozenset[str]] = defaultdict(frozenset)
    is_by_staff = np.zeros(len(question), dtype=bool)
    has_peer_review = np.zeros(len(keys), dtype=bool)
    for row, (item, rater) in enumerate(zip(question.item, question.raters[question.rater], strict=True)):
        if rater in staff:
            is_by_staff[row] = True
            staff_scores[keys[item]].append(float(question.score[row]))
            gold_raters[keys[item]] |= {rater}
        elif rater not in judgements.authors.get(keys[item], ()):
            has_peer_review[item] = True
    gold = {key: fmean(scores) for key, scores in staff_scores.items()}
    question = replace(question, gold={**gold, **question.gold}, gold_raters={**gold_raters, **question.gold_raters})

    # Peers are compared with the staff, so the staff's scores must not count among theirs. But an item that only staff
    # judged keeps that score, since it would otherwise have no result.
    is_moved = is_by_staff & has_peer_review[question.item]
    if not is_moved.any():
        return question
    return with_dropped(take(question, ~is_moved), "taken as a known answer", int(is_moved.sum()))
