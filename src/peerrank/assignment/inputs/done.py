"""Tell which reviews of an earlier plan were done, from the columns that people have added to it.

Such a column holds either answers, or details such as the reviewers' names. Its blanks do not say which, because the
rows that `--keep` adds are blank in every column.
"""

import pandas as pd

from peerrank.data import vocabulary as words
from peerrank.data.names import header_key
from peerrank.stats.arrays import Bools

_ANSWER_STEMS = {*words.SCORE, *words.RANK, *words.VALUE, "winner"}
_DETAIL_STEMS = {*words.RATER, *words.AUTHOR, *words.PERSON, *words.MAYBE_RATER, "title"}


def find_done(reviews: pd.DataFrame, added: pd.DataFrame) -> Bools:
    """Return a mask of the `reviews` that have an answer in the `added` columns. A blank cell there is None."""
    columns = [heading for heading in added if not _holds_details(heading, added[heading], reviews)]
    # One value that most rows repeat is a tick if nothing else could be the answer, and else a due date or the like.
    telling = [heading for heading in columns if _is_named_as_answer(heading) or not _is_one_value(added[heading])]
    return added[telling or columns].notna().any(axis=1).to_numpy(dtype=bool)


def _is_named_as_answer(heading: str) -> bool:
    return words.meaning(heading).stem in _ANSWER_STEMS


def _is_one_value(cells: pd.Series) -> bool:
    return cells.nunique() == 1 and 2 * cells.count() > len(cells)


def _holds_details(heading: str, cells: pd.Series, reviews: pd.DataFrame) -> bool:
    """Tell whether a column describes the reviewers or the work, by its heading or else by what it holds."""
    if _is_named_as_answer(heading):
        return False
    if words.meaning(heading).stem in _DETAIL_STEMS or header_key(heading).endswith("name"):
        return True
    return cells.nunique() > 1 and any(_follows(cells, reviews[column]) for column in reviews)


def _follows(cells: pd.Series, ids: pd.Series) -> bool:
    """Tell whether no id has two different cells, and most ids have theirs more than once."""
    cells_by_id = cells.groupby(ids)
    return bool(cells_by_id.nunique().max() == 1 and (cells_by_id.count() > 1).mean() > 0.5)
