"""Small generated logs, and the models that every contract is checked on."""

import numpy as np
import pytest

import fastmelo as fm

SEQUENTIAL = [
    fm.Elo(),
    fm.Elo("fide", advantage=30, period="week"),
    fm.ClassicMElo(k=2),
    fm.ClassicMElo(c_init="spectral", l2=0.01, momentum=0.5),
    fm.Glicko2(),
    fm.Glicko2(period="day", advantage=20),
    fm.MElo(),
]
ALL = [*SEQUENTIAL, fm.BradleyTerry(), fm.BatchMElo(k=1), fm.WholeHistory()]

each_model = pytest.mark.parametrize("model", ALL, ids=repr)
each_sequential_model = pytest.mark.parametrize("model", SEQUENTIAL, ids=repr)


def frame(games=600, players=25, seed=0):
    """A dated log with sides, draws and some neutral games."""
    table = fm.datasets.league(games, players, advantage=40, random_state=seed).to_frame()
    return table.assign(neutral=np.random.default_rng(seed).random(games) < 0.2)


def rich_frame(games=600, players=25):
    """With margins and contexts too, each missing now and then."""
    log, rng = frame(games, players), np.random.default_rng(1)
    margin = np.where(log.score == 0.5, 0, rng.choice([1, 1, 2, 3, 9, np.nan], games))
    return log.assign(margin=margin, context=rng.choice(["clay", "grass", "hard", None], games))


def assert_same(model, other):
    """The same bits in everything that a user can see."""
    assert model.leaderboard().equals(other.leaderboard())
    assert model.n_games_ == other.n_games_
    assert getattr(model, "log_loss_", None) == getattr(other, "log_loss_", None)
    some = model.players_[:30]
    assert model.matchups(some).equals(other.matchups(some))
