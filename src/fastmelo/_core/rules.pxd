# One vocabulary over every rule. Each branch is resolved when a loop is compiled for its rule.
from libc.math cimport NAN, sqrt

from fastmelo._core.classic cimport (
    Classic, classic_logit, classic_start, classic_update, classic_width)
from fastmelo._core.elo cimport Elo, elo_logit, elo_update
from fastmelo._core.game cimport Game
from fastmelo._core.glicko cimport (
    Glicko, Rated, glicko_catch_up, glicko_logit, glicko_start, glicko_update)
from fastmelo._core.league cimport League, Member, league_catch_up, league_start, league_update
from fastmelo._core.maths cimport PER_POINT, inverse_chance
from fastmelo._core.melo cimport FILTERS, MElo, melo_logit, melo_start, melo_update, melo_width
from fastmelo._core.standing cimport melo_show

ctypedef fused Rule:
    Elo
    League
    Classic
    Glicko
    MElo


cdef inline Py_ssize_t row_width(Rule* rule) noexcept nogil:
    if Rule is Elo:
        return 1
    elif Rule is League:
        return sizeof(Member) // sizeof(double)
    elif Rule is Classic:
        return classic_width(rule)
    elif Rule is Glicko:
        return sizeof(Rated) // sizeof(double)
    elif Rule is MElo:
        return melo_width(rule)


cdef inline bint guesses_pay(Rule* rule) noexcept nogil:
    """Whether a logit is so cheap that it is worth taking twice, to vectorise the exponential."""
    return Rule is Elo or Rule is Classic


cdef inline void start(Rule* rule, double* row, Py_ssize_t number, double rating) noexcept nogil:
    """Fill a newcomer's row. A negative number is a stranger, who gets no random vector."""
    cdef Py_ssize_t i
    if Rule is Elo:
        row[0] = rating
    elif Rule is League:
        league_start(<Member*>row, rating)
    elif Rule is Classic:
        classic_start(rule, row, 1, number, rating)
        for i in range(1, row_width(rule) if number < 0 else 1):
            row[i] = 0
    elif Rule is Glicko:
        glicko_start(rule, <Rated*>row, rating)
    elif Rule is MElo:
        melo_start(rule, row, number, rating)


cdef inline void catch_up(Rule* rule, double* row, const Game* game) noexcept nogil:
    """Apply the time, periods and seasons that have passed since the player's last game."""
    if Rule is League:
        league_catch_up(rule, <Member*>row, game)
    elif Rule is Glicko:
        glicko_catch_up(rule, <Rated*>row, game)


cdef inline double logit(Rule* rule, double* a, double* b, const Game* game) noexcept nogil:
    if Rule is Elo:
        return elo_logit(rule, a[0], b[0], game)
    elif Rule is League:
        return elo_logit(&rule.elo, a[0], b[0], game)
    elif Rule is Classic:
        return classic_logit(rule, a, b, game)
    elif Rule is Glicko:
        return glicko_logit(rule, <Rated*>a, <Rated*>b, game)
    elif Rule is MElo:
        return melo_logit(rule, a, b, game)


cdef inline double inverse_of(Rule* rule, double z) noexcept nogil:
    """One over the expected score, for the `logit` just taken."""
    if Rule is MElo:
        return rule.inverses[FILTERS]
    else:
        return inverse_chance(z)


cdef inline void update(
    Rule* rule, double* a, double* b, const Game* game, double expected
) noexcept nogil:
    """Learn from the game whose `logit` was just taken."""
    if Rule is Elo:
        elo_update(rule, a, b, game, expected)
    elif Rule is League:
        league_update(rule, <Member*>a, <Member*>b, game, expected)
    elif Rule is Classic:
        classic_update(rule, a, b, game, expected)
    elif Rule is Glicko:
        glicko_update(rule, <Rated*>a, <Rated*>b, game)
    elif Rule is MElo:
        melo_update(rule, a, b, game, expected)


cdef inline void show(Rule* rule, const double* row, double* standing) noexcept nogil:
    """Write the rating and the deviation, in rating points."""
    if Rule is Glicko:
        standing[0] = (<Rated*>row).mean / PER_POINT
        standing[1] = sqrt((<Rated*>row).variance) / PER_POINT
    elif Rule is MElo:
        melo_show(rule, row, standing)
    else:
        standing[0], standing[1] = row[0], NAN
