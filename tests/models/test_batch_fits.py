import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import fastmelo as fm
from fastmelo.datasets import cyclic_game, cyclic_truth, league
from fastmelo.errors import LogWarning
from tests.references import ALPHA


def test_it_is_a_penalised_logistic_regression():
    games = league(3000, 20, draws=0)
    weights = np.random.default_rng(0).random(len(games))
    design = np.eye(20)[games.a] - np.eye(20)[games.b]
    peer = LogisticRegression(C=1 / 0.25, fit_intercept=False, tol=1e-10).fit(
        design, games.score, weights
    )
    ratings = fm.BradleyTerry().fit(games, weight=weights).ratings_
    np.testing.assert_allclose(ratings, 1500 + peer.coef_[0] / ALPHA, atol=0.01)


def test_evalicas_published_scores(shared):
    expected = pd.read_csv(shared / "expected/llmfao_bradley_terry.csv", index_col="player").rating
    model = fm.BradleyTerry(l2=0).fit(shared / "data/files/llmfao.csv")
    np.testing.assert_allclose(model.ratings_, expected[model.players_], atol=0.01)


@pytest.mark.parametrize("players", [300, 3000])
def test_it_recovers_skills_and_the_advantage(players):
    games = league(100 * players, players, advantage=50, draws=0, activity=0.5)
    model = fm.BradleyTerry().fit(games)
    table = model.leaderboard().set_index("player").loc[games.players]
    misses = table.rating - games.skills
    assert model.advantage_ == pytest.approx(50, abs=6)
    assert 0.92 < np.mean(np.abs(misses - misses.mean()) < 1.96 * table.deviation) < 0.98


@pytest.mark.parametrize("l2", [0, 0.25])
def test_an_unbeaten_player_stays_finite(l2):
    ratings = fm.BradleyTerry(l2).fit([("x", "y"), ("y", "z"), ("z", "y")] * 50, [1] * 150).ratings_
    assert 1500 < ratings[0] < 5000


def test_groups_that_never_meet_are_reported():
    with pytest.warns(LogWarning, match="2 groups.*'u', 'v'"):
        model = fm.BradleyTerry().fit([("x", "y"), ("y", "z"), ("u", "v")], [1, 1, 0])
    assert model.components_.tolist() == [0, 0, 0, 1, 1]


@pytest.mark.parametrize(("name", "k"), [("rps", 1), ("rpssl", 2)])
def test_auto_finds_the_cycles(name, k):
    model, truth = fm.BatchMElo().fit(cyclic_game(name, 5000, 0.2)), cyclic_truth(name, 0.2)
    assert model.k_ == k
    np.testing.assert_allclose(model.matchups(truth.index), truth, atol=0.06)
    assert np.ptp(model.ratings_) < 40


def test_auto_gives_none_where_cycles_are_noise():
    sizes = [(380, 20), (500, 6), (3000, 30), (20_000, 40)]
    fits = [
        fm.BatchMElo().fit(league(*size, draws=0, random_state=seed))
        for size in sizes
        for seed in range(5)
    ]
    assert [fit.k_ for fit in fits] == [0] * 20


def test_folds_keep_a_group_together():
    copied = league(300, 12, draws=0).to_frame().drop(columns="time").reset_index()
    copied = copied.loc[copied.index.repeat(10)]
    assert fm.BatchMElo().fit(copied).k_ > 0
    assert fm.BatchMElo().fit(copied, group="index").k_ == 0
