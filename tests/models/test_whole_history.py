import numpy as np
import pandas as pd
import pytest
from scipy import optimize

import fastmelo as fm
from fastmelo.datasets import league
from tests.references import ALPHA

pytestmark = pytest.mark.filterwarnings("ignore:the players fall", "ignore:unseen")


def drifting(seed, drift, draws=0.0, players=40, days=400, games=12_000):
    """A log, and the true skills by day and player."""
    rng = np.random.default_rng(seed)
    steps = rng.normal(0, np.sqrt(drift), (days, players))
    skills = rng.normal(0, 150, players) + steps.cumsum(axis=0)
    day, a = np.sort(rng.integers(days, size=games)), rng.integers(players, size=games)
    b = (a + rng.integers(1, players, games)) % players
    p, luck = 1 / (1 + np.exp(ALPHA * (skills[day, b] - skills[day, a]))), rng.random(games)
    half = draws * np.minimum(p, 1 - p)
    score = 0.5 * (luck < p - half) + 0.5 * (luck < p + half)
    return pd.DataFrame({"a": a, "b": b, "score": score, "time": day}), skills


def test_it_minimises_the_stated_loss():
    log, _ = drifting(0, 500, players=4, days=6, games=60)
    model = fm.WholeHistory(drift=500).fit(log)
    nodes = model.history().astype({"player": int})
    index = pd.MultiIndex.from_frame(nodes[["player", "time"]])
    a, b = (index.get_indexer([*zip(log[side], log.time, strict=True)]) for side in "ab")
    played = np.bincount([*log.a, *log.b])
    draws, linked = 1 / played[log.a] + 1 / played[log.b], nodes.player.diff().to_numpy() == 0
    variances = 500 * ALPHA**2 * nodes.time.diff().to_numpy()[linked]

    def loss(r):
        lead = r[a] - r[b]
        games = (1 + draws) @ np.logaddexp(0, lead) - (log.score + draws / 2) @ lead
        walks = np.diff(r, prepend=0)[linked] ** 2 / variances
        return games + walks.sum() / 2 + (r[~linked] ** 2).sum() / 1800

    best = optimize.minimize(loss, np.zeros(len(nodes)), tol=1e-9).x / ALPHA
    ratings = nodes.rating.to_numpy()
    np.testing.assert_allclose(ratings[a] - ratings[b], best[a] - best[b], atol=0.1)


def test_with_no_drift_it_is_bradley_terry():
    games = league(5000, 50, advantage=40)
    still, table = fm.WholeHistory(drift=0).fit(games), fm.BradleyTerry().fit(games)
    np.testing.assert_allclose(still.ratings_, table.ratings_, atol=0.1)
    assert still.advantage_ == pytest.approx(table.advantage_, abs=0.05)
    deviations = (model.leaderboard().set_index("player").deviation for model in (still, table))
    assert next(deviations).div(next(deviations)).between(0.9, 1.1).all()


@pytest.mark.parametrize(("drift", "draws"), [(0, 0), (10, 0), (100, 0), (30, 0.7)])
def test_it_finds_the_drift_and_covers_the_true_curves(drift, draws):
    found, inside = [], []
    for seed in range(5):
        log, skills = drifting(seed, drift, draws)
        curves = (model := fm.WholeHistory().fit(log)).history()
        misses = curves.rating - skills[curves.time, curves.player.astype(int)]
        found.append(model.drift_)
        inside.append(np.mean(np.abs(misses - misses.mean()) < 1.96 * curves.deviation))
    assert np.median(found) == pytest.approx(drift, rel=0.4, abs=1.5)
    assert 0.9 < np.mean(inside) < 0.99


def test_the_table_at_a_date_and_predictions_at_their_times():
    days = pd.date_range("2020-01-01", periods=200).repeat(2)
    log = pd.DataFrame({"a": "ann", "b": "bo", "score": [1] * 200 + [0] * 200, "time": days})
    log = pd.concat([log, log[-1:].assign(a="cy", score=0.5)])
    model = fm.WholeHistory().fit(log[::-1])
    early = model.leaderboard(at="2020-01-10")
    assert early[["player", "wins", "losses"]].to_numpy().tolist() == [
        ["ann", 20, 0],
        ["bo", 0, 20],
    ]
    assert (early.last_played == "2020-01-10").all()
    assert early.rating[0] == model.history("ann").set_index("time").rating["2020-01-10"]
    assert model.leaderboard(at="2019-01-01").empty
    assert model.leaderboard(at="2030-01-01").equals(model.leaderboard())
    before, after = model.predict([("ann", "bo")] * 2, time=["2020-02-01", "2020-06-01"])
    assert before > 0.9 > 0.1 > max(after, model.predict([("ann", "bo")])[0])
    peaks = model.peaks().set_index("player")
    assert peaks.time["ann"] < days[200] < peaks.time["bo"]
    assert peaks.rating.to_dict() == model.history().groupby("player").rating.max().to_dict()


def test_a_saved_model_has_its_curves(tmp_path):
    model = fm.WholeHistory().fit(league(2000, 20, drift=100)).save(tmp_path / "m.npz")
    again = fm.load(tmp_path / "m.npz")
    assert again.history().equals(model.history())
    assert again.leaderboard(at="2025-02-01").equals(model.leaderboard(at="2025-02-01"))


def test_progress_covers_the_solving():
    calls = []
    fm.WholeHistory().fit(league(2000, 20, drift=100), progress=lambda *call: calls.append(call))
    assert len(calls) > 3
    assert calls[-1] == (100, 100)


def test_held_out_tennis(shared):
    games = fm.read_games(shared / "data/logs/tennis.parquet")
    games = games[games.time >= np.datetime64("2000")]
    held = np.arange(len(games)) % 10 == 0
    assert fm.WholeHistory().fit(games[~held]).score(games[held]) > -0.5885


def test_peaks_that_a_fan_would_accept(shared):
    tennis, football = (
        fm.WholeHistory().fit(shared / f"data/logs/{name}.parquet").peaks().set_index("player")
        for name in ("tennis", "football")
    )
    assert {*tennis.index[:4]} == {"Novak Djokovic", "Roger Federer", "Rafael Nadal", "Bjorn Borg"}
    assert 2004 <= tennis.time["Roger Federer"].year <= 2007
    assert {"Brazil", "Hungary", "Spain", "Germany", "Argentina"} <= {*football.index[:7]}
    assert 1952 <= football.time["Hungary"].year <= 1955
