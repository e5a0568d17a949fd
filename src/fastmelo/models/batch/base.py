"""What the models that fit all games at once have in common."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np

from fastmelo.arrays import Codes, Floats
from fastmelo.games.batch import Batch, Newcomers
from fastmelo.io.stream import Log
from fastmelo.models.base import PlayerModel
from fastmelo.models.batch.pair_totals import PairCounter
from fastmelo.models.estimator import locked
from fastmelo.models.parameters import DEFAULT_RATING, PER_POINT
from fastmelo.models.players import Players
from fastmelo.models.storage.saved import Saved

_FACTS = {
    "games": int,
    "dated": bool | None,
    "skipped": dict,
    "mean_loss": float,
    "advantage": float,
    "advantage_deviation": float,
}


@dataclass(frozen=True)
class BatchFit(ABC):
    """In logits."""

    players: Players
    games: int
    dated: bool | None
    skipped: dict[str, int]
    mean_loss: float
    advantage: float
    advantage_deviation: float

    @staticmethod
    def facts_of(counter: PairCounter, log: Log) -> dict[str, Any]:
        counted = {name: getattr(counter, name) for name in ("players", "games", "dated")}
        return counted | {"skipped": log.skipped}

    @staticmethod
    def saved_facts(saved: Saved) -> dict[str, Any]:
        return {"players": Players.restore(saved)} | saved.values(_FACTS)

    @abstractmethod
    def estimates(self, numbers: Codes) -> Floats: ...

    @abstractmethod
    def expect(
        self,
        batch: Batch,
        a: Codes,
        b: Codes,
        strangers: Newcomers,
        draws: Floats | None = None,
        estimates: Floats | None = None,
    ) -> Floats: ...

    def rename(self, old: Any, new: Any) -> None:
        self.players.rename(old, new)

    def snapshot(self) -> dict[str, Any]:
        return self.players.snapshot() | {name: getattr(self, name) for name in _FACTS}


def in_points(ratings: Floats, deviations: Floats) -> Floats:
    """Estimates as they are shown."""
    return np.column_stack((DEFAULT_RATING + ratings / PER_POINT, deviations / PER_POINT))


class BatchModel[Fit: BatchFit](PlayerModel):
    _has_deviations = True
    _state: Fit | None = None

    @property
    @locked
    def advantage_(self) -> float:
        """The first player's advantage in rating points, given or learned."""
        return self._fitted().advantage / PER_POINT

    @property
    @locked
    def advantage_deviation_(self) -> float:
        """The standard error of a learned advantage; 0 for one that was given."""
        return self._fitted().advantage_deviation / PER_POINT

    def _reading(self, fitted: bool) -> dict[str, Any]:
        return {"uses": ("group",), "dated": self._fitted().dated if fitted else None}

    def _fitted(self) -> Fit:
        if self._state is None:
            raise self._not_fitted()
        return self._state

    def _has_state(self) -> bool:
        return self._state is not None
