# Which of MElo's filters describe skill in this log, as the learned weights tell it.
from libc.math cimport sqrt
from libc.string cimport memcpy

from fastmelo._core.rules.parts.melo_state cimport FEATURES, FILTERS, SCHEDULE, Shared


cdef struct Belief:
    double mean[FEATURES]
    double covariance[FEATURES][FEATURES]


cdef inline void condition(Belief* belief, int first, int stop, double value) noexcept nogil:
    """Condition the Gaussian on weights `first` to `stop` summing to `value`."""
    cdef double u[FEATURES]
    cdef double variance = 0, miss = value
    cdef int i, j
    for j in range(FEATURES):
        u[j] = 0
    for i in range(first, stop):
        miss -= belief.mean[i]
        for j in range(FEATURES):
            u[j] += belief.covariance[i][j]
    for i in range(first, stop):
        variance += u[i]
    if variance > 0:
        for i in range(FEATURES):
            belief.mean[i] += u[i] * (miss / variance)
            for j in range(FEATURES):
                belief.covariance[i][j] -= (u[i] / variance) * u[j]


cdef inline void find_blend(const Shared* learned, double* blend) noexcept nogil:
    """The likeliest weights of the filters that are not negative and sum to 1."""
    cdef Belief belief
    cdef double lowest, score, total = 0
    cdef int i, worst, dropped = 0
    memcpy(belief.mean, learned.weights, sizeof(belief.mean))
    memcpy(belief.covariance, learned.covariance, sizeof(belief.covariance))
    for i in range(SCHEDULE, FEATURES):  # the rating is all that it has of these
        condition(&belief, i, i + 1, 0)
    condition(&belief, 0, FILTERS, 1)
    while True:
        lowest, worst = 0, -1
        for i in range(FILTERS):
            score = belief.mean[i] / sqrt(max(belief.covariance[i][i], 1e-300))
            if not dropped >> i & 1 and score < lowest:
                lowest, worst = score, i
        if worst < 0:
            break
        condition(&belief, worst, worst + 1, 0)
        dropped |= 1 << worst
    for i in range(FILTERS):
        blend[i] = 0 if dropped >> i & 1 else belief.mean[i]
        total += blend[i]
    for i in range(FILTERS):
        blend[i] = blend[i] / total if total > 0 else i == 0
