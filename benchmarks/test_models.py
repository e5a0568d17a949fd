"""Each model on integer arrays."""

import os
from functools import partial

import elote
import evalica
import numpy as np
import pandas as pd
import pytest
from riix.models.melo import Melo

import fastmelo as fm
from benchmarks import baselines, workloads
from benchmarks.workloads import GAMES, PLAYERS, integer_games

MANY = GAMES // 10


def sides(pairs):
    """Baselines get contiguous columns, made before the clock starts."""
    return np.ascontiguousarray(pairs.T)


def for_evalica(pairs, scores):
    winners = np.array([evalica.Winner.Y, evalica.Winner.Draw, evalica.Winner.X], object)
    return (
        *sides(pairs).tolist(),
        winners[(2 * scores).astype(int)].tolist(),
        pd.Index(range(pairs.max() + 1)),
    )


@pytest.mark.parametrize(
    ("players", "games", "target"),
    [(MANY, GAMES, 1.3), (10_000, GAMES, 1.3), (100, GAMES, 1), (10_000, GAMES // 20, 1)],
)
def test_elo(compare, players, games, target):
    pairs, scores = integer_games(players, games)
    a, b = sides(pairs)
    model, ratings = fm.Elo().fit(pairs, scores), baselines.elo(a, b, scores, players)
    np.testing.assert_allclose(model.ratings_, ratings[model.players_.astype(int)])
    compare(
        f"`Elo`, {games:,} games of {players:,} players",
        lambda: fm.Elo().fit(pairs, scores),
        "numba",
        lambda: baselines.elo(a, b, scores, players),
        target,
    )


@pytest.mark.parametrize(
    ("model", "peer", "target"),
    [(fm.Elo(), evalica.elo, 10), (fm.BradleyTerry(), evalica.bradley_terry, 4)],
)
def test_beside_evalica(compare, model, peer, target):
    pairs, scores = integer_games(100)
    lists = for_evalica(pairs, scores)
    compare(
        f"`{type(model).__name__}`, 100 players",
        lambda: model.fit(pairs, scores),
        "evalica",
        lambda: peer(*lists),
        target,
    )


@pytest.mark.parametrize("k", [1, 2])
def test_classic(compare, k):
    pairs, scores = integer_games(MANY)
    a, b = sides(pairs)
    start = baselines.classic_start(MANY, k)
    compare(
        f"`ClassicMElo(k={k})`, {MANY:,} players",
        lambda: fm.ClassicMElo(k).fit(pairs, scores),
        "numba",
        lambda: baselines.classic(a, b, scores, start),
        2,
    )


def test_glicko2(compare):
    pairs, scores = integer_games(PLAYERS)
    a, b = sides(pairs)
    model, rows = fm.Glicko2().fit(pairs, scores), baselines.glicko2(a, b, scores, PLAYERS)
    ratings = 1500 + rows[model.players_.astype(int), 0] / baselines.ALPHA
    np.testing.assert_allclose(model.ratings_, ratings, atol=0.1)
    compare(
        f"`Glicko2`, {PLAYERS:,} players",
        lambda: fm.Glicko2().fit(pairs, scores),
        "numba",
        lambda: baselines.glicko2(a, b, scores, PLAYERS),
        2,
    )


def test_melo(compare):
    pairs, scores = integer_games(PLAYERS)
    peer, some = Melo(list(range(PLAYERS)), dimension=2), GAMES // 100
    compare(
        f"`MElo`, {PLAYERS:,} players",
        lambda: fm.MElo().fit(pairs, scores),
        "riix `Melo`",
        lambda: peer.update(pairs[:some], scores[:some]),
        100,
        some / GAMES,
    )


def test_melo_with_margins_and_contexts(compare):
    pairs, scores = integer_games(PLAYERS)
    rng = np.random.default_rng(0)
    more = {
        "margin": rng.geometric(0.4, GAMES).astype(float),
        "context": rng.integers(4, size=GAMES),
    }
    compare(
        "`MElo`, with margins and four contexts",
        lambda: fm.MElo().fit(pairs, scores, **more),
        "without",
        lambda: fm.MElo().fit(pairs, scores),
        0.5,
    )


@pytest.mark.parametrize("kind", [fm.MElo, fm.Elo])
@pytest.mark.parametrize("method", ["fit_transform", "history", "evaluate"])
def test_beside_fit_predict(compare, kind, method):
    games, model = workloads.games(), kind()
    work = {
        "fit_transform": partial(model.fit_transform, games),
        "history": partial(model.history, games, players=games.players[:3]),
        "evaluate": partial(fm.evaluate, [model], games),
    }
    name = f"`{method}` of `{kind.__name__}`"
    compare(name, work[method], "`fit_predict`", partial(model.fit_predict, games), 1 / 1.5)


def live(players, calls):
    """A model that knows many players, and games among a hundred of them: so, no cache misses."""
    ids = np.arange(players).reshape(-1, 2)
    model = fm.Elo().fit(ids, np.ones(len(ids)))
    pairs, scores = integer_games(100, calls)
    games = list(zip(*sides(pairs).astype(str).tolist(), scores.round().tolist(), strict=True))

    def play():
        for a, b, score in games:
            model.update(a, b, score)

    return games, play


def test_update(compare):
    games, play = live(100, GAMES // 50)
    players = {str(number): elote.EloCompetitor(1500) for number in range(100)}

    def peer():
        for a, b, score in games:
            players[a].beat(players[b]) if score else players[b].beat(players[a])

    compare("`Elo.update`", play, "elote", peer, 3)


def test_update_with_many_players(compare):
    compare(
        f"`Elo.update`, {MANY:,} players",
        live(MANY, GAMES // 50)[1],
        "100 players",
        live(100, GAMES // 50)[1],
        1,
    )


def test_save_and_load(compare, tmp_path):
    games = fm.datasets.league(3 * MANY, MANY, activity=0)
    model, path = fm.MElo().fit(games), tmp_path / "model.npz"
    arrays = dict(np.load(model.save(path) and path))

    def numpy_alone():
        with (tmp_path / "plain.npz").open("wb") as file:
            np.savez(file, **arrays)
            file.flush()
            os.fsync(file.fileno())
        return dict(np.load(tmp_path / "plain.npz"))

    compare(
        f"`save` and `load`, {MANY:,} players",
        lambda: fm.load(model.save(path) and path),
        "NumPy, same arrays and names",
        numpy_alone,
        0.5,
    )


def test_noisy_predict(compare):
    model, pairs = (
        fm.NoisyElo(110, 1630, 290),
        np.random.default_rng(0).normal(1630, 310, (GAMES, 2)),
    )
    slope, spread = model.posterior_gap(1631, 1630)
    probe = np.linspace(-3000, 3000, 601)
    exact = model.predict(np.column_stack((probe, 0 * probe)))
    nodes = next(
        n
        for n in range(4, 99)
        if np.abs(baselines.gauss_hermite(probe, slope, spread, n) - exact).max() < 1e-9
    )
    compare(
        "`NoisyElo.predict`",
        lambda: model.predict(pairs),
        f"NumPy Gauss-Hermite, {nodes} nodes",
        lambda: baselines.gauss_hermite(pairs[:, 0] - pairs[:, 1], slope, spread, nodes),
        20,
    )


def test_noisy_fit(compare):
    path = workloads.rated_csv()
    compare(
        "`NoisyElo.fit` on a CSV",
        lambda: fm.NoisyElo().fit(path),
        "reading it",
        lambda: sum(map(len, fm.stream_games(path))),
        1 / 1.3,
    )
