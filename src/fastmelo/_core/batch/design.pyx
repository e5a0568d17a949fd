"""The passes over a log that an order-free fit is made of."""
from libc.math cimport copysign, fabs, log, log1p, sqrt
from libc.stdint cimport int32_t, uint64_t

from fastmelo._core.maths cimport bounded_exp, logistic, scramble

import numpy as np

cdef extern from "cpu.h" nogil:
    void fm_prefetch(const void* address)

cdef enum:
    _LANES = 8  # right-hand sides solved together: a cache line of each rating
    AHEAD = 24  # entries; about one trip to memory

LANES = _LANES


cdef struct Fitted:
    double loss
    double excess  # the expected points less the actual: the loss's slope
    double variance  # of one game
    double squares  # of the residuals, were no game drawn


cdef inline Fitted fitted(double lead, double games, double points) noexcept nogil:
    """From the underdog's side, where a billion games all won still lose no digits."""
    cdef double odds = bounded_exp(-fabs(lead)), chance = odds / (1 + odds)
    cdef double upsets = games - points if lead > 0 else points
    cdef Fitted entry
    # log1p is slower, and matters only for long odds.
    entry.loss = games * (log1p(odds) if odds < 1e-3 else log(1 + odds)) + upsets * fabs(lead)
    entry.excess = copysign(1, -lead if lead else 1) * (games * chance - upsets)
    entry.variance = chance * (1 - chance)
    entry.squares = upsets * (1 - 2 * chance) + games * chance * chance
    return entry


cdef class Design:
    """An entry's logit is `point[a] - point[b] + features @ point[nodes:]`.

    A method that takes `start` and `stop` adds what those entries contribute to its output.
    """

    cdef const int32_t[::1] _a, _b
    cdef const double[:, ::1] _features
    cdef readonly object a, b, features
    cdef readonly Py_ssize_t nodes, width, size, entries

    def __init__(self, a, b, features, Py_ssize_t nodes):
        self._a, self._b, self._features = self.a, self.b, self.features = a, b, features
        if not len(a) == len(b) == len(features):
            raise ValueError("columns differ in length")
        if len(a) and not 0 <= min(a.min(), b.min()) <= max(a.max(), b.max()) < nodes:
            raise ValueError("a player's number is out of range")
        self.nodes, self.width, self.entries = nodes, self._features.shape[1], len(a)
        self.size = nodes + self.width

    def __reduce__(self):
        return Design, (self.a, self.b, self.features, self.nodes)

    cdef check(self, sizes, entries, Py_ssize_t start=0, Py_ssize_t stop=0):
        if {*sizes} != {self.size} or {*entries} != {self.entries} or not (
                0 <= start <= stop <= self.entries):
            raise ValueError("an array does not suit the design")

    cdef inline double logit(self, Py_ssize_t i, const double* point) noexcept nogil:
        cdef double lead = point[self._a[i]] - point[self._b[i]]
        cdef Py_ssize_t j
        for j in range(self.width):
            lead += self._features[i, j] * point[self.nodes + j]
        return lead

    cdef inline void fetch(self, Py_ssize_t i, const double* rows, int lanes) noexcept nogil:
        i = min(i + AHEAD, self.entries - 1)
        fm_prefetch(rows + <Py_ssize_t>self._a[i] * lanes)
        fm_prefetch(rows + <Py_ssize_t>self._b[i] * lanes)

    cdef inline void spread(
        self, Py_ssize_t i, const double* amounts, double* out, int lanes
    ) noexcept nogil:
        """Add the entry's row of the design, times an amount in each lane."""
        cdef double* first = out + <Py_ssize_t>self._a[i] * lanes
        cdef double* second = out + <Py_ssize_t>self._b[i] * lanes
        cdef Py_ssize_t j, lane
        for lane in range(lanes):
            first[lane] += amounts[lane]
        for lane in range(lanes):
            second[lane] -= amounts[lane]
        for j in range(self.width):
            for lane in range(lanes):
                out[(self.nodes + j) * lanes + lane] += self._features[i, j] * amounts[lane]

    def padded(self, const double[::1] games not None, const double[::1] points not None, count):
        """Both, with `count` drawn games more for each node, spread over the games it played."""
        self.check([self.size], [games.shape[0], points.shape[0]])
        played, both = np.zeros(self.nodes), np.empty((2, self.entries))
        cdef double[::1] each = played
        cdef double[:, ::1] out = both
        cdef Py_ssize_t i
        cdef double draws
        with nogil:
            for i in range(self.entries):
                self.fetch(i, &each[0], 1)
                each[self._a[i]] += games[i]
                each[self._b[i]] += games[i]
        np.divide(count, np.maximum(played, 1e-300), out=played)
        with nogil:
            for i in range(self.entries):
                self.fetch(i, &each[0], 1)
                draws = (each[self._a[i]] + each[self._b[i]]) * games[i]
                out[0, i], out[1, i] = games[i] + draws, points[i] + draws / 2
        return both[0], both[1]

    def expect(self, const double[::1] point not None, double[::1] out not None):
        """Write each entry's expected score."""
        self.check([point.shape[0]], [out.shape[0]])
        cdef Py_ssize_t i
        with nogil:
            for i in range(self.entries):
                self.fetch(i, &point[0], 1)
                out[i] = logistic(self.logit(i, &point[0]))

    def evaluate(
        self, const double[::1] point not None, const double[::1] games not None,
        const double[::1] points not None, double[::1] curvature not None,
        double[:, ::1] out not None, Py_ssize_t start, Py_ssize_t stop,
    ):
        """Return the log loss, and write each entry's curvature.

        `out` has two columns: the gradient, and the diagonal of the Hessian.
        """
        self.check([point.shape[0], out.shape[0] * (out.shape[1] == 2)],
                   [games.shape[0], points.shape[0], curvature.shape[0]], start, stop)
        cdef Py_ssize_t i, j
        cdef Fitted entry
        cdef double loss = 0
        with nogil:
            for i in range(start, stop):
                self.fetch(i, &point[0], 1)
                self.fetch(i, &out[0, 0], 2)
                entry = fitted(self.logit(i, &point[0]), games[i], points[i])
                loss += entry.loss
                curvature[i] = games[i] * entry.variance
                self.add_squares(i, curvature[i], &out[0, 1])
                out[self._a[i], 0] += entry.excess
                out[self._b[i], 0] -= entry.excess
                for j in range(self.width):
                    out[self.nodes + j, 0] += entry.excess * self._features[i, j]
        return loss

    def evaluate_cycles(
        self, const double[::1] point not None, const double[:, ::1] vectors not None,
        const double[::1] games not None, const double[::1] points not None,
        double[:, ::1] out not None, Py_ssize_t start, Py_ssize_t stop,
    ):
        """Return the log loss, where each logit also has `vectors[a] Ω vectors[b]`.

        `out` has the gradient by the point, and then a column for each of the vectors'.
        """
        cdef Py_ssize_t i, j, a, b, length = vectors.shape[1]
        self.check([point.shape[0], out.shape[0] * (out.shape[1] == 1 + length),
                    (vectors.shape[0] + self.width) * (length % 2 == 0)],
                   [games.shape[0], points.shape[0]], start, stop)
        cdef Fitted entry
        cdef double lead, loss = 0
        with nogil:
            for i in range(start, stop):
                a, b, lead = self._a[i], self._b[i], self.logit(i, &point[0])
                for j in range(0, length, 2):
                    lead += vectors[a, j] * vectors[b, j + 1] - vectors[a, j + 1] * vectors[b, j]
                entry = fitted(lead, games[i], points[i])
                loss += entry.loss
                out[a, 0] += entry.excess
                out[b, 0] -= entry.excess
                for j in range(self.width):
                    out[self.nodes + j, 0] += entry.excess * self._features[i, j]
                for j in range(0, length, 2):
                    out[a, j + 1] += entry.excess * vectors[b, j + 1]
                    out[a, j + 2] -= entry.excess * vectors[b, j]
                    out[b, j + 1] -= entry.excess * vectors[a, j + 1]
                    out[b, j + 2] += entry.excess * vectors[a, j]
        return loss

    def scatter(
        self, const double[::1] point not None, const double[::1] padded not None,
        const double[::1] games not None, const double[::1] points not None,
        const double[::1] drawn not None, double[::1] curvature not None,
        double[::1] noise not None, double[:, ::1] out not None, Py_ssize_t start, Py_ssize_t stop,
    ):
        """Return the games' log loss, and write each entry's curvature and squared residuals.

        The prior's games, `padded - games`, have the noise that the fit expects. `out` has two
        columns: the diagonals that the curvature and the noise make.
        """
        self.check([point.shape[0], out.shape[0] * (out.shape[1] == 2)],
                   [padded.shape[0], games.shape[0], points.shape[0], drawn.shape[0],
                    curvature.shape[0], noise.shape[0]], start, stop)
        cdef Py_ssize_t i
        cdef Fitted entry
        cdef double loss = 0
        with nogil:
            for i in range(start, stop):
                self.fetch(i, &point[0], 1)
                self.fetch(i, &out[0, 0], 2)
                entry = fitted(self.logit(i, &point[0]), games[i], points[i])
                loss += entry.loss
                curvature[i] = padded[i] * entry.variance
                noise[i] = max(entry.squares - drawn[i], 0.0)
                noise[i] += (padded[i] - games[i]) * entry.variance
                self.add_squares(i, curvature[i], &out[0, 0])
                self.add_squares(i, noise[i], &out[0, 1])
        return loss

    cdef inline void add_squares(self, Py_ssize_t i, double amount, double* column) noexcept nogil:
        """To one of two columns."""
        cdef Py_ssize_t j
        column[2 * <Py_ssize_t>self._a[i]] += amount
        column[2 * <Py_ssize_t>self._b[i]] += amount
        for j in range(self.width):
            column[2 * (self.nodes + j)] += amount * self._features[i, j] * self._features[i, j]

    cdef inline void multiply_lanes(
        self, const double* values, const double* x, double* out, Py_ssize_t start,
        Py_ssize_t stop, int lanes,
    ) noexcept nogil:
        cdef double[_LANES] leads
        cdef Py_ssize_t i, j, lane
        for i in range(start, stop):
            self.fetch(i, x, lanes)
            self.fetch(i, out, lanes)
            for lane in range(lanes):
                leads[lane] = (x[<Py_ssize_t>self._a[i] * lanes + lane]
                               - x[<Py_ssize_t>self._b[i] * lanes + lane])
            for j in range(self.width):
                for lane in range(lanes):
                    leads[lane] += self._features[i, j] * x[(self.nodes + j) * lanes + lane]
            for lane in range(lanes):
                leads[lane] *= values[i]
            self.spread(i, leads, out, lanes)

    def multiply(
        self, const double[::1] values not None, const double[:, ::1] x not None,
        double[:, ::1] out not None, Py_ssize_t start, Py_ssize_t stop,
    ):
        """`X' diag(values) X x`, for one column or for LANES."""
        self.check([x.shape[0], out.shape[0]], [values.shape[0]], start, stop)
        if out.shape[1] != x.shape[1] or x.shape[1] not in (1, _LANES):
            raise ValueError("an array does not suit the design")
        with nogil:
            if x.shape[1] == 1:
                self.multiply_lanes(&values[0], &x[0, 0], &out[0, 0], start, stop, 1)
            else:
                self.multiply_lanes(&values[0], &x[0, 0], &out[0, 0], start, stop, _LANES)

    def gram(
        self, const double[::1] values not None, double[:, ::1] out not None, Py_ssize_t start,
        Py_ssize_t stop,
    ):
        """Half of `X' diag(values) X`: the whole is the result plus its transpose."""
        self.check([out.shape[0], out.shape[1]], [values.shape[0]], start, stop)
        cdef Py_ssize_t i, j, k, a, b, nodes = self.nodes
        cdef double value, x
        with nogil:
            for i in range(start, stop):
                a, b, value = self._a[i], self._b[i], values[i]
                out[a, a] += value / 2
                out[b, b] += value / 2
                out[a, b] -= value
                for j in range(self.width):
                    x = value * self._features[i, j]
                    out[nodes + j, a] += x
                    out[nodes + j, b] -= x
                    out[nodes + j, nodes + j] += x * self._features[i, j] / 2
                    for k in range(j):
                        out[nodes + j, nodes + k] += x * self._features[i, k]

    def shake(
        self, const double[::1] values not None, uint64_t seed, double[:, ::1] out not None,
        Py_ssize_t start, Py_ssize_t stop,
    ):
        """LANES random vectors whose covariance is `X' diag(values) X`."""
        self.check([out.shape[0] * (out.shape[1] == _LANES)], [values.shape[0]], start, stop)
        cdef double[_LANES] amounts
        cdef double size
        cdef uint64_t bits
        cdef Py_ssize_t i, lane
        with nogil:
            for i in range(start, stop):
                self.fetch(i, &out[0, 0], _LANES)
                bits, size = scramble(scramble(seed + 1) + i), sqrt(values[i])
                for lane in range(_LANES):
                    amounts[lane] = size * (<int>(bits >> lane & 1) * 2 - 1)
                self.spread(i, amounts, &out[0, 0], _LANES)
