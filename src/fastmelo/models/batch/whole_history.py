"""Every player's curve, from all games at once."""

import math
from collections.abc import Iterable
from datetime import timedelta
from typing import TYPE_CHECKING, Any

import numpy as np

from fastmelo.arrays import Array
from fastmelo.games.batch import Batch
from fastmelo.games.parse.names import several
from fastmelo.games.parse.times import read_times, shown_times
from fastmelo.io.stream import Log
from fastmelo.models import standing
from fastmelo.models.base import as_table
from fastmelo.models.batch.base import BatchModel, in_points
from fastmelo.models.batch.counting import add_results
from fastmelo.models.batch.curves import Curves, ticks_of
from fastmelo.models.batch.drifting import Drifting
from fastmelo.models.batch.pair_totals import PairCounter, Totals
from fastmelo.models.batch.regression import Levels, Regression
from fastmelo.models.estimator import locked
from fastmelo.models.parameters import PER_POINT, Span, advantage_of, real
from fastmelo.models.storage.saved import Saved

if TYPE_CHECKING:
    import pandas as pd


class WholeHistory(BatchModel[Curves]):
    """Each player's rating through time, from all the games at once.

    A later game also says how good its players were before, so this answers "who was best, and
    when". With no drift its ratings are `BradleyTerry`'s. `predict` takes each row at its own
    time, or at the end if it has none, and allows for the deviations. The leaderboard has each
    player as of its last game.

    Parameters
    ----------
    drift : float or "auto"
        The variance that a rating gains, in points² a day. Where the time is an index it is for
        each unit of that, and with no times for each game that the player plays. "auto" takes the
        drift that best explains the log, and predicts each game from the others.
    advantage : float or "auto"
        As for `MElo`.

    Attributes
    ----------
    players_ : ndarray of str
        The names, in the order they were first rated.
    ratings_ : ndarray
        The latest rating of each of `players_`.
    drift_ : float
        The drift, given or chosen.
    advantage_, advantage_deviation_, components_
        As for `BradleyTerry`.
    n_players_, n_games_ : int
        How many players and games it has rated.
    skipped_ : dict
        How many rows of the last log were left out, by reason.

    Examples
    --------
    >>> import fastmelo as fm
    >>> model = fm.WholeHistory().fit([("ann", "bo")] * 40, [1] * 20 + [0] * 20)
    >>> model.leaderboard(at=10).player[0], model.leaderboard().player[0]
    ('ann', 'bo')
    """

    _search = {"drift": Span(0.1, 1000)}, 1

    def __init__(self, drift: float | str = "auto", advantage: float | str = "auto") -> None:
        self.drift = drift
        self.advantage = advantage

    @property
    @locked
    def drift_(self) -> float:
        """The drift, given or chosen, in the units of `drift`."""
        return self._fitted().drift / PER_POINT**2

    @locked
    def history(self, players: Iterable[Any] | None = None) -> "pd.DataFrame":
        """List the curves of some players.

        Parameters
        ----------
        players : list, optional
            Whom to follow; by default, everyone.

        Returns
        -------
        DataFrame
            A row for each day on which a player played: `player`, `time`, `rating` and `deviation`.
            With no times there is a row for each game, and `game` counts them from 0.

        Examples
        --------
        >>> import fastmelo as fm
        >>> model = fm.WholeHistory(drift=2000).fit([("ann", "bo", 1), ("ann", "bo", 0)])
        >>> model.history(["ann"]).rating.round().tolist()
        [1503.0, 1497.0]
        """
        import pandas as pd

        fit = self._fitted()
        numbers = np.arange(fit.players.size, dtype=np.int32)
        if players is not None:
            numbers = np.array([*dict.fromkeys(map(fit.players.find, several(players)))], np.int32)
        sizes = np.diff(fit.starts)[numbers]
        nodes = np.arange(sizes.sum()) + (fit.starts[numbers] - sizes.cumsum() + sizes).repeat(
            sizes
        )
        names = fit.players.column(numbers.repeat(sizes))
        return pd.DataFrame({"player": names} | self._nodes(nodes), copy=False)

    def leaderboard(
        self,
        min_games: int = 0,
        *,
        provisional: int | None = None,
        inactive: float | timedelta | None = None,
        context: str | None = None,
        at: Any = None,
    ) -> "pd.DataFrame":
        """List the ranked players by rating, then the provisional, then the inactive.

        Parameters
        ----------
        min_games, provisional, inactive, context
            As for every model's `leaderboard`.
        at : date, str or number, optional
            The table as it stood at the end of this day, as judged with hindsight. Records and
            statuses are of the games until then. With no times, it is the number of a game.

        Returns
        -------
        DataFrame
            As for every model's `leaderboard`.

        Examples
        --------
        >>> import fastmelo as fm
        >>> model = fm.WholeHistory().fit([("ann", "bo", 1), ("bo", "cy", 1)], time=[1990, 2020])
        >>> model.leaderboard(at=2000).player.tolist()
        ['ann', 'bo']
        """
        if at is not None:
            then, least = self._as_of(at), max(min_games, 1)
            return then.leaderboard(
                least, provisional=provisional, inactive=inactive, context=context
            )
        return super().leaderboard(
            min_games, provisional=provisional, inactive=inactive, context=context
        )

    def peaks(self, min_games: int = 0, *, provisional: int | None = None) -> "pd.DataFrame":
        """List each player at its best, the ranked players first.

        Parameters
        ----------
        min_games, provisional
            As for `leaderboard`. Nobody is inactive here.

        Returns
        -------
        DataFrame
            `player`, the `time` (or `game`) of its peak, its `rating` and `deviation` then, all its
            `games`, `rank` and `status`.

        Examples
        --------
        >>> import fastmelo as fm
        >>> model = fm.WholeHistory().fit([("ann", "bo")] * 40, [1] * 20 + [0] * 20)
        >>> sorted(model.peaks().game)
        [0, 39]
        """
        return as_table(self._peaks(min_games, provisional))

    @locked
    def _peaks(self, min_games: int, provisional: int | None) -> dict[str, Any]:
        fit, (games, status) = self._fitted(), self._statuses(provisional, math.inf)
        nodes = fit.peaks()
        order = np.lexsort((-fit.ratings[nodes], status))
        order = order[games[order] >= min_games]
        columns = {"player": fit.players.text(order).strings()} | self._nodes(nodes[order])
        return columns | {
            "games": games[order],
            "rank": standing.ranks(fit.ratings[nodes[order]], status[order]),
            "status": np.array(standing.STATUSES, object)[status[order]].tolist(),
        }

    def _nodes(self, nodes: Array) -> dict[str, Any]:
        fit = self._fitted()
        rating, deviation = in_points(
            fit.ratings[nodes], np.sqrt(fit.variances[nodes], dtype=float)
        ).T
        if fit.dated is None:
            when: dict[str, Any] = {"game": fit.ticks[nodes].astype(np.int64)}
        else:
            when = {"time": shown_times(fit.times(nodes), fit.dated)}
        return when | {"rating": rating, "deviation": deviation}

    @locked
    def _as_of(self, at: Any) -> "WholeHistory":
        fit, then = self._fitted(), self.clone()
        times = read_times(at, bool(fit.dated))[0]
        if len(times) != 1 or np.isnan(times[0]):
            raise ValueError("at= takes one date, or one value of the log's index")
        then._state = fit.until(float(ticks_of(times, fit.dated)[0]))
        return then

    def _fit(self, log: Log) -> None:
        is_auto = isinstance(self.drift, str) and self.drift == "auto"
        drift = math.nan if is_auto else real("drift", self.drift, 0) * PER_POINT**2
        advantage = advantage_of(self.advantage) * PER_POINT
        counter, totals = log.replay(_counted)
        levels, timed = Levels(counter.players.components(), {}), counter.dated is not None
        ticks = np.arange(len(totals.a), dtype=float)
        if timed:
            ticks = ticks_of(totals.columns.pop("time"), counter.dated)
        drifting = Drifting(Regression(totals, levels, "auto", advantage), ticks, timed)
        del ticks
        with log.working() as report:
            drift = drifting.solve(drift, lambda done: report(0.9 * done))
            variances, of_features, mean_loss = drifting.assess()
        ratings, features = drifting.ratings(drift), drifting.point[drifting.nodes :]
        results = np.zeros((drifting.nodes, 3), np.uint32)
        copies = totals.columns["weight"].clip(1) if counter.weights_count else 1
        design = drifting.problem.design
        add_results(results, design.a, design.b, totals.columns["score"], copies)
        counter.players.warn_of_groups()
        self._state = Curves(
            **Curves.facts_of(counter, log),
            mean_loss=mean_loss,
            advantage=drifting.still.effects(features)[0],
            advantage_deviation=drifting.still.effects(np.sqrt(of_features))[0],
            starts=drifting.starts,
            ticks=drifting.ticks,
            ratings=ratings,
            variances=variances,
            results=results,
            drift=drift,
        )

    def _restore(self, saved: Saved) -> None:
        self._state = Curves.restore(saved)


def _counted(batches: Iterable[Batch]) -> tuple[PairCounter, Totals]:
    counter = PairCounter(kept=("time", "score", "weight"))
    return counter, counter.count(batches).with_covariates(())
