"""Marking where candidates differ."""

from collections.abc import Sequence
from itertools import groupby

from rapidfuzz.distance import Indel, Levenshtein

# Between texts less alike than this, the letters they share are chance, and picking them out only confuses.
_RELATED = 0.5


def marked(texts: Sequence[str]) -> list[list[tuple[str, bool]]]:
    """Each text in pieces, with True for a piece that some other text does not have."""
    pieces = []
    for text in texts:
        differs = [False] * len(text)
        others = [other for other in texts if other != text]
        for other in [one for one in others if Indel.normalized_similarity(text, one) >= _RELATED]:
            for edit in Levenshtein.opcodes(text, other):
                if edit.tag != "equal":
                    differs[edit.src_start : edit.src_end] = [True] * (edit.src_end - edit.src_start)
        if others and all(Indel.normalized_similarity(text, other) < _RELATED for other in others):
            differs = [True] * len(text)
        runs = groupby(zip(text, differs, strict=True), key=lambda letter: letter[1])
        pieces.append([("".join(letter for letter, _ in run), is_marked) for is_marked, run in runs])
    return pieces
