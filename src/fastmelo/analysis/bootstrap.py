"""Intervals for ratings and ranks, from resampling the log."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Unpack

import numpy as np
import pandas as pd
from scipy import sparse

from fastmelo.arrays import Array, Codes, Floats
from fastmelo.errors import ignoring_warnings
from fastmelo.games.batch import Batch
from fastmelo.games.games import Games
from fastmelo.io.options import ReadOptions
from fastmelo.io.stream import open_log, read_games
from fastmelo.models.base import PlayerModel
from fastmelo.models.batch.batch_melo import BatchMElo
from fastmelo.models.batch.bradley_terry import BradleyTerry
from fastmelo.models.batch.pair_totals import PairCounter
from fastmelo.models.batch.solver import MAX_EXACT_PLAYERS, Objective, Solution
from fastmelo.models.blas import one_blas_thread
from fastmelo.models.estimator import fields_used
from fastmelo.models.parameters import DEFAULT_RATING, PER_POINT, real, seed_of, whole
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
    **options: Unpack[ReadOptions],
) -> pd.DataFrame:
    """Find intervals for ratings and ranks by resampling the log.

    Games are drawn with replacement and kept in time order. If the log has a `group` (name its
    column with `group=`), whole groups are drawn.

    Parameters
    ----------
    model : model
        It is not changed.
    games : log
        Anything that `read_games` takes.
    n_resamples : int
        How many logs to draw.
    confidence : float
        The share of resamples that each interval holds.
    random_state : int, optional
        Seeds the draws.
    **options
        See `ReadOptions`. The resamples run on its `executor`, with the same result on any.

    Returns
    -------
    DataFrame
        In the order of the leaderboard: `player`, `rating`, `lower`, `upper`, `rank`, `rank_lower`,
        `rank_upper` and `status`. Only ranked players have ranks.

    Examples
    --------
    >>> import fastmelo as fm
    >>> table = fm.bootstrap(fm.BradleyTerry(), fm.datasets.league(2000, 10), 100)
    >>> bool((table.lower < table.rating).all())
    True
    """
    count, seed = whole("n_resamples", n_resamples, 2, 10**7), seed_of(random_state)
    tail = (1 - real("confidence", confidence, 0, 1)) / 2
    executor = options.pop("executor", None)
    given = open_log(games, None, options, uses=(*fields_used([model]), "group")).games()
    log = read_games(given, game=False).sorted()  # a resample repeats ids
    fitted = model.clone().fit(log)
    if isinstance(fitted, BatchMElo):
        model = model.clone(k=fitted.k_)
    units = _units(log._batch)
    refit: Callable[[Array], Floats]
    if isinstance(fitted, BradleyTerry) and not getattr(fitted, "k_", 0):
        refit = _PairRefit.of(fitted, log, units)
    else:
        refit = partial(_refit, model.clone(), log._batch, log.a, log.b, units)
    step = int(np.clip(_TASK_GAMES // len(log), 1, 64))
    tasks = [(start, min(step, count - start)) for start in range(0, count, step)]
    with ignoring_warnings():
        draws = in_order(partial(_resample, refit, int(units.max()) + 1, seed), tasks, executor)
        ratings = np.vstack(list(draws))
    table = fitted.leaderboard()[["player", "rating", "rank", "status"]]
    ratings = ratings[:, pd.Index(fitted.players_).get_indexer(pd.Index(table["player"]))]
    ranked = ratings[:, : table["rank"].count()]  # they are listed first
    best, worst = _quantiles(np.where(np.isnan(ranked), np.nan, _ranks(ranked)), tail)
    for at, name, values in zip((2, 3), ("lower", "upper"), _quantiles(ratings, tail), strict=True):
        table.insert(at, name, values)
    table.insert(5, "rank_lower", pd.Series(np.nan_to_num(np.floor(best), nan=1), dtype="Int64"))
    worst = np.nan_to_num(np.ceil(worst), nan=len(worst))
    table.insert(6, "rank_upper", pd.Series(worst, dtype="Int64"))
    return table


def _units(batch: Batch) -> Codes:
    """For each game, the number of what is drawn: its group, or the game itself."""
    rows = np.arange(len(batch), dtype=np.int32)
    if (groups := batch.columns.get("group")) is None:
        return rows
    return pd.factorize(np.where(groups < 0, -1 - rows, groups))[0].astype(np.int32)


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
        players = pd.unique(np.column_stack((a[rows], b[rows])).ravel())  # as a fit orders them
        resample[players] = model.clone().fit(Games._of(batch.take(rows))).ratings_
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
        entries = counter.add(counter.keys(log._batch, log.a, log.b), log._batch)
        totals = replace(counter.totals(), players=len(log.players))
        objective, kept = model._objective(totals), np.flatnonzero(totals.a != totals.b)
        weights = log._batch.columns.get("weight", np.ones(len(log)))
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
        for _ in range(0 if self.inverse is None else 30):  # most settle in under ten
            with np.errstate(all="ignore"):
                excess = games / (1 + np.exp(self.design @ -point)) - points
                gradient = transposed @ excess + prior * point
            gradient[-1] *= self.objective.learns_advantage
            step = self.inverse @ gradient
            point -= step
            if (moved := np.abs(step).max(axis=0)).max() < _SETTLED:
                break
        return point, moved < _SETTLED
