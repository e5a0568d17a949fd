"""The chances of a win, a draw and a loss."""

import numpy as np
import pytest

import fastmelo as fm
from tests.logs import each_model, each_sequential_model, frame


@each_model
def test_they_agree_with_the_expected_score_and_the_log(model):
    log = fm.datasets.league(4000, 25, draws=0.4).to_frame().set_axis(range(7, 4007))
    model = model.clone().fit(log)
    chances = model.predict_outcomes(log)
    assert list(chances) == ["win", "draw", "loss"]
    assert chances.index.equals(log.index)
    assert (chances > 0).all(axis=None)
    np.testing.assert_allclose(chances.sum(axis=1), 1)
    np.testing.assert_allclose(chances.win + chances.draw / 2, model.predict(log))
    assert chances.draw.mean() == pytest.approx((log.score == 0.5).mean(), abs=0.03)


@each_model
def test_a_log_without_draws_gives_none(model):
    games = fm.datasets.league(300, 8, draws=0)
    assert not (model := model.clone()).fit_predict_outcomes(games).draw.any()
    assert not model.predict_outcomes(games).draw.any()
    assert model.n_games_ == 300


@each_sequential_model
def test_each_row_is_what_a_fit_to_the_earlier_games_gives(model):
    log = frame(400)
    chances = model.clone().fit_predict_outcomes(log[::-1])
    earlier = model.clone().fit(log[:399]).predict_outcomes(log[399:])
    np.testing.assert_allclose(chances[:1], earlier, atol=1e-12)


def test_only_draws_leave_a_win_some_chance():
    for model in (fm.Elo(), fm.MElo()):
        chances = model.fit([("x", "y", 0.5)] * 500).predict_outcomes([("x", "y")])
        assert 0.95 < chances.draw[0] < 1


@pytest.mark.filterwarnings("ignore:names that differ")
@pytest.mark.parametrize(
    ("path", "trial"),
    {
        "logs/epl.parquet": 0.9722,
        "files/football_results.csv.gz": 0.8715,
        "logs/football_spain.parquet": 1.0197,
        "logs/llmfao.parquet": 0.9123,
        "files/twic/*": 1.0165,
    }.items(),
)
def test_real_logs(shared, path, trial):
    games = fm.read_games(shared / "data" / path).sorted()
    chances, half = fm.MElo().fit_predict_outcomes(games), len(games) // 2
    assert fm.metrics.outcome_log_loss(games.score[half:], chances[half:]) < trial + 0.0005


def test_the_metrics():
    y, chances = [1, 0.5, 0], [[0.5, 0.3, 0.2]] * 3
    assert fm.metrics.outcome_log_loss(y, chances) == pytest.approx(-np.log(0.03) / 3)
    assert fm.metrics.ranked_probability_score(y, chances, [0, 0, 1]) == (0.5**2 + 0.8**2) / 2
    for wrong in ([0.5] * 3, [[0.5, 0.5, 0.5]] * 3, [[1.2, 0, -0.2]] * 3, [[np.nan] * 3] * 3):
        with pytest.raises(ValueError, match="must"):
            fm.metrics.outcome_log_loss(y, wrong)
