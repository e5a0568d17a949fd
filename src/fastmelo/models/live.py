"""Sequential models, a game at a time."""

import math
from datetime import UTC, datetime
from typing import Any, Self

import numpy as np

from fastmelo._core.live import Live
from fastmelo._core.text import Text
from fastmelo.errors import LogError, quoted
from fastmelo.games.players import player_name
from fastmelo.games.results import Spelled
from fastmelo.games.times import read_times
from fastmelo.games.values import MAX_AMOUNT, read_neutral, tidy
from fastmelo.models.estimator import real
from fastmelo.models.kernel_columns import SO_FAR, season_codes
from fastmelo.models.sequential import SequentialModel
from fastmelo.models.state import State

_PLAIN = (1.0, 0.0, math.nan, math.nan, math.nan)  # weight, margin, time, period, season


class LiveModel(SequentialModel):
    """Adds the calls that take one game or one player."""

    def update(
        self,
        a: Any,
        b: Any,
        score: Any,
        *,
        neutral: Any = None,
        time: Any = None,
        weight: float | None = None,
        margin: float | None = None,
        season: Any = None,
    ) -> float:
        """Rate one game, with or without a `fit` first, and return what was expected of `a`."""
        state = self._state
        if (
            state is not None
            and state.quick is not None
            and time is weight is margin is season is None
        ):
            expected = state.quick.update(a, b, score, neutral, _PLAIN)
            if expected is not None:
                return expected
        state = self._state_or_new()
        a, b, score, neutral = player_name(a), player_name(b), _score_of(score), _flag_of(neutral)
        for name, value in (("margin", margin), ("season", season)):
            if name in state.rule.needs and value is None:
                raise LogError(f"this model needs each game's {name}")
        moment, dated = _moment_of(time, state.dated)
        details = (
            1.0 if weight is None else real("weight", weight, 0, MAX_AMOUNT),
            0.0 if margin is None else real("margin", margin, -MAX_AMOUNT, MAX_AMOUNT),
            moment,
            _period_of(state, moment, dated),
            math.nan if season is None else season_codes(Text.of([player_name(season)]))[0],
        )
        live = self._begin(state)
        for name in (a, b):
            if live.number(name) < 0:
                _enrol(state, name)
        if (expected := live.update(a, b, score, neutral, details)) is None:
            raise state.diverged(state.games)
        if dated is not state.dated:
            state.dated = dated
        if state.warming_up:
            state.note_warm_games(live.number(a), live.number(b), score)
        return expected

    def expect(self, a: Any, b: Any, *, neutral: Any = None, time: Any = None) -> float:
        """The expected score of `a` in one game."""
        state = self._state
        if state is not None and state.quick is not None and time is None:
            expected = state.quick.expect(a, b, neutral, _PLAIN)
            if expected is not None:
                return expected
        if not self._has_state():
            fresh = self.clone()
            fresh._take_up(State(self.rule()), {})
            return fresh.expect(a, b, neutral=neutral, time=time)
        state, a, b = self._fitted(), player_name(a), player_name(b)
        moment, dated = _moment_of(time, state.dated)
        period = state.last_period() + SO_FAR if time is None else _period_of(state, moment, dated)
        details = (1.0, 0.0, moment, period, math.nan)
        expected = self._begin(state).expect(a, b, _flag_of(neutral), details)
        if expected is None:
            return float(self.predict([(a, b)], neutral=neutral, time=time)[0])
        return expected

    def add_player(self, name: Any, like: Any = None, rating: float | None = None) -> Self:
        """Enter a player who has not played: a newcomer, at a `rating`, or `like` another.

        A player that is `like` another starts with all that is known of it, as suits a checkpoint
        that was trained from its parent.
        """
        state, name = self._state_or_new(), player_name(name)
        if like is not None and rating is not None:
            raise ValueError("give either like= or rating=")
        parent = None if like is None else state.roster.find(like)
        rating = None if rating is None else real("rating", rating)
        if state.roster.table.find(Text.of([name]))[0] >= 0:
            raise ValueError(f"there is already a player {quoted(name)}")
        self._begin(state)
        numbers = _enrol(state, name)
        if parent is not None:
            state.rows.array[numbers] = state.rows.array[parent]
        elif rating is not None:
            state.engine.start(numbers, numbers, np.array([rating]))
        return self

    def _begin(self, state: State) -> Live:
        if state is not self._state:
            self._take_up(state, {})
        return state.begin_live()


def _enrol(state: State, name: str) -> Any:
    roster, names = state.roster, Text.of([name])
    numbers = roster.add(names)
    state.welcome(int(numbers[0]), 1, lambda: names, None)
    state.begin_live().bind(roster.counts.array, roster.last_played.array)
    return numbers


def _score_of(score: Any) -> float:
    meaning = Spelled({}).understand(tidy(score)) if isinstance(score, str) else score
    if isinstance(meaning, bool | np.bool_):
        return float(meaning)
    return real("score", meaning if isinstance(meaning, float) else score, 0, 1)


def _flag_of(neutral: Any) -> bool | None:
    return neutral if neutral is None or type(neutral) is bool else bool(read_neutral(neutral)[0])


def _moment_of(time: Any, dated: bool | None) -> tuple[float, bool | None]:
    if time is None:
        return math.nan, dated
    if type(time) is datetime and dated:
        return (time if time.tzinfo else time.replace(tzinfo=UTC)).timestamp(), True
    if type(time) in (int, float) and (
        1e8 <= time < 1e11 if dated else dated is False and abs(time) < 1e18
    ):
        return float(time), dated
    times, dated = read_times(time, dated)
    if len(times) != 1 or math.isnan(times[0]):
        raise LogError(f"{quoted(time)} is not a time")
    return float(times[0]), dated


def _period_of(state: State, moment: float, dated: bool | None) -> float:
    if (periods := state.rule.periods) is None:
        return math.nan
    if math.isnan(moment) and dated is not None:
        return state.last_period()
    return float(
        periods.number(np.array([state.games if dated is None else moment], float), dated)[0]
    )
