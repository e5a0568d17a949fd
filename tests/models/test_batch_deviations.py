import numpy as np
import pandas as pd
import pytest

import fastmelo as fm
from fastmelo.datasets import league
from fastmelo.errors import LogError
from fastmelo.models.batch import covariance
from tests.references import ALPHA


def covered(model, names, skills):
    table = model.leaderboard().set_index("player").loc[names]
    misses = table.rating - skills
    return np.mean(np.abs(misses - misses.mean()) < 1.96 * table.deviation)


@pytest.mark.parametrize(
    ("size", "seeds", "kind"),
    [
        ((5000, 100), 10, {}),
        ((1500, 100), 10, {}),
        ((20_000, 100), 40, {"pairing": 30, "activity": 0}),
        ((150_000, 2500), 3, {"pairing": 100, "activity": 0}),
        ((5000, 100), 10, {"draws": 0.7, "spread": 60}),
    ],
    ids=["random", "sparse", "equals", "many equals", "draws"],
)
def test_intervals_cover_the_true_skills(size, seeds, kind):
    leagues = (league(*size, **kind, random_state=seed) for seed in range(seeds))
    shares = [covered(fm.BradleyTerry().fit(g), g.players, g.skills) for g in leagues]
    assert 0.9 < np.mean(shares) < 0.99


@pytest.mark.parametrize("prompts", [8, 100])
def test_intervals_allow_for_groups(prompts):
    def coverages(seed):
        games, rng = league(6000, 20, activity=0, random_state=seed), np.random.default_rng(seed)
        prompt, knack = rng.integers(prompts, size=6000), rng.normal(0, 100, (prompts, 20))
        skills = knack + games.skills / 2
        lead = ALPHA * (skills[prompt, games.a] - skills[prompt, games.b])
        log = games.to_frame().assign(score=1.0 * (rng.logistic(size=6000) < lead))
        # Over all prompts, the knacks blur each lead.
        truth = games.skills / 2 / np.sqrt(1 + np.pi / 4 * (100 * ALPHA) ** 2)
        fits = (fm.BradleyTerry().fit(log, group=group) for group in (prompt, None))
        return [covered(fit, games.players, truth) for fit in fits]

    grouped, plain = np.mean([coverages(seed) for seed in range(20)], axis=0)
    assert 0.9 < grouped < 0.99
    assert plain < grouped


def test_a_match_as_engine_testers_report_it(shared):
    log = pd.read_parquet(shared / "data/logs/tcec_final.parquet")
    for group, deviation in ((None, 21.3), (log.index // 2, 18.4)):
        model = fm.BradleyTerry(l2=0).fit(log, group=group)
        assert model.compare(*model.players_)[:2] == pytest.approx((73.6, deviation), abs=0.05)


def test_one_group_is_refused():
    with pytest.raises(LogError, match="one group"):
        fm.BradleyTerry().fit(league(100, 5), group=np.zeros(100, int))


@pytest.mark.parametrize("l2", ["auto", 0])
@pytest.mark.parametrize("scores", [[1], [1, 1, 1], [0.5, 0.5]])
def test_few_games_never_look_certain(l2, scores):
    model = fm.BradleyTerry(l2).fit([("x", "y")] * len(scores), scores)
    assert model.compare("x", "y").deviation > 100


@pytest.mark.parametrize("pairing", [None, 40])
@pytest.mark.parametrize("grouped", [False, True])
def test_sampled_deviations_match_the_exact(monkeypatch, pairing, grouped):
    games = league(20_000, 300, pairing=pairing, draws=0.5, advantage=30)
    group = np.arange(len(games)) // 4 if grouped else None
    exact = fm.BradleyTerry().fit(games, group=group)
    monkeypatch.setattr(covariance, "MAX_EXACT_PLAYERS", 0)
    sampled = fm.BradleyTerry().fit(games, group=group)
    ratios = sampled.leaderboard().deviation / exact.leaderboard().deviation
    assert ratios.quantile([0.05, 0.95]).between(0.87, 1.13).all()
    assert sampled.advantage_deviation_ == pytest.approx(exact.advantage_deviation_, rel=0.1)


def test_rank_ranges_and_superiority():
    model = fm.BradleyTerry().fit(league(3000, 25))
    table = model.leaderboard(provisional=0)
    low, high = (table.rating + sign * 1.96 * table.deviation for sign in (-1, 1))
    assert table.rank_lower.tolist() == [1 + (low > top).sum() for top in high]
    assert table.rank_upper.tolist() == [(high >= bottom).sum() for bottom in low]
    matrix, (a, b) = model.superiority(), table.player[:2]
    np.testing.assert_allclose(matrix + matrix.T, 1)
    assert 0.5 < matrix.loc[a, b] == pytest.approx(model.compare(a, b).superiority)
