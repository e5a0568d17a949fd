"""A log reduced to totals for each pair, which is all that an order-free fit needs."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from fastmelo._core.text.column import Text
from fastmelo._core.text.names import NameTable
from fastmelo.arrays import Array, Codes, Floats
from fastmelo.errors import LogError, a_few
from fastmelo.games.batch import Batch
from fastmelo.games.fields import EXTRA, HOME, NEUTRAL
from fastmelo.games.parse.names import Names
from fastmelo.models.batch import counting
from fastmelo.models.players import Enrolment, Players
from fastmelo.models.rows import GrowingTable, Rows
from fastmelo.parallel import Behind

FOLDS = 5  # of held-out games: each fit then sees most of the log
_FEW_PLAYERS = 1 << 13  # among more, pairs seldom meet twice, and looking them up is wasted


@dataclass(frozen=True)
class Totals:
    """Entries, each of one or more games of an ordered pair.

    Besides `a`, `b`, `games`, `points` and `neutral`, the columns are `drawn`, the sum of
    `score * (1 - score)`, and perhaps `fold`, `group`, `time` and covariates.
    """

    players: int
    columns: dict[str, Array]
    sided: bool  # whether an advantage can be learned: there are sides, and the first has lost

    @property
    def a(self) -> Codes:
        return self.columns["a"]

    @property
    def b(self) -> Codes:
        return self.columns["b"]

    @property
    def games(self) -> Floats:
        """Weighted."""
        return self.columns["games"]

    @property
    def points(self) -> Floats:
        """Of the first player."""
        return self.columns["points"]

    @property
    def home(self) -> Floats:
        return at_home(self.columns["neutral"])

    @property
    def covariates(self) -> dict[str, Floats]:
        return covariates_of(self.columns)

    def where(self, kept: Array) -> "Totals":
        return replace(self, columns={name: column[kept] for name, column in self.columns.items()})

    def with_covariates(self, names: tuple[str, ...]) -> "Totals":
        """These alone, in this order."""
        if lacking := [name for name in names if EXTRA + name not in self.columns]:
            raise LogError(
                f"these games have no column {a_few(lacking)}; give the table or file that has it"
            )
        plain = {
            name: column for name, column in self.columns.items() if not name.startswith(EXTRA)
        }
        return replace(self, columns=plain | {EXTRA + n: self.columns[EXTRA + n] for n in names})

    def merged(self) -> tuple["Totals", Array]:
        """One entry for each pair, venue and fold, and the one that each present entry joins."""
        if self.covariates:
            return self, np.arange(len(self.a))
        pairs = _Pairs()
        entries = pairs.add(self.columns)
        return replace(self, columns=pairs.columns()), entries


class _Pairs:
    """Sums in input order, so the totals do not depend on how the log is cut."""

    def __init__(self) -> None:
        self._table = NameTable()
        self._sums = Rows(np.complex128)  # games and points, added in one step
        self._drawn = Rows(np.float64)

    def add(self, columns: dict[str, Array]) -> Codes:
        """Returns each row's entry."""
        size = len(columns["a"])
        keys = np.zeros((size + 2, 3), np.int32)  # twelve bytes each, and room to read past them
        keys[:-2, 0], keys[:-2, 1] = columns["a"], columns["b"]
        keys[:-2, 2] = columns["neutral"] + 4 * columns.get("fold", 0)
        offsets = np.arange(0, 12 * size + 1, 12, dtype=np.int32)
        entries = self._table.add(Text(keys.view(np.uint8).ravel(), offsets[:-1], offsets[1:]))
        self._sums.reserve(len(self._table))
        self._drawn.reserve(len(self._table))
        amounts = np.empty(size, np.complex128)
        amounts.real, amounts.imag = columns["games"], columns["points"]
        np.add.at(self._sums.array[:, 0], entries, amounts)
        np.add.at(self._drawn.array[:, 0], entries, columns["drawn"])
        return entries

    def columns(self) -> dict[str, Array]:
        a, b, rest = self._table.text().pack()[0].view(np.int32).reshape(-1, 3).T.copy()
        sums = self._sums.array[: len(a), 0]
        return {
            "a": a,
            "b": b,
            "neutral": (rest & 3).astype(np.uint8),
            "fold": (rest >> 2).astype(np.uint8),
            "games": sums.real.copy(),
            "points": sums.imag.copy(),
            "drawn": self._drawn.array[: len(a), 0].copy(),
        }


class PairCounter:
    """Games that have a group, a covariate or one of the `kept` columns stay apart."""

    def __init__(self, folds: bool = False, kept: tuple[str, ...] = ()) -> None:
        self.players = Players()
        self.dated: bool | None = None
        self._folds, self._kept = folds, kept
        self._dealer = np.random.default_rng(0)
        self._pairs, self._merging = _Pairs(), not kept
        self._apart = GrowingTable()
        self._records = counting.Records()
        self._rows = 0
        self._has_sides = self._first_has_lost = False

    @property
    def games(self) -> int:
        return self._records.games

    @property
    def weights_count(self) -> bool:
        """Whether the games have weights, and those count as games."""
        return self._records.weights_count

    def count(self, batches: Iterable[Batch]) -> Totals:
        enrolment = Enrolment(self.players)
        with Behind() as behind:
            for batch in batches:
                games = enrolment.take(batch)
                behind.call(partial(self._add, batch.numbered(games.a, games.b), self.players.size))
                self.dated = self.dated if batch.time is None else batch.dated
        enrolment.finish()
        self._records.correct(self.players)
        columns = self._pairs.columns()
        if self._apart.size:
            if not self._folds:
                del columns["fold"]
            if len(columns["a"]):
                self._apart.add(columns)
            columns, self._apart = self._apart.columns(), GrowingTable()
        return Totals(self.players.size, columns, self._has_sides and self._first_has_lost)

    def _add(self, batch: Batch, players: int) -> None:
        self._has_sides |= "neutral" in batch.columns
        self._first_has_lost = self._first_has_lost or bool(batch.score.min() < 0.5)
        self._records.add(batch, players)
        rows, self._rows = self._rows, self._rows + len(batch)
        batch = self._in_folds(batch, rows) if self._folds else batch
        entries, merged = _entries(batch, ("fold", "group", *self._kept)), 0
        if self._merging and "group" not in batch.columns and not covariates_of(batch.columns):
            merged = len(batch)
            if players > _FEW_PLAYERS:
                merged = int(np.argmax(np.maximum(batch.a, batch.b) >= _FEW_PLAYERS))
                self._merging = False
            self._pairs.add(entries.take(slice(merged)).columns)
        if merged < len(batch):
            self._apart.add(entries.take(slice(merged, None)).columns)

    def _in_folds(self, batch: Batch, first: int) -> Batch:
        """A group stays whole. The games that a weight stands for are dealt out one by one."""
        units = np.arange(first, first + len(batch), dtype=np.uint64)
        groups = batch.columns.get("group", np.full(len(batch), -1))
        if groups.max() >= 0:
            labels = batch.names.labels.text(np.maximum(groups, 0)).hashes()
            units = np.where(groups >= 0, labels, units)
        # SplitMix64's multipliers, so that neighbouring games fall in unrelated folds.
        for multiplier in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):
            units = (units ^ (units >> np.uint64(29))) * np.uint64(multiplier)
        batch = batch.with_columns(fold=((units >> np.uint64(40)) % FOLDS).astype(np.uint8))
        if (weights := batch.columns.get("weight")) is None:
            return batch
        several = (weights > 1) & counting.are_counts(weights) & (groups < 0)
        shares = self._dealer.multinomial(weights[several].astype(np.int64), [1 / FOLDS] * FOLDS)
        copies = np.where(several, FOLDS, 1)
        batch, dealt = batch.take(np.repeat(np.arange(len(batch)), copies)), several.repeat(copies)
        batch.columns["weight"][dealt] = shares.ravel()
        batch.columns["fold"][dealt] = np.tile(np.arange(FOLDS), len(shares))
        return batch


def _entries(batch: Batch, kept: tuple[str, ...]) -> Batch:
    """An entry for each row."""
    given, score = batch.columns, batch.score
    games = (batch.a != batch.b).astype(float)  # a game against oneself says nothing
    drawn = score * (1 - score)
    if "weight" in given:
        games *= given["weight"]
        # The mean score of many games may hide wins and losses, so it is given their full noise.
        drawn *= (games <= 1) | (score == 0.5)
    columns = {
        "a": batch.a,
        "b": batch.b,
        "neutral": given["neutral"] if "neutral" in given else np.full(len(batch), HOME, np.uint8),
        "games": games,
        "points": score * games,
        "drawn": drawn * games,
    }
    others = {name: given[name] for name in given if name in kept or name.startswith(EXTRA)}
    return Batch(columns | others, Names())


def covariates_of(columns: dict[str, Array]) -> dict[str, Floats]:
    return {n.removeprefix(EXTRA): column for n, column in columns.items() if n.startswith(EXTRA)}


def at_home(venue: Array) -> Floats:
    """1 where the first player has the advantage."""
    return np.not_equal(venue, NEUTRAL).astype(float)
