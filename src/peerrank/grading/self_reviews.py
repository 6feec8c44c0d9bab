"""Finding raters' reviews of their own work, and leaving those out."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping

import numpy as np

from peerrank.data.build import take_reviews, with_dropped
from peerrank.data.names import split_address
from peerrank.data.questions import ItemKey
from peerrank.errors import InputError
from peerrank.grading.notices import about_input
from peerrank.grading.options import GradeOptions
from peerrank.grading.questions import Gradable, rater_of_each_review, warn_of_lost_items
from peerrank.notices import Notice
from peerrank.stats.arrays import Bools, Ints
from peerrank.wording import quoted

Authors = Mapping[ItemKey, frozenset[str]]
"""The ids of each item's authors."""

_MAX_CHANCE_DIGITS = 5
"""A rater and an item may share a number of up to this many digits by chance, so it does not show authorship."""
_MAX_CHANCE_LETTERS = 2
"""Raters may be `a`, `b` and `c` where the items are `A`, `B` and `C`, so ids this short must match exactly."""


def keep_peer_reviews(question: Gradable, authors: Authors, options: GradeOptions) -> tuple[Gradable, list[Notice]]:
    """Return the question without self-reviews.

    Where no authors are known, a review of the item that has the rater's own id is taken for a self-review. If there
    are no other reviews, they count, with a warning. `--self-reviews` counts them without one.
    """
    if authors or question.anonymous:
        return remove_reviews_by_authors(question, authors)
    if options.self_reviews:
        return question, []
    shares_id = _is_by_author(question, likely_authors(question, authors))
    if not shares_id.any():
        return question, []
    if shares_id.all():
        return question, [about_input.likely_self_reviews(count=len(shares_id), items=list(question.items))]
    notice = about_input.self_reviews_left_out(count=int(shares_id.sum()), items=_items_among(question, shares_id))
    kept, lost_notices = _keep_only(question, ~shares_id)
    return kept, [notice, *lost_notices]


def remove_reviews_by_authors(question: Gradable, authors: Authors) -> tuple[Gradable, list[Notice]]:
    """Return the question without the reviews by each item's `authors`."""
    if question.anonymous:
        return question, []
    keep = ~_is_by_author(question, authors)
    if keep.all():
        return question, []
    if not keep.any():
        raise InputError(f"Every review of {quoted(question.name)} is by the item's own author. Check --author.")
    return _keep_only(question, keep)


def likely_authors(question: Gradable, authors: Authors) -> Authors:
    """Return the known authors or, if there are none, the raters after whom items are named."""
    if authors:
        return authors
    find_rater = _rater_finder(question)
    raters = set(question.raters.tolist())

    def names_a_rater(item: str) -> bool:
        if item.isdecimal() and len(item) <= _MAX_CHANCE_DIGITS:
            return False
        return item in raters or (len(item) > _MAX_CHANCE_LETTERS and find_rater(item) is not None)

    return {(task, item): frozenset([item]) for task, item in question.item_keys() if names_a_rater(item)}


def author_codes(question: Gradable, authors: Mapping[ItemKey, Iterable[str]]) -> tuple[Ints, Ints]:
    """Return the item's code and the rater's code for each author who is also a rater, in the order of the items."""
    find_rater = _rater_finder(question)
    items = []
    raters = []
    for item, key in enumerate(question.item_keys()):
        for author in authors.get(key, ()):
            rater = find_rater(author)
            if rater is not None:
                items.append(item)
                raters.append(rater)
    return np.array(items, dtype=np.int64), np.array(raters, dtype=np.int64)


def _rater_finder(question: Gradable) -> Callable[[str], int | None]:
    """Return a function that gives the code of the rater with a name, or None.

    The name may differ from the rater's id in case or spacing. One of the two may be an address and the other its
    login, if no other rater has that login.
    """
    raters = question.raters.tolist()
    code_of_id = {rater: code for code, rater in enumerate(raters)}
    codes_of_login: dict[str, dict[str, int]] = defaultdict(dict)
    for code, rater in enumerate(raters):
        login, domain = split_address(rater)
        codes_of_login[login][domain] = code

    def find_rater(name: str) -> int | None:
        if name in code_of_id:
            return code_of_id[name]
        login, domain = split_address(name)
        code_of_domain = codes_of_login.get(login, {})
        if not domain and len(code_of_domain) == 1:
            (domain,) = code_of_domain
        return code_of_domain.get(domain, code_of_domain.get(""))

    return find_rater


def _is_by_author(question: Gradable, authors: Authors) -> Bools:
    """Tell, for each score or place in a list, whether its rater is an author of its item."""
    if not authors:
        return np.zeros(len(question.item), dtype=np.bool_)
    owned_item, author = author_codes(question, authors)
    n_raters = len(question.raters)
    # Each (item, rater) pair is coded as one number.
    return np.isin(question.item * n_raters + rater_of_each_review(question), owned_item * n_raters + author)


def _keep_only(question: Gradable, keep: Bools) -> tuple[Gradable, list[Notice]]:
    """Return the question with only these scores or places, and count the rest as self-reviews."""
    kept = with_dropped(take_reviews(question, keep), "self-review", int((~keep).sum()))
    return kept, warn_of_lost_items(question, keep, "only self-reviews")


def _items_among(question: Gradable, is_chosen: Bools) -> list[str]:
    """Return the ids of the items that the chosen reviews are of."""
    return list(question.items[np.unique(question.item[is_chosen])])
