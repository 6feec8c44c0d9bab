"""Raters who judged an item more than once: all of their judgements, and their test-retest agreement.

A question holds only each rater's last judgement of an item. Those that it superseded are kept in `question.earlier`.
"""

import numpy as np
import pandas as pd

from peerrank.agreement.coding import code_with_usual_distance
from peerrank.agreement.question import EVERYONE
from peerrank.coefficients.pool import RatingPool
from peerrank.data.history import restore_history
from peerrank.data.questions import Answers, Scores
from peerrank.data.ratings import Ratings
from peerrank.stats.arrays import Bools, Ids, Ints


def is_latest(item: Ints, rater: Ints) -> Bools:
    """Tell for each row whether it is its rater's last on its item. Rows are sorted by item, rater and time."""
    return (np.diff(item, append=-1) != 0) | (np.diff(rater, append=-1) != 0)


def retest_table(question: Scores | Answers, level: str, interval: float | None) -> pd.DataFrame:
    """Return Cohen's kappa between a rater's first and last answer to an item, with quadratic weights for scores.

    The first row is about all the raters together, and the others about one each.
    """
    _, pool = code_with_usual_distance(restore_history(question).question, level)
    ratings = pool.ratings
    last_row = np.flatnonzero(is_latest(ratings.item, ratings.rater))
    first_row = np.append(0, last_row[:-1] + 1)
    repeated = first_row < last_row
    if np.count_nonzero(repeated) < 2:
        return pd.DataFrame()
    codes = ratings.code[np.column_stack([first_row[repeated], last_row[repeated]])]
    rater = ratings.rater[first_row[repeated]]
    tables = [
        _retest_by_rater(pool, codes, np.zeros_like(rater), np.array([EVERYONE]), interval),
        _retest_by_rater(pool, codes, rater, question.raters, interval),
    ]
    return pd.concat([table for table in tables if len(table)], ignore_index=True)


def _retest_by_rater(pool: RatingPool, codes: Ints, rater: Ints, names: Ids, interval: float | None) -> pd.DataFrame:
    """Compare each rater's two occasions as if they were two raters. `codes` has shape (n_repeats, 2)."""
    from peerrank.coefficients.pairs import compare_pairs

    repeat = np.repeat(np.arange(len(codes)), 2)
    occasion = np.column_stack([2 * rater, 2 * rater + 1]).ravel()
    ratings = Ratings(repeat, occasion, codes.ravel(), len(codes), 2 * len(names), pool.ratings.values)
    pairs = compare_pairs({"kappa": RatingPool(ratings, pool.distance)}, interval)
    retested = pairs.first // 2
    kappa = pairs.kappa["kappa"]
    n_same = np.bincount(rater, codes[:, 0] == codes[:, 1])[retested]
    return pd.DataFrame(
        {
            "rater": names[retested],
            "items": pairs.n_shared,
            "agreement": n_same / pairs.n_shared,
            "kappa": kappa.value,
            "low": kappa.low,
            "high": kappa.high,
        }
    )
