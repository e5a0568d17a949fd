"""The most probable ratings, by Newton's method. In logits.

A step is found by conjugate gradients or, for few players with many games, from the whole matrix.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from scipy import linalg, sparse
from scipy.linalg.blas import daxpy

from fastmelo._core.batch import chains
from fastmelo._core.batch.design import Design
from fastmelo.arrays import Array, Floats
from fastmelo.errors import LogError
from fastmelo.models.blas import one_blas_thread
from fastmelo.models.rows import aligned_zeros
from fastmelo.parallel import in_order

_MAX_STEPS = 200  # an unbeaten player climbs a logit a step, and takes about thirty
_SHARED_ENTRIES = 1 << 19  # from here two threads pay; always two, for the same bits anywhere
_FACTORING_COST = 2000  # multiplications in a factoring that take as long as an entry's products
_ROUGH_STEP = 0.03  # of its gain that a step may miss; the next one mends it
_LONGEST_STEP = 1000.0  # logits; the span of a ladder of thousands
_ROUNDING = 1e-13  # of the loss
_JITTER = 1e-13  # keeps a matrix positive definite through rounding
_NO_FIT = (
    'the fit did not converge: the games leave some ratings all but free; use l2="auto", or rate'
    " the well-linked players alone"
)


class Slope(NamedTuple):
    """The objective around one point."""

    value: float
    gradient: Floats
    diagonal: Floats  # of the Hessian, without the links
    curvature: Floats  # of each entry


@dataclass(frozen=True)
class Problem:
    """The log loss of the entries, plus Gaussian priors on the parameters."""

    design: Design
    games: Floats
    points: Floats
    pull: Floats  # each parameter's precision about 0
    fixed: Array = field(default_factory=lambda: np.empty(0, np.intp))  # these stay as they start
    links: Floats | None = None  # the precision that ties each parameter to the next

    def summed(self, kernel: Callable[..., Any], columns: int, *given: Any) -> tuple[Floats, Any]:
        """Run one of the design's passes over all entries: its output, and what it returns."""

        def run(span: tuple[int, int]) -> tuple[Floats, Any]:
            out = aligned_zeros((self.design.size, columns))
            return out, kernel(*given, out, *span) or 0.0

        if (entries := self.design.entries) < _SHARED_ENTRIES:
            return run((0, entries))
        (out, first), (other, second) = in_order(run, [(0, entries // 2), (entries // 2, entries)])
        out += other
        return out, first + second

    def slope(self, point: Floats, spare: Floats | None = None) -> Slope:
        """`spare` is an earlier curvature to write over, since fresh memory is slow."""
        curvature = np.empty(self.design.entries) if spare is None else spare
        sums, loss = self.summed(self.design.evaluate, 2, point, self.games, self.points, curvature)
        gradient = np.zeros(len(point))
        chains.add_prior(self.pull, self.links, point[:, None], gradient)
        value = loss + gradient @ point / 2
        gradient += sums[:, 0]
        gradient[self.fixed] = 0
        return Slope(value, gradient, sums[:, 1] + self.pull, curvature)

    def diagonal(self, values: Floats) -> Floats:
        """That of the entries' outer products, each times its value."""
        design = self.design
        nodes = sum(np.bincount(side, values, design.size) for side in (design.a, design.b))
        sums = np.asarray(nodes, float)
        sums[design.nodes :] = np.einsum("i,ij,ij->j", values, design.features, design.features)
        return sums

    def gram(self, values: Floats, diagonal: Floats) -> Floats:
        """Dense: the entries' outer products, each times its value, and a diagonal."""
        half = self.summed(self.design.gram, self.design.size, values)[0]
        matrix = half + half.T
        np.fill_diagonal(matrix, (matrix.diagonal() + diagonal) * (1 + _JITTER))
        return matrix

    def factored(self, curvature: Floats) -> Any:
        """The Hessian, for `cho_solve`. A fixed parameter is cut off from the others."""
        hessian = self.gram(curvature, self.pull)
        hessian[self.fixed] = hessian[:, self.fixed] = 0
        hessian[self.fixed, self.fixed] = 1
        return linalg.cho_factor(hessian, overwrite_a=True, check_finite=False)

    def matrix(self) -> sparse.csr_array:
        """From the parameters to each entry's logit."""
        design, ones = self.design, np.ones(self.design.entries)
        features = np.broadcast_to(np.arange(design.nodes, design.size), design.features.shape)
        values = np.column_stack((ones, -ones, design.features)).ravel()
        columns = np.column_stack((design.a, design.b, features)).ravel()
        starts = np.arange(0, len(values) + 1, design.width + 2)
        return sparse.csr_array((values, columns, starts), (design.entries, design.size))

    @one_blas_thread()
    def solve(
        self, point: Floats, tolerance: float = 0, report: Callable[[float], None] | None = None
    ) -> Floats:
        """Move `point` to the best, in place.

        `tolerance` is a gain in log loss not worth a step, and `report` is given the share done.
        """
        # Millions of entries are known to far less than the last digits that a few are polished to.
        tolerance = max(tolerance, 1e-16 * self.design.entries**2, 1e-11)
        slope, first = self.slope(point), None
        for _ in range(_MAX_STEPS):
            value, spare, step = slope.value, slope.curvature, self._step(slope)
            if (gain := slope.gradient @ step) <= tolerance + _ROUNDING * value:
                point -= step
                return point
            # Where the curve is flat a step can be vast, and the way back would lose every digit.
            if (longest := max(step.max(), -step.min())) > _LONGEST_STEP:
                step *= _LONGEST_STEP / longest
                gain *= _LONGEST_STEP / longest
            point -= step
            first = first or gain
            if report is not None:
                report(max(math.log(first / gain) / math.log(2 * first / tolerance), 0))
            del slope  # with millions of nodes, every vector counts
            for _ in range(_MAX_STEPS):  # halve a step that gains under a hundredth of its promise
                slope = self.slope(point, spare)
                if slope.value < value * (1 + 100 * _ROUNDING) - gain / 100:
                    break
                step /= 2
                point += step
                gain /= 2
            else:
                raise LogError(_NO_FIT)
            del step
        raise LogError(_NO_FIT)

    def _step(self, slope: Slope) -> Floats:
        if self.links is None and self.design.size**3 < _FACTORING_COST * self.design.entries:
            return np.asarray(linalg.cho_solve(self.factored(slope.curvature), slope.gradient))
        return self.divided(slope, slope.gradient[:, None], share=_ROUGH_STEP)[:, 0]

    def divided(self, slope: Slope, right: Floats, share: float = 0, amount: float = 0) -> Floats:
        """The inverse Hessian times each column of `right`, by conjugate gradients.

        The columns are solved as one long vector. The preconditioner is each player's own chain,
        whose factors take the place of the slope's diagonal.
        It stops when all but this `share`, or this `amount`, of `right @ result` has been found.
        """
        shape, links = (len(right), right.shape[1]), self.links
        pivots = 1 / slope.diagonal if links is None else slope.diagonal
        if links is not None:
            chains.factor(links, pivots)
        pivots[self.fixed] = 0

        def precondition(out: Floats) -> float:
            if links is None:
                np.multiply(rest.reshape(shape), pivots[:, None], out.reshape(shape))
            else:
                chains.solve(links, pivots, rest, out)
            return float(rest @ out)

        rest, found, direction = right.flatten(), np.zeros(right.size), aligned_zeros(shape).ravel()
        left, total = precondition(direction), 0.0
        # In exact arithmetic it ends within as many rounds as there are parameters.
        for rounds in range(1, 10 * len(right) + 100):
            if left < 1e-200:
                return found.reshape(shape)
            columns = direction.reshape(shape)
            bent = self.summed(self.design.multiply, shape[1], slope.curvature, columns)[0].ravel()
            chains.add_prior(self.pull, links, columns, bent)
            length = left / float(direction @ bent)
            daxpy(direction, found, a=length)
            # Along a ladder the residual is small long before the end. The gains tell the truth:
            # at their slowest they fall as 1/rounds², which leaves `rounds` times the last.
            total += length * left
            if rounds * length * left < share * total + amount:
                return found.reshape(shape)
            daxpy(bent, rest, a=-length)
            left, before = precondition(bent), left
            direction = daxpy(direction, bent, a=left / before)
        raise LogError(_NO_FIT)
