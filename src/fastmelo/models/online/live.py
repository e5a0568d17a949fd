"""One game or one player at a time, whatever form the caller's values take."""

import math
from dataclasses import replace
from datetime import UTC, datetime
from itertools import chain
from typing import Any

import numpy as np

from fastmelo._core.engine.engine import COLUMNS
from fastmelo._core.text.column import Text
from fastmelo.arrays import Codes, Floats
from fastmelo.errors import NO_CONTESTS, LogError, OverlapError, quoted
from fastmelo.games.batch import Newcomers
from fastmelo.games.columns import spell
from fastmelo.games.fields import FIELDS, UNSTATED
from fastmelo.games.parse.dates import DAY
from fastmelo.games.parse.names import player_name
from fastmelo.games.parse.numbers import MAX_AMOUNT, number, read_neutral, tidy
from fastmelo.games.parse.times import EPOCH_UNITS, read_times
from fastmelo.games.results.spellings import meaning_of
from fastmelo.models.online import contest
from fastmelo.models.online.resume.comparison import contrast
from fastmelo.models.online.resume.rated_games import Played
from fastmelo.models.online.rule import label_number
from fastmelo.models.online.state import State
from fastmelo.models.parameters import real

_SECONDS = EPOCH_UNITS[-1][0], EPOCH_UNITS[-2][0]  # the numbers that are epoch seconds


def update(state: State, a: Any, b: Any, score: Any, neutral: Any, fields: dict[str, Any]) -> float:
    if type(a) is type(b) is list and not fields and state.ratings.rule.rates_contests:
        known = state.live.contest([a, b], [0, 0], _score_of(score), neutral, {})
        if known is not None:
            return known[0]
    if isinstance(a, contest.TEAMS) or isinstance(b, contest.TEAMS):
        return update_sides(state, contest.named((a, b)), [0, 0], score, neutral, fields)[0]
    return update_sides(
        state, [[player_name(a)], [player_name(b)]], [0, 0], score, neutral, fields
    )[0]


def update_sides(
    state: State,
    teams: list[list[str]],
    ranks: list[float],
    score: Any,
    neutral: Any,
    fields: dict[str, Any],
) -> list[float]:
    """What was expected of each side. Two go by the first's `score`, and more by their `ranks`."""
    score, neutral, names = _score_of(score), _flag_of(neutral), [*chain(*teams)]
    duel, game = len(names) == 2, fields.pop("game", None)
    if not (duel or state.ratings.rule.rates_contests):
        raise LogError(NO_CONTESTS)
    details, dated = _when(state, fields.pop("time", None), fixture=False)
    context = _context_of(state, fields.get("context")) if duel else None
    details |= {
        name: _number_of(name, value)
        for name, value in fields.items()
        if not _is_blank(state, name, value)
    }
    if missing := [name for name in state.ratings.rule.needs if name not in details]:
        raise LogError(f"this model needs each game's {missing[0]}")
    ids = None if game is None else Text.of([player_name(game)])
    if ids is not None and _is_retry(
        state, ids, teams, ranks, score, details | {"neutral": neutral is True}
    ):
        if duel:
            now = (
                state.bound_live().expect(names[0], names[1], neutral, _when(state, None, True)[0])
                or 0.0
            )
            return [now, 1 - now]
        batch = contest.as_batch(teams).with_columns(
            neutral=np.array([UNSTATED if neutral is None else neutral], np.uint8)
        )
        return contest.of_each(state.expect_sides(batch, *state.players.look_up(batch))[0], teams)
    if state.live.full:
        state.settle()
    if state.ratings.lacks_room(details):
        state.ratings.make_room()

    def play() -> list[float]:
        if context is not None:
            rows = state.ratings.enter_contexts(
                *_pair(state, names[0], names[1], context), context.take
            )
            details.update({name: row[0] for name, row in rows.items()})
        if not duel:
            expected = state.bound_live().contest(teams, ranks, score, neutral, details)
        elif (
            first := state.bound_live().update(names[0], names[1], score, neutral, details)
        ) is not None:
            expected = [first, 1 - first]
        else:
            expected = None
        if expected is None:
            raise state.ratings.diverged(state.games)
        return expected

    live = state.bound_live()
    if newcomers := [name for name in dict.fromkeys(names) if live.number(name) < 0]:
        with state.transaction():
            enrol(state, newcomers)
            expected = play()
    else:
        expected = play()
    if ids is not None:
        state.ids.add(ids, state.games - 1, state.played(live.recent()[-1:]).games())
    if dated is not state.dated:
        state.settled = replace(state.settled, dated=dated)
    if state.ratings.warm_up_left:
        state.ratings.warm_up(live.number(names[0]), live.number(names[1]), score)
    return expected


def _is_retry(
    state: State,
    ids: Text,
    teams: list[list[str]],
    ranks: list[float],
    score: float,
    details: dict[str, float],
) -> bool:
    """Only the players and the score must agree, since a retry may well bear a later time."""
    for rated in state.ids.find(ids)[2]:
        names = [*chain(*teams)]
        numbers = list(map(state.players.number, names))
        same = rated[["a", "b", "score"]].item() == (*numbers, score)
        if len(names) > 2:  # its lineup is in one hash with the rest of its details
            lineups = contest.lineup_of(teams, np.array(numbers, np.int32), ranks)
            columns = {n: np.array([v], float) for n, v in (details | {"score": score}).items()}
            played = Played.of(*lineups.pair(), columns, state.settled.compared, lineups)
            same = rated["details"] == played.games()["details"][0]
        if not same:
            given = {"score": score, "time": math.nan}
            difference = contrast(state.players, rated, names, given, state.dated)
            name = quoted(ids[0].decode())
            raise OverlapError(f"game {name} is {difference}; fit the whole log afresh")
        return True
    return False


def expect(state: State, a: Any, b: Any, neutral: Any, time: Any, context: Any) -> float | None:
    """None if either player is a stranger."""
    a, b, details = player_name(a), player_name(b), _when(state, time, fixture=True)[0]
    if (context := _context_of(state, context)) is not None:
        rows = state.ratings.contexts.find(*_pair(state, a, b, context))
        details |= {name: row[0] for name, row in rows.items()}
    return state.bound_live().expect(a, b, _flag_of(neutral), details)


def _context_of(state: State, context: Any) -> Text | None:
    wanted = "context" in state.ratings.rule.welcomes and not _is_blank(state, "context", context)
    return Text.of([player_name(context)]) if wanted else None


def _pair(state: State, a: str, b: str, context: Text) -> tuple[Codes, Codes, Floats]:
    first, second = np.array([[state.bound_live().number(name)] for name in (a, b)], np.int32)
    return first, second, label_number(context)


def add_player(state: State, player: Any, like: Any, rating: Any) -> None:
    name, rows = player_name(player), state.ratings.rows
    if like is not None and rating is not None:
        raise ValueError("give either like= or rating=")
    parent = None if like is None else state.players.find(like)
    rating = None if rating is None else real("rating", rating)
    if state.bound_live().number(name) >= 0:
        raise ValueError(f"there is already a player {quoted(name)}")
    with state.transaction():
        enrol(state, [name], rating)
        if parent is not None:
            rows.array[state.players.size - 1] = rows.array[parent]
    state.refittable = False


def enrol(state: State, names: list[str], rating: float | None = None) -> None:
    text, first = Text.of(names), state.players.size
    state.players.add(text)
    state.ratings.start(
        first, Newcomers(len(names), lambda: text, None, rating, np.zeros(len(names)))
    )


def _is_blank(state: State, field: str, value: Any) -> bool:
    """NaN is how a frame's row says that it has no margin or context."""
    return value is None or (field in state.ratings.rule.welcomes and not spell(value))


def _score_of(score: Any) -> float:
    meaning = score
    if isinstance(score, str) and (meaning := number(tidy(score))) is None:
        meaning = meaning_of(score)
    if isinstance(meaning, bool | np.bool_):
        return float(meaning)
    return real("score", meaning if isinstance(meaning, float) else score, 0, 1)


def _flag_of(neutral: Any) -> bool | None:
    return neutral if neutral is None or type(neutral) is bool else bool(read_neutral(neutral)[0])


def _number_of(field: str, value: Any) -> float:
    if field not in FIELDS or field not in COLUMNS:
        raise TypeError(f"update() takes no {field!r}")
    if (kind := FIELDS[field].type) == "label":
        return float(label_number(Text.of([player_name(value)]))[0])
    return real(field, value, 0 if kind == "amount" else -MAX_AMOUNT, MAX_AMOUNT)


def _when(state: State, time: Any, fixture: bool) -> tuple[dict[str, float], bool | None]:
    """The game's time and period, and whether the model's times are dates once it has this one."""
    moment, dated = _moment_of(time, state.dated)
    rule, details = state.ratings.rule, {"time": moment}
    if time is None and (fixture or (dated is not None and rule.periods is not None)):
        details |= rule.now(state.clock, so_far=fixture)
    elif rule.periods is not None:
        tick = np.array([state.games if time is None else moment], float)
        details["period"] = rule.periods.number(tick, dated)[0]
    elif rule.counts_days and dated:
        details["day"] = moment / DAY
    return details, dated


def _moment_of(time: Any, dated: bool | None) -> tuple[float, bool | None]:
    if time is None:
        return math.nan, dated
    # The reader takes fifty times as long as a game does, so the usual forms go round it.
    if type(time) is datetime and dated:
        return (time if time.tzinfo else time.replace(tzinfo=UTC)).timestamp(), True
    if type(time) in (int, float) and (
        _SECONDS[0] <= time < _SECONDS[1] if dated else dated is False and abs(time) < 1e18
    ):
        return float(time), dated
    times, dated = read_times(time, dated)
    if len(times) != 1 or math.isnan(times[0]):
        raise LogError(f"{quoted(time)} is not a time")
    return float(times[0]), dated
