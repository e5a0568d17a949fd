"""What `MElo` learns besides who won."""

import numpy as np
import pandas as pd
import pytest

import fastmelo as fm
from fastmelo.errors import LogError, LogWarning, OverlapError
from tests.logs import assert_same, rich_frame

# Second-half log loss: of the best tuned peer, and of an earlier trial of this model.
TARGETS = {
    "files/football_results.csv.gz": (0.5518, 0.5471),
    "files/nfl_games.csv.gz": (0.6417, 0.6262),
    "logs/football_spain.parquet": (0.6451, 0.6449),
    "logs/nba.parquet": (0.6225, 0.6184),
    "logs/ncaa_basketball.parquet": (0.5261, 0.5093),
    "logs/csgo_maps.parquet": (0.6371, 0.6281),
    "logs/tennis_surfaces.parquet": (0.6068, 0.5954),
    "logs/ufc.parquet": (0.6805, 0.6777),
}
WHERE = ("neutral", "time", "context")


def second_half(games, **options):
    expected = fm.MElo().fit_predict(games, **options)
    return fm.metrics.log_loss(games.score[len(games) // 2 :], expected[len(games) // 2 :])


@pytest.mark.filterwarnings("ignore:names that differ")
def test_real_logs(shared):
    # Two teams of csgo_maps have names that are otherwise skipped as nobody's.
    keep = {name: name for name in ("unknown", "Anonymous")}
    logs = (fm.read_games(shared / "data" / path, aliases=keep).sorted() for path in TARGETS)
    losses, (peers, trials) = (
        np.array(list(map(second_half, logs))),
        np.array([*TARGETS.values()]).T,
    )
    assert (losses < peers).all()
    assert (losses < trials + 0.0005).all()
    assert losses.mean() < trials.mean()


def test_they_cost_nothing_where_they_say_nothing():
    games, rng = fm.datasets.league(20_000, 100, drift=100), np.random.default_rng(0)
    noise = {"margin": rng.exponential(3, len(games)), "context": rng.integers(5, size=len(games))}
    assert second_half(games, **noise) < second_half(games) + 0.0005


def test_the_unit_of_a_margin_does_not_matter():
    log = rich_frame()
    scaled = fm.MElo().fit_predict(log.assign(margin=log.margin * 1000))
    np.testing.assert_allclose(scaled, fm.MElo().fit_predict(log), atol=1e-9)


def test_margins_can_be_ignored():
    log = pd.DataFrame({"home": ["x"], "away": ["y"], "home_goals": [5], "away_goals": [1]})
    assert fm.read_games(log).margin.tolist() == [4]
    assert fm.read_games(log, margin=False).margin is None


@pytest.mark.parametrize("row", [0, 1, 300, 9000])
@pytest.mark.parametrize("change", [{"score": 0.5}, {"margin": 40}, {"margin": np.nan}], ids=str)
def test_no_game_leaks_into_its_own_prediction(row, change):
    log = rich_frame(9100)
    log.loc[row, ["score", "margin"]] = 1, 2
    edited = log.copy()
    edited.loc[row, [*change]] = [*change.values()]
    before, after = (fm.MElo().fit_predict_outcomes(games) for games in (log, edited))
    assert before[: row + 1].equals(after[: row + 1])
    assert not before.equals(after)


def test_every_route_gives_the_same_bits(tmp_path):
    log = rich_frame(9500)
    log.loc[:700, ["margin", "context"]] = None  # the rows are widened midway
    whole, model = fm.MElo().fit(log), fm.MElo().fit(log[:600].drop(columns=["margin", "context"]))
    for start, stop in ((600, 800), (800, 8800)):
        model.partial_fit(log[start:stop]).save(tmp_path / "model.npz")
        model = fm.load(tmp_path / "model.npz")
    for game in log[8800:].to_dict("records"):
        expected = model.expect(*(game[side] for side in "ab"), **{n: game[n] for n in WHERE})
        assert model.update(**game) == expected
    log.to_csv(tmp_path / "log.csv", index=False)
    for other in (model, fm.MElo().fit(tmp_path / "log.csv")):
        assert_same(other, whole)
        assert other.predict_outcomes(log).equals(whole.predict_outcomes(log))
    assert model.partial_fit(log, overlap="skip").n_games_ == len(log)


@pytest.mark.parametrize("column", ["margin", "context"])
def test_a_corrected_game_is_noticed(column):
    log = rich_frame()
    model = fm.MElo().fit(log)
    log.loc[40, column] = {"margin": 99, "context": "ice"}[column]
    with pytest.raises(OverlapError):
        model.partial_fit(log, overlap="skip")


def test_a_failure_or_a_question_changes_nothing(monkeypatch):
    monkeypatch.setattr("fastmelo.io.stream.BATCH_GAMES", 4)
    monkeypatch.setattr("fastmelo.games.table.BATCH_GAMES", 50)
    log = rich_frame(900).drop(columns="time")
    first = log[:300].drop(columns="margin")
    model, untouched = fm.MElo().fit(first), fm.MElo().fit(first)
    rest = log[300:].assign(context=log.context.replace("grass", "ice"))
    with pytest.raises(LogError):
        model.partial_fit(rest.assign(score=rest.score.mask(rest.index == 890, 7)))
    model.stakes(log.a[0], "new", margin=3, context="sand")
    assert model.contexts_ == untouched.contexts_
    assert_same(model.partial_fit(rest), untouched.partial_fit(rest))


@pytest.fixture(scope="module")
def specialists():
    """Equals, except that "mud" is far better on clay."""
    rng, names = np.random.default_rng(0), np.array(["mud", "p", "q", "r", "s"])
    pairs = names[np.argsort(rng.random((3000, 5)))[:, :2]]
    clay = rng.random(3000) < 0.4
    gap = 1.5 * clay * np.subtract(*(pairs == "mud").T.astype(int))
    log = pd.DataFrame(pairs, columns=["a", "b"]).assign(score=1 * (rng.logistic(size=3000) < gap))
    log.loc[len(log)] = "p", "visitor", 1
    return fm.MElo().fit(log.assign(Surface=[*np.where(clay, "clay", "grass"), "grass"]))


def test_a_context_is_a_column_a_value_or_a_value_for_each_row(specialists):
    pairs = pd.DataFrame({"a": "mud", "b": "p", "where": ["clay", "grass"]})
    clay, grass = specialists.predict(pairs, context="where")
    assert (clay, grass) == pytest.approx((0.82, 0.5), abs=0.07)
    assert specialists.predict(pairs.rename(columns={"where": "map"})).tolist() == [clay, grass]
    assert specialists.predict(pairs, context=["clay", "grass"]).tolist() == [clay, grass]
    assert specialists.predict(pairs, context="clay").tolist() == [clay, clay]
    assert specialists.expect("mud", "p", context="grass") == grass
    with pytest.warns(LogWarning, match="no game had the context 'Clay'.*'clay'"):
        assert specialists.predict([("mud", "p")], context="Clay") == specialists.expect("mud", "p")


def test_a_leaderboard_for_a_context(specialists):
    clay, grass = (
        specialists.leaderboard(context=c).set_index("player") for c in ("clay", "grass")
    )
    assert clay.rating["mud"] - clay.rating.drop("mud").mean() == pytest.approx(260, abs=70)
    assert np.ptp(grass.rating.drop("visitor")) < 70
    assert "visitor" not in clay.index
    assert clay.context_games["mud"] + grass.context_games["mud"] == clay.games["mud"]
    with pytest.raises(ValueError, match="those rated are"):
        specialists.leaderboard(context="ice")
    with pytest.raises(ValueError, match="MElo does"):
        fm.Elo().fit([("x", "y", 1)]).leaderboard(context="clay")


def test_columns_that_only_have_the_header_stop_nothing():
    log = pd.DataFrame({"a": list("xyz") * 9, "b": list("yzx") * 9, "score": 1})
    odd = log.assign(margin=["2", "a nose", "1e30"] * 9, context=["short"] * 26 + ["long " * 999])
    assert fm.MElo().fit(odd).n_games_ == len(log)
    assert fm.MElo().fit(log.assign(context="Answer this. " * 9)).contexts_ == []


def test_wild_margins_and_weights_give_no_nan():
    rng, model = np.random.default_rng(0), fm.MElo()
    for _ in range(3000):
        wild = {
            "margin": rng.choice([0, 0, 1e-300, 1, 1e9]),
            "weight": rng.choice([1e-9, 1, 1, 1e9]),
        }
        model.update(*rng.integers(6, size=2), rng.integers(3) / 2, context=rng.integers(3), **wild)
    chances = model.predict_outcomes([(0, 1)], context=1)
    assert np.isfinite([*model.ratings_, *model.deviations_, *chances.iloc[0]]).all()
