"""The one sequential loop, compiled for every rule, and the read-only passes beside it."""
from libc.math cimport NAN, fabs, log
from libc.stdint cimport int32_t, uint8_t
from libc.string cimport memcpy, memset

from fastmelo._core.cpu cimport prefetch, unlikely, vector_width
from fastmelo._core.game cimport UNSTATED, Game, Venue
from fastmelo._core.maths cimport (
    DIVERGED, add_loss, inverse_chance, linear_loss, logistic, mean_loss)
from fastmelo._core.melo cimport Learned, melo_forget
from fastmelo._core.rules cimport (
    Rule, catch_up, guesses_pay, inverse_of, logit, row_width, show, start, update)
from fastmelo._core.standing cimport melo_summary
from fastmelo._core.tally cimport check_codes

import numpy as np

cdef extern from "cpu.h" nogil:
    """FM_CLONES(fm_replay)"""
    void replay_at "fm_replay_at"(int width, void* job)

cdef enum:
    AHEAD = 40  # games between a row's prefetch and its use
    GROUP = 16  # games whose expected scores are guessed at once
    SPARSE = 500  # with this many players, most games of a group share none
    MAX_WIDTH = 288

cdef struct Guesses:
    double logit[GROUP]
    double inverse[GROUP]
    double expected[GROUP]


cdef inline Game game_at(const Job* job, Py_ssize_t i) noexcept nogil:
    return Game(
        job.a[i], job.b[i],
        job.score[i] if job.score != NULL else NAN,
        job.weight[i] if job.weight != NULL else 1,
        job.margin[i] if job.margin != NULL else 0,
        job.time[i] if job.time != NULL else NAN,
        job.period[i] if job.period != NULL else NAN,
        job.season[i] if job.season != NULL else NAN,
        <Venue>job.neutral[i] if job.neutral != NULL else UNSTATED)


cdef inline void prefetch_row(const double* row, Py_ssize_t width) noexcept nogil:
    cdef Py_ssize_t line
    for line in range((width + 6) // 8):
        prefetch(row + 8 * line)
    prefetch(row + width - 1)


cdef inline void show_closed(
    Rule* rule, const double* row, Game game, double* standing
) noexcept nogil:
    """Show a row as it would stand if the game's period ended now."""
    cdef double copy[MAX_WIDTH]
    memcpy(copy, row, row_width(rule) * sizeof(double))
    game.period += 0.5
    catch_up(rule, copy, &game)
    show(rule, copy, standing)


cdef inline void guess_group(
    Rule* rule, const Job* job, Py_ssize_t first, Guesses* guesses
) noexcept nogil:
    """Find the next games' expected scores in vectors, as if no player were in two of them."""
    cdef Py_ssize_t i, width = row_width(rule)
    cdef Game game
    for i in range(GROUP):
        game = game_at(job, first + i)
        guesses.logit[i] = logit(
            rule, job.rows + width * game.a, job.rows + width * game.b, &game)
    for i in range(GROUP):
        guesses.inverse[i] = inverse_chance(guesses.logit[i])
        guesses.expected[i] = 1 / guesses.inverse[i]


cdef inline Py_ssize_t play(Rule* shared, Job job, bint traced) noexcept nogil:
    """Rate the games in order, stopping short at one that the model has diverged on."""
    cdef Rule rule = shared[0]  # local copies stay in registers
    cdef Loss loss = job.loss[0]
    cdef Py_ssize_t i = 0, width = row_width(&rule)
    cdef Py_ssize_t guessed = job.n - job.n % GROUP if guesses_pay(&rule) and job.sparse else 0
    cdef double* a
    cdef double* b
    cdef double z, inverse, expected
    cdef Guesses guesses
    cdef Game game
    while i < job.n:
        if i + AHEAD < job.n:
            prefetch_row(job.rows + width * job.a[i + AHEAD], width)
            prefetch_row(job.rows + width * job.b[i + AHEAD], width)
        if i < guessed and i & (GROUP - 1) == 0:
            guess_group(&rule, &job, i, &guesses)
        game = game_at(&job, i)
        a, b = job.rows + width * game.a, job.rows + width * game.b
        catch_up(&rule, a, &game)
        catch_up(&rule, b, &game)
        z = logit(&rule, a, b, &game)
        if unlikely(not fabs(z) < DIVERGED):
            break
        if i < guessed and z == guesses.logit[i & (GROUP - 1)]:
            inverse, expected = guesses.inverse[i & (GROUP - 1)], guesses.expected[i & (GROUP - 1)]
        else:
            inverse = inverse_of(&rule, z)
            expected = 1 / inverse
        if game.weight == 1:
            add_loss(&loss.product, &loss.linear, z, inverse, game.score)
        else:
            loss.linear += game.weight * (log(inverse) + linear_loss(z, game.score))
        loss.weight += game.weight
        if job.expected != NULL:
            job.expected[i] = expected
        if traced:
            show(&rule, a, job.standings + 8 * i)
            show(&rule, b, job.standings + 8 * i + 2)
        if a != b:
            update(&rule, a, b, &game, expected)
        if traced:
            show_closed(&rule, a, game, job.standings + 8 * i + 4)
            show_closed(&rule, b, game, job.standings + 8 * i + 6)
        i += 1
    job.loss[0] = loss
    return i


cdef inline void expect(Rule* shared, Job job) noexcept nogil:
    cdef Rule rule = shared[0]
    cdef double a[MAX_WIDTH]
    cdef double b[MAX_WIDTH]
    cdef Py_ssize_t i, j, width = row_width(&rule)
    cdef Game game
    for i in range(job.n):
        if i + AHEAD < job.n:
            prefetch_row(job.rows + width * job.a[i + AHEAD], width)
            prefetch_row(job.rows + width * job.b[i + AHEAD], width)
        for j in range(width):
            a[j], b[j] = job.rows[width * job.a[i] + j], job.rows[width * job.b[i] + j]
        game = game_at(&job, i)
        catch_up(&rule, a, &game)
        catch_up(&rule, b, &game)
        job.expected[i] = logistic(logit(&rule, a, b, &game))
        if job.standings != NULL:
            show(&rule, a, job.standings + 4 * i)
            show(&rule, b, job.standings + 4 * i + 2)


cdef inline void show_all(Rule* shared, Job job) noexcept nogil:
    cdef Rule rule = shared[0]
    cdef Py_ssize_t i, width = row_width(&rule)
    for i in range(job.n):
        show_closed(&rule, job.rows + width * job.a[i], game_at(&job, i), job.standings + 2 * i)


cdef inline void perform(Rule* rule, Job* job) noexcept nogil:
    cdef Py_ssize_t i, width = row_width(rule)
    cdef Job plain = job[0]
    if job.task == MEASURE:
        job.done = width
    elif job.task == START:
        for i in range(job.n):
            start(rule, job.rows + width * job.a[i], job.b[i], job.score[i])
    elif job.task == PLAY and job.weight == NULL and job.expected == NULL:
        plain.weight = plain.expected = NULL  # as constants, these cost the usual case nothing
        job.done = play(rule, plain, False)
    elif job.task == PLAY or job.task == TRACE:
        job.done = play(rule, plain, job.task == TRACE)
    elif job.task == EXPECT:
        expect(rule, plain)
    else:
        show_all(rule, plain)


cdef void replay "fm_replay"(void* untyped) noexcept nogil:
    cdef Job* job = <Job*>untyped
    if job.kind == ELO:
        perform(&job.rule.elo, job)
    elif job.kind == LEAGUE:
        perform(&job.rule.league, job)
    elif job.kind == CLASSIC:
        perform(&job.rule.classic, job)
    elif job.kind == GLICKO:
        perform(&job.rule.glicko, job)
    else:
        perform(&job.rule.melo, job)


cdef const double* column_of(dict columns, str name, Py_ssize_t n) except? NULL:
    cdef const double[::1] column = columns.get(name)
    if column is None:
        return NULL
    if column.shape[0] != n:
        raise ValueError("columns differ in length")
    return &column[0]


cdef class Engine:
    """A rule bound to a model's rows, one for each player, with a memory for all the rest."""

    def __init__(self, str kind not None, dict settings not None, memory=None):
        if kind == "elo":
            self.kind, self.rule.elo = ELO, settings
        elif kind == "league":
            self.kind, self.rule.league = LEAGUE, settings
        elif kind == "classic":
            self.kind, self.rule.classic = CLASSIC, settings
        elif kind == "glicko":
            self.kind, self.rule.glicko = GLICKO, settings
        else:
            self.kind, self.rule.melo.settings, self.rule.melo.shown_at = MELO, settings, -1
        self.hold(memory)
        self.rows = np.empty((0, 1))
        cdef Job job
        job.task = MEASURE
        self.width = self.run(&job)
        if not 0 < self.width <= MAX_WIDTH or settings.get("k", 0) < 0:
            raise ValueError("the rule's rows are too wide")

    cdef int hold(self, saved) except -1:
        """Copy a saved memory, or start one. What MElo has learned comes first, then the loss."""
        cdef Py_ssize_t learned = sizeof(Learned) // sizeof(double) if self.kind == MELO else 0
        cdef Py_ssize_t size = learned + sizeof(Loss) // sizeof(double)
        if saved is not None and saved.shape != (size,):
            raise ValueError("the model's memory does not fit its rule")
        memory = np.zeros(size + 8)
        first = -memory.ctypes.data % 64 // 8  # a vector store across cache lines is slow
        self.memory = memory[first:first + size]
        self.loss = <Loss*>&self.memory[learned]
        self.loss.product = 1
        if self.kind == MELO:
            self.rule.melo.learned = <Learned*>&self.memory[0]
            melo_forget(&self.rule.melo)
        if saved is not None:
            self.shared[:] = saved
        return 0

    @property
    def shared(self):
        """What the model has learned that belongs to no player."""
        return np.asarray(self.memory)

    @property
    def log_loss(self):
        return mean_loss(self.loss.product, self.loss.linear, self.loss.weight)

    def summary(self):
        """What `MElo` has learned about the log as a whole."""
        if self.kind != MELO:
            raise TypeError("only MElo keeps a summary")
        return melo_summary(self.rule.melo)

    def bind(self, double[:, ::1] rows not None):
        if rows.shape[1] != self.width:
            raise ValueError("the model's rows do not fit its rule")
        self.rows = rows

    cdef Py_ssize_t run(self, Job* job) noexcept nogil:
        job.kind, job.rule = self.kind, &self.rule
        job.loss, job.rows = self.loss, &self.rows[0, 0]
        job.sparse = self.rows.shape[0] >= SPARSE
        replay_at(vector_width(), job)
        return job.done

    cdef object describe(self, Job* job, Task task, a, b, dict columns):
        """Check the arrays and point the job at them. Returns the rows, to keep them alive."""
        cdef const int32_t[::1] first = a, second = b
        cdef const uint8_t[::1] neutral = columns.get("neutral")
        check_codes(first, first if task == START else second, self.rows.shape[0])
        memset(job, 0, sizeof(Job))
        job.task, job.n, job.a, job.b = task, first.shape[0], &first[0], &second[0]
        job.score = column_of(columns, "score", job.n)
        job.weight = column_of(columns, "weight", job.n)
        job.margin = column_of(columns, "margin", job.n)
        job.time = column_of(columns, "time", job.n)
        job.period = column_of(columns, "period", job.n)
        job.season = column_of(columns, "season", job.n)
        if second.shape[0] != job.n or (neutral is not None and neutral.shape[0] != job.n):
            raise ValueError("columns differ in length")
        if neutral is not None:
            job.neutral = &neutral[0]
        return self.rows

    def start(self, rows not None, numbers not None, ratings not None):
        """Fill rows as newcomers with these numbers (-1 for a stranger) and ratings."""
        cdef Job job
        _rows = self.describe(&job, START, rows, numbers, {"score": ratings})
        with nogil:
            self.run(&job)

    def play(self, a not None, b not None, dict columns not None, double[::1] expected=None,
             double[:, :, ::1] standings=None):
        """Rate games and return how many: fewer than given if the model diverged.

        `standings` receives (rating, deviation) of both players before each game, then after.
        """
        cdef Job job
        _rows = self.describe(&job, PLAY if standings is None else TRACE, a, b, columns)
        receive(&job, expected, standings, 4)
        with nogil:
            self.run(&job)
        return job.done

    def expect(self, a not None, b not None, dict columns not None, double[::1] expected not None,
               double[:, :, ::1] standings=None):
        """Predict games, changing nothing; `standings` receives those of both players."""
        cdef Job job
        _rows = self.describe(&job, EXPECT, a, b, columns)
        receive(&job, expected, standings, 2)
        with nogil:
            self.run(&job)

    def show(self, numbers not None, dict columns not None):
        """Each player's (rating, deviation) at the given time, the given period being over."""
        cdef Job job
        _rows = self.describe(&job, SHOW, numbers, numbers, columns)
        standings = np.empty((job.n, 1, 2))
        receive(&job, None, standings, 1)
        with nogil:
            self.run(&job)
        return standings[:, 0]


cdef int receive(
    Job* job, double[::1] expected, double[:, :, ::1] standings, Py_ssize_t each
) except -1:
    if expected is not None:
        if expected.shape[0] != job.n:
            raise ValueError("there is not one prediction for each game")
        job.expected = &expected[0]
    if standings is not None:
        if (standings.shape[0], standings.shape[1], standings.shape[2]) != (job.n, each, 2):
            raise ValueError("the standings have the wrong shape")
        job.standings = &standings[0, 0, 0]
    return 0
