"""Names beside dots, kept clear of each other."""

from itertools import product
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from fastmelo.arrays import Array, Floats
from fastmelo.plot.canvas import FAINT

_DOT = 3.5  # points from the centre of a dot to just outside it
_GAPS = 5, 16, 30  # points from a dot to its name; from further, a line is hard to follow
_SIDES = (0, 1), (0, -1), (1, 0), (-1, 0), (1, 1), (-1, 1), (1, -1), (-1, -1)  # the best first
_ALONG = 12  # spots that stand for a line, closer together than a name is high
_TRIED = 300  # names; no picture has room for more


class Labels(Artist):
    """Places the names whenever the axes are drawn, since only then is their size settled.

    They take their places in the given `order`, and those that find none are hidden and counted.
    """

    zorder = 0  # so that it is drawn before the names

    def __init__(self, ax: Axes, names: list[str], points: Floats, order: Array) -> None:
        super().__init__()
        self._ax, self._points, self._order = ax, points, order[:_TRIED]
        line = {"arrowstyle": "-", "color": FAINT, "lw": 0.5, "shrinkA": 0, "shrinkB": _DOT}
        style: dict[str, Any] = {"ha": "center", "va": "center", "size": 9, "in_layout": False}
        self._names = [
            ax.annotate(name, point, (0, 0), textcoords="offset points", arrowprops=line, **style)
            for name, point in zip(names, map(tuple, points), strict=True)
        ]
        self._note = ax.text(0.99, 0.01, "", ha="right", va="bottom", size=8, color=FAINT)
        self._note.set(transform=ax.transAxes, in_layout=False)
        self.set_in_layout(False)

    def draw(self, renderer: Any) -> None:
        unit = renderer.points_to_pixels(1)
        dots = self._ax.transData.transform(self._points) / unit
        low, high = self._ax.bbox.get_points() / unit
        centres, halves = dots, np.full_like(dots, _DOT)  # of the boxes that are taken
        for name in self._names:
            name.set_visible(False)
        for at in self._order[((low <= dots) & (dots <= high)).all(axis=1)[self._order]]:
            name = self._names[at]
            size = renderer.get_text_width_height_descent(
                name.get_text(), name.get_fontproperties(), False
            )
            half = np.array([size[0] / unit + 3, float(name.get_fontsize()) + 1]) / 2  # with a rim
            for gap, side in product(_GAPS, _SIDES):
                centre = dots[at] + side * (half + gap / np.hypot(*side))
                centre = centre.clip(low + half, high - half)
                line = np.linspace(dots[at], centre, _ALONG)
                written = slice(len(dots), None)  # a line may pass a dot, but not a name
                if _is_clear(centre[None], centres, halves + half) and _is_clear(
                    line, centres[written], halves[written]
                ):
                    name.set(position=tuple(centre - dots[at]), visible=True)
                    centres = np.vstack((centres, centre, line))
                    halves = np.vstack((halves, half, np.zeros_like(line)))
                    break
        hidden = sum(not name.get_visible() for name in self._names)
        self._note.set_text(f"No room for {hidden:,} of the names" if hidden else "")


def _is_clear(spots: Floats, centres: Floats, halves: Floats) -> bool:
    return bool((np.abs(spots[:, None] - centres) >= halves).any(axis=2).all())
