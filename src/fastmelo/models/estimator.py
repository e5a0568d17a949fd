"""Parameters, `repr`, saving, and what scikit-learn asks of an estimator, without importing it."""

import copy
import inspect
import numbers
import os
import sys
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import cache, wraps
from typing import Any, ClassVar, Self, Unpack, cast

import numpy as np

from fastmelo.arrays import Floats
from fastmelo.errors import LogError, NotFittedError
from fastmelo.io.options import ReadOptions
from fastmelo.io.stream import Log, open_log
from fastmelo.models.parameters import Span
from fastmelo.models.storage.migrations import FORMAT_VERSION, migrated
from fastmelo.models.storage.saved import Saved


@cache
def defaults_of(kind: type) -> dict[str, Any]:
    parameters = inspect.signature(kind.__init__).parameters  # type: ignore[misc]
    return {name: parameter.default for name, parameter in list(parameters.items())[1:]}


def fields_used(models: Iterable["Estimator"]) -> tuple[str, ...]:
    """The optional fields that any of these reads, so that no other column can stop them."""
    used: set[str] = set()
    for model in models:
        with suppress(ValueError):  # a bad parameter is reported when the model is fitted
            used.update(model._reading(fitted=False)["uses"])
    return tuple(used)


def locked[Method: Callable[..., Any]](method: Method) -> Method:
    """For every method that reads or changes a fitted state, so that threads may share a model."""

    @wraps(method)
    def wrapper(self: "Estimator", *args: Any, **kwargs: Any) -> Any:
        with self._lock:
            return method(self, *args, **kwargs)

    return cast(Method, wrapper)


class Estimator(ABC):
    """Constructors only store their parameters; they are checked when first used."""

    # What `tune` searches if it is given no grid, and for how many rounds of narrowing in.
    _search: ClassVar[tuple[Mapping[str, Span | list[int]], int] | None] = None
    # What scikit-learn has asked: the features' library, and by method, whether to pass weights.
    _requests: Mapping[str, Any] = {}

    _lock: threading.RLock

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        model = super().__new__(cls)
        model._lock = threading.RLock()
        return model

    @abstractmethod
    def _fit(self, log: Log) -> None: ...

    @abstractmethod
    def _score(self, log: Log) -> float: ...

    @abstractmethod
    def _reading(self, fitted: bool) -> dict[str, Any]:
        """What the model asks of the reader, for a new fit or for use with the present one."""

    @abstractmethod
    def _has_state(self) -> bool: ...

    @abstractmethod
    def _snapshot(self) -> dict[str, Any]:
        """The fitted state by name: values that JSON can hold, and arrays, which may be views."""

    @abstractmethod
    def _restore(self, saved: Saved) -> None: ...

    @abstractmethod
    def predict(self, X: Any, **options: Unpack[ReadOptions]) -> Floats: ...

    @locked
    def fit(
        self, X: Any, y: Any = None, sample_weight: Any = None, **options: Unpack[ReadOptions]
    ) -> Self:
        """Forget everything, and learn from a log. If that fails, the model is as it was.

        Parameters
        ----------
        X : log
            Anything that `read_games` takes, or pairs of players (of ratings, for `NoisyElo`).
        y : array-like, optional
            Each first player's score. If `X` has results too they must agree; `score=` overrules.
        sample_weight : array-like, optional
            The name that scikit-learn uses for `weight`.
        **options
            See `ReadOptions`.

        Returns
        -------
        self
            The fitted model.

        Examples
        --------
        >>> import fastmelo as fm
        >>> fm.Elo().fit([("ann", "bo"), ("bo", "cy")], [1, 0.5]).ratings_.round()
        array([1516., 1485., 1499.])
        """
        self._fit(self._open(X, y, sample_weight, options))
        return self

    @locked
    def score(
        self, X: Any, y: Any = None, sample_weight: Any = None, **options: Unpack[ReadOptions]
    ) -> float:
        """Measure how well the model, as it stands, predicts a log.

        Parameters
        ----------
        X, y, sample_weight
            As for `fit`.
        **options
            See `ReadOptions`.

        Returns
        -------
        float
            Minus the log loss of `predict`, draws included, so that higher is better.

        Examples
        --------
        >>> import fastmelo as fm
        >>> round(fm.Elo().fit([("ann", "bo", 1)]).score([("ann", "bo", 1)]), 3)
        -0.605
        """
        return self._score(self._open(X, y, sample_weight, options, fitted=True))

    def predict_proba(self, X: Any, **options: Unpack[ReadOptions]) -> Floats:
        """Predict both players' scores, in the order that scikit-learn expects.

        Parameters
        ----------
        X : log
            As for `predict`.
        **options
            As for `predict`.

        Returns
        -------
        ndarray of shape (rows, 2)
            The expected score of the second player, then of the first.

        Examples
        --------
        >>> import fastmelo as fm
        >>> fm.Elo().fit([("ann", "bo", 1)]).predict_proba([("ann", "bo")]).round(2)
        array([[0.45, 0.55]])
        """
        expected = self.predict(X, **options)
        return np.column_stack((1 - expected, expected))

    @locked
    def save(self, path: str | os.PathLike[str]) -> Self:
        """Write the model for `fastmelo.load`. An old file is replaced only by a whole new one.

        Parameters
        ----------
        path : path
            The file to write, by convention an `.npz`.

        Returns
        -------
        self
            The model, unchanged.

        Examples
        --------
        >>> import fastmelo as fm
        >>> fm.Elo(k_factor=20).fit([("ann", "bo", 1)]).save("league.npz")
        Elo(k_factor=20)
        """
        from fastmelo.models.storage.file import save

        save(self, path)
        return self

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """List the constructor's parameters.

        Parameters
        ----------
        deep : bool
            Accepted for scikit-learn; no model contains another.

        Returns
        -------
        dict
            Each parameter's value, by name.

        Examples
        --------
        >>> import fastmelo as fm
        >>> fm.Elo(20).get_params()["k_factor"]
        20
        """
        return {name: getattr(self, name) for name in defaults_of(type(self))}

    @locked
    def set_params(self, **params: Any) -> Self:
        """Change parameters.

        A fitted online model goes on under the new ones. If they reshape it, as `k` does, it keeps
        its old fit for reading, and needs a new `fit` before it rates more games.

        Parameters
        ----------
        **params
            New values, by name.

        Returns
        -------
        self
            The model.

        Examples
        --------
        >>> import fastmelo as fm
        >>> fm.Elo().set_params(k_factor=20)
        Elo(k_factor=20)
        """
        if unknown := params.keys() - defaults_of(type(self)).keys():
            known = ", ".join(defaults_of(type(self)))
            raise ValueError(f"{type(self).__name__} has no {min(unknown)!r}; it has {known}")
        self._change(params)
        return self

    def clone(self, **params: Any) -> Self:
        """Make an unfitted model with the same parameters.

        Parameters
        ----------
        **params
            Parameters that are to differ.

        Returns
        -------
        model
            A new model of the same class.

        Examples
        --------
        >>> import fastmelo as fm
        >>> fm.Elo(20).clone(advantage=50)
        Elo(k_factor=20, advantage=50)
        """
        return type(self)(**self.get_params()).set_params(**params)._asking(**self._requests)

    def set_fit_request(self, *, sample_weight: bool | str | None) -> Self:
        """Say whether scikit-learn's metadata routing should pass weights to `fit`.

        Parameters
        ----------
        sample_weight : bool, str or None
            Whether to pass them, or the name that they go by. With None, giving them is an error.

        Returns
        -------
        self
            The model.

        Examples
        --------
        >>> import fastmelo as fm
        >>> fm.Elo().set_fit_request(sample_weight=True)
        Elo()
        """
        return self._asking(fit=sample_weight)

    def set_score_request(self, *, sample_weight: bool | str | None) -> Self:
        """Say whether scikit-learn's metadata routing should pass weights to `score`.

        Parameters
        ----------
        sample_weight : bool, str or None
            As for `set_fit_request`.

        Returns
        -------
        self
            The model.

        Examples
        --------
        >>> import fastmelo as fm
        >>> fm.Elo().set_score_request(sample_weight=False)
        Elo()
        """
        return self._asking(score=sample_weight)

    def get_metadata_routing(self) -> Any:
        """Tell scikit-learn which methods take weights.

        Returns
        -------
        sklearn.utils.metadata_routing.MetadataRequest
            What `set_fit_request` and its like have asked for.

        Examples
        --------
        >>> import fastmelo as fm
        >>> fm.Elo().set_fit_request(sample_weight=True).get_metadata_routing().fit.requests
        {'sample_weight': True}
        """
        from fastmelo.models.sklearn import routing_of

        return routing_of(self, dict(self._requests))

    def __repr__(self) -> str:
        defaults, changed = defaults_of(type(self)), []
        for name, value in self.get_params().items():
            if hasattr(value, "items") and len(value) > 5:  # longer than a schedule of K
                changed.append(f"{name}=<{len(value):,} players>")
            elif not isinstance(value, str | numbers.Real | None) or value != defaults[name]:
                changed.append(f"{name}={value!r}")
        return f"{type(self).__name__}({', '.join(changed)})"

    @locked
    def __getstate__(self) -> dict[str, Any]:
        stored = self._stored()  # copied, since it is pickled after the lock is let go
        return stored | {"state": copy.deepcopy(stored["state"])}

    def _stored(self) -> dict[str, Any]:
        """What files and pickles both hold."""
        return {
            "format": FORMAT_VERSION,
            "params": self.get_params(),
            "fitted_params": self._fitted_params(),
            "requests": dict(self._requests),
            "state": self._snapshot() if self._has_state() else None,
        }

    def __setstate__(self, stored: Any) -> None:
        saved, names = Saved(migrated(stored, type(self))), defaults_of(type(self))
        params = Saved(saved.value("params", dict)).values(dict.fromkeys(names, object))
        self.set_params(**saved.value("fitted_params", dict | None) or params)
        if (state := saved.value("state", dict | None)) is not None:
            self._restore(Saved(state))
        self.set_params(**params)._asking(**saved.value("requests", dict))

    def __sklearn_is_fitted__(self) -> bool:
        return self._has_state()

    def __sklearn_clone__(self) -> Self:
        return self.clone()

    def __sklearn_tags__(self) -> Any:
        from fastmelo.models.sklearn import tags_of

        return tags_of(self)

    def _open(
        self, X: Any, y: Any, weights: Any, options: Mapping[str, Any], fitted: bool = False
    ) -> Log:
        if weights is not None:
            if options.get("weight") is not None:
                raise LogError("give either sample_weight= or weight=")
            options = {**options, "weight": weights}
        return open_log(X, y, options, **self._reading(fitted))

    def _change(self, params: dict[str, Any]) -> None:
        self.__dict__.update(params)

    def _fitted_params(self) -> dict[str, Any] | None:
        """The parameters of the fitted state, if the model's own no longer suit it."""
        return None

    def _asking(self, **requests: Any) -> Self:
        self._requests = {**self._requests, **requests}
        return self

    def _not_fitted(self, remedy: str = "call fit first") -> NotFittedError:
        error = NotFittedError
        if "sklearn" in sys.modules:  # whose callers catch an error of its own
            from fastmelo.models import sklearn

            error = sklearn.NotFittedError
        return error(f"this {type(self).__name__} has seen no games: {remedy}")
