"""Compare texts by their spelling. These measures need no model and know no synonyms."""

import re
import unicodedata
from array import array
from collections.abc import Callable
from functools import cache

import numpy as np
from rapidfuzz import distance, process

from peerrank.progress import report_progress
from peerrank.similarity.measure import STAGE, Measure
from peerrank.stats.arrays import Floats, Ids, Ints

_PAIRS_AT_ONCE = 100_000
_WORDS_AT_ONCE = 1_000_000
"""Pairs of long texts are scored in smaller chunks, of about this many words."""
_ASCII_WORD = re.compile(r"[0-9A-Za-z]+")


class ExactMatch(Measure):
    """1 for texts that are identical as written, and 0 for all others."""

    name = "exact"

    def prepare(self, text: str) -> str:
        return text

    def compare(self, texts: Ids, first: Ints, second: Ints) -> Floats:
        return np.zeros(len(first))


class EditSimilarity(Measure):
    """An edit distance, scaled to a similarity by the lengths of the texts."""

    threshold = 0.85

    def __init__(self, name: str) -> None:
        self.name = name
        metric = {"levenshtein": distance.Levenshtein, "indel": distance.Indel, "lcs": distance.LCSseq}[name]
        self.scorer = metric.normalized_similarity

    def compare(self, texts: Ids, first: Ints, second: Ints) -> Floats:
        def similarities(left: Ints, right: Ints) -> Floats:
            return process.cpdist(texts[left].tolist(), texts[right].tolist(), scorer=self.scorer, dtype=np.float64)

        return score_in_chunks(similarities, first, second)


class WordOverlap(Measure):
    """Jaccard's share of words in common, or MASI, which also marks down sets that are not nested (Passonneau 2006)."""

    threshold = 0.75

    def __init__(self, name: str) -> None:
        self.name = name

    def compare(self, texts: Ids, first: Ints, second: Ints) -> Floats:
        n_shared, n_words = word_overlap(texts, first, second)
        n_union = n_words[first] + n_words[second] - n_shared
        jaccard = n_shared / np.maximum(n_union, 1)
        if self.name == "jaccard":
            return jaccard
        is_same_set = n_shared == n_union
        is_subset = n_shared == np.minimum(n_words[first], n_words[second])
        return jaccard * np.select([is_same_set, is_subset], [1, 2 / 3], 1 / 3)


def make_spelling_measure(name: str) -> Measure:
    """Return the measure of this name, which is one of `options.SPELLING_MEASURES`."""
    if name == "exact":
        return ExactMatch()
    return WordOverlap(name) if name in ("jaccard", "masi") else EditSimilarity(name)


def word_overlap(texts: Ids, first: Ints, second: Ints) -> tuple[Floats, Ints]:
    """Count the words that each pair shares, with shape (n_pairs,), and the distinct words in each text, (n_texts,)."""
    from scipy.sparse import csr_array

    word_codes: dict[str, int] = {}
    columns = array("q")
    row_ends = array("q", [0])
    for text in texts:
        columns.extend([word_codes.setdefault(word, len(word_codes)) for word in set(words(text))])
        row_ends.append(len(columns))
    n_words = np.diff(row_ends)
    has_word = csr_array(
        (np.ones(len(columns), dtype=bool), columns, row_ends), shape=(len(texts), len(word_codes) + 1)
    )

    def count_shared(left: Ints, right: Ints) -> Floats:
        return has_word[left].multiply(has_word[right]).sum(axis=1)

    chunk = max(1, _WORDS_AT_ONCE // max(10, int(n_words.mean())))
    return score_in_chunks(count_shared, first, second, chunk), n_words


def words(text: str) -> list[str]:
    """Return the runs of letters, digits and marks. A regex word would cut Indic and Thai at every vowel sign."""
    if text.isascii():
        return _ASCII_WORD.findall(text)
    return "".join(map(_letter_or_space, text)).split()


@cache
def _letter_or_space(character: str) -> str:
    return character if unicodedata.category(character)[0] in "LMN" else " "


def score_in_chunks(
    score: Callable[[Ints, Ints], Floats], first: Ints, second: Ints, chunk: int = _PAIRS_AT_ONCE
) -> Floats:
    """Score the pairs a slice at a time, which bounds the memory."""
    scores = np.empty(len(first))
    for start in range(0, len(first), chunk):
        report_progress(STAGE, start, len(first))
        scores[start : start + chunk] = score(first[start : start + chunk], second[start : start + chunk])
    return scores
