"""Who is ranked, who is provisional and who is inactive, from the log's own rhythm."""

import math
from datetime import timedelta
from typing import Any

import numpy as np

from fastmelo.arrays import Array, Floats
from fastmelo.games.parse.dates import DAY
from fastmelo.models.parameters import real, whole

STATUSES = ("ranked", "provisional", "inactive")  # in the order that they are listed
RANKED, PROVISIONAL, INACTIVE = range(3)

_YEAR = 400 * DAY  # nobody is inactive over an off-season, even if a yearly event moves by a month
_USUAL_BREAKS = 6  # if games came at random, one active player in 64 would be away so long
_INDEX_BREAKS = 20  # the same, of the fresher half's breaks, where no year says who is active
_ENOUGH_GAMES = 30  # after which FIDE too takes a rating as established
_STRAY_SHARE = 0.01  # of players, whose last games may be misdated into the future


def statuses(
    games: Array, last_played: Floats, dated: bool | None, provisional: Any, inactive: Any
) -> Array:
    """Each player's index into STATUSES. A threshold of None is taken from the log."""
    away = _time_away(last_played, bool(dated))
    limit = (
        _long_break(away, games, bool(dated)) if inactive is None else _duration(inactive, dated)
    )
    gone = away > limit
    if provisional is None:
        provisional = min(math.ceil(_typical(games[~gone & (games > 0)]) / 2), _ENOUGH_GAMES)
    few = games < whole("provisional", provisional, 0, 2**62)
    return np.where(gone, INACTIVE, np.where(few, PROVISIONAL, RANKED))


def _typical(games: Array) -> float:
    """The median player's games; or more, where a crowd of visitors plays few of the log's."""
    if not len(games):
        return 1
    return max(float(np.median(games)), _by_games(games, games, 0.25))


def _by_games(values: Array, games: Array, share: float) -> float:
    """A quantile in which each player counts as often as it has played."""
    return float(np.quantile(values, share, weights=games, method="inverted_cdf"))


def _time_away(last_played: Floats, dated: bool) -> Floats:
    """From each player's last game to the end of the log; NaN where that is not known."""
    known = last_played[~np.isnan(last_played)]
    if not len(known):
        return last_played
    first = max(len(known) - 3 - int(_STRAY_SHARE * len(known)), 0)
    latest = np.sort(np.partition(known, first)[first:])
    jumps = np.flatnonzero((np.diff(latest) > _YEAR) & (dated and first > 0))
    away: Floats = latest[jumps[0] if len(jumps) else -1] - last_played
    return away


def _long_break(away: Floats, games: Array, dated: bool) -> float:
    known = away[away >= 0]
    if not len(known):
        return math.inf
    if dated:
        recent = (away >= 0) & (away <= _YEAR)
        return max(_YEAR, _USUAL_BREAKS * _by_games(away[recent], games[recent], 0.5))
    breaks = known[known > 0]  # a round or a season gives many players one time
    return _INDEX_BREAKS * float(np.quantile(breaks, 0.25)) if len(breaks) else math.inf


def _duration(inactive: Any, dated: bool | None) -> float:
    if isinstance(inactive, timedelta | np.timedelta64):
        inactive = float(np.timedelta64(inactive) / np.timedelta64(1, "D"))
    if inactive == math.inf:
        return math.inf
    return real("inactive", inactive, 0, math.inf) * (DAY if dated else 1)


def ranks(ratings: Floats, status: Array) -> Array:
    """Of players in their listed order. Equal ratings share a rank, and the unranked have none."""
    ranked = -ratings[status == RANKED]
    places = np.zeros(len(ratings), np.int64)
    places[: len(ranked)] = np.searchsorted(ranked, ranked) + 1
    return np.ma.masked_equal(places, 0)


def rank_ranges(ratings: Floats, deviations: Floats, status: Array) -> tuple[Array, Array]:
    """A player is surely behind only those whose whole 95% interval is above its own."""
    low, high, ranked = ratings - 1.96 * deviations, ratings + 1.96 * deviations, status == RANKED
    count = np.count_nonzero(ranked)
    best = 1 + count - np.searchsorted(np.sort(low[ranked]), high, "right")
    worst = count - np.searchsorted(np.sort(high[ranked]), low, "left")
    return np.ma.masked_array(best, ~ranked), np.ma.masked_array(worst, ~ranked)
