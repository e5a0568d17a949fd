"""Passing a log through a model, and what can be collected on the way."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np

from fastmelo._core.text.column import Text
from fastmelo._core.text.names import NameTable
from fastmelo.arrays import Array, Floats
from fastmelo.errors import ONLY_DUELS, LogError
from fastmelo.games.batch import Batch
from fastmelo.games.parse.names import player_name
from fastmelo.games.parse.times import shown_times
from fastmelo.io.stream import Log
from fastmelo.models.draws import running_draws
from fastmelo.models.online.contexts import of_duels
from fastmelo.models.online.resume.rated_games import Played, Recorder
from fastmelo.models.online.state import State
from fastmelo.models.players import Enrolment, Numbered
from fastmelo.models.rows import GrowingTable, Rows
from fastmelo.parallel import Behind

_HISTORY = "player", "game", "time", "rating", "deviation"


class Trace(NamedTuple):
    """Receives each game's expected score, chance of a draw, and players' estimates.

    Of contests: each member's expected share, each game's measures, and each member's estimates.
    """

    receive: Callable[[Numbered, int, Any, Any, Any], None]
    draws: bool = False
    estimates: Literal["before", "after", None] = None  # those of contests are always after


def rate(state: State, batches: Iterable[Batch], trace: Trace | None = None) -> State:
    """Number, count and start players on this thread, while another runs the rule."""
    ratings, clock, first_fit = state.ratings, state.clock, not state.players.size
    enrolment, recorder = Enrolment(state.players), Recorder(state.settled)

    def play(games: Numbered, columns: dict[str, Array], done: int) -> None:
        if games.lineups is not None:
            size = len(games.lineups.members)
            outputs = {
                "expected": np.empty(size) if trace else None,
                "measures": np.empty((len(games.a), 3)) if trace and trace.draws else None,
                "estimates": np.empty((size, 2)) if trace and trace.estimates else None,
            }
            ratings.play_contests(games.lineups, columns, done, **outputs)
            if trace:
                trace.receive(games, done, *outputs.values())
            return
        expected = np.empty(len(games.a)) if trace else None
        draws = np.empty(len(games.a)) if trace and trace.draws else None
        estimates = np.empty((len(games.a), 2, 2)) if trace and trace.estimates else None
        after = trace is not None and trace.estimates == "after"
        ratings.play(
            games.a,
            games.b,
            columns,
            done,
            after,
            expected=expected,
            draws=draws,
            estimates=estimates,
        )
        if trace and expected is not None:
            trace.receive(games, done, expected, draws, estimates)

    with Behind() as behind, Behind() as counting:
        for batch in batches:
            ratings.rule.check(batch)
            columns, games = ratings.rule.columns(batch, clock), enrolment.take(batch, counting)
            if ratings.lacks_room(columns):
                behind.finish()
                ratings.make_room()
            if state.players.size > len(ratings.rows.array):
                behind.finish()  # the rows are about to move
                ratings.reserve(state.players.size, len(batch.names.players))
            if "context" in columns:
                names = partial(batch.labels, "context")
                columns |= ratings.enter_contexts(
                    games.a,
                    games.b,
                    of_duels(columns["context"], games.lineups),
                    names,
                    behind.finish,
                )
            # No batch before this one has these rows, so the rule can run on meanwhile.
            ratings.rows.keep(games.returning)
            if games.newcomers.size:
                ratings.start(games.first, games.newcomers)
            behind.call(partial(play, games, columns, clock.games))
            played = Played.of(games.a, games.b, columns, state.settled.compared, games.lineups)
            recorder.add(played, batch.dated)
            if "game" in batch.columns:
                state.ids.add(batch.labels("game"), clock.games, played.games())
            clock = clock._replace(games=clock.games + len(batch))
    enrolment.finish()
    if first_fit:
        ratings.trim(state.players.size)
    state.settled = replace(recorder.rated(), log_stop=clock.games)
    return state


def before_each_game(state: State, log: Log, more: Literal["ratings", "draws", None]) -> Floats:
    """Rate a log, and return its expected scores in input order, after any `more` columns."""
    batch = log.whole()
    order = batch.time_order()
    ordered = batch if order is None else batch.take(order)
    if ordered.lineups is not None:
        if more is not None:
            raise LogError(ONLY_DUELS)
        return log.by_row(before_each_contest(state, ordered)[0][:, None], ordered.lineups, order)
    results = np.empty(({"ratings": 3, "draws": 2, None: 1}[more], len(batch)))

    def receive(games: Numbered, done: int, expected: Floats, draws: Any, estimates: Any) -> None:
        part = results[:, done : done + len(expected)]
        part[-1] = expected
        if more is not None:
            part[:-1] = draws if more == "draws" else estimates[:, :, 0].T

    rate(
        state,
        ordered.pieces(),
        Trace(receive, more == "draws", "before" if more == "ratings" else None),
    )
    if more == "draws" and np.isnan(results[0, 0]):
        results[0] = running_draws(results[1], ordered.score, ordered.columns.get("weight"))
    return log.in_input_order(results.T, order)


def before_each_contest(state: State, batch: Batch) -> tuple[Floats, Floats]:
    """Rate contests in this order: each member's expected share, and each game's measures."""
    parts: list[tuple[Floats, Floats]] = []
    rate(state, batch.pieces(), Trace(lambda _, __, *outputs: parts.append(outputs[:2]), True))
    expected, measures = map(np.concatenate, zip(*parts, strict=True))
    return expected, measures


def history(state: State, batches: Iterable[Batch], players: list[Any] | None) -> dict[str, Any]:
    """Rate a log, keeping only the chosen players' estimates after each of their games.

    The column `player` has their numbers.
    """
    chosen, watched, table = NameTable(), Rows(bool), GrowingTable()
    chosen.add(Text.of(map(player_name, players or ())))

    def keep(games: Numbered, done: int, estimates: Floats) -> None:
        rows = np.arange(done, done + len(games.a))
        columns: dict[str, Array] = {"game": rows}
        columns |= {} if (t := games.batch.time) is None else {"time": t}
        if games.lineups is None:
            numbers = np.column_stack((games.a, games.b)).ravel()
            columns = {name: column.repeat(2) for name, column in columns.items()}
        else:
            numbers = games.lineups.players
            columns = {name: games.lineups.for_members(c) for name, c in columns.items()}
        rating, deviation = estimates.reshape(-1, 2).T
        columns |= {"player": numbers, "rating": rating, "deviation": deviation}
        if players is not None:
            watched.reserve(stop := games.first + games.newcomers.size)
            watched.named[games.first : stop] = chosen.find(games.newcomers.names()) >= 0
            kept = np.flatnonzero(watched.named.take(numbers))
            columns = {name: column[kept] for name, column in columns.items()}
        table.add(columns)

    with Behind() as behind:  # so that the rule's own thread does nothing else

        def receive(games: Numbered, done: int, _: Floats, __: Any, estimates: Any) -> None:
            behind.call(partial(keep, games, done, estimates))

        rate(state, batches, Trace(receive, estimates="after"))
    for player in players or ():
        state.players.find(player)
    found = table.columns()
    if (dated := state.dated) is not None:
        found["time"] = shown_times(found["time"], dated)
    return {name: found[name] for name in _HISTORY if name in found}
