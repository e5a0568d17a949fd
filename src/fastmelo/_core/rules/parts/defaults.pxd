# What the loop asks of a rule. Every rule defines:
#
#   Rule        a struct of its settings
#   Player      a struct of doubles: one player's row. Its names are those of the model file.
#   configure   fills a Rule from the dict that its model makes
#   start       fills a newcomer's row; a negative number is a stranger, who draws nothing random
#   logit       the first player's log odds
#   update      learns from the game whose logit was just taken
#
# It then defines, or cimports from here, each of the rest.
from libc.math cimport NAN

from fastmelo._core.engine.game cimport Game, Outcome
from fastmelo._core.maths cimport Loss, inverse_chance


cdef struct Shared:  # what is learned that belongs to no player: doubles, and always `loss`
    Loss loss


cdef inline void attach(void* rule, Shared* shared) noexcept:
    """Set the priors in a zeroed `Shared`, and keep hold of it."""


cdef inline dict vectors(const void* rule):
    """The name and length of each array that follows `Player` in a row."""
    return {}


cdef inline Py_ssize_t vectors_width(const void* rule) noexcept nogil:
    """The sum of those lengths."""
    return 0


cdef inline void catch_up(const void* rule, void* player, const Game* game) noexcept nogil:
    """Apply the time, periods and seasons that have passed since the player's last game."""


cdef inline bint guesses_pay() noexcept nogil:
    """Whether a logit is so cheap that it is worth taking twice, to vectorise the exponential."""
    return False


cdef inline bint looks_ahead(const void* rule, const Game* game) noexcept nogil:
    """Whether this game's update will change only its players' rows, and is worth overlapping.

    The next game's logit is then taken first, and the update runs while the CPU waits for it.
    """
    return False


cdef inline double inverse_of(const void* rule, double logit) noexcept nogil:
    """One over the expected score, for the logit just taken."""
    return inverse_chance(logit)


cdef inline bint reads_widely() noexcept nogil:
    """Whether it reads many columns, and the rows of contexts, which are then fetched ahead."""
    return False


cdef inline double draw_chance(
    const void* rule, const void* a, const void* b, double expected
) noexcept nogil:
    """In the game whose logit was just taken. NaN leaves it to the log's share of draws."""
    return NAN


cdef inline void show(
    const void* rule, const void* player, const Game* game, double* estimate
) noexcept nogil:
    """Write the rating and the deviation, in points. Here the row starts with the rating."""
    estimate[0], estimate[1] = (<double*>player)[0], NAN


cdef inline bint rates_sides() noexcept nogil:
    """Whether it takes teams and fields, by defining the next three."""
    return False


cdef inline void gather(
    const void* rule, void* side, void* members, Py_ssize_t size, const Game* game
) noexcept nogil:
    """Make a row of zeros into one player that stands for these members' rows."""


cdef inline double strength_of(const void* rule, const void* side) noexcept nogil:
    """Something to sort a field by."""
    return 0


cdef inline void share_out(
    const void* rule, const void* side, const void* after, void* members, const Game* game,
    const Outcome* outcome,
) noexcept nogil:
    """Move the members, given the mean of what each pair made of their side's row."""
