"""Everything that a sequential model has learned, and the passes that change or read it."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from fastmelo._core.live import Live
from fastmelo._core.replay import Engine
from fastmelo._core.text import Text
from fastmelo.arrays import Array, Codes, Floats
from fastmelo.errors import DivergedError
from fastmelo.games.batch import Batch
from fastmelo.models.estimator import Snapshot
from fastmelo.models.kernel_columns import SO_FAR, kernel_columns, last_period
from fastmelo.models.ledger import UNTIMED, Ledger, Recorder, fingerprints
from fastmelo.models.roster import Intake, Newcomers, Numbered, Roster
from fastmelo.models.rows import Rows
from fastmelo.models.rule import Rule
from fastmelo.parallel import Behind


class Trace(NamedTuple):
    """Receives each game's prediction, and if `standings`, both players' before and after it."""

    receive: Callable[[Numbered, int, Floats, Any], None]
    standings: bool


class State:
    def __init__(self, rule: Rule) -> None:
        self.rule = rule
        self.engine = Engine(rule.kind, rule.settings)
        self.roster = Roster()
        self.rows = Rows(self.engine.width)
        self.engine.bind(self.rows.array)
        self.warm_games: Floats = np.empty((0, 3))
        self.live: Live | None = None
        self.quick: Live | None = None  # the same, if a game needs only its players and score
        self._ledger = Ledger()

    def adopt(self, rule: Rule) -> None:
        """Go on under changed parameters, if they describe the same rows."""
        engine = Engine(rule.kind, rule.settings)
        old = self.rule.kind, self.engine.width, self.rule.periods, self.rule.layout
        if (rule.kind, engine.width, rule.periods, rule.layout) != old:
            raise ValueError(
                "these parameters differ too much from the fitted ones: call fit again"
            )
        self.end_live()
        self.rule, self.engine = rule, Engine(rule.kind, rule.settings, self.engine.shared)
        self.engine.bind(self.rows.array)

    @property
    def ledger(self) -> Ledger:
        """With the games from `update` entered."""
        if self.live is not None and self.live.waiting:
            a, b, score, times = self.live.collect().T
            times = np.where(np.isnan(times), UNTIMED, times)
            first, second = (self.roster.text(side.astype(np.intp)) for side in (a, b))
            prints = fingerprints(first, second, score, times)
            timed = np.count_nonzero(times > UNTIMED)
            self._ledger = self._ledger.after(prints, prints, times, len(prints), int(timed))
        return self._ledger

    @property
    def games(self) -> int:
        return self._ledger.games + (self.live.waiting if self.live else 0)

    @property
    def dated(self) -> bool | None:
        return self._ledger.dated

    @dated.setter
    def dated(self, dated: bool | None) -> None:
        self._ledger = replace(self._ledger, dated=dated)

    def begin_live(self) -> Live:
        roster, rule = self.roster, self.rule
        if self.live is None:
            self.live = Live(
                self.engine, roster.table, roster.counts.array, roster.last_played.array
            )
        elif self.live.full:
            self._ledger = self.ledger
        if rule.periods is None and not rule.needs and not self.warming_up:
            self.quick = self.live
        return self.live

    def end_live(self) -> None:
        self._ledger, self.live, self.quick = self.ledger, None, None

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Undo the block's changes if it fails. Rows are kept as they are first touched."""
        self.end_live()
        size, ledger, warm_games = self.roster.size, self._ledger, self.warm_games
        memory = self.engine.shared.copy()
        if self.warming_up:  # its end revises players that this call may not touch
            self.rows.keep(np.arange(size))
        try:
            yield
        except BaseException:
            self.rows.roll_back()
            self.roster.roll_back(size)
            self.engine.shared[:] = memory
            self._ledger, self.warm_games = ledger, warm_games
            raise
        self.rows.commit()
        self.roster.commit()

    @property
    def warming_up(self) -> bool:
        return self.rule.warm_up is not None and len(self.warm_games) < self.rule.warm_up[0]

    def rate(self, batches: Iterable[Batch], trace: Trace | None = None) -> None:
        """Number, count and start players on this thread, while another runs the rule."""
        intake, recorder, behind = Intake(self.roster), Recorder(self._ledger), Behind()
        first_fit = not self.roster.size
        try:
            for batch in recorder.watch(batches):
                self.rule.check(batch.columns)
                done = recorder.games - len(batch)
                columns = kernel_columns(self.rule, self._ledger, batch, done)
                games = intake.take(batch)
                self._prepare(games, behind)
                behind.call(partial(self._play, games, columns, done, trace))
            behind.finish()
        finally:
            behind.stop()
        intake.finish()
        if first_fit:
            self.rows.trim(self.roster.size)
            self.engine.bind(self.rows.array)
        self._ledger = recorder.ledger()

    def _prepare(self, games: Numbered, behind: Behind) -> None:
        """No batch before this one has these rows, so the rule can run on meanwhile."""
        newcomers, count = games.newcomers, len(games.newcomers.places)
        if games.first + count > len(self.rows.array):
            behind.finish()  # the rows are about to move
        self.rows.keep(games.returning)
        if count:
            likely = len(newcomers.batch.names.players)
            self.welcome(games.first, count, newcomers.names, newcomers.stated_ratings(), likely)

    def _play(
        self, games: Numbered, columns: dict[str, Array], done: int, trace: Trace | None
    ) -> None:
        size = len(games.a)
        expected = np.empty(size) if trace else None
        standings = np.empty((size, 4, 2)) if trace and trace.standings else None
        warm = min(self.rule.warm_up[0] - len(self.warm_games), size) if self.rule.warm_up else 0
        for start, stop in ((0, warm), (warm, size)) if warm > 0 else ((0, size),):
            part = slice(start, stop)
            outputs = (None if out is None else out[part] for out in (expected, standings))
            some = {name: column[part] for name, column in columns.items()}
            played = self.engine.play(games.a[part], games.b[part], some, *outputs)
            if played < stop - start:
                raise self.diverged(self._ledger.games + done + start + played)
            if warm > 0 and not start:
                self.note_warm_games(games.a[part], games.b[part], some["score"])
        if trace and expected is not None:
            trace.receive(games, done, expected, standings)

    def diverged(self, games: int) -> DivergedError:
        return DivergedError(f"the model diverged at game {games + 1:,}; {self.rule.remedy}")

    def note_warm_games(self, a: Any, b: Any, score: Any) -> None:
        assert self.rule.warm_up is not None
        self.warm_games = np.vstack((self.warm_games, np.column_stack((a, b, score))))
        if not self.warming_up:
            _impose(self.rows.array, 0, self.rule.warm_up[1](self.warm_games))

    def welcome(
        self,
        first: int,
        count: int,
        names: Callable[[], Text],
        stated: Array | None,
        likely: int = 0,
    ) -> None:
        """Start the rows of newcomers."""
        if first + count > len(self.rows.array):
            self.rows.reserve(first + count, likely)
            self.engine.bind(self.rows.array)
        numbers = np.arange(first, first + count, dtype=np.int32)
        self._start(self.engine, self.rows.array, numbers, numbers, names, stated)

    def _start(
        self,
        engine: Engine,
        array: Floats,
        rows: Codes,
        numbers: Codes,
        names: Callable[[], Text],
        stated: Array | None,
    ) -> None:
        engine.start(rows, numbers, self.rule.starts.ratings(len(rows), names, stated))
        if self.rule.given is not None:
            column, values = self.rule.given
            _impose(array[rows[0] :], column, values(names()))

    def last_period(self) -> float:
        return last_period(self.rule, self._ledger_for_periods())

    def _ledger_for_periods(self) -> Ledger:
        """Entering live games takes a while, and only periods depend on them."""
        return self._ledger if self.rule.periods is None else self.ledger

    def expect(
        self,
        batch: Batch,
        a: Codes,
        b: Codes,
        strangers: Newcomers,
        standings: Floats | None = None,
    ) -> Floats:
        engine, size = self.engine, self.roster.size
        if count := len(strangers.places):  # they get rows in a copy of the ones that are needed
            needed, codes = np.unique(np.concatenate((a, b)), return_inverse=True)
            a, b = codes.astype(np.int32).reshape(2, -1)
            rows = np.empty((len(needed), engine.width))
            rows[:-count] = self.rows.array[needed[needed < size]]
            engine = Engine(self.rule.kind, self.rule.settings, engine.shared)
            engine.bind(rows)
            last = np.arange(len(rows) - count, len(rows), dtype=np.int32)
            stated = strangers.stated_ratings()
            self._start(engine, rows, last, np.full_like(last, -1), strangers.names, stated)
        expected = np.empty(len(a))
        columns = kernel_columns(self.rule, self._ledger_for_periods(), batch, None)
        engine.expect(a, b, columns, expected, standings)
        return expected

    def standings(self, numbers: Codes) -> Floats:
        return self.engine.show(numbers, {"period": np.full(len(numbers), self.last_period())})

    def closed_rows(self) -> Floats:
        """A copy of the rows as they would stand if the last period ended now."""
        rows, numbers = (
            self.rows.array[: self.roster.size].copy(),
            np.arange(self.roster.size, dtype=np.int32),
        )
        engine = Engine(self.rule.kind, self.rule.settings, self.engine.shared)
        engine.bind(rows)
        # A game against oneself brings a row up to date and changes nothing else.
        period = np.full(len(rows), self.last_period() + SO_FAR)
        engine.play(numbers, numbers, {"score": np.zeros(len(rows)), "period": period})
        return rows

    def snapshot(self) -> Snapshot:
        values, arrays = self.ledger.snapshot()
        arrays |= self.roster.snapshot()
        rows = self.rows.array[: self.roster.size]
        return values, arrays | {
            "rows": rows,
            "memory": self.engine.shared,
            "warm": self.warm_games,
        }

    @classmethod
    def restore(cls, rule: Rule, values: dict[str, Any], arrays: dict[str, Array]) -> "State":
        state = cls(rule)
        state.engine = Engine(rule.kind, rule.settings, arrays["memory"])
        state.roster = Roster.restore(arrays)
        state.rows = Rows.holding(arrays["rows"], (state.roster.size, state.engine.width))
        state.engine.bind(state.rows.array)
        state.warm_games = arrays["warm"]
        state._ledger = Ledger.restore(values, arrays)
        return state


def _impose(rows: Floats, column: int, values: Floats) -> None:
    target = rows[: len(values), column : column + values.shape[1]]
    np.copyto(target, values, where=~np.isnan(values))
