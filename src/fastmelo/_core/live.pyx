"""One game at a time, with no arrays built: the path behind `update` and `expect`."""
from cpython.unicode cimport PyUnicode_AsUTF8AndSize
from libc.stdint cimport int32_t, uint8_t, uint32_t
from libc.string cimport memset

from fastmelo._core.game cimport UNSTATED
from fastmelo._core.names cimport NameTable
from fastmelo._core.replay cimport EXPECT, PLAY, Engine, Job
from fastmelo._core.tally cimport count_game

import numpy as np

cdef enum:
    DIARY_GAMES = 8192

cdef struct Single:
    int32_t a, b
    uint8_t venue
    double score, weight, margin, time, period, season, expected


cdef class Live:
    """Each method returns None, having changed nothing, if the case is not a plain one."""

    cdef Engine engine
    cdef NameTable names
    cdef uint32_t[:, ::1] counts
    cdef double[:, ::1] last_played
    cdef double[:, ::1] diary  # a, b, score and time of the games not yet collected
    cdef readonly Py_ssize_t waiting

    def __init__(self, Engine engine not None, NameTable names not None, counts, last_played):
        self.engine, self.names = engine, names
        self.diary = np.empty((DIARY_GAMES, 4))
        self.bind(counts, last_played)

    def bind(self, uint32_t[:, ::1] counts not None, double[:, ::1] last_played not None):
        if counts.shape[1] != 3 or last_played.shape[0] != counts.shape[0]:
            raise ValueError("the tallies have the wrong shape")
        self.counts, self.last_played = counts, last_played

    @property
    def full(self):
        return self.waiting == DIARY_GAMES

    def collect(self):
        """Hand over the games played since the last call."""
        games, self.waiting = np.array(self.diary[:self.waiting]), 0
        return games

    cdef int32_t number_of(self, player) except -2:
        cdef Py_ssize_t length
        cdef const char* name
        if type(player) is int:
            player = str(player)
        elif type(player) is not str:
            return -1
        try:
            name = PyUnicode_AsUTF8AndSize(player, &length)
        except UnicodeEncodeError:
            return -1
        cdef int32_t number = self.names.lookup(<const uint8_t*>name, length)
        return number if number < min(self.counts.shape[0], self.engine.rows.shape[0]) else -1

    def number(self, player):
        """The player's number, or -1."""
        return self.number_of(player)

    cdef bint describe(self, Single* game, Job* job, a, b, neutral, tuple details) except -1:
        game.a, game.b = self.number_of(a), self.number_of(b)
        game.venue = UNSTATED if neutral is None else neutral is True
        game.weight, game.margin, game.time, game.period, game.season = details
        memset(job, 0, sizeof(Job))
        job.n, job.a, job.b, job.neutral = 1, &game.a, &game.b, &game.venue
        job.score, job.weight, job.margin = &game.score, &game.weight, &game.margin
        job.time, job.period, job.season = &game.time, &game.period, &game.season
        job.expected = &game.expected
        return game.a >= 0 and game.b >= 0 and (neutral is None or type(neutral) is bool)

    def expect(self, a, b, neutral, tuple details not None):
        """`details` are the weight, margin, time, period and season."""
        cdef Single game
        cdef Job job
        if not self.describe(&game, &job, a, b, neutral, details):
            return None
        job.task, job.score = EXPECT, NULL
        self.engine.run(&job)
        return game.expected

    def update(self, a, b, score, neutral, tuple details not None):
        """Rate a game, and return what was expected of it."""
        cdef Single game
        cdef Job job
        if self.waiting == DIARY_GAMES or not (isinstance(score, (float, int)) and 0 <= score <= 1):
            return None
        game.score = score
        if not self.describe(&game, &job, a, b, neutral, details):
            return None
        job.task = PLAY
        if not self.engine.run(&job):
            return None
        count_game(
            &self.counts[0, 0], &self.last_played[0, 0] if game.time == game.time else NULL,
            game.a, game.b, game.score, game.time)
        cdef double* entry = &self.diary[self.waiting, 0]
        entry[0], entry[1], entry[2], entry[3] = game.a, game.b, game.score, game.time
        self.waiting += 1
        return game.expected
