# A game as a rule sees it, and the columns that it comes from.
from libc.math cimport NAN
from libc.stdint cimport int32_t, uint8_t


cdef enum Venue:
    HOME = 0  # the first player has the advantage
    NEUTRAL = 1
    UNSTATED = 2  # the log has no sides


cdef enum Role:
    WHOLE = 0  # a game of two sides
    PAIR = 1  # two sides of a larger field: only their rows change
    SURVEY = 2  # the same again, for what belongs to no player


cdef struct Outcome:  # of a contest, for one side
    Py_ssize_t size
    double root  # one over that of the size
    double games  # how many of its mean pair it is worth
    double score  # its share of the other sides beaten


cdef enum:  # the doubles of `Game`, in its order
    SCORE, WEIGHT, MARGIN, TIME, PERIOD, SEASON, DAY, CONTEXT, CONTEXT_A, CONTEXT_B, COLUMN_COUNT


cdef struct Context:  # a player in one context; all zeros until it has played there
    double mean
    double information
    double margin
    double margin_information
    double games


cdef struct Game:  # each double is filled from the batch's column of the same name
    double score
    double weight
    double margin
    double time
    double period  # n + 0.5 reads period n as it stands: its games applied, but nobody idle in it
    double season
    double day  # the time in days, if it is a date and the rule asks for it
    double context  # a hash of its name
    double context_a  # each player's row in `contexts`; both are NaN in a game with no context
    double context_b
    int a  # the players' numbers
    int b
    Venue venue
    Role role
    bint gathered  # whether the rows stand for sides, and so are already up to date
    double sizes  # the log of the ratio of the sides' sizes
    size_t contexts  # an address; Cython would not convert a struct with a pointer to a dict


cdef struct Games:
    Py_ssize_t n
    const int32_t* a
    const int32_t* b
    const uint8_t* neutral  # this and any column may be NULL
    const double* columns[COLUMN_COUNT]
    Context* contexts


cdef inline double entry(const Games* games, int at, Py_ssize_t i, double absent) noexcept nogil:
    return games.columns[at][i] if games.columns[at] != NULL else absent


cdef inline Game game_at(const Games* games, Py_ssize_t i) noexcept nogil:
    """Written out, so that the compiler drops whatever a rule never reads."""
    return Game(
        entry(games, SCORE, i, NAN), entry(games, WEIGHT, i, 1), entry(games, MARGIN, i, NAN),
        entry(games, TIME, i, NAN), entry(games, PERIOD, i, NAN), entry(games, SEASON, i, NAN),
        entry(games, DAY, i, NAN), entry(games, CONTEXT, i, NAN), entry(games, CONTEXT_A, i, NAN),
        entry(games, CONTEXT_B, i, NAN),
        games.a[i], games.b[i], <Venue>games.neutral[i] if games.neutral != NULL else UNSTATED,
        WHOLE, False, 0, <size_t>games.contexts)


cdef inline Context* context_at(const Game* game, double row) noexcept nogil:
    return <Context*>game.contexts + <Py_ssize_t>row


cdef inline double edge(double advantage, const Game* game) noexcept nogil:
    return advantage * (game.venue != NEUTRAL)
