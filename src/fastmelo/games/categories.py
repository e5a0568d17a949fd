"""Categorical columns of text: a list of spellings, and each row's place in it."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from fastmelo._core.text.column import Picked, Text
from fastmelo.arrays import Array


@dataclass(frozen=True, eq=False)
class Categories:
    """Shared by every slice of a column, so what is learned of them is kept by identity."""

    text: Text


class Categorical:
    """Its indices stay in the chunks that they came in, since joining them would take a pass."""

    def __init__(self, text: Text, chunks: list[Array]) -> None:
        self._categories, self._chunks = Categories(text), chunks
        self._starts = [0, *accumulate(map(len, chunks))]

    def rows(self, start: int, stop: int) -> Picked:
        last = len(self._chunks) - 1
        first = min(bisect_right(self._starts, start) - 1, last)
        parts = [
            self._chunks[at][max(start - self._starts[at], 0) : stop - self._starts[at]]
            for at in range(first, max(first, min(bisect_left(self._starts, stop) - 1, last)) + 1)
        ]
        return Picked(self._categories, np.concatenate(parts, dtype=np.int32))
