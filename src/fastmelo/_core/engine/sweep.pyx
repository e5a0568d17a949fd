"""Many settings of Elo or classic mELO in one pass: a player's rows stand side by side."""
from libc.math cimport NAN, fabs
from libc.stdint cimport int32_t, uint8_t, uint64_t, uintptr_t
from libc.string cimport memset

from fastmelo._core.cpu cimport prefetch, unshared, vector_width
from fastmelo._core.engine.counts cimport check_codes
from fastmelo._core.engine.game cimport SCORE, Game, Games, game_at
from fastmelo._core.maths cimport DIVERGED, add_loss, inverse_chance, logistic, mean_loss
from fastmelo._core.rules cimport classic, elo

import numpy as np

cdef extern from "cpu.h" nogil:
    """FM_CLONES(fm_lanes)"""
    void lanes_at "fm_lanes_at"(int width, void* job)

cdef enum:
    LANES = 32  # four of the widest vectors, enough to hide the latency of each
    AHEAD = 6  # games between a prefetch and its use; a game here is 32 games' work

WIDTH = LANES
SETTINGS = ("k_factor", "advantage", "slope", "eta2", "l2", "momentum")  # that vary by lane

cdef struct Settings:
    double k_factor[LANES]
    double advantage[LANES]
    double slope[LANES]
    double eta2[LANES]
    double l2[LANES]
    double momentum[LANES]
    uint64_t seed[LANES]
    int k
    bint remedies

cdef struct Totals:
    double product[LANES]
    double linear[LANES]
    double peak[LANES]  # the largest logit met

cdef struct Job:
    Settings settings
    Totals totals
    Games games
    double* rows
    Py_ssize_t width
    bint learns  # else the games are a test, and `linear` sums squared errors


cdef inline classic.Rule rule_of(const Settings* settings, int lane) noexcept nogil:
    return classic.Rule(
        elo.Elo(settings.k_factor[lane], settings.advantage[lane], settings.slope[lane]),
        settings.eta2[lane], settings.l2[lane], settings.momentum[lane], settings.seed[lane],
        settings.k, settings.remedies)


cdef inline void find_logits(
    const Settings* settings, const double* a, const double* b, const Game* game, double* logits
) noexcept nogil:
    cdef classic.Rule rule
    cdef int lane, plane, at
    for lane in range(LANES):
        logits[lane] = a[lane]
    for plane in range(settings.k):
        at = (1 + 2 * plane) * LANES
        for lane in range(LANES):
            logits[lane] += classic.plane_gap(a + at + lane, b + at + lane, LANES)
    for lane in range(LANES):
        rule = rule_of(settings, lane)
        logits[lane] = elo.logit_of(&rule.plain, logits[lane], b[lane], game)


cdef inline void update_all(
    const Settings* settings, unshared a, unshared b, const Game* game, const double* expected
) noexcept nogil:
    cdef classic.Rule rule
    cdef int lane, plane, at
    for lane in range(LANES):
        rule = rule_of(settings, lane)
        elo.update(&rule.plain, <elo.Player*>a + lane, <elo.Player*>b + lane, game, expected[lane])
    for plane in range(settings.k):
        at = (1 + 2 * plane) * LANES
        if settings.remedies:
            for lane in range(LANES):
                rule = rule_of(settings, lane)
                classic.remedied_update(
                    &rule, a + at + lane, b + at + lane, LANES,
                    elo.surprise_of(game, expected[lane]))
        else:
            for lane in range(LANES):
                classic.plane_update(
                    settings.eta2[lane], a + at + lane, b + at + lane, LANES,
                    elo.surprise_of(game, expected[lane]))


cdef inline Games plain_games(
    Py_ssize_t n, const int32_t* a, const int32_t* b, const double* score, const uint8_t* neutral
) noexcept nogil:
    """With no other column, in a way that the compiler can see."""
    cdef Games games
    memset(&games, 0, sizeof(Games))
    games.n, games.a, games.b, games.columns[<int>SCORE], games.neutral = n, a, b, score, neutral
    return games


cdef void run "fm_lanes"(void* untyped) noexcept nogil:
    cdef Job job = (<Job*>untyped)[0]
    cdef Games games
    cdef Totals* totals = &job.totals
    cdef Py_ssize_t i, line, stride = job.width * LANES
    cdef double values[LANES]
    cdef double inverse, miss
    cdef double* a
    cdef double* b
    cdef int lane
    cdef Game game
    games = plain_games(job.games.n, job.games.a, job.games.b, job.games.columns[<int>SCORE],
                        job.games.neutral)
    for i in range(games.n):
        if i + AHEAD < games.n:
            for line in range(stride // 8):
                prefetch(job.rows + stride * games.a[i + AHEAD] + 8 * line)
                prefetch(job.rows + stride * games.b[i + AHEAD] + 8 * line)
        game = game_at(&games, i)
        a, b = job.rows + stride * game.a, job.rows + stride * game.b
        find_logits(&job.settings, a, b, &game, values)
        if not job.learns:
            for lane in range(LANES):
                miss = logistic(values[lane]) - game.score
                totals.linear[lane] += miss * miss
            continue
        for lane in range(LANES):
            totals.peak[lane] = max(fabs(values[lane]), totals.peak[lane])
            inverse = inverse_chance(values[lane])
            add_loss(&totals.product[lane], &totals.linear[lane], values[lane], inverse, game.score)
            values[lane] = 1 / inverse
        if a != b:
            update_all(&job.settings, a, b, &game, values)
    (<Job*>untyped).totals = job.totals


cdef Games between(tuple log, Py_ssize_t start, Py_ssize_t stop, Py_ssize_t players) except *:
    """Checked rows of (a, b, score, neutral), whose arrays the caller keeps alive."""
    cdef const int32_t[::1] a = log[0], b = log[1]
    cdef const double[::1] score = log[2]
    cdef const uint8_t[::1] neutral = log[3]
    if not 0 <= start <= stop <= min([len(column) for column in log if column is not None]):
        raise ValueError("columns differ in length")
    check_codes(a[start:stop], b[start:stop], players)
    return plain_games(stop - start, &a[start], &b[start], &score[start],
                       NULL if neutral is None else <uint8_t*>&neutral[start])


cdef void load_settings(
    Settings* settings, const double[:, ::1] values, const uint64_t[::1] seeds, Py_ssize_t first
) noexcept nogil:
    cdef Py_ssize_t lane, i
    for lane in range(LANES):
        i = min(first + lane, seeds.shape[0] - 1)
        settings.k_factor[lane], settings.advantage[lane] = values[0, i], values[1, i]
        settings.slope[lane], settings.eta2[lane] = values[2, i], values[3, i]
        settings.l2[lane], settings.momentum[lane] = values[4, i], values[5, i]
        settings.seed[lane] = seeds[i]


cdef void start_rows(Job* job, const double[::1] ratings, Py_ssize_t seen) noexcept nogil:
    cdef Py_ssize_t number, lane
    cdef classic.Rule rule
    cdef double* row
    for number in range(ratings.shape[0]):
        row = job.rows + number * job.width * LANES
        for lane in range(LANES):
            rule = rule_of(&job.settings, lane)
            classic.start_lane(
                &rule, row + lane, LANES, number if number < seen else -1, ratings[number])


cdef void impose_rows(Job* job, const double[:, ::1] imposed) noexcept nogil:
    cdef Py_ssize_t number, i, lane
    for number in range(imposed.shape[0]):
        for i in range(imposed.shape[1]):
            if imposed[number, i] == imposed[number, i]:
                for lane in range(LANES):
                    job.rows[(number * job.width + i) * LANES + lane] = imposed[number, i]


def sweep_lanes(
    const double[:, ::1] values not None, const uint64_t[::1] seeds not None, *, int k,
    tuple games not None, tuple test not None, const double[::1] ratings not None, Py_ssize_t seen,
    const double[:, ::1] imposed not None, Py_ssize_t imposed_at,
):
    """The log loss, and the mean squared error on `test`, of each setting; NaN if it diverged.

    `values` has a row for each of SETTINGS. `ratings` starts every player; those from `seen` on are
    strangers in the test. After `imposed_at` games, rows take `imposed` where it is not NaN.
    """
    cdef Job job
    cdef Py_ssize_t group, lane, i, count = seeds.shape[0], n = len(games[0])
    cdef Games early = between(games, 0, imposed_at, len(ratings))
    cdef Games late = between(games, imposed_at, n, len(ratings))
    cdef Games tested = between(test, 0, len(test[0]), len(ratings))
    cdef classic.Rule shape
    shape.k = job.settings.k = k
    shape.remedies = job.settings.remedies = np.asarray(values)[SETTINGS.index("l2"):].any()
    job.width = 1 + classic.vectors_width(&shape)
    if ((values.shape[0], values.shape[1]) != (len(SETTINGS), count) or k < 0
            or imposed.shape[0] > ratings.shape[0] or imposed.shape[1] > job.width):
        raise ValueError("the arrays of a sweep do not fit together")
    cdef double[::1] memory = np.empty(ratings.shape[0] * job.width * LANES + 8)
    job.rows = <double*>((<uintptr_t>&memory[0] + 63) & ~<uintptr_t>63)
    results = np.empty((2, count))
    cdef double[:, ::1] out = results
    cdef double losses[LANES]
    with nogil:
        for group in range((count + LANES - 1) // LANES):
            load_settings(&job.settings, values, seeds, group * LANES)
            start_rows(&job, ratings, seen)
            for lane in range(LANES):
                job.totals.product[lane], job.totals.linear[lane], job.totals.peak[lane] = 1, 0, 0
            job.learns, job.games = True, early
            lanes_at(vector_width(), &job)
            impose_rows(&job, imposed)
            job.games = late
            lanes_at(vector_width(), &job)
            for lane in range(LANES):
                losses[lane] = mean_loss(job.totals.product[lane], job.totals.linear[lane], n)
                job.totals.linear[lane] = 0
            job.learns, job.games = False, tested
            lanes_at(vector_width(), &job)
            for lane in range(min(LANES, count - group * LANES)):
                i = group * LANES + lane
                out[0, i], out[1, i] = losses[lane], job.totals.linear[lane] / tested.n
                if not job.totals.peak[lane] < DIVERGED:
                    out[0, i] = out[1, i] = NAN
    return results
