"""Intervals for ratings and ranks, from resampling the log."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Unpack

import numpy as np
import pandas as pd
from scipy import linalg, sparse

from fastmelo.arrays import Array, Codes, Floats
from fastmelo.errors import LogError, ignoring_warnings
from fastmelo.games.batch import Batch
from fastmelo.games.games import Games
from fastmelo.io.options import ReadOptions
from fastmelo.io.stream import open_log, read_games
from fastmelo.models.base import PlayerModel
from fastmelo.models.batch.base import BatchModel
from fastmelo.models.batch.batch_melo import BatchMElo
from fastmelo.models.batch.bradley_terry import BradleyTerry, covariate_names, with_covariates
from fastmelo.models.batch.counting import counts_of
from fastmelo.models.batch.covariance import MAX_EXACT_PLAYERS, ONE_GROUP
from fastmelo.models.batch.pair_totals import PairCounter
from fastmelo.models.batch.regression import Levels
from fastmelo.models.batch.solver import Problem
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
    covariates: Iterable[str] | None = None,
    random_state: int | None = 0,
    **options: Unpack[ReadOptions],
) -> pd.DataFrame:
    """Find intervals for ratings and ranks by resampling the log.

    Games are drawn with replacement and kept in time order. If the log has a `group` (name its
    column with `group=`), whole groups are drawn. For a model that fits all games at once, a
    whole-number weight stands for that many games, each drawn by itself.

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
    covariates : list of str, optional
        As for `BradleyTerry.fit`.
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
    names, uses = covariate_names(covariates), (*fields_used([model]), "group")
    given = open_log(games, None, options, uses=uses, extras=names).games()
    log = read_games(given, game=False) if "game" in given._batch.columns else given
    log = log.sorted()  # a resample repeats ids
    units = _units(log._batch)
    if "group" in log._batch.columns and not units.max():
        raise LogError(ONE_GROUP)
    fitted = model.clone().fit(log, **with_covariates(model, names))
    if isinstance(fitted, BatchMElo):
        model = model.clone(k=fitted.k_)
    batch, sizes = _counted(log._batch, units, isinstance(model, BatchModel))
    refit: Callable[[Array], Floats]
    if isinstance(fitted, BradleyTerry) and not getattr(fitted, "k_", 0):
        refit = _PairRefit.of(fitted, log._batch, batch.columns.get("weight"), units)
    else:
        refit = partial(_refit, model.clone(), batch, log.a, log.b, units)
    step = int(np.clip(_TASK_GAMES // len(log), 1, 64))
    tasks = [(start, min(step, count - start)) for start in range(0, count, step)]
    with ignoring_warnings():
        draws = in_order(partial(_resample, refit, sizes, seed), tasks, executor)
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


def _counted(batch: Batch, units: Codes, order_free: bool) -> tuple[Batch, Array]:
    """With one game in each row that stands for several, and how many times each unit occurs."""
    sizes, counts = np.ones(units.max() + 1, np.int64), counts_of(batch)
    if not order_free or counts is None:
        return batch, sizes
    several = (batch.columns.get("group", -1) < 0) & (counts > 1)
    sizes[units[several]] = counts[several]
    return batch.with_columns(weight=np.where(several, 1.0, counts)), sizes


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
    refit: Callable[[Array], Floats], sizes: Array, seed: int, task: tuple[int, int]
) -> Floats:
    (first, count), units, total = task, len(sizes), sizes.sum()
    rng = np.random.default_rng([seed, first])
    if total > units:
        return refit(rng.multinomial(total, sizes / total, count))
    draws = rng.integers(units, size=(count, units))
    return refit(np.array([np.bincount(drawn, minlength=units) for drawn in draws]))


def _refit(
    model: PlayerModel, batch: Batch, a: Codes, b: Codes, units: Codes, copies: Array
) -> Floats:
    """Ratings from a fit to each resample; NaN for a player that it leaves out."""
    size = int(max(a.max(), b.max())) + 1
    ratings = np.full((len(copies), size), np.nan)
    for resample, counts in zip(ratings, copies, strict=True):
        if isinstance(model, BatchModel):
            rows = np.flatnonzero(counts[units])
            drawn = batch.with_columns(weight=batch.columns.get("weight", 1.0) * counts[units])
        else:
            rows, drawn = np.repeat(np.arange(len(batch)), counts[units]), batch
        players = pd.unique(np.column_stack((a[rows], b[rows])).ravel())  # as a fit orders them
        resample[players] = model.clone().fit(Games._of(drawn.take(rows))).ratings_
    return ratings


@dataclass(frozen=True)
class _PairRefit:
    """Bradley-Terry on many resamples at once, by steps that reuse the full fit's curvature.

    The prior stays that of the whole log, so it stands in for a player whom a resample misses.
    """

    problem: Problem  # with the prior's games alone
    levels: Levels
    start: Floats
    games: sparse.csr_array  # what each unit adds to each pair's totals
    points: sparse.csr_array
    design: sparse.csr_array
    inverse: Array | None

    @classmethod
    @one_blas_thread()
    def of(
        cls, model: BradleyTerry, batch: Batch, weights: Floats | None, units: Codes
    ) -> "_PairRefit":
        """`weights` are those of the rows when their unit is drawn once."""
        counter = PairCounter(kept=("score",))
        rows = counter.count([batch]).with_covariates(tuple(model.coef_.index))
        totals, entries = rows.merged()
        regression = model._regression(totals, model._levels(counter.players))
        start, problem = regression.solve(), regression.problem
        weights = (rows.a != rows.b) * (1.0 if weights is None else weights)
        games, points = (
            sparse.csr_array((w, (entries, units))) for w in (weights, weights * batch.score)
        )
        inverse = None
        if totals.players <= MAX_EXACT_PLAYERS:
            hessian = problem.factored(problem.slope(start).curvature)
            inverse = linalg.cho_solve(hessian, np.eye(len(start)))
            inverse[problem.fixed] = inverse[:, problem.fixed] = 0
        draws = problem.games - totals.games
        prior = replace(problem, games=draws, points=draws / 2)
        return cls(prior, regression.levels, start, games, points, problem.matrix(), inverse)

    @one_blas_thread()
    def __call__(self, copies: Array) -> Floats:
        by_unit, problem = np.ascontiguousarray(copies.T, float), self.problem
        games = self.games @ by_unit + problem.games[:, None]
        points = self.points @ by_unit + problem.points[:, None]
        point, settled = self._step(games, points)
        for at in np.flatnonzero(~settled):  # too far from the full fit for its curvature
            resample = replace(problem, games=games[:, at].copy(), points=points[:, at].copy())
            point[:, at] = resample.solve(self.start.copy(), 1e-6)
        return DEFAULT_RATING + self.levels.placed(point[: problem.design.nodes]) / PER_POINT

    def _step(self, games: Floats, points: Floats) -> tuple[Floats, Array]:
        point = np.repeat(self.start[:, None], games.shape[1], axis=1)
        moved = np.full(games.shape[1], np.inf)
        transposed, pull = self.design.T.tocsr(), self.problem.pull[:, None]
        for _ in range(0 if self.inverse is None else 30):  # most settle in under ten
            with np.errstate(all="ignore"):
                excess = games / (1 + np.exp(self.design @ -point)) - points
                step = self.inverse @ (transposed @ excess + pull * point)
            point -= step
            if (moved := np.abs(step).max(axis=0)).max() < _SETTLED:
                break
        return point, moved < _SETTLED
