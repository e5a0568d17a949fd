# The published mELO. A row is a rating, k planes of two components, and as many momenta if used.
#
# `lanes` is the distance between the entries of a row: 1 in a fit, and more in a sweep, where
# the rows of many settings are interleaved.
from libc.stdint cimport uint64_t

from fastmelo._core.elo cimport Elo, elo_logit, elo_surprise, elo_update
from fastmelo._core.game cimport Game
from fastmelo._core.maths cimport uniform


cdef struct Classic:
    Elo elo
    double eta2
    double l2
    double momentum
    uint64_t seed
    int k
    bint remedies  # whether l2 or momentum is used


cdef inline int classic_width(const Classic* rule) noexcept nogil:
    return 1 + rule.k * (4 if rule.remedies else 2)


cdef inline void classic_start(
    const Classic* rule, double* row, int lanes, uint64_t number, double rating
) noexcept nogil:
    cdef int i
    row[0] = rating
    for i in range(1, classic_width(rule)):
        row[i * lanes] = 20 * uniform(rule.seed, number, i) - 10 if i <= 2 * rule.k else 0


cdef inline double plane_gap(const double* a, const double* b, int lanes) noexcept nogil:
    return a[0] * b[lanes] - a[lanes] * b[0]


cdef inline void plane_update(
    double eta2, double* a, double* b, int lanes, double surprise
) noexcept nogil:
    cdef double a0 = a[0], a1 = a[lanes], b0 = b[0], b1 = b[lanes]
    a[0] = a0 + eta2 * (surprise * b1)
    a[lanes] = a1 - eta2 * (surprise * b0)
    b[0] = b0 - eta2 * (surprise * a1)
    b[lanes] = b1 + eta2 * (surprise * a0)


cdef inline void remedied_step(
    const Classic* rule, double* entry, int to_momentum, double gradient
) noexcept nogil:
    cdef double step = rule.momentum * entry[to_momentum] + gradient - rule.l2 * entry[0]
    entry[to_momentum] = step
    entry[0] += rule.eta2 * step


cdef inline void remedied_update(
    const Classic* rule, double* a, double* b, int lanes, double surprise
) noexcept nogil:
    cdef double a0 = a[0], a1 = a[lanes], b0 = b[0], b1 = b[lanes]
    cdef int to_momentum = 2 * rule.k * lanes
    remedied_step(rule, a, to_momentum, surprise * b1)
    remedied_step(rule, a + lanes, to_momentum, -(surprise * b0))
    remedied_step(rule, b, to_momentum, -(surprise * a1))
    remedied_step(rule, b + lanes, to_momentum, surprise * a0)


cdef inline double classic_logit(
    const Classic* rule, const double* a, const double* b, const Game* game
) noexcept nogil:
    cdef double strength = a[0]
    cdef int i
    for i in range(rule.k):
        strength += plane_gap(a + 1 + 2 * i, b + 1 + 2 * i, 1)
    return elo_logit(&rule.elo, strength, b[0], game)


cdef inline void classic_update(
    const Classic* rule, double* a, double* b, const Game* game, double expected
) noexcept nogil:
    cdef double surprise = elo_surprise(game, expected)
    cdef int i
    elo_update(&rule.elo, a, b, game, expected)
    for i in range(rule.k):
        if rule.remedies:
            remedied_update(rule, a + 1 + 2 * i, b + 1 + 2 * i, 1, surprise)
        else:
            plane_update(rule.eta2, a + 1 + 2 * i, b + 1 + 2 * i, 1, surprise)
