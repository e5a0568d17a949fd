"""Every player's rating through time, as `WholeHistory` has fitted it. In logits."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import expit

from fastmelo._core.batch.chains import locate
from fastmelo.arrays import Array, Codes, Floats
from fastmelo.errors import ModelFileError
from fastmelo.games.batch import Batch, Newcomers
from fastmelo.games.fields import HOME
from fastmelo.games.parse.dates import DAY
from fastmelo.models.batch.base import BatchFit, in_points
from fastmelo.models.batch.pair_totals import at_home
from fastmelo.models.players import Players
from fastmelo.models.storage.saved import Saved


def ticks_of(times: Floats, dated: bool | None) -> Floats:
    """Times in the units of the drift: whole days, or an index as it is."""
    return np.floor(times / DAY) if dated else times


def tempered(logits: Floats, variances: Floats) -> Floats:
    """The logit of the Elo curve's mean over a normal error, by the probit approximation."""
    return np.asarray(logits / np.sqrt(1 + np.pi / 8 * variances))


@dataclass(frozen=True)
class Curves(BatchFit):
    """A player has a node for each tick at which it played; with no times, for each game."""

    starts: Codes  # each player's first node, and the end of the last
    ticks: Floats  # with no times, the number of the game
    ratings: Floats
    variances: Array  # of single precision
    results: Array  # each node's wins, draws and losses
    drift: float  # the variance that a tick adds
    now: float = np.inf  # the tick that `estimates` speaks of

    def estimates(self, numbers: Codes) -> Floats:
        ratings, variances = self.at(numbers, np.full(len(numbers), self.now), widening=False)
        return in_points(ratings, np.sqrt(variances))

    def at(self, numbers: Codes, ticks: Floats, widening: bool = True) -> tuple[Floats, Floats]:
        """Ratings and variances: straight between nodes, and level beyond the first and last."""
        later = locate(self.starts, self.ticks, numbers, ticks)
        left = np.maximum(later - 1, self.starts[numbers])
        right = np.minimum(later, self.starts[numbers + 1] - 1)
        since, gap = ticks - self.ticks[left], self.ticks[right] - self.ticks[left]
        share = np.divide(since, gap, out=np.zeros(len(gap)), where=gap > 0)
        ratings, variances = (
            values[left] + share * (values[right] - values[left])
            for values in (self.ratings, self.variances)
        )
        if self.dated is not None:
            beyond = np.where((gap == 0) & np.isfinite(since), np.abs(since), 0) * widening
            variances += self.drift * (share * (1 - share) * gap + beyond)
        return ratings, variances

    def expect(
        self,
        batch: Batch,
        a: Codes,
        b: Codes,
        strangers: Newcomers,
        draws: Floats | None = None,
        estimates: Floats | None = None,
    ) -> Floats:
        timed = batch.time is not None and self.dated is not None
        ticks = ticks_of(batch.columns["time"], self.dated) if timed else np.full(len(a), np.inf)
        sides = np.concatenate((a, b))
        unseen = sides >= self.players.size
        ratings, variances = self.at(np.where(unseen, 0, sides), np.tile(ticks, 2))
        if strangers.size:  # a stranger is anyone from the field, as it first came
            firsts = self.ratings[self.starts[:-1]]
            ratings[unseen], variances[unseen] = firsts.mean(), firsts.var()
        if estimates is not None:
            estimates[:] = in_points(ratings, np.sqrt(variances)).reshape(2, -1, 2).swapaxes(0, 1)
        home = at_home(batch.columns.get("neutral", np.array(HOME)))
        logits = ratings[: len(a)] - ratings[len(a) :] + self.advantage * home
        return np.asarray(expit(tempered(logits, variances[: len(a)] + variances[len(a) :])))

    def times(self, nodes: Array) -> Floats:
        """In the units of the log."""
        return self.ticks[nodes] * (DAY if self.dated else 1)

    def until(self, tick: float) -> "Curves":
        """With the records as they stood at the end of this tick."""
        size, played = self.players.size, self.ticks <= tick
        players = Players.restore(Saved(self.players.snapshot()))
        for kind, counts in enumerate(self.results.T):
            players.results[:, kind] = np.add.reduceat(counts * played, self.starts[:-1])
        if self.dated is not None:
            nodes = np.add.reduceat(played, self.starts[:-1], dtype=np.intp)
            last = self.times(self.starts[:-1] + nodes - 1)
            players.last_played.named[:size] = np.where(nodes > 0, last, np.nan)
        return replace(self, players=players, now=tick)

    def peaks(self) -> Array:
        """Each player's highest node; the first, if several are level."""
        highest = np.maximum.reduceat(self.ratings, self.starts[:-1])
        nodes = np.flatnonzero(self.ratings == highest.repeat(np.diff(self.starts)))
        return nodes[np.searchsorted(nodes, self.starts[:-1])]

    def snapshot(self) -> dict[str, Any]:
        names = "starts", "ticks", "ratings", "variances", "results", "drift"
        return super().snapshot() | {name: getattr(self, name) for name in names}

    @classmethod
    def restore(cls, saved: Saved) -> "Curves":
        starts = saved.array("starts", np.int32, saved.value("players", int) + 1)
        if starts[0] or (np.diff(starts.astype(np.int64)) < 1).any():
            raise ModelFileError("it is damaged: the field 'starts' is out of order")
        size = int(starts[-1])
        return cls(
            **cls.saved_facts(saved),
            starts=starts,
            ticks=saved.array("ticks", float, size),
            ratings=saved.array("ratings", float, size),
            variances=saved.array("variances", np.float32, size),
            results=saved.array("results", np.uint32, size, 3),
            drift=saved.value("drift", float),
        )
