import numpy as np

from fastmelo.arrays import Array, Codes, Floats

MEMBER: np.dtype[np.void]
SOUND: int
ONE_SIDE: int
TWICE: int
SPLIT_TEAM: int
UNPLAYED: int

def arrange(
    starts: Array, player: Codes, team: Array | None, rank: Floats, last_seen: Array, done: int
) -> tuple[Array, Array, Array, Array]: ...
def digests(
    starts: Array, members: Array, score: Floats
) -> tuple[Codes, Codes, Floats, Floats]: ...
