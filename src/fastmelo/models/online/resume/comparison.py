"""Checking a log's games against the rated ones, and saying what differs."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fastmelo._core.engine.counts import count_games
from fastmelo.arrays import Array
from fastmelo.errors import a_few, quoted
from fastmelo.games.batch import Batch
from fastmelo.games.parse.times import shown_times
from fastmelo.models.online.resume.rated_games import RatedGames, checksums_of
from fastmelo.models.players import Players
from fastmelo.models.storage.migrations import UNIDENTIFIED, format_1_hashes


def same(first: Array, second: Array, details: Any = True) -> Array:
    """Which games are equal; `details` says where those count."""
    equal = (first["time"] == second["time"]) | np.isnan(first["time"]) & np.isnan(second["time"])
    for name in ("a", "b", "score"):
        equal &= first[name] == second[name]
    return np.asarray(equal & ((first["details"] == second["details"]) | np.logical_not(details)))


def when(time: float, dated: bool | None) -> str:
    text = str(shown_times(np.array([time]), bool(dated))[0])
    return text.removesuffix(".000000").removesuffix("T00:00:00").replace("T", " ")


def _described(names: list[str], game: Any, dated: bool | None) -> str:
    a, b = map(quoted, names)
    result = {1: f"{a} beat {b}", 0: f"{a} lost to {b}", 0.5: f"{a} drew with {b}"}
    text = result.get(game["score"], f"{a} scored {game['score']:g} against {b}")
    return text if np.isnan(game["time"]) else f"{text} at {when(game['time'], dated)}"


def contrast(players: Players, rated: Any, names: list[str], game: Any, dated: bool | None) -> str:
    """A game given with these names, beside the one that was rated in its place."""
    if len(names) > 2:
        at = "" if np.isnan(game["time"]) else f" at {when(game['time'], dated)}"
        return f"a game of {a_few(names, 4)}{at} whose players, places or time are not those rated"
    given = f'"{_described(names, game, dated)}"'
    if rated["a"] == UNIDENTIFIED:
        return f"{given} where another game was rated"
    rated_names = players.text(np.array([rated["a"], rated["b"]])).strings()
    if given == (before := f'"{_described(rated_names, rated, dated)}"'):
        return f"{given} with another weight, venue, margin, season or rating than was rated"
    return f"{given} where {before} was rated"


def names_at(batch: Batch, row: int) -> list[str]:
    game = batch.take(slice(row, row + 1))
    codes = np.append(game.a, game.b) if game.lineups is None else game.lineups.players
    return batch.names.players.text(codes).strings()


def identified(rated: RatedGames, batch: Batch, games: Array) -> RatedGames:
    """Format 1 kept only a hash of each game. With the log at hand, it can be seen which it was."""
    if not rated.unsummed:
        return rated
    text = batch.names.players.text
    hashes = format_1_hashes(text(batch.a), text(batch.b), batch.score)
    order, parts = np.argsort(hashes), {}
    for name in ("opening", "recent"):
        parts[name] = kept = getattr(rated, name).copy()
        rows = order.take(np.searchsorted(hashes, kept["details"], sorter=order), mode="clip")
        found = (kept["a"] == UNIDENTIFIED) & (hashes[rows] == kept["details"])
        for field in ("a", "b", "score"):
            kept[field][found] = games[field][rows[found]]
    return replace(rated, **parts)


@dataclass
class Comparison:
    """Follows a log that is supposed to repeat the rated games from `position` on."""

    rated: RatedGames
    players: Players
    position: int

    def __post_init__(self) -> None:
        rated, start = self.rated, max(self.position, self.rated.unsummed)
        at = rated.checkpoints[rated.checkpoints["position"] == start]
        # With no checkpoint here, the games must all be among those kept whole.
        self._checksum = (
            0 if start == rated.unsummed else int(at["checksum"][0]) if len(at) else None
        )
        self._sound = self.position  # all games before this are known to agree
        uncovered = rated.unsummed and not self.position
        self._counts = np.zeros((self.players.size, 4), np.uint32) if uncovered else None

    def take(self, batch: Batch, games: Array) -> str | None:
        """What differs first in these next games, or None."""
        self.rated = identified(self.rated, batch, games)
        rated, start = self.rated, self.position
        self.position += len(games)
        found = [self._by_checksum(games, start), self._by_counts(games)]
        for first, kept in ((0, rated.opening), (rated.recent_start, rated.recent)):
            low, high = max(first, start), min(first + len(kept), self.position)
            if low < high:
                kept, details = (
                    kept[low - first : high - first],
                    np.arange(low, high) >= rated.unsummed,
                )
                wrong = np.flatnonzero(~same(kept, games[low - start : high - start], details))
                for row in (wrong[:1] + low - start).tolist():
                    pair = kept[wrong[0]], names_at(batch, row), games[row], rated.dated
                    found.append((start + row, f"it has {contrast(self.players, *pair)}"))
        return min(filter(None, found), default=(0, None))[1]

    def _by_checksum(self, games: Array, start: int) -> tuple[float, str] | None:
        rated, first = self.rated, max(start, self.rated.unsummed)
        if self._checksum is None or first >= self.position:
            return None
        known = np.append(
            rated.checkpoints,
            np.array((rated.games, np.nan, rated.checksum), rated.checkpoints.dtype),
        )
        known = known[(known["position"] > first) & (known["position"] <= self.position)]
        stops = np.append(known["position"], self.position) - first
        sums = checksums_of(games[first - start :], first, self._checksum, stops)[0]
        self._checksum, bounds = int(sums[-1]), [self._sound, *known["position"].tolist()]
        if not len(wrong := np.flatnonzero(sums[:-1] != known["checksum"])):
            self._sound = bounds[-1]
            return None
        low, high = bounds[wrong[0] : wrong[0] + 2]
        place = (
            f"at rated game {high:,}"
            if high == low + 1
            else f"among rated games {low + 1:,} to {high:,}"
        )
        if not np.isnan(time := games["time"][high - start - 1]):
            place += f" (up to {when(time, rated.dated)})"
        # A game that is kept whole says more, unless it is only shifted by an earlier edit.
        return high - 0.5, f"a game was changed, added or removed {place}"

    def _by_counts(self, games: Array) -> tuple[float, str] | None:
        """For games that no checksum covers, each player's record must at least agree."""
        if self._counts is None:
            return None
        known = games[(games["a"] >= 0) & (games["b"] >= 0)]
        a, b, score = (np.ascontiguousarray(known[name]) for name in ("a", "b", "score"))
        count_games(a, b, {"score": score}, self._counts, np.empty((len(self._counts), 1)))
        wrong = (self._counts[:, :3] != self.players.results[: len(self._counts)]).any(axis=1)
        if self.position < self.rated.games or not wrong.any():
            return None
        name = self.players.text(np.flatnonzero(wrong)[:1]).strings()[0]
        return self.position, f"the wins, draws and losses of {quoted(name)} are not those rated"
