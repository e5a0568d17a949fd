"""What a model remembers of the games it has rated, in memory that does not grow with them.

A running checksum covers them all, and checkpoints let it be taken up midway. The first and the
latest games are also kept whole. A game's position is its number among all those rated, from 0.
"""

import zlib
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any, NamedTuple

import numpy as np

from fastmelo._core.engine.checksums import add_detail, checksums
from fastmelo._core.engine.lineup import digests
from fastmelo.arrays import Array, Codes, Floats
from fastmelo.games.fields import FIELDS, NEUTRAL
from fastmelo.games.lineups import Lineups
from fastmelo.models.storage.saved import Saved

RECENT = 1 << 14  # games kept whole, and checkpoints kept: half a megabyte of each
OPENING = 256  # games kept from the start; even two players do not repeat that many by chance
STRIDE = 1 << 12  # games between checkpoints, at most: a log's first batch spans several
QUARTER_HOUR = 900  # a day starts on one in every time zone, so each gets a checkpoint

# `details` is a hash of whatever else the model uses. A time that is not known is NaN.
GAME = np.dtype([("a", "i4"), ("b", "i4"), ("score", "f8"), ("time", "f8"), ("details", "u8")])
# The checksum of all games before a position, and the time there if it opens a quarter hour.
CHECKPOINT = np.dtype([("position", "i8"), ("time", "f8"), ("checksum", "u8")])


class Played(NamedTuple):
    """Games by a model's numbers, with the columns that `GAME` has."""

    a: Codes
    b: Codes
    score: Floats
    time: Floats | None
    details: Array | None

    @classmethod
    def of(
        cls,
        a: Codes,
        b: Codes,
        columns: Mapping[str, Array],
        compared: list[str],
        lineups: Lineups | None = None,
    ) -> "Played":
        """`columns` are as the kernel reads them, and `compared` those that make the details."""
        details = None
        if lineups is not None:
            a, b, score, lineup = digests(lineups.starts, lineups.members, columns["score"])
            columns = {**columns, "score": score, "lineup": lineup}
        for name in columns.keys() & {*compared, "lineup"}:
            values, usual = columns[name], FIELDS[name].absent if name in FIELDS else np.nan
            if name == "neutral":  # `update` need not say that a game had sides
                if not (values := values == NEUTRAL).any():
                    continue
                values, usual = values.astype(float), 0
            details = np.zeros(len(a), np.uint64) if details is None else details
            add_detail(values, usual, zlib.crc32(name.encode()), details)
        return cls(a, b, columns["score"], columns.get("time"), details)

    def games(self, part: slice = slice(None)) -> Array:
        games = np.empty(len(self.a[part]), GAME)
        for name, column, absent in zip(self._fields, self, (0, 0, 0, np.nan, 0), strict=True):
            games[name] = absent if column is None else column[part]
        return games


def checksums_of(games: Array, position: int, total: int, stops: Any) -> tuple[Array, int]:
    """`checksums` of an array of `GAME`."""
    a, b, score, time, details = (np.ascontiguousarray(games[name]) for name in Played._fields)
    return checksums(a, b, score, time, details, position, total, np.array(stops, np.intp))


def time_slots(times: Any, dated: bool | None) -> Any:
    """Games of one slot share a checkpoint."""
    return np.floor(times / QUARTER_HOUR if dated else times)


@dataclass(frozen=True, eq=False)
class RatedGames:
    opening: Array
    recent: Array
    checkpoints: Array
    compared: list[str]  # fixed by the first fit, so that the checksum outlives other parameters
    games: int = 0
    checksum: int = 0
    unordered_checksum: int = 0
    dated: bool | None = None
    last_time: float = -np.inf
    # Where the last log stood among the rated games, and a hash of its files' names, if any.
    log_start: int = 0
    log_stop: int = 0
    log_name: int = 0
    # Games from a file of format 1, which no checksum covers. See `comparison.identified`.
    unsummed: int = 0

    @classmethod
    def none(cls, compared: list[str]) -> "RatedGames":
        return cls(np.empty(0, GAME), np.empty(0, GAME), np.empty(0, CHECKPOINT), compared)

    @property
    def recent_start(self) -> int:
        return self.games - len(self.recent)

    def snapshot(self) -> dict[str, Any]:
        named = {field.name: getattr(self, field.name) for field in fields(self)}
        return named | {f"{name}_size": len(named[name]) for name in _ARRAYS}

    @classmethod
    def restore(cls, saved: Saved) -> "RatedGames":
        sizes = {name: saved.value(f"{name}_size", int) for name in _ARRAYS}
        arrays: dict[str, Any] = {
            name: saved.array(name, dtype, sizes[name]) for name, dtype in _ARRAYS.items()
        }
        kinds = {field.name: field.type for field in fields(cls)[len(arrays) :]} | {
            "compared": list
        }
        return cls(**arrays, **saved.values(kinds))


_ARRAYS = {"opening": GAME, "recent": GAME, "checkpoints": CHECKPOINT}


class Recorder:
    """Adds games to what is remembered. The cost of a batch does not depend on those before it."""

    def __init__(self, rated: RatedGames) -> None:
        self._rated, self._first = rated, rated.games
        self._tail: deque[Played] = deque()
        self._tail_games = 0
        self._checkpoints = [rated.checkpoints]

    def add(self, played: Played, dated: bool | None, in_order: bool = True) -> None:
        """`in_order` promises that the games are in time order, and all have times or none."""
        rated, size = self._rated, len(played.a)
        slots, last_time = np.empty(0, np.intp), rated.last_time
        if played.time is not None:
            times = (
                played.time
                if in_order
                else np.fmax.accumulate(np.append(last_time, played.time))[1:]
            )
            slots, last_time = _new_slots(times, last_time, dated), max(last_time, float(times[-1]))
        # A log that is sent again starts where it did before, so that gets a checkpoint too.
        regular = np.arange(-rated.games % STRIDE, size, STRIDE)
        stops = np.sort(
            np.concatenate((slots, regular, [0 if rated.games == self._first else size, size]))
        )
        stops = stops[np.diff(stops, prepend=-1) > 0]
        sums, unordered = checksums(*played, rated.games, rated.checksum, stops)
        checkpoints = np.empty(len(stops) - 1, CHECKPOINT)
        checkpoints["position"], checkpoints["checksum"] = rated.games + stops[:-1], sums[:-1]
        checkpoints["time"] = np.nan
        if played.time is not None:
            checkpoints["time"][np.searchsorted(stops, slots)] = played.time[slots]
        self._checkpoints.append(checkpoints)
        if len(self._checkpoints) > 8:  # joining them costs as much as a batch does
            self._checkpoints = [_latest(self._checkpoints)]
        self._tail.append(played)
        self._tail_games += size
        while self._tail_games - len(self._tail[0].a) >= RECENT:
            self._tail_games -= len(self._tail.popleft().a)
        if len(rated.opening) == rated.games < OPENING:
            rated = replace(
                rated, opening=np.append(rated.opening, played.games(slice(OPENING - rated.games)))
            )
        dated = rated.dated if played.time is None else dated
        self._rated = replace(
            rated,
            games=rated.games + size,
            checksum=int(sums[-1]),
            unordered_checksum=(rated.unordered_checksum + unordered) % 2**64,
            dated=dated,
            last_time=last_time,
        )

    def rated(self) -> RatedGames:
        recent = [
            self._rated.recent,
            *(played.games(slice(-RECENT, None)) for played in self._tail),
        ]
        return replace(self._rated, recent=_latest(recent), checkpoints=_latest(self._checkpoints))


def _latest(parts: list[Array]) -> Array:
    """Joined as bytes, which NumPy does many times as fast as records."""
    joined = np.concatenate([part[-RECENT:].view(np.uint8) for part in parts])
    return joined.view(parts[0].dtype)[-RECENT:].copy()


def _new_slots(times: Floats, last_time: float, dated: bool | None) -> Array:
    """The rows, of times in order, that open a slot."""
    before, first, last = time_slots(np.array([last_time, times[0], times[-1]]), dated)
    if last == -np.inf:
        return np.empty(0, np.intp)
    if last - first < min(len(times), RECENT):  # a search for each costs less than a pass
        starts = np.arange(max(before + 1, first), last + 1) * (QUARTER_HOUR if dated else 1)
        rows = np.searchsorted(times, starts)
        return rows[np.diff(rows, prepend=-1) > 0]
    # An index that counts games would open a slot for each; the games kept whole serve there.
    start = 0 if dated else max(len(times) - OPENING, 0)
    slots = np.maximum(
        time_slots(np.append(times[start - 1] if start else last_time, times[start:]), dated),
        before,
    )
    return start + np.flatnonzero(slots[1:] != slots[:-1])[-RECENT:]
