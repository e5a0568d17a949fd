"""What every model of players offers once it is fitted."""

from abc import abstractmethod
from collections.abc import Iterable, Mapping
from datetime import timedelta
from typing import TYPE_CHECKING, Any, Protocol, Self, Unpack

import numpy as np

from fastmelo import metrics
from fastmelo._core.text.column import Text
from fastmelo.arrays import Array, Codes, Floats
from fastmelo.errors import LogError, a_few, warn
from fastmelo.games.batch import Batch, Newcomers
from fastmelo.games.parse.dates import UNREADABLE, read_date
from fastmelo.games.parse.names import Names, several
from fastmelo.games.parse.numbers import read_neutral
from fastmelo.games.parse.times import read_times, shown_times
from fastmelo.io.options import ReadOptions
from fastmelo.io.stream import Log, open_log
from fastmelo.models import standing
from fastmelo.models.estimator import Estimator, locked
from fastmelo.models.players import RESULTS, Players

if TYPE_CHECKING:
    import pandas as pd

MAX_MATRIX_PLAYERS = 20_000  # a matrix of them takes 3.2 GB
_MATRIX_CELLS = 1 << 20  # predicted at a time


class Fitted(Protocol):
    """What a model of players has once it is fitted."""

    @property
    def players(self) -> Players: ...

    @property
    def games(self) -> int: ...

    @property
    def dated(self) -> bool | None:
        """Whether times are dates or an index; None if there have been none."""

    @property
    def skipped(self) -> dict[str, int]: ...

    def estimates(self, numbers: Codes) -> Floats:
        """Each player's rating and deviation; the deviation is NaN in a model that has none."""

    def expect(self, batch: Batch, a: Codes, b: Codes, strangers: Newcomers) -> Floats:
        """Strangers are numbered after the last player."""

    def rename(self, old: Any, new: Any) -> None: ...

    def snapshot(self) -> dict[str, Any]: ...


class PlayerModel(Estimator):
    """A model that knows players by name."""

    _has_deviations = False

    @abstractmethod
    def _fitted(self) -> Fitted:
        """Raises NotFittedError if there is no fit."""

    @property
    @locked
    def players_(self) -> Array:
        """The names, in the order they were first rated."""
        return np.array(self._fitted().players.text().strings(), object)

    @property
    @locked
    def ratings_(self) -> Floats:
        """The rating of each of `players_`."""
        return self._estimates()[:, 0].copy()

    @property
    @locked
    def components_(self) -> Codes:
        """For each of `players_`, the number of its group. Ratings compare only within a group."""
        return self._fitted().players.components()

    @property
    @locked
    def n_players_(self) -> int:
        """How many players the model knows."""
        return self._fitted().players.size

    @property
    @locked
    def n_games_(self) -> int:
        """How many games it has rated."""
        return self._fitted().games

    @property
    @locked
    def skipped_(self) -> dict[str, int]:
        """How many rows of the last log were left out, by reason."""
        return dict(self._fitted().skipped)

    @locked
    def rating(self, player: Any) -> float:
        """Look up one player's rating.

        Parameters
        ----------
        player : str or int
            A player that the model knows. For any other, the error suggests who was meant.

        Returns
        -------
        float
            The rating, as on the leaderboard.

        Examples
        --------
        >>> import fastmelo as fm
        >>> fm.Elo().fit([("ann", "bo", 1)]).rating("bo")
        1484.0
        """
        return float(
            self._estimates(np.array([self._fitted().players.find(player)], np.int32))[0, 0]
        )

    @locked
    def __contains__(self, player: Any) -> bool:
        try:
            return self._has_state() and self._fitted().players.number(player) >= 0
        except LogError:  # not a possible name
            return False

    @locked
    def rename_player(self, old: Any, new: Any) -> Self:
        """Give a player a new name, with the same rating and record.

        Later logs must use the new name for its old games too, or be read with `aliases`.

        Parameters
        ----------
        old, new : str or int
            The present name, and one that no other player has.

        Returns
        -------
        self
            The model.

        Examples
        --------
        >>> import fastmelo as fm
        >>> model = fm.Elo().fit([("ann", "bo", 1)]).rename_player("ann", "anna")
        >>> "ann" in model, model.rating("anna")
        (False, 1516.0)
        """
        self._fitted().rename(old, new)
        return self

    @locked
    def predict(self, X: Any, **options: Unpack[ReadOptions]) -> Floats:
        """Predict every row of a log, played or not. The model does not change.

        Parameters
        ----------
        X : log
            Pairs of players, or anything that `read_games` takes; results are not needed. A player
            that the model has not seen is a newcomer, with a warning.
        **options
            See `ReadOptions`. Whatever the source, `neutral` and `time` may also be one value, or
            a value for each row.

        Returns
        -------
        ndarray
            The first player's expected score.

        Examples
        --------
        >>> import fastmelo as fm
        >>> model = fm.Elo(advantage=50).fit([("ann", "bo", 1)])
        >>> model.predict([("ann", "bo"), ("ann", "bo")], neutral=[False, True]).round(2)
        array([0.61, 0.54])
        """
        return self._predict(self._fixtures(X, options))

    def leaderboard(
        self,
        min_games: int = 0,
        *,
        provisional: int | None = None,
        inactive: float | timedelta | None = None,
    ) -> "pd.DataFrame":
        """List the ranked players by rating, then the provisional, then the inactive.

        Before any game, the table is empty.

        Parameters
        ----------
        min_games : int
            Leaves out players with fewer games.
        provisional : int, optional
            A player with fewer games is provisional. By default it is half of what a typical
            active player has, and at most 30.
        inactive : float or timedelta, optional
            A player who has been away for longer is inactive: in days, or in the units of a time
            that is an index. By default it is several of the log's usual breaks, and at least 400
            days. `math.inf` keeps everyone active.

        Returns
        -------
        DataFrame
            `player`, `rating`, `deviation` if the model has it, `games`, `wins`, `draws`, `losses`,
            `last_played` if the log has times, `rank` and `status`. A status is "ranked",
            "provisional" or "inactive", and only the ranked have a rank. If the players fall
            into groups that never meet, `group` has the numbers of `components_`.

        Examples
        --------
        >>> import fastmelo as fm
        >>> fm.Elo().fit([("ann", "bo", 0)]).leaderboard()
          player  rating  games  wins  draws  losses  rank  status
        0     bo  1516.0      1     1      0       0     1  ranked
        1    ann  1484.0      1     0      0       1     2  ranked
        """
        import pandas as pd

        columns = self._ranking(min_games, provisional=provisional, inactive=inactive)
        ranks = columns["rank"]
        columns["rank"] = pd.arrays.IntegerArray(ranks.data, np.ma.getmaskarray(ranks))
        return pd.DataFrame(columns, copy=False).astype({"player": str, "status": str})

    @locked
    def matchups(self, players: Iterable[Any] | None = None) -> "pd.DataFrame":
        """Predict every pairing of some players, on neutral ground.

        Parameters
        ----------
        players : list, optional
            Up to 20,000 players; by default, all.

        Returns
        -------
        DataFrame
            The expected score of each row's player against each column's.

        Examples
        --------
        >>> import fastmelo as fm
        >>> fm.Elo().fit([("ann", "bo", 1)]).matchups().round(2)
              ann    bo
        ann  0.50  0.55
        bo   0.45  0.50
        """
        fitted, chosen = self._fitted(), None if players is None else several(players)
        size = fitted.players.size if chosen is None else len(chosen)
        if size > MAX_MATRIX_PLAYERS:
            raise ValueError(
                f"{size:,} players are too many for a matrix (the limit is"
                f" {MAX_MATRIX_PLAYERS:,}); choose some with players="
            )
        found = range(size) if chosen is None else list(map(fitted.players.find, chosen))
        numbers, nobody = np.array(found, np.int32), Newcomers(0, lambda: Text.of([]))
        matrix, step = np.empty((size, size)), max(_MATRIX_CELLS // max(size, 1), 1)
        for start in range(0, size, step):
            rows = numbers[start : start + step]
            a, b = np.repeat(rows, size), np.tile(numbers, len(rows))
            batch = Batch({"a": a, "b": b, "neutral": np.ones(len(a), np.uint8)}, Names())
            matrix[start : start + step] = fitted.expect(batch, a, b, nobody).reshape(-1, size)
        import pandas as pd

        names = fitted.players.text(numbers).strings()
        return pd.DataFrame(matrix, index=names, columns=names, copy=False)

    def _estimates(self, numbers: Codes | None = None) -> Floats:
        """The rating and deviation shown for these players, or for all."""
        fitted = self._fitted()
        return fitted.estimates(
            np.arange(fitted.players.size, dtype=np.int32) if numbers is None else numbers
        )

    def _roster(self) -> tuple[Players, bool | None]:
        """The players, of whom there are none before a fit, and whether their times are dates."""
        fitted = self._fitted() if self._has_state() else None
        return (fitted.players, fitted.dated) if fitted else (Players(), None)

    @locked
    def _statuses(self, provisional: Any = None, inactive: Any = None) -> tuple[Array, Array]:
        """Each player's number of games, and index into `standing.STATUSES`."""
        players, dated = self._roster()
        games = players.games
        last_played = players.last_played.named[: players.size]
        return games, standing.statuses(games, last_played, dated, provisional, inactive)

    @locked
    def _ranking(
        self, min_games: int = 0, top: int | None = None, ranked: bool = False, **limits: Any
    ) -> dict[str, Any]:
        """The leaderboard as plain columns; with `ranked`, only those players, if there are any."""
        players, dated = self._roster()
        games, status = self._statuses(**limits)
        listed = games >= min_games
        if ranked and (leading := listed & (status == standing.RANKED)).any():
            listed = leading
        numbers = np.flatnonzero(listed).astype(np.int32)
        rating, deviation = (self._estimates(numbers) if len(numbers) else np.empty((0, 2))).T
        order, status = np.arange(len(numbers)), status[numbers]
        if top is not None and 0 < top < len(order) and not status.any():
            order = np.flatnonzero(rating >= -np.partition(-rating, top - 1)[top - 1])
        order = order[np.argsort(-rating[order], kind="stable")]
        order = order[np.argsort(status[order].astype(np.uint8), kind="stable")][:top]
        numbers = numbers[order]
        columns: dict[str, Any] = {
            "player": players.text(numbers).strings(),
            "rating": rating[order],
        }
        if self._has_deviations:
            columns["deviation"] = deviation[order]
        columns["games"], results = games[numbers], players.counts.named.take(numbers)["results"]
        columns |= {name: results[name].astype(np.int64) for name in RESULTS.names or ()}
        if dated is not None:
            columns["last_played"] = shown_times(players.last_played.named[numbers], dated)
        columns["rank"] = standing.ranks(rating[order], status[order])
        columns["status"] = np.array(standing.STATUSES, object)[status[order]].tolist()
        groups = players.components()[numbers]
        if len(met := groups[games[numbers] > 0]) and np.ptp(met):
            columns["group"] = groups
        return columns

    def _score(self, log: Log) -> float:
        batch = log.whole()
        return -metrics.log_loss(batch.score, self._predict(batch), batch.columns.get("weight"))

    def _snapshot(self) -> dict[str, Any]:
        return self._fitted().snapshot()

    def _fixtures(self, X: Any, given: Mapping[str, Any]) -> Batch:
        options, reading = dict(given), self._reading(fitted=True)
        texts = isinstance(X, tuple | list) and len(X) == 2 and set(map(type, X)) == {str}
        if texts and (self._fitted().players.table.find(Text.of(X)) >= 0).any():  # not paths
            raise LogError(f"expected a list of pairs, as in [{tuple(X)}]")
        # Values are added afterwards, since the reader takes none for a file.
        neutral = None if isinstance(options.get("neutral"), str) else options.pop("neutral", None)
        time = None if _names_column(options.get("time")) else options.pop("time", None)
        batch = open_log(X, None, options, fixtures=True, **reading).whole()
        if neutral is not None:
            batch = batch.with_columns(neutral=_for_each(read_neutral(neutral), batch, "neutral"))
        if time is not None:
            times, dated = read_times(time, reading["dated"])
            columns = batch.columns | {"time": _for_each(times, batch, "time")}
            batch = Batch(columns, batch.names, bool(dated))
        return batch

    def _predict(self, batch: Batch) -> Floats:
        return self._fitted().expect(batch, *self._look_up(batch))

    def _look_up(self, batch: Batch) -> tuple[Codes, Codes, Newcomers]:
        a, b, strangers = self._fitted().players.look_up(batch)
        if strangers.size:
            warn(f"unseen players are taken for newcomers: {a_few(strangers.names().strings())}")
        return a, b, strangers


def _names_column(time: Any) -> bool:
    """A string is a column's name, unless it is a date."""
    if not isinstance(time, str):
        return time is False
    return not time[:1].isdigit() and min(read_date(time)) == UNREADABLE


def _for_each(values: Array, batch: Batch, name: str) -> Array:
    if len(values) not in (1, len(batch)):
        raise LogError(f"{name} has {len(values)} values, but there are {len(batch)} rows")
    return np.broadcast_to(values, len(batch)).copy()
