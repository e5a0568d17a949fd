"""Intervals for ratings and ranks, from resampling the log."""

from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from fastmelo._core.tally import renumber
from fastmelo.arrays import Array, Codes, Floats
from fastmelo.errors import ignoring_warnings
from fastmelo.games.batch import Batch
from fastmelo.games.games import Games
from fastmelo.io.stream import read_games
from fastmelo.models.base import PlayerModel
from fastmelo.models.batch_melo import BatchMElo
from fastmelo.models.blas import one_blas_thread
from fastmelo.models.bradley_terry import BradleyTerry
from fastmelo.models.estimator import PER_POINT, real, seed_of, whole
from fastmelo.models.rule import DEFAULT_RATING
from fastmelo.models.solver import MAX_EXACT_PLAYERS, Objective, Solution
from fastmelo.models.totals import PairCounter
from fastmelo.parallel import in_order

_TASK_GAMES = 1 << 19  # resamples go out in tasks of about this many games, whatever the threads
_SETTLED = 1e-5  # logits, or 0.002 points


def bootstrap(
    model: PlayerModel,
    games: Any,
    n_resamples: int = 1000,
    *,
    confidence: float = 0.95,
    random_state: int | None = 0,
    executor: Executor | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Each player's `rating` and `rank`, with `lower`, `upper`, `rank_lower` and `rank_upper`.

    Games are drawn with replacement and kept in time order. If the log has a `group` (name its
    column with `group=`), whole groups are drawn. The result is the same on any executor, and the
    model is not changed.
    """
    count, seed = whole("n_resamples", n_resamples, 2, 10**7), seed_of(random_state)
    tail = (1 - real("confidence", confidence, 0, 1)) / 2
    log = read_games(games, **options).sorted()
    fitted = model.clone().fit(log)
    if isinstance(fitted, BatchMElo):
        model = model.clone(k=fitted.k_)
    units = _units(log.batch)
    refit: Callable[[Array], Floats]
    if isinstance(fitted, BradleyTerry) and not getattr(fitted, "k_", 0):
        refit = _PairRefit.of(fitted, log, units)
    else:
        refit = partial(_refit, model.clone(), log.batch, log.a, log.b, units)
    step = int(np.clip(_TASK_GAMES // len(log), 1, 64))
    tasks = [(start, min(step, count - start)) for start in range(0, count, step)]
    with ignoring_warnings():
        draws = in_order(partial(_resample, refit, int(units.max()) + 1, seed), tasks, executor)
        ratings = np.vstack(list(draws))
    ranks = np.where(np.isnan(ratings), np.nan, _ranks(ratings))
    lower, upper = _quantiles(ratings, tail)
    best, worst = _quantiles(ranks, tail)
    table = pd.DataFrame(
        {"player": fitted.players_, "rating": fitted.ratings_, "lower": lower, "upper": upper}
    )
    table["rank"] = _ranks(fitted.ratings_[None])[0]
    table["rank_lower"] = np.nan_to_num(np.floor(best), nan=1).astype(int)
    table["rank_upper"] = np.nan_to_num(np.ceil(worst), nan=len(table)).astype(int)
    return table.sort_values("rank", ignore_index=True)


def _units(batch: Batch) -> Codes:
    """For each game, the number of what is drawn: its group, or the game itself."""
    rows = np.arange(len(batch), dtype=np.int32)
    if (groups := batch.columns.get("group")) is None:
        return rows
    labels = len(batch.names.labels)
    codes = np.where(groups < 0, labels + rows, groups)
    return renumber(codes, codes, np.zeros(labels + len(rows), np.int32), 0)[0]


def _quantiles(draws: Floats, tail: float) -> Floats:
    """Both tails of each column, leaving out NaN. `np.nanquantile` loops over columns in Python."""
    ordered, counts = np.sort(draws, axis=0), np.count_nonzero(~np.isnan(draws), axis=0)
    ends = np.full((2, draws.shape[1]), np.nan)
    for count in np.unique(counts[counts > 0]):
        alike = counts == count
        ends[:, alike] = np.quantile(ordered[:count, alike], [tail, 1 - tail], axis=0)
    return ends


def _ranks(ratings: Floats) -> Array:
    return np.argsort(np.argsort(-ratings, axis=1, kind="stable"), axis=1) + 1


def _resample(
    refit: Callable[[Array], Floats], units: int, seed: int, task: tuple[int, int]
) -> Floats:
    first, count = task
    draws = np.random.default_rng([seed, first]).integers(units, size=(count, units))
    return refit(np.array([np.bincount(drawn, minlength=units) for drawn in draws]))


def _refit(
    model: PlayerModel, batch: Batch, a: Codes, b: Codes, units: Codes, copies: Array
) -> Floats:
    """Ratings from a fit to each resample; NaN for a player that it leaves out."""
    size = int(max(a.max(), b.max())) + 1
    ratings = np.full((len(copies), size), np.nan)
    for resample, counts in zip(ratings, copies, strict=True):
        rows = np.repeat(np.arange(len(batch)), counts[units])
        drawn = Batch({"a": a[rows], "b": b[rows]}, batch.names)
        places = renumber(drawn.a, drawn.b, np.zeros(size, np.int32), 0)[2]
        players = drawn.at_places("a", "b", places)
        resample[players] = model.clone().fit(Games.of(batch.take(rows))).ratings_
    return ratings


@dataclass(frozen=True)
class _PairRefit:
    """Bradley-Terry on many resamples at once, by steps that reuse the full fit's curvature."""

    objective: Objective
    start: Solution
    games: sparse.csr_array  # what each unit adds to each pair's totals
    points: sparse.csr_array
    design: sparse.csr_array  # from the ratings and the advantage to each pair's logit
    inverse: Array | None

    @classmethod
    @one_blas_thread()
    def of(cls, model: BradleyTerry, log: Games, units: Codes) -> "_PairRefit":
        counter = PairCounter()
        entries = counter.add(counter.keys(log.batch, log.a, log.b), log.batch)
        totals = replace(counter.totals(), players=len(log.players))
        objective, kept = model.objective(totals), np.flatnonzero(totals.a != totals.b)
        weights = log.batch.columns.get("weight", np.ones(len(log)))
        games, points = (
            sparse.csr_array((w, (entries, units)))[kept] for w in (weights, weights * log.score)
        )
        start, design = objective.solve(), objective.design()
        inverse = None
        if totals.players <= MAX_EXACT_PLAYERS:
            inverse = np.linalg.inv(objective.hessian(start))
        return cls(objective, start, games, points, design, inverse)

    @one_blas_thread()
    def __call__(self, copies: Array) -> Floats:
        by_unit = np.ascontiguousarray(copies.T, float)
        games, points = self.games @ by_unit, self.points @ by_unit
        point, settled = self._step(games, points)
        ratings = point[:-1].T.copy()
        for resample in np.flatnonzero(~settled):  # too far from the full fit for its curvature
            objective = self.objective.with_totals(games[:, resample], points[:, resample])
            ratings[resample] = objective.solve(self.start, 1e-10).ratings
        ratings -= ratings.mean(axis=1, keepdims=True)
        return DEFAULT_RATING + ratings / PER_POINT

    def _step(self, games: Floats, points: Floats) -> tuple[Floats, Array]:
        first = np.append(self.start.ratings, self.start.advantage)
        point = np.repeat(first[:, None], games.shape[1], axis=1)
        moved = np.full(games.shape[1], np.inf)
        transposed, prior = self.design.T.tocsr(), self.objective.prior()[:, None]
        for _ in range(0 if self.inverse is None else 30):
            with np.errstate(all="ignore"):
                excess = games / (1 + np.exp(self.design @ -point)) - points
                gradient = transposed @ excess + prior * point
            gradient[-1] *= self.objective.learns_advantage
            step = self.inverse @ gradient
            point -= step
            if (moved := np.abs(step).max(axis=0)).max() < _SETTLED:
                break
        return point, moved < _SETTLED
