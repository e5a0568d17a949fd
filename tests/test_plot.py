import io

import matplotlib.pyplot as plt
import numpy as np
import pytest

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
