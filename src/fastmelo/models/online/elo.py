"""The standard rule, and the variations that leagues use."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from fastmelo.errors import quoted
from fastmelo.models.online.base import OnlineModel
from fastmelo.models.online.periods import Periods
from fastmelo.models.online.rule import Rule, Starts
from fastmelo.models.parameters import ADVANTAGE_SPAN, Span, real

FIDE = {"base": 20, "newcomer": 40, "newcomer_games": 30, "master": 10, "master_rating": 2400}
_NO_SCHEDULE = {"newcomer": 0, "newcomer_games": 0, "master": 0, "master_rating": math.inf}
MARGIN_RULES = {None: 0, "fivethirtyeight": 1, "538": 1, "football": 2}  # as the kernel has them


class Elo(OnlineModel):
    """Elo ratings: the winner takes `k_factor` times the surprise from the loser.

    Parameters
    ----------
    k_factor : float, "fide" or mapping
        "fide" follows FIDE's regulations, given `period="month"`: K is 40 until a period ends with
        30 games played, 10 once 2400 has been reached, and otherwise 20, with their limits.
        A mapping sets a schedule with no limits: `base`, and optionally `newcomer` with
        `newcomer_games`, and `master` with `master_rating`.
    initial_rating : float, mapping or "log"
        "log" starts a newcomer at the rating that its first game states. Players that a mapping
        or the log leaves out start at 1500.
    advantage : float
        Rating points for the first player, except in neutral games.
    scale : float
        The lead at which the odds are ten to one.
    period : "day", "week", "month", "year", a length or None
        Every game of a period sees the ratings from its start.
    margin : "fivethirtyeight", "football" or None
        Scales K by the margin of victory, as FiveThirtyEight's NFL ratings or the World Football
        Elo Ratings do.
    season_regression : float
        The share of the way back to `season_mean` that a player moves at its first game of a
        new season.
    season_mean : float, optional
        By default `initial_rating`, or 1500 if that is not a number.

    Attributes
    ----------
    players_ : ndarray of str
        The names, in the order they were first rated.
    ratings_ : ndarray
        The rating of each of `players_`.
    components_ : ndarray of int
        For each player, the number of its group of players linked by games.
    log_loss_ : float
        The mean log loss of all pre-game predictions so far.
    n_players_, n_games_ : int
        How many players and games it has rated.
    skipped_ : dict
        How many rows of the last log were left out, by reason.

    Examples
    --------
    >>> import fastmelo as fm
    >>> fm.Elo(k_factor=32).fit([("ann", "bo")], [1]).rating("ann")
    1516.0
    """

    _search = {"k_factor": Span(0.5, 400), "advantage": ADVANTAGE_SPAN}, 8

    def __init__(
        self,
        k_factor: float | str | Mapping[str, float] = 32,
        initial_rating: Any = 1500,
        advantage: float = 0,
        scale: float = 400,
        period: Any = None,
        margin: str | None = None,
        season_regression: float = 0,
        season_mean: float | None = None,
    ) -> None:
        self.k_factor = k_factor
        self.initial_rating = initial_rating
        self.advantage = advantage
        self.scale = scale
        self.period = period
        self.margin = margin
        self.season_regression = season_regression
        self.season_mean = season_mean

    def _rule(self) -> Rule:
        schedule, starts = _schedule(self.k_factor), Starts(self.initial_rating)
        elo = {
            "k_factor": schedule["base"],
            "advantage": real("advantage", self.advantage),
            "slope": _slope(real("scale", self.scale, 1e-3)),
        }
        if not isinstance(self.margin, str | None) or self.margin not in MARGIN_RULES:
            raise ValueError(
                f'margin must be "fivethirtyeight" or "football", not {quoted(self.margin)}'
            )
        regression = real("season_regression", self.season_regression, 0, 1)
        needs = ("margin",) * bool(self.margin) + ("season",) * bool(regression)
        periods = Periods.of(self.period)
        if len(schedule) == 1 and not needs and periods is None:
            lanes = {name: (name, np.asarray) for name in ("k_factor", "advantage")}
            return Rule(
                "elo", elo, starts, lanes=lanes | {"scale": ("slope", _slope)}, rates_contests=True
            )
        mean = starts.default if self.season_mean is None else self.season_mean
        league = elo | _NO_SCHEDULE | schedule | {"margin_rule": MARGIN_RULES[self.margin]}
        league |= {"season_regression": regression, "season_mean": real("season_mean", mean)}
        league["fide"] = fide = isinstance(self.k_factor, str)
        if_rated = {"games": float(FIDE["newcomer_games"])} if fide else {}
        return Rule("league", league, starts, periods, needs, if_rated=if_rated, fixed=(fide,))


def _slope(scale: Any) -> Any:
    return math.log(10) / scale


def _schedule(k_factor: Any) -> dict[str, float]:
    if isinstance(k_factor, str) and k_factor == "fide":
        k_factor = FIDE
    if not isinstance(k_factor, Mapping):
        return {"base": real("k_factor", k_factor, 0)}
    pairs = ({"newcomer", "newcomer_games"}, {"master", "master_rating"})
    if set(k_factor) != {"base"}.union(*(pair for pair in pairs if pair & set(k_factor))):
        raise ValueError(f"a schedule of K looks like {FIDE}; either pair may be left out")
    return {name: real(f"k_factor[{name!r}]", value, 0) for name, value in k_factor.items()}
