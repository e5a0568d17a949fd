"""A block of PGN to text columns, one for each wanted tag."""
from libc.stdint cimport INT32_MAX, uint8_t, uint32_t, uint64_t
from libc.string cimport memcmp, memset

from fastmelo._core.cpu cimport lowest_bit, unlikely
from fastmelo._core.text.separators cimport (
    SEPARATORS_CAPACITY, RECORD_LIMIT, Separators, after_line_end, is_blank, next_separator,
    open_separators, skip_bom)
from fastmelo._core.text.movetext cimport (
    AMONG_MOVES, UNDECIDED, Moves, Place, open_moves, place_of_tag, read_moves)
from fastmelo._core.text.cells cimport SOUND, TOO_LONG, Cells, add_row, set_cell

cdef enum:
    MAX_TAGS = 60  # with Event, White and Black, each has a bit in one word

cdef enum Progress:
    GO_ON, STOP

cdef struct Tag:
    Py_ssize_t start  # of its `[`
    Py_ssize_t name
    Py_ssize_t name_end
    Py_ssize_t value
    Py_ssize_t value_end
    Py_ssize_t end

cdef struct Wanted:
    const uint8_t* names[MAX_TAGS + 3]
    Py_ssize_t lengths[MAX_TAGS + 3]
    uint64_t by_length[32]  # which of the names have this length, modulo 32
    uint64_t by_initial[32]
    Py_ssize_t result
    uint64_t event, white, black

cdef struct Game:
    Py_ssize_t start  # -1 before the first tag
    Py_ssize_t line
    uint64_t seen
    bint after_blank
    Moves moves
    Py_ssize_t values[MAX_TAGS + 3]
    Py_ssize_t value_ends[MAX_TAGS + 3]

cdef struct Scan:
    uint8_t* data
    Py_ssize_t size
    Py_ssize_t stop
    bint final
    Py_ssize_t line
    Py_ssize_t gathered  # the end of the last value kept
    Wanted wanted
    Game game


cdef inline bint is_name_byte(uint8_t byte) noexcept nogil:
    return <uint8_t>((byte | 32) - c"a") < 26 or <uint8_t>(byte - c"0") < 10 or byte in b"_+#=:-"


cdef inline Py_ssize_t skip_blanks(
    const uint8_t* data, Py_ssize_t at, Py_ssize_t end
) noexcept nogil:
    while at < end and is_blank(data[at]):
        at += 1
    return at


cdef bint opens_tag(const uint8_t* data, Py_ssize_t at, Py_ssize_t end, Tag* tag) noexcept nogil:
    """Whether `[Name "` stands at `at`."""
    if at >= end or data[at] != c"[":
        return False
    tag.start = at
    at = tag.name = skip_blanks(data, at + 1, end)
    while at < end and is_name_byte(data[at]):
        at += 1
    tag.name_end = at
    at = skip_blanks(data, at, end)
    tag.value = at + 1
    return tag.name_end > tag.name and at < end and data[at] == c'"'


cdef void close_tag(const uint8_t* data, Py_ssize_t end, Tag* tag) noexcept nogil:
    """Find the end of a value that may hold bare quotes and brackets, or be badly closed."""
    cdef Tag following
    cdef Py_ssize_t at, after
    tag.value_end, tag.end = -1, end
    for at in range(tag.value, end):
        if tag.end <= at and is_blank(data[at - 1]) and opens_tag(data, at, end, &following):
            return  # moves, and then the next game, on the same line
        if data[at] != c'"':
            continue
        after = skip_blanks(data, at + 1, end)
        if after == end and tag.value_end < 0:
            tag.value_end = at
        elif after < end and data[after] == c"]":
            tag.value_end, tag.end = at, after + 1
            after = skip_blanks(data, after + 1, end)
            if opens_tag(data, after, end, &following) or (
                    after < end and data[after] in b"{;" and data[at - 1] != c"\\"):
                return
    if tag.value_end < 0:
        while end > tag.value and (is_blank(data[end - 1]) or data[end - 1] == c"]"):
            end -= 1
        tag.value_end = end


cdef inline uint64_t match_name(
    const Wanted* wanted, const uint8_t* name, Py_ssize_t length
) noexcept nogil:
    """A bit for each wanted tag of this name, whatever its case."""
    cdef uint64_t left = wanted.by_length[length & 31] & wanted.by_initial[name[0] & 31]
    cdef uint64_t matches = 0
    cdef Py_ssize_t i, index
    cdef uint8_t difference
    while left:
        index = lowest_bit(left)
        left &= left - 1
        if wanted.lengths[index] == length:
            difference = 0
            for i in range(length):
                difference |= name[i] ^ wanted.names[index][i]
            matches |= <uint64_t>((difference & ~32) == 0) << index
    return matches


cdef inline Py_ssize_t unescape(
    uint8_t* data, Py_ssize_t at, Py_ssize_t end, Py_ssize_t kept
) noexcept nogil:
    """Move a value back to `kept`, and return where it then ends."""
    while at < end:
        if unlikely(data[at] == c"\\") and at + 1 < end and data[at + 1] in b'\\"':
            at += 1
        data[kept] = data[at]
        kept += 1
        at += 1
    return kept


cdef inline bint is_result(const uint8_t* token, Py_ssize_t length) noexcept nogil:
    if length == 3:
        return memcmp(token, b"1-0", 3) == 0 or memcmp(token, b"0-1", 3) == 0
    return length == 7 and memcmp(token, b"1/2-1/2", 7) == 0


cdef inline bint needs_token(const uint8_t* value, Py_ssize_t length) noexcept nogil:
    """Whether a Result tag is blank or mistyped. One that starts `+`, `-` or `0-0` is a forfeit."""
    if is_result(value, length):
        return False
    return length == 0 or not (
        value[0] in b"+-" or value[length - 1] in b"fF)" or (
            length == 3 and memcmp(value, b"0-0", 3) == 0))


cdef int finish_game(Scan* scan, Cells cells, Py_ssize_t end) except -1 nogil:
    cdef Game* game = &scan.game
    cdef Moves* moves = &game.moves
    cdef Py_ssize_t i, start, stop, to
    if game.start < 0:
        return 0
    scan.data[game.start] = c"?"  # the value of every missing tag
    # Values gather at the front of the block, where later passes find them in cache.
    for i in range(cells.width):
        start, stop = game.start, game.start + 1
        if game.seen >> i & 1:
            start, stop = game.values[i], game.value_ends[i]
        if i == scan.wanted.result and moves.start >= 0 and needs_token(
                scan.data + start, stop - start):
            read_moves(moves, scan.data, end)
            if is_result(scan.data + moves.token_start, moves.token_end - moves.token_start):
                start, stop = moves.token_start, moves.token_end
        to = scan.gathered if scan.gathered + stop - start <= game.start else start
        stop = unescape(scan.data, start, stop, to)
        set_cell(cells, i, to, stop)
        scan.gathered = max(scan.gathered, stop)
    return add_row(cells, game.line, TOO_LONG if end - game.start > RECORD_LIMIT else SOUND)


cdef inline int take_tag(Scan* scan, Cells cells, Tag* tag) except -1 nogil:
    """Record a tag, first finishing the game before if this tag starts another."""
    cdef Game* game = &scan.game
    cdef Wanted* wanted = &scan.wanted
    cdef uint64_t matches = match_name(wanted, scan.data + tag.name, tag.name_end - tag.name)
    cdef uint64_t repeated = matches & game.seen & (wanted.event | wanted.white | wanted.black)
    cdef int index
    # With no moves between two games, only a repeated tag shows where the second starts.
    if game.start < 0 or game.moves.start >= 0 or (repeated and (game.after_blank or (
            game.seen & wanted.white and game.seen & wanted.black and repeated != wanted.black))):
        finish_game(scan, cells, tag.start)
        game.start, game.line, game.seen, game.moves.start = tag.start, scan.line, 0, -1
        if tag.start >= scan.stop:
            return STOP
    game.after_blank = False
    game.seen |= matches
    while matches:
        index = lowest_bit(matches)
        matches &= matches - 1
        game.values[index], game.value_ends[index] = tag.value, tag.value_end
    return GO_ON


cdef inline Place place_of(Scan* scan, Py_ssize_t tag, bint starts_line) noexcept nogil:
    if scan.game.moves.start < 0:
        return AMONG_MOVES
    return place_of_tag(&scan.game.moves, scan.data, scan.size, tag, starts_line, scan.final)


cdef int take_line(
    Scan* scan, Cells cells, Py_ssize_t start, Py_ssize_t end, bint has_quotes
) except -1 nogil:
    """Any line at all: moves, comments, broken tags, several tags, or tags after a result."""
    cdef const uint8_t* data = scan.data
    cdef Game* game = &scan.game
    cdef Py_ssize_t at = skip_blanks(data, skip_bom(data, start, end), end)
    cdef Place place
    cdef Tag tag
    game.after_blank |= at == end
    while at < end:
        if has_quotes and opens_tag(data, at, end, &tag):
            place = place_of(scan, at, at == start)
            if place == UNDECIDED:
                return STOP
            if place == AMONG_MOVES:
                close_tag(data, end, &tag)
                if take_tag(scan, cells, &tag) == STOP:
                    return STOP
                at = skip_blanks(data, tag.end, end)
                continue
        if game.moves.start < 0:
            if data[at] in b"[];%" or (data[at] != c"{" and end - at > 1 and (
                    data[end - 2] == c'"' and data[end - 1] == c"]" and not c"0" <= data[at] <= c"9"
                    and data[at] != c"*")):
                break  # a broken tag or a comment, which does not end the tags
            game.moves = open_moves(at)
        if not has_quotes:
            break
        at += 1
    return GO_ON


cdef int scan_lines(Scan* scan, Cells cells) except -1 nogil:
    cdef const uint8_t* data = scan.data
    cdef uint32_t found[SEPARATORS_CAPACITY]
    cdef Separators separators = open_separators(data, scan.size, c'"', found)
    cdef Py_ssize_t start = 0, end, quotes, first_quote = 0
    cdef Tag tag
    while start < scan.size:
        quotes = 0
        end = first_quote = next_separator(&separators)
        while end < scan.size and data[end] == c'"':
            quotes += 1
            end = next_separator(&separators)
        if not scan.final and (end == scan.size or (end + 1 == scan.size and data[end] == c"\r")):
            return STOP
        if (quotes == 2 and scan.game.moves.start < 0 and first_quote > start + 2
                and data[start] == c"[" and data[start + 1] > c" " and first_quote < end - 2
                and data[first_quote - 1] == c" " and data[first_quote - 2] > c" "
                and data[end - 2] == c'"' and data[end - 1] == c"]"):  # a tag in export format
            tag = Tag(start, start + 1, first_quote - 1, first_quote + 1, end - 2, end)
            if take_tag(scan, cells, &tag) == STOP:
                return STOP
        elif take_line(scan, cells, start, end, quotes) == STOP:
            return STOP
        scan.line += 1
        start = after_line_end(&separators, end)
    return GO_ON if scan.final else STOP


def scan_pgn(uint8_t[::1] block, bint final, Py_ssize_t stop, *, list tags not None):
    """Scan the whole games that start before `stop`; their bytes are rewritten in place.

    A missing tag reads as `?`. If Result gives none, the token ending the moves is used.
    """
    if len(tags) > MAX_TAGS or not all(tags) or block.shape[0] > INT32_MAX - 128:
        raise ValueError(f"the block is too large, or not 1 to {MAX_TAGS} named tags are wanted")
    cdef Scan scan
    cdef Wanted* wanted = &scan.wanted
    cdef Py_ssize_t i, width = len(tags)
    cdef list names = [tag.lower() for tag in tags] + [b"event", b"white", b"black"]
    memset(&scan, 0, sizeof(Scan))
    for i, name in enumerate(names):
        wanted.names[i], wanted.lengths[i] = <bytes>name, len(name)
        wanted.by_length[len(name) & 31] |= 1ULL << i
        wanted.by_initial[wanted.names[i][0] & 31] |= 1ULL << i
    wanted.result = names.index(b"result") if b"result" in names else -1
    wanted.event, wanted.white, wanted.black = 1ULL << width, 2ULL << width, 4ULL << width
    scan.data, scan.size, scan.stop, scan.final = &block[0], block.shape[0], stop, final
    scan.game.start = scan.game.moves.start = -1
    cdef Cells cells = Cells(width, scan.size // 600)  # few games take fewer bytes
    cdef int progress
    with nogil:
        progress = scan_lines(&scan, cells)
        if progress == GO_ON:
            finish_game(&scan, cells, scan.size)
    if progress == GO_ON:
        return cells.finish(block, scan.size, scan.line)
    return cells.finish(block, max(scan.game.start, 0), scan.game.line)
