"""Comparing names as people write them: the column that a user means, and ids that differ only in spelling."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from peerrank.data import notices
from peerrank.data.ids import Coded, clean_id, code_names
from peerrank.errors import InputError
from peerrank.notices import Notice
from peerrank.wording import listed, quoted

# East Asian keyboards type a wide form of each ASCII character, which Unicode puts 0xFEE0 further on.
_FULL_WIDTH_TO_ASCII = {code + 0xFEE0: code for code in range(ord("!"), ord("~") + 1)}
ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")
_RANK_NAME = re.compile(r"(?:rank|choice|place|position)#?(\d{1,6})|(\d{1,6})(?:st|nd|rd|th)(?:choice|place)?")


def folded(name: str) -> str:
    """Return the name in lower case and with single spaces, since people vary both."""
    return " ".join(name.casefold().split())


def split_address(name: str) -> tuple[str, str]:
    """Return an email address's login and domain, both folded. Any other name is a login whose domain is ""."""
    login, _, domain = folded(name).partition("@")
    return (login, domain) if login and domain else (folded(name), "")


def spelling_key(name: str, *, loose: bool = False) -> str:
    """Return a key that is the same for look-alike spellings of an id.

    It ignores case, runs of spaces, the width of letters, and a full stop after a word. `loose` also ignores single
    spaces and any final full stop. That is safe for the few names of groups, where `Team 1.` is surely `team1`.
    """
    if loose:
        return folded(unicodedata.normalize("NFKC", name).replace(" ", "")).removesuffix(".")
    key = folded(name.translate(_FULL_WIDTH_TO_ASCII))
    return key.removesuffix(".") if key[-2:-1].isalpha() else key


def header_key(name: str) -> str:
    """Return a column's name without case, spacing and punctuation, so that `Worker ID` matches `worker_id`."""
    return re.sub(r"[\s_.:*?-]+", "", name.casefold())


def rank_named(name: str) -> int:
    """Return the rank that a name such as `1st choice` or `Rank 2` stands for, or 0."""
    key = header_key(name)
    if match := _RANK_NAME.fullmatch(key):
        return int(match[1] or match[2])
    word = "first" if key in ("best", "topchoice") else key.removesuffix("choice").removesuffix("place")
    return ORDINALS.index(word) + 1 if word in ORDINALS else 0


def pick(names: Sequence[str], wanted: str | int, noun: str, option: str) -> int:
    """Return the position in `names` of the one that a user asked for.

    `wanted` is tried as an exact name, as a name in any case, as a number from 1, and as part of a name, in that order.
    If it matches none or several, the error calls the names by `noun`, and says which `option` gave it.
    """
    key = folded(clean_id(wanted))
    matches = [position for position, name in enumerate(names) if name == wanted]
    if not matches and isinstance(wanted, str):
        matches = [position for position, name in enumerate(names) if folded(name) == key]
    if not matches and key.isdecimal() and len(key) < 10 and 1 <= int(key) <= len(names):
        return int(key) - 1
    if not matches and isinstance(wanted, str):
        matches = [position for position, name in enumerate(names) if key in folded(name)]
    if len(matches) == 1:
        return matches[0]
    if matches:
        matching_names = listed(names[position] for position in matches)
        raise InputError(
            f"{option} {quoted(wanted)} matches several {noun}s: {matching_names}. Give more of it, or its number.",
            code="ambiguous_columns",
        )
    raise InputError(
        f"{option} {quoted(wanted)} matches no {noun}. The {noun}s are {listed(names, 30)}.", code="column_not_found"
    )


def unify_spelling(column: Coded, noun: str, judged_by: Coded | None = None) -> tuple[Coded, list[Notice]]:
    """Give each group of look-alike ids its commonest spelling. Return the column, and a warning if there were any.

    `judged_by` is the rater of each row. If one rater judged two look-alikes, case matters in these ids, and all stay
    as they are. `noun` says what the ids are, such as "item".
    """
    groups = _find_look_alikes(column.ids.tolist())
    if not groups:
        return column, []
    counts = np.bincount(column.codes + 1, minlength=len(column.ids) + 1)[1:]
    names = column.ids.tolist()
    for group in groups:
        # Among spellings that are equally common, the last in sorted order wins.
        commonest = column.ids[max(reversed(group), key=counts.__getitem__)]
        for code in group:
            names[code] = commonest
    unified = code_names(column.codes, names)
    example = [column.ids[code] for code in groups[0][:2]]
    if judged_by is not None:
        # Merging two items loses an (item, rater) pair only if one rater judged both.
        one_judged_both = _count_item_rater_pairs(unified, judged_by) < _count_item_rater_pairs(column, judged_by)
        if one_judged_both:
            return column, [notices.spellings_kept_apart(noun=noun, example=example)]
    return unified, [notices.spellings_merged(noun=noun, count=len(groups), example=example)]


def _find_look_alikes(ids: list[str]) -> list[list[int]]:
    """Return the groups of ids that share a `spelling_key`, as their positions."""
    # Most ids can differ in case alone. One search of them all shows that, and spares the slower key.
    joined = "|".join(ids)
    has_odd_spacing = any(space in joined for space in "\t\n\r") or (" " in joined and "  " in joined)
    has_final_stop = "." in joined and ".|" in joined + "|"
    only_case_matters = joined.isascii() and not has_odd_spacing and not has_final_stop
    if only_case_matters and (joined == joined.lower() or joined == joined.upper()):
        return []
    keys = list(map(str.lower if only_case_matters else spelling_key, ids))
    if len(set(keys)) == len(keys):
        return []
    groups = defaultdict(list)
    for code, key in enumerate(keys):
        groups[key].append(code)
    return [group for group in groups.values() if len(group) > 1]


def _count_item_rater_pairs(items: Coded, raters: Coded) -> int:
    """Count the distinct (item, rater) pairs. `items` may be several columns end to end, each as long as `raters`."""
    rater = np.resize(raters.codes, len(items.codes))
    return len(np.unique(items.codes * (len(raters.ids) + 1) + rater))
