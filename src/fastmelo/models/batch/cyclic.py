"""The most probable ratings and vectors, given pair totals. In logits.

With vectors the loss is not convex, so this starts from the solver's fit without them.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import optimize, sparse

from fastmelo.arrays import Array, Floats
from fastmelo.models.batch.pair_totals import Totals
from fastmelo.models.batch.regression import FEATURE_L2, padded, pull_of
from fastmelo.models.blas import one_blas_thread
from fastmelo.models.cycles import rotated

_SLICE = 1 << 16  # entries at a time, to stay in cache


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


class Objective:
    """The penalised log loss, as a function of all parameters in one flat array."""

    def __init__(self, totals: Totals, l2: float | str, vector_l2: float, advantage: float) -> None:
        self.totals, (self.games, self.points) = totals, padded(totals, l2)
        self.l2, self.vector_l2 = pull_of(l2), vector_l2
        self.learns_advantage = math.isnan(advantage) and totals.sided
        self.fixed_advantage = 0.0 if math.isnan(advantage) else advantage
        self.home = totals.home

    @one_blas_thread()
    def solve(self, start: Solution, tolerance: float) -> Solution:
        # Scaling by the curvature lets one step size suit both busy and occasional players.
        information = self.totals.by_player(self.games) / 5  # p(1 - p) of a usual game
        of_vectors = np.repeat(information / 2 + self.vector_l2, start.vectors.shape[1])
        of_advantage = self.games @ self.home / 5 + FEATURE_L2
        scale = 1 / np.sqrt(np.concatenate((information + self.l2, of_vectors, [of_advantage])))

        def scaled(point: Floats) -> tuple[float, Floats]:
            value, gradient = self._evaluate(self._unpack(point * scale))
            return value, gradient * scale

        first = np.concatenate((start.ratings, start.vectors.ravel(), [start.advantage])) / scale
        # Millions of entries are known to far less than the last digits that a few are polished to.
        ftol = max(tolerance, 1e-17 * len(self.home))
        options = {"maxiter": 2000, "ftol": ftol, "gtol": 1e-7, "maxcor": 8}
        found = optimize.minimize(scaled, first, jac=True, method="L-BFGS-B", options=options)  # type: ignore[call-overload]
        return self._unpack(found.x * scale)

    def _skew_product(self, values: Floats, turned: Floats) -> Any:
        size = self.totals.players
        if size * size > 4 * len(values) + 10_000:
            matrix: Any = sparse.coo_array((values, (self.totals.a, self.totals.b)), (size, size))
            return matrix.T @ turned - matrix @ turned
        cells = self.totals.a.astype(np.intp) * size + self.totals.b
        matrix = np.bincount(cells, values, size * size).reshape(size, size)
        return (matrix.T - matrix) @ turned

    def _unpack(self, point: Floats) -> Solution:
        size = self.totals.players
        advantage = float(point[-1]) if self.learns_advantage else self.fixed_advantage
        return Solution(point[:size], point[size:-1].reshape(size, -1), advantage)

    def _evaluate(self, solution: Solution) -> tuple[float, Floats]:
        totals, ratings, vectors = self.totals, solution.ratings, solution.vectors
        excess, value = np.empty(len(totals.a)), 0.0
        for start in range(0, len(excess), _SLICE):
            part = slice(start, start + _SLICE)
            logits = solution.logits(totals.a[part], totals.b[part], self.home[part])
            games, points = self.games[part], self.points[part]
            # Beyond -500 the exponential would overflow, and the loss is a straight line.
            inverse = 1 + np.exp(-np.maximum(logits, -500))
            value += float((games * np.log(inverse) + (games - points) * logits).sum())
            if logits.min() < -500:
                value += float((games * np.maximum(-500 - logits, 0)).sum())
            excess[part] = games / inverse - points
        value += (self.l2 * (ratings**2).sum() + self.vector_l2 * (vectors**2).sum()) / 2
        by_vectors = self.vector_l2 * vectors
        if vectors.shape[1]:
            by_vectors += self._skew_product(excess, rotated(vectors))
        by_advantage = 0.0
        if self.learns_advantage:
            value += FEATURE_L2 * solution.advantage**2 / 2
            by_advantage = (excess * self.home).sum() + FEATURE_L2 * solution.advantage
        by_ratings = totals.by_player(excess, -1) + self.l2 * ratings
        return value, np.concatenate((by_ratings, by_vectors.ravel(), [by_advantage]))
