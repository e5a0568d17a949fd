"""Comparing models on predictions made before each game."""

from collections.abc import Iterable, Mapping
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from fastmelo import metrics
from fastmelo.arrays import Floats
from fastmelo.errors import ignoring_warnings
from fastmelo.games.games import Games
from fastmelo.io.stream import read_games
from fastmelo.models.estimator import Estimator, real
from fastmelo.models.sequential import SequentialModel

REFITS = 10  # of an order-free model, each time on all earlier games
MEASURES = {
    "log_loss": metrics.log_losses,
    "brier": metrics.squared_errors,
    "accuracy": metrics.hits,
}


def pre_game(model: Any, games: Games, first: int = 0) -> Floats:
    """Predictions of the games from `first` on, each made from earlier games alone.

    The games must be in time order, and the model is not changed.
    """
    if isinstance(model, SequentialModel):
        return model.clone().fit_predict(games)[first:]
    expected = np.full(len(games), 0.5)
    # Early games teach the most, so the blocks grow in proportion.
    stops = (
        np.geomspace(max(first, min(20, len(games))), len(games), REFITS + 1).round().astype(int)
    )
    with ignoring_warnings():
        for start, stop in pairwise(stops):
            if stop > start:
                expected[start:stop] = model.clone().fit(games[:start]).predict(games[start:stop])
    return expected[first:]


def difference(values: Floats, others: Floats, games: Games) -> tuple[float, float]:
    """The mean difference over the same games, and its standard error; a group counts as one."""
    columns, gaps = games.batch.columns, values - others
    weights = columns.get("weight", 1.0) * ~np.isnan(gaps)
    mean = metrics.mean(gaps, weights)
    residuals = np.nan_to_num(gaps - mean) * weights
    if (groups := columns.get("group")) is not None:
        alone = groups < 0
        residuals = np.append(np.bincount(groups[~alone], residuals[~alone]), residuals[alone])
    count = max(int(np.count_nonzero(residuals)), 2)
    return mean, float(
        np.sqrt((residuals**2).sum() * count / (count - 1)) / max(weights.sum(), 1e-300)
    )


def evaluate(
    models: Estimator | Iterable[Estimator] | Mapping[str, Estimator],
    games: Any,
    *,
    warm_up: float = 0,
    **options: Any,
) -> pd.DataFrame:
    """Pre-game log loss, Brier score and accuracy, a row for each model.

    Each `_diff` column is the difference from the first model, and `_se` its standard error. An
    order-free model is refitted ten times, on earlier games only. The models are not changed.

    Parameters
    ----------
    models : a list of models, or a mapping from names to models
    games : any log, with the options of `read_games`
    warm_up : float
        The share of the log, from its start, that is learned from but not scored.
    """
    if not isinstance(models, Mapping):
        listed = [models] if isinstance(models, Estimator) else list(models)
        named = [(repr(model).removesuffix("()"), model) for model in listed]
    else:
        named = list(models.items())
    if not named or not all(isinstance(model, Estimator) for _, model in named):
        raise ValueError("expected fastmelo models, as in [Elo(), MElo()]")
    log = read_games(games, **options).sorted()
    first = min(int(real("warm_up", warm_up, 0, 1) * len(log)), len(log) - 1)
    scored, rows = log[first:], []
    reference: dict[str, Floats] = {}
    for name, model in named:
        expected, row = pre_game(model, log, first), {}
        for measure, per_game in MEASURES.items():
            values = per_game(scored.score, expected)
            row[measure] = metrics.mean(values, scored.weight)
            gap = difference(values, reference.setdefault(measure, values), scored)
            row[f"{measure}_diff"], row[f"{measure}_se"] = gap
        rows.append({"model": name} | {measure: row[measure] for measure in MEASURES} | row)
    return pd.DataFrame(rows)
