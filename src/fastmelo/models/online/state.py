"""The parts of a fitted online model, and the ways of reading them. Reading never writes."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any

import numpy as np

from fastmelo._core.engine.engine import COLUMNS
from fastmelo._core.engine.live import Live
from fastmelo.arrays import Array, Codes, Floats
from fastmelo.games.batch import Batch, Newcomers
from fastmelo.models.online.periods import Clock
from fastmelo.models.online.ratings import Ratings
from fastmelo.models.online.resume.ids import GameIds
from fastmelo.models.online.resume.rated_games import Played, RatedGames, Recorder
from fastmelo.models.online.rule import Rule
from fastmelo.models.players import Players
from fastmelo.models.storage.saved import Saved

_RECENT = ("a", "b", "neutral", *COLUMNS, "lineup")  # as `Live` keeps its games


class _Undo(Exception):
    """Ends a transaction that was only a trial."""


class State:
    def __init__(self, rule: Rule, params: dict[str, Any]) -> None:
        self.params = params  # from which the rule was made
        self.players = Players()
        self.ratings = Ratings(rule)
        self.live = Live()
        venue = ["neutral"] if rule.settings.get("advantage") else []  # or it changes nothing
        self.settled = RatedGames.none(["weight", *venue, *rule.uses])  # less those in `live`
        self.ids = GameIds()
        self.refittable = True  # whether a new fit to the same games would give the same model
        self.skipped: dict[str, int] = {}

    @property
    def games(self) -> int:
        return self.settled.games + self.live.waiting

    @property
    def dated(self) -> bool | None:
        return self.settled.dated

    @property
    def mean_loss(self) -> float:
        return self.ratings.engine.log_loss()

    @property
    def clock(self) -> Clock:
        latest = np.fmax.reduce(
            self.live.recent()[:, _RECENT.index("time")], initial=self.settled.last_time
        )
        return Clock(self.games, self.dated, float(latest))

    def rated(self) -> RatedGames:
        """Every game so far."""
        if not self.live.waiting:
            return self.settled
        recorder = Recorder(self.settled)
        recorder.add(self.played(self.live.recent()), self.dated, in_order=False)
        return recorder.rated()

    def played(self, recent: Floats) -> Played:
        """Some of the games that `live` holds."""
        columns = dict(zip(_RECENT, recent.T.copy(), strict=True))
        a, b = (columns[side].astype(np.int32) for side in "ab")
        columns["margin"] = np.abs(columns["margin"])
        return Played.of(a, b, columns, self.settled.compared)

    def settle(self, **changes: Any) -> None:
        self.settled, self.live.waiting = replace(self.rated(), **changes), 0

    def bound_live(self) -> Live:
        """Binding waits for the first single game, since it needs the index of names."""
        players = self.players
        self.live.bind(
            self.ratings.engine, players.table, players.counts.array, players.last_played.array
        )
        return self.live

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Undo the block's changes if it fails."""
        self.live.unbind()  # the arrays may move
        with self.players.transaction(), self.ratings.transaction(), self.ids.transaction():
            yield

    @contextmanager
    def trial(self, numbers: Codes) -> Iterator[None]:
        """Undo whatever the block does, one game between these players or newcomers at most."""
        before = self.settled, self.live.recent().copy()
        with suppress(_Undo), self.transaction():
            self.ratings.rows.keep(numbers)
            self.players.keep(numbers)
            try:
                yield
            finally:
                self.settled, self.live.waiting = before[0], len(before[1])
                self.live.recent()[:] = before[1]
            raise _Undo

    def estimates(self, numbers: Codes) -> Floats:
        """Each player's rating and deviation."""
        return self.ratings.engine.show(numbers, self._now(len(numbers), so_far=False))

    def rows(self) -> Array:
        """A copy of the rows, by name, as they would stand if the last period ended now."""
        numbers = np.arange(self.players.size, dtype=np.int32)
        ratings = self.ratings.copy_of(numbers)
        if now := self._now(len(numbers), so_far=True):
            # A game against oneself brings a row up to date and changes nothing else.
            ratings.engine.play(numbers, numbers, now | {"score": np.zeros(len(numbers))})
        return ratings.rows.named

    def _now(self, size: int, so_far: bool) -> dict[str, Array]:
        now = self.ratings.rule.now(self.clock, so_far)
        return {name: np.full(size, value) for name, value in now.items()}

    def expect(
        self,
        batch: Batch,
        a: Codes,
        b: Codes,
        strangers: Newcomers,
        draws: Floats | None = None,
        estimates: Floats | None = None,
    ) -> Floats:
        """Strangers are numbered after the last player."""
        ratings, numbered, columns = self._prepared(batch, a, b, strangers)
        if numbered.lineups is not None:
            return np.asarray(self._shares(ratings, numbered, columns)[0])
        return ratings.engine.expect(numbered.a, numbered.b, columns, draws, estimates)

    def expect_sides(self, batch: Batch, a: Codes, b: Codes, strangers: Newcomers) -> Floats:
        """For each member of some contests: its side's expected share, and mean odds against."""
        return self._shares(*self._prepared(batch, a, b, strangers))

    @staticmethod
    def _shares(ratings: Ratings, numbered: Batch, columns: dict[str, Array]) -> Floats:
        lineups = numbered.lineups
        assert lineups is not None
        results = np.empty((2, len(lineups.members)))
        ratings.play_contests(lineups, columns, None, expected=results[0], odds=results[1])
        return results

    def _prepared(
        self, batch: Batch, a: Codes, b: Codes, strangers: Newcomers
    ) -> tuple[Ratings, Batch, dict[str, Array]]:
        ratings, numbered = self.ratings, batch.numbered(a, b)
        columns = ratings.rule.columns(batch, self.clock, fixtures=True)
        if "context" in columns:
            columns |= ratings.contexts.find(numbered.a, numbered.b, columns["context"])
        if strangers.size:  # they get rows in a copy of the ones that are needed
            needed, codes = np.unique(np.concatenate((a, b)), return_inverse=True)
            numbered = batch.numbered(*codes.astype(np.int32).reshape(2, -1))
            ratings = ratings.copy_of(needed[: -strangers.size])
            ratings.start(len(needed) - strangers.size, strangers, strangers=True)
        return ratings, numbered, columns

    def rename(self, old: Any, new: Any) -> None:
        self.players.rename(old, new)
        self.live.unbind()
        self.refittable = False  # a parameter may know the player by its old name

    def snapshot(self) -> dict[str, Any]:
        parts = self.players.snapshot() | self.ratings.snapshot(self.players.size)
        parts |= self.rated().snapshot() | self.ids.snapshot()
        return parts | {"skipped": self.skipped, "refittable": self.refittable}

    def restore(self, saved: Saved) -> None:
        self.players, self.settled = Players.restore(saved), RatedGames.restore(saved)
        self.ratings.restore(saved, self.players.size, self.games)
        self.ids.restore(saved)
        self.skipped, self.refittable = (
            saved.value("skipped", dict),
            saved.value("refittable", bool),
        )
