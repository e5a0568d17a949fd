"""Numbering players as they first appear, counting their results, and linking those who meet."""
from libc.stdint cimport INT32_MAX, int32_t, int64_t, uint32_t, uint64_t

from fastmelo._core.cpu cimport prefetch, unlikely, vector_width
from fastmelo._core.engine.lineup cimport Member, check_lineups

import numpy as np

cdef enum:
    AHEAD = 48  # games between a prefetch and its use: about one trip to memory
    CACHED = 1 << 15  # players

cdef extern from "cpu.h" nogil:
    """FM_CLONES(fm_outside) FM_CLONES(fm_renumber) FM_CLONES(fm_count)"""
    void outside_at "fm_outside_at"(int width, void* job)
    void renumber_at "fm_renumber_at"(int width, void* job)
    void count_at "fm_count_at"(int width, void* job)

# Each loop is a function apart. Among Python's calls the compiler runs out of registers for it.
cdef struct Pass:
    const int32_t* a
    const int32_t* b
    Py_ssize_t n
    Py_ssize_t players  # or codes
    uint32_t outside  # its top bit is set if a code is out of range

cdef struct Renumbering:
    Pass games
    int32_t* numbers
    int32_t* out  # for `a`, and then for `b`
    Py_ssize_t* places
    Py_ssize_t newcomers
    int32_t count

cdef struct Counting:
    Pass games
    const double* score
    const double* time  # this and the next may be NULL
    const double* weight
    Record* records
    double* last_played


cdef void find_outside "fm_outside"(void* untyped) noexcept nogil:
    cdef Pass games = (<Pass*>untyped)[0]
    cdef uint32_t last = min(games.players, INT32_MAX) - 1, signs = 0
    cdef Py_ssize_t i
    for i in range(games.n):
        signs |= <uint32_t>(games.a[i] | games.b[i]) | (last - games.a[i]) | (last - games.b[i])
    (<Pass*>untyped).outside = signs


cdef inline Py_ssize_t fetched(const Pass* games) noexcept nogil:
    """How many games have a later one to fetch for. Few players stay in cache by themselves."""
    return max(games.n - AHEAD, 0) if games.players >= CACHED else 0


cdef int check_codes(const int32_t[::1] a, const int32_t[::1] b, Py_ssize_t limit) except -1:
    if a.shape[0] != b.shape[0]:
        raise ValueError("columns differ in length")
    cdef Pass games = Pass(&a[0], &b[0], a.shape[0], limit, 0)
    with nogil:
        outside_at(vector_width(), &games)
    if games.outside >> 31:
        raise ValueError("a player's code is out of range")
    return 0


cdef inline void number_of(
    Renumbering* job, Py_ssize_t i, int32_t code, bint second
) noexcept nogil:
    cdef int32_t number = job.numbers[code]
    if unlikely(number == 0):
        job.places[job.newcomers] = 2 * i + second
        job.newcomers += 1
        job.numbers[code] = number = job.count + job.newcomers
    job.out[second * job.games.n + i] = number - 1


cdef void renumber_all "fm_renumber"(void* untyped) noexcept nogil:
    cdef Renumbering job = (<Renumbering*>untyped)[0]
    cdef Py_ssize_t i, early = fetched(&job.games)
    for i in range(job.games.n):
        if i < early:
            prefetch(job.numbers + job.games.a[i + AHEAD])
            prefetch(job.numbers + job.games.b[i + AHEAD])
        number_of(&job, i, job.games.a[i], False)
        number_of(&job, i, job.games.b[i], True)
    (<Renumbering*>untyped).newcomers = job.newcomers


cdef inline void count_results(Counting job, bint weighted) noexcept nogil:
    cdef Py_ssize_t i, early = fetched(&job.games)
    for i in range(job.games.n):
        if i < early:
            prefetch(job.records + job.games.a[i + AHEAD])
            prefetch(job.records + job.games.b[i + AHEAD])
        count_result(job.records, job.games.a[i], job.games.b[i], job.score[i],
                     not weighted or job.weight[i] > 0)


cdef void count_all "fm_count"(void* untyped) noexcept nogil:
    cdef Counting job = (<Counting*>untyped)[0]
    cdef Py_ssize_t i, early = fetched(&job.games)
    if job.weight == NULL:
        count_results(job, False)
    else:
        count_results(job, True)
    for i in range(job.games.n if job.time != NULL else 0):
        if i < early:
            prefetch(job.last_played + job.games.a[i + AHEAD])
            prefetch(job.last_played + job.games.b[i + AHEAD])
        note_time(job.last_played, job.games.a[i], job.time[i])
        note_time(job.last_played, job.games.b[i], job.time[i])


def renumber(const int32_t[::1] a, const int32_t[::1] b, int32_t[::1] numbers, int32_t count):
    """Map codes through `numbers` (a number plus one, 0 if unseen), counting on from `count`.

    Returns both columns and where each newcomer first stands: twice the row, plus 1 for `b`.
    """
    check_codes(a, b, numbers.shape[0])
    cdef Py_ssize_t n = a.shape[0]
    mapped = np.empty((2, n), np.int32)
    places = np.empty(min(2 * n, numbers.shape[0]), np.intp)
    cdef int32_t[:, ::1] out = mapped
    cdef Py_ssize_t[::1] first = places
    cdef Renumbering job = Renumbering(
        Pass(&a[0], &b[0], n, numbers.shape[0], 0), &numbers[0], &out[0, 0], &first[0], 0, count)
    with nogil:
        renumber_at(vector_width(), &job)
    return mapped[0], mapped[1], places[:job.newcomers]


def count_games(
    const int32_t[::1] a, const int32_t[::1] b, dict columns not None, uint32_t[:, ::1] counts,
    double[:, ::1] last_played, const int64_t[::1] starts=None, const Member[::1] members=None,
):
    """Add the games to each player's `Record`; `columns` has their score, time and weight."""
    cdef const double[::1] score = columns["score"]
    cdef const double[::1] time = columns.get("time"), weight = columns.get("weight")
    check_codes(a, b, min(counts.shape[0], last_played.shape[0]))
    cdef Py_ssize_t i, n = a.shape[0]
    if any([len(column) != n for column in columns.values()]):
        raise ValueError("columns differ in length")
    cdef Record* records = records_of(counts)
    cdef double* last = NULL if time is None else &last_played[0, 0]
    cdef const double* weights = NULL if weight is None else <double*>&weight[0]
    if members is not None:
        if starts is None or starts.shape[0] != n + 1:
            raise ValueError("columns differ in length")
        check_lineups(starts, members, min(counts.shape[0], last_played.shape[0]))
        with nogil:
            for i in range(n):
                count_contest(
                    records, last, &members[starts[i]], starts[i + 1] - starts[i], score[i],
                    time[i] if last != NULL else 0, weights == NULL or weights[i] > 0)
        return
    cdef Counting job = Counting(
        Pass(&a[0], &b[0], n, counts.shape[0], 0), &score[0], NULL, weights, records, last)
    if time is not None:
        job.time = &time[0]
    with nogil:
        count_at(vector_width(), &job)


def roots(const int32_t[::1] players, uint32_t[:, ::1] counts):
    """For each of these players, the one that stands for its group."""
    check_codes(players, players, counts.shape[0])
    cdef Record* records = records_of(counts)
    cdef int32_t[::1] found = np.empty(players.shape[0], np.int32)
    cdef Py_ssize_t i
    for i in range(players.shape[0]):
        found[i] = root_of(records, players[i])
    return np.asarray(found)


ctypedef fused Id:
    uint32_t
    uint64_t


def highest(const Id[:] a not None, const Id[:] b not None):
    """Of two columns of ids, which are often those of one matrix, and so are read together."""
    cdef Id first = 0, second = 0
    cdef Py_ssize_t i
    with nogil:
        for i in range(min(a.shape[0], b.shape[0])):
            first, second = max(first, a[i]), max(second, b[i])
    return max(first, second)
