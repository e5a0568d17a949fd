"""From raw columns to games: everything that one block of a log can settle by itself."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from typing import Any, cast

import numpy as np

from fastmelo._core.text.column import Text
from fastmelo.arrays import Array, Codes
from fastmelo.games.columns import Column, distinct
from fastmelo.games.fields import COLUMNS, EXTRA, LABEL_FIELDS, PLAYER_FIELDS
from fastmelo.games.filters import matcher
from fastmelo.games.lineups import Lineups
from fastmelo.games.parse import numbers, sides
from fastmelo.games.parse.calendar import Calendar, as_dates
from fastmelo.games.parse.names import (
    BYE,
    DRAW,
    EMPTY,
    EXCLUDED,
    LIST,
    NOT_UTF8,
    TOO_LONG,
    UNKNOWN,
    Names,
)
from fastmelo.games.parse.rejections import SKIP_REMEDY, Reason, Rejections
from fastmelo.games.parse.rounds import read_stages
from fastmelo.games.parse.sides import Ranking
from fastmelo.games.parse.times import Stamps
from fastmelo.games.results.evidence import Evidence
from fastmelo.games.results.tally import Tally

_GAMES_IN_ROUND = 1e6  # more than any match number
_CODES = (*PLAYER_FIELDS, "player")
ONE_SIDE = Reason("a game with one side", f"name a player of the other; {SKIP_REMEDY}")
FILTERED = Reason("filtered out by where")
NO_ID = Reason("missing game id", f"fill it in; {SKIP_REMEDY}")
VERSUS = re.compile(r"\s+(?:vs?\.?|versus)\s+|[_-]vs[_-]", re.IGNORECASE)
NAME_REASONS = {
    UNKNOWN: Reason("unknown player"),
    BYE: Reason("bye"),
    EXCLUDED: Reason("excluded player"),
    DRAW: Reason("a result in place of a player", "name both players, and mark draws in a column"),
    LIST: Reason(
        "a list in place of a player",
        "if sides are teams, write the first rows' as lists too",
        True,
    ),
    EMPTY: Reason("empty name", f"fill it in; {SKIP_REMEDY}"),
    TOO_LONG: Reason("name over 1 KiB", f"shorten it; {SKIP_REMEDY}"),
    NOT_UTF8: Reason(
        "name that is not UTF-8", 'give the file\'s encoding, such as encoding="cp1252"'
    ),
}


@dataclass
class Draft:
    """A block's rows, the rejected ones still among them and the times not yet settled."""

    columns: dict[str, Array]
    stamps: Stamps | None
    rejections: Rejections
    names: Names
    schema: "Schema"
    source: str = ""  # for messages, as are the next three
    unit: str = "row"
    offset: int = 0
    lines: Array | None = None  # of each row, from the offset; None if they are consecutive
    warning: str | None = None
    ids: Text | None = None  # of the games, where each player has a row

    def place(self, row: int) -> str:
        line = self.offset + (row if self.lines is None else int(self.lines[row]))
        return f"{self.source}{', ' if self.source else ''}{self.unit} {line}"

    def move_to(self, names: Names) -> None:
        """Recode a draft that another process read against names of its own."""
        if names is self.names:
            return
        for fields, old, new in (
            (_CODES, self.names.players, names.players),
            (LABEL_FIELDS, self.names.labels, names.labels),
        ):
            codes = np.append(new.encode(old.text()), np.int32(-1))
            for name in self.columns.keys() & fields:
                self.columns[name] = codes.take(np.maximum(self.columns[name], -1))
            if fields is _CODES and isinstance(lineups := self.columns.get("members"), Lineups):
                players = codes.take(np.maximum(lineups.players, -1))
                self.columns["members"] = cast(Array, lineups.with_players(players))
        for side in self.columns.keys() & _CODES:
            for code, reason in NAME_REASONS.items():
                self.rejections.reject(self.columns[side] == code, reason)
        self.names = names


@dataclass(frozen=True)
class Schema:
    """Which column holds each field, and how the result is stated."""

    sources: dict[str, str]
    evidence: Evidence | None = None  # None for fixtures, and for games whose scores are known
    teams: tuple[tuple[str, ...], ...] = ()  # each side's columns; a lone one may hold lists
    ranking: Ranking | None = None  # of a log with a row for each player
    neutral: bool | None = None  # of every game, where the log has sides but no such column
    where: Mapping[str, Any] = field(default_factory=dict)
    fixtures: bool = False  # every row is kept
    calendar: Calendar | None = None
    one_sided: bool = False  # a team and its opponent, so a game may have a row from each
    forgives: bool = False  # tags are typed by hand: an empty name or a bad date is an unknown one
    needs_margins: bool = False  # in arrays, NaN is a mistake
    guesses: tuple[str, ...] = ()  # fields that nobody asked for, so that a bad value is no value
    states_ratings: bool = False  # whether or not they are read
    why: Mapping[str, str] = field(default_factory=dict)  # by field
    tally: Tally | None = None  # in place of evidence, where a row counts games

    @cached_property
    def wanted(self) -> list[str]:
        """The columns to be read, each once."""
        statements = self.evidence.statements if self.evidence else ()
        stating = [name for statement in statements for name in statement.columns]
        stating += self.tally.columns if self.tally else []
        return list(
            dict.fromkeys([*self.sources.values(), *chain(*self.teams), *stating, *self.where])
        )

    def read(
        self,
        table: Mapping[str, Column],
        names: Names,
        rejections: Rejections,
        parsed: Mapping[str, Array] | None = None,
    ) -> Draft:
        """`parsed` has any fields that are valid already."""
        raw = {name: table[source] for name, source in self.sources.items()}
        if self.sources.get("a", 0) == self.sources.get("b"):
            raw["a"], raw["b"] = split_bouts(raw["a"])
        columns = dict(parsed or {})
        for source, wanted in self.where.items():
            codes, spellings = distinct(table[source])
            matches = matcher(wanted)
            rejections.reject(np.array([not matches(s) for s in spellings], bool)[codes], FILTERED)
        if self.evidence is not None:
            columns |= self.evidence.read(table, rejections)
        elif self.tally is not None:
            columns |= self.tally.read(table, rejections)
        ids = None
        if self.teams:
            del raw["a"], raw["b"]
            columns["members"] = cast(Array, self._read_teams(table, names, rejections))
        elif self.ranking is not None:
            columns["contest"], ids = sides.read_labels(raw.pop("game"))
            rejections.reject(columns["contest"] == 0, NO_ID)
        for name, column in raw.items():
            if (values := self._read_field(name, column, names, rejections)) is not None:
                columns[name] = values
        if self.neutral is not None:
            columns["neutral"] = np.full(rejections.size, self.neutral, np.uint8)
        if self.calendar is not None:
            parts = (raw[part] for part in ("month", "day") if part in raw)
            raw["time"] = as_dates(self.calendar, raw["time"], *parts)
        if "round" in raw:
            stages = read_stages(raw["round"])
            columns["tiebreak"] = stages * _GAMES_IN_ROUND + columns.get("tiebreak", 0)
        stamps = Stamps.read(raw["time"], raw.get("clock"), rejections) if "time" in raw else None
        return Draft(columns, stamps, rejections, names, self, ids=ids)

    def _read_teams(
        self, table: Mapping[str, Column], names: Names, rejections: Rejections
    ) -> Lineups:
        """A blank leaves a team short. Anyone else who cannot be rated takes the game with it."""
        everyone, parts = np.arange(rejections.size), []
        kept = everyone if (some := rejections.kept()) is None else some
        for side, team in enumerate(self.teams):
            for source in team:
                cells, rows = table[source] if some is None else table[source].take(some), kept
                if len(team) == 1:
                    cells, counts = sides.split_lists(cells)
                    rows = np.repeat(kept, counts)
                codes = names.players.encode(cells)
                if len(codes) and codes.min() < 0:
                    for code in NAME_REASONS.keys() - {EMPTY}:
                        faulty = np.unique(rows[codes == code])
                        rejections.reject(faulty, NAME_REASONS[code], table[source])
                    codes, rows = codes[codes >= 0], rows[codes >= 0]
                parts.append((codes, 2 * rows + side))
        codes, places = map(np.concatenate, zip(*parts, strict=True))
        sizes = np.bincount(places, minlength=2 * rejections.size).reshape(-1, 2)
        # Where a team's cells are all blank, it was not recorded; an empty list is a mistake.
        blank = ONE_SIDE if len(self.teams[0]) == len(self.teams[1]) == 1 else NAME_REASONS[UNKNOWN]
        rejections.reject(sizes.min(axis=1) == 0, blank)
        order = np.argsort(places, kind="stable")
        return Lineups.of(sizes.sum(axis=1), codes.take(order), places.take(order) & 1, 0)

    def _read_players(self, column: Column, names: Names, rejections: Rejections) -> Codes:
        if (kept := rejections.kept()) is None:
            codes = names.players.encode(column)
        else:
            codes = np.zeros(len(column), np.int32)
            codes[kept] = names.players.encode(column.take(kept))
        if len(codes) and codes.min() < 0:
            if self.forgives:
                codes[codes == EMPTY] = UNKNOWN
            if self.fixtures:  # every row is answered, so nobody is somebody new
                nobody = names.players.encode(np.array(["(unknown)"]))[0]
                codes[codes == UNKNOWN] = nobody
            for code, reason in NAME_REASONS.items():
                rejections.reject(codes == code, reason, column)
        return codes

    def _read_field(
        self, name: str, column: Column, names: Names, rejections: Rejections
    ) -> Array | None:
        """None for results and times, which several columns make up."""
        if name.startswith(EXTRA):
            return numbers.read_optional(column)
        if name in self.guesses:
            rejections = Rejections(rejections.size)
        match COLUMNS[name].type if name in COLUMNS else None:
            case "player":
                return self._read_players(column, names, rejections)
            case "member" if name == "player":
                return self._read_players(column, names, rejections)
            case "member" if name == "team":
                return sides.read_labels(column)[0]
            case "member":
                return sides.read_ranks(column, self.ranking or "place", rejections)
            case "amount":
                return numbers.read_weights(column, rejections)
            case "gap":
                return numbers.read_margins(column, rejections, not self.needs_margins)
            case "flag":
                return numbers.read_flags(column, rejections)
            case "order":
                return np.nan_to_num(numbers.read_optional(column))
            case "rating":
                return numbers.read_ratings(column)
            case "label":
                codes = names.labels.encode(column)
                for code in (TOO_LONG, NOT_UTF8):
                    rejections.reject(codes == code, NAME_REASONS[code], column)
                if name == "game":
                    rejections.reject(codes < 0, NO_ID)
                return np.maximum(codes, -1)
        return None


def split_bouts(column: Column) -> tuple[Text, Text]:
    """The two players of each "Ann vs. Bo". The second is empty in any other cell."""
    codes, bouts = distinct(column)
    sides = [found if len(found := VERSUS.split(bout)) == 2 else (bout, "") for bout in bouts]
    first, second = (Text.of(side[at] for side in sides).take(codes) for at in (0, 1))
    return first, second
