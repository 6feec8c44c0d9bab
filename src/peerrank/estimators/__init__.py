"""The models as small functions: lists in, and scores or labels out. docs/estimators.md shows them at work.

The names in `__all__` are public. `pairs`, `rankings`, `scores` and `labels` hold the functions, by the kind of data
that they take. A function checks its arguments in `arguments`, and turns its ids into codes in `ids`. It then runs the
fit that `grade` or `agree` runs for that model, which is in `classic` or in `peerrank.aggregation`. `results` defines
what it returns, and `orders` has the steps that pairs and rankings share.
"""

from peerrank.estimators.labels import dawid_skene
from peerrank.estimators.pairs import bradley_terry, thurstone
from peerrank.estimators.rankings import mallows, plackett_luce
from peerrank.estimators.results import LabelResult, RankingResult, ScoreResult
from peerrank.estimators.scores import average_scores

__all__ = [
    "LabelResult",
    "RankingResult",
    "ScoreResult",
    "average_scores",
    "bradley_terry",
    "dawid_skene",
    "mallows",
    "plackett_luce",
    "thurstone",
]
