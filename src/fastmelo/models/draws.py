"""The chances of a win, a draw and a loss, for a model that learns only expected scores.

One Davidson parameter serves all games. It comes from the share of draws and the mean log loss,
which every model has anyway, so that a fit pays nothing for it.
"""

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from fastmelo import metrics
from fastmelo._core.batch.draws import draw_chances
from fastmelo.arrays import Floats

if TYPE_CHECKING:
    import pandas as pd

_ENTROPY_POWER = 0.75  # a game's entropy in bits is close to 4p(1 - p) to this power


def typical_draws(expected: Floats, draws: Any, games: Any, mean_loss: Any) -> Floats:
    """With the parameter that gives the log's share of draws in a game as even as its usual one."""
    share = draws / (games + 1)  # never quite certain
    evenness = np.fmin(mean_loss / math.log(2), 1) ** (1 / _ENTROPY_POWER) / 4
    decisive = np.maximum(evenness - share / 2 + share**2 / 4, (1 - share) ** 2 / 100)
    return draw_chances(expected, np.broadcast_to(share / np.sqrt(decisive), len(expected)))


def running_draws(expected: Floats, score: Floats, weight: Floats | None) -> Floats:
    """For the last games of a log in time order, each from the games before it alone."""
    first = len(score) - len(expected)
    weights = np.ones(len(expected)) if weight is None else weight[first:]
    losses = metrics.log_losses(score[first:], expected) * weights
    with np.errstate(invalid="ignore"):  # before the first game
        mean_loss = _before(losses) / _before(weights)
    draws, games = _before(score == 0.5)[first:], np.arange(first, len(score))
    return typical_draws(expected, draws, games, mean_loss)


def _before(values: Any) -> Floats:
    return np.append(0.0, np.cumsum(values[:-1]))


def outcomes(expected: Floats, draws: Floats) -> Floats:
    """A column for each of `metrics.OUTCOMES`."""
    chances = np.array([expected - draws / 2, draws, 1 - expected - draws / 2])
    return np.asarray(np.maximum(chances, 0, out=chances).T)


def framed(values: Floats, columns: tuple[str, ...], X: Any) -> "pd.DataFrame":
    """With the index of `X`, if that is a frame with as many rows."""
    import pandas as pd

    index = X.index if isinstance(X, pd.DataFrame) and len(X) == len(values) else None
    return pd.DataFrame(values, index=index, columns=list(columns), copy=False)
