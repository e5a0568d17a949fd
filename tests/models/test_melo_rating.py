"""Whether the rating and the deviation that `MElo` shows can be believed."""

import math

import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr

import fastmelo as fm
from fastmelo.datasets import league

pytestmark = pytest.mark.filterwarnings("ignore:names that differ")

PER_POINT = math.log(10) / 400


def coverage(model, skills):
    misses = model.ratings_ - skills
    return np.mean(np.abs(misses - misses.mean()) < 1.96 * model.deviations_)


@pytest.mark.parametrize("drift", [0, 100])
@pytest.mark.parametrize(("games_each", "spread"), [(30, 200), (100, 100), (100, 350), (400, 200)])
def test_intervals_hold_the_true_skill(games_each, spread, drift):
    games = league(500 * games_each, 1000, spread=spread, drift=drift, draws=0)
    assert 0.9 <= coverage(fm.MElo().fit(games), games.skills) <= 0.99


def test_intervals_allow_for_draws():
    games = league(50_000, 1000, draws=0.7)
    assert 0.9 <= coverage(fm.MElo().fit(games), games.skills) <= 0.99


def club(seed, drift, match=1, winner_stays=False, games=5000):
    """Twenty players, and no times."""
    rng, rows, a = np.random.default_rng(seed), [], 0
    skills = rng.normal(0, 200, 20) + np.cumsum(rng.normal(0, drift / games**0.5, (games, 20)), 0)
    for game, (skill, luck) in enumerate(zip(skills, rng.logistic(size=games), strict=True)):
        if game % match == 0:
            a = a if winner_stays else rng.integers(20)
            b = (a + rng.integers(1, 20)) % 20
        rows.append((a, b, won := luck < PER_POINT * (skill[a] - skill[b])))
        a = b if winner_stays and not won else a
    return np.array(rows, int), skills[-1]


@pytest.mark.parametrize("drift", [0, 300])
@pytest.mark.parametrize("custom", [{"match": 7}, {"winner_stays": True}], ids=str)
def test_intervals_hold_in_a_club(custom, drift):
    held, errors = [], []
    for seed in range(12):
        log, skills = club(seed, drift, **custom)
        models = [model.fit(log[:, :2], log[:, 2]) for model in (fm.MElo(), fm.Elo(16))]
        skills = skills[models[0].players_.astype(int)]
        held.append(coverage(models[0], skills))
        errors.append([np.std(model.ratings_ - skills) for model in models])
    assert 0.9 <= np.mean(held) <= 0.99
    assert np.divide(*np.mean(errors, axis=0)) < 1.05


def loss_with_errors(factors, windows):
    """The loss when a filter tracks the error of frozen predictions, from deviations so scaled."""
    total = np.zeros(len(factors))
    for window in windows:
        means, variances = {}, {}
        for a, b, score, logit, deviation_a, deviation_b in window:
            start_a, start_b = (factors * deviation_a) ** 2, (factors * deviation_b) ** 2
            variance_a, variance_b = variances.get(a, start_a), variances.get(b, start_b)
            shrink = (1 + np.pi / 8 * (variance_a + variance_b)) ** -0.5
            gap = logit * np.sqrt(1 + np.pi / 8 * (start_a + start_b))
            p = 1 / (1 + np.exp(-shrink * (gap + means.get(a, 0) - means.get(b, 0))))
            total -= score * np.log(p) + (1 - score) * np.log(1 - p)
            for player, variance, sign in ((a, variance_a, 1), (b, variance_b, -1)):
                variances[player] = 1 / (1 / variance + shrink**2 * p * (1 - p))
                step = sign * variances[player] * shrink * (score - p)
                means[player] = means.get(player, 0) + step
    return total


@pytest.mark.filterwarnings("ignore:unseen players")
@pytest.mark.parametrize(
    ("name", "count"),
    {"afl": 50, "epl": 130, "nfl": 130, "football": 60, "tennis": 150, "lichess_arena": 10}.items(),
)
def test_deviations_are_as_wide_as_real_errors(shared, name, count):
    log = pd.read_parquet(shared / f"data/logs/{name}.parquet").astype({"a": str, "b": str})
    cuts = np.linspace(len(log) // 2, len(log), count + 1).astype(int)
    model, windows = fm.MElo().fit(log[: cuts[0]]), []
    for games in map(log.__getitem__, map(slice, cuts, cuts[1:], strict=False)):
        expected = model.predict(games)
        deviations = pd.Series(model.deviations_ * PER_POINT, model.players_)
        sides = (deviations.reindex(games[side]).fillna(deviations.max()) for side in "ab")
        logits = np.log(expected / (1 - expected))
        windows.append(list(zip(games.a, games.b, games.score, logits, *sides, strict=True)))
        model.partial_fit(games, overlap="rate")
    factors = np.arange(0.6, 1.51, 0.02)
    assert 0.7 <= factors[loss_with_errors(factors, windows).argmin()] <= 1.4


@pytest.mark.parametrize("name", ["afl", "football", "lichess_arena", "llmfao", "tcec_divisions"])
def test_there_is_one_rating_and_a_win_raises_it(shared, name):
    games = fm.read_games(shared / f"data/logs/{name}.parquet")[:20_000]
    model, history = fm.MElo(), fm.MElo().history(games)
    before = model.fit_transform(games)[["rating_a", "rating_b"]].to_numpy().ravel()
    after = history.groupby("player", sort=False).rating
    assert np.array_equal(before, after.shift(fill_value=1500))
    assert np.array_equal(after.last(), model.ratings_)
    assert np.array_equal(model.transform(games).rating_a, model.ratings_[games.a])
    gains, scores = history.rating - before, np.column_stack((games.score, 1 - games.score)).ravel()
    assert gains[scores == 1].min() > 0
    assert model.grouped_ or gains[scores == 0].max() < 0


def test_a_game_moves_only_its_players():
    log, model = league(600, 30).to_frame(), fm.MElo()
    for game in log.itertuples():
        others = {
            name: model.rating(name) for name in set(log.a) - {game.a, game.b} if name in model
        }
        model.update(game.a, game.b, game.score, time=game.time)
        assert others == {name: model.rating(name) for name in others}


def test_alternating_results_never_put_the_leader_second():
    model = fm.MElo()
    for _ in range(300):
        model.update("x", "y", 1)
        assert model.rating("x") > model.rating("y")
        model.update("x", "y", 0)


def test_a_swiss_log_agrees_with_ratings_that_it_is_not_given(shared):
    games = fm.read_games(shared / "data/files/twic/*").sorted()
    log, model = games.to_frame(), fm.MElo().fit(games)
    stated = pd.Series(log[["rating_a", "rating_b"]].to_numpy().ravel())
    stated = stated.groupby(log[["a", "b"]].to_numpy().ravel()).last()
    table = model.leaderboard(min_games=9).set_index("player")
    assert table.rating.corr(stated) >= 0.7
    assert table.deviation.median() < table.rating.std()
    dated = fm.MElo().fit(log[log.time < "2013"]).leaderboard(min_games=9)
    assert dated.deviation.median() == pytest.approx(table.deviation.median(), rel=0.05)


def test_divisions_rank_as_a_batch_fit_does(shared):
    model = fm.MElo().fit(shared / "data/logs/tcec_divisions.parquet")
    ordo = pd.read_csv(shared / "expected/tcec_divisions_ordo.csv")
    assert spearmanr(list(map(model.rating, ordo.player)), ordo.rating)[0] >= 0.8


@pytest.mark.parametrize("seed", range(3))
def test_a_ladder_of_checkpoints_climbs(seed):
    rng, older = np.random.default_rng(seed), np.repeat(np.arange(100), 100)
    won = np.concatenate([rng.permutation(100) < 55 for _ in range(100)])
    model = fm.MElo().fit(np.column_stack((older + 1, older)), won)
    assert 1500 < model.rating(100) - model.rating(0) < 3486


def test_a_league_that_pairs_equals():
    games = league(100_000, 1000, spread=288, pairing=100, draws=0, activity=0, rating_noise=50)
    assert spearmanr(fm.MElo().fit(games).ratings_, games.skills)[0] > 0.94
    started = fm.MElo(initial_rating="log").fit(games)
    assert started.ratings_.std() == pytest.approx(288, rel=0.1)
    assert coverage(started, games.skills) > 0.9


@pytest.mark.parametrize("name", ["llmfao", "llmfao_gpt4"])
def test_a_log_sorted_by_prompt_ranks_as_bradley_terry_does(shared, name):
    games = fm.read_games(shared / f"data/logs/{name}.parquet")
    model = fm.MElo().fit(games)
    assert model.grouped_
    assert spearmanr(model.ratings_, fm.BradleyTerry().fit(games).ratings_)[0] > 0.98


def test_a_league_sorted_by_winner_ranks_near_its_truth():
    games = league(10_000, 100, draws=0, activity=0)
    winners = np.where(games.score == 1, games.a, games.b)
    model = fm.MElo().fit(games[np.argsort(winners, kind="stable")], time=False)
    assert spearmanr([model.rating(player) for player in games.players], games.skills)[0] > 0.85


@pytest.mark.parametrize("name", ["afl", "nfl", "tennis", "starcraft"])
def test_a_log_in_time_order_keeps_its_drift_without_its_times(shared, name):
    assert not fm.MElo().fit(shared / f"data/logs/{name}.parquet", time=False).grouped_
