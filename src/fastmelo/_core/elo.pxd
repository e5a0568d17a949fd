# Elo. A player's row is its rating.
from fastmelo._core.game cimport Game, edge


cdef struct Elo:
    double k_factor
    double advantage
    double slope  # logits in a rating point


cdef inline double elo_logit(const Elo* rule, double a, double b, const Game* game) noexcept nogil:
    return rule.slope * (a - b + edge(rule.advantage, game))


cdef inline double elo_surprise(const Game* game, double expected) noexcept nogil:
    return game.weight * (game.score - expected)


cdef inline void elo_update(
    const Elo* rule, double* a, double* b, const Game* game, double expected
) noexcept nogil:
    cdef double step = rule.k_factor * elo_surprise(game, expected)
    a[0] += step
    b[0] -= step
