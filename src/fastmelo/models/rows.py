"""An array with a row for each player, that grows and can be put back as it was."""

from typing import Any

import numpy as np

from fastmelo.arrays import Array

_CACHE_LINE = 64


class Rows:
    def __init__(self, width: int, dtype: Any = np.float64) -> None:
        self.array: Array = np.zeros((0, width), dtype)
        self._kept: list[tuple[Array, Array]] = []

    @classmethod
    def holding(cls, values: Array, shape: tuple[int, int], dtype: Any = np.float64) -> "Rows":
        if values.shape != shape or values.dtype != dtype:
            raise ValueError(f"expected an array of shape {shape}, not {values.shape}")
        rows = cls(shape[1], dtype)
        rows.array = values
        rows.resize(shape[0])
        return rows

    def reserve(self, count: int, likely: int = 0) -> None:
        """Make room for `count` rows, and at once for as many as are `likely` in the end."""
        if count > len(self.array):
            self.resize(max(count, likely, 2 * len(self.array), 16))

    def trim(self, count: int) -> None:
        if len(self.array) > 1.15 * count + 16:
            self.resize(count)

    def resize(self, capacity: int) -> None:
        old = self.array[:capacity]
        size = capacity * old.shape[1] * old.itemsize
        memory = np.zeros(size + _CACHE_LINE, np.uint8)
        start = -memory.ctypes.data % _CACHE_LINE
        array = memory[start : start + size].view(old.dtype).reshape(capacity, old.shape[1])
        array[: len(old)] = old
        self.array = array

    def keep(self, numbers: Array) -> None:
        """Remember these rows as they stand."""
        if len(numbers):
            self._kept.append((numbers, self.array.take(numbers, axis=0)))

    def commit(self) -> None:
        self._kept = []

    def roll_back(self) -> None:
        while self._kept:
            numbers, values = self._kept.pop()
            self.array[numbers] = values
