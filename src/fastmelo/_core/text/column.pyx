"""A column of text: spans of one buffer. CSV fields, PGN tags and Arrow strings all become this."""
from cpython.buffer cimport PyBUF_RECORDS_RO, PyBuffer_Release, PyObject_GetBuffer
from cpython.list cimport PyList_GET_ITEM, PyList_GET_SIZE
from cpython.object cimport PyObject
from cpython.unicode cimport PyUnicode_AsEncodedString, PyUnicode_DecodeUTF8
from libc.stdint cimport INT32_MAX, int32_t, int64_t, uint8_t, uint32_t, uintptr_t
from libc.string cimport memcmp, memcpy

from fastmelo._core.cpu cimport prefetch, unlikely

import numpy as np

cdef uint8_t[200] DIGIT_PAIRS = [ord(digit) for pair in range(100) for digit in f"{pair:02}"]

cdef extern from "Python.h":
    bint is_str "PyUnicode_CheckExact"(PyObject* item)
    bint is_ascii "PyUnicode_IS_ASCII"(PyObject* item)
    const char* characters_of "PyUnicode_DATA"(PyObject* item)
    Py_ssize_t length_of "PyUnicode_GET_LENGTH"(PyObject* item)

cdef enum:
    AHEAD = 64  # rows: what lies anywhere in memory is fetched this long before its turn
    USUAL_BYTES = 16  # of a name, for a first guess at a column's size


cdef Text trusted_text(const uint8_t[::1] data, const int32_t[::1] starts, const int32_t[::1] ends):
    cdef Text text = Text.__new__(Text)
    text.data, text.starts, text.ends = data, starts, ends
    return text


cdef object new_buffer(int64_t size):
    if size > INT32_MAX:
        raise ValueError("more than 2 GiB of text in one column")
    return np.empty(size, np.uint8)


cdef inline PyObject* object_at(values, const Py_buffer* view, Py_ssize_t row) noexcept:
    """Borrowed from an array if there is a view, or else from a list, which may have shrunk."""
    cdef PyObject* item = NULL
    if view != NULL:
        memcpy(&item, <char*>view.buf + row * view.strides[0], sizeof(item))
    elif row < PyList_GET_SIZE(values):
        item = PyList_GET_ITEM(values, row)
    return <PyObject*>None if item == NULL else item


cdef bytes utf8_of(item, spell):
    spelling = item if type(item) is str else spell(item)
    if isinstance(spelling, bytes):
        return bytes(spelling)
    # A lone surrogate is kept as bad bytes, to be refused only where it matters.
    return PyUnicode_AsEncodedString(spelling, "utf-8", "surrogatepass")


cdef Text text_of_objects(values, const Py_buffer* view, spell, slice rows):
    cdef Py_ssize_t i, first, stop, step, length, size = 0
    first, stop, step = rows.indices(len(values))
    if step != 1:
        raise ValueError("the rows must be consecutive")
    cdef Py_ssize_t n = max(stop - first, 0)
    cdef int32_t[::1] offsets = np.empty(n + 1, np.int32)
    cdef uint8_t[::1] larger, data = new_buffer(min(USUAL_BYTES * n + 1, INT32_MAX))
    cdef PyObject* item
    cdef const char* encoded
    cdef bytes spelling
    offsets[0] = 0
    for i in range(n):
        if i + AHEAD < n:
            item = object_at(values, view, first + i + AHEAD)
            prefetch(item)
            prefetch(<void*>(<uintptr_t>item + 63))  # a short string ends in the next line at most
        item = object_at(values, view, first + i)
        if is_str(item) and is_ascii(item):
            encoded, length = characters_of(item), length_of(item)
        else:
            spelling = utf8_of(<object>item, spell)
            encoded, length = spelling, len(spelling)
        if unlikely(size + length >= data.shape[0]):
            larger = new_buffer(max(size + length + 1, min(2 * (size + length), INT32_MAX)))
            memcpy(&larger[0], &data[0], size)
            data = larger
        memcpy(&data[size], encoded, length)
        size += length
        offsets[i + 1] = size
    return trusted_text(data, offsets[:n], offsets[1:])


cdef class Text:
    def __init__(self, const uint8_t[::1] data, const int32_t[::1] starts, const int32_t[::1] ends):
        cdef Py_ssize_t i, n = starts.shape[0]
        cdef int32_t size = min(data.shape[0], INT32_MAX)
        cdef int damaged = n != ends.shape[0]
        with nogil:
            for i in range(min(n, ends.shape[0])):
                damaged |= (starts[i] < 0) | (ends[i] < starts[i]) | (ends[i] > size)
        if damaged:
            raise ValueError("a text column has offsets outside its data")
        self.data, self.starts, self.ends = data, starts, ends

    @staticmethod
    def of(values not None, spell=str, slice rows=slice(None)):
        """Encode a sequence; `spell` turns whatever is not a `str` into one, or into bytes.

        Choosing `rows` here spares the visit to each object that slicing a list would make.
        """
        cdef Py_buffer view
        if type(values) is not np.ndarray or values.dtype != object or values.ndim != 1:
            listed = values if type(values) is list else list(values)
            return text_of_objects(listed, NULL, spell, rows)
        PyObject_GetBuffer(values, &view, PyBUF_RECORDS_RO)
        try:
            return text_of_objects(values, &view, spell, rows)
        finally:
            PyBuffer_Release(&view)

    @staticmethod
    def of_integers(const int64_t[:] values not None):
        """Each value in decimal."""
        cdef Py_ssize_t i, at, n = values.shape[0]
        cdef uint8_t[::1] data = new_buffer(20 * n + 1)
        cdef int32_t[:, ::1] spans = np.empty((2, n), np.int32)
        cdef uint8_t* out = &data[0]
        cdef uint64_t left
        with nogil:
            for i in range(n):
                left = -<uint64_t>values[i] if values[i] < 0 else <uint64_t>values[i]
                at = spans[1, i] = 20 * (i + 1)
                while left >= 100:
                    at -= 2
                    memcpy(out + at, &DIGIT_PAIRS[2 * (left % 100)], 2)
                    left //= 100
                memcpy(out + at - 2, &DIGIT_PAIRS[2 * left], 2)
                at -= 1 + (left >= 10)
                if values[i] < 0:
                    at -= 1
                    out[at] = c"-"
                spans[0, i] = at
        return trusted_text(data, spans[0], spans[1])

    @staticmethod
    def of_ascii(const uint32_t[:, :] points):
        """Encode NumPy's fixed-width strings, or return None unless they are all ASCII."""
        cdef Py_ssize_t i, j, n = points.shape[0], width = points.shape[1]
        cdef uint8_t[::1] data = new_buffer(n * width + 1)
        cdef int32_t[:, ::1] spans = np.empty((2, n), np.int32)
        cdef uint32_t seen = 0, point
        cdef int32_t length
        cdef uint8_t* out = &data[0]
        with nogil:
            for i in range(n):
                length = 0
                for j in range(width):
                    point = points[i, j]
                    seen |= point
                    out[i * width + j] = point
                    length = j + 1 if point else length
                spans[0, i], spans[1, i] = i * width, i * width + length
        return trusted_text(data, spans[0], spans[1]) if seen < 128 else None

    def __len__(self):
        return self.starts.shape[0]

    def __getitem__(self, Py_ssize_t row):
        if not 0 <= row < self.starts.shape[0]:
            raise IndexError(row)
        return (<const char*>&self.data[0])[self.starts[row]:self.ends[row]]

    def __iter__(self):
        cdef const char* data = <const char*>&self.data[0]
        return iter([data[self.starts[i]:self.ends[i]] for i in range(self.starts.shape[0])])

    def __reduce__(self):
        data, offsets = self.pack()
        return Text, (data, offsets[:len(self)], offsets[1:])

    def take(self, rows):
        """The chosen rows, sharing this column's buffer."""
        return trusted_text(
            self.data, np.asarray(self.starts).take(rows), np.asarray(self.ends).take(rows))

    def or_else(self, Text other not None):
        """This column, with rows of another in the same buffer where it is empty or starts `?`."""
        if len(other) != len(self) or &other.data[0] != &self.data[0] or (
                other.data.shape[0] != self.data.shape[0]):
            raise ValueError("the columns are not of one block")
        cdef int32_t[::1] starts = np.array(self.starts), ends = np.array(self.ends)
        cdef Py_ssize_t i
        for i in range(starts.shape[0]):
            if starts[i] == ends[i] or self.data[starts[i]] == c"?":
                starts[i], ends[i] = other.starts[i], other.ends[i]
        return trusted_text(self.data, starts, ends)

    def pack(self):
        """A copy with no gaps, as Arrow lays strings out: bytes and n + 1 offsets."""
        cdef Py_ssize_t i, n = self.starts.shape[0]
        cdef int64_t size = 0
        offsets = np.zeros(n + 1, np.int32)
        cdef int32_t[::1] at = offsets
        for i in range(n):
            size += self.ends[i] - self.starts[i]
            at[i + 1] = size
        data = new_buffer(size)
        cdef uint8_t[::1] out = data
        with nogil:
            for i in range(n):
                if at[i + 1] > at[i]:
                    memcpy(&out[at[i]], &self.data[self.starts[i]], at[i + 1] - at[i])
        return data, offsets

    def strings(self):
        """Every row decoded, with U+FFFD for bytes that are not UTF-8."""
        cdef const char* data = <const char*>&self.data[0]
        return [
            PyUnicode_DecodeUTF8(data + self.starts[i], self.ends[i] - self.starts[i], "replace")
            for i in range(self.starts.shape[0])
        ]

    def equals(self, Text other not None):
        """Which rows hold the same bytes in both columns."""
        cdef Py_ssize_t i, length, n = self.starts.shape[0]
        if len(other) != n:
            raise ValueError("columns differ in length")
        same = np.empty(n, np.uint8)
        cdef uint8_t[::1] out = same
        with nogil:
            for i in range(n):
                length = self.ends[i] - self.starts[i]
                out[i] = length == other.ends[i] - other.starts[i] and (length == 0 or memcmp(
                    &self.data[self.starts[i]], &other.data[other.starts[i]], length) == 0)
        return same.view(bool)

    def unusual(self, Py_ssize_t longest, tuple words not None):
        """Rows that are not plain names, or may be one of these lower-case words in any case.

        A plain name is printable ASCII, with no space at either end, and opens with none of `?[({`.
        """
        cdef uint64_t[16] outlines  # by length: a bit for the first and for the last letter
        cdef uint64_t outline
        outlines[:] = [0] * 16
        for word in words:
            outlines[len(word) & 15] |= (
                1ULL << ord(word[0]) % 32 | 1ULL << 32 + ord(word[len(word) - 1]) % 32)
        cdef Py_ssize_t i, j, start, end
        cdef int odd
        flags = np.empty(self.starts.shape[0], np.uint8)
        cdef uint8_t[::1] out = flags
        with nogil:
            for i in range(out.shape[0]):
                start, end = self.starts[i], self.ends[i]
                if not 0 < end - start <= longest:
                    out[i] = True
                    continue
                outline = 1ULL << (self.data[start] & 31) | 1ULL << 32 + (self.data[end - 1] & 31)
                odd = (self.data[start] in b"? [({" or self.data[end - 1] == c" " or (
                    outline & outlines[(end - start) & 15] == outline
                    and not c"0" <= self.data[end - 1] <= c"9"))
                for j in range(start, end):
                    odd |= <uint8_t>(self.data[j] - 32) > 94
                out[i] = odd
        return np.flatnonzero(flags)

    def hashes(self, bint caseless=False):
        """FNV-1a of each row, fixed since models save it. Caseless, all non-ASCII bytes are one."""
        cdef Py_ssize_t i, j
        cdef uint64_t mixed
        cdef uint8_t byte
        hashes = np.empty(self.starts.shape[0], np.uint64)
        cdef uint64_t[::1] out = hashes
        with nogil:
            for i in range(out.shape[0]):
                mixed = 0xCBF29CE484222325ULL
                for j in range(self.starts[i], self.ends[i]):
                    byte = self.data[j]
                    if caseless:
                        byte = min(byte, 128) + 32 * (<uint8_t>(byte - c"A") < 26)
                    mixed = (mixed ^ byte) * 0x100000001B3ULL
                out[i] = mixed
        return hashes


cdef class Picked(Text):
    """Rows of `categories.text` that remember which they are, so each is understood only once."""

    cdef readonly object categories
    cdef const int32_t[::1] indices
    cdef Py_ssize_t count

    def __init__(self, categories, const int32_t[::1] indices not None):
        cdef Text text = <Text?>categories.text
        if text is None:
            raise TypeError("the categories have no text")
        cdef Py_ssize_t i, n = indices.shape[0]
        cdef int32_t[:, ::1] spans = np.empty((2, n), np.int32)
        cdef uint32_t highest = 0  # unsigned, a negative index is a huge one
        with nogil:
            for i in range(n):
                highest = max(highest, <uint32_t>indices[i])
        if n and highest >= text.starts.shape[0]:
            raise ValueError("a categorical column has codes outside its categories")
        with nogil:
            for i in range(n):  # in one pass, since an end usually lies beside its start
                if i + AHEAD < n:
                    prefetch(&text.starts[indices[i + AHEAD]])
                spans[0, i], spans[1, i] = text.starts[indices[i]], text.ends[indices[i]]
        self.data, self.starts, self.ends = text.data, spans[0], spans[1]
        self.categories, self.indices, self.count = categories, indices, text.starts.shape[0]

    def take(self, rows):
        return Picked(self.categories, self.places(rows))

    def places(self, rows):
        """Which category each of these rows is."""
        return np.asarray(self.indices).take(rows)

    def looked_up(self, const int32_t[::1] table not None):
        """Each row's entry in a table that has one for each category."""
        if table.shape[0] != self.count:
            raise ValueError("the table is not of these categories")
        found = np.empty(len(self), np.int32)
        cdef int32_t[::1] out = found
        cdef const int32_t[::1] indices = self.indices
        cdef Py_ssize_t i, n = indices.shape[0]
        with nogil:
            for i in range(n):
                if i + AHEAD < n:
                    prefetch(&table[indices[i + AHEAD]])
                out[i] = table[indices[i]]
        return found
