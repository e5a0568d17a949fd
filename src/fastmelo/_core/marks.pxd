# The positions of a few chosen bytes in a buffer, in order. Both scanners walk these, not bytes.
from libc.stdint cimport uint8_t, uint32_t
from libc.string cimport memcpy, memset

from fastmelo._core.cpu cimport find, unlikely, vector_width


cdef enum:
    STRETCH = 4096  # bytes searched at a time
    MARKS_CAPACITY = STRETCH + 128
    RECORD_LIMIT = 16 * 1024 * 1024


cdef struct Marks:
    const uint8_t* data
    Py_ssize_t size
    Py_ssize_t searched
    uint32_t needles
    uint32_t* found
    uint32_t* next
    uint32_t* end


cdef inline Marks open_marks(
    const uint8_t* data, Py_ssize_t size, uint8_t delimiter, uint32_t* found
) noexcept nogil:
    """Marks at line ends, quotes and `delimiter`; `found` is scratch of MARKS_CAPACITY."""
    cdef uint32_t needles = <uint32_t>delimiter << 24 | c'"' << 16 | c"\r" << 8 | c"\n"
    return Marks(data, size, 0, needles, found, found, found)


cdef inline void seek_marks(Marks* marks, Py_ssize_t position) noexcept nogil:
    marks.searched = position
    marks.next = marks.end


cdef inline uint32_t* search_stretch(
    const uint8_t* data, Py_ssize_t start, Py_ssize_t size, uint32_t needles, uint32_t* found
) noexcept nogil:
    cdef uint8_t tail[64]
    cdef uint32_t* mark
    cdef Py_ssize_t whole = start + (min(size - start, STRETCH) & ~63)
    cdef uint32_t* end = find(vector_width(), data, start, whole, needles, found)
    if size - start > STRETCH:
        return end
    memset(tail, 0, 64)
    memcpy(tail, data + whole, size - whole)
    mark = end
    end = find(vector_width(), tail, 0, 64, needles, end)
    while mark < end:
        mark[0] += whole
        mark += 1
    end[0] = size
    return end + 1


cdef inline Py_ssize_t next_mark(Marks* marks) noexcept nogil:
    """The next position, or `size` once there are no more."""
    while unlikely(marks.next == marks.end):
        marks.next = marks.found
        marks.end = search_stretch(
            marks.data, marks.searched, marks.size, marks.needles, marks.found)
        marks.searched = min(marks.searched + STRETCH, marks.size)
    marks.next += 1
    return (marks.next - 1)[0]


cdef inline Py_ssize_t after_line_end(Marks* marks, Py_ssize_t end) noexcept nogil:
    """Where the next line starts, given the mark that ends this one."""
    if end + 1 < marks.size and marks.data[end] == c"\r" and marks.data[end + 1] == c"\n":
        return next_mark(marks) + 1
    return min(end + 1, marks.size)


cdef inline bint is_blank(uint8_t byte) noexcept nogil:
    return byte == c" " or byte == c"\t"


cdef inline Py_ssize_t skip_bom(
    const uint8_t* data, Py_ssize_t at, Py_ssize_t end
) noexcept nogil:
    if end - at >= 3 and data[at] == 0xEF and data[at + 1] == 0xBB and data[at + 2] == 0xBF:
        return at + 3
    return at
