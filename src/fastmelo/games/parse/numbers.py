"""Columns of numbers and flags. Whatever is not a plain decimal is understood once a spelling."""

import math
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from fastmelo._core.text.column import Text
from fastmelo._core.text.numbers import parse_numbers
from fastmelo.arrays import Array, Floats
from fastmelo.errors import LogError
from fastmelo.games.columns import Column, as_text, column_of, distinct
from fastmelo.games.parse.rejections import SKIP_REMEDY, Reason, Rejections

Understand = Callable[[str], float | Reason]

MISSING = frozenset(("", "?", "-", "na", "n/a", "#n/a", "nan", "nat", "null", "none", "\\n"))
FLAGS = {
    **dict.fromkeys(("true", "t", "yes", "y"), 1.0),
    **dict.fromkeys(("false", "f", "no", "n", *MISSING), 0.0),
}
RATING_RANGE = (100.0, 5000.0)  # anything else is a placeholder or a slip of the keyboard
MAX_AMOUNT = 1e9  # of a weight or of points: sums of billions of them stay exact enough

_GROUPED = re.compile(r"[1-9]\d{0,2}[,\s'’]\d{3}")
_DECIMAL = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?")


def tidy(spelling: str) -> str:
    """Lower case, single spaces and plain hyphens."""
    return " ".join(spelling.lower().split()).replace("–", "-").replace("—", "-").replace("−", "-")


def number(spelling: str) -> float | None:
    """A tidy spelling as a number: `0,5` and `1½` are, and the ambiguous `1,500` is not."""
    if spelling.endswith("½"):
        with suppress(ValueError):
            return int(spelling[:-1] or 0) + 0.5
    if _DECIMAL.fullmatch(spelling) and not _GROUPED.fullmatch(spelling):
        return float(spelling.replace(",", "."))
    return None


def plain_numbers(column: Column) -> tuple[Floats, Array]:
    """The column as a fresh array of floats, and the rows that are not plain numbers."""
    if isinstance(column, Text) or column.dtype.kind == "M":
        numbers, others = parse_numbers(as_text(column))
    else:
        numbers = column.astype(np.float64)
        others = column.dtype.kind == "f" and has_gaps(numbers)
    return numbers, np.flatnonzero(np.isnan(numbers)) if others else np.empty(0, np.intp)


def read_values(column: Column, understand: Understand, rejections: Rejections) -> Floats:
    """Numbers as they stand, and what `understand` makes of each other spelling."""
    values, rows = plain_numbers(column)
    if len(rows) == len(values):
        return read_spellings(column, understand, rejections)
    if len(rows):
        values[rows] = read_spellings(column, understand, rejections, rows)
    return values


def read_spellings(
    column: Column, understand: Understand, rejections: Rejections, rows: Array | None = None
) -> Floats:
    """What `understand` makes of these rows, or of all. It is asked once a spelling."""
    codes, spellings = distinct(column if rows is None else column.take(rows))
    meanings = [understand(tidy(spelling)) for spelling in spellings]
    for reason in dict.fromkeys(meaning for meaning in meanings if isinstance(meaning, Reason)):
        affected = np.array([meaning is reason for meaning in meanings])[codes]
        rejections.reject(affected if rows is None else rows[affected], reason, column)
    return np.array([0.0 if isinstance(m, Reason) else m for m in meanings], float).take(codes)


def has_gaps(values: Floats) -> bool:
    """Whether any is NaN."""
    return len(values) > 0 and math.isnan(values.min())


def reject_outside(
    values: Floats, low: float, high: float, reason: Reason, column: Column, rejections: Rejections
) -> None:
    """Reject the rows outside [low, high]. NaN is not."""
    if len(values) and not (values.min() >= low and values.max() <= high):
        rejections.reject((values < low) | (values > high), reason, column)


def read_weights(column: Column, rejections: Rejections) -> Floats:
    remedy = f"expected a number from 0 to 1e9, or weight=False to ignore them; {SKIP_REMEDY}"
    bad = Reason("unreadable weight", remedy)
    weights = read_values(
        column, lambda text: bad if (w := number(text)) is None else w, rejections
    )
    reject_outside(weights, 0, MAX_AMOUNT, bad, column, rejections)
    return weights


def read_margins(column: Column, rejections: Rejections, may_be_missing: bool) -> Floats:
    """Absolute gaps in points. A game whose points were not recorded has NaN."""
    bad = Reason("unreadable margin", f"expected a number from -1e9 to 1e9; {SKIP_REMEDY}")

    def understand(spelling: str) -> float | Reason:
        if spelling in MISSING and may_be_missing:
            return math.nan
        return bad if (margin := number(spelling)) is None else margin

    margins = np.abs(read_values(column, understand, rejections))
    rejections.reject(absurd := margins > MAX_AMOUNT, bad, column)
    if rejections.fault:  # a caller that goes on regardless must not take them for margins
        margins = np.abs(read_optional(column))
        margins[absurd] = np.nan
    return margins


def read_flags(column: Column, rejections: Rejections) -> Array:
    """Whether each venue is neutral."""
    if not isinstance(column, Text) and column.dtype == bool:
        return column.astype(np.uint8)
    bad = Reason("unreadable neutral flag", f"expected true or false; {SKIP_REMEDY}")
    flags = read_values(column, lambda spelling: FLAGS.get(spelling, bad), rejections)
    rejections.reject((flags != 0) & (flags != 1), bad, column)
    neutral: Array = flags == 1
    return neutral.view(np.uint8)


def read_neutral(values: Any) -> Array:
    """One flag or several given by the caller."""
    column = column_of(np.atleast_1d(values))
    flags = read_flags(column, rejections := Rejections(len(column)))
    if rejections.fault:
        raise LogError("neutral must be true or false")
    return flags


def read_optional(column: Column) -> Floats:
    """Numbers where there are any, and NaN elsewhere."""

    def understand(spelling: str) -> float:
        if _GROUPED.fullmatch(spelling):
            return float(re.sub(r"\D", "", spelling))
        value = number(spelling.rstrip("?"))  # Lichess marks a provisional rating so
        return math.nan if value is None else value

    return read_values(column, understand, Rejections(len(column)))


def read_ratings(column: Column) -> Floats:
    """Stated ratings, NaN where unknown or absurd."""
    ratings = read_optional(column)
    low, high = RATING_RANGE
    if len(ratings) and not (ratings.min() >= low and ratings.max() <= high):
        ratings[~((ratings >= low) & (ratings <= high))] = np.nan
    return ratings
