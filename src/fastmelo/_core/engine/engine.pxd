from fastmelo._core.engine.game cimport Games


cdef enum Task:
    START, PLAY, TRACE, EXPECT, SHOW


cdef enum:
    MAX_WIDTH = 288  # doubles in a row that is copied to the stack: MElo with k = 64, and spare


cdef struct Job:
    Task task
    Games games  # to START rows, `a` has the rows, `b` the numbers and `score` the ratings
    double* rows
    bint sparse
    void* rule
    void* shared
    double* expected  # the outputs may be NULL
    double* draws
    double* estimates
    Py_ssize_t done


cdef class Engine:
    cdef readonly object row_dtype
    cdef readonly object shared
    cdef double[::1] memory
    cdef double[:, ::1] rows
    cdef double[:, ::1] contexts

    cdef int lay_out(self, dict player, dict vectors, dict shared) except -1
    cdef int check_contexts(self, const Games* games) except -1
    cdef void perform(self, Job* job) noexcept nogil
    cdef Py_ssize_t run(self, Job* job) noexcept nogil
    cdef Py_ssize_t submit(
        self, Task task, a, b, dict columns, expected=*, draws=*, estimates=*) except -1
