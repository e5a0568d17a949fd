# Four Kalman filters on the signed margin, in units of its root mean square.
from libc.math cimport fabs, sqrt

from fastmelo._core.engine.game cimport Game
from fastmelo._core.maths cimport clamp
from fastmelo._core.rules.parts.melo_state cimport (
    BY_SKILL, FILTERS, MARGINS, SIDE, ByMargin, Margins, Player, Rule, by_margin)


cdef enum:
    MIDDLE = 2  # the filter whose misses stand for all of them


cdef inline void start_margins(const Rule* rule, Player* player) noexcept nogil:
    cdef ByMargin* row = by_margin(rule, player)
    cdef int i
    for i in range(FILTERS):
        row.mean[i], row.variance[i] = 0, rule.settings.margin_variance[i]


cdef inline ByMargin aged_margins(const Rule* rule, ByMargin row, double steps) noexcept nogil:
    """Rows go by value here, or the compiler could not put the filters in one vector."""
    cdef double kept
    cdef int i
    for i in range(FILTERS):
        kept = 1 / (1 + rule.settings.margin_fading[i] * steps)
        row.mean[i] *= kept
        row.variance[i] = min(
            kept * kept * (row.variance[i] + rule.settings.margin_drift[i] * steps), 8.0)
    return row


cdef inline void margin_features(
    Rule* rule, Player* a, Player* b, double away_a, double away_b
) noexcept nogil:
    cdef int i
    rule.margins_a = aged_margins(rule, by_margin(rule, a)[0], away_a)
    rule.margins_b = aged_margins(rule, by_margin(rule, b)[0], away_b)
    for i in range(FILTERS):  # doubled, to be on about the scale of a logit
        rule.features[MARGINS + i] = 2 * (rule.margins_a.mean[i] - rule.margins_b.mean[i]) / sqrt(
            1 + rule.margins_a.variance[i] + rule.margins_b.variance[i])


cdef inline double margin_of(const Rule* rule, const Game* game) noexcept nogil:
    """The first player's, less what its side is worth."""
    cdef const Margins* margins = &rule.learned.margins
    cdef double sign = clamp((game.score - 0.5) * 1e18, -1, 1)  # with no branch to mispredict
    return sign * fabs(game.margin) * margins.unit - margins.home * rule.features[<int>SIDE]


cdef inline double miss_of(const Rule* rule, double margin, int i) noexcept nogil:
    """A rout says no more than a wide win does."""
    return clamp(margin - (rule.margins_a.mean[i] - rule.margins_b.mean[i]), -4, 4)


cdef inline double miss_variance(const Rule* rule, double noise, int i) noexcept nogil:
    return noise + (rule.margins_a.variance[i] + rule.margins_b.variance[i])


cdef inline void survey_margins(Rule* rule, const Game* game, double games) noexcept nogil:
    """Running means over a few thousand games, since sports change."""
    cdef Margins* margins = &rule.learned.margins
    cdef double margin, miss, square = game.margin * game.margin
    margins.games += games
    cdef double rate = games / min(margins.games + 20, 3000.0)  # the starts count as twenty games
    if rule.has_margins:
        margin = margin_of(rule, game)
        miss = miss_of(rule, margin, MIDDLE)
        margins.home += rate * rule.features[<int>SIDE] * miss
        miss *= miss * margins.noise / miss_variance(rule, margins.noise, MIDDLE)
        margins.noise = max(margins.noise + rate * (miss - margins.noise), 0.05)  # some is left
        margins.by_logit += rate * (clamp(margin, -4, 4) * rule.rated - margins.by_logit)
        margins.logit_square += rate * (rule.rated * rule.rated - margins.logit_square)
        square = min(square, 100 * margins.square)  # a typing error must not set the scale
    margins.square += (square - margins.square) * games / min(margins.games, 3000.0)
    if margins.square > 1e-200:
        margins.unit = 1 / sqrt(margins.square)


cdef inline void update_margins(Rule* rule, Player* a, Player* b, const Game* game) noexcept nogil:
    """A game with no margin only ages the filters."""
    cdef ByMargin first = rule.margins_a, second = rule.margins_b
    cdef double margin = margin_of(rule, game), noise = rule.learned.margins.noise / game.weight
    cdef double gains[FILTERS]
    cdef double misses[FILTERS]
    cdef int i
    rule.margin_precision = 0
    if margin == margin:
        for i in range(FILTERS):
            gains[i], misses[i] = 1 / miss_variance(rule, noise, i), miss_of(rule, margin, i)
        for i in range(FILTERS):
            first.mean[i] += first.variance[i] * gains[i] * misses[i]
            second.mean[i] -= second.variance[i] * gains[i] * misses[i]
            first.variance[i] *= 1 - first.variance[i] * gains[i]
            second.variance[i] *= 1 - second.variance[i] * gains[i]
        rule.margin_miss, rule.margin_precision = misses[<int>MIDDLE], gains[<int>MIDDLE]
    by_margin(rule, a)[0], by_margin(rule, b)[0] = first, second


cdef inline double margin_surprise(const Rule* rule, const Game* game) noexcept nogil:
    """What the margin adds to the skills' surprise, as far as margins are trusted."""
    cdef const Margins* margins = &rule.learned.margins
    cdef const double* w = rule.learned.weights + MARGINS
    if not rule.has_margins or rule.margin_precision == 0:
        return 0
    cdef double trust = clamp(0.6 * ((w[0] + w[1]) + (w[2] + w[3])), 0, 0.6)
    cdef double p = rule.chances[<int>BY_SKILL]
    cdef double gap = rule.skill_shrink * (rule.skills[0] - rule.skills[1])
    cdef double slope = margins.by_logit / (margins.logit_square + 0.01)
    cdef double miss = margin_of(rule, game) - slope * gap
    return trust * (clamp(miss * sqrt(p * (1 - p) / margins.noise), -1, 1) - (game.score - p))
