import io
from itertools import combinations

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text

import fastmelo as fm

plt.switch_backend("agg")
NAMES = {"rock": r"$\nosuch{$", "paper": "_paper", "scissors": "a\x1b[2Jb"}
LOG = fm.datasets.cyclic_game("rps", 600, 0.1).to_frame().replace(NAMES)
MODEL = fm.MElo().fit(LOG)


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    plt.close("all")


@pytest.mark.parametrize(
    "draw",
    [
        lambda: fm.plot.leaderboard(MODEL),
        lambda: fm.plot.leaderboard(fm.bootstrap(fm.Elo(), LOG, 10)),
        lambda: fm.plot.matchups(MODEL),
        lambda: fm.plot.cyclic_plane(MODEL),
        lambda: fm.plot.history(MODEL.history(LOG)),
    ],
)
def test_names_are_drawn_as_text(draw):
    svg = io.StringIO()
    with plt.rc_context({"svg.fonttype": "none"}):
        draw().figure.savefig(svg, format="svg")
    for shown in (r"$\nosuch{$", "_paper", r"a\x1b[2Jb"):
        assert shown in svg.getvalue()


def test_a_player_beats_those_anticlockwise():
    labels = fm.plot.cyclic_plane(MODEL, ["_paper", *set(MODEL.players_) - {"_paper"}]).texts
    paper, rock = labels[0].xy, next(label.xy for label in labels if "nosuch" in label.get_text())
    assert paper[0] * rock[1] - paper[1] * rock[0] > 100


def test_the_calibration_plot_has_both_curves():
    games = fm.datasets.league(20_000, 500, rating_noise=150)
    lines = fm.plot.calibration(fm.calibration(games), fm.NoisyElo().fit(games)).lines
    plain, noisy = (line.get_ydata() for line in lines[-2:])
    assert np.all(noisy[1:] < plain[1:])


def test_a_plane_with_no_cycles_says_so():
    (text,) = fm.plot.cyclic_plane(fm.BatchMElo(k=0).fit(fm.datasets.league(500, 8))).texts
    assert "No cycles" in text.get_text()


@pytest.mark.parametrize("size", [(6.5, 6), (4, 4)])
def test_names_in_a_crowded_plane_do_not_collide(size):
    ax = fm.plot.cyclic_plane(fm.ClassicMElo(k=1).fit(fm.datasets.league(3000, 80)), top=80)
    ax.figure.set_size_inches(size)
    ax.figure.draw_without_rendering()
    *names, note = ax.texts
    boxes = [Text.get_window_extent(name) for name in names if name.get_visible()]
    assert len(boxes) > 15
    assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))
    assert note.get_text() == f"No room for {80 - len(boxes)} of the names"


def test_no_band_crosses_an_absence():
    years = [*range(20), *range(80, 100)]
    ax = fm.plot.history(pd.DataFrame({"player": "x", "time": years, "rating": 9, "deviation": 1}))
    bands = [band.get_paths()[0].get_extents().extents for band in ax.collections]
    np.testing.assert_allclose(bands, [[0, 7.04, 19, 10.96], [80, 7.04, 99, 10.96]])
    assert [list(line.get_xdata()) for line in ax.lines if line.get_ls() == ":"] == [[19, 80]]


def test_a_crowd_of_histories():
    table = fm.Elo().history(fm.datasets.league(3000, 14)).assign(deviation=50)
    ax = fm.plot.history(table)
    best = table.groupby("player").rating.last().nlargest(10).index.tolist()
    assert [text.get_text() for text in ax.get_legend().get_texts()] == [*best, "4 more"]
    for bands, count in ((None, 0), (best[:1], 1), (True, 11)):
        drawn = fm.plot.history(table, bands=bands).collections
        assert len({tuple(band.get_facecolor()[0]) for band in drawn}) == count
    with pytest.raises(ValueError, match="no player 'nobody'"):
        fm.plot.history(table, bands=["nobody"])


def test_matchups_of_a_matrix():
    matrix = fm.BradleyTerry().fit([("ann", "bo", 1), ("x", "y", 1)]).superiority()
    for source in (matrix, matrix.iloc[:, ::-1], matrix.to_numpy(), matrix.astype("Float64")):
        ax = fm.plot.matchups(source)
        np.testing.assert_array_equal(ax.images[0].get_array().filled(np.nan), matrix)
        assert len(ax.texts) == 8
    for choice, names in (({"players": ["y", "x"]}, ["y", "x"]), ({"top": 2}, ["ann", "x"])):
        labels = fm.plot.matchups(matrix, **choice).get_yticklabels()
        assert [label.get_text() for label in labels] == names


@pytest.mark.parametrize(
    ("source", "players", "message"),
    [
        (np.zeros((2, 3)), None, "same players"),
        (pd.DataFrame(np.eye(2), ["a", "b"], ["x", "y"]), None, "same players"),
        ([[0, 2], [-2, 0]], None, "from 0 to 1"),
        ([["a", "b"], ["c", "d"]], None, "must be numbers"),
        ([0.5], None, "a matrix"),
        (np.eye(2), ["ann"], "no player 'ann'"),
    ],
)
def test_what_is_not_matchups_is_refused(source, players, message):
    with pytest.raises(ValueError, match=message):
        fm.plot.matchups(source, players)
