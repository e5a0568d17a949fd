"""Sweeps, the bootstrap and forecasts."""

import itertools

import evalica
import numpy as np
import pandas as pd
import pytest

import fastmelo as fm
from benchmarks import baselines, workloads
from examples import noise_study
from examples.noise_study import CELLS, ETA1, ETA2

PRANGE = "numba `prange`"
GRID = tuple(axis.ravel() for axis in np.meshgrid(ETA1, ETA2, indexing="ij"))


@pytest.mark.parametrize("players", [100, 100_000])
def test_k_factors(compare, players):
    pairs, scores = workloads.integer_games(players, workloads.GAMES // 5)
    (a, b), values = np.ascontiguousarray(pairs.T), np.linspace(1, 64, 64)
    compare(
        f"64 values of K, {players:,} players",
        lambda: fm.sweep(fm.Elo(), {"k_factor": values}, pairs, score=scores),
        PRANGE,
        lambda: baselines.elo_sweep(a, b, scores, players, values),
        4,
    )


def test_a_classic_grid(compare):
    games, starts = (
        fm.datasets.league(workloads.GAMES // 200, 100),
        baselines.classic_start(100, 2)[None],
    )
    # Slow rates, so that no setting diverges on a long log.
    grid, untested = {"eta1": ETA1, "eta2": ETA2 / 4}, np.empty((0, 0))
    compare(
        "40 × 40 grid of `ClassicMElo`",
        lambda: fm.sweep(fm.ClassicMElo(2), grid, games),
        PRANGE,
        lambda: baselines.classic_sweep(
            games.a, games.b, games.score, starts, GRID[0], GRID[1] / 4, untested
        ),
        4,
    )


def test_the_noise_surfaces(compare):
    logs = [
        [noise_study.games_of(cell, r) for cell in range(len(CELLS))]
        for r in range(1 + workloads.FULL)
    ]
    truths = [noise_study.truth_of(noise) for noise, _ in CELLS]
    matrices = [fm.datasets.cyclic_truth("rpsfw", noise).to_numpy() for noise, _ in CELLS]
    fresh = np.array([baselines.classic_start(5, 2, seed) for seed in range(1600)])

    def in_numba():
        for cells in logs:
            for games, matrix in zip(cells, matrices, strict=True):
                for starts in (fresh, fresh[:1]):
                    baselines.classic_sweep(
                        games._batch.a, games._batch.b, games.score, starts, *GRID, matrix
                    )

    compare(
        f"48 error surfaces × {len(logs)}",
        lambda: noise_study.surfaces(logs, truths),
        PRANGE,
        in_numba,
        4,
    )


def test_bootstrap(compare):
    path = workloads.SHARED / "files" / "llmfao.csv"
    if not path.exists():
        pytest.skip("the real data in ../shared is absent")
    log, count = pd.read_csv(path), 1000 if workloads.FULL else 100
    winners = log["winner"].map(
        {"left": evalica.Winner.X, "right": evalica.Winner.Y, "tie": evalica.Winner.Draw}
    )
    compare(
        f"{count:,} Bradley–Terry resamples of llmfao",
        lambda: fm.bootstrap(fm.BradleyTerry(), log, count),
        "evalica, percentile",
        lambda: evalica.bootstrap(
            evalica.bradley_terry,
            log["left"],
            log["right"],
            winners,
            n_resamples=count,
            bootstrap_method="percentile",
            random_state=0,
        ),
        20,
    )


def test_forecast(compare):
    model, count = fm.MElo().fit(fm.datasets.league(2000, 20, draws=0.3)), workloads.GAMES // 100
    pairs = np.array(list(itertools.permutations(range(20), 2)))
    fixtures = model.players_[pairs]
    chances, deviations = model.predict_outcomes(fixtures).to_numpy(), model.deviations_
    compare(
        f"`forecast`, {count:,} seasons",
        lambda: fm.forecast(model, fixtures, n_simulations=count),
        "NumPy",
        lambda: baselines.seasons(pairs, chances, deviations * baselines.ALPHA, count),
        1,
    )
