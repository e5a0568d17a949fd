"""Groups of players that never meet."""

import numpy as np
import pytest
from scipy import sparse
from scipy.sparse.csgraph import connected_components

import fastmelo as fm
from fastmelo.errors import LogError, LogWarning

MODELS = [fm.Elo(), fm.MElo(), fm.ClassicMElo(), fm.Glicko2(), fm.BradleyTerry(), fm.BatchMElo(0)]
APART = [("ann", "bo", 1), ("di", "ed", 1), ("bo", "cy", 0.5)]


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_every_model_reports_them(model, tmp_path):
    with pytest.warns(LogWarning, match="2 groups that never meet.*'di', 'ed'$"):
        model = model.clone().fit(APART)
    table = fm.load(model.save(tmp_path / "model.npz") and tmp_path / "model.npz").leaderboard()
    assert model.components_.tolist() == [0, 0, 1, 1, 0]
    assert set(table.player[table.group == 1]) == {"di", "ed"}
    assert "group" not in model.fit([*APART, ("cy", "ed", 0)]).leaderboard()


@pytest.mark.parametrize("seed", range(5))
def test_they_are_the_components_of_the_graph(seed):
    pairs = np.random.default_rng(seed).integers(300, size=(200, 2))
    model = fm.Elo().fit(pairs[:70], np.ones(70))
    model.partial_fit(pairs[70:140], np.ones(70), overlap="rate")
    for a, b in pairs[140:].tolist():
        model.update(a, b, 1)
    found = connected_components(sparse.coo_array((np.ones(200), pairs.T), (300, 300)))[1]
    both = set(zip(model.components_, found[model.players_.astype(int)], strict=True))
    assert len(both) == len({ours for ours, _ in both}) == len({theirs for _, theirs in both})


def test_only_a_game_that_counts_joins_them():
    model = fm.Elo().fit(APART)
    model.stakes("cy", "ed")
    model.update("cy", "ed", 1, weight=0)
    with pytest.raises(LogError):
        model.partial_fit(iter([fm.Games(["cy", "new"], ["ed", "di"], [1, 1]), [("cy", "ed", 7)]]))
    assert model.components_.tolist() == [0, 0, 1, 1, 0]
    model.update("cy", "ed", 1)
    assert not model.components_.any()


def test_a_player_with_no_games_is_no_group():
    assert "group" not in fm.Elo().fit(APART[::2]).add_player("guest").leaderboard()
