"""Multidimensional Elo as Balduzzi et al. published it in "Re-evaluating Evaluation" (2018)."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fastmelo.arrays import Array, Floats
from fastmelo.errors import quoted
from fastmelo.models.cycles import planes, split
from fastmelo.models.estimator import locked
from fastmelo.models.online.base import OnlineModel
from fastmelo.models.online.rule import ByPlayer, Overrides, Rule, Starts
from fastmelo.models.parameters import ADVANTAGE_SPAN, MAX_K, PER_POINT, Span, real, seed_of, whole


class ClassicMElo(OnlineModel):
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
        Seeds the starting vectors.

    Attributes
    ----------
    players_ : ndarray of str
        The names, in the order they were first rated.
    ratings_ : ndarray
        The rating of each of `players_`.
    vectors_ : ndarray of shape (players, 2k)
        Each player's vector `c`.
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
    >>> model = fm.ClassicMElo().fit(fm.datasets.cyclic_game("rps", 3000))
    >>> model.predict([("paper", "rock"), ("rock", "scissors")]).round(1)
    array([1., 1.])
    """

    _search = {"eta1": Span(0.5, 400), "eta2": Span(0.002, 2), "advantage": ADVANTAGE_SPAN}, 6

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
    @locked
    def vectors_(self) -> Floats:
        """The vector `c` of each of `players_`."""
        return np.array(self._fitted().rows()["vector"])

    def _rule(self) -> Rule:
        k = whole("k", self.k, 0, MAX_K)
        l2, momentum = real("l2", self.l2, 0), real("momentum", self.momentum, 0, 0.9999)
        settings = {
            "k_factor": real("eta1", self.eta1, 0),
            "advantage": real("advantage", self.advantage),
            "slope": PER_POINT,
            "eta2": real("eta2", self.eta2, 0),
            "l2": l2,
            "momentum": momentum,
            "seed": seed_of(self.random_state),
            "k": k,
            "remedies": bool(l2 or momentum),
        }
        by_player = {}
        if hasattr(self.c_init, "items"):
            by_player["vector"] = ByPlayer("c_init", self.c_init, (2 * k,))
        elif not isinstance(self.c_init, str) or self.c_init not in ("uniform", "spectral"):
            raise ValueError(
                f'c_init must be "uniform", "spectral" or a mapping, not {quoted(self.c_init)}'
            )
        lanes = {name: name for name in ("advantage", "eta2", "l2", "momentum")}
        lanes |= {"eta1": "k_factor", "random_state": "seed"}
        return Rule(
            "classic",
            settings,
            Starts(self.initial_rating),
            by_player=by_player,
            warm_up=SpectralStart(k) if not by_player and self.c_init == "spectral" else None,
            remedy=f"lower eta2, which is {self.eta2:g}",
            lanes={name: (setting, np.asarray) for name, setting in lanes.items()},
        )


@dataclass(frozen=True)
class SpectralStart:
    """Vectors from the smoothed win rates of the first games."""

    k: int
    games: int = 100  # enough to show the cycles of a handful of players, which is the rule's use

    def overrides(self, a: Array, b: Array, score: Floats) -> Overrides:
        size = max(a.max(), b.max()) + 1
        points = np.ones((size, size))  # a win and a loss for every pair keeps the logits finite
        np.add.at(points, (a, b), score)
        np.add.at(points, (b, a), 1 - score)
        vectors = planes(split(np.log(points / points.T) / PER_POINT)[1], self.k)[0]
        # A vector of zeros would never move, so a plane that the games say nothing of stays random.
        silent = np.hypot(vectors[:, 0::2], vectors[:, 1::2]).max(axis=0, initial=0) < 1e-3
        vectors[:, np.repeat(silent, 2)] = np.nan
        return {"vector": vectors}
