from enum import IntEnum

from fastmelo._core.text.column import Text
from fastmelo.arrays import Array, Codes

class Kind(IntEnum):
    ABSENT = 1
    NONE = 2
    STRING = 4
    INTEGER = 8
    DECIMAL = 16
    BOOLEAN = 32

type _Found = tuple[Array, tuple[list[Text], Codes, Codes | None, int, int]]

def scan_json_lines(
    block: Array, final: bool, stop: int, *, paths: list[tuple[bytes, ...]], leave: bool = False
) -> _Found: ...
def scan_json_items(block: Array, *, paths: list[tuple[bytes, ...]]) -> _Found: ...
