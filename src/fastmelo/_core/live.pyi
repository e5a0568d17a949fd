import numpy as np
from numpy.typing import NDArray

from fastmelo._core.names import NameTable
from fastmelo._core.replay import Engine

class Live:
    waiting: int
    def __init__(
        self,
        engine: Engine,
        names: NameTable,
        counts: NDArray[np.uint32],
        last_played: NDArray[np.float64],
    ) -> None: ...
    def bind(self, counts: NDArray[np.uint32], last_played: NDArray[np.float64]) -> None: ...
    @property
    def full(self) -> bool: ...
    def collect(self) -> NDArray[np.float64]: ...
    def number(self, player: object) -> int: ...
    def expect(
        self, a: object, b: object, neutral: object, details: tuple[float, ...]
    ) -> float | None: ...
    def update(
        self, a: object, b: object, score: object, neutral: object, details: tuple[float, ...]
    ) -> float | None: ...
