"""From raw columns to games: everything that one block of a log can settle by itself."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from fastmelo.arrays import Array, Codes, Floats
from fastmelo.games import players
from fastmelo.games.batch import LABEL_FIELDS, PLAYER_FIELDS
from fastmelo.games.columns import Column, as_text, distinct
from fastmelo.games.players import Names
from fastmelo.games.results import Spelled, WinnerNamed, read_lichess, read_points
from fastmelo.games.times import Stamps
from fastmelo.games.values import (
    MAX_AMOUNT,
    read_amounts,
    read_flags,
    read_margins,
    read_optional,
    read_ratings,
)
from fastmelo.games.verdicts import SKIP_REMEDY, Reason, Verdicts

FILTERED = Reason("filtered out by where")
NAME_REASONS = {
    players.UNKNOWN: Reason("unknown player"),
    players.EMPTY: Reason("empty name", f"fill it in; {SKIP_REMEDY}"),
    players.TOO_LONG: Reason("name over 1 KiB", f"shorten it; {SKIP_REMEDY}"),
    players.NOT_UTF8: Reason(
        "name that is not UTF-8", 'give the file\'s encoding, such as encoding="cp1252"'
    ),
}
# The fields that only a result needs, and that a list of fixtures therefore goes without.
RESULT_FIELDS = ("score", "points_a", "points_b", "status", "margin", "weight")


@dataclass
class Draft:
    """A block's rows, the rejected ones still among them and the times not yet settled."""

    columns: dict[str, Array]
    stamps: Stamps | None
    verdicts: Verdicts
    names: Names
    plan: "Plan"
    source: str = ""  # for messages, as are the next three
    unit: str = "row"
    offset: int = 0
    lines: Array | None = None  # of each row, from the offset; None if they are consecutive
    warning: str | None = None

    def place(self, row: int) -> str:
        line = self.offset + (row if self.lines is None else int(self.lines[row]))
        return f"{self.source}{', ' if self.source else ''}{self.unit} {line}"

    def move_to(self, names: Names) -> None:
        """Recode a draft that another process read against names of its own."""
        if names is self.names:
            return
        for fields, old, new in (
            (PLAYER_FIELDS, self.names.players, names.players),
            (LABEL_FIELDS, self.names.labels, names.labels),
        ):
            codes = np.append(new.encode(old.text()), np.int32(-1))
            for name in self.columns.keys() & fields:
                self.columns[name] = codes.take(np.maximum(self.columns[name], -1))
        self.names = names


@dataclass(frozen=True)
class Plan:
    """Which column holds each field, and what the result column means."""

    sources: dict[str, str]
    reading: Spelled | WinnerNamed | None = None
    neutral: bool | None = None  # of every game, where the log has sides but no such column
    where: Mapping[str, Any] = field(default_factory=dict)
    fixtures: bool = False  # every row is kept, and no result is read

    @property
    def wanted(self) -> list[str]:
        """The columns to be read, each once."""
        return list(dict.fromkeys([*self.sources.values(), *self.where]))

    def read(
        self, table: Mapping[str, Column], names: Names, verdicts: Verdicts | None = None
    ) -> Draft:
        raw = {name: table[source] for name, source in self.sources.items()}
        verdicts = verdicts or Verdicts(len(raw["a"]))
        for source, wanted in self.where.items():
            codes, spellings = distinct(table[source])
            matches = _matcher(wanted)
            verdicts.reject(np.array([not matches(s) for s in spellings], bool)[codes], FILTERED)
        columns: dict[str, Array] = {} if self.fixtures else self._read_results(raw, verdicts)
        for side in PLAYER_FIELDS:
            columns[side] = self._read_players(raw[side], names, verdicts)
        columns |= _read_details(raw, names, verdicts)
        if "margin" in raw:
            strict = isinstance(self.reading, Spelled) and not self.reading.nan_is_unplayed
            columns["margin"] = read_margins(raw["margin"], verdicts, may_be_missing=not strict)
        if self.neutral is not None:
            columns["neutral"] = np.full(verdicts.size, self.neutral, np.uint8)
        stamps = Stamps.read(raw["time"], raw.get("clock"), verdicts) if "time" in raw else None
        return Draft(columns, stamps, verdicts, names, self)

    def _read_results(self, raw: dict[str, Column], verdicts: Verdicts) -> dict[str, Floats]:
        if "status" in raw:
            return {"score": read_lichess(raw["score"], raw["status"], verdicts)}
        if self.reading is not None:
            found = {"score": self.reading.read(raw["score"], raw["a"], raw["b"], verdicts)}
            if "points_a" in raw:  # the result decides, so missing points drop no game
                lead = read_optional(raw["points_a"]) - read_optional(raw["points_b"])
                found["margin"] = np.minimum(np.abs(lead), MAX_AMOUNT)
            return found
        if "points_a" in raw:
            score, margin = read_points(raw["points_a"], raw["points_b"], verdicts)
            return {"score": score, "margin": margin}
        return {"score": np.ones(verdicts.size)}

    def _read_players(self, column: Column, names: Names, verdicts: Verdicts) -> Codes:
        if (kept := verdicts.kept()) is None:
            codes = names.players.encode(column)
        else:
            codes = np.zeros(len(column), np.int32)
            codes[kept] = names.players.encode(column.take(kept))
        if len(codes) and codes.min() < 0:
            if self.fixtures:  # every row is answered, so nobody is somebody new
                codes[codes == players.UNKNOWN] = names.players.encode(np.array(["(unknown)"]))[0]
            for code, reason in NAME_REASONS.items():
                verdicts.reject(codes == code, reason, column)
        return codes


def _read_details(raw: dict[str, Column], names: Names, verdicts: Verdicts) -> dict[str, Array]:
    columns: dict[str, Array] = {}
    for name, column in raw.items():
        if name == "weight":
            columns[name] = read_amounts(column, name, verdicts, 0)
        elif name == "neutral":
            columns[name] = read_flags(column, verdicts)
        elif name == "tiebreak":
            columns[name] = np.nan_to_num(read_optional(column))
        elif name in ("rating_a", "rating_b"):
            columns[name] = read_ratings(column)
        elif name in LABEL_FIELDS:
            codes = names.labels.encode(column)
            for code in (players.TOO_LONG, players.NOT_UTF8):
                verdicts.reject(codes == code, NAME_REASONS[code], column)
            columns[name] = np.maximum(codes, -1)
    return columns


def _matcher(wanted: Any) -> Any:
    if isinstance(wanted, re.Pattern):
        return wanted.search
    several = isinstance(wanted, Collection) and not isinstance(wanted, str | bytes)
    accepted: set[str | int] = set()
    for value in wanted if several else [wanted]:
        if isinstance(value, bool | np.bool_):
            word = str(bool(value))
            accepted |= {word, word.lower(), word.upper(), str(int(value))}
        else:
            accepted.add(players.canonical(as_text(np.array([value], object))[0]))
    return lambda spelling: players.canonical(spelling.encode()) in accepted
