"""An online model's parameters, checked: all that the engine and the sweeps need to know of it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from fastmelo._core.engine.engine import COLUMNS, Engine, engine_for
from fastmelo._core.text.column import Text
from fastmelo._core.text.names import NameTable
from fastmelo.arrays import Array, Codes, Floats
from fastmelo.errors import LogError
from fastmelo.games.batch import Batch, Newcomers
from fastmelo.games.fields import FIELDS, RATING_FIELDS
from fastmelo.games.parse.dates import DAY
from fastmelo.games.parse.names import NameCodes, player_name
from fastmelo.models.online.periods import SO_FAR, Clock, Periods
from fastmelo.models.parameters import DEFAULT_RATING, MAX_POINTS, real

# Values for fields of players' rows, by the field's name. NaN leaves an entry as it is.
type Overrides = dict[str, Floats]


class ByPlayer:
    """A parameter that maps players to a number, or to a vector."""

    def __init__(
        self, name: str, mapping: Any, shape: tuple[int, ...] = (), low: float = -MAX_POINTS
    ) -> None:
        pairs = {player_name(player): value for player, value in mapping.items()}
        try:
            values = np.array(list(pairs.values()), float).reshape(len(pairs), *shape)
            if not ((values >= low) & (values <= MAX_POINTS)).all():
                raise ValueError
        except ValueError, TypeError:
            what = f"{shape[0]} numbers" if shape else "a number"
            raise ValueError(f"{name} must give each player {what} from {low:g} to 1e6") from None
        self._names = NameTable()
        self._names.add(Text.of(pairs))
        self.values = np.concatenate((values, np.full((1, *shape), np.nan)))

    def get(self, names: Text) -> Floats:
        """NaN for players who are not in the mapping."""
        return self.values[self._names.find(names)]


class Starts:
    """`initial_rating`: one number, a mapping, or "log"."""

    def __init__(self, initial_rating: Any) -> None:
        self.from_log = isinstance(initial_rating, str) and initial_rating == "log"
        self.default = DEFAULT_RATING
        self._mapping = None
        if hasattr(initial_rating, "items"):
            self._mapping = ByPlayer("initial_rating", initial_rating)
        elif not self.from_log:
            self.default = real("initial_rating", initial_rating)

    def given(self, newcomers: Newcomers) -> Floats | None:
        """The ratings that newcomers arrive with: NaN for one without, or None if all are."""
        if newcomers.chosen_rating is not None:
            return np.full(newcomers.size, newcomers.chosen_rating)
        if self._mapping:
            return self._mapping.get(newcomers.names())
        return newcomers.stated_ratings if self.from_log else None

    def ratings(self, newcomers: Newcomers) -> Floats:
        if (given := self.given(newcomers)) is None:
            return np.full(newcomers.size, self.default)
        return np.where(np.isnan(given), self.default, given)


class WarmUp(Protocol):
    """Revises the rows once, from a log's first games."""

    @property
    def games(self) -> int: ...

    def overrides(self, a: Array, b: Array, score: Floats) -> Overrides: ...


@dataclass(frozen=True)
class Rule:
    kernel: str  # a file in `_core/rules`
    settings: dict[str, Any]  # the members of its `Rule` struct
    starts: Starts
    periods: Periods | None = None
    needs: tuple[str, ...] = ()  # fields that every game must have
    welcomes: tuple[str, ...] = ()  # fields that it learns from where a game has them
    rates_contests: bool = False
    shares_seeds: bool = False  # among a game's newcomers, so that their order does not matter
    by_player: Mapping[str, ByPlayer] = field(default_factory=dict)  # by field of a newcomer's row
    if_rated: Mapping[str, float] = field(default_factory=dict)  # if it arrives with a rating
    counts_days: bool = False  # whether the kernel is given `day` on a log with dates
    warm_up: WarmUp | None = None
    fixed: tuple[Any, ...] = ()  # whatever else cannot change without a new fit
    remedy: str = "check the weights and the starting ratings"  # if it diverges
    # Parameters that a sweep can vary side by side: the setting that each gives, and how.
    lanes: Mapping[str, tuple[str, Callable[[Any], Any]]] = field(default_factory=dict)

    @property
    def requires(self) -> tuple[str, ...]:
        return (*self.needs, *(RATING_FIELDS if self.starts.from_log else ()))

    @property
    def uses(self) -> tuple[str, ...]:
        """The optional fields that must be read."""
        return (*self.requires, *self.welcomes)

    def engine(self, margins: bool = False) -> Engine:
        """A rule that welcomes margins has room for them in its rows only if told to."""
        room = {"margins": margins} if "margin" in self.welcomes else {}
        return engine_for(self.kernel, self.settings | room)

    def overrides(self, newcomers: Newcomers) -> Overrides:
        found = {name: values.get(newcomers.names()) for name, values in self.by_player.items()}
        if self.if_rated and (given := self.starts.given(newcomers)) is not None:
            found |= {
                name: np.where(np.isnan(given), np.nan, value)
                for name, value in self.if_rated.items()
            }
        return found

    def check(self, batch: Batch) -> None:
        for name in self.requires:
            if name not in batch.columns:
                raise LogError(f"this model needs each game's {name}; name its column with {name}=")
            if FIELDS[name].type == "gap" and np.isnan(batch.columns[name]).any():
                raise LogError(
                    f"this model needs each game's {name}, and some games have no points"
                )

    def fields(self, batch: Batch, dated: bool | None) -> dict[str, Array]:
        """The fields that decide what a game does, as numbers. `dated` is of earlier games."""
        if batch.time is not None and dated not in (None, batch.dated):
            kinds = ("a plain index", "dates")
            raise LogError(f"the times are {kinds[batch.dated]}, but were {kinds[not batch.dated]}")
        columns = {}
        for name in batch.columns.keys() & {*COLUMNS, "neutral", *self.uses}:
            column = batch.columns[name]
            if FIELDS[name].type != "label":
                columns[name] = column
            elif name in self.uses:
                columns[name] = label_numbers(batch.names.labels, column)
        return columns

    def columns(self, batch: Batch, clock: Clock, fixtures: bool = False) -> dict[str, Array]:
        """The batch as the kernel reads it. `clock` stands just before its first game."""
        columns = self.fields(batch, clock.dated)
        if self.periods is not None:
            columns["period"] = self.periods.of_games(batch, clock, fixtures)
        if self.counts_days and batch.time is not None and batch.dated:
            columns["day"] = batch.time / DAY
        elif self.counts_days and fixtures and clock.dated:
            columns["day"] = np.full(len(batch), clock.last_time / DAY)
        return columns

    def now(self, clock: Clock, so_far: bool) -> dict[str, float]:
        """The columns that stand for the time of the last game, or for just after it."""
        if self.periods is not None:
            return {"period": self.periods.last(clock) + SO_FAR * so_far}
        return {"day": clock.last_time / DAY} if self.counts_days and clock.dated else {}


def label_numbers(labels: NameCodes, codes: Codes) -> Floats:
    """A number for each label that is the same in every call, and NaN for the code -1."""
    if len(labels) > len(codes):  # the table also holds every game's id
        return np.where(codes < 0, np.nan, label_number(labels.text(np.maximum(codes, 0))))
    return np.append(label_number(labels.text()), np.nan).take(codes)


def label_number(labels: Text) -> Floats:
    return (labels.hashes() >> np.uint64(11)).astype(float)  # a double's 53 bits


def override(rows: Array, overrides: Overrides) -> None:
    """Write into the first of these named rows."""
    for name, values in overrides.items():
        np.copyto(rows[name][: len(values)], values, where=~np.isnan(values))
