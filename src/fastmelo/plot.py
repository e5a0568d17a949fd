"""Pictures. Each function draws on `ax`, or on a new figure, and returns the axes."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from fastmelo.errors import printable
from fastmelo.games.parse.names import several
from fastmelo.models.base import PlayerModel

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

    from fastmelo.models.noisy.noisy_elo import NoisyElo

__all__ = ["calibration", "cyclic_plane", "forecast", "history", "leaderboard", "matchups"]

INK, ACCENT, FAINT = "#1f4e79", "#c0392b", "#8a8a8a"
_LABEL_LENGTH = 28  # characters; more would squeeze the picture


def new_axes(width: float, height: float, ax: "Axes | None" = None) -> "Axes":
    if ax is None:
        try:
            import matplotlib.pyplot as plt
        except ImportError:
            raise ImportError("plots need the plot extra: pip install matplotlib") from None
        ax = plt.subplots(figsize=(width, height), layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def _label(name: Any) -> str:
    """Short, and never taken for mathtext."""
    text = printable(str(name))
    text = text if len(text) <= _LABEL_LENGTH else text[: _LABEL_LENGTH - 1] + "…"
    return text.replace("$", r"\$")


def _chosen(model: PlayerModel, players: Iterable[Any] | None, top: int) -> list[Any]:
    return model._ranking(top=top)["player"] if players is None else several(players)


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
        reach = 1.96 * np.asarray(table["deviation"])[:top]
        ax.hlines(rows, rating - reach, rating + reach, FAINT)
    else:
        label = "Rating"
    ax.plot(rating, rows, "o", color=INK)
    ax.set_yticks(rows, map(_label, names))
    ax.set(xlabel=label, ylim=(len(names) - 0.4, -0.6))
    ax.grid(axis="x", alpha=0.3)
    return ax


def matchups(
    model: PlayerModel,
    players: Iterable[Any] | None = None,
    top: int = 15,
    *,
    ax: "Axes | None" = None,
) -> "Axes":
    """Draw a heat map of each row's expected score against each column.

    Parameters
    ----------
    model : model
        A fitted model of players.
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
    >>> ax = fm.plot.matchups(fm.MElo().fit(fm.datasets.cyclic_game("rpssl")))
    """
    table = model.matchups(_chosen(model, players, top))
    size, values = len(table), table.to_numpy()
    ax = new_axes(min(4.5 + 0.25 * size, 14), min(3.5 + 0.25 * size, 13), ax)
    image = ax.imshow(values, cmap="RdBu", vmin=0, vmax=1)
    ax.figure.colorbar(image, ax=ax, shrink=0.8, label="Expected score of the row")
    ax.set_yticks(range(size), map(_label, table.index))
    ax.set_xticks(
        range(size), map(_label, table.index), rotation=45, ha="right", rotation_mode="anchor"
    )
    for (row, column), value in np.ndenumerate(values if size <= 15 else np.empty((0, 0))):
        colour = "white" if abs(value - 0.5) > 0.3 else "black"
        ax.text(column, row, f"{value:.2f}", ha="center", va="center", color=colour, size=8)
    return ax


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
    ax.set_yticks(range(len(names)), map(_label, names))
    ax.set_xticks(range(len(places)), map(str, places))
    ax.set_xlabel("Final place, and its chance in per cent")
    for (row, column), chance in np.ndenumerate(chances):
        if chance >= 0.5:
            colour = "white" if chance > 40 else "black"
            ax.text(column, row, f"{chance:.0f}", ha="center", va="center", color=colour, size=8)
    return ax


def cyclic_plane(
    model: PlayerModel,
    players: Iterable[Any] | None = None,
    top: int = 20,
    *,
    ax: "Axes | None" = None,
) -> "Axes":
    """Draw players in the strongest plane of their cycles.

    Each has an edge on those anticlockwise of it.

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
    parts = decompose(model, players=_chosen(model, players, top))
    x, y = parts.vectors.to_numpy().T
    ax, reach = new_axes(6.5, 6, ax), 1.3 * max(np.hypot(x, y).max(), 1)
    ax.axhline(0, color=FAINT, lw=0.5)
    ax.axvline(0, color=FAINT, lw=0.5)
    dots = ax.scatter(x, y, c=parts.ratings.to_numpy() - parts.ratings.mean(), s=60, zorder=3)
    ax.figure.colorbar(dots, ax=ax, shrink=0.7, label="Rating, from the mean of those shown")
    for name, point in zip(parts.vectors.index, zip(x, y, strict=True), strict=True):
        ax.annotate(_label(name), point, (0, 7), textcoords="offset points", ha="center", size=9)
    ax.set(xlim=(-reach, reach), ylim=(-reach, reach), aspect="equal")
    ax.set_title("Each player has an edge on those anticlockwise of it")
    ax.set_xlabel("The edge in points is twice the area of their triangle with the centre", size=9)
    return ax


def history(table: "pd.DataFrame", *, ax: "Axes | None" = None) -> "Axes":
    """Draw a line for each player, with 95% bands if they are known.

    Parameters
    ----------
    table : DataFrame
        From a model's `history`.
    ax : matplotlib.axes.Axes, optional
        Where to draw; by default, on a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes drawn on.

    Examples
    --------
    >>> import fastmelo as fm
    >>> ax = fm.plot.history(fm.MElo().history(fm.datasets.league(500, 4)))
    """
    ax, along = new_axes(8, 4.5, ax), "time" if "time" in table else "game"
    lines, names = [], []
    for name, own in table.groupby("player", sort=False):
        (line,) = ax.plot(own[along], own["rating"], drawstyle="steps-post", lw=1.2)
        if "deviation" in table:
            low, high = (own["rating"] + sign * 1.96 * own["deviation"] for sign in (-1, 1))
            ax.fill_between(
                own[along], low, high, step="post", color=line.get_color(), alpha=0.12, lw=0
            )
        lines.append(line)
        names.append(_label(name))
    if len(names) <= 12:
        legend = ax.legend(lines, ["name"] * len(lines), frameon=False)
        for text, name in zip(legend.get_texts(), names, strict=True):
            text.set_text(name)  # given directly, a name that starts with _ would be hidden
    ax.set(xlabel=along.title(), ylabel="Rating")
    return ax


def calibration(
    table: "pd.DataFrame", model: "NoisyElo | None" = None, *, ax: "Axes | None" = None
) -> "Axes":
    """Draw observed scores against predicted ones or, by gap, beside the Elo curve.

    Parameters
    ----------
    table : DataFrame
        From `fastmelo.calibration`.
    model : NoisyElo, optional
        Adds its curve to a table by gap.
    ax : matplotlib.axes.Axes, optional
        Where to draw; by default, on a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes drawn on.

    Examples
    --------
    >>> import fastmelo as fm
    >>> ax = fm.plot.calibration(fm.calibration(fm.datasets.league(rating_noise=100)))
    """
    ax = new_axes(7, 4.8, ax)
    table = table[table["games"] >= min(30, table["games"].max())]  # fewer are only noise
    along = "gap" if "gap" in table else "predicted"
    reach = [table["observed"] - table["lower"], table["upper"] - table["observed"]]
    label = "Games, with 95% intervals"
    ax.errorbar(table[along], table["observed"], reach, fmt="o", color=INK, ms=4, label=label)
    if along == "gap":
        gaps = np.linspace(0, table["stop"].max(), 200)
        ax.plot(gaps, 1 / (1 + 10 ** (-gaps / 400)), "--", color=FAINT, label="Elo formula")
        if model is not None:
            pairs = model.prior_mean_ + np.outer(gaps, [0.5, -0.5])
            label = f"Noisy Elo, noise {model.noise_:.0f}"
            ax.plot(gaps, model.predict(pairs, neutral=True), color=ACCENT, label=label)
        ax.set(xlabel="Lead in rating", ylabel="Score of the favourite")
    else:
        ax.plot([0, 1], [0, 1], "--", color=FAINT, label="Perfect calibration")
        ax.set(xlabel="Predicted score", ylabel="Observed score")
    ax.legend(frameon=False, loc="lower right")
    return ax
