"""`inspect`, and saying on the command line whatever Python can say about a log."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from fastmelo.cli import main

LEAGUE = """day,host,guest,host goals,guest goals,status
2024-03-14,Ann,Bo,3,1,final
2024-03-15,Bo,Cy,0,0,final
2024-03-16,Cy,Ann,0,0,postponed
"""


def inspect(data, flags="", code=0):
    Path("log.csv").write_text(data, encoding="utf-8")
    result = CliRunner().invoke(main, ["inspect", "log.csv", *shlex.split(flags)])
    assert result.exit_code == code, result.stderr
    return result.stdout + result.stderr


def games_in(report):
    return report.partition("First games:\n")[2]


def test_inspect():
    report = inspect(LEAGUE)
    assert re.search(r"^points +host goals and guest goals +each player's points", report, re.M)
    assert games_in(report) == (
        "  Ann beat Bo 3–1 at home, 2024-03-14\n  Bo drew with Cy 0–0 at home, 2024-03-15\n\n"
        "2 games in 3 rows; skipped:\n  1 no result\n"
    )
    flags = "--a host --b guest --points 'host goals' 'guest goals' --time day --no-neutral"
    assert f"  {flags}\n" in report
    assert games_in(inspect(LEAGUE, flags)) == games_in(report)


def test_inspect_shows_what_it_can_of_a_log_that_would_be_refused():
    report = inspect("a,b,score\nAnn,Bo,1\nBo,Cy,oops\n", code=2)
    assert "Ann beat Bo" in report
    assert "1 unknown result" in report
    assert "line 3: unknown result 'oops'" in report


@pytest.mark.parametrize(
    ("data", "flags", "game"),
    [
        ("9,Ann,Bo,3,1\n", "--no-header --a 1 --b 2 --points 3 4", "Ann beat Bo 3–1\n"),
        ("x,y\nAnn,Bo\n", "--a x --b y --first-won", "Ann beat Bo\n"),
        ("a,b,score\nAnn,Bo,0\n", "--no-neutral", "Ann lost to Bo at home\n"),
        ("a,b,score\nAnn,Bo,A=C\n", "--results A=C=0.5", "Ann drew with Bo\n"),
        ("a,b,score,cup\nAnn,Bo,1,x\nBo,Cy,1,y\n", "--where cup!=x", "Bo beat Cy\n"),
    ],
)
def test_flags(data, flags, game):
    assert games_in(inspect(data, flags)).startswith(f"  {game}\n1 games")


@pytest.mark.parametrize(
    ("data", "remedy"),
    [
        ("p1,p2,winner\nAnn,Bo,0\nBo,Cy,1\n", "--results 0=1 --results 1=0"),
        ("p1,p2,x 1,x 2,k1,k2\nAnn,Bo,1,2,2,1\nBo,Ann,2,1,1,2\n", "--points 'x 1' 'x 2'"),
        ("p1,p2,result,weight\nAnn,Bo,1,70\n", "--no-weight"),
        ("p1,p2\nAnn,Bo\n", "--first-won"),
        ("2024-01-01,Ann,Bo,win\n2024-01-02,Bo,Ann,loss\n", "--no-header"),
    ],
)
def test_an_error_offers_flags_that_work(data, remedy):
    assert remedy in inspect(data, code=2)
    assert "Ann " in games_in(inspect(data, remedy))


def test_a_pipe_gets_utf8_whatever_the_locale():
    Path("log.csv").write_text("a,b,score\nĐoković,Bo,1\n", encoding="utf-8")
    command = [sys.executable, "-m", "fastmelo", "rate", "log.csv"]
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    done = subprocess.run(command, env=environment, capture_output=True, check=True)
    assert "Đoković".encode() in done.stdout
