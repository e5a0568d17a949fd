# Bayesian regression, an observation at a time. Sizes are constants, so each use is vectorised.


cdef enum:
    MOST = 16  # features


cdef inline void multiply(
    const double* matrix, const double* x, int size, double* product
) noexcept nogil:
    cdef int i, j
    for j in range(size):
        product[j] = 0
    for i in range(size):
        for j in range(size):
            product[j] += matrix[size * i + j] * x[i]


cdef inline void regress(
    double* weights, double* covariance, const double* x, int size, double surprise,
    double information, double count,
) noexcept nogil:
    """Learn from an observation that counts so many times.

    `surprise` and `information` are the slope and the curvature of its log likelihood.
    """
    cdef double u[MOST]
    cdef double spread = 0
    cdef int i, j
    multiply(covariance, x, size, u)
    for j in range(size):
        spread += u[j] * x[j]
    # Repeats might move the odds to where the curvature is greatest, a quarter.
    cdef double gain = count / (1 + spread * (
        information * min(count, 1.0) + max(count - 1, 0.0) / 4))
    for j in range(size):
        weights[j] += gain * (u[j] * surprise)
    for i in range(size):
        for j in range(size):
            covariance[size * i + j] -= gain * information * (u[i] * u[j])


cdef inline void forget(double* covariance, int size, double variance) noexcept nogil:
    """So that weights never quite stop learning. One that is fixed, or still vague, is left."""
    cdef int i
    for i in range(size):
        if 0 < covariance[(size + 1) * i] < 0.1:
            covariance[(size + 1) * i] += variance
