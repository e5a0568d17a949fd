# Elo with a league's rules: rating periods, a schedule of K, margins and seasons.
from libc.math cimport NAN, fabs, log

from fastmelo._core.elo cimport Elo, elo_surprise
from fastmelo._core.game cimport Game, edge


cdef struct League:
    Elo elo
    double newcomer_k
    double newcomer_games
    double master_k
    double master_rating
    int margin_rule  # 0 for none, 1 for FiveThirtyEight's, 2 for World Football Elo's
    double season_regression
    double season_mean


cdef struct Member:
    double rating
    double pending  # won in the open period, and not yet seen by opponents
    double period
    double season
    double games
    double peak


cdef inline void league_start(Member* player, double rating) noexcept nogil:
    player[0] = Member(rating, 0, NAN, NAN, 0, rating)


cdef inline void league_catch_up(
    const League* rule, Member* player, const Game* game
) noexcept nogil:
    if not game.period <= player.period:
        player.rating += player.pending
        player.pending, player.period = 0, game.period
    player.peak = max(player.peak, player.rating)
    if game.season == game.season and game.season != player.season:
        if player.season == player.season:
            player.rating += rule.season_regression * (rule.season_mean - player.rating)
            player.pending *= 1 - rule.season_regression
        player.season = game.season


cdef inline double margin_factor(const League* rule, double lead, const Game* game) noexcept nogil:
    cdef double margin = fabs(game.margin), damping = 1
    if rule.margin_rule == 1:
        if game.score != 0.5:
            # The floor is reached only by an upset across 2,100 points, where the formula fails.
            damping = max(0.001 * (lead if game.score > 0.5 else -lead) + 2.2, 0.1)
        return log(max(margin, 1.0) + 1) * 2.2 / damping
    if rule.margin_rule == 2 and margin >= 2:
        return 1.5 if margin < 3 else (11 + margin) / 8
    return 1


cdef inline void credit(const League* rule, Member* player, double surprise) noexcept nogil:
    cdef double k = rule.elo.k_factor
    if player.peak >= rule.master_rating:
        k = rule.master_k
    elif player.games < rule.newcomer_games:
        k = rule.newcomer_k
    player.pending += k * surprise
    player.games += 1


cdef inline void league_update(
    const League* rule, Member* a, Member* b, const Game* game, double expected
) noexcept nogil:
    cdef double lead = a.rating - b.rating + edge(rule.elo.advantage, game)
    cdef double surprise = elo_surprise(game, expected) * margin_factor(rule, lead, game)
    credit(rule, a, surprise)
    credit(rule, b, -surprise)
