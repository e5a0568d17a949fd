# JSON's strings and numbers. Each `after_*` gives where one ends, or NULL if it is not sound.
from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libc.string cimport memcmp

from fastmelo._core.cpu cimport unlikely
from fastmelo._core.text.column cimport load_word

ctypedef const uint8_t* Place

cdef enum:  # what a string holds, or how a number is written
    ESCAPES = 1
    NON_ASCII = 2
    FRACTION = 4
    EXPONENT = 8


cdef inline uint8_t peek(Place at, Place end) noexcept nogil:
    """The end reads as a null byte, which JSON allows nowhere."""
    return 0 if unlikely(at >= end) else at[0]


cdef inline int code_unit(Place at, Place end) noexcept nogil:
    """The value of a `u` escape that starts at this backslash, or -1."""
    cdef int i, unit = 0
    if end - at < 6 or at[0] != c"\\" or at[1] != c"u":
        return -1
    for i in range(2, 6):
        if c"0" <= at[i] <= c"9":
            unit = 16 * unit + at[i] - c"0"
        elif c"a" <= at[i] | 32 <= c"f":
            unit = 16 * unit + (at[i] | 32) - c"a" + 10
        else:
            return -1
    return unit


cdef inline Place after_plain_text(Place at, Place end, int* traits) noexcept nogil:
    """The next quote, backslash or control byte, sought eight bytes at a time."""
    cdef uint64_t word, found, ones = 0x0101010101010101ULL, tops = 0x8080808080808080ULL
    cdef uint64_t seen = 0
    while end - at >= 8:
        word = load_word(at)
        # Flipping one bit makes the quote the next byte after the controls. A borrow can mark
        # bytes wrongly, but only above the first that is marked rightly.
        found = (((word ^ 2 * ones) - 0x21 * ones) | ((word ^ 0x5C * ones) - ones)) & ~word & tops
        if found:
            found &= -found
            traits[0] |= NON_ASCII if (seen | word & (found - 1)) & tops else 0
            return at + ((found >> 7) * 0x0001020304050607ULL >> 56)
        seen |= word
        at += 8
    while at < end and at[0] >= c" " and at[0] != c'"' and at[0] != c"\\":
        seen |= at[0]
        at += 1
    traits[0] |= NON_ASCII if seen & tops else 0
    return at


cdef inline Place after_escapes(Place at, Place end, int* traits) noexcept nogil:
    """The rest of a string, from a byte that is not plain text."""
    while peek(at, end) == c"\\":
        traits[0] |= ESCAPES
        if peek(at + 1, end) in b'"\\/bfnrt':
            at += 2
        elif code_unit(at, end) >= 0:
            at += 6
        else:
            return NULL
        at = after_plain_text(at, end, traits)
    return at + 1 if peek(at, end) == c'"' else NULL


cdef inline Place after_string(Place at, Place end, int* traits) noexcept nogil:
    """From just after the opening quote to just after the closing one."""
    at = after_plain_text(at, end, traits)
    return after_escapes(at, end, traits) if unlikely(peek(at, end) != c'"') else at + 1


cdef inline Place after_digits(Place at, Place end) noexcept nogil:
    cdef Place first = at
    while <uint8_t>(peek(at, end) - c"0") < 10:
        at += 1
    return at if at > first else NULL


cdef inline Place after_number(Place at, Place end, int* traits) noexcept nogil:
    at += peek(at, end) == c"-"
    at = at + 1 if peek(at, end) == c"0" else after_digits(at, end)
    if at != NULL and peek(at, end) == c".":
        traits[0] |= FRACTION
        at = after_digits(at + 1, end)
    if at != NULL and peek(at, end) | 32 == c"e":
        traits[0] |= EXPONENT
        at = after_digits(at + 1 + (peek(at + 1, end) in b"+-"), end)
    return at


cdef inline Place after_word(Place at, Place end, const char* word, int length) noexcept nogil:
    return at + length if end - at >= length and memcmp(at, word, length) == 0 else NULL


cdef inline bint is_unicode(Place at, Place end) noexcept nogil:
    """Whether a sound string is UTF-8, with every escaped surrogate in a pair."""
    cdef int unit, i, more
    cdef uint32_t point
    while at < end:
        if at[0] == c"\\":
            unit = code_unit(at, end)
            if 0xD800 <= unit < 0xE000:
                if unit >= 0xDC00 or not 0xDC00 <= code_unit(at + 6, end) < 0xE000:
                    return False
                at += 6
            at += 2
        elif at[0] < 0x80:
            at += 1
        else:
            more = 1 + (at[0] >= 0xE0) + (at[0] >= 0xF0)
            if not 0xC2 <= at[0] <= 0xF4 or end - at <= more:
                return False
            point = at[0] & (0x3F >> more)
            for i in range(1, more + 1):
                if at[i] & 0xC0 != 0x80:
                    return False
                point = point << 6 | at[i] & 0x3F
            if continuations(point) != more or 0xD800 <= point < 0xE000 or point > 0x10FFFF:
                return False
            at += 1 + more
    return True


cdef inline int continuations(uint32_t point) noexcept nogil:
    """How many bytes follow the first in UTF-8."""
    return (point >= 0x80) + (point >= 0x800) + (point >= 0x10000)


cdef inline Py_ssize_t unescape(Place at, Place end, uint8_t* out) noexcept nogil:
    """Write what a string that `is_unicode` stands for. That is never longer."""
    cdef Py_ssize_t length = 0
    cdef uint32_t point
    cdef int more
    while at < end:
        if at[0] != c"\\":
            out[length] = at[0]
            at += 1
        elif at[1] != c"u":
            out[length] = (
                c"\b" if at[1] == c"b" else c"\f" if at[1] == c"f" else c"\n" if at[1] == c"n"
                else c"\r" if at[1] == c"r" else c"\t" if at[1] == c"t" else at[1])
            at += 2
        else:
            point = code_unit(at, end)
            at += 6
            if 0xD800 <= point < 0xDC00:
                point = 0x10000 + ((point & 0x3FF) << 10 | code_unit(at, end) & 0x3FF)
                at += 6
            more = continuations(point)
            out[length] = (0xFF80 >> more | point >> 6 * more) & 0xFF if more else point
            while more:
                more -= 1
                length += 1
                out[length] = 0x80 | (point >> 6 * more) & 0x3F
        length += 1
    return length
