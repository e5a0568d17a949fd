"""Logs as people keep them: what is found from the values, and what is refused."""

import ast
import json
import random
import re

import numpy as np
import pytest

from fastmelo import Games, read_games
from fastmelo.errors import LogError, LogWarning
from tests.io.logs import pgn_of, read, rows, times

# Every log here holds these games, unless it says otherwise.
PLAYED = [("ida", "jo", 1), ("jo", "kit", 0.5), ("kit", "ida", 0)]
DECIDED = [("ida", "jo", 1), ("jo", "kit", 0), ("kit", "ida", 0)]


def log(header, *cells, players=("ida,jo", "jo,kit", "kit,ida")):
    return "\n".join([header, *(f"{p},{c}" for p, c in zip(players, cells, strict=True))]) + "\n"


def either_way(games):
    return [(a, b, score) if a < b else (b, a, 1 - score) for a, b, score in games]


def assert_holds(data, games=PLAYED, **options):
    assert either_way(rows(read(data, **options).sorted())) == either_way(games)


def remedies(data, **options):
    """The options that a refusal spells out."""
    with pytest.raises(LogError) as refusal:
        read(data, **options)
    value = r'(?:"[^"]*"|False|\([^)]*\)|\{[^}]*\})'
    found = re.findall(rf"\w+={value}(?:, \w+={value})*", str(refusal.value))
    calls = (ast.parse(f"f({text})", mode="eval").body for text in found)
    return [{word.arg: ast.literal_eval(word.value) for word in call.keywords} for call in calls]


@pytest.mark.parametrize(
    "header",
    [
        "host,guest,goals_host,goals_guest",
        "HOMETEAM,AWAYTEAM,HOMEGOALS,AWAYGOALS",
        "Home Team,Visitor,Home Pts,Visitor Pts",
        "teamHome,teamRoad,hscore,vscore",
        "p1,p2,p1score,p2score",
        "Player One,Player Two,Score One,Score Two",
        "player_0,player_1,score_0,score_1",
        "red_fighter,blue_fighter,r_points,b_points",
        "team,opponent,GF,GA",
        "my_name,opp_name,pts,opp_pts",
        "spieler1,spieler2,tore1,tore2",
        "joukkue 1,joukkue 2,maalit 1,maalit 2",
        "country1,country2,score1,score2",
        "name_a,name_b,score1,score2",
    ],
)
def test_mirrored_headers(header):
    data = log(header, "4,2", "1,1", "0,3")
    assert_holds(data)
    assert read(data).margin.tolist() == [2, 0, 3]


def test_points_follow_their_sides_in_any_order_of_columns():
    columns = {
        "home": "ida jo kit",
        "away": "jo kit ida",
        "pts_home": "4 1 0",
        "pts_away": "2 1 3",
        "home_fouls": "1 9 9",
        "away_fouls": "8 1 1",
        "first_half": "1 0 2",
        "second_half": "2 2 1",
    }
    for seed in range(20):
        names = random.Random(seed).sample(list(columns), len(columns))
        cells = zip(*(columns[name].split() for name in names), strict=True)
        data = "\n".join(map(",".join, [names, *cells]))
        assert rows(read(data)) == PLAYED
        assert_holds(data, a="away", b="home")


@pytest.mark.parametrize(
    "data",
    [
        log("home,away,score", "4-2", "0-0", "0-3"),
        log("home,away,score", "1-0", "0-0", "0-1"),
        log("p1,p2,Result", "4:2 (1:0)", "1:1 (0:0)", "0:3 aet"),
        log("team1,team2,FT", "4x2", "2 – 2", "0 - 3"),
        log("p1,p2,score", "6-3 7-6(4)", "6-3 3-6", '"6-4, 2-6, 5-7"'),
        log("model_a,model_b,verdict", "[[A>>B]]", "A=B", "B>A"),
        log("red,blue,winner", "Red", "Draw", "BLUE"),
        log("left,right,choice", "L", "tie", "R"),
        log("team1,team2,winner", "Team 1", "draw", "team2"),
        log("home,away,result", "1", "X", "2"),
        log("white,black,result", "W+R", "draw", "B+3.5"),
        log("p1,p2,W/L", "W 3-1", "T", "L (OT)"),
        log("p1,p2,winner", "IDA", "Tie", "ida won by 4 runs"),
        log("p1,p2,loser", "jo", "draw", "kit"),
        log("p1,p2,p2_won,draw", "no,0", "no,1", "yes,0"),
        log("p1,p2,winner_p1,winner_p2,winner_tie", "1,0,0", "0,0,1", "0,1,0"),
        log("white,black,white_result,black_result", "win,timeout", "agreed,agreed", "x2,win"),
        log("p1,p2,winner,reason", "ida,mate", ",repetition", "ida,repetition"),
        log("p1,p2,winner,score1,score2", "ida,2,1", ",1,1", "ida,0,3"),
        log("home,away,home_win,home_goals,away_goals", "True,2,1", "False,1,1", "False,0,3"),
        log("p1,p2,p1_id,p2_id,winner_id", "7,8,7", "8,9,draw", "9,7,7"),
        log("team1,team2,toss_winner,winner", "jo,ida", "jo,tie", "kit,ida"),
        log("home,away,result,home_score,away_score", "7,9,2", "0,1,1", "-1,0,1"),
        log("home,away,home_score,away_score", "2,1", "1 (4),1 (3)", "0,1"),
        log("p1,p2,resultat", "V", "N", "D"),
        log("this,that,winner", "ida", "draw", "ida"),
        log("this,that,tulos", "3-1", "2-2", "0-1"),
        log("p1,p2,home_team,away_team,result", "1,0,1", "0,1,0.5", "1,0,0"),
        log("p1,p2,result,margin,weight", "1,5 runs,light", "0.5,,light", "0,2 wickets,heavy"),
        log(
            "winner,loser,w_pts,l_pts", "2,1", "1,1", "3,0", players=("ida,jo", "jo,kit", "ida,kit")
        ),
        log("winner,loser,result", "1", "0.5", "1", players=("ida,jo", "jo,kit", "ida,kit")),
        log("W,L,is_tie", "no", "yes", "", players=("ida,jo", "jo,kit", "ida,kit")),
        "Away,R,Home,R\njo,2,ida,4\nkit,1,jo,1\nida,3,kit,0\n",
        "card,bout,outcome\nx vs y,ida vs. jo,W/L\nx vs y,jo v kit,D/D\nx vs y,kit_vs_ida,L/W\n",
    ],
)
def test_ways_to_state_a_result(data):
    assert_holds(data)


def test_a_winner_by_number():
    assert_holds(log("p1,p2,winner", "1", "2", "2"), DECIDED)
    assert_holds(log("p1,p2,winner", "1", "2", "2"), DECIDED, a="p2", b="p1")


@pytest.mark.parametrize(
    "data",
    [
        log("winner,loser,WRank,LRank,WPts,LPts", "1,2,90,50", "2,3,50,50", "3,1,10,90"),
        log("winner,loser,w_score,l_score,comment", "2,0,", "1,1,Retired", "0,1,Awarded"),
        log("winner,loser,w_score,l_score", "0,0", "0,0", "0,0"),
    ],
)
def test_points_that_do_not_overrule_a_winner(data):
    assert read(data).score.tolist() == [1, 1, 1]


def test_the_players_are_not_their_clubs():
    data = "winner,winner_club,loser,loser_club\nida,x,jo,y\nkit,y,lee,x\nmo,x,ned,y\n"
    assert read(data).players.tolist() == ["ida", "jo", "kit", "lee", "mo", "ned"]


def test_a_shoot_out_stands_only_where_draws_are_marked_otherwise():
    header = "home,away,winner,home_score,away_score"
    assert_holds(log(header, "ida,1,1", "draw,0,0", "ida,0,3"))
    assert_holds(log(header, "ida,2,1", "kit,0,0", "ida,0,3"))


@pytest.mark.parametrize(
    ("header", "played", "unplayed", "reason"),
    [
        ("p1,p2,result", "1", "ida,Bye,1", "bye"),
        ("p1,p2,result", "1", "ANONYMOUS,ida,1", "unknown player"),
        ("p1,p2,result", "1", "ida, NN ,1", "unknown player"),
        ("winner,loser,score", "6-1 6-0", "ida,kit,w/o", "forfeit"),
        ("winner,loser,score", "6-1 2-0 RET", "ida,Unknown,6-0 6-0", "unknown player"),
        ("winner,loser,comment", "Postponed", "ida,kit,Walkover", "forfeit"),
        ("winner,loser,how", "on points", "ida,kit,Walkover", "forfeit"),
        ("winner,loser,method", "KO", "ida,kit,NC", "aborted"),
        ("p1,p2,result,is_bye", "1,false", "ida,kit,1,true", "forfeit"),
        ("home,away,hg,ag", "1,0", "ida,kit,P,P", "no result"),
        ("home,away,hg,ag", "1,0", "ida,kit,-1,-1", "no result"),
        ("home,away,hg,ag,status", "1,0,Final", "ida,kit,0,0,Scheduled", "no result"),
        ("white,black,winner,status", "white,mate", "ida,kit,black,noStart", "aborted"),
    ],
)
def test_rows_that_are_no_games(header, played, unplayed, reason):
    games = read(f"{header}\nida,jo,{played}\n{unplayed}\n")
    assert (rows(games), games.skipped) == (PLAYED[:1], {reason: 1})


def test_an_alias_keeps_a_player_who_is_really_called_so():
    assert len(read("a,b,score\nNN,minimax,1\n", aliases={"NN": "NN"})) == 1


@pytest.mark.parametrize(
    ("data", "right"),
    [
        (log("p1,p2,winner", "0", "1", "1"), DECIDED),
        (log("p1,p2,winner", "1", "0", "0"), DECIDED),
        (log("home,away,margin", "7", "0", "-2"), PLAYED),
        (log("p1,p2,result,weight", "1,57", "0.5,61", "0,57"), PLAYED),
        (log("p1,p2,result,time", "1,300", "0.5,12.5", "0,95"), PLAYED),
        (log("away,home,score", "4-2", "1-1", "0-3"), PLAYED),
        (log("player1,player2,team1,team2,result", "x,y,1", "x,y,0.5", "z,x,0"), PLAYED),
        (log("p1,p2,x1,x2,k1,k2", "4,2,1,2", "1,1,1,2", "0,3,5,2"), PLAYED),
        (
            log(
                "p1,p2,result,opened,closed",
                *(f"{s},2024-01-0{d},2024-02-0{9 - d}" for d, s in enumerate((1, 0.5, 0), 1)),
            ),
            PLAYED,
        ),
    ],
)
def test_an_ambiguous_log_offers_remedies_that_all_work_and_one_that_is_right(data, right):
    readings = [either_way(rows(read(data, **remedy).sorted())) for remedy in remedies(data)]
    assert either_way(right) in readings


def test_flags_that_show_no_winner():
    data = "p1,p2,won1,won2\n" + "ida,jo,True,False\nida,jo,False,False\n" * 4 + "ida,jo,False,True"
    assert read(data, **remedies(data)[0]).score.tolist() == [1, 0.5] * 4 + [0]


def test_blank_winners_among_played_games():
    data = "p1,p2,winner\n" + "ida,jo,ida\nida,jo,\n" * 4 + "ida,jo,jo\n"
    assert [len(read(data, **remedy)) for remedy in remedies(data)] == [9, 5]
    assert read("p1,p2,winner\nida,jo,ida\n" + "ida,jo,\n" * 9).skipped == {"no result": 9}


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (log("p1,p2,winner,score1,score2", "ida,2,1", "jo,0,1", "ida,0,3"), "line 3: conflicting"),
        (log("p1,p2,result,winner", "1,ida", "1,kit", "0,ida"), "line 3: conflicting"),
        (log("p1,p2,winner,score", "ida,2-1", "jo,0-1", "ida,0-3"), "line 3: conflicting"),
        (log("home,away,FT,hg,ag", "2-1,2,1", "0-1,1,0", "0-3,0,3"), "line 3: conflicting"),
        (log("winner,loser,w_score,l_score", "2,1", "0,1", "3,0"), "line 3: conflicting"),
        (log("p1,p2,p3,p4,result", "x,y,1", "y,x,0", "x,y,1"), "teams"),
        (log("red_1,red_2,blue_1,blue_2,winner", "x,y,red", "y,x,red", "x,y,blue"), "teams"),
        (log("winner,loser,winner_partner,loser_partner", "x,y", "y,x", "x,y"), "teams"),
        (log("p1,p2,x,draws,losses", "9,1,0", "3,3,4", "0,0,1"), "counts of games"),
        ("p1,p2,score\n" + "ida,jo,11-4\n" * 10, "score=True"),
        ("winner,loser\nida,jo\nDraw,Draw\n", "line 3: a result in place of a player"),
        ("winner,age,loser\nida,30,jo\njo,29,5,kit\n", "line 3: more fields"),
        ("ida,jo,win\njo,kit,draw\nkit,ida,loss\nida,kit,win\njo,ida,win\n", "header=False"),
        ('[{"a": ["ida", "jo"], "b": "kit", "score": 1}]', "read_contests"),
        ("a,b,score\n" + "ida,jo,1\n" * 300 + "\"['ida', 'jo']\",kit,1\n", "line 302: a list in"),
        (
            "date,p1,p2,result\n30/1/35,x,y,1\n"
            + "".join(f"30/1/{y},x,y,1\n" for y in range(36, 99)),
            "century",
        ),
        ("SQLite format 3\0" + "\0" * 99, "SQLite.*cursor"),
    ],
)
def test_refusals(data, message):
    with pytest.raises(LogError, match=message):
        read(data)


def test_lists_are_no_players_in_memory_either():
    with pytest.raises(LogError, match="a list in place of a player"):
        Games([["ida", "jo"]], [("kit", "lee")], [1])
    with pytest.raises(LogError, match="read_contests"):
        read_games({"a": [[1, 2], 5], "b": [3, 4], "score": [1, 0]}, errors="skip")


def test_what_the_caller_says_decides():
    data = log("p1,p2,winner,score1,score2", "ida,2,1", "draw,0,1", "ida,0,3")
    assert_holds(data, score="winner")
    assert_holds(data, DECIDED, score=("score1", "score2"))
    assert read(data, score=True).score.tolist() == [1, 0.5, 1]
    assert_holds(log("p1,p2,result", "1", "0", "-1"), results={1: 1, 0: 0.5, -1: 0})
    assert_holds(log("p1,p2,result", "V", "nul", "D"), results={"v": 1, "Nul": 0.5, "D": 0})
    assert_holds(
        "7,ida,jo,4,2\n8,jo,kit,1,1\n9,kit,ida,0,3\n", header=False, a=1, b=2, score=(3, 4)
    )
    assert_holds("ida,jo,win\njo,kit,draw\nkit,ida,loss\n", header=False)


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (["remis"] * 3, "all 3 with the result 'remis'"),
        ([f"typo{n}" for n in range(20)], "20 of 120"),
    ],
)
def test_skipping_is_for_stray_rows(bad, message):
    good = "a,b,score\n" + "ida,jo,1\n" * 100
    data = good + "".join(f"ida,jo,{result}\n" for result in bad)
    with pytest.raises(LogError, match=f"line 102: .*{message}"):
        read(data, errors="skip")
    with pytest.raises(LogError, match=r"score=$"):  # and so it is not offered
        read(data)
    assert read(f"{good}ida,jo,remis\n", errors="skip").skipped == {"unknown result": 1}


def seen_from_both_sides(seed):
    rng = random.Random(seed)
    games = [(day // 9, *rng.sample("uvwxy", 2), rng.choice((0, 0.5, 1))) for day in range(200)]
    both = [*games, *((day, b, a, 1 - score) for day, a, b, score in games)]
    return games, sorted(both, key=lambda game: game[1])


def dated(games):
    return "date,team,opponent,result\n" + "".join(
        f"2024-01-{day + 1:02},{a},{b},{score}\n" for day, a, b, score in games
    )


@pytest.mark.parametrize("seed", range(5))
def test_a_row_from_each_side_is_one_game_and_a_rematch_is_not(save, seed):
    games, both = seen_from_both_sides(seed)
    expected = sorted(either_way(game[1:] for game in games))
    by_team = [save(dated(g for g in both if g[1] == team), f"{team}.csv") for team in "uvwxy"]
    for found in (read(dated(both)), read(dated(games)), read_games(by_team)):
        assert sorted(either_way(rows(found))) == expected
    assert read(dated(both)).skipped == {"other side's row": 200}
    assert len(read(dated(both), game=False)) == 400
    with pytest.raises(LogError, match="other side, but not all"):
        read(dated(random.Random(seed).sample(both, 280)))


def test_an_id_joins_the_two_sides_of_a_game():
    assert len(read("id,team,opp,result\n1,ida,jo,W\n1,jo,ida,L\n2,jo,ida,L\n", game="id")) == 2


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("played_on", ("2024-02-01", "2024-01-31", "2023-12-30")),
        ("päivä", ("1.2.2024", "31.1.2024", "30.12.2023")),
        ("date", ("1022024", "31012024", "30122023")),
        ("game_date", ("45323", "45322", "45290")),
        ("gameDate", ("20240201", "20240131", "20231230")),
        ("started_at", ("1706745600", "1706659200", "1703894400")),
        ("year,month,day", ("2024,2,1", "2024,1,31", "2023,12,30")),
        (
            "p1_born,kickoff",
            ("1990-01-01,2024-02-01", "1991-01-01,2024-01-31", "1992-01-01,2023-12-30"),
        ),
        ("time,day", ("12.5,2024-02-01", "300,2024-01-31", "7,2023-12-30")),
    ],
)
def test_a_time_is_a_column_of_dates(header, cells):
    games = read(log(f"p1,p2,result,{header}", *(f"1,{cell}" for cell in cells)))
    assert [time[:10] for time in times(games)] == ["2024-02-01", "2024-01-31", "2023-12-30"]


@pytest.mark.parametrize(
    ("header", "cell", "time"),
    [
        ("date,time", "2024-03-01 18:30,18:30", "2024-03-01T18:30:00"),
        ("match_date,match_time", "2024-03-01,18:30 PDT", "2024-03-02T01:30:00"),
        ("date", "Fri Mar 1 18:30:00 PST 2024", "2024-03-02T02:30:00"),
        ("timestamp", "63072000000", "1972-01-01T00:00:00"),
        ("timestamp", "-63158400000", "1968-01-01T00:00:00"),
        ("datum", "2. März 2013", "2013-03-02T00:00:00"),
        ("fecha", "24 de diciembre de 2013", "2013-12-24T00:00:00"),
        ("date", "13/08/55", "1955-08-13T00:00:00"),
    ],
)
def test_spellings_of_a_moment(header, cell, time):
    assert times(read(f"p1,p2,result,{header}\nx,y,1,{cell}\n")) == [time]


def test_a_length_is_no_time():
    assert read(log("p1,p2,result,time", "1,4:27", "1,0:45", "1,5:00")).time is None


def test_rounds_order_a_tournament():
    stages = ["Q1", "R128", "R16", "QF", "SF", "F"]
    lines = [f"20240108,{300 - at},{stage},{stage},z" for at, stage in enumerate(stages)]
    games = read("tourney_date,match_num,round,winner,loser\n" + "\n".join(lines[::-1]))
    assert [a for a, _, _ in rows(games.sorted())] == stages


RECORDS = [{"p1": a, "p2": b, "score": {"ht": [0, 5], "ft": [2 * s, 1]}} for a, b, s in PLAYED]
RECORDS[1]["score"]["ft"] = [1, 1]


@pytest.mark.parametrize("indent", [None, 1])
@pytest.mark.parametrize(
    "document",
    [
        {"teams": [{"name": "ida"}, {"name": "jo"}], "data": {"games": RECORDS}},
        {"rounds": [{"matches": RECORDS[:2]}, {"matches": RECORDS[2:]}]},
        {f"game{at}": record for at, record in enumerate(RECORDS)},
    ],
)
def test_games_within_a_json_document(document, indent):
    assert_holds(json.dumps(document, indent=indent))


def test_lichess_records_by_id_and_all_drawn():
    sides = {side: {"user": {"id": side, "name": side.title()}} for side in ("white", "black")}
    line = json.dumps({"status": "outoftime", "players": sides})
    games = read(f"{line}\n{line}", a="players.white.user.id", b="players.black.user.id")
    assert (rows(games), games.neutral.tolist()) == ([("white", "black", 0.5)] * 2, [False] * 2)


@pytest.mark.parametrize("where", [{"m.rated": "false"}, {"m.rated": False}, {"m.v1.2": 7}])
def test_where_on_json(where):
    about = [{"rated": False, "v1.2": 7}, {"rated": True, "v1.2": 8}]
    records = [{"a": "x", "b": "y", "score": at, "m": m} for at, m in enumerate(about)]
    assert read(json.dumps(records), where=where).score.tolist() == [0]


def test_slips_in_pgn_tags():
    good = pgn_of(PLAYED[:1], tags='[Date "2014.02.21"]\n')
    slips = [('"jo"', '""'), ('"1-0"', '"1-O"'), (".02.", ".22."), ('"1-0"', '"+/-"')]
    with pytest.warns(LogWarning, match="unreadable dates: 1;"):
        games = read(good + "".join(good.replace(*slip) for slip in slips))
    assert (rows(games), games.skipped) == (PLAYED[:1] * 3, {"unknown player": 1, "forfeit": 1})
    assert (games.time == np.datetime64("2014-02-21")).all()
