from typing import Any

import numpy as np
from numpy.typing import NDArray

class Engine:
    width: int
    def __init__(
        self, kind: str, settings: dict[str, Any], memory: NDArray[np.float64] | None = None
    ) -> None: ...
    @property
    def shared(self) -> NDArray[np.float64]: ...
    @property
    def log_loss(self) -> float: ...
    def summary(self) -> dict[str, Any]: ...
    def bind(self, rows: NDArray[np.float64]) -> None: ...
    def start(
        self, rows: NDArray[np.int32], numbers: NDArray[np.int32], ratings: NDArray[np.float64]
    ) -> None: ...
    def play(
        self,
        a: NDArray[np.int32],
        b: NDArray[np.int32],
        columns: dict[str, Any],
        expected: NDArray[np.float64] | None = None,
        standings: NDArray[np.float64] | None = None,
    ) -> int: ...
    def expect(
        self,
        a: NDArray[np.int32],
        b: NDArray[np.int32],
        columns: dict[str, Any],
        expected: NDArray[np.float64],
        standings: NDArray[np.float64] | None = None,
    ) -> None: ...
    def show(self, numbers: NDArray[np.int32], columns: dict[str, Any]) -> NDArray[np.float64]: ...
