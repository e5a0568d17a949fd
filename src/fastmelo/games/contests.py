"""A whole log of teams or of many sides, in memory."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from fastmelo.arrays import Array
from fastmelo.games.assembly import Assembly
from fastmelo.games.batch import Batch, concatenate
from fastmelo.games.games import Games, picked
from fastmelo.games.lineups import Lineups
from fastmelo.games.parse.names import NameCodes, Names
from fastmelo.games.schema import Schema
from fastmelo.games.table import Table

if TYPE_CHECKING:
    import pandas as pd

_OF_A_GAME = ("time", "weight", "neutral", "margin", "context")


class Contests:
    """A validated log of games with any number of sides, each of any number of players.

    It is made from a row for each player of each game, or by `read_contests`. Its length is its
    number of games; index it by a number, a slice, a mask or an array of numbers to get some.

    Parameters
    ----------
    game : array-like
        Which game each row belongs to.
    player : array-like of names or integer ids
        A player is in a game once.
    rank : array-like
        The place of the player's side: lower is better, and equal places tie. A blank, or a word
        such as "DNF", ties last.
    team : array-like, optional
        The same for the members of a side. By default everyone plays alone.
    time, weight : array-like, optional
        As in `ReadOptions`.

    Attributes
    ----------
    players : ndarray of str
        The names, in order of first appearance.
    skipped : dict
        How many rows or games of the source were left out, by reason.

    Examples
    --------
    >>> import fastmelo as fm
    >>> fm.Contests(game=[1, 1, 1], player=["ann", "bo", "cy"], rank=[2, 1, "DNF"])
    <Contests: 1 games of 3 players>
    """

    _batch: Batch
    _skipped: dict[str, int]

    def __init__(
        self,
        game: Any,
        player: Any,
        rank: Any,
        team: Any = None,
        time: Any = None,
        weight: Any = None,
    ) -> None:
        table = Table({"game": game, "player": player, "rank": rank})
        for name, values in (("team", team), ("time", time), ("weight", weight)):
            if values is not None:
                table.add(name, values)
        schema = Schema({name: name for name in table.header}, ranking="place")
        assembly = Assembly(Names(NameCodes(of_players=True)), whole=True)
        self._batch = concatenate(list(assembly.batches([table.drafts(schema, assembly.names)])))
        self._skipped = dict(assembly.report.skipped)

    @classmethod
    def _of(cls, batch: Batch, skipped: Mapping[str, int] | None = None) -> Self:
        """Wrap a batch that is already valid, even one of single players."""
        contests = cls.__new__(cls)
        lineups = batch.lineups or Lineups.of_duels(batch.a, batch.b)
        if lineups.rows is None:
            lineups = replace(lineups, rows=np.arange(len(lineups.members)))
        contests._batch, contests._skipped = batch.with_lineups(lineups), dict(skipped or {})
        return contests

    def __len__(self) -> int:
        return len(self._batch)

    def __repr__(self) -> str:
        return f"<Contests: {len(self):,} games of {len(self.players):,} players>"

    def __getitem__(self, games: Any) -> "Contests":
        """The games at an index, a slice, a mask or an array of indices."""
        some = self._batch.take(picked(games, len(self)))
        return Contests._of(some.with_lineups(replace(_lineups_of(some), rows=None)))

    @property
    def skipped(self) -> dict[str, int]:
        """How many rows or games of the source were left out, by reason."""
        return dict(self._skipped)

    @cached_property
    def players(self) -> Array:
        """The names, in order of first appearance."""
        return Games._of(self._batch.flat()).players

    def sorted(self) -> "Contests":
        """Put the games in time order, ties staying as they were.

        Returns
        -------
        Contests
            The same games, as a model rates them.

        Examples
        --------
        >>> import fastmelo as fm
        >>> races = fm.Contests([1, 1, 2, 2], list("xyxz"), [1, 2, 1, 2], time=[9, 9, 4, 4])
        >>> races.sorted().to_frame().player.tolist()
        ['x', 'z', 'x', 'y']
        """
        return self if (order := self._batch.time_order()) is None else self[order]

    def to_frame(self) -> "pd.DataFrame":
        """Convert the log to a table with a row for each player of each game.

        Returns
        -------
        DataFrame
            `game`, `player`, `team`, `rank` and the games' own fields. Its rows are those that
            `fit_predict` gives a value for. A `rank` is the place among the sides, from 1.

        Examples
        --------
        >>> import fastmelo as fm
        >>> fm.read_contests([(["ann", "bo"], ["cy"], 0)]).to_frame()
           game player  team  rank
        0     0    ann     0     2
        1     0     bo     0     2
        2     0     cy     1     1
        """
        import pandas as pd

        batch, lineups, games = self._batch, _lineups_of(self._batch), Games._of(self._batch)
        game, side = lineups.for_members(np.arange(len(self))), lineups.members["side"]
        score, sides = batch.score[game], side[lineups.starts[1:] - 1][game] + 1
        ranks = np.where(
            sides == 2, np.where(side, score - 0.5, 0.5 - score), lineups.members["rank"]
        )
        opens = np.diff(side, prepend=-1) != 0
        places = pd.Series(ranks[opens]).groupby(game[opens]).rank(method="min").to_numpy(np.int64)
        ids = games._field("contest")
        columns = {
            "game": game if ids is None else ids[game],
            "player": Games._of(batch.flat())._field("a"),
            "team": side,
            "rank": places[np.cumsum(opens) - 1],
        }
        for name in (*_OF_A_GAME, "tiebreak"):
            if (values := games._field(name)) is not None:
                columns[name] = values[game]
        order = np.argsort(lineups.rows, kind="stable")  # type: ignore[call-overload]
        return pd.DataFrame(columns).take(order).reset_index(drop=True)


def _lineups_of(batch: Batch) -> Lineups:
    assert batch.lineups is not None
    return batch.lineups
