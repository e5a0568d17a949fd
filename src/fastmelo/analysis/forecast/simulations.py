"""Playing many seasons or knockouts at once. Arrays have a row for each player or slot."""

import numpy as np

from fastmelo.arrays import Array, Floats

_SURE = 1e-9  # no chance is nearer than this to 0 or 1, so that odds fit in single precision
_BYE = 1e3  # logits by which a bye is worse than anyone


def _unshrunk(logits: Floats, variances: Floats) -> Floats:
    """Predictions are already averaged over the skills that are about to be drawn."""
    return np.asarray(logits * np.sqrt(1 + np.pi / 8 * variances))


class Season:
    """A win, a draw and a loss stand as u² to `nu`·u to 1, so that skills only multiply u."""

    def __init__(
        self, pairs: Array, chances: Floats, variances: Floats, start: Floats, awards: Floats
    ) -> None:
        win, loss = np.maximum(chances[:, ::2].T, _SURE)
        nu = chances[:, 1] / np.sqrt(win * loss)
        roots = np.exp(
            _unshrunk(np.log(win / loss), variances[pairs].sum(axis=1)).clip(-40, 40) / 2
        )
        self._games = list(zip(*pairs.T.tolist(), roots.tolist(), nu.tolist(), strict=True))
        # A skill is on the scale of the expected score, which draws hold nearer to a half.
        stretch = 1 + float(np.median(nu)) / 2 if len(nu) else 1
        self._deviations = (np.sqrt(variances) * stretch / 2).astype(np.float32)[:, None]
        self.start, self._awards, self.places = start, awards, np.arange(1, len(start) + 1)

    def run(self, rng: np.random.Generator, count: int) -> tuple[Array, Array]:
        """How often each player takes each place, and its final points in each season."""
        size = len(self.start)
        errors = self._deviations * rng.standard_normal((size, count), np.float32)
        strength = np.exp(errors.clip(-10, 10))
        wins, losses = np.zeros((2, size, count), np.int32)
        games = np.zeros((size, 1))
        for a, b, root, nu in self._games:
            u = strength[a] / strength[b]
            u *= root
            unbeaten = (u + nu) * u
            luck = rng.random(count, np.float32)
            luck *= unbeaten + 1
            won, lost = luck < u * u, luck >= unbeaten
            wins[a] += won
            losses[b] += won
            wins[b] += lost
            losses[a] += lost
            games[[a, b]] += 1
        win, draw, loss = self._awards
        final = (self.start[:, None] + draw * games) + (win - draw) * wins + (loss - draw) * losses
        # Lots are far below any real gap in points, and above the rounding of their sums.
        lots = rng.random((count, size)) * (1e-6 * max(np.abs(self._awards).max(), 1e-3))
        cells = np.argsort(lots - final.T, axis=1) * size + np.arange(size)
        placed = np.bincount(cells.ravel(), minlength=size * size).reshape(size, size)
        return placed, final.astype(np.float32)


class Knockout:
    def __init__(self, expected: Floats, variances: Floats, byes: Array) -> None:
        expected = expected.clip(_SURE, 1 - _SURE)
        logits = _unshrunk(np.log(expected / (1 - expected)), variances[:, None] + variances)
        self._logits = logits - _BYE * (byes[:, None].astype(int) - byes)
        self._deviations = np.sqrt(variances)[:, None]
        self.places = np.append(1, 2 ** np.arange(len(byes).bit_length() - 1) + 1)

    def run(self, rng: np.random.Generator, count: int) -> tuple[Array, Array]:
        """How often each player takes each place, and no points."""
        size = len(self._logits)
        errors = self._deviations * rng.standard_normal((size, count))
        left, reached = np.repeat(np.arange(size)[:, None], count, axis=1), [np.full(size, count)]
        while len(left) > 1:
            gaps = self._logits[left[::2], left[1::2]] + (errors[::2] - errors[1::2])
            won = rng.logistic(size=gaps.shape) < gaps
            left, errors = (np.where(won, both[::2], both[1::2]) for both in (left, errors))
            reached.append(np.bincount(left.ravel(), minlength=size))
        return np.diff(np.transpose(reached[::-1]), prepend=0), np.empty(0)
