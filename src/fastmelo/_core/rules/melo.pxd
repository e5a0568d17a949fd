# MElo, in logits: four Gaussian filters, a cyclic one, and learned weights. See docs/melo.md.
# A constant with no reason beside it was chosen by pre-game loss on the logs named there.
from libc.math cimport NAN

from fastmelo._core.engine.game cimport NEUTRAL, PAIR, WHOLE, Game
from fastmelo._core.maths cimport PER_POINT, inverse_chance
from fastmelo._core.rules.parts.defaults cimport catch_up, guesses_pay  # no-cython-lint
from fastmelo._core.rules.parts.idle cimport enter_both, idle_time
from fastmelo._core.rules.parts.lasting cimport enter_game
from fastmelo._core.rules.parts.melo_contexts cimport context_logit, update_contexts
from fastmelo._core.rules.parts.melo_cycles cimport cycle_feature, start_vector, update_cycles
from fastmelo._core.rules.parts.melo_draws cimport (  # no-cython-lint
    draw_chance, start_draws, update_draws)
from fastmelo._core.rules.parts.melo_margins cimport (
    margin_features, margin_surprise, start_margins, survey_margins, update_margins)
from fastmelo._core.rules.parts.melo_rating cimport (  # no-cython-lint
    show, skill_logit, start_league, start_rating, survey_league, update_ratings)
from fastmelo._core.rules.parts.melo_sides cimport (  # no-cython-lint
    gather, rates_sides, share_out, strength_of)
from fastmelo._core.rules.parts.melo_state cimport (
    BY_CONTEXT, BY_CYCLES, BY_MODEL, BY_SKILL, CONTEXT, CONTEXT_MARGIN, CYCLE, EXPERIENCE, FEATURES,
    FILTERS, LOGITS, MARGINS, RUST, SCHEDULE, SIDE, SIZE, Player, Rule, Shared, Trends, aged,
    saturated, schedule_rate, shrink_for, steps_away, vector_of)
from fastmelo._core.rules.parts.melo_weights cimport games_stood_for, update_weights


cdef inline int configure(Rule* rule, dict settings) except -1:
    rule.settings = settings


cdef inline dict vectors(const Rule* rule):
    sizes = {"vector": 2 * rule.settings.k, "vector_variance": 2 * rule.settings.k}
    margins = {"margin_mean": <int>FILTERS, "margin_variance": <int>FILTERS}
    return sizes | margins if rule.settings.margins else sizes


cdef inline Py_ssize_t vectors_width(const Rule* rule) noexcept nogil:
    return 4 * rule.settings.k + 2 * FILTERS * rule.settings.margins


cdef inline bint reads_widely() noexcept nogil:
    return True


cdef inline void attach(Rule* rule, Shared* learned) noexcept:
    """At first the filters are averaged, cycles are trusted, and nothing else counts."""
    rule.learned = learned
    cdef int i
    for i in range(FEATURES):
        learned.weights[i] = 0.25 if i < FILTERS else 0
        learned.covariance[i][i] = 0.1 if i < MARGINS else 0.2
    learned.weights[CYCLE], learned.covariance[CYCLE][CYCLE] = 1, 0.2
    if rule.settings.advantage == rule.settings.advantage:
        learned.weights[SIDE] = rule.settings.advantage * PER_POINT
        learned.covariance[SIDE][SIDE] = 0
    learned.trends.times[0] = learned.trends.times[1] = NAN
    learned.margins.noise = 0.8
    start_league(&learned.league)
    start_draws(&learned.draws)


cdef inline void start(
    const Rule* rule, Player* player, Py_ssize_t number, double rating
) noexcept nogil:
    cdef int i
    player.schedule = (rating - rule.settings.base) * PER_POINT
    player.last_time, player.games, player.drawing = NAN, 0, 0
    if rule.settings.margins:
        start_margins(rule, player)
    start_rating(player, player.schedule)
    for i in range(FILTERS):
        player.mean[i], player.variance[i] = player.schedule, rule.settings.start_variance[i]
    start_vector(rule, vector_of(player), number)


cdef inline bint has_advantage(const Rule* rule, const Game* game) noexcept nogil:
    if rule.settings.advantage == rule.settings.advantage:
        return game.venue != NEUTRAL
    return (rule.learned.has_sides > 0 and rule.learned.first_has_lost > 0) & (
        game.venue != NEUTRAL)


cdef inline double logit(Rule* rule, Player* a, Player* b, const Game* game) noexcept nogil:
    cdef const double* w = rule.learned.weights
    cdef double* x = rule.features
    cdef double away_a = steps_away(rule, a, game), away_b = steps_away(rule, b, game)
    cdef double home, cyclic, local = 0
    cdef int i
    for i in range(FILTERS):
        rule.aged_a[i], rule.aged_b[i] = aged(rule, a, i, away_a), aged(rule, b, i, away_b)
        rule.shrink[i] = shrink_for(rule.aged_a[i] + rule.aged_b[i])
        x[i] = rule.shrink[i] * (a.mean[i] - b.mean[i])
    x[CYCLE] = cycle_feature(rule, vector_of(a), vector_of(b))
    x[CYCLE] *= <double>(a.games * b.games > 0)  # a newcomer's vector is only a seed
    x[SIDE] = has_advantage(rule, game)
    x[SCHEDULE] = rule.shrink[3] * (a.schedule - b.schedule)
    x[EXPERIENCE] = 2 * (b.variance[0] - a.variance[0])
    x[RUST] = (rule.aged_a[3] - rule.aged_b[3]) / ((1 + rule.aged_a[3]) * (1 + rule.aged_b[3]))
    x[SIZE] = 4 * game.sizes  # one player fewer in five is then about 1
    home, cyclic = w[SIDE] * x[SIDE], w[CYCLE] * x[CYCLE]
    if game.sizes:  # like the home side, it is no part of anyone's skill
        home += w[SIZE] * x[SIZE]
    rule.rated = ((w[0] * x[0] + w[1] * x[1]) + (w[2] * x[2] + w[3] * x[3])) + (
        w[SCHEDULE] * x[SCHEDULE] + w[EXPERIENCE] * x[EXPERIENCE]) + w[RUST] * x[RUST]
    rule.has_margins = rule.settings.margins and rule.learned.margins.unit > 0
    if rule.has_margins:
        margin_features(rule, a, b, away_a, away_b)
        rule.rated += (w[MARGINS] * x[MARGINS] + w[MARGINS + 1] * x[MARGINS + 1]) + (
            w[MARGINS + 2] * x[MARGINS + 2] + w[MARGINS + 3] * x[MARGINS + 3])
    x[CONTEXT] = x[CONTEXT_MARGIN] = 0
    if game.context_a == game.context_a:
        local = context_logit(rule, game)
    for i in range(FILTERS):
        rule.logits[i] = x[i] + home
    # Cycles and contexts each learn as if their own weight were 1.
    rule.logits[<int>BY_CYCLES] = rule.rated + (home + x[CYCLE] + local)
    rule.logits[<int>BY_CONTEXT] = rule.rated + (home + cyclic + x[CONTEXT])
    rule.logits[<int>BY_SKILL] = skill_logit(rule, a, b) + home
    rule.logits[<int>BY_MODEL] = rule.rated + (home + cyclic + local)
    return rule.logits[<int>BY_MODEL]


cdef inline bint looks_ahead(const Rule* rule, const Game* game) noexcept nogil:
    return games_stood_for(rule.learned, game) == 0


cdef inline double inverse_of(Rule* rule, double logit) noexcept nogil:
    """All the game's chances are found here, in one vector."""
    cdef int i
    for i in range(LOGITS):
        rule.inverses[i] = inverse_chance(rule.logits[i])
        rule.chances[i] = 1 / rule.inverses[i]
    return rule.inverses[<int>BY_MODEL]


cdef inline void update_filters(
    Rule* rule, Player* a, Player* b, const Game* game
) noexcept nogil:
    cdef double gains[FILTERS]
    cdef double step[FILTERS]
    cdef double information[FILTERS]
    cdef double p
    cdef int i
    for i in range(FILTERS):
        gains[i] = rule.shrink[i]
    if game.weight != 1:
        for i in range(FILTERS):
            gains[i] *= saturated(game.weight, rule.aged_a[i] + rule.aged_b[i], rule.shrink[i])
    for i in range(FILTERS):
        p = rule.chances[i]
        step[i] = gains[i] * (game.score - p)
        information[i] = gains[i] * rule.shrink[i] * (p * (1 - p))
    for i in range(FILTERS):
        a.mean[i] += rule.aged_a[i] * step[i]
        a.variance[i] = rule.aged_a[i] * (1 - rule.aged_a[i] * information[i])
    for i in range(FILTERS):
        b.mean[i] -= rule.aged_b[i] * step[i]
        b.variance[i] = rule.aged_b[i] * (1 - rule.aged_b[i] * information[i])


cdef inline void count_player(Trends* trends, Player* player, double time) noexcept nogil:
    trends.players += player.games == 0
    player.games += 1
    player.last_time = time


cdef inline void survey_log(
    Rule* rule, const Player* a, const Player* b, const Game* game, double p, double games
) noexcept nogil:
    """Learn what belongs to no player from a game that stands for so many games."""
    cdef Shared* learned = rule.learned
    cdef Trends* trends = &learned.trends
    cdef double cyclic = learned.weights[CYCLE] * rule.features[CYCLE]
    enter_both(
        &learned.idle, idle_time(game.time, a.last_time), idle_time(game.time, b.last_time), games)
    if game.venue <= NEUTRAL and game.role == WHOLE:
        learned.has_sides = 1
    if learned.first_has_lost == 0 and game.role == WHOLE:
        learned.first_has_lost = game.score < 0.5
    # "Now" is taken from a little before the end, where misdated games are sorted to.
    if trends.games >= trends.time_due:
        trends.times[0], trends.times[1] = trends.times[1], game.time
        trends.time_due = trends.games + 1 + trends.players / 100
    cdef double weight = games * (trends.games + 1) * game.weight
    trends.cyclic += weight * (cyclic * cyclic)
    trends.cyclic_gain += weight * cyclic * (game.score - p + 0.5 * cyclic * (p * (1 - p)))
    trends.rated += weight * (rule.rated * rule.rated)


cdef inline void update_schedule(Player* player, const Player* other, double weight) noexcept nogil:
    player.schedule += schedule_rate(player, weight) * (other.mean[3] - player.schedule)


cdef inline void update(
    Rule* rule, Player* a, Player* b, const Game* game, double expected
) noexcept nogil:
    cdef Shared* learned = rule.learned
    if game.weight == 0:
        return
    cdef double games = games_stood_for(learned, game)
    if games:
        survey_log(rule, a, b, game, expected, games)
        survey_league(rule, a, b, game, games)
        if rule.settings.margins and game.margin == game.margin:
            survey_margins(rule, game, games)
    update_draws(rule, a, b, game, expected, games)
    enter_game(&learned.lasting, game, rule.chances[1])
    update_schedule(a, b, game.weight)
    update_schedule(b, a, game.weight)
    update_filters(rule, a, b, game)
    update_cycles(rule, vector_of(a), vector_of(b), game)
    if rule.has_margins:
        update_margins(rule, a, b, game)
    if game.context_a == game.context_a:
        update_contexts(rule, game)
    update_ratings(rule, a, b, game, margin_surprise(rule, game))
    if game.role == PAIR:
        return
    update_weights(rule, game, expected, games)
    count_player(&learned.trends, a, game.time)
    count_player(&learned.trends, b, game.time)
    learned.trends.games += 1
