# MElo's cyclic filter. A vector's 2k components are followed by their variances.
from fastmelo._core.cpu cimport unshared
from fastmelo._core.engine.game cimport Game
from fastmelo._core.maths cimport uniform
from fastmelo._core.rules.parts.melo_state cimport BY_CYCLES, Rule, saturated, shrink_for


cdef extern from *:
    const double FORGOTTEN "1e-5"  # variance added in each game, so as never to be quite sure


cdef inline void start_vector(const Rule* rule, double* vector, Py_ssize_t number) noexcept nogil:
    cdef int i, size = 2 * rule.settings.k
    for i in range(size):
        vector[i], vector[size + i] = 0, 1
        if number >= 0:  # about (0.5, 0) in each plane, with a standard deviation of 0.3
            vector[i] = 0.5 * (1 - i % 2) + 1.04 * (uniform(rule.settings.seed, number, i) - 0.5)


cdef inline double cycle_of(Rule* rule, const double* a, const double* b, int k) noexcept nogil:
    cdef int i, j, size = 2 * k
    cdef double gap = 0, variance = 0
    for j in range(k):
        i = 2 * j
        gap += a[i] * b[i + 1] - a[i + 1] * b[i]
        variance += (
            (a[size + i] * (b[i + 1] * b[i + 1]) + a[size + i + 1] * (b[i] * b[i]))
            + (b[size + i] * (a[i + 1] * a[i + 1]) + b[size + i + 1] * (a[i] * a[i])))
    rule.cycle_variance, rule.cycle_shrink = variance, shrink_for(variance)
    return rule.cycle_shrink * gap


cdef inline double cycle_feature(Rule* rule, const double* a, const double* b) noexcept nogil:
    """The default `k` is a constant in its own copy, which is unrolled."""
    cdef int k = rule.settings.k
    return cycle_of(rule, a, b, 2) if k == 2 else cycle_of(rule, a, b, k)


cdef inline double surer(double variance, double slope, double information) noexcept nogil:
    return variance * (1 - variance * slope * slope * information) + FORGOTTEN


cdef inline void move_vectors(
    unshared a, unshared b, int k, double step, double information
) noexcept nogil:
    """Each plane is read whole before it is written, so that pairs of steps share a vector."""
    cdef double a0, a1, b0, b1, va0, va1, vb0, vb1
    cdef int i, j, size = 2 * k
    for j in range(k):
        i = 2 * j
        a0, a1, b0, b1 = a[i], a[i + 1], b[i], b[i + 1]
        va0, va1, vb0, vb1 = a[size + i], a[size + i + 1], b[size + i], b[size + i + 1]
        a[i], a[i + 1] = a0 + va0 * b1 * step, a1 + va1 * b0 * -step
        b[i], b[i + 1] = b0 + vb0 * a1 * -step, b1 + vb1 * a0 * step
        a[size + i] = surer(va0, b1, information)
        a[size + i + 1] = surer(va1, b0, information)
        b[size + i] = surer(vb0, a1, information)
        b[size + i + 1] = surer(vb1, a0, information)


cdef inline void update_cycles(Rule* rule, double* a, double* b, const Game* game) noexcept nogil:
    cdef double p = rule.chances[<int>BY_CYCLES], g = rule.cycle_shrink
    cdef double gain = g * saturated(game.weight, rule.cycle_variance, g)
    cdef double step = gain * (game.score - p), information = gain * g * (p * (1 - p))
    if rule.settings.k == 2:
        move_vectors(a, b, 2, step, information)
    else:
        move_vectors(a, b, rule.settings.k, step, information)
