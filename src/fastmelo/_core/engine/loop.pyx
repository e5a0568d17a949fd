"""The one sequential loop, and the read-only passes beside it.

The build compiles a copy of this file for each rule, as `loop_<rule>`, with that rule's name in
place of `elo` in the import below. `rules/parts/defaults.pxd` says what each name must do.
"""
from libc.math cimport NAN, fabs, log
from libc.stdint cimport int32_t
from libc.string cimport memcpy

from fastmelo._core.cpu cimport prefetch, unlikely, vector_width
from fastmelo._core.engine.engine cimport (
    EXPECT, MAX_WIDTH, PLAY, SHOW, START, TRACE_AFTER, TRACE_BEFORE, Engine, Job)
from fastmelo._core.engine.game cimport (
    COLUMN_COUNT, SCORE, WEIGHT, Context, Game, context_at, game_at)
from fastmelo._core.maths cimport (
    DIVERGED, Loss, add_loss, inverse_chance, linear_loss, logistic, mean_loss)
from fastmelo._core.rules.elo cimport (
    Player, Rule, Shared, attach, catch_up, configure, draw_chance, guesses_pay, inverse_of, logit,
    looks_ahead, rates_sides, reads_widely, show, start, update, vectors, vectors_width)
from fastmelo._core.rules.elo cimport gather, share_out, strength_of  # no-cython-lint

cdef extern from "cpu.h" nogil:
    """FM_CLONES(fm_replay) FM_CLONES(fm_contests)"""
    void replay_at "fm_replay_at"(int width, void* job)
    void contests_at "fm_contests_at"(int width, void* job)

cdef enum:
    AHEAD = 40  # games between a row's prefetch and its use: about one trip to memory
    GROUP = 32  # games whose expected scores are guessed at once: four of the widest vectors

cdef Player any_player  # converted to dicts, these give the names and shapes of their members
cdef Shared any_shared

cdef struct Guesses:
    double logit[GROUP]
    double inverse[GROUP]
    double expected[GROUP]


cdef inline Py_ssize_t row_width(Rule* rule) noexcept nogil:
    return sizeof(Player) // sizeof(double) + vectors_width(rule)


cdef inline Player* row_of(Rule* rule, const Job* job, Py_ssize_t number) noexcept nogil:
    return <Player*>(job.rows + row_width(rule) * number)


cdef inline void prefetch_row(const void* row, Py_ssize_t width) noexcept nogil:
    cdef Py_ssize_t line
    for line in range((width + 6) // 8):
        prefetch(<double*>row + 8 * line)
    prefetch(<double*>row + width - 1)  # a row need not start on a cache line


cdef inline void prefetch_game(Rule* rule, const Job* job, Py_ssize_t i) noexcept nogil:
    cdef Game game
    cdef int column
    if i < job.games.n:
        prefetch_row(row_of(rule, job, job.games.a[i]), row_width(rule))
        prefetch_row(row_of(rule, job, job.games.b[i]), row_width(rule))
        game = game_at(&job.games, i)
        if not reads_widely():
            return
        for column in range(COLUMN_COUNT if i & 7 == 0 else 0):  # more than the CPU follows
            if job.games.columns[column] != NULL:
                prefetch(job.games.columns[column] + i + 4 * AHEAD)
        if game.context_a == game.context_a:
            prefetch_row(context_at(&game, game.context_a), sizeof(Context) // sizeof(double))
            prefetch_row(context_at(&game, game.context_b), sizeof(Context) // sizeof(double))


cdef inline Player* caught_up(
    Rule* rule, const Player* row, const Game* game, double* copy
) noexcept nogil:
    """A copy of the row as it stands when the game is played."""
    cdef Py_ssize_t j
    for j in range(row_width(rule)):
        copy[j] = (<double*>row)[j]
    catch_up(rule, <Player*>copy, game)
    return <Player*>copy


cdef inline void show_closed(
    Rule* rule, const Player* row, Game game, double* estimate
) noexcept nogil:
    """Show a row as it would stand if the game's period ended now."""
    cdef double copy[MAX_WIDTH]
    memcpy(copy, row, row_width(rule) * sizeof(double))
    game.period += 0.5
    catch_up(rule, <Player*>copy, &game)
    show(rule, <Player*>copy, &game, estimate)


cdef inline void count_loss(Loss* loss, const Game* game, double z, double inverse) noexcept nogil:
    if game.weight == 1:
        add_loss(&loss.product, &loss.linear, z, inverse, game.score)
    else:
        loss.linear += game.weight * (log(inverse) + linear_loss(z, game.score))
    loss.weight += game.weight


cdef inline void report_before(
    Rule* rule, const Job* job, Py_ssize_t i, const Game* game, double expected, bint traced
) noexcept nogil:
    cdef Player* a = row_of(rule, job, game.a)
    cdef Player* b = row_of(rule, job, game.b)
    if job.expected != NULL:
        job.expected[i] = expected
        if job.draws != NULL:
            job.draws[i] = draw_chance(rule, a, b, expected)
    if traced and job.task == TRACE_BEFORE:
        show(rule, a, game, job.estimates + 4 * i)
        show(rule, b, game, job.estimates + 4 * i + 2)


cdef inline void report_after(
    Rule* rule, const Job* job, Py_ssize_t i, const Game* game, bint traced
) noexcept nogil:
    if traced and job.task == TRACE_AFTER:
        show_closed(rule, row_of(rule, job, game.a), game[0], job.estimates + 4 * i)
        show_closed(rule, row_of(rule, job, game.b), game[0], job.estimates + 4 * i + 2)


cdef inline void guess_group(
    Rule* rule, const Job* job, Py_ssize_t first, Guesses* guesses
) noexcept nogil:
    """Find the next games' expected scores in vectors, as if no player were in two of them."""
    cdef Py_ssize_t i
    cdef Game game
    for i in range(GROUP):
        game = game_at(&job.games, first + i)
        guesses.logit[i] = logit(rule, row_of(rule, job, game.a), row_of(rule, job, game.b), &game)
    for i in range(GROUP):
        guesses.inverse[i] = inverse_chance(guesses.logit[i])
        guesses.expected[i] = 1 / guesses.inverse[i]
        guesses.logit[i] = guesses.logit[i] if fabs(guesses.logit[i]) < DIVERGED else NAN


cdef inline Py_ssize_t play_groups(Rule rule, Job job, bint traced, bint guessing) noexcept nogil:
    """`play` for whole groups, where a game is so cheap that each step pays as a loop of its own.

    It stops short at a group's end, or at a game that the model has diverged on.
    """
    cdef Loss loss = (<Shared*>job.shared).loss
    cdef Py_ssize_t first = 0, i
    cdef Player* a
    cdef Player* b
    cdef double z
    cdef Guesses guesses
    cdef Game game
    while first + GROUP <= job.games.n:
        if guessing:
            guess_group(&rule, &job, first, &guesses)
            if job.vast and first + 3 * GROUP <= job.games.n:
                for i in range(first + 2 * GROUP, first + 3 * GROUP):
                    prefetch_row(row_of(&rule, &job, job.games.a[i]), row_width(&rule))
                    prefetch_row(row_of(&rule, &job, job.games.b[i]), row_width(&rule))
        for i in range(GROUP):
            game = game_at(&job.games, first + i)
            a, b = row_of(&rule, &job, game.a), row_of(&rule, &job, game.b)
            z = logit(&rule, a, b, &game)
            if not guessing or unlikely(z != guesses.logit[i]):
                if unlikely(not fabs(z) < DIVERGED):
                    return first + i
                guesses.logit[i], guesses.inverse[i] = z, inverse_of(&rule, z)
                guesses.expected[i] = 1 / guesses.inverse[i]
            report_before(&rule, &job, first + i, &game, guesses.expected[i], traced)
            if a != b:
                update(&rule, a, b, &game, guesses.expected[i])
            report_after(&rule, &job, first + i, &game, traced)
        for i in range(GROUP):
            game = game_at(&job.games, first + i)
            count_loss(&loss, &game, guesses.logit[i], guesses.inverse[i])
        first += GROUP
    (<Shared*>job.shared).loss = loss
    return first


cdef inline bint follows_freely(const Job* job, Py_ssize_t i) noexcept nogil:
    """Whether there is a game after this one, between other players."""
    cdef const int32_t* a = job.games.a + i
    cdef const int32_t* b = job.games.b + i
    return i + 1 < job.games.n and (
        (a[1] != a[0]) & (a[1] != b[0]) & (b[1] != a[0]) & (b[1] != b[0]))


cdef inline Py_ssize_t play(Rule first, Job job, bint traced) noexcept nogil:
    """Rate the games in order, stopping short at one that the model has diverged on.

    The rule, the job and the loss are copies, so that they stay in registers.
    """
    cdef Py_ssize_t i = 0, n = job.games.n
    if guesses_pay() and job.sparse:
        i = play_groups(first, job, traced, True)
    elif guesses_pay():
        i = play_groups(first, job, traced, False)
    cdef Loss loss = (<Shared*>job.shared).loss
    cdef Rule second = first
    cdef Rule* rule = &first
    cdef Rule* ahead = &second  # holds what the next game's logit leaves for its update
    cdef bint taken = False
    cdef Player* a
    cdef Player* b
    cdef double z, inverse, expected, z_ahead = 0
    cdef Game game, following
    while i < n:
        prefetch_game(rule, &job, i + AHEAD)
        game = game_at(&job.games, i)
        a, b = row_of(rule, &job, game.a), row_of(rule, &job, game.b)
        catch_up(rule, a, &game)
        catch_up(rule, b, &game)
        z = z_ahead if taken else logit(rule, a, b, &game)
        if unlikely(not fabs(z) < DIVERGED):
            break
        inverse = inverse_of(rule, z)
        expected = 1 / inverse
        count_loss(&loss, &game, z, inverse)
        report_before(rule, &job, i, &game, expected, traced)
        taken = looks_ahead(rule, &game) and follows_freely(&job, i)
        if taken:
            following = game_at(&job.games, i + 1)
            z_ahead = logit(
                ahead, row_of(rule, &job, following.a), row_of(rule, &job, following.b), &following)
        if a != b:
            update(rule, a, b, &game, expected)
        report_after(rule, &job, i, &game, traced)
        if taken:
            rule, ahead = ahead, rule
        i += 1
    (<Shared*>job.shared).loss = loss
    return i


cdef inline void expect(Rule rule, Job job) noexcept nogil:
    cdef double copies[2][MAX_WIDTH]
    cdef Player* a
    cdef Player* b
    cdef Py_ssize_t i
    cdef Game game
    for i in range(job.games.n):
        prefetch_game(&rule, &job, i + AHEAD)
        game = game_at(&job.games, i)
        a = caught_up(&rule, row_of(&rule, &job, game.a), &game, copies[0])
        b = caught_up(&rule, row_of(&rule, &job, game.b), &game, copies[1])
        job.expected[i] = logistic(logit(&rule, a, b, &game))
        if job.draws != NULL:
            job.draws[i] = draw_chance(&rule, a, b, job.expected[i])
        if job.estimates != NULL:
            show(&rule, a, &game, job.estimates + 4 * i)
            show(&rule, b, &game, job.estimates + 4 * i + 2)


cdef void replay "fm_replay"(void* untyped) noexcept nogil:
    cdef Job job = (<Job*>untyped)[0]
    cdef Rule rule = (<Rule*>job.rule)[0]
    cdef Py_ssize_t i
    if job.task == START:
        for i in range(job.games.n):
            start(&rule, row_of(&rule, &job, job.games.a[i]), job.games.b[i],
                  job.games.columns[<int>SCORE][i])
    elif job.task == SHOW:
        for i in range(job.games.n):
            show_closed(&rule, row_of(&rule, &job, job.games.a[i]), game_at(&job.games, i),
                        job.estimates + 2 * i)
    elif job.task == EXPECT:
        expect(rule, job)
    elif job.task == PLAY and job.games.columns[<int>WEIGHT] == NULL and job.expected == NULL:
        # As constants, these cost the usual case nothing.
        job.games.columns[<int>WEIGHT] = job.expected = NULL
        if guesses_pay() and job.games.neutral == NULL:
            job.games.neutral = NULL
            (<Job*>untyped).done = play(rule, job, False)
        else:
            (<Job*>untyped).done = play(rule, job, False)
    else:
        (<Job*>untyped).done = play(rule, job, job.task != PLAY)


include "fastmelo/_core/engine/contests.pxi"


cdef class Loop(Engine):
    cdef Rule rule

    def __init__(self, dict settings not None):
        configure(&self.rule, settings)
        self.rates_sides = rates_sides()
        self.lay_out(any_player, vectors(&self.rule), any_shared)
        (<Shared*>&self.memory[0]).loss.product = 1
        attach(&self.rule, <Shared*>&self.memory[0])

    cdef void perform(self, Job* job) noexcept nogil:
        job.rule = &self.rule
        if job.members != NULL:
            contests_at(vector_width(), job)
        else:
            replay_at(vector_width(), job)

    def log_loss(self):
        cdef Loss loss = (<Shared*>&self.memory[0]).loss
        return mean_loss(loss.product, loss.linear, loss.weight)
