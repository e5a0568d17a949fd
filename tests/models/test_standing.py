"""Ranked, provisional and inactive players, in one order everywhere."""

import math
from datetime import timedelta

import pandas as pd
import pytest
from click.testing import CliRunner

import fastmelo as fm
from fastmelo.cli import main


def club():
    """Four regulars play weekly for three years. A champion left, and a guest won once."""
    weeks = pd.date_range("2020-01-06", periods=156, freq="7D")
    games = [("champion", "r0", 1, week) for week in weeks[:40]]
    games += [(f"r{n % 4}", f"r{(n + 1) % 4}", n % 3 / 2, week) for n, week in enumerate(weeks)]
    games.append(("guest", "r1", 1, weeks[-1]))
    return pd.DataFrame(games, columns=["a", "b", "score", "date"]).sort_values("date")


@pytest.mark.parametrize("model", [fm.MElo(), fm.Elo(), fm.Glicko2(), fm.BradleyTerry()], ids=repr)
def test_the_ranked_come_first_whatever_the_others_are_rated(model):
    table = model.clone().fit(club()).leaderboard()
    assert table.status.tolist() == ["ranked"] * 4 + ["provisional", "inactive"]
    assert table["rank"].tolist() == [1, 2, 3, 4, pd.NA, pd.NA]
    assert table.player.tolist()[4:] == ["guest", "champion"]
    assert table.rating[:4].is_monotonic_decreasing
    assert table.rating.idxmax() >= 4


def test_thresholds_can_be_set():
    model = fm.Elo().fit(club())
    assert model.leaderboard(provisional=0, inactive=math.inf).rating.is_monotonic_decreasing
    for limit in (3, timedelta(days=3)):
        table = model.leaderboard(provisional=0, inactive=limit)
        assert set(table.player[table.status == "ranked"]) == {"r3", "r0", "r1", "guest"}
    with pytest.raises(ValueError, match="inactive"):
        model.leaderboard(inactive="long")


def test_equal_ratings_share_a_rank():
    table = fm.Elo().fit([("a", "b", 1), ("c", "d", 1)]).leaderboard()
    assert table["rank"].tolist() == [1, 1, 3, 3]


def test_a_game_misdated_into_the_future_retires_nobody():
    log = club()
    log.loc[100, "date"] = pd.Timestamp("2202-01-01")
    assert (fm.Elo().fit(log).leaderboard().status == "ranked").sum() == 4


def test_the_command_line_and_the_plot_show_the_ranked(tmp_path):
    club().to_csv(path := tmp_path / "club.csv", index=False)
    model = fm.MElo().fit(path)
    order = model.leaderboard().player.tolist()

    def listed(*flags):
        result = CliRunner().invoke(main, ["rate", str(path), *flags])
        rows = [set(line.split()) & {*order} for line in result.stdout.splitlines()[1:]]
        return [row.pop() for row in rows], result.stderr

    players, notes = listed()
    assert players == order[:4]
    assert "not shown: 1 provisional and 1 inactive; --all lists them" in notes
    assert listed("--all")[0] == order
    assert listed("--inactive", "inf")[0][0] == "champion"
    assert [label.get_text() for label in fm.plot.leaderboard(model).get_yticklabels()] == order[:4]


def test_the_summary_says_what_stated_ratings_would_gain(tmp_path):
    log = fm.datasets.league(3000, 1000, rating_noise=50).to_frame()
    log.to_csv(path := tmp_path / "log.csv", index=False)
    plain, started = (fm.MElo(initial_rating=start).fit(log).log_loss_ for start in (1500, "log"))
    notes = CliRunner().invoke(main, ["rate", str(path)]).stderr
    assert f"from {plain:.3f} to {started:.3f}" in notes
    notes = CliRunner().invoke(main, ["rate", str(path), "--stated-ratings"]).stderr
    assert f"log loss {started:.4f}" in notes
    assert "would fall" not in notes


def test_real_leaderboards(shared):
    def table(path):
        return fm.MElo().fit(shared / "data" / path).leaderboard()

    nfl = table("files/nfl_games.csv.gz")
    assert (nfl.status == "ranked").tolist() == [True] * 32 + [False] * 91
    for top in (table("files/football_results.csv.gz")[:20], table("logs/tennis.parquet")[:20]):
        assert top.last_played.max() - top.last_played.min() < timedelta(days=730)
        assert not {"Kernow", "Padania", "Roger Federer"} & {*top.player}


def test_a_crowd_of_visitors_does_not_lower_the_bar(shared):
    with pytest.warns(fm.errors.LogWarning):
        table = fm.MElo().fit(shared / "data/logs/starcraft.parquet").leaderboard()
    assert table.games[:20].min() >= 20
