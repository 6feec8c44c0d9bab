"""What speaks against taking the columns of a wide table for raters, where their names do not say that they are."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from peerrank.data import vocabulary as words
from peerrank.io.plain import hints
from peerrank.io.plain.chance import AMPLE_CASES, MANY_CASES, MIN_CASES
from peerrank.io.plain.compare import columns_agree, count_matches
from peerrank.io.plain.nested import RECORD_KEY
from peerrank.io.plain.profile import Column
from peerrank.io.plain.suggest import ids
from peerrank.io.plain.suggest.candidate import CLEAR
from peerrank.io.plain.suggest.counts import row_names_of_square
from peerrank.io.plain.suggest.draft import Draft
from peerrank.wording import listed, quoted

_LEADING_COLUMNS = 6
"""The rater and the item of a long table are sought among this many of the first columns."""


def doubt_of_rater_columns(draft: Draft, block: Sequence[Column]) -> str:
    """Say what speaks against taking the block's columns for raters, in a draft that has its item, or return ""."""
    profile = draft.profile
    names = listed((column.header for column in block), 3)
    item = [column for column in draft.key("item") if not column.is_virtual]
    has_named_item = any(column.stem in (*words.ITEM, *words.MAYBE_ITEM) for column in item)
    have_like_names = are_named_alike(block)
    look_like_raters = have_like_names or columns_agree(block)

    # First come the doubts that the names raise.
    if draft.view.table_origin and not draft.has("task"):  # Each of several files may be one rater's.
        return "the columns may be questions or raters"
    if are_named_as_questions(block):  # `essay, Clarity, Style`
        return f"{names} are named like questions, but no column is known to hold the raters"
    if are_named_as_items(block):  # `name, Essay 1, Essay 2`
        return f"{names} are named like items"
    if row_names_of_square(profile) is not None and not any(map(ids.has_whole_name, item)):
        return "its rows and its columns have the same names"
    for column in profile.columns:
        if column in block or draft.is_ignored(column):
            continue
        if ids.rater_evidence(column) == CLEAR or (_names_respondents(column) and not has_named_item):
            return f"{quoted(column.name)} may name the raters"
        if column.stem in hints.VALUE_NAMES and not look_like_raters:
            return f"{quoted(column.name)} is named as the judgement, but no column is known to hold the raters"
    # A bare grid of numbers reads as well either way round, and so does `{"a": {"x": 4, "y": 5}}`.
    are_json_keys = any(column.header == RECORD_KEY for column in item) and not have_like_names
    if (profile.is_unnamed and not item) or are_json_keys:
        return "nothing says whether its rows or its columns are the raters"

    # Then come those that the cells raise.
    if _never_match(block):
        return f"{names} never hold the same value, which is unlikely for raters"
    if len(item) > 1 and not have_like_names:
        return f"{listed(column.name for column in item)} may name a rater and an item"
    if not have_like_names and _may_be_long(draft, block, item):
        return "its first columns may name a rater and an item"
    # In many rows, raters show some agreement. That is not asked of `essay, ana, ben`, which has no other reading.
    rest_are_attributes = all(hints.names_an_attribute(column.header) for column in draft.possible_judgements())
    if len(profile) >= MANY_CASES and not look_like_raters and not (has_named_item and rest_are_attributes):
        return f"{names} do not agree as raters would"
    return ""


def are_named_alike(columns: Sequence[Column]) -> bool:
    """Tell whether each name is one rater's, as `judge_ana` is, or all share a word, as `Dr Ito` and `Dr Roy` do."""
    names = [column.header for column in columns]
    return all(map(hints.names_one_rater, names)) or hints.named_alike(names)


def are_named_as_questions(columns: Sequence[Column]) -> bool:
    """Tell whether half the names are like `Clarity`. `Clarity ana, Clarity ben` are one question."""
    names = [column.header for column in columns]
    return hints.at_least_half([hints.names_a_criterion(name) for name in names]) and not hints.named_alike(names)


def are_named_as_items(columns: Sequence[Column]) -> bool:
    """Tell whether half the names are like `Essay 3`, unlike `Essay score 3`."""
    names = [column.header for column in columns]
    return hints.at_least_half([hints.names_one_item(name) and not words.mentions(name, words.SCORE) for name in names])


def _names_respondents(column: Column) -> bool:
    """Tell whether a column is one that a form gives each response, or is plainly named as the raters' ids."""
    if column.stem in ("responseid", "timestamp"):
        return True
    is_named = ids.is_plainly_named_as_rater(column) and column.stem not in ("student", "person")
    return (is_named or column.value_prefix in words.RATER) and ids.could_be_id(column)


def _never_match(block: Sequence[Column]) -> bool:
    """Tell whether the block is two columns of short words that differ in every row, as the sides of a pair do."""
    if len(block) != 2:
        return False
    first, second = block
    if first.is_numeric or first.holds_lists or first.is_wordy:
        return False
    return int(np.count_nonzero(first.is_filled & second.is_filled)) >= MIN_CASES and not count_matches(first, second)


def _may_be_long(draft: Draft, block: Sequence[Column], item: Sequence[Column]) -> bool:
    """Tell whether two leading columns cross as a rater and an item do: both repeat, but they never repeat together.

    In `a, b, c` with the rows `1,1,4`, `1,2,5`, `2,1,3` and so on, `a` and `b` are such ids, and not raters' scores.
    """
    profile = draft.profile
    if draft.has("weight"):  # The labels in `ana, ben, count` cross in just that way.
        return False
    other_roles = [*draft.key("task", "question"), *draft.facets]
    repeating_ids = [
        column
        for column in profile.columns[:_LEADING_COLUMNS]
        if ids.could_be_id(column) and not column.is_row_id and column not in other_roles
    ]
    # A short table cannot show a design. There it is enough that the first two are a key where the item is not.
    if len(profile) < AMPLE_CASES and len(repeating_ids) > 1 and not (item and profile.is_key(draft.item_key())):
        return profile.is_key(repeating_ids[:2])
    # Only the first two columns of the block may be ids, and its last one is left to hold the judgements.
    surely_values = [*block[2:], block[-1]]
    possible = [column for column in repeating_ids if column not in surely_values]
    return any(profile.completes_key([first], second) for first, second in combinations(possible, 2))
