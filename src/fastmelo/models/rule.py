"""A sequential model's parameters, checked and in the form that the kernels take."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from fastmelo._core.names import NameTable
from fastmelo._core.text import Text
from fastmelo.arrays import Array, Floats
from fastmelo.errors import LogError
from fastmelo.games.players import player_name
from fastmelo.models.estimator import MAX_POINTS, real
from fastmelo.models.periods import Periods

DEFAULT_RATING = 1500.0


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
        except (ValueError, TypeError):
            what = f"{shape[0]} numbers" if shape else "a number"
            raise ValueError(f"{name} must give each player {what} from {low:g} to 1e6") from None
        self._names = NameTable()
        self._names.add(Text.of(pairs))
        self._values = np.concatenate((values, np.full((1, *shape), np.nan)))

    def get(self, names: Text) -> Floats:
        """NaN for players who are not in the mapping."""
        return self._values[self._names.find(names)]


class Starts:
    """`initial_rating`: one number, a mapping, or "log"."""

    def __init__(self, initial_rating: Any) -> None:
        self.from_log = isinstance(initial_rating, str) and initial_rating == "log"
        self.default = DEFAULT_RATING
        self.mapping = None
        if hasattr(initial_rating, "items"):
            self.mapping = ByPlayer("initial_rating", initial_rating)
        elif not self.from_log:
            self.default = real("initial_rating", initial_rating)

    def ratings(self, count: int, names: Callable[[], Text], stated: Array | None) -> Floats:
        known = self.mapping.get(names()) if self.mapping else stated if self.from_log else None
        if known is None:
            return np.full(count, self.default)
        return np.where(np.isnan(known), self.default, known)


@dataclass(frozen=True)
class Rule:
    kind: str
    settings: dict[str, Any]
    starts: Starts
    periods: Periods | None = None
    needs: tuple[str, ...] = ()  # fields that the log must have
    # Entries of a newcomer's row that a parameter gives by player: the first column, and values.
    given: tuple[int, Callable[[Text], Floats]] | None = None
    # After this many games, rows are revised from those games: (a, b, score) to rows, NaN to keep.
    warm_up: tuple[int, Callable[[Floats], Floats]] | None = None
    layout: dict[str, Any] = field(default_factory=dict)  # what cannot change without a new fit
    remedy: str = "check the weights and the starting ratings"  # if it diverges

    @property
    def unused(self) -> tuple[str, ...]:
        """Fields that need not be read."""
        optional = ("margin", "season", "group", "rating_a", "rating_b")
        return tuple(name for name in optional if name not in self.all_needs)

    @property
    def all_needs(self) -> tuple[str, ...]:
        return (*self.needs, *(("rating_a", "rating_b") if self.starts.from_log else ()))

    def check(self, columns: dict[str, Array]) -> None:
        for name in self.all_needs:
            if name not in columns:
                raise LogError(f"this model needs each game's {name}; name its column with {name}=")
        if "margin" in self.needs and np.isnan(columns["margin"]).any():
            raise LogError("this model needs each game's margin, and some games have no points")
