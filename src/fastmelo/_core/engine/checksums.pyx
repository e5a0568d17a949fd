"""Telling whether games are ones already rated. Saved models hold these sums, so they are fixed."""
from libc.stdint cimport int32_t, uint64_t
from libc.string cimport memcpy

from fastmelo._core.cpu cimport vector_width
from fastmelo._core.maths cimport scramble

import numpy as np

cdef extern from "cpu.h" nogil:
    """FM_CLONES(fm_checksum)"""
    void checksum_at "fm_checksum_at"(int width, void* job)

cdef struct Job:
    const int32_t* a
    const int32_t* b
    const double* score
    const double* time  # this and the next may be NULL
    const uint64_t* details
    uint64_t position
    Py_ssize_t start, stop
    uint64_t total
    uint64_t unordered


cdef inline uint64_t bits_of(double value) noexcept nogil:
    """Folded, since the low bits of most doubles are zero. Minus zero is zero, and so is NaN."""
    cdef uint64_t bits
    value = value + 0.0 if value == value else 0.0
    memcpy(&bits, &value, 8)
    return bits ^ (bits >> 32)


cdef inline void add_games(Job* shared, bint timed, bint detailed) noexcept nogil:
    """A sum, so that it vectorises and can stop and go on anywhere. Any odd multiplier would do."""
    cdef Job job = shared[0]
    cdef Py_ssize_t i
    cdef uint64_t game
    for i in range(job.start, job.stop):
        game = (<uint64_t>job.a[i] << 32) + job.b[i]
        game += bits_of(job.score[i]) * 0xD6E8FEB86659FD93ULL
        if timed:
            game += bits_of(job.time[i]) * 0xA0761D6478BD642FULL
        if detailed:
            game += job.details[i]
        game = scramble(game)
        job.unordered += game
        job.total += game * (2 * (job.position + i) + 1)  # odd, so that no change is lost
    shared.total, shared.unordered = job.total, job.unordered


cdef void add_any "fm_checksum"(void* untyped) noexcept nogil:
    """A loop for each case: a masked vector load from NULL costs as much as a hundred games."""
    cdef Job* job = <Job*>untyped
    if job.time != NULL and job.details != NULL:
        add_games(job, True, True)
    elif job.time != NULL:
        add_games(job, True, False)
    elif job.details != NULL:
        add_games(job, False, True)
    else:
        add_games(job, False, False)


def checksums(
    const int32_t[::1] a not None, const int32_t[::1] b not None, const double[::1] score not None,
    const double[::1] time, const uint64_t[::1] details, uint64_t position, uint64_t total,
    const Py_ssize_t[::1] stops not None,
):
    """The running checksum before each of `stops`, from `total` before the game at `position`.

    Also returns a checksum of the games up to the last stop that is the same in any order.
    """
    cdef Py_ssize_t i, n = min(a.shape[0], b.shape[0], score.shape[0])
    cdef Job job = Job(&a[0], &b[0], &score[0], NULL, NULL, position, 0, 0, total, 0)
    if time is not None:
        job.time, n = &time[0], min(n, time.shape[0])
    if details is not None:
        job.details, n = &details[0], min(n, details.shape[0])
    sums = np.empty(stops.shape[0], np.uint64)
    cdef uint64_t[::1] out = sums
    with nogil:
        for i in range(stops.shape[0]):
            job.start, job.stop = job.stop, max(job.stop, min(stops[i], n))
            checksum_at(vector_width(), &job)
            out[i] = job.total
    return sums, job.unordered


def mix(uint64_t[::1] hashes not None, const double[::1] values not None):
    """Take one more field of each game into its hash."""
    cdef Py_ssize_t i
    with nogil:
        for i in range(min(values.shape[0], hashes.shape[0])):
            hashes[i] = scramble(hashes[i] + bits_of(values[i]) + 1)


def add_detail(const double[::1] values not None, double usual, uint64_t salt,
               uint64_t[::1] details not None):
    """Hash a field into `details`. Its usual value adds nothing, just as its absence would."""
    cdef Py_ssize_t i
    with nogil:
        for i in range(min(values.shape[0], details.shape[0])):
            if values[i] == values[i] and values[i] != usual:
                details[i] += scramble(bits_of(values[i]) + salt)


def edit_distances(const uint64_t[::1] old not None, const uint64_t[::1] new not None, int limit):
    """Edits that turn part of `old` into the start of `new`; more than `limit` is `limit + 1`.

    Returns those for each length of that start, the part being an end of `old`; then, for all of
    `new`, the fewest for any part, and where that part stops.
    """
    cdef Py_ssize_t i, j, n = new.shape[0], best_stop = 0
    cdef Py_ssize_t active = min(limit, n)  # beyond this, every length is over the limit
    cdef int corner, edits, best = limit + 1
    distances = np.minimum(np.arange(n + 1), limit + 1).astype(np.int32)
    cdef int32_t[::1] column = distances
    with nogil:
        for j in range(old.shape[0]):
            corner, active = 0, min(active + 1, n)
            for i in range(1, active + 1):
                edits = min(corner + (old[j] != new[i - 1]), column[i] + 1, column[i - 1] + 1)
                corner, column[i] = column[i], min(edits, limit + 1)
            while column[active] > limit:
                active -= 1
            if column[n] < best:
                best, best_stop = column[n], j + 1
    return distances, best, best_stop
