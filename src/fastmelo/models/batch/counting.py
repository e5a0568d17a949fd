"""Weights that count games: where order is nothing, a row of weight 900 is 900 games."""

import numpy as np

from fastmelo.arrays import Array, Floats
from fastmelo.games.batch import Batch
from fastmelo.models.players import Players
from fastmelo.models.rows import Rows

_MOST_GAMES = 2**32 - 1  # that a player's record can hold


def are_counts(weights: Floats) -> Array:
    return np.asarray((weights == np.floor(weights)) & (weights <= _MOST_GAMES))


def counts_of(batch: Batch) -> Array | None:
    """The games in each row, if the rows have weights and all are whole."""
    weights = batch.columns.get("weight")
    return weights.astype(np.int64) if weights is not None and are_counts(weights).all() else None


def add_results(results: Array, a: Array, b: Array, score: Floats, games: Array | int) -> None:
    """To rows of wins, draws and losses."""
    kind, flat = 1 - (score > 0.5).view(np.int8) + (score < 0.5), results.reshape(-1)
    amounts = np.asarray(games, results.dtype)
    np.add.at(flat, 3 * a.astype(np.intp) + kind, amounts)
    np.add.at(flat, 3 * b.astype(np.intp) + (2 - kind), amounts)


class Records:
    """What weights add to the records, which count a row once unless its weight is 0."""

    def __init__(self) -> None:
        self._further = Rows((np.int64, 3), np.int64)
        self._rows = self._counted = 0
        self._whole = True

    @property
    def weights_count(self) -> bool:
        return self._whole and len(self._further.array) > 0 and self._counted <= _MOST_GAMES

    @property
    def games(self) -> int:
        return self._counted if self.weights_count else self._rows

    def add(self, batch: Batch, players: int) -> None:
        self._rows += len(batch)
        if (counts := counts_of(batch)) is None:
            self._whole &= "weight" not in batch.columns
            self._counted += len(batch)
            return
        self._counted += int(counts.sum())
        self._further.reserve(players)
        add_results(self._further.array, batch.a, batch.b, batch.score, np.maximum(counts - 1, 0))

    def correct(self, players: Players) -> None:
        if self.weights_count:
            self._further.reserve(players.size)
            players.results[:] += self._further.array[: players.size].astype(np.uint32)
