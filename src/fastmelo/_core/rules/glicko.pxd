# Glicko-2, in logits. A period's games are summed in the row and applied when it next is read.
from libc.math cimport NAN, exp, fabs, floor, log, sqrt

from fastmelo._core.engine.game cimport Game, edge
from fastmelo._core.maths cimport PER_POINT, clamp, inverse_chance
from fastmelo._core.rules.parts.defaults cimport (  # no-cython-lint
    Shared, attach, draw_chance, gather, guesses_pay, inverse_of, looks_ahead, rates_sides,
    reads_widely, share_out, strength_of, vectors, vectors_width)


cdef struct Rule:
    double tau
    double advantage
    double start_variance
    double start_drift
    double max_drift
    double max_step  # of a rating, in one period
    double periods_per_day  # of idle time, where each game is a period


cdef struct Player:
    double mean
    double variance  # the deviation, squared
    double drift  # the volatility, squared
    double information  # 1 / v of the open period
    double surprise  # its sum of g * (score - expected)
    double period
    double day


cdef inline int configure(Rule* rule, dict settings) except -1:
    rule[0] = settings


cdef inline void start(
    const Rule* rule, Player* player, Py_ssize_t number, double rating
) noexcept nogil:
    player[0] = Player(rating * PER_POINT, rule.start_variance, rule.start_drift, 0, 0, NAN, NAN)


cdef inline double shrinkage(double variance) noexcept nogil:
    return 1 / sqrt(1 + 0.3039635509270133 * variance)  # 3 / pi**2


cdef inline double drift_pull(const Player* player, double drift) noexcept nogil:
    """The first term of Glickman's f, multiplied through so that no information is no trouble."""
    cdef double spread = 1 + player.information * (player.variance + drift)
    return drift * (
        player.surprise * player.surprise - player.information * spread) / (2 * spread * spread)


cdef inline double drift_balance(const Player* player, double tau2, double shift) noexcept nogil:
    return drift_pull(player, player.drift * exp(shift)) - shift / tau2


cdef inline double search_drift(const Player* player, double tau) noexcept nogil:
    """Glickman's Illinois iteration, on the change in the log of the drift."""
    cdef double tau2 = tau * tau, a = 0, b = -tau, c, fa, fb, fc
    cdef double excess = (
        player.surprise * player.surprise / player.information - 1
    ) / player.information - player.variance
    cdef int _
    if excess > 0:
        b = log(min(excess / player.drift, 1e100))  # finite, however little the information
    else:
        while drift_balance(player, tau2, b) < 0:
            b -= tau
    fa, fb = drift_balance(player, tau2, a), drift_balance(player, tau2, b)
    for _ in range(200):  # it takes about ten; the limit only rules out a hang
        if fabs(b - a) < 1e-10 or fb == fa or fb == 0:
            break
        c = a + (a - b) * fa / (fb - fa)
        fc = drift_balance(player, tau2, c)
        if fc * fb <= 0:
            a, fa = b, fb
        else:
            fa /= 2
        b, fb = c, fc
    return player.drift * exp(b)


cdef inline double next_drift(const Player* player, double tau) noexcept nogil:
    cdef double shift = tau * tau * drift_pull(player, player.drift)
    # Within these limits the series below is as exact as the search.
    if fabs(shift) > 1e-3 or player.information * player.drift > 0.01:
        return search_drift(player, tau)
    # The usual case: the pull is nearly proportional to the drift, so the root is Lambert's series.
    return player.drift * (1 + shift * (1 + shift * (1.5 + shift * 8 / 3)))


cdef inline void close_period(const Rule* rule, Player* player) noexcept nogil:
    player.drift = min(next_drift(player, rule.tau), rule.max_drift)
    cdef double before = player.variance + player.drift
    cdef double after = before / (1 + before * player.information)
    player.mean += clamp(after * player.surprise, -rule.max_step, rule.max_step)
    player.variance = min(after, max(rule.start_variance, player.variance))
    player.information = player.surprise = 0


cdef inline void stay_idle(const Rule* rule, Player* player, double periods) noexcept nogil:
    if periods > 0:
        player.variance = min(
            player.variance + periods * player.drift, max(rule.start_variance, player.variance))


cdef inline void catch_up(const Rule* rule, Player* player, const Game* game) noexcept nogil:
    cdef double idle = floor(game.period) - player.period
    if game.day == game.day and not game.day <= player.day:
        stay_idle(rule, player, (game.day - player.day) * rule.periods_per_day)
        player.day = game.day
    if game.period <= player.period or game.period != game.period:
        return
    if player.information > 0:
        close_period(rule, player)
        idle -= 1
    stay_idle(rule, player, idle)
    player.period = game.period


cdef inline double gap_of(
    const Rule* rule, const Player* a, const Player* b, const Game* game
) noexcept nogil:
    return a.mean - b.mean + edge(rule.advantage * PER_POINT, game)


cdef inline double logit(const Rule* rule, Player* a, Player* b, const Game* game) noexcept nogil:
    return shrinkage(a.variance + b.variance) * gap_of(rule, a, b, game)


cdef inline void observe(
    Player* player, double gap, double g, double score, double weight
) noexcept nogil:
    cdef double expected = 1 / inverse_chance(g * gap)
    # Never zero, which would mean that the period had no games.
    player.information += weight * g * g * max(expected * (1 - expected), 1e-100)
    player.surprise += weight * g * (score - expected)


cdef inline void update(
    const Rule* rule, Player* a, Player* b, const Game* game, double expected
) noexcept nogil:
    cdef double gap = gap_of(rule, a, b, game)
    observe(a, gap, shrinkage(b.variance), game.score, game.weight)
    observe(b, -gap, shrinkage(a.variance), 1 - game.score, game.weight)
    if game.period != game.period and game.weight > 0:
        close_period(rule, a)
        close_period(rule, b)


cdef inline void show(
    const Rule* rule, const Player* player, const Game* game, double* estimate
) noexcept nogil:
    estimate[0], estimate[1] = player.mean / PER_POINT, sqrt(player.variance) / PER_POINT
