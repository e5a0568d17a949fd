"""From a row for each player to contests whose sides stand together."""
from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t
from libc.stdlib cimport qsort

import numpy as np

MEMBER = np.dtype([("player", np.int32), ("side", np.int32), ("rank", np.float64)])
SOUND, ONE_SIDE, TWICE, SPLIT_TEAM, UNPLAYED = range(5)  # the faults of a contest

cdef struct Entry:
    uint64_t key
    int64_t row


cdef int check_lineups(
    const int64_t[::1] starts, const Member[::1] members, int64_t limit
) except -1:
    """Each contest must have sides numbered 0, 1 and on, and players below the limit."""
    cdef Py_ssize_t game, i, size = members.shape[0]
    cdef bint sound = starts.shape[0] > 0 and starts[0] == 0
    for game in range(starts.shape[0] - 1):
        sound = sound and starts[game] < starts[game + 1] <= size
        sound = sound and members[starts[game]].side == 0 and members[starts[game + 1] - 1].side > 0
        for i in range(starts[game] + 1, starts[game + 1] if sound else 0):
            sound &= <uint64_t>(<int64_t>members[i].side - members[i - 1].side) <= 1
    for i in range(size if limit >= 0 else 0):
        sound &= 0 <= members[i].player < limit
    if not sound or starts[starts.shape[0] - 1] != size:
        raise ValueError("the contests are malformed")
    return 0


cdef int by_key(const void* first, const void* second) noexcept nogil:
    cdef Entry a = (<Entry*>first)[0], b = (<Entry*>second)[0]
    return <int>(a.key > b.key) - (a.key < b.key) or <int>(a.row > b.row) - (a.row < b.row)


cdef inline void sort(Entry* entries, Py_ssize_t size) noexcept nogil:
    """Stable, given that the rows rise. Most contests are too small to repay `qsort`."""
    cdef Py_ssize_t i, j
    cdef Entry entry
    if size > 32:
        qsort(entries, size, sizeof(Entry), by_key)
        return
    for i in range(1, size):
        entry, j = entries[i], i
        while j and entries[j - 1].key > entry.key:
            entries[j] = entries[j - 1]
            j -= 1
        entries[j] = entry


cdef inline void order_by_team(
    const uint64_t* team, Entry* entries, Py_ssize_t size
) noexcept nogil:
    """Teams go as they are first listed, each keyed by its first row. A team of 0 is alone."""
    cdef Py_ssize_t i
    cdef uint64_t current = 0, first = 0, runs = 1
    for i in range(size):
        if i and (team[i] != team[i - 1] or team[i] == 0):
            first, runs = i, runs + 1
        entries[i] = Entry(first, i)
    if runs <= 2:  # two teams, one after the other, as most logs have them
        return
    for i in range(size):
        entries[i] = Entry(team[i], i)
    sort(entries, size)
    for i in range(size):
        if entries[i].key != current or current == 0:
            current, first = entries[i].key, entries[i].row
        entries[i].key = first
    sort(entries, size)


def arrange(
    const int64_t[::1] starts not None, const int32_t[::1] player not None,
    const uint64_t[::1] team, const double[::1] rank not None, int64_t[::1] last_seen not None,
    int64_t done,
):
    """The members, the row that each came from, and each contest's fault and the row at fault.

    A rank is infinite for a non-finisher and NaN if blank. `last_seen` has an entry for each
    player's code, and `done` contests have already used it.
    """
    cdef Py_ssize_t game, i, row, start, size, rows = player.shape[0], games = starts.shape[0] - 1
    sizes = np.diff(starts)
    if rank.shape[0] != rows or (team is not None and team.shape[0] != rows) or games < 1 or (
            starts[0] != 0 or starts[games] != rows or sizes.min() < 1
            or not 0 <= np.min(player) <= np.max(player) < last_seen.shape[0]):
        raise ValueError("the contests are malformed")
    results = np.empty(rows, MEMBER), np.empty(rows, np.int64)
    results += np.zeros(games, np.uint8), np.array(starts[:games])
    cdef Member[::1] members = results[0]
    cdef int64_t[::1] order = results[1], culprit = results[3]
    cdef uint8_t[::1] faults = results[2]
    cdef uint64_t[:, ::1] memory = np.empty((sizes.max(), 2), np.uint64)
    cdef Entry* entries = <Entry*>&memory[0, 0]
    cdef int side, one_side = ONE_SIDE, twice = TWICE, split = SPLIT_TEAM, unplayed = UNPLAYED
    cdef bint played, joins, teams = team is not None
    with nogil:
        for game in range(games):
            start, size, side, played = starts[game], starts[game + 1] - starts[game], -1, False
            if teams:
                order_by_team(&team[start], entries, size)
            for i in range(size):
                row = order[start + i] = start + (entries[i].row if teams else i)
                joins = teams and i > 0 and entries[i].key == entries[i - 1].key
                side += not joins
                played |= rank[row] == rank[row]
                members[start + i] = Member(
                    player[row], side, rank[row] if rank[row] == rank[row] else INFINITY)
                if joins and members[start + i].rank != members[start + i - 1].rank:
                    faults[game], culprit[game] = split, row
                if last_seen[player[row]] == done + game + 1:
                    faults[game], culprit[game] = twice, row
                last_seen[player[row]] = done + game + 1
            if not faults[game]:
                faults[game] = unplayed if not played else one_side if side == 0 else 0
    return results


def digests(
    const int64_t[::1] starts not None, const Member[::1] members not None,
    const double[::1] score not None,
):
    """`a`, `b`, `score` and `lineup`: each contest's `Digest`."""
    check_lineups(starts, members, -1)
    cdef Py_ssize_t game, games = score.shape[0]
    if starts.shape[0] != games + 1:
        raise ValueError("columns differ in length")
    cdef int32_t[:, ::1] players = np.empty((2, games), np.int32)
    cdef double[:, ::1] values = np.empty((2, games))
    cdef Digest digest
    with nogil:
        for game in range(games):
            digest = digest_of(&members[starts[game]], starts[game + 1] - starts[game], score[game])
            players[0, game], players[1, game] = digest.a, digest.b
            values[0, game], values[1, game] = digest.score, digest.lineup
    return (*np.asarray(players), *np.asarray(values))
