from libc.stdint cimport int32_t, uint32_t

from fastmelo._core.cpu cimport unlikely
from fastmelo._core.engine.lineup cimport Member


cdef struct Record:
    uint32_t results[3]  # wins, draws and losses
    uint32_t link  # one more than the number of a player nearer the root of its group; 0 at a root


cdef int check_codes(const int32_t[::1] a, const int32_t[::1] b, Py_ssize_t limit) except -1


cdef inline Record* records_of(uint32_t[:, ::1] counts) except? NULL:
    if counts.shape[1] * sizeof(uint32_t) != sizeof(Record):
        raise ValueError("the counts have the wrong shape")
    return <Record*>&counts[0, 0]


cdef inline uint32_t root_of(const Record* records, uint32_t player) noexcept nogil:
    while records[player].link:
        player = records[player].link - 1
    return player


cdef inline void join(Record* records, uint32_t a, uint32_t b) noexcept nogil:
    """Only these two players and their roots change, so that a failed call knows what to undo."""
    cdef uint32_t first = root_of(records, a), second = root_of(records, b)
    # A far older root wins, so that a large group's soon stops changing. Between numbers of one
    # length, a scrambled order keeps the trees shallow, whatever the order of the games.
    cdef uint32_t root = min(first, second)
    if root >= first ^ second:
        root = first if first * 0x9E3779B9u <= second * 0x9E3779B9u else second
    records[a].link = records[b].link = records[first].link = records[second].link = root + 1
    records[root].link = 0


cdef inline void count_result(
    Record* records, Py_ssize_t a, Py_ssize_t b, double score, bint links
) noexcept nogil:
    """A game with no weight `links` nobody."""
    cdef Py_ssize_t outcome = (score <= 0.5) + (score < 0.5)
    cdef uint32_t link = records[a].link
    if unlikely(link != records[b].link or link == 0) and links:
        join(records, a, b)
    records[a].results[outcome] += 1
    records[b].results[2 - outcome] += 1


cdef inline void note_time(double* last_played, Py_ssize_t player, double time) noexcept nogil:
    last_played[player] = last_played[player] if last_played[player] > time else time


cdef inline void count_game(
    Record* records, double* last_played, Py_ssize_t a, Py_ssize_t b, double score, double time,
    bint links,
) noexcept nogil:
    """`last_played` may be NULL."""
    count_result(records, a, b, score, links)
    if last_played != NULL:
        note_time(last_played, a, time)
        note_time(last_played, b, time)


cdef inline void count_contest(
    Record* records, double* last_played, const Member* members, Py_ssize_t size, double score,
    double time, bint links,
) noexcept nogil:
    """Among many sides, a win is first place alone, and a draw is first place shared."""
    cdef Py_ssize_t m, player, first = members[0].player
    cdef double best = members[0].rank
    cdef int outcome, leaders = 1
    for m in range(1, size):
        if members[m].side != members[m - 1].side and members[m].rank <= best:
            leaders, best = 1 + leaders * (members[m].rank == best), members[m].rank
    for m in range(size):
        player, outcome = members[m].player, 2 if members[m].rank > best else leaders > 1
        if members[size - 1].side == 1:
            outcome = (score <= 0.5) + (score < 0.5)
            outcome = 2 - outcome if members[m].side else outcome
        records[player].results[outcome] += 1
        if links and (records[player].link != records[first].link or not records[player].link):
            join(records, first, player)
        if last_played != NULL:
            note_time(last_played, player, time)
