"""Tables whose rows count a pair's games."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from click.testing import CliRunner

import fastmelo as fm
from fastmelo.cli import main
from fastmelo.errors import LogError
from tests.io.logs import read, rows

TABLE = {
    "p1": ["ida", "jo"],
    "p2": ["jo", "kit"],
    "wins": [9, 3],
    "draws": [1, 0],
    "losses": [2, 4],
}
COUNTED = [
    ("ida", "jo", 1, 9),
    ("ida", "jo", 0.5, 1),
    ("ida", "jo", 0, 2),
    ("jo", "kit", 1, 3),
    ("jo", "kit", 0, 4),
]
DECIDED = [row for row in COUNTED if row[2] != 0.5]
BODY = "\nida,jo,9,1,2\njo,kit,3,0,4\n"
CSV = "p1,p2,wins,draws,losses" + BODY


def counted(games):
    return [(*row, weight) for row, weight in zip(rows(games), games.weight, strict=True)]


@pytest.mark.parametrize(
    "header",
    [
        "p1,p2,wins,draws,losses",
        "Team,Opponent,Won,Drawn,Lost",
        "engine1,engine2,W,D,L",
        "player,opponent,W,T,L",
        "player,opponent,wins,ties,opponent_wins",
        "a,b,wins_a,ties,wins_b",
        "p1,p2,a_wins,draws,b_wins",
        "p0,p1,wins0,draws,wins1",
        "model_a,model_b,model_a_wins,ties,model_b_wins",
        "model_a,model_b,model_a_win,tie,model_b_win",
        "white,black,white_wins,draws,black_wins",
        "home,away,HomeWins,Draws,AwayWins",
        "first,second,n_wins,num_draws,loss_count",
        "a,b,a_wins,a_draws,a_losses",
    ],
)
def test_counts_are_found_by_their_headers(header):
    assert counted(read(header + BODY)) == COUNTED


@pytest.mark.parametrize("counts", ["wins,losses", "wins_a,wins_b", "W,L", "won,lost"])
def test_draws_are_optional(counts):
    assert counted(read(f"model_a,model_b,{counts}\nida,jo,9,2\njo,kit,3,4\n")) == DECIDED


def test_w_and_l_beside_a_d_are_not_players():
    games = read("name,versus,W,D,L" + BODY + "kit,ida,0,0,5\n")
    assert counted(games) == [*COUNTED, ("kit", "ida", 0, 5)]


def test_counts_may_be_named_or_given():
    assert counted(read("p1,p2,u,v,w" + BODY, wins="u", draws="v", losses="w")) == COUNTED
    assert counted(read(BODY, header=False, a=0, b=1, wins=2, draws=3, losses=4)) == COUNTED
    assert counted(read(CSV, draws=False)) == DECIDED
    pairs = {"a": TABLE["p1"], "b": TABLE["p2"]}
    assert counted(fm.read_games(pairs, wins=[9, 3], losses=np.array([2, 4]))) == DECIDED
    assert (
        counted(fm.read_games([("ida", "jo"), ("jo", "kit")], wins=[9, 3], losses=[2, 4]))
        == DECIDED
    )


def test_sided_counts_follow_their_players():
    games = read("model_a,model_b,wins_a,wins_b\nida,jo,9,2\n", a="model_b", b="model_a")
    assert counted(games) == [("jo", "ida", 1, 2), ("jo", "ida", 0, 9)]


def test_every_source(tmp_path):
    frame = pd.DataFrame(TABLE)
    frame.to_parquet(tmp_path / "t.parquet")
    frame.to_json(tmp_path / "t.jsonl", orient="records", lines=True)
    (tmp_path / "t.json").write_text(json.dumps(records := frame.to_dict("records")))
    for source in (
        TABLE,
        frame,
        pl.DataFrame(TABLE),
        pa.table(TABLE),
        records,
        *tmp_path.iterdir(),
    ):
        assert counted(fm.read_games(source)) == COUNTED
        assert len(fm.BradleyTerry().fit(source).predict(source)) == 2


def test_other_columns_are_repeated_and_weights_multiply():
    more = {"weight": [2, 0.5], "map": ["x", "y"], "time": [5, 3], "neutral": [True, False]}
    games = fm.read_games(TABLE | more)
    assert games.weight.tolist() == [18, 2, 4, 1.5, 2]
    assert games.context.tolist() == [*"xxxyy"]
    assert games.time.tolist() == [5, 5, 5, 3, 3]
    assert games.neutral.tolist() == [True] * 3 + [False] * 2
    assert repr(games) == "<Games: 19 games of 3 players>"
    assert counted(fm.read_games(games.to_frame())) == counted(games)
    with pytest.raises(LogError, match="hold their counts"):
        fm.BradleyTerry().fit(games, sample_weight=np.ones(5))


@pytest.mark.parametrize("scores", [("9.5", "3"), ("0.79", "0.43"), ("79.2%", "42.9%")])
def test_a_score_that_sums_up_the_counts_is_no_other_result(scores):
    data = "engine,opponent,played,wins,draws,losses,score,elo,los\n"
    data += "ida,jo,12,9,1,2,{},230,0.98\njo,kit,7,3,0,4,{},-50,0.35\n".format(*scores)
    assert counted(read(data)) == COUNTED


@pytest.mark.parametrize(
    "data",
    [
        "p1,p2,result,wins,losses\nida,jo,1,30,4\njo,kit,0,7,9\n",
        "p1,p2,winner,p1_wins,p2_wins\nida,jo,ida,30,4\njo,kit,kit,7,9\n",
        "p1,p2,score1,score2,wins,draws,losses\nida,jo,2,1,30,1,4\njo,kit,0,3,7,0,9\n",
        "p1,p2,p1_wins,p2_wins\nida,jo,1,0\njo,kit,0,1\n",
        "p1,p2,result,wins,losses\nida,jo,1,5,0\njo,kit,0,0,4\n",
        "p1,p2,won,lost\nida,jo,1,0\njo,kit,0,1\n",
    ],
)
def test_a_log_of_single_games_is_not_counted(data):
    games = read(data)
    assert (rows(games), games.weight) == ([("ida", "jo", 1), ("jo", "kit", 0)], None)


def test_counts_of_one_are_not_misread_as_flags():
    games = read("p1,p2,wins,draws,losses\nida,jo,1,0,0\njo,kit,0,1,0\nkit,ida,0,0,0\n")
    assert rows(games) == [("ida", "jo", 1), ("jo", "kit", 0.5)]
    late = read("p1,p2,wins,losses\n" + "ida,jo,1,0\njo,kit,0,1\n" * 1500 + "kit,ida,1,3\n")
    assert late.weight.sum() == 3004


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ("p1,p2,wins,games\nida,jo,9,12\n", {}, "no column of losses.*losses="),
        ("p1,p2,wins,games\nida,jo,1,3\njo,kit,0,2\n", {}, "no column of losses"),
        ("p1,p2,wins,games,losses\nida,jo,9,12,2\n", {}, "do not add up to 'games'"),
        ("a,b,wins_a,wins_b,ties,ties_bothbad\nida,jo,9,2,1,4\n", {}, "could count the draws"),
        ("a,b,wins_a,wins_b,losses_a,losses_b\nida,jo,9,2,1,4\n", {}, "could count the wins"),
        ("p1,p2,how,wins,losses\nida,jo,W,9,2\njo,kit,L,3,4\n", {}, "score="),
        (CSV, {"a": "p2", "b": "p1"}, "may not be those of 'p2'"),
        (CSV, {"wins": "wins", "score": "draws"}, "either"),
        (CSV, {"wins": "wins", "losses": "wins"}, "different columns"),
        (CSV, {"game": "p1"}, "no game's id"),
    ],
)
def test_what_cannot_be_known_is_refused(data, options, message):
    with pytest.raises(LogError, match=message):
        read(data, **options)


@pytest.mark.parametrize(
    ("cells", "reason"),
    [
        ("-1,0,2", "unreadable count"),
        ("1.5,0,2", "unreadable count"),
        ("2,some,2", "unreadable count"),
        ("2,0,inf", "unreadable count"),
        ("2,0,", "missing count"),
        ("2,,1", "missing count"),
    ],
)
def test_a_bad_count_is_an_error_that_can_be_skipped(cells, reason):
    with pytest.raises(LogError, match=f"line 4: {reason}"):
        read(data := f"{CSV}kit,ida,{cells}\n")
    games = read(data, errors="skip")
    assert (counted(games), games.skipped) == (COUNTED, {reason: 1})


def test_blanks_that_can_only_be_zero_and_rows_without_games():
    games = read("p1,p2,W,D,L\nida,jo,9,1,2\njo,kit,3,,4\nkit,ida,0,,0\nkit,kit,,,\n")
    assert (counted(games), games.skipped) == (COUNTED, {"no games": 1, "no result": 1})
    data = "p1,p2,W,L,games\nida,jo,9,,9\njo,kit,,4,4\n"
    assert counted(read(data)) == [("ida", "jo", 1, 9), ("jo", "kit", 0, 4)]
    with pytest.raises(LogError, match="line 4: wrong total '7'"):
        read(data + "kit,ida,1,2,7\n")


def test_a_pair_from_both_sides_counts_once():
    body = BODY + "jo,ida,2,1,9\nkit,jo,4,0,3\n"
    games = read(data := "player,opponent,W,D,L" + body)
    assert (counted(games), games.skipped) == (COUNTED, {"other side's row": 2})
    twice = read(data, game=False)
    assert twice.weight.sum() == fm.read_games(twice.to_frame()).weight.sum() == 38
    assert read("white,black,W,D,L" + body).weight.sum() == 38
    assert read("p1,p2,W,D,L" + body + "ida,kit,5,0,1\nkit,ida,1,0,5\n").weight.sum() == 25
    assert read("p1,p2,W,D,L" + BODY + "jo,ida,5,1,9\n").weight.sum() == 34
    for doubtful in ("p1,p2,W,D,L" + body, data.replace("4,0,3", "4,0,2")):
        with pytest.raises(LogError, match="game=False"):
            read(doubtful)


def test_counts_and_games_in_one_log(tmp_path):
    (tmp_path / "1.csv").write_text(CSV)
    (tmp_path / "2.csv").write_text("team,opponent,result\nkit,ida,W\nida,kit,L\n")
    assert counted(fm.read_games(sorted(tmp_path.iterdir()))) == [*COUNTED, ("kit", "ida", 1, 1)]


def test_order_free_models_fit_the_games_that_are_counted():
    single = [row[:3] for row in COUNTED for _ in range(row[3])]
    for model in (fm.BradleyTerry(), fm.BatchMElo(k=1)):
        expected = model.clone().fit(single).ratings_
        assert model.fit(TABLE).ratings_ == pytest.approx(expected, abs=1e-3)
    assert len(fm.Elo().fit(single).predict(TABLE)) == 2
    with pytest.raises(LogError, match="no order"):
        fm.BradleyTerry().fit_predict_outcomes(TABLE)


def test_outside_forecasts_stay_with_their_rows():
    table = TABLE | {"wins": [9, 0], "draws": [0, 0], "losses": [2, 0], "p": [0.8, 0.1]}
    found = fm.evaluate(fm.BradleyTerry(), table, forecasts={"x": "p", "y": table["p"]})
    loss = -(9 * np.log(0.8) + 2 * np.log(0.2)) / 11
    assert found.log_loss[1:].tolist() == pytest.approx([loss, loss])


@pytest.mark.parametrize("model", [fm.Elo, fm.MElo, fm.Glicko2, fm.ClassicMElo])
def test_models_that_need_an_order_refuse(model):
    games = fm.read_games(TABLE)
    uses = (
        model().fit,
        model().fit_predict,
        model().fit([("ida", "jo", 1)]).partial_fit,
        lambda log: fm.evaluate(model(), log),
        lambda log: fm.sweep(model(), [model().get_params()], log),
        lambda log: fm.tune(model(), log),
        lambda log: fm.bootstrap(model(), log, 2),
    )
    for log in (TABLE, games, games[1:], games.to_frame(), fm.read_games(games, exclude=["kit"])):
        for use in uses:
            with pytest.raises(LogError, match=r"order of the games is unknown.*BradleyTerry"):
                use(log)


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_inspect_and_convert(tmp_path, suffix):
    (path := tmp_path / "in.csv").write_text("p1,p2,u,draws,v" + BODY)
    given = [str(path), "--wins", "u", "--losses", "v"]
    shown = CliRunner().invoke(main, ["inspect", *given]).output
    for text in ("ida beat jo 9 times", "19 games in 2 rows", "--wins u --draws draws --losses v"):
        assert text in shown
    out = tmp_path / f"out.{suffix}"
    assert CliRunner().invoke(main, ["convert", *given, "--out", str(out)]).exit_code == 0
    assert counted(fm.read_games(out)) == COUNTED
    with pytest.raises(LogError, match="order of the games is unknown"):
        fm.Elo().fit(out)
