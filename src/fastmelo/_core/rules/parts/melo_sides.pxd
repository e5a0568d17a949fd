# A side as one MElo player, and what happens to that player shared out among its members.
#
# A side's strength is its members' sum over the root of its size, so its variance is their mean.
# Each member then moves in proportion to its own variance.
from libc.math cimport NAN, fabs, sqrt

from fastmelo._core.engine.game cimport Game, Outcome
from fastmelo._core.rules.parts.idle cimport idle_time
from fastmelo._core.rules.parts.melo_cycles cimport FORGOTTEN
from fastmelo._core.rules.parts.melo_draws cimport DRAWING_RATE
from fastmelo._core.rules.parts.melo_margins cimport aged_margins
from fastmelo._core.rules.parts.melo_rating cimport blended_variance, follow_skill
from fastmelo._core.rules.parts.melo_state cimport (
    FILTERS, ByMargin, Player, Rule, aged, by_margin, schedule_rate, steps_away, vector_of)


cdef inline bint rates_sides() noexcept nogil:
    return True


cdef inline void gather(
    const Rule* rule, Player* side, Player** members, Py_ssize_t size, const Game* game
) noexcept nogil:
    """Into a row of zeros."""
    cdef double share = 1.0 / size, root = sqrt(share), idle = 0, timed = 0, away
    cdef int i, width = 2 * rule.settings.k
    cdef Py_ssize_t m
    cdef Player* member
    cdef ByMargin margins
    for m in range(size):
        member = members[m]
        away = steps_away(rule, member, game)
        for i in range(FILTERS):
            side.mean[i] += root * member.mean[i]
            side.variance[i] += share * aged(rule, member, i, away)
        side.schedule += root * member.schedule
        side.skill += root * member.skill
        side.games += share * member.games
        side.drawing += share * member.drawing
        if member.last_time == member.last_time:
            idle, timed = idle + idle_time(game.time, member.last_time), timed + 1
        for i in range(width):
            vector_of(side)[i] += root * vector_of(member)[i]
            vector_of(side)[width + i] += share * vector_of(member)[width + i]
        if rule.settings.margins:
            margins = aged_margins(rule, by_margin(rule, member)[0], away)
            for i in range(FILTERS):
                by_margin(rule, side).mean[i] += root * margins.mean[i]
                by_margin(rule, side).variance[i] += share * margins.variance[i]
    side.last_time = game.time - idle / timed if timed else NAN
    side.opposition = NAN  # a side has no past, so no prior from its opponents


cdef inline double strength_of(const Rule* rule, const Player* side) noexcept nogil:
    """Only for putting sides in an order. The vector tells apart those with the same record."""
    return side.skill + (1e-3 * vector_of(side)[0] if rule.settings.k else 0)


cdef struct Lesson:  # for a member of variance v, the mean moves by v * step
    double step
    double information


cdef inline Lesson lesson_of(
    double moved, double variance, double left, const Outcome* outcome
) noexcept nogil:
    """From what a mean pair did to a side. Its pairs count as games played one after another."""
    cdef double inverse = 1 / variance
    cdef double lost = (variance - left) * inverse
    cdef double gain = outcome.games * inverse / (1 + (outcome.games - 1) * lost)
    return Lesson(gain * moved * outcome.root, gain * lost * outcome.root * outcome.root)


cdef inline double narrowed(double variance, double information) noexcept nogil:
    """The floor is in case the log's mean idle time has changed since the side was gathered."""
    return variance * max(1 - variance * information, 0.05)


cdef inline void share_filters(
    const Rule* rule, const Player* side, const Player* after, Player** members,
    const Game* game, const Outcome* outcome,
) noexcept nogil:
    cdef double away, step, pace = 0
    cdef double variances[FILTERS]
    cdef double steps[FILTERS]
    cdef double information[FILTERS]
    cdef Lesson lesson
    cdef Player* member
    cdef Py_ssize_t m
    cdef int i
    for i in range(FILTERS):
        variances[i] = side.variance[i]
        lesson = lesson_of(after.mean[i] - side.mean[i], variances[i], after.variance[i], outcome)
        steps[i], information[i] = lesson.step, lesson.information
        pace += rule.learned.league.blend[i] * after.variance[i] / variances[i]
    cdef double variance = blended_variance(&rule.learned.league, variances)
    lesson = lesson_of(after.skill - side.skill, variance, pace * variance, outcome)
    cdef double opposition = outcome.root * (
        side.schedule + (after.schedule - side.schedule) / schedule_rate(side, game.weight))
    cdef double rate = DRAWING_RATE * min(game.weight, 1.0)
    for m in range(outcome.size):
        member = members[m]
        away = steps_away(rule, member, game)
        member.schedule += schedule_rate(member, game.weight) * (opposition - member.schedule)
        member.drawing += after.drawing - side.drawing + rate * (side.drawing - member.drawing)
        for i in range(FILTERS):
            variances[i] = aged(rule, member, i, away)
            member.mean[i] += variances[i] * steps[i]
            member.variance[i] = narrowed(variances[i], information[i])
        step = blended_variance(&rule.learned.league, variances) * lesson.step
        member.skill += step
        follow_skill(rule, member, fabs(step) * (2 * outcome.score - 1), outcome.score)
        member.games += 1
        member.last_time = game.time


cdef inline void share_vectors(
    const Rule* rule, const double* side, const double* after, Player** members,
    const Outcome* outcome,
) noexcept nogil:
    cdef int i, width = 2 * rule.settings.k
    cdef Py_ssize_t m
    cdef Lesson lesson
    cdef double* vector
    for i in range(width):
        lesson = lesson_of(
            after[i] - side[i], side[width + i], after[width + i] - FORGOTTEN, outcome)
        for m in range(outcome.size):
            vector = vector_of(members[m])
            vector[i] += vector[width + i] * lesson.step
            vector[width + i] = narrowed(vector[width + i], lesson.information) + FORGOTTEN


cdef inline void share_margins(
    const Rule* rule, const Player* side, const Player* after, Player** members,
    const Game* game, const Outcome* outcome,
) noexcept nogil:
    cdef ByMargin row = by_margin(rule, side)[0]
    cdef Lesson lessons[FILTERS]
    cdef Py_ssize_t m
    cdef int i
    for i in range(FILTERS):
        lessons[i] = lesson_of(by_margin(rule, after).mean[i] - row.mean[i], row.variance[i],
                               by_margin(rule, after).variance[i], outcome)
    for m in range(outcome.size):
        row = aged_margins(rule, by_margin(rule, members[m])[0], steps_away(rule, members[m], game))
        for i in range(FILTERS):
            row.mean[i] += row.variance[i] * lessons[i].step
            row.variance[i] = narrowed(row.variance[i], lessons[i].information)
        by_margin(rule, members[m])[0] = row


cdef inline void share_out(
    const Rule* rule, const Player* side, const Player* after, Player** members,
    const Game* game, const Outcome* outcome,
) noexcept nogil:
    if rule.has_margins:
        share_margins(rule, side, after, members, game, outcome)
    share_vectors(rule, vector_of(side), vector_of(after), members, outcome)
    share_filters(rule, side, after, members, game, outcome)
