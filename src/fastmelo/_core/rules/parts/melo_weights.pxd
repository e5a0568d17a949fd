# How far MElo trusts each feature: Bayesian logistic regression, a game at a time.
from fastmelo._core.engine.game cimport Game
from fastmelo._core.rules.parts.melo_state cimport FEATURES, Rule, Shared


cdef enum:
    # After this many games, what belongs to the whole log changes slowly enough to be learned from
    # a sample. The stride is a prime that no usual match or round has as its length.
    SETTLED = 8192
    STRIDE = 11


cdef inline double games_stood_for(const Shared* learned, const Game* game) noexcept nogil:
    """By this game in the sample: 0 if it is left out."""
    if learned.trends.games < <int>SETTLED or game.weight != 1:
        return 1
    return STRIDE if <long long>learned.trends.games % STRIDE == 0 else 0


cdef inline void times_covariance(
    const Shared* learned, const double* x, double* product
) noexcept nogil:
    cdef int i, j
    for j in range(FEATURES):
        product[j] = 0
    for i in range(FEATURES):
        for j in range(FEATURES):
            product[j] += learned.covariance[i][j] * x[i]


cdef inline void update_weights(
    Rule* rule, const Game* game, double p, double games
) noexcept nogil:
    """Every game moves the weights; only those of the sample say how far."""
    cdef Shared* learned = rule.learned
    cdef const double* x = rule.features
    cdef double u[FEATURES]
    cdef double step[FEATURES]
    cdef int i, j
    if games != 1:
        for j in range(FEATURES):
            learned.gradient[j] += x[j] * (game.score - p)
        if games == 0:
            return
    cdef double h = p * (1 - p), spread = 0
    times_covariance(learned, x, u)
    for j in range(FEATURES):
        spread += u[j] * x[j]
    cdef double weight = game.weight * games
    # A heavy game counts as repeated ones would, which might be at even odds.
    cdef double gain = weight / (1 + spread * (h * min(weight, 1.0) + max(weight - 1, 0.0) / 4))
    for i in range(FEATURES):
        for j in range(FEATURES):
            learned.covariance[i][j] -= gain * h * (u[i] * u[j])
    if games == 1:
        for j in range(FEATURES):
            learned.weights[j] += gain * (u[j] * (game.score - p))
    else:
        times_covariance(learned, learned.gradient, step)
        for j in range(FEATURES):
            learned.weights[j] += step[j]
            learned.gradient[j] = 0
    for i in range(FEATURES):
        if 0 < learned.covariance[i][i] < 0.1:
            learned.covariance[i][i] += 1e-6 * games  # the weights never quite stop learning
