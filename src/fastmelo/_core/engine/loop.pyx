"""The one sequential loop, and the read-only passes beside it.

The build compiles a copy of this file for each rule, as `loop_<rule>`, with that rule's name in
place of `elo` in the import below. `rules/parts/defaults.pxd` says what each name must do.
"""
from libc.math cimport fabs, log
from libc.stdint cimport int32_t
from libc.string cimport memcpy

from fastmelo._core.cpu cimport prefetch, unlikely, vector_width
from fastmelo._core.engine.engine cimport (
    EXPECT, MAX_WIDTH, PLAY, SHOW, START, TRACE, Engine, Job)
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
    GROUP = 16  # games whose expected scores are guessed at once: two of the widest vectors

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
    cdef Loss loss = (<Shared*>job.shared).loss
    cdef Py_ssize_t i = 0, n = job.games.n
    cdef Py_ssize_t guessed = n - n % GROUP if guesses_pay() and job.sparse else 0
    cdef Rule second = first
    cdef Rule* rule = &first
    cdef Rule* ahead = &second  # holds what the next game's logit leaves for its update
    cdef bint taken = False
    cdef Player* a
    cdef Player* b
    cdef double z, inverse, expected, z_ahead = 0
    cdef Guesses guesses
    cdef Game game, following
    while i < n:
        prefetch_game(rule, &job, i + AHEAD)
        if i < guessed and i & (GROUP - 1) == 0:
            guess_group(rule, &job, i, &guesses)
        game = game_at(&job.games, i)
        a, b = row_of(rule, &job, game.a), row_of(rule, &job, game.b)
        catch_up(rule, a, &game)
        catch_up(rule, b, &game)
        z = z_ahead if taken else logit(rule, a, b, &game)
        if unlikely(not fabs(z) < DIVERGED):
            break
        if i < guessed and z == guesses.logit[i & (GROUP - 1)]:
            inverse, expected = guesses.inverse[i & (GROUP - 1)], guesses.expected[i & (GROUP - 1)]
        else:
            inverse = inverse_of(rule, z)
            expected = 1 / inverse
        if game.weight == 1:
            add_loss(&loss.product, &loss.linear, z, inverse, game.score)
        else:
            loss.linear += game.weight * (log(inverse) + linear_loss(z, game.score))
        loss.weight += game.weight
        if job.expected != NULL:
            job.expected[i] = expected
            if job.draws != NULL:
                job.draws[i] = draw_chance(rule, a, b, expected)
        if traced:
            show(rule, a, &game, job.estimates + 8 * i)
            show(rule, b, &game, job.estimates + 8 * i + 2)
        taken = looks_ahead(rule, &game) and follows_freely(&job, i)
        if taken:
            following = game_at(&job.games, i + 1)
            z_ahead = logit(
                ahead, row_of(rule, &job, following.a), row_of(rule, &job, following.b), &following)
        if a != b:
            update(rule, a, b, &game, expected)
        if traced:
            show_closed(rule, a, game, job.estimates + 8 * i + 4)
            show_closed(rule, b, game, job.estimates + 8 * i + 6)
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
        (<Job*>untyped).done = play(rule, job, False)
    else:
        (<Job*>untyped).done = play(rule, job, job.task == TRACE)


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
