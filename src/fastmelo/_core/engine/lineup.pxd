# Who plays in a contest: the members of one side after another.
from libc.math cimport NAN
from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.string cimport memcpy

from fastmelo._core.maths cimport scramble


cdef struct Member:
    int32_t player
    int32_t side  # from 0 in each contest
    double rank  # lower is better; two sides go by the game's score instead


cdef struct Digest:  # what is remembered of a contest, whatever the order of its sides and members
    int32_t a
    int32_t b
    double score
    double lineup  # a hash; NaN for two single players, who are remembered as any game is


cdef int check_lineups(
    const int64_t[::1] starts, const Member[::1] members, int64_t limit
) except -1


cdef inline double score_between(double rank, double other) noexcept nogil:
    return 0.5 + 0.5 * (<int>(rank < other) - <int>(rank > other))


cdef inline Digest digest_of(const Member* members, Py_ssize_t size, double score) noexcept nogil:
    """The two lowest numbers stand for the players."""
    cdef Digest digest = Digest(members[0].player, members[1].player, score, NAN)
    cdef uint64_t side = 0, total = 0, bits
    cdef double place
    cdef Py_ssize_t i
    if size == 2:
        return digest
    digest.a = digest.b = 0x7FFFFFFF
    for i in range(size):
        digest.b = min(digest.b, max(digest.a, members[i].player))
        digest.a = min(digest.a, members[i].player)
        side += scramble(members[i].player + 0x9E3779B97F4A7C15ULL)
        if i + 1 == size or members[i + 1].side != members[i].side:
            place = members[i].rank + 0.0
            if members[size - 1].side == 1:  # rounded, since one less a score may be inexact
                place = <int>(1e9 * (1 - score if members[i].side else score) + 0.5)
            memcpy(&bits, &place, 8)
            total += scramble(side ^ scramble(bits))
            side = 0
    digest.score, digest.lineup = 1, <int64_t>(total >> 11)
    return digest
