"""Glickman's Glicko-2."""

from typing import Any

import numpy as np

from fastmelo.arrays import Floats
from fastmelo.models.estimator import locked
from fastmelo.models.online.base import OnlineModel
from fastmelo.models.online.periods import Periods
from fastmelo.models.online.rule import ByPlayer, Rule, Starts
from fastmelo.models.parameters import ADVANTAGE_SPAN, PER_POINT, Span, real

DEFAULT_DEVIATION = 350.0  # Glickman's
# Lichess's bounds. Past this volatility, each surprise feeds a larger one.
MAX_VOLATILITY, MAX_STEP = 0.1, 700
_SPANS = {"initial_deviation": Span(30, 700), "initial_volatility": Span(0.005, 0.5)}


class Glicko2(OnlineModel):
    """Ratings with a deviation and a volatility, as chess servers use.

    As on Lichess, a volatility cannot rise past 0.1, nor a rating move over 700 points at once.

    Parameters
    ----------
    tau : float
        How fast the volatility may change.
    initial_rating, advantage
        As for `Elo`.
    initial_deviation : float or mapping
        A deviation grows in idle periods, up to this (to 350 if it is a mapping).
    initial_volatility : float
        A newcomer's volatility, on Glickman's scale.
    period : "day", "week", "month", "year", a length or None
        With None, each game is a period for its two players.
    periods_per_day : float
        With no `period` on a log with dates, how many idle periods a day away counts as. The
        default is Lichess's; 0 ignores time away.

    Attributes
    ----------
    players_ : ndarray of str
        The names, in the order they were first rated.
    ratings_ : ndarray
        The rating of each of `players_`.
    deviations_ : ndarray
        The uncertainty of each rating, as a standard deviation.
    volatilities_ : ndarray
        How fast each player's skill is thought to change.
    components_ : ndarray of int
        For each player, the number of its group of players linked by games.
    log_loss_ : float
        The mean log loss of all pre-game predictions so far.
    n_players_, n_games_ : int
        How many players and games it has rated.
    skipped_ : dict
        How many rows of the last log were left out, by reason.

    Examples
    --------
    >>> import fastmelo as fm
    >>> model = fm.Glicko2().fit([("ann", "bo")], [1])
    >>> model.ratings_.round(), model.deviations_.round()
    (array([1662., 1338.]), array([290., 290.]))
    """

    _has_deviations = True
    _search = {**_SPANS, "advantage": ADVANTAGE_SPAN}, 4

    def __init__(
        self,
        tau: float = 0.5,
        initial_rating: Any = 1500,
        initial_deviation: Any = 350,
        initial_volatility: float = 0.06,
        period: Any = None,
        advantage: float = 0,
        periods_per_day: float = 0.21436,
    ) -> None:
        self.tau = tau
        self.initial_rating = initial_rating
        self.initial_deviation = initial_deviation
        self.initial_volatility = initial_volatility
        self.period = period
        self.advantage = advantage
        self.periods_per_day = periods_per_day

    @property
    @locked
    def deviations_(self) -> Floats:
        """The uncertainty of each of `ratings_`, as a standard deviation."""
        return self._estimates()[:, 1].copy()

    @property
    @locked
    def volatilities_(self) -> Floats:
        """The volatility of each of `players_`."""
        return np.asarray(np.sqrt(self._fitted().rows()["drift"]))

    def _rule(self) -> Rule:
        deviation, by_player = self.initial_deviation, {}
        if hasattr(deviation, "items"):
            by_player["variance"] = variances = ByPlayer("initial_deviation", deviation, low=0)
            variances.values = (variances.values * PER_POINT) ** 2
            deviation = DEFAULT_DEVIATION
        settings = {
            "tau": real("tau", self.tau, 1e-3, 10),
            "advantage": real("advantage", self.advantage),
            "start_variance": (real("initial_deviation", deviation, 0) * PER_POINT) ** 2,
            "start_drift": real("initial_volatility", self.initial_volatility, 1e-9, 10) ** 2,
        }
        settings["max_drift"] = max(settings["start_drift"], MAX_VOLATILITY**2)
        settings["max_step"] = MAX_STEP * PER_POINT
        settings["periods_per_day"] = real("periods_per_day", self.periods_per_day, 0)
        starts, periods = Starts(self.initial_rating), Periods.of(self.period)
        return Rule(
            "glicko", settings, starts, periods, by_player=by_player, counts_days=periods is None
        )
