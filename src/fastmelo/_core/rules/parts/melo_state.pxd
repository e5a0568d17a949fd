# What MElo keeps, in logits. docs/melo.md explains each part.
from libc.math cimport sqrt
from libc.stdint cimport uint64_t

from fastmelo._core.engine.game cimport Game
from fastmelo._core.maths cimport Loss
from fastmelo._core.rules.parts.idle cimport Idle, idle_steps, idle_time
from fastmelo._core.rules.parts.lasting cimport Lasting


cdef enum:
    FILTERS = 4  # also the first features; the others follow
    CYCLE = 4
    SIDE = 5
    SCHEDULE = 6
    EXPERIENCE = 7
    RUST = 8
    CONTEXT = 9
    CONTEXT_MARGIN = 10
    SIZE = 11
    MARGINS = 12  # and the next three
    FEATURES = 16
    DRAW_FEATURES = 6


cdef enum:  # a game's logits, after those of the filters
    BY_MODEL = 4
    BY_CYCLES = 5
    BY_SKILL = 6
    BY_CONTEXT = 7
    LOGITS = 8


cdef struct Settings:
    double start_variance[FILTERS]
    double drift[FILTERS]
    double margin_variance[FILTERS]
    double margin_drift[FILTERS]
    double margin_fading[FILTERS]
    double context_variance[2]  # by result and by margin
    double base  # the rating at 0 logits
    double advantage  # NaN to learn it
    uint64_t seed
    int k
    bint margins  # whether rows have room for them


cdef struct Player:  # followed in its row by 2k components, their variances, and `ByMargin`
    double mean[FILTERS]
    double variance[FILTERS]
    double schedule  # a running mean of its opponents, by the fastest filter
    double last_time
    double games
    double skill
    double opposition  # its opponents' mean skill, less the league's; NaN if it came with a rating
    double rating  # follows the skill, but only in the direction of each result
    double drawing  # its recent share of draws, less the league's


cdef struct ByMargin:
    double mean[FILTERS]
    double variance[FILTERS]


cdef struct Trends:
    double games
    double players
    double times[2]  # of two recent games, the older first
    double time_due  # the game at which the next is noted
    double cyclic  # this and the next two are sums that count later games for more
    double rated
    double cyclic_gain  # the log loss that cycles have saved, to second order


cdef struct League:  # what the ratings need to know of the whole log
    double blend[FILTERS]  # how far each filter's variance is the skill's
    double blend_due  # the game at which it is next found
    double pull  # a newcomer's skill is expected to be `pull` times its opposition, plus `offset`
    double offset
    double covariance[2][2]  # of those two
    double echo  # how far a player's next opponent follows its own skill, as in matchmaking
    double echo_sums[2]  # of that regression
    double level  # the mean and variance of skill in recent games
    double spread
    double noise  # the variance of the scores so far, and what it would be with no draws
    double decisive_noise


cdef struct Margins:
    double games
    double square  # the mean one
    double unit  # one over its root; 0 until there has been a margin
    double home  # this and the noise's variance are in that unit
    double noise
    double by_logit  # the mean product of margin and logit, and the mean square of the logit
    double logit_square


cdef struct Draws:
    double weights[DRAW_FEATURES]
    double covariance[DRAW_FEATURES][DRAW_FEATURES]
    double share  # of recent games
    double seen


cdef struct Shared:
    double weights[FEATURES]
    double covariance[FEATURES][FEATURES]
    double gradient[FEATURES]  # of the games since the weights last moved
    Idle idle
    Trends trends
    League league
    Margins margins
    Draws draws
    double has_sides
    double first_has_lost  # until then the first player may simply be the winner
    Loss loss
    Lasting lasting


cdef struct Rule:
    Settings settings
    Shared* learned
    # From `logit` to `update`:
    double aged_a[FILTERS]
    double aged_b[FILTERS]
    double shrink[FILTERS]
    double features[FEATURES]
    double cycle_shrink
    double cycle_variance
    double rated
    double skills[2]  # of both players
    double skill_variances[2]
    double skill_shrink
    bint has_margins
    ByMargin margins_a
    ByMargin margins_b
    double margin_miss
    double margin_precision  # 0 if the game has no margin
    double logits[LOGITS]
    double chances[LOGITS]
    double inverses[LOGITS]


cdef inline double* vector_of(const Player* player) noexcept nogil:
    return <double*>(player + 1)


cdef inline ByMargin* by_margin(const Rule* rule, const Player* player) noexcept nogil:
    return <ByMargin*>(vector_of(player) + 4 * rule.settings.k)


cdef inline double steps_away(
    const Rule* rule, const Player* player, const Game* game
) noexcept nogil:
    """Without times, a step for each game."""
    if game.gathered:
        return 0
    return idle_steps(&rule.learned.idle, idle_time(game.time, player.last_time), player.games > 0)


cdef inline double schedule_rate(const Player* player, double weight) noexcept nogil:
    return min(weight * max(player.variance[1] / 8, 0.02), 1.0)


cdef inline double aged(
    const Rule* rule, const Player* player, int i, double steps
) noexcept nogil:
    """The variance after time away: at most that of the widest filter's newcomer."""
    return min(player.variance[i] + rule.settings.drift[i] * steps, 8.0)


cdef inline double shrink_for(double variance) noexcept nogil:
    """Averaging the curve over an uncertain gap is close to shrinking the gap by this."""
    return 1 / sqrt(1 + 0.39269908169872414 * variance)  # pi / 8


cdef inline double saturated(double weight, double variance, double shrink) noexcept nogil:
    """A weight above 1 counts as repeated games would, so that variances stay positive."""
    return weight if weight <= 1 else weight / (1 + (weight - 1) * variance * shrink * shrink / 4)
