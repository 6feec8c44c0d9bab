"""Field error, WER and CER of final tables against gold, written plainly and apart from the library, as its check."""

import unicodedata
from collections.abc import Mapping
from functools import cache

from rapidfuzz.distance import Levenshtein

Table = list[list[str]]


@cache
def normalise(text: str) -> str:
    letters = (one for one in unicodedata.normalize("NFC", text).lower() if one.isalnum() or one.isspace())
    return " ".join("".join(letters).split())


def fitted(row: list[str], width: int) -> list[str]:
    """Padded on the right, or with the surplus joined into the last cell."""
    return [*row[: width - 1], *[""] * (width - 1 - len(row)), " ".join(row[width - 1 :])]


def parse(text: str) -> Table:
    header, *rows = (line.split("\t") for line in text.splitlines() if "\t" in line)
    return [fitted(row, len(header)) for row in rows if flatten([row])]


def flatten(table: Table) -> str:
    return " ".join(filter(None, (normalise(cell) for row in table for cell in row)))


def best_pairs(first: list[str], second: list[str]) -> tuple[float, list[tuple[int, int]]]:
    """The order-keeping matching with the largest sum of (similarity - 0.5), and that sum."""
    best: list[tuple[float, list[tuple[int, int]]]] = [(0.0, [])] * (len(second) + 1)
    for i, one in enumerate(first):
        above, best = best, [(0.0, [])]
        for j, other in enumerate(second):
            gain = Levenshtein.normalized_similarity(one, other) - 0.5
            best.append(above[j + 1] if above[j + 1][0] >= best[j][0] else best[j])
            if gain > 0 and above[j][0] + gain > best[-1][0]:
                best[-1] = (above[j][0] + gain, [*above[j][1], (i, j)])
    return best[-1]


def score(final: Mapping[str, Table], gold: Mapping[str, Table]) -> tuple[float, float, float]:
    """A row that only one side has is wrong in every field."""
    wrong = fields = word_edits = words = edits = characters = 0
    for name, wanted in gold.items():
        found, width = [row for row in final.get(name, []) if flatten([row])], len(wanted[0])
        _, pairs = best_pairs([flatten([row]) for row in found], [flatten([row]) for row in wanted])
        wrong += width * (len(found) + len(wanted) - 2 * len(pairs))
        wrong += sum(normalise(a) != normalise(b) for i, j in pairs for a, b in zip(found[i], wanted[j], strict=True))
        fields += width * len(wanted)
        text, right = flatten(found), flatten(wanted)
        word_edits, words = word_edits + Levenshtein.distance(text.split(), right.split()), words + len(right.split())
        edits, characters = edits + Levenshtein.distance(text, right), characters + len(right)
    return wrong / fields, word_edits / words, edits / characters
