import numpy as np
from numpy.typing import NDArray

def average(means: NDArray[np.float64], spreads: NDArray[np.float64]) -> NDArray[np.float64]: ...
def interpolate(
    cubics: NDArray[np.float64],
    first: NDArray[np.float64],
    second: NDArray[np.float64],
    scale: float,
    shift: float,
    limit: float,
    out: NDArray[np.float64],
) -> None: ...
