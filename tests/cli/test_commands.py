import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fastmelo as fm
from fastmelo.cli.arguments import MODELS
from tests.cli.running import LOG, run, table_of
from tests.logs import assert_same, frame, rich_frame


@pytest.mark.parametrize("kind", MODELS)
def test_rate_gives_the_librarys_ratings(kind):
    table = table_of(run(f"rate log.csv --model {kind} --out -")).set_index("player")
    model = getattr(fm, MODELS[kind])().fit(LOG)
    assert table.rating[model.players_].tolist() == pytest.approx(model.ratings_, abs=1e-9)
    assert table.index.tolist() == model.leaderboard().player.tolist()


def test_the_summary_goes_to_stderr():
    result = run(
        "rate - --top 1 --errors skip", input="White,Black,Result\nx,y,1-0\nx,y,*\nx,y,7\n"
    )
    assert result.stdout.splitlines()[1].split()[:2] == ["1", "x"]
    for fact in (
        "1 games, 2 players",
        "a = White",
        "1 no result",
        "1 score outside",
        "from cycles",
    ):
        assert fact in result.stderr


def test_tables_and_pictures_are_written():
    for name in ("t.csv", "t.parquet", "t.json"):
        run(f"rate log.csv --model elo --set k_factor=10 --min-games 30 --out {name} --plot p.png")
    expected = fm.Elo(10).fit(LOG).leaderboard(30)
    pd.testing.assert_frame_equal(pd.read_parquet("t.parquet").astype({"rank": "Int64"}), expected)
    assert pd.read_csv("t.csv").player.tolist() == expected.player.tolist()
    assert [
        row["rating"] for row in json.loads(Path("t.json").read_text())
    ] == expected.rating.tolist()
    assert Path("p.png").read_bytes().startswith(b"\x89PNG")


def test_names_stay_text():
    log = "a,b,score\n=1+1,[red]\x1b[2J,1\n"
    assert r"[red]\x1b[2J" in run("rate -", input=log).stdout
    assert table_of(run("rate - --out -", input=log)).player[0] == "'=1+1"


@pytest.mark.parametrize(
    ("command", "log", "message"),
    [
        (
            "rate bad.csv",
            "a,b,score\nx,y,1\nx,y,maybe\n",
            "bad.csv, line 3: unknown result 'maybe'",
        ),
        (
            "rate bad.csv",
            "a,b,score\nx,y,time=\n",
            "'time='; say what it means with --results, or",
        ),
        ("rate bad.csv", "a,b,score,date\nx,y,1,03/04/2024\n", "--dayfirst or --no-dayfirst"),
        ("rate bad.csv", "a,b,score\n", "empty"),
        ("rate absent.csv", "", "no such file"),
        ("rate log.csv --out log.csv", "", "also an input"),
        ("rate log.csv --save log.csv", "", "also an input"),
        ("rate log.csv --out nowhere/t.csv", "", "cannot write"),
        ("rate log.csv --set eta=1", "", "MElo has no 'eta'"),
        ("rate log.csv --resume bad.csv", "a,b", "not a fastmelo model"),
        ("rate log.csv --model classic --set eta2=99", "", "eta2"),
        ("convert log.csv bad.csv", "a,b", "bad.csv exists"),
        ("calibrate log.csv", "", "--rating-a"),
    ],
)
def test_bad_input_exits_2_with_one_line(command, log, message):
    Path("bad.csv").write_text(log)
    result = run(command, code=2)
    assert message in result.stderr
    assert (result.stdout, result.stderr.count("\n")) == ("", 1)


def test_a_nightly_run_on_a_growing_file():
    daily = LOG.assign(time=LOG.time.dt.floor("D"))
    for size in (100, 110, 110, 600):
        daily[:size].to_csv("log.csv", index=False)
        result = run("rate log.csv --save m.npz --resume m.npz")
    assert "600 games (490 new)" in result.stderr
    assert "110 already rated" in result.stderr
    assert_same(fm.load("m.npz"), fm.MElo().fit(daily))
    assert "--overlap skip" in run("rate log.csv --resume m.npz --overlap raise", code=2).stderr


def test_two_runs_at_once_keep_both_their_games():
    parts = [frame(20_000, 300, seed).drop(columns="time") for seed in range(3)]
    command = [sys.executable, "-m", "fastmelo", "rate", "--resume", "m.npz", "--save", "m.npz"]
    for number, part in enumerate(parts):
        part.to_csv(f"{number}.csv", index=False)
    runs = [subprocess.Popen([*command, f"{n}.csv"], stdout=subprocess.DEVNULL) for n in range(3)]
    assert [process.wait() for process in runs] == [0, 0, 0]
    assert fm.load("m.npz").n_games_ == 60_000


def test_a_changed_log_is_refused_with_a_remedy_for_the_shell():
    run("rate log.csv --save m.npz")
    saved = Path("m.npz").read_bytes()
    LOG.drop(index=300).to_csv("log.csv", index=False)
    assert "without --resume" in run("rate log.csv --resume m.npz --save m.npz", code=2).stderr
    assert Path("m.npz").read_bytes() == saved


@pytest.mark.parametrize(
    "command",
    [
        "simulate {}",
        "rate --save {} log.csv",
        "rate - --out {}",
        "convert log.csv --out {}",
        "tune log.csv --save {}",
        "evaluate log.csv --out {}",
    ],
)
@pytest.mark.parametrize("name", ["kept.csv", "kept.parquet"])
def test_no_command_overwrites_a_log(command, name):
    odd = LOG.set_axis(["p", "q", "r", "s", "t"], axis=1)  # a log only under the right options
    odd.to_csv(name) if name.endswith("csv") else odd.to_parquet(name)
    before = Path(name).read_bytes()
    assert "may be a log" in run(command.format(name), input=LOG.to_csv(), code=2).stderr
    assert Path(name).read_bytes() == before


@pytest.mark.parametrize("suffix", ["csv", "parquet", "json"])
def test_a_table_replaces_an_earlier_table(suffix):
    for command in ("rate", "evaluate", "tune", "predict --fixtures log.csv", "rate"):
        run(f"{command} log.csv --out table.{suffix}")


def test_aliases_exclusions_and_ids():
    log = "id,a,b,score\n1,Ann B,bo,1\n1,Ann B,bo,1\n2,ann,bo,1\n3,cheat,bo,1\n"
    result = run("rate - --game id --exclude cheat --out - --alias", "Ann B=ann", input=log)
    assert table_of(result)[["player", "wins"]].to_numpy().tolist() == [["ann", 2], ["bo", 0]]


def test_predict():
    run("rate log.csv --save m.npz")
    (a, b), model = LOG.loc[0, ["a", "b"]], fm.load("m.npz")
    for source in ("m.npz", "log.csv"):
        assert f"{model.expect(a, b):.4f}" in run(f"predict {source} {a} {b}").stdout
    assert f"did you mean '{a}'" in run(f"predict m.npz {a}x {b}", code=2).stderr
    Path("next.csv").write_text(f"home,away,neutral\n{a},{b},yes\n{b}x,{a},no\n")
    result = run("predict m.npz --fixtures next.csv --out -")
    assert table_of(result).expected[0] == pytest.approx(model.expect(a, b, neutral=True))
    assert f"did you mean '{b}'" in result.stderr


def test_evaluate_and_tune():
    table = table_of(run("evaluate log.csv --model elo --model melo --out -"))
    assert table.log_loss.tolist() == pytest.approx(
        [m.fit(LOG).log_loss_ for m in (fm.Elo(), fm.MElo())]
    )
    assert "±" in run("evaluate log.csv").stdout
    assert run("tune log.csv --grid k_factor=0,30,900").stdout == "--set k_factor=30\n"
    assert "held-out" in run("tune log.csv --save m.npz").stderr
    assert fm.load("m.npz").k_factor == fm.tune(fm.Elo(), LOG).best_params["k_factor"]


def test_simulate_and_calibrate():
    run("simulate rated.parquet --games 20000 --players 900 --rating-noise 110")
    model = fm.NoisyElo().fit("rated.parquet")
    result = run("calibrate rated.parquet --plot")
    assert f"{model.elo_log_loss_:.5f} by the Elo formula, {model.log_loss_:.5f}" in result.stdout
    assert Path("calibration.png").exists()
    assert len(table_of(run("simulate --game rps --games 7"))) == 7


def test_convert():
    run("convert log.csv log.parquet")
    run(f"convert log.parquet --out some.csv --where a~^{LOG.a[0]}$")
    assert_same(fm.MElo().fit("log.parquet"), fm.MElo().fit(LOG))
    assert len(fm.read_games("some.csv")) == sum(LOG.a == LOG.a[0])


def test_the_demo_shows_the_cycle():
    row = next(line for line in run("demo").stdout.splitlines() if line.startswith("paper beats"))
    elo, melo = map(float, row.split()[-2:])
    assert elo < 0.7 < 0.85 < melo


def test_chances_and_tables_in_a_context():
    (log := rich_frame()).to_csv("rich.csv", index=False)
    model, pair = fm.MElo().fit(log), (log.a[0], log.b[0])
    printed = table_of(run("predict rich.csv --in-context clay --out -", *pair))
    chances = model.predict_outcomes([pair], context="clay")
    pd.testing.assert_frame_equal(printed[list(chances)], chances)
    table = table_of(run("rate rich.csv --in-context clay --out -"))
    assert table.player.tolist() == model.leaderboard(context="clay").player.tolist()


def test_forecast():
    season = LOG[-100:].assign(score=LOG.score.mask(LOG.index >= 550))
    season.to_csv("season.csv", index=False)
    printed = table_of(run("forecast log.csv season.csv --played season.csv --out -"))
    table = fm.forecast(fm.MElo().fit(LOG), season, played=True)
    np.testing.assert_allclose(printed.iloc[:, 1:], table.iloc[:, 1:].astype(float), atol=1e-6)
    Path("cup.csv").write_text(f"a,b\n{LOG.a[0]},bye\n{LOG.b[0]},guest\n")
    result = run("forecast log.csv cup.csv --knockout --plot cup.png")
    assert result.stdout.count("%") == 9
    assert "'guest'" in result.stderr
    assert Path("cup.png").stat().st_size


def test_contests():
    races = fm.datasets.contests(200, 30, sides=4, team_size=2).to_frame()
    races.to_csv("races.csv", index=False)
    table = table_of(run("rate races.csv --save races.npz --out -"))
    assert table.rating.tolist() == pytest.approx(fm.MElo().fit(races).leaderboard().rating)
    assert "(0 new)" in run("rate races.csv --resume races.npz").stderr
    assert table_of(run("evaluate races.csv --out -")).model.tolist() == ["Elo", "MElo"]
    assert "4 sides, led by" in run("inspect races.csv").stdout
    assert "MElo" in run("rate races.csv --model glicko2", code=2).stderr
    Path("doubles.csv").write_text("p1,p2,p3,p4,score\nann,bo,cy,di,1\n")
    assert "ann and bo beat cy and di" in run("inspect doubles.csv --a p1,p2 --b p3,p4").stdout


def test_anchors_and_covariates():
    log, name = LOG.assign(x=np.arange(len(LOG)) % 3), LOG.a[0]
    log.to_csv("log.csv", index=False)
    model = fm.BradleyTerry(anchors={name: 2000}).fit(log, covariates=["x"])
    result = run("rate log.csv --covariate x --save m.npz --out - --anchor", f"{name}=2000")
    assert table_of(result).rating.tolist() == pytest.approx(model.leaderboard().rating.tolist())
    assert f"x {model.coef_['x']:+.4g} ±" in result.stderr
    assert f"{model.advantage_:.0f} ± {model.advantage_deviation_:.0f}" in result.stderr
    expected = table_of(run("predict m.npz --fixtures log.csv --out -")).expected
    assert expected.tolist() == pytest.approx(model.predict(log).tolist())
    assert "needs --model bradley" in run("rate log.csv --model elo --covariate x", code=2).stderr
    assert "--covariate names 'y'" in run("rate log.csv --covariate y", code=2).stderr


def test_compare():
    model, pair = fm.BradleyTerry().fit(LOG), [LOG.a[0], LOG.b[0]]
    row = table_of(run("compare log.csv --out - --of", pair[0], "--of", pair[1])).iloc[0]
    assert row["difference":"superiority"].tolist() == pytest.approx(model.compare(*pair))
    assert row.wins == fm.head_to_head(LOG, pair).set_index("player").wins[pair[0]]
    square = table_of(run("compare log.csv --top 4 --matrix --out -")).set_index("player")
    np.testing.assert_allclose(square, model.superiority(model.leaderboard().player[:4]))
    assert len(run("compare log.csv").stdout.splitlines()) == 1 + 15


def test_a_table_for_each_context():
    rich_frame().to_csv("log.csv", index=False)
    tables = fm.leaderboards(fm.BradleyTerry(), "log.csv")
    written = table_of(run("rate log.csv --by-context --model bradley-terry --out -"))
    assert written.rating.tolist() == pytest.approx(tables.rating.tolist())
    assert written.context.tolist() == tables.context.tolist()
    assert "grass: " in run("rate log.csv --by-context").stdout


def test_peaks_and_the_table_at_a_date():
    model = fm.WholeHistory().fit(LOG)
    for flags, table in (
        ("--peaks --plot top.png", model.peaks()),
        ("--at 2025-01-10", model.leaderboard(at="2025-01-10")),
    ):
        written = table_of(run(f"rate log.csv {flags} --out -"))
        assert written.rating.tolist() == pytest.approx(table.rating.tolist())


def test_names_that_head_a_matrix_stay_text():
    names = ["Carlsen, Magnus", '=HYPERLINK("x")']
    pd.DataFrame({"a": names, "b": names[::-1], "score": [1, 0.5]}).to_csv("log.csv", index=False)
    for _ in range(2):  # the second run replaces the first's file
        run("compare log.csv --matrix --out square.csv")
    assert list(pd.read_csv("square.csv")) == ["player", names[0], f"'{names[1]}"]
