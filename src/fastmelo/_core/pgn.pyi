import numpy as np
from numpy.typing import NDArray

from fastmelo._core.text import Text

def scan_pgn(
    block: NDArray[np.uint8], final: bool, stop: int, *, tags: list[bytes]
) -> tuple[list[Text], NDArray[np.int32], NDArray[np.int32] | None, int, int]: ...
