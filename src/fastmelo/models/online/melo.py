"""Multidimensional Elo that needs no tuning."""

import math
from typing import Any

import numpy as np

from fastmelo._core.text.column import Text
from fastmelo.arrays import Array, Floats
from fastmelo.errors import a_few, quoted
from fastmelo.games.parse.names import player_name
from fastmelo.models.estimator import locked
from fastmelo.models.online.base import OnlineModel
from fastmelo.models.online.rule import Rule, Starts, label_number
from fastmelo.models.parameters import MAX_K, PER_POINT, advantage_of, seed_of, whole

# Two filters for skills that stay, in a close league and a wide one; two for slow and fast drift.
START_VARIANCE = (0.5, 8.0, 0.1, 4.0)
DRIFT = (0.0, 0.0, 0.0025, 0.04)
# Of margins: a wide league, a close one, a skill that fades back to the mean, and passing form.
MARGIN_VARIANCE = (8.0, 0.15, 1.5, 0.15)
MARGIN_DRIFT = (0.008, 0.0006, 0.014, 0.02)
MARGIN_FADING = (0.0, 0.0, 0.01, 0.13)
CONTEXT_VARIANCE = (0.1, 0.2)  # by result and by margin
_SIDE_WEIGHT, _CONTEXT_WEIGHTS = 5, slice(9, 11)  # their places among the learned weights


class MElo(OnlineModel):
    """Ratings with uncertainty and cycles, from one setting that serves every log.

    Filters at four time scales and a cyclic one each predict the game, and the model learns how
    far to trust each. It uses times, margins and contexts if the log has them.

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
    contexts_ : list of str
        The contexts that games have had.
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
    def contexts_(self) -> list[str]:
        """The contexts that games have had, in the order they were first rated."""
        return self._contexts()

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
            "margin_variance": MARGIN_VARIANCE,
            "margin_drift": MARGIN_DRIFT,
            "margin_fading": MARGIN_FADING,
            "context_variance": CONTEXT_VARIANCE,
            "base": starts.default,
            "advantage": advantage,
            "seed": seed_of(self.random_state),
            "k": whole("k", self.k, 0, MAX_K),
        }
        fixed = starts.default, str(advantage)
        return Rule(
            "melo",
            settings,
            starts,
            welcomes=("margin", "context"),
            fixed=fixed,
            rates_contests=True,
            shares_seeds=True,
        )

    def _contexts(self) -> list[str]:
        return self._fitted().ratings.contexts.names.text().strings()

    def _in_context(self, context: Any) -> tuple[Array, Floats]:
        state, name = self._fitted(), player_name(context)
        if name not in (known := self._contexts()):
            some = f"those rated are {a_few(known)}" if known else "name their column with context="
            raise ValueError(f"no game had the context {quoted(name)}; {some}")
        (pairs, rows), size = state.ratings.contexts.table(), state.players.size
        weights = state.ratings.engine.shared["weights"][_CONTEXT_WEIGHTS] * (1, 2) / PER_POINT
        edges = np.column_stack((rows["mean"], rows["margin"])) @ weights
        # The rating already holds what a player's edges come to over the games that it plays.
        total, games = (np.bincount(pairs["player"], rows["games"] * w, size) for w in (edges, 1))
        here = pairs["context"] == label_number(Text.of([name]))
        players, rows, estimates = pairs["player"][here], rows[here], self._estimates()
        estimates[players, 0] += edges[here] - total[players] / games[players]
        information = np.column_stack((rows["information"], rows["margin_information"]))
        variances = 1 / (1 / np.array(CONTEXT_VARIANCE) + information) @ weights**2
        elsewhere = 1 - rows["games"] / games[players]
        estimates[players, 1] = np.sqrt(estimates[players, 1] ** 2 + elsewhere * variances)
        return np.bincount(players, rows["games"], size).astype(np.int64), estimates
