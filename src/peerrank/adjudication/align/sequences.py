"""Lining up the rows of several versions of a document, though each may have missed, added or garbled some.

Two rows are as similar as 1 - edit distance / longer length. The matching keeps the order of both sides and has the
largest sum of (similarity - 0.5) over positive terms. Versions join one at a time; a slot, which is one row as
everybody has it, is scored by its most similar member. Rows left over between two matches get a second chance, in
which the order of their words does not count.

With `by_word` a row is a word of running text. Runs of equal words are matched first, and the words left over at the
end are paired however unlike they are.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np
from rapidfuzz.distance import Levenshtein
from rapidfuzz.fuzz import token_set_ratio
from rapidfuzz.process import cdist

from peerrank.stats.arrays import Floats

Pair = tuple[int | None, int | None]
"""A slot and the row that joins it. None on either side means that the other has no partner."""

_Matches = list[tuple[int, int]]
_Keys = Callable[[str], list[str]]
_Gains = Callable[[Sequence[str], Sequence[str]], Floats]

_THRESHOLD = 0.5
_WORD_THRESHOLD = 0.7
_ANCHOR_THRESHOLD = 0.75
# Up to this many rows a side the matching is exact. Longer stretches are cut up, to keep time and memory linear.
_WINDOW = 200
_SHORTEST_RUN = 3


def align(versions: Sequence[Sequence[str]], *, by_word: bool = False) -> list[list[int | None]]:
    """For each slot, the number of its row in each version. A version is the flattened text of its rows."""
    slots: list[list[int | None]] = []
    members: list[list[str]] = []
    for joined, rows in enumerate(versions):
        pairs = attach(members, rows, by_word=by_word)
        slots = [[*([None] * joined if slot is None else slots[slot]), row] for slot, row in pairs]
        members = [[] if slot is None else members[slot] for slot, _ in pairs]
        for texts, (_, row) in zip(members, pairs, strict=True):
            if row is not None and rows[row] not in texts:
                texts.append(rows[row])
    return slots


def attach(slots: Sequence[Sequence[str]], rows: Sequence[str], *, by_word: bool = False) -> list[Pair]:
    """Every slot and every row, in order, paired where they match. A slot is the texts of its members."""
    if by_word:
        anchors = _shared_runs([members[0] for members in slots], rows)
    else:
        anchors = _cut(_cut([], slots, rows, lambda text: [text]), slots, rows, str.split)
    matches = _fill_in(anchors, slots, rows, _spelling_gains)
    matches = _fill_in(matches, slots, rows, _any_gains if by_word else _word_gains)
    pairs: list[Pair] = []
    next_slot = next_row = 0
    for slot, row in [*matches, (len(slots), len(rows))]:
        pairs += [(lone, None) for lone in range(next_slot, slot)]
        pairs += [(None, lone) for lone in range(next_row, row)]
        pairs.append((slot, row))
        next_slot, next_row = slot + 1, row + 1
    return pairs[:-1]


def _spelling_gains(texts: Sequence[str], rows: Sequence[str]) -> Floats:
    similar = cdist(texts, rows, scorer=Levenshtein.normalized_similarity, score_cutoff=_THRESHOLD, dtype=np.float64)
    return similar - _THRESHOLD


def _word_gains(texts: Sequence[str], rows: Sequence[str]) -> Floats:
    return cdist(texts, rows, scorer=token_set_ratio, dtype=np.float64) / 100 - _WORD_THRESHOLD


def _any_gains(texts: Sequence[str], rows: Sequence[str]) -> Floats:
    return cdist(texts, rows, scorer=Levenshtein.normalized_similarity, dtype=np.float64) + _THRESHOLD


def _fill_in(anchors: _Matches, slots: Sequence[Sequence[str]], rows: Sequence[str], gains: _Gains) -> _Matches:
    """The anchors, and the best matches between each and the next."""
    matches: _Matches = []
    slot = row = 0
    for last_slot, last_row in [*anchors, (len(slots), len(rows))]:
        while slot < last_slot and row < last_row:
            slot_end, row_end = min(slot + _WINDOW, last_slot), min(row + _WINDOW, last_row)
            found = [(slot + i, row + j) for i, j in _best_matching(slots[slot:slot_end], rows[row:row_end], gains)]
            if (slot_end, row_end) == (last_slot, last_row):
                matches += found
                break
            if found:  # Matches near the window's far edge have not seen their rivals yet.
                matches += found[: (len(found) + 1) // 2]
                slot, row = matches[-1][0] + 1, matches[-1][1] + 1
            elif last_slot - slot > last_row - row:
                slot += _WINDOW // 2
            else:
                row += _WINDOW // 2
        matches.append((last_slot, last_row))
        slot, row = last_slot + 1, last_row + 1
    return matches[:-1]


def _shared_runs(first: Sequence[str], second: Sequence[str]) -> _Matches:
    """The runs of equal words in a shortest edit script. A single word, even a rare one, proves too little."""
    matches: _Matches = [(-1, -1)]
    for slot, row, size in Levenshtein.opcodes(first, second, score_hint=32).as_matching_blocks():
        if size >= _SHORTEST_RUN:
            # At no extra cost, the script may have scattered a run's first words over a lost passage before it.
            room = min(slot - matches[-1][0], row - matches[-1][1])
            back = next((n for n in range(1, room) if first[slot - n] != second[row - n]), room) - 1
            matches += [(slot + n, row + n) for n in range(-back, size)]
    return matches[1:]


def _cut(anchors: _Matches, slots: Sequence[Sequence[str]], rows: Sequence[str], keys: _Keys) -> _Matches:
    """The anchors, and more of them wherever the stretch between two is too long to be matched exactly."""
    found: _Matches = []
    for (slot, row), (last_slot, last_row) in pairwise([(-1, -1), *anchors, (len(slots), len(rows))]):
        if max(last_slot - slot, last_row - row) > _WINDOW + 1:
            twins = _twins(slots[slot + 1 : last_slot], rows[row + 1 : last_row], keys)
            found += [(slot + 1 + i, row + 1 + j) for i, j in _longest_run(twins)]
        found.append((last_slot, last_row))
    return found[:-1]


def _twins(slots: Sequence[Sequence[str]], rows: Sequence[str], keys: _Keys) -> _Matches:
    """Similar rows with a key, such as a word, that no other row on either side has (as in patience diff)."""
    home: dict[str, int] = {}
    for slot, texts in enumerate(slots):
        for key in {key for text in texts for key in keys(text)}:
            home[key] = -1 if key in home else slot
    in_rows = Counter(key for text in rows for key in set(keys(text)))
    twins = []
    for row, text in enumerate(rows):
        for slot in (home[key] for key in keys(text) if in_rows[key] == 1 and home.get(key, -1) >= 0):
            if any(Levenshtein.normalized_similarity(text, other) >= _ANCHOR_THRESHOLD for other in slots[slot]):
                twins.append((slot, row))
                break
    return twins


def _longest_run(twins: _Matches) -> _Matches:
    """The most twins, given in order of row, that are in order of slot as well."""
    ends: list[int] = []  # For each length of run, the twin with the lowest slot that ends one.
    before = []
    for number, (slot, _) in enumerate(twins):
        length = bisect_left(ends, slot, key=lambda twin: twins[twin][0])
        before.append(ends[length - 1] if length else -1)
        ends[length : length + 1] = [number]
    run = []
    number = ends[-1] if ends else -1
    while number >= 0:
        run.append(twins[number])
        number = before[number]
    return run[::-1]


def _best_matching(slots: Sequence[Sequence[str]], rows: Sequence[str], gains: _Gains) -> _Matches:
    texts = [text for members in slots for text in members]
    starts = np.cumsum([0, *map(len, slots[:-1])])
    gain = np.maximum.reduceat(gains(texts, rows), starts)
    best = np.zeros((len(slots) + 1, len(rows) + 1))
    for i, line in enumerate(gain):
        best[i + 1, 1:] = np.maximum.accumulate(np.maximum(best[i, 1:], best[i, :-1] + line))
    matches = []
    i, j = gain.shape
    while i and j:
        if best[i, j] == best[i - 1, j]:
            i -= 1
        elif best[i, j] == best[i, j - 1]:
            j -= 1
        else:
            i, j = i - 1, j - 1
            matches.append((i, j))
    return matches[::-1]
