"""Predictions from before each game, by a model that fits all its games at once."""

from itertools import pairwise
from typing import Any

import numpy as np

from fastmelo.arrays import Floats
from fastmelo.errors import ignoring_warnings
from fastmelo.games.games import Games

REFITS = 10
_FIRST_FIT = 20  # games; it needs a few to work from


def refitted(model: Any, games: Games, first: int = 0) -> Floats:
    """Of the games from `first` on, which are in time order. The model is not changed."""
    expected, start = np.full(len(games), 0.5), max(first, min(_FIRST_FIT, len(games)))
    # Early games teach the most, so the blocks grow in proportion.
    stops = np.geomspace(start, len(games), REFITS + 1).round().astype(int)
    with ignoring_warnings():
        for start, stop in pairwise(stops):
            if stop > start:
                expected[start:stop] = model.clone().fit(games[:start]).predict(games[start:stop])
    return expected[first:]
