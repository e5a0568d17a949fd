"""A model's players, numbered as it first rated them, with their records and their groups."""

import difflib
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from fastmelo._core.engine.counts import count_games, roots
from fastmelo._core.text.column import Text
from fastmelo._core.text.names import NameTable
from fastmelo.arrays import Array, Codes
from fastmelo.errors import ModelFileError, UnknownPlayerError, a_few, quoted, warn
from fastmelo.games.batch import Batch, Newcomers, Numbering
from fastmelo.games.lineups import Lineups
from fastmelo.games.parse.names import DenseIds, NameCodes, player_name
from fastmelo.models.rows import Rows
from fastmelo.models.storage.saved import Saved
from fastmelo.parallel import Behind, in_order

RESULTS = np.dtype([("wins", np.uint32), ("draws", np.uint32), ("losses", np.uint32)])
_RECORD = np.dtype([("results", RESULTS), ("link", np.uint32)])  # `Record`, in the kernel
_COMPARED_NAMES = 20_000  # difflib takes about a second over this many
_CACHED_PLAYERS = 1 << 16  # with more, counting waits on memory, and is worth a thread
_NAMES_AT_ONCE = 1 << 20  # for each thread


class Players:
    def __init__(self) -> None:
        self.size = 0
        self.counts = Rows(_RECORD, np.uint32)
        self.last_played = Rows(np.float64)
        self._table = NameTable()
        # After a fit the names are a plain list: hashing them waits for the first look-up.
        self._unindexed: Text | Codes | None = None
        self._indexing = threading.Lock()

    @property
    def table(self) -> NameTable:
        with self._indexing:
            if self._unindexed is not None:
                table, names = NameTable(), self.text()
                table.reserve(self.size, len(names.pack()[0]))
                table.add(names)
                if len(table) != self.size:
                    raise ValueError("the model names a player twice")
                self._table, self._unindexed = table, None
        return self._table

    @property
    def results(self) -> Array:
        """Each player's wins, draws and losses."""
        return self.counts.array[: self.size, :3]

    @property
    def games(self) -> Array:
        wins, draws, losses = self.results.T
        return np.asarray(wins.astype(np.int64) + draws + losses)

    def components(self) -> Codes:
        """Each player's group of players linked by games, numbered as the groups first appear."""
        everyone = np.arange(self.size, dtype=np.int32)
        root, first = roots(everyone, self.counts.array), everyone.copy()
        np.minimum.at(first, root, everyone)
        first = first[root]
        return np.cumsum(first == everyone, dtype=np.int32)[first] - 1

    def warn_of_groups(self) -> None:
        if np.count_nonzero(self.counts.named["link"][: self.size]) >= self.size - 1:
            return
        playing = np.flatnonzero(self.games)
        sizes = np.bincount(groups := self.components()[playing])
        if (count := np.count_nonzero(sizes)) > 1:
            apart = playing[groups != sizes.argmax()]
            warn(
                f"the players fall into {count:,} groups that never meet, and ratings compare only"
                " within one; outside the largest are"
                f" {a_few(self.text(apart[:5]).strings(), of=len(apart))}"
            )

    def keep(self, numbers: Codes) -> None:
        """Within a transaction, remember all that games of these players can change."""
        self.counts.keep(np.concatenate((numbers, roots(numbers, self.counts.array))))
        self.last_played.keep(numbers)

    def text(self, numbers: Array | None = None) -> Text:
        names = self._unindexed
        if isinstance(names, np.ndarray):
            return DenseIds(0).text(names if numbers is None else names.take(numbers))
        names = self._table.text() if names is None else names
        return names if numbers is None else names.take(numbers)

    def column(self, numbers: Array) -> Any:
        """These players' names for pandas, where most of them occur many times."""
        import pandas as pd
        import pyarrow as pa

        data, offsets = self.text().pack()
        buffers = map(pa.py_buffer, (offsets.astype(np.int64), data))
        names = pa.LargeStringArray.from_buffers(self.size, *buffers)
        parts = np.array_split(numbers, len(numbers) // _NAMES_AT_ONCE + 1)
        return pd.array(pa.chunked_array(in_order(names.take, parts)), dtype="str")

    def number(self, player: Any) -> int:
        """-1 for a player who is not known."""
        return int(self.table.find(Text.of([player_name(player)]))[0])

    def find(self, player: Any) -> int:
        """The player's number, or an error that suggests who was meant."""
        name = player_name(player)
        if (number := self.number(name)) < 0:
            raise UnknownPlayerError(f"no player {quoted(name)}{self.suggestion(name)}")
        return number

    def suggestion(self, name: str) -> str:
        names, wanted = self.text().strings(), name.casefold()
        if len(names) > _COMPARED_NAMES:  # few misspellings get both ends of a name wrong
            names = [n for n in names if n[:2].casefold() == wanted[:2] or n[-3:] == name[-3:]]
        folded = {other.casefold(): other for other in names[: 2 * _COMPARED_NAMES]}
        close = difflib.get_close_matches(wanted, folded, 3, 0.7)
        close = close or [other for other in folded if wanted in other][:3]
        return f"; did you mean {' or '.join(quoted(folded[c]) for c in close)}?" if close else ""

    def add(self, names: Text) -> Codes:
        """Numbers for these names, which may be known or new."""
        numbers = self.table.add(names)
        self.grow(len(self._table))
        return numbers

    def rename(self, old: Any, new: Any) -> None:
        number, name = self.find(old), player_name(new)
        if self.number(name) not in (-1, number):
            raise ValueError(
                f"there is already a player {quoted(name)}; to merge them, refit with aliases="
            )
        names = self.text().strings()
        names[number] = name
        self._unindexed = Text.of(names)

    def grow(self, size: int, likely: int = 0) -> None:
        self.counts.reserve(size, likely)
        self.last_played.reserve(size, likely)
        self.counts.array[self.size : size] = 0
        self.last_played.array[self.size : size] = np.nan
        self.size = size

    def name_all(self, players: NameCodes | DenseIds, codes: Codes) -> None:
        """Give the players of a first fit their names."""
        self._unindexed = codes if isinstance(players, DenseIds) else _packed(players.text(codes))
        self.counts.trim(self.size)
        self.last_played.trim(self.size)

    def look_up(self, batch: Batch) -> tuple[Codes, Codes, Newcomers]:
        """Numbers for `batch.flat()`, changing nothing. Strangers follow the last."""
        a, b, places = Numbering().take(batch.flat())
        numbers = self.table.find(batch.newcomers(places).names())
        unseen = np.flatnonzero(numbers < 0)
        numbers[unseen] = self.size + np.arange(len(unseen))
        return numbers.take(a), numbers.take(b), batch.newcomers(places[unseen])

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """If the block fails, forget its newcomers and put back the counts that it kept."""
        size = self.size
        try:
            with self.counts.transaction(), self.last_played.transaction():
                yield
        except BaseException:
            self.table.truncate(size)
            self.size = size
            raise

    def snapshot(self) -> dict[str, Any]:
        names, offsets = self.text().pack()
        return {
            "players": self.size,
            "names": names,
            "name_offsets": offsets,
            "counts": self.counts.named["results"][: self.size].copy(),
            "components": self.components(),
            "last_played": self.last_played.named[: self.size],
        }

    @classmethod
    def restore(cls, saved: Saved) -> "Players":
        players = cls()
        players.size = size = saved.value("players", int)
        players._unindexed = saved.text("names", "name_offsets", size)
        records, groups = np.empty(size, _RECORD), saved.array("components", np.int32, size)
        if size and not 0 <= groups.min() <= groups.max() < size:
            raise ModelFileError("it is damaged: the field 'components' is out of range")
        root = np.empty(size, np.uint32)
        root[groups] = links = np.arange(1, size + 1, dtype=np.uint32)  # any member will do
        records["results"] = saved.array("counts", RESULTS, size)
        records["link"] = np.where(root[groups] == links, 0, root[groups])
        players.counts.hold(records)
        players.last_played.hold(saved.array("last_played", np.float64, size))
        return players


def _packed(names: Text) -> Text:
    data, offsets = names.pack()
    return Text(data, offsets[:-1], offsets[1:])


class Numbered(NamedTuple):
    """A batch, with a model's numbers for its players."""

    batch: Batch
    a: Codes
    b: Codes
    lineups: Lineups | None
    newcomers: Newcomers  # numbered from `first` on
    first: int
    returning: Codes  # known before this pass, and first met in it now


class _Translation:
    """From a log's codes to a model's numbers, each name being looked up once."""

    def __init__(self) -> None:
        self.in_log = Numbering()
        self._in_model = Rows(np.int32)

    def take(
        self, batch: Batch, look_up: Callable[[Text], Codes]
    ) -> tuple[Codes, Codes, Array, Codes]:
        """Both players' numbers; then the places and numbers of those first met in this batch."""
        met, (a, b, places) = self.in_log.size, self.in_log.take(batch.flat())
        numbers = look_up(batch.newcomers(places).names())
        self._in_model.reserve(self.in_log.size)
        self._in_model.named[met : self.in_log.size] = numbers
        return self._in_model.array.take(a), self._in_model.array.take(b), places, numbers


class Recognition:
    """One pass of a log that changes nothing. Each player not known at its start is negative."""

    def __init__(self, players: Players) -> None:
        self._players, self._known, self._strangers = players, players.size, 0
        self._translation = _Translation()

    def take(self, batch: Batch) -> Batch:
        return batch.numbered(*self._translation.take(batch, self._look_up)[:2])

    def _look_up(self, names: Text) -> Codes:
        numbers = self._players.table.find(names)
        unknown = np.flatnonzero((numbers < 0) | (numbers >= self._known))
        numbers[unknown] = -2 - self._strangers - np.arange(len(unknown))  # -1 is for nobody
        self._strangers += len(unknown)
        return numbers


class Enrolment:
    """One pass of a log into a model's players."""

    def __init__(self, players: Players) -> None:
        self._players, self._known = players, players.size
        self._translation = _Translation()
        self._names: NameCodes | DenseIds | None = None

    def take(self, batch: Batch, counting: Behind | None = None) -> Numbered:
        """Number the batch's players and count its results, in a large first fit on `counting`."""
        players, first, in_log = self._players, self._players.size, self._translation.in_log
        self._names, returning = batch.names.players, np.empty(0, np.int32)
        if not self._known:  # then the two numberings agree, and no name need be looked up
            a, b, places = in_log.take(batch.flat())
            if counting is not None and in_log.size > len(players.counts.array):
                counting.finish()  # the records are about to move
            players.grow(in_log.size, len(self._names))
        else:
            a, b, places, numbers = self._translation.take(batch, players.add)
            returning, places = numbers[numbers < first], places[numbers >= first]
            players.keep(returning)
        numbered = batch.numbered(a, b)
        a, b, lineups = numbered.a, numbered.b, numbered.lineups
        members = () if lineups is None else (lineups.starts, lineups.members)
        records = players.counts.array, players.last_played.array
        count = partial(count_games, a, b, batch.columns, *records, *members)
        if counting is None or self._known or players.size < _CACHED_PLAYERS:
            count()
        else:
            counting.call(count)
        return Numbered(batch, a, b, lineups, batch.newcomers(places), first, returning)

    def finish(self) -> None:
        if not self._known and self._names is not None:
            self._players.name_all(self._names, self._translation.in_log.codes())
