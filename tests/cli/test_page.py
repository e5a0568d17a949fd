"""What `rate --out page.html` holds."""

import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fastmelo as fm
from fastmelo.cli.arguments import MODELS
from fastmelo.report import leaders
from tests.cli.running import LOG, run, table_of
from tests.logs import rich_frame


def written():
    data = re.search(r'application/json">(.*?)</script>', Path("p.html").read_text())[1]
    return json.loads(data)["boards"]


def boards(arguments):
    """Each is checked against the table that the same arguments give."""
    run(f"rate {arguments} --out p.html")
    expected = table_of(run(f"rate {arguments} --out -")).astype({"player": str})
    shown = pd.concat(pd.DataFrame(board["table"]) for board in written())
    for name in ("player", "status", "games"):
        assert shown[name].tolist() == expected[name].tolist()
    assert shown.rating.tolist() == pytest.approx(expected.rating.tolist(), abs=0.001)
    assert ("deviation" in shown) == ("deviation" in expected)
    return written()


def assert_curves(board, history):
    """Every point is one of the player's own, and its ends and its peak are among them."""
    assert len(board["history"]["curves"]) == len(board["matchups"])
    for curve in board["history"]["curves"]:
        own = history[history.player == board["table"]["player"][curve["row"]]].rating.to_numpy()
        shown = np.concatenate(curve["spells"])[:, 1]
        assert np.abs(shown[:, None] - own).min(axis=1).max() < 0.001
        ends = [own[0], own[-1], own.max()]
        assert [shown[0], shown[-1], shown.max()] == pytest.approx(ends, abs=0.001)


def assert_matchups(board, expected):
    np.testing.assert_allclose(board["matchups"], 100 * np.asarray(expected), atol=0.002)


@pytest.mark.parametrize("kind", MODELS)
def test_every_model(kind):
    (board,) = boards(f"log.csv --model {kind}")
    model = getattr(fm, MODELS[kind])().fit(LOG)
    assert_matchups(board, model.matchups(board["table"]["player"][:12]))
    if not hasattr(model, "history"):
        assert board["history"] is None
    else:
        assert_curves(board, model.history() if kind == "whole-history" else model.history(LOG))


def test_teams():
    races = fm.datasets.contests(200, 30, sides=4, team_size=2).to_frame()
    races.to_parquet("r.parquet")
    assert_curves(*boards("r.parquet"), fm.MElo().history(races))


def test_only_the_ranked_lead():
    (board,) = boards("log.csv --provisional 53")
    assert 1 < len(board["matchups"]) == board["table"]["status"].count("ranked") < 12


@pytest.mark.parametrize("flags", ["--peaks", "--at 30", "--at 30 --no-time"])
def test_the_past_is_not_judged_by_the_present(flags):
    turn = pd.DataFrame({"a": "ann", "b": "bo", "score": [1] * 40 + [0] * 30, "time": range(70)})
    turn.to_csv("turn.csv", index=False)
    (board,) = boards(f"turn.csv {flags}")
    assert board["table"]["player"][0] == "ann"
    assert board["matchups"][0][1] > 50
    assert board["history"]["curves"][0]["spells"][-1][-1][0] == (69 if "peaks" in flags else 30)


def test_the_table_at_a_date():
    day, model = LOG.time[300].floor("D"), fm.WholeHistory().fit(LOG)
    (board,) = boards(f"log.csv --at {day.date()}")
    assert_curves(board, model.history().query("time <= @day"))
    expected = model.predict([board["table"]["player"][:2]], neutral=True, time=day)[0]
    assert board["matchups"][0][1] == pytest.approx(100 * expected, abs=0.5)


def test_contexts():
    (log := rich_frame()).to_csv("rich.csv", index=False)
    found = boards("rich.csv --by-context")
    assert [board["name"] for board in found] == ["clay", "grass", "hard"]
    for board in found:
        assert_curves(board, fm.MElo().history(log[log.context == board["name"]]))
    (board,) = boards("rich.csv --in-context clay")
    pair = board["table"]["player"][:2]
    expected = fm.MElo().fit(log).expect(*pair, neutral=True, context="clay")
    assert board["matchups"][0][1] == pytest.approx(100 * expected, abs=0.002)
    assert board["history"] is None


@pytest.mark.parametrize("kind", ["elo", "bradley-terry"])
def test_groups_that_never_meet_have_no_matchup(kind):
    Path("apart.csv").write_text("a,b,score\nann,bo,1\nx,y,1\n")
    (board,) = boards(f"apart.csv --model {kind}")
    row = board["matchups"][board["table"]["player"].index("ann")]
    unknown = [n for n, score in zip(board["table"]["player"], row, strict=True) if score is None]
    assert unknown == ["x", "y"]


def test_no_history_is_better_than_a_wrong_one(monkeypatch):
    LOG[:300].to_csv("old.csv", index=False)
    LOG[300:].to_csv("new.csv", index=False)
    run("rate old.csv --save m.npz")
    assert "no history" in run("rate new.csv --resume m.npz --out p.html").stderr
    assert (written()[0]["history"], sum(written()[0]["table"]["games"])) == (None, 1200)

    command = [sys.executable, "-m", "fastmelo", "rate", "-", "--out", "p.html"]
    piped = subprocess.run(command, input=LOG.to_csv(index=False), text=True, capture_output=True)
    assert (piped.returncode, written()[0]["history"]) == (0, None)
    assert "a pipe" in piped.stderr

    def growing(*arguments, replay=leaders.replayed_history):
        LOG.to_csv("old.csv", index=False)
        return replay(*arguments)

    monkeypatch.setattr(leaders, "replayed_history", growing)
    assert "changed" in run("rate old.csv --out p.html").stderr
    assert written()[0]["history"] is None


def test_rows_that_are_not_in_time_order_make_no_history(monkeypatch):
    monkeypatch.setattr(fm.MElo, "grouped_", True)
    assert boards("log.csv --no-time")[0]["history"] is None


def test_only_a_page_imports_its_templates():
    script = (
        "import sys; from fastmelo.cli import main\n"
        "main(['rate', 'log.csv', '--out', 't.md'], standalone_mode=False)\n"
        "assert not {'jinja2', 'pandas', 'pyarrow', 'scipy'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
