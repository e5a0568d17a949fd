"""Models that rate games one after another, a log at a time."""

from abc import abstractmethod
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from fastmelo.arrays import Array, Codes, Floats
from fastmelo.errors import warn
from fastmelo.games.batch import Batch
from fastmelo.games.table import library_of
from fastmelo.io.stream import GameStream, open_log
from fastmelo.models.base import PlayerModel, several
from fastmelo.models.estimator import Snapshot
from fastmelo.models.overlap import Overlap
from fastmelo.models.roster import Newcomers, Numbered, Roster
from fastmelo.models.rule import Rule
from fastmelo.models.state import State, Trace

if TYPE_CHECKING:
    import pandas as pd

FEATURES = ("rating_a", "rating_b", "expected")


class SequentialModel(PlayerModel):
    """A subclass stores its parameters and turns them into a `Rule`."""

    _state: State | None = None
    _stale = False  # whether a parameter has been set since the state's rule was made
    skipped_: dict[str, int]

    @abstractmethod
    def rule(self) -> Rule:
        """The parameters, checked and in the form that the kernels take."""

    def __setattr__(self, name: str, value: Any) -> None:
        if not name.startswith("_") and not name.endswith("_"):
            self._stale = True
            if self._state is not None:
                self._state.end_live()
        super().__setattr__(name, value)

    def fit(self, X: Any, y: Any = None, **options: Any) -> Self:
        rule = self.rule()
        log = open_log(X, y, options, unused=rule.unused)

        def rate(batches: Iterable[Batch]) -> State:
            state = State(rule)
            state.rate(batches)
            return state

        self._take_up(log.replay(rate), log.skipped)
        return self

    def partial_fit(self, X: Any, y: Any = None, *, overlap: str = "raise", **options: Any) -> Self:
        """Rate further games. If anything fails, the model is as it was.

        Games older than the last one rated, or a repeat of the last ones, are refused.
        `overlap="skip"` passes over those already rated, for a file that has grown;
        `overlap="rate"` rates them all, for late arrivals.
        """
        state = self._state_or_new()
        log = open_log(X, y, options, unused=state.rule.unused, dated=state.dated)

        def rate(batches: Iterable[Batch]) -> int:
            with state.transaction():
                check = Overlap(state.ledger, overlap, state.roster.size)
                state.rate(check.new_games(batches))
                for note in check.notes:
                    warn(note)
            return check.skipped

        repeated = log.replay(rate)
        self._take_up(state, log.skipped | ({"already rated": repeated} if repeated else {}))
        return self

    def fit_predict(self, X: Any, y: Any = None, **options: Any) -> Floats:
        """Fit, and return each game's expected score as it stood before the game, in input order.

        For a table in memory there is a value for every row, NaN where it was not a game.
        """
        return self._fit_traced(X, y, options, with_ratings=False)[:, 0]

    def fit_transform(self, X: Any, y: Any = None, **options: Any) -> "pd.DataFrame":
        """Fit, and return both pre-game ratings and the expected score: features with no leak."""
        return _features(self._fit_traced(X, y, options, with_ratings=True), X)

    def transform(
        self, X: Any, *, neutral: Any = None, time: Any = None, **options: Any
    ) -> "pd.DataFrame":
        """The columns of `fit_transform`, from today's ratings."""
        batch = self._fixtures(X, neutral, time, options)
        standings = np.empty((len(batch), 2, 2))
        expected = self._fitted().expect(batch, *self._look_up(batch), standings)
        return _features(np.column_stack((standings[:, :, 0], expected)), X)

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        return np.array(FEATURES, object)

    def set_output(self, *, transform: str | None = None) -> Self:
        """For scikit-learn; the features are always a pandas DataFrame."""
        return self

    def history(
        self, X: Any, y: Any = None, players: Iterable[Any] | None = None, **options: Any
    ) -> "pd.DataFrame":
        """The chosen players' ratings after each of their games, were the model fitted to `X`.

        The model itself does not change. Columns: `player`, `game` (counted from 0 in time
        order), `time` if the log has it, `rating`, and `deviation` if the model has it.
        """
        from fastmelo.models.history import history

        rule = self.rule()
        log = open_log(X, y, options, unused=rule.unused)
        return history(
            rule, log, None if players is None else several(players), self._has_deviations
        )

    @property
    def n_games_(self) -> int:
        return self._fitted().games

    @property
    def log_loss_(self) -> float:
        """The mean over all pre-game predictions so far."""
        return self._fitted().engine.log_loss

    def _fit_traced(self, X: Any, y: Any, options: dict[str, Any], with_ratings: bool) -> Floats:
        state = State(self.rule())
        log = open_log(X, y, options, unused=state.rule.unused)
        batch = log.whole()
        order = batch.time_order()
        places = _input_places(log, batch, order)
        size = log.report.rows if log.in_memory else len(batch)
        results = np.full((size, 3 if with_ratings else 1), np.nan)

        def receive(games: Numbered, done: int, expected: Floats, standings: Floats) -> None:
            part = slice(done, done + len(expected))
            rows = part if places is None else places[part]
            results[rows, -1] = expected
            if with_ratings:
                results[rows, :2] = standings[:, :2, 0]

        ordered = batch if order is None else batch.take(order)
        state.rate(ordered.pieces(), Trace(receive, with_ratings))
        self._take_up(state, log.skipped)
        return results

    def _take_up(self, state: State, skipped: dict[str, int]) -> None:
        self.__dict__.update(_state=state, _stale=False, skipped_=skipped)

    def _has_state(self) -> bool:
        return self._state is not None

    def _state_or_new(self) -> State:
        return self._fitted() if self._has_state() else State(self.rule())

    def _fitted(self) -> State:
        if self._state is None:
            raise self._not_fitted()
        if self._stale:
            self._state.adopt(self.rule())
            self._stale = False
        return self._state

    @property
    def _roster(self) -> Roster:
        return self._fitted().roster

    @property
    def _dated(self) -> bool | None:
        return self._fitted().dated

    def _standings(self, numbers: Codes) -> Floats:
        return self._fitted().standings(numbers)

    def _expected(self, batch: Batch, a: Codes, b: Codes, strangers: Newcomers) -> Floats:
        return self._fitted().expect(batch, a, b, strangers)

    def _snapshot(self) -> Snapshot:
        values, arrays = self._fitted().snapshot()
        return values | {"skipped": self.skipped_}, arrays

    def _restore(self, values: dict[str, Any], arrays: dict[str, Array]) -> None:
        self._take_up(State.restore(self.rule(), values, arrays), values["skipped"])


def _input_places(log: GameStream, batch: Batch, order: Array | None) -> Array | None:
    """The output row of each game in time order, or None if that is its own place."""
    if not log.in_memory or log.report.rows == len(batch):
        return order
    rows = log.whole(number_rows=True).columns["row"]
    return rows if order is None else rows[order]


def _features(values: Floats, X: Any) -> "pd.DataFrame":
    import pandas as pd

    index = X.index if library_of(X) == "pandas" and len(X) == len(values) else None
    return pd.DataFrame(values, index=index, columns=list(FEATURES), copy=False)
