import itertools

import numpy as np
import pytest
from scipy.stats import rankdata

import fastmelo as fm

MODEL = fm.MElo().fit(fm.datasets.contests(1500, 40, counters=100))


@pytest.mark.parametrize("size", [2, 7, 10])
def test_two_teams_are_the_fairest_that_the_model_knows(size):
    players = list(MODEL.players_[:size])
    splits = itertools.combinations(players, size // 2)
    best = min(abs(MODEL.expect(s, [p for p in players if p not in s]) - 0.5) for s in splits)
    teams = fm.balance(MODEL, players)
    assert sorted(itertools.chain(*teams)) == sorted(players)
    assert abs(MODEL.expect(*teams) - 0.5) == pytest.approx(best, abs=1e-12)


def rated(ratings):
    model = fm.Glicko2()
    for player, rating in enumerate(ratings):
        model.add_player(player, rating=rating)
    return model


@pytest.mark.parametrize(("size", "count"), [(9, 3), (8, 3), (7, 4), (9, 2)])
@pytest.mark.parametrize("seed", range(4))
def test_more_teams_have_the_closest_means(size, count, seed):
    ratings = 1500 + 200 * np.random.default_rng(seed).standard_t(2, size).clip(-7, 7)
    gaps = ratings - ratings.mean()
    ways = np.array(list(itertools.product(range(count), repeat=size)))[:, :, None] == range(count)
    ways = ways[np.ptp(ways.sum(axis=1), axis=1) <= 1]
    best = ((gaps @ ways / ways.sum(axis=1)) ** 2).sum(axis=1).min()
    teams = fm.balance(rated(ratings), range(size), count)
    assert sum(gaps[team].mean() ** 2 for team in teams) == pytest.approx(best, abs=1e-6)


def test_many_players_are_balanced_closely():
    ratings = np.random.default_rng(0).normal(1500, 200, 101)
    teams = fm.balance(rated(ratings), range(101), 4)
    assert sorted(map(len, teams)) == [25, 25, 25, 26]
    assert np.ptp([ratings[team].mean() for team in teams]) < 1


def test_even_pairs():
    pairs = fm.pairings(rated([1500, 1900, 1510, 1000, 1890]))
    assert sorted(map(sorted, pairs)) == [["0", "2"], ["1", "4"]]
    crowd = fm.pairings(rated(range(1000, 1701)))
    assert len({*itertools.chain(*crowd)}) == 700
    assert max(abs(int(a) - int(b)) for a, b in crowd) <= 2


def test_even_pairs_allow_for_cycles():
    model = fm.MElo().fit(fm.datasets.cyclic_game("rps", 500))
    for throw in ("rock", "paper"):
        model.add_player(throw.upper(), like=throw)
    pairs = fm.pairings(model, ["rock", "paper", "PAPER", "ROCK"])
    assert all(a.lower() == b.lower() for a, b in pairs)


def test_refusals():
    with pytest.raises(ValueError, match="listed twice"):
        fm.balance(MODEL, ["1", 1])
    with pytest.raises(ValueError, match="no deviations"):
        fm.pairings(fm.Elo(), ["x", "y"], "information")


def rank_error(seed, spread, games, at_a_time, informed):
    rng, model = np.random.default_rng(seed), fm.MElo()
    skills = rng.normal(0, spread * np.log(10) / 400, 100)
    for _ in range(games // at_a_time):
        pairs = rng.permutation(100).reshape(-1, 2).tolist()
        for a, b in (fm.pairings(model, range(100), "information") if informed else pairs)[
            :at_a_time
        ]:
            model.update(a, b, rng.logistic() < skills[a] - skills[b])
    return np.abs(rankdata(list(map(model.rating, range(100)))) - rankdata(skills)).mean()


# At a spread of 200 the lead is 0.25 ranks and one arena's varies by 0.9, so it takes many.
@pytest.mark.parametrize(("spread", "at_a_time", "arenas"), [(200, 25, 80), (300, 50, 20)])
def test_information_saves_a_quarter_of_the_games(spread, at_a_time, arenas):
    informed, at_random = (
        np.mean([rank_error(s, spread, games, at_a_time, games == 1500) for s in range(arenas)])
        for games in (1500, 2000)
    )
    assert informed <= at_random
