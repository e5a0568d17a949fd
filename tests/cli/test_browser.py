"""The page, as a reader meets it in Chromium."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

import fastmelo as fm
from tests.cli.running import HOSTILE, LOG, run, table_of, write_hostile_log
from tests.logs import rich_frame

PHONE, DESK = {"width": 360, "height": 740}, {"width": 1000, "height": 600}


@pytest.fixture(scope="module")
def tab():
    """One for all the tests, since opening it takes longer than most of them."""
    if (path := shutil.which("chromium")) is None:
        pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path).new_page(offline=True)


@pytest.fixture
def visit(tab):
    """Rates, and opens the page, which may raise no error and ask for no other file."""
    address = Path("p.html").resolve().as_uri()
    session, faults = tab.context.new_cdp_session(tab), []

    def visit(*arguments, viewport=DESK, scripts=True):
        run(*arguments, "--out", "p.html")
        tab.set_viewport_size(viewport)
        session.send("Emulation.setScriptExecutionDisabled", {"value": not scripts})
        tab.goto(address)
        return tab

    listeners = {
        "pageerror": lambda error: faults.append(error),
        "console": lambda message: faults.append(message.text),
        "request": lambda request: request.url == address or faults.append(request.url),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)
    yield visit
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    session.detach()
    assert not faults


def column(page, name):
    return page.locator(f"#ladder td.{name}").all_text_contents()


def test_the_table_is_the_leaderboard_and_sorts(visit):
    page, model = visit("rate log.csv --provisional 48"), fm.MElo().fit(LOG)
    table = model.leaderboard(provisional=48)
    for name, expected in {
        "player": table.player,
        "status": table.status,
        "rating": table.rating.map("{:.0f}".format),
        "deviation": (1.96 * table.deviation).map("{:.0f}".format),
        "last_played": table.last_played.dt.strftime("%Y-%m-%d"),
    }.items():
        assert column(page, name) == expected.tolist()
    for ascending in (False, True):
        page.click("th.games button")
        expected = table.sort_values("games", ascending=ascending, kind="stable")
        assert column(page, "player") == expected.player.tolist()
    page.click("th.rank button")
    assert column(page, "player") == table.player.tolist()
    score = model.matchups(table.player[:2]).iloc[0, 1]
    assert page.locator("#matchups tbody td").nth(1).text_content() == f"{100 * score:.0f}"
    own = model.history(LOG, players=table.player[:1])
    reading = page.locator("figure output").first
    assert reading.text_content() == f"{own.rating.iloc[-1]:.0f} on {own.time.iloc[-1]:%Y-%m-%d}"
    page.locator("figure svg").first.hover(position={"x": 1, "y": 50})
    assert reading.text_content() == f"{own.rating[0]:.0f} on {own.time[0]:%Y-%m-%d}"


def test_hostile_names_on_a_phone(visit):
    write_hostile_log()
    title = "</title>" + "".join(HOSTILE)
    page = visit("rate hostile.parquet --provisional 0 --title", title, viewport=PHONE)
    for place in ("#ladder", "#charts", "#matchups thead", "#matchups tbody"):
        assert sorted(page.locator(f"{place} .name").all_text_contents()) == sorted(HOSTILE)
    assert page.text_content("h1") == title
    assert page.evaluate("[window.hacked, document.images.length]") == [None, 0]
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    rating = page.locator("td.rating").first.bounding_box()
    assert rating["x"] + rating["width"] < PHONE["width"]
    for query, found in (("MULLER", HOSTILE[10:11]), ("صلاح (", HOSTILE[5:6]), (".*", [])):
        page.fill("#search", query)
        assert column(page, "player") == found


def test_without_scripts(visit):
    write_hostile_log()
    page = visit("rate hostile.parquet", scripts=False)
    names = table_of(run("rate hostile.parquet --out -")).player.tolist()
    assert page.locator("noscript td:nth-child(2)").all_text_contents() == names


def test_each_context_has_its_own_table(visit):
    rich_frame().to_csv("rich.csv", index=False)
    page = visit("rate rich.csv --by-context --model elo")
    page.select_option("#context", "grass")
    table = fm.leaderboards(fm.Elo(), "rich.csv").query("context == 'grass'")
    assert column(page, "player") == table.player.tolist()
    assert page.locator("#charts .name").first.text_content() == table.player.iloc[0]
    assert not column(page, "interval")


@pytest.mark.parametrize(
    ("arguments", "rows", "charts"),
    [
        ("log.csv --min-games 9999", 0, 0),
        ("log.csv --model bradley-terry", 25, 0),
        ("log.csv --peaks --no-time", 25, 12),
        ("one.csv", 2, 2),
    ],
)
def test_sparse_pages(visit, arguments, rows, charts):
    Path("one.csv").write_text("a,b,score,date\nann,bo,0.5,2025-01-01\n")
    page = visit(f"rate {arguments}")
    assert (len(column(page, "player")), page.locator("figure").count()) == (rows, charts)
    assert page.is_visible("#history") == bool(charts)


def test_a_hundred_thousand_players(visit):
    names = np.char.add("p", np.random.default_rng(0).permutation(100_000).astype(str))
    pd.DataFrame({"a": names, "b": np.roll(names, 1), "score": 1}).to_parquet("many.parquet")
    page = visit("rate many.parquet --model elo")
    assert page.text_content("#count") == "Showing 25 of 100,000"
    page.click("th.player button")
    page.click("#more")
    assert column(page, "player") == [f"p{number}" for number in range(225)]
    page.fill("#search", "p9999")
    assert column(page, "player") == ["p9999", *(f"p9999{digit}" for digit in range(10))]
