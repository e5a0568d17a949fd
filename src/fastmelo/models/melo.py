"""Multidimensional Elo that needs no tuning."""

import math
from typing import Any

import numpy as np

from fastmelo.arrays import Codes, Floats
from fastmelo.models.estimator import MAX_K, PER_POINT, advantage_of, seed_of, whole
from fastmelo.models.live import LiveModel
from fastmelo.models.rule import Rule, Starts
from fastmelo.models.stretch import DRIFT, GAMES, START_VARIANCE, VECTOR, Stretch


class MElo(LiveModel):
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

    Examples
    --------
    >>> from fastmelo import datasets
    >>> model = MElo().fit(datasets.cyclic_game("rps", 300))
    >>> model.predict([("paper", "rock"), ("rock", "scissors"), ("scissors", "paper")]).round(1)
    array([1., 1., 1.])
    """

    _has_deviations = True
    _stretch: tuple[Any, Stretch] | None = None  # with the state and moment that it holds for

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
    def vectors_(self) -> Floats:
        """The cyclic vector of each of `players_`, scaled so that `c_a Ω c_b` is in points."""
        state = self._fitted()
        vectors = state.rows.array[: state.roster.size, VECTOR : VECTOR + 2 * self.k]
        return vectors / math.sqrt(PER_POINT)

    @property
    def deviations_(self) -> Floats:
        return self._all_standings()[:, 1].copy()

    @property
    def advantage_(self) -> float:
        """The first player's advantage in rating points, given or learned."""
        return float(self._fitted().engine.summary()["advantage"])

    @property
    def cycle_share_(self) -> float:
        """How much of the prediction comes from cycles: their share of the squared logits."""
        return float(self._fitted().engine.summary()["cycle_share"])

    @property
    def grouped_(self) -> bool:
        """Whether the log seems sorted by player, so that ratings are shown with no drift."""
        return bool(self._fitted().engine.summary()["grouped"])

    def rule(self) -> Rule:
        starts, advantage = Starts(self.initial_rating), advantage_of(self.advantage)
        settings = {
            "start_variance": START_VARIANCE,
            "drift": DRIFT,
            "base": starts.default,
            "advantage": advantage,
            "seed": seed_of(self.random_state),
            "k": whole("k", self.k, 0, MAX_K),
        }
        return Rule(
            "melo", settings, starts, layout={"base": starts.default, "edge": str(advantage)}
        )

    def _standings(self, numbers: Codes) -> Floats:
        state = self._fitted()
        moment = state, state.games
        if self._stretch is None or self._stretch[0] != moment:
            self._stretch = moment, Stretch.of(state)
        standings, played = state.standings(numbers), state.rows.array[numbers, GAMES] > 0
        return np.where(played[:, None], self._stretch[1].apply(standings), standings)
