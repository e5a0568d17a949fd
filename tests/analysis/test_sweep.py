from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

import fastmelo as fm
from fastmelo.errors import DivergedError
from tests.logs import frame

pytestmark = pytest.mark.filterwarnings("ignore:unseen players")
LOG = frame(900, 12)
PAIRS = [(LOG.a[0], LOG.b[0]), (LOG.b[5], "stranger"), (LOG.a[9], LOG.a[9])]
TRUTH = [0.7, 0.2, 0.5]


@pytest.mark.usefixtures("every_width")
@pytest.mark.parametrize(
    ("model", "grid"),
    [
        (fm.Elo(), {"k_factor": np.linspace(0, 90, 35), "advantage": [0, 40]}),
        (
            fm.Elo(),
            {"scale": [200, 400.5], "initial_rating": [1000, {LOG.a[0]: 1900, "stranger": 10}]},
        ),
        (fm.Elo(), {"k_factor": [10, "fide"], "period": [None, "week"]}),
        (fm.ClassicMElo(), {"k": [0, 1, 3], "eta2": [0.05, 0.2], "random_state": [0, 2**60]}),
        (
            fm.ClassicMElo(2),
            {"l2": [0, 0.01], "momentum": [0, 0.5], "c_init": ["uniform", "spectral"]},
        ),
        (
            fm.ClassicMElo(c_init={LOG.a[0]: [9, 9], "stranger": [5, 1]}),
            [{"eta1": 3}, {"eta2": 0.3}],
        ),
        (fm.MElo(), pd.DataFrame({"k": [0, 2]})),
        (fm.Glicko2(), {"tau": [0.3, 1]}),
    ],
)
def test_each_row_is_a_plain_fit(model, grid):
    table = fm.sweep(model, grid, LOG, test=(PAIRS, TRUTH))
    for row in table.to_dict("records"):
        loss, error, diverged = row.pop("log_loss"), row.pop("error"), row.pop("diverged")
        fitted = model.clone(**row).fit(LOG)
        assert (loss, diverged) == (fitted.log_loss_, False)
        assert error == pytest.approx(
            fm.metrics.brier_score(TRUTH, fitted.predict(PAIRS)), abs=1e-14
        )


def test_weighted_games():
    log = LOG.assign(weight=np.linspace(0, 2, len(LOG)))
    assert fm.sweep(fm.Elo(), {"k_factor": [9]}, log).log_loss[0] == fm.Elo(9).fit(log).log_loss_


def test_a_setting_that_diverges_spoils_no_other():
    table = fm.sweep(fm.ClassicMElo(), {"eta2": [0.1, 50, 0.2]}, LOG)
    assert table.diverged.tolist() == table.log_loss.isna().tolist() == [False, True, False]
    assert table.log_loss[2] == fm.ClassicMElo(eta2=0.2).fit(LOG).log_loss_
    with pytest.raises(DivergedError):
        fm.ClassicMElo(eta2=50).fit(LOG)


def test_threads_change_nothing():
    grid = {"eta1": range(1, 41), "eta2": np.linspace(0.01, 0.3, 40)}
    with ThreadPoolExecutor(1) as one:
        assert fm.sweep(fm.ClassicMElo(), grid, LOG, executor=one).equals(
            fm.sweep(fm.ClassicMElo(), grid, LOG)
        )


@pytest.mark.parametrize(
    "grid", [{"k": [1]}, {"k_factor": [1, -1, 2]}, {"scale": [1, np.nan]}, {"k_factor": []}]
)
def test_a_bad_grid_is_refused(grid):
    with pytest.raises(ValueError, match=r"has no|must be"):
        fm.sweep(fm.Elo(), grid, LOG)


def test_tune_finds_the_advantage_and_gains_on_the_tail():
    games = fm.datasets.league(20_000, 50, advantage=80)
    found = fm.tune(fm.Elo(), games)
    assert found.best_params["advantage"] == pytest.approx(80, abs=10)
    assert found.gain == pytest.approx(found.baseline_log_loss - found.held_out_log_loss)
    assert found.gain > 3 * found.gain_se
    assert found.log_loss == fm.Elo(**found.best_params).fit(games[:16_000]).log_loss_
    assert found.model.n_games_ == len(games)


@pytest.mark.parametrize(
    "model", [fm.Elo(), fm.ClassicMElo(), fm.Glicko2(), fm.MElo(), fm.BradleyTerry()], ids=repr
)
def test_the_tail_has_no_say_in_tuning(model):
    flipped = LOG.assign(score=np.where(LOG.index >= 720, 1 - LOG.score, LOG.score))
    assert fm.tune(model, LOG).best_params == fm.tune(model, flipped).best_params


def test_tune_does_as_well_as_the_r_package(shared):
    afl = fm.read_games(shared / "data/logs/afl.parquet", neutral=False)
    recent = afl[afl.time >= np.datetime64("2012")]
    for games in (recent, recent[:-414]):
        assert (
            fm.tune(fm.Elo(), games, holdout=0).log_loss
            <= fm.Elo(45.9, advantage=78.3).fit(games).log_loss_
        )
