import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr
from sklearn.linear_model import LogisticRegression

import fastmelo as fm
from fastmelo.datasets import cyclic_game, cyclic_truth, league
from fastmelo.errors import LogError, LogWarning, UnknownPlayerError
from fastmelo.models.batch import pair_totals, solver
from tests.references import ALPHA


def test_it_is_a_penalised_logistic_regression():
    games = league(3000, 20, draws=0)
    weights = np.random.default_rng(0).random(len(games))
    design = np.eye(20)[games.a] - np.eye(20)[games.b]
    peer = LogisticRegression(alpha=0.25, fit_intercept=False, tol=1e-10).fit(
        design, games.score, weights
    )
    ratings = fm.BradleyTerry(0.25).fit(games, weight=weights).ratings_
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


@pytest.mark.parametrize("l2", [0, 0.25, "auto"])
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


def ladder(steps):
    """Each checkpoint beats the last 55-45."""
    older = np.arange(steps)
    return {"a": older + 1, "b": older, "wins": [55] * steps, "losses": [45] * steps}


@pytest.mark.parametrize("model", [fm.BradleyTerry(), fm.BatchMElo()], ids=repr)
def test_the_default_prior_leaves_a_ladder_its_span(model):
    model = model.clone().fit(ladder(100))
    assert 3300 < model.rating(100) - model.rating(0) < 3486
    assert getattr(model, "k_", 0) == 0


def test_a_long_chain_converges_with_honest_deviations():
    found = fm.BradleyTerry(l2=0).fit(ladder(2100)).compare(2100, 0)
    assert found.difference == pytest.approx(2100 * np.log(55 / 45) / ALPHA, rel=1e-5)
    assert found.deviation == pytest.approx(np.sqrt(2100 / 24.75) / ALPHA, rel=0.15)


def test_a_fit_that_does_not_converge_is_an_error(monkeypatch):
    monkeypatch.setattr(solver, "_MAX_STEPS", 2)
    with pytest.raises(LogError, match="did not converge"):
        fm.BradleyTerry(l2=0).fit([("x", "y", 1)])


def test_ordos_table(shared):
    path = shared / "data/logs/tcec_divisions.parquet"
    ordo = pd.read_csv(shared / "expected/tcec_divisions_ordo.csv", index_col="player").rating
    exact, default = fm.BradleyTerry(l2=0).fit(path), fm.BradleyTerry().fit(path)
    np.testing.assert_allclose(exact.ratings_, ordo[exact.players_], atol=0.2)
    assert spearmanr(default.ratings_, ordo[default.players_])[0] > 0.99
    assert np.ptp(default.ratings_) > 0.9 * np.ptp(ordo)


@pytest.mark.filterwarnings("ignore:the players fall", "ignore:unseen")
@pytest.mark.parametrize("model", [fm.BradleyTerry(), fm.WholeHistory()], ids=repr)
def test_a_swiss_log_agrees_with_ratings_that_it_is_not_given(shared, model):
    games = fm.read_games(shared / "data/files/twic/*").sorted()
    log, held = games.to_frame(), np.arange(len(games)) % 10 == 0
    stated = pd.Series(log[["rating_a", "rating_b"]].to_numpy().ravel())
    stated = stated.groupby(log[["a", "b"]].to_numpy().ravel()).last()
    table = model.clone().fit(games).leaderboard(min_games=9).set_index("player")
    assert table.rating.corr(stated) > 0.86
    assert model.clone().fit(games[~held]).score(games[held]) > -0.612


def test_arena_ranks_style_control(shared):
    expected = pd.read_csv(shared / "expected/llmfao_gpt4_length.csv", index_col="player")
    model = fm.BradleyTerry(l2=0).fit(shared / "data/logs/llmfao_gpt4.parquet", covariates="length")
    table = model.leaderboard().set_index("player").loc[expected.index]
    assert model.coef_["length"] == pytest.approx(-75.8, abs=0.05)
    np.testing.assert_allclose(table.rating, expected.rating, atol=0.1)
    np.testing.assert_allclose(table.deviation, expected.deviation, rtol=0.02)


def styled(size=4000, seed=0):
    games, rng = league(size, 12, random_state=seed), np.random.default_rng(seed)
    log = games.to_frame()[["a", "b"]].assign(x=rng.normal(0, 1e4, size), y=rng.normal(size=size))
    lead = games.skills[games.a] - games.skills[games.b] + 0.01 * log.x - 50 * log.y + 30
    return log.assign(score=1.0 * (rng.logistic(size=size) < ALPHA * lead), neutral=False), games


def test_covariates_are_terms_of_the_logistic_regression(tmp_path):
    log, games = styled()
    design = np.eye(12)[games.a] - np.eye(12)[games.b]
    design = np.column_stack((design[:, 1:], log.x / 1e4, log.y))
    peer = LogisticRegression(alpha=0, tol=1e-10, max_iter=1000).fit(design, log.score)
    log.to_csv(path := tmp_path / "log.csv", index=False)
    model = fm.BradleyTerry(l2=0).fit(path, covariates=["x", "y"])
    np.testing.assert_allclose(model.coef_ * [1e4, 1] * ALPHA, peer.coef_[0, -2:], atol=1e-4)
    assert model.advantage_ * ALPHA == pytest.approx(peer.intercept_[0], abs=1e-4)
    np.testing.assert_allclose(model.predict(log), peer.predict_proba(design)[:, 1], atol=1e-4)
    plain = model.predict(log.assign(x=0, y=0))
    np.testing.assert_array_equal(model.predict(log[["a", "b"]]), plain)
    model.save(tmp_path / "m.npz")
    assert fm.load(tmp_path / "m.npz").coef_.equals(model.coef_)


def test_the_errors_of_covariates_and_the_advantage_are_their_scatter():
    fits = [fm.BradleyTerry().fit(styled(1000, s)[0], covariates=["x", "y"]) for s in range(80)]
    found = np.array([[*fit.coef_, fit.advantage_] for fit in fits])
    errors = np.array([[*fit.coef_deviation_, fit.advantage_deviation_] for fit in fits])
    np.testing.assert_allclose(((found - [0.01, -50, 30]) / errors).std(axis=0), 1, atol=0.2)


@pytest.mark.parametrize(
    ("changes", "names", "message"),
    [
        ({}, ["z"], "covariates= names 'z'"),
        ({"x": "long"}, ["x"], "not a number in 100 games"),
        ({"x": 0}, ["x"], "0 in every game"),
        ({}, ["x", "x"], "twice"),
        ({}, [[1, 2]], "names of columns"),
    ],
)
def test_bad_covariates(changes, names, message):
    with pytest.raises(LogError, match=message):
        fm.BradleyTerry().fit(styled(100)[0].assign(**changes), covariates=names)


@pytest.mark.parametrize("l2", ["auto", 0.25])
def test_one_anchor_only_moves_the_level(l2):
    games = league(2000, 15)
    first, second = games.players[:2]
    free, held = (fm.BradleyTerry(l2, anchors=a).fit(games) for a in (None, {first: 3000}))
    np.testing.assert_allclose(held.ratings_, free.ratings_ - free.rating(first) + 3000)
    deviations = held.leaderboard().set_index("player").deviation
    assert deviations[first] == 0
    assert deviations[second] == pytest.approx(free.compare(first, second).deviation, rel=1e-5)


def test_several_anchors_bind_the_fit():
    log = [("x", "y", 0.5), ("y", "z", 0.5)] * 10
    model = fm.BradleyTerry(l2=0, anchors={"x": 2000, "z": 2400}).fit(log)
    np.testing.assert_allclose(model.ratings_, [2000, 2200, 2400], atol=1e-3)
    with pytest.raises(UnknownPlayerError, match="no player 'w'"):
        fm.BradleyTerry(anchors={"w": 2000}).fit(log)


@pytest.mark.filterwarnings("ignore:the players fall")
def test_only_anchors_compare_groups_that_never_meet():
    log = [("x", "y", 1), ("u", "v", 1)]
    with pytest.raises(LogError, match="no chain of games"):
        fm.BradleyTerry().fit(log).compare("x", "u")
    assert fm.BradleyTerry().fit(log).superiority().isna().sum().sum() == 8
    model = fm.BradleyTerry(anchors={"y": 1000, "v": 1100}).fit(log)
    assert model.compare("x", "u").difference == pytest.approx(-100)


@pytest.mark.parametrize("model", [fm.BradleyTerry(), fm.BatchMElo(), fm.WholeHistory(0)], ids=repr)
def test_whole_weights_count_as_games(model):
    rows = [(a, b, s) for a, b in ("rp", "ps", "sr") for s in (0, 1)]
    weights = [900, 100, 900, 100, 850, 150]
    short = model.clone().fit(rows, weight=weights)
    long = model.clone().fit([row for row, n in zip(rows, weights, strict=True) for _ in range(n)])
    pd.testing.assert_frame_equal(short.leaderboard(), long.leaderboard(), atol=0.5)
    np.testing.assert_allclose(short.matchups(), long.matchups(), atol=0.003)
    assert (short.n_games_, getattr(short, "k_", 1)) == (3000, 1)


def test_counts_of_a_transitive_game_show_no_cycle():
    for seed in range(5):
        met = fm.head_to_head(league(4000, 8, random_state=seed)).query("player < opponent")
        assert fm.BatchMElo().fit(met.drop(columns="score")).k_ == 0


def test_pairs_that_are_not_merged_give_the_same_fit(monkeypatch):
    games = league(5000, 60, advantage=30)
    merged = fm.BradleyTerry().fit(games).leaderboard()
    monkeypatch.setattr(pair_totals, "_FEW_PLAYERS", 40)
    monkeypatch.setattr(solver, "_SHARED_ENTRIES", 100)
    monkeypatch.setattr(solver, "_FACTORING_COST", 0)
    pd.testing.assert_frame_equal(fm.BradleyTerry().fit(games).leaderboard(), merged, atol=1e-3)


@pytest.mark.parametrize("l2", ["auto", 0, 0.25])
def test_vast_weights_beside_tiny_ones_converge(l2):
    for seed in range(30):
        rng = np.random.default_rng(seed)
        pairs, weights = rng.integers(6, size=(8, 2)), rng.choice([1e-3, 1, 1e6], 8)
        model = fm.BradleyTerry(l2).fit(pairs, np.ones(8), weights)
        assert -model.score(pairs, np.ones(8), weights) < np.log(2) + 1e-9
