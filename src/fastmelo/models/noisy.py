"""Honest probabilities from ratings that someone else computed."""

from dataclasses import astuple
from typing import Any, Self

import numpy as np

from fastmelo import metrics
from fastmelo.arrays import Array, Floats
from fastmelo.errors import LogError, NotFittedError
from fastmelo.games.batch import NEUTRAL, concatenate
from fastmelo.games.table import Table
from fastmelo.games.values import read_neutral, read_optional, read_ratings
from fastmelo.io.stream import open_log
from fastmelo.models.estimator import Estimator, Snapshot, real
from fastmelo.models.noise import Noise, fit_noise
from fastmelo.models.rated_games import RatedGames, bare_ratings, rated_batches

MAX_NOISE = 5000


class NoisyElo(Estimator):
    """The Elo curve, averaged over what two noisy ratings say of the players' skills.

    `X` is pairs of ratings, or any log that states them. A parameter that is None is fitted by
    maximum likelihood; with all three given, no `fit` is needed. A game with an unknown or absurd
    rating is left out of a fit, and is predicted as if the players were level.

    Parameters
    ----------
    noise : float, optional
        The standard deviation of a rating about the player's skill.
    prior_mean, prior_sd : float, optional
        Of the skills.
    advantage : float
        Rating points for the first player, except in neutral games.
    by_level : bool
        Lets the noise vary with the rating. `noise_` is then the noise at `prior_mean_`,
        `noise_at` gives it elsewhere, and `level_test_` says whether it does vary.

    Examples
    --------
    >>> model = NoisyElo(noise=110, prior_mean=1630, prior_sd=290)
    >>> model.predict([(2000, 1600)]).round(3)
    array([0.856])
    """

    _fit: tuple[Noise, dict[str, Any]] | None = None

    def __init__(
        self,
        noise: float | None = None,
        prior_mean: float | None = None,
        prior_sd: float | None = None,
        advantage: float = 0,
        by_level: bool = False,
    ) -> None:
        self.noise = noise
        self.prior_mean = prior_mean
        self.prior_sd = prior_sd
        self.advantage = advantage
        self.by_level = by_level

    def fit(self, X: Any, y: Any = None, **options: Any) -> Self:
        """One streamed pass. A log whose ratings already include each result is refused."""
        self._given()
        return self.fit_binned(RatedGames(bool(self.by_level)).count(rated_batches(X, y, options)))

    def fit_binned(self, games: RatedGames) -> Self:
        noise, facts = fit_noise(games, *self._given(), real("advantage", self.advantage))
        self._fit = noise, facts | {"games": games.games, "unknown": games.unknown}
        return self

    def predict(
        self, X: Any, *, neutral: Any = None, deviation: Any = None, **options: Any
    ) -> Floats:
        """The first player's expected score.

        `deviation`, such as Glicko's, stands in for the noise: one value, or a pair for each row.
        """
        if (columns := bare_ratings(X, options)) is None:
            columns = dict(open_log(X, None, options, fixtures=True).whole().columns)
            if not columns.keys() >= {"rating_a", "rating_b"}:
                raise LogError("the log states no ratings; name them with rating_a= and rating_b=")
            venues = columns.get("neutral")
        else:
            venues = read_neutral(columns["neutral"]) if "neutral" in columns else None
        a, b = (
            _numbers(columns[name], raw=not hasattr(X, "columns"))
            for name in ("rating_a", "rating_b")
        )
        noises = None if deviation is None else _deviations(deviation, (len(a), 2)).T
        return self._expected(a, b, venues if neutral is None else read_neutral(neutral), noises)

    def predict_proba(self, X: Any, **options: Any) -> Floats:
        expected = self.predict(X, **options)
        return np.column_stack((1 - expected, expected))

    def score(self, X: Any, y: Any = None, **options: Any) -> float:
        """Minus the log loss, over the games that state both ratings."""
        columns = concatenate(list(rated_batches(X, y, options))).columns
        a, b = columns["rating_a"], columns["rating_b"]
        weight = columns.get("weight", 1.0) * ~np.isnan(a + b)
        return -metrics.log_loss(
            columns["score"], self._expected(a, b, columns.get("neutral")), weight
        )

    def posterior(self, rating: Any, deviation: Any = None) -> tuple[Any, Any]:
        """The mean and standard deviation of the skill behind a rating."""
        model, rating = self._model(), np.asarray(rating, float)
        noise = model.at(rating) if deviation is None else _deviations(deviation, rating.shape)
        mean, variance = model.posterior(rating, noise)
        return mean[()], np.sqrt(variance)[()]

    def posterior_gap(self, a: Any, b: Any, deviation: Any = None) -> tuple[Any, Any]:
        """The mean and standard deviation of the first player's lead in skill."""
        a, b = np.broadcast_arrays(np.asarray(a, float), np.asarray(b, float))
        noises = (
            None if deviation is None else np.moveaxis(_deviations(deviation, (*a.shape, 2)), -1, 0)
        )
        mean, sd = self._model().gap(a, b, noises)
        return mean[()], sd[()]

    def gap_for(self, score: Any, level: float | None = None) -> Any:
        """The lead in rating that earns this expected score on neutral ground."""
        from scipy.optimize import brentq

        model = self._model()
        middle = np.array([model.mean if level is None else real("level", level, -5000, 5000)])

        def solve(target: float) -> float:
            def miss(gap: float) -> float:
                return float(model.expected(middle + gap / 2, middle - gap / 2)[0]) - target

            if not (0 < target < 1 and miss(-10_000) < 0 < miss(10_000)):
                raise ValueError(f"no gap within 10,000 points gives a score of {target}")
            return float(brentq(miss, -10_000, 10_000))

        return np.vectorize(solve, [float])(score)[()]

    def noise_at(self, rating: Any) -> Any:
        rating = np.asarray(rating, float)
        return np.broadcast_to(self._model().at(rating), rating.shape).copy()[()]

    @property
    def noise_(self) -> float:
        return self._model().noise

    @property
    def prior_mean_(self) -> float:
        return self._model().mean

    @property
    def prior_sd_(self) -> float:
        return self._model().sd

    @property
    def noise_se_(self) -> float:
        """The standard error of `noise_`; 0 if it was given."""
        return float(self._facts()["noise_se"])

    @property
    def log_loss_(self) -> float:
        """On the games of the fit."""
        return float(self._facts()["log_loss"])

    @property
    def elo_log_loss_(self) -> float:
        """Of the plain formula, on the same games."""
        return float(self._facts()["elo_log_loss"])

    @property
    def n_games_(self) -> int:
        return int(self._facts()["games"])

    @property
    def n_unknown_(self) -> int:
        """Games left out of the fit for an unknown or absurd rating."""
        return int(self._facts()["unknown"])

    @property
    def level_test_(self) -> dict[str, float]:
        """The likelihood-ratio `statistic` and `p_value` against noise that is constant."""
        if "statistic" not in (facts := self._facts()):
            raise NotFittedError("the test needs a fit with by_level=True")
        return {name: facts[name] for name in ("statistic", "p_value")}

    def _expected(self, a: Floats, b: Floats, venues: Array | None, noises: Any = None) -> Floats:
        edge: Any = real("advantage", self.advantage)
        if venues is not None and len(venues) not in (1, len(a)):
            raise LogError(f"neutral has {len(venues)} values, but there are {len(a)} rows")
        if venues is not None and edge and (venues == NEUTRAL).any():
            edge = np.broadcast_to(edge * (venues != NEUTRAL), len(a))
        return self._model().expected(a, b, edge, noises)

    def _given(self) -> tuple[float | None, float | None, float | None]:
        return (
            None if self.noise is None else real("noise", self.noise, 0, MAX_NOISE),
            None if self.prior_mean is None else real("prior_mean", self.prior_mean, -5000, 5000),
            None if self.prior_sd is None else real("prior_sd", self.prior_sd, 1e-3),
        )

    def _model(self) -> Noise:
        """What the constructor fixes, and the fit for the rest."""
        fitted = astuple(self._fit[0]) if self._fit else (None, None, None, 0.0)
        values = [
            f if g is None else g for g, f in zip((*self._given(), None), fitted, strict=True)
        ]
        if None in values:
            raise NotFittedError("call fit first, or give noise, prior_mean and prior_sd")
        return Noise(*values)

    def _facts(self) -> dict[str, Any]:
        if self._fit is None:
            raise NotFittedError("this NoisyElo has seen no games: call fit first")
        return self._fit[1]

    def __sklearn_is_fitted__(self) -> bool:
        return self._has_state() or None not in self._given()

    def _has_state(self) -> bool:
        return self._fit is not None

    def _snapshot(self) -> Snapshot:
        assert self._fit is not None
        return self._fit[1], {"noise": np.array(astuple(self._fit[0]))}

    def _restore(self, values: dict[str, Any], arrays: dict[str, Array]) -> None:
        self._fit = Noise(*arrays["noise"].tolist()), values


def _numbers(values: Any, raw: bool) -> Floats:
    """In a frame, as in a file, 0 is a placeholder; in a bare array it is a number."""
    if raw and isinstance(values, np.ndarray) and values.dtype == float and values.flags.aligned:
        return values
    column = Table({"rating": values}).slice("rating", 0, len(values))
    return read_optional(column) if raw else read_ratings(column)


def _deviations(deviation: Any, shape: tuple[int, ...]) -> Floats:
    values = np.broadcast_to(np.asarray(deviation, float), shape)
    if not ((values >= 0) & (values <= MAX_NOISE)).all():
        raise ValueError(f"a deviation must be from 0 to {MAX_NOISE}")
    return values
