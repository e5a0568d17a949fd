# Branch-free arithmetic that vectorises, and rounds alike at every vector width.
from libc.math cimport log, sqrt
from libc.stdint cimport uint64_t
from libc.string cimport memcpy


cdef extern from *:
    const double PER_POINT "0.005756462732485115"  # ln 10 / 400: logits in a rating point
    const double EXP_LIMIT "340.0"  # the square of e to this power is still finite
    const double DIVERGED "1e7"  # a logit that only a runaway model reaches


cdef struct Loss:  # a total log loss, kept as log(product) + linear, which saves a log a game
    double product
    double linear
    double weight


cdef inline double clamp(double x, double low, double high) noexcept nogil:
    x = x if x > low else low
    return x if x < high else high


cdef inline double bounded_exp(double x) noexcept nogil:
    """e to the power x, to 4e-14, with x clamped to EXP_LIMIT."""
    cdef double power = clamp(x, -EXP_LIMIT, EXP_LIMIT) * 1.4426950408889634  # log2(e)
    # Adding 1.5 * 2**52 rounds to a whole number and leaves it, biased, in the low bits.
    cdef double shifted = power + 6755399441056767.0
    cdef double f = power - (shifted - 6755399441056767.0), f2 = f * f, f4 = f2 * f2
    cdef uint64_t bits
    memcpy(&bits, &shifted, 8)
    bits <<= 52
    memcpy(&shifted, &bits, 8)
    # A Chebyshev fit of 2**f on [-1/2, 1/2], grouped to keep the dependency chain short.
    return shifted * (
        ((1.0 + 0.693147180559945 * f) + f2 * (0.2402265069581303 + 0.055504108664804534 * f))
        + f4 * (((0.009618129159385608 + 0.0013333558169377775 * f)
                 + f2 * (0.00015403455868891644 + 1.5252693506702297e-05 * f))
                + f4 * (1.32552204902174e-06 + 1.0201702625085915e-07 * f)))


cdef inline double inverse_chance(double logit) noexcept nogil:
    """One over the expected score."""
    return 1.0 + bounded_exp(-logit)


cdef inline double logistic(double logit) noexcept nogil:
    return 1.0 / inverse_chance(logit)


cdef inline double davidson(double p, double nu) noexcept nogil:
    """The chance `d` of a draw that keeps the expected score: d² = ν²(p - d/2)(1 - p - d/2)."""
    cdef double even = 4 * p * (1 - p)
    return nu * even / (nu + sqrt(nu * nu * max(1 - even, 0.0) + 4 * even) + 1e-300)


cdef inline double linear_loss(double logit, double score) noexcept nogil:
    """A game's log loss is this plus the log of `inverse_chance`."""
    return (logit if logit > -EXP_LIMIT else -EXP_LIMIT) - score * logit


cdef inline void add_loss(
    double* product, double* linear, double logit, double inverse, double score
) noexcept nogil:
    """Add a game to a `Loss`. Before the product can overflow, 2**500 of it moves to `linear`."""
    cdef double grown = product[0] * inverse
    cdef bint large = grown > 3.273390607896142e150  # 2**500
    product[0] = grown * (3.054936363499605e-151 if large else 1.0)
    linear[0] += linear_loss(logit, score) + (346.5735902799727 if large else 0.0)


cdef inline double mean_loss(double product, double linear, double weight) noexcept nogil:
    return (log(product) + linear) / weight


cdef inline uint64_t scramble(uint64_t x) noexcept nogil:
    """The SplitMix64 finaliser."""
    x = (x ^ (x >> 30)) * 0xBF58476D1CE4E5B9ULL
    x = (x ^ (x >> 27)) * 0x94D049BB133111EBULL
    return x ^ (x >> 31)


cdef inline double uniform(uint64_t seed, uint64_t player, uint64_t component) noexcept nogil:
    """A draw in (0, 1) that does not depend on when or where it is asked for."""
    cdef uint64_t stream = scramble(seed + 0x9E3779B97F4A7C15ULL)
    cdef uint64_t bits = scramble(stream + (player << 9) + component)  # room for any row
    return (<long long>(bits >> 12) + 0.5) / 4503599627370496.0  # 2**52
