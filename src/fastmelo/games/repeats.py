"""Rows of one log that have the same game id."""

import numpy as np

from fastmelo._core.engine.checksums import mix
from fastmelo.arrays import Array
from fastmelo.games.lineups import Lineups
from fastmelo.games.mirrors import from_either_side
from fastmelo.games.parse.names import Names
from fastmelo.games.parse.rejections import Reason, Rejections

REPEATED = Reason("repeated game")
SHARED_ID = Reason("two different games with the id", "game= must name a column that is unique")
_COMPARED = ("a", "b", "score", "time")


class Repeats:
    """The first row with an id is the game. Another is left out if it agrees, or is an error."""

    def __init__(self) -> None:
        self._first = np.zeros(0, np.uint64)  # by the id's code: a hash of its game, never 0

    def reject(self, columns: dict[str, Array], names: Names, rejections: Rejections) -> None:
        if (codes := len(names.labels)) > len(self._first):
            self._first = np.pad(self._first, (0, codes))
        hashes = np.zeros(rejections.size, np.uint64)
        compared = {name: columns[name] for name in _COMPARED if name in columns}
        if "a" in columns:
            game = from_either_side(columns["a"], columns["b"], columns["score"])
            compared |= zip(("a", "b", "score"), game, strict=True)
        if isinstance(lineups := columns.get("members"), Lineups) and len(lineups.members):
            sums = np.append(0, np.cumsum(lineups.members["player"], dtype=np.int64))
            compared["players"] = np.diff(sums[lineups.starts])
        for values in compared.values():
            mix(hashes, values.astype(float))
        hashes |= np.uint64(1)
        rows = np.arange(rejections.size) if (kept := rejections.kept()) is None else kept
        ids = columns["game"][rows]
        firsts = np.unique(ids, return_index=True)[1]
        firsts = firsts[self._first[ids[firsts]] == 0]
        self._first[ids[firsts]] = hashes[rows[firsts]]
        if len(again := np.delete(rows, firsts)):
            differ = self._first[columns["game"][again]] != hashes[again]
            shown = names.labels.text(np.maximum(columns["game"], 0))
            rejections.reject(again[differ], SHARED_ID, shown)
            rejections.reject(again, REPEATED)
