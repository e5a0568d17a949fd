# How long a player has been away, in units of the log's mean idle time.
from libc.math cimport INFINITY


cdef struct Idle:
    double total
    double count
    double positives
    double longest  # the two longest so far stay out of the mean: one bad date makes two
    double second


cdef inline double idle_time(double now, double last) noexcept nogil:
    """Never negative, and NaN if either time is unknown."""
    return 0 if now < last else now - last


cdef inline void enter_idle(Idle* idle, double time, double cap, double games) noexcept nogil:
    if time != time:
        return
    time, idle.longest = min(time, idle.longest), max(time, idle.longest)
    time, idle.second = min(time, idle.second), max(time, idle.second)
    idle.total += games * min(time, cap)
    idle.count += games
    idle.positives += games * (time > 0)


cdef inline void enter_both(Idle* idle, double first, double second, double games) noexcept nogil:
    """The idle times of a game that stands for so many games."""
    if first != first and second != second:
        return
    # A break of over a hundred usual ones is a bad date or a retirement, and not the log's rhythm.
    cdef double cap = 100 * idle.total / idle.positives if idle.positives > 0 else INFINITY
    enter_idle(idle, first, cap, games)
    enter_idle(idle, second, cap, games)


cdef inline double idle_steps(const Idle* idle, double time, double unknown) noexcept nogil:
    if time != time or idle.total <= 0:
        return unknown
    return min(time * (idle.count / idle.total), 1e6)  # far past where every variance is capped
