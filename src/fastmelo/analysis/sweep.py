"""One model under many settings."""

from concurrent.futures import Executor
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from fastmelo import metrics
from fastmelo.analysis.evaluate import pre_game
from fastmelo.analysis.grid import Grid
from fastmelo.analysis.lanes import LANE_PARAMETERS, ROWS, Numbering, lane_values
from fastmelo.arrays import Array, Floats
from fastmelo.errors import DivergedError, ignoring_warnings
from fastmelo.games.batch import Batch, concatenate
from fastmelo.games.games import Games
from fastmelo.io.stream import open_log
from fastmelo.models.estimator import Estimator
from fastmelo.models.sequential import SequentialModel
from fastmelo.parallel import in_order


def sweep(
    model: Estimator,
    grid: Any,
    games: Any,
    *,
    test: Any = None,
    executor: Executor | None = None,
    **options: Any,
) -> pd.DataFrame:
    """A row for each setting: its parameters, `log_loss`, `error` if there is a test, `diverged`.

    Each row is what a plain `fit` with that setting gives. For `Elo` and `ClassicMElo`, settings
    run side by side in vector lanes. An order-free model's loss is pre-game as in `evaluate`.

    Parameters
    ----------
    model : the model whose other parameters every setting shares; it is not changed
    grid : mapping, list of mappings or DataFrame
        A mapping from parameters to lists stands for every combination.
    games : any log, with the options of `read_games`
    test : a log, or (pairs, probabilities)
        Pairs whose true expected score is known. `error` is the mean squared error on them.
    executor : concurrent.futures.Executor, optional
        Where the settings run. By default, on threads.
    """
    settings = Grid.of(grid, model)
    batch = open_log(games, None, options).whole().sorted()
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
    results, left = np.empty((2, grid.size)), []
    numbering = None
    for rows in _sharing_rows(grid):
        first = model.clone(**grid.setting(rows[0]))
        if isinstance(first, SequentialModel) and (rule := first.rule()).kind in ("elo", "classic"):
            numbering = numbering or Numbering(games, test)
            if numbering.suits(rule):
                results[:, rows] = numbering.sweep(rule, *_lanes_of(first, grid, rows), executor)
                continue
        left += rows.tolist()
    models = (model.clone(**grid.setting(row)) for row in left)
    with ignoring_warnings():
        for row, result in zip(
            left, in_order(partial(_fit, games, test), models, executor), strict=True
        ):
            results[:, row] = result
    return results


def _sharing_rows(grid: Grid) -> list[Array]:
    """The settings, grouped by everything that lanes cannot vary."""
    shared = [
        codes
        for name, codes in grid.codes.items()
        if name not in LANE_PARAMETERS or (name == "k_factor" and _has_schedule(grid.values[name]))
    ]
    if not shared:
        return [np.arange(grid.size)]
    groups = np.unique(shared, axis=1, return_inverse=True)[1].ravel()
    return np.split(np.argsort(groups, kind="stable"), np.cumsum(np.bincount(groups))[:-1])


def _has_schedule(values: list[Any]) -> bool:
    return not all(isinstance(value, int | float | np.number) for value in values)


def _lanes_of(model: SequentialModel, grid: Grid, rows: Array) -> tuple[Floats, Array]:
    """Each setting's values and seed, as the model's own checks and conversions give them."""
    rule = model.rule()
    values = np.repeat(lane_values(rule)[:, None], len(rows), axis=1)
    seeds = np.full(len(rows), rule.settings.get("seed", 0), np.uint64)
    for name in grid.values.keys() & LANE_PARAMETERS:
        choices, codes = grid.values[name], grid.codes[name][rows]
        if name == "k_factor" and _has_schedule(choices):
            continue
        numbers = np.array(choices)
        # Every check is of a range, so the ends vouch for all that lies between them.
        plain = numbers.dtype.kind in "iuf" and not np.isnan(numbers).any()
        for choice in (min(choices), max(choices)) if plain else choices:
            model.clone(**{name: choice}).rule()
        if name == "random_state":
            known = (
                numbers
                if plain
                else [model.clone(random_state=c).rule().settings["seed"] for c in choices]
            )
            seeds = np.array(known, np.uint64).take(codes)
        else:
            values[ROWS[name]] = (np.log(10) / numbers if name == "scale" else numbers).take(codes)
    return values, seeds


def _fit(games: Batch, test: Batch, model: Any) -> tuple[float, float]:
    log = Games.of(games)
    try:
        if isinstance(model, SequentialModel):
            loss = model.fit(log).log_loss_
        else:
            loss = metrics.log_loss(log.score, pre_game(model, log), log.weight)
            model = model.fit(log) if len(test) else model
    except DivergedError:
        return np.nan, np.nan
    return loss, metrics.brier_score(test.score, model.predict(Games.of(test))) if len(
        test
    ) else np.nan
