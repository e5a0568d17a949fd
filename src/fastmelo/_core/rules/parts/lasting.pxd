# Whether a spell of good or bad results lasts, in a log that has no times.
#
# Skill that drifts carries over from one stretch of a player's games to the next. In a log that
# is sorted by prompt, map or winner the stretches differ as much, but each says nothing of the
# next. This weighs the two accounts by their likelihood.
from libc.math cimport sqrt

from fastmelo._core.engine.game cimport Game


cdef enum:
    WATCHED = 64  # players, the first in the log: order is a property of the log, so a few will do
    VISITS = 16  # to a stretch; a player's consecutive games, such as a match, are one visit


cdef struct Lasting:
    double previous[2]  # the players of the last game
    double visits[WATCHED]
    double surprise[WATCHED]  # in this stretch, against a skill that never changes
    double squared_surprise[WATCHED]
    double last_form[WATCHED]  # the last stretch's surprise, in standard deviations
    double pairs  # of neighbouring stretches; then the sums of their forms' products and squares
    double products
    double squares
    double passing  # if form does not last, how many times it multiplies the noise; or else 0


cdef inline void weigh(Lasting* lasting) noexcept nogil:
    cdef double variance = max(lasting.squares / lasting.pairs, 1.0)  # luck alone gives 1
    # In real and simulated logs in time order, 0.6 to 1 of the rest carries over.
    cdef double carried = 0.75 * (variance - 1)
    cdef double log_odds = carried * (lasting.products - lasting.pairs * carried / 2) / (
        variance * variance)
    # Most logs are in time order, so it takes odds of 20 to 1, and form that outweighs luck.
    lasting.passing = variance if log_odds < -3 and variance > 2 else 0


cdef inline void end_stretch(Lasting* lasting, int player) noexcept nogil:
    cdef double last = lasting.last_form[player]
    cdef double form = lasting.surprise[player] / sqrt(lasting.squared_surprise[player] + 1e-300)
    if lasting.visits[player] > VISITS:
        lasting.pairs += 1
        lasting.products += form * last
        lasting.squares += (form * form + last * last) / 2
        weigh(lasting)
    lasting.last_form[player] = form
    lasting.surprise[player] = lasting.squared_surprise[player] = 0


cdef inline void watch(Lasting* lasting, int player, double surprise) noexcept nogil:
    if not 0 <= player < WATCHED:
        return
    if player != lasting.previous[0] and player != lasting.previous[1]:
        lasting.visits[player] += 1
        if <long long>lasting.visits[player] % VISITS == 0:
            end_stretch(lasting, player)
    lasting.surprise[player] += surprise
    lasting.squared_surprise[player] += surprise * surprise


cdef inline void enter_game(Lasting* lasting, const Game* game, double expected) noexcept nogil:
    """`expected` takes skill never to change."""
    if game.time == game.time:
        lasting.passing = 0
        return
    cdef double surprise = game.weight * (game.score - expected)
    watch(lasting, game.a, surprise)
    watch(lasting, game.b, -surprise)
    lasting.previous[0], lasting.previous[1] = game.a, game.b
