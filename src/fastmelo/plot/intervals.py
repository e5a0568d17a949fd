"""The leaderboard as dots and intervals."""

from typing import TYPE_CHECKING, Any

import numpy as np

from fastmelo.models.base import PlayerModel
from fastmelo.plot.canvas import FAINT, INK, label_of, new_axes
from fastmelo.report import careers

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def leaderboard(source: Any, top: int = 20, *, ax: "Axes | None" = None) -> "Axes":
    """Draw the best players, with 95% intervals if they are known.

    Parameters
    ----------
    source : model or DataFrame
        A model, whose ranked players are shown, or a table from `leaderboard` or `bootstrap`.
    top : int
        How many players to show.
    ax : matplotlib.axes.Axes, optional
        Where to draw; by default, on a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes drawn on.

    Examples
    --------
    >>> import fastmelo as fm
    >>> ax = fm.plot.leaderboard(fm.MElo().fit(fm.datasets.league()), top=10)
    >>> ax.figure.savefig("top.png")
    """
    table = source._ranking(top=top, ranked=True) if isinstance(source, PlayerModel) else source
    names, rating = list(table["player"])[:top], np.asarray(table["rating"])[:top]
    ax, rows = new_axes(7, 1.2 + 0.27 * len(names), ax), np.arange(len(names))
    label = "Rating, with its 95% interval"
    if "lower" in table:
        ax.hlines(rows, np.asarray(table["lower"])[:top], np.asarray(table["upper"])[:top], FAINT)
    elif "deviation" in table:
        reach = careers.REACH * np.asarray(table["deviation"])[:top]
        ax.hlines(rows, rating - reach, rating + reach, FAINT)
    else:
        label = "Rating"
    ax.plot(rating, rows, "o", color=INK)
    ax.set_yticks(rows, map(label_of, names))
    ax.set(xlabel=label, ylim=(len(names) - 0.4, -0.6))
    ax.grid(axis="x", alpha=0.3)
    return ax
