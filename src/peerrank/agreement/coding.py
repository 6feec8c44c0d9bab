"""Turning a question's answers into codes on a scale, and codes back into names.

Coding also settles the level of measurement: the one that the user set, or else the one that the answers suggest.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from peerrank.agreement.gold import known_answers
from peerrank.agreement.question import SetConsensus
from peerrank.coefficients.distances import Nominal, Squared
from peerrank.coefficients.members import members_of
from peerrank.coefficients.pool import RatingPool
from peerrank.data.numbers import number_text, parse_numbers
from peerrank.data.questions import Answers, Question, Scores, Span
from peerrank.data.ratings import Ratings
from peerrank.data.regions import Box, Segment
from peerrank.errors import InputError
from peerrank.stats.arrays import Floats, Ids, Ints
from peerrank.wording import listed, quoted

NONE = "(none)"
"""The name of an empty set, and of what a missed or extra member is confused with."""
MAX_GRADES = 11
"""Whole numbers on a scale of up to this many steps, such as 0 to 10, are taken as ordered categories."""
_MAX_CATEGORIES = 30
"""Scores with more distinct values than this are measurements, even at the ordinal level."""


@dataclass(frozen=True, eq=False)
class Coding:
    """A question's answers as codes. Labels have only `names`, measurements only `position`, and grades have both."""

    ratings: Ratings
    level: str
    reason: str
    """Why the question has this level, for the user to check."""
    names: Ids | None
    """Shape (n_values,): what each code stands for; None for measurements, which have too many values."""
    position: Floats | None
    """Shape (n_values,): each code's place on the scale, in rising order; None at the nominal level."""
    categories: Floats
    """All that a rater could have chosen, whether used or not: positions or, for labels, codes."""
    gold: Ints | None
    """Shape (n_items,): the code of each item's known answer, or -1. None if no answer is known."""


def ratings_of(question: Question, code: Ints, n_values: int) -> Ratings:
    """Return the question's judgements with these codes for their answers."""
    return Ratings(question.item, question.rater, code, len(question.items), len(question.raters), n_values)


def code_question(question: Scores | Answers, level: str | None) -> Coding:
    """Code a question and its known answers at `level`, or at the level that suits it if that is None."""
    gold = known_answers(question)
    if isinstance(question, Scores):
        return _code_scores(question, question.score, gold, level)
    if level is None or level == "nominal" or question.kind != "labels":
        return _code_labels(question, gold, level)
    return _code_labels_as_scores(question, gold, level)


def code_with_usual_distance(
    question: Scores | Answers, level: str, overlap: float | None = None
) -> tuple[Coding, RatingPool]:
    """Code and pool any kind of question.

    The distance is the squared gap for scores, MASI for sets, Dice for spans, one minus F1 at the threshold `overlap`
    for regions, and otherwise exact match.
    """
    if isinstance(question, Answers) and level == "regions":
        from peerrank.agreement.regions.matches import RegionDistance, region_sets

        assert overlap is not None
        coding = _code_labels(question, {}, "nominal")
        return coding, RatingPool(coding.ratings, RegionDistance(region_sets(question.values), overlap))
    if isinstance(question, Answers) and level in ("sets", "spans"):
        from peerrank.agreement.coefficients.sets import DICE, MASI, SetDistance

        coding = _code_labels(question, {}, None)
        distance = SetDistance(members_of(question.values), MASI if level == "sets" else DICE)
        return coding, RatingPool(coding.ratings, distance)
    coding = code_question(question, "nominal" if level == "text" else level)
    return coding, RatingPool(coding.ratings, Nominal() if coding.position is None else Squared(coding.position))


def _code_labels(question: Answers, gold: dict[int, Any], level: str | None) -> Coding:
    """Code answers that have no order. A known answer that no rater gave gets a code after theirs."""
    code_of = {value: code for code, value in enumerate(question.values)}
    gold_codes = [code_of.setdefault(value, len(code_of)) for value in gold.values()]
    names = np.array([answer_name(value) for value in code_of], dtype=object)
    ratings = ratings_of(question, question.code, len(code_of))
    return Coding(
        ratings=ratings,
        level="nominal",
        reason=_reason_for_nominal(question, names, level),
        names=names,
        position=None,
        categories=np.arange(len(question.values), dtype=np.float64),
        gold=_gold_by_item(ratings, list(gold), gold_codes),
    )


def _reason_for_nominal(question: Answers, names: Ids, level: str | None) -> str:
    if question.kind == "text":
        return "texts are compared exactly; --soft gives credit for texts that are alike"
    if level:
        return "as set"
    if len(names) <= 2:  # An order would change nothing.
        return "the answers are labels"
    if len(names) <= _MAX_CATEGORIES and not np.isnan(parse_numbers(names.tolist()).values).any():
        return "the answers are labels; use --level ordinal if the numbers are grades"
    return "the answers are labels; use --order if they have an order"


def _code_labels_as_scores(question: Answers, gold: dict[int, Any], level: str) -> Coding:
    """Code labels at a level that needs numbers, and stop if they are not all numbers."""
    texts = [*question.values, *gold.values()]
    numbers = parse_numbers(texts)
    if np.isnan(numbers.values).any() or numbers.doubt:
        words = listed(text for text, number in zip(texts, numbers.values, strict=True) if np.isnan(number))
        cause = numbers.doubt[1] if numbers.doubt else f"{words} have no order. Give it with --order, lowest first."
        raise InputError(f"--level {level} does not fit {quoted(question.name)}: {cause}")
    gold_scores = dict(zip(gold, numbers.values[len(question.values) :].tolist(), strict=True))
    return _code_scores(question, numbers.values[question.code], gold_scores, level)


def _code_scores(question: Question, score: Floats, gold: dict[int, float], level: str | None) -> Coding:
    """Code each score, and each known answer, by its place among the distinct values."""
    words = question.words if isinstance(question, Scores) else ()
    scale = question.scale if isinstance(question, Scores) else None
    if words and not scale:
        scale = (1, len(words))
    position, code = np.unique(np.append(score, list(gold.values())), return_inverse=True)
    ratings = ratings_of(question, code[: len(score)], len(position))
    given = position[np.bincount(ratings.code, minlength=len(position)) > 0]

    reason = "as set"
    if not level:
        level, reason = _infer_level(question, given, scale)
    if level == "ratio" and position[0] < 0:
        raise InputError(f"--level ratio needs values of at least 0, and {quoted(question.name)} has {position[0]:g}.")

    # A handful of measurements has few values too, but it seldom repeats them.
    max_values = _MAX_CATEGORIES if level == "ordinal" else min(MAX_GRADES, len(score) // 2)
    names = None
    if level == "nominal" or len(given) <= max_values:
        names = np.array([score_name(value, words) for value in position], dtype=object)
    return Coding(
        ratings=ratings,
        level=level,
        reason=reason,
        names=names,
        position=None if level == "nominal" else position,
        categories=_possible_scores(given, scale, level),
        gold=_gold_by_item(ratings, list(gold), code[len(score) :].tolist()),
    )


def _infer_level(question: Question, given: Floats, scale: tuple[float, float] | None) -> tuple[str, str]:
    """Return the level that suits the distinct scores that were given, and the reason."""
    if isinstance(question, Scores) and question.are_ranks:
        return "ordinal", "the values are ranks, with 1 best"
    if isinstance(question, Scores) and question.words:
        return "ordinal", "the categories have an order"
    low, high = scale or (given[0], given[-1])
    extent = f"from {number_text(low)} to {number_text(high)}; see --level"
    if (given % 1 == 0).all() and high - low < MAX_GRADES:
        return "ordinal", f"whole numbers {extent}"
    return "interval", f"numbers {extent}"


def _possible_scores(given: Floats, scale: tuple[float, float] | None, level: str) -> Floats:
    """Return the scores that were given, with the steps of a declared scale or, if it is long or fine, its ends."""
    if not scale:
        return given
    low, high = scale
    if (given % 1 == 0).all() and high - low < _MAX_CATEGORIES:
        return np.union1d(given, np.arange(np.ceil(low), np.floor(high) + 1))
    return given if level == "nominal" else np.union1d(given, [low, high])


def _gold_by_item(ratings: Ratings, items: list[int], codes: list[int]) -> Ints | None:
    if not items:
        return None
    gold = np.full(ratings.items, -1)
    gold[items] = codes
    return gold


def score_name(score: float, words: Sequence[str]) -> str:
    """Return the word that a score stands for on a worded scale, or else the number."""
    return words[int(score) - 1] if score % 1 == 0 and 1 <= score <= len(words) else number_text(score)


def answer_name(answer: Any) -> str:
    """Return the name of a label, a span such as "PER 0-9", a region, or a set of any of these."""
    if isinstance(answer, str):
        return answer
    if isinstance(answer, Span):
        offsets = ",".join(f"{start}-{end}" for start, end in answer.pieces)
        return f"{answer.label} {offsets}"
    if isinstance(answer, Segment):
        return f"{answer.label} from {_coordinate_text(answer.start)} to {_coordinate_text(answer.end)}"
    if isinstance(answer, Box):
        x, y, width, height, rotation = map(_coordinate_text, answer[1:])
        turn = f", turned {rotation}°" if answer.rotation else ""
        return f"{answer.label} at ({x}, {y}), {width} by {height}{turn}"
    return "; ".join(map(answer_name, answer)) or NONE


def _coordinate_text(coordinate: float) -> str:
    """Return a coordinate with three decimals or, from 10 on, with two."""
    return number_text(round(coordinate, 3 if abs(coordinate) < 10 else 2))


def quote_spans(spans: Sequence[Span], text: str | None, separator: str = "; ") -> str:
    """Return the spans in reading order, as the words that they mark or, without the text, as their offsets."""

    def quote(span: Span) -> str:
        _, last_offset = span.pieces[-1]
        if not text or last_offset > len(text):
            return answer_name(span)
        words = " … ".join(text[start:end] for start, end in span.pieces)
        return f"{span.label} “{words}”"

    return separator.join(map(quote, sorted(spans, key=lambda span: span.pieces))) or NONE


def quoted_span_columns(consensus: Sequence[SetConsensus], texts: Sequence[str | None]) -> dict[str, list[str]]:
    """Return the columns `label` and `alternative` in words, from some items' consensus and their texts."""
    columns: dict[str, list[str]] = {"label": [], "alternative": []}
    for answer, text in zip(consensus, texts, strict=True):
        columns["label"].append(quote_spans(answer.won, text))
        columns["alternative"].append(quote_spans(answer.tied, text, " | ") if answer.tied else "")
    return columns
