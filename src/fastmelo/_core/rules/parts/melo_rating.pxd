# The rating that MElo shows: one more filter, which takes its variance from the other four.
#
# Their means cannot simply be blended: each has a level and a scale of its own, and a blend would
# move everyone whenever the weights did.
from libc.math cimport NAN, sqrt

from fastmelo._core.engine.game cimport Game
from fastmelo._core.maths cimport PER_POINT, clamp
from fastmelo._core.rules.parts.idle cimport idle_steps, idle_time
from fastmelo._core.rules.parts.melo_blend cimport find_blend
from fastmelo._core.rules.parts.melo_state cimport (
    BY_SKILL, FILTERS, League, Player, Rule, Shared, aged, saturated)
from fastmelo._core.rules.parts.regression cimport forget, regress


cdef inline void start_league(League* league) noexcept nogil:
    """A newcomer is taken to be as good as its opponents, until many newcomers show otherwise."""
    cdef int i
    for i in range(FILTERS):
        league.blend[i] = 0.25
    league.pull, league.covariance[0][0], league.covariance[1][1] = 1, 0.001, 0.02
    league.noise = league.decisive_noise = 5  # as after twenty games without a draw


cdef inline void start_rating(Player* player, double skill) noexcept nogil:
    player.skill = player.rating = skill
    player.opposition = NAN if skill != 0 else 0


cdef inline double blended(const League* league, const double* values) noexcept nogil:
    return (league.blend[0] * values[0] + league.blend[1] * values[1]) + (
        league.blend[2] * values[2] + league.blend[3] * values[3])


cdef inline double blended_variance(const League* league, const double* variance) noexcept nogil:
    """Deviations are blended, not variances, or the widest filter would always prevail."""
    cdef double deviations[FILTERS]
    cdef int i
    for i in range(FILTERS):
        deviations[i] = sqrt(variance[i])
    cdef double deviation = blended(league, deviations)
    return deviation * deviation


cdef inline double prior_share(const Player* player) noexcept nogil:
    """How much of a skill still rests on who the opponents were: half, after a hundred games."""
    return 100 / (100 + player.games) if player.opposition == player.opposition else 0


cdef inline double skill_facing(
    const League* league, const Player* player, const Player* other
) noexcept nogil:
    if player.games > 0 or player.opposition != player.opposition:
        return player.skill
    return league.pull * other.skill + league.offset


cdef inline double skill_logit(Rule* rule, const Player* a, const Player* b) noexcept nogil:
    """The game's log odds by the skills alone. The filters' variances must have been aged."""
    cdef const League* league = &rule.learned.league
    rule.skills[0], rule.skills[1] = skill_facing(league, a, b), skill_facing(league, b, a)
    rule.skill_variances[0] = blended_variance(league, rule.aged_a)
    rule.skill_variances[1] = blended_variance(league, rule.aged_b)
    rule.skill_shrink = blended(league, rule.shrink)
    return rule.skill_shrink * (rule.skills[0] - rule.skills[1])


cdef inline double pull_slope(
    const League* league, const Player* player, const Player* other
) noexcept nogil:
    """How the skill depends on `pull`."""
    cdef double share = prior_share(player)
    cdef double opposition = league.level + player.opposition if player.games > 0 else other.skill
    return share * opposition if share > 0 else 0


cdef inline void learn_prior(
    Rule* rule, const Player* a, const Player* b, const Game* game, double stood_for
) noexcept nogil:
    cdef League* league = &rule.learned.league
    cdef double p = rule.chances[<int>BY_SKILL]
    cdef double x[2]
    x[0] = rule.skill_shrink * (pull_slope(league, a, b) - pull_slope(league, b, a))
    x[1] = rule.skill_shrink * (prior_share(a) - prior_share(b))
    cdef double[2] prior = [league.pull, league.offset]
    regress(prior, &league.covariance[0][0], x, 2, game.score - p, p * (1 - p), min(game.weight, 1))
    forget(&league.covariance[0][0], 2, 1e-7 * stood_for)
    league.pull, league.offset = clamp(prior[0], 0, 1), prior[1]


cdef inline double lead_of(const League* league, const Player* player, double skill) noexcept nogil:
    """How far a skill is above the player's opposition so far."""
    return skill - league.level - player.opposition


cdef inline void learn_echo(
    League* league, const Player* a, const Player* b, double rate
) noexcept nogil:
    cdef double own_a = lead_of(league, a, a.skill), own_b = lead_of(league, b, b.skill)
    cdef double product = own_a * lead_of(league, a, b.skill) + own_b * lead_of(league, b, a.skill)
    if a.games > 0 and b.games > 0 and product == product:
        league.echo_sums[0] += rate * (product - league.echo_sums[0])
        league.echo_sums[1] += rate * ((own_a * own_a + own_b * own_b) - league.echo_sums[1])
        league.echo = clamp(league.echo_sums[0] / (league.echo_sums[1] + 1e-9), 0, 1)


cdef inline void survey_league(
    Rule* rule, const Player* a, const Player* b, const Game* game, double stood_for
) noexcept nogil:
    cdef League* league = &rule.learned.league
    cdef double games = rule.learned.trends.games, p = rule.chances[<int>BY_SKILL]
    cdef double rate = stood_for / min(games + 1, 2000.0)  # recent enough to forget an older era
    cdef int i
    cdef double from_a = a.skill - league.level, from_b = b.skill - league.level
    learn_echo(league, a, b, rate)
    league.level += rate * (from_a + from_b) / 2
    league.spread += rate * ((from_a * from_a + from_b * from_b) / 2 - league.spread)
    league.decisive_noise += stood_for * p * (1 - p)
    # The score of a heavy row may be a mean of decisive games.
    league.noise += stood_for * (p * (1 - p) - game.score * (1 - game.score) * (game.weight <= 1))
    learn_prior(rule, a, b, game, stood_for)
    if games >= league.blend_due:
        find_blend(rule.learned, league.blend)
        league.blend_due = games + min(1 + games / 32, 8192.0)  # the weights settle as they learn
    if rule.learned.lasting.passing > 0:
        for i in range(FILTERS):
            league.blend[i] = i == 0


cdef inline double estimate_of(const Shared* learned, const Player* player) noexcept nogil:
    """Where form does not last, the first filter has the games that the skill has forgotten."""
    return player.mean[0] if learned.lasting.passing > 0 else player.skill


cdef inline void follow_skill(
    const Rule* rule, Player* player, double step, double score
) noexcept nogil:
    # Beating a weak opponent can lower the skill. The rating then rises a little, and waits.
    # A sorted log may end in losses alone, so those bind nobody. The limits are products, since a
    # branch on the score would be mispredicted every other game.
    player.rating += clamp(
        estimate_of(rule.learned, player) - player.rating, step / 4 - 1e9 * (1 - score),
        step / 4 + 1e9 * (score + rule.learned.lasting.passing))


cdef inline void move_skill(
    const Rule* rule, Player* player, int side, double opponent, double score, double by_margin,
    double weight,
) noexcept nogil:
    """`score` is this player's own, and `by_margin` what the margin adds to it."""
    cdef const League* league = &rule.learned.league
    cdef double p = rule.chances[<int>BY_SKILL], shrink = rule.skill_shrink
    cdef double variance = rule.skill_variances[side]
    cdef double gain = variance * shrink * saturated(
        weight, rule.skill_variances[0] + rule.skill_variances[1], shrink)
    gain /= 1 + gain * shrink * p * (1 - p)
    cdef double step = gain * (score - (1 - p if side else p))
    # Later opponents count for more: they are better known, and in a Swiss event better matched.
    cdef double rate = 2 / (2 + player.games)
    cdef double shift = lead_of(league, player, opponent) * rate
    # An opponent who was picked to match the skill only repeats it, and is no news.
    cdef double news = shift - league.echo * lead_of(league, player, player.skill) * rate
    player.skill = rule.skills[side] + step + gain * by_margin
    if player.games > 0 and shift == shift:
        shift *= min(weight, 1.0)
        player.skill += league.pull * prior_share(player) * news * min(weight, 1.0)
    player.opposition += shift
    follow_skill(rule, player, step, score)


cdef inline void update_ratings(
    Rule* rule, Player* a, Player* b, const Game* game, double by_margin
) noexcept nogil:
    cdef double skill_a = a.skill, skill_b = b.skill
    move_skill(rule, a, 0, skill_b, game.score, by_margin, game.weight)
    move_skill(rule, b, 1, skill_a, 1 - game.score, -by_margin, game.weight)


cdef inline double noise_share(const Shared* learned) noexcept nogil:
    """The filters take each game for a toss of its coin. Draws say more, and clumps less."""
    cdef double share = learned.league.noise / learned.league.decisive_noise
    return max(share, 0.2) * max(learned.lasting.passing, 1.0)  # 0.2: draws alone prove little


cdef inline void show(
    Rule* rule, const Player* player, const Game* game, double* estimate
) noexcept nogil:
    """As of the game, if it has a time."""
    cdef const Shared* learned = rule.learned
    cdef double now = min(learned.trends.times[0], learned.trends.times[1])
    now = game.time if game.time == game.time else now
    cdef double steps = idle_steps(&learned.idle, idle_time(now, player.last_time), 0)
    cdef double variances[FILTERS]
    cdef int i
    for i in range(FILTERS):
        variances[i] = aged(rule, player, i, steps)
    cdef double share = noise_share(learned), lag = estimate_of(learned, player) - player.rating
    # However long a player stays away, it is no less known than a stranger from the same field.
    cdef double variance = clamp(
        learned.league.spread, share * blended_variance(&learned.league, player.variance),
        share * blended_variance(&learned.league, variances))
    estimate[0] = rule.settings.base + player.rating / PER_POINT
    estimate[1] = sqrt(variance + lag * lag) / PER_POINT
