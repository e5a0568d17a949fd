"""The level of ratings across eras, of which games say nothing.

Raising everyone who plays at some time changes no prediction. Left to the drift alone, the level
falls as newcomers learn and veterans fade, and a sport's pioneers come out as its greatest.
"""

import numpy as np

from fastmelo._core.batch import chains
from fastmelo.arrays import Codes, Floats

_ERAS = 256  # the level moves slowly, so a finer grid changes nothing
_DEBUT_VARIANCE = 1.0  # in logits: how unlike each other newcomers are, as in most sports


def era_levels(ratings: Floats, ticks: Floats, starts: Codes, drifts: Floats) -> Floats:
    """What to add to each node, so that newcomers are alike in every era as far as drift allows.

    `drifts` is each player's variance over its whole career. Players who do not drift hold the
    level fast, so that a ladder of checkpoints keeps its climb.
    """
    first, last, debuts = ticks[starts[:-1]], ticks[starts[1:] - 1], ratings[starts[:-1]]
    grid, step = np.linspace(first.min(), last.max(), _ERAS, retstep=True)
    if not step:
        return np.zeros(len(ratings))
    came, left = (np.rint((tick - grid[0]) / step).astype(np.intp) for tick in (first, last))
    # To move the level is to make everyone who is active drift together.
    stiffness = (left - came) / np.maximum(drifts, 1e-9)
    links = np.cumsum(np.bincount(came, stiffness, _ERAS) - np.bincount(left, stiffness, _ERAS))
    links, levels = np.maximum(links, 1e-6), np.empty(_ERAS)  # faintly across idle years too
    links[-1] = 0
    chains.factor(links, pivots := np.bincount(came, minlength=_ERAS) / _DEBUT_VARIANCE)
    chains.solve(links, pivots, np.bincount(came, -debuts, _ERAS) / _DEBUT_VARIANCE, levels)
    return np.interp(ticks, grid, levels)
