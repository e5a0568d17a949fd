cdef enum Venue:
    HOME = 0  # the first player has the advantage
    NEUTRAL = 1
    UNSTATED = 2  # the log has no sides


cdef struct Game:
    int a  # the players' numbers
    int b
    double score
    double weight
    double margin
    double time  # this, the period and the season are NaN where unknown
    double period  # n + 0.5 reads period n as it stands: its games applied, but nobody idle in it
    double season
    Venue venue


cdef inline double edge(double advantage, const Game* game) noexcept nogil:
    return advantage * (game.venue != NEUTRAL)
