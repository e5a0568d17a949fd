"""Forecasts that someone else made, such as a bookmaker's odds."""

from typing import Any

import numpy as np

from fastmelo.arrays import Floats
from fastmelo.errors import LogError, quoted
from fastmelo.games.batch import Batch
from fastmelo.games.fields import EXTRA
from fastmelo.io.stream import Log

_BOOK = 0.9, 1.5  # what a game's implied chances sum to: the best of many books, and a greedy one


def columns_of(forecast: Any) -> list[str]:
    """The columns that it names, if it is not the values themselves."""
    names = [forecast] if isinstance(forecast, str) else forecast
    return list(names) if isinstance(names, list | tuple) and {*map(type, names)} == {str} else []


def values_of(name: str, forecast: Any, log: Log, batch: Batch) -> Floats:
    """A row for each game of the batch, which is the whole log."""
    if columns := columns_of(forecast):
        if any(EXTRA + column not in batch.columns for column in columns):
            raise LogError(f"Games keep no other columns; give {quoted(name)} as an array")
        return np.column_stack([batch.columns[EXTRA + column] for column in columns])
    values = np.asarray(forecast, float)
    values = values[:, None] if values.ndim == 1 else values
    if values.ndim != 2 or len(values) not in (len(batch), log.report.rows):
        raise LogError(f"{quoted(name)} must have a row for each of the log's {len(batch):,} games")
    return values if len(values) == len(batch) else values[log.rows_of_games()]


def chances_of(name: str, values: Floats) -> tuple[Floats, Floats]:
    """The expected scores, and the chances of a win, perhaps a draw, and a loss; NaN if blank."""
    if values.shape[1] == 1:
        values = np.column_stack((values, 1 - values))
    with np.errstate(divide="ignore", invalid="ignore"):
        odds = np.count_nonzero(values > 1) > np.count_nonzero(values <= 1)
        chances = np.where(values >= 1, 1 / values, np.nan) if odds else values  # 0 is for no price
        total = chances.sum(axis=1, keepdims=True)
        usual = np.median(total[~np.isnan(total)]) if not np.isnan(total).all() else 1
        if values.shape[1] > 3 or (chances < 0).any() or not _BOOK[0] <= usual <= _BOOK[1]:
            raise LogError(
                f"{quoted(name)} must be expected scores; or chances from 0 to 1, or decimal odds,"
                " of a win, a draw if there can be one, and a loss"
            )
        chances = chances / total
    return chances @ np.linspace(1, 0, chances.shape[1]), chances
