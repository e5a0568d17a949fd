"""Multidimensional Elo that needs no tuning."""

import math
from typing import Any

import numpy as np

from fastmelo.arrays import Floats
from fastmelo.models.estimator import locked
from fastmelo.models.online.base import OnlineModel
from fastmelo.models.online.rule import Rule, Starts
from fastmelo.models.parameters import MAX_K, PER_POINT, advantage_of, seed_of, whole

# Two filters for skills that stay, in a close league and a wide one; two for slow and fast drift.
START_VARIANCE = (0.5, 8.0, 0.1, 4.0)
DRIFT = (0.0, 0.0, 0.0025, 0.04)
_SIDE_WEIGHT = 5  # its place among the learned weights


class MElo(OnlineModel):
    """Ratings with uncertainty and cycles, from one setting that serves every log.

    Filters at four time scales and a cyclic one each predict the game, and the model learns how
    far to trust each. It uses times if the log has them.

    Parameters
    ----------
    k : int
        Planes of cyclic structure, up to 64. They cost nothing where there are no cycles.
    initial_rating : float, mapping or "log"
        As for `Elo`.
    advantage : float or "auto"
        Rating points for the first player. "auto" learns it if the log has sides (home and away,
        white and black, or a `neutral` column), unless the first player has never lost.
    random_state : int
        Seeds the starting vectors.

    Attributes
    ----------
    players_ : ndarray of str
        The names, in the order they were first rated.
    ratings_ : ndarray
        The rating of each of `players_`.
    deviations_ : ndarray
        The uncertainty of each rating, as a standard deviation.
    vectors_ : ndarray of shape (players, 2k)
        Each player's cyclic vector.
    advantage_ : float
        The first player's advantage in rating points, given or learned.
    cycle_share_ : float
        How much of the prediction comes from cycles.
    grouped_ : bool
        Whether the log has no times, and seems sorted by something other than time.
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
    >>> model = fm.MElo().fit(fm.datasets.cyclic_game("rps", 300))
    >>> model.predict([("paper", "rock"), ("rock", "scissors"), ("scissors", "paper")]).round(1)
    array([1., 1., 1.])
    """

    _has_deviations = True
    _search = {"k": [0, 1, 2, 4, 8]}, 1

    def __init__(
        self,
        k: int = 2,
        initial_rating: Any = 1500,
        advantage: float | str = "auto",
        random_state: int | None = 0,
    ) -> None:
        self.k = k
        self.initial_rating = initial_rating
        self.advantage = advantage
        self.random_state = random_state

    @property
    @locked
    def vectors_(self) -> Floats:
        """The cyclic vector of each of `players_`, scaled so that `c_a Ω c_b` is in points."""
        return np.asarray(self._fitted().rows()["vector"] / math.sqrt(PER_POINT))

    @property
    @locked
    def deviations_(self) -> Floats:
        """The uncertainty of each of `ratings_`, as a standard deviation."""
        return self._estimates()[:, 1].copy()

    @property
    @locked
    def advantage_(self) -> float:
        """The first player's advantage in rating points, given or learned."""
        return float(self._fitted().ratings.engine.shared["weights"][_SIDE_WEIGHT] / PER_POINT)

    @property
    @locked
    def cycle_share_(self) -> float:
        """How much of the prediction comes from cycles: their share of the squared logits."""
        trends = self._fitted().ratings.engine.shared["trends"]
        helped = trends["cyclic_gain"] > trends["games"]  # by a nat, at the latest game's weight
        return float(trends["cyclic"] / (trends["cyclic"] + trends["rated"])) if helped else 0.0

    @property
    @locked
    def grouped_(self) -> bool:
        """Whether form does not last in a log without times, so that ratings assume no drift."""
        return bool(self._fitted().ratings.engine.shared["lasting"]["passing"])

    def _rule(self) -> Rule:
        starts, advantage = Starts(self.initial_rating), advantage_of(self.advantage)
        settings = {
            "start_variance": START_VARIANCE,
            "drift": DRIFT,
            "base": starts.default,
            "advantage": advantage,
            "seed": seed_of(self.random_state),
            "k": whole("k", self.k, 0, MAX_K),
        }
        return Rule("melo", settings, starts, fixed=(starts.default, str(advantage)))
