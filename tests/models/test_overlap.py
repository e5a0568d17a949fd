"""No game counts twice, and none is dropped silently."""

import pandas as pd
import pytest

import fastmelo as fm
from fastmelo.errors import LogWarning, OverlapError
from tests.logs import assert_same, frame

DAILY = frame(12_000, 40).assign(time=lambda log: log.time.dt.floor("D"))
UNTIMED = DAILY.drop(columns="time")
both_kinds = pytest.mark.parametrize("log", [DAILY, UNTIMED], ids=["dated", "undated"])


@both_kinds
@pytest.mark.parametrize("again", [slice(6000), slice(5000, 6000), slice(5950, 7000), slice(None)])
def test_a_repeat_is_refused_with_both_remedies(log, again):
    model = fm.Elo().fit(log[:5000]).partial_fit(log[5000:6000])
    with pytest.raises(OverlapError, match=r'overlap="skip".*overlap="rate"'):
        model.partial_fit(log[again])
    assert model.n_games_ == 6000
    assert model.partial_fit(log[again], overlap="rate").n_games_ == 6000 + len(log[again])


@both_kinds
def test_a_growing_file_counts_each_game_once(log, tmp_path):
    model = fm.MElo()
    for size in (1, 10, 10, 11, 700, 705, 9000, 9001, 12_000, 12_000):  # days arrive in parts
        before = getattr(model, "n_games_", 0)
        model = fm.load(
            model.partial_fit(log[:size], overlap="skip").save(tmp_path / "m") and tmp_path / "m"
        )
        assert (model.n_games_, model.skipped_.get("already rated", 0)) == (size, before)
    assert_same(model, fm.MElo().fit(log))


@both_kinds
def test_a_rolling_file_counts_each_game_once(log):
    model = fm.Elo()
    for stop in range(1000, 12_001, 1000):
        model.partial_fit(log[max(stop - 1700, 0) : stop], overlap="skip")
    assert_same(model, fm.Elo().fit(log))


def test_a_growing_file_that_is_newest_first():
    log = frame(900)
    assert_same(
        fm.Elo().fit(log[:500][::-1]).partial_fit(log[::-1], overlap="skip"), fm.Elo().fit(log)
    )


@pytest.mark.parametrize("overlap", ["raise", "skip"])
def test_a_rematch_later_the_same_day_is_a_new_game(overlap):
    day = pd.DataFrame({"a": list("xzuxv"), "b": list("ywvyz"), "score": 1, "date": "2025-01-01"})
    assert fm.Elo().fit(day[:2]).partial_fit(day[2:], overlap=overlap).n_games_ == 5
    assert fm.Elo().fit(day[:2]).partial_fit(day, overlap="skip").n_games_ == 5


def test_few_players_and_small_calls_are_no_repeat():
    games, model = fm.datasets.cyclic_game("rps", 1500, noise=0.1), fm.Elo()
    for start in range(0, 1500, 2):
        model.partial_fit(games[start : start + 2])
    assert_same(model, fm.Elo().fit(games))


def test_a_recent_game_that_was_entered_late_is_rated():
    model = fm.Elo().fit(DAILY[:11_000].drop(index=10_500))
    with pytest.warns(LogWarning, match="1 new or changed"):
        assert model.partial_fit(DAILY, overlap="skip").n_games_ == len(DAILY)


def test_an_old_game_that_was_entered_late_is_an_error():
    model = fm.Elo().fit(DAILY[:11_000].drop(index=5))
    with pytest.raises(OverlapError, match="1 more old games"):
        model.partial_fit(DAILY, overlap="skip")
    model.partial_fit(DAILY[5:6], overlap="rate")
    assert model.partial_fit(DAILY, overlap="skip").n_games_ == len(DAILY)


@pytest.mark.parametrize("edited", [0, 3000])
def test_an_undated_file_that_was_edited_is_an_error(edited):
    with pytest.raises(OverlapError, match="changed"):
        fm.Elo().fit(UNTIMED[:6000]).partial_fit(UNTIMED.drop(index=edited), overlap="skip")


def test_games_from_update_are_remembered():
    model = fm.Elo()
    for game in DAILY[:50].itertuples():
        model.update(game.a, game.b, game.score, time=game.time)
    assert_same(model.partial_fit(DAILY, overlap="skip"), fm.Elo().fit(DAILY))
