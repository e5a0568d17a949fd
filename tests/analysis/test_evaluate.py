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


def test_outside_forecasts_are_scored_on_the_games_that_they_cover(tmp_path):
    log = fm.datasets.league(400, 8, draws=0.4).to_frame()[::-1].reset_index(drop=True)
    log.loc[9, "score"] = np.nan
    own = fm.Elo().fit_predict_outcomes(log)
    log[["h", "d", "l"]] = 0.95 / own.to_numpy().clip(1e-9)
    log.loc[5, "d"] = np.nan
    log.to_csv(tmp_path / "log.csv", index=False)
    forecasts = {"odds": ("h", "d", "l"), "chances": own, "expected": own.win + own.draw / 2}
    for source in (log, tmp_path / "log.csv"):
        table = fm.evaluate(fm.Elo(), source, warm_up=0.2, forecasts=forecasts).set_index("model")
        np.testing.assert_allclose(table.log_loss, table.log_loss["Elo"])
        np.testing.assert_allclose(table.rps, [*[table.rps["Elo"]] * 3, np.nan])
    scored = log[:321].drop(index=[5, 9])
    three_way = fm.metrics.outcome_log_loss(scored.score, own.loc[scored.index])
    assert table.outcome_log_loss["odds"] == pytest.approx(three_way)
    for wrong in (100 * own, own[:50], ("h", "nowhere")):
        with pytest.raises(fm.errors.LogError, match=r"must|names"):
            fm.evaluate(fm.Elo(), log, forecasts={"wrong": wrong})
