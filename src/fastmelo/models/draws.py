"""The chances of a win, a draw and a loss, for a model that learns only expected scores.

One Davidson parameter serves all games. It comes from the share of draws and the mean log loss,
which every model has anyway, so that a fit pays nothing for it.
"""

import math
from collections import deque
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from fastmelo import metrics
from fastmelo._core.batch.draws import draw_chances
from fastmelo.arrays import Floats
from fastmelo.parallel import in_order

if TYPE_CHECKING:
    import pandas as pd

_BLOCK = 1 << 15  # games at a time, which stay in cache


def typical_draws(expected: Floats, draws: Any, games: Any, mean_loss: Any) -> Floats:
    """With the parameter that gives the log's share of draws in a game as even as its usual one."""
    share = draws / (games + 1)  # never quite certain
    bits = np.fmin(mean_loss / math.log(2), 1)
    evenness = bits * np.cbrt(bits) / 4  # an entropy in bits is close to 4p(1 - p) to the power 3/4
    decisive = np.maximum(evenness - share / 2 + share**2 / 4, (1 - share) ** 2 / 100)
    return draw_chances(expected, np.broadcast_to(share / np.sqrt(decisive), len(expected)))


def running_draws(expected: Floats, score: Floats, weight: Floats | None) -> Floats:
    """For the last games of a log in time order, each from the games before it alone."""
    first, chances = len(score) - len(expected), np.empty(len(expected))

    def amounts(start: int) -> Floats:
        """Of loss, weight and draws; in the first column, room for those so far."""
        games, found = slice(first + start, first + start + _BLOCK), expected[start:][:_BLOCK]
        rows = np.empty((3, len(found) + 1))
        rows[1, 1:], rows[2, 1:] = 1 if weight is None else weight[games], score[games] == 0.5
        rows[0, 1:] = metrics.log_losses(score[games], found) * rows[1, 1:]
        return rows

    def totals() -> Iterator[tuple[int, Floats]]:
        so_far = [0.0, 0.0, float(np.count_nonzero(score[:first] == 0.5))]
        starts = range(0, len(expected), _BLOCK)
        for start, rows in zip(starts, in_order(amounts, starts), strict=True):
            rows[:, 0] = so_far
            so_far = np.cumsum(rows, axis=1, out=rows)[:, -1].tolist()
            yield start, rows[:, :-1]

    def fill(block: tuple[int, Floats]) -> None:
        start, (losses, weights, draws) = block
        part, games = slice(start, start + _BLOCK), first + start + np.arange(len(draws))
        with np.errstate(invalid="ignore"):  # before the first game
            chances[part] = typical_draws(expected[part], draws, games, losses / weights)

    deque(in_order(fill, totals()), 0)
    return chances


def outcomes(expected: Floats, draws: Floats) -> Floats:
    """A column for each of `metrics.OUTCOMES`."""
    chances = np.array([expected - draws / 2, draws, 1 - expected - draws / 2])
    return np.asarray(np.maximum(chances, 0, out=chances).T)


def framed(values: Floats, columns: tuple[str, ...], X: Any) -> "pd.DataFrame":
    """With the index of `X`, if that is a frame with as many rows."""
    import pandas as pd

    index = X.index if isinstance(X, pd.DataFrame) and len(X) == len(values) else None
    return pd.DataFrame(values, index=index, columns=list(columns), copy=False)
