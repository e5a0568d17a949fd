"""Each rule in plain Python, written from its formulas and sharing no code with the kernels."""

import math
from collections import defaultdict

import numpy as np

ALPHA = math.log(10) / 400


def logistic(x):
    return 1 / (1 + math.exp(-x))


def rows_of(games):
    """(a, b, score, weight, 1 if the first player has the advantage) for each game."""
    weights = np.ones(len(games)) if games.weight is None else games.weight
    homes = np.ones(len(games)) if games.neutral is None else ~games.neutral
    names = games.players
    return zip(names[games.a], names[games.b], games.score, weights, homes, strict=True)


def elo(games, k_factor=lambda played, peak: 32, advantage=0, periods=None):
    ratings, pending, expected = defaultdict(lambda: 1500.0), defaultdict(float), []
    played, peak = defaultdict(int), defaultdict(lambda: 1500.0)

    def close():
        for player, change in pending.items():
            ratings[player] += change
            peak[player] = max(peak[player], ratings[player])
        pending.clear()

    for i, (a, b, y, weight, home) in enumerate(rows_of(games)):
        if periods is None or periods[i] != periods[i - 1]:
            close()
        expected.append(p := logistic(ALPHA * (ratings[a] - ratings[b] + advantage * home)))
        for player, sign in ((a, 1), (b, -1)) if a != b else ():
            pending[player] += sign * k_factor(played[player], peak[player]) * weight * (y - p)
            played[player] += 1
    close()
    return ratings, expected


def elo_of_contests(table, k_factor=32):
    """Ratings, and each row's expected share, from a row for each player in playing order."""
    ratings, shares = defaultdict(lambda: 1500.0), {}
    for _, game in table.groupby("game", sort=False):
        sides = [side for _, side in game.groupby("team")]
        means = [np.mean([ratings[player] for player in side.player]) for side in sides]
        for side, own in zip(sides, means, strict=True):
            others = [
                (s["rank"].min(), m) for s, m in zip(sides, means, strict=True) if s is not side
            ]
            score = np.mean([0.5 + np.sign(rank - side["rank"].min()) / 2 for rank, _ in others])
            expected = np.mean([logistic(ALPHA * (own - mean)) for _, mean in others])
            shares |= dict.fromkeys(side.index, expected)
            for player in side.player:
                ratings[player] += (
                    k_factor * 4 * len(others) / (len(sides) + 2) * (score - expected)
                )
    return ratings, [shares[row] for row in table.index]


def classic(games, start, eta1, eta2, l2=0, momentum=0, advantage=0):
    ratings, expected = defaultdict(lambda: 1500.0), []
    c = {player: np.array(vector) for player, vector in start.items()}
    m = {player: 0 * vector for player, vector in c.items()}
    omega = np.kron(np.eye(len(next(iter(c.values()))) // 2), [[0, 1], [-1, 0]])
    for a, b, y, weight, home in rows_of(games):
        gap = ratings[a] - ratings[b] + advantage * home + c[a] @ omega @ c[b]
        expected.append(p := logistic(ALPHA * gap))
        if a != b:
            delta = weight * (y - p)
            ratings[a] += eta1 * delta
            ratings[b] -= eta1 * delta
            m[a] = momentum * m[a] + delta * omega @ c[b] - l2 * c[a]
            m[b] = momentum * m[b] - delta * omega @ c[a] - l2 * c[b]
            c[a], c[b] = c[a] + eta2 * m[a], c[b] + eta2 * m[b]
    return ratings, c, expected


def _g(phi):
    return 1 / math.sqrt(1 + 3 * phi**2 / math.pi**2)


def glicko_step(player, results, tau):
    """One period of Glickman's steps 3 to 7; results are (opponent's mu, its phi, score)."""
    from scipy.optimize import brentq

    mu, phi, sigma = player
    terms = [(_g(dev), logistic(_g(dev) * (mu - mean)), y) for mean, dev, y in results]
    v = 1 / sum(g * g * e * (1 - e) for g, e, _ in terms)
    drive, start = sum(g * (y - e) for g, e, y in terms), math.log(sigma**2)

    def f(x):
        spread = phi**2 + v + math.exp(x)
        return math.exp(x) * ((v * drive) ** 2 - spread) / (2 * spread**2) - (x - start) / tau**2

    sigma = math.exp(brentq(f, start - 2, start + 2, xtol=1e-13) / 2)
    phi = 1 / math.sqrt(1 / (phi**2 + sigma**2) + 1 / v)
    return mu + phi**2 * drive, phi, sigma


def glicko2(games, tau=0.5, periods=None, periods_per_day=0.21436):
    """(mu, phi, sigma) by player. With no periods, each game is one for its two players."""
    players, results = defaultdict(lambda: (1500 * ALPHA, 350 * ALPHA, 0.06)), defaultdict(list)

    def close(idle_periods=0, others_idle=False):
        for name, (mu, phi, sigma) in players.items():
            idle = idle_periods + (others_idle and name not in results)
            if name in results:
                mu, phi, sigma = glicko_step((mu, phi, sigma), results[name], tau)
            players[name] = mu, min(math.sqrt(phi**2 + idle * sigma**2), 350 * ALPHA), sigma
        results.clear()

    days, last_day = games.time.astype("datetime64[s]").astype(float) / 86_400, {}

    def catch_up(names, day):
        for name in names:
            mu, phi, sigma = players[name]
            idle, last_day[name] = (day - last_day.get(name, day)) * periods_per_day, day
            players[name] = mu, min(math.sqrt(phi**2 + idle * sigma**2), 350 * ALPHA), sigma

    for i, (a, b, y, _, _) in enumerate(rows_of(games)):
        if periods is None:
            close()
            catch_up((a, b), days[i])
        elif i and periods[i] != periods[i - 1]:
            close(periods[i] - periods[i - 1] - 1, True)
        results[a].append((*players[b][:2], y))
        results[b].append((*players[a][:2], 1 - y))
    close()
    catch_up(list(last_day), days[-1])
    return players


class MEloPlayer:
    def __init__(self, vector):
        self.r, self.v = np.zeros(4), np.array([0.5, 8, 0.1, 4])
        self.c, self.w = np.array(vector), np.ones(len(vector))
        self.schedule, self.last = 0.0, None
        self.m, self.mv = np.zeros(4), np.array([8, 0.15, 1.5, 0.15])
        self.contexts = defaultdict(lambda: {"mean": 0, "var": 0.1, "margin": 0, "margin_var": 0.2})


class MarginFilters:
    def __init__(self):
        self.games, self.square, self.home, self.noise = 0, 0, 0, 0.8

    def features(self, a, b, steps):
        self.active = self.square > 0
        if not self.active:
            return np.zeros(4)
        for one, away in zip((a, b), steps, strict=True):
            kept = 1 / (1 + np.array([0, 0, 0.01, 0.13]) * away)
            drifted = one.mv + np.array([0.008, 0.0006, 0.014, 0.02]) * away
            one.m, one.mv = kept * one.m, np.minimum(kept**2 * drifted, 8)
        return 2 * (a.m - b.m) / np.sqrt(1 + a.mv + b.mv)

    def learn(self, a, b, margin, side, there):
        def misses():
            return np.clip(margin / self.square**0.5 - self.home * side - (a.m - b.m), -4, 4)

        self.games += 1
        square, rate = margin**2, 1 / (self.games + 20)
        if self.active:
            miss, square = misses()[2], min(square, 100 * self.square)
            self.home += rate * side * miss
            share = self.noise / (self.noise + a.mv[2] + b.mv[2])
            self.noise += rate * (miss**2 * share - self.noise)
        self.square += (square - self.square) / self.games
        if not self.active:
            return
        miss, total = misses(), self.noise + a.mv + b.mv
        if there:
            step = (miss[2] - there[0]["margin"] + there[1]["margin"]) / (
                total[2] + there[0]["margin_var"] + there[1]["margin_var"]
            )
            for row, sign in zip(there, (1, -1), strict=True):
                row["margin"] += sign * row["margin_var"] * step
                row["margin_var"] = 1 / (1 / row["margin_var"] + 1 / total[2])
        for one, sign in ((a, 1), (b, -1)):
            one.m, one.mv = one.m + sign * one.mv * miss / total, one.mv * (1 - one.mv / total)


def melo(games, start):
    """Pre-game predictions on a dated log with sides, from given starting vectors in logits."""
    players = {name: MEloPlayer(vector) for name, vector in start.items()}
    omega = np.kron(np.eye(len(next(iter(start.values()))) // 2), [[0, 1], [-1, 0]])
    beta = np.array([0.25] * 4 + [1] + [0] * 10)
    cov, by_margin = np.diag([0.1] * 4 + [0.2] + [0.1] * 6 + [0.2] * 4), MarginFilters()
    idles, held, first_has_lost, expected = [], [0.0, 0.0], False, []
    times = games.time.astype("datetime64[s]").astype(float)

    def shrink(variance):
        return 1 / np.sqrt(1 + np.pi / 8 * variance)

    details = zip(rows_of(games), times, games.margin, games.context, strict=True)
    for (first, second, y, _, home), now, margin, context in details:
        a, b = players[first], players[second]
        known = a.last is not None and b.last is not None
        away = [None if p.last is None else now - p.last for p in (a, b)]
        steps = [0 if t is None else t / np.mean(idles) if sum(idles) else 1 for t in away]
        va, vb = (
            np.minimum(p.v + np.array([0, 0, 0.0025, 0.04]) * e, 8)
            for p, e in zip((a, b), steps, strict=True)
        )
        cap = 100 * sum(idles) / np.count_nonzero(idles) if any(idles) else np.inf
        for time in (t for t in away if t is not None):
            shortest, *held = sorted([time, *held])
            idles.append(min(shortest, cap))
        g, ua, ub = shrink(va + vb), omega @ b.c, -omega @ a.c
        gc = shrink(a.w @ ua**2 + b.w @ ub**2)
        others = known * gc * (a.c @ ua), home * first_has_lost, g[3] * (a.schedule - b.schedule)
        there = [one.contexts[context] for one in (a, b)] if context else None
        local = [there[0][name] - there[1][name] if there else 0 for name in ("mean", "margin")]
        rust = va[3] / (1 + va[3]) - vb[3] / (1 + vb[3])
        x = [*g * (a.r - b.r), *others, 2 * (b.v[0] - a.v[0]), rust, local[0], 2 * local[1]]
        x = np.array([*x, *by_margin.features(a, b, steps)])
        expected.append(p := logistic(beta @ x))
        for one, other in ((a, b), (b, a)):
            one.schedule += max(one.v[1] / 8, 0.02) * (other.r[3] - one.schedule)
        pf, pc = (
            1 / (1 + np.exp(-x[:4] - beta[5] * x[5])),
            logistic(beta @ x + (1 - beta[4]) * x[4]),
        )
        for one, v, u, sign in ((a, va, ua, 1), (b, vb, ub, -1)):
            one.r, one.v = one.r + sign * v * g * (y - pf), v * (1 - v * g**2 * pf * (1 - pf))
            one.c = one.c + one.w * gc * u * (y - pc)
            one.w, one.last = one.w * (1 - one.w * (gc * u) ** 2 * pc * (1 - pc)) + 1e-5, now
        if not math.isnan(margin):
            by_margin.learn(a, b, np.sign(y - 0.5) * margin, x[5], there)
        alone = logistic(beta @ x + (1 - beta[9]) * x[9] - beta[10] * x[10])
        for row, sign in zip(there or (), (1, -1), strict=False):
            row["mean"] += sign * row["var"] * (y - alone)
            row["var"] = 1 / (1 / row["var"] + alone * (1 - alone))
        u, h = cov @ x, p * (1 - p)
        gain = 1 / (1 + h * x @ u)
        beta, cov = beta + gain * u * (y - p), cov - gain * h * np.outer(u, u)
        cov += np.diag(1e-6 * (cov.diagonal() < 0.1))
        first_has_lost = first_has_lost or y < 0.5
    return expected
