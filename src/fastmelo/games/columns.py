"""Raw columns: whatever the source, a column is text or a NumPy array of numbers or dates."""

import math
from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np

from fastmelo._core.text.column import Text
from fastmelo._core.text.names import NameTable
from fastmelo.arrays import Array, Codes

type Column = Text | Array

EXACT_INTEGERS = 2.0**53  # beyond this a float would merge neighbouring ids


class Columns(Protocol):
    """Raw columns by name."""

    def __getitem__(self, name: str, /) -> Column: ...


def spell(value: Any) -> str | bytes:
    """A Python value as a file would have it: missing is empty, and 7.0 is 7."""
    if isinstance(value, bytes):
        return bytes(value)
    if isinstance(value, float | np.floating):
        whole = math.isfinite(value) and value == int(value)
        return str(int(value)) if whole else "" if math.isnan(value) else repr(float(value))
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return ""
    if isinstance(value, list | tuple | np.ndarray) and np.iterable(value):
        # NumPy would abridge a long array, and name the type of each item.
        return str([item.item() if isinstance(item, np.generic) else item for item in value])
    return str(value)


def column_of(values: Column | Sequence[Any]) -> Column:
    """A list or an array of any type as a column."""
    if isinstance(values, Text):
        return values
    if not isinstance(values, np.ndarray) or (values.dtype == object and values.ndim == 1):
        return _column_of_objects(values)
    if values.dtype.kind in "biufM":
        return values
    if values.dtype.kind == "m":
        seconds: Array = values / np.timedelta64(1, "s")
        return seconds
    if values.dtype.kind == "U" and values.dtype.isnative:
        text = Text.of_ascii(values[:, None].view(np.uint32))
        if text is not None:
            return text
    return _column_of_objects(values.tolist())


def column_of_rows(values: Array | list[Any], start: int, stop: int) -> Column:
    """Some rows as a column. Strings are read where they stand, with no slice made of a list."""
    if start < len(values) and type(values[start]) is str:
        return Text.of(values, spell, slice(start, stop))
    return column_of(values[start:stop])


def _column_of_objects(values: Array | Sequence[Any]) -> Column:
    if len(values) and type(values[0]) is not str:
        values = values.tolist() if isinstance(values, np.ndarray) else values
        kinds = set(map(type, values))
        if kinds <= {int, float, bool}:
            numbers = np.array(values)
            if numbers.dtype.kind in "bi" or (
                numbers.dtype.kind == "f" and not (np.abs(numbers) >= EXACT_INTEGERS).any()
            ):
                return numbers
    return Text.of(values, spell)


def as_text(column: Column) -> Text:
    """A column spelled out, so that the integer 7 and the string "7" are the same."""
    if isinstance(column, Text):
        return column
    if column.dtype.kind in "iuf":
        with np.errstate(invalid="ignore"):
            whole = column.astype(np.int64, copy=False)
        if column.dtype.kind == "i" or np.array_equal(whole, column):
            return Text.of_integers(whole)
    return Text.of(column.astype(str) if column.dtype.kind == "M" else column.tolist(), spell)


def joined(texts: Sequence[Text]) -> Text:
    """The rows of each in turn, copied to one buffer."""
    buffers, offsets = zip(*(text.pack() for text in texts), strict=True)
    lengths = np.concatenate([np.diff(some) for some in offsets])
    ends = np.cumsum(lengths, dtype=np.int32)
    return Text(np.concatenate(buffers), ends - lengths, ends)


def distinct(column: Column) -> tuple[Codes, list[str]]:
    """Each row's index among the column's spellings, and those spellings."""
    table = NameTable()
    return table.add(as_text(column)), table.text().strings()


def value_at(column: Column, row: int) -> str:
    """One cell, for a message."""
    if isinstance(column, Text):
        return column[row].decode(errors="replace")
    return str(column[row])
