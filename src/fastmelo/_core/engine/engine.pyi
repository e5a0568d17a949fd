from typing import Any

import numpy as np

from fastmelo.arrays import Array, Codes, Floats

COLUMNS: tuple[str, ...]
CONTEXT_DTYPE: np.dtype[np.void]

class Engine:
    row_dtype: np.dtype[np.void]
    shared: Array
    rates_sides: bool
    def log_loss(self) -> float: ...
    def bind(self, rows: Floats) -> None: ...
    def bind_contexts(self, contexts: Floats) -> None: ...
    def start(self, rows: Codes, numbers: Codes, ratings: Floats) -> None: ...
    def play(
        self,
        a: Codes,
        b: Codes,
        columns: dict[str, Array],
        expected: Floats | None = None,
        draws: Floats | None = None,
        estimates: Floats | None = None,
        after: bool = False,
    ) -> int: ...
    def expect(
        self,
        a: Codes,
        b: Codes,
        columns: dict[str, Array],
        draws: Floats | None = None,
        estimates: Floats | None = None,
    ) -> Floats: ...
    def contests(
        self,
        rated: bool,
        a: Codes,
        b: Codes,
        columns: dict[str, Array],
        starts: Array,
        members: Array,
        expected: Floats | None = None,
        odds: Floats | None = None,
        estimates: Floats | None = None,
        measures: Floats | None = None,
    ) -> int: ...
    def show(self, numbers: Codes, columns: dict[str, Array]) -> Floats: ...

def engine_for(rule: str, settings: dict[str, Any]) -> Engine: ...
