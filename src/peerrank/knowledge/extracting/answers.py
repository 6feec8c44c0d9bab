"""Find a stage's answer in a model's reply, and keep what fits the shape that was asked for."""

from typing import Any

from peerrank.backends.replies import json_values
from peerrank.knowledge.extracting.prompts import Stage

_KEY_SYNONYMS = {
    "subject": "head",
    "predicate": "relation",
    "object": "tail",
    "evidence": "quote",
    "supporting_quote": "quote",
    "triplets": "triples",
    "relationships": "triples",
    "relations": "triples",
}
"""Models that are not held to a schema also use these keys."""


def find_answer(reply: str, stage: Stage) -> Any:
    """Return the last JSON value in the reply that answers the stage, with or without its key, or else None."""
    for value in reversed(list(json_values(reply))):
        keyed = _conform(value, {stage.key: stage.shape})
        answer = keyed[stage.key] if keyed else _conform(value, stage.shape)
        if answer is not None:
            return answer
    return None


def _conform(value: Any, shape: Any) -> Any:
    """Return as much of a value as has the form of the example `shape`, or None if nothing does."""
    if isinstance(shape, dict):
        return _conform_object(value, shape)
    if isinstance(shape, list):
        return _conform_list(value, shape[0])
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        return None
    if isinstance(shape, str):
        # A weak model copies the example's "...", which says nothing.
        return "" if value == shape else " ".join(str(value).split())
    return _conform_score(value)


def _conform_object(value: Any, shape: dict[str, Any]) -> dict[str, Any] | None:
    if not isinstance(value, dict):
        return None
    given = {_KEY_SYNONYMS.get(key.lower(), key.lower()): member for key, member in value.items()}
    conformed = {key: _conform(given.get(key), member_shape) for key, member_shape in shape.items()}
    return {key: member for key, member in conformed.items() if member is not None} or None


def _conform_list(value: Any, member_shape: Any) -> list[Any] | None:
    """Return the members that fit. An empty list is an answer, but a list in which nothing fits is not."""
    if not isinstance(value, list):
        return None
    if not value:
        return []
    conformed = [_conform(member, member_shape) for member in value]
    return [member for member in conformed if member is not None] or None


def _conform_score(value: str | int | float) -> float | None:
    """Return a number from 0 to 1. Any other number is left out, because its scale is unknown."""
    try:
        score = float(value)
    except (ValueError, OverflowError):
        return None
    return score if 0 <= score <= 1 else None
