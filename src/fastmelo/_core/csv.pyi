import numpy as np
from numpy.typing import NDArray

from fastmelo._core.text import Text

def scan_csv(
    block: NDArray[np.uint8],
    final: bool,
    stop: int,
    *,
    delimiter: int,
    wanted: NDArray[np.int32],
    required: int,
    fields: int,
    result: int,
    header: bytes,
) -> tuple[list[Text], NDArray[np.int32], NDArray[np.int32] | None, int, int]: ...
