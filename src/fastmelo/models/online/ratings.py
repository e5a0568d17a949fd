"""A rule with its numbers: a row for each player, and what belongs to none."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from fastmelo._core.text.column import Text
from fastmelo.arrays import Array, Codes, Floats
from fastmelo.errors import DivergedError
from fastmelo.games.batch import Newcomers
from fastmelo.games.lineups import Lineups
from fastmelo.models.online.contexts import Contexts
from fastmelo.models.online.rule import Rule, override
from fastmelo.models.rows import Rows
from fastmelo.models.storage.saved import Saved

WARM_UP_GAME = np.dtype([("a", float), ("b", float), ("score", float)])


class Ratings:
    """Players are numbers here, which the caller hands out."""

    def __init__(self, rule: Rule, margins: bool = False) -> None:
        self.rule, self.engine, self.margins = rule, rule.engine(margins), margins
        self.rows, self.contexts = Rows(self.engine.row_dtype, np.float64), Contexts()
        self._warm_up_games: Array = np.empty(0, WARM_UP_GAME)
        self.bind()

    def bind(self) -> None:
        """After any of the rows have moved."""
        self.engine.bind(self.rows.array)
        self.engine.bind_contexts(self.contexts.rows.array)

    def adopt(self, rule: Rule) -> None:
        """Go on under changed parameters, if they describe the same rows."""
        engine = rule.engine(self.margins)
        old, new = ((r.kernel, r.periods, r.warm_up, r.fixed) for r in (self.rule, rule))
        if old != new or engine.row_dtype != self.rows.dtype:
            raise ValueError(
                "these parameters differ too much from the fitted ones: call fit again"
            )
        engine.shared[...] = self.engine.shared
        self.rule, self.engine = rule, engine
        self.bind()

    def lacks_room(self, columns: Collection[str]) -> bool:
        return "margin" in columns and "margin" in self.rule.welcomes and not self.margins

    def make_room(self) -> None:
        """For margins, which a log without them need not pay for."""
        wider, size = Ratings(self.rule, margins=True), len(self.rows.array)
        wider.rows.hold(np.zeros(size, wider.rows.dtype))
        wider.bind()
        rows = np.arange(size, dtype=np.int32)
        wider.engine.start(rows, rows, np.zeros(size))
        wider.engine.shared[...] = self.engine.shared
        self.rows.widen(wider.rows)
        self.engine, self.margins = wider.engine, True
        self.bind()

    def enter_contexts(
        self,
        a: Codes,
        b: Codes,
        contexts: Floats,
        names: Callable[[Array], Text],
        before_moving: Callable[[], None] = lambda: None,
    ) -> dict[str, Floats]:
        def make_room(rows: int) -> None:
            before_moving()
            self.contexts.rows.reserve(rows)
            self.bind()

        return self.contexts.enter(a, b, contexts, names, make_room)

    def copy_of(self, numbers: Array) -> "Ratings":
        """These players' rows alone, numbered from 0. The contexts' rows are shared."""
        other = Ratings(self.rule, self.margins)
        other.engine.shared[...] = self.engine.shared
        other.rows.array, other.contexts = self.rows.array.take(numbers, axis=0), self.contexts
        other.bind()
        return other

    def reserve(self, players: int, likely: int = 0) -> None:
        self.rows.reserve(players, likely)
        self.bind()

    def trim(self, players: int) -> None:
        self.rows.trim(players)
        self.bind()

    def start(self, first: int, newcomers: Newcomers, strangers: bool = False) -> None:
        """Fill the rows from `first` on. Strangers get nothing random, and so predict alike."""
        if first + newcomers.size > len(self.rows.array):
            self.reserve(first + newcomers.size)
        rows = np.arange(first, first + newcomers.size, dtype=np.int32)
        ratings = self.rule.starts.ratings(newcomers)
        seeds = np.full_like(rows, -1) if strangers else rows
        if self.rule.shares_seeds and newcomers.games is not None:
            seeds = np.maximum.accumulate(np.where(np.diff(newcomers.games, prepend=-1), seeds, -1))
        self.engine.start(rows, seeds, ratings)
        override(self.rows.named[first:], self.rule.overrides(newcomers))

    def play(
        self,
        a: Codes,
        b: Codes,
        columns: dict[str, Array],
        done: int,
        after: bool = False,
        **outputs: Floats | None,
    ) -> None:
        """Rate games that follow `done` others; the rest are those of `Engine.play`."""
        early = min(self.warm_up_left, len(a))
        for part in (slice(0, early), slice(early, len(a))) if early else (slice(0, len(a)),):
            some = {name: column[part] for name, column in columns.items()}
            written = {name: out[part] for name, out in outputs.items() if out is not None}
            played = self.engine.play(a[part], b[part], some, **written, after=after)
            if played < len(a[part]):
                raise self.diverged(done + part.start + played)
            self.warm_up(a[part], b[part], some["score"])

    def play_contests(
        self,
        lineups: Lineups,
        columns: dict[str, Array],
        done: int | None,
        **outputs: Floats | None,
    ) -> None:
        """Rate contests that follow `done` others, or with None only predict them."""
        a, b, rated = *lineups.pair(), done is not None
        played = self.engine.contests(
            rated, a, b, columns, lineups.starts, lineups.members, **outputs
        )
        if played < len(lineups):
            raise self.diverged((done or 0) + played)

    def diverged(self, done: int) -> DivergedError:
        return DivergedError(f"the model diverged at game {done + 1:,}; {self.rule.remedy}")

    @property
    def warm_up_left(self) -> int:
        return self.rule.warm_up.games - len(self._warm_up_games) if self.rule.warm_up else 0

    def warm_up(self, a: Any, b: Any, score: Any) -> None:
        """Note games just rated, if the rule is still waiting for its first ones."""
        if self.rule.warm_up is not None and self.warm_up_left:
            latest = np.column_stack((a, b, score)).astype(float).view(WARM_UP_GAME)[:, 0]
            self._warm_up_games = games = np.append(self._warm_up_games, latest)
            if not self.warm_up_left:
                first, second = (games[side].astype(np.intp) for side in "ab")
                override(
                    self.rows.named, self.rule.warm_up.overrides(first, second, games["score"])
                )

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Undo the block's changes if it fails, given that it keeps each row before changing it."""
        shared, warm_up_games = self.engine.shared.copy(), self._warm_up_games
        try:
            with self.rows.transaction(), self.contexts.transaction():
                if self.warm_up_left:  # its end revises players that the block may not touch
                    self.rows.keep(np.arange(len(self.rows.array)))
                yield
        except BaseException:
            self.engine.shared[...], self._warm_up_games = shared, warm_up_games
            raise

    def snapshot(self, players: int) -> dict[str, Any]:
        rows, shared = self.rows.named[:players], self.engine.shared[None]
        own = {"rows": rows, "shared": shared, "warm_up": self._warm_up_games}
        return own | {"margins": self.margins} | self.contexts.snapshot()

    def restore(self, saved: Saved, players: int, games: int) -> None:
        if saved.value("margins", bool):
            self.make_room()
        self.rows.hold(saved.array("rows", self.rows.dtype, players))
        self.contexts.restore(saved)
        self.bind()
        self.engine.shared[...] = saved.array("shared", self.engine.shared.dtype, 1)[0]
        self._warm_up_games = saved.array("warm_up", WARM_UP_GAME, min(self.warm_up_left, games))
