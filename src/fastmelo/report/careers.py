"""Ratings through time, made ready to draw."""

from typing import TYPE_CHECKING, Any

import numpy as np

from fastmelo.arrays import Array, Floats

if TYPE_CHECKING:
    import pandas as pd

REACH = 1.96  # deviations on each side of a 95% interval
_SHOWS = 0.02  # of a picture's width; a shorter absence passes for part of the line
_UNUSUAL = 8  # median waits; if games came at random, one wait in 256 would be longer


def axis_of(history: "pd.DataFrame") -> str:
    return "time" if "time" in history else "game"


def as_numbers(times: Any) -> Floats:
    """Dates as milliseconds since 1970, which a browser counts in, and an index as it is."""
    if times.dtype.kind == "M":
        return np.asarray(np.asarray(times, "datetime64[ms]").astype(float))
    return np.asarray(times, float)


def spells(times: Floats, span: float) -> list[Array]:
    """The rows of each stretch of a career between long absences, in a picture `span` wide."""
    waits = np.diff(times)
    usual = np.median(waits[waits > 0]) if (waits > 0).any() else 0
    absences = np.flatnonzero(waits > max(_SHOWS * span, _UNUSUAL * usual))
    return np.split(np.arange(len(times)), absences + 1)


def outline(times: Floats, ratings: Floats, step: float) -> Array:
    """The rows that give a curve its shape: its ends, and its low and high in each `step`."""
    bins = (times - times[0]) // (step or 1)
    order = np.lexsort((ratings, bins))
    starts = np.flatnonzero(np.diff(bins[order], prepend=-1))
    return np.unique([0, *order[starts], *order[starts - 1], len(times) - 1])
