"""Rating teams and many sides."""

import numpy as np
import pandas as pd
import pytest

import fastmelo as fm
from fastmelo.datasets import contests
from fastmelo.errors import LogError, OverlapError
from tests import references
from tests.logs import assert_same, rich_frame

each_model = pytest.mark.parametrize("model", [fm.Elo(), fm.MElo()], ids=repr)


def mixed(games=300, players=40, most=9):
    """Duels, uneven teams and fields, with ties."""
    rng, rows = np.random.default_rng(0), []
    for game in range(games):
        size = rng.integers(2, most + 1)
        teams = np.sort(np.append([0, 1], rng.integers(rng.integers(2, size + 1), size=size - 2)))
        ranks = rng.integers(1, size + 1, size)
        for player, team in zip(rng.permutation(players), teams, strict=False):
            rows.append((game, f"p{player}", team, ranks[team], 10 * game))
    return pd.DataFrame(rows, columns=["game", "player", "team", "rank", "time"])


LOG = mixed()


@pytest.mark.usefixtures("every_width")
def test_elo_follows_its_formula():
    model, (ratings, shares) = fm.Elo(), references.elo_of_contests(LOG)
    np.testing.assert_allclose(model.fit_predict(LOG), shares, atol=1e-9)
    np.testing.assert_allclose(model.ratings_, [ratings[name] for name in model.players_])


@each_model
def test_two_single_players_give_the_bits_of_any_game(model):
    log, model = rich_frame(9000), model.clone()
    expected, other = model.fit_predict(log), model.clone()
    as_contests = fm.read_contests(log)
    assert np.array_equal(other.fit_predict(as_contests)[::2], expected)
    assert_same(other, model)
    assert_same(other.fit(as_contests.to_frame()), model)
    assert model.partial_fit(as_contests, overlap="skip").n_games_ == len(log)


@each_model
@pytest.mark.parametrize("log", [LOG, mixed(40, 400, 400)], ids=["small", "large"])
def test_the_order_of_rows_sides_and_members_does_not_matter(model, log):
    shuffled, one, other = log.sample(frac=1, random_state=0), model.clone(), model.clone()
    shuffled = shuffled.sort_values("time", kind="stable").assign(team=-shuffled.team)
    shares = pd.Series(other.fit_predict(shuffled), shuffled.index).sort_index()
    np.testing.assert_allclose(one.fit_predict(log), shares, atol=1e-9)
    np.testing.assert_allclose(one.ratings_, list(map(other.rating, one.players_)))
    teams = log.groupby("game").player.transform("size") > 2  # a duel is kept as it was listed
    again = one.fit(log[teams]).partial_fit(shuffled[teams[shuffled.index]], overlap="skip")
    assert again.n_games_ == log[teams].game.nunique()


@each_model
@pytest.mark.parametrize("log", [LOG, mixed(9, 400, 400)], ids=["small", "large"])
def test_no_place_leaks_into_a_prediction(model, log):
    last = log.game == log.game.max()
    turned = log.assign(rank=log["rank"].mask(last, 999 - log["rank"]))
    earlier = model.clone().fit(log[~last])
    shares = model.clone().fit_predict(log)
    np.testing.assert_allclose(model.clone().fit_predict(turned), shares, atol=1e-12)
    if set(log.player[last]) <= set(earlier.players_):
        np.testing.assert_allclose(earlier.predict(log[last]), shares[last], atol=1e-12)


@each_model
def test_every_route_gives_the_same_bits(model, tmp_path):
    whole, model = model.clone().fit(LOG), model.clone().fit(LOG[LOG.game < 5])
    model.partial_fit(LOG[LOG.game < 200], overlap="skip").save(tmp_path / "model.npz")
    model = fm.load(tmp_path / "model.npz")
    for _, game in LOG[LOG.game >= 200].groupby("game"):
        sides = game.groupby("team")
        model.update_ranking(sides.player.agg(list), sides["rank"].min(), time=game.time.min())
    assert_same(model, whole)
    assert model.partial_fit(LOG, overlap="skip").skipped_ == {"already rated": 300}
    after = model.history(LOG).groupby("player", sort=False).rating.last()
    assert np.array_equal(after, model.ratings_)


@each_model
@pytest.mark.parametrize("column", ["rank", "player"])
def test_a_corrected_contest_is_refused_and_changes_nothing(model, column):
    log = contests(400, 50, sides=6, team_size=1).to_frame()
    fitted = model.clone().fit(log[:1800])
    edited = log.copy()
    edited.loc[903, column] = {"rank": 9, "player": "stranger"}[column]
    with pytest.raises(OverlapError, match="places or time"):
        fitted.partial_fit(edited, overlap="skip")
    with pytest.raises(OverlapError):
        fitted.partial_fit(log[:1800])
    assert_same(fitted.partial_fit(log, overlap="skip"), model.clone().fit(log))


@each_model
def test_two_teams_one_game_at_a_time(model):
    model, red, blue = model.clone(), ["ann", "bo"], ("cy", "di", "ed")
    assert model.update(red, blue, 1, game="final") == 0.5
    assert model.update(blue[::-1], red, 0, game="final") == model.expect(blue, red) < 0.5
    with pytest.raises(OverlapError):
        model.update(red, blue, 0, game="final")
    with pytest.raises(LogError, match="'ann' twice"):
        model.update(red, "ann", 1)
    assert model.n_games_ == 1
    assert model.predict([(red, blue)]) == model.expect(red, blue)
    assert model.expect_ranking([red, blue]).win[0] == pytest.approx(model.expect(red, blue))
    assert model.leaderboard().wins.tolist() == [1, 1, 0, 0, 0]


def test_a_ranking_is_predicted_as_races_go():
    log = contests(4000, 8, sides=8, team_size=1)
    table, results = fm.MElo().fit(log).expect_ranking(log.players), log.to_frame()
    places = results.groupby("player", sort=False)["rank"]
    np.testing.assert_allclose(table.expected_rank, places.mean(), atol=0.15)
    np.testing.assert_allclose(table.win, places.agg(lambda rank: (rank == 1).mean()), atol=0.03)


@pytest.mark.parametrize(
    "model", [fm.Glicko2(), fm.ClassicMElo(), fm.Elo("fide"), fm.BradleyTerry()], ids=repr
)
def test_other_models_refuse_them(model):
    with pytest.raises(LogError, match="rated by MElo"):
        model.fit(LOG)
    with pytest.raises(LogError, match="rated by MElo"):
        fm.evaluate(model, LOG)
    if hasattr(model, "update"):
        with pytest.raises(LogError, match="rated by MElo"):
            model.update(["w", "x"], ["y", "z"], 1)


@pytest.mark.parametrize("games_each", [30, 200])
@pytest.mark.parametrize(("sides", "size"), [(2, 5), (8, 1)])
def test_intervals_hold_the_true_skill(sides, size, games_each):
    log = contests(1000 * games_each // (sides * size), 1000, sides=sides, team_size=size)
    model = fm.MElo().fit(log)
    misses = model.ratings_ - log.skills
    assert 0.9 <= np.mean(np.abs(misses - misses.mean()) < 1.96 * model.deviations_) <= 0.99


def test_members_learn_their_counters():
    log = contests(20_000, 30, spread=100, counters=200)
    model = fm.MElo().fit(log)
    assert model.log_loss_ < fm.MElo(k=0).fit(log).log_loss_ - 0.03
    rocks, papers, scissors = np.arange(15).reshape(5, 3).T
    assert (
        min(
            model.expect(*pair) for pair in ((papers, rocks), (rocks, scissors), (scissors, papers))
        )
        > 0.9
    )


def test_a_player_more_is_learned_to_be_an_advantage():
    rng, model = np.random.default_rng(0), fm.MElo()
    for _ in range(600):
        players = rng.permutation(30)
        model.update(players[:3], players[3:5], rng.random() < 0.85)
    assert model.expect([0, 1], [2, 3, 4]) < 0.3


def test_wild_contests_give_no_nan():
    rng, model = np.random.default_rng(0), fm.MElo()
    for _ in range(1500):
        sides = np.array_split(rng.permutation(40)[: rng.integers(5, 30)], rng.choice([2, 2, 5]))
        wild = {"weight": rng.choice([0, 1e-9, 1, 1, 1e9]), "margin": rng.choice([0, 1, 1e9])}
        model.update_ranking(sides, time=rng.choice([0, 1, -1e7, 1e7]), **wild)
    assert np.isfinite([*model.ratings_, *model.deviations_, model.log_loss_]).all()


# Second-half log loss: of the best tuned peer, and of an earlier trial of this model.
TARGETS = {
    "atp_doubles": (0.6317, 0.6296),
    "beach_volleyball": (0.5763, 0.5594),
    "lol_pro": (0.6325, 0.6309),
    "formula1": (0.5739, 0.5744),
    "speedway": (0.6514, 0.6507),
    "codeforces": (0.6239, 0.5504),
    "yomi": (0.6765, 0.6733),
}


@pytest.mark.filterwarnings("ignore:names that differ")
def test_real_logs(shared):
    logs = [shared / f"data/contests/{name}.parquet" for name in TARGETS][:-1]
    yomi, characters = (
        pd.read_parquet(shared / "data/logs/yomi.parquet"),
        ["character_a", "character_b"],
    )
    yomi.loc[yomi.character_a == yomi.character_b, characters] = None
    logs.append(fm.read_contests(yomi, a=("a", characters[0]), b=("b", characters[1])))
    losses = np.array([fm.evaluate(fm.MElo(), log, warm_up=0.5).log_loss[0] for log in logs])
    peers, trials = np.array([*TARGETS.values()]).T
    assert (losses < peers + 0.0005).all()
    assert losses.mean() <= trials.mean()
