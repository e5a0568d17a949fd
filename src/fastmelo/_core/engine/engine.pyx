"""A rule bound to a model's rows. Arrays are checked here, so that the loop need not."""
from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.string cimport memset

from fastmelo._core.engine.counts cimport check_codes
from fastmelo._core.engine.game cimport COLUMN_COUNT, CONTEXT_A, CONTEXT_B, Context, Game
from fastmelo._core.engine.lineup cimport Member, check_lineups

import importlib

import numpy as np

cdef enum:
    SPARSE = 500  # with this many players, most games of a group share none
    VAST = 1 << 15  # doubles in all rows, which then no longer fit the nearer caches

cdef Game any_game
cdef Context any_context
COLUMNS = tuple(<dict>any_game)[:COLUMN_COUNT]
# Estimates that a task writes for each game: a player's, or both players'.
ESTIMATES = {SHOW: 1, EXPECT: 2, TRACE_BEFORE: 2, TRACE_AFTER: 2}


def engine_for(str rule not None, dict settings not None):
    """The loop compiled for `_core/rules/<rule>.pxd`."""
    return importlib.import_module(f"fastmelo._core.engine.loop_{rule}").Loop(settings)


def dtype_of(dict struct):
    """From a struct of doubles as Cython converts it: arrays to lists, and structs to dicts."""
    return np.dtype([
        (name, dtype_of(value)) if isinstance(value, dict) else (name, float, np.shape(value))
        for name, value in struct.items()
    ])


CONTEXT_DTYPE = dtype_of(any_context)


cdef double* output(array, Py_ssize_t size) except? NULL:
    if array is None:
        return NULL
    if array.size != size or not array.flags.c_contiguous:
        raise ValueError("columns differ in length")
    cdef double[::1] flat = array.reshape(-1)
    return &flat[0]


cdef class Engine:
    cdef int lay_out(self, dict player, dict vectors, dict shared) except -1:
        """Name the entries of a row, and make room for what belongs to no player."""
        self.row_dtype = dtype_of(player | {name: np.empty(size) for name, size in vectors.items()})
        if self.row_dtype.itemsize > MAX_WIDTH * sizeof(double):
            raise ValueError("the rule's rows are too wide")
        dtype = dtype_of(shared)
        memory = np.zeros(dtype.itemsize // 8 + 8)
        first = -memory.ctypes.data % 64 // 8  # a vector store across cache lines is slow
        self.memory = memory = memory[first:first + dtype.itemsize // 8]
        self.shared = memory.view(dtype).reshape(())
        self.rows = self.contexts = np.empty((0, 1))
        return 0

    def bind(self, double[:, ::1] rows not None):
        if rows.shape[1] * 8 != self.row_dtype.itemsize:
            raise ValueError("the model's rows do not fit its rule")
        self.rows = rows

    def bind_contexts(self, double[:, ::1] contexts not None):
        if contexts.shape[1] * sizeof(double) != sizeof(Context):
            raise ValueError("the contexts' rows have the wrong shape")
        self.contexts = contexts

    cdef int check_contexts(self, const Games* games) except -1:
        cdef const double* a = games.columns[<int>CONTEXT_A]
        cdef const double* b = games.columns[<int>CONTEXT_B]
        cdef double size = self.contexts.shape[0]
        cdef Py_ssize_t i, wrong = (a == NULL) != (b == NULL)
        for i in range(games.n if a != NULL and b != NULL else 0):
            wrong += (a[i] == a[i]) & (
                not ((a[i] >= 0) & (a[i] < size) & (b[i] >= 0) & (b[i] < size)))
        if wrong:
            raise ValueError("a context's row is out of range")
        return 0

    cdef void perform(self, Job* job) noexcept nogil:
        job.done = 0  # each rule's `Loop` overrides this

    cdef Py_ssize_t run(self, Job* job) noexcept nogil:
        job.rows, job.shared = &self.rows[0, 0], &self.memory[0]
        job.games.contexts = <Context*>&self.contexts[0, 0]
        job.sparse = self.rows.shape[0] >= SPARSE
        job.vast = self.rows.shape[0] * self.rows.shape[1] >= VAST
        self.perform(job)
        return job.done

    cdef int describe(self, Job* job, Task task, a, b, dict columns) except -1:
        """The job points into these arrays, so the caller must keep them."""
        cdef const int32_t[::1] first = a, second = b
        cdef const uint8_t[::1] neutral = columns.get("neutral")
        cdef const double[::1] column
        check_codes(first, first if task == START else second, self.rows.shape[0])
        if any([len(values) != len(a) for values in (b, *columns.values())]):
            raise ValueError("columns differ in length")
        memset(job, 0, sizeof(Job))
        job.task, job.games.n, job.games.a, job.games.b = task, len(a), &first[0], &second[0]
        job.games.neutral = NULL if neutral is None else <uint8_t*>&neutral[0]
        for i, name in enumerate(COLUMNS):
            column = columns.get(name)
            job.games.columns[i] = NULL if column is None else <double*>&column[0]
        return self.check_contexts(&job.games)

    cdef Py_ssize_t finish(self, Job* job) except -1:
        _kept = self.rows.base, self.contexts.base  # alive, should another thread bind new ones
        with nogil:
            self.run(job)
        if job.done < 0:
            raise MemoryError
        return job.done

    cdef Py_ssize_t submit(
        self, Task task, a, b, dict columns, expected=None, draws=None, estimates=None
    ) except -1:
        cdef Job job
        self.describe(&job, task, a, b, columns)
        job.expected, job.draws = output(expected, len(a)), output(draws, len(a))
        job.estimates = output(estimates, len(a) * ESTIMATES.get(task, 0) * 2)
        return self.finish(&job)

    def contests(
        self, bint rated, a not None, b not None, dict columns not None,
        const int64_t[::1] starts not None, const Member[::1] members not None, expected=None,
        odds=None, estimates=None, measures=None,
    ):
        """Rate or only predict contests, and return how many; see `Job` for the outputs."""
        cdef Job job
        self.describe(&job, PLAY if rated else EXPECT, a, b, columns)
        check_lineups(starts, members, self.rows.shape[0])
        if starts.shape[0] != len(a) + 1 or not self.rates_sides:
            raise ValueError("the contests do not fit the rule")
        job.starts, job.members, size = &starts[0], &members[0], members.shape[0]
        job.expected, job.odds = output(expected, size), output(odds, size)
        job.estimates, job.measures = output(estimates, 2 * size), output(measures, 3 * len(a))
        return self.finish(&job) if len(a) else 0

    def start(self, rows not None, numbers not None, ratings not None):
        """Fill rows as newcomers with these numbers (-1 for a stranger) and ratings."""
        self.submit(START, rows, numbers, {"score": ratings})

    def play(
        self, a not None, b not None, dict columns not None, expected=None, draws=None,
        estimates=None, bint after=False,
    ):
        """Rate games and return how many: fewer than given if the model diverged.

        `draws` receives the chance of one, or NaN from a rule that gives none. `estimates`
        receives (rating, deviation) of both players before each game, or else `after` it.
        """
        task = PLAY if estimates is None else TRACE_AFTER if after else TRACE_BEFORE
        return self.submit(task, a, b, columns, expected, draws, estimates)

    def expect(self, a not None, b not None, dict columns not None, draws=None, estimates=None):
        """Predict games, changing nothing; `estimates` receives those of both players."""
        expected = np.empty(len(a))
        self.submit(EXPECT, a, b, columns, expected, draws, estimates)
        return expected

    def show(self, numbers not None, dict columns not None):
        """Each player's (rating, deviation) at the given time, the given period being over."""
        estimates = np.empty((len(numbers), 1, 2))
        self.submit(SHOW, numbers, numbers, columns, None, None, estimates)
        return estimates[:, 0]
