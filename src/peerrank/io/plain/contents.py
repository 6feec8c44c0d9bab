"""What the cells of a column say about its role, where its name does not."""

import re
from collections.abc import Sequence

import numpy as np

from peerrank.data import vocabulary as words
from peerrank.data.names import header_key
from peerrank.io.plain.roles import Header, Origin
from peerrank.io.table.model import RawTable
from peerrank.stats.arrays import Floats

_NO_JUDGEMENTS = frozenset(
    (*words.REMARK, *words.CLERICAL, *words.TIME, *words.TITLE, *words.TASK, *words.PERSON, *words.LAST_ITEM)
)
_ABOUT_IDS = frozenset((*words.RATER, *words.ITEM, *words.AUTHOR))
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")
_RANK_NAME = re.compile(r"(?:rank|choice|place|position)#?(\d{1,6})|(\d{1,6})(?:st|nd|rd|th)(?:choice|place)?")
_SAMPLE = 2000


def rank_named(name: str) -> int:
    """The rank that a column such as `1st choice` or `Rank 2` stands for, or 0."""
    key = header_key(name)
    if found := _RANK_NAME.fullmatch(key):
        return int(found[1] or found[2])
    word = "first" if key in ("best", "topchoice") else key.removesuffix("choice").removesuffix("place")
    return _ORDINALS.index(word) + 1 if word in _ORDINALS else 0


def candidates(header: Header) -> list[int]:
    """The free columns that may hold judgements: not names, times, remarks or the text that was judged."""
    table = header.table
    found = []
    for column in header.free():
        stem, name = header.stems[column], table.columns[column]
        remark = any(word in words.REMARK for word in re.findall(r"[a-z]+", name.casefold()))
        clerical = stem in _NO_JUDGEMENTS or stem in _ABOUT_IDS or stem.removesuffix("title") in _ABOUT_IDS
        if (name or column) and not (remark or clerical) and _filled(table, column):
            found.append(column)
    return found


def question_columns(header: Header) -> list[int]:
    """The questions of a long table, such as a rubric's criteria."""
    table, roles = header.table, header.roles
    found = [column for column in candidates(header) if table.columns[column]]
    if len(found) > 1 and table.options.kind != "text":
        found = [column for column in found if not _is_prose(table, column)] or found
    if len(found) > 1:
        # A column that never varies within an item or a rater, such as a class or an age, describes that.
        asides = [column for column in found if words.is_aside(table.columns[column])]
        varying = [c for c in found if not (_describes(table, c, roles.item) or _describes(table, c, roles.rater))]
        found = sorted({*varying, *asides}) if varying else found
    return found


def grid_columns(header: Header) -> list[int]:
    """The raters or items of a wide table, without the columns that sum them up."""
    table = header.table
    totals = {column for column, name in enumerate(table.columns) if words.sums_up(name)}
    extremes = words.EXTREMES if totals and len(header.named(words.EXTREMES)) > 1 else ()
    found = [c for c in candidates(header) if c not in totals and header.stems[c] not in words.VERDICT + extremes]
    if table.options.kind == "text":
        return found
    return [column for column in found if not _is_prose(table, column)] or found


def order_column(header: Header) -> int | None:
    """A column whose cells are whole rankings, such as `a > b > c`."""
    table = header.table
    for column in header.roles.values or header.named((*words.RANK, "order", "ordering")):
        cells = _filled(table, column)
        if table.options.kind == "rankings" or table.options.split or any(re.search("[>;]", cell) for cell in cells):
            return column
    return None


def lists_questions(header: Header, column: int) -> bool:
    """Whether a column names the questions, as against holding each item's own wording."""
    count = len(header.table.distinct(column).values)
    return count == 1 or not _describes(header.table, column, header.roles.item) or count <= 2


def score_is_beside(header: Header, rank: int, score: int) -> bool:
    """Whether the scores go with the ranks, as in a PGF line: some do, and none of that question stands alone."""
    ranked, scored = (header.table.coded(column).codes >= 0 for column in (rank, score))
    listing = header.roles.extras.get("question")
    return listing is None and bool(scored.any() and not (scored & ~ranked).any())


def rows_differ(table: RawTable, columns: Sequence[Origin], *, mostly: bool = False) -> bool:
    """Whether these columns tell all the rows apart or, with `mostly`, two in three."""
    real = [column for column in columns if isinstance(column, int)]
    if not real:
        return True
    distinct = _combinations(table, real)
    return distinct == len(table) or (mostly and 3 * distinct > 2 * len(table))


def one_kind(table: RawTable, columns: Sequence[int]) -> bool:
    """Whether the columns are alike in holding numbers or words, as the cells of a grid are."""
    kinds = set()
    for column in columns:
        numbers = table.parse_numbers(_filled(table, column))
        read, unread = int((~np.isnan(numbers.values)).sum()), int(numbers.unread.sum())
        kinds |= {"numbers"} if read and not unread else {"words"} if unread and not read else set()
    return len(kinds) < 2


def off_scale(table: RawTable, columns: Sequence[int]) -> int | None:
    """A well-filled column whose numbers all lie far above the usual range of these columns, as years or ids do."""
    ranges = {column: (own.min(), own.max()) for column, own in _numbers(table, columns).items()}
    if len(ranges) < 3 or len(table) < 3:
        return None
    low, high = np.median(list(ranges.values()), axis=0)
    far = (
        column for column, (least, _) in ranges.items() if high > low and least > max(10 * high, 11 * high - 10 * low)
    )
    return next((column for column in far if 2 * np.count_nonzero(table.coded(column).codes >= 0) > len(table)), None)


def above_the_rest(table: RawTable, columns: Sequence[int]) -> int | None:
    """A column most of whose numbers lie well above all the others', as a count of pages or a percentage might."""
    numbers = _numbers(table, columns)
    if len(numbers) < 3:
        return None
    highest = numbers.pop(column := max(numbers, key=lambda column: numbers[column].max()))
    rest = np.concatenate(list(numbers.values()))
    return column if len(highest) > 2 and np.median(highest) > rest.max() + np.ptp(rest) / 2 else None


def share_values(table: RawTable, columns: Sequence[int]) -> bool:
    """Whether most values of the first column occur in the others too."""
    first, *rest = ({cell.casefold() for cell in _filled(table, column)} for column in columns)
    return 2 * len(first & set().union(*rest)) > len(first)


def _filled(table: RawTable, column: int) -> list[str]:
    """A sample of the distinct values, as text."""
    return [text for value in table.distinct(column).values[:_SAMPLE] if (text := str(value).strip())]


def _numbers(table: RawTable, columns: Sequence[int]) -> dict[int, Floats]:
    """The numbers in that sample, for each column that has any."""
    parsed = {column: table.parse_numbers(_filled(table, column)).values for column in columns}
    return {column: own[~np.isnan(own)] for column, own in parsed.items() if not np.isnan(own).all()}


def _is_prose(table: RawTable, column: int) -> bool:
    cells = _filled(table, column)
    wordy = sum(len(cell.split()) for cell in cells) > 4 * len(cells)
    rows = min(int((table.coded(column).codes >= 0).sum()), _SAMPLE)
    return wordy and 2 * len(cells) > rows and bool(table.parse_numbers(cells).unread.any())


def _describes(table: RawTable, column: int, owner: Origin) -> bool:
    """Whether the column is constant for each id of `owner`, over enough rows for that to be no accident."""
    if not isinstance(owner, int):
        return False
    owners = _combinations(table, [owner])
    if len(table) - owners < 1 or _combinations(table, [owner, column]) > owners:
        return False
    return len(table) - owners >= 20 or bool(table.parse_numbers(_filled(table, column)).unread.any())


def _combinations(table: RawTable, columns: Sequence[int]) -> int:
    key = np.zeros(len(table), dtype=np.int64)
    for column in columns:
        cells = table.distinct(column)
        key = np.unique(key * (len(cells.values) + 1) + cells.codes + 1, return_inverse=True)[1]
    return int(key.max(initial=-1)) + 1
