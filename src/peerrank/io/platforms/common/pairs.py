"""Comparisons of a left and a right item."""

import math
from typing import Any, Literal

from peerrank.data.questions import DEFAULT_TASK
from peerrank.io.collect import Collector

Outcome = Literal["left", "right", "tie"]


def add_pair(
    collector: Collector,
    name: str,
    rater: str,
    sides: tuple[str, str],
    outcome: Outcome,
    *,
    unit: str = "",
    task: str = DEFAULT_TASK,
    time: float = math.nan,
    **details: Any,
) -> None:
    """A ranking of two or, with `--kind labels`, a label for the unordered pair as it was shown in `unit`."""
    left, right = sides
    as_labels = collector.options.kind == "labels"
    question = collector.question(name, "labels" if as_labels else "rankings", **details)
    if left == right:
        question.dropped["item against itself"] += 1
    elif as_labels:
        first, second = sorted(sides)
        winner = left if outcome == "left" else right
        label = "tie" if outcome == "tie" else "first" if winner == first else "second"
        question.add(f"{unit}{': ' if unit else ''}{first} vs {second}", rater, label, task=task, time=time)
    else:
        tiers = {"left": [[left], [right]], "right": [[right], [left]], "tie": [[left, right]]}[outcome]
        question.add_ranking(rater, tiers, task=task)
