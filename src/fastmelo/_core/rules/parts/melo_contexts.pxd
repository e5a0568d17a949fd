# How much better a player is in one context: filters on what all the rest misses.
from fastmelo._core.engine.game cimport Context, Game, context_at
from fastmelo._core.rules.parts.melo_state cimport (
    BY_CONTEXT, CONTEXT, CONTEXT_MARGIN, Rule, saturated)


cdef inline double context_logit(Rule* rule, const Game* game) noexcept nogil:
    """Also writes its two features."""
    cdef const double* w = rule.learned.weights
    cdef double* x = rule.features
    cdef const Context* a = context_at(game, game.context_a)
    cdef const Context* b = context_at(game, game.context_b)
    x[<int>CONTEXT] = a.mean - b.mean
    x[<int>CONTEXT_MARGIN] = 2 * (a.margin - b.margin)  # as the margins' own
    return w[<int>CONTEXT] * x[<int>CONTEXT] + w[<int>CONTEXT_MARGIN] * x[<int>CONTEXT_MARGIN]


cdef inline void update_contexts(Rule* rule, const Game* game) noexcept nogil:
    """Rows start as zeros, so they hold the information gained, not the variance left."""
    cdef Context* a = context_at(game, game.context_a)
    cdef Context* b = context_at(game, game.context_b)
    cdef double p = rule.chances[<int>BY_CONTEXT], start = rule.settings.context_variance[0]
    cdef double first = start / (1 + start * a.information)
    cdef double second = start / (1 + start * b.information)
    cdef double weight = saturated(game.weight, first + second, 1)
    a.mean += first * weight * (game.score - p)
    b.mean -= second * weight * (game.score - p)
    a.information += weight * p * (1 - p)
    b.information += weight * p * (1 - p)
    a.games += 1
    b.games += 1
    if not rule.has_margins or rule.margin_precision == 0:
        return
    start = rule.settings.context_variance[1]
    first = start / (1 + start * a.margin_information)
    second = start / (1 + start * b.margin_information)
    cdef double step = (rule.margin_miss - (a.margin - b.margin)) / (
        1 / rule.margin_precision + first + second)
    a.margin += first * step
    b.margin -= second * step
    a.margin_information += rule.margin_precision
    b.margin_information += rule.margin_precision
