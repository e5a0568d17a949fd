"""Numbering players as they first appear, counting their results, and linking those who meet."""
from libc.stdint cimport INT32_MAX, int32_t, int64_t, uint32_t

from fastmelo._core.cpu cimport prefetch, unlikely
from fastmelo._core.engine.lineup cimport Member, check_lineups

import numpy as np

cdef enum:
    AHEAD = 48  # games between a prefetch and its use: about one trip to memory


cdef int check_codes(const int32_t[::1] a, const int32_t[::1] b, Py_ssize_t limit) except -1:
    cdef Py_ssize_t i
    cdef uint32_t last = min(limit, INT32_MAX) - 1, signs = 0
    if a.shape[0] != b.shape[0]:
        raise ValueError("columns differ in length")
    for i in range(a.shape[0]):
        signs |= <uint32_t>a[i] | <uint32_t>b[i] | (last - a[i]) | (last - b[i])
    if signs >> 31:
        raise ValueError("a player's code is out of range")
    return 0


cdef inline int32_t number_of(
    int32_t* entry, Py_ssize_t place, Py_ssize_t* places, Py_ssize_t* newcomers, int32_t count
) noexcept nogil:
    if unlikely(entry[0] == 0):
        places[newcomers[0]] = place
        newcomers[0] += 1
        entry[0] = count + newcomers[0]
    return entry[0] - 1


def renumber(const int32_t[::1] a, const int32_t[::1] b, int32_t[::1] numbers, int32_t count):
    """Map codes through `numbers` (a number plus one, 0 if unseen), counting on from `count`.

    Returns both columns and where each newcomer first stands: twice the row, plus 1 for `b`.
    """
    check_codes(a, b, numbers.shape[0])
    cdef Py_ssize_t i, n = a.shape[0], newcomers = 0
    mapped = np.empty((2, n), np.int32)
    places = np.empty(min(2 * n, numbers.shape[0]), np.intp)
    cdef int32_t[:, ::1] out = mapped
    cdef Py_ssize_t[::1] first = places
    with nogil:
        for i in range(n):
            if i + AHEAD < n:
                prefetch(&numbers[a[i + AHEAD]])
                prefetch(&numbers[b[i + AHEAD]])
            out[0, i] = number_of(&numbers[a[i]], 2 * i, &first[0], &newcomers, count)
            out[1, i] = number_of(&numbers[b[i]], 2 * i + 1, &first[0], &newcomers, count)
    return mapped[0], mapped[1], places[:newcomers]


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
    with nogil:
        for i in range(n):
            if i + AHEAD < n:
                prefetch(&records[a[i + AHEAD]])
                prefetch(&records[b[i + AHEAD]])
                if last != NULL:
                    prefetch(&last[a[i + AHEAD]])
                    prefetch(&last[b[i + AHEAD]])
            count_game(records, last, a[i], b[i], score[i], time[i] if last != NULL else 0,
                       weights == NULL or weights[i] > 0)


def roots(const int32_t[::1] players, uint32_t[:, ::1] counts):
    """For each of these players, the one that stands for its group."""
    check_codes(players, players, counts.shape[0])
    cdef Record* records = records_of(counts)
    cdef int32_t[::1] found = np.empty(players.shape[0], np.int32)
    cdef Py_ssize_t i
    for i in range(players.shape[0]):
        found[i] = root_of(records, players[i])
    return np.asarray(found)
