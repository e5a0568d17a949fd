"""Choosing a model's parameters by the loss of its pre-game predictions."""

from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np
import pandas as pd

from fastmelo import metrics
from fastmelo.analysis.evaluate import difference, pre_game
from fastmelo.analysis.sweep.grid import Grid
from fastmelo.analysis.sweep.run import run
from fastmelo.errors import DivergedError
from fastmelo.games.batch import Batch, concatenate
from fastmelo.io.options import ReadOptions
from fastmelo.io.progress import Progress
from fastmelo.io.stream import open_log
from fastmelo.models.estimator import Estimator, fields_used
from fastmelo.models.parameters import Span, real

_POINTS = {1: 9, 2: 8, 3: 5}  # along each axis in a round, by the number of axes


@dataclass(frozen=True)
class Tuning:
    """What `tune` found. Losses are of predictions made before each game.

    Attributes
    ----------
    best_params : dict
        The parameters that did best.
    model : model
        With those parameters, fitted to the whole log.
    log_loss : float
        On the games that chose them.
    held_out_log_loss, baseline_log_loss : float
        On the held-out games: of the tuned model, and of the model as it was given.
    gain, gain_se : float
        The difference between those two, and its standard error.
    trials : DataFrame
        Every setting tried, best first.

    Examples
    --------
    >>> import fastmelo as fm
    >>> fm.tune(fm.Elo(), fm.datasets.league(), {"k_factor": [16, 200]}).model
    Elo(k_factor=16)
    """

    best_params: dict[str, Any]
    model: Any
    log_loss: float
    held_out_log_loss: float
    baseline_log_loss: float
    gain: float
    gain_se: float
    trials: pd.DataFrame


def tune(
    model: Estimator,
    games: Any,
    grid: Any = None,
    *,
    holdout: float = 0.2,
    **options: Unpack[ReadOptions],
) -> Tuning:
    """Find the parameters that predict a log best, using no later game to predict an earlier one.

    Parameters
    ----------
    model : model
        The model to start from. It is not changed.
    games : log
        Anything that `read_games` takes.
    grid : mapping, list of mappings or DataFrame, optional
        As for `sweep`. By default the learning rates are searched, and the advantage if the log has
        sides or the model has one.
    holdout : float
        The share of the log, at its end, that takes no part in the choice and measures the gain.
    **options
        See `ReadOptions`. The settings run on its `executor`, and `progress` follows the search.

    Returns
    -------
    Tuning
        The best parameters, the fitted model, and what it gains.

    Examples
    --------
    >>> import fastmelo as fm
    >>> found = fm.tune(fm.Elo(k_factor=200), fm.datasets.league())
    >>> round(found.best_params["k_factor"]), found.gain > 2 * found.gain_se
    (31, True)
    """
    progress, executor = Progress(options.pop("progress", False)), options.pop("executor", None)
    uses = fields_used([model]) if grid is None else Grid.of(grid, model).fields_used(model)
    log = open_log(games, None, options, uses=(*uses, "group")).games().sorted()
    cut = len(log) - round(real("holdout", holdout, 0, 0.9) * len(log))
    head = log[: max(cut, 1)]._batch
    if grid is None:
        tried = _search(model, head, executor, progress)
    else:
        tried = _try(model, grid, head, executor)
    tried.sort(key=lambda trial: trial[0])
    if not np.isfinite(tried[0][0]):
        raise DivergedError("every setting diverged; try lower values of eta2")
    loss, params = tried[0]
    best: Any = model.clone(**params)
    tail = log[cut:]
    after = before = gain = error = np.nan
    if len(tail):
        new, old = (_losses(candidate, log, cut) for candidate in (best, model))
        after, before = metrics.mean(new, tail.weight), metrics.mean(old, tail.weight)
        gain, error = difference(old - new, tail)
    trials = pd.DataFrame([setting | {"log_loss": value} for value, setting in tried])
    return Tuning(
        params, best.fit(log), loss, after, before, gain, error, trials.replace(np.inf, np.nan)
    )


def _losses(model: Estimator, log: Any, cut: int) -> Any:
    try:
        return metrics.log_losses(log.score[cut:], pre_game(model, log, cut))
    except DivergedError:
        return np.full(len(log) - cut, np.nan)


def _try(
    model: Estimator, grid: Any, games: Batch, executor: Executor | None
) -> list[tuple[float, dict[str, Any]]]:
    settings = Grid.of(grid, model)
    losses = np.nan_to_num(run(model, settings, games, concatenate([]), executor)[0], nan=np.inf)
    return [(loss, settings.setting(row)) for row, loss in enumerate(losses.tolist())]


def _search(
    model: Estimator, games: Batch, executor: Executor | None, progress: Progress
) -> list[tuple[float, dict[str, Any]]]:
    if model._search is None:
        raise ValueError(f"{type(model).__name__} has nothing to tune but by a grid")
    space, rounds = model._search
    own = model.get_params()
    # An advantage that is tuned where the winner is always first would only learn that.
    sided = ("neutral" in games.columns or own["advantage"]) and games.score.min() < 0.5
    space = {name: span for name, span in space.items() if sided or name != "advantage"}
    tried = _try(model, [{name: own[name] for name in space}], games, executor)
    points, reach = _POINTS[len(space)], 1.0
    centre = dict.fromkeys(space, 0.5)  # along each span, from 0 to 1
    for _ in progress.through(range(rounds), rounds, lambda _: 1):
        steps = {
            name: np.unique(np.clip(centre[name] + reach * np.linspace(-0.5, 0.5, points), 0, 1))
            for name in space
        }
        grid = {name: _values(space[name], steps[name]) for name in space}
        trials = _try(model, grid, games, executor)
        tried += trials
        best = min(trials, key=lambda trial: trial[0])[1]
        centre = {name: steps[name][grid[name].index(best[name])] for name in space}
        reach *= 2.2 / (points - 1)  # a little over one step to either side of the best
    return tried


def _values(span: Span | list[int], steps: Any) -> list[Any]:
    if isinstance(span, list):
        return span
    ratio, width = span.high / span.low, span.high - span.low
    values = span.low * ratio**steps if span.geometric else span.low + width * steps
    return [float(f"{value:.5g}") for value in values]
