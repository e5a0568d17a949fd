"""Times arena-rank on a Parquet file of battles. It pins NumPy, so it has its own environment."""

import sys
import time

import pandas as pd
from arena_rank.models.contextual_bradley_terry import ContextualBradleyTerry
from arena_rank.utils.data_utils import ContextualPairDataset


def seconds_to_rate(battles, covariates):
    started = time.perf_counter()
    data = ContextualPairDataset.from_pandas(battles, covariates, reweighted=False)
    model = ContextualBradleyTerry(len(data.competitors), len(covariates))
    float(model.compute_ratings_and_cis(data)["rating_upper"][0])  # JAX works until it is asked
    return time.perf_counter() - started


if __name__ == "__main__":
    frame = pd.read_parquet(sys.argv[1])
    print(min(seconds_to_rate(frame, sys.argv[2:]) for _ in range(3)))  # the first one compiles
