"""Multidimensional Elo as Balduzzi et al. published it in "Re-evaluating Evaluation" (2018)."""

from functools import partial
from typing import Any

import numpy as np

from fastmelo.arrays import Floats
from fastmelo.errors import quoted
from fastmelo.models.cycles import planes, split
from fastmelo.models.estimator import MAX_K, PER_POINT, real, seed_of, whole
from fastmelo.models.live import LiveModel
from fastmelo.models.rule import ByPlayer, Rule, Starts

SPECTRAL_GAMES = 100


class ClassicMElo(LiveModel):
    """Elo with a vector for each player, which lets A beat B, B beat C and C beat A.

    It is sensitive to its learning rates when results are noisy; `MElo` is not.

    Parameters
    ----------
    k : int
        Planes of cyclic structure, up to 64; each adds two components to the vector.
    eta1, eta2 : float
        The learning rates of the rating and of the vector. The published `eta2=1` often diverges.
    l2, momentum : float
        Decay and momentum for the vector. At 0 the rule is the published one, exactly.
    c_init : "uniform", "spectral" or mapping
        Vectors start uniform in ±10 unless a mapping gives them. With "spectral" they are set,
        after the first 100 games, from the decomposition of those games.
    initial_rating, advantage
        As for `Elo`.
    random_state : int
    """

    def __init__(
        self,
        k: int = 1,
        eta1: float = 16,
        eta2: float = 0.1,
        l2: float = 0,
        momentum: float = 0,
        c_init: Any = "uniform",
        initial_rating: Any = 1500,
        advantage: float = 0,
        random_state: int | None = 0,
    ) -> None:
        self.k = k
        self.eta1 = eta1
        self.eta2 = eta2
        self.l2 = l2
        self.momentum = momentum
        self.c_init = c_init
        self.initial_rating = initial_rating
        self.advantage = advantage
        self.random_state = random_state

    @property
    def vectors_(self) -> Floats:
        """The vector `c` of each of `players_`."""
        state = self._fitted()
        return state.rows.array[: state.roster.size, 1 : 1 + 2 * self.k].copy()

    def rule(self) -> Rule:
        k = whole("k", self.k, 0, MAX_K)
        l2, momentum = real("l2", self.l2, 0), real("momentum", self.momentum, 0, 0.9999)
        settings = {
            "elo": {
                "k_factor": real("eta1", self.eta1, 0),
                "advantage": real("advantage", self.advantage),
                "slope": PER_POINT,
            },
            "eta2": real("eta2", self.eta2, 0),
            "l2": l2,
            "momentum": momentum,
            "seed": seed_of(self.random_state),
            "k": k,
            "remedies": bool(l2 or momentum),
        }
        given = warm_up = None
        if hasattr(self.c_init, "items"):
            given = 1, ByPlayer("c_init", self.c_init, (2 * k,)).get
        elif not isinstance(self.c_init, str) or self.c_init not in ("uniform", "spectral"):
            raise ValueError(
                f'c_init must be "uniform", "spectral" or a mapping, not {quoted(self.c_init)}'
            )
        elif self.c_init == "spectral":
            warm_up = SPECTRAL_GAMES, partial(_spectral_rows, k)
        return Rule(
            "classic",
            settings,
            Starts(self.initial_rating),
            given=given,
            warm_up=warm_up,
            layout={"k": k, "spectral": warm_up is not None},
            remedy=f"lower eta2, which is {self.eta2:g}",
        )


def _spectral_rows(k: int, games: Floats) -> Floats:
    """Vectors from the smoothed win rates of the first games; NaN leaves an entry as it is."""
    a, b = games[:, :2].astype(np.intp).T
    size = max(a.max(), b.max()) + 1
    points = np.ones((size, size))  # a win and a loss for every pair keeps the logits finite
    np.add.at(points, (a, b), games[:, 2])
    np.add.at(points, (b, a), 1 - games[:, 2])
    vectors = planes(split(np.log(points / points.T) / PER_POINT)[1], k)[0]
    rows = np.column_stack((np.full(size, np.nan), vectors))
    # A vector of zeros would never move, so a plane that the games say nothing of stays random.
    silent = np.hypot(vectors[:, 0::2], vectors[:, 1::2]).max(axis=0, initial=0) < 1e-3
    rows[:, 1:][:, np.repeat(silent, 2)] = np.nan
    return rows
