"""The everyday names of columns, for judgements and for side tables such as rosters and known answers.

Most lists are matched against a name's stem, which is the whole name as `meaning` reduces it: the stem of
`Reviewer ID` is "reviewer". The first word of each list is peerrank's own term. If a table has several columns from
one list, the earlier word wins.
"""

import re
from functools import lru_cache
from typing import NamedTuple

from peerrank.data.names import header_key


def word_list(text: str) -> tuple[str, ...]:
    """Split a text at its spaces, so that a long list of words needs no quotes."""
    return tuple(text.split())


TASK = word_list("task assignment homework exercise")
RATER = word_list(
    "rater grader reviewer annotator worker judge coder assessor marker evaluator labeler labeller voter referee "
    "scorer observer ratedby gradedby reviewedby annotatedby performer"
)
REVIEWEE = word_list("reviewee assessee ratee gradee evaluatee")
ITEM = (*word_list("item submission paper essay document doc"), *REVIEWEE, "candidate", "proposal", "script")
AUTHOR = word_list("author submitter owner writer")
QUESTION = word_list("question criterion criteria aspect dimension rubricitem rubriccriterion")
LIST = word_list("list ballot")

# These name a rater or an item only where nothing above does.
PERSON = word_list("student participant user person peer")
MAYBE_RATER = word_list("respondent expert email emailaddress username")
MAYBE_ITEM = word_list(
    "project team talk presentation entry application applicant example instance sample unit subject case object "
    "target stimulus image video sentence tweet post article patient product work group"
)
LAST_ITEM = word_list("id uid key file filename url name title text")
"""The names that are taken for the item as a last resort."""

SCORE = word_list("score grade rating mark points stars")
RANK = word_list("rank ranking position place")
LABEL = word_list("label annotation category class tag answer response judgement judgment verdict vote choice code")
VALUE = ("value",)
"""A column of this name holds scores if its cells are numbers, and otherwise labels."""
COLLECTIONS = {"labels": "sets", "tags": "sets", "spans": "spans", "entities": "spans"}
"""Names of answers that have several members, with the kind of question that each name implies."""
OWN_ID_COLUMNS = ("question", "task", "rater", "list", "item", "author")
OWN_VALUE_COLUMNS = ("left", "right", "winner", "rank", "score", "label", "labels", "text", "spans", "regions")
"""The columns of the long table that `convert` writes. It has those that it needs, in this order."""
GOLD = word_list("gold truth groundtruth truelabel goldlabel goldstandard truescore staffgrade staffscore")
TITLE = word_list("title text sentence content")
TIME = word_list(
    "updatedat modifiedat lastmodified updated modified timestamp submittedat submitted createdat created datetime "
    "time date"
)

SUM = ("total", "sum")
MEAN = ("average", "avg", "mean")
_OTHER_TOTALS = word_list(
    "totals grandtotal subtotal median stdev stddev sd count majority consensus classaverage overallaverage averages "
    "summe gesamt mittelwert durchschnitt moyenne promedio totaal totale"
)
TOTAL = SUM + MEAN + _OTHER_TOTALS
EXTREMES = word_list("n min max minimum maximum range")
"""These name a summary only where a total stands beside them. Alone, `Max` may be a rater."""

# The lists below are matched against the single words of a name.
ASIDE = word_list("confidence expertise certainty familiarity confident")
_ID_ENDINGS = word_list("id ids uid uuid guid idx hash")
_BOOKKEEPING = word_list(
    "time timer timestamp duration seconds secs sec minutes mins hours ms elapsed latency rt late days date submit "
    "order ip browser useragent created updated submitted started finished wordcount"
)
# These words may go with a word of bookkeeping, as in `Time spent`, but show nothing by themselves.
_BESIDE_BOOKKEEPING = word_list(
    "active start end begin finish spent taken total work in on of at page task response reaction lead load view "
    "serving presentation display address button utc s min day submission review completion decision last "
    "rating answer annotation"
)
# These words may go with a word for a total, as in `Class mean`.
_BESIDE_TOTAL = {*SCORE, *word_list("scores grades ratings marks class overall peer final weighted of review reviews")}

# A name may end in one of these. They are ordered from the surest way to tell people or items apart to the least sure.
_ENDINGS = ("", "email", "emailaddress", "id", "ids", "username", "name", "no", "nr", "number", "#")
_KNOWN = {*TASK, *RATER, *ITEM, *AUTHOR, *PERSON, *SCORE, *RANK, *VALUE, "label", "winner", "loser", "left", "right"}
"""The stems that show a row to be a header."""
_STEMS = {*_KNOWN, *MAYBE_ITEM, *MAYBE_RATER, *QUESTION, *LIST}
"""An ending is taken off a name only if that leaves one of these, so `wine_id` has the stem "wineid"."""
_TRAILING_SCALE = re.compile(r"[(\[][^()\[\]]*[)\]]$|(?:/|out of) ?\d+$")
"""Matches the end of `Score (0-10)`, `Score [points]` or `Score out of 10`."""
_LONGEST_NAME = 200
"""Only this many characters of a name are examined, so that no pattern takes long."""


class NameMeaning(NamedTuple):
    """What a column's name comes down to."""

    stem: str
    ending_rank: int
    """The place of the name's ending in `_ENDINGS`. The lower it is, the better the column serves as an id."""


@lru_cache(maxsize=4096)
def meaning(column: str) -> NameMeaning:
    """Reduce a column's name to its stem, and rank its ending: `Reviewer Name` gives ("reviewer", 6)."""
    key = header_key(_TRAILING_SCALE.sub("", column[:_LONGEST_NAME]))
    for ending_rank, ending in enumerate(_ENDINGS):
        stem = key.removesuffix(ending)
        if stem in _STEMS:
            return NameMeaning(stem, ending_rank)
    is_plural_of_score = key.endswith("s") and key[:-1] in SCORE
    return NameMeaning(key[:-1] if is_plural_of_score else key, 0)


def is_known_column_name(cell: object) -> bool:
    """Tell whether a cell is one of the usual names of a column, and so is likely to be part of a header."""
    return isinstance(cell, str) and meaning(cell.strip())[0] in _KNOWN


@lru_cache(maxsize=4096)
def words_in(name: str) -> tuple[str, ...]:
    """Split a name into words and numbers: `annotator2_isRude` is annotator, 2, is, rude."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", name[:_LONGEST_NAME])
    return tuple(re.findall(r"\d+|[^\W\d_]+", spaced.casefold()))


def mentions(name: str, known: tuple[str, ...]) -> bool:
    """Tell whether any word of the name is among the known words."""
    return not set(words_in(name)).isdisjoint(known)


def sums_up(name: str) -> bool:
    """Tell whether a row or column is named like `Total`, `Avg score` or `Class mean (%)`."""
    words = re.findall(r"[^\W_]+", re.sub(r"\([^()]*\)", "", name[:_LONGEST_NAME].casefold()))
    rest = [word for word in words if word not in _BESIDE_TOTAL]
    return meaning(name)[0] in TOTAL or (len(rest) == 1 and rest[0] in TOTAL)


def is_total(words: list[str]) -> bool:
    """Tell whether a criterion's words say that it totals the others: `Mean score`, not `Computes the mean`."""
    is_mean = not set(MEAN).isdisjoint(words) and set(words) <= {*MEAN, *SCORE, "overall"}
    return is_mean or not set(SUM).isdisjoint(words)


def names_an_id(name: str) -> bool:
    """Tell whether a column is named like `FormID` or `row_idx`."""
    words = words_in(name)
    return bool(words) and words[-1] in _ID_ENDINGS


def is_bookkeeping(name: str) -> bool:
    """Tell whether a column is named as an id, a timer or a button: `Days late`, but not `Time management`."""
    if names_an_id(name) or words_in(name)[-2:] == ("word", "count"):
        return True
    main_words = set(words_in(name)).difference(_BESIDE_BOOKKEEPING)
    return bool(main_words) and main_words.issubset(_BOOKKEEPING)


def is_aside(question: str) -> bool:
    """Tell whether a question is about the rater rather than the item, as `Confidence` is."""
    return mentions(question, ASIDE)
