"""Reading teams and many sides."""

import io
import json

import numpy as np
import pandas as pd
import polars as pl
import pytest

import fastmelo as fm
from fastmelo.errors import LogError, OutOfOrderError


def read(text, **options):
    return fm.read_contests(io.BytesIO(text.replace("; ", "\n").encode()), **options)


def sides_of(contests):
    """For each game, its sides by place."""
    return [
        sorted((side["rank"].min(), *sorted(side.player)) for _, side in game.groupby("team"))
        for _, game in contests.to_frame().groupby("game", sort=False)
    ]


DOUBLES = [[(1, "ann", "bo"), (2, "cy", "di")], [(1, "bo", "di"), (2, "ann")]]


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("winner1_name,winner2_name,loser1_name,loser2_name; ann,bo,cy,di; di,bo,ann,", {}),
        ("red_1,red_2,blue_1,blue_2,winner; ann,bo,cy,di,red; ,ann,bo,di,blue", {}),
        ("a1,a2,b1,b2,score_a,score_b; ann,bo,cy,di,10,7; ann,,bo,di,2,10", {}),
        ("team1_p1,team1_p2,team2_p1,team2_p2,score; ann,bo,cy,di,1; ann,,bo,di,0", {}),
        ("w,x,y,z,score; ann,bo,cy,di,1; ann,,bo,di,0", {"a": ("w", "x"), "b": ["y", "z"]}),
        ("a|b|score; ['ann', 'bo']|('cy', \"di\")|1; ann|['bo' 'di']|0", {}),
        (
            "game,player,team,rank; 1,ann,x,1; 1,cy,y,2; 1,bo,x,1; 1,di,y,2;"
            " 2,ann,,5; 2,bo,q,3; 2,di,q,3",
            {},
        ),
        (
            "game,player,team,rank; 1,ann,\xe9,1; 1 ,cy,y,2; 1,bo,e\u0301,1; 1,di, y\xa0,2;"
            " 2,ann, ,5; 2,bo,q ,3; \t2,di,q,3",
            {},
        ),
        (
            "match_id,name,side,win; g,ann,0,True; g,bo,0,True; g,cy,1,False; g,di,1,False;"
            " h,ann,0,False; h,bo,1,True; h,di,1,True",
            {},
        ),
        (
            "game,player,team,points; 1,ann,x,9; 2,ann,x,0; 1,bo,x,9; 2,bo,y,4;"
            " 1,cy,y,3; 1,di,y,3; 2,di,y,4",
            {},
        ),
    ],
)
def test_layouts_of_two_teams(text, options):
    assert sides_of(read(text, **options)) == DOUBLES


def test_lists_from_every_source(tmp_path):
    columns = {"a": [["ann", "bo"], ["ann"]], "b": [["cy", "di"], ["bo", "di"]], "score": [1, 0]}
    frame = pd.DataFrame(columns)
    frame.to_parquet(tmp_path / "log.parquet")
    frame.to_csv(tmp_path / "log.csv", index=False)
    (tmp_path / "log.json").write_text(json.dumps(frame.to_dict("records")))
    rows, stored = frame.to_numpy().tolist(), pd.read_parquet(tmp_path / "log.parquet")
    for source in (columns, frame, rows, stored, pl.DataFrame(columns), *tmp_path.iterdir()):
        assert sides_of(fm.read_contests(source)) == DOUBLES
    odd = [["O'Neil, Jr.", 'a "b"', "back\\slash"], list(np.arange(1500))]
    assert fm.read_contests([(*odd, 1)]).players.tolist() == [*odd[0], *map(str, odd[1])]


def test_places_as_they_are_typed():
    race = read(
        "Race,Driver,Team,Position,Points; 1,a,red,1st,9; 1,b,red,T2,6; 1,c,blue,=2,6;"
        " 1,d,blue,DNF,0; 1,e,green,,0; 1,f,green,DNS,0; 2,a,red,,; 2,b,red,,"
    )
    assert sides_of(race) == [[(1, "a"), (2, "b"), (2, "c"), (4, "d"), (4, "e")]]
    assert race.skipped == {"did not start": 1, "no result": 1}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("game,player,rank; 7,x,1; 7,y,2; final,x,1; final,x,2", "game 'final' has 'x' twice"),
        ("game,player,rank; 7,x,1; 7,y,2; 8,x,1", "game '8' has only one side"),
        ("game,player,team,rank; 7,x,t,1; 7,y,t,1", "game '7' has only one side"),
        ("game,player,team,score; 7,x,t,5; 7,y,t,2; 7,z,u,3", "teammates differ"),
        ("game,player,result; 7,x,1; 7,y,2; 7,z,3", "a place or points"),
        ("game,player,rank; 7,x,1; ,y,2", "line 3: missing game id"),
        ("a1,a2,b1,b2,score; jo,bo,cy,di,1; jo,bo,cy,jo,1", "line 3: the same player twice 'jo'"),
        ("a|b|score; ['w', 'x']|[]|1", "line 2: a game with one side"),
    ],
)
def test_refusals_name_the_game(text, message):
    with pytest.raises(LogError, match=message):
        fm.MElo().fit(io.BytesIO(text.replace("; ", "\n").encode()))


def test_finishing_times_do_not_order_the_races():
    log = read("race,runner,place,time; 1,x,1,58.1; 1,y,2,59.0; 1,z,3,60.2; 2,y,1,57.5; 2,x,2,61")
    assert "time" not in log.to_frame()


def test_a_game_that_a_filter_leaves_one_side_is_skipped():
    log = read("game,player,rank; 1,x,1; 1,y,2; 2,x,1; 2,z,2", exclude=["y"])
    assert (len(log), log.skipped) == (1, {"excluded player": 1, "game with one side": 1})


def test_an_id_may_be_used_again_on_another_day():
    days = "; 1,2020-01-0{0},x,1; 1,2020-01-0{0},y,2; 2,2020-01-0{0},x,1; 2,2020-01-0{0},y,2"
    assert len(read("race,date,rider,place" + days.format(1) + days.format(2))) == 4


def test_a_streamed_log_equals_the_whole_wherever_its_rows_stand(tmp_path):
    log = fm.datasets.contests(30_000, 300, sides=3, team_size=3).to_frame()
    log["time"] = log.game.astype(int)
    whole = fm.Elo().fit(fm.read_contests(log)).leaderboard().set_index("player").sort_index()
    log.to_csv(tmp_path / "tidy.csv", index=False)
    log.sort_values("player").to_parquet(tmp_path / "by_player.parquet")
    for source in (log, *tmp_path.iterdir()):
        table = fm.Elo().fit(source).leaderboard().set_index("player").sort_index()
        pd.testing.assert_frame_equal(table, whole, rtol=1e-9)


def test_a_pipe_of_scattered_rows_is_refused():
    class Pipe(io.BytesIO):
        def seekable(self):
            return False

    with pytest.raises(OutOfOrderError, match="stand together"):
        fm.Elo().fit(Pipe(b"game,player,rank\n1,x,1\n2,x,1\n1,y,2\n2,y,2\n"))


def test_contests_are_sliced_and_read_back():
    log = fm.datasets.contests(50, 20, sides=3, team_size=2)
    assert sides_of(log[::-1][:5]) == sides_of(log)[:-6:-1]
    assert fm.read_contests(log.to_frame()).to_frame().equals(log.to_frame())
    assert len(fm.read_contests(log, where={"game": [3, 4]})) == 2


@pytest.mark.parametrize(
    ("name", "games"), [("atp_doubles_2019", 1338), ("beach_volleyball_2020", 710)]
)
def test_real_doubles_need_no_options(shared, name, games):
    model = fm.MElo().fit(shared / f"data/files/{name}.csv")
    assert model.n_games_ == games
    assert 4 * games - model.leaderboard().games.sum() in (0, 1)  # one partner is not recorded
