from fastmelo._core.engine.engine import Engine
from fastmelo._core.text.names import NameTable
from fastmelo.arrays import Array, Floats

class Live:
    waiting: int
    full: bool
    def bind(
        self, engine: Engine, names: NameTable, counts: Array, last_played: Floats
    ) -> None: ...
    def unbind(self) -> None: ...
    def recent(self) -> Floats: ...
    def number(self, player: object) -> int: ...
    def expect(
        self, a: object, b: object, neutral: object, details: dict[str, float] | None
    ) -> float | None: ...
    def update(
        self, a: object, b: object, score: object, neutral: object, details: dict[str, float] | None
    ) -> float | None: ...
    def contest(
        self,
        sides: list[list[str]],
        ranks: list[float],
        score: float,
        neutral: bool | None,
        details: dict[str, float],
    ) -> list[float] | None: ...
