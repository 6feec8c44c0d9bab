"""What is known beforehand about each question: the answers of `--gold`, and the weights of `--reliability-from`."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from peerrank.agreement.plan import Plan
from peerrank.data.numbers import number_text
from peerrank.data.questions import Answers, Question, Scores, Span
from peerrank.errors import InputError
from peerrank.stats.arrays import Bools
from peerrank.wording import listed, quoted


def plans_for(
    questions: Sequence[Scores | Answers], plan: Plan, gold: Any, earlier: Any, warnings: list[str]
) -> list[Plan]:
    """The plan for each question, with its known answers (the export's, and over them `gold`) and weights."""
    plans, names = [], [question.name for question in questions]
    for question in questions:
        known, givers, weights = dict(question.gold), question.gold_raters, None
        if gold is not None:
            from peerrank.io.gold_and_weights import read_gold

            given, notes = read_gold(gold, question, rivals=names, by_name=len(names) > 1)
            known |= given
            givers = {key: raters for key, raters in givers.items() if key not in given}
            warnings += notes
        if known:
            answers = known.values()
            warnings += _far_scores(question, answers) if isinstance(question, Scores) else _unused(question, answers)
        if earlier is not None and question.anonymous:
            warnings.append("--reliability-from does not apply to unnamed raters; ignored.")
        elif earlier is not None:
            from peerrank.io.gold_and_weights import read_weights

            weights, notes = read_weights(earlier, question.raters, question=question.name)
            warnings += notes
        keys = list(enumerate(question.item_keys() if known else ()))
        by_place = {place: known[key] for place, key in keys if key in known}
        gold_raters = {place: givers[key] for place, key in keys if key in known and givers.get(key)}
        plans.append(replace(plan, gold=by_place, gold_raters=gold_raters, weights=weights))
    return plans


def own_gold(question: Question, plan: Plan) -> Bools:
    """The judgements whose rater also gave the item's known answer, which so proves nothing about them."""
    own = np.zeros(len(question), dtype=bool)
    for row in np.flatnonzero(np.isin(question.item, list(plan.gold_raters))).tolist():
        own[row] = question.raters[question.rater[row]] in plan.gold_raters[question.item[row]]
    return own


def _unused(question: Answers, gold: Collection[Any]) -> list[str]:
    """Known answers in other words than the raters' would fail every rater, and rename the whole consensus."""
    if question.kind == "text":
        return []
    given, known = _labels_in(question.values), _labels_in(gold)
    unused = sorted(known - given)
    if not unused:
        return []
    cause = (
        f"The known answers to {quoted(question.name)} have {listed(unused)}, which no rater gave. The raters have "
        f"{listed(sorted(given))}."
    )
    if len(unused) == len(known) > 1:
        raise InputError(f"{cause} Write the answers for --gold as the raters do.")
    return [f"{cause} If these mean the same, write them alike: the raters count as wrong on them."]


def _labels_in(answers: Collection[Any]) -> set[str]:
    members = (member for answer in answers for member in (answer if isinstance(answer, tuple) else [answer]))
    return {member.label if isinstance(member, Span) else member for member in members}


def _far_scores(question: Scores, gold: Collection[float]) -> list[str]:
    low, high = float(question.score.min()), float(question.score.max())
    if question.scale or question.words or max(low - min(gold), max(gold) - high) <= (high - low) / 4:
        return []
    known, given = (" to ".join(map(number_text, ends)) for ends in ((min(gold), max(gold)), (low, high)))
    return [
        f"The known answers to {quoted(question.name)} run from {known}, and the raters' scores from {given}. "
        "Check that they are on the same scale."
    ]
