"""Bradley-Terry with a rating for each player and day, joined by a random walk (Coulom 2008)."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.special import logit

from fastmelo._core.batch import chains
from fastmelo._core.batch.design import Design
from fastmelo.arrays import Array, Floats
from fastmelo.models.batch.covariance import Noise, sampled_covariance
from fastmelo.models.batch.curves import tempered
from fastmelo.models.batch.eras import era_levels
from fastmelo.models.batch.regression import Regression
from fastmelo.models.batch.solver import Problem
from fastmelo.models.blas import one_blas_thread

_STIFFEST = 1e-9  # the variance of a link with no drift; smaller, rounding would show
_LEAST_NOISE = 0.1  # a log of nothing but draws still does not fix a rating exactly
_FINE, _ROUGH = 1e-7, 1e-5  # gains in log loss a game that are not worth a step
_FIRST_TRIED = 1.0  # the variance over a typical career; sports are within a few times of it
_FACTOR, _MOST_STEPS = 3.0, 9  # between the drifts tried, and how far from the first they go
_WORTH_A_STEP = 0.05  # in total log loss
_SAMPLES = 16  # of what is inherited, which is little beside a node's own variance
_NUDGE = 1e-5  # for a derivative: the square root of the precision that is left


class Drifting:
    """`still` is the same log with one rating a player, whose features and priors are shared."""

    def __init__(self, still: Regression, ticks: Floats, timed: bool) -> None:
        self.still, totals, plain = still, still.totals, still.problem
        a, b, self.starts, self.ticks = chains.number_nodes(
            totals.a, totals.b, ticks, totals.players
        )
        self.nodes = nodes = len(self.ticks)
        design = Design(a, b, plain.design.features, nodes)
        pull = np.zeros(design.size)
        pull[self.starts[:-1]], pull[nodes:] = np.split(plain.pull, [totals.players])
        self.problem = Problem(
            design, plain.games, plain.points, pull, plain.fixed + nodes - totals.players
        )
        self._timed = timed
        # Draws make results less noisy than the Elo curve supposes, so each game says more.
        drawn = 4 * totals.columns["drawn"].sum() / max(totals.games.sum(), 1e-300)
        self._noise = max(1 - float(drawn), _LEAST_NOISE)
        self.point = np.append(np.zeros(nodes), still.start[totals.players :])

    @one_blas_thread()
    def solve(self, drift: float, report: Callable[[float], None]) -> float:
        """Fit the curves; a drift of NaN is chosen first. Returns the drift."""
        if math.isnan(drift):
            drift = self._choose(lambda done: report(0.7 * done))
            self._fit(drift, _FINE, lambda done: report(0.7 + 0.3 * done))
        else:
            self._fit(drift, _FINE, report)
        return drift

    def ratings(self, drift: float) -> Floats:
        """Of the nodes. The players of each group have a mean of 0 over their careers."""
        ratings, sizes = self.point[: self.nodes], np.diff(self.starts)
        ratings = ratings + era_levels(ratings, self.ticks, self.starts, drift * self._careers())
        means = np.add.reduceat(ratings, self.starts[:-1]) / sizes
        ratings -= self.still.levels.reference(means).repeat(sizes)
        return ratings

    def assess(self) -> tuple[Array, Floats, float]:
        """The variances of the nodes and of the features, and the games' mean log loss.

        A node's is the sandwich within its player's chain, plus what the player as a whole
        inherits from its opponents.
        """
        noise = Noise(self.still.totals, self.problem, self.point)
        size, sizes = self.still.totals.players, np.diff(self.starts)
        whole = noise.by_player(np.append(self.starts[:-1], np.arange(self.nodes, len(self.point))))
        own, shown, mean_loss = noise.information.copy(), noise.shown.copy(), noise.mean_loss
        if noise.groups is not None:  # games that go together widen a player's whole curve alike
            shown[: self.nodes] = (whole.shown / whole.information)[:size].repeat(sizes)
            shown *= own
        del noise
        # The sandwich's diagonal is the rate at which the inverse's falls as G is added.
        shown *= _NUDGE
        shown += own
        own = _inverted(self._links, own)
        own -= _inverted(self._links * (1 + _NUDGE * self._noise), shown)
        variances = np.maximum(own[: self.nodes], 0, dtype=np.float32) / np.float32(_NUDGE)
        del own, shown
        sampled = sampled_covariance(self.still, whole, _SAMPLES)
        variances += (sampled.variances() - sampled.own)[:size].astype(np.float32).repeat(sizes)
        return variances, sampled.variances()[size:], mean_loss

    def _gaps(self) -> Floats:
        """From each parameter to the next; infinite where they are not linked."""
        gaps = np.full(self.problem.design.size, np.inf)
        gaps[: self.nodes - 1] = np.diff(self.ticks) if self._timed else 1
        gaps[self.starts[1:] - 1] = np.inf
        return gaps

    def _fit(
        self, drift: float, tolerance: float, report: Callable[[float], None] | None = None
    ) -> None:
        self._links = links = self._gaps()
        links *= max(drift, 1e-300)
        np.divide(self._noise, np.maximum(links, _STIFFEST, out=links), out=links)
        self.problem = replace(self.problem, links=links)
        self.problem.solve(self.point, tolerance * self.problem.design.entries, report)

    def _choose(self, report: Callable[[float], None]) -> float:
        """The drift with the least `_loss`: downhill, then by a parabola."""
        if not (career := np.average(self._careers(), weights=np.diff(self.starts))):
            return 0.0
        losses: dict[int, float] = {}

        def loss(step: int) -> float:
            if step not in losses:
                losses[step] = self._loss(_FIRST_TRIED / career * _FACTOR**step)
                report(1 - 0.7 ** len(losses))
            return losses[step]

        way = 1 if loss(0) > loss(1) else -1
        best = max(way, 0)
        while abs(best) < _MOST_STEPS and loss(best + way) < loss(best) - _WORTH_A_STEP:
            best += way
        below, here, above = loss(best - 1), loss(best), loss(best + 1)
        shift = (below - above) / max(2 * (below + above - 2 * here), 1e-300)
        return float(_FIRST_TRIED / career * _FACTOR ** (best + min(max(shift, -1), 1)))

    def _careers(self) -> Floats:
        """In the units of the drift."""
        if self._timed:
            return np.asarray(self.ticks[self.starts[1:] - 1] - self.ticks[self.starts[:-1]])
        return np.diff(self.starts) - 1.0

    def _loss(self, drift: float) -> float:
        """The sum of two log losses, since each alone errs, and in opposite directions.

        That of the whole log, by Laplace's approximation, sees only the drift that lasts. That of
        each game left out in turn takes a Swiss or a knockout pairing, which tells of earlier
        results, for a swing of form.
        """
        self._fit(drift, _ROUGH)
        value, _, pivots, _ = self.problem.slope(self.point)
        chains.factor(links := self._links, pivots)
        linked = np.log(links, out=np.zeros(len(links)), where=links > 0).sum()
        whole = value / self._noise - (np.log(pivots).sum() + linked) / 2
        chains.invert(links, pivots)
        return float(whole + self._left_out_loss(pivots) / self._noise)

    def _left_out_loss(self, variances: Floats) -> float:
        """By one Newton step back from the fit to all the games."""
        totals, design = self.still.totals, self.problem.design
        design.expect(self.point, p := np.empty(design.entries))
        told = totals.games * p * (1 - p)
        sides = (variances.take(side) for side in (design.a, design.b))
        doubt = np.add(*(own / np.maximum(1 - told * own, 1e-9) for own in sides))
        logits = logit(p.clip(1e-15, 1 - 1e-15)) + doubt * (totals.games * p - totals.points)
        logits = tempered(logits, self._noise * doubt)
        return float(totals.games @ np.logaddexp(0, logits) - totals.points @ logits)


def _inverted(links: Floats, own: Floats) -> Floats:
    """The diagonal of the chains' inverse, written over `own`."""
    chains.factor(links, own)
    chains.invert(links, own)
    return own
