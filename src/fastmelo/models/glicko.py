"""Glickman's Glicko-2."""

from typing import Any

import numpy as np

from fastmelo.arrays import Floats
from fastmelo.models.estimator import PER_POINT, real
from fastmelo.models.live import LiveModel
from fastmelo.models.periods import Periods
from fastmelo.models.rule import ByPlayer, Rule, Starts

DEFAULT_DEVIATION = 350.0
_VARIANCE, _DRIFT = 1, 2  # columns of a player's row


class Glicko2(LiveModel):
    """Ratings with a deviation and a volatility, as chess servers use.

    Parameters
    ----------
    tau : float
        How fast the volatility may change.
    initial_rating, advantage
        As for `Elo`.
    initial_deviation : float or mapping
        A deviation grows in idle periods, up to this (to 350 if it is a mapping).
    initial_volatility : float
    period : "day", "week", "month", "year", a length or None
        With None, each game is a period for its two players.
    """

    _has_deviations = True

    def __init__(
        self,
        tau: float = 0.5,
        initial_rating: Any = 1500,
        initial_deviation: Any = 350,
        initial_volatility: float = 0.06,
        period: Any = None,
        advantage: float = 0,
    ) -> None:
        self.tau = tau
        self.initial_rating = initial_rating
        self.initial_deviation = initial_deviation
        self.initial_volatility = initial_volatility
        self.period = period
        self.advantage = advantage

    @property
    def deviations_(self) -> Floats:
        return self._all_standings()[:, 1].copy()

    @property
    def volatilities_(self) -> Floats:
        return np.sqrt(self._fitted().closed_rows()[:, _DRIFT])

    def rule(self) -> Rule:
        deviation, given = self.initial_deviation, None
        if hasattr(deviation, "items"):
            by_player = ByPlayer("initial_deviation", deviation, low=0)
            given = _VARIANCE, lambda names: (by_player.get(names)[:, None] * PER_POINT) ** 2
            deviation = DEFAULT_DEVIATION
        settings = {
            "tau": real("tau", self.tau, 1e-3, 10),
            "advantage": real("advantage", self.advantage),
            "start_variance": (real("initial_deviation", deviation, 0) * PER_POINT) ** 2,
            "start_drift": real("initial_volatility", self.initial_volatility, 1e-9, 10) ** 2,
        }
        starts, periods = Starts(self.initial_rating), Periods.of(self.period)
        return Rule("glicko", settings, starts, periods, given=given)
