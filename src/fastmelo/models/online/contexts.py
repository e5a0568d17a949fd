"""A row for each player in each context that it has played in."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from fastmelo._core.engine.engine import CONTEXT_DTYPE
from fastmelo._core.text.column import Text
from fastmelo._core.text.names import NameTable
from fastmelo.arrays import Array, Codes, Floats
from fastmelo.errors import ModelFileError
from fastmelo.games.lineups import Lineups
from fastmelo.models.rows import Rows
from fastmelo.models.storage.saved import Saved

_PAIR = np.dtype([("player", np.int32), ("context", np.float64)])  # a context is its name's hash


class Contexts:
    """Row 0 stays blank, and stands for every pair that has not been seen."""

    def __init__(self) -> None:
        self.names, self._pairs = NameTable(), NameTable()
        self.rows = Rows(CONTEXT_DTYPE, np.float64)
        self.rows.reserve(1)
        self._unkept: Array | None = None  # in a transaction: which older rows it has not yet kept

    def find(self, a: Codes, b: Codes, contexts: Floats) -> dict[str, Floats]:
        """The columns that tell the kernel each game's two rows."""
        return self._columns(a, b, contexts, self._pairs.find)[0]

    def enter(
        self,
        a: Codes,
        b: Codes,
        contexts: Floats,
        names: Callable[[Array], Text],
        make_room: Callable[[int], None],
    ) -> dict[str, Floats]:
        """As `find`, for games about to be rated. `names` spells the contexts of some of them."""
        known = len(self._pairs)
        columns, games, rows = self._columns(a, b, contexts, self._pairs.add)
        if len(self._pairs) > known:
            self.names.add(names(games[np.flatnonzero(rows > known) // 2]))
        if len(self._pairs) >= len(self.rows.array):
            make_room(len(self._pairs) + 1)
        if self._unkept is not None:
            older = rows[rows < len(self._unkept)]
            self.rows.keep(older := older[self._unkept[older]])
            self._unkept[older] = False
        return columns

    @staticmethod
    def _columns(
        a: Codes, b: Codes, contexts: Floats, look_up: Callable[[Text], Codes]
    ) -> tuple[dict[str, Floats], Array, Codes]:
        """Also which games have a context, and the rows of their players in turn."""
        games = np.flatnonzero(~np.isnan(contexts))
        some = slice(None) if len(games) == len(a) else games
        pairs = np.empty((len(games), 2), _PAIR)
        pairs["player"][:, 0], pairs["player"][:, 1] = a[some], b[some]
        pairs["context"] = contexts[some, None]
        rows, both = look_up(_keys(pairs)) + 1, np.full((2, len(a)), np.nan)
        both[0, some], both[1, some] = rows[::2], rows[1::2]
        return {"context_a": both[0], "context_b": both[1]}, games, rows

    def table(self) -> tuple[Array, Array]:
        """Each pair's `player` and `context`, and its row."""
        return self._pairs.text().pack()[0].view(_PAIR), self.rows.named[1 : len(self._pairs) + 1]

    @contextmanager
    def transaction(self) -> Iterator[None]:
        names, pairs = len(self.names), len(self._pairs)
        self._unkept = np.ones(pairs + 1, bool)
        try:
            with self.rows.transaction():
                yield
        except BaseException:
            self.rows.array[pairs + 1 : len(self._pairs) + 1] = 0
            self.names.truncate(names)
            self._pairs.truncate(pairs)
            raise
        finally:
            self._unkept = None

    def snapshot(self) -> dict[str, Any]:
        names, offsets = self.names.text().pack()
        return {
            "contexts": len(self.names),
            "context_names": names,
            "context_offsets": offsets,
            "context_pair_count": len(self._pairs),
            "context_pairs": self.table()[0],
            "context_rows": self.rows.named[: len(self._pairs) + 1],
        }

    def restore(self, saved: Saved) -> None:
        size = saved.value("context_pair_count", int)
        self.names.add(saved.text("context_names", "context_offsets", saved.value("contexts", int)))
        self._pairs.add(_keys(saved.array("context_pairs", _PAIR, size)))
        self.rows.hold(saved.array("context_rows", CONTEXT_DTYPE, size + 1))
        if len(self._pairs) != size:
            raise ModelFileError("it is damaged: the field 'context_pairs' repeats itself")


def of_duels(contexts: Floats, lineups: Lineups | None) -> Floats:
    """Contexts are learned only from games of two single players."""
    return contexts if lineups is None else np.where(lineups.sizes == 2, contexts, np.nan)


def _keys(pairs: Array) -> Text:
    offsets = np.arange(0, pairs.nbytes + 1, _PAIR.itemsize, dtype=np.int32)
    return Text(pairs.ravel().view(np.uint8), offsets[:-1], offsets[1:])
