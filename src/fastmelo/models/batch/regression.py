"""A log's totals, posed as a problem for the solver: its priors, its features and its anchors."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from scipy import sparse

from fastmelo._core.batch.design import Design
from fastmelo.arrays import Array, Codes, Floats
from fastmelo.errors import LogError, quoted
from fastmelo.models.batch.pair_totals import Totals
from fastmelo.models.batch.solver import Problem

MIN_L2 = 1e-10  # with l2=0, still enough to pin the mean and keep an unbeaten player finite
FAINT_L2 = 1 / 30**2  # an sd of 30 logits, which leaves even a long ladder its span
FEATURE_L2 = 1e-3  # too faint to matter, unless a feature alone decides the games
PRIOR_DRAWS = 1.0  # that each player brings; with those of its opponents, about two in all


def _padded(totals: Totals, l2: float | str) -> tuple[Floats, Floats]:
    """Each entry's games and points, with the drawn games that the default prior adds.

    Those tie a player to the ones that it met, where a pull to the mean would crush a ladder.
    """
    if not isinstance(l2, str):
        return totals.games, totals.points
    pairs = Design(totals.a, totals.b, np.empty((len(totals.a), 0)), totals.players)
    return pairs.padded(totals.games, totals.points, PRIOR_DRAWS)


def _pull_of(l2: float | str) -> float:
    return FAINT_L2 if isinstance(l2, str) else max(l2, MIN_L2)


class Levels:
    """What ratings are measured from in each group of linked players: its anchors, or its mean."""

    def __init__(self, components: Codes, anchors: Mapping[int, float]) -> None:
        self.components = components
        self._anchored = np.fromiter(anchors, np.intp, len(anchors))
        self._given = np.zeros(len(components))
        self._given[self._anchored] = list(anchors.values())
        self._anchors = np.bincount(components[self._anchored], minlength=components.max() + 1)
        self.anchored: Array = self._anchors[components] > 0
        counted = 1.0 - self.anchored
        counted[self._anchored] = 1
        self.shares: Floats = counted / np.bincount(components, counted)[components]
        self._means = sparse.csr_array((self.shares, (components, np.arange(len(components)))))

    @property
    def fixed(self) -> Array:
        """The anchors that bind the fit. One alone only moves its group's level."""
        return np.asarray(self._anchored[self._anchors[self.components[self._anchored]] > 1])

    def reference(self, ratings: Floats) -> Floats:
        """For each player, in each column if there are several."""
        return np.asarray(self._means @ ratings)[self.components]

    def pushes(self, forces: Floats, weights: Floats) -> Floats:
        """Each player's part, by weight, of the sum of these on its group, unless that is fixed."""
        free = self._anchors[self.components] < 2
        parts = free * weights / np.bincount(self.components, weights)[self.components]
        sums = sparse.csr_array((np.ones(len(free)), (self.components, np.arange(len(free)))))
        return np.asarray(parts[:, None] * np.asarray(sums @ forces)[self.components])

    def placed(self, ratings: Floats) -> Floats:
        """In logits above the default rating. Several columns become as many rows."""
        return np.asarray((ratings - self.reference(ratings)).T + self.reference(self._given))

    def wanted(self, ratings: Floats) -> Floats:
        """The anchors' given ratings, moved to the level of these."""
        return self._given - self.reference(self._given) + self.reference(ratings)


class Regression:
    """The parameters are the ratings, then the advantage if it has a column, then the covariates.

    `advantage` is in logits, or NaN if it is to be learned. `offsets` add to each entry's logit.
    """

    def __init__(
        self,
        totals: Totals,
        levels: Levels,
        l2: float | str,
        advantage: float,
        offsets: Floats | None = None,
    ) -> None:
        self.totals, self.levels = totals, levels
        learns = math.isnan(advantage)
        self.has_advantage = totals.sided if learns else advantage != 0
        columns = [totals.home] if self.has_advantage else []
        given = {0: advantage} if self.has_advantage and not learns else {}
        # Covariates are brought to one size, so that their units do not matter to the prior.
        self.scales = np.array([_size_of(*covariate) for covariate in totals.covariates.items()])
        columns += map(np.divide, totals.covariates.values(), self.scales, strict=True)
        if offsets is not None:
            given[len(columns)] = 1
            columns.append(offsets)
        features = np.column_stack(columns) if columns else np.empty((len(totals.a), 0))
        design = Design(totals.a, totals.b, features, totals.players)
        self.start, fixed = np.zeros(design.size), totals.players + np.array([*given], np.intp)
        self.start[fixed] = list(given.values())
        pull = np.repeat([_pull_of(l2), FEATURE_L2], [totals.players, design.width])
        self.problem = Problem(design, *_padded(totals, l2), pull, fixed)

    def solve(self, tolerance: float = 0) -> Floats:
        """The ratings in the result are yet to be `levels.placed`."""
        point = self.problem.solve(self.start.copy(), tolerance)
        if len(fixed := self.levels.fixed):
            point[fixed] = self.levels.wanted(point[: self.totals.players])[fixed]
            self.problem = replace(self.problem, fixed=np.union1d(self.problem.fixed, fixed))
            point = self.problem.solve(point, tolerance)
        return point

    def effects(self, features: Floats) -> tuple[float, Floats]:
        """From values for the features to the advantage's, and the covariates' in their units."""
        first = int(self.has_advantage)
        return float(features[:first].sum()), features[first:][: len(self.scales)] / self.scales


def _size_of(name: str, values: Floats) -> float:
    if missing := np.count_nonzero(~np.isfinite(values)):
        raise LogError(
            f"the covariate {quoted(name)} is not a number in {missing:,} games; fill those in,"
            " with 0 where it favours neither player"
        )
    if not (largest := float(np.abs(values).max())):
        raise LogError(f"the covariate {quoted(name)} is 0 in every game; leave it out")
    return largest * math.sqrt(np.square(values / largest).mean())
