"""How uncertain a fit is: the sandwich `H⁻¹ G H⁻¹`, in logits.

`H` is the Hessian, and `G` the covariance of the gradient as the results themselves show it. So
draws narrow the intervals, and games that go together widen them.
"""

import copy
import math
from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse
from scipy.special import stdtrit

from fastmelo._core.batch.design import LANES
from fastmelo.arrays import Array, Floats
from fastmelo.errors import LogError
from fastmelo.models.batch.pair_totals import Totals
from fastmelo.models.batch.regression import Regression
from fastmelo.models.batch.solver import Problem, Slope
from fastmelo.models.blas import one_blas_thread

MAX_EXACT_PLAYERS = 2000  # the whole matrix then takes about a second
ONE_GROUP = "every game is in one group, so nothing shows how groups differ; leave out group="
_ONE_GAME = 0.25  # the variance of an even game's result
_SAMPLING_ERROR = 0.03  # of a typical sampled deviation
_MAX_SAMPLES = 128  # which leaves 6% at worst
_MAX_SAMPLED = 1 << 25  # numbers over all players: 128 MB
_MISSED = 0.2  # of a sample, in which each way that the ratings can swing counts about 1


@dataclass(frozen=True)
class Covariance:
    """Of the parameters, as `diag(own) + factor @ factor.T`."""

    own: Floats
    factor: Array  # of single precision

    def variances(self) -> Floats:
        return np.asarray(self.own + np.einsum("ij,ij->i", self.factor, self.factor, dtype=float))

    def of_differences(self, players: Array) -> Floats:
        """The variance of each of these ratings less each other."""
        factor = self.factor[players].astype(float)
        factor -= factor[:1]  # what they share would only cost digits
        matrix = factor @ factor.T + np.diag(self.own[players])
        variances = matrix.diagonal()
        return np.asarray(np.maximum(np.add.outer(variances, variances) - 2 * matrix, 0))


class Noise:
    """`G`: a variance for each entry, a gradient for each group of games, and a diagonal.

    The priors count as evidence with the noise that they claim. That share keeps the interval
    of a player with few games, or no loss, from collapsing.
    """

    def __init__(self, totals: Totals, problem: Problem, point: Floats) -> None:
        self.curvature, self.entries = np.empty(len(totals.a)), np.empty(len(totals.a))
        given = problem.games, totals.games, totals.points, totals.columns["drawn"]
        sums, loss = problem.summed(
            problem.design.scatter, 2, point, *given, self.curvature, self.entries
        )
        self.mean_loss = float(loss / max(totals.games.sum(), 1e-300))
        sums += problem.pull[:, None]
        self.information, self.shown = sums.T  # the diagonals of H and G
        self.groups: sparse.csr_array | None = None
        if (groups := totals.columns.get("group")) is not None and groups.max() >= 0:
            problem.design.expect(point, p := np.empty(len(groups)))
            self.groups = _by_group(problem, groups, totals.games * p - totals.points)
            of_prior = (problem.games - totals.games) * p * (1 - p)
            self.entries = np.where(groups >= 0, of_prior, self.entries)
            together = self.groups.power(2).sum(axis=0)
            self.shown = problem.diagonal(self.entries) + together + problem.pull

    def by_player(self, starts: Array) -> "Noise":
        """With the parameters from each of these to the next taken as one."""
        whole = copy.copy(self)
        whole.information = np.add.reduceat(self.information, starts)
        whole.shown = np.add.reduceat(self.shown, starts)
        if self.groups is not None:
            size = len(self.shown)
            owners = np.arange(len(starts)).repeat(np.diff(starts, append=size))
            whole.groups = self.groups @ sparse.csr_array((np.ones(size), (range(size), owners)))
            whole.shown += whole.groups.power(2).sum(axis=0)
            whole.shown -= np.add.reduceat(self.groups.power(2).sum(axis=0), starts)
        return whole

    def lacking(self) -> Floats:
        """Results that all match the fit, as a few draws do, still leave one game's doubt."""
        return np.asarray(np.maximum(np.minimum(self.information, _ONE_GAME) - self.shown, 0))


def _by_group(problem: Problem, groups: Array, excess: Floats) -> sparse.csr_array:
    rows = np.flatnonzero(groups >= 0)
    count = np.count_nonzero(np.bincount(groups[rows])) + len(groups) - len(rows)
    if count < 2:
        raise LogError(ONE_GROUP)
    # Few groups show their own spread badly. By Student's t, a 95% interval then still covers 93%.
    widening = max(stdtrit(count - 1, 0.965) * math.sqrt(count / (count - 1)) / 1.96, 1)
    shape = groups.max() + 1, len(groups)
    members = sparse.csr_array((widening * excess[rows], (groups[rows], rows)), shape)
    return sparse.csr_array(members @ problem.matrix())


@one_blas_thread()
def covariance_of(regression: Regression, noise: Noise) -> Covariance:
    """Of each rating against its level. With many players, it is sampled."""
    problem, size = regression.problem, regression.totals.players
    if size <= MAX_EXACT_PLAYERS:
        middle = problem.gram(noise.entries, problem.pull + noise.lacking())
        if noise.groups is not None:
            middle += (noise.groups.T @ noise.groups).toarray()
            np.fill_diagonal(middle, middle.diagonal() * (1 + 1e-12))  # against rounding
        root = linalg.cholesky(middle, lower=True, overwrite_a=True, check_finite=False)
        root[problem.fixed] = 0
        factor = linalg.cho_solve(problem.factored(noise.curvature), root, check_finite=False)
        factor[:size] -= regression.levels.reference(factor[:size])
        return Covariance(np.zeros(len(factor)), factor.astype(np.float32))
    return sampled_covariance(regression, noise)


@one_blas_thread()
def sampled_covariance(
    regression: Regression, noise: Noise, most: int = _MAX_SAMPLES
) -> Covariance:
    """A rating's own noise is known. What it inherits from its opponents' is found by refitting.

    That is little in a well-mixed log, so a few refits to random gradients are enough.
    """
    problem, levels, size = regression.problem, regression.levels, regression.totals.players
    slope = Slope(0, np.empty(0), noise.information, noise.curvature)
    inverse = 1 / noise.information
    inverse[problem.fixed] = 0
    diagonal, extra = noise.shown + noise.lacking(), np.sqrt(problem.pull + noise.lacking())
    own = diagonal * inverse**2
    kept = np.append(1 - levels.shares, np.ones(problem.design.width))  # the rest is in its level
    own, inverse = own * kept**2, inverse * kept
    dispersion = float(np.mean(diagonal / noise.information))
    samples: list[Array] = []
    rng, squares = np.random.default_rng(0), np.zeros(len(own))
    while True:
        shaken = problem.summed(problem.design.shake, LANES, noise.entries, len(samples))[0]
        shaken += extra[:, None] * _signs(rng, len(own))
        if noise.groups is not None:
            shaken += noise.groups.T @ _signs(rng, noise.groups.shape[0])
        # A push on a whole group would only move its level, which is slow to find and not wanted.
        shaken[:size] -= levels.pushes(shaken[:size], noise.information[:size])
        moved = problem.divided(slope, shaken, amount=_MISSED * LANES * dispersion)
        moved[:size] -= levels.reference(moved[:size])
        shaken *= inverse[:, None]
        moved -= shaken
        samples.append(moved.astype(np.float32))
        squares += np.einsum("ij,ij->i", moved, moved)
        count = LANES * len(samples)
        share = np.quantile(squares / np.maximum(squares + count * own, 1e-300), 0.9)
        is_full = count >= min(most, _MAX_SAMPLED / size)
        if is_full or share / math.sqrt(2 * count) < _SAMPLING_ERROR:
            return Covariance(own, np.hstack(samples) / np.float32(math.sqrt(count)))


def _signs(rng: np.random.Generator, rows: int) -> Array:
    return 2 * rng.integers(2, size=(rows, LANES), dtype=np.int8) - 1
