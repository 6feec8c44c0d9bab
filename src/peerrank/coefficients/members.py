"""The members of answers that are sets, whether of labels, spans or texts, as codes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from peerrank.data.ratings import expand_ranges
from peerrank.stats.arrays import Ints


@dataclass(frozen=True, eq=False)
class Members:
    """The members of the answer with code c are `member[start[c]:start[c + 1]]`, as rising places in `names`.

    The answers ("a", "c") and ("b",) have `names` ["a", "b", "c"], `start` [0, 2, 3] and `member` [0, 2, 1].
    """

    names: list[Any]
    start: Ints
    member: Ints

    def expand(self, code: Ints) -> tuple[Ints, Ints]:
        """Return a row for each member of each of these answers: the answer's place in `code`, and the member."""
        answer, place = expand_ranges(self.start[code], np.diff(self.start)[code])
        return answer, self.member[place]


def members_of(answers: Sequence[tuple[Any, ...]]) -> Members:
    """Code the members of the distinct answers, each of which is a sorted tuple."""
    names = sorted({name for answer in answers for name in answer})
    place = {name: number for number, name in enumerate(names)}
    member = np.array([place[name] for answer in answers for name in answer], dtype=np.int64)
    return Members(names, np.cumsum([0, *map(len, answers)]), member)
