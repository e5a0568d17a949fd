"""Parameters, `repr`, saving, and what scikit-learn asks of an estimator, without importing it."""

import inspect
import math
import numbers
import os
from abc import ABC, abstractmethod
from functools import cache
from typing import Any, Self, TypeAlias

from fastmelo.arrays import Array
from fastmelo.errors import quoted

# What a fitted model consists of: values that JSON can hold, and arrays.
Snapshot: TypeAlias = tuple[dict[str, Any], dict[str, Array]]

PER_POINT = math.log(10) / 400  # logits in a rating point
MAX_POINTS = 1e6
MAX_K = 64


@cache
def _defaults(kind: type) -> dict[str, Any]:
    return {name: p.default for name, p in inspect.signature(kind).parameters.items()}


class Estimator(ABC):
    """Constructors only store their parameters; they are checked when first used."""

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _defaults(type(self))}

    def set_params(self, **params: Any) -> Self:
        if unknown := params.keys() - _defaults(type(self)).keys():
            known = ", ".join(_defaults(type(self)))
            raise ValueError(f"{type(self).__name__} has no {min(unknown)!r}; it has {known}")
        for name, value in params.items():
            setattr(self, name, value)
        return self

    def clone(self, **params: Any) -> Self:
        """An unfitted model with the same parameters, but for those given."""
        return type(self)(**self.get_params()).set_params(**params)

    def __repr__(self) -> str:
        defaults, changed = _defaults(type(self)), []
        for name, value in self.get_params().items():
            if hasattr(value, "items") and len(value) > 5:
                changed.append(f"{name}=<{len(value):,} players>")
            elif not isinstance(value, str | numbers.Real | None) or value != defaults[name]:
                changed.append(f"{name}={value!r}")
        return f"{type(self).__name__}({', '.join(changed)})"

    def save(self, path: str | os.PathLike[str]) -> Self:
        """Write the model to an `.npz` file for `fastmelo.load`, replacing it atomically."""
        from fastmelo.models.storage import save

        save(self, path)
        return self

    def __getstate__(self) -> tuple[dict[str, Any], Snapshot | None]:
        return self.get_params(), self._snapshot() if self._has_state() else None

    def __setstate__(self, state: tuple[dict[str, Any], Snapshot | None]) -> None:
        params, snapshot = state
        self.set_params(**_defaults(type(self)) | params)
        if snapshot is not None:
            self._restore(*snapshot)

    def __sklearn_is_fitted__(self) -> bool:
        return self._has_state()

    def __sklearn_tags__(self) -> Any:
        from sklearn import utils

        # A regressor, because the metrics of a classifier refuse draws.
        return utils.Tags(
            estimator_type="regressor",
            target_tags=utils.TargetTags(required=False),
            regressor_tags=utils.RegressorTags(),
            transformer_tags=utils.TransformerTags([]) if hasattr(self, "transform") else None,
            input_tags=utils.InputTags(string=True, categorical=True),
        )

    @abstractmethod
    def _has_state(self) -> bool: ...

    @abstractmethod
    def _snapshot(self) -> Snapshot:
        """The fitted state; the arrays may be views of it."""

    @abstractmethod
    def _restore(self, values: dict[str, Any], arrays: dict[str, Array]) -> None:
        """Take up a copy of a snapshot, raising ValueError or KeyError if it does not fit."""


def real(name: str, value: Any, low: float = -MAX_POINTS, high: float = MAX_POINTS) -> float:
    """A parameter that must be a number in a range."""
    if (
        isinstance(value, bool)
        or not isinstance(value, numbers.Real)
        or not low <= float(value) <= high
    ):
        raise ValueError(f"{name} must be a number from {low:g} to {high:g}, not {quoted(value)}")
    return float(value)


def whole(name: str, value: Any, low: int, high: int) -> int:
    """A parameter that must be an integer in a range."""
    if (
        isinstance(value, bool)
        or not isinstance(value, numbers.Integral)
        or not low <= int(value) <= high
    ):
        raise ValueError(f"{name} must be an integer from {low} to {high}, not {quoted(value)}")
    return int(value)


def seed_of(random_state: Any) -> int:
    """None asks for a seed that differs every time."""
    if random_state is None:
        return int.from_bytes(os.urandom(7))
    return whole("random_state", random_state, 0, 2**63 - 1)


def advantage_of(value: Any) -> float:
    """In rating points, or NaN for "auto"."""
    return math.nan if isinstance(value, str) and value == "auto" else real("advantage", value)
