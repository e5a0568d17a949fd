"""What every model of players offers once it is fitted."""

from abc import abstractmethod
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from fastmelo import metrics
from fastmelo._core.text import Text
from fastmelo.arrays import Array, Codes, Floats
from fastmelo.errors import LogError, NotFittedError, a_few, warn
from fastmelo.games.batch import Batch
from fastmelo.games.players import Names
from fastmelo.games.times import read_times, shown_times
from fastmelo.games.values import read_neutral
from fastmelo.io.stream import open_log
from fastmelo.models.estimator import Estimator
from fastmelo.models.roster import Newcomers, Roster, look_up

if TYPE_CHECKING:
    import pandas as pd

CAUTION = 2  # deviations taken off a rating to rank it, so that three lucky games do not lead
MAX_MATRIX_PLAYERS = 20_000
_MATRIX_CELLS = 1 << 20  # predicted at a time


class PlayerModel(Estimator):
    """`X` is any log that `read_games` takes, with the same options, or pairs of players."""

    _has_deviations = False

    @abstractmethod
    def fit(self, X: Any, y: Any = None, **options: Any) -> Self:
        """Forget everything, and rate a log. `y` is each first player's score, if `X` has none."""

    @property
    @abstractmethod
    def n_games_(self) -> int: ...

    @property
    @abstractmethod
    def _roster(self) -> Roster: ...

    @property
    @abstractmethod
    def _dated(self) -> bool | None:
        """Whether times are dates or an index; None if there have been none."""

    @abstractmethod
    def _standings(self, numbers: Codes) -> Floats:
        """Each player's rating and deviation; the deviation is NaN in a model that has none."""

    @abstractmethod
    def _expected(self, batch: Batch, a: Codes, b: Codes, strangers: Newcomers) -> Floats: ...

    def _all_standings(self) -> Floats:
        return self._standings(np.arange(self._roster.size, dtype=np.int32))

    def _not_fitted(self) -> NotFittedError:
        return NotFittedError(f"this {type(self).__name__} has seen no games: call fit first")

    @property
    def players_(self) -> Array:
        """The names, in the order they were first rated."""
        return np.array(self._roster.text().strings(), object)

    @property
    def n_players_(self) -> int:
        return self._roster.size

    @property
    def ratings_(self) -> Floats:
        """The rating of each of `players_`."""
        return self._all_standings()[:, 0].copy()

    def rating(self, player: Any) -> float:
        return float(self._standings(np.array([self._roster.find(player)], np.int32))[0, 0])

    def predict(self, X: Any, *, neutral: Any = None, time: Any = None, **options: Any) -> Floats:
        """The first player's expected score in every row, played or not.

        `neutral` and `time` are one value, a value for each row, or a column's name. A player
        that the model has not seen is a newcomer.
        """
        return self._predict(self._fixtures(X, neutral, time, options))

    def predict_proba(self, X: Any, **options: Any) -> Floats:
        """The expected scores of the second player and of the first."""
        expected = self.predict(X, **options)
        return np.column_stack((1 - expected, expected))

    def score(self, X: Any, y: Any = None, **options: Any) -> float:
        """Minus the log loss of `predict`, draws included."""
        batch = open_log(X, y, options, dated=self._dated).whole()
        return -metrics.log_loss(batch.score, self._predict(batch), batch.columns.get("weight"))

    def leaderboard(self, min_games: int = 0) -> "pd.DataFrame":
        """Players with at least `min_games`, best first."""
        import pandas as pd

        return pd.DataFrame(self.ranking(min_games), copy=False)

    def ranking(
        self, min_games: int = 0, caution: float = 0, top: int | None = None
    ) -> dict[str, Any]:
        """The leaderboard as plain columns, by rating less `caution` deviations."""
        roster = self._roster
        wins, draws, losses = roster.counts.array[: roster.size].T.astype(np.int64)
        games = wins + draws + losses
        numbers = np.flatnonzero(games >= min_games).astype(np.int32)
        rating, deviation = self._standings(numbers).T
        keys = caution * deviation - rating if caution and self._has_deviations else -rating
        order = np.arange(len(keys))
        if top is not None and 0 < top < len(keys):
            order = np.flatnonzero(keys <= np.partition(keys, top - 1)[top - 1])
        order = order[np.argsort(keys[order], kind="stable")][:top]
        numbers = numbers[order]
        columns: dict[str, Any] = {
            "player": roster.text(numbers).strings(),
            "rating": rating[order],
        }
        if self._has_deviations:
            columns["deviation"] = deviation[order]
        tallies = {"games": games, "wins": wins, "draws": draws, "losses": losses}
        columns |= {name: counts[numbers] for name, counts in tallies.items()}
        if self._dated is not None:
            columns["last_played"] = shown_times(roster.last_played.array[numbers, 0], self._dated)
        return columns

    def matchups(self, players: Iterable[Any] | None = None) -> "pd.DataFrame":
        """The expected score of each row's player against each column's, on neutral ground."""
        roster = self._roster
        chosen = None if players is None else several(players)
        size = roster.size if chosen is None else len(chosen)
        if size > MAX_MATRIX_PLAYERS:
            raise ValueError(
                f"{size:,} players are too many for a matrix (the limit is"
                f" {MAX_MATRIX_PLAYERS:,}); choose some with players="
            )
        numbers = np.array(
            range(size) if chosen is None else list(map(roster.find, chosen)), np.int32
        )
        matrix, step = np.empty((size, size)), max(_MATRIX_CELLS // max(size, 1), 1)
        for start in range(0, size, step):
            rows = numbers[start : start + step]
            a, b = np.repeat(rows, size), np.tile(numbers, len(rows))
            batch = Batch({"a": a, "b": b, "neutral": np.ones(len(a), np.uint8)}, Names())
            expected = self._expected(batch, a, b, Newcomers(batch, np.empty(0, np.intp)))
            matrix[start : start + step] = expected.reshape(len(rows), size)
        import pandas as pd

        names = roster.text(numbers).strings()
        return pd.DataFrame(matrix, index=names, columns=names, copy=False)

    def _fixtures(self, X: Any, neutral: Any, time: Any, options: dict[str, Any]) -> Batch:
        texts = isinstance(X, tuple | list) and len(X) == 2 and set(map(type, X)) == {str}
        if texts and (self._roster.table.find(Text.of(X)) >= 0).any():  # players, not paths
            raise LogError(f"expected a list of pairs, as in [{tuple(X)}]")
        # A string is a column's name, unless it starts like a date.
        named: dict[str, Any] = {"neutral": neutral} if isinstance(neutral, str) else {}
        if time is False or (isinstance(time, str) and not time[:1].isdigit()):
            named["time"] = time
        log = open_log(X, None, options | named, fixtures=True, dated=self._dated)
        batch = log.whole()
        if neutral is not None and "neutral" not in named:
            batch = batch.with_columns(neutral=_for_each(read_neutral(neutral), batch, "neutral"))
        if time is not None and "time" not in named:
            times, dated = read_times(time, self._dated)
            batch = Batch(
                batch.columns | {"time": _for_each(times, batch, "time")}, batch.names, bool(dated)
            )
        return batch

    def _predict(self, batch: Batch) -> Floats:
        return self._expected(batch, *self._look_up(batch))

    def _look_up(self, batch: Batch) -> tuple[Codes, Codes, Newcomers]:
        a, b, strangers = look_up(self._roster, batch)
        if len(strangers.places):
            warn(f"unseen players are taken for newcomers: {a_few(strangers.names().strings())}")
        return a, b, strangers


def several(players: Any) -> list[Any]:
    """One player, or any collection of them, as a list."""
    single = isinstance(players, str | bytes) or not isinstance(players, Iterable)
    return [players] if single else list(players)


def _for_each(values: Array, batch: Batch, name: str) -> Array:
    if len(values) not in (1, len(batch)):
        raise LogError(f"{name} has {len(values)} values, but there are {len(batch)} rows")
    return np.broadcast_to(values, len(batch)).copy()
