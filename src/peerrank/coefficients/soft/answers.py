"""Making a comparer from the arguments of `soft_kappa`, whose answers need not be texts."""

from collections.abc import Callable
from typing import Any

from peerrank.coefficients.inputs import CodedAnswers, shown
from peerrank.coefficients.soft.comparer import Comparer
from peerrank.errors import InputError, OptionError
from peerrank.similarity.measure import FunctionMeasure, is_score
from peerrank.similarity.options import SPELLING_MEASURES
from peerrank.similarity.strings import make_spelling_measure


def make_comparer(answers: CodedAnswers, similarity: Callable[[Any, Any], float] | str) -> Comparer:
    """Return a comparer that scores the answers by a user's function, or by the measure of spelling that is named."""
    if callable(similarity):
        return _compare_by_function(answers.values, similarity)
    if not isinstance(similarity, str) or similarity not in SPELLING_MEASURES:
        raise OptionError(
            f"`similarity` must be a function of two answers, or one of {', '.join(map(repr, SPELLING_MEASURES))}, "
            f"not {shown(similarity)}."
        )
    for code, value in enumerate(answers.values):
        if not isinstance(value, str):
            answers.refuse(code, f"and {similarity!r} compares texts. Give texts, or a function as `similarity`.")
    return Comparer([(value,) for value in answers.values], make_spelling_measure(similarity))


def _compare_by_function(values: list[Any], similarity: Callable[[Any, Any], float]) -> Comparer:
    """Return a comparer that hands the function the answers themselves.

    A measure sees only texts, so each answer gets a key. The keys sort as the answers' texts do, and so the order of
    the function's two arguments does not depend on which rater or item came first.
    """
    key_of = {value: f"{place:012}" for place, value in enumerate(sorted(values, key=str))}
    value_of = {key: value for value, key in key_of.items()}

    def score_keys(first_key: str, second_key: str) -> float:
        first = value_of[first_key]
        second = value_of[second_key]
        score = similarity(first, second)
        if isinstance(score, str | bytes) or not is_score(score):
            raise InputError(
                f"`similarity` gave {shown(score)} for {shown(first)} and {shown(second)}. "
                "It must return a number from 0 to 1."
            )
        return score

    return Comparer([(key_of[value],) for value in values], FunctionMeasure(score_keys))
