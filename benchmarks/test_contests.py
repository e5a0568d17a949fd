"""Teams and races, beside openskill and trueskill."""

from collections import defaultdict
from functools import cache, partial

import pyarrow as pa
import pytest
import trueskill
from openskill.models import PlackettLuce

import fastmelo as fm
from benchmarks import workloads

GAMES = workloads.GAMES // 10
OPENSKILL = PlackettLuce()
PEERS = {
    "openskill": (OPENSKILL.rating, OPENSKILL.rate, 50),
    "trueskill": (trueskill.Rating, trueskill.rate, 300),
}
SHAPES = {"5v5": (2, 5), "eight-way": (8, 1)}


def as_lists(frame, games):
    """Peers get lists of names and places, made before the clock starts."""
    grouped = frame[frame.game.astype(int) < games].groupby(["game", "team"], sort=False)
    sides = grouped.agg(names=("player", list), rank=("rank", "min")).groupby(level=0, sort=False)
    return [(game.names.tolist(), game["rank"].tolist()) for _, game in sides]


def rate_with(new_rating, rate, games):
    ratings = defaultdict(new_rating)
    for sides, ranks in games:
        rated = rate([[ratings[name] for name in side] for side in sides], ranks=ranks)
        for side, results in zip(sides, rated, strict=True):
            ratings.update(zip(side, results, strict=True))


@cache
def log_of(shape):
    sides, size = SHAPES[shape]
    frame = fm.datasets.contests(GAMES, GAMES // 10, sides=sides, team_size=size).to_frame()
    frame = frame.assign(game=frame.game.astype(int), player="player " + frame.player)
    path = workloads.cached(f"{shape}.csv")(partial(workloads.write_plain_csv, pa.table(frame)))()
    return {"a frame": frame, "CSV": path}, as_lists(frame[: GAMES // 20], GAMES // 500)


@pytest.mark.parametrize("peer", PEERS)
@pytest.mark.parametrize("source", ["a frame", "CSV"])
@pytest.mark.parametrize("shape", SHAPES)
def test_a_log(compare, shape, source, peer):
    (sources, some), (new_rating, rate, target) = log_of(shape), PEERS[peer]
    compare(
        f"`MElo`, {GAMES:,} {shape} games from {source}",
        lambda: fm.MElo().fit(sources[source]),
        peer,
        lambda: rate_with(new_rating, rate, some),
        target,
        len(some) / GAMES,
    )


def test_update(compare):
    log = fm.datasets.contests(GAMES // 100, 100)
    games, model = as_lists(log.to_frame(), len(log)), fm.MElo().fit(log)

    def ours():
        for (first, second), ranks in games:
            model.update(first, second, ranks[0] < ranks[1])

    def theirs():
        rate_with(OPENSKILL.rating, OPENSKILL.rate, games)

    compare(f"{len(games):,} calls of `update`, 5v5", ours, "openskill", theirs, 3)


def test_a_larger_field(compare):
    large, small = (
        fm.datasets.contests(5, GAMES // 20, sides=GAMES // share, team_size=1)
        for share in (20, 200)
    )
    compare(
        f"Five fields of {GAMES // 20:,}",
        lambda: fm.MElo().fit(large),
        "a tenth the size",
        lambda: fm.MElo().fit(small),
        1 / 15,
    )
