"""Choosing a model's parameters by the loss of its pre-game predictions."""

from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fastmelo import metrics
from fastmelo.analysis.evaluate import difference, pre_game
from fastmelo.analysis.grid import Grid
from fastmelo.analysis.sweep import run
from fastmelo.errors import DivergedError
from fastmelo.games.batch import Batch, concatenate
from fastmelo.io.progress import Progress
from fastmelo.io.stream import read_games
from fastmelo.models.estimator import Estimator, real


class Span(NamedTuple):
    low: float
    high: float
    geometric: bool = True


ADVANTAGE = Span(-200, 200, geometric=False)
# What is searched if no grid is given, and for how many rounds of narrowing in on the best.
SEARCHES: dict[str, tuple[dict[str, Span | list[int]], int]] = {
    "Elo": ({"k_factor": Span(0.5, 400), "advantage": ADVANTAGE}, 8),
    "ClassicMElo": ({"eta1": Span(0.5, 400), "eta2": Span(0.002, 2), "advantage": ADVANTAGE}, 6),
    "Glicko2": (
        {
            "initial_deviation": Span(30, 700),
            "initial_volatility": Span(0.005, 0.5),
            "advantage": ADVANTAGE,
        },
        4,
    ),
    "MElo": ({"k": [0, 1, 2, 4, 8]}, 1),
    "BradleyTerry": ({"l2": Span(0.01, 30)}, 2),
    "BatchMElo": ({"l2": Span(0.01, 30)}, 1),
}
_POINTS = {1: 9, 2: 8, 3: 5}  # along each axis in a round, by the number of axes


@dataclass(frozen=True)
class Tuning:
    """What `tune` found. Losses are of predictions made before each game."""

    best_params: dict[str, Any]
    model: Any  # with those parameters, fitted to the whole log
    log_loss: float  # on the games that chose them
    held_out_log_loss: float
    baseline_log_loss: float  # of the model as it was given, on the held-out games
    gain: float
    gain_se: float
    trials: pd.DataFrame  # every setting tried, best first


def tune(
    model: Estimator,
    games: Any,
    grid: Any = None,
    *,
    holdout: float = 0.2,
    executor: Executor | None = None,
    **options: Any,
) -> Tuning:
    """The parameters that predict the log best, using no later game to predict an earlier one.

    Parameters
    ----------
    model : the model to start from; it is not changed
    games : any log, with the options of `read_games`
    grid : as for `sweep`, optional
        By default the learning rates are searched, and the advantage if the log has sides or the
        model has one.
    holdout : float
        The share of the log, at its end, that takes no part in the choice and measures the gain.
    """
    progress = Progress(options.pop("progress", False))
    log = read_games(games, **options).sorted()
    cut = len(log) - round(real("holdout", holdout, 0, 0.9) * len(log))
    head = log[: max(cut, 1)].batch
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
        gain, error = difference(old, new, tail)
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
    kind = next((k.__name__ for k in type(model).__mro__ if k.__name__ in SEARCHES), None)
    if kind is None:
        raise ValueError(f"{type(model).__name__} has nothing to tune but by a grid")
    space, rounds = SEARCHES[kind]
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
        reach *= 2.2 / (points - 1)
    return tried


def _values(span: Span | list[int], steps: Any) -> list[Any]:
    if isinstance(span, list):
        return span
    ratio, width = span.high / span.low, span.high - span.low
    values = span.low * ratio**steps if span.geometric else span.low + width * steps
    return [float(f"{value:.5g}") for value in values]
