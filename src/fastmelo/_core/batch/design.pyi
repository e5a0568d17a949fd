from fastmelo.arrays import Codes, Floats

LANES: int

class Design:
    a: Codes
    b: Codes
    features: Floats
    nodes: int
    width: int
    size: int
    entries: int
    def __init__(self, a: Codes, b: Codes, features: Floats, nodes: int) -> None: ...
    def padded(self, games: Floats, points: Floats, count: float) -> tuple[Floats, Floats]: ...
    def expect(self, point: Floats, out: Floats) -> None: ...
    def evaluate(
        self,
        point: Floats,
        games: Floats,
        points: Floats,
        curvature: Floats,
        out: Floats,
        start: int,
        stop: int,
    ) -> float: ...
    def evaluate_cycles(
        self,
        point: Floats,
        vectors: Floats,
        games: Floats,
        points: Floats,
        out: Floats,
        start: int,
        stop: int,
    ) -> float: ...
    def scatter(
        self,
        point: Floats,
        padded: Floats,
        games: Floats,
        points: Floats,
        drawn: Floats,
        curvature: Floats,
        noise: Floats,
        out: Floats,
        start: int,
        stop: int,
    ) -> float: ...
    def multiply(self, values: Floats, x: Floats, out: Floats, start: int, stop: int) -> None: ...
    def gram(self, values: Floats, out: Floats, start: int, stop: int) -> None: ...
    def shake(self, values: Floats, seed: int, out: Floats, start: int, stop: int) -> None: ...
