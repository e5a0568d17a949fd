"""Who has an edge on whom, beyond their ratings."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from fastmelo.models.base import PlayerModel
from fastmelo.plot.canvas import FAINT, chosen, label_of, new_axes

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_LEAST_EDGE = 1  # point, which moves a chance by a seventh of one per cent


def cyclic_plane(
    model: PlayerModel,
    players: Iterable[Any] | None = None,
    top: int = 20,
    *,
    ax: "Axes | None" = None,
) -> "Axes":
    """Draw players in the strongest plane of their cycles.

    Each has an edge on those anticlockwise of it. Where names would collide, those furthest from
    the centre are kept. If there are no cycles, the picture says so.

    Parameters
    ----------
    model : MElo, ClassicMElo or BatchMElo
        A fitted model with cycles.
    players : list, optional
        Whom to show; by default, the best.
    top : int
        How many of the best.
    ax : matplotlib.axes.Axes, optional
        Where to draw; by default, on a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes drawn on.

    Examples
    --------
    >>> import fastmelo as fm
    >>> ax = fm.plot.cyclic_plane(fm.MElo().fit(fm.datasets.cyclic_game("rpssl")))
    """
    from fastmelo.analysis.nash import decompose

    if not hasattr(model, "vectors_"):
        raise ValueError(f"{type(model).__name__} has no cycles; use MElo or BatchMElo")
    parts = decompose(model, players=chosen(model, players, top))
    x, y = parts.vectors.to_numpy().T
    ax, reach = new_axes(6.5, 6, ax), 1.2 * max(np.hypot(x, y).max(), 1)
    if np.abs(parts.cyclic.to_numpy()).max() < _LEAST_EDGE:
        verdict = "No cycles among these players:\ntheir ratings explain every matchup"
        ax.text(0.5, 0.5, verdict, ha="center", va="center", transform=ax.transAxes)
        ax.set_axis_off()
        return ax
    from fastmelo.plot.labels import Labels  # needs matplotlib, which `new_axes` has found

    ax.axhline(0, color=FAINT, lw=0.5)
    ax.axvline(0, color=FAINT, lw=0.5)
    dots = ax.scatter(x, y, c=parts.ratings.to_numpy() - parts.ratings.mean(), s=40, zorder=3)
    ax.figure.colorbar(dots, ax=ax, shrink=0.7, label="Rating, from the mean of those shown")
    names = list(map(label_of, parts.vectors.index))
    ax.add_artist(Labels(ax, names, np.column_stack((x, y)), np.argsort(-np.hypot(x, y))))
    ax.set(xlim=(-reach, reach), ylim=(-reach, reach), aspect="equal")
    ax.set_title("Each player has an edge on those anticlockwise of it")
    ax.set_xlabel("The edge in points is twice the area of their triangle with the centre", size=9)
    return ax
