"""One contest at a time: `update` and `expect` for teams, and for many sides."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from fastmelo._core.text.column import Text
from fastmelo.arrays import Codes, Floats
from fastmelo.errors import LogError, quoted
from fastmelo.games.batch import Batch
from fastmelo.games.columns import column_of
from fastmelo.games.lineups import Lineups
from fastmelo.games.parse.names import Names, player_name
from fastmelo.games.parse.rejections import Rejections
from fastmelo.games.parse.sides import read_ranks

TEAMS = (list, tuple, set, frozenset, np.ndarray)


def named(sides: Iterable[Any]) -> list[list[str]]:
    """Each side as a list of names, checked."""
    if isinstance(sides, str | bytes):
        raise LogError("expected a list of sides, each a player or a list of players")
    teams = [
        [player_name(name) for name in side] if isinstance(side, TEAMS) else [player_name(side)]
        for side in sides
    ]
    if len(teams) < 2 or not all(teams):
        raise LogError("a game needs at least two sides, each with a player")
    seen: set[str] = set()
    for name in (name for team in teams for name in team):
        if name in seen:
            raise LogError(f"the game has {quoted(name)} twice, and a player is on one side")
        seen.add(name)
    return teams


def places(ranks: Any, sides: int) -> list[float]:
    """By default, the order given. A blank ties last."""
    if ranks is None:
        return list(map(float, range(1, sides + 1)))
    values = list(ranks)
    read = read_ranks(column_of(values), "place", rejections := Rejections(len(values)))
    if len(values) != sides or rejections.dropped is not None or np.isnan(read).all():
        raise LogError(f"ranks must give a place for each of the {sides:,} sides that started")
    return [math.inf if math.isnan(rank) else rank for rank in read.tolist()]


def lineup_of(teams: list[list[str]], players: Codes, ranks: list[float] | None = None) -> Lineups:
    sizes = list(map(len, teams))
    side, rank = np.repeat(range(len(teams)), sizes), np.repeat(ranks or [0] * len(teams), sizes)
    return Lineups.of(np.array([len(players)]), players, side, rank)


def as_batch(teams: list[list[str]]) -> Batch:
    """The one contest, with no result."""
    names = Names()
    codes = names.players.encode(Text.of(name for team in teams for name in team))
    return Batch({}, names).with_lineups(lineup_of(teams, codes))


def of_each(by_member: Floats, teams: list[list[str]]) -> list[float]:
    """A value for each side, from one for each of its members."""
    return list(by_member[np.cumsum(list(map(len, teams))) - 1].tolist())
