import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linprog
from scipy.special import expit

import fastmelo as fm
from fastmelo.analysis.nash import MAX_DECOMPOSE_PLAYERS, MAX_NASH_PLAYERS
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


@pytest.mark.parametrize(
    "matrix", [np.ones(3), np.ones((0, 0)), [[0.5, np.nan], [0.5, 0.5]], [[0, 7], [3, 0]]]
)
def test_a_bad_matrix_is_refused(matrix):
    with pytest.raises(ValueError, match=r"shape|gaps|probabilities"):
        fm.nash_average(matrix)


def minimax(scores):
    """The columns' mix that holds the best row lowest, and that row's score, by a plain LP."""
    rows, columns = scores.shape
    weights = np.append(np.ones(columns), 0)
    bounds = [(0, None)] * columns + [(None, None)]
    limits = np.column_stack([scores, -np.ones(rows)])
    found = linprog(1 - weights, limits, np.zeros(rows), [weights], [1], bounds)
    return found.x[:-1], found.x[-1]


@pytest.mark.parametrize("spread", [0, 1, 10])
def test_a_growing_field_finds_the_equilibrium_of_the_whole(spread):
    ratings = np.random.default_rng(1).normal(0, spread, 270)
    logits = random_logits(270, 0) + np.subtract.outer(ratings, ratings)
    found = fm.nash_average(logits, logits=True).probability
    np.testing.assert_allclose(found, minimax(logits)[0], atol=1e-6)


def test_ties_beyond_the_first_field_share_the_mix():
    ratings = np.repeat([0.0, 1.0], [300, 100])
    table = fm.nash_average(np.subtract.outer(ratings, ratings))
    np.testing.assert_allclose(table.probability, ratings / 100, atol=1e-9)


@pytest.mark.parametrize("noise", [1e-14, 1e-10, 1e-9, 1e-8, 1e-6])
def test_near_clones_are_solved(noise):
    for seed in range(10):
        rows = np.random.default_rng(seed).integers(0, 9, 20)
        logits = random_logits(9, seed)[np.ix_(rows, rows)] + noise * random_logits(20, seed)
        assert fm.nash_average(logits, logits=True).nash_average.max() < 1e-6


@pytest.mark.parametrize("shape", [(1, 4), (4, 1), (5, 9), (9, 5), (7, 7), (30, 200)])
def test_agents_against_tasks(shape):
    scores = np.random.default_rng(0).normal(-300, 100, shape)
    table = fm.nash_average(scores, tasks=shape[0] == shape[1] or None)
    weights, agents = minimax(scores)[0], minimax(-scores.T)[0]
    np.testing.assert_allclose(table.nash_average, scores @ weights, atol=1e-6)
    np.testing.assert_allclose(table.probability, agents, atol=1e-7)
    np.testing.assert_allclose(
        fm.nash_average(-scores.T, tasks=True).probability, weights, atol=1e-7
    )


def test_among_many_mixes_of_tasks_the_most_even_is_unmoved_by_clones():
    scores = np.array([[1, 1, 1], [0.9, 0, 0], [0, 0.3, 0.3001]])
    expected = scores.mean(axis=1)
    assert fm.nash_average(scores, tasks=True).nash_average.tolist() == pytest.approx(expected)
    again = fm.nash_average(scores[np.ix_([0, 1, 2, 0], [0, 1, 2, 0, 0])])
    assert again.nash_average[:3].tolist() == pytest.approx(expected)
    assert again.probability.tolist() == pytest.approx([0.5, 0, 0, 0.5])
    assert fm.nash_average(np.ones((2, 3))).probability.tolist() == [0.5, 0.5]


def test_a_square_table_of_tasks_picks_the_better_agent():
    scores = pd.DataFrame([[0.9, 0.3], [0.8, 0.2]], ["good", "bad"], ["easy", "hard"])
    table = fm.nash_average(scores)
    assert table.probability.tolist() == [1, 0]
    assert table.nash_average.tolist() == pytest.approx([0.3, 0.2])
    assert fm.nash_average(scores, players=["bad"]).player.tolist() == ["bad"]
    with pytest.raises(ValueError, match="share no label"):
        fm.decompose(scores)


@pytest.mark.parametrize(
    ("matrix", "logits"),
    [
        ([[0.5, 0.7], [0.6, 0.5]], False),
        ([[0.9, 0.6], [0.4, 0.1]], False),
        ([[0, 2], [1, 0]], True),
    ],
)
def test_a_lopsided_matrix_needs_a_word(matrix, logits):
    with pytest.raises(ValueError, match=r"tasks=True.*tasks=False"):
        fm.nash_average(matrix, logits=logits)
    with pytest.raises(ValueError, match="symmetrize=True"):
        fm.decompose(matrix, logits=logits)
    assert fm.nash_average(matrix, logits=logits, tasks=False).probability.tolist() == [1, 0]
    assert fm.decompose(matrix, logits=logits, symmetrize=True).ratings.idxmax() == 0


@pytest.mark.parametrize("diagonal", [0.5, 0, np.nan])
def test_rounding_and_a_filled_diagonal_are_let_pass(diagonal):
    assert fm.nash_average([[diagonal, 0.67], [0.34, diagonal]]).probability.tolist() == [1, 0]


def test_labels_are_matched_as_text_in_any_order():
    chances = expit(random_logits(3, 0))
    table = pd.DataFrame(chances, [7, 8, 9], ["7", "8", "9"])[["9", "7", "8"]]
    np.testing.assert_allclose(fm.decompose(table).ratings, fm.decompose(chances).ratings)
    assert fm.nash_average(table, players=[9, 7]).player.tolist() == [9, 7]
    for function in (fm.nash_average, fm.decompose):
        with pytest.raises(ValueError, match=r"'9'.* no column.*'nine'.* no row"):
            function(table.rename(columns={"9": "nine"}))


def test_what_cannot_be_tasks_or_matchups_is_refused():
    with pytest.raises(ValueError, match="gaps"):
        fm.nash_average([[1, 2, np.nan]])
    with pytest.raises(ValueError, match="names in the index"):
        fm.nash_average(pd.DataFrame({"agent": ["ann"], "maze": [1]}))
    with pytest.raises(ValueError, match="a model has matchups"):
        fm.nash_average(fm.Elo().fit([("ann", "bo", 1)]), tasks=True)
    with pytest.raises(ValueError, match="square"):
        fm.decompose(np.ones((2, 3)))


@pytest.mark.parametrize(
    ("function", "limit"),
    [(fm.nash_average, MAX_NASH_PLAYERS), (fm.decompose, MAX_DECOMPOSE_PLAYERS)],
)
def test_too_many_players_are_refused_before_any_matrix(function, limit, monkeypatch):
    model = fm.Elo().fit([(f"p{i}", f"p{i + 1}", 1) for i in range(limit)])
    function(model, players=["p0", "p1"])
    monkeypatch.setattr(fm.Elo, "matchups", None)
    for source in (model, np.broadcast_to(0.5, (limit + 1, limit + 1))):
        with pytest.raises(ValueError, match=f"{limit:,}.*players="):
            function(source)


def test_tasks_count_towards_the_limit():
    with pytest.raises(ValueError, match="fewer tasks"):
        fm.nash_average(np.ones((2, MAX_NASH_PLAYERS)))


@pytest.mark.parametrize("k", [0, 1, 2, 4])
def test_planes_of_equal_strength_are_kept_whole(k):
    parts = fm.decompose(np.kron(np.eye(3), CYCLE), k)
    vectors, cyclic = parts.vectors.to_numpy(), parts.cyclic.to_numpy()
    left = ((cyclic - rotated(vectors) @ vectors.T) ** 2).sum() / (cyclic**2).sum()
    assert left == pytest.approx(max(1 - k / 3, 0), abs=1e-12)
    assert parts.plane_shares.tolist() == pytest.approx([1 / 3] * 3 + [0])
