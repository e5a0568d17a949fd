# Glicko-2, in logits. A period's games are summed in the row and applied when it next is read.
from libc.math cimport NAN, exp, fabs, floor, log, sqrt

from fastmelo._core.game cimport Game, edge
from fastmelo._core.maths cimport PER_POINT, inverse_chance


cdef struct Glicko:
    double tau
    double advantage
    double start_variance
    double start_drift


cdef struct Rated:
    double mean
    double variance  # the deviation, squared
    double drift  # the volatility, squared
    double information  # 1 / v of the open period
    double surprise  # its sum of g * (score - expected)
    double period


cdef inline void glicko_start(const Glicko* rule, Rated* player, double rating) noexcept nogil:
    player[0] = Rated(rating * PER_POINT, rule.start_variance, rule.start_drift, 0, 0, NAN)


cdef inline double shrinkage(double variance) noexcept nogil:
    return 1 / sqrt(1 + 0.3039635509270133 * variance)  # 3 / pi**2


cdef inline double drift_pull(const Rated* player, double drift) noexcept nogil:
    """The first term of Glickman's f, multiplied through so that no information is no trouble."""
    cdef double spread = 1 + player.information * (player.variance + drift)
    return drift * (
        player.surprise * player.surprise - player.information * spread) / (2 * spread * spread)


cdef inline double drift_balance(const Rated* player, double tau2, double shift) noexcept nogil:
    return drift_pull(player, player.drift * exp(shift)) - shift / tau2


cdef inline double search_drift(const Rated* player, double tau) noexcept nogil:
    """Glickman's Illinois iteration, on the change in the log of the drift."""
    cdef double tau2 = tau * tau, a = 0, b = -tau, c, fa, fb, fc
    cdef double excess = (
        player.surprise * player.surprise / player.information - 1
    ) / player.information - player.variance
    cdef int _
    if excess > 0:
        b = log(min(excess / player.drift, 1e100))
    else:
        while drift_balance(player, tau2, b) < 0:
            b -= tau
    fa, fb = drift_balance(player, tau2, a), drift_balance(player, tau2, b)
    for _ in range(200):
        if fabs(b - a) < 1e-10 or fb == fa or fb == 0:
            break
        c = a + (a - b) * fa / (fb - fa)
        fc = drift_balance(player, tau2, c)
        if fc * fb <= 0:
            a, fa = b, fb
        else:
            fa /= 2
        b, fb = c, fc
    return min(player.drift * exp(b), 100.0)


cdef inline double next_drift(const Rated* player, double tau) noexcept nogil:
    cdef double shift = tau * tau * drift_pull(player, player.drift)
    if fabs(shift) > 1e-3 or player.information * player.drift > 0.01:
        return search_drift(player, tau)
    # The usual case: the pull is nearly proportional to the drift, so the root is Lambert's series.
    return player.drift * (1 + shift * (1 + shift * (1.5 + shift * 8 / 3)))


cdef inline void close_period(const Glicko* rule, Rated* player) noexcept nogil:
    player.drift = next_drift(player, rule.tau)
    cdef double before = player.variance + player.drift
    cdef double after = before / (1 + before * player.information)
    player.mean += after * player.surprise
    player.variance = min(after, max(rule.start_variance, player.variance))
    player.information = player.surprise = 0


cdef inline void glicko_catch_up(
    const Glicko* rule, Rated* player, const Game* game
) noexcept nogil:
    cdef double idle = floor(game.period) - player.period
    if game.period <= player.period or game.period != game.period:
        return
    if player.information > 0:
        close_period(rule, player)
        idle -= 1
    if idle > 0:
        player.variance = min(
            player.variance + idle * player.drift, max(rule.start_variance, player.variance))
    player.period = game.period


cdef inline double glicko_gap(
    const Glicko* rule, const Rated* a, const Rated* b, const Game* game
) noexcept nogil:
    return a.mean - b.mean + edge(rule.advantage * PER_POINT, game)


cdef inline double glicko_logit(
    const Glicko* rule, const Rated* a, const Rated* b, const Game* game
) noexcept nogil:
    return shrinkage(a.variance + b.variance) * glicko_gap(rule, a, b, game)


cdef inline void observe(
    Rated* player, double gap, double g, double score, double weight
) noexcept nogil:
    cdef double expected = 1 / inverse_chance(g * gap)
    player.information += weight * g * g * max(expected * (1 - expected), 1e-100)
    player.surprise += weight * g * (score - expected)


cdef inline void glicko_update(
    const Glicko* rule, Rated* a, Rated* b, const Game* game
) noexcept nogil:
    cdef double gap = glicko_gap(rule, a, b, game)
    observe(a, gap, shrinkage(b.variance), game.score, game.weight)
    observe(b, -gap, shrinkage(a.variance), 1 - game.score, game.weight)
    if game.period != game.period and game.weight > 0:
        close_period(rule, a)
        close_period(rule, b)
