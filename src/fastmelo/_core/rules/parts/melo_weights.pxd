# How far MElo trusts each feature: Bayesian logistic regression, a game at a time.
from fastmelo._core.engine.game cimport PAIR, Game
from fastmelo._core.rules.parts.melo_state cimport FEATURES, Rule, Shared
from fastmelo._core.rules.parts.regression cimport forget, multiply, regress


cdef enum:
    # After so many games, what belongs to the whole log changes slowly enough to be learned from a
    # sample. The strides are primes that no usual match or round has as its length.
    SETTLED = 1 << 13
    STRIDE = 11
    VAST = 1 << 18
    VAST_STRIDE = 53


cdef inline double games_stood_for(const Shared* learned, const Game* game) noexcept nogil:
    """By this game in the sample: 0 if it is left out."""
    cdef unsigned long long games = <long long>learned.trends.games
    if game.role == PAIR:
        return 0
    if games < SETTLED or game.weight != 1:
        return 1
    if games < VAST:
        return STRIDE if games % STRIDE == 0 else 0
    return VAST_STRIDE if games % VAST_STRIDE == 0 else 0


cdef inline void update_weights(
    Rule* rule, const Game* game, double p, double games
) noexcept nogil:
    """Every game moves the weights; only those of the sample say how far."""
    cdef Shared* learned = rule.learned
    cdef const double* x = rule.features
    cdef double* covariance = &learned.covariance[0][0]
    cdef double step[FEATURES]
    cdef int j
    if games == 1:
        regress(learned.weights, covariance, x, FEATURES, game.score - p, p * (1 - p), game.weight)
    else:
        for j in range(FEATURES):
            learned.gradient[j] += x[j] * (game.score - p)
        if games == 0:
            return
        regress(learned.weights, covariance, x, FEATURES, 0, p * (1 - p), games)
        multiply(covariance, learned.gradient, FEATURES, step)
        for j in range(FEATURES):
            learned.weights[j] += step[j]
            learned.gradient[j] = 0
    forget(covariance, FEATURES, 1e-6 * games)
