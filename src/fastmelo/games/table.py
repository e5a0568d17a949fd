"""Named columns in memory, converted a slice at a time and only if they are wanted."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from fastmelo.errors import LogError, quoted
from fastmelo.games.batch import BATCH_GAMES
from fastmelo.games.columns import Column, column_of
from fastmelo.games.plan import Draft, Plan
from fastmelo.games.players import DenseIds, Names
from fastmelo.parallel import in_order

SAMPLE_ROWS = 2000  # from which the meaning of a column is decided
READING_THREADS = 8  # more would only queue for the name table


def library_of(value: Any) -> str:
    """The package that defines a value's type, which tells frames apart without importing any."""
    return next(
        (
            package
            for kind in type(value).__mro__
            if (package := kind.__module__.partition(".")[0]) in ("pandas", "polars", "pyarrow")
        ),
        "",
    )


class Table:
    """Columns may be lists, NumPy arrays, pandas or polars series, or Arrow arrays."""

    def __init__(self, columns: Mapping[str, Any]) -> None:
        self._given = dict(columns)
        self._ready: dict[str, Any] = {}
        first = next(iter(self._given.values()), ())
        if isinstance(first, str | bytes) or not hasattr(first, "__len__"):
            raise LogError("expected columns with a value for each game")
        self.size = len(first)

    @property
    def header(self) -> list[str]:
        return list(self._given)

    def add(self, name: str, values: Any) -> None:
        """Add a column, or one value for every row."""
        if isinstance(values, str | bytes) or not hasattr(values, "__len__"):
            values = np.broadcast_to(np.array(values), self.size)
        self._given[name] = values
        self._ready.pop(name, None)

    def sample(self, name: str) -> Column:
        return self.slice(name, 0, SAMPLE_ROWS)

    def names_for(self, plan: Plan) -> Names:
        """Fresh names for this table alone: small integer ids can then go unhashed."""
        ids = [self._column(plan.sources[side]) for side in "ab"]
        if not self.size or not all(
            isinstance(c, np.ndarray) and c.dtype.kind in "iu" for c in ids
        ):
            return Names()
        # Seen as unsigned, a negative id is a huge one. Both columns share each slice's cache.
        unsigned = [column.view(column.dtype.str.replace("i", "u")) for column in ids]
        highest = max(
            in_order(
                lambda start: max(int(c[start : start + BATCH_GAMES].max()) for c in unsigned),
                range(0, self.size, BATCH_GAMES),
            )
        )
        limit = min(4 * self.size + 65_536, *(np.iinfo(c.dtype).max for c in ids), 2**30)
        return Names(DenseIds(highest + 1)) if highest < limit else Names()

    def draft(self, plan: Plan, names: Names, start: int = 0, size: int | None = None) -> Draft:
        stop = self.size if size is None else start + size
        draft = plan.read({name: self.slice(name, start, stop) for name in plan.wanted}, names)
        draft.offset = start
        return draft

    def drafts(self, plan: Plan, names: Names) -> Iterator[Draft]:
        for name in plan.wanted:
            self._column(name)
        return in_order(
            lambda start: self.draft(plan, names, start, BATCH_GAMES),
            range(0, self.size, BATCH_GAMES),
            max_threads=READING_THREADS,
        )

    def slice(self, name: str, start: int, stop: int) -> Column:
        values = self._column(name)[start:stop]
        if isinstance(values, np.ndarray | list):
            return column_of(values)
        from fastmelo.games.arrow import column_of_arrow

        return column_of_arrow(values)

    def _column(self, name: str) -> Any:
        if name not in self._ready:
            values = _sliceable(self._given[name])
            if getattr(values, "ndim", 1) != 1 or len(values) != self.size:
                shape = getattr(values, "shape", (len(values),))
                raise LogError(f"{quoted(name)} has shape {shape}, but there are {self.size} games")
            self._ready[name] = values
        return self._ready[name]


def _sliceable(values: Any) -> Any:
    library = library_of(values)
    if library == "pyarrow":
        return values
    if isinstance(values, list | tuple | range):
        return values if isinstance(values, list) else list(values)
    if isinstance(values, np.ma.MaskedArray):
        return values.tolist()
    if library == "polars" and str(values.dtype).endswith(
        "Int128"
    ):  # neither NumPy nor Arrow has it
        values = values.cast(str)
    if library == "polars" and values.dtype.is_integer() and not values.null_count():
        return values.to_numpy()
    if library and len(values.shape) == 1 and not isinstance(values.dtype, np.dtype):
        import pyarrow as pa

        try:
            return pa.chunked_array(values) if library == "polars" else pa.array(values)
        except pa.ArrowException:  # categories that mix numbers and strings
            return list(values)
    array = np.asarray(values)
    return array[:, 0] if array.shape[1:] == (1,) else array
