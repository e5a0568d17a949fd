import numpy as np
import pytest
from scipy.special import expit

import fastmelo as fm
from fastmelo.models.cycles import rotated
from tests.references import ALPHA

CYCLE = np.array([[0, 1, -1], [-1, 0, 1], [1, -1, 0]])


def random_logits(size, seed):
    values = np.random.default_rng(seed).normal(size=(size, size))
    return values - values.T


def cloned(matrix, player):
    rows = [*range(len(matrix)), player]
    return matrix[np.ix_(rows, rows)]


def test_the_parts_add_up():
    logits = random_logits(7, 0)
    parts = fm.decompose(expit(logits), k=3)
    ratings, vectors = parts.ratings.to_numpy(), parts.vectors.to_numpy()
    np.testing.assert_allclose(rotated(vectors) @ vectors.T, parts.cyclic, atol=1e-6)
    np.testing.assert_allclose(
        np.subtract.outer(ratings, ratings) + parts.cyclic, logits / ALPHA, atol=1e-6
    )
    assert parts.plane_shares.sum() == pytest.approx(parts.cyclic_share)


def test_a_model_of_elo_has_no_cycles_and_one_of_rps_has_nothing_else():
    elo = fm.Elo().fit(fm.datasets.league(500, 8))
    np.testing.assert_allclose(fm.decompose(elo).ratings, elo.ratings_)
    assert fm.decompose(elo).cyclic_share < 1e-20
    melo = fm.MElo().fit(fm.datasets.cyclic_game("rps", 3000, 0.1))
    assert fm.decompose(melo).cyclic_share > 0.98
    assert fm.nash_average(melo).probability.tolist() == pytest.approx([1 / 3] * 3, abs=0.05)


def test_clones_share_their_mass():
    table = fm.nash_average(cloned(cloned(CYCLE, 0), 0), logits=True)
    assert table.probability.tolist() == pytest.approx(
        [1 / 9, 1 / 3, 1 / 3, 1 / 9, 1 / 9], abs=1e-7
    )


def test_a_constraint_that_binds_the_most_even_mix():
    # The first two tie, but the third would exploit more than a quarter of the second.
    logits = np.array([[0, 0, 1], [0, 0, -3], [-1, 3, 0]])
    assert fm.nash_average(logits, logits=True).probability.tolist() == pytest.approx(
        [0.75, 0.25, 0], abs=1e-6
    )


@pytest.mark.parametrize("seed", range(10))
def test_it_is_an_equilibrium_that_cloning_does_not_move(seed):
    logits = random_logits(12, seed)
    table = fm.nash_average(logits, logits=True)
    assert table.nash_average.max() == pytest.approx(0, abs=1e-8)
    again = fm.nash_average(cloned(logits, table.probability.argmax()), logits=True)
    np.testing.assert_allclose(again.nash_average[:-1], table.nash_average, atol=1e-7)


def test_deepminds_soccer_agents(shared):
    matrix = np.loadtxt(shared / "data/matrices/soccer.csv", delimiter=",")
    table, again = fm.nash_average(matrix), fm.nash_average(cloned(matrix, 1))
    assert table.probability[[1, 8, 9]].tolist() == pytest.approx(
        [0.5328, 0.3251, 0.1421], abs=5e-5
    )
    assert again.probability[[1, 10]].tolist() == pytest.approx([0.2664] * 2, abs=5e-5)
    np.testing.assert_allclose(again.nash_average[:-1], table.nash_average, atol=1e-7)


@pytest.mark.parametrize("name", ["blotto", "kuhn_poker", "roshambo"])
def test_degenerate_real_games(shared, name):
    table = fm.nash_average(np.loadtxt(shared / f"data/matrices/{name}.csv", delimiter=","))
    assert table.probability.sum() == pytest.approx(1)
    assert table.nash_average.max() == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize("matrix", [np.ones((2, 3)), [[0.5, np.nan], [0.5, 0.5]], [[0, 7], [3, 0]]])
def test_a_bad_matrix_is_refused(matrix):
    with pytest.raises(ValueError, match=r"square|gaps|probabilities"):
        fm.nash_average(matrix)
