"""A block of delimited text to text columns."""
from libc.stdint cimport INT32_MAX, int32_t, uint8_t, uint32_t
from libc.string cimport memcmp

from fastmelo._core.cpu cimport unlikely
from fastmelo._core.marks cimport (
    MARKS_CAPACITY, RECORD_LIMIT, Marks, after_line_end, is_blank, next_mark, open_marks,
    seek_marks, skip_bom)
from fastmelo._core.sheet cimport (
    MISSING_FIELD, SOUND, SPLIT_DECIMAL, TOO_LONG, UNCLOSED_QUOTE, Flaw, Sheet, add_row, set_cell)

import numpy as np

cdef enum:
    NEED_MORE = -1
    UNCLOSED = -2

cdef struct Record:
    Py_ssize_t start
    Py_ssize_t end
    Py_ssize_t fields
    Py_ssize_t line_breaks  # inside quotes
    bint quoted
    bint unclosed


cdef inline bint opens_field(
    const uint8_t* data, Py_ssize_t quote, Py_ssize_t record_start, uint8_t delimiter
) noexcept nogil:
    while quote > record_start and data[quote - 1] == c" ":
        quote -= 1
    return (quote == record_start or data[quote - 1] == delimiter
            or quote == skip_bom(data, record_start, quote))


cdef inline Py_ssize_t skip_quoted(
    Marks* marks, Py_ssize_t opening, uint8_t delimiter, bint final
) noexcept nogil:
    """Pass a quoted field and count its line breaks, or return NEED_MORE or UNCLOSED."""
    cdef const uint8_t* data = marks.data
    cdef Py_ssize_t at, breaks = 0
    while True:
        at = next_mark(marks)
        if at - opening > RECORD_LIMIT and breaks:
            return UNCLOSED
        if at == marks.size:
            return UNCLOSED if final else NEED_MORE
        if data[at] != c'"':
            breaks += data[at] == c"\r" or (data[at] == c"\n" and data[at - 1] != c"\r")
        elif at + 1 < marks.size and data[at + 1] == c'"':
            next_mark(marks)
        else:
            break
    if not breaks:
        return 0
    # Text straight after a quote on a later line: that quote opens a field of another row.
    at += 1
    while at < marks.size and data[at] == c" ":
        at += 1
    if at == marks.size:
        return breaks if final else NEED_MORE
    return breaks if data[at] == delimiter or data[at] in b"\r\n" else UNCLOSED


cdef inline bint read_record(
    Marks* marks, Record* record, int32_t* field_ends, Py_ssize_t last, uint8_t delimiter,
    bint final,
) noexcept nogil:
    """Find where fields 0 to `last` and the record end. False if the block ends first."""
    cdef const uint8_t* data = marks.data
    cdef Py_ssize_t at, breaks, field = 0
    record.line_breaks = record.quoted = record.unclosed = 0
    while True:
        at = next_mark(marks)
        field_ends[min(field, last + 1)] = at
        if unlikely(at + 1 >= marks.size):
            # A carriage return in the last byte may yet be followed by a line feed.
            if not final and (at == marks.size or data[at] == c"\r"):
                return False
            if at == marks.size:
                break
        if data[at] == delimiter:
            field += 1
        elif data[at] != c'"':
            break
        elif not record.unclosed and opens_field(data, at, record.start, delimiter):
            record.quoted = True
            breaks = skip_quoted(marks, at, delimiter, final)
            if breaks == NEED_MORE:
                return False
            if breaks == UNCLOSED:  # give up on this line only
                record.unclosed = True
                seek_marks(marks, at + 1)
            else:
                record.line_breaks += breaks
    record.end, record.fields = at, field + 1
    return True


cdef inline void unquote(uint8_t* data, Py_ssize_t* start, Py_ssize_t* end) noexcept nogil:
    """Strip enclosing quotes and undouble the inner ones, in place."""
    cdef Py_ssize_t first = skip_bom(data, start[0], end[0]), last = end[0] - 1, at, kept
    while first < last and data[first] == c" ":
        first += 1
    while last > first and data[last] == c" ":
        last -= 1
    if first >= last or data[first] != c'"' or data[last] != c'"':
        return
    at = kept = first + 1
    while at < last:
        data[kept] = data[at]
        kept += 1
        at += 2 if data[at] == c'"' and data[at + 1] == c'"' else 1
    start[0], end[0] = first + 1, kept


cdef inline bint guards_formula(const uint8_t* data, Py_ssize_t at, Py_ssize_t end) noexcept nogil:
    """Whether a leading apostrophe is there only to stop a spreadsheet running the field."""
    while at < end and data[at] == c"'":
        at += 1
    return at < end and data[at] in b"-+=@"


cdef inline bint repeats_header(
    const uint8_t* data, Py_ssize_t at, Py_ssize_t end, uint8_t delimiter, const uint8_t* header,
    Py_ssize_t header_length,
) noexcept nogil:
    """Joined files may differ in their quotes and trailing separators; `header` has neither."""
    cdef Py_ssize_t matched = 0
    while at < end:
        if matched < header_length and data[at] == header[matched]:
            matched += 1
        elif data[at] != c'"' and (matched < header_length or data[at] != delimiter):
            return False
        at += 1
    return matched == header_length


cdef inline bint is_filler(
    const uint8_t* data, Record* record, uint8_t delimiter, const uint8_t* header,
    Py_ssize_t header_length,
) noexcept nogil:
    """Whether the row is blank, only separators, or the header again."""
    cdef Py_ssize_t at = skip_bom(data, record.start, record.end)
    if record.end - at >= header_length and repeats_header(
            data, at, record.end, delimiter, header, header_length):
        return True
    while at < record.end and (
            data[at] == delimiter or is_blank(data[at]) or data[at] == c'"' or data[at] == 0x1A):
        at += 1
    return at == record.end


def scan_csv(
    uint8_t[::1] block, bint final, Py_ssize_t stop, *, uint8_t delimiter,
    const int32_t[::1] wanted, Py_ssize_t required, Py_ssize_t closing_result, bytes header,
):
    """Scan the whole records that start before `stop`; quoted fields are rewritten in place.

    A row with fewer than `required` fields is flawed. `closing_result` is the result's column if
    it is the header's last, else -1: a `0,5` there must not be read as 0 and a spare field.
    """
    if block.shape[0] > INT32_MAX - 128 or np.min(wanted) < 0 or delimiter in b'\0"\r\n':
        raise ValueError("the block, the columns or the delimiter cannot be scanned")
    cdef Py_ssize_t last = max(np.max(wanted), closing_result), size = block.shape[0]
    cdef int32_t[::1] bounds = np.empty(last + 3, np.int32)
    cdef int32_t* field_ends = &bounds[1]
    cdef Sheet sheet = Sheet(wanted.shape[0], size // max(24, len(header)))
    cdef uint8_t* data = &block[0]
    header = header.replace(b'"', b"").rstrip(bytes([delimiter]))
    cdef const uint8_t* header_bytes = header
    cdef uint32_t found[MARKS_CAPACITY]
    cdef Marks marks = open_marks(data, size, delimiter, found)
    cdef Record record
    cdef Flaw flaw
    cdef Py_ssize_t i, start, end, line = 0, header_length = len(header)
    record.start = 0
    stop = min(stop, size)
    with nogil:
        while record.start < stop and read_record(
                &marks, &record, field_ends, last, delimiter, final):
            if not is_filler(data, &record, delimiter, header_bytes, header_length):
                bounds[0] = record.start - 1
                flaw = SOUND
                if unlikely(record.end - record.start > RECORD_LIMIT):
                    flaw = TOO_LONG
                elif unlikely(record.unclosed):
                    flaw = UNCLOSED_QUOTE
                elif unlikely(record.fields < required):
                    flaw = MISSING_FIELD
                elif unlikely(record.fields == closing_result + 2) and closing_result >= 0:
                    start = field_ends[closing_result - 1] + 1
                    if record.end - start == 3 and memcmp(data + start, b"0,5", 3) == 0:
                        flaw = SPLIT_DECIMAL
                for i in range(wanted.shape[0]):
                    start = end = record.end
                    if wanted[i] < record.fields:
                        start, end = field_ends[wanted[i] - 1] + 1, field_ends[wanted[i]]
                    if record.quoted:
                        unquote(data, &start, &end)
                    if unlikely(start < end and data[start] == c"'"):
                        start += guards_formula(data, start, end)
                    set_cell(sheet, i, start, end)
                add_row(sheet, line, flaw)
            line += record.line_breaks + 1
            record.start = after_line_end(&marks, record.end)
    return sheet.finish(block, record.start, line)
