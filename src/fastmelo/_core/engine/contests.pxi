# The loop over contests: part of `loop.pyx`, and so compiled for each rule.
#
# Each side is gathered into one row. Pairs of those rows go through the rule's own `logit` and
# `update`, and what happened to a side, on average, is shared out among its members.
from libc.math cimport NAN, rint, sqrt
from libc.stdint cimport int64_t
from libc.stdlib cimport free, malloc, qsort
from libc.string cimport memset

from fastmelo._core.engine.game cimport NEUTRAL, PAIR, SURVEY, Outcome
from fastmelo._core.engine.lineup cimport Member, score_between
from fastmelo._core.maths cimport scramble

cdef enum:
    REACH = 48  # in a larger field a side meets twice this many others, spread evenly by strength

cdef struct Side:
    double strength
    double rank
    Py_ssize_t first  # among the members
    Py_ssize_t size
    double* row  # followed by the sum of what it became in each pair
    double pairs  # this and the next three are sums over its pairs
    double score
    double expected
    double odds  # against it

cdef struct Field:
    Py_ssize_t count
    Side* sides
    Player** members
    double* rows
    Loss loss  # this and the next three are sums over the pairs
    double squares
    double hits
    double decided


cdef int by_strength(const void* first, const void* second) noexcept nogil:
    cdef const Side* a = <Side*>first
    cdef const Side* b = <Side*>second
    return <int>(a.strength > b.strength) - (a.strength < b.strength) or (
        <int>(a.rank < b.rank) - (a.rank > b.rank))


cdef inline void line_up(
    Rule* rule, const Job* job, const Member* members, Py_ssize_t size, const Game* game,
    Field* field,
) noexcept nogil:
    cdef Py_ssize_t m, i, width = row_width(rule)
    cdef Side* side
    field.count, field.loss = members[size - 1].side + 1, Loss(1, 0, 0)
    field.squares = field.hits = field.decided = 0
    memset(field.sides, 0, field.count * sizeof(Side))
    memset(field.rows, 0, field.count * 2 * width * sizeof(double))
    for m in range(size - 1, -1, -1):
        side, field.members[m] = field.sides + members[m].side, row_of(rule, job, members[m].player)
        side.first, side.size, side.rank = m, side.size + 1, members[m].rank
    for i in range(field.count):
        side = field.sides + i
        side.row = field.rows + 2 * width * i
        gather(rule, <Player*>side.row, field.members + side.first, side.size, game)
        # Rounded, so that the order of a sum cannot part two sides that are alike.
        side.strength = rint(1e9 * strength_of(rule, <Player*>side.row))
    if field.count > 2:
        qsort(field.sides, field.count, sizeof(Side), by_strength)


cdef inline void tally(
    Field* field, Side* a, Side* b, double z, double inverse, double y
) noexcept nogil:
    cdef double p = 1 / inverse
    a.pairs, a.score, a.expected = a.pairs + 1, a.score + y, a.expected + p
    b.pairs, b.score, b.expected = b.pairs + 1, b.score + (1 - y), b.expected + (1 - p)
    a.odds, b.odds = a.odds + (inverse - 1), b.odds + 1 / (inverse - 1)
    add_loss(&field.loss.product, &field.loss.linear, z, inverse, y)
    field.loss.weight += 1
    field.squares += (y - p) * (y - p)
    field.hits += (y != 0.5) * score_between(0, (y - 0.5) * (p - 0.5))
    field.decided += y != 0.5


cdef inline bint meet(
    Rule* rule, Field* field, Side* a, Side* b, Game* game, bint rated
) noexcept nogil:
    """Play two sides' rows against each other, in copies. False if the model has diverged."""
    cdef double first[MAX_WIDTH]
    cdef double second[MAX_WIDTH]
    cdef Py_ssize_t j, width = row_width(rule)
    memcpy(first, a.row, width * sizeof(double))
    memcpy(second, b.row, width * sizeof(double))
    game.sizes = log(<double>a.size / b.size) if a.size != b.size else 0
    if field.count > 2:
        game.score = score_between(a.rank, b.rank)
    cdef double z = logit(rule, <Player*>first, <Player*>second, game)
    cdef double inverse = inverse_of(rule, z)
    if rated:
        update(rule, <Player*>first, <Player*>second, game, 1 / inverse)
    if game.role == SURVEY:
        return True
    for j in range(width):
        a.row[width + j] += first[j]
        b.row[width + j] += second[j]
    tally(field, a, b, z, inverse, game.score)
    return fabs(z) < DIVERGED


cdef inline bint meet_all(Rule* rule, Field* field, Game game, bint rated) noexcept nogil:
    """Sides meet at a few distances around a ring. Only then is anything shared learned."""
    cdef Py_ssize_t n = field.count, rounds = min(n // 2, <Py_ssize_t>REACH)
    cdef Py_ssize_t turn, i, distance, other
    game.a, game.b, game.gathered = -1, -1, True
    game.context_a = game.context_b = NAN
    if n > 2:
        game.venue, game.margin, game.role = NEUTRAL, NAN, PAIR
    for turn in range(rounds + (rated and n > 2)):
        distance = turn + 1 if rounds == n // 2 else (2 * turn + 1) * n // (4 * REACH) + 1
        if turn == rounds:  # about as many pairs as the field is worth, at any distances
            game.role, distance = SURVEY, 0
        for i in range(n // 2 if 2 * distance == n else n):
            other = i + (distance or 1 + scramble(<int64_t>field.sides[i].strength + i) % (n - 1))
            other -= n * (other >= n)
            if not meet(rule, field, field.sides + i, field.sides + other, &game, rated):
                return False
    return True


cdef inline void report(const Job* job, Field* field, Py_ssize_t start) noexcept nogil:
    """Sides that are alike get their mean, since who met whom depended on their ranks."""
    cdef Py_ssize_t i = 0, stop, k, m
    cdef double expected, odds, pairs
    while i < field.count:
        stop, expected, odds, pairs = i, 0, 0, 0
        while stop < field.count and (stop == i or (
                field.count > 2 * REACH and field.sides[stop].strength == field.sides[i].strength)):
            expected, odds = expected + field.sides[stop].expected, odds + field.sides[stop].odds
            pairs, stop = pairs + field.sides[stop].pairs, stop + 1
        for k in range(i, stop):
            for m in range(start + field.sides[k].first,
                           start + field.sides[k].first + field.sides[k].size):
                job.expected[m] = expected / pairs
                if job.odds != NULL:
                    job.odds[m] = odds / pairs
        i = stop


cdef inline void share_all(Rule* rule, Field* field, const Game* game) noexcept nogil:
    cdef Py_ssize_t i, j, width = row_width(rule)
    cdef Side* side
    # A side's own luck is in all its pairs, so that even a vast field says as much as four games.
    cdef double games = 4 * <double>(field.count - 1) / (field.count + 2), share
    cdef Outcome outcome
    for i in range(field.count):
        side = field.sides + i
        share = 1 / side.pairs
        for j in range(width):
            side.row[width + j] *= share
        outcome = Outcome(side.size, 1 / sqrt(side.size), games, side.score / side.pairs)
        share_out(rule, <Player*>side.row, <Player*>(side.row + width), field.members + side.first,
                  game, &outcome)


cdef inline Job duel_in(const Job* job, Py_ssize_t i, int32_t* players) noexcept nogil:
    """A job of one game, for two single players. They go the way that they always do."""
    cdef Job duel = job[0]
    cdef Py_ssize_t start = job.starts[i]
    cdef int column
    players[0], players[1] = job.members[start].player, job.members[start + 1].player
    duel.games.n, duel.games.a, duel.games.b = 1, players, players + 1
    duel.task, duel.members, duel.estimates = EXPECT if job.task == EXPECT else PLAY, NULL, NULL
    duel.games.neutral = job.games.neutral + i if job.games.neutral != NULL else NULL
    for column in range(COLUMN_COUNT):
        if job.games.columns[column] != NULL:
            duel.games.columns[column] = job.games.columns[column] + i
    return duel


cdef inline bint play_contest(
    Rule* rule, const Job* job, Py_ssize_t i, Field* field
) noexcept nogil:
    cdef Py_ssize_t m, start = job.starts[i], size = job.starts[i + 1] - start
    cdef Game game = game_at(&job.games, i)
    cdef bint rated = job.task != EXPECT and size > 2 and game.weight > 0
    cdef Loss* loss = &(<Shared*>job.shared).loss
    cdef int32_t players[2]
    cdef double expected, z
    cdef Job duel
    for m in range(start + size + AHEAD, min(start + 2 * size + AHEAD, job.starts[job.games.n])):
        prefetch_row(row_of(rule, job, job.members[m].player), row_width(rule))
    line_up(rule, job, job.members + start, size, &game, field)
    if size == 2:
        duel = duel_in(job, i, players)
        duel.expected = &expected
        replay_at(vector_width(), &duel)
        if duel.task == PLAY and not duel.done:
            return False
        z = -log(max(1 / expected - 1, 1e-300))
        tally(field, field.sides, field.sides + 1, z, 1 / expected, game.score)
        field.sides[0].expected = expected
    elif not meet_all(rule, field, game, rated):
        return False
    if job.expected != NULL:
        report(job, field, start)
    if job.task == EXPECT:
        return True
    cdef double mean = mean_loss(field.loss.product, field.loss.linear, field.loss.weight)
    if size > 2:
        loss.linear, loss.weight = loss.linear + game.weight * mean, loss.weight + game.weight
    if rated:
        share_all(rule, field, &game)
    if job.measures != NULL:
        job.measures[3 * i], job.measures[3 * i + 1] = mean, field.squares / field.loss.weight
        job.measures[3 * i + 2] = field.hits / field.decided
    for m in range(size if job.estimates != NULL else 0):
        show(rule, field.members[m], &game, job.estimates + 2 * (start + m))
    return True


cdef void replay_contests "fm_contests"(void* untyped) noexcept nogil:
    cdef Job* job = <Job*>untyped
    cdef Rule rule = (<Rule*>job.rule)[0]
    cdef Py_ssize_t i, sides = 2, size = 2
    cdef Field field
    if not rates_sides():
        return
    for i in range(job.games.n):
        sides = max(sides, job.members[job.starts[i + 1] - 1].side + 1)
        size = max(size, job.starts[i + 1] - job.starts[i])
    field.sides, field.members = <Side*>malloc(sides * sizeof(Side)), <Player**>malloc(8 * size)
    field.rows = <double*>malloc(sides * 2 * row_width(&rule) * sizeof(double))
    job.done = 0 if field.sides != NULL and field.members != NULL and field.rows != NULL else -1
    while 0 <= job.done < job.games.n and play_contest(&rule, job, job.done, &field):
        job.done += 1
    free(field.sides)
    free(field.members)
    free(field.rows)
