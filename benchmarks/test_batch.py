"""The models that fit all games at once."""

import subprocess
import sys
import timeit
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd
import pytest
import whr

import fastmelo as fm
from benchmarks import workloads

STYLE = ["length", "headers", "lists", "bold"]


@pytest.mark.filterwarnings("ignore:the players fall")
@pytest.mark.parametrize(("drift", "target"), [(15, 15), ("auto", 4)])
def test_whole_history_of_tennis(compare, drift, target):
    path = workloads.SHARED / "logs" / "tennis.parquet"
    if not path.exists():
        pytest.skip("the real data in ../shared is absent")
    log = pd.read_parquet(path).astype({"time": "datetime64[s]"})
    log = log[log.time >= ("2000" if workloads.FULL else "2022")]
    log = log[np.arange(len(log)) % 10 > 0]
    days = (log.time - log.time.min()).dt.days
    games = [[a, b, "B", day] for a, b, day in zip(log.a, log.b, days, strict=True)]

    def theirs():
        base = whr.Base(w2=15)
        base.create_games(games)
        base.iterate(50)

    work = f"`WholeHistory(drift={drift!r})`, {len(log):,} games of tennis"
    compare(work, lambda: fm.WholeHistory(drift).fit(log), "whr, 50 rounds", theirs, target)


@pytest.mark.filterwarnings("ignore:the players fall")
@pytest.mark.parametrize(
    ("model", "target"), [("BradleyTerry()", None), ("WholeHistory(15)", 0.02)]
)
def test_many_players(record, model, target):
    rounds = 3 if workloads.FULL else 1
    script = f"""
import fastmelo as fm, timeit
from statistics import median
games = fm.read_games(r'{workloads.parquet()}')
print(median(timeit.repeat(lambda: fm.MElo().fit(games), number=1, repeat={rounds})))
print(median(timeit.repeat(lambda: fm.{model}.fit(games), number=1, repeat={rounds})))
{workloads.PRINT_PEAK_MB}
"""
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True)
    melo, ours, peak = map(float, run.stdout.split())
    record(f"`{model}`, {workloads.PLAYERS:,} players", ours, "`MElo`", melo, target)
    record(f"Peak memory, `{model}`", peak, "the limit", 3000, 1, "MB")


@pytest.mark.skipif(not workloads.FULL, reason="arena-rank takes most of a gigabyte to install")
def test_an_arena_with_style_control(record, tmp_path):
    games, rng = fm.datasets.league(workloads.GAMES // 5, 200), np.random.default_rng(0)
    style = rng.normal(size=(len(games), len(STYLE)))
    lead = games.skills[games.a] - games.skills[games.b] + style @ [40, 10, 10, 5]
    winner = np.where(rng.logistic(0, 400 / np.log(10), len(games)) < lead, "model_a", "model_b")
    battles = pd.DataFrame(style, columns=STYLE).assign(
        model_a=games.players[games.a],
        model_b=games.players[games.b],
        winner=np.where(games.score == 0.5, "tie", winner),
    )
    battles.to_parquet(path := tmp_path / "battles.parquet")
    uv, peer = Path(sys.executable).with_name("uv"), Path(__file__).with_name("arena_rank_peer.py")
    command = [uv, "run", "--quiet", "--isolated", "--no-project", "--with", "arena-rank==0.1.1"]
    run = subprocess.run([*command, peer, path, *STYLE], capture_output=True, check=True)

    def ours():
        fm.BradleyTerry().fit(battles, covariates=STYLE).leaderboard()

    work = f"`BradleyTerry`, {len(games):,} battles with four covariates"
    seconds = median(timeit.repeat(ours, number=1, repeat=5))
    record(work, seconds, "arena-rank", float(run.stdout.split()[-1]), 5)
