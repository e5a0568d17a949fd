"""Reading the columns that count a pair's wins, draws and losses."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from fastmelo.arrays import Array, Floats
from fastmelo.errors import quoted
from fastmelo.games.columns import Column, Columns
from fastmelo.games.fields import COUNT_FIELDS
from fastmelo.games.parse.numbers import MAX_AMOUNT, MISSING, number, read_optional, read_values
from fastmelo.games.parse.rejections import SKIP_REMEDY, Reason, Rejections
from fastmelo.games.results.spellings import UNPLAYED

NO_GAMES = Reason("no games")


class Listing(IntEnum):
    """Whether a table may give a pair's games again from the other side."""

    ONCE = 0  # as where the first player is at home
    PERHAPS_TWICE = 1
    BY_PLAYER = 2  # a player and its opponent


@dataclass(frozen=True)
class Tally:
    """The result of a log whose rows count games."""

    sources: Mapping[str, str]  # by field
    total: str | None = None  # a column that the counts must add up to
    blank_draws: bool = False  # the column of draws has a blank where it means 0
    listing: Listing = Listing.ONCE

    @property
    def columns(self) -> list[str]:
        return [*self.sources.values(), *([] if self.total is None else [self.total])]

    def read(self, table: Columns, rejections: Rejections) -> dict[str, Array]:
        """Each of the three counts, and the listing."""
        counts = {f: _read_counts(table[n], n, rejections) for f, n in self.sources.items()}
        rejections.reject(np.logical_and.reduce(np.isnan([*counts.values()])), UNPLAYED)
        games = np.nansum(list(counts.values()), axis=0)
        total = np.full_like(games, np.nan)
        if self.total is not None:
            total = read_optional(table[self.total])
        for field, name in self.sources.items():
            if field != "draws" or not self.blank_draws:
                remedy = f"write a number under {quoted(name)}, 0 if there were none; {SKIP_REMEDY}"
                unknown = np.isnan(counts[field]) & (games != total)
                rejections.reject(unknown, Reason("missing count", remedy))
        if self.total is not None:
            remedy = f"{quoted(self.total)} must be the sum of the row's counts; {SKIP_REMEDY}"
            wrong = Reason("wrong total", remedy)
            rejections.reject(np.abs(games - total) > 0, wrong, table[self.total])
        rejections.reject(games == 0, NO_GAMES)
        found = {f: np.nan_to_num(counts.get(f, np.zeros_like(games))) for f in COUNT_FIELDS}
        return found | {"listing": np.full(len(games), self.listing, np.uint8)}


def _read_counts(column: Column, name: str, rejections: Rejections) -> Floats:
    """NaN where blank."""
    remedy = f"expected a whole number from 0 to 1e9 under {quoted(name)}; {SKIP_REMEDY}"
    bad = Reason("unreadable count", remedy)

    def understand(spelling: str) -> float | Reason:
        if spelling in MISSING:
            return math.nan
        return bad if (count := number(spelling)) is None else count

    counts = read_values(column, understand, rejections)
    unfit = (counts < 0) | (counts > MAX_AMOUNT) | (np.floor(counts) < counts)
    rejections.reject(unfit, bad, column)
    counts[unfit] = 0
    return counts
