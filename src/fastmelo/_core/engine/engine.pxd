from libc.stdint cimport int64_t

from fastmelo._core.engine.game cimport Games
from fastmelo._core.engine.lineup cimport Member


cdef enum Task:
    START, PLAY, TRACE_BEFORE, TRACE_AFTER, EXPECT, SHOW


cdef enum:
    MAX_WIDTH = 288  # doubles in a row that is copied to the stack: MElo with k = 64, and spare


cdef struct Job:
    Task task
    Games games  # to START rows, `a` has the rows, `b` the numbers and `score` the ratings
    double* rows
    bint sparse, vast
    void* rule
    void* shared
    double* expected  # the outputs may be NULL
    double* draws
    double* estimates
    # Only for contests, whose outputs are by member, but for the last:
    const int64_t* starts
    const Member* members
    double* odds  # the mean against its side
    double* measures  # each contest's log loss, Brier score and accuracy, over its pairs
    Py_ssize_t done  # -1 if memory ran out


cdef class Engine:
    cdef readonly object row_dtype
    cdef readonly object shared
    cdef readonly bint rates_sides
    cdef double[::1] memory
    cdef double[:, ::1] rows
    cdef double[:, ::1] contexts

    cdef int lay_out(self, dict player, dict vectors, dict shared) except -1
    cdef int check_contexts(self, const Games* games) except -1
    cdef void perform(self, Job* job) noexcept nogil
    cdef Py_ssize_t run(self, Job* job) noexcept nogil
    cdef int describe(self, Job* job, Task task, a, b, dict columns) except -1
    cdef Py_ssize_t finish(self, Job* job) except -1
    cdef Py_ssize_t submit(
        self, Task task, a, b, dict columns, expected=*, draws=*, estimates=*) except -1
