"""Observed scores against predicted ones."""

import numbers
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, ndtri

from fastmelo import metrics
from fastmelo.arrays import Floats
from fastmelo.io.stream import read_games
from fastmelo.models.estimator import PER_POINT, real, whole
from fastmelo.models.noisy import NoisyElo
from fastmelo.models.rated_games import RatedGames, rated_batches

GAP_STEP = 50


def calibration(
    games: Any,
    predictions: Any = None,
    *,
    by: str | None = None,
    bins: Any = None,
    model: NoisyElo | None = None,
    confidence: float = 0.95,
    **options: Any,
) -> pd.DataFrame:
    """The observed score against the predicted one, a row for each bin that has games.

    Columns: the bin's `start` and `stop`, its mean `gap` if binned so, `games`, `predicted`,
    `observed`, and `lower` and `upper`, the Wilson interval of the observed score.

    Parameters
    ----------
    games : scores or a log
        With `predictions`, the first player's scores or the log that has them. Without, a log
        that states ratings, which is streamed.
    predictions : array-like, optional
        An expected score for each game. By default that of `model`, or of the Elo formula.
    by : "probability" or "gap"
        By default, "gap" if there are no `predictions`. Gaps are seen from the favourite's side.
    bins : int or array-like of edges, optional
        By default 10 of probability, or one for every 50 points of gap.
    model : NoisyElo, optional
    """
    by = by or ("gap" if predictions is None else "probability")
    if by not in ("gap", "probability"):
        raise ValueError(f'by must be "gap" or "probability", not {by!r}')
    if predictions is None:
        binned = RatedGames(bool(model and model.by_level)).count(
            rated_batches(games, None, options)
        )
        return calibration_of_binned(binned, model, by, bins, confidence)
    weights, gaps = np.ones(len(predictions)), None
    if _are_scores(games):
        scores = games
    else:
        log = read_games(games, **options)
        scores, weights = log.score, weights if log.weight is None else log.weight
        gaps = None if log.rating_a is None or log.rating_b is None else log.rating_a - log.rating_b
    if by == "gap" and gaps is None:
        raise ValueError('by="gap" needs a log that states ratings')
    scores, expected = metrics.checked(scores, predictions)
    return _table(
        gaps if by == "gap" else None, expected, weights, weights * scores, bins, confidence
    )


def _are_scores(games: Any) -> bool:
    if isinstance(games, list | tuple):
        return all(isinstance(value, numbers.Real) for value in games[:1])
    return len(getattr(games, "shape", ())) == 1 and not getattr(games.dtype, "names", None)


def calibration_of_binned(
    binned: RatedGames,
    model: NoisyElo | None,
    by: str = "gap",
    bins: Any = None,
    confidence: float = 0.95,
) -> pd.DataFrame:
    cells = binned.cells()
    expected = expit(PER_POINT * cells.gap)
    if model is not None:
        pairs = np.column_stack((cells.level + cells.gap / 2, cells.level - cells.gap / 2))
        expected = model.predict(pairs, neutral=cells.home == 0)
    return _table(
        cells.gap if by == "gap" else None, expected, cells.games, cells.points, bins, confidence
    )


def _table(
    gaps: Floats | None,
    expected: Floats,
    games: Floats,
    points: Floats,
    bins: Any,
    confidence: float,
) -> pd.DataFrame:
    keys, top = expected, 1.0
    if gaps is not None:
        keys, top = np.abs(gaps), float(np.nanmax(np.abs(gaps), initial=0))
        expected, points = np.where(gaps < 0, (1 - expected, games - points), (expected, points))
    if bins is None and gaps is not None:
        edges = GAP_STEP * np.arange(top // GAP_STEP + 2)
    elif np.ndim(bins) == 0:
        edges = np.linspace(0, top or 1, whole("bins", 10 if bins is None else bins, 1, 10**6) + 1)
    else:
        edges = np.asarray(bins, float)
    if len(edges) < 2 or not (np.diff(edges) > 0).all():
        raise ValueError("the edges of the bins must rise")
    inside = (keys >= edges[0]) & (keys <= edges[-1])
    codes = np.searchsorted(edges[1:-1], keys[inside], "right")
    sums = np.array(
        [
            np.bincount(codes, v[inside], len(edges) - 1)
            for v in (games, games * keys, games * expected, points)
        ]
    )
    filled = np.flatnonzero(sums[0])
    count = sums[0, filled]
    key, predicted, observed = sums[1:, filled] / count
    z = ndtri(0.5 + real("confidence", confidence, 0, 0.999999) / 2)
    centre = (observed + z**2 / (2 * count)) / (1 + z**2 / count)
    reach = (
        z
        * np.sqrt(np.abs(observed * (1 - observed)) / count + (z / (2 * count)) ** 2)
        / (1 + z**2 / count)
    )
    columns = {"start": edges[filled], "stop": edges[filled + 1]} | (
        {} if gaps is None else {"gap": key}
    )
    columns["games"] = count.astype(np.int64) if (count == count.round()).all() else count
    columns |= {"predicted": predicted, "observed": observed}
    return pd.DataFrame(
        columns
        | {
            "lower": np.clip(centre - reach, 0, observed),
            "upper": np.clip(centre + reach, observed, 1),
        }
    )
