"""What all the pictures share."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from fastmelo.errors import printable
from fastmelo.games.parse.names import several
from fastmelo.models.base import PlayerModel

if TYPE_CHECKING:
    from matplotlib.axes import Axes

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


def label_of(name: Any) -> str:
    """Short, and never taken for mathtext."""
    text = printable(str(name))
    text = text if len(text) <= _LABEL_LENGTH else text[: _LABEL_LENGTH - 1] + "…"
    return text.replace("$", r"\$")


def chosen(model: PlayerModel, players: Iterable[Any] | None, top: int) -> list[Any]:
    return model._ranking(top=top)["player"] if players is None else several(players)
