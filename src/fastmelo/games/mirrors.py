"""Logs of a team and its opponent, which may give each game twice: once from each side."""

import numpy as np

from fastmelo.arrays import Array
from fastmelo.errors import LogError
from fastmelo.games.batch import Batch
from fastmelo.games.results.tally import Listing
from fastmelo.games.tallies import counts_of

MIRRORED = "other side's row"
# Shares of the rows that could have a twin. A copy cut short leaves a few without; and without
# dates, rematches make twins by chance, so nothing less than all of them will do.
_NEARLY_ALL, _TOO_MANY = 0.9, 0.5
_NO_CHANCE = 3  # pairs whose counts all mirror each other


def from_either_side(a: Array, b: Array, score: Array) -> tuple[Array, Array, Array]:
    """The players and the score, the same whichever of the two is listed first."""
    own = np.where(a > b, 1 - score, score).round(9) + 0.0  # 1 - (1 - x) need not be x, nor 0 be -0
    return np.minimum(a, b), np.maximum(a, b), own


def second_sights(batch: Batch) -> Array:
    """A mask of the rows that repeat an earlier row's game from its other side."""
    a, b = batch.a, batch.b
    turned = a > b
    keys = list(from_either_side(a, b, batch.score))
    keys += [] if batch.time is None else [batch.time]
    again = _second_twins(keys, turned)
    could = int(np.count_nonzero(np.isin(b, a) & (a != b)))
    share = 2 * np.count_nonzero(again) / max(could, 1)
    if share >= (1 if batch.time is None else _NEARLY_ALL):
        return again
    if share > _TOO_MANY and (batch.time is not None or share > _NEARLY_ALL):
        raise LogError(
            f"{share:.0%} of the rows seem to give a game again from its other side, but not all;"
            " name the games' id with game=, or count every row with game=False"
        )
    return np.zeros(len(batch), bool)


def second_tallies(batch: Batch) -> Array:
    """The same, of rows that count games. One row is many games, so all must mirror, or none."""
    turned, counts = batch.a > batch.b, counts_of(batch)
    keys = [np.minimum(batch.a, batch.b), np.maximum(batch.a, batch.b)]
    keys += [] if batch.time is None else [batch.time]
    again = _second_twins([*keys, *np.where(turned[:, None], counts[:, ::-1], counts).T], turned)
    twins, could = (np.count_nonzero(rows) for rows in (again, _second_twins(keys, turned)))
    by_player = (batch.columns["listing"] == Listing.BY_PLAYER).any()
    if twins == could and (by_player or (twins >= _NO_CHANCE and counts[again].sum() > twins)):
        return again
    if twins > (0 if by_player else _TOO_MANY * could):
        remedy = "keep one row for each pair" if twins == could else "correct the others"
        raise LogError(
            f"{twins:,} of the {could:,} pairs that are listed from both sides have mirrored"
            f" counts; if those are the same games, {remedy}, or else count every row"
            " with game=False"
        )
    return np.zeros(len(batch), bool)


def _second_twins(keys: list[Array], turned: Array) -> Array:
    """Among rows with equal keys, the nth from one side is the twin of the nth from the other."""
    games = _groups(keys)
    return _occurrence(_groups([games, _occurrence(2 * games + turned)])) > 0


def _groups(keys: list[Array]) -> Array:
    """A number for each row, shared by those whose keys are all equal."""
    order = np.lexsort(keys)
    changes = np.logical_or.reduce([np.diff(key[order]) != 0 for key in keys])
    groups = np.empty(len(order), np.int64)
    groups[order] = np.append(0, np.cumsum(changes))
    return groups


def _occurrence(groups: Array) -> Array:
    """How many rows of its group stand before each row."""
    order = np.argsort(groups, kind="stable")
    counts = np.empty(len(order), np.int64)
    counts[order] = np.arange(len(order)) - np.searchsorted(groups[order], groups[order])
    return counts
