"""A run of games as the library passes them around."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from fastmelo.arrays import Array, Codes, Floats
from fastmelo.games.players import Names

BATCH_GAMES = 1 << 17

HOME, NEUTRAL, UNSTATED = 0, 1, 2  # the values of the `neutral` column, as the kernels read it
PLAYER_FIELDS = ("a", "b")
LABEL_FIELDS = ("season", "group")
# What a game has where its own file lacks a column that another file of the log has.
_ABSENT = {"weight": 1, "neutral": UNSTATED, "season": -1, "group": -1, "tiebreak": 0}


@dataclass(frozen=True, eq=False)
class Batch:
    """Validated columns of equal length. Codes are into `names`, which a whole log shares."""

    columns: dict[str, Array]
    names: Names
    dated: bool = False

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    @property
    def a(self) -> Codes:
        return self.columns["a"]

    @property
    def b(self) -> Codes:
        return self.columns["b"]

    @property
    def score(self) -> Floats:
        return self.columns["score"]

    @property
    def time(self) -> Floats | None:
        return self.columns.get("time")

    def take(self, rows: slice | Array) -> "Batch":
        if isinstance(rows, slice) and rows.step in (None, 1):
            columns = {field: column[rows] for field, column in self.columns.items()}
        else:
            rows = np.arange(len(self))[rows] if isinstance(rows, slice) else rows
            columns = {field: column.take(rows) for field, column in self.columns.items()}
        return Batch(columns, self.names, self.dated)

    def with_columns(self, **columns: Array) -> "Batch":
        return Batch(self.columns | columns, self.names, self.dated)

    def at_places(self, first: str, second: str, places: Array) -> Array:
        """Values from a pair of columns; a place is twice the row, plus 1 for the second."""
        rows = places >> 1
        return np.where(places & 1, self.columns[second].take(rows), self.columns[first].take(rows))

    def pieces(self) -> Iterator["Batch"]:
        """The same games in batches small enough to stay in cache and to be interrupted between."""
        for start in range(0, len(self), BATCH_GAMES):
            yield self.take(slice(start, start + BATCH_GAMES))

    def time_order(self) -> Array | None:
        """The rows in the order they are rated, or None if they stand so already."""
        if self.time is None:
            return None
        if "tiebreak" in self.columns:
            return np.lexsort((self.columns["tiebreak"], self.time))
        if (self.time[1:] >= self.time[:-1]).all():
            return None
        return np.argsort(self.time, kind="stable")

    def sorted(self) -> "Batch":
        order = self.time_order()
        return self if order is None else self.take(order)


def concatenate(batches: Sequence[Batch]) -> Batch:
    """Join batches of one log."""
    if not batches:
        return Batch({side: np.empty(0, np.int32) for side in PLAYER_FIELDS}, Names())
    if len(batches) == 1:
        return batches[0]
    types = {field: array.dtype for batch in batches for field, array in batch.columns.items()}
    absent: dict[str, float] = dict(_ABSENT)
    if "time" in types:  # only games before the first dated one can lack a time
        absent["time"] = next(batch.time[0] for batch in batches if batch.time is not None)
    columns = {
        field: np.concatenate(
            [
                batch.columns[field]
                if field in batch.columns
                else np.full(len(batch), absent.get(field, np.nan), dtype)
                for batch in batches
            ]
        )
        for field, dtype in types.items()
    }
    return Batch(columns, batches[-1].names, batches[-1].dated)
