# Elo.
from fastmelo._core.engine.game cimport Game, Outcome, edge
from fastmelo._core.rules.parts.defaults cimport (  # no-cython-lint
    Shared, attach, catch_up, draw_chance, inverse_of, looks_ahead, reads_widely, show, vectors,
    vectors_width)


cdef struct Elo:
    double k_factor
    double advantage
    double slope  # logits in a rating point


ctypedef Elo Rule  # Cython refuses a struct within another of the same name


cdef struct Player:
    double rating


cdef inline int configure(Rule* rule, dict settings) except -1:
    rule[0] = settings


cdef inline bint guesses_pay() noexcept nogil:
    return True


cdef inline void start(
    const Rule* rule, Player* player, Py_ssize_t number, double rating
) noexcept nogil:
    player.rating = rating


cdef inline double logit_of(const Rule* rule, double a, double b, const Game* game) noexcept nogil:
    return rule.slope * (a - b + edge(rule.advantage, game))


cdef inline double logit(const Rule* rule, Player* a, Player* b, const Game* game) noexcept nogil:
    return logit_of(rule, a.rating, b.rating, game)


cdef inline double surprise_of(const Game* game, double expected) noexcept nogil:
    return game.weight * (game.score - expected)


cdef inline void update(
    const Rule* rule, Player* a, Player* b, const Game* game, double expected
) noexcept nogil:
    cdef double step = rule.k_factor * surprise_of(game, expected)
    a.rating += step
    b.rating -= step


cdef inline bint rates_sides() noexcept nogil:
    return True


cdef inline void gather(
    const Rule* rule, Player* side, Player** members, Py_ssize_t size, const Game* game
) noexcept nogil:
    cdef Py_ssize_t m
    for m in range(size):
        side.rating += members[m].rating
    side.rating /= size


cdef inline double strength_of(const Rule* rule, const Player* side) noexcept nogil:
    return side.rating * rule.slope


cdef inline void share_out(
    const Rule* rule, const Player* side, const Player* after, Player** members, const Game* game,
    const Outcome* outcome,
) noexcept nogil:
    cdef Py_ssize_t m
    for m in range(outcome.size):
        members[m].rating += outcome.games * (after.rating - side.rating)
