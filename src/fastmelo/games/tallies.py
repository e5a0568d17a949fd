"""Rows that count a pair's games, as weighted games and back.

A batch that came of them has the column `tally`: how many games each row stands for, or 0 for a row
that was a game of its own.
"""

import numpy as np

from fastmelo.arrays import Array
from fastmelo.errors import NO_ORDER, LogError
from fastmelo.games.batch import Batch
from fastmelo.games.fields import COUNT_FIELDS

_SCORES = np.array([1, 0.5, 0])  # of `COUNT_FIELDS`


def counts_of(batch: Batch) -> Array:
    """The wins, draws and losses of each row, before it is `spread`."""
    return np.column_stack([batch.columns[field] for field in COUNT_FIELDS])


def spread(batch: Batch) -> Batch:
    """A row for each count but 0. Rows that are games already stay as they are."""
    counts = counts_of(batch)
    kept = counts > 0
    kept[:, 0] |= ~kept.any(axis=1)
    rows, kinds = np.nonzero(kept)
    columns, tally = batch.take(rows).columns, counts[rows, kinds]
    columns["score"] = np.where(tally > 0, _SCORES[kinds], columns.get("score", np.nan))
    columns["weight"] = np.maximum(tally, 1) * columns.get("weight", 1)
    columns = {name: c for name, c in columns.items() if name not in (*COUNT_FIELDS, "listing")}
    return Batch(columns | {"tally": tally}, batch.names, batch.dated)


def as_written(batch: Batch) -> Batch:
    """With counts in place of scores if it came of any, so that it reads back as unordered."""
    if "tally" not in batch.columns:
        return batch
    if not np.isin(batch.score, _SCORES).all():
        raise LogError("counts of games and fractional scores cannot share a table; keep two")
    games = np.maximum(batch.columns["tally"], 1).astype(np.int64)
    columns = {name: c for name, c in batch.columns.items() if name not in ("score", "tally")}
    columns["weight"] = columns["weight"] / games
    for field, score in zip(COUNT_FIELDS, _SCORES, strict=True):
        columns[field] = games * (batch.score == score)
    return Batch(columns, batch.names, batch.dated)


def games_in(batch: Batch) -> int:
    """How many games its rows stand for."""
    tally = batch.columns.get("tally")
    return len(batch) if tally is None else int(np.maximum(tally, 1).sum())


def require_order(batch: Batch) -> None:
    if "tally" in batch.columns:
        raise LogError(NO_ORDER)
