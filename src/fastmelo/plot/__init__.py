"""Pictures. Each function draws on `ax`, or on a new figure, and returns the axes."""

from fastmelo.plot.canvas import ACCENT as ACCENT
from fastmelo.plot.canvas import FAINT as FAINT
from fastmelo.plot.canvas import INK as INK
from fastmelo.plot.curves import history
from fastmelo.plot.cycles import cyclic_plane
from fastmelo.plot.heat_maps import forecast, matchups
from fastmelo.plot.intervals import leaderboard
from fastmelo.plot.reliability import calibration

__all__ = ["calibration", "cyclic_plane", "forecast", "history", "leaderboard", "matchups"]
