"""Many settings of Elo or classic mELO in one pass: a player's rows stand side by side."""
from libc.math cimport NAN, fabs
from libc.stdint cimport int32_t, uint8_t, uint64_t, uintptr_t

from fastmelo._core.classic cimport (
    Classic, classic_start, classic_width, plane_gap, plane_update, remedied_update)
from fastmelo._core.cpu cimport prefetch, vector_width
from fastmelo._core.elo cimport Elo, elo_logit, elo_surprise, elo_update
from fastmelo._core.game cimport UNSTATED, Game, Venue
from fastmelo._core.maths cimport DIVERGED, add_loss, inverse_chance, logistic, mean_loss
from fastmelo._core.tally cimport check_codes

import numpy as np

cdef extern from "cpu.h" nogil:
    """FM_CLONES(fm_lanes)"""
    void lanes_at "fm_lanes_at"(int width, void* job)
    ctypedef double* Rows "fm_unshared"  # the two players of a game share no memory

cdef enum:
    LANES = 32
    AHEAD = 6

WIDTH = LANES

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

cdef struct Pairs:
    Py_ssize_t n
    const int32_t* a
    const int32_t* b
    const double* score
    const uint8_t* neutral

cdef struct Job:
    Settings settings
    Totals totals
    Pairs pairs
    double* rows
    Py_ssize_t width
    bint learns  # else the pairs are a test, and `linear` sums squared errors


cdef inline Classic rule_of(const Settings* settings, int lane) noexcept nogil:
    return Classic(
        Elo(settings.k_factor[lane], settings.advantage[lane], settings.slope[lane]),
        settings.eta2[lane], settings.l2[lane], settings.momentum[lane], settings.seed[lane],
        settings.k, settings.remedies)


cdef inline void find_logits(
    const Settings* settings, const double* a, const double* b, const Game* game, double* logits
) noexcept nogil:
    cdef Classic rule
    cdef int lane, plane, at
    for lane in range(LANES):
        logits[lane] = a[lane]
    for plane in range(settings.k):
        at = (1 + 2 * plane) * LANES
        for lane in range(LANES):
            logits[lane] += plane_gap(a + at + lane, b + at + lane, LANES)
    for lane in range(LANES):
        rule = rule_of(settings, lane)
        logits[lane] = elo_logit(&rule.elo, logits[lane], b[lane], game)


cdef inline void update_all(
    const Settings* settings, Rows a, Rows b, const Game* game, const double* expected
) noexcept nogil:
    cdef Classic rule
    cdef int lane, plane, at
    for lane in range(LANES):
        rule = rule_of(settings, lane)
        elo_update(&rule.elo, a + lane, b + lane, game, expected[lane])
    for plane in range(settings.k):
        at = (1 + 2 * plane) * LANES
        if settings.remedies:
            for lane in range(LANES):
                rule = rule_of(settings, lane)
                remedied_update(
                    &rule, a + at + lane, b + at + lane, LANES, elo_surprise(game, expected[lane]))
        else:
            for lane in range(LANES):
                plane_update(
                    settings.eta2[lane], a + at + lane, b + at + lane, LANES,
                    elo_surprise(game, expected[lane]))


cdef void run "fm_lanes"(void* untyped) noexcept nogil:
    cdef Job job = (<Job*>untyped)[0]
    cdef Pairs pairs = job.pairs
    cdef Totals* totals = &job.totals
    cdef Py_ssize_t i, line, stride = job.width * LANES
    cdef double values[LANES]
    cdef double inverse, miss
    cdef double* a
    cdef double* b
    cdef int lane
    cdef Game game = Game(0, 0, 0, 1, 0, NAN, NAN, NAN, UNSTATED)
    for i in range(pairs.n):
        if i + AHEAD < pairs.n:
            for line in range(stride // 8):
                prefetch(job.rows + stride * pairs.a[i + AHEAD] + 8 * line)
                prefetch(job.rows + stride * pairs.b[i + AHEAD] + 8 * line)
        a, b = job.rows + stride * pairs.a[i], job.rows + stride * pairs.b[i]
        game.score = pairs.score[i]
        if pairs.neutral != NULL:
            game.venue = <Venue>pairs.neutral[i]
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


cdef class Schedule:
    """Games by player number, checked once for any number of passes."""

    cdef Pairs pairs
    cdef tuple arrays
    cdef Py_ssize_t players

    def __init__(self, const int32_t[::1] a not None, const int32_t[::1] b not None,
                 const double[::1] score not None, const uint8_t[::1] neutral, Py_ssize_t players):
        check_codes(a, b, players)
        if score.shape[0] != a.shape[0] or (neutral is not None and neutral.shape[0] != a.shape[0]):
            raise ValueError("columns differ in length")
        self.arrays, self.players = (a, b, score, neutral), players
        self.pairs = Pairs(a.shape[0], &a[0], &b[0], &score[0], NULL)
        if neutral is not None:
            self.pairs.neutral = &neutral[0]

    cdef Pairs between(self, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
        cdef Pairs part = self.pairs
        part.n = stop - start
        part.a, part.b, part.score = part.a + start, part.b + start, part.score + start
        if part.neutral != NULL:
            part.neutral += start
        return part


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
    cdef Py_ssize_t number, lane, i
    cdef Classic rule
    cdef double* row
    for number in range(ratings.shape[0]):
        row = job.rows + number * job.width * LANES
        for lane in range(LANES):
            rule = rule_of(&job.settings, lane)
            classic_start(&rule, row + lane, LANES, number, ratings[number])
        for i in range(LANES, job.width * LANES if number >= seen else 0):
            row[i] = 0


cdef void impose_rows(Job* job, const double[:, ::1] imposed) noexcept nogil:
    cdef Py_ssize_t number, i, lane
    for number in range(imposed.shape[0]):
        for i in range(imposed.shape[1]):
            if imposed[number, i] == imposed[number, i]:
                for lane in range(LANES):
                    job.rows[(number * job.width + i) * LANES + lane] = imposed[number, i]


def sweep_lanes(
    const double[:, ::1] values not None, const uint64_t[::1] seeds not None, *, int k,
    Schedule games not None, Schedule test not None, const double[::1] ratings not None,
    const double[:, ::1] imposed not None, Py_ssize_t imposed_at,
):
    """The log loss, and the mean squared error on `test`, of each setting; NaN if it diverged.

    `values` has rows of K, advantage, slope, eta2, l2 and momentum. `ratings` starts every player,
    strangers in the test last. After `imposed_at` games, rows take `imposed` where it is not NaN.
    """
    cdef Job job
    cdef Py_ssize_t group, lane, i, count = seeds.shape[0], n = games.pairs.n
    job.settings.k, job.settings.remedies = k, np.asarray(values)[4:].any()
    cdef Classic shape = Classic(Elo(0, 0, 0), 0, 0, 0, 0, k, job.settings.remedies)
    job.width = classic_width(&shape)
    if ((values.shape[0], values.shape[1]) != (6, count) or k < 0 or not 0 <= imposed_at <= n
            or max(games.players, test.players, imposed.shape[0]) > ratings.shape[0]
            or imposed.shape[1] > job.width):
        raise ValueError("the arrays of a sweep do not fit together")
    cdef double[::1] memory = np.empty(ratings.shape[0] * job.width * LANES + 8)
    job.rows = <double*>((<uintptr_t>&memory[0] + 63) & ~<uintptr_t>63)
    results = np.empty((2, count))
    cdef double[:, ::1] out = results
    cdef double losses[LANES]
    with nogil:
        for group in range((count + LANES - 1) // LANES):
            load_settings(&job.settings, values, seeds, group * LANES)
            start_rows(&job, ratings, games.players)
            for lane in range(LANES):
                job.totals.product[lane], job.totals.linear[lane], job.totals.peak[lane] = 1, 0, 0
            job.learns, job.pairs = True, games.between(0, imposed_at)
            lanes_at(vector_width(), &job)
            impose_rows(&job, imposed)
            job.pairs = games.between(imposed_at, n)
            lanes_at(vector_width(), &job)
            for lane in range(LANES):
                losses[lane] = mean_loss(job.totals.product[lane], job.totals.linear[lane], n)
                job.totals.linear[lane] = 0
            job.learns, job.pairs = False, test.pairs
            lanes_at(vector_width(), &job)
            for lane in range(min(LANES, count - group * LANES)):
                i = group * LANES + lane
                out[0, i], out[1, i] = losses[lane], job.totals.linear[lane] / test.pairs.n
                if not job.totals.peak[lane] < DIVERGED:
                    out[0, i] = out[1, i] = NAN
    return results
