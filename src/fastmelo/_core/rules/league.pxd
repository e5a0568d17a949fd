# Elo with a league's rules: rating periods, a schedule of K, margins and seasons.
from libc.math cimport NAN, fabs, floor, log

from fastmelo._core.engine.game cimport Game, edge
from fastmelo._core.maths cimport clamp, logistic
from fastmelo._core.rules cimport elo
from fastmelo._core.rules.parts.defaults cimport (  # no-cython-lint
    Shared, attach, draw_chance, gather, guesses_pay, inverse_of, looks_ahead, rates_sides,
    reads_widely, share_out, show, strength_of, vectors, vectors_width)


cdef enum:
    NO_MARGIN, FIVETHIRTYEIGHT, FOOTBALL


cdef enum:  # FIDE's Rating Regulations, 8.3
    PERIOD_LIMIT = 700  # of K times a period's games
    MAX_GAP = 400
    ANY_GAP_FROM = 2650  # at this rating and above, the whole gap counts


cdef struct Rule:
    elo.Elo plain
    double newcomer  # K, as is `master`
    double newcomer_games
    double master
    double master_rating
    bint fide
    int margin_rule
    double season_regression
    double season_mean


cdef struct Player:
    double rating
    double pending  # won in the open period, and not yet seen by opponents; FIDE's is before K
    double period
    double season
    double games
    double peak
    double period_games  # FIDE's, which join `games` when the period ends


cdef inline int configure(Rule* rule, dict settings) except -1:
    rule[0] = settings | {"plain": settings}


cdef inline void start(
    const Rule* rule, Player* player, Py_ssize_t number, double rating
) noexcept nogil:
    player[0] = Player(rating, 0, NAN, NAN, 0, rating, 0)


cdef inline double k_of(const Rule* rule, const Player* player) noexcept nogil:
    if player.peak >= rule.master_rating:
        return rule.master
    return rule.newcomer if player.games < rule.newcomer_games else rule.plain.k_factor


cdef inline void catch_up(const Rule* rule, Player* player, const Game* game) noexcept nogil:
    if not game.period <= player.period:
        if player.period_games:
            # A K of at least 1, or a period of over 700 games would count for nothing.
            player.pending *= clamp(
                floor(<double>PERIOD_LIMIT / player.period_games), 1, k_of(rule, player))
            player.games, player.period_games = player.games + player.period_games, 0
        player.rating += player.pending
        player.pending, player.period = 0, game.period
    player.peak = max(player.peak, player.rating)
    if game.season == game.season and game.season != player.season:
        if player.season == player.season:
            player.rating += rule.season_regression * (rule.season_mean - player.rating)
            player.pending *= 1 - rule.season_regression
        player.season = game.season


cdef inline double logit(const Rule* rule, Player* a, Player* b, const Game* game) noexcept nogil:
    return elo.logit_of(&rule.plain, a.rating, b.rating, game)


cdef inline double margin_factor(const Rule* rule, double lead, const Game* game) noexcept nogil:
    """The published formulas, which docs/models.md gives."""
    cdef double margin = fabs(game.margin), damping = 1
    if rule.margin_rule == FIVETHIRTYEIGHT:
        if game.score != 0.5:
            # The floor is reached only by an upset across 2,100 points, where the formula fails.
            damping = max(0.001 * (lead if game.score > 0.5 else -lead) + 2.2, 0.1)
        return log(max(margin, 1.0) + 1) * 2.2 / damping
    if rule.margin_rule == FOOTBALL and margin >= 2:
        return 1.5 if margin < 3 else (11 + margin) / 8
    return 1


cdef inline void credit(
    const Rule* rule, Player* player, double lead, double surprise, double stake, double expected
) noexcept nogil:
    """`surprise` is the `stake` times how far the player's score was above the `expected` one."""
    if not rule.fide:
        player.pending += k_of(rule, player) * surprise
        player.games += 1
        return
    if fabs(lead) > MAX_GAP and player.rating < ANY_GAP_FROM:
        surprise += stake * (expected - logistic(rule.plain.slope * clamp(lead, -MAX_GAP, MAX_GAP)))
    player.pending += surprise
    player.period_games += 1


cdef inline void update(
    const Rule* rule, Player* a, Player* b, const Game* game, double expected
) noexcept nogil:
    cdef double lead = a.rating - b.rating + edge(rule.plain.advantage, game)
    cdef double factor = margin_factor(rule, lead, game)
    cdef double surprise = elo.surprise_of(game, expected) * factor
    credit(rule, a, lead, surprise, game.weight * factor, expected)
    credit(rule, b, -lead, -surprise, game.weight * factor, 1 - expected)
