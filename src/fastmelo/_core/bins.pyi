import numpy as np
from numpy.typing import NDArray

def bin_ratings(
    first: NDArray[np.float64],
    second: NDArray[np.float64],
    score: NDArray[np.float64],
    weight: NDArray[np.float64] | None,
    neutral: NDArray[np.uint8] | None,
    level_step: float,
    bins: NDArray[np.float64],
    moments: NDArray[np.float64],
) -> int: ...
