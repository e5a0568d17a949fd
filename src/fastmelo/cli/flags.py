"""The library's options, wherever a message names them, as the command line spells them."""

import ast
import re
import shlex
from typing import Any

from fastmelo.games.fields import FIELDS
from fastmelo.io.options import SETTINGS

_NAMES = "|".join((*FIELDS, *SETTINGS, "overlap"))
_TEXT = r'"(?:[^"\\]|\\.)*"'
_VALUE = rf"{_TEXT}|True|False|\({_TEXT}, {_TEXT}\)|\{{(?:{_TEXT}: (?:[\d.]+|None)(?:, )?)+\}}"
# Users' own values stand in single quotes, and are passed over.
_OPTION = re.compile(
    rf"""(?<!\w)'(?:[^'\\]|\\.)*'|\b({_NAMES})=(?:({_VALUE})(, (?=(?:{_NAMES})=[^ ]))?|(?![\w"]))"""
)


def as_flags(message: str) -> str:
    return _OPTION.sub(_as_flag, message.replace("covariates=", "--covariate"))


def _as_flag(match: re.Match[str]) -> str:
    name, value, comma = match.groups()
    if name is None:
        return match[0]
    words = _words(name.replace("_", "-"), None if value is None else ast.literal_eval(value))
    return shlex.join(words) + (" " if comma else "")


def _words(name: str, value: Any) -> list[str]:
    if isinstance(value, dict):
        meanings = (
            f"{text}={'none' if s is None else format(s, 'g')}" for text, s in value.items()
        )
        return [word for meaning in meanings for word in ("--results", meaning)]
    if isinstance(value, tuple):
        return ["--points", *value]
    if value is True and name == "score":
        return ["--first-won"]
    if isinstance(value, str):
        return [f"--{name}", value]
    return [f"--no-{name}" if value is False else f"--{name}"]
