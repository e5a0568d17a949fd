"""A model's players, numbered as it first rated them, with their wins, draws and losses."""

import difflib
import threading
from typing import Any, NamedTuple

import numpy as np

from fastmelo._core.names import NameTable
from fastmelo._core.tally import count_games, invert, renumber
from fastmelo._core.text import Text
from fastmelo.arrays import Array, Codes
from fastmelo.errors import UnknownPlayerError, quoted
from fastmelo.games.batch import Batch
from fastmelo.games.players import DenseIds, Players, player_name
from fastmelo.models.rows import Rows


class Roster:
    def __init__(self) -> None:
        self.size = 0
        self.counts = Rows(3, np.uint32)
        self.last_played = Rows(1)
        self._table = NameTable()
        # After a fit the names are a plain list: hashing them waits for the first look-up.
        self._unindexed: Text | Codes | None = None
        self._indexing = threading.Lock()

    @property
    def table(self) -> NameTable:
        with self._indexing:
            if self._unindexed is not None:
                table = NameTable()
                table.reserve(self.size)
                table.add(self.text())
                if len(table) != self.size:
                    raise ValueError("the model names a player twice")
                self._table, self._unindexed = table, None
        return self._table

    def text(self, numbers: Array | None = None) -> Text:
        names = self._unindexed
        if isinstance(names, np.ndarray):
            return DenseIds(0).text(names if numbers is None else names.take(numbers))
        names = self._table.text() if names is None else names
        return names if numbers is None else names.take(numbers)

    def find(self, player: Any) -> int:
        """The player's number, or an error that suggests who was meant."""
        name = player_name(player)
        if (number := int(self.table.find(Text.of([name]))[0])) < 0:
            raise UnknownPlayerError(f"no player {quoted(name)}{self.suggestion(name)}")
        return number

    def suggestion(self, name: str) -> str:
        names, wanted = self.text().strings(), name.casefold()
        if len(names) > 20_000:  # few misspellings get both ends of a name wrong
            names = [n for n in names if n[:2].casefold() == wanted[:2] or n[-3:] == name[-3:]]
        folded = {other.casefold(): other for other in names[:50_000]}
        close = difflib.get_close_matches(wanted, folded, 3, 0.7)
        close = close or [other for other in folded if wanted in other][:3]
        return f"; did you mean {' or '.join(quoted(folded[c]) for c in close)}?" if close else ""

    def add(self, names: Text) -> Codes:
        """Numbers for these names, which may be known or new."""
        numbers = self.table.add(names)
        self.grow(len(self._table))
        return numbers

    def grow(self, size: int, likely: int = 0) -> None:
        self.counts.reserve(size, likely)
        self.last_played.reserve(size, likely)
        self.counts.array[self.size : size] = 0
        self.last_played.array[self.size : size] = np.nan
        self.size = size

    def name_all(self, players: Players | DenseIds, codes: Codes) -> None:
        """Give the players of a first fit their names."""
        self._unindexed = codes if isinstance(players, DenseIds) else _packed(players.text(codes))
        self.counts.trim(self.size)
        self.last_played.trim(self.size)

    def commit(self) -> None:
        self.counts.commit()
        self.last_played.commit()

    def roll_back(self, size: int) -> None:
        self.counts.roll_back()
        self.last_played.roll_back()
        self.table.truncate(size)
        self.size = size

    def snapshot(self) -> dict[str, Array]:
        names, offsets = self.text().pack()
        return {
            "names": names,
            "name_offsets": offsets,
            "counts": self.counts.array[: self.size],
            "last_played": self.last_played.array[: self.size],
        }

    @classmethod
    def restore(cls, arrays: dict[str, Array]) -> "Roster":
        roster, offsets = cls(), arrays["name_offsets"]
        roster._unindexed = Text(arrays["names"], offsets[:-1], offsets[1:])
        roster.size = size = len(offsets) - 1
        roster.counts = Rows.holding(arrays["counts"], (size, 3), np.uint32)
        roster.last_played = Rows.holding(arrays["last_played"], (size, 1))
        return roster


def _packed(names: Text) -> Text:
    data, offsets = names.pack()
    return Text(data, offsets[:-1], offsets[1:])


class Newcomers(NamedTuple):
    """Players first met in a batch, and where: twice the row, plus 1 for the second player."""

    batch: Batch
    places: Array

    def names(self) -> Text:
        return self.batch.names.players.text(self.batch.at_places("a", "b", self.places))

    def stated_ratings(self) -> Array | None:
        if not self.batch.columns.keys() >= {"rating_a", "rating_b"}:
            return None
        return self.batch.at_places("rating_a", "rating_b", self.places)


class Numbered(NamedTuple):
    a: Codes
    b: Codes
    newcomers: Newcomers  # numbered from `first` on
    first: int
    returning: Codes  # known before this pass, and first met in it now


class Intake:
    """One pass of a log into a roster."""

    def __init__(self, roster: Roster) -> None:
        self._roster = roster
        self._known = roster.size
        self._seen = Rows(1, np.int32)  # by code: the order in which this pass met it, from 1
        self._numbers = Rows(1, np.int32)  # in that order: the number in the roster
        self._met = 0
        self._players: Players | DenseIds | None = None

    def take(self, batch: Batch) -> Numbered:
        """Number the batch's players and count its results."""
        roster, first = self._roster, self._roster.size
        self._players = players = batch.names.players
        self._seen.reserve(len(players))
        a, b, places = renumber(batch.a, batch.b, self._seen.array[:, 0], self._met)
        met, self._met = self._met, self._met + len(places)
        returning = np.empty(0, np.int32)
        if not self._known:  # then the order met is the number, and no name need be looked up
            roster.grow(self._met, len(players))
        else:
            numbers = roster.add(Newcomers(batch, places).names())
            self._numbers.reserve(self._met)
            self._numbers.array[met : self._met, 0] = numbers
            a, b = self._numbers.array.take(a), self._numbers.array.take(b)
            returning, places = numbers[numbers < first], places[numbers >= first]
            roster.counts.keep(returning)
            roster.last_played.keep(returning)
        count_games(a, b, batch.score, batch.time, roster.counts.array, roster.last_played.array)
        return Numbered(a, b, Newcomers(batch, places), first, returning)

    def finish(self) -> None:
        if not self._known and self._players is not None:
            self._roster.name_all(self._players, invert(self._seen.array[:, 0], self._met))


def look_up(roster: Roster, batch: Batch) -> tuple[Codes, Codes, Newcomers]:
    """Numbers for the batch's players, changing nothing. Strangers follow the roster's last."""
    a, b, places = renumber(batch.a, batch.b, np.zeros(len(batch.names.players), np.int32), 0)
    numbers = roster.table.find(Newcomers(batch, places).names())
    unseen = np.flatnonzero(numbers < 0)
    numbers[unseen] = roster.size + np.arange(len(unseen))
    return numbers.take(a), numbers.take(b), Newcomers(batch, places[unseen])
