"""Ratings game by game."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from fastmelo._core.names import NameTable
from fastmelo._core.text import Text
from fastmelo.arrays import Array, Floats
from fastmelo.games.batch import Batch
from fastmelo.games.players import player_name
from fastmelo.games.times import shown_times
from fastmelo.io.stream import GameStream
from fastmelo.models.ledger import times_of
from fastmelo.models.roster import Numbered
from fastmelo.models.rows import Rows
from fastmelo.models.rule import Rule
from fastmelo.models.state import State, Trace


def history(
    rule: Rule, log: GameStream, players: list[Any] | None, deviations: bool
) -> pd.DataFrame:
    """Stream the log through a fresh state, keeping only the rows of the chosen players."""
    chosen = NameTable()
    chosen.add(Text.of(map(player_name, players or ())))

    def rate(batches: Iterable[Batch]) -> tuple[State, list[list[Array]]]:
        state, watched = State(rule), Rows(1, bool)
        parts: list[list[Array]] = []

        def receive(games: Numbered, done: int, expected: Floats, standings: Floats) -> None:
            stop = games.first + len(games.newcomers.places)
            watched.reserve(stop)
            found = chosen.find(games.newcomers.names()) >= 0
            watched.array[games.first : stop, 0] = found | (players is None)
            numbers = np.column_stack((games.a, games.b))
            rows, sides = np.nonzero(watched.array.take(numbers))
            times = times_of(games.newcomers.batch)[rows]
            parts.append([numbers[rows, sides], done + rows, times, standings[rows, 2 + sides]])

        state.rate(batches, Trace(receive, standings=True))
        return state, parts

    state, parts = log.replay(rate)
    for player in players or ():
        state.roster.find(player)
    numbers, games, times, standings = map(np.concatenate, zip(*parts, strict=True))
    columns = {"player": state.roster.text(numbers).strings(), "game": games}
    if state.dated is not None:
        columns["time"] = shown_times(np.where(np.isinf(times), np.nan, times), state.dated)
    columns["rating"] = standings[:, 0]
    return pd.DataFrame(columns | ({"deviation": standings[:, 1]} if deviations else {}))
