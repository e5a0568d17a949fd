"""How well `MElo` predicts."""

import itertools

import numpy as np
import pandas as pd
import pytest

import fastmelo as fm
from fastmelo.datasets import cyclic_game, cyclic_truth, league
from tests.logs import assert_same

pytestmark = pytest.mark.filterwarnings("ignore:names that differ")

# Second-half log loss of the best of Elo, classic mELO and Glicko, each tuned on that half.
BEST_PEER = {
    "afl": 0.6010,
    "epl": 0.6295,
    "football": 0.5701,
    "nfl": 0.6587,
    "lichess_arena": 0.5871,
    "tennis": 0.6145,
    "llmfao": 0.6438,
    "street_fighter": 0.6872,
    "starcraft": 0.5998,
    "pokemon": 0.2861,
}
ELO_WITH_ADVANTAGE = {
    "afl": 0.5882,
    "epl": 0.6134,
    "football": 0.5615,
    "nfl": 0.6460,
    "lichess_arena": 0.5965,
}


@pytest.fixture(scope="module")
def logs(shared):
    return {name: fm.read_games(shared / f"data/logs/{name}.parquet") for name in BEST_PEER}


# The same for fastmelo 0.1.0, with no advantage.
RELEASED = (0.5960, 0.6295, 0.5686, 0.6487, 0.5841, 0.6090, 0.6424, 0.6872, 0.5624, 0.2491)


def second_half(games, **params):
    half = len(games) // 2
    fits = (fm.MElo(random_state=seed, **params).fit_predict(games) for seed in range(5))
    return [fm.metrics.log_loss(games.score[half:], expected[half:]) for expected in fits]


def test_it_beats_tuned_peers(logs):
    losses = np.array([second_half(games, advantage=0) for games in logs.values()])
    gains = np.array(list(BEST_PEER.values())) - losses.mean(axis=1)
    assert gains.min() > -0.001
    assert gains.mean() > 0.008
    assert (losses.mean(axis=1) < np.add(RELEASED, 0.0005)).all()
    assert np.ptp(losses, axis=1).max() < 0.01


@pytest.mark.parametrize("name", ELO_WITH_ADVANTAGE)
def test_it_learns_the_advantage(logs, name):
    games = (
        logs[name] if logs[name].neutral is not None else fm.read_games(logs[name], neutral=False)
    )
    assert np.mean(second_half(games)) < ELO_WITH_ADVANTAGE[name] + 0.001


def noise_study_error(model, replications):
    errors = []
    cells = itertools.product((0.01, 0.05, 0.1, 0.2, 0.3, 0.4), (250, 500, 1000, 2000))
    for cell, (noise, size) in enumerate(cells):
        truth = cyclic_truth("rpsfw", noise).stack()
        seeds = range(1000 * cell, 1000 * cell + replications)
        fits = (model.fit(cyclic_game("rpsfw", size, noise, seed)) for seed in seeds)
        errors.append(
            np.mean([(fit.predict(list(truth.index)) - truth.to_numpy()) ** 2 for fit in fits])
        )
    return np.exp(np.log(errors).mean())


@pytest.mark.parametrize(
    ("model", "replications", "limit"), [(fm.MElo(), 100, 0.0021), (fm.BatchMElo(), 12, 0.0014)]
)
def test_the_noise_study(model, replications, limit):
    assert noise_study_error(model, replications) < limit


def test_rock_paper_and_scissors_end_level():
    fits = [fm.MElo().fit(cyclic_game("rps", 3000, 0.2, seed)) for seed in range(20)]
    assert np.median([np.ptp(fit.ratings_) for fit in fits]) < 30
    assert min(fit.cycle_share_ for fit in fits) > 0.9
    assert fm.MElo().fit(league(20_000, 50)).cycle_share_ < 0.02


@pytest.mark.parametrize("row", [3, 2000])
@pytest.mark.parametrize("date", ["1900-01-01", "2200-01-01"])
def test_one_bad_date_costs_little(logs, row, date):
    log = logs["afl"].to_frame()
    clean = fm.MElo().fit(log).log_loss_
    log.loc[row, "time"] = pd.Timestamp(date)
    assert fm.MElo().fit(log).log_loss_ < clean + 0.001


@pytest.mark.parametrize("k", [0, 2, 64])
def test_no_order_of_times_or_weights_gives_nan(k):
    rng, model = np.random.default_rng(0), fm.MElo(k)
    for _ in range(2000):
        time, weight = rng.choice([0, 1, 5e-300, -1e7, 1e7]), rng.choice([0, 1e-9, 1, 1, 1, 1e9])
        model.update(rng.integers(6), rng.integers(6), rng.random(), time=time, weight=weight)
    assert np.isfinite([*model.ratings_, *model.deviations_, model.log_loss_]).all()


@pytest.mark.parametrize("model", [fm.MElo(), fm.BradleyTerry()], ids=repr)
def test_no_advantage_is_learned_where_the_winner_is_always_first(model):
    log = league(3000, 30, draws=0).to_frame()
    won = log.score == 1
    ordered = log.assign(
        a=log.a.where(won, log.b), b=log.b.where(won, log.a), score=1, neutral=False
    )
    fitted = model.clone().fit(ordered)
    assert fitted.advantage_ == 0
    np.testing.assert_allclose(
        list(map(fitted.rating, log.a)), list(map(model.fit(log).rating, log.a)), atol=15
    )


def test_a_long_log_gives_the_same_bits_by_every_route():
    """Past its first 8,192 games the loop overlaps each game with the next."""
    games = league(12_000, 40, advantage=30, drift=100)
    whole, pieces, single = fm.MElo().fit(games), fm.MElo(), fm.MElo().fit(games[:9000])
    for start in range(0, len(games), 1999):
        pieces.partial_fit(games[start : start + 1999])
    for game in games[9000:].to_frame().itertuples():
        single.update(game.a, game.b, game.score, neutral=False, time=game.time.to_pydatetime())
    assert_same(pieces, whole)
    assert_same(single, whole)
