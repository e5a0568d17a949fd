"""The JSON scanner's cells as the column that their parsed values would make."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import orjson

from fastmelo._core.text.column import Text
from fastmelo._core.text.json import Kind
from fastmelo._core.text.numbers import parse_numbers
from fastmelo.arrays import Array
from fastmelo.games.columns import EXACT_INTEGERS, Column, column_of, distinct, joined, spell

_KINDS = {int: Kind.INTEGER, float: Kind.DECIMAL, bool: Kind.BOOLEAN}
_RESPELLED = Kind.DECIMAL | Kind.BOOLEAN  # `1.0` and `true` are not as `spell` has them
_NUMERIC = Kind.INTEGER | _RESPELLED


def column_of_cells(text: Text, kinds: Array, parsed: Sequence[Any], absent: str | None) -> Column:
    """`parsed` has the values of the rows that have no kind, and `absent` that of a missing key.

    Integers stay as text, which means the same to every reader of a column.
    """
    scanned = int(np.bitwise_or.reduce(kinds))
    present = scanned
    for kind in set(map(type, parsed)):
        present |= _KINDS.get(kind, Kind.STRING)
    is_numeric = present & _RESPELLED and not present & ~_NUMERIC
    if is_numeric and not present & Kind.BOOLEAN:
        numbers = _numbers(text, kinds, parsed)
        if numbers is not None:
            return numbers
    if not (parsed or present & _RESPELLED or (absent and scanned & Kind.ABSENT)):
        return text
    # Python reads each spelling once.
    rows = np.flatnonzero(kinds & (_NUMERIC if is_numeric else _RESPELLED))
    codes, spellings = distinct(text.take(rows))
    values = [*map(orjson.loads, spellings), *parsed]
    places = np.arange(len(values), len(values) + len(text))
    places[rows] = codes
    places[kinds == 0] = np.arange(len(spellings), len(values))
    if is_numeric:
        return column_of(values).take(places)
    places[kinds == Kind.ABSENT] = len(values) + len(text)
    return joined([Text.of(values, spell), text, Text.of([absent], spell)]).take(places)


def _numbers(text: Text, kinds: Array, parsed: Sequence[Any]) -> Array | None:
    """None unless floats hold them all exactly."""
    numbers = parse_numbers(text)[0]
    if parsed:
        if isinstance(others := column_of(parsed), Text):
            return None
        numbers[kinds == 0] = others
    return numbers if np.abs(numbers).max() < EXACT_INTEGERS else None
