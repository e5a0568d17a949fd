"""A whole log in memory."""

from collections.abc import Mapping
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Self, Unpack

import numpy as np

from fastmelo.arrays import Array, Codes, Floats
from fastmelo.games.assembly import Assembly
from fastmelo.games.batch import Batch, Numbering, concatenate
from fastmelo.games.fields import COLUMNS, NEUTRAL, OPTIONAL_FIELDS, PLAYER_FIELDS, OptionalFields
from fastmelo.games.parse.names import NameCodes, Names
from fastmelo.games.parse.times import shown_times
from fastmelo.games.results.evidence import Evidence
from fastmelo.games.results.statements import (
    USUAL_SIDES,
    Spelled,
    WinnerNamed,
    best_of,
    with_own_sides,
)
from fastmelo.games.schema import Schema
from fastmelo.games.table import Table
from fastmelo.games.tallies import as_written, games_in

if TYPE_CHECKING:
    import pandas as pd


class Games:
    """A validated, read-only, columnar log, in input order.

    Index it by a number, a slice, a mask or an array of numbers to get some of its games. From a
    table of counts, it has an entry for each count but 0, with that count in its `weight`.

    Parameters
    ----------
    a, b : array-like of names or integer ids
        The first and the second player.
    score : array-like
        The first player's score, from 0 to 1, or any spelling that a file may use.
    **fields : array-like or scalar
        Any optional field of `ReadOptions`, such as `time` or `weight`: a value for each game, or
        one for all. Giving `neutral` says that the log has sides: wherever it is false, the first
        player is at home or moves first.

    Attributes
    ----------
    players : ndarray of str
        The names, in order of first appearance.
    a, b : ndarray of int
        Each game's players, as indices into `players`.
    score : ndarray of float
        The first player's score.
    time, weight, neutral, margin, season, context, group, game, rating_a, rating_b : ndarray
        None where the log lacks the field. A time is a datetime64 or a plain index, a margin is
        absolute, and an unknown rating is NaN.
    skipped : dict
        How many rows of the source were left out, by reason.
    unknown_ratings : int
        How many stated ratings were missing or absurd.
    shape : tuple
        The number of games, and 2: scikit-learn takes a log for pairs of players.

    Examples
    --------
    >>> import fastmelo as fm
    >>> games = fm.Games(["ann", "bo"], ["bo", "cy"], ["1-0", "1/2-1/2"])
    >>> games.players[games.b].tolist(), games.score.tolist()
    (['bo', 'cy'], [1.0, 0.5])
    """

    _batch: Batch
    _skipped: dict[str, int]
    if TYPE_CHECKING:  # the optional fields are properties, made below from their table

        def __getattr__(self, field: str) -> Array | None: ...

    def __init__(self, a: Any, b: Any, score: Any, **fields: Unpack[OptionalFields]) -> None:
        if unknown := fields.keys() - OPTIONAL_FIELDS.keys():
            raise TypeError(f"unknown field {min(unknown)!r}; use {', '.join(OPTIONAL_FIELDS)}")
        table = Table({"a": a, "b": b, "score": score})
        for name, values in fields.items():
            if values is not None:
                table.add(name, values)
        sample = {name: table.sample(name) for name in ("score", "a", "b")}
        sides = with_own_sides({"a": 1.0, "b": 0.0}, USUAL_SIDES, sample["score"])
        readings = (Spelled("score", sides, strict=True), WinnerNamed("score", "a", "b"))
        evidence = Evidence((best_of(readings, sample)[0],))
        sources = {name: name for name in table.header if name != "score"}
        schema = Schema(sources, evidence, needs_margins=True)
        assembly = Assembly(table.names_for(schema, Names(NameCodes(of_players=True))))
        self._batch = concatenate(list(assembly.batches([table.drafts(schema, assembly.names)])))
        self._skipped = dict(assembly.report.skipped)
        assembly.warn_of_case_variants()

    @classmethod
    def _of(cls, batch: Batch, skipped: Mapping[str, int] | None = None) -> Self:
        """Wrap a batch that is already valid."""
        games = cls.__new__(cls)
        games._batch, games._skipped = batch, dict(skipped or {})
        return games

    def __len__(self) -> int:
        return len(self._batch)

    def __repr__(self) -> str:
        return f"<Games: {games_in(self._batch):,} games of {len(self._numbered[2]):,} players>"

    def __getitem__(self, rows: Any) -> "Games":
        """The games at an index, a slice, a mask or an array of indices."""
        return Games._of(self._batch.take(picked(rows, len(self))))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        """The pairs of names. Without this, NumPy would index a game into itself for ever."""
        return np.asarray(self.players[np.column_stack((self.a, self.b))], dtype)

    @property
    def shape(self) -> tuple[int, int]:
        """The number of games, and 2."""
        return len(self), 2

    @property
    def skipped(self) -> dict[str, int]:
        """How many rows of the source were left out, by reason."""
        return dict(self._skipped)

    @property
    def unknown_ratings(self) -> int:
        """How many stated ratings were missing or absurd."""
        stated = (self.rating_a, self.rating_b)
        return sum(int(np.isnan(ratings).sum()) for ratings in stated if ratings is not None)

    @cached_property
    def _numbered(self) -> tuple[Codes, Codes, Array]:
        a, b, places = Numbering().take(self._batch)
        return a, b, self._batch.at_places(PLAYER_FIELDS, places)

    @cached_property
    def players(self) -> Array:
        """The names, in order of first appearance."""
        names = self._batch.names.players.text(self._numbered[2]).strings()
        return _read_only(np.array(names, object))

    @property
    def a(self) -> Codes:
        """The first players, as codes into `players`."""
        return _read_only(self._numbered[0])

    @property
    def b(self) -> Codes:
        """The second players, as codes into `players`."""
        return _read_only(self._numbered[1])

    @property
    def score(self) -> Floats:
        """The first player's score in each game."""
        return _read_only(self._batch.score)

    def _field(self, name: str) -> Array | None:
        """A column as users see it."""
        if (column := self._batch.columns.get(name)) is None:
            return None
        match COLUMNS[name].type:
            case "player":
                column = self.players[getattr(self, name)]
            case "time":
                column = shown_times(column, self._batch.dated)
            case "flag":
                column = column == NEUTRAL
            case "label":
                column = np.array([*self._batch.names.labels.text().strings(), None], object)[
                    column
                ]
        return _read_only(column)

    def sorted(self) -> "Games":
        """Put the games in time order, ties staying as they were.

        Returns
        -------
        Games
            The same games, as every model rates them.

        Examples
        --------
        >>> import fastmelo as fm
        >>> fm.Games(["ann", "bo"], ["bo", "cy"], [1, 0], time=[9, 4]).sorted().time
        array([4, 9])
        """
        return Games._of(self._batch.sorted(), self._skipped)

    def to_frame(self) -> "pd.DataFrame":
        """Convert the log to a table with names.

        Returns
        -------
        DataFrame
            A column for each field that the log has. It reads back as the same log.

        Examples
        --------
        >>> import fastmelo as fm
        >>> fm.Games(["ann"], ["bo"], ["0-1"]).to_frame()
             a   b  score
        0  ann  bo    0.0
        """
        import pandas as pd

        shown = Games._of(as_written(self._batch)) if "tally" in self._batch.columns else self
        return pd.DataFrame({n: shown._field(n) for n in COLUMNS if n in shown._batch.columns})


for _name, _about in OPTIONAL_FIELDS.items():
    _doc = f"{_about.help.capitalize()}: a value for each game, or None if the log has none."
    setattr(Games, _name, property(partial(Games._field, name=_name), doc=_doc))


def picked(rows: Any, size: int) -> slice | Array:
    """From an index, a slice, a mask or an array of indices."""
    if isinstance(rows, tuple) and rows[1:] == (...,):  # as scikit-learn asks
        rows = rows[0]
    if isinstance(rows, slice):
        return rows
    rows = np.atleast_1d(rows) if np.size(rows) else np.empty(0, np.intp)
    return np.asarray(np.arange(size)[rows] if rows.dtype == bool else rows)


def _read_only(array: Array) -> Array:
    view = array.view()
    view.flags.writeable = False
    return view
