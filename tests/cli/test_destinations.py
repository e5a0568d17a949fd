"""Markdown, and which files `--out` may replace."""

import html
import io
import re
from pathlib import Path

import pandas as pd
import pytest
from markdown_it import MarkdownIt

import fastmelo as fm
from tests.cli.running import HOSTILE, LOG, run, table_of, write_hostile_log
from tests.logs import rich_frame

COMMANDS = [
    "rate log.csv",
    "rate log.csv --model bradley-terry",
    "rate log.csv --min-games 9999",
    "rate log.csv --peaks",
    "rate log.csv --peaks --no-time",
    "rate rich.csv --by-context",
    "rate rich.csv --in-context clay",
    "compare log.csv",
    "compare log.csv --matrix",
    "compare hostile.parquet --matrix --top 12",
    "compare apart.csv --matrix",
    "predict log.csv --fixtures log.csv",
    "forecast log.csv log.csv --simulations 20",
    "forecast log.csv cup.csv --knockout --simulations 20",
    "evaluate log.csv",
    "tune log.csv --grid k_factor=10,20",
    "calibrate rated.csv",
]


def write_logs():
    write_hostile_log()
    rich_frame().to_csv("rich.csv", index=False)
    fm.datasets.league(2000, 90, rating_noise=100).to_frame().to_csv("rated.csv", index=False)
    Path("cup.csv").write_text("a,b\n{},{}\n{},{}\n".format(*LOG.a.unique()))
    Path("apart.csv").write_text('a,b,score\n"=Li, A",player,1\nx,y,1\n')


def rendered(path):
    """The cells as a reader sees them; none may hold markup."""
    page = MarkdownIt().enable(["table", "strikethrough"]).render(Path(path).read_text())
    rows = [re.findall(r"<t[hd]\b[^>]*>(.*)</t[hd]>", row) for row in page.split("<tr>")[1:]]
    assert not any("<" in cell for row in rows for cell in row)
    return [list(map(html.unescape, row)) for row in rows]


@pytest.mark.parametrize("command", COMMANDS)
def test_every_table_is_replaced_by_the_next(command):
    write_logs()
    for suffix in ("csv", "parquet", "json", "md"):
        run(f"{command} --out t.{suffix}")
        if suffix == "md":
            assert len(rendered("t.md")) == 1 + len(pd.read_json("t.json"))
    for suffix in ("csv", "parquet", "json", "md"):
        run(f"rate log.csv --model elo --out t.{suffix}")


@pytest.mark.parametrize(
    "text",
    [
        "player,opponent,games,wins,draws,losses\nann,bo,3,1,1,1\n",
        "player,opponent,games,wins,draws,losses,score\nann,bo,3,1,1,1,0.5\n",
        "player,opponent,difference,wins,draws,losses\nann,bo,0,1,1,1\n",
        "player,rating,opponent,result\nann,1500,bo,1\n",
        "player,time,rating,game,rank\nann,1,1500,1,1\n",
        "context,player,rating,game,rank\nclay,ann,1500,1,1\n",
        "a,b,expected,score\nann,bo,0.5,1\n",
        "a,b,score,log_loss\nann,bo,1,0.7\n",
        "start,stop,a,b,score\n1,2,ann,bo,1\n",
        "player,ann,bo\nann,0,3\nbo,1,0\n",
        "player,1,2,3\nann,1,1,0\nbo,0,0,1\n",
        "ann beat bo\nbo beat cy\n",
    ],
)
def test_a_users_table_is_kept_however_like_ours(text):
    table = pd.read_csv(io.StringIO(text))
    Path("t.csv").write_text(text)
    table.to_parquet("t.parquet")
    table.to_json("t.json", orient="records")
    for path in Path().glob("t.*"):
        before = path.read_bytes()
        assert "may be a log" in run(f"compare log.csv --out {path}", code=2).stderr
        assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("index.html", "<!doctype html>\n<p>Mine</p>"),
        ("notes.md", "# Notes\n"),
        ("games.md", "| a | b | score |\n|---|---|---|\n| ann | bo | 1 |\n"),
        ("damaged.parquet", "PAR1"),
        ("damaged.json", '[{"player":'),
    ],
)
def test_other_files_are_kept(name, text):
    Path(name).write_text(text)
    assert "exists" in run(f"rate log.csv --out {name}", code=2).stderr
    assert Path(name).read_text() == text


def test_markdown_is_kept_once_it_has_been_written_in():
    run("rate log.csv --out t.md")
    Path("t.md").write_text(Path("t.md").read_text() + "\nWell played, all.\n")
    run("rate log.csv --out t.md", code=2)


def test_markdown_has_the_terminals_figures():
    run("rate log.csv --model bradley-terry --out t.md")
    printed = run("rate log.csv --model bradley-terry --all").stdout.splitlines()
    assert [" ".join(row).split() for row in rendered("t.md")] == [p.split() for p in printed]
    run("tune log.csv --model classic --grid eta2=0.00001,0.00002 --out t.md")
    assert {float(row[0]) for row in rendered("t.md")[1:]} >= {0.00001, 0.00002}


def test_names_stay_text_in_markdown():
    write_hostile_log()
    run("rate hostile.parquet --out t.md")
    names = table_of(run("rate hostile.parquet --out -")).player.tolist()
    assert [row[1] for row in rendered("t.md")[1:]] == names
    assert not re.search(r"\{[{%]|www\.|:smile|\$", Path("t.md").read_text())  # other dialects'
    run("compare hostile.parquet --matrix --top 12 --out t.md")
    (_, *across), *rows = rendered("t.md")
    assert across == [row[0] for row in rows]
    assert set(across) <= set(HOSTILE)
    run("rate - --out t.md", input='a,b,score\n"x\ny\x1b",snake_case,1\n')
    assert [row[1] for row in rendered("t.md")[1:]] == [r"x\ny\x1b", "snake_case"]


def test_only_rate_writes_a_page():
    assert ".md" in run("compare log.csv --out t.html", code=2).stderr
    assert "--title" in run("rate log.csv --title Ladder --out t.csv", code=2).stderr
