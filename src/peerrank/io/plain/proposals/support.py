"""A proposed reading, and how strongly the table supports it."""

from enum import IntEnum
from typing import Any, NamedTuple

MOST_COLUMNS = 16
"""Pairs and keys are sought among so many."""


class Support(IntEnum):
    POSSIBLE = 0
    """The cells allow it. It is offered if reading stops."""
    RIVAL = 1
    """The cells suggest it enough to stop any other reading that is not sure."""
    LIKELY = 2
    """Names and cells agree on it. It is taken if the reading by names alone fails."""
    SURE = 3
    """The cells show a pattern that nothing else explains. It is taken."""


POSSIBLE, RIVAL, LIKELY, SURE = Support


class Proposal(NamedTuple):
    support: Support
    meaning: str
    options: dict[str, Any]


def proposal(support: Support, meaning: str, **options: Any) -> Proposal:
    return Proposal(support, meaning, options)
