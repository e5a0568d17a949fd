# The loop over contests: part of `loop.pyx`, and so compiled for each rule.
#
# Each side is gathered into one row. Pairs of those rows go through the rule's own `logit` and
# `update`, and what happened to a side, on average, is shared out among its members.
from libc.math cimport NAN, rint, sqrt
from libc.stdint cimport int64_t, uint32_t, uint64_t
from libc.stdlib cimport free, malloc, qsort
from libc.string cimport memset

from fastmelo._core.engine.game cimport NEUTRAL, PAIR, SURVEY, Outcome
from fastmelo._core.engine.lineup cimport Member, score_between
from fastmelo._core.maths cimport scramble

cdef enum:
    REACH = 48  # in a larger field a side meets twice this many others, spread evenly by strength
    AT_ONCE = 8  # pairs
    MANY = 1 << 15  # contests

cdef struct Side:
    double strength
    double rank
    Py_ssize_t first  # among the members
    Py_ssize_t size
    double* row  # followed by the sum of how each pair changed it
    double pairs  # this and the next three are sums over its pairs
    double score
    double expected
    double odds  # against it

cdef struct Meeting:
    Rule rule  # a copy, for what its logit leaves for its update
    Game game
    Side* a
    Side* b
    double logit
    double inverse
    double first[MAX_WIDTH]
    double second[MAX_WIDTH]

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
        <int>(a.size > b.size) - (a.size < b.size)) or <int>(a.rank < b.rank) - (a.rank > b.rank)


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


cdef inline Py_ssize_t end_of_run(const Field* field, Py_ssize_t i, bint ranked) noexcept nogil:
    """Past the sides like this one. In a sampled field, chance decided whom each of them met."""
    cdef const Side* side = field.sides + i
    i += 1
    while field.count // 2 > REACH and i < field.count and (
            field.sides[i].strength == side.strength and field.sides[i].size == side.size
            and (field.sides[i].rank == side.rank or not ranked)):
        i += 1
    return i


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


cdef inline bint meet(Field* field, Meeting* meetings, int count, bint rated) noexcept nogil:
    """Play pairs of sides' rows, in copies. False if the model has diverged.

    Each step is taken for all the pairs before the next, so that the CPU overlaps them.
    """
    cdef Py_ssize_t j, width = row_width(&meetings.rule)
    cdef bint sound = True
    cdef Meeting* m
    for m in meetings[:count]:
        m.game.sizes = log(<double>m.a.size / m.b.size) if m.a.size != m.b.size else 0
        if field.count > 2:
            m.game.score = score_between(m.a.rank, m.b.rank)
        if rated:
            memcpy(m.first, m.a.row, width * sizeof(double))
            memcpy(m.second, m.b.row, width * sizeof(double))
        m.logit = logit(&m.rule, <Player*>m.a.row, <Player*>m.b.row, &m.game)
    for m in meetings[:count]:
        m.inverse = inverse_of(&m.rule, m.logit)
    for m in meetings[:count if rated else 0]:
        update(&m.rule, <Player*>m.first, <Player*>m.second, &m.game, 1 / m.inverse)
    for m in meetings[:0 if meetings.game.role == SURVEY else count]:
        for j in range(width if rated else 0):
            m.a.row[width + j] += m.first[j] - m.a.row[j]
            m.b.row[width + j] += m.second[j] - m.b.row[j]
        tally(field, m.a, m.b, m.logit, m.inverse, m.game.score)
        sound &= fabs(m.logit) < DIVERGED
    return sound


cdef inline bint meet_all(
    Field* field, Meeting* meetings, Game game, bint rated, int64_t done
) noexcept nogil:
    """Sides meet at a few distances around a ring. Only then is anything shared learned."""
    cdef Py_ssize_t n = field.count, rounds = min(n // 2, <Py_ssize_t>REACH)
    cdef Py_ssize_t turn, i, distance, other, pairs
    cdef uint64_t bits
    cdef int waiting = 0
    game.a, game.b, game.gathered = -1, -1, True
    game.context_a = game.context_b = NAN
    if n > 2:
        game.venue, game.margin, game.role = NEUTRAL, NAN, PAIR
    for i in range(<Py_ssize_t>AT_ONCE if n > 2 else 1):
        meetings[i].game = game
    for turn in range(rounds):
        distance = turn + 1 if rounds == n // 2 else (2 * turn + 1) * n // (4 * REACH) + 1
        pairs = n // 2 if 2 * distance == n else n
        for i in range(pairs):
            other = i + distance - n * (i + distance >= n)
            meetings[waiting].a, meetings[waiting].b = field.sides + i, field.sides + other
            waiting += 1
            if waiting == AT_ONCE or i == pairs - 1:
                if not meet(field, meetings, waiting, rated):
                    return False
                waiting = 0
    # As many pairs as there are sides, about what the field is worth; in a long log, fewer.
    meetings.game.role = SURVEY
    for turn in range((n if done < MANY else 1 + n // 8) if rated and n > 2 else 0):
        bits = scramble(done * n + turn + 1)
        i = turn if done < MANY else <uint32_t>bits % <uint32_t>n
        other = i + 1 + <uint32_t>(bits >> 32) % <uint32_t>(n - 1)
        meetings.a, meetings.b = field.sides + i, field.sides + other - n * (other >= n)
        meet(field, meetings, 1, True)
    return True


cdef inline void report(const Job* job, Field* field, Py_ssize_t start) noexcept nogil:
    """Sides that are alike get their mean, since who met whom depended on their ranks."""
    cdef Py_ssize_t i = 0, stop, k, m
    cdef double expected, odds, pairs
    while i < field.count:
        stop, expected, odds, pairs = end_of_run(field, i, False), 0, 0, 0
        for k in range(i, stop):
            expected, odds = expected + field.sides[k].expected, odds + field.sides[k].odds
            pairs += field.sides[k].pairs
        for k in range(i, stop):
            for m in range(start + field.sides[k].first,
                           start + field.sides[k].first + field.sides[k].size):
                job.expected[m] = expected / pairs
                if job.odds != NULL:
                    job.odds[m] = odds / pairs
        i = stop


cdef inline void share_all(Rule* rule, Field* field, const Game* game) noexcept nogil:
    cdef Py_ssize_t i = 0, j, k, stop, width = row_width(rule)
    cdef double after[MAX_WIDTH]
    cdef double moved[MAX_WIDTH]
    cdef Side* side
    # A side's own luck is in all its pairs, so that even a vast field says as much as four games.
    cdef double games = 4 * <double>(field.count - 1) / (field.count + 2), share
    cdef Outcome outcome
    while i < field.count:
        stop = end_of_run(field, i, True)
        for j in range(width):
            moved[j] = 0
        for k in range(i, stop):
            side = field.sides + k
            share = 1 / (side.pairs * (stop - i))
            for j in range(width):
                moved[j] += share * side.row[width + j]
        for k in range(i, stop):
            side = field.sides + k
            for j in range(width):
                after[j] = side.row[j] + moved[j]
            outcome = Outcome(side.size, 1 / sqrt(side.size), games, side.score / side.pairs)
            share_out(
                rule, <Player*>side.row, <Player*>after, field.members + side.first, game, &outcome)
        i = stop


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
    Meeting* meetings, const Job* job, Py_ssize_t i, Field* field
) noexcept nogil:
    cdef Rule* rule = &meetings.rule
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
    elif not meet_all(field, meetings, game, rated, <int64_t>min(loss.weight, 1e15)):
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
    cdef Meeting meetings[AT_ONCE]
    cdef Py_ssize_t i, sides = 2, size = 2
    cdef Field field
    if not rates_sides():
        return
    for i in range(AT_ONCE):
        meetings[i].rule = (<Rule*>job.rule)[0]
    for i in range(job.games.n):
        sides = max(sides, job.members[job.starts[i + 1] - 1].side + 1)
        size = max(size, job.starts[i + 1] - job.starts[i])
    field.sides, field.members = <Side*>malloc(sides * sizeof(Side)), <Player**>malloc(8 * size)
    field.rows = <double*>malloc(sides * 2 * row_width(&meetings[0].rule) * sizeof(double))
    job.done = 0 if field.sides != NULL and field.members != NULL and field.rows != NULL else -1
    while 0 <= job.done < job.games.n and play_contest(meetings, job, job.done, &field):
        job.done += 1
    free(field.sides)
    free(field.members)
    free(field.rows)
