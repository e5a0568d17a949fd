"""One model under many settings."""

from collections.abc import Iterable, Iterator
from concurrent.futures import Executor
from functools import cache, partial
from typing import Any, Unpack

import numpy as np
import pandas as pd

from fastmelo import metrics
from fastmelo.analysis.evaluate import pre_game
from fastmelo.analysis.sweep.grid import Grid
from fastmelo.analysis.sweep.lanes import Lanes
from fastmelo.arrays import Array, Floats
from fastmelo.errors import DivergedError, ignoring_warnings
from fastmelo.games.batch import Batch, concatenate
from fastmelo.games.games import Games
from fastmelo.games.tallies import require_order
from fastmelo.io.options import ReadOptions
from fastmelo.io.stream import open_log
from fastmelo.models.estimator import Estimator
from fastmelo.models.online.base import OnlineModel
from fastmelo.parallel import in_order


def sweep(
    model: Estimator, grid: Any, games: Any, *, test: Any = None, **options: Unpack[ReadOptions]
) -> pd.DataFrame:
    """Fit one model under many settings.

    Each row is what a plain `fit` with that setting gives. For `Elo` and `ClassicMElo`, settings
    run side by side in vector lanes. An order-free model's loss is pre-game, as in `evaluate`.

    Parameters
    ----------
    model : model
        Gives the parameters that every setting shares. It is not changed.
    grid : mapping, list of mappings or DataFrame
        The settings. A mapping from parameters to lists stands for every combination.
    games : log
        Anything that `read_games` takes.
    test : log or (pairs, probabilities), optional
        Pairs whose true expected score is known.
    **options
        See `ReadOptions`. The settings run on its `executor`; by default, on threads.

    Returns
    -------
    DataFrame
        A row for each setting: its parameters, `log_loss`, `error` (the mean squared error on the
        test, if there is one) and `diverged`.

    Examples
    --------
    >>> import fastmelo as fm
    >>> fm.sweep(fm.Elo(), {"k_factor": [20, 200]}, fm.datasets.league()).round(2)
       k_factor  log_loss  diverged
    0        20      0.53     False
    1       200      0.62     False
    """
    settings, executor = Grid.of(grid, model), options.pop("executor", None)
    batch = open_log(games, None, options, uses=settings.fields_used(model)).whole().sorted()
    losses, errors = run(model, settings, batch, _test_pairs(test), executor)
    results = {"log_loss": losses} | ({} if test is None else {"error": errors})
    return pd.DataFrame(settings.columns() | results | {"diverged": np.isnan(losses)}, copy=False)


def _test_pairs(test: Any) -> Batch:
    if test is None:
        return concatenate([])
    pairs, truth = test if isinstance(test, tuple) and len(test) == 2 else (test, None)
    return open_log(pairs, truth, {}).whole()


def run(
    model: Estimator, grid: Grid, games: Batch, test: Batch, executor: Executor | None
) -> Floats:
    """The loss and the test error of each setting, as two rows."""
    if isinstance(model, OnlineModel):
        require_order(games)
    results, left, lanes = np.empty((2, grid.size)), [], cache(partial(Lanes, games, test))
    for rows in _lane_groups(model, grid):
        first, found = model.clone(**grid.setting(rows[0])), None
        if isinstance(first, OnlineModel) and (rule := first._rule()).lanes:
            found = lanes().sweep(rule, _varied(first, grid, rows), len(rows), executor)
        if found is None:
            left += rows.tolist()
        else:
            results[:, rows] = found
    models = (model.clone(**grid.setting(row)) for row in left)
    with ignoring_warnings():
        for row, result in zip(
            left, in_order(partial(_fit, games, test), models, executor), strict=True
        ):
            results[:, row] = result
    return results


def _lane_groups(model: Estimator, grid: Grid) -> Iterator[Array]:
    """The settings, grouped so that each group differs only in what its rule's lanes can vary."""
    # A value that is not a number may choose another rule, so those are told apart first.
    for rows in _alike(grid, np.arange(grid.size), grid.values.keys() - grid.numeric):
        first = model.clone(**grid.setting(rows[0]))
        lanes = first._rule().lanes if isinstance(first, OnlineModel) else {}
        yield from _alike(grid, rows, grid.numeric - lanes.keys())


def _alike(grid: Grid, rows: Array, names: Iterable[str]) -> list[Array]:
    if not (codes := [grid.codes[name][rows] for name in names]):
        return [rows]
    groups = np.unique(codes, axis=1, return_inverse=True)[1].ravel()
    return np.split(rows[np.argsort(groups, kind="stable")], np.cumsum(np.bincount(groups))[:-1])


def _varied(model: OnlineModel, grid: Grid, rows: Array) -> dict[str, Array]:
    """The rule's settings that differ among these rows, checked by the model itself."""
    varied, lanes = {}, model._rule().lanes
    for name in grid.numeric & lanes.keys():
        choices, (setting, convert) = grid.values[name], lanes[name]
        # Every check is of a range, so the ends vouch for all that lies between them.
        for choice in (min(choices), max(choices)):
            model.clone(**{name: choice})._rule()
        varied[setting] = convert(np.array(choices)).take(grid.codes[name][rows])
    return varied


def _fit(games: Batch, test: Batch, model: Any) -> tuple[float, float]:
    log = Games._of(games)
    try:
        if isinstance(model, OnlineModel):
            loss = model.fit(log).log_loss_
        else:
            loss = metrics.log_loss(log.score, pre_game(model, log), log.weight)
            model = model.fit(log) if len(test) else model
    except DivergedError:
        return np.nan, np.nan
    error = metrics.brier_score(test.score, model.predict(Games._of(test))) if len(test) else np.nan
    return loss, error
