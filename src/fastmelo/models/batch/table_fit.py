"""The fitted state of a model whose players do not change."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit

from fastmelo.arrays import Array, Codes, Floats
from fastmelo.errors import LogError, quoted
from fastmelo.games.batch import Batch, Newcomers
from fastmelo.games.fields import HOME
from fastmelo.models.batch.base import BatchFit, in_points
from fastmelo.models.batch.covariance import Covariance
from fastmelo.models.batch.cyclic import Solution
from fastmelo.models.batch.pair_totals import at_home, covariates_of
from fastmelo.models.storage.saved import Saved


@dataclass(frozen=True)
class TableFit(BatchFit):
    ratings: Floats
    vectors: Floats
    covariance: Covariance  # of the ratings
    anchored: Array  # whether each player's group has an anchor
    covariates: list[str]
    effects: Floats  # a row for each covariate: its coefficient, and that one's deviation
    cycle_gain: float

    def estimates(self, numbers: Codes) -> Floats:
        chosen = Covariance(self.covariance.own[numbers], self.covariance.factor[numbers])
        return in_points(self.ratings[numbers], np.sqrt(chosen.variances()))

    def expect(
        self,
        batch: Batch,
        a: Codes,
        b: Codes,
        strangers: Newcomers,
        draws: Floats | None = None,
        estimates: Floats | None = None,
    ) -> Floats:
        ratings, vectors = self.ratings, self.vectors
        if count := strangers.size:  # a stranger is anyone from the field
            ratings = np.pad(ratings, (0, count), constant_values=ratings.mean())
            vectors = np.pad(vectors, ((0, count), (0, 0)))
        if estimates is not None:
            known = np.sqrt(self.covariance.variances())
            deviations = np.pad(known, (0, count), constant_values=self.ratings.std())
            estimates[:] = in_points(ratings, deviations)[np.column_stack((a, b))]
        home = at_home(batch.columns.get("neutral", np.array(HOME)))
        logits = Solution(ratings, vectors, self.advantage).logits(a, b, home)
        given = covariates_of(batch.columns)
        for name, (effect, _) in zip(self.covariates, self.effects, strict=True):
            if not np.isfinite(values := given.get(name, 0)).all():
                raise LogError(f"the covariate {quoted(name)} is not a number in every row")
            logits += effect * values
        return np.asarray(expit(logits))

    def snapshot(self) -> dict[str, Any]:
        names = "ratings", "vectors", "anchored", "covariates", "effects", "cycle_gain"
        sizes = {"planes": self.vectors.shape[1] // 2, "factors": self.covariance.factor.shape[1]}
        own = {"own_variances": self.covariance.own, "factor": self.covariance.factor}
        return super().snapshot() | {name: getattr(self, name) for name in names} | sizes | own

    @classmethod
    def restore(cls, saved: Saved) -> "TableFit":
        size, covariates = saved.value("players", int), saved.value("covariates", list)
        factor = saved.array("factor", np.float32, size, saved.value("factors", int))
        return cls(
            **cls.saved_facts(saved),
            ratings=saved.array("ratings", float, size),
            vectors=saved.array("vectors", float, size, 2 * saved.value("planes", int)),
            covariance=Covariance(saved.array("own_variances", float, size), factor),
            anchored=saved.array("anchored", bool, size),
            covariates=covariates,
            effects=saved.array("effects", float, len(covariates), 2),
            cycle_gain=saved.value("cycle_gain", float),
        )
