"""Each kernel against its reference in plain Python, and against other programs."""

import numpy as np
import pandas as pd
import pytest

import fastmelo as fm
from fastmelo.errors import DivergedError
from tests import references
from tests.logs import assert_same, frame, rich_frame


@pytest.fixture(params=[20, 800], ids=["few", "many"])
def games(request):
    """With many players, the loop takes its vectorised path."""
    log = frame(3000, request.param)
    return fm.read_games(
        log.assign(weight=np.random.default_rng(0).choice([1, 1, 0.5, 2], len(log)))
    )


def by_player(model, values):
    return [values[player] for player in model.players_]


def weeks(games):
    return pd.Series(games.time).dt.to_period("W").astype("int64").to_numpy()


@pytest.mark.usefixtures("every_width")
def test_elo(games):
    model = fm.Elo(advantage=30)
    ratings, expected = references.elo(games, advantage=30)
    np.testing.assert_allclose(model.fit_predict(games), expected, atol=1e-12)
    np.testing.assert_allclose(model.ratings_, by_player(model, ratings), atol=1e-9)
    assert model.log_loss_ == pytest.approx(
        fm.metrics.log_loss(games.score, expected, games.weight)
    )


def test_elo_with_a_schedule_and_periods(games):
    schedule = {
        "base": 20,
        "newcomer": 40,
        "newcomer_games": 5,
        "master": 10,
        "master_rating": 1560,
    }
    model = fm.Elo(schedule, period="week").fit(games)
    ratings, _ = references.elo(
        games,
        lambda played, peak: 10 if peak >= 1560 else 40 if played < 5 else 20,
        0,
        weeks(games),
    )
    np.testing.assert_allclose(model.ratings_, by_player(model, ratings), atol=1e-9)


@pytest.mark.parametrize(("margin", "factor"), [(0, 1), (1, 1), (2, 1.5), (3, 1.75), (5, 2)])
def test_the_world_football_margin(margin, factor):
    model = fm.Elo(40, margin="football").fit([("x", "y")], [1], margin=[margin])
    assert model.rating("x") == pytest.approx(1500 + 20 * factor)


def test_regression_at_a_new_season_across_calls():
    model = fm.Elo(100, season_regression=0.5).fit([("x", "y")], [1], season=["2019/20"])
    assert model.update("x", "y", 0.5, season="2020/21") == pytest.approx(
        1 / (1 + 10 ** (-50 / 400))
    )


@pytest.mark.parametrize(("k", "l2", "momentum"), [(1, 0, 0), (3, 0, 0), (2, 0.02, 0.6)])
def test_classic(games, k, l2, momentum):
    draws = np.random.default_rng(0).uniform(-10, 10, (len(games.players), 2 * k))
    start = dict(zip(games.players, draws, strict=True))
    model = fm.ClassicMElo(k, 20, 0.1, l2, momentum, start, advantage=25)
    ratings, vectors, expected = references.classic(games, start, 20, 0.1, l2, momentum, 25)
    np.testing.assert_allclose(model.fit_predict(games), expected, atol=1e-10)
    np.testing.assert_allclose(model.ratings_, by_player(model, ratings), atol=1e-8)
    np.testing.assert_allclose(model.vectors_, by_player(model, vectors), atol=1e-8)


def test_classic_vectors_start_uniform_and_seeded():
    pairs = np.arange(4000).reshape(-1, 2)
    first, other = (
        fm.ClassicMElo(2, eta2=0, random_state=s).fit(pairs, [1] * 2000).vectors_ for s in (0, 1)
    )
    assert 9.9 < np.abs(first).max() <= 10
    np.testing.assert_allclose(np.corrcoef(first.T, other.T), np.eye(8), atol=0.06)


def test_a_spectral_start_finds_the_cycle_at_once():
    games = fm.datasets.cyclic_game("rps", 100)
    model = fm.ClassicMElo(eta1=1, eta2=0.001, c_init="spectral").fit(games)
    assert (
        model.predict([("paper", "rock"), ("rock", "scissors"), ("scissors", "paper")]) > 0.9
    ).all()


def test_divergence_names_eta2_and_keeps_the_model():
    model = fm.ClassicMElo(2).fit(log := frame(5000, 10))
    ratings = model.ratings_
    with pytest.raises(DivergedError, match="eta2"):
        model.set_params(eta2=5).partial_fit(log, overlap="rate")
    assert np.array_equal(model.ratings_, ratings)


@pytest.mark.parametrize("period", [None, "week"])
def test_glicko2(period):
    games = fm.read_games(frame(1500, 60).drop(index=range(500, 1000)))
    model = fm.Glicko2(period=period).fit(games)
    players = references.glicko2(games, periods=period and weeks(games))
    mu, phi, sigma = np.transpose(by_player(model, players))
    np.testing.assert_allclose(model.ratings_, mu / references.ALPHA, atol=1e-5)
    np.testing.assert_allclose(model.deviations_, phi / references.ALPHA, atol=1e-5)
    np.testing.assert_allclose(model.volatilities_, sigma, atol=1e-8)


def test_glickmans_example():
    ratings, deviations = (
        {"x": 1400, "y": 1550, "z": 1700},
        {"me": 200, "x": 30, "y": 100, "z": 300},
    )
    model = fm.Glicko2(0.5, ratings, deviations, period="day")
    model.fit([("me", "x"), ("me", "y"), ("me", "z")], [1, 0, 0], time=["2025-01-01"] * 3)
    assert model.rating("me") == pytest.approx(1464.06, abs=0.02)
    assert model.deviations_[0] == pytest.approx(151.52, abs=0.02)
    assert model.volatilities_[0] == pytest.approx(0.05999, abs=2e-5)


@pytest.mark.usefixtures("every_width")
def test_melo():
    games, model = fm.read_games(rich_frame(1200, 30)), fm.MElo()
    model.fit(games, sample_weight=np.zeros(len(games)))  # so that the vectors stay as they start
    start = dict(zip(games.players, model.vectors_ * np.sqrt(references.ALPHA), strict=True))
    np.testing.assert_allclose(model.fit_predict(games), references.melo(games, start), atol=1e-9)


def test_a_hopeless_upset_costs_its_whole_loss():
    model = fm.Elo(initial_rating={"x": 0, "y": 400_000}).fit([("x", "y")], [1])
    assert model.log_loss_ == pytest.approx(1000 * np.log(10))


@pytest.mark.parametrize(
    "model",
    [
        fm.Elo(-1),
        fm.Elo(np.nan),
        fm.Elo({"newcomer": 40}),
        fm.Elo(scale=0),
        fm.Elo(period="fortnightly"),
        fm.Elo(period=7),
        fm.Elo(margin="football"),
        fm.Elo(season_regression=0.3),
        fm.Elo(initial_rating={"x": np.inf}),
        fm.ClassicMElo(k=65),
        fm.ClassicMElo(c_init={"x": [1, 2, 3]}),
        fm.MElo(k=1.5),
        fm.Glicko2(tau=0),
        fm.BatchMElo(k=10**9),
    ],
    ids=repr,
)
def test_a_bad_parameter_is_named(model):
    with pytest.raises(
        ValueError, match=r"k_factor| K |scale|period|margin|season|initial|^k |c_init|tau"
    ):
        model.fit(frame(20, 4))


def test_a_parameter_may_change_between_calls_unless_it_reshapes_the_model():
    model = fm.Elo(10)
    model.update("x", "y", 1)
    model.k_factor = 0
    model.update("x", "y", 1)
    assert model.rating("x") == 1505
    with pytest.raises(ValueError, match="call fit again"):
        fm.MElo().fit(frame()).set_params(k=3).update("x", "y", 1)


class TestOtherPrograms:
    @pytest.fixture
    def afl(self, shared):
        return fm.read_games(shared / "data/logs/afl.parquet")

    @pytest.fixture
    def expected(self, shared):
        return pd.read_csv(shared / "expected/afl_ratings.csv", index_col="player")

    def test_elo(self, afl, expected):
        model = fm.Elo(27, advantage=50).fit(afl)
        table, counts = (
            model.leaderboard().set_index("player").loc[expected.index],
            ["games", "wins", "draws", "losses"],
        )
        np.testing.assert_allclose(table.rating, expected.elo, atol=1e-6)
        assert np.array_equal(table[counts], expected[counts])
        assert model.log_loss_ == pytest.approx(0.6116247799, abs=1e-9)

    def test_monthly_elo(self, afl, expected):
        model = fm.Elo(27, advantage=50, period="month").fit(afl)
        np.testing.assert_allclose(model.ratings_, expected.elo_monthly[model.players_], atol=1e-6)

    def test_tuned_elo(self, afl):
        recent = afl[afl.time >= np.datetime64("2012")]
        expected = fm.Elo(45.87521, advantage=78.29343).fit_predict(recent)
        assert fm.metrics.log_loss(recent.score[-414:], expected[-414:]) == pytest.approx(
            0.6176086, abs=1e-6
        )

    def test_monthly_glicko2(self, afl, expected):
        months = np.unique(afl.time.astype("datetime64[M]"), return_inverse=True)[1]
        model = fm.Glicko2(period=1).fit(afl, time=months)
        expected = expected.loc[model.players_]
        np.testing.assert_allclose(model.ratings_, expected.glicko2_monthly, atol=0.05)
        np.testing.assert_allclose(model.deviations_, expected.glicko2_deviation, atol=0.05)
        np.testing.assert_allclose(model.volatilities_, expected.glicko2_volatility, atol=1e-4)

    def test_classic(self, afl, shared):
        expected = pd.read_csv(shared / "expected/afl_classic_melo.csv", index_col="player")
        start = {player: row[:4].to_numpy() for player, row in expected.iterrows()}
        model = fm.ClassicMElo(2, 27, 0.1, c_init=start, advantage=50).fit(afl)
        found = np.column_stack((model.ratings_, model.vectors_))
        np.testing.assert_allclose(found, expected.loc[model.players_].iloc[:, 4:], atol=1e-6)
        assert model.log_loss_ == pytest.approx(0.6160725673, abs=1e-9)

    def test_the_published_learning_rate_diverges(self, afl):
        with pytest.raises(DivergedError, match="eta2"):
            fm.ClassicMElo(2, eta2=1).fit(afl)

    def test_fivethirtyeight(self, shared):
        games = pd.read_csv(path := shared / "data/files/nfl_games.csv.gz")
        start = pd.read_csv(shared / "data/files/nfl_initial_elos.csv", index_col="team").elo
        model = fm.Elo(
            20, start, 65, margin="fivethirtyeight", season_regression=1 / 3, season_mean=1505
        )
        untouched = (
            (games.season < 1925) | games.season.between(1980, 1998) | (games.season >= 2010)
        )
        np.testing.assert_allclose(
            model.fit_predict(path)[untouched], games.elo_prob1[untouched], atol=1e-5
        )


@pytest.mark.parametrize(
    ("model", "change"),
    [
        (fm.MElo(), {"k": 3}),
        (fm.ClassicMElo(), {"k": 2, "eta1": 5}),
        (fm.Elo(), {"period": "day"}),
        (fm.Glicko2(), {"tau": -1}),
    ],
    ids=repr,
)
def test_parameters_that_do_not_suit_the_fit_leave_it_readable(model, change, tmp_path):
    log = frame()
    fitted = model.clone().fit(log[:500])
    changed = model.clone().fit(log[:499])
    changed.update(*log.loc[499, ["a", "b", "score"]], time=log.time[499], neutral=log.neutral[499])
    changed.set_params(**change).save(tmp_path / "model.npz")
    for other in (changed, fm.load(tmp_path / "model.npz")):
        assert other.get_params() == model.get_params() | change
        assert np.array_equal(getattr(other, "vectors_", 0), getattr(fitted, "vectors_", 0))
        assert other.expect(log.a[0], log.b[0]) == fitted.expect(log.a[0], log.b[0])
        with pytest.raises(ValueError, match=r"call fit again|tau must"):
            other.partial_fit(log[500:])
        with pytest.raises(ValueError, match=r"call fit again|tau must"):
            other.update(log.a[0], log.b[0], 1)
        assert_same(other, fitted)
        other.set_params(**model.get_params()).partial_fit(log[500:])
        assert_same(other, model.clone().fit(log))


def test_a_player_added_at_a_rating_keeps_its_other_starting_values():
    glicko = fm.Glicko2(initial_deviation={"x": 50}).add_player("x", rating=1800)
    assert [*glicko.ratings_, *glicko.deviations_] == pytest.approx([1800, 50])
    classic = fm.ClassicMElo(c_init={"x": [3, 4]}).add_player("x", rating=1800)
    assert (classic.rating("x"), classic.vectors_.tolist()) == (1800, [[3, 4]])


def test_an_update_that_diverges_changes_nothing():
    model = fm.ClassicMElo(c_init={"x": [1e6, 0], "y": [0, 1e6]})
    with pytest.raises(DivergedError):
        model.update("x", "y", 1)
    assert not hasattr(model, "players_")
    model.update("ann", "bo", 1)
    with pytest.raises(DivergedError):
        model.update("x", "y", 1)
    model.update("cy", "bo", 1)
    assert_same(model, model.clone().fit([("ann", "bo", 1), ("cy", "bo", 1)]))


def test_an_update_that_diverges_opens_no_period():
    model = fm.Elo(1e6, scale=1e-3, period=10)
    model.update("x", "y", 1, time=0)
    with pytest.raises(DivergedError):
        model.update("x", "y", 1, time=10)
    assert model.update("x", "y", 1, time=5) == 0.5
