"""Categorical columns of text: a list of spellings, and each row's place in it."""

from dataclasses import dataclass

import numpy as np

from fastmelo._core.text.column import Picked, Text
from fastmelo.arrays import Array


@dataclass(frozen=True, eq=False)
class Categories:
    """Shared by every slice of a column, so that what is learned of them can be kept by identity."""

    text: Text


@dataclass(frozen=True)
class Categorical:
    categories: Categories
    indices: Array

    def __len__(self) -> int:
        return len(self.indices)

    def __getitem__(self, rows: slice) -> Picked:
        return Picked(self.categories, np.ascontiguousarray(self.indices[rows], np.int32))
