"""Ratings through time."""

from collections.abc import Iterable
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from fastmelo.errors import UnknownPlayerError, quoted
from fastmelo.games.parse.names import player_name, several
from fastmelo.plot.canvas import label_of, new_axes
from fastmelo.report import careers

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes
    from matplotlib.lines import Line2D

_BANDED = 2  # players; the bands of more hide each other and the lines
_COLOURS = 10  # in matplotlib's cycle, after which a legend would be ambiguous


def history(
    table: "pd.DataFrame", *, bands: Iterable[Any] | bool | None = None, ax: "Axes | None" = None
) -> "Axes":
    """Draw a line for each player, dotted across a long absence.

    Of more than ten players, those who end highest are named, and the rest are grey.

    Parameters
    ----------
    table : DataFrame
        From a model's `history`.
    bands : list or bool, optional
        Whose 95% bands to draw, if they are known. By default everyone's, but only if there are
        at most two players.
    ax : matplotlib.axes.Axes, optional
        Where to draw; by default, on a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes drawn on.

    Examples
    --------
    >>> import fastmelo as fm
    >>> table = fm.MElo().history(fm.datasets.league(500, 4))
    >>> ax = fm.plot.history(table, bands=[table.player[0]])
    """
    along = careers.axis_of(table)
    table = table.dropna(subset=along).sort_values(along, kind="stable")
    players = table.groupby("player", sort=False)
    best_first = players["rating"].last().sort_values(ascending=False, kind="stable").index
    banded, ax = _banded(bands, list(best_first)), new_axes(8, 4.5, ax)
    span = float(np.ptp(careers.as_numbers(table[along]))) if len(table) else 0
    lines = []
    for place, name in enumerate(best_first):
        style: dict[str, Any] = {"color": f"C{place}", "lw": 1.2}
        if place >= _COLOURS:
            style = {"color": "0.8", "lw": 0.6, "zorder": 1}
        lines.append(_career(ax, players.get_group(name), span, name in banded, style))
    if lines:
        names = list(map(label_of, best_first[:_COLOURS]))
        names += [f"{len(lines) - _COLOURS:,} more"] * (len(lines) > _COLOURS)
        legend = ax.legend(
            lines[: len(names)],
            ["name"] * len(names),
            frameon=False,
            loc="upper left",
            bbox_to_anchor=(1, 1),
        )
        for text, name in zip(legend.get_texts(), names, strict=True):
            text.set_text(name)  # given directly, a name that starts with _ would be hidden
    ax.set(xlabel=along.title(), ylabel="Rating")
    return ax


def _banded(bands: Iterable[Any] | bool | None, players: list[Any]) -> set[Any]:
    if bands is None:
        bands = len(players) <= _BANDED
    if isinstance(bands, bool):
        return set(players if bands else ())
    known, wanted = {str(player): player for player in players}, map(player_name, several(bands))
    try:
        return {known[name] for name in wanted}
    except KeyError as error:
        raise UnknownPlayerError(f"no player {quoted(error.args[0])} in the table") from None


def _career(
    ax: "Axes", own: "pd.DataFrame", span: float, banded: bool, style: dict[str, Any]
) -> "Line2D":
    """Draw one player, and return a line for the legend."""
    when = own[careers.axis_of(own)]
    times, ratings = when.to_numpy(), own["rating"].to_numpy()
    spells = careers.spells(careers.as_numbers(when), span)
    for rows in spells:
        (line,) = ax.plot(times[rows], ratings[rows], **style)
        if len(rows) == 1:  # which has no length
            ax.plot(times[rows], ratings[rows], ".", ms=3, **style)
        if banded and "deviation" in own:
            reach = careers.REACH * own["deviation"].to_numpy()[rows]
            low, high = ratings[rows] - reach, ratings[rows] + reach
            ax.fill_between(times[rows], low, high, color=style["color"], alpha=0.18, lw=0)
    for before, after in pairwise(spells):
        ends = [before[-1], after[0]]
        ax.plot(times[ends], ratings[ends], ":", **style)
    return line
