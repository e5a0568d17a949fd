"""Predicted scores beside observed ones."""

from typing import TYPE_CHECKING

import numpy as np

from fastmelo.plot.canvas import ACCENT, FAINT, INK, new_axes

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

    from fastmelo.models.noisy.noisy_elo import NoisyElo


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
