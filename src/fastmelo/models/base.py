"""What every model of players offers once it is fitted."""

import copy
from abc import abstractmethod
from collections.abc import Iterable, Mapping
from datetime import timedelta
from typing import TYPE_CHECKING, Any, Protocol, Self, Unpack

import numpy as np

from fastmelo import metrics
from fastmelo._core.text.column import Text
from fastmelo.arrays import Array, Codes, Floats
from fastmelo.errors import ONLY_DUELS, LogError, a_few, warn
from fastmelo.games.batch import Batch, Newcomers
from fastmelo.games.columns import column_of
from fastmelo.games.parse.dates import UNREADABLE, read_date
from fastmelo.games.parse.names import Names, several
from fastmelo.games.parse.numbers import read_neutral
from fastmelo.games.parse.times import read_times, shown_times
from fastmelo.io.options import ReadOptions
from fastmelo.io.stream import Log, open_log
from fastmelo.models import standing
from fastmelo.models.draws import framed, outcomes, running_draws, typical_draws
from fastmelo.models.estimator import Estimator, locked
from fastmelo.models.players import RESULTS, Players
from fastmelo.models.refits import refitted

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
    def mean_loss(self) -> float: ...

    @property
    def skipped(self) -> dict[str, int]: ...

    def estimates(self, numbers: Codes) -> Floats:
        """Each player's rating and deviation; the deviation is NaN in a model that has none."""

    def expect(
        self,
        batch: Batch,
        a: Codes,
        b: Codes,
        strangers: Newcomers,
        draws: Floats | None = None,
        estimates: Floats | None = None,
    ) -> Floats:
        """Strangers are numbered after the last player.

        `draws` receives the chance of one, or NaN; `estimates`, those of both players.
        """

    def rename(self, old: Any, new: Any) -> None: ...

    def snapshot(self) -> dict[str, Any]: ...


class PlayerModel(Estimator):
    """A model that knows players by name."""

    _has_deviations = False
    _has_rank_ranges = False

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
            See `ReadOptions`. Whatever the source, `neutral`, `time` and `context` may also be one
            value, or a value for each row.

        Returns
        -------
        ndarray
            The first player's expected score. If each player of a contest has a row, it is its
            side's expected share of the other sides beaten.

        Examples
        --------
        >>> import fastmelo as fm
        >>> model = fm.Elo(advantage=50).fit([("ann", "bo", 1)])
        >>> model.predict([("ann", "bo"), ("ann", "bo")], neutral=[False, True]).round(2)
        array([0.61, 0.54])
        """
        log, batch = self._open_fixtures(X, options)
        expected = self._predict(batch)
        return (
            expected
            if batch.lineups is None
            else log.by_row(expected[:, None], batch.lineups)[:, 0]
        )

    @locked
    def predict_outcomes(self, X: Any, **options: Unpack[ReadOptions]) -> "pd.DataFrame":
        """Give the chances of a win, a draw and a loss in every row of a log.

        A model that has seen no draw gives none.

        Parameters
        ----------
        X : log
            As for `predict`.
        **options
            As for `predict`.

        Returns
        -------
        DataFrame
            `win`, `draw` and `loss`, for the first player. `predict` gives `win + draw / 2`.

        Examples
        --------
        >>> import fastmelo as fm
        >>> model = fm.Elo().fit([("ann", "bo", 0.5), ("ann", "bo", 1)])
        >>> model.predict_outcomes([("ann", "bo")]).round(2)
            win  draw  loss
        0  0.38  0.33  0.29
        """
        return framed(self._outcomes(self._fixtures(X, options)), metrics.OUTCOMES, X)

    @locked
    def fit_predict_outcomes(
        self, X: Any, y: Any = None, sample_weight: Any = None, **options: Unpack[ReadOptions]
    ) -> "pd.DataFrame":
        """Fit, and return each game's three chances as they stood before the game.

        A model that fits all games at once is refitted ten times, on earlier games only.

        Parameters
        ----------
        X, y, sample_weight
            As for `fit`.
        **options
            See `ReadOptions`.

        Returns
        -------
        DataFrame
            `win`, `draw` and `loss`, in input order: for a file, a row for each game; for a table
            in memory, one for each of its rows, NaN where that was not a game.

        Examples
        --------
        >>> import fastmelo as fm
        >>> fm.Elo().fit_predict_outcomes([("ann", "bo", 0.5), ("ann", "bo", 1)])
            win  draw  loss
        0  0.50   0.0  0.50
        1  0.25   0.5  0.25
        """
        chances = self._fit_outcomes(self._open(X, y, sample_weight, options))
        return framed(chances, metrics.OUTCOMES, X)

    def leaderboard(
        self,
        min_games: int = 0,
        *,
        provisional: int | None = None,
        inactive: float | timedelta | None = None,
        context: str | None = None,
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
        context : str, optional
            Lists those who have played in this context, by their strength there, and adds the
            column `context_games`. Only `MElo` learns contexts.

        Returns
        -------
        DataFrame
            `player`, `rating`, `deviation` if the model has it, `games`, `wins`, `draws`, `losses`,
            `last_played` if the log has times, `rank` and `status`. A status is "ranked",
            "provisional" or "inactive", and only the ranked have a rank. If the players fall
            into groups that never meet, `group` has the numbers of `components_`. `BradleyTerry`
            and `BatchMElo` add `rank_lower` and `rank_upper`, the best and the worst rank that the
            players' 95% intervals allow.

        Examples
        --------
        >>> import fastmelo as fm
        >>> fm.Elo().fit([("ann", "bo", 0)]).leaderboard()
          player  rating  games  wins  draws  losses  rank  status
        0     bo  1516.0      1     1      0       0     1  ranked
        1    ann  1484.0      1     0      0       1     2  ranked
        """
        limits: dict[str, Any] = {"provisional": provisional, "inactive": inactive}
        return as_table(self._ranking(min_games, context=context, **limits))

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
        fitted, numbers = self._fitted(), self._numbers(players)
        size, nobody = len(numbers), Newcomers(0, lambda: Text.of([]))
        matrix, step = np.empty((size, size)), max(_MATRIX_CELLS // max(size, 1), 1)
        for start in range(0, size, step):
            rows = numbers[start : start + step]
            a, b = np.repeat(rows, size), np.tile(numbers, len(rows))
            batch = Batch({"a": a, "b": b, "neutral": np.ones(len(a), np.uint8)}, Names())
            matrix[start : start + step] = fitted.expect(batch, a, b, nobody).reshape(-1, size)
        return self._labelled(matrix, numbers)

    def _numbers(self, players: Iterable[Any] | None) -> Codes:
        """Of the players of a matrix."""
        known, chosen = self._fitted().players, None if players is None else several(players)
        size = known.size if chosen is None else len(chosen)
        if size > MAX_MATRIX_PLAYERS:
            raise ValueError(
                f"{size:,} players are too many for a matrix (the limit is"
                f" {MAX_MATRIX_PLAYERS:,}); choose some with players="
            )
        return np.array(range(size) if chosen is None else list(map(known.find, chosen)), np.int32)

    def _labelled(self, matrix: Floats, numbers: Codes) -> "pd.DataFrame":
        import pandas as pd

        names = self._fitted().players.text(numbers).strings()
        return pd.DataFrame(matrix, index=names, columns=names, copy=False)

    def _estimates(self, numbers: Codes | None = None) -> Floats:
        """The rating and deviation shown for these players, or for all."""
        fitted = self._fitted()
        return fitted.estimates(
            np.arange(fitted.players.size, dtype=np.int32) if numbers is None else numbers
        )

    def _unrated(self) -> Self:
        """A copy that can predict before any game, if such a model can."""
        raise self._not_fitted()

    def _contexts(self) -> list[str]:
        return []

    def _in_context(self, context: Any) -> tuple[Array, Floats]:
        """Each player's games there, and its rating and deviation there."""
        raise ValueError(f"{type(self).__name__} does not learn contexts; MElo does")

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
        self,
        min_games: int = 0,
        top: int | None = None,
        ranked: bool = False,
        context: Any = None,
        **limits: Any,
    ) -> dict[str, Any]:
        """The leaderboard as plain columns; with `ranked`, only those players, if there are any."""
        players, dated = self._roster()
        games, status = self._statuses(**limits)
        listed, there = games >= min_games, None if context is None else self._in_context(context)
        if there is not None:
            listed &= there[0] > 0
        if ranked and (leading := listed & (status == standing.RANKED)).any():
            listed = leading
        numbers = np.flatnonzero(listed).astype(np.int32)
        estimates = self._estimates if there is None else there[1].__getitem__
        rating, deviation = (estimates(numbers) if len(numbers) else np.empty((0, 2))).T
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
        if there is not None:
            columns["context_games"] = there[0][numbers]
        if dated is not None:
            columns["last_played"] = shown_times(players.last_played.named[numbers], dated)
        columns["rank"] = standing.ranks(rating[order], status[order])
        if self._has_rank_ranges:
            ends = standing.rank_ranges(rating, deviation, status)
            columns["rank_lower"], columns["rank_upper"] = (end[order] for end in ends)
        columns["status"] = np.array(standing.STATUSES, object)[status[order]].tolist()
        groups = players.components()[numbers]
        if len(met := groups[games[numbers] > 0]) and np.ptp(met):
            columns["group"] = groups
        return columns

    def _score(self, log: Log) -> float:
        if (batch := log.whole()).lineups is not None:
            raise LogError(ONLY_DUELS)
        return -metrics.log_loss(batch.score, self._predict(batch), batch.columns.get("weight"))

    def _snapshot(self) -> dict[str, Any]:
        return self._fitted().snapshot()

    def _fixtures(self, X: Any, given: Mapping[str, Any]) -> Batch:
        """Of two single players."""
        if (batch := self._open_fixtures(X, given)[1]).lineups is not None:
            raise LogError(ONLY_DUELS)
        return batch

    def _open_fixtures(self, X: Any, given: Mapping[str, Any]) -> tuple[Log, Batch]:
        options, reading = dict(given), self._reading(fitted=True)
        texts = isinstance(X, tuple | list) and len(X) == 2 and set(map(type, X)) == {str}
        if texts and (self._fitted().players.table.find(Text.of(X)) >= 0).any():  # not paths
            raise LogError(f"expected a list of pairs, as in [{tuple(X)}]")
        # Values are added afterwards, since the reader takes none for a file.
        neutral = None if isinstance(options.get("neutral"), str) else options.pop("neutral", None)
        time = None if _names_column(options.get("time")) else options.pop("time", None)
        context = None if self._is_column(X, options.get("context")) else options.pop("context")
        batch = (log := open_log(X, None, options, fixtures=True, **reading)).whole()
        if context is not None:
            values = [context] if np.ndim(context) == 0 else list(context)
            names = Names(batch.names.players, copy.deepcopy(batch.names.labels))  # not those of X
            codes = _for_each(
                np.maximum(names.labels.encode(column_of(values)), -1), batch, "context"
            )
            batch = Batch(batch.columns | {"context": codes}, names, batch.dated)
        return log, self._placed(batch, neutral, time)

    def _placed(self, batch: Batch, neutral: Any, time: Any) -> Batch:
        """With a venue and a time, each None, one value, or a value for each game."""
        if neutral is not None:
            batch = batch.with_columns(neutral=_for_each(read_neutral(neutral), batch, "neutral"))
        if time is not None:
            times, dated = read_times(time, self._fitted().dated)
            columns = batch.columns | {"time": _for_each(times, batch, "time")}
            batch = Batch(columns, batch.names, bool(dated))
        return batch

    def _is_column(self, X: Any, context: Any) -> bool:
        """A string is a column's name, unless it is a known context or `X` is bare pairs."""
        if not isinstance(context, str):
            return context is None or context is False
        pairs = isinstance(X, list | tuple | np.ndarray) and len(X) and np.ndim(X[0]) == 1
        return not pairs and context not in self._contexts()

    def _outcomes(self, batch: Batch, estimates: Floats | None = None) -> Floats:
        fitted, draws = self._fitted(), np.full(len(batch), np.nan)
        expected = fitted.expect(batch, *self._look_up(batch), draws, estimates)
        if np.isnan(draws[:1]).any():
            results = fitted.players.results.sum(axis=0, dtype=float)
            drawn = fitted.games * results[1] / max(results.sum(), 1)
            draws = typical_draws(expected, drawn, fitted.games, fitted.mean_loss)
        return outcomes(expected, draws)

    def _fit_outcomes(self, log: Log) -> Floats:
        games = log.games()
        order, ordered = games._batch.time_order(), games.sorted()
        expected = refitted(self, ordered)
        chances = outcomes(expected, running_draws(expected, ordered.score, ordered.weight))
        chances = log.in_input_order(chances, order)
        self.fit(games)
        return chances

    def _predict(self, batch: Batch) -> Floats:
        return self._fitted().expect(batch, *self._look_up(batch))

    def _look_up(self, batch: Batch) -> tuple[Codes, Codes, Newcomers]:
        a, b, strangers = self._fitted().players.look_up(batch)
        if strangers.size:
            warn(f"unseen players are taken for newcomers: {a_few(strangers.names().strings())}")
        if "context" in batch.columns and (known := self._contexts()):
            codes = np.flatnonzero(np.bincount(batch.columns["context"] + 1)[1:])
            if unseen := sorted({*batch.names.labels.text(codes).strings()} - {*known}):
                warn(f"no game had the context {a_few(unseen)}; those rated are {a_few(known)}")
        return a, b, strangers


def as_table(columns: dict[str, Any]) -> "pd.DataFrame":
    """A leaderboard, from its plain columns."""
    import pandas as pd

    for name, ranks in columns.items():
        if isinstance(ranks, np.ma.MaskedArray):
            columns[name] = pd.arrays.IntegerArray(ranks.data, np.ma.getmaskarray(ranks))
    return pd.DataFrame(columns, copy=False).astype({"player": str, "status": str})


def _names_column(time: Any) -> bool:
    """A string is a column's name, unless it is a date."""
    if not isinstance(time, str):
        return time is False
    return not time[:1].isdigit() and min(read_date(time)) == UNREADABLE


def _for_each(values: Array, batch: Batch, name: str) -> Array:
    if len(values) not in (1, len(batch)):
        raise LogError(f"{name} has {len(values)} values, but there are {len(batch)} rows")
    return np.broadcast_to(values, len(batch)).copy()
