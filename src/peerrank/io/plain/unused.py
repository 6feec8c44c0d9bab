"""Why a column holds no judgements, in the words that `inspect` shows."""

from peerrank.data import vocabulary as words
from peerrank.io.plain import hints
from peerrank.io.plain.profile import Column, cached_per_column

IGNORED = "--ignore"
BOOKKEEPING = "bookkeeping"
DESCRIBES = "describes the item or rater"
SUMMARY = "sums up other columns"
FIXED_FOR_RATER = "describes the rater"
FIXED_FOR_ITEM = "the same for every rater of an item"
ANOTHER_IS_NAMED = "another column is named as the judgement"
UNLIKE_RATERS = "its values are not those of the raters"
ORDER = "the order of presentation"
COORDINATE = "a coordinate of a box; read with --kind regions"
NOT_IN_LAYOUT = "no part of this layout"

_NAMES_OF_IDS = frozenset((*words.RATER, *words.ITEM, *words.AUTHOR, *words.TASK, *words.LAST_ITEM)) - set(words.TITLE)
_NAMES_OF_BOOKKEEPING = (*hints.CLERICAL, *words.TIME, *hints.OCCASION, *hints.REVISION)
_WORDS_FOR_CATEGORIES = ("label", "category", "class", "tag", "choice", *hints.CRITERION)


@cached_per_column
def why_no_judgement(column: Column) -> str:
    """Say why a column can hold no judgements in any layout. Return "" if it can."""
    name = column.header
    options = column.profile.options
    if column.is_empty:
        return "empty"
    if column.holds_objects:
        return "nested data"
    if column.holds_times:
        return "times"
    if column.stem in _NAMES_OF_IDS:
        return DESCRIBES
    if _is_bookkeeping(column):
        return BOOKKEEPING
    # Rubrics give marks for `Content` and `Explanation`, which elsewhere are texts.
    if column.has_words and (words.mentions(name, hints.REMARK) or column.stem == "other"):
        return "remarks"
    if not column.is_numeric and (column.stem in words.TITLE or words.words_in(name)[-1:] == ("title",)):
        return DESCRIBES
    if column.is_prose and options.kind != "text" and not options.split:
        return "running text"
    return ""


def _is_bookkeeping(column: Column) -> bool:
    """Tell whether a column holds what a program or a clerk noted, such as a row's number, an id or a timer."""
    name = column.header
    profile = column.profile
    if name.startswith("_") or column.stem in _NAMES_OF_BOOKKEEPING:
        return True
    # A frame's index has no name. In a file, it is the first column.
    if not name and not profile.is_unnamed and (column.position == 0 or not profile.table.from_file):
        return True
    # `label_id` and `sentiment_id` hold the number of a category.
    is_coded_answer = words.names_an_id(name) and words.mentions(name, _WORDS_FOR_CATEGORIES)
    return words.is_bookkeeping(name) and not is_coded_answer
