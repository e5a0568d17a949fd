"""Scores for predictions. `y` is the first player's score and `p` its expected score."""

from typing import Any

import numpy as np

from fastmelo.arrays import Floats

__all__ = ["accuracy", "brier_score", "log_loss", "outcome_log_loss", "ranked_probability_score"]

OUTCOMES = ("win", "draw", "loss")  # of the first player

_CLIP = 1e-15  # a certainty that fails costs 34.5, not infinity


def checked(y: Any, p: Any) -> tuple[Floats, Floats]:
    """Both as arrays, or a ValueError."""
    scores, expected = np.asarray(y, float), np.asarray(p, float)
    if scores.ndim != 1 or scores.shape != expected.shape or not len(scores):
        raise ValueError(
            f"y and p must be of one length, not shapes {scores.shape} and {expected.shape}"
        )
    for name, values in (("y", scores), ("p", expected)):
        if not (values.min() >= 0 and values.max() <= 1):
            raise ValueError(f"{name} must be from 0 to 1, with no NaN")
    return scores, expected


def log_losses(y: Any, p: Any) -> Floats:
    """The log loss of each game."""
    y, p = checked(y, p)
    losses: Floats = -y * np.log(np.maximum(p, _CLIP)) - (1 - y) * np.log(np.maximum(1 - p, _CLIP))
    return losses


def squared_errors(y: Any, p: Any) -> Floats:
    y, p = checked(y, p)
    errors: Floats = (y - p) ** 2
    return errors


def hits(y: Any, p: Any) -> Floats:
    """1 where the favourite won and 0 where it lost; a half with no favourite, NaN for a draw."""
    y, p = checked(y, p)
    found: Floats = np.where(y == 0.5, np.nan, 0.5 + 0.5 * np.sign(y - 0.5) * np.sign(p - 0.5))
    return found


def _checked_outcomes(y: Any, chances: Any) -> tuple[Floats, Floats]:
    """The scores, and a row for each of `OUTCOMES`."""
    if {*OUTCOMES} <= {*getattr(chances, "columns", ())}:
        chances = chances[list(OUTCOMES)]
    if (chances := np.asarray(chances, float)).ndim != 2 or chances.shape[1] != len(OUTCOMES):
        raise ValueError("chances must have three columns: win, draw and loss")
    win, draw, loss = chances.T  # NumPy is slow to reduce along short rows
    y = checked(y, np.maximum(np.maximum(win, draw), loss))[0]
    if chances.min() < 0 or np.abs(win + draw + loss - 1).max() > 0.02:  # rounded to a percent
        raise ValueError("each game's chances must sum to 1")
    return y, chances.T


def outcome_log_losses(y: Any, chances: Any) -> Floats:
    y, (win, draw, loss) = _checked_outcomes(y, chances)
    given = win * (y > 0.5) + draw * (y == 0.5) + loss * (y < 0.5)
    losses: Floats = -np.log(np.maximum(given, _CLIP))
    return losses


def ranked_errors(y: Any, chances: Any) -> Floats:
    y, (win, _, loss) = _checked_outcomes(y, chances)
    errors: Floats = ((win - (y > 0.5)) ** 2 + (loss - (y < 0.5)) ** 2) / 2
    return errors


def mean(values: Floats, weight: Any = None) -> float:
    """The weighted mean of the values that are not NaN."""
    total, count = sums(values, weight)
    return total / count if count else np.nan


def sums(values: Floats, weight: Any = None) -> tuple[float, float]:
    """What `mean` divides, and by what."""
    if weight is None and not np.isnan(plain := values.sum()):
        return float(plain), len(values)
    known = ~np.isnan(values)
    weights = known if weight is None else np.asarray(weight, float) * known
    return float((np.where(known, values, 0) * weights).sum()), float(weights.sum())


def log_loss(y: Any, p: Any, weight: Any = None) -> float:
    """Find the mean cross-entropy. A draw is half a win and half a loss.

    Parameters
    ----------
    y : array-like
        The first player's score in each game.
    p : array-like
        Its expected score.
    weight : array-like, optional
        How much each game counts.

    Returns
    -------
    float
        In nats; lower is better.

    Examples
    --------
    >>> import fastmelo as fm
    >>> round(fm.metrics.log_loss([1, 0.5], [0.8, 0.5]), 4)
    0.4581
    """
    return mean(log_losses(y, p), weight)


def brier_score(y: Any, p: Any, weight: Any = None) -> float:
    """Find the mean squared error.

    Parameters
    ----------
    y : array-like
        The first player's score in each game.
    p : array-like
        Its expected score.
    weight : array-like, optional
        How much each game counts.

    Returns
    -------
    float
        From 0 to 1; lower is better.

    Examples
    --------
    >>> import fastmelo as fm
    >>> round(fm.metrics.brier_score([1, 0.5], [0.8, 0.5]), 4)
    0.02
    """
    return mean(squared_errors(y, p), weight)


def accuracy(y: Any, p: Any, weight: Any = None) -> float:
    """Find the share of decisive games that the favourite won.

    Parameters
    ----------
    y : array-like
        The first player's score in each game.
    p : array-like
        Its expected score.
    weight : array-like, optional
        How much each game counts.

    Returns
    -------
    float
        From 0 to 1, or NaN if every game was drawn.

    Examples
    --------
    >>> import fastmelo as fm
    >>> round(fm.metrics.accuracy([1, 0.5, 0], [0.8, 0.9, 0.6]), 4)
    0.5
    """
    return mean(hits(y, p), weight)


def outcome_log_loss(y: Any, chances: Any, weight: Any = None) -> float:
    """Find the three-way log loss: minus the mean log of the chance given to what happened.

    Parameters
    ----------
    y : array-like
        The first player's score in each game. Only a half is a draw.
    chances : DataFrame or array-like of shape (games, 3)
        Of a win, a draw and a loss, as `predict_outcomes` gives them.
    weight : array-like, optional
        How much each game counts.

    Returns
    -------
    float
        In nats; lower is better.

    Examples
    --------
    >>> import fastmelo as fm
    >>> round(fm.metrics.outcome_log_loss([1, 0.5], [[0.5, 0.3, 0.2], [0.4, 0.3, 0.3]]), 4)
    0.9486
    """
    return mean(outcome_log_losses(y, chances), weight)


def ranked_probability_score(y: Any, chances: Any, weight: Any = None) -> float:
    """Find the mean ranked probability score, by which a draw is nearer a win than a loss is.

    Parameters
    ----------
    y : array-like
        The first player's score in each game. Only a half is a draw.
    chances : DataFrame or array-like of shape (games, 3)
        Of a win, a draw and a loss, as `predict_outcomes` gives them.
    weight : array-like, optional
        How much each game counts.

    Returns
    -------
    float
        From 0 to 1; lower is better.

    Examples
    --------
    >>> import fastmelo as fm
    >>> round(fm.metrics.ranked_probability_score([1, 0.5], [[0.5, 0.3, 0.2], [0.4, 0.3, 0.3]]), 4)
    0.135
    """
    return mean(ranked_errors(y, chances), weight)
