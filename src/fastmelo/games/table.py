"""Named columns in memory, converted a slice at a time and only if they are wanted."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np

from fastmelo._core.engine.counts import highest
from fastmelo.errors import LogError, quoted
from fastmelo.games.batch import BATCH_GAMES, Batch
from fastmelo.games.categories import Categorical
from fastmelo.games.columns import Column, column_of_rows
from fastmelo.games.fields import PLAYER_FIELDS
from fastmelo.games.parse.names import DenseIds, Names
from fastmelo.games.parse.rejections import Rejections
from fastmelo.games.schema import Draft, Schema
from fastmelo.parallel import in_order

SAMPLE_ROWS = 2000  # from which a column's meaning is decided: a few milliseconds' work
READING_THREADS = 8  # more would only queue for the name table


class Table:
    """Columns may be lists, NumPy arrays, pandas or polars series, or Arrow arrays.

    `parsed` has further fields of the same rows, which are valid already.
    """

    def __init__(self, columns: Mapping[str, Any], parsed: Batch | None = None) -> None:
        self._given, self.parsed = dict(columns), parsed
        self._ready: dict[str, Any] = {}
        first = next(iter(self._given.values()), ()) if parsed is None else parsed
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
        """Converts no more than it must, since most columns are only looked at."""
        values, table = self._given[name], self
        is_series = hasattr(values, "dtype") and getattr(values, "shape", None) == (self.size,)
        is_series |= _is_arrow(values) and len(values) == self.size
        if is_series and name not in self._ready and self.size > SAMPLE_ROWS:
            table = Table({name: getattr(values, "iloc", values)[:SAMPLE_ROWS]})
        try:
            return table.slice(name, 0, SAMPLE_ROWS)
        except LogError:  # it is no column, which matters only if it is read
            return np.full(min(self.size, SAMPLE_ROWS), np.nan)

    def names_for(self, schema: Schema, fresh: Names) -> Names:
        """Names for this table alone. With no aliases, small integer ids can go unhashed."""
        if self.parsed is not None:
            reread = "a" in schema.sources
            return Names(fresh.players, self.parsed.names.labels) if reread else self.parsed.names
        ids = [
            self._column(schema.sources[side])
            for side in (*PLAYER_FIELDS, "player")
            if side in schema.sources and not schema.teams
        ]
        whole = all(isinstance(c, np.ndarray) and c.dtype.kind in "iu" for c in ids)
        if len(fresh.players) or not (self.size and ids and whole):
            return fresh
        # Seen as unsigned, a negative id is a huge one.
        first, second = (c.view(c.dtype.str.replace("i", "u")) for c in (ids[0], ids[-1]))
        kind = np.result_type(first, second, np.uint32)

        def highest_from(start: int) -> int:
            part = slice(start, start + 4 * BATCH_GAMES)
            return highest(*(column[part].astype(kind, copy=False) for column in (first, second)))

        most = max(in_order(highest_from, range(0, self.size, 4 * BATCH_GAMES)))
        # Arrays indexed by id must stay in proportion to the log.
        limit = min(4 * self.size + 65_536, *(np.iinfo(c.dtype).max for c in ids), 2**30)
        return Names(DenseIds(most + 1)) if most < limit else fresh

    def draft(self, schema: Schema, names: Names, start: int = 0, size: int | None = None) -> Draft:
        stop = self.size if size is None else min(start + size, self.size)
        raw = {name: self.slice(name, start, stop) for name in schema.wanted}
        parsed = self.parsed.take(slice(start, stop)).columns if self.parsed else None
        draft = schema.read(raw, names, Rejections(stop - start), parsed)
        draft.offset = start
        return draft

    def drafts(self, schema: Schema, names: Names) -> Iterator[Draft]:
        for name in schema.wanted:
            self._column(name)
        # Each pass over a batch fetches its players' rows anew, so many players want long batches.
        size = BATCH_GAMES * (4 if len(names.players) > BATCH_GAMES else 1)
        read = partial(self.draft, schema, names, size=size)
        return in_order(read, range(0, self.size, size), max_threads=READING_THREADS)

    def slice(self, name: str, start: int, stop: int) -> Column:
        values = self._column(name)
        if isinstance(values, np.ndarray | list):
            return column_of_rows(values, start, stop)
        if isinstance(values, Categorical):
            return values.rows(start, stop)
        from fastmelo.games.arrow import column_of_arrow

        return column_of_arrow(values[start:stop])

    def _column(self, name: str) -> Any:
        if name not in self._ready:
            values = _sliceable(self._given[name])
            if getattr(values, "ndim", 1) != 1 or len(values) != self.size:
                shape = values.shape if hasattr(values, "shape") else (len(values),)
                raise LogError(f"{quoted(name)} has shape {shape}, but there are {self.size} games")
            if _is_arrow(values) and self.size > BATCH_GAMES:  # later slices reuse the categories
                from fastmelo.games.arrow import categorical_of

                values = categorical_of(values) or values
            self._ready[name] = values
        return self._ready[name]


def _is_arrow(values: Any) -> bool:
    return hasattr(values, "get_total_buffer_size")


def _sliceable(values: Any) -> Any:
    if _is_arrow(values):
        return values
    if isinstance(values, list | tuple | range):
        return values if isinstance(values, list) else list(values)
    if isinstance(values, np.ma.MaskedArray):
        return values.tolist()
    kind: Any = getattr(values, "dtype", "")
    if getattr(kind, "name", "") == "category" and kind.categories.dtype == "str":
        from fastmelo.games.arrow import dictionary_of_pandas

        return dictionary_of_pandas(getattr(values, "array", values))
    if str(kind).startswith("period["):
        values = getattr(values, "dt", values).to_timestamp()
    if not isinstance(getattr(values, "dtype", None), np.dtype):
        import narwhals as nw
        import pyarrow as pa

        series = nw.from_native(values, series_only=True, pass_through=True)
        if isinstance(series, nw.Series):
            if series.dtype in (nw.Int128, nw.UInt128):  # neither NumPy nor Arrow has these
                series = series.cast(nw.String)
            if series.dtype.is_integer() and not series.null_count():
                return series.to_numpy()
            convert = pa.array if series.implementation.is_pandas() else pa.chunked_array
            try:
                return convert(series.to_native())
            except pa.ArrowException:  # categories that mix numbers and strings
                return list(values)
    array = np.asarray(values)
    return array[:, 0] if array.shape[1:] == (1,) else array
