"""The order-free fit of multidimensional Elo."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from fastmelo.arrays import Floats
from fastmelo.models.batch.bradley_terry import BradleyTerry, Solved
from fastmelo.models.batch.cyclic import Plain, Solution
from fastmelo.models.batch.pair_totals import FOLDS, Totals
from fastmelo.models.batch.regression import Levels
from fastmelo.models.parameters import MAX_K, PER_POINT, Span, whole

PLANES = (1, 2, 3, 4, 6, 8, 12, 16)  # tried in turn, while each predicts better than the last
VECTOR_L2 = (0.5, 2.0, 8.0)  # priors for the vectors, from strong cycles to faint ones
EVIDENCE = 1.0  # standard errors by which cycles must beat none on held-out games
MIN_GAIN = 1.0  # and by how much in total, since vectors that shrink to nothing gain nothing
CLEAR_GAIN = 8.0  # by less than this, a stronger prior usually wins only by luck
_HOPELESS = 50.0  # a held-out loss that the other folds will not make good
_FINE, _ROUGH = 1e-11, 1e-7  # the tolerances of the last fit, and of those that are only compared


class Trial(NamedTuple):
    gain: float  # over no cycles, in the total log loss of held-out games
    error: float
    k: int
    vector_l2: float


NO_CYCLES = Trial(0.0, 0.0, 0, VECTOR_L2[0])


class BatchMElo(BradleyTerry):
    """`BradleyTerry` with cycles: each player also has a vector, as in `ClassicMElo`.

    Parameters
    ----------
    k : int or "auto"
        Planes of cyclic structure. "auto" chooses by the loss on held-out games, keeping each
        `group` of the log together, and gives 0 where cycles are only noise.
    l2, advantage
        As for `BradleyTerry`.

    Attributes
    ----------
    players_ : ndarray of str
        The names, in the order they were first rated.
    ratings_ : ndarray
        The rating of each of `players_`.
    vectors_ : ndarray of shape (players, 2 * planes)
        Each player's cyclic vector.
    k_ : int
        The planes that were fitted.
    cycle_gain_ : float
        The held-out log loss that the cycles save.
    advantage_, advantage_deviation_, coef_, coef_deviation_, components_
        As for `BradleyTerry`.
    n_players_, n_games_ : int
        How many players and games it has rated.
    skipped_ : dict
        How many rows of the last log were left out, by reason.

    Examples
    --------
    >>> import fastmelo as fm
    >>> fm.BatchMElo().fit(fm.datasets.cyclic_game("rps", 500, noise=0.1)).k_
    1
    """

    _uses_folds = True
    _search = {"l2": Span(0.01, 30)}, 1

    def __init__(
        self, k: int | str = "auto", l2: float | str = "auto", advantage: float | str = "auto"
    ) -> None:
        super().__init__(l2, advantage)
        self.k = k

    @property
    def k_(self) -> int:
        """The planes of cycles that were fitted."""
        return int(self._fitted().vectors.shape[1]) // 2

    @property
    def cycle_gain_(self) -> float:
        """The held-out log loss that the cycles save."""
        return self._fitted().cycle_gain

    @property
    def vectors_(self) -> Floats:
        """The vector of each of `players_`, scaled so that `c_a Ω c_b` is in points."""
        return self._fitted().vectors / math.sqrt(PER_POINT)

    def _check(self) -> None:
        super()._check()
        if not (isinstance(self.k, str) and self.k == "auto"):
            whole("k", self.k, 0, MAX_K)

    def _solve(self, totals: Totals, levels: Levels) -> Solved:
        if totals.covariates:
            raise ValueError("BatchMElo takes no covariates; BradleyTerry does")
        pairs = totals.merged()[0] if "group" in totals.columns else totals
        best = self._choose(pairs, levels) if self.k != 0 else NO_CYCLES
        if not best.k:
            return super()._solve(totals, levels)
        plain = Plain(self._regression(pairs, levels))
        found = plain.with_cycles(best.k, best.vector_l2, _FINE).centred()
        # The deviations are those of the ratings, with the cycles taken as known.
        cycles = Solution(np.zeros(totals.players), found.vectors, 0).logits(totals.a, totals.b, 0)
        regression = self._regression(totals, levels, cycles)
        point = np.concatenate((found.ratings, [found.advantage] * regression.has_advantage, [1]))
        gain = float(best.gain / max(totals.games.sum(), 1e-300))
        return Solved(regression, point, found.vectors, gain)

    def _choose(self, totals: Totals, levels: Levels) -> Trial:
        fold = totals.columns["fold"]
        folds = [(totals.where(fold != f), totals.where(fold == f)) for f in range(FOLDS)]
        plain = [Plain(self._regression(train, levels)) for train, _ in folds]
        # The more games, the more their held-out loss varies by chance, and the less digits matter.
        rough = min(max(_ROUGH, 2e-10 * len(totals.a)), 200 * _ROUGH)

        def trial(k: int, vector_l2: float) -> Trial:
            gain = variance = done = 0.0
            for (_, test), without in zip(folds, plain, strict=True):
                start, fit = without.solution, without.with_cycles(k, vector_l2, rough)
                gain += (start.losses(test) - fit.losses(test)).sum()
                # Were the cycles noise, each result would vary as the plain fit expects.
                old, new = (s.logits(test.a, test.b, test.home) for s in (start, fit))
                variance += (test.games * expit(old) * expit(-old) * (new - old) ** 2).sum()
                done += 1
                if gain < -_HOPELESS:
                    break
            return Trial(gain * FOLDS / done, math.sqrt(variance), k, vector_l2)

        def best_prior(k: int) -> Trial:
            trials: list[Trial] = []
            for vector_l2 in VECTOR_L2:
                trials.append(trial(k, vector_l2))
                if trials[-1] < max(trials):
                    break
            best = max(trials)
            weakest = next(tried for tried in trials if tried.gain > best.gain - CLEAR_GAIN)
            return best._replace(vector_l2=weakest.vector_l2)

        if not isinstance(self.k, str):
            return best_prior(self.k)
        best = NO_CYCLES
        for k in (k for k in PLANES if 2 * k < totals.players):
            # A wider model must gain more than the error of a rough fit.
            if (wider := best_prior(k)).gain > 1.001 * best.gain + 0.1:
                best = wider
            elif k > 1:
                break
        return best if best.gain > max(EVIDENCE * best.error, MIN_GAIN) else NO_CYCLES
