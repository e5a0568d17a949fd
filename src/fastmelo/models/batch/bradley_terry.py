"""The order-free fit of the Elo curve."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit

from fastmelo.arrays import Codes, Floats
from fastmelo.games.batch import Batch, Newcomers
from fastmelo.games.fields import HOME
from fastmelo.io.stream import Log
from fastmelo.models.base import PlayerModel
from fastmelo.models.batch.pair_totals import PairCounter, Totals, at_home
from fastmelo.models.batch.solver import Objective, Solution
from fastmelo.models.parameters import DEFAULT_RATING, PER_POINT, Span, advantage_of, real
from fastmelo.models.players import Players
from fastmelo.models.storage.saved import Saved

_FACTS = {
    "games": int,
    "dated": bool | None,
    "skipped": dict,
    "cycle_gain": float,
    "mean_loss": float,
}


@dataclass(frozen=True)
class Fit:
    players: Players
    solution: Solution
    deviations: Floats
    games: int
    dated: bool | None
    skipped: dict[str, int]
    cycle_gain: float
    mean_loss: float

    def estimates(self, numbers: Codes) -> Floats:
        ratings = DEFAULT_RATING + self.solution.ratings[numbers] / PER_POINT
        return np.column_stack((ratings, self.deviations[numbers] / PER_POINT))

    def expect(
        self,
        batch: Batch,
        a: Codes,
        b: Codes,
        strangers: Newcomers,
        draws: Floats | None = None,
        estimates: Floats | None = None,
    ) -> Floats:
        solution = self.solution
        if count := strangers.size:
            vectors = np.pad(solution.vectors, ((0, count), (0, 0)))
            solution = Solution(np.pad(solution.ratings, (0, count)), vectors, solution.advantage)
        if estimates is not None:  # a stranger is anyone from the field
            known = self.estimates(np.arange(self.players.size, dtype=np.int32))
            stranger = np.tile([DEFAULT_RATING, known[:, 0].std()], (count, 1))
            estimates[:] = np.vstack((known, stranger))[np.column_stack((a, b))]
        home = at_home(batch.columns.get("neutral", np.array(HOME)))
        return np.asarray(expit(solution.logits(a, b, home)))

    def rename(self, old: Any, new: Any) -> None:
        self.players.rename(old, new)

    def snapshot(self) -> dict[str, Any]:
        own = {name: getattr(self, name) for name in (*_FACTS, "deviations")}
        planes = self.solution.vectors.shape[1] // 2
        return self.players.snapshot() | vars(self.solution) | own | {"planes": planes}


class BradleyTerry(PlayerModel):
    """The ratings that best explain all the games at once, for players who do not change.

    Ratings are on the Elo scale, with mean 1500.

    Parameters
    ----------
    l2 : float
        The precision of a Gaussian prior on each rating, in logits. It keeps an unbeaten player
        finite.
    advantage : float or "auto"
        As for `MElo`.

    Attributes
    ----------
    players_ : ndarray of str
        The names, in the order they were first rated.
    ratings_ : ndarray
        The rating of each of `players_`.
    advantage_ : float
        The first player's advantage in rating points, given or learned.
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

    _has_deviations = True
    _uses_folds = False
    _search = {"l2": Span(0.01, 30)}, 2
    _state: Fit | None = None

    def __init__(self, l2: float = 0.25, advantage: float | str = "auto") -> None:
        self.l2 = l2
        self.advantage = advantage

    def _fit(self, log: Log) -> None:
        self._check()
        counter = PairCounter(self._uses_folds)
        totals = counter.count(log.batches())
        solution, gain = self._solve(totals)
        objective = self._objective(totals)
        counter.players.warn_of_groups()
        parts = counter.players, solution.centred(), objective.deviations(solution)
        loss = float(solution.losses(totals).sum() / max(totals.games.sum(), 1e-300))
        self._state = Fit(*parts, counter.games, counter.dated, log.skipped, gain, loss)

    @property
    def advantage_(self) -> float:
        """The first player's advantage in rating points, given or learned."""
        return self._fitted().solution.advantage / PER_POINT

    def _check(self) -> None:
        real("l2", self.l2, 0), advantage_of(self.advantage)

    def _objective(self, totals: Totals, vector_l2: float = 1) -> Objective:
        """What the fit minimises."""
        return Objective(totals, self.l2, vector_l2, advantage_of(self.advantage) * PER_POINT)

    def _solve(self, totals: Totals) -> tuple[Solution, float]:
        """The solution, and the held-out loss that its cycles save."""
        return self._objective(totals).solve(), 0.0

    def _reading(self, fitted: bool) -> dict[str, Any]:
        return {"uses": ("group",), "dated": self._fitted().dated if fitted else None}

    def _fitted(self) -> Fit:
        if self._state is None:
            raise self._not_fitted()
        return self._state

    def _has_state(self) -> bool:
        return self._state is not None

    def _restore(self, saved: Saved) -> None:
        size = (players := Players.restore(saved)).size
        ratings, deviations = (saved.array(name, float, size) for name in ("ratings", "deviations"))
        vectors = saved.array("vectors", float, size, 2 * saved.value("planes", int))
        solution = Solution(ratings, vectors, saved.value("advantage", float))
        self._state = Fit(players, solution, deviations, **saved.values(_FACTS))
