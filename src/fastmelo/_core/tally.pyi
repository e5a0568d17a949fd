import numpy as np
from numpy.typing import NDArray

def renumber(
    a: NDArray[np.int32], b: NDArray[np.int32], numbers: NDArray[np.int32], count: int
) -> tuple[NDArray[np.int32], NDArray[np.int32], NDArray[np.intp]]: ...
def count_games(
    a: NDArray[np.int32],
    b: NDArray[np.int32],
    score: NDArray[np.float64],
    time: NDArray[np.float64] | None,
    counts: NDArray[np.uint32],
    last_played: NDArray[np.float64],
) -> None: ...
def invert(numbers: NDArray[np.int32], count: int) -> NDArray[np.int32]: ...
