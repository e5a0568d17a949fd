from fastmelo.arrays import Array, Codes, Floats

def renumber(a: Codes, b: Codes, numbers: Codes, count: int) -> tuple[Codes, Codes, Array]: ...
def count_games(
    a: Codes,
    b: Codes,
    columns: dict[str, Array],
    counts: Array,
    last_played: Floats,
    starts: Array | None = None,
    members: Array | None = None,
) -> None: ...
def roots(players: Codes, counts: Array) -> Codes: ...
def highest(a: Array, b: Array) -> int: ...
