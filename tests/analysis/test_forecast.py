import itertools
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

import fastmelo as fm
from tests.logs import each_model, frame

LOG = frame(500, 8)
NAMES = sorted(set(LOG.a))
FIXTURES = list(itertools.permutations(NAMES, 2))


@each_model
def test_a_season_keeps_the_model_s_own_chances(model):
    model = model.clone().fit(LOG)
    table = fm.forecast(model, FIXTURES, n_simulations=20_000).set_index("player")
    chances, (a, b) = model.predict_outcomes(FIXTURES), np.transpose(FIXTURES)
    points = (3 * chances.win + chances.draw).groupby(a).sum()
    points += (3 * chances.loss + chances.draw).groupby(b).sum()
    np.testing.assert_allclose(table.expected_points, points[table.index], atol=0.35)
    for axis in (0, 1):
        np.testing.assert_allclose(table[list(range(1, 9))].sum(axis=axis), 1)


def test_it_matches_every_way_that_three_games_can_go():
    model = fm.Elo().fit(LOG)
    fixtures, exact = list(itertools.combinations(NAMES[:3], 2)), dict.fromkeys(NAMES[:3], 0.0)
    chances = model.predict_outcomes(fixtures).to_numpy()
    for results in itertools.product(range(3), repeat=3):
        points = dict.fromkeys(exact, 0)
        for (a, b), result in zip(fixtures, results, strict=True):
            points[a] += (2, 1, 0)[result]
            points[b] += (0, 1, 2)[result]
        leaders = [name for name in points if points[name] == max(points.values())]
        for name in leaders:
            exact[name] += chances[range(3), results].prod() / len(leaders)
    table = fm.forecast(model, fixtures, points=(2, 1, 0), n_simulations=100_000)
    assert dict(zip(table.player, table[1], strict=True)) == pytest.approx(exact, abs=0.006)


def test_played_games_count_from_their_own_log_or_from_the_fixtures():
    season = LOG[-60:].assign(score=LOG.score.mask(LOG.index >= 470))
    model = fm.MElo().fit(LOG[:470])
    table = fm.forecast(model, season[30:], played=season[:30], points=(1, 0.5, 0))
    assert table.points.sum() == 30
    assert table.expected_points.sum() == pytest.approx(60)
    assert table.equals(fm.forecast(model, season, played=True, points=(1, 0.5, 0)))
    with ThreadPoolExecutor(1) as one:
        many = {"n_simulations": 70_000}
        assert fm.forecast(model, season, **many).equals(
            fm.forecast(model, season, executor=one, **many)
        )
    over = fm.forecast(model, season[:30], played=True)
    assert over.points.equals(over.upper.astype(float))


def test_a_knockout():
    model, (w, x, y) = fm.Elo().fit(LOG), NAMES[:3]
    table = fm.forecast(model, [(w, "Bye"), (x, y)], knockout=True, n_simulations=100_000)
    table, chance = table.set_index("player"), model.expect
    assert list(table) == [1, 2, 3]
    assert table.loc[w, 3] == 0
    title = chance(x, y) * chance(w, x) + chance(y, x) * chance(w, y)
    assert (table.loc[w, 1], table.loc[y, 3]) == pytest.approx((title, chance(x, y)), abs=0.006)


@pytest.mark.parametrize(
    ("fixtures", "options", "message"),
    [
        (FIXTURES[:3], {"knockout": True}, "1, 2, 4, 8"),
        (FIXTURES[:2], {"knockout": True}, "more than one game"),
        ([(NAMES[0], NAMES[0]), FIXTURES[0]], {}, "both sides"),
        (FIXTURES, {"points": (3, 0)}, "three numbers"),
        (np.arange(6000).reshape(-1, 2), {}, "2 to 2,048 players"),
    ],
)
def test_refusals(fixtures, options, message):
    with pytest.raises(ValueError, match=message):
        fm.forecast(fm.Elo().fit(LOG), fixtures, **options)


@pytest.mark.filterwarnings("ignore:unseen players")
@pytest.mark.parametrize("time", [None, False], ids=["dated", "undated"])
def test_real_seasons_end_inside_the_interval(shared, time):
    log = fm.read_games(shared / "data/logs/epl.parquet").to_frame()
    model, inside = fm.MElo(), []
    for year, season in log.groupby((log.time - pd.Timedelta(days=212)).dt.year):
        if year > 1993 and len(season) >= 380:
            table = fm.forecast(model, season, time=time, n_simulations=2000).set_index("player")
            final = fm.forecast(model, season, played=True, n_simulations=1).set_index("player")
            inside += list(final.points[table.index].between(table.lower, table.upper))
        model.partial_fit(season)
    assert 0.85 <= np.mean(inside) <= 0.95
