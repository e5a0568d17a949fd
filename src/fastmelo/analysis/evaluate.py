"""Comparing models on predictions made before each game."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from itertools import chain
from typing import Any, Unpack

import numpy as np
import pandas as pd

from fastmelo import metrics
from fastmelo.analysis import outside
from fastmelo.arrays import Floats
from fastmelo.errors import NO_CONTESTS, LogError
from fastmelo.games.batch import Batch
from fastmelo.games.games import Games
from fastmelo.io.options import ReadOptions
from fastmelo.io.stream import open_log
from fastmelo.models.draws import outcomes, running_draws
from fastmelo.models.estimator import Estimator, fields_used
from fastmelo.models.online.base import OnlineModel
from fastmelo.models.online.replay import before_each_contest
from fastmelo.models.parameters import real
from fastmelo.models.refits import refitted
from fastmelo.parallel import in_order

MEASURES = {
    "log_loss": metrics.log_losses,
    "brier": metrics.squared_errors,
    "accuracy": metrics.hits,
}
OUTCOME_MEASURES = {"outcome_log_loss": metrics.outcome_log_losses, "rps": metrics.ranked_errors}

_BLOCK = 1 << 16  # games scored at a time: they stay in cache, and threads seldom wait for Python

# For some of the games, each model's value of each measure in each game.
type Measuring = Callable[[slice], list[dict[str, Floats]]]


def pre_game(model: Any, games: Games, first: int = 0) -> Floats:
    """Predictions of the games from `first` on, each made from earlier games alone.

    The games must be in time order, and the model is not changed.
    """
    if isinstance(model, OnlineModel):
        return model.clone().fit_predict(games)[first:]
    return refitted(model, games, first)


def _pre_game_outcomes(model: Any, games: Games, first: int) -> tuple[Floats, Floats]:
    """As `pre_game`, with the chances of a draw too."""
    if isinstance(model, OnlineModel):
        log = open_log(games, None, {}, needs_order=True)
        draws, expected = model.clone()._fit_traced(log, "draws")[first:].T
    else:
        expected = refitted(model, games, first)
        draws = running_draws(expected, games.score, games.weight)
    return expected, draws


def difference(gaps: Floats, games: Games) -> tuple[float, float]:
    """The mean of the games' gaps, which it spoils, and its standard error; a group counts once."""
    columns = games._batch.columns
    mean, known = metrics.mean(gaps, games.weight), ~np.isnan(gaps)
    weights = known if games.weight is None else games.weight * known
    residuals = np.subtract(gaps, mean, out=gaps)
    residuals[np.isnan(residuals)] = 0
    residuals *= weights
    if (groups := columns.get("group")) is not None:
        alone = groups < 0
        residuals = np.append(np.bincount(groups[~alone], residuals[~alone]), residuals[alone])
    count = max(int(np.count_nonzero(residuals)), 2)
    return mean, float(
        np.sqrt(np.einsum("i,i", residuals, residuals) * count / (count - 1))
        / max(weights.sum(), 1e-300)
    )


def evaluate(
    models: Estimator | Iterable[Estimator] | Mapping[str, Estimator],
    games: Any,
    *,
    warm_up: float = 0,
    forecasts: Mapping[str, Any] | None = None,
    **options: Unpack[ReadOptions],
) -> pd.DataFrame:
    """Compare models on predictions made before each game.

    An order-free model is refitted ten times, on earlier games only. A contest counts once, by the
    mean over its pairs of sides.

    Parameters
    ----------
    models : list of models, or mapping from names to models
        They are not changed.
    games : log
        Anything that `read_games` takes.
    warm_up : float
        The share of the log, from its start, that is learned from but not scored.
    forecasts : mapping, optional
        Outside forecasts by name, each one more row. One is the names of the log's columns, or an
        array with a row for each of the log's: expected scores; or chances or decimal odds of a
        win, perhaps a draw, and a loss. A bookmaker's margin is divided out. Games that any of
        them leaves blank are not scored.
    **options
        See `ReadOptions`.

    Returns
    -------
    DataFrame
        A row for each model, with `log_loss`, `brier`, `accuracy`, the three-way `outcome_log_loss`
        and the ranked probability score `rps`. The last two start after any first draw. Each
        `_diff` column is the difference from the first model, and `_se` its standard error.

    Examples
    --------
    >>> import fastmelo as fm
    >>> table = fm.evaluate([fm.Elo(), fm.MElo()], fm.datasets.cyclic_game("rps", noise=0.1))
    >>> table[["model", "accuracy"]].round(1)
      model  accuracy
    0   Elo       0.6
    1  MElo       0.9
    """
    if not isinstance(models, Mapping):
        listed = [models] if isinstance(models, Estimator) else list(models)
        named = [(repr(model).removesuffix("()"), model) for model in listed]
    else:
        named = list(models.items())
    if not named or not all(isinstance(model, Estimator) for _, model in named):
        raise ValueError("expected fastmelo models, as in [Elo(), MElo()]")
    uses = fields_used(model for _, model in named)
    given = dict(forecasts or {})
    extras = tuple(name for forecast in given.values() for name in outside.columns_of(forecast))
    asked = {"uses": (*uses, "group"), "extras": extras, "extras_option": "forecasts"}
    source = open_log(games, None, options, contests=True, **asked)
    if (batch := source.whole()).lineups is not None and len(batch.lineups.members) > 2 * len(
        batch
    ):
        if given:
            raise LogError("outside forecasts are for games of two single players")
        return _of_contests(named, batch.sorted(), _first(warm_up, len(batch)))
    batch = batch.without_lineups()
    order, log = batch.time_order(), Games._of(batch.sorted())
    first = _first(warm_up, len(log))
    predictions = [(name, *_pre_game_outcomes(model, log, first)) for name, model in named]
    for name, forecast in given.items():
        by_row = not outside.columns_of(forecast) and np.shape(forecast)[:1] == (
            source.report.rows,
        )
        if by_row and source.report.has_tallies:  # the batch may have as many rows by chance
            forecast = np.asarray(forecast, float)[source.rows_of_games()]
        values = outside.values_of(name, forecast, source, batch)
        values = values if order is None else values[order]
        predictions.append((name, *outside.chances_of(name, values[first:])))
    return _scores(predictions, log, first)


def _first(warm_up: float, games: int) -> int:
    return min(int(real("warm_up", warm_up, 0, 1) * games), games - 1)


def _of_contests(models: list[tuple[str, Any]], batch: Batch, first: int) -> pd.DataFrame:
    """A game's measure is the mean over its pairs of sides."""
    measured = []
    for name, model in models:
        if not model._reading(fitted=False).get("contests"):
            raise LogError(f"{name} cannot be evaluated on this log: {NO_CONTESTS}")
        measured.append(before_each_contest(model._new_state(), batch)[1][first:])

    def measuring(part: slice) -> list[dict[str, Floats]]:
        return [dict(zip(MEASURES, values[part].T, strict=True)) for values in measured]

    return _table(
        [name for name, _ in models], measuring, Games._of(batch.take(slice(first, None)))
    )


def _scores(predictions: list[tuple[str, Floats, Floats]], log: Games, first: int) -> pd.DataFrame:
    """After a name and the expected scores come the chances of a draw, or a column an outcome."""
    known = ~np.any([np.isnan(expected) for _, expected, _ in predictions], axis=0)
    if not known.any():
        raise LogError("no game that is scored has every forecast")
    kept = slice(None) if known.all() else known
    scored, has_draws = log[first:][kept], bool((is_draw := log.score == 0.5).any())
    # No model gives a draw any chance until it has seen one.
    too_early = np.count_nonzero(known[: max(is_draw.argmax() + 1 - first, 0)]) * has_draws
    predictions = [(name, expected[kept], chances[kept]) for name, expected, chances in predictions]

    def measures(part: slice, expected: Floats, chances: Floats) -> dict[str, Floats]:
        score, unknown = scored.score[part], max(too_early - part.start, 0)
        if chances.ndim == 1:
            chances = outcomes(expected, chances)
        elif chances.shape[1] == 2:
            chances, unknown = np.insert(chances, 1, 0, axis=1), len(score) * has_draws
        values = {name: per_game(score, expected) for name, per_game in MEASURES.items()}
        for name, per_game in OUTCOME_MEASURES.items():
            values[name] = per_game(score, chances)
            values[name][:unknown] = np.nan
        return values

    def measuring(part: slice) -> list[dict[str, Floats]]:
        return [measures(part, one[1][part], one[2][part]) for one in predictions]

    return _table([name for name, *_ in predictions], measuring, scored)


def _table(names: list[str], measuring: Measuring, scored: Games) -> pd.DataFrame:
    """Of each game, only its gaps from the first model are kept."""
    measures, weight = list(measuring(slice(0, 1))[0]), scored.weight
    gaps = np.empty((len(names) - 1, len(measures), len(scored)))

    def sums_from(start: int) -> Floats:
        part = slice(start, start + _BLOCK)
        first, *others = found = [list(values.values()) for values in measuring(part)]
        for own, values in zip(gaps, others, strict=True):
            np.subtract(values, first, out=own[:, part])
        some = None if weight is None else weight[part]
        return np.array([[metrics.sums(losses, some) for losses in values] for values in found])

    totals, counts = np.sum(list(in_order(sums_from, range(0, len(scored), _BLOCK))), axis=0).T
    means = np.divide(totals, counts, out=np.full_like(totals, np.nan), where=counts > 0)
    differences = in_order(partial(difference, games=scored), chain.from_iterable(gaps))
    rows: list[dict[str, Any]] = []
    for name, own in zip(names, means.T.tolist(), strict=True):
        row = {"model": name} | dict(zip(measures, own, strict=True))
        for measure, mean in zip(measures, own, strict=True):
            gap = next(differences) if rows else (mean - mean, 0.0)  # NaN if it has no score
            row[f"{measure}_diff"], row[f"{measure}_se"] = gap
        rows.append(row)
    return pd.DataFrame(rows)
