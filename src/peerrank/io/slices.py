"""A column of cells that are still stretches of a file's bytes.

Making a Python string of every cell is most of the cost of reading a large file. Here cells are compared as 64-bit
words, and only the distinct ones become strings.
"""

import io
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from peerrank.data.ids import Factorized, cells_of
from peerrank.data.words import distinct_words, words_of
from peerrank.stats.arrays import Bools, Floats, Ints

_MIXER = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True, eq=False)
class Slices:
    """Cell i is `data[start[i]:end[i]]`, in UTF-8 without NUL. It can be indexed and compared like an array of text."""

    data: bytes
    """It ends with `words.PADDING`."""
    start: Ints
    end: Ints
    quoted: bool = False
    """A doubled quotation mark stands for one."""

    def __len__(self) -> int:
        return len(self.start)

    def __getitem__(self, rows: Any) -> Any:
        if isinstance(rows, int):
            return self._unquoted([self.data[self.start[rows] : self.end[rows]].decode()])[0]
        return replace(self, start=self.start[rows], end=self.end[rows])

    def __eq__(self, text: object) -> Bools:  # type: ignore[override]
        wanted = str(text).replace('"', '""' if self.quoted else '"').encode()
        rows = np.flatnonzero(self.end - self.start == len(wanted))
        for offset, byte in enumerate(wanted):
            rows = rows[np.frombuffer(self.data, dtype=np.uint8)[self.start[rows] + offset] == byte]
        equal = np.zeros(len(self), dtype=bool)
        equal[rows] = True
        return equal

    def tolist(self) -> list[str]:
        stretches = map(slice, self.start.tolist(), self.end.tolist())
        return self._unquoted(list(map(bytes.decode, map(self.data.__getitem__, stretches))))

    def cells(self) -> Factorized:
        """The distinct values come sorted, which makes sorting them as ids quick."""
        words = words_of(self.data, self.start, self.end)
        if words is None:
            return cells_of(self.tolist())
        key = words[0]
        for word in words[1:]:
            key = (key ^ (key >> np.uint64(29))) * _MIXER + word
        codes, sample = distinct_words(key)
        found = [word[sample] for word in words]
        if any((own[codes] != word).any() for own, word in zip(found[1:], words[1:], strict=True)):
            return cells_of(self.tolist())  # Two values have the same hash.
        keys = [word.byteswap() for word in reversed(found)]
        order = np.lexsort(keys) if len(keys) > 1 else np.argsort(keys[0])
        place = np.empty(len(order), dtype=np.int64)
        place[order] = np.arange(len(order))
        # 0xFF never occurs in UTF-8, so it can end each value while the NULs that pad them are taken out.
        padded = np.column_stack([*found, np.full(len(order), 0xFF, dtype="<u8")])[order].tobytes()
        text = padded.translate(bytes(range(255)) + b"\0", b"\0").decode()
        return Factorized(place[codes], self._unquoted(text.split("\0")[:-1]))

    def varied_numbers(self) -> Floats | None:
        """Each cell's number (NaN if empty), if all are plain and hardly any repeat."""
        step = max(len(self) // 2000, 1)
        sample = self[::step]
        varied = 10 * len(sample.cells().values) > 9 * len(sample)
        words = words_of(self.data, self.start, self.end) if varied else None
        if words is None:
            return None
        ends = np.full(len(self), ord("\n"), dtype="<u8")
        written = np.column_stack([*words, ends]).tobytes().translate(None, b"\0")
        if written.translate(None, b"\n0123456789.+-eE"):
            return None
        # pandas is several times faster than float(), but some of its versions get the last digit wrong.
        with suppress(ValueError, OverflowError):
            expected = [float(text or "nan") for text in sample.tolist()]
            frame = pd.read_csv(io.BytesIO(written), header=None, names=[0], dtype=np.float64, skip_blank_lines=False)
            numbers = frame[0].to_numpy()
            if len(numbers) == len(self) and np.array_equal(numbers[::step], expected, equal_nan=True):
                return np.asarray(numbers)
            return np.array([float(text or b"nan") for text in written.split(b"\n")[:-1]])
        return None

    def _unquoted(self, texts: list[str]) -> list[str]:
        return [text.replace('""', '"') for text in texts] if self.quoted else texts
