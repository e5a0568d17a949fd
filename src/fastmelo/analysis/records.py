"""Tables of a finished log: who has met whom, and a leaderboard for each context."""

from collections.abc import Iterable, Iterator
from typing import Any, Unpack

import numpy as np
import pandas as pd

from fastmelo.errors import LogError, UnknownPlayerError, quoted
from fastmelo.games.games import Games
from fastmelo.games.parse.names import player_name, several
from fastmelo.io.options import ReadOptions
from fastmelo.io.stream import Log, open_log
from fastmelo.models.base import PlayerModel
from fastmelo.models.batch.bradley_terry import covariate_names, with_covariates
from fastmelo.models.batch.counting import add_results, counts_of
from fastmelo.models.estimator import fields_used

MAX_CONTEXTS = 1000  # each is a fit of its own; more are probably prompts or ids


def head_to_head(
    games: Any, players: Iterable[Any] | None = None, **options: Unpack[ReadOptions]
) -> pd.DataFrame:
    """Count what happened between each two players who have met.

    A whole-number weight counts as that many games.

    Parameters
    ----------
    games : log
        Anything that `read_games` takes.
    players : list, optional
        Keeps the games among these; or, if there is only one, all its games.
    **options
        See `ReadOptions`.

    Returns
    -------
    DataFrame
        A row for each side of each pair: `player`, `opponent`, `games`, `wins`, `draws`, `losses`
        and `score`, the share of those games won, with a draw as half.

    Examples
    --------
    >>> import fastmelo as fm
    >>> fm.head_to_head([("ann", "bo", 1), ("bo", "ann", 0.5)])
      player opponent  games  wins  draws  losses  score
    0    ann       bo      2     1      1       0   0.75
    1     bo      ann      2     0      1       1   0.25
    """
    log = open_log(games, None, options, uses=()).games()
    names, counts = pd.Index(log.players, dtype=str), counts_of(log._batch)
    chosen = np.ones(len(names), bool) if players is None else _among(names, players)
    first, second = chosen[log.a], chosen[log.b]
    kept = (first | second if chosen.sum() == 1 else first & second) & (log.a != log.b)
    a, b = log.a[kept].astype(np.int64), log.b[kept].astype(np.int64)
    sides, pairs = pd.factorize(np.append(a * len(names) + b, b * len(names) + a), sort=True)
    results = np.zeros((len(pairs), 3), np.int64)
    copies = 1 if counts is None else counts[kept]
    add_results(results, sides[: len(a)], sides[len(a) :], log.score[kept], copies)
    player, opponent = np.divmod(pairs, len(names))
    shown = chosen[player] & results.any(axis=1)
    wins, draws, losses = results[shown].T
    table = {"player": names[player[shown]], "opponent": names[opponent[shown]]}
    record = {"games": wins + draws + losses, "wins": wins, "draws": draws, "losses": losses}
    return pd.DataFrame(table | record | {"score": (wins + draws / 2) / record["games"]})


def _among(names: "pd.Index[str]", players: Iterable[Any]) -> Any:
    wanted = [player_name(player) for player in several(players)]
    if unknown := [name for name in wanted if name not in names]:
        raise UnknownPlayerError(f"no player {quoted(unknown[0])} in the log")
    return names.isin(wanted)


def leaderboards(
    model: PlayerModel,
    games: Any,
    min_games: int = 0,
    *,
    covariates: Iterable[str] | None = None,
    **options: Unpack[ReadOptions],
) -> pd.DataFrame:
    """Fit a model to the games of each context alone, and list every table.

    Games with no context are in none. An anchor holds in each context where its player plays.

    Parameters
    ----------
    model : model
        It is not changed.
    games : log
        Anything that `read_games` takes. Name its column of categories with `context=`.
    min_games : int
        Leaves out players with fewer games in a context.
    covariates : list of str, optional
        As for `BradleyTerry.fit`.
    **options
        See `ReadOptions`.

    Returns
    -------
    DataFrame
        `context`, then the columns of `leaderboard`. Contexts are in the order of their names.

    Examples
    --------
    >>> import fastmelo as fm
    >>> log = {"a": ["ann"] * 2, "b": ["bo"] * 2, "score": [1, 0], "context": ["code", "poems"]}
    >>> fm.leaderboards(fm.BradleyTerry(), log).query("rank == 1").player.tolist()
    ['ann', 'bo']
    """
    fits = fits_by_context(model, open_log(games, None, options), covariate_names(covariates))
    tables = {name: fitted.leaderboard(min_games) for name, _, fitted in fits}
    return pd.concat(tables, names=["context"]).reset_index(0).reset_index(drop=True)


def fits_by_context(
    model: PlayerModel, log: Log, covariates: tuple[str, ...]
) -> Iterator[tuple[str, Games, PlayerModel]]:
    """Each context's name, its games, and a fit to them."""
    asked = with_covariates(model, covariates)
    batch = log.variant(uses=(*fields_used([model]), "context"), extras=covariates).whole()
    codes = batch.columns.get("context", np.array([-1]))
    if codes.max() < 0:
        raise LogError("the log has no contexts; name their column with context=")
    if (count := np.count_nonzero(np.bincount(codes[codes >= 0]))) > MAX_CONTEXTS:
        raise LogError(f"{count:,} contexts are too many; the limit is {MAX_CONTEXTS:,}")
    order = np.argsort(codes, kind="stable")[np.count_nonzero(codes < 0) :]
    parts = np.split(order, np.flatnonzero(np.diff(codes[order])) + 1)
    rows_of = {batch.labels("context", rows[:1]).strings()[0]: rows for rows in parts}
    for name in sorted(rows_of):
        part = Games._of(batch.take(rows_of[name]))
        yield name, part, _anchored_in(model, part, name).fit(part, **asked)


def _anchored_in(model: PlayerModel, games: Games, context: str) -> PlayerModel:
    if (anchors := model.get_params().get("anchors")) is None:
        return model.clone()
    playing = set(games.players)
    if not (kept := {name: at for name, at in anchors.items() if player_name(name) in playing}):
        raise LogError(
            f"no anchor plays in the context {quoted(context)}; add one that does, or leave the"
            " context out with where="
        )
    return model.clone(anchors=kept)
