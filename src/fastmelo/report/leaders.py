"""The history and the matchups of a table's leaders, true to what that table shows."""

from typing import TYPE_CHECKING, Any

import numpy as np

from fastmelo.arrays import Floats
from fastmelo.errors import ignoring_warnings
from fastmelo.games.parse.dates import DAY
from fastmelo.games.parse.times import shown_times
from fastmelo.models.parameters import PER_POINT
from fastmelo.report.careers import axis_of

if TYPE_CHECKING:
    import pandas as pd


def leading(table: dict[str, Any], most: int) -> dict[str, Any]:
    """The first rows: only of ranked players, if there are any."""
    count = min(table["status"].count("ranked") or most, most)
    return {name: column[:count] for name, column in table.items()}


def fitted_history(model: Any, players: list[str]) -> "pd.DataFrame":
    """The curves of a `WholeHistory`, as far as the day that its table speaks of."""
    history: pd.DataFrame = model.history(players)
    fit = model._fitted()
    if fit.now == np.inf:
        return history
    end = shown_times(np.array([fit.now * DAY]), True)[0] if fit.dated else fit.now
    return history.loc[np.asarray(history[axis_of(history)] <= end)]


def replayed_history(model: Any, players: list[str], games: Any) -> "pd.DataFrame":
    """The curves of an online model, from a second pass over all the games that it has rated."""
    with ignoring_warnings():  # the first pass gave them
        history: pd.DataFrame = model.history(games, players=players)
    return history


def matchups(model: Any, leaders: dict[str, Any], context: str | None, in_the_past: bool) -> Floats:
    """Each row's expected score on neutral ground; NaN where no games link the two."""
    names = leaders["player"]
    if in_the_past:  # the model would predict from where each career ended
        from scipy.special import expit

        from fastmelo.models.batch.curves import tempered

        ratings, variances = leaders["rating"] * PER_POINT, (leaders["deviation"] * PER_POINT) ** 2
        scores = expit(
            tempered(np.subtract.outer(ratings, ratings), np.add.outer(variances, variances))
        )
    elif context is not None:
        rows, columns = np.nonzero(~np.eye(len(names), dtype=bool))
        pairs = [(names[row], names[column]) for row, column in zip(rows, columns, strict=True)]
        scores = np.full((len(names), len(names)), 0.5)
        scores[rows, columns] = model.predict(pairs, neutral=True, context=[context])
    else:
        scores = model.matchups(names).to_numpy()
    return np.where(_linked(model, names), scores, np.nan)


def _linked(model: Any, names: list[str]) -> Any:
    numbers = model._numbers(names)
    if hasattr(model, "_compared"):  # which knows that anchors link groups
        return ~np.isnan(model._compared(numbers)[0])
    groups = model.components_[numbers]
    return np.equal.outer(groups, groups)
