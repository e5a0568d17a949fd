"""A block of JSON records to text columns.

It checks the whole of each record, but reads only those about which a parser could have no other
opinion. The rest are left to one: malformed records, a wanted key that is repeated, and wanted
values that are lists, objects, broken Unicode or numbers of an unusual form.
"""
cimport cython
from libc.stdint cimport INT32_MAX, int32_t, uint8_t, uint64_t
from libc.string cimport memchr, memcmp, memcpy

from fastmelo._core.cpu cimport unlikely
from fastmelo._core.text.cells cimport NOT_JSON, SOUND, Cells, add_row, set_cell
from fastmelo._core.text.column cimport load_word
from fastmelo._core.text.json_tokens cimport (
    ESCAPES, EXPONENT, FRACTION, Place, after_number, after_string, after_word, is_unicode, peek,
    unescape)
from fastmelo._core.text.separators cimport RECORD_LIMIT, is_blank

import numpy as np

cpdef enum Kind:  # of a cell: a bit each, so that a column's kinds are one number
    ABSENT = 1
    NONE = 2
    STRING = 4
    INTEGER = 8
    DECIMAL = 16
    BOOLEAN = 32

cdef enum:
    MAX_DEPTH = 64  # bounds the stack, far inside what the parsers take
    MAX_NUMBER_BYTES = 39  # any double without an exponent; a parser may refuse a far longer one
    MAX_WHOLE_BYTES = 19  # with any sign, this many fit in 64 bits, where parsers keep them exact
    MAX_ESCAPED_KEY_BYTES = 256  # of scratch on the stack
    SHORT_BYTES = 32  # most cells fit, and a copy of fixed length needs no call
    ROW_BYTES = 64  # about the shortest usual record, for a guess at the rows

cdef struct Key:  # a node in the tree of wanted paths
    Place name
    Py_ssize_t length
    uint64_t head  # its first eight bytes, padded with zeros
    Key* child
    Key* sibling
    bint wanted  # a path ends here
    Place record  # the latest that had this key; the rest is of its value there
    Place start
    Place end
    int traits
    Kind kind

cdef struct Scan:
    Place record
    Place end
    uint64_t spaces  # a bit for each byte that is one

cdef uint64_t BLANKS = 1ULL << c" " | 1ULL << c"\t", BREAKS = 1ULL << c"\r" | 1ULL << c"\n"


cdef inline Place after_space(Place at, const Scan* scan) noexcept nogil:
    while at < scan.end and unlikely(at[0] <= c" ") and scan.spaces >> at[0] & 1:
        at += 1
    return at


cdef inline Key* key_among(Key* key, Place name, Py_ssize_t length, Place end) noexcept nogil:
    cdef uint64_t head = 0
    cdef Py_ssize_t i
    if unlikely(end - name < 8):
        for i in range(length):
            head |= <uint64_t>name[i] << 8 * i
    else:
        head = load_word(name) & ((1ULL << 8 * length) - 1 if length < 8 else ~0ULL)
    while key != NULL and not (key.head == head and key.length == length and (
            length <= 8 or memcmp(key.name, name, length) == 0)):
        key = key.sibling
    return key


cdef bint find_escaped_key(Key** key, Place name, Place end) noexcept nogil:
    """Move `key` along its siblings to this one, or to NULL. False if it cannot be told."""
    cdef uint8_t plain[MAX_ESCAPED_KEY_BYTES]
    if end - name > MAX_ESCAPED_KEY_BYTES or not is_unicode(name, end):
        return False
    cdef Py_ssize_t length = unescape(name, end, plain)
    key[0] = key_among(key[0], plain, length, plain + length)
    return True


cdef inline Place after_scalar(Place at, Place end, Kind* kind, int* traits) noexcept nogil:
    cdef uint8_t first = peek(at, end)
    cdef Place after
    if first == c'"':
        kind[0] = STRING
        return after_string(at + 1, end, traits)
    if first <= c"9":
        after = after_number(at, end, traits)
        kind[0] = DECIMAL if traits[0] else INTEGER
        return after if after != NULL and after - at <= MAX_NUMBER_BYTES else NULL
    if first == c"n":
        kind[0] = NONE
        return after_word(at, end, b"null", 4)
    kind[0] = BOOLEAN
    return after_word(at, end, b"true", 4) if first == c"t" else after_word(at, end, b"false", 5)


cdef inline bint keep(Key* key, Place start, Place end, Kind kind, int traits) noexcept nogil:
    """Note a wanted value. False if it is one for a parser."""
    key.start, key.end, key.kind, key.traits = start, end, kind, traits
    if kind == STRING:
        key.start, key.end = start + 1, end - 1
        return not traits or is_unicode(key.start, key.end)
    if kind == INTEGER:  # -0 is the one integer that Python spells otherwise
        return end - start <= MAX_WHOLE_BYTES and not (start[0] == c"-" and start[1] == c"0")
    if kind == NONE:
        key.end = start
    return not traits & EXPONENT and not (
        traits & FRACTION and end - start > MAX_WHOLE_BYTES
        and memchr(start, c".", MAX_WHOLE_BYTES) == NULL)


cdef Place after_nested(Place at, const Scan* scan, Key* keys, int depth) noexcept nogil:
    """Pass an object or an array, noting the values of `keys` and of those below. Or NULL."""
    cdef Place start, end = scan.end
    cdef bint is_object = at[0] == c"{"
    cdef uint8_t closing = c"}" if is_object else c"]"
    cdef Key* key = NULL
    cdef Kind kind
    cdef int traits
    if depth > MAX_DEPTH:
        return NULL
    at = after_space(at + 1, scan)
    if peek(at, end) == closing:
        return at + 1
    while True:
        if is_object:
            if peek(at, end) != c'"':
                return NULL
            start, traits, key = at + 1, 0, keys
            at = after_string(start, end, &traits)
            if at == NULL:
                return NULL
            if key != NULL:
                if not unlikely(traits & ESCAPES):
                    key = key_among(key, start, at - 1 - start, end)
                elif not find_escaped_key(&key, start, at - 1):
                    return NULL
            if key != NULL:
                if key.record == scan.record:
                    return NULL
                key.record = scan.record
            at = after_space(at, scan)
            if peek(at, end) != c":":
                return NULL
            at = after_space(at + 1, scan)
        if peek(at, end) in b"{[":
            if key != NULL and key.wanted:
                return NULL
            at = after_nested(at, scan, NULL if key == NULL else key.child, depth + 1)
        else:
            start, traits = at, 0
            at = after_scalar(at, end, &kind, &traits)
            if at != NULL and key != NULL and key.wanted and not keep(key, start, at, kind, traits):
                return NULL
        if at == NULL:
            return NULL
        at = after_space(at, scan)
        if peek(at, end) != c",":
            return at + 1 if peek(at, end) == closing else NULL
        at = after_space(at + 1, scan)


cdef inline bint is_filler(Place at, Place end) noexcept nogil:
    """Whether a line has only blanks, byte order marks and DOS's end of file."""
    while at < end and (is_blank(at[0]) or at[0] in (0x1A, 0xEF, 0xBB, 0xBF)):
        at += 1
    return at == end


@cython.final
cdef class Records:
    """The rows of one block: a column for each path, and then one of the lines that were left."""

    cdef uint8_t[::1] text  # the cells, copied together so that what reads them stays in cache
    cdef Py_ssize_t used
    cdef list names  # which the keys point into
    cdef uint8_t[::1] key_memory
    cdef Key* keys  # the first is the record itself
    cdef int32_t[::1] leaves  # each path's key
    cdef Cells cells
    cdef uint8_t[:, ::1] kinds
    cdef Scan scan

    def __cinit__(self, Py_ssize_t size, list paths not None):
        if size > INT32_MAX - SHORT_BYTES or not all(paths) or len(set(paths)) < len(paths):
            raise ValueError("the block or the paths cannot be scanned")
        places = {(): 0}
        for path in paths:
            for depth in range(len(path)):
                places.setdefault(path[:depth + 1], len(places))
        self.text, self.names = np.empty(size + SHORT_BYTES, np.uint8), []  # cells never overlap
        self.key_memory = np.zeros(len(places) * sizeof(Key), np.uint8)
        self.keys = <Key*>&self.key_memory[0]
        self.leaves = np.array([places[path] for path in paths], np.int32)
        cdef Key* key
        cdef Key* parent
        cdef bytes name
        for path, place in list(places.items())[1:]:
            key, parent = &self.keys[<int>place], &self.keys[<int>places[path[:len(path) - 1]]]
            name = path[len(path) - 1]
            self.names.append(name)
            key.name, key.length, key.head = name, len(name), int.from_bytes(name[:8], "little")
            key.wanted, key.sibling, parent.child = path in paths, parent.child, key
        self.cells = Cells(len(paths) + 1, size // ROW_BYTES)
        self.kinds = np.empty((len(paths), self.cells.spans.shape[1]), np.uint8)

    cdef inline Place after_record(self, Place at) noexcept nogil:
        """Past an object and the space around it, or NULL."""
        self.scan.record = at
        at = after_space(at, &self.scan)
        if peek(at, self.scan.end) != c"{":
            return NULL
        at = after_nested(at, &self.scan, self.keys.child, 1)
        return after_space(at, &self.scan) if at != NULL else NULL

    cdef inline void copy(
        self, Py_ssize_t column, Place start, Place end, bint escaped
    ) noexcept nogil:
        cdef Py_ssize_t length = end - start, used = self.used
        cdef uint8_t* out = &self.text[used]
        if unlikely(escaped):
            length = unescape(start, end, out)
        elif length <= SHORT_BYTES <= self.scan.end - start:
            memcpy(out, start, SHORT_BYTES)
        else:
            memcpy(out, start, length)
        set_cell(self.cells, column, used, used + length)
        self.used = used + length

    cdef inline int add(self, Py_ssize_t line, Place left_end) except -1 nogil:
        """Add the record in hand; with `left_end`, as a line that is left."""
        cdef Py_ssize_t i, row = self.cells.rows, width = self.leaves.shape[0]
        cdef Key* key
        if unlikely(row == self.kinds.shape[1]):
            with gil:
                self.kinds = np.concatenate((self.kinds, self.kinds), axis=1)
        for i in range(width):
            key = &self.keys[self.leaves[i]]
            if left_end == NULL and key.record == self.scan.record:
                self.kinds[i, row] = key.kind
                self.copy(i, key.start, key.end, key.traits & ESCAPES)
            else:
                self.kinds[i, row] = ABSENT if left_end == NULL else 0
                set_cell(self.cells, i, 0, 0)
        if left_end == NULL:
            set_cell(self.cells, width, 0, 0)
        else:
            self.copy(width, self.scan.record, left_end, False)
        return add_row(self.cells, line, SOUND if left_end == NULL else NOT_JSON)

    cdef tuple finish(self, Py_ssize_t consumed, Py_ssize_t lines):
        scanned = self.cells.finish(self.text, consumed, lines)
        return np.asarray(self.kinds)[:, :self.cells.rows], scanned


def scan_json_lines(
    const uint8_t[::1] block not None, bint final, Py_ssize_t stop, *, list paths, bint leave=False
):
    """Scan the whole lines before `stop`.

    A path is a tuple of keys in UTF-8. Gives each cell's `Kind`, a row of them for each path,
    and what the other scanners give. A line that is left is flawed, has cells of no kind, and
    stands whole in a last column. With `leave`, every line is.
    """
    cdef Records records = Records(block.shape[0], paths)
    cdef Place at = &block[0]
    cdef Place end = at + max(0, min(stop, block.shape[0]))
    cdef Place after
    cdef Py_ssize_t line = 0
    cdef bint left
    final = final and stop >= block.shape[0]
    records.scan = Scan(at, end, BLANKS)
    with nogil:
        while at < end:
            after = records.after_record(at)
            left = leave or after == NULL or after - at > RECORD_LIMIT or (
                after < end and after[0] not in b"\r\n")
            if unlikely(left):
                after = at
                while after < end and after[0] not in b"\r\n":
                    after += 1
            # A carriage return in the last byte may yet be followed by a line feed.
            if not final and (after == end or (after + 1 == end and after[0] == c"\r")):
                break
            if not (left and is_filler(at, after)):
                records.add(line, after if left else NULL)
            line += 1
            at = after + (after < end) + (
                end - after > 1 and after[0] == c"\r" and after[1] == c"\n")
    return records.finish(at - &block[0], line)


def scan_json_items(const uint8_t[::1] block not None, *, list paths):
    """As `scan_json_lines`, for objects in an array, each with the comma or bracket after it.

    It stops after the closing bracket, or before the first item that is cut short or left.
    """
    cdef Records records = Records(block.shape[0], paths)
    cdef Place at = &block[0]
    cdef Place after
    cdef Py_ssize_t count = 0
    records.scan = Scan(at, at + block.shape[0], BLANKS | BREAKS)
    with nogil:
        while True:
            after = records.after_record(at)
            if after == NULL or peek(after, records.scan.end) not in b",]":
                break
            records.add(count, NULL)
            at, count = after + 1, count + 1
            if after[0] == c"]":
                break
    return records.finish(at - &block[0], count)
