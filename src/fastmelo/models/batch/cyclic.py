"""The most probable ratings and vectors, given pair totals. In logits.

With vectors the loss is not convex, so this starts from the solver's fit without them.
"""

from dataclasses import dataclass

import numpy as np
from scipy import optimize

from fastmelo.arrays import Array, Floats
from fastmelo.models.batch.pair_totals import Totals
from fastmelo.models.batch.regression import Regression
from fastmelo.models.blas import one_blas_thread
from fastmelo.models.cycles import rotated


@dataclass(frozen=True)
class Solution:
    ratings: Floats
    vectors: Floats
    advantage: float

    def logits(self, a: Array, b: Array, home: Floats | float) -> Floats:
        leads: Floats = self.ratings.take(a) - self.ratings.take(b) + self.advantage * home
        if self.vectors.shape[1]:
            turned = rotated(self.vectors.take(a, axis=0))
            leads += np.einsum("ij,ij->i", turned, self.vectors.take(b, axis=0))
        return leads

    def losses(self, totals: Totals) -> Floats:
        """The log loss of each entry."""
        logits = self.logits(totals.a, totals.b, totals.home)
        losses: Floats = totals.games * np.logaddexp(0, logits) - totals.points * logits
        return losses

    def centred(self) -> "Solution":
        """The same predictions, with whatever the vectors say of strength moved to the ratings."""
        mean = self.vectors.mean(axis=0)
        vectors = self.vectors - mean
        ratings = self.ratings + (rotated(vectors) * mean).sum(axis=1)
        return Solution(ratings, vectors, self.advantage)


class Plain:
    """A fit without cycles, from which those with them start."""

    def __init__(self, regression: Regression) -> None:
        self._regression, self._point = regression, regression.solve()
        self.solution = self._solution(self._point, np.empty((regression.totals.players, 0)))
        self._information = regression.problem.diagonal(regression.problem.games / 5)  # p(1 - p)

    @one_blas_thread()
    def with_cycles(self, k: int, vector_l2: float, tolerance: float) -> Solution:
        problem, shape = self._regression.problem, (self._regression.totals.players, 2 * k)
        design, size = problem.design, len(self._point)
        # Small seeded vectors, since at zero their gradient vanishes.
        start = np.append(self._point, np.random.default_rng(0).normal(0, 0.1, shape))
        pull = np.append(problem.pull, np.full(shape, vector_l2))
        # Scaling by the curvature lets one step size suit both busy and occasional players.
        of_vectors = self._information[: shape[0]].repeat(2 * k) / 2
        scale = 1 / np.sqrt(np.append(self._information, of_vectors) + pull)
        scale[problem.fixed] = 0

        def evaluate(move: Floats) -> tuple[float, Floats]:
            x = start + move * scale
            given = x[:size], x[size:].reshape(shape), problem.games, problem.points
            sums, loss = problem.summed(design.evaluate_cycles, 1 + 2 * k, *given)
            gradient = pull * x
            value = loss + gradient @ x / 2
            gradient += np.concatenate((sums[:, 0], sums[: shape[0], 1:].ravel()))
            return value, gradient * scale

        # Millions of entries are known to far less than the last digits that a few are polished to.
        ftol = max(tolerance, 1e-17 * design.entries)
        options = {"maxiter": 2000, "ftol": ftol, "gtol": 1e-7, "maxcor": 8}
        found = optimize.minimize(evaluate, 0 * start, jac=True, method="L-BFGS-B", options=options)  # type: ignore[call-overload]
        best = start + found.x * scale
        return self._solution(best[:size], best[size:].reshape(shape))

    def _solution(self, point: Floats, vectors: Floats) -> Solution:
        ratings, features = np.split(point, [len(vectors)])
        return Solution(ratings, vectors, self._regression.effects(features)[0])
