# The chance of a draw: Davidson's, with the log of its parameter learned by regression.
from libc.math cimport fabs

from fastmelo._core.engine.game cimport PAIR, Game
from fastmelo._core.maths cimport bounded_exp, clamp, davidson
from fastmelo._core.rules.parts.melo_state cimport DRAW_FEATURES, SIDE, Draws, Player, Rule
from fastmelo._core.rules.parts.regression cimport forget, regress


cdef extern from *:
    const double DRAWING_RATE "0.05"  # a mean over a player's last twenty games or so


cdef enum:
    FEW_DRAWS = 1 << 16  # games; draws are rarer than wins, so their sample starts later


cdef inline void start_draws(Draws* draws) noexcept nogil:
    cdef int i
    for i in range(DRAW_FEATURES):
        draws.covariance[i][i] = 0.1
    draws.weights[0], draws.covariance[0][0] = -0.5, 2  # a quarter of even games, give or take


cdef inline double predict_draw(
    const Rule* rule, const Player* a, const Player* b, double p, double* x
) noexcept nogil:
    """Also writes the features, each scaled to be about 1."""
    cdef double tendency = 0
    cdef int i
    x[0], x[1], x[2] = 1, 4 * fabs(p - 0.5) - 1, 2 * (p - 0.5) * rule.features[<int>SIDE]
    x[3] = clamp((rule.skills[0] + rule.skills[1]) / 2 - rule.learned.league.level, -3, 3)
    x[4] = 4 * (a.drawing + b.drawing)
    x[5] = 5 / (5 + a.games) + 5 / (5 + b.games)  # newcomers draw less
    for i in range(DRAW_FEATURES):
        tendency += rule.learned.draws.weights[i] * x[i]
    return davidson(p, bounded_exp(clamp(tendency, -12, 6)))  # no result becomes impossible


cdef inline double draw_chance(
    const Rule* rule, const Player* a, const Player* b, double p
) noexcept nogil:
    cdef double x[DRAW_FEATURES]
    return predict_draw(rule, a, b, p, x) if rule.learned.draws.seen else 0


cdef inline void survey_draws(
    Rule* rule, const Player* a, const Player* b, const Game* game, double p, double games
) noexcept nogil:
    cdef Draws* draws = &rule.learned.draws
    cdef double x[DRAW_FEATURES]
    cdef double draw = predict_draw(rule, a, b, p, x) + 1e-300
    cdef double win = max(p - draw / 2, 1e-12), loss = max(1 - p - draw / 2, 1e-12)
    cdef double slope = 1 / (1 / draw + 0.25 / win + 0.25 / loss)  # of `draw`, in the tendency
    cdef double surprise = slope / draw if game.score == 0.5 else (
        -0.5 * slope / (win if game.score > 0.5 else loss))
    regress(draws.weights, &draws.covariance[0][0], x, DRAW_FEATURES, clamp(surprise, -1, 1), slope,
            game.weight)
    forget(&draws.covariance[0][0], DRAW_FEATURES, 1e-6 * games)
    draws.covariance[0][0] += 1e-5 * games  # how often games are drawn changes the most
    draws.share += ((game.score == 0.5) - draws.share) * games / min(
        rule.learned.trends.games + 3, 1000.0)


cdef inline void update_draws(
    Rule* rule, Player* a, Player* b, const Game* game, double p, double stood_for
) noexcept nogil:
    cdef Draws* draws = &rule.learned.draws
    cdef double drawn = game.score == 0.5, excess = drawn - draws.share
    cdef double games = 1 if rule.learned.trends.games < <int>FEW_DRAWS else stood_for
    if games and game.role != PAIR:
        survey_draws(rule, a, b, game, p, games)
    draws.seen = max(draws.seen, drawn)
    a.drawing += min(game.weight, 1.0) * DRAWING_RATE * (excess - a.drawing)
    b.drawing += min(game.weight, 1.0) * DRAWING_RATE * (excess - b.drawing)
