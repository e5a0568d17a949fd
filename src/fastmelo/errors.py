"""What fastmelo raises. Every error about input is a `ValueError`."""

import os
import warnings
from contextlib import AbstractContextManager
from pathlib import Path

NO_CONTESTS = (
    "teams, and games of more than two sides, are rated by MElo, or by Elo with a constant K and no"
    " periods, margins or seasons; read_contests reads them"
)
NO_ORDER = (
    "the log counts each pair's wins and losses, so the order of the games is unknown; fit"
    " BradleyTerry or BatchMElo, which need none"
)
ONLY_DUELS = "this takes games of two single players; for contests, use predict or evaluate"


class LogError(ValueError):
    """A log cannot be read as it stands; the message names the place and the remedy."""


class MissingFileError(LogError, FileNotFoundError):
    """A path names no file."""


class EmptyLogError(LogError):
    """A log has no playable game."""


class OutOfOrderError(LogError):
    """A log is too far out of time order to be streamed."""


class OverlapError(LogError):
    """Rating these games might count some twice."""


class UnknownPlayerError(ValueError, LookupError):
    """A model has no such player."""


class DivergedError(ValueError):
    """A model's numbers grew without bound."""


class NotFittedError(ValueError, AttributeError):
    """A model was asked about games before it had seen any."""


class ModelFileError(ValueError):
    """A saved model is damaged, or was written by a newer release."""


class LogWarning(UserWarning):
    """Something about a log that does not stop it being rated, but that its owner should know."""


def warn(message: str) -> None:
    """Issue a `LogWarning` against the first caller outside the package."""
    import inspect

    package = f"{Path(__file__).parent}{os.sep}"
    frame, level = inspect.currentframe(), 1
    while frame is not None and frame.f_code.co_filename.startswith(package):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, LogWarning, stacklevel=level)


def ignoring_warnings() -> AbstractContextManager[None]:
    """For fits to a part of a log, whose gaps are no fault of the log."""
    return warnings.catch_warnings(action="ignore", category=LogWarning)


def quoted(value: object) -> str:
    """A user's value, short and with no control characters, for a message."""
    text = str(value)
    return repr(text if len(text) <= 60 else text[:57] + "...")


def printable(text: str) -> str:
    """With escapes in place of whatever could steer a terminal or break a line."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def a_few(values: list[str], limit: int = 5, of: int = 0) -> str:
    """The first values, quoted, and how many more there are, or would be out `of` so many."""
    more = f" and {total - limit:,} more" if (total := max(of, len(values))) > limit else ""
    return ", ".join(map(quoted, values[:limit])) + more
