"""Each player's ratings through time, as a chain of nodes.

`links[i]` is the precision that ties node `i` to the next, and is 0 at the end of a chain. With a
precision of its own for each node, that makes a tridiagonal matrix.
"""
from libc.stdint cimport int32_t

import numpy as np


cdef same_length(lengths):
    if len({*lengths}) != 1:
        raise ValueError("columns differ in length")


def number_nodes(
    const int32_t[::1] a not None, const int32_t[::1] b not None, const double[::1] times not None,
    Py_ssize_t players,
):
    """A node for each player and time, of games in time order.

    Returns both players' nodes in each game, each player's first node, and each node's time.
    """
    same_length([a.shape[0], b.shape[0], times.shape[0]])
    cdef Py_ssize_t i, side, player, n = a.shape[0]
    if n >= 1 << 30:
        raise ValueError("a whole history takes fewer than 2**30 games")
    sides, starts = np.empty((2, n), np.int32), np.zeros(players + 1, np.int32)
    cdef int32_t[:, ::1] nodes = sides
    cdef int32_t[::1] counts = starts
    cdef double[::1] latest = np.full(players, np.nan)
    for i in range(n):
        for side in range(2):
            player = b[i] if side else a[i]
            if not 0 <= player < players:
                raise ValueError("a player's number is out of range")
            counts[player + 1] += latest[player] != times[i]
            latest[player], nodes[side, i] = times[i], counts[player + 1] - 1
    np.cumsum(starts, out=starts)
    node_times = np.empty(counts[players])
    cdef double[::1] written = node_times
    with nogil:
        for i in range(n):
            for side in range(2):
                nodes[side, i] += counts[b[i] if side else a[i]]
                written[nodes[side, i]] = times[i]
    return sides[0], sides[1], starts, node_times


def add_prior(
    const double[::1] own not None, const double[::1] links, const double[:, ::1] x not None,
    double[::1] out not None,
):
    """Add the matrix times `x` to `out`, which is flat. Only a single column may have links."""
    cdef Py_ssize_t i, lane, n = x.shape[0], lanes = x.shape[1]
    same_length([own.shape[0], n, n if links is None else links.shape[0] * (lanes == 1)])
    same_length([out.shape[0], n * lanes])
    cdef double before = 0, after
    with nogil:
        if links is None:
            for i in range(n):
                for lane in range(lanes):
                    out[i * lanes + lane] += own[i] * x[i, lane]
        else:
            for i in range(n):
                after = links[i] * (x[i, 0] - x[i + 1, 0]) if i + 1 < n else 0
                out[i] += own[i] * x[i, 0] + (after - before)
                before = after


def factor(const double[::1] links not None, double[::1] own not None):
    """Turn each node's own precision into the inverse of its pivot, without a subtraction."""
    same_length([links.shape[0], own.shape[0]])
    cdef Py_ssize_t i
    cdef double known, carried = 0
    with nogil:
        for i in range(own.shape[0]):
            known = own[i] + carried
            own[i] = 1 / (known + links[i])
            carried = known * links[i] * own[i]


def solve(
    const double[::1] links not None, const double[::1] pivots not None,
    const double[::1] right not None, double[::1] out not None,
):
    """`pivots` is from `factor`."""
    same_length([links.shape[0], pivots.shape[0], right.shape[0], out.shape[0]])
    cdef Py_ssize_t i, n = out.shape[0]
    cdef double carried = 0, share = 0
    with nogil:
        for i in range(n):
            carried = right[i] + share * carried
            out[i], share = carried * pivots[i], links[i] * pivots[i]
        carried = 0
        for i in range(n - 1, -1, -1):
            out[i] = carried = out[i] + links[i] * pivots[i] * carried


def invert(const double[::1] links not None, double[::1] pivots not None):
    """Turn the result of `factor` into the diagonal of the inverse matrix."""
    same_length([links.shape[0], pivots.shape[0]])
    cdef Py_ssize_t i
    cdef double share, carried = 0
    with nogil:
        for i in range(pivots.shape[0] - 1, -1, -1):
            share = links[i] * pivots[i]
            pivots[i] = carried = pivots[i] + share * share * carried


def locate(
    const int32_t[::1] starts not None, const double[::1] times not None,
    const int32_t[::1] players not None, const double[::1] when not None,
):
    """For each player, its first node later than `when`, or else the end of its chain."""
    same_length([players.shape[0], when.shape[0]])
    found = np.empty(players.shape[0], np.int32)
    cdef int32_t[::1] out = found
    cdef Py_ssize_t i, low, high, middle
    for i in range(players.shape[0]):
        if not 0 <= players[i] < starts.shape[0] - 1:
            raise ValueError("a player's number is out of range")
        low, high = max(starts[players[i]], 0), min(starts[players[i] + 1], times.shape[0])
        while low < high:
            middle = (low + high) >> 1
            if times[middle] > when[i]:
                high = middle
            else:
                low = middle + 1
        out[i] = low
    return found
