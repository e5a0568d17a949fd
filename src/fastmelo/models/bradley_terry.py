"""The order-free fit of the Elo curve."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.special import expit

from fastmelo.arrays import Array, Codes, Floats
from fastmelo.errors import a_few, warn
from fastmelo.games.batch import HOME, Batch
from fastmelo.io.stream import open_log
from fastmelo.models.base import PlayerModel
from fastmelo.models.estimator import PER_POINT, Snapshot, advantage_of, real
from fastmelo.models.roster import Newcomers, Roster
from fastmelo.models.rule import DEFAULT_RATING
from fastmelo.models.solver import Objective, Solution
from fastmelo.models.totals import PairCounter, Totals, at_home


@dataclass(frozen=True)
class Fit:
    roster: Roster
    solution: Solution
    deviations: Floats
    components: Codes
    facts: dict[str, Any]  # games, dated, skipped, and whatever a subclass adds


class BradleyTerry(PlayerModel):
    """The ratings that best explain all the games at once, for players who do not change.

    Ratings are on the Elo scale, with mean 1500. `components_` numbers the groups of players
    that are linked by games; ratings cannot be compared across groups, and a warning says so.

    Parameters
    ----------
    l2 : float
        The precision of a Gaussian prior on each rating, in logits. It keeps an unbeaten player
        finite.
    advantage : float or "auto"
        As for `MElo`.
    """

    _has_deviations = True
    _uses_folds = False
    _fit: Fit | None = None

    def __init__(self, l2: float = 0.25, advantage: float | str = "auto") -> None:
        self.l2 = l2
        self.advantage = advantage

    def fit(self, X: Any, y: Any = None, **options: Any) -> Self:
        self._check()
        log = open_log(X, y, options, unused=("margin", "season", "rating_a", "rating_b"))
        counter = PairCounter(self._uses_folds)
        totals = counter.count(log.batches())
        solution, facts = self._solve(totals)
        objective = self.objective(totals)
        links = objective.matrix(objective.totals.games).tocsr()
        links.eliminate_zeros()
        count, components = connected_components(links, directed=False)
        if count > 1:
            apart = np.flatnonzero(components != np.bincount(components).argmax())
            names = a_few(counter.roster.text(apart).strings())
            warn(
                f"the players fall into {count:,} groups that never meet, and ratings compare only"
                f" within one; outside the largest are {names}"
            )
        facts |= {"games": counter.games, "dated": counter.dated, "skipped": log.skipped}
        deviations = objective.deviations(solution)
        self._fit = Fit(counter.roster, solution.centred(), deviations, components, facts)
        return self

    @property
    def n_games_(self) -> int:
        return int(self._fitted().facts["games"])

    @property
    def skipped_(self) -> dict[str, int]:
        return dict(self._fitted().facts["skipped"])

    @property
    def advantage_(self) -> float:
        """The first player's advantage in rating points, given or learned."""
        return self._fitted().solution.advantage / PER_POINT

    @property
    def components_(self) -> Codes:
        return self._fitted().components.copy()

    def _check(self) -> None:
        real("l2", self.l2, 0), advantage_of(self.advantage)

    def objective(self, totals: Totals, vector_l2: float = 1) -> Objective:
        """What the fit minimises."""
        return Objective(totals, self.l2, vector_l2, advantage_of(self.advantage) * PER_POINT)

    def _solve(self, totals: Totals) -> tuple[Solution, dict[str, Any]]:
        return self.objective(totals).solve(), {}

    def _fitted(self) -> Fit:
        if self._fit is None:
            raise self._not_fitted()
        return self._fit

    def _has_state(self) -> bool:
        return self._fit is not None

    @property
    def _roster(self) -> Roster:
        return self._fitted().roster

    @property
    def _dated(self) -> bool | None:
        dated: bool | None = self._fitted().facts["dated"]
        return dated

    def _standings(self, numbers: Codes) -> Floats:
        fit = self._fitted()
        ratings = DEFAULT_RATING + fit.solution.ratings[numbers] / PER_POINT
        return np.column_stack((ratings, fit.deviations[numbers] / PER_POINT))

    def _expected(self, batch: Batch, a: Codes, b: Codes, strangers: Newcomers) -> Floats:
        solution = self._fitted().solution
        if count := len(strangers.places):
            vectors = np.pad(solution.vectors, ((0, count), (0, 0)))
            solution = Solution(np.pad(solution.ratings, (0, count)), vectors, solution.advantage)
        home = at_home(batch.columns.get("neutral", np.array(HOME)))
        expected: Floats = expit(solution.logits(a, b, home))
        return expected

    def _snapshot(self) -> Snapshot:
        fit = self._fitted()
        return fit.facts | {"advantage": fit.solution.advantage}, fit.roster.snapshot() | {
            "ratings": fit.solution.ratings,
            "vectors": fit.solution.vectors,
            "deviations": fit.deviations,
            "components": fit.components,
        }

    def _restore(self, values: dict[str, Any], arrays: dict[str, Array]) -> None:
        roster = Roster.restore(arrays)
        parts = [arrays[name].copy() for name in ("ratings", "vectors", "deviations", "components")]
        if any(len(part) != roster.size for part in parts):
            raise ValueError("the arrays do not have a row for each player")
        solution = Solution(parts[0], parts[1], values["advantage"])
        self._fit = Fit(roster, solution, parts[2], parts[3], values)
