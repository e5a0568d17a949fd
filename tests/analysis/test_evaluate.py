import numpy as np
import pytest
from scipy import stats

import fastmelo as fm
from tests.logs import frame

LOG = frame(2000, 20)


def test_measures_and_their_standard_errors():
    models = {"slow": fm.Elo(4), "quick": fm.Elo(40)}
    table = fm.evaluate(models, LOG[::-1], warm_up=0.5).set_index("model")
    scores, (slow, quick) = (
        LOG.score[1000:],
        (m.clone().fit_predict(LOG)[1000:] for m in models.values()),
    )
    gaps = fm.metrics.log_losses(scores, quick) - fm.metrics.log_losses(scores, slow)
    row = table.loc["quick"]
    assert (row.log_loss_diff, row.log_loss_se) == pytest.approx((gaps.mean(), stats.sem(gaps)))
    assert row.brier == pytest.approx(np.mean((scores - quick) ** 2))
    assert row.accuracy == pytest.approx(np.mean(((quick > 0.5) == scores)[scores != 0.5]))
    assert not models["slow"].__sklearn_is_fitted__()


def test_an_order_free_model_is_not_shown_the_games_it_predicts():
    coin = LOG.assign(score=np.random.default_rng(0).integers(2, size=len(LOG)))
    assert fm.evaluate([fm.BradleyTerry()], coin).log_loss[0] > np.log(2)
    assert fm.evaluate([fm.BradleyTerry()], LOG).log_loss[0] < 0.62


def test_calibration_by_probability():
    table = fm.calibration([1, 0, 1, 1, 0.5], [0.1, 0.3, 0.6, 1, 0.8], bins=2)
    assert table.games.tolist() == [2, 3]
    assert table.predicted.tolist() == pytest.approx([0.2, 0.8])
    assert table.observed.tolist() == pytest.approx([0.5, 2.5 / 3])
    assert table.loc[0, ["lower", "upper"]].tolist() == pytest.approx(
        stats.binomtest(1, 2).proportion_ci(method="wilson")
    )


def test_calibration_by_gap_shows_favourites_overrated():
    games = fm.datasets.league(200_000, 20_000, spread=290, rating_noise=150, activity=0)
    plain, model = fm.calibration(games), fm.NoisyElo().fit(games)
    assert plain.games.sum() == len(games)
    assert (plain.upper < plain.predicted)[2:15].all()
    noisy = fm.calibration(games, model=model)[:20]
    assert noisy.predicted.between(noisy.lower, noisy.upper).mean() >= 0.85
    np.testing.assert_allclose(
        fm.calibration(games, model.predict(games), by="gap")[:20], noisy, atol=1e-8
    )


@pytest.mark.parametrize(("y", "p"), [([1], [1.5]), ([1, 0], [0.5]), ([np.nan], [0.5]), ([], [])])
def test_metrics_refuse_bad_input(y, p):
    with pytest.raises(ValueError, match="must be"):
        fm.metrics.log_loss(y, p)
