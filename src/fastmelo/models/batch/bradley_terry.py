"""The order-free fit of the Elo curve."""

import math
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, Self, Unpack

import numpy as np
from scipy.special import ndtr

from fastmelo.arrays import Array, Floats
from fastmelo.errors import LogError, a_few, quoted
from fastmelo.games.fields import EXTRA
from fastmelo.games.parse.names import player_name, several
from fastmelo.io.options import ReadOptions
from fastmelo.io.stream import Log
from fastmelo.models.batch.base import BatchModel
from fastmelo.models.batch.covariance import Covariance, Noise, covariance_of
from fastmelo.models.batch.pair_totals import PairCounter, Totals
from fastmelo.models.batch.regression import Levels, Regression
from fastmelo.models.batch.table_fit import TableFit
from fastmelo.models.estimator import locked
from fastmelo.models.parameters import DEFAULT_RATING, PER_POINT, Span, advantage_of, real
from fastmelo.models.players import Players
from fastmelo.models.storage.saved import Saved

if TYPE_CHECKING:
    import pandas as pd

MAX_COVARIATES = 100  # each game holds a number for each, and they are all multiplied in pairs


class Comparison(NamedTuple):
    """What `BradleyTerry.compare` finds.

    Attributes
    ----------
    difference : float
        The first player's rating less the second's.
    deviation : float
        The standard error of that difference.
    superiority : float
        The chance that the first is truly the stronger.

    Examples
    --------
    >>> import fastmelo as fm
    >>> model = fm.BradleyTerry(l2=0).fit([("ann", "bo")] * 4, [1, 1, 1, 0])
    >>> round(model.compare("ann", "bo").difference)
    191
    """

    difference: float
    deviation: float
    superiority: float


class Solved(NamedTuple):
    regression: Regression
    point: Floats
    vectors: Floats
    cycle_gain: float = 0.0  # the held-out loss that the cycles save


class BradleyTerry(BatchModel[TableFit]):
    """The ratings that best explain all the games at once, for players who do not change.

    Ratings are on the Elo scale, with mean 1500 unless there are anchors. A whole-number weight
    counts as that many games. Deviations allow for draws, and for the log's `group` if it has one.

    Parameters
    ----------
    l2 : float or "auto"
        "auto" adds about two drawn games to each player, against those that it met, which keeps an
        unbeaten player finite. A number is instead the precision of a Gaussian prior on each
        rating, in logits; 0 gives the maximum-likelihood fit.
    advantage : float or "auto"
        As for `MElo`.
    anchors : mapping, optional
        Ratings that are given, by player. One sets the level of its group; several also bind the
        gaps between them. Deviations are then against the anchors, and not the mean.

    Attributes
    ----------
    players_ : ndarray of str
        The names, in the order they were first rated.
    ratings_ : ndarray
        The rating of each of `players_`.
    advantage_, advantage_deviation_ : float
        The first player's advantage in rating points, given or learned, and its standard error.
    coef_, coef_deviation_ : Series
        The rating points that one unit of each covariate is worth, and their standard errors.
    components_ : ndarray of int
        For each player, the number of its group of players linked by games.
    n_players_, n_games_ : int
        How many players and games it has rated.
    skipped_ : dict
        How many rows of the last log were left out, by reason.

    Examples
    --------
    >>> import fastmelo as fm
    >>> fm.BradleyTerry(l2=0).fit([("ann", "bo")] * 4, [1, 1, 1, 0]).ratings_.round()
    array([1595., 1405.])
    """

    _has_rank_ranges = True
    _uses_folds = False
    _search = {"l2": Span(0.01, 30)}, 2

    def __init__(
        self,
        l2: float | str = "auto",
        advantage: float | str = "auto",
        anchors: Mapping[Any, float] | None = None,
    ) -> None:
        self.l2 = l2
        self.advantage = advantage
        self.anchors = anchors

    @locked
    def fit(
        self,
        X: Any,
        y: Any = None,
        sample_weight: Any = None,
        *,
        covariates: Iterable[str] | None = None,
        **options: Unpack[ReadOptions],
    ) -> Self:
        """Forget everything, and learn from a log. If that fails, the model is as it was.

        Parameters
        ----------
        X : log
            Anything that `read_games` takes, or pairs of players.
        y : array-like, optional
            Each first player's score. If `X` has results too they must agree; `score=` overrules.
        sample_weight : array-like, optional
            The name that scikit-learn uses for `weight`.
        covariates : list of str, optional
            Columns of numbers that may favour the first player, such as how much longer its answer
            was. The ratings are then those with every covariate at 0. `predict` uses the columns
            where its log has them.
        **options
            See `ReadOptions`.

        Returns
        -------
        self
            The fitted model.

        Examples
        --------
        >>> import fastmelo as fm
        >>> log = {"a": ["ann"] * 4, "b": ["bo"] * 4, "score": [1, 0, 1, 0], "x": [2, 1, -1, -2]}
        >>> fm.BradleyTerry(l2=0).fit(log, covariates=["x"]).coef_.round().to_dict()
        {'x': 73.0}
        """
        names = covariate_names(covariates)
        self._fit(self._open(X, y, sample_weight, options).variant(extras=names), names)
        return self

    @property
    def coef_(self) -> "pd.Series[float]":
        """The rating points that one unit of each covariate is worth to the first player."""
        return self._effects(0, "coef")

    @property
    def coef_deviation_(self) -> "pd.Series[float]":
        """The standard error of each of `coef_`."""
        return self._effects(1, "deviation")

    @locked
    def compare(self, a: Any, b: Any) -> Comparison:
        """Find how much stronger one player is than another, and how surely.

        Two players who met often are known against each other better than their own deviations
        suggest.

        Parameters
        ----------
        a, b : str or int
            Two players that games link, directly or through others, or that anchors do.

        Returns
        -------
        Comparison
            `difference`, `deviation` and `superiority`.

        Examples
        --------
        >>> import fastmelo as fm
        >>> model = fm.BradleyTerry().fit([("ann", "bo")] * 2, [1, 0], weight=[60, 40])
        >>> round(model.compare("ann", "bo").superiority, 2)
        0.98
        """
        found = Comparison(*(float(m[0, 1]) for m in self._compared(self._numbers([a, b]))))
        if math.isnan(found.difference):
            raise LogError(
                f"no chain of games links {quoted(a)} to {quoted(b)}; add a game between their"
                " groups, or give each group an anchor"
            )
        return found

    @locked
    def superiority(self, players: Iterable[Any] | None = None) -> "pd.DataFrame":
        """Find the chance that each player is truly stronger than each other.

        Parameters
        ----------
        players : list, optional
            Up to 20,000 players; by default, all.

        Returns
        -------
        DataFrame
            For each row's player against each column's; NaN where nothing links the two.

        Examples
        --------
        >>> import fastmelo as fm
        >>> model = fm.BradleyTerry().fit([("ann", "bo")] * 2, [1, 0], weight=[60, 40])
        >>> model.superiority().round(2)
              ann    bo
        ann  0.50  0.98
        bo   0.02  0.50
        """
        numbers = self._numbers(players)
        return self._labelled(self._compared(numbers)[2], numbers)

    def _compared(self, numbers: Array) -> tuple[Floats, Floats, Floats]:
        fit = self._fitted()
        groups = np.where(fit.anchored, -1, fit.players.components())[numbers]
        gaps = np.subtract.outer(fit.ratings[numbers], fit.ratings[numbers]) / PER_POINT
        gaps[np.not_equal.outer(groups, groups)] = np.nan
        deviations = np.sqrt(fit.covariance.of_differences(numbers)) / PER_POINT
        return gaps, deviations, ndtr(gaps / np.maximum(deviations, 1e-100))

    @locked
    def _effects(self, column: int, name: str) -> "pd.Series[float]":
        import pandas as pd

        fit = self._fitted()
        return pd.Series(fit.effects[:, column] / PER_POINT, fit.covariates, name=name)

    def _fit(self, log: Log, covariates: tuple[str, ...] = ()) -> None:
        self._check()
        counter = PairCounter(self._uses_folds)
        totals = counter.count(log.batches()).with_covariates(covariates)
        levels = self._levels(counter.players)
        regression, point, vectors, gain = self._solve(totals, levels)
        noise, size = Noise(totals, regression.problem, point), totals.players
        covariance = covariance_of(regression, noise)
        of_features = Covariance(covariance.own[size:], covariance.factor[size:]).variances()
        advantage, effects = regression.effects(point[size:])
        advantage_deviation, errors = regression.effects(np.sqrt(of_features))
        counter.players.warn_of_groups()
        self._state = TableFit(
            **TableFit.facts_of(counter, log),
            mean_loss=noise.mean_loss,
            advantage=advantage,
            advantage_deviation=advantage_deviation,
            ratings=levels.placed(point[:size]),
            vectors=vectors,
            covariance=Covariance(covariance.own[:size], covariance.factor[:size]),
            anchored=levels.anchored,
            covariates=list(covariates),
            effects=np.column_stack((effects, errors)),
            cycle_gain=gain,
        )

    def _check(self) -> None:
        if not (isinstance(self.l2, str) and self.l2 == "auto"):
            real("l2", self.l2, 0)
        advantage_of(self.advantage)
        if self.anchors is not None and not hasattr(self.anchors, "items"):
            raise ValueError(f"anchors must map players to ratings, not {quoted(self.anchors)}")

    def _levels(self, players: Players) -> Levels:
        anchors = {
            players.find(name): PER_POINT
            * (real(f"the anchor of {quoted(player_name(name))}", rating) - DEFAULT_RATING)
            for name, rating in (() if self.anchors is None else self.anchors.items())
        }
        return Levels(players.components(), anchors)

    def _regression(
        self, totals: Totals, levels: Levels, offsets: Floats | None = None
    ) -> Regression:
        advantage = advantage_of(self.advantage) * PER_POINT
        return Regression(totals, levels, self.l2, advantage, offsets)

    def _solve(self, totals: Totals, levels: Levels) -> Solved:
        regression = self._regression(totals, levels)
        return Solved(regression, regression.solve(), np.empty((totals.players, 0)))

    def _reading(self, fitted: bool) -> dict[str, Any]:
        names = tuple(self._fitted().covariates) if fitted else ()
        optional = {"extras": names, "may_lack": tuple(EXTRA + name for name in names)}
        return super()._reading(fitted) | (optional if names else {})

    def _restore(self, saved: Saved) -> None:
        self._state = TableFit.restore(saved)


def covariate_names(covariates: Iterable[str] | None) -> tuple[str, ...]:
    names = () if covariates is None else tuple(several(covariates))
    if not all(isinstance(name, str) for name in names):
        raise LogError("covariates= takes the names of columns of the log")
    if len(names) > MAX_COVARIATES:
        raise LogError(f"{len(names):,} covariates are too many; the limit is {MAX_COVARIATES}")
    if twice := [name for name in dict.fromkeys(names) if names.count(name) > 1]:
        raise LogError(f"covariates= names {a_few(twice)} twice")
    return names


def with_covariates(model: object, names: tuple[str, ...]) -> dict[str, Any]:
    """The keywords that give these to the `fit` of any model."""
    if names and not isinstance(model, BradleyTerry):
        raise ValueError(f"{type(model).__name__} takes no covariates; BradleyTerry does")
    return {"covariates": names} if names else {}
