"""A whole log in memory."""

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from fastmelo._core.tally import renumber
from fastmelo.arrays import Array, Codes, Floats
from fastmelo.games.assembly import Assembly
from fastmelo.games.batch import LABEL_FIELDS, NEUTRAL, Batch, concatenate
from fastmelo.games.plan import Plan
from fastmelo.games.results import choose_reading
from fastmelo.games.table import Table
from fastmelo.games.times import shown_times

if TYPE_CHECKING:
    import pandas as pd

OPTIONAL_FIELDS = ("time", "weight", "neutral", "margin", "season", "group", "rating_a", "rating_b")


class Games:
    """A validated, read-only, columnar log, in input order.

    Parameters
    ----------
    a, b : array-like of names or integer ids
        The first and the second player.
    score : array-like
        The first player's score, from 0 to 1, or any spelling that a file may use.
    time, weight, neutral, margin, season, group, rating_a, rating_b : array-like, optional
        A value for each game, or one for all. Giving `neutral` says that the log has sides:
        wherever it is false, the first player is at home or moves first. A field that was not
        given reads as None.

    Examples
    --------
    >>> games = Games(["ann", "bo"], ["bo", "cy"], ["1-0", "1/2-1/2"])
    >>> games.players[games.b].tolist(), games.score.tolist()
    (['bo', 'cy'], [1.0, 0.5])
    """

    batch: Batch
    _skipped: dict[str, int]

    def __init__(
        self,
        a: Any,
        b: Any,
        score: Any,
        *,
        time: Any = None,
        weight: Any = None,
        neutral: Any = None,
        margin: Any = None,
        season: Any = None,
        group: Any = None,
        rating_a: Any = None,
        rating_b: Any = None,
    ) -> None:
        extras = (time, weight, neutral, margin, season, group, rating_a, rating_b)
        table = Table({"a": a, "b": b, "score": score})
        for name, values in zip(OPTIONAL_FIELDS, extras, strict=True):
            if values is not None:
                table.add(name, values)
        headers = ("score", "a", "b")
        results, first, second = map(table.sample, headers)
        reading, _ = choose_reading(headers, results, first, second, strict=True)
        plan = Plan({name: name for name in table.header}, reading)
        assembly = Assembly(table.names_for(plan))
        self.batch = concatenate(list(assembly.batches([table.drafts(plan, assembly.names)])))
        self._skipped = dict(assembly.report.skipped)
        assembly.warn_of_case_variants()

    @classmethod
    def of(cls, batch: Batch, skipped: Mapping[str, int] | None = None) -> Self:
        """Wrap a batch that is already valid."""
        games = cls.__new__(cls)
        games.batch, games._skipped = batch, dict(skipped or {})
        return games

    def __len__(self) -> int:
        return len(self.batch)

    def __repr__(self) -> str:
        return f"<Games: {len(self):,} games of {len(self._numbered[2]):,} players>"

    def __getitem__(self, rows: Any) -> "Games":
        """The games at an index, a slice, a mask or an array of indices."""
        if isinstance(rows, tuple) and rows[1:] == (...,):  # as scikit-learn asks
            rows = rows[0]
        if not isinstance(rows, slice):
            rows = np.atleast_1d(rows) if np.size(rows) else np.empty(0, np.intp)
            if rows.dtype == bool:
                rows = np.arange(len(self))[rows]
        return Games.of(self.batch.take(rows))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        """The pairs of names. Without this, NumPy would index a game into itself for ever."""
        return np.asarray(self.players[np.column_stack((self.a, self.b))], dtype)

    @property
    def shape(self) -> tuple[int, int]:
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
        batch = self.batch
        a, b, firsts = renumber(batch.a, batch.b, np.zeros(len(batch.names.players), np.int32), 0)
        return a, b, batch.at_places("a", "b", firsts)

    @cached_property
    def players(self) -> Array:
        """The names, in order of first appearance."""
        names = self.batch.names.players.text(self._numbered[2]).strings()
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
        return _read_only(self.batch.score)

    def _field(self, name: str) -> Array | None:
        column = self.batch.columns.get(name)
        if column is None:
            return None
        if name == "time":
            column = shown_times(column, self.batch.dated)
        elif name == "neutral":
            column = column == NEUTRAL
        elif name in LABEL_FIELDS:
            column = np.array([*self.batch.names.labels.text().strings(), None], object)[column]
        return _read_only(column)

    time = property(lambda self: self._field("time"), doc="datetime64, or a plain index.")
    weight = property(lambda self: self._field("weight"))
    neutral = property(lambda self: self._field("neutral"), doc="None if the log has no sides.")
    margin = property(lambda self: self._field("margin"), doc="The absolute gap in points.")
    season = property(lambda self: self._field("season"))
    group = property(lambda self: self._field("group"))
    rating_a = property(lambda self: self._field("rating_a"), doc="NaN where unknown.")
    rating_b = property(lambda self: self._field("rating_b"), doc="NaN where unknown.")

    def sorted(self) -> "Games":
        """The games in time order, ties as they were."""
        return Games.of(self.batch.sorted(), self._skipped)

    def to_frame(self) -> "pd.DataFrame":
        """A pandas DataFrame with names, which reads back as the same log."""
        import pandas as pd

        columns = {"a": self.players[self.a], "b": self.players[self.b], "score": self.score}
        fields = {name: self._field(name) for name in (*OPTIONAL_FIELDS, "tiebreak")}
        return pd.DataFrame(columns | {k: v for k, v in fields.items() if v is not None})


def _read_only(array: Array) -> Array:
    view = array.view()
    view.flags.writeable = False
    return view
