"""Honest probabilities from ratings that someone else computed."""

from dataclasses import asdict, astuple
from typing import Any, Unpack

import numpy as np

from fastmelo import metrics
from fastmelo.arrays import Array, Floats
from fastmelo.errors import LogError, NotFittedError
from fastmelo.games.fields import NEUTRAL
from fastmelo.games.parse.numbers import read_neutral
from fastmelo.io.options import ReadOptions
from fastmelo.io.stream import Log, open_log
from fastmelo.models.estimator import Estimator, locked
from fastmelo.models.noisy.bins import READING, RatingBins, stated_ratings
from fastmelo.models.noisy.likelihood import Noise, fit_noise
from fastmelo.models.parameters import real
from fastmelo.models.storage.saved import Saved

MAX_NOISE = 5000  # the whole range of ratings
_FACTS = {
    **dict.fromkeys(("noise_se", "log_loss", "elo_log_loss"), float),
    **dict.fromkeys(("statistic", "p_value"), float | None),
    **dict.fromkeys(("games", "unknown"), int),
}


class NoisyElo(Estimator):
    """The Elo curve, averaged over what two noisy ratings say of the players' skills.

    `X` is pairs of ratings, or any log that states them. A parameter that is None is fitted by
    maximum likelihood; with all three given, no `fit` is needed. A game with an unknown or absurd
    rating is left out of a fit, and is predicted as if the players were level. A log whose
    ratings already include each result is refused.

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

    Attributes
    ----------
    noise_, prior_mean_, prior_sd_ : float
        The three parameters, given or fitted.
    noise_se_ : float
        The standard error of `noise_`.
    log_loss_, elo_log_loss_ : float
        Of this model and of the plain formula, on the games of the fit.
    n_games_, n_unknown_ : int
        How many games were used, and how many were left out for an unknown rating.
    level_test_ : dict
        The test of whether the noise varies with the rating.

    Examples
    --------
    >>> import fastmelo as fm
    >>> model = fm.NoisyElo(noise=110, prior_mean=1630, prior_sd=290)
    >>> model.predict([(2000, 1600)]).round(3)
    array([0.856])
    """

    _state: tuple[Noise, dict[str, Any]] | None = None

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

    @locked
    def predict(self, X: Any, *, deviation: Any = None, **options: Unpack[ReadOptions]) -> Floats:
        """Predict games from their players' ratings.

        Parameters
        ----------
        X : log or array-like of shape (rows, 2)
            A log that states ratings, or pairs of ratings.
        deviation : float or array-like of shape (rows, 2), optional
            Stands in for the noise, as Glicko's deviations may.
        **options
            See `ReadOptions`. Whatever the source, `neutral` may also be one value, or a value for
            each row.

        Returns
        -------
        ndarray
            The first player's expected score.

        Examples
        --------
        >>> import fastmelo as fm
        >>> fm.NoisyElo(110, 1630, 290).predict([(2000, 1600)], deviation=[(50, 200)]).round(3)
        array([0.866])
        """
        self._model()
        neutral = None if isinstance(options.get("neutral"), str) else options.pop("neutral", None)
        venues = None
        if (pairs := _bare_pairs(X)) is None:
            batch = open_log(X, None, options, fixtures=True, **READING).whole()
            pairs, venues = stated_ratings(batch), batch.columns.get("neutral")
        noises = None if deviation is None else _deviations(deviation, (len(pairs[0]), 2)).T
        return self._expected(*pairs, venues if neutral is None else read_neutral(neutral), noises)

    def posterior(self, rating: Any, deviation: Any = None) -> tuple[Any, Any]:
        """Estimate the skill behind a rating.

        Parameters
        ----------
        rating : float or array-like
            The stated rating.
        deviation : float or array-like, optional
            Stands in for the noise.

        Returns
        -------
        mean, sd : float or ndarray
            Of the skill.

        Examples
        --------
        >>> import fastmelo as fm
        >>> [round(value) for value in fm.NoisyElo(110, 1630, 290).posterior(2900)]
        [2740, 103]
        """
        model, rating = self._model(), np.asarray(rating, float)
        noise = model.at(rating) if deviation is None else _deviations(deviation, rating.shape)
        mean, variance = model.posterior(rating, noise)
        return mean[()], np.sqrt(variance)[()]

    def posterior_gap(self, a: Any, b: Any, deviation: Any = None) -> tuple[Any, Any]:
        """Estimate the first player's lead in skill.

        Parameters
        ----------
        a, b : float or array-like
            The two stated ratings.
        deviation : float or array-like of pairs, optional
            Stands in for the noise.

        Returns
        -------
        mean, sd : float or ndarray
            Of the lead.

        Examples
        --------
        >>> import fastmelo as fm
        >>> [round(value) for value in fm.NoisyElo(110, 1630, 290).posterior_gap(2000, 1600)]
        [350, 145]
        """
        a, b = np.broadcast_arrays(np.asarray(a, float), np.asarray(b, float))
        noises = (
            None if deviation is None else np.moveaxis(_deviations(deviation, (*a.shape, 2)), -1, 0)
        )
        mean, sd = self._model().gap(a, b, noises)
        return mean[()], sd[()]

    def gap_for(self, score: Any, level: float | None = None) -> Any:
        """Find the lead in rating that earns an expected score on neutral ground.

        Parameters
        ----------
        score : float or array-like
            The expected score, between 0 and 1.
        level : float, optional
            The mean of the two ratings; by default `prior_mean_`.

        Returns
        -------
        float or ndarray
            The lead, in rating points.

        Examples
        --------
        >>> import fastmelo as fm
        >>> round(fm.NoisyElo(110, 1630, 290).gap_for(10 / 11))
        511
        """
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
        """Give the noise at a level, which varies only after a fit with `by_level`.

        Parameters
        ----------
        rating : float or array-like
            The level.

        Returns
        -------
        float or ndarray
            The standard deviation of a rating about the skill.

        Examples
        --------
        >>> import fastmelo as fm
        >>> float(fm.NoisyElo(110, 1630, 290).noise_at(2400))
        110.0
        """
        rating = np.asarray(rating, float)
        return np.broadcast_to(self._model().at(rating), rating.shape).copy()[()]

    @property
    def noise_(self) -> float:
        """The standard deviation of a rating about the skill."""
        return self._model().noise

    @property
    def prior_mean_(self) -> float:
        """The mean of the skills."""
        return self._model().mean

    @property
    def prior_sd_(self) -> float:
        """The standard deviation of the skills."""
        return self._model().sd

    @property
    def noise_se_(self) -> float:
        """The standard error of `noise_`; 0 if it was given."""
        return float(self._facts()["noise_se"])

    @property
    def log_loss_(self) -> float:
        """The log loss on the games of the fit."""
        return float(self._facts()["log_loss"])

    @property
    def elo_log_loss_(self) -> float:
        """The log loss of the plain formula, on the same games."""
        return float(self._facts()["elo_log_loss"])

    @property
    def n_games_(self) -> int:
        """Games of the fit that state both ratings."""
        return int(self._facts()["games"])

    @property
    def n_unknown_(self) -> int:
        """Games left out of the fit for an unknown or absurd rating."""
        return int(self._facts()["unknown"])

    @property
    def level_test_(self) -> dict[str, float]:
        """The likelihood-ratio `statistic` and `p_value` against noise that is constant."""
        if (facts := self._facts())["statistic"] is None:
            raise NotFittedError("the test needs a fit with by_level=True")
        return {name: facts[name] for name in ("statistic", "p_value")}

    def _fit(self, log: Log) -> None:
        self._given()
        self._fit_binned(RatingBins(log.batches(), bool(self.by_level)))

    def _fit_binned(self, games: RatingBins) -> None:
        noise, facts = fit_noise(games, *self._given(), real("advantage", self.advantage))
        self._state = noise, facts | {"games": games.games, "unknown": games.unknown}

    def _score(self, log: Log) -> float:
        a, b = stated_ratings(batch := log.whole())
        expected = self._expected(a, b, batch.columns.get("neutral"))
        weight = batch.columns.get("weight", 1.0) * ~np.isnan(a + b)
        return -metrics.log_loss(batch.score, expected, weight)

    def _reading(self, fitted: bool) -> dict[str, Any]:
        return READING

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
        fitted = astuple(self._state[0]) if self._state else (None, None, None, 0.0)
        values = [
            f if g is None else g for g, f in zip((*self._given(), None), fitted, strict=True)
        ]
        if None in values:
            raise self._not_fitted("call fit first, or give noise, prior_mean and prior_sd")
        return Noise(*values)

    def _facts(self) -> dict[str, Any]:
        if self._state is None:
            raise self._not_fitted()
        return self._state[1]

    def __sklearn_is_fitted__(self) -> bool:
        return self._has_state() or None not in self._given()

    def _has_state(self) -> bool:
        return self._state is not None

    def _snapshot(self) -> dict[str, Any]:
        assert self._state is not None
        return asdict(self._state[0]) | self._state[1]

    def _restore(self, saved: Saved) -> None:
        noise = saved.values(dict.fromkeys(("noise", "mean", "sd", "trend"), float))
        self._state = Noise(**noise), saved.values(_FACTS)


def _bare_pairs(X: Any) -> tuple[Floats, Floats] | None:
    """In a log, 0 is a placeholder for a rating; in a bare array it is a number."""
    if not isinstance(X, np.ndarray | list | tuple) or getattr(X, "dtype", np.dtype(float)).names:
        return None
    try:
        pairs = np.require(X, float, "A") if len(X) else np.empty((0, 2))
    except TypeError, ValueError:  # paths, records or spellings
        return None
    return (pairs[:, 0], pairs[:, 1]) if pairs.shape[1:] == (2,) else None


def _deviations(deviation: Any, shape: tuple[int, ...]) -> Floats:
    values = np.broadcast_to(np.asarray(deviation, float), shape)
    if not ((values >= 0) & (values <= MAX_NOISE)).all():
        raise ValueError(f"a deviation must be from 0 to {MAX_NOISE}")
    return values
