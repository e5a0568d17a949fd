"""A log's layout and its games, in words."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from fastmelo.games.batch import Batch
from fastmelo.games.fields import EXTRA, FIELDS, HOME
from fastmelo.games.games import Games
from fastmelo.games.lineups import Lineups
from fastmelo.games.results.evidence import POINTS, Evidence
from fastmelo.games.results.statements import (
    DRAWN,
    EachSide,
    Note,
    Points,
    Scoreline,
    Spelled,
    Statement,
)
from fastmelo.games.results.tally import Tally
from fastmelo.games.schema import Schema

_HELPING = {
    "clock": "the time of day",
    "month": "a part of the date",
    "day": "a part of the date",
    "round": "orders the games of one date",
    "tiebreak": "orders the games of one date",
}


def roles_of(schema: Schema) -> Iterator[tuple[str, str, str]]:
    """Each role, its column and why."""
    for field, name in schema.sources.items():
        field = "number" if field.startswith(EXTRA) else field
        if schema.teams and field in ("a", "b"):
            name = " and ".join(schema.teams[field == "b"])
        yield field, name, schema.why.get(field) or _HELPING.get(field, "its header says so")
        if field == "b" or (field == "rating_b" and "b" not in schema.sources):
            yield from _results(schema.evidence or Evidence())
            yield from _counts(schema.tally) if schema.tally else ()


def _counts(tally: Tally) -> Iterator[tuple[str, str, str]]:
    for field, name in tally.sources.items():
        yield field, name, f"counts {FIELDS[field].help}"
    if tally.total is not None:
        yield "check", tally.total, "the sum of the counts"


def _results(evidence: Evidence) -> Iterator[tuple[str, str, str]]:
    if evidence.first_won:
        yield "score", "(none)", "the first player won"
    for at, verdict in enumerate(evidence.verdicts):
        names = verdict.columns if isinstance(verdict, EachSide) else verdict.columns[:1]
        yield "check" if at else "score", " and ".join(names), _meaning(verdict)
    if (points := evidence.points) is not None:
        yield "points", " and ".join(points.columns), _meaning(points)
    if (line := evidence.line) is not None:
        yield "check", line.column, _meaning(line)
    for note in evidence.notes:
        yield "note", note.column, _meaning(note)


def _meaning(statement: Statement) -> str:
    match statement:
        case Spelled(turned=turned):
            return f"the {'second' if turned else 'first'} player's score, or the side that won"
        case EachSide():
            return "each player's own result"
        case Points(second=second):
            return "each player's points" if second else "the first player's lead"
        case Scoreline(in_sets=in_sets):
            return "the points of each set" if in_sets else "both players' points"
        case Note(if_true=flagged):
            if flagged is None:
                return "may mark a draw, or a game that was not played"
            return "marks draws" if flagged == DRAWN else "marks games that were not played"
    return "its values name one of the row's players"


def options_of(schema: Schema) -> dict[str, Any]:
    """The options that name what was found."""
    options: dict[str, Any] = {f: name for f, name in schema.sources.items() if f in FIELDS}
    evidence = schema.evidence or Evidence()
    options |= {side: ",".join(team) for side, team in zip("ab", schema.teams, strict=False)}
    options |= schema.tally.sources if schema.tally else {}
    if schema.ranking == "points":
        options["score"] = options.pop("rank")
    if schema.calendar == "parts":
        del options["time"]
    elif "time" not in options:
        options["time"] = False
    if schema.neutral is not None:
        options["neutral"] = schema.neutral
    if evidence.first_won:
        options["score"] = True
    elif not evidence.verdicts and evidence.points is not None:
        names = evidence.points.columns
        options["score"] = names if len(names) > 1 else names[0]
    elif len(evidence.verdicts) == 1:
        # A named column decides alone, so one that needs another's help is left to be found.
        helped = isinstance(evidence.verdicts[0], EachSide) or (
            evidence.level_is_draw and evidence.points
        )
        options |= {} if helped else {"score": evidence.verdicts[0].columns[0]}
    return {field: options[field] for field in FIELDS if field in options}


def sentences(games: Games, schema: Schema) -> Iterator[str]:
    """Such as "Ann beat Bo 3–1 at home, 2024-03-14"."""
    columns, times = games._batch.columns, games.time
    first_side = " as White" if "white" in schema.sources.get("a", "").lower() else " at home"
    for row, score in enumerate(games.score.tolist()):
        sides = _sides(games._batch.take(slice(row, row + 1)))
        a, b = sides[:2]
        verb = {1: "beat", 0.5: "drew with", 0: "lost to"}.get(score, f"scored {score:g} against")
        text = (
            f"{a} {verb} {b}"
            if len(sides) == 2
            else f"{len(sides):,} sides, led by {a}, {b}, {sides[2]}"
        )
        points = [columns[name][row] for name in POINTS if name in columns]
        if points and not np.isnan(points).any():
            text += " {:g}–{:g}".format(*points)
        if "tally" in columns and columns["tally"][row] > 1:
            text += f" {columns['tally'][row]:,.0f} times"
        if "neutral" in columns:
            text += first_side if columns["neutral"][row] == HOME else " on neutral ground"
        yield text if times is None else f"{text}, {_moment(times[row])}"


def _sides(game: Batch) -> list[str]:
    """Two as they are listed, and more in finishing order."""
    members = (game.lineups or Lineups.of_duels(game.a, game.b)).members
    if members["side"][-1] > 1:
        members = members[np.argsort(members["rank"], kind="stable")]
    sides: dict[int, list[str]] = {}
    for side, name in zip(
        members["side"], game.names.players.text(members["player"].copy()).strings(), strict=True
    ):
        sides.setdefault(side, []).append(name)
    return [" and ".join(names) for names in sides.values()]


def _moment(time: Any) -> str:
    if not isinstance(time, np.datetime64):
        return f"time {time}"
    return str(time.astype("datetime64[s]")).replace("T", " ").removesuffix(" 00:00:00")
