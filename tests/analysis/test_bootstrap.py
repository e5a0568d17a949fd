from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import fastmelo as fm
from fastmelo.errors import LogError
from tests.logs import frame

LOG = frame(800, 15)


@pytest.mark.parametrize("model", [fm.BradleyTerry(), fm.Elo(), fm.BatchMElo(1)], ids=repr)
def test_it_is_seeded_whatever_the_threads(model):
    count = 6 if hasattr(model, "k") else 150
    table = fm.bootstrap(model, LOG, count)
    with ThreadPoolExecutor(1) as one:
        assert table.equals(fm.bootstrap(model, LOG, count, executor=one))
    assert not table.equals(fm.bootstrap(model, LOG, count, random_state=1))
    columns = ["player", "rating", "rank", "status"]
    assert table[columns].equals(model.clone().fit(LOG).leaderboard()[columns])
    assert table.rank_upper.isna().equals(table.status != "ranked")
    assert (table.lower < table.upper).all()


@pytest.mark.parametrize("log", [LOG, frame(60, 15)], ids=["dense", "sparse"])
def test_the_fast_path_is_a_fit_to_each_resample(log):
    games = fm.read_games(log)
    draws = np.random.default_rng([0, 0]).integers(len(log), size=(20, len(log)))
    fits = [
        fm.BradleyTerry(0.25).fit(log, weight=np.bincount(d, minlength=len(log))).ratings_
        for d in draws
    ]
    table = (
        fm.bootstrap(fm.BradleyTerry(0.25), games, 20, confidence=0.8)
        .set_index("player")
        .loc[games.players]
    )
    np.testing.assert_allclose(
        table[["lower", "upper"]].T, np.quantile(fits, [0.1, 0.9], axis=0), atol=0.1
    )


def test_intervals_hold_the_truth():
    games = fm.datasets.league(30_000, 200, activity=0.3)
    table = fm.bootstrap(fm.BradleyTerry(), games, 300).set_index("player").loc[games.players]
    truth, ranks = (
        games.skills - games.skills.mean() + 1500,
        (-games.skills).argsort().argsort() + 1,
    )
    assert 0.9 < np.mean((table.lower < truth) & (truth < table.upper)) < 0.99
    assert np.mean((table.rank_lower <= ranks) & (ranks <= table.rank_upper)) > 0.9


def test_resampling_prompts_widens_the_intervals(shared):
    path = shared / "data/files/llmfao.csv"
    tables = (fm.bootstrap(fm.BradleyTerry(), path, 400, group=group) for group in (None, "prompt"))
    by_game, by_prompt = ((table.upper - table.lower).mean() for table in tables)
    assert 1.3 < by_prompt / by_game < 1.8


@pytest.mark.parametrize("model", [fm.BradleyTerry(), fm.BatchMElo(), fm.WholeHistory(0)], ids=repr)
def test_whole_weights_are_drawn_game_by_game(model):
    counts = {"a": [*"rps"], "b": [*"psr"], "wins": [100] * 3, "losses": [900] * 3}
    table = fm.bootstrap(model, counts, 60)
    assert (table.upper - table.lower).between(15, 50).all()
    assert (table.upper + table.lower).between(2985, 3015).all()


def test_anchors_and_covariates_hold_in_every_resample():
    log = LOG.assign(x=LOG.score - 0.5 + np.random.default_rng(0).normal(size=len(LOG)))
    model = fm.BradleyTerry(anchors={LOG.a[0]: 2000})
    table = fm.bootstrap(model, log, 300, covariates=["x"]).set_index("player")
    fitted = model.fit(log, covariates=["x"]).leaderboard().set_index("player")
    assert table.rating.equals(fitted.rating)
    assert table.loc[LOG.a[0], ["lower", "upper"]].tolist() == pytest.approx([2000, 2000])
    np.testing.assert_allclose(table.upper - table.lower, 3.92 * fitted.deviation, 0.3, 1e-6)


@pytest.mark.parametrize("model", [fm.BradleyTerry(), fm.Elo()], ids=repr)
def test_one_group_is_refused(model):
    with pytest.raises(LogError, match="one group"):
        fm.bootstrap(model, LOG.assign(prompt="only"), 10, group="prompt")
