"""The best that a user could assemble: pyarrow to read, and numba loops of the same rules.

A loop finds ratings and nothing else. Only a sweep needs the log loss; `scored` is a constant to
the compiler, so the others do not pay for it.
"""

import math

import numba
import numpy as np
import pyarrow as pa

ALPHA = math.log(10) / 400
jit = numba.njit(cache=True, error_model="numpy")
inlined = numba.njit(inline="always", error_model="numpy")


@jit
def loss_of(p, y):
    """One log for a decisive game, as a careful user would write it."""
    if y == 0.5:
        return -0.5 * math.log(p * (1 - p))
    return -math.log(y * p + (1 - y) * (1 - p))


@inlined
def _elo(a, b, y, players, k_factor, scored):
    ratings, loss = np.full(players, 1500.0), 0.0
    for i in range(len(y)):
        p = 1 / (1 + math.exp(ALPHA * (ratings[b[i]] - ratings[a[i]])))
        if scored:
            loss += loss_of(p, y[i])
        step = k_factor * (y[i] - p)
        ratings[a[i]] += step
        ratings[b[i]] -= step
    return ratings, loss / len(y)


@jit
def elo(a, b, y, players):
    return _elo(a, b, y, players, 32.0, False)[0]


@inlined
def _classic(a, b, y, start, eta1, eta2, scored):
    """`start` has a row for each player: its rating, then its vector."""
    rows, loss = start.copy(), 0.0
    for i in range(len(y)):
        first, second = a[i], b[i]
        gap = rows[first, 0] - rows[second, 0]
        for j in range(1, rows.shape[1], 2):
            gap += rows[first, j] * rows[second, j + 1] - rows[first, j + 1] * rows[second, j]
        p = 1 / (1 + math.exp(-ALPHA * gap))
        if scored:
            loss += loss_of(p, y[i])
        if first == second:
            continue
        rows[first, 0] += eta1 * (y[i] - p)
        rows[second, 0] -= eta1 * (y[i] - p)
        step = eta2 * (y[i] - p)
        for j in range(1, rows.shape[1], 2):
            a0, a1, b0, b1 = (
                rows[first, j],
                rows[first, j + 1],
                rows[second, j],
                rows[second, j + 1],
            )
            rows[first, j], rows[first, j + 1] = a0 + step * b1, a1 - step * b0
            rows[second, j], rows[second, j + 1] = b0 - step * a1, b1 + step * a0
    return rows, loss / len(y)


@jit
def classic(a, b, y, start):
    return _classic(a, b, y, start, 16.0, 0.1, False)[0]


def classic_start(players, k, seed=0):
    rows = np.random.default_rng(seed).uniform(-10, 10, (players, 1 + 2 * k))
    rows[:, 0] = 1500
    return rows


@numba.njit(cache=True, parallel=True, error_model="numpy")
def elo_sweep(a, b, y, players, k_factors):
    losses = np.empty(len(k_factors))
    for i in numba.prange(len(k_factors)):
        losses[i] = _elo(a, b, y, players, k_factors[i], True)[1]
    return losses


@numba.njit(cache=True, parallel=True, error_model="numpy")
def classic_sweep(a, b, y, starts, eta1, eta2, truth):
    """The loss of each setting, and its squared error against a matrix of true probabilities."""
    results = np.zeros((len(eta1), 2))
    for i in numba.prange(len(eta1)):
        rows, results[i, 0] = _classic(a, b, y, starts[i % len(starts)], eta1[i], eta2[i], True)
        for first in range(len(truth)):
            for second in range(len(truth)):
                gap = rows[first, 0] - rows[second, 0]
                for j in range(1, rows.shape[1], 2):
                    gap += (
                        rows[first, j] * rows[second, j + 1] - rows[first, j + 1] * rows[second, j]
                    )
                miss = 1 / (1 + math.exp(-ALPHA * gap)) - truth[first, second]
                results[i, 1] += miss * miss / truth.size
    return results


@jit
def _glicko_balance(x, start, delta2, spread, tau):
    e = math.exp(x)
    return e * (delta2 - spread - e) / (2 * (spread + e) ** 2) - (x - start) / tau**2


@jit
def _glicko_step(mean, deviation, volatility, other_mean, other_deviation, y, tau):
    g = 1 / math.sqrt(1 + 3 * other_deviation**2 / math.pi**2)
    expected = 1 / (1 + math.exp(-g * (mean - other_mean)))
    v = 1 / (g * g * expected * (1 - expected))
    delta2, spread = (v * g * (y - expected)) ** 2, deviation**2 + v
    low = start = math.log(volatility**2)
    high = math.log(delta2 - spread) if delta2 > spread else start - tau
    f_high = _glicko_balance(high, start, delta2, spread, tau)
    while delta2 <= spread and f_high < 0:
        high -= tau
        f_high = _glicko_balance(high, start, delta2, spread, tau)
    f_low = _glicko_balance(low, start, delta2, spread, tau)
    while abs(high - low) > 1e-6:
        x = low + (low - high) * f_low / (f_high - f_low)
        f_x = _glicko_balance(x, start, delta2, spread, tau)
        low, f_low = (high, f_high) if f_x * f_high <= 0 else (low, f_low / 2)
        high, f_high = x, f_x
    volatility = math.exp(low / 2)
    variance = 1 / (1 / (deviation**2 + volatility**2) + 1 / v)
    return mean + variance * g * (y - expected), math.sqrt(variance), volatility


@jit
def glicko2(a, b, y, players, tau=0.5):
    rows = np.empty((players, 3))
    rows[:, 0], rows[:, 1], rows[:, 2] = 0, 350 * ALPHA, 0.06
    for i in range(len(y)):
        ma, da, va = rows[a[i], 0], rows[a[i], 1], rows[a[i], 2]
        mb, db, vb = rows[b[i], 0], rows[b[i], 1], rows[b[i], 2]
        rows[a[i], 0], rows[a[i], 1], rows[a[i], 2] = _glicko_step(ma, da, va, mb, db, y[i], tau)
        rows[b[i], 0], rows[b[i], 1], rows[b[i], 2] = _glicko_step(
            mb, db, vb, ma, da, 1 - y[i], tau
        )
    return rows


def encode(table):
    """Both columns of names through one dictionary."""
    both = pa.chunked_array([*table["a"].chunks, *table["b"].chunks]).dictionary_encode()
    codes = np.concatenate([chunk.indices.to_numpy() for chunk in both.chunks])
    return codes[: len(table)], codes[len(table) :], len(both.chunks[-1].dictionary)


def elo_of_table(table, score=None):
    a, b, players = encode(table)
    return elo(a, b, table["score"].to_numpy() if score is None else score, players)


def assert_same_ratings(model, ratings):
    """A baseline numbers its players in its own way, and may keep rows for some who never play."""
    ours = np.pad(model.ratings_, (0, len(ratings) - model.n_players_), constant_values=1500)
    np.testing.assert_allclose(np.sort(ours), np.sort(ratings), atol=1e-6)


def gauss_hermite(gaps, slope, spread, nodes):
    """The Elo curve averaged over a normal gap, in slices that stay in cache."""
    points, weights = np.polynomial.hermite_e.hermegauss(nodes)
    offsets, weights = -ALPHA * spread * points[:, None], weights / weights.sum()
    expected = np.empty(len(gaps))
    for start in range(0, len(gaps), 4096):
        logits = offsets - ALPHA * slope * gaps[start : start + 4096]
        expected[start : start + 4096] = weights @ (1 / (1 + np.exp(logits)))
    return expected


def seasons(pairs, chances, deviations, count, block=2000):
    """The chance of each place, in NumPy: single precision, and blocks that stay in cache."""
    rng, (a, b), size = np.random.default_rng(0), pairs.T, len(deviations)
    win, draw, loss = chances.T.astype(np.float32)
    roots, nu = np.sqrt(win / loss), draw / np.sqrt(win * loss)
    at_home, away = np.eye(size, dtype=np.float32)[pairs.T]
    places, finals = np.zeros(size * size), []
    for _ in range(count // block):
        errors = rng.standard_normal((block, size), np.float32) * deviations.astype(np.float32)
        strength = np.exp(errors / 2)
        u = roots * strength[:, a] / strength[:, b]
        unbeaten = u * (u + nu)
        luck = rng.random(u.shape, np.float32) * (unbeaten + 1)
        won, lost = (luck < u * u).astype(np.float32), (luck >= unbeaten).astype(np.float32)
        points = won @ (2 * at_home - away) + lost @ (2 * away - at_home)
        order = np.argsort(rng.random(points.shape, np.float32) / 2 - points, axis=1)
        places += np.bincount((order * size + np.arange(size)).ravel(), minlength=size * size)
        finals.append(points)
    return places.reshape(size, size) / count, np.quantile(np.vstack(finals), [0.05, 0.95], axis=0)
