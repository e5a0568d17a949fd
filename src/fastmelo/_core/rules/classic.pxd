# The published mELO. A row is a rating, k planes of two components, and as many momenta if used.
#
# `lanes` is the distance between the entries of a row: 1 in a fit, and more in a sweep, where
# the rows of many settings are interleaved.
from libc.stdint cimport uint64_t

from fastmelo._core.engine.game cimport Game
from fastmelo._core.maths cimport uniform
from fastmelo._core.rules cimport elo
from fastmelo._core.rules.elo cimport Player, guesses_pay  # no-cython-lint
from fastmelo._core.rules.parts.defaults cimport (  # no-cython-lint
    Shared, attach, catch_up, draw_chance, gather, inverse_of, looks_ahead, rates_sides,
    reads_widely, share_out, show, strength_of)


cdef struct Rule:
    elo.Elo plain
    double eta2
    double l2
    double momentum
    uint64_t seed
    int k
    bint remedies  # whether l2 or momentum is used


cdef inline int configure(Rule* rule, dict settings) except -1:
    rule[0] = settings | {"plain": settings}


cdef inline dict vectors(const Rule* rule):
    return {"vector": 2 * rule.k} | ({"momentum": 2 * rule.k} if rule.remedies else {})


cdef inline Py_ssize_t vectors_width(const Rule* rule) noexcept nogil:
    return rule.k * (4 if rule.remedies else 2)


cdef inline void start_lane(
    const Rule* rule, double* row, int lanes, Py_ssize_t number, double rating
) noexcept nogil:
    """The vector is uniform in ±10, as in the paper's R package."""
    cdef int i, drawn = 2 * rule.k if number >= 0 else 0
    row[0] = rating
    for i in range(1, 1 + vectors_width(rule)):
        row[i * lanes] = 20 * uniform(rule.seed, number, i) - 10 if i <= drawn else 0


cdef inline void start(
    const Rule* rule, Player* player, Py_ssize_t number, double rating
) noexcept nogil:
    start_lane(rule, <double*>player, 1, number, rating)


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
    const Rule* rule, double* entry, int to_momentum, double gradient
) noexcept nogil:
    cdef double step = rule.momentum * entry[to_momentum] + gradient - rule.l2 * entry[0]
    entry[to_momentum] = step
    entry[0] += rule.eta2 * step


cdef inline void remedied_update(
    const Rule* rule, double* a, double* b, int lanes, double surprise
) noexcept nogil:
    cdef double a0 = a[0], a1 = a[lanes], b0 = b[0], b1 = b[lanes]
    cdef int to_momentum = 2 * rule.k * lanes
    remedied_step(rule, a, to_momentum, surprise * b1)
    remedied_step(rule, a + lanes, to_momentum, -(surprise * b0))
    remedied_step(rule, b, to_momentum, -(surprise * a1))
    remedied_step(rule, b + lanes, to_momentum, surprise * a0)


cdef inline double* plane_of(Player* player, int plane) noexcept nogil:
    return <double*>(player + 1) + 2 * plane


cdef inline double logit(const Rule* rule, Player* a, Player* b, const Game* game) noexcept nogil:
    cdef double strength = a.rating
    cdef int i
    for i in range(rule.k):
        strength += plane_gap(plane_of(a, i), plane_of(b, i), 1)
    return elo.logit_of(&rule.plain, strength, b.rating, game)


cdef inline void update(
    const Rule* rule, Player* a, Player* b, const Game* game, double expected
) noexcept nogil:
    cdef double surprise = elo.surprise_of(game, expected)
    cdef int i
    elo.update(&rule.plain, a, b, game, expected)
    for i in range(rule.k):
        if rule.remedies:
            remedied_update(rule, plane_of(a, i), plane_of(b, i), 1, surprise)
        else:
            plane_update(rule.eta2, plane_of(a, i), plane_of(b, i), 1, surprise)
