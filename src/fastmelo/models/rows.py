"""Arrays that grow: one with a row for each player, which can be put back, and a plain table."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from fastmelo.arrays import Array
from fastmelo.games.fields import COLUMNS

_CACHE_LINE = 64
_SPARE = 1.15  # room to spare that is not worth a copy to give back


def aligned_zeros(shape: tuple[int, int], dtype: Any = float) -> Array:
    """NumPy's own arrays start part of the way into a cache line, so a row may straddle two."""
    size = shape[0] * shape[1] * np.dtype(dtype).itemsize
    memory = np.zeros(size + _CACHE_LINE, np.uint8)
    start = -memory.ctypes.data % _CACHE_LINE
    return np.asarray(memory[start : start + size].view(dtype).reshape(shape))


class Rows:
    """Kernels see `array`, a matrix of `entry`; Python and files see `named`, of `dtype`."""

    def __init__(self, dtype: Any, entry: Any = None) -> None:
        self.dtype, entry = np.dtype(dtype), np.dtype(entry or dtype)
        self.array: Array = np.zeros((0, self.dtype.itemsize // entry.itemsize), entry)
        self._kept: list[tuple[Array, Array]] = []

    @property
    def named(self) -> Array:
        return np.asarray(self.array.view(self.dtype)[:, 0])

    def hold(self, named: Array) -> None:
        """Take a copy of these rows."""
        self.array = named.view(self.array.dtype).reshape(len(named), self.array.shape[1])
        self._resize(len(named))

    def reserve(self, count: int, likely: int = 0) -> None:
        """Make room for `count` rows, and at once for as many as are `likely` in the end."""
        if count > len(self.array):
            self._resize(max(count, likely, 2 * len(self.array), 16))

    def trim(self, count: int) -> None:
        if len(self.array) > _SPARE * count + 16:
            self._resize(count)

    def widen(self, wider: "Rows") -> None:
        """Take on the further fields of as many wider rows."""
        width = self.array.shape[1]
        kept = [(rows, np.hstack((old, wider.array[rows, width:]))) for rows, old in self._kept]
        wider.array[:, :width] = self.array
        self.dtype, self.array, self._kept = wider.dtype, wider.array, kept

    def keep(self, numbers: Array) -> None:
        """Within a transaction, remember these rows as they stand."""
        if len(numbers):
            self._kept.append((numbers, self.array.take(numbers, axis=0)))

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """If the block fails, put back the rows that it kept."""
        try:
            yield
        except BaseException:
            for numbers, values in reversed(self._kept):
                self.array[numbers] = values
            raise
        finally:
            self._kept = []

    def _resize(self, capacity: int) -> None:
        old = self.array[:capacity]
        array = aligned_zeros((capacity, old.shape[1]), old.dtype)
        array[: len(old)] = old
        self.array = array


class GrowingTable:
    """Columns that are added to. Unwritten pages cost nothing, so room grows fourfold."""

    def __init__(self) -> None:
        self.size = 0
        self._columns: dict[str, Array] = {}

    def add(self, columns: dict[str, Array]) -> None:
        start, self.size = self.size, self.size + len(next(iter(columns.values())))
        for name in self._columns | columns:
            absent = COLUMNS[name].absent if name in COLUMNS else np.nan
            if (held := self._columns.get(name)) is None:  # an earlier file may have lacked it
                held = np.empty(start, columns[name].dtype)
                if start:
                    held[:] = absent
            if len(held) < self.size:
                held, old = np.empty(4 * self.size, held.dtype), held
                held[:start] = old[:start]
            held[start : self.size] = columns.get(name, absent)
            self._columns[name] = held

    def columns(self) -> dict[str, Array]:
        return {name: column[: self.size] for name, column in self._columns.items()}
