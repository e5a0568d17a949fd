"""Ratings and predictions from game logs."""

import importlib
from typing import TYPE_CHECKING, Any

from fastmelo.catalogue import MODELS as _MODELS

if TYPE_CHECKING:  # for editors and type checkers, which cannot follow `__getattr__`
    from fastmelo import datasets as datasets
    from fastmelo import errors as errors
    from fastmelo import metrics as metrics
    from fastmelo import plot as plot
    from fastmelo.analysis.bootstrap import bootstrap as bootstrap
    from fastmelo.analysis.calibration import calibration as calibration
    from fastmelo.analysis.evaluate import evaluate as evaluate
    from fastmelo.analysis.forecast.run import forecast as forecast
    from fastmelo.analysis.matchmaking import balance as balance
    from fastmelo.analysis.matchmaking import pairings as pairings
    from fastmelo.analysis.nash import Decomposition as Decomposition
    from fastmelo.analysis.nash import decompose as decompose
    from fastmelo.analysis.nash import nash_average as nash_average
    from fastmelo.analysis.records import head_to_head as head_to_head
    from fastmelo.analysis.records import leaderboards as leaderboards
    from fastmelo.analysis.sweep.run import sweep as sweep
    from fastmelo.analysis.sweep.tune import Tuning as Tuning
    from fastmelo.analysis.sweep.tune import tune as tune
    from fastmelo.games.contests import Contests as Contests
    from fastmelo.games.games import Games as Games
    from fastmelo.io.options import ReadOptions as ReadOptions
    from fastmelo.io.stream import GameStream as GameStream
    from fastmelo.io.stream import read_contests as read_contests
    from fastmelo.io.stream import read_games as read_games
    from fastmelo.io.stream import stream_games as stream_games
    from fastmelo.models.batch.batch_melo import BatchMElo as BatchMElo
    from fastmelo.models.batch.bradley_terry import BradleyTerry as BradleyTerry
    from fastmelo.models.batch.bradley_terry import Comparison as Comparison
    from fastmelo.models.batch.whole_history import WholeHistory as WholeHistory
    from fastmelo.models.noisy.noisy_elo import NoisyElo as NoisyElo
    from fastmelo.models.online.classic import ClassicMElo as ClassicMElo
    from fastmelo.models.online.elo import Elo as Elo
    from fastmelo.models.online.glicko import Glicko2 as Glicko2
    from fastmelo.models.online.melo import MElo as MElo
    from fastmelo.models.storage.file import load as load

__version__ = "0.2.0.dev0"

# Each name is imported when it is first used, which keeps `import fastmelo` quick.
_HOMES = {
    **{name: f"models.{module}" for name, (module, _) in _MODELS.items()},
    "Comparison": "models.batch.bradley_terry",
    "load": "models.storage.file",
    "Contests": "games.contests",
    "Games": "games.games",
    "ReadOptions": "io.options",
    **dict.fromkeys(("read_games", "read_contests", "stream_games", "GameStream"), "io.stream"),
    **{name: f"analysis.{name}" for name in ("evaluate", "calibration", "bootstrap")},
    "forecast": "analysis.forecast.run",
    **dict.fromkeys(("balance", "pairings"), "analysis.matchmaking"),
    **dict.fromkeys(("head_to_head", "leaderboards"), "analysis.records"),
    "sweep": "analysis.sweep.run",
    **dict.fromkeys(("tune", "Tuning"), "analysis.sweep.tune"),
    **dict.fromkeys(("nash_average", "decompose", "Decomposition"), "analysis.nash"),
}

if not TYPE_CHECKING:  # hidden, so that a type checker catches a misspelt name
    __all__ = [*_HOMES, "datasets", "errors", "metrics", "plot"]

    def __getattr__(name: str) -> Any:
        if name not in __all__:
            raise AttributeError(f"module 'fastmelo' has no attribute {name!r}")
        module = importlib.import_module(f"fastmelo.{_HOMES.get(name, name)}")
        globals()[name] = getattr(module, name) if name in _HOMES else module
        return globals()[name]

    def __dir__() -> list[str]:
        return __all__
