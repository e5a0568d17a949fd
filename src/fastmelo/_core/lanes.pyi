import numpy as np
from numpy.typing import NDArray

WIDTH: int

class Schedule:
    def __init__(
        self,
        a: NDArray[np.int32],
        b: NDArray[np.int32],
        score: NDArray[np.float64],
        neutral: NDArray[np.uint8] | None,
        players: int,
    ) -> None: ...

def sweep_lanes(
    values: NDArray[np.float64],
    seeds: NDArray[np.uint64],
    *,
    k: int,
    games: Schedule,
    test: Schedule,
    ratings: NDArray[np.float64],
    imposed: NDArray[np.float64],
    imposed_at: int,
) -> NDArray[np.float64]: ...
