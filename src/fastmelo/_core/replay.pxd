from libc.stdint cimport int32_t, uint8_t

from fastmelo._core.classic cimport Classic
from fastmelo._core.elo cimport Elo
from fastmelo._core.glicko cimport Glicko
from fastmelo._core.league cimport League
from fastmelo._core.melo cimport MElo


cdef enum Kind:
    ELO, LEAGUE, CLASSIC, GLICKO, MELO


cdef enum Task:
    MEASURE, START, PLAY, TRACE, EXPECT, SHOW


cdef union AnyRule:
    Elo elo
    League league
    Classic classic
    Glicko glicko
    MElo melo


cdef struct Loss:
    double product
    double linear
    double weight


cdef struct Job:
    Task task
    Kind kind
    AnyRule* rule
    Loss* loss
    double* rows
    bint sparse
    Py_ssize_t n
    const int32_t* a
    const int32_t* b
    const double* score  # or the starting ratings; this and what follows may be NULL
    const double* weight
    const double* margin
    const double* time
    const double* period
    const double* season
    const uint8_t* neutral
    double* expected
    double* standings
    Py_ssize_t done


cdef class Engine:
    cdef Kind kind
    cdef AnyRule rule
    cdef readonly Py_ssize_t width
    cdef double[::1] memory
    cdef Loss* loss
    cdef double[:, ::1] rows

    cdef int hold(self, saved) except -1
    cdef Py_ssize_t run(self, Job* job) noexcept nogil
    cdef object describe(self, Job* job, Task task, a, b, dict columns)
