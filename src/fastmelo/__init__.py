"""Ratings and predictions from game logs."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fastmelo import datasets, errors, metrics, plot
    from fastmelo.analysis.bootstrap import bootstrap
    from fastmelo.analysis.calibration import calibration
    from fastmelo.analysis.evaluate import evaluate
    from fastmelo.analysis.nash import decompose, nash_average
    from fastmelo.analysis.sweep import sweep
    from fastmelo.analysis.tune import tune
    from fastmelo.games.games import Games
    from fastmelo.io.stream import read_games, stream_games
    from fastmelo.models.batch_melo import BatchMElo
    from fastmelo.models.bradley_terry import BradleyTerry
    from fastmelo.models.classic import ClassicMElo
    from fastmelo.models.elo import Elo
    from fastmelo.models.glicko import Glicko2
    from fastmelo.models.melo import MElo
    from fastmelo.models.noisy import NoisyElo
    from fastmelo.models.storage import load

__version__ = "0.1.0"

# Each name is imported when it is first used, which keeps `import fastmelo` quick.
_HOMES = {
    "BatchMElo": "models.batch_melo",
    "BradleyTerry": "models.bradley_terry",
    "ClassicMElo": "models.classic",
    "Elo": "models.elo",
    "Games": "games.games",
    "Glicko2": "models.glicko",
    "MElo": "models.melo",
    "NoisyElo": "models.noisy",
    "bootstrap": "analysis.bootstrap",
    "calibration": "analysis.calibration",
    "decompose": "analysis.nash",
    "evaluate": "analysis.evaluate",
    "load": "models.storage",
    "nash_average": "analysis.nash",
    "read_games": "io.stream",
    "stream_games": "io.stream",
    "sweep": "analysis.sweep",
    "tune": "analysis.tune",
}

__all__ = [
    "BatchMElo",
    "BradleyTerry",
    "ClassicMElo",
    "Elo",
    "Games",
    "Glicko2",
    "MElo",
    "NoisyElo",
    "bootstrap",
    "calibration",
    "datasets",
    "decompose",
    "errors",
    "evaluate",
    "load",
    "metrics",
    "nash_average",
    "plot",
    "read_games",
    "stream_games",
    "sweep",
    "tune",
]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'fastmelo' has no attribute {name!r}")
    module = importlib.import_module(f"fastmelo.{_HOMES.get(name, name)}")
    globals()[name] = getattr(module, name) if name in _HOMES else module
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
