"""Tables of chances, in colour."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from fastmelo.errors import UnknownPlayerError, quoted
from fastmelo.games.parse.names import several
from fastmelo.models.base import PlayerModel
from fastmelo.models.parameters import whole
from fastmelo.plot.canvas import chosen, label_of, new_axes

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

_NUMBERED = 15  # players; among more, a number does not fit in its cell
_NAMED = 40  # players; among more, the names run together


def matchups(
    model: Any,
    players: Iterable[Any] | None = None,
    top: int | None = None,
    *,
    ax: "Axes | None" = None,
) -> "Axes":
    """Draw a heat map of each row's expected score against each column.

    Parameters
    ----------
    model : model or matrix
        A fitted model of players, or a square DataFrame or array of chances, as from `matchups` or
        `superiority`. A cell that is NaN is grey.
    players : list, optional
        Whom to show; by default, the best. Those of a matrix have the highest mean chances.
    top : int, optional
        How many of the best: by default 15 of a model, and 40 of a matrix.
    ax : matplotlib.axes.Axes, optional
        Where to draw; by default, on a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes drawn on.

    Examples
    --------
    >>> import fastmelo as fm
    >>> ax = fm.plot.matchups(fm.MElo().fit(fm.datasets.cyclic_game("rpssl")))
    >>> ax = fm.plot.matchups(fm.BradleyTerry().fit(fm.datasets.league(500, 8)).superiority())
    """
    if top is not None:
        whole("top", top, 1, 2**62)
    title, meaning = "", "Expected score of the row"
    if isinstance(model, PlayerModel):
        table = model.matchups(chosen(model, players, top or _NUMBERED))
    else:
        table, meaning = _matrix(model, players), "The row against the column"
        if players is None and len(table) > (top := top or _NAMED):
            best = np.argsort(-table.mean(axis=1).to_numpy(), kind="stable")[:top]
            table, title = table.iloc[best, best], f"The best {top} of {len(table):,}"
    size, values = len(table), table.to_numpy()
    ax = new_axes(min(4.5 + 0.25 * size, 14), min(3.5 + 0.25 * size, 13), ax)
    image = ax.imshow(values, cmap="RdBu", vmin=0, vmax=1)
    image.set_cmap(image.get_cmap().with_extremes(bad="0.75"))  # white would pass for even
    if title:
        ax.set_title(title)
    ax.figure.colorbar(image, ax=ax, shrink=0.8, label=meaning)
    ax.set_yticks(range(size), map(label_of, table.index))
    ax.set_xticks(
        range(size), map(label_of, table.index), rotation=45, ha="right", rotation_mode="anchor"
    )
    for (row, column), value in np.ndenumerate(values if size <= _NUMBERED else np.empty((0, 0))):
        if np.isnan(value):
            continue
        colour = "white" if abs(value - 0.5) > 0.3 else "black"
        ax.text(column, row, f"{value:.2f}", ha="center", va="center", color=colour, size=8)
    return ax


def _matrix(source: Any, players: Iterable[Any] | None) -> "pd.DataFrame":
    """Square, of floats, and with its columns in the order of its rows."""
    from fastmelo.analysis.nash import _aligned, _is_tasks, _table

    table = _table(source)
    if _is_tasks(table):
        raise ValueError("matchups have the same players in their rows and in their columns")
    table = _aligned(table)
    if players is not None:
        names, wanted = list(map(str, table.index)), list(map(str, several(players)))
        if unknown := [name for name in wanted if name not in names]:
            raise UnknownPlayerError(f"no player {quoted(unknown[0])} in the matrix")
        rows = list(map(names.index, wanted))
        table = table.iloc[rows, rows]
    try:
        table = table.astype(float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"chances must be numbers, with names in the index: {error}") from None
    if ((table < 0) | (table > 1)).any(axis=None):
        raise ValueError("expected chances from 0 to 1, or NaN where one is not known")
    return table


def forecast(table: "pd.DataFrame", top: int = 40, *, ax: "Axes | None" = None) -> "Axes":
    """Draw each player's chance of each final place, in per cent.

    Parameters
    ----------
    table : DataFrame
        From `fastmelo.forecast`.
    top : int
        How many players, and how many places, to show.
    ax : matplotlib.axes.Axes, optional
        Where to draw; by default, on a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes drawn on.

    Examples
    --------
    >>> import fastmelo as fm
    >>> games = fm.datasets.league(500, 8)
    >>> ax = fm.plot.forecast(fm.forecast(fm.MElo().fit(games), games[:56]))
    """
    places = [name for name in table if str(name).isdigit()][:top]
    names, chances = table["player"][:top], 100 * table[places].to_numpy()[:top]
    ax = new_axes(3 + 0.36 * max(len(places), 8), 1.3 + 0.3 * len(names), ax)
    ax.imshow(np.sqrt(chances), cmap="Blues", vmin=0, vmax=10, aspect="auto")  # small ones show too
    ax.set_yticks(range(len(names)), map(label_of, names))
    ax.set_xticks(range(len(places)), map(str, places))
    ax.set_xlabel("Final place, and its chance in per cent")
    for (row, column), chance in np.ndenumerate(chances):
        if chance >= 0.5:
            colour = "white" if chance > 40 else "black"
            ax.text(column, row, f"{chance:.0f}", ha="center", va="center", color=colour, size=8)
    return ax
