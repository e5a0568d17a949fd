"""A run of games as the library passes them around."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, cast

import numpy as np

from fastmelo._core.engine.counts import renumber
from fastmelo._core.text.column import Text
from fastmelo.arrays import Array, Codes, Floats
from fastmelo.games.fields import COLUMNS, PLAYER_FIELDS, RATING_FIELDS
from fastmelo.games.lineups import Lineups
from fastmelo.games.parse.names import Names

BATCH_GAMES = 1 << 17  # a few columns of this many stay in cache, and Python's share is nil


class Newcomers(NamedTuple):
    """Players about to be started. Most fits never ask their names, so those are fetched late."""

    size: int
    names: Callable[[], Text]
    stated_ratings: Floats | None = None  # by the log
    chosen_rating: float | None = None  # by the caller
    games: Array | None = None  # the same for those who first play in one game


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

    @property
    def lineups(self) -> Lineups | None:
        """Of contests. Their `a` and `b` lead the first two sides, and `score` is between those."""
        return cast(Lineups | None, self.columns.get("members"))

    def with_lineups(self, lineups: Lineups) -> "Batch":
        a, b = lineups.pair()
        return self.with_columns(a=a, b=b, members=cast(Array, lineups))

    def without_lineups(self) -> "Batch":
        """Of contests that are all between two single players."""
        columns = {n: c for n, c in self.columns.items() if n not in ("members", "contest")}
        if (lineups := self.lineups) is not None and lineups.rows is not None:
            columns["row"] = lineups.rows[::2]
        return Batch(columns, self.names, self.dated)

    def flat(self) -> "Batch":
        """For numbering players. Of contests, it has each member as both players of a row."""
        if (lineups := self.lineups) is None:
            return self
        return Batch(dict.fromkeys(PLAYER_FIELDS, lineups.players), self.names)

    def numbered(self, a: Codes, b: Codes) -> "Batch":
        """With a model's numbers, found for `flat`, in place of the codes."""
        lineups = self.lineups
        return (
            self.with_columns(a=a, b=b)
            if lineups is None
            else self.with_lineups(lineups.with_players(a))
        )

    def take(self, rows: slice | Array) -> "Batch":
        if isinstance(rows, slice) and rows.step in (None, 1):
            columns = {field: column[rows] for field, column in self.columns.items()}
        else:
            rows = np.arange(len(self))[rows] if isinstance(rows, slice) else rows
            columns = {field: column.take(rows) for field, column in self.columns.items()}
        return Batch(columns, self.names, self.dated)

    def with_columns(self, **columns: Array) -> "Batch":
        return Batch(self.columns | columns, self.names, self.dated)

    def at_places(self, fields: tuple[str, ...], places: Array) -> Array:
        """Values from a pair of columns; a place is twice the row, plus 1 for the second."""
        first, second = (self.columns[field].take(places >> 1) for field in fields)
        return np.where(places & 1, second, first)

    def labels(self, field: str, rows: Array | slice = slice(None)) -> Text:
        """A field of labels, of which none is missing in these rows."""
        return self.names.labels.text(self.columns[field][rows])

    def newcomers(self, places: Array) -> Newcomers:
        """The players at these places of `flat`."""
        if (lineups := self.lineups) is not None:
            games = np.searchsorted(lineups.starts, places >> 1, "right")
            codes = lineups.members["player"][places >> 1]
            return Newcomers(len(places), partial(self.names.players.text, codes), games=games)
        rated = self.columns.keys() >= {*RATING_FIELDS}
        stated = self.at_places(RATING_FIELDS, places) if rated else None
        players, fetch = self.names.players, partial(self.at_places, PLAYER_FIELDS, places)
        return Newcomers(len(places), lambda: players.text(fetch()), stated, games=places >> 1)

    def pieces(self) -> Iterator["Batch"]:
        """The same games in batches small enough to stay in cache and to be interrupted between."""
        step = BATCH_GAMES
        if (lineups := self.lineups) is not None and len(self):
            step = max(2 * step * len(self) // len(lineups.members), 1)
        for start in range(0, len(self), step):
            yield self.take(slice(start, start + step))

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


class Numbering:
    """Numbers a log's players as they first appear. Codes, by contrast, depend on the threads."""

    def __init__(self) -> None:
        self.size = 0
        self._by_code: Codes = np.zeros(0, np.int32)  # the number plus one, or 0 if not yet met

    def take(self, batch: Batch) -> tuple[Codes, Codes, Array]:
        """Both players' numbers, and the place where each newcomer first stands."""
        if (codes := len(batch.names.players)) > len(self._by_code):
            known, self._by_code = self._by_code, np.zeros(codes + len(self._by_code), np.int32)
            self._by_code[: len(known)] = known
        a, b, places = renumber(batch.a, batch.b, self._by_code, self.size)
        self.size += len(places)
        return a, b, places

    def codes(self) -> Codes:
        """The code of each number."""
        codes = np.empty(self.size + 1, np.int32)
        codes[self._by_code] = np.arange(len(self._by_code), dtype=np.int32)
        return codes[1:]


def concatenate(batches: Sequence[Batch]) -> Batch:
    """Join batches of one log."""
    if not batches:
        return Batch({side: np.empty(0, np.int32) for side in PLAYER_FIELDS}, Names())
    if len(batches) == 1:
        return batches[0]
    types = {f: c.dtype for batch in batches for f, c in batch.columns.items() if f != "members"}
    absent = {name: field.absent for name, field in COLUMNS.items()}
    if "time" in types:  # only games before the first dated one can lack a time
        absent["time"] = next(batch.time[0] for batch in batches if batch.time is not None)

    def part(batch: Batch, field: str) -> Array:
        own = batch.columns.get(field)
        return np.full(len(batch), absent.get(field, np.nan), types[field]) if own is None else own

    columns = {field: np.concatenate([part(batch, field) for batch in batches]) for field in types}
    if any(batch.lineups is not None for batch in batches):
        parts = [Lineups.of_duels(b.a, b.b) if b.lineups is None else b.lineups for b in batches]
        columns["members"] = cast(Array, Lineups.joined(parts))
    return Batch(columns, batches[-1].names, batches[-1].dated)


def gathered(batches: Iterable[Batch], size: int) -> Iterator[Batch]:
    """The same games, every batch but the last having at least `size`."""
    waiting: list[Batch] = []
    games = 0
    for batch in batches:
        waiting.append(batch)
        if (games := games + len(batch)) >= size:
            yield concatenate(waiting)
            waiting, games = [], 0
    if waiting:
        yield concatenate(waiting)
