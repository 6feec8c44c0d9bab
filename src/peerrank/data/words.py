"""Short texts as 64-bit words, which are hashed and sorted far faster than Python strings."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from peerrank.stats.arrays import Ints

_LONGEST = 64
PADDING = bytes(_LONGEST)
"""The data must end with this, so that whole words can be read from any text."""

_MASKS = np.array([2 ** (8 * size) - 1 for size in range(9)], dtype="<u8")


def words_of(data: bytes, start: Ints, end: Ints, most: int = _LONGEST) -> list[NDArray[np.uint64]] | None:
    """The first, second, ... eight bytes of each `data[start:end]`, padded with NUL. None if one has over `most`.

    Once their bytes are swapped, the words sort as the texts do.
    """
    lengths = end - start
    longest = int(lengths.max(initial=1))
    if longest > most:
        return None
    at_any_byte = np.ndarray((len(data) - 7,), dtype="<u8", buffer=data, strides=(1,))
    words = [at_any_byte[offset:][start] for offset in range(0, longest, 8)]
    shortest = int(lengths.min(initial=longest))
    for number, word in enumerate(words):
        if shortest < 8 * (number + 1):
            word &= _MASKS.take((longest if shortest == longest else lengths) - 8 * number, mode="clip")
    return words


def distinct_words(words: np.ndarray) -> tuple[Ints, Ints]:
    """A code for each word, and for each code a place where it occurs."""
    codes, distinct = pd.factorize(words, size_hint=1024)
    sample = np.empty(len(distinct), dtype=np.int64)
    sample[codes] = np.arange(len(codes))
    return codes, sample
