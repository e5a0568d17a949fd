"""A log that states ratings, reduced in one pass to what `NoisyElo` and `calibration` need."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from fastmelo._core.bins import bin_ratings
from fastmelo.arrays import Array, Floats
from fastmelo.errors import LogError
from fastmelo.games.batch import Batch, concatenate
from fastmelo.games.games import Games
from fastmelo.games.players import Names
from fastmelo.games.results import Spelled, squeezed
from fastmelo.games.table import Table
from fastmelo.games.values import RATING_RANGE, read_flags, read_ratings
from fastmelo.games.verdicts import Verdicts
from fastmelo.io import layouts
from fastmelo.io.memory import columns_of_frame
from fastmelo.io.options import Options
from fastmelo.io.paths import is_file
from fastmelo.io.planning import Header, find_players
from fastmelo.io.stream import GameStream, open_log
from fastmelo.models.leak import SAMPLE_GAMES, refuse_leak
from fastmelo.parallel import in_order

LEVEL_STEP = 100.0  # the mean of two ratings is binned this finely, and their gap to a point
MAX_GAP = int(RATING_RANGE[1] - RATING_RANGE[0]) + 1
_STEP_ROWS = 1 << 17


def bare_ratings(X: Any, options: dict[str, Any]) -> dict[str, Any] | None:
    """The columns of a table that has ratings but names no players; None for any other log."""
    several = isinstance(X, list | tuple) and len(X) > 0 and is_file(X[0])
    if several or is_file(X) or isinstance(X, Games | GameStream):
        return None
    if (columns := columns_of_frame(X)) is None:
        try:
            pairs = np.asarray(X, float) if len(X) else np.empty((0, 2))
        except (TypeError, ValueError):
            pairs = np.empty(0)
        if pairs.ndim != 2 or pairs.shape[1] != 2:
            raise LogError("expected a log that states ratings, or pairs of ratings [(a, b), ...]")
        return {"rating_a": pairs[:, 0], "rating_b": pairs[:, 1]}
    header = Header(columns)
    if find_players(header, Options.of(options)):
        return None
    named = options.get("rating_a", ""), options.get("rating_b", "")
    pair = next(filter(None, (header.pair(*p) for p in (named, *layouts.RATINGS))), None)
    if pair is None and len(columns) != 2:
        raise LogError(f"no two columns of ratings among {header}; use rating_a= and rating_b=")
    found = dict(zip(("rating_a", "rating_b"), pair or columns, strict=True))
    results = (options.get("score"), *layouts.RESULTS)
    found["score"] = next(filter(None, map(header.find, results)), "")
    found["neutral"] = next((name for name in columns if squeezed(name) == "neutral"), "")
    return {field: columns[name] for field, name in found.items() if name}


def rated_batches(X: Any, y: Any, options: dict[str, Any]) -> Iterator[Batch]:
    """Batches with both ratings, NaN where unknown, and with players if the log names them."""
    if (columns := bare_ratings(X, options)) is None:
        log = open_log(X, y, options, unused=("margin", "season", "group"))
        for batch in log.batches():
            if not batch.columns.keys() >= {"rating_a", "rating_b"}:
                raise LogError("the log states no ratings; name them with rating_a= and rating_b=")
            yield batch
        return
    if y is None and "score" not in columns:
        raise LogError("the games have no results: pass the first player's scores as y")
    table, names = Table(columns | ({} if y is None else {"score": y})), Names()

    def read(start: int) -> Batch:
        raw = {name: table.slice(name, start, start + _STEP_ROWS) for name in table.header}
        verdicts = Verdicts(len(raw["score"]))
        found = {name: read_ratings(raw[name]) for name in ("rating_a", "rating_b")}
        found["score"] = Spelled({}, y is None).read(
            raw["score"], raw["score"], raw["score"], verdicts
        )
        if "neutral" in raw:
            found["neutral"] = read_flags(raw["neutral"], verdicts)
        if verdicts.fault:
            raise LogError(
                f"row {start + verdicts.fault[0]}: {verdicts.fault[1].partition(';')[0]}"
            )
        batch, kept = Batch(found, names), verdicts.kept()
        return batch if kept is None else batch.take(kept)

    yield from in_order(read, range(0, table.size, _STEP_ROWS))


class Cells(NamedTuple):
    """The bins that hold games."""

    level: Array
    gap: Array
    home: Array
    games: Floats
    points: Floats


@dataclass
class RatedGames:
    by_level: bool = False
    games: int = 0  # with both ratings known
    unknown: int = 0
    moments: Floats = field(
        default_factory=lambda: np.zeros(3)
    )  # count, sum and squares, about 1500

    def __post_init__(self) -> None:
        levels = int(RATING_RANGE[1] / LEVEL_STEP) + 2 if self.by_level else 1
        self._bins: Array = np.zeros((2, levels, 2 * MAX_GAP + 2, 2))

    def count(self, batches: Iterable[Batch]) -> "RatedGames":
        sample: list[Batch] = []
        for batch in batches:
            if sum(map(len, sample)) < SAMPLE_GAMES:
                sample.append(batch)
            columns = batch.columns
            known = bin_ratings(
                columns["rating_a"],
                columns["rating_b"],
                batch.score,
                columns.get("weight"),
                columns.get("neutral"),
                LEVEL_STEP,
                self._bins,
                self.moments,
            )
            self.games, self.unknown = self.games + known, self.unknown + len(batch) - known
        if not self.moments[0]:
            low, high = RATING_RANGE
            raise LogError(f"no game states both ratings (they must be from {low:g} to {high:g})")
        refuse_leak(concatenate(sample).take(slice(SAMPLE_GAMES)))
        return self

    @property
    def mean(self) -> float:
        return float(1500 + self.moments[1] / self.moments[0])

    @property
    def variance(self) -> float:
        return max(float(self.moments[2] / self.moments[0]) - (self.mean - 1500) ** 2, 0.0)

    def cells(self) -> Cells:
        neutral, level, gap = np.nonzero(self._bins[..., 0])
        games, points = self._bins[neutral, level, gap].T
        levels = level * LEVEL_STEP if self.by_level else np.full(len(gap), self.mean)
        return Cells(levels, gap - float(MAX_GAP), 1.0 - neutral, games, points)
