import numpy as np
import pytest

from fastmelo import datasets


@pytest.mark.parametrize("name", datasets.CYCLIC_GAMES)
def test_cyclic_games_follow_their_truth(name):
    rates = datasets.cyclic_game(name, 50_000, 0.2).to_frame().groupby(["a", "b"]).score.mean()
    truth = datasets.cyclic_truth(name, 0.2)
    np.testing.assert_allclose(rates, truth.stack()[rates.index], atol=0.035)
    assert np.allclose(truth + truth.T, 1)
    assert truth.loc["paper", "rock"] == 0.8


def test_add_noise_flips_results_and_settles_draws():
    clean = datasets.cyclic_game("rps", 30_000)
    noisy, drawn = datasets.add_noise(clean, 0.3), clean.score == 0.5
    assert np.mean((noisy.score != clean.score)[~drawn]) == pytest.approx(0.3, abs=0.01)
    assert noisy.score[drawn].mean() == pytest.approx(0.5, abs=0.02)
    assert set(noisy.score) == {0, 1}


def test_a_league_follows_its_skills_and_its_seed():
    games = datasets.league(100_000, 500, advantage=60)
    expected = 1 / (1 + 10 ** ((games.skills[games.b] - games.skills[games.a] - 60) / 400))
    assert np.polyfit(expected, games.score, 1) == pytest.approx([1, 0], abs=0.02)
    assert not (games.a == games.b).any()
    assert games.to_frame().equals(datasets.league(100_000, 500, advantage=60).to_frame())
