"""Telling long tables, wide tables and pairs apart, and finding the columns of each, by options and names."""

import re

import numpy as np

from peerrank.data import vocabulary as words
from peerrank.data.names import folded
from peerrank.errors import InputError
from peerrank.io.advice import suggestion
from peerrank.io.options import FILE_NAME
from peerrank.io.plain import choosing, contents
from peerrank.io.plain.roles import NAME_THEM, NOBODY, ROW_NUMBER, VALUES, Header, Roles
from peerrank.io.table.model import RawTable
from peerrank.wording import quoted


def find_layout(table: RawTable, several: bool) -> Roles:
    """`several` says that other files come with this one, so that each may be one rater's."""
    header = Header(table)
    roles, layout = header.roles, table.options.layout
    roles.detected = True
    _take_values(header)
    if layout in (None, "long", "winner-loser") and _find_pairs(header):
        find_pairs_rest(header, several)
    elif layout == "rank-columns" or (layout is None and len(_rank_columns(header)) > 1):
        _find_rank_columns(header)
    elif layout == "ranking-cells":
        _find_ranking_cells(header)
    else:
        _find_ids(header)
        if layout is None and choosing.order_column(header) is not None:
            _find_ranking_cells(header)
        elif layout == "long" or (layout is None and _is_long(header, several)):
            _find_long(header, several)
        else:
            find_wide(header)
    roles.task = header.task()
    header.add_extra("time", words.TIME)
    if roles.layout in ("pairs", "rank-columns", "ranking-cells"):
        _find_weight(header)
    return roles


def _find_weight(header: Header) -> None:
    if (column := header.first(words.COUNT)) is not None and contents.are_counts(header.table, [column]):
        header.roles.extras.setdefault("weight", column)


def _take_values(header: Header) -> None:
    """`--value` names columns, unless it names questions that a column lists."""
    table = header.table
    listing = header.roles.extras.get("question", header.first(words.QUESTION))
    asked = set(map(folded, table.coded(listing).ids)) if listing is not None and table.options.value else set()
    if any(folded(str(wanted)) in asked for wanted in table.options.value):
        return
    try:
        header.roles.values = list(dict.fromkeys(table.pick(wanted, "--value") for wanted in table.options.value))
        header.roles.values_given = bool(header.roles.values)
    except InputError:
        if listing is None:
            raise
    for column in {header.roles.task, header.roles.rater, header.roles.item}.intersection(header.roles.values):
        raise table.error("one column cannot have two roles.", column=column)


def _find_pairs(header: Header) -> bool:
    roles = header.roles
    if roles.item is not None and roles.sides is None:
        return False
    winner, loser = header.first(words.WINNER), header.first(words.LOSER)
    is_told = header.table.options.layout == "winner-loser"
    if is_told or (roles.sides is None and winner is not None and loser is not None):
        if roles.sides is None and (winner is None or loser is None):
            raise header.unrecognised("no columns are known to hold the winner and the loser", "Name them with --sides")
        roles.sides = roles.sides or (winner or 0, loser or 0)
        header.add_extra("tie", ("tie", "tied", "istie", "draw"))
    else:
        found = ((header.first((left,)), header.first((right,))) for left, right in words.SIDES)
        sides = roles.sides or next(((a, b) for a, b in found if a is not None and b is not None), None)
        outcomes = roles.values or header.named(words.OUTCOME)[:1]
        if sides is None or (roles.sides is None and (not outcomes or len(set(sides) - set(outcomes)) < 2)):
            return False
        if roles.sides is None and header.first(words.ITEM) is not None and winner is None:
            return False
        if not outcomes:
            raise header.unrecognised("no column says which side won", "Name it with --value")
        roles.sides, roles.values = sides, outcomes
    return True


def find_pairs_rest(header: Header, several: bool) -> None:
    """The roles beside the two sides and the outcome."""
    roles, table = header.roles, header.table
    roles.layout = "pairs"
    _find_rater(header)
    if roles.rater is None:
        roles.rater = FILE_NAME if several and roles.task != FILE_NAME else NOBODY
    roles.task = header.task()
    listing = header.first(("criterion", "question"))
    # A battle's question is its prompt, and no criterion that has a leaderboard of its own.
    is_prompt = listing is not None and header.stems[listing] == "question"
    if listing is not None and not (
        is_prompt and (words.names_an_id(table.columns[listing]) or contents.count(table, listing) > 12)
    ):
        roles.extras.setdefault("question", listing)
    if roles.sides and words.mentions(table.columns[roles.sides[0]], ("model",)):
        header.add_extra("cluster", (*words.PROMPT, "question"))


def _find_rater(header: Header) -> None:
    roles = header.roles
    if roles.rater is None and roles.sides and words.mentions(header.table.columns[roles.sides[0]], ("home",)):
        header.ignored.update(header.named(("referee",)))  # Who keeps order in a match does not choose its winner.
    if roles.rater is None:
        roles.rater = header.only(words.RATER, "--rater")
    if roles.rater is None:
        roles.rater = header.first(words.PERSON, words.MAYBE_RATER)
    if roles.rater is None:
        hinted = [column for column in header.free() if contents.hints_at_raters(header.table, column)]
        roles.rater = hinted[0] if len(hinted) == 1 else header.first(("subj", "subject", "sub", "ppt", "pid"))


def _find_ranking_cells(header: Header) -> None:
    roles = header.roles
    column = choosing.order_column(header)
    if column is None and not roles.values:
        raise header.unrecognised("no column is known to hold rankings", "Name it with --value")
    roles.layout, roles.values, roles.item = "ranking-cells", roles.values or [column or 0], None
    roles.extras = {role: one for role, one in roles.extras.items() if role not in ("author", "gold")}
    _find_rater(header)
    roles.rater = ROW_NUMBER if roles.rater is None else roles.rater


def _rank_columns(header: Header) -> list[int]:
    return [column for column in header.free() if words.rank_named(header.table.columns[column])]


def _find_rank_columns(header: Header) -> None:
    roles, table = header.roles, header.table
    _find_rater(header)
    roles.task = header.task()
    ranks = sorted(_rank_columns(header), key=lambda column: words.rank_named(table.columns[column]))
    if roles.rater is None:
        roles.rater = header.first(("name", "id"))
    if ranks and not roles.values:
        ranks += header.named(("last", "lastchoice", "worst"))[:1]
    roles.values = roles.values or ranks or choosing.candidates(header)
    if not roles.values:
        raise header.unrecognised("no column holds ranked items", "Name them with --value, best first")
    roles.layout, roles.rater = "rank-columns", ROW_NUMBER if roles.rater is None else roles.rater


def _find_ids(header: Header) -> None:
    """A student is the item beside a grader, and the rater beside a submission. So it goes with the weaker names."""
    roles = header.roles
    in_columns = header.table.options.layout in ("rater-columns", "review-columns")
    if roles.rater is None and not in_columns:
        roles.rater = header.only(words.RATER, "--rater")
    in_columns |= header.table.options.layout is None and _has_rater_columns(header)
    if roles.item is None and header.table.options.layout != "item-columns":
        roles.item = header.only(words.ITEM, "--item")
        if roles.item is None and (author := roles.extras.get("author")) is not None:
            roles.item = author if header.stems[author] in words.ITEM else None
        if roles.item is None and roles.rater is not None:
            roles.item = header.first(words.AUTHOR, words.PERSON)
        if roles.item is None:
            roles.item = header.first(words.MAYBE_ITEM, words.AUTHOR, words.TASK[:1], words.QUESTION[:1])
        if roles.item is None and roles.rater is not None:
            roles.item = header.first(words.TASK)
    if (
        roles.rater is None
        and not in_columns
        and (roles.item is not None or header.table.options.layout == "item-columns")
    ):
        roles.rater = header.first(words.PERSON, words.MAYBE_RATER)
        # In a wide table, a column called expert or peer is one of the raters.
        if isinstance(roles.rater, int) and not roles.values and not header.named(VALUES):
            others = choosing.candidates(header)
            if others and contents.share_values(header.table, [roles.rater, *others]):
                roles.rater = None
    if roles.item is None and isinstance(roles.rater, int) and header.table.options.layout is None:
        # A wide table has one row for each rater. If raters repeat, a column such as `id` tells the items apart.
        last = header.first(("id", "uid", "text", "url", "file", "filename"))
        if last is not None and not contents.rows_differ(header.table, [roles.rater], mostly=True):
            roles.item = last
    if isinstance(roles.item, int) and header.stems[roles.item] in words.AUTHOR:
        roles.extras.setdefault("author", roles.item)
    header.add_extra("author", words.AUTHOR)
    if isinstance(roles.item, int) and header.stems[roles.item] in words.REVIEWEE:
        roles.extras.setdefault("author", roles.item)
    header.add_extra("gold", words.GOLD)


def _has_rater_columns(header: Header) -> bool:
    """`Annotator 1` and `Annotator 2` hold judgements, unless they hold names beside a score."""
    roles = header.roles
    named = choosing.rater_columns(header) if roles.rater is None else []
    if roles.values:
        return len(roles.values) > 1 and set(roles.values) <= set(named)
    others = [column for column in header.named(VALUES) if column not in named and header.stems[column] != "response"]
    return bool(named) and all(len(contents.value_groups(header.table, [named[0], one])) == 1 for one in others[:1])


def _is_long(header: Header, several: bool) -> bool:
    roles = header.roles
    if _has_rater_columns(header):
        return False
    if (roles.rater is not None and roles.item is not None) or roles.values or header.named(VALUES):
        return True
    others = choosing.candidates(header)
    if isinstance(roles.rater, str) or len(others) < 2:
        return True
    if several and roles.rater is None and roles.task is None:
        if len(others) == 2 and roles.item is None and header.first(words.LAST_ITEM) is None:
            return True
        raise InputError(
            f"{header.table.place()}: the columns may be questions or raters.",
            code="ambiguous_columns",
            suggestions=[
                suggestion("each file is one rater's", rater=FILE_NAME),
                suggestion("each file is a task", task=FILE_NAME),
                suggestion("the files are parts of one table", layout="rater-columns"),
            ],
        )
    return False


def _find_long(header: Header, several: bool) -> None:
    roles, table = header.roles, header.table
    if roles.item is None:
        roles.item = header.first(words.PERSON, words.LAST_ITEM)
    if roles.item is None:
        roles.item = roles.extras.get("author")
    if roles.item is None and (several or isinstance(roles.rater, str)) and len(table.columns) == 2:
        roles.item, roles.doubt = 0 if 0 in header.free() else None, 1
    if roles.item is None and table.options.levels:
        roles.item = _row_ids_of_levels(header)
    if roles.item is None:
        raise header.unrecognised("no column is known to hold the items", NAME_THEM)
    if roles.rater is None and table.options.levels:
        roles.rater = _row_ids_of_levels(header)
    roles.task = header.task()
    header.add_extra("list", words.LIST)
    if (listing := header.first(words.QUESTION)) is not None and choosing.lists_questions(header, listing):
        roles.extras.setdefault("question", listing)
    _find_spans(header)
    if roles.rater is None and not several:
        _find_weight(header)
    if not roles.values and ("start" not in roles.extras or header.named(VALUES) or choosing.candidates(header)):
        _find_values(header)
    _find_title(header)
    if roles.rater is None:
        roles.rater = _unnamed_rater(header, several)


def _find_title(header: Header) -> None:
    for column in [c for c in header.named(words.TITLE) if contents.no_judgement(header.table, c)][:1]:
        header.roles.extras.setdefault("title", column)


def _row_ids_of_levels(header: Header) -> int | str:
    """The column that named the rows, before the columns of two levels were put one below the other."""
    table = header.table
    assert table.parent is not None
    kept = [column for column in header.free() if len(table.made_of[column]) == 1]
    once = (column for column in kept if contents.rows_differ(table.parent, table.made_of[column]))
    named = header.first(words.PERSON, words.MAYBE_RATER, words.LAST_ITEM)
    return named if named is not None else next(once, ROW_NUMBER)


def _find_spans(header: Header) -> None:
    """Offsets that differ between the rows of an item are what was marked. Others only say where the item is."""
    table, roles = header.table, header.roles
    start, end = header.first(words.START), header.first(words.END)
    if start is None or end is None or table.options.kind not in (None, "spans") or header.named(words.SCORE):
        return
    grid = contents.number_grid(table, [start, end])
    if grid is None or not contents.are_counts(table, [start, end]) or np.nanmax(grid) >= 1e9:
        return
    if table.options.kind == "spans" or not contents.fixed_within(table, start, roles.item):
        roles.extras |= {"start": start, "end": end}
        kinds = ("type", "entity", "entitytype", "spantype")
        roles.values = roles.values or (header.named(words.LABEL) or header.named(kinds))[:1]


def _find_values(header: Header) -> None:
    roles, kind = header.roles, header.table.options.kind
    known, misnamed = ([], []) if header.table.options.levels else choosing.named_questions(header)
    ranks, scores = ([c for c in header.named(names) if c in known] for names in (words.RANK, words.SCORE))
    if ranks and scores and kind in (None, "rankings") and choosing.score_is_beside(header, ranks[0], scores[0]):
        known.remove(scores[0])
        roles.extras["score"] = scores[0]
    if "question" in roles.extras or (kind == "text" and not known):
        known += header.named(("text", "output", "transcription"))
    roles.values = known or choosing.question_columns(header, misnamed) or header.named(("text",))
    roles.values = roles.values or choosing.measurement(header)
    if not roles.values:
        raise header.unrecognised("no column is known to hold the judgements", "Name it with --value")
    roles.doubt += not known


def _unnamed_rater(header: Header, several: bool) -> str:
    """A file in which each item comes once is one rater's; else each row is by somebody unknown."""
    roles = header.roles
    roles.doubt += 1
    if several and roles.task != FILE_NAME:
        return FILE_NAME
    table = header.table
    ids = (column for column in header.free() if words.names_an_id(table.columns[column]))
    may_be_raters = any(
        1 < contents.count(table, c) < len(table) and not contents.fixed_within(table, c, roles.item) for c in ids
    )
    if table.options.layout != "long" and (choosing.candidates(header) or may_be_raters):
        raise header.unrecognised(
            "no column is known to hold the raters",
            "Name it with --rater, or give --layout: rater-columns if each has a column, long if none is named",
        )
    once = contents.rows_differ(header.table, [roles.task, roles.item, roles.extras.get("question")])
    return FILE_NAME if once and "weight" not in roles.extras else ROW_NUMBER


def find_wide(header: Header) -> None:
    roles, table, told = header.roles, header.table, header.table.options.layout
    by_item = told == "item-columns" or (told is None and roles.rater is not None)
    roles.layout, role = ("item-columns", "rater") if by_item else (told or "rater-columns", "item")
    roles.task = header.task()
    if roles.rater is not None and not by_item:
        raise table.error(f"--rater does not fit --layout {told}, where no column names the raters. Leave one out.")
    if getattr(roles, role) is None:
        roles.doubt += 1
        setattr(roles, role, _row_ids(header, role))
    _find_listing(header)
    roles.values = roles.values or choosing.grid_columns(header)
    if not by_item:
        _find_title(header)
    header.add_extra("time", words.TIME)
    roles.doubt += 1
    if told == "review-columns":
        roles.rater = ROW_NUMBER
    if told is None:
        _refuse_other_columns(header)
    if told is None and (len(roles.values) < 2 or not contents.one_kind(table, roles.values)):
        raise header.unrecognised("the columns were not recognised", NAME_THEM)
    timed = by_item and "time" in roles.extras
    key = [roles.task, getattr(roles, role), roles.extras.get("question")]
    if told is None and not timed and not contents.rows_differ(table, key, mostly=True):
        raise header.unrecognised(f"{role}s repeat, but no column is known to tell their rows apart", NAME_THEM)
    if not roles.values:
        raise header.unrecognised("no column holds judgements", "Name them with --value")
    for column in roles.values:
        if not table.columns[column]:
            raise table.error("it holds judgements but has no name. Give it one, or remove it.", column=column)


def _find_listing(header: Header) -> None:
    """In a wide table, a column names the questions if it tells apart the rows of one item or rater."""
    roles, listing = header.roles, header.first(words.QUESTION)
    if listing is not None and not contents.rows_differ(header.table, [roles.task, roles.item, roles.rater]):
        roles.extras.setdefault("question", listing)


def _refuse_other_columns(header: Header) -> None:
    """Reviewers' ids or a year would be averaged in with the scores."""
    roles, table = header.roles, header.table
    stems = {words.meaning(re.sub(r"#?\d+", "", table.columns[column]).strip())[0] for column in roles.values}
    if stems.intersection(words.RATER) and stems.intersection(words.SCORE):
        raise table.error(
            "each row seems to hold several reviews, with a column for each one's rater and another for its score. "
            "Number them alike, as in Reviewer 1, Score 1, Reviewer 2, Score 2, and choose no column by its number; "
            "or save it with a row for each review: rater, item, score."
        )
    if roles.layout == "rater-columns" and (column := contents.off_scale(table, roles.values)) is not None:
        raise InputError(
            f"{table.place(column=column)}: its numbers are far above those of the other raters.",
            code="ambiguous_columns",
            suggestions=[
                suggestion("it is no rater", ignore=table.references([*header.ignored, column])),
                suggestion("it is a rater", layout="rater-columns"),
            ],
        )


def _row_ids(header: Header, role: str) -> int | str:
    """The column that names the rows of a wide table, or ROW_NUMBER if every column holds judgements."""
    table, free = header.table, header.free()
    unnamed = [column for column in free if not table.columns[column]]
    named = header.first(words.PERSON, words.LAST_ITEM, ("responseid",))
    if named is not None:
        return named
    if not free or "weight" in header.roles.extras:
        return ROW_NUMBER
    if raters := choosing.rater_columns(header) if role == "item" else []:
        others = (
            column for column in free if column < raters[0] or not contents.share_values(table, [column, *raters])
        )
        ids = (
            column
            for column in others
            if column not in raters and contents.rows_differ(table, [header.roles.task, column])
        )
        return next(ids, ROW_NUMBER)
    first, rest = free[0], [column for column in choosing.candidates(header) if column != free[0]]
    if unnamed and (unnamed[0] == first or not table.from_file):
        return unnamed[0]
    stems = {re.sub(r"(\d+|[ _-]\w)$", "", table.columns[column]) for column in (first, *rest)}
    if (
        rest
        and len(stems) == 1
        and (table.options.header != 0 or len(contents.value_groups(table, [first, *rest])) == 1)
    ):
        return ROW_NUMBER
    numbers = table.parse_numbers(table.distinct(first).values)
    once = contents.rows_differ(table, [header.roles.task, first])
    shared = bool(rest) and contents.share_values(table, [first, *rest])
    counting = (np.diff(numbers.values) > 0).all() and (table.options.layout or not shared)
    if once and (numbers.unread.any() or counting):
        return first
    # Numbers in which no two rows start alike could be a long table's items and raters.
    could_be_long = not numbers.unread.any() and contents.rows_differ(table, [first, *rest[:1]], mostly=True)
    if shared and not once and not could_be_long:
        return ROW_NUMBER
    cause = f"it is unclear whether {quoted(table.columns[first])} names the {role}s"
    if table.options.layout and (shared or not once):
        return first if numbers.unread.any() else ROW_NUMBER
    raise header.unrecognised(cause, NAME_THEM)
