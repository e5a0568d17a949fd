"""Which vector instructions the kernels use."""

WIDTHS = ("portable", "avx2", "avx512")[:widest() + 1]

cdef int chosen = widest()


cdef int vector_width() noexcept nogil:
    return chosen


def use(str width):
    """Switch every kernel to one of `WIDTHS`. All of them give the same bits."""
    global chosen
    chosen = WIDTHS.index(width)
