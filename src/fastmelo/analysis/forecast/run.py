"""`forecast`: from a model and fixtures to each player's chance of each final place."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, Unpack

import numpy as np
import pandas as pd

from fastmelo.analysis.forecast.simulations import Knockout, Season
from fastmelo.arrays import Array, Floats
from fastmelo.errors import LogError, a_few, ignoring_warnings
from fastmelo.games.batch import Batch
from fastmelo.games.fields import NEUTRAL
from fastmelo.games.games import Games
from fastmelo.games.mirrors import MIRRORED
from fastmelo.io.options import ReadOptions
from fastmelo.io.stream import Log, open_log, read_games
from fastmelo.models.base import PlayerModel
from fastmelo.models.parameters import PER_POINT, real, seed_of, whole
from fastmelo.parallel import in_order

MAX_PLAYERS = 2048  # the table has the square of this many cells
_TASK_CELLS = 1 << 18  # players times simulations: a task's arrays then stay in cache
_KEPT_CELLS = 1 << 24  # final points kept for their quantiles: 64 MB
_TAIL = 0.05


def forecast(
    model: PlayerModel,
    fixtures: Any,
    *,
    played: Any = None,
    points: Sequence[float] = (3, 1, 0),
    knockout: bool = False,
    n_simulations: int = 10_000,
    random_state: int | None = 0,
    **options: Unpack[ReadOptions],
) -> pd.DataFrame:
    """Simulate the rest of a season, or a knockout.

    Each simulation draws every player's skill from its uncertainty and keeps it throughout, so a
    model with no deviations, such as `Elo`, gives a forecast that is too sure.

    Parameters
    ----------
    model : model
        A fitted model of players. It is not changed.
    fixtures : log
        The games to come, as for `predict`, among at most 2,048 players. Give their dates if you
        can, since skills are less certain further ahead. For a knockout, the next round in the
        order of the draw: the winners of the first two rows meet, and so on. "bye" always loses.
    played : log or True, optional
        The season's games so far, whose points count. True takes them from the rows of `fixtures`
        that have a result. The model should already have been fitted to them.
    points : three numbers
        For a win, a draw and a loss. Players who end level are placed by lot.
    knockout : bool
        Later rounds are on neutral ground, and a drawn game is settled by a coin.
    n_simulations : int
        How many seasons or tournaments to play.
    random_state : int, optional
        Seeds the draws.
    **options
        As for `predict`. The simulations run on its `executor`, with the same result on any.

    Returns
    -------
    DataFrame
        Best first: `player`; for a season, `points` so far, `expected_points`, and `lower` and
        `upper`, their 90% interval; then a column for each place, from the integer 1, with the
        chance of it. The losers of a knockout's round share a place: 2, 3, 5, 9 and so on.

    Examples
    --------
    >>> import fastmelo as fm
    >>> model = fm.MElo().fit([("ann", "bo", 1), ("bo", "cy", 1)] * 20)
    >>> table = fm.forecast(model, [("ann", "cy"), ("cy", "bo"), ("bo", "ann")])
    >>> table.player.tolist(), bool(table[1][0] > 0.8)
    (['ann', 'bo', 'cy'], True)
    """
    if not isinstance(model, PlayerModel):
        raise ValueError("expected a fitted model of players, such as MElo().fit(games)")
    count, seed = whole("n_simulations", n_simulations, 1, 10**9), seed_of(random_state)
    if np.shape(points) != (3,):
        raise ValueError("points must be three numbers: for a win, a draw and a loss")
    awards = np.array([real("points", value) for value in points])
    executor = options.pop("executor", None)
    if knockout and played is not None:
        raise ValueError("a knockout starts from its next round; leave out played=")
    simulation: Season | Knockout
    with model._lock:
        games = Games._of(model._fixtures(fixtures, options))
        if knockout:
            names, simulation = _knockout(model, games)
        else:
            games, so_far = _split(games, fixtures, played, options)
            names, simulation = _season(model, games, so_far, awards)
    step = max(_TASK_CELLS // len(names), 1024)
    tasks = [(start, min(step, count - start)) for start in range(0, count, step)]
    counts, finals = np.zeros((len(names), len(simulation.places))), list[Array]()
    for placed, final in in_order(partial(_simulate, simulation, seed), tasks, executor):
        counts += placed
        if len(finals) * final.size < _KEPT_CELLS:
            finals.append(final)
    table = pd.DataFrame({"player": names})
    if isinstance(simulation, Season):
        final = np.hstack(finals)
        table["points"], table["expected_points"] = (
            simulation.start,
            final.mean(axis=1, dtype=float),
        )
        table[["lower", "upper"]] = np.quantile(final, [_TAIL, 1 - _TAIL], 1, method="nearest").T
    chances = pd.DataFrame(counts / count, columns=simulation.places)
    best_first = np.argsort(
        counts @ simulation.places if not knockout else -counts[:, 0], kind="stable"
    )
    table = pd.concat((table, chances), axis=1).iloc[best_first]
    return table[~(_is_bye(table["player"]) & knockout)].reset_index(drop=True)


def _simulate(simulation: Season | Knockout, seed: int, task: tuple[int, int]) -> Any:
    return simulation.run(np.random.default_rng([seed, task[0]]), task[1])


def _is_bye(names: Any) -> Array:
    return np.array([name.casefold() == "bye" for name in names])


def _split(
    games: Games, fixtures: Any, played: Any, options: Mapping[str, Any]
) -> tuple[Games, Games | None]:
    """The games to come, and those that have been played."""
    if played is not True:
        return games, None if played is None else read_games(played, aliases=options.get("aliases"))
    named = {name: v for name, v in options.items() if name not in ("context", "time", "neutral")}
    return without_played(games, open_log(fixtures, None, named))


def without_played(fixtures: Games, log: Log) -> tuple[Games, Games]:
    """The rows of a season's table that are still to come, and its games. `log` is that table."""
    done = log.whole(number_rows=True)
    if log.report.rows != len(fixtures) or MIRRORED in log.skipped:
        raise LogError("played and unplayed rows cannot be told apart here; give each its own log")
    return fixtures[~np.isin(np.arange(len(fixtures)), done.columns["row"])], Games._of(done)


def _predictions(model: PlayerModel, batch: Batch) -> tuple[Floats, Floats]:
    """The three chances of each game, and the variances of its players' skills in logits."""
    estimates = np.empty((len(batch), 2, 2))
    chances = model._outcomes(batch, estimates) if len(batch) else np.empty((0, 3))
    return chances, np.nan_to_num(estimates[:, :, 1] * PER_POINT) ** 2


def _checked(names: list[str]) -> list[str]:
    if not 2 <= len(names) <= MAX_PLAYERS:
        raise LogError(f"a forecast takes 2 to {MAX_PLAYERS:,} players, not {len(names):,}")
    return names


def _season(
    model: PlayerModel, games: Games, played: Games | None, awards: Floats
) -> tuple[list[str], Season]:
    names = _checked(
        [*dict.fromkeys([*games.players, *(() if played is None else played.players)])]
    )
    if len(alone := games.a[games.a == games.b]):
        raise LogError(f"{a_few(games.players[alone[:1]].tolist())} is on both sides of a fixture")
    start = np.zeros(len(names))
    if played is not None:
        numbers = pd.Index(names).get_indexer(pd.Index(played.players))
        outcome = (played.score <= 0.5).astype(int) + (played.score < 0.5)
        copies = np.maximum(played._batch.columns.get("tally", 1), 1)
        np.add.at(start, numbers[played.a], copies * awards[outcome])
        np.add.at(start, numbers[played.b], copies * awards[2 - outcome])
    chances, variances = _predictions(model, games._batch)
    pairs = np.column_stack((games.a, games.b))
    # One draw stands for the whole season, so it has the mean of the variances through it.
    total, count = (np.bincount(pairs.ravel(), w, len(names)) for w in (variances.ravel(), None))
    return names, Season(pairs, chances, total / np.maximum(count, 1), start, awards)


def _knockout(model: PlayerModel, games: Games) -> tuple[list[str], Knockout]:
    slots = np.column_stack((games.a, games.b)).ravel()
    names = _checked(games.players[slots].tolist())
    if len(games) & (len(games) - 1):
        raise LogError(f'a round has 1, 2, 4, 8... games, not {len(games):,}; fill it with "bye"')
    byes = _is_bye(names)
    if len(twice := np.flatnonzero(np.bincount(slots[~byes]) > 1)):
        raise LogError(
            f"the round has more than one game for {a_few(games.players[twice].tolist())}"
        )
    size, batch = len(slots), games._batch
    expected, variances = np.empty((size, size)), np.zeros(size)
    model._look_up(batch.take(np.flatnonzero(~byes.reshape(-1, 2).any(axis=1))))  # for its warnings
    codes = np.column_stack((batch.a, batch.b)).ravel()
    with ignoring_warnings():
        for slot, code in enumerate(
            codes
        ):  # against everyone, at its first game's time and context
            against = {
                "a": np.full(size, code),
                "b": codes,
                "neutral": np.full(size, NEUTRAL, "u1"),
            }
            row = batch.take(np.full(size, slot // 2)).with_columns(**against)
            chances, spread = _predictions(model, row)
            expected[slot], variances[slot] = chances @ (1, 0.5, 0), spread[0, 0]
        first = np.arange(0, size, 2)
        expected[first, first + 1] = model._predict(batch)
    return names, Knockout(expected, variances, byes)
