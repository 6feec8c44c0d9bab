"""Finding a signature by where it stands, for a writer whose name no file gives.

A signature is a short phrase that closes a line, after some other text. Where it cannot be told from a closing remark
it is removed, since a lost "Thanks" costs less than a name that stays.
"""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Set

from peerrank.grading.redaction.words import Words, fold

_MAX_WORDS = 4
"""This allows for "Eva van der Berg" and "Best regards Grace H."."""
_USERS_OF_A_COMMON_WORD = 2
"""One writer may type their own name in small letters."""
_DASH = r"[-~\u2013\u2014]"
_SIGNING_DASH = re.compile(rf"[.!?\n\u3002\uff01].*{_DASH}", re.DOTALL)
"""Matches a gap in which a dash follows a finished sentence or line."""
_BULLET = re.compile(rf"^[ \t]*{_DASH}", re.MULTILINE)
_SENTENCE_STOPS = frozenset(".!?")


def find_common_words(comments: Iterable[tuple[str, Set[int] | None]]) -> set[str]:
    """Return the words that several writers use in small letters. A comment is a text and its writers, if known."""
    vocabularies: dict[Hashable, set[str]] = defaultdict(set)
    for text, writers in comments:
        vocabularies[text if writers is None else frozenset(writers)].update(re.findall(r"\w+", text))
    n_users: dict[str, int] = defaultdict(int)
    for vocabulary in vocabularies.values():
        for word in filter(str.islower, vocabulary):
            n_users[word] += 1
    return {fold(word) for word, count in n_users.items() if count >= _USERS_OF_A_COMMON_WORD}


def find_signatures(words: Words, readers_name: Set[int], common_words: Set[str]) -> set[int]:
    """Return the positions of the words that stand as a signature. `readers_name` has those that name the reader."""
    is_list = len(_BULLET.findall(words.text)) > 1
    signatures: set[int] = set()
    for last in range(len(words)):
        if "\n" not in words.gap_before(last + 1):
            continue
        phrase = _find_closing_phrase(words, last)
        if phrase.start == 0 or len(phrase) > _MAX_WORDS:
            continue
        gap = words.gap_before(phrase.start)
        if _SIGNING_DASH.search(gap) and not (is_list and "\n" in gap):
            is_signature = len(phrase) == 1 or not (words.typed(phrase.start).islower() or words.typed(last).islower())
        else:
            may_be_name = last == len(words) - 1 and last not in readers_name and _is_written_as_name(words, phrase)
            is_signature = may_be_name and not _is_remark(words, phrase, common_words)
        if is_signature and not words.folded[last][0].isdecimal():
            signatures.update(phrase)
    return signatures


def _find_closing_phrase(words: Words, last: int) -> range:
    """Return the words up to `last` that no punctuation divides, except for the point after an initial."""
    first = last
    while first > 0:
        follows_initial = words.is_initial(first - 1) and words.gap_before(first) in (".", ". ")
        if not words.continues_phrase(first) and not follows_initial:
            break
        first -= 1
    return range(first, last + 1)


def _is_written_as_name(words: Words, phrase: range) -> bool:
    """Tell whether a phrase begins and ends with words that have capitals. One letter alone is a grade."""
    is_one_letter = len(phrase) == 1 and words.is_initial(phrase.start)
    return not is_one_letter and all(words.typed(position)[0].isupper() for position in (phrase[0], phrase[-1]))


def _is_remark(words: Words, phrase: range, common_words: Set[str]) -> bool:
    """Tell whether a comment's last phrase is a part of what it says, although it is written as a name would be."""
    gap = words.gap_before(phrase.start)
    ending = words.text[words.spans[phrase[-1]][1] :]
    has_stop = not _SENTENCE_STOPS.isdisjoint(ending) and not words.is_initial(phrase[-1])
    if has_stop and any(words.typed(position).islower() for position in phrase):
        return True  # "Compare Marx, Weber and Durkheim."
    if "," in gap:
        return False  # "Cheers, Will."
    if len(phrase) == 1 and (":" in gap or (has_stop and words.begins_sentence(phrase.start))):
        return True  # "Verdict: Accept", or "Excellent!"
    is_common = [words.folded[position] in common_words for position in phrase]
    return any(is_common) if has_stop else all(is_common)
