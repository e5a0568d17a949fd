"""One game at a time, with no arrays built: the path behind `update` and `expect`."""
from cpython.unicode cimport PyUnicode_AsUTF8AndSize
from libc.math cimport NAN
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t
from libc.string cimport memcpy, memset

from fastmelo._core.engine.counts cimport Record, count_contest, count_game, records_of
from fastmelo._core.engine.engine cimport EXPECT, MAX_WIDTH, PLAY, Engine, Job
from fastmelo._core.engine.game cimport COLUMN_COUNT, SCORE, TIME, UNSTATED, WEIGHT
from fastmelo._core.engine.lineup cimport Digest, Member, digest_of
from fastmelo._core.text.names cimport NameTable

import numpy as np

from fastmelo._core.engine.engine import COLUMNS

cdef enum:
    RECENT_GAMES = 8192  # held before they are handed over, which makes that cost nothing a game

cdef struct Single:
    int32_t a, b
    uint8_t venue
    double columns[COLUMN_COUNT]
    double expected


cdef class Live:
    """Each method returns None, having changed nothing, if the case is not a plain one."""

    cdef Engine engine
    cdef NameTable names
    cdef uint32_t[:, ::1] counts
    cdef double[:, ::1] last_played
    cdef double[:, ::1] games
    cdef public Py_ssize_t waiting

    def __init__(self):
        self.games = np.empty((RECENT_GAMES, 4 + COLUMN_COUNT))

    def bind(self, Engine engine not None, NameTable names not None,
             uint32_t[:, ::1] counts not None, double[:, ::1] last_played not None):
        records_of(counts)
        if last_played.shape[0] != counts.shape[0]:
            raise ValueError("the counts have the wrong shape")
        self.engine, self.counts, self.last_played, self.names = engine, counts, last_played, names

    def unbind(self):
        """Until the next `bind`, nobody is known."""
        self.names = None

    @property
    def full(self):
        return not 0 <= self.waiting < RECENT_GAMES

    def recent(self):
        """The `waiting` games: both players, the venue, the engine's columns or NaN, the lineup."""
        return np.asarray(self.games)[:self.waiting]

    cpdef int32_t number(self, player) except -2:
        """The player's number, or -1."""
        cdef Py_ssize_t length
        cdef const char* name
        if type(player) is int:
            player = str(player)
        if type(player) is not str or self.names is None:
            return -1
        try:
            name = PyUnicode_AsUTF8AndSize(player, &length)
        except UnicodeEncodeError:
            return -1
        cdef int32_t number = self.names.lookup(<const uint8_t*>name, length)
        return number if number < min(self.counts.shape[0], self.engine.rows.shape[0]) else -1

    cdef bint describe(self, Single* game, Job* job, a, b, neutral, dict details) except -1:
        cdef int i
        game.a, game.b = self.number(a), self.number(b)
        game.venue = UNSTATED if neutral is None else neutral is True
        for i in range(COLUMN_COUNT):
            game.columns[i] = NAN
        memset(job, 0, sizeof(Job))
        job.games.n, job.games.a, job.games.b, job.games.neutral = 1, &game.a, &game.b, &game.venue
        job.expected = &game.expected
        for i in range(COLUMN_COUNT if details else 0):
            if COLUMNS[i] in details:
                game.columns[i], job.games.columns[i] = details[COLUMNS[i]], &game.columns[i]
        if details and self.engine is not None:
            self.engine.check_contexts(&job.games)
        return game.a >= 0 and game.b >= 0 and (neutral is None or type(neutral) is bool)

    def expect(self, a, b, neutral, dict details):
        """`details` has a number for any of the engine's columns."""
        cdef Single game
        cdef Job job
        if not self.describe(&game, &job, a, b, neutral, details):
            return None
        job.task = EXPECT
        self.engine.run(&job)
        return game.expected

    def update(self, a, b, score, neutral, dict details):
        """Rate a game, and return what was expected of it."""
        cdef Single game
        cdef Job job
        if not (0 <= self.waiting < RECENT_GAMES and isinstance(score, (float, int))
                and 0 <= score <= 1 and self.describe(&game, &job, a, b, neutral, details)):
            return None
        cdef double points = score, time = game.columns[<int>TIME]
        job.task, job.games.columns[<int>SCORE] = PLAY, &points
        cdef double before[2][MAX_WIDTH]  # a game that diverges has already moved its rows on
        cdef Py_ssize_t size = self.engine.rows.shape[1] * sizeof(double)
        memcpy(before[0], &self.engine.rows[game.a, 0], size)
        memcpy(before[1], &self.engine.rows[game.b, 0], size)
        if not self.engine.run(&job):
            memcpy(&self.engine.rows[game.a, 0], before[0], size)
            memcpy(&self.engine.rows[game.b, 0], before[1], size)
            return None
        count_game(<Record*>&self.counts[0, 0], &self.last_played[0, 0] if time == time else NULL,
                   game.a, game.b, points, time, game.columns[<int>WEIGHT] != 0)
        self.note(&game, Digest(game.a, game.b, points, NAN))
        return game.expected

    cdef void note(self, Single* game, Digest digest) noexcept:
        cdef double* entry = &self.games[self.waiting, 0]
        entry[0], entry[1], entry[2] = digest.a, digest.b, game.venue
        game.columns[<int>SCORE], entry[3 + COLUMN_COUNT] = digest.score, digest.lineup
        memcpy(entry + 3, game.columns, sizeof(game.columns))
        self.waiting += 1

    def contest(
        self, list sides not None, list ranks not None, double score, neutral, dict details
    ):
        """Rate a game of lists of names; return what was expected of each side."""
        cdef Single game
        cdef Job job
        cdef Py_ssize_t size = sum(map(len, sides)), at = 0, side
        if not (0 <= self.waiting < RECENT_GAMES and len(ranks) == len(sides) >= 2 and all(sides)
                and self.describe(&game, &job, sides[0][0], sides[1][0], neutral, details)
                and self.engine.rates_sides):
            return None
        memory = bytearray(size * (sizeof(Member) + sizeof(double)))
        cdef Member* members = <Member*><char*>memory
        cdef int64_t[2] starts = [0, size]
        firsts, seen = [], set()
        for side in range(len(sides)):
            firsts.append(at)
            for name in <list?>sides[side]:
                if at == size or (number := self.number(name)) < 0 or number in seen:
                    return None
                seen.add(number)
                members[at] = Member(number, side, ranks[side])
                at += 1
        job.task, job.games.columns[<int>SCORE] = PLAY, &score
        job.starts, job.members, job.expected = starts, members, <double*>(members + size)
        if at != size or self.engine.run(&job) < 1:
            return None
        cdef double time = game.columns[<int>TIME]
        count_contest(
            <Record*>&self.counts[0, 0], &self.last_played[0, 0] if time == time else NULL,
            members, size, score, time, game.columns[<int>WEIGHT] != 0)
        self.note(&game, digest_of(members, size, score))
        return [job.expected[at] for at in firsts]
